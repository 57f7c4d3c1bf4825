//! The part of answer set programming that bias files use: facts, rules and constraints, with
//! `not`, comparisons and `#count`.

use std::cmp::Ordering;
use std::fmt;

use itertools::Itertools;

use crate::syntax::{Diagnostic, Location};
use crate::term::Atom;

/// Terms may nest this deep, and a body be this long. Both take Rust's stack.
const MOST_DEPTH: usize = 100;

/// A term. A tuple is a compound with an empty name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Term {
    Int(i64),
    Compound(&'static str, Vec<Term>),
    /// A variable, by its number in the statement.
    Var(usize),
    /// `_`
    Anything,
    /// `+`, `-` or `*`.
    Arithmetic(char, Box<[Term; 2]>),
}

impl Term {
    pub fn symbol(name: &'static str) -> Term {
        Term::Compound(name, Vec::new())
    }

    /// Whether it or one of its subterms passes a test.
    pub fn has(&self, test: &mut impl FnMut(&Term) -> bool) -> bool {
        test(self)
            || match self {
                Term::Compound(_, args) => args.iter().any(|arg| arg.has(test)),
                Term::Arithmetic(_, args) => args.iter().any(|arg| arg.has(test)),
                _ => false,
            }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Term::Int(number) => write!(f, "{number}"),
            Term::Compound(name, args) if args.is_empty() && !name.is_empty() => f.write_str(name),
            Term::Compound(name, args) => write!(f, "{name}({})", args.iter().format(",")),
            Term::Var(_) | Term::Anything => f.write_str("_"),
            Term::Arithmetic(operator, args) => write!(f, "{}{operator}{}", args[0], args[1]),
        }
    }
}

/// A name and an arity.
pub type Predicate = (&'static str, usize);

/// A predicate with its arguments.
#[derive(Clone, Debug)]
pub struct Atomic {
    pub name: &'static str,
    pub args: Vec<Term>,
}

impl Atomic {
    pub fn predicate(&self) -> Predicate {
        (self.name, self.args.len())
    }
}

/// The orders of two terms under which a comparison holds: less, equal, greater.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Comparison(pub [bool; 3]);

impl Comparison {
    pub const EQUAL: Comparison = Comparison([false, true, false]);
    pub const UNEQUAL: Comparison = Comparison([true, false, true]);
    pub const GREATER: Comparison = Comparison([false, false, true]);
    pub const AT_LEAST: Comparison = Comparison([false, true, true]);

    fn named(name: &str) -> Option<Comparison> {
        Some(match name {
            "=" | "==" => Comparison::EQUAL,
            "!=" | "<>" => Comparison::UNEQUAL,
            ">" => Comparison::GREATER,
            ">=" => Comparison::AT_LEAST,
            "<" => Comparison::GREATER.reversed(),
            "<=" => Comparison::AT_LEAST.reversed(),
            _ => return None,
        })
    }

    pub fn holds(self, order: Ordering) -> bool {
        self.0[(order as i8 + 1) as usize]
    }

    fn reversed(self) -> Comparison {
        Comparison([self.0[2], self.0[1], self.0[0]])
    }
}

/// One condition of a body.
#[derive(Clone, Debug)]
pub enum Condition {
    Holds(Atomic),
    Not(Box<Condition>),
    Compare(Term, Comparison, Term),
    /// The number of distinct tuples for which the conditions hold, compared with each bound.
    Count(Vec<Term>, Vec<Condition>, Vec<(Comparison, Term)>),
}

impl Condition {
    /// It, and the conditions inside it.
    pub fn flattened(&self) -> Vec<&Condition> {
        let inner = match self {
            Condition::Not(inner) => std::slice::from_ref(&**inner),
            Condition::Count(_, inner, _) => inner,
            _ => &[],
        };
        [self].into_iter().chain(inner.iter().flat_map(Condition::flattened)).collect()
    }

    /// Its own terms, without those of the conditions inside it.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Condition::Holds(atom) => atom.args.iter().collect(),
            Condition::Not(_) => Vec::new(),
            Condition::Compare(left, _, right) => vec![left, right],
            Condition::Count(tuple, _, bounds) => {
                tuple.iter().chain(bounds.iter().map(|it| &it.1)).collect()
            }
        }
    }

    /// The atoms in it.
    pub fn atoms(&self) -> impl Iterator<Item = &Atomic> {
        self.flattened().into_iter().filter_map(|it| match it {
            Condition::Holds(atom) => Some(atom),
            _ => None,
        })
    }
}

