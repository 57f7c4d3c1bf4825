//! A plain interpreter, after the standard's description of the control constructs.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Tree {
    Var(usize),
    Int(i64),
    Node(Rc<str>, Rc<[Tree]>),
}

pub fn node(name: &str, args: impl Into<Rc<[Tree]>>) -> Tree {
    Tree::Node(name.into(), args.into())
}

impl Tree {
    pub fn parts(&self) -> (&str, &[Tree]) {
        if let Tree::Node(name, args) = self { (name, args) } else { ("", &[]) }
    }

    /// The term with each variable replaced.
    pub fn map(&self, replace: &mut impl FnMut(usize) -> Tree) -> Tree {
        match self {
            Tree::Var(var) => replace(*var),
            Tree::Int(_) => self.clone(),
            Tree::Node(name, args) => {
                node(name, Vec::from_iter(args.iter().map(|arg| arg.map(replace))))
            }
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, args) = self.parts();
        let args = Vec::from_iter(args.iter().map(Tree::to_string)).join(", ");
        match self {
            Tree::Var(var) => write!(f, "V{var}"),
            Tree::Int(value) => write!(f, "{value}"),
            _ if args.is_empty() => write!(f, "{name}"),
            _ => write!(f, "'{}'({args})", name.replace('\\', "\\\\")),
        }
    }
}

/// Why a search ends before all its branches have been tried.
pub enum Exit {
    /// Unwinds to the call with this number.
    Cut(usize),
    Error,
    /// The standard leaves the result open, or finding it takes too long.
    Undecided,
}

type Search = Result<(), Exit>;
type Then<'a> = &'a mut dyn FnMut(&mut Interpreter<'_>) -> Search;

pub struct Interpreter<'p> {
    /// Heads and bodies, whose variables are numbered below [`VARIABLES`].
    pub clauses: &'p [(Tree, Tree)],
    pub bindings: HashMap<usize, Tree>,
    pub calls: usize,
}

pub const VARIABLES: usize = 6;

impl Interpreter<'_> {
    pub fn resolve(&self, term: &Tree) -> Tree {
        term.map(&mut |var| {
            self.bindings.get(&var).map_or(Tree::Var(var), |value| self.resolve(value))
        })
    }

    fn unify(&mut self, left: &Tree, right: &Tree) -> Result<bool, Exit> {
        match (self.resolve(left), self.resolve(right)) {
            (left, right) if left == right => Ok(true),
            (Tree::Var(var), value) | (value, Tree::Var(var)) => {
                let occurs =
                    value.map(&mut |other| Tree::Var(other + usize::from(other == var))) != value;
                self.bindings.insert(var, value);
                if occurs { Err(Exit::Undecided) } else { Ok(true) }
            }
            (Tree::Node(a, left), Tree::Node(b, right)) if a == b && left.len() == right.len() => {
                let mut pairs = left.iter().zip(right.iter());
                pairs.try_fold(true, |all, (left, right)| Ok(all && self.unify(left, right)?))
            }
            _ => Ok(false),
        }
    }

    fn unify_then(&mut self, left: &Tree, right: &Tree, then: Then<'_>) -> Search {
        let before = self.bindings.clone();
        let outcome =
            self.unify(left, right).and_then(|unified| if unified { then(self) } else { Ok(()) });
        self.bindings = before;
        outcome
    }

    fn value(&self, term: &Tree) -> Result<i64, Exit> {
        let term = self.resolve(term);
        match (&term, term.parts()) {
            (Tree::Int(value), _) => Ok(*value),
            (_, ("+", [a, b])) => Ok(self.value(a)? + self.value(b)?),
            (_, ("-", [a, b])) => Ok(self.value(a)? - self.value(b)?),
            (_, (".", _)) => Err(Exit::Undecided),
            _ => Err(Exit::Error),
        }
    }

    /// Runs `search` with a new call number, at which its cuts stop.
    fn opaque(&mut self, search: impl FnOnce(&mut Self, usize) -> Search) -> Search {
        self.calls += 1;
        let call = self.calls;
        match if call > 500 { Err(Exit::Undecided) } else { search(self, call) } {
            Err(Exit::Cut(target)) if target == call => Ok(()),
            outcome => outcome,
        }
    }

    /// Calls `then` at each solution.
    pub fn solve(&mut self, goal: &Tree, cut: usize, then: Then<'_>) -> Search {
        let (fail, truth) = (node("fail", []), node("true", []));
        let holds = match goal.parts() {
            ("true" | "garbage_collect", []) => true,
            ("fail", []) => false,
            ("!", []) => return then(self).and(Err(Exit::Cut(cut))),
            (",", [a, b]) => return self.solve(a, cut, &mut |me| me.solve(b, cut, then)),
            (";", [a, b]) if a.parts().0.ends_with("->") => return self.branch(a, b, cut, then),
            (";", [a, b]) => {
                return self.solve(a, cut, then).and_then(|()| self.solve(b, cut, then));
            }
            ("->" | "*->", _) => return self.branch(goal, &fail, cut, then),
            ("\\+", [a]) => return self.branch(&node("->", [a.clone(), fail]), &truth, cut, then),
            ("call", [a]) => return self.opaque(|me, call| me.solve(a, call, then)),
            ("=", [a, b]) => return self.unify_then(a, b, then),
            ("is", [a, b]) => return self.unify_then(a, &Tree::Int(self.value(b)?), then),
            ("\\=", [a, b]) => {
                return self.solve(&node("\\+", [node("=", [a.clone(), b.clone()])]), cut, then);
            }
            ("==", [a, b]) => self.resolve(a) == self.resolve(b),
            ("<", [a, b]) => self.value(a)? < self.value(b)?,
            ("var", [a]) => matches!(self.resolve(a), Tree::Var(_)),
            ("integer", [a]) => matches!(self.resolve(a), Tree::Int(_)),
            _ => return self.opaque(|me, call| me.call(goal, call, then)),
        };
        if holds { then(self) } else { Ok(()) }
    }

    fn branch(&mut self, arm: &Tree, otherwise: &Tree, cut: usize, then: Then<'_>) -> Search {
        let ((arrow, parts), mut proved) = (arm.parts(), false);
        self.opaque(|me, call| {
            me.solve(&parts[0], call, &mut |me| {
                proved = true;
                me.solve(&parts[1], cut, then)?;
                if arrow == "->" { Err(Exit::Cut(call)) } else { Ok(()) }
            })
        })?;
        if proved { Ok(()) } else { self.solve(otherwise, cut, then) }
    }

    fn call(&mut self, goal: &Tree, call: usize, then: Then<'_>) -> Search {
        let renamed = |term: &Tree| term.map(&mut |var| Tree::Var(call * VARIABLES + var));
        self.clauses.iter().try_for_each(|(head, body)| {
            self.unify_then(goal, &renamed(head), &mut |me| me.solve(&renamed(body), call, then))
        })
    }
}
