//! Writes terms as text, as SWI-Prolog does.

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{Fixity, Op, Ops, chars, format_float, quoted};
use crate::term::{Atom, Compound, Functor, Term, Var, View};

/// How to write a term. The default is `write_term/2` with no options.
#[derive(Clone, Debug)]
pub struct WriteOptions {
    /// Quote atoms and strings so that they read back.
    pub quoted: bool,
    /// Write `'$VAR'(0)` as `A`, `'$VAR'(26)` as `A1`, and so on.
    pub numbervars: bool,
    /// Write operators as plain compound terms.
    pub ignore_ops: bool,
    /// Bracket the term if its priority is above this.
    pub priority: u16,
    /// Put a space after the comma between arguments.
    pub spacing: bool,
    /// Names for variables. Others are written as `_G` and a number.
    pub variable_names: HashMap<Var, String>,
    /// Write `...` for what is nested deeper, or stands later in a list, than this.
    pub max_depth: usize,
    /// Write `...` for all that is left once the text has this many bytes.
    pub max_length: usize,
}

impl Default for WriteOptions {
    fn default() -> WriteOptions {
        WriteOptions {
            quoted: false,
            numbervars: false,
            ignore_ops: false,
            priority: 1200,
            spacing: false,
            variable_names: HashMap::default(),
            max_depth: usize::MAX,
            max_length: usize::MAX,
        }
    }
}

impl WriteOptions {
    /// The options of `write/1`.
    pub fn plain() -> WriteOptions {
        WriteOptions { numbervars: true, ..WriteOptions::default() }
    }

    /// These options, with only the start of a large term written.
    pub fn abridged(self) -> WriteOptions {
        WriteOptions { max_depth: self.max_depth.min(10), max_length: 200, ..self }
    }

    /// The options of `writeq/1`.
    pub fn quoted() -> WriteOptions {
        WriteOptions { quoted: true, ..WriteOptions::plain() }
    }
}

/// The name of `'$VAR'(number)`: `A` to `Z`, then `A1`.
pub fn variable_name(number: usize) -> String {
    let letter = char::from(b'A' + (number % 26) as u8);
    if number < 26 { letter.into() } else { format!("{letter}{}", number / 26) }
}

/// The text that `writeq/1` writes.
pub fn writeq(term: Term<'_>, ops: &Ops) -> String {
    write(term, ops, &WriteOptions::quoted())
}

/// The text of a term.
pub fn write(term: Term<'_>, ops: &Ops, options: &WriteOptions) -> String {
    let mut text = String::new();
    write_into(&mut text, term, ops, options);
    text
}

/// Appends the text of a term.
pub fn write_into(out: &mut String, term: Term<'_>, ops: &Ops, options: &WriteOptions) {
    let first = match options.priority {
        ARGUMENT | 1200.. => WriteTask::Term(term, options.priority),
        _ => WriteTask::Operand(term, options.priority),
    };
    // A cyclic or exponentially shared term is abridged, since it could never be written whole.
    let cut;
    let options = if options.max_length == usize::MAX
        && term.as_compound().is_some()
        && term.is_boundless()
    {
        cut = options.clone().abridged();
        &cut
    } else {
        options
    };
    let (start, steps) = (out.len(), smallvec![(first, 1)]);
    let mut writer = TermWriter { out, start, ops, options, steps, depth: 0, prefix: None };
    while let Some((step, depth)) = writer.steps.pop() {
        writer.depth = depth;
        writer.step(step);
    }
}

/// The highest priority of an unbracketed argument.
const ARGUMENT: u16 = 999;