/// A fact, a rule or, with no head, a constraint.
#[derive(Clone, Debug)]
pub struct Statement {
    pub head: Option<Atomic>,
    pub body: Vec<Condition>,
    /// The names of its variables.
    pub variables: Vec<String>,
    pub location: Location,
}

impl Statement {
    /// The atoms in its body.
    pub fn atoms(&self) -> impl Iterator<Item = &Atomic> {
        self.body.iter().flat_map(Condition::atoms)
    }

    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(Some(self.location), message))
    }
}

/// A result, or what is wrong with a statement.
pub type Checked<T> = Result<T, Box<Diagnostic>>;

/// The statements of a file. One that cannot be read is an error, and the rest are still read.
pub fn parse(text: &str, file: Atom) -> Vec<Checked<Statement>> {
    let tokens = tokens(text, file);
    let statement = |tokens| Parser { tokens, at: 0, variables: Vec::new(), depth: 0 }.statement();
    tokens.split_inclusive(|token| token.0 == ".").map(statement).collect()
}

fn tokens(text: &str, file: Atom) -> Vec<(&str, Location)> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    let mut location = Location { file, line: 1, column: 1 };
    while let Some(first) = rest.chars().next() {
        let is_word = |it: char| it.is_alphanumeric() || "_'".contains(it);
        let after = &rest[first.len_utf8()..];
        let length = match first {
            '%' if after.starts_with('*') => rest[2..].find("*%").map_or(2, |end| end + 4),
            '%' => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            _ if first == '#' || is_word(first) => {
                first.len_utf8() + after.find(|it| !is_word(it)).unwrap_or(after.len())
            }
            _ if [":-", "!=", "<>", "<=", ">=", "==", ".."]
                .iter()
                .any(|it| rest.starts_with(it)) =>
            {
                2
            }
            _ => first.len_utf8(),
        };
        let (token, left) = rest.split_at(length);
        // A comment that is never closed stays a token, which no statement can hold.
        if !first.is_whitespace() && first != '%' || token == "%*" {
            tokens.push((token, location));
        }
        for character in token.chars() {
            location.line += u32::from(character == '\n');
            location.column = if character == '\n' { 1 } else { location.column + 1 };
        }
        rest = left;
    }
    tokens
}

