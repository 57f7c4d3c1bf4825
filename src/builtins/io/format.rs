//! `format/1,2,3`, and writing to an atom or a string.

use std::str::Chars;

use dashu_int::IBig;

use super::columns::{ColumnedText, fixed_point, general, scientific};
use super::table::{self, StreamDirection, capture_output};
use super::{text_of, write};
use crate::atom;
use crate::builtins::flags::text_kind_named;
use crate::builtins::text::{any_text, code, string_text, unify_text};
use crate::engine::{Builtins, Limits, Machine, Stop};
use crate::syntax::{TextKind, WriteOptions};
use crate::term::{Atom, Cell, Term, View};

pub(super) fn register(table: &mut Builtins) {
    let help = "format([+Output,] +Format, +Arguments): Writes with ~w, ~a, ~q, ~d, ~2f, ~s, ~n, ~t~20|...";
    table.effect("format", 1, |m, args| format_to(m, None, args[0], Cell::NIL)).help(help);
    table.effect("format", 2, |m, args| format_to(m, None, args[0], args[1])).help(help);
    table.effect("format", 3, |m, args| format_to(m, Some(args[0]), args[1], args[2])).help(help);
    table
        .effect("with_output_to", 2, with_output_to)
        .help("with_output_to(+Sink, :Goal): Its output goes to atom(A), string(S), codes(C) or chars(C).");
}

/// `atom(A)`, `string(S)`, `codes(C)` or `chars(C)`. The last two may also have a tail.
struct TextSink {
    kind: TextKind,
    target: Cell,
    tail: Option<Cell>,
}

impl TextSink {
    fn of(term: Term<'_>) -> Option<TextSink> {
        let sink = term.as_compound()?;
        let kind = text_kind_named(sink.name())?;
        let tail = match sink.arity() {
            1 => None,
            2 if matches!(kind, TextKind::Codes | TextKind::Chars) => Some(sink.arg(1).cell()),
            _ => return None,
        };
        Some(TextSink { kind, target: sink.arg(0).cell(), tail })
    }

    fn unify(&self, m: &mut Machine, text: &str) -> bool {
        let Some(tail) = self.tail else { return unify_text(m, self.target, self.kind, text) };
        m.unify_with(self.target, |heap| {
            let whole = self.kind.build(text, heap);
            let items = heap.term(whole).as_list().expect("it is a list");
            let items: Vec<Cell> = items.into_iter().map(Term::cell).collect();
            heap.list_with_tail(&items, tail)
        })
    }
}

fn with_output_to(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let sink = m.term(args[0]);
    let sink = TextSink::of(sink).ok_or_else(|| Stop::domain_error("output_sink", sink))?;
    let (outcome, text) = capture_output(m, |m| m.once(args[1], Limits::default()));
    Ok(outcome? && sink.unify(m, &text))
}

fn format_to(
    m: &mut Machine,
    output: Option<Cell>,
    format: Cell,
    args: Cell,
) -> Result<bool, Stop> {
    if let Some(sink) = output.and_then(|output| TextSink::of(m.term(output))) {
        let text = formatted(m, format, args, 0)?;
        return Ok(sink.unify(m, &text));
    }
    let found = table::select(m, output, StreamDirection::Output, Some(false))?;
    let column = found.stream.lock().position.column;
    let text = formatted(m, format, args, column)?;
    found.write(m, text.as_bytes())
}

/// The text that `format/2` would write at this column.
pub(in crate::builtins) fn formatted(
    m: &mut Machine,
    format: Cell,
    args: Cell,
    column: usize,
) -> Result<String, Stop> {
    let format = string_text(m.term(format))?;
    let args: Vec<Cell> = m.term(args).one_or_many().into_iter().map(Term::cell).collect();
    let mut run = FormatInterpreter { m, args: args.into_iter(), out: ColumnedText::new(column) };
    let mut rest = format.chars();
    while let Some(c) = rest.next() {
        if c == '~' { run.directive(&mut rest)? } else { run.out.text.push(c) }
    }
    if run.args.len() > 0 { Err(misuse("too many arguments")) } else { Ok(run.out.text) }
}

fn misuse(message: &str) -> Stop {
    Stop::error(|heap| heap.compound(atom!("format"), &[Atom::new(message).into()]))
}

struct FormatInterpreter<'m> {
    m: &'m mut Machine,
    args: std::vec::IntoIter<Cell>,
    out: ColumnedText,
}

