//! Flat facts, such as `bond(d1, 7, -0.12).`, which are nearly all of a large file.
//!
//! They hold no operators, so they bypass the grammar. No operator or flag can change
//! what they mean, so any thread may read them ahead, from wherever a clause might start.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::lexer::{self, skip_layout};
use super::number::{self, NumberLiteral};
use super::{ClauseEnd, intern, quoted};
use crate::term::{Atom, Cell, Functor};

/// Reads one flat fact after another.
#[derive(Default)]
pub(super) struct FactScanner<'t> {
    /// The arguments of the last fact.
    pub args: Vec<Cell>,
    /// The text from the first name such as `37_6` onwards.
    pub digit_name: Option<&'t [u8]>,
    /// The last fact's name and its bracket, which the next is likely to repeat.
    last: Option<(&'t [u8], Atom)>,
}

impl<'t> FactScanner<'t> {
    /// The text after the fact that starts `input`, and its name.
    #[inline]
    pub fn fact(&mut self, input: &'t [u8]) -> Option<(&'t [u8], Atom)> {
        let (mut rest, name) = self.name(input)?;
        self.args.clear();
        while self.args.len() < Functor::MAX_ARITY {
            let (after, arg) = self.constant(skip_layout(rest))?;
            self.args.push(arg);
            match skip_layout(after) {
                [b',', after @ ..] => rest = after,
                [b')', b'.', after @ ..] if lexer::ends_clause(after) => {
                    return Some((after, name));
                }
                _ => break,
            }
        }
        None
    }

    #[inline]
    fn name(&mut self, input: &'t [u8]) -> Option<(&'t [u8], Atom)> {
        if let Some((text, name)) = self.last
            && let Some(rest) = input.strip_prefix(text)
        {
            return Some((rest, name));
        }
        input.first().filter(|first| first.is_ascii_lowercase())?;
        let ([b'(', rest @ ..], text) = lexer::word(input) else { return None };
        let name = intern(text).as_atom()?;
        self.last = Some((&input[..=text.len()], name));
        Some((rest, name))
    }

    #[inline]
    fn constant(&mut self, input: &'t [u8]) -> Option<(&'t [u8], Cell)> {
        let word = || Some(lexer::word(input)).map(|(rest, text)| (rest, intern(text)));
        match input {
            [b'a'..=b'z', ..] => word(),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                let negative = input[0] == b'-';
                match number::literal(&input[negative.into()..]) {
                    ([b'_', ..], Some(NumberLiteral::Integer(_, 10))) if !negative => {
                        self.digit_name.get_or_insert(input);
                        word()
                    }
                    (rest, number) => Some((rest, number?.immediate(negative)?)),
                }
            }
            [b'\'', after @ ..] => {
                let (rest, body) = quoted::body(after, b'\'')?;
                Some((rest, intern(quoted::unescape(body, b'\'').ok()?.as_bytes())))
            }
            _ => None,
        }
    }
}

/// The facts of one predicate in a run.
pub struct FactRows {
    /// Where the first starts in the text.
    pub offset: usize,
    /// The arguments of one fact after another. All are immediate.
    pub cells: Vec<Cell>,
}

/// A run of flat facts with no other clause among them.
pub struct FactRun<'t> {
    /// Where the run starts in the text.
    pub start: usize,
    /// Where the clause after it starts.
    pub end: usize,
    /// The facts of each predicate, in order of first appearance.
    pub predicates: IndexMap<Functor, FactRows, RandomState>,
    pub(super) digit_name: Option<&'t [u8]>,
}

impl<'t> FactRun<'t> {
    /// The bytes that one thread reads at a time.
    const CHUNK: usize = 1 << 17;

    /// The run from `start`, if there is one. It stops at the first clause at or past `limit`.
    pub fn read(text: &'t [u8], start: usize, limit: usize) -> Option<FactRun<'t>> {
        let mut scanner = FactScanner::default();
        let mut predicates: IndexMap<Functor, FactRows, RandomState> = IndexMap::default();
        let (mut end, mut index) = (start, 0);
        while end < limit
            && let Some((rest, name)) = scanner.fact(&text[end..])
        {
            let functor = Functor::new(name, scanner.args.len());
            if predicates.get_index(index).is_none_or(|last| *last.0 != functor) {
                let entry = predicates.entry(functor);
                index = entry.index();
                entry.or_insert(FactRows { offset: end, cells: Vec::new() });
            }
            predicates[index].cells.extend_from_slice(&scanner.args);
            end = text.len() - skip_layout(rest).len();
        }
        (end > start).then_some(FactRun { start, end, predicates, digit_name: scanner.digit_name })
    }

    /// Runs found by all threads in a large text, in order.
    ///
    /// Where clauses start is guessed, so a run counts only if reading arrives at its start.
    pub fn read_ahead(text: &'t [u8]) -> Vec<FactRun<'t>> {
        FactRun::read_in_chunks(text, FactRun::CHUNK)
    }

    pub(super) fn read_in_chunks(text: &'t [u8], size: usize) -> Vec<FactRun<'t>> {
        if text.len() < 2 * size {
            return Vec::new();
        }
        let mut starts: Vec<usize> =
            (0..text.len()).step_by(size).filter_map(|at| likely_start(text, at, size)).collect();
        starts.push(text.len());
        starts.par_windows(2).flat_map_iter(|chunk| Self::runs(text, chunk[0], chunk[1])).collect()
    }

    fn runs(text: &'t [u8], mut at: usize, limit: usize) -> Vec<FactRun<'t>> {
        let mut runs = Vec::new();
        while at < limit {
            at = match FactRun::read(text, at, limit) {
                Some(run) => runs.push_mut(run).end,
                None => match ClauseEnd::default().find(&text[at..limit]) {
                    Some(length) => text.len() - skip_layout(&text[at + length..]).len(),
                    None => break,
                },
            };
        }
        runs
    }
}

/// The start of the text, or else of a line soon after `at` that follows a dot.
fn likely_start(text: &[u8], at: usize, within: usize) -> Option<usize> {
    let window = &text[at..text.len().min(at + within)];
    let follows_dot = |&end: &usize| window[..end].trim_ascii_end().ends_with(b".");
    let line = if at == 0 {
        0
    } else {
        at + memchr::memchr_iter(b'\n', window).take(64).find(follows_dot)?
    };
    Some(text.len() - skip_layout(&text[line..]).len())
}