struct Parser<'a> {
    tokens: &'a [(&'a str, Location)],
    at: usize,
    variables: Vec<String>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.0)
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.at += usize::from(is_next);
        is_next
    }

    fn unexpected<T>(&self, expected: &str) -> Checked<T> {
        let location = self.tokens[self.at.min(self.tokens.len() - 1)].1;
        let message = match self.peek() {
            "" => format!("expected {expected} before the end of the file"),
            "%*" => "this comment is not closed with *%".into(),
            found => format!(
                "expected {expected}, not `{found}`; a bias may hold facts, rules and constraints, \
                 with not, comparisons and #count"
            ),
        };
        Err(Box::new(Diagnostic::error(Some(location), message)))
    }

    fn expect(&mut self, token: &str) -> Checked<()> {
        if self.take(token) { Ok(()) } else { self.unexpected(&format!("`{token}`")) }
    }

    fn deeper(&mut self) -> Checked<()> {
        self.depth += 1;
        if self.depth > MOST_DEPTH { self.unexpected("a shorter statement") } else { Ok(()) }
    }

    fn statement(mut self) -> Checked<Statement> {
        let head = if self.peek() == ":-" { None } else { Some(self.atom()?) };
        let body = if self.take(":-") { self.conditions(&[",", ";"])? } else { Vec::new() };
        self.expect(".")?;
        Ok(Statement { head, body, variables: self.variables, location: self.tokens[0].1 })
    }

    fn atom(&mut self) -> Checked<Atomic> {
        let start = self.at;
        match self.term()? {
            Term::Compound(name, args) if !name.is_empty() => Ok(Atomic { name, args }),
            _ => {
                self.at = start;
                self.unexpected("a predicate")
            }
        }
    }

    fn conditions(&mut self, separators: &[&str]) -> Checked<Vec<Condition>> {
        let mut all = vec![self.condition()?];
        while separators.iter().any(|it| self.take(it)) {
            all.push(self.condition()?);
        }
        Ok(all)
    }

    fn comparison(&mut self) -> Option<Comparison> {
        Comparison::named(self.peek()).inspect(|_| self.at += 1)
    }

    fn condition(&mut self) -> Checked<Condition> {
        self.deeper()?;
        if self.take("not") {
            return Ok(Condition::Not(Box::new(self.condition()?)));
        }
        if self.take("#count") {
            return self.count(Vec::new());
        }
        let (start, left) = (self.at, self.term()?);
        match self.comparison() {
            Some(how) if self.take("#count") => self.count(vec![(how.reversed(), left)]),
            Some(how) => Ok(Condition::Compare(left, how, self.term()?)),
            None if self.take("#count") => self.count(vec![(Comparison::AT_LEAST, left)]),
            None => {
                self.at = start;
                self.atom().map(Condition::Holds)
            }
        }
    }

    fn count(&mut self, mut bounds: Vec<(Comparison, Term)>) -> Checked<Condition> {
        self.expect("{")?;
        let (tuple, _) = self.terms(":")?;
        let conditions = self.conditions(&[","])?;
        self.expect("}")?;
        if let Some(how) = self.comparison() {
            bounds.push((how, self.term()?));
        } else if self.peek().parse::<i64>().is_ok() {
            bounds.push((Comparison::AT_LEAST.reversed(), self.term()?));
        }
        Ok(Condition::Count(tuple, conditions, bounds))
    }

    /// Terms up to a closing token, and whether there was a comma.
    fn terms(&mut self, end: &str) -> Checked<(Vec<Term>, bool)> {
        let (mut terms, mut has_comma) = (Vec::new(), false);
        while !self.take(end) {
            terms.push(self.term()?);
            if !self.take(",") {
                self.expect(end)?;
                break;
            }
            has_comma = true;
        }
        Ok((terms, has_comma))
    }

    fn term(&mut self) -> Checked<Term> {
        let depth = self.depth;
        let term = self.chain(&['+', '-'], |it| it.chain(&['*'], Parser::operand));
        self.depth = depth;
        term
    }

    fn chain(&mut self, operators: &[char], next: fn(&mut Self) -> Checked<Term>) -> Checked<Term> {
        let mut left = next(self)?;
        while let Some(&operator) = operators.iter().find(|&&it| self.peek().starts_with(it)) {
            self.at += 1;
            left = Term::Arithmetic(operator, Box::new([left, next(self)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Checked<Term> {
        self.deeper()?;
        let token = self.peek();
        let initial = token.trim_start_matches('_').chars().next().unwrap_or(' ');
        self.at += 1;
        Ok(match token {
            "_" => Term::Anything,
            "-" => Term::Arithmetic('-', Box::new([Term::Int(0), self.operand()?])),
            "(" => match self.terms(")")? {
                (mut terms, false) if terms.len() == 1 => terms.remove(0),
                (terms, _) => Term::Compound("", terms),
            },
            _ if let Ok(number) = token.parse() => Term::Int(number),
            _ if initial.is_uppercase() => {
                let known = self.variables.iter().position(|it| it == token);
                self.variables.extend(known.is_none().then(|| token.into()));
                Term::Var(known.unwrap_or(self.variables.len() - 1))
            }
            _ if initial.is_lowercase() => {
                let args = if self.take("(") { self.terms(")")?.0 } else { Vec::new() };
                Term::Compound(Atom::new(token).as_str(), args)
            }
            _ => {
                self.at -= 1;
                return self.unexpected("a term");
            }
        })
    }
}
