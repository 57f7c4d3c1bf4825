//! What a goal can come to call, found without running it.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::arith::{Comparison, Evaluable};
use super::goal::is_control;
use super::program::Namespace;
use super::store::Procedure;
use super::{Definition, Program, clause_parts, strip_module};
use crate::atom;
use crate::term::{Atom, Cell, Functor, Heap, Term};

/// A closure to which the user's meta-predicates add more arguments counts as an unknown call.
const MOST_EXTRA: usize = 8;

/// What a goal can reach.
#[derive(Clone, Default, Debug)]
pub struct Reach {
    /// It can change the database or a global, do I/O, read the clock or draw a random number.
    pub effects: bool,
    /// It can call a goal that is not known until it runs.
    pub unknown_calls: bool,
    /// The predicates that it and the user's clauses name, defined or not.
    pub predicates: IndexSet<Functor, foldhash::fast::RandomState>,
}

/// Whose clause a goal is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ClauseOwner {
    User,
    Library,
    /// The library, inside a declared meta-predicate. Its goal arguments were followed at the call.
    Declared,
}

/// Where a goal is written: in whose clause, and under which head if it is the user's.
#[derive(Clone, Copy)]
struct CallSite<'a> {
    owner: ClauseOwner,
    head: Option<Term<'a>>,
}

/// The calls to one of the user's predicates, and those of its arguments that it calls in turn.
#[derive(Default)]
struct MetaCalls<'a> {
    calls: Vec<(Term<'a>, CallSite<'a>)>,
    /// Positions, each with the number of arguments that are added.
    called: Vec<(usize, usize)>,
}

struct CallGraphWalk<'a> {
    program: &'a Program,
    reach: Reach,
    /// Goals, each with the number of arguments that will be added to it.
    waiting: Vec<(Term<'a>, usize, CallSite<'a>)>,
    entered: HashSet<(Functor, ClauseOwner)>,
    uses: HashMap<Functor, MetaCalls<'a>>,
}

impl Program {
    /// What the goals that `build` makes can reach between them.
    pub fn reach_from(&self, build: impl FnOnce(&mut Heap) -> Vec<Cell>) -> Reach {
        let mut heap = Heap::default();
        let goals = build(&mut heap);
        let goal = heap.conjunction(&goals);
        self.reach(heap.term(goal))
    }

    /// Whether a call of a predicate would find no definition.
    pub fn is_undefined(&self, predicate: Functor) -> bool {
        !is_control(predicate) && matches!(self.definition(predicate), Definition::Undefined)
    }

    /// What any call of a predicate can reach.
    pub fn reach_of(&self, predicate: Functor) -> Reach {
        self.reach_from(|heap| vec![heap.skeleton(predicate)])
    }

    /// Walks the call graph from `goal`, through control constructs and meta-predicates.
    pub fn reach<'a>(&'a self, goal: Term<'a>) -> Reach {
        let (reach, entered, uses) = Default::default();
        let mut walk = CallGraphWalk { program: self, reach, waiting: Vec::new(), entered, uses };
        if goal.is_cyclic() {
            walk.reach.unknown_calls = true;
        } else {
            walk.waiting.push((goal, 0, CallSite { owner: ClauseOwner::User, head: None }));
        }
        while let Some((goal, extra, site)) = walk.waiting.pop() {
            walk.goal(strip_module(goal), extra, site);
        }
        walk.reach
    }
}

impl<'a> CallGraphWalk<'a> {
    fn unknown(&mut self, site: CallSite<'a>) {
        self.reach.unknown_calls |= site.owner != ClauseOwner::Declared;
    }

