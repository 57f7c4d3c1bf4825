//! Parts of a text, by position or by content (ISO 8.16.3).

use std::sync::Arc;

use itertools::Either;

use super::{Text, any_text, optional_int, optional_text};
use crate::builtins::args;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::TextKind;
use crate::term::{Atom, Cell, Heap};

pub(super) fn register(table: &mut Builtins) {
    table
        .pure("sub_atom", 5, |m, args| sub_text(m, args, TextKind::Atom))
        .help("sub_atom(+Atom, ?Before, ?Length, ?After, ?Part): Each part of the atom.");
    table
        .pure("sub_string", 5, |m, args| sub_text(m, args, TextKind::String))
        .help("sub_string(+String, ?Before, ?Length, ?After, ?Part): Each part of the string.");
    table
        .pure("atom_length", 2, length)
        .help("atom_length(+Text, -Length): Counts its characters.");
    table
        .pure("string_length", 2, length)
        .help("string_length(+Text, -Length): Counts its characters.");
    table
        .pure("string_code", 3, string_code)
        .help("string_code(+Index, +Text, -Code): The code at that place, counted from 1.");
}

/// A text of more bytes is indexed once, so that a loop over its characters stays quick.
const LONG: usize = 64;
/// The long texts that are remembered. A loop may compare two.
const MOST_RECENT: usize = 4;

/// A text that is indexed by character.
#[derive(Clone)]
struct IndexedText {
    text: Either<Text, Arc<str>>,
    /// Where each character starts, and then the end. ASCII needs none.
    offsets: Option<Arc<[usize]>>,
}

/// The long texts that were indexed last, each with its atom unless it was a string.
#[derive(Clone, Default)]
struct TextCache(Vec<(Option<Atom>, IndexedText)>);

impl IndexedText {
    fn new(text: Either<Text, Arc<str>>) -> IndexedText {
        let offsets = || text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
        IndexedText { offsets: (!text.is_ascii()).then(offsets), text }
    }

    #[inline]
    fn of(m: &mut Machine, text: Cell) -> Result<IndexedText, Stop> {
        let term = m.term(text);
        let bytes = term.as_atom().map(|atom| atom.as_str().as_bytes()).or(term.string_bytes());
        if bytes.is_some_and(|bytes| bytes.len() > LONG) {
            return IndexedText::of_long(m, text);
        }
        Ok(IndexedText::new(Either::Left(any_text(term)?)))
    }

    fn of_long(m: &mut Machine, text: Cell) -> Result<IndexedText, Stop> {
        let (TextCache(recent), heap) = m.state_and_heap();
        let term = heap.term(text);
        let is_same = |(atom, known): &&(Option<Atom>, IndexedText)| match atom {
            Some(_) => *atom == term.as_atom(),
            None => term.string_bytes() == Some(known.text.as_bytes()),
        };
        if let Some((_, known)) = recent.iter().find(is_same) {
            return Ok(known.clone());
        }
        let indexed = IndexedText::new(match any_text(term)? {
            Text::Owned(text) => Either::Right(text.into()),
            text => Either::Left(text),
        });
        recent.truncate(MOST_RECENT - 1);
        recent.insert(0, (term.as_atom(), indexed.clone()));
        Ok(indexed)
    }

    fn len(&self) -> usize {
        self.offsets.as_ref().map_or(self.text.len(), |offsets| offsets.len() - 1)
    }

    fn part(&self, Span { before, length }: Span) -> &str {
        let offset = |index: usize| self.offsets.as_ref().map_or(index, |offsets| offsets[index]);
        &self.text[offset(before)..offset(before + length)]
    }

    /// Before, Length and After, then the part itself if a kind is given.
    #[inline]
    fn answer(&self, span: Span, kind: Option<TextKind>, heap: &mut Heap) -> [Cell; 4] {
        let part = kind.map_or(Cell::NIL, |kind| kind.build(self.part(span), heap));
        let after = self.len() - span.before - span.length;
        [Cell::word(span.before), Cell::word(span.length), Cell::word(after), part]
    }
}