impl FormatInterpreter<'_> {
    /// The most digits after a point that Rust's formatter takes.
    const MOST_DECIMALS: usize = u16::MAX as usize - 8;

    fn argument(&mut self) -> Result<Cell, Stop> {
        self.args.next().ok_or_else(|| misuse("not enough arguments"))
    }

    fn term(&mut self) -> Result<Term<'_>, Stop> {
        self.argument().map(|cell| self.m.term(cell))
    }

    /// The number between a tilde and its letter.
    fn count(&mut self, rest: &mut Chars<'_>) -> Result<Option<usize>, Stop> {
        let text = rest.as_str();
        let count = if let Some(after) = text.strip_prefix('`') {
            *rest = after.chars();
            rest.next().map(|c| c as usize)
        } else if let Some(after) = text.strip_prefix('*') {
            *rest = after.chars();
            let count = self.term()?.as_int().and_then(|count| count.try_into().ok());
            Some(count.ok_or_else(|| misuse("no or negative integer for `*' argument"))?)
        } else {
            let after = text.trim_start_matches(|c: char| c.is_ascii_digit());
            *rest = after.chars();
            let digits = &text[..text.len() - after.len()];
            (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
        };
        self.m.make_room(count.unwrap_or(0))?;
        Ok(count)
    }

    fn directive(&mut self, rest: &mut Chars<'_>) -> Result<(), Stop> {
        let count = self.count(rest)?;
        match rest.next().ok_or_else(|| misuse("truncated format specification"))? {
            't' => self.out.fill(count.and_then(|code| char::from_u32(code as u32)).unwrap_or(' ')),
            '|' => self.out.stop_at(count.unwrap_or(self.out.column())),
            '+' => self.out.stop_at(self.out.last_stop() + count.unwrap_or(8)),
            letter => {
                let text = self.text(letter, count)?;
                self.out.text += &text;
            }
        }
        Ok(())
    }

    fn text(&mut self, letter: char, count: Option<usize>) -> Result<String, Stop> {
        Ok(match letter {
            'w' => self.argument().map(|term| text_of(self.m, term, &WriteOptions::plain()))?,
            'q' => self.argument().map(|term| text_of(self.m, term, &WriteOptions::quoted()))?,
            'p' => self.argument().and_then(|term| write::printed(self.m, term))?,
            'k' => self.argument().map(|term| write::canonical(self.m, term))?,
            'W' => {
                let (term, options) = (self.argument()?, self.argument()?);
                write::with_options(self.m, term, options)?
            }
            'a' => any_text(self.term()?)?.into_owned(),
            's' => string_text(self.term()?)?.into_owned(),
            'c' => code(self.term()?)?.to_string().repeat(count.unwrap_or(1)),
            'd' | 'D' => fixed_point(&self.integer()?, count.unwrap_or(0), letter == 'D'),
            'I' => fixed_point(&self.integer()?, 0, true).replace(',', "_"),
            'e' | 'f' | 'g' => self.float(letter, count.unwrap_or(6))?,
            'r' | 'R' => {
                let radix = count.filter(|radix| (2..=36).contains(radix));
                let radix = radix.ok_or_else(|| misuse("a radix from 2 to 36 is needed"))?;
                let digits = self.integer()?.in_radix(radix as u32).to_string();
                if letter == 'R' { digits.to_uppercase() } else { digits }
            }
            'n' => "\n".repeat(count.unwrap_or(1)),
            'N' => "\n".repeat(self.out.column().min(1)),
            '~' => "~".into(),
            'i' => self.argument().map(|_| String::new())?,
            '@' => {
                let goal = self.argument()?;
                let (outcome, text) =
                    capture_output(self.m, |m| m.succeeds(goal, Limits::default()));
                outcome.map(|_| text)?
            }
            _ => return Err(misuse(&format!("unknown directive ~{letter}"))),
        })
    }

    fn integer(&mut self) -> Result<IBig, Stop> {
        let argument = self.argument()?;
        let number = self.m.evaluate(argument)?;
        number.into_big()
    }

    fn float(&mut self, letter: char, decimals: usize) -> Result<String, Stop> {
        if decimals > Self::MOST_DECIMALS {
            return Err(Stop::representation_error("format_precision"));
        }
        let argument = self.argument()?;
        let number = self.m.evaluate(argument)?;
        let cell = number.put(self.m.heap_mut());
        if letter == 'f' && !matches!(self.m.term(cell).view(), View::Float(_)) {
            let scaled = number.into_big()? * IBig::from(10).pow(decimals);
            return Ok(fixed_point(&scaled, decimals, false));
        }
        Ok(match (letter, number.to_float()?) {
            (_, value) if !value.is_finite() => value.to_string().to_lowercase(),
            ('e', value) => scientific(value, decimals),
            ('g', value) => general(value, decimals),
            (_, value) => format!("{value:.decimals$}"),
        })
    }
}