    fn goal(&mut self, goal: Term<'a>, extra: usize, site: CallSite<'a>) {
        let Some(written) = goal.functor() else {
            if goal.as_var().is_some() {
                self.variable(goal, extra, site);
            }
            return;
        };
        let functor = Functor::new(written.name, written.arity as usize + extra);
        let args: Vec<Term<'a>> = goal.args().collect();
        if is_control(functor) {
            self.waiting.extend(args.iter().map(|&arg| (arg, 0, site)));
            if extra > 0 {
                self.unknown(site);
            }
            return;
        }
        if functor.name == Atom::CALL && functor.arity > 0 {
            return self.closure(args.first().copied(), functor.arity as usize - 1, site);
        }
        let scope =
            if site.owner == ClauseOwner::User { Namespace::User } else { Namespace::Library };
        let resolved = self.program.resolve(functor, scope);
        let is_library = resolved.is_some_and(|(_, scope)| scope == Namespace::Library);
        if site.owner == ClauseOwner::User || !is_library {
            self.reach.predicates.insert(functor);
        }
        let inner =
            if is_library { self.library_call(functor, &args, site) } else { ClauseOwner::User };
        if !is_library {
            let uses = self.uses.entry(functor).or_default();
            uses.calls.push((goal, site));
            for (at, extra) in uses.called.clone() {
                self.closure(args.get(at).copied(), extra, site);
            }
        }
        match resolved.map(|(predicate, _)| &predicate.body) {
            Some(Procedure::Native(native)) => self.reach.effects |= native.effects,
            Some(Procedure::Clauses(clauses)) if self.entered.insert((functor, inner)) => {
                let rules = clauses.iter().filter(|clause| clause.rule.is_some());
                for (head, body) in rules.map(|rule| clause_parts(rule.term.term())) {
                    let head = (!is_library).then_some(head);
                    self.waiting.push((body, 0, CallSite { owner: inner, head }));
                }
            }
            _ => {}
        }
    }

    /// A variable that is an argument of its clause's head stands for what the callers pass.
    fn variable(&mut self, var: Term<'a>, extra: usize, site: CallSite<'a>) {
        let argument = site.head.filter(|_| extra <= MOST_EXTRA).and_then(|head| {
            Some((head.functor()?, head.args().position(|arg| arg.as_var() == var.as_var())?))
        });
        let Some((functor, at)) = argument else {
            return self.unknown(site);
        };
        let uses = self.uses.entry(functor).or_default();
        if !uses.called.contains(&(at, extra)) {
            uses.called.push((at, extra));
            for (call, site) in uses.calls.clone() {
                self.closure(call.args().nth(at), extra, site);
            }
        }
    }

    fn closure(&mut self, closure: Option<Term<'a>>, extra: usize, site: CallSite<'a>) {
        match closure {
            Some(closure) => self.waiting.push((closure, extra, site)),
            None => self.unknown(site),
        }
    }

    /// Follows what the arguments of a library predicate reach, and gives its clauses' owner.
    fn library_call(
        &mut self,
        functor: Functor,
        args: &[Term<'a>],
        site: CallSite<'a>,
    ) -> ClauseOwner {
        let name = functor.name.as_str();
        match (name, args) {
            (">>", [parameters, body, ..]) => {
                let list = parameters.matching(Atom::SLASH).map_or(*parameters, |[_, list]| list);
                let taken = list.as_list().map_or(0, |list| list.len());
                let extra = (functor.arity as usize - 2).saturating_sub(taken);
                self.closure(Some(*body), extra, site);
                return ClauseOwner::Declared;
            }
            ("clause", [head, ..]) => match strip_module(*head).functor() {
                Some(read) => _ = self.reach.predicates.insert(read),
                None => self.unknown(site),
            },
            // Binding the variable will call the attribute's hook.
            ("put_attr", _) if site.owner == ClauseOwner::User => self.unknown(site),
            _ if name == "is" || Comparison::named(name).is_some() => {
                let functors = args.iter().flat_map(|arg| arg.subterms()).filter_map(Term::functor);
                self.reach.effects |=
                    functors.filter_map(Evaluable::of).any(Evaluable::has_effects);
            }
            _ => {}
        }
        let Some(declaration) = self.program.library.meta(functor) else {
            return match site.owner {
                ClauseOwner::Declared => ClauseOwner::Declared,
                _ => ClauseOwner::Library,
            };
        };
        for (at, kind) in declaration.args().enumerate() {
            let arg = args.get(at).copied();
            if let Some(extra) = kind.as_int() {
                self.closure(arg, extra as usize, site);
            } else if kind.as_atom() == Some(Atom::CARET) {
                self.closure(arg.map(|goal| goal.chain(Atom::CARET).1), 0, site);
            } else if kind.as_atom() == Some(atom!("//")) {
                self.closure(arg, 2, site);
            }
        }
        ClauseOwner::Declared
    }
}