/// A part of a text, counted in characters.
#[derive(Clone, Copy)]
struct Span {
    before: usize,
    length: usize,
}

/// What is known of Before, Length and After.
type SpanCounts = [Option<usize>; 3];

/// The span, if at least two counts are known. `Some(None)` means that they do not fit the text.
#[inline]
fn only_span(total: usize, known: SpanCounts) -> Option<Option<Span>> {
    let rest = |one: usize, other: usize| total.checked_sub(one + other);
    let (before, length) = match known {
        [Some(before), Some(length), after] => {
            let fits = rest(before, length).is_some_and(|rest| after.is_none_or(|it| it == rest));
            (Some(before), fits.then_some(length))
        }
        [Some(before), None, Some(after)] => (Some(before), rest(before, after)),
        [None, Some(length), Some(after)] => (rest(length, after), Some(length)),
        _ => return None,
    };
    Some(before.zip(length).map(|(before, length)| Span { before, length }))
}

/// The spans, in order, when at most one count is known.
fn spans(total: usize, known: SpanCounts) -> impl Iterator<Item = Span> {
    let [before, length, after] = known;
    let first = [before.or(Some(0)), length.or(after.is_none().then_some(0)), after];
    let next = move |&Span { before, length }: &Span| match known {
        [_, None, None] if before + length < total => Some(Span { before, length: length + 1 }),
        [None, None, None] if before < total => Some(Span { before: before + 1, length: 0 }),
        [None, Some(_), _] if before + length < total => Some(Span { before: before + 1, length }),
        [None, _, Some(_)] if length > 0 => Some(Span { before: before + 1, length: length - 1 }),
        _ => None,
    };
    std::iter::successors(only_span(total, first).flatten(), next)
}

fn sub_text(m: &mut Machine, args: &[Cell], kind: TextKind) -> Result<bool, Stop> {
    let whole = IndexedText::of(m, args[0])?;
    let part = optional_text(m.term(args[4]))?;
    let mut known: SpanCounts = [None; 3];
    for (known, &arg) in known.iter_mut().zip(&args[1..4]) {
        // A negative count fits no text, like one that is too large.
        let count = optional_int(m.term(arg))?;
        *known = count.map(|count| usize::try_from(count).unwrap_or(whole.len() + 1));
    }
    known[1] = part.as_ref().map(|part| part.chars().count()).or(known[1]);
    let kind = part.is_none().then_some(kind);
    let targets = [args[1], args[2], args[3], if part.is_none() { args[4] } else { Cell::NIL }];
    let agrees =
        move |whole: &IndexedText, span| part.as_ref().is_none_or(|part| whole.part(span) == part);
    if let Some(span) = only_span(whole.len(), known) {
        let Some(span) = span.filter(|&span| agrees(&whole, span)) else { return Ok(false) };
        let answer = whole.answer(span, kind, m.heap_mut());
        return Ok((0..4).all(|index| m.unify(targets[index], answer[index])));
    }
    let (searched, target) = (whole.clone(), m.heap_mut().compound(Atom::MINUS, &targets));
    let spans = spans(whole.len(), known).filter(move |&span| agrees(&searched, span));
    m.unify_lazily(target, spans, move |heap, span| {
        let answer = whole.answer(span, kind, heap);
        heap.compound(Atom::MINUS, &answer)
    })
}

fn length(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let length = IndexedText::of(m, args[0])?.len();
    if m.term(args[1]).as_var().is_none() {
        args::natural(m.term(args[1]))?;
    }
    Ok(m.unify(args[1], Cell::word(length)))
}

fn string_code(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (index, text) = (args::natural(m.term(args[0]))?, IndexedText::of(m, args[1])?);
    let found =
        (1..=text.len()).contains(&index).then(|| text.part(Span { before: index - 1, length: 1 }));
    let code = found.and_then(|found| found.chars().next());
    Ok(code.is_some_and(|c| m.unify(args[2], Cell::word(c as usize))))
}