/// Something still to write.
#[derive(Clone, Copy)]
enum WriteTask<'a> {
    Term(Term<'a>, u16),
    /// A term beside an operator, where an atom that is an operator needs brackets.
    Operand(Term<'a>, u16),
    /// The arguments from this index on.
    Arguments(Compound<'a>, usize),
    /// What follows an element of a list.
    Tail(Term<'a>),
    Infix(Atom),
    Postfix(Atom),
    Close(char),
}

struct TermWriter<'w, 'a> {
    out: &'w mut String,
    /// Where this term's text starts in `out`.
    start: usize,
    ops: &'w Ops,
    options: &'w WriteOptions,
    /// Each step with its depth, the next one last.
    steps: SmallVec<[(WriteTask<'a>, usize); 8]>,
    depth: usize,
    /// The prefix operator just written.
    prefix: Option<Atom>,
}

impl<'a> TermWriter<'_, 'a> {
    fn step(&mut self, step: WriteTask<'a>) {
        match step {
            WriteTask::Operand(term, _)
                if term.as_atom().is_some_and(|name| self.ops.contains(name)) =>
            {
                self.open('(', ')');
                self.term(term, ARGUMENT);
            }
            WriteTask::Term(term, priority) | WriteTask::Operand(term, priority) => {
                self.term(term, priority)
            }
            WriteTask::Arguments(compound, index) => self.argument(compound, index),
            WriteTask::Tail(tail) => self.tail(tail),
            WriteTask::Infix(name) => self.infix(name),
            WriteTask::Postfix(name) => _ = self.atom(name),
            WriteTask::Close(bracket) => self.out.push(bracket),
        }
    }

    fn is_full(&self) -> bool {
        self.out.len() - self.start >= self.options.max_length
    }

    fn then(&mut self, step: WriteTask<'a>) {
        self.steps.push((step, self.depth));
    }

    fn then_inside(&mut self, step: WriteTask<'a>) {
        self.steps.push((step, self.depth + 1));
    }

    /// Writes a space if a token that starts with `next` would join the last one.
    fn separate(&mut self, next: char) -> bool {
        let Some(last) = self.out[self.start..].chars().next_back() else { return false };
        let joins = match self.prefix.take() {
            Some(_) if next == '(' => true,
            Some(Atom::MINUS) if next.is_ascii_digit() => true,
            _ if next == '\'' => last == '\'' || last.is_ascii_digit(),
            _ if chars::is_symbol(next) => chars::is_symbol(last),
            _ => chars::is_alphanumeric(next) && chars::is_alphanumeric(last),
        };
        if joins {
            self.out.push(' ');
        }
        joins
    }

    fn token(&mut self, text: &str) -> bool {
        let spaced = text.chars().next().is_some_and(|first| self.separate(first));
        self.out.push_str(text);
        spaced
    }

    fn quote(&mut self, text: &str, quote: char) -> bool {
        let spaced = self.separate(quote);
        quoted::quote(self.out, text, quote);
        spaced
    }

    /// Writes an atom, and says whether it needed a space before it.
    fn atom(&mut self, name: Atom) -> bool {
        let text = name.as_str();
        if self.options.quoted && !chars::is_bare(text) {
            self.quote(text, '\'')
        } else {
            self.token(text)
        }
    }

    fn open(&mut self, opening: char, closing: char) {
        self.separate(opening);
        self.out.push(opening);
        self.then(WriteTask::Close(closing));
    }

    fn comma(&mut self) {
        self.out.push_str(if self.options.spacing { ", " } else { "," });
    }

    fn term(&mut self, term: Term<'a>, priority: u16) {
        match term.view() {
            _ if self.depth > self.options.max_depth || self.is_full() => _ = self.token("..."),
            View::Var(var) => match self.options.variable_names.get(&var) {
                Some(name) => _ = self.token(name),
                None => _ = self.token(&format!("_G{}", var.number())),
            },
            View::Atom(name) => _ = self.atom(name),
            View::Int(value) => _ = self.token(itoa::Buffer::new().format(value)),
            View::Big(value) => _ = self.token(&value.get().to_string()),
            View::Float(value) => _ = self.token(&format_float(value)),
            View::String(text) if self.options.quoted => _ = self.quote(text, '"'),
            View::String(text) => _ = self.token(text),
            View::Compound(compound) => self.compound(compound, priority),
        }
    }

    fn compound(&mut self, compound: Compound<'a>, priority: u16) {
        let first = compound.arg(0);
        match (compound.name(), compound.arity()) {
            _ if compound.functor() == Functor::CONS => {
                self.open('[', ']');
                self.element(compound);
            }
            (Atom::NUMBERED_VAR, 1)
                if self.options.numbervars
                    && let Some(number @ 0..) = first.as_int() =>
            {
                self.token(&variable_name(number as usize));
            }
            (Atom::CURLY, 1) => {
                self.open('{', '}');
                self.then_inside(WriteTask::Term(first, 1200));
            }
            _ if !self.options.ignore_ops && self.operation(compound, priority) => {}
            (name, _) => {
                self.atom(name);
                self.open('(', ')');
                self.argument(compound, 0);
            }
        }
    }

    fn argument(&mut self, compound: Compound<'a>, index: usize) {
        if index > 0 {
            self.comma();
        }
        if index + 1 < compound.arity() && !self.is_full() {
            self.then(WriteTask::Arguments(compound, index + 1));
        }
        self.then_inside(WriteTask::Term(compound.arg(index), ARGUMENT));
    }

    fn element(&mut self, cons: Compound<'a>) {
        self.then_inside(WriteTask::Tail(cons.arg(1)));
        self.then_inside(WriteTask::Term(cons.arg(0), ARGUMENT));
    }

    fn tail(&mut self, tail: Term<'a>) {
        match tail.view() {
            View::Atom(Atom::NIL) => {}
            _ if self.depth >= self.options.max_depth || self.is_full() => {
                self.out.push_str("|...")
            }
            View::Compound(cons) if cons.functor() == Functor::CONS => {
                self.comma();
                self.element(cons);
            }
            _ => {
                self.out.push('|');
                self.term(tail, ARGUMENT);
            }
        }
    }

    /// Writes a term in operator form, if its functor is an operator.
    fn operation(&mut self, compound: Compound<'a>, priority: u16) -> bool {
        let (name, first) = (compound.name(), compound.arg(0));
        let Some(op) = self.operator(compound) else { return false };
        if op.priority > priority {
            self.open('(', ')');
        }
        match op.kind.fixity() {
            Fixity::Prefix => {
                self.atom(name);
                self.prefix = Some(name);
                self.right_operand(op, first);
                return true;
            }
            Fixity::Infix => {
                self.right_operand(op, compound.arg(1));
                self.then(WriteTask::Infix(name));
            }
            Fixity::Postfix => self.then(WriteTask::Postfix(name)),
        }
        self.then_inside(WriteTask::Operand(first, op.left()));
        true
    }

    fn operator(&self, compound: Compound<'a>) -> Option<Op> {
        let get = |fixity| self.ops.get(compound.name(), fixity);
        match compound.arity() {
            1 => get(Fixity::Prefix).or_else(|| get(Fixity::Postfix)),
            2 => get(Fixity::Infix),
            _ => None,
        }
    }

    fn right_operand(&mut self, op: Op, term: Term<'a>) {
        // Between `fy` and `yfx` of one priority the reader groups to the left.
        let steals = |inner: Op| inner.left() == op.priority;
        let inner = term.as_compound().filter(|_| op.right() == op.priority);
        let ambiguous = inner.and_then(|inner| self.operator(inner)).is_some_and(steals);
        self.then_inside(WriteTask::Operand(term, op.right() - u16::from(ambiguous)));
    }

    fn infix(&mut self, name: Atom) {
        match name {
            Atom::COMMA => self.comma(),
            Atom::BAR => self.out.push('|'),
            _ if self.atom(name) => self.out.push(' '),
            _ => {}
        }
    }
}
