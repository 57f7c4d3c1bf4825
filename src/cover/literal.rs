//! Literals and clauses in the form that learners handle: a fixed structure, with a variable or a
//! ground term in each of its places.

use foldhash::HashMap;
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value};

/// A goal with holes, numbered from left to right.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Template {
    /// The predicate that the goal calls.
    pub predicate: Functor,
    /// The goal with `[]` in each place, unless its places are just its arguments.
    skeleton: Option<Value>,
}

impl Template {
    /// The goal whose places are its arguments.
    pub fn flat(predicate: Functor) -> Template {
        Template { predicate, skeleton: None }
    }

    /// Splits a goal into a template and what fills it: its outermost subterms that are not
    /// compound or that `is_place` accepts. `None` if the goal is not callable.
    pub fn split<'a>(
        goal: Term<'a>,
        is_place: impl Fn(Term<'a>) -> bool,
    ) -> Option<(Template, Vec<Term<'a>>)> {
        let predicate = goal.functor()?;
        let is_place = |term: Term<'a>| term.as_compound().is_none() || is_place(term);
        if goal.args().all(is_place) {
            return Some((Template::flat(predicate), goal.args().collect()));
        }
        let (mut heap, mut places) = (Heap::default(), Vec::new());
        let skeleton = heap.copy_with(goal, |_, term| {
            (term.cell() != goal.cell() && is_place(term)).then(|| {
                places.push(term);
                Cell::NIL
            })
        });
        Some((Template { predicate, skeleton: Value::of(heap.term(skeleton)) }, places))
    }

    /// Whether the places are just the arguments.
    pub fn is_flat(self) -> bool {
        self.skeleton.is_none()
    }

    /// The number of places.
    pub fn places(self) -> usize {
        let holes = |skeleton: Value| {
            skeleton.term().subterms().filter(|term| term.cell() == Cell::NIL).count()
        };
        self.skeleton.map_or(self.predicate.arity as usize, holes)
    }

    /// The goal with these terms in its places.
    #[inline]
    pub fn fill(self, heap: &mut Heap, places: &[Cell]) -> Cell {
        let Some(skeleton) = self.skeleton else {
            return heap.compound(self.predicate.name, places);
        };
        let mut places = places.iter().copied();
        heap.copy_with(
            skeleton.term(),
            |_, term| if term.cell() == Cell::NIL { places.next() } else { None },
        )
    }

    /// The terms in the places of `goal`, if it has this structure.
    pub fn match_places<'a>(self, goal: Term<'a>) -> Option<SmallVec<[Term<'a>; 4]>> {
        let Some(skeleton) = self.skeleton else {
            return (goal.functor() == Some(self.predicate)).then(|| goal.args().collect());
        };
        let (mut waiting, mut places) = (vec![(skeleton.term(), goal)], SmallVec::new());
        while let Some((structure, term)) = waiting.pop() {
            if structure.cell() == Cell::NIL {
                places.push(term);
            } else if structure.functor() == term.functor() {
                waiting.extend(structure.args().zip(term.args()).rev());
            } else {
                return None;
            }
        }
        Some(places)
    }
}

/// What fills a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Arg {
    /// A variable, by its number in the clause.
    Var(u32),
    /// A ground term.
    Const(Value),
}

impl Arg {
    /// The variable's number, if this is one.
    #[inline]
    pub fn var(self) -> Option<u32> {
        if let Arg::Var(var) = self { Some(var) } else { None }
    }

    /// The term, if this is not a variable.
    pub fn constant(self) -> Option<Value> {
        if let Arg::Const(value) = self { Some(value) } else { None }
    }
}

/// A goal in a clause.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Literal {
    /// Its structure.
    pub template: Template,
    /// What fills each place.
    pub args: SmallVec<[Arg; 4]>,
}

impl Literal {
    /// The literal for a goal, with `number` naming its variables. `None` if it is not callable.
    pub fn of<'a>(goal: Term<'a>, mut number: impl FnMut(Term<'a>) -> u32) -> Option<Literal> {
        let (template, places) = Template::split(goal, Term::is_ground)?;
        let args = places
            .into_iter()
            .map(|term| Value::of(term).map_or_else(|| Arg::Var(number(term)), Arg::Const));
        Some(Literal { template, args: args.collect() })
    }

    /// A call whose places are its arguments.
    pub fn builtin<const N: usize>(name: &str, args: [Arg; N]) -> Literal {
        Literal {
            template: Template::flat(Functor::new(Atom::new(name), N)),
            args: args[..].into(),
        }
    }

    /// The variables in its places, repeats included.
    pub fn vars(&self) -> impl Iterator<Item = u32> {
        self.args.iter().filter_map(|arg| arg.var())
    }

    /// Its variables, each once.
    pub fn distinct_vars(&self) -> SmallVec<[u32; 6]> {
        let mut vars = SmallVec::new();
        // Variables are mostly numbered as they first occur, so a new one seldom needs a search.
        let mut above = 0;
        for var in self.vars() {
            if var >= above || !vars.contains(&var) {
                vars.push(var);
                above = above.max(var.saturating_add(1));
            }
        }
        vars
    }

    /// The literal with something else for each variable.
    pub fn map_vars(&self, mut replace: impl FnMut(u32) -> Arg) -> Literal {
        let args = self.args.iter().map(|&arg| arg.var().map_or(arg, &mut replace));
        Literal { template: self.template, args: args.collect() }
    }

    /// Builds the goal. `vars` holds the variables that the clause's literals share.
    pub fn put(&self, heap: &mut Heap, vars: &mut HashMap<u32, Cell>) -> Cell {
        let place = |arg: &Arg| match *arg {
            Arg::Var(var) => *vars.entry(var).or_insert_with(|| heap.var()),
            Arg::Const(value) => heap.value(value),
        };
        let places: SmallVec<[Cell; 8]> = self.args.iter().map(place).collect();
        self.template.fill(heap, &places)
    }
}

/// A literal, and a number that stands for it up to the names of its variables.
#[derive(Clone, Copy)]
pub(super) struct ShapedLiteral<'a> {
    pub literal: &'a Literal,
    pub shape: u32,
}

impl std::ops::Deref for ShapedLiteral<'_> {
    type Target = Literal;

    fn deref(&self) -> &Literal {
        self.literal
    }
}

pub(super) type ShapedLiterals<'a> = SmallVec<[ShapedLiteral<'a>; 8]>;

/// A head and a conjunction of literals.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Clause {
    /// The head, then the body.
    pub literals: Vec<Literal>,
}

impl Clause {
    /// The most literals in a clause that is to be proved: each takes some of the Rust stack.
    pub const MOST_LITERALS: usize = 250;

    /// The clause for `Head :- SplitBody` or `Head`. `None` if a part of it is not callable.
    pub fn of(term: Term<'_>) -> Option<Clause> {
        let (head, mut body) = match term.matching(Atom::NECK) {
            Some([head, body]) => (head, body.conjuncts()),
            None => (term, Vec::new()),
        };
        body.retain(|goal| goal.as_atom() != Some(Atom::TRUE));
        let mut vars = IndexSet::new();
        let literal = |goal| Literal::of(goal, |var| vars.insert_full(var.cell()).0 as u32);
        let literals = std::iter::once(head).chain(body).map(literal).collect::<Option<_>>()?;
        Some(Clause { literals })
    }

    /// The clause with no body whose head is a callable term.
    pub fn fact(head: Term<'_>) -> Clause {
        let mut vars = IndexSet::new();
        let head = Literal::of(head, |var| vars.insert_full(var.cell()).0 as u32);
        Clause { literals: vec![head.expect("an example is checked to be callable")] }
    }

    /// The head.
    pub fn head(&self) -> &Literal {
        &self.literals[0]
    }

    /// The body.
    pub fn body(&self) -> &[Literal] {
        &self.literals[1..]
    }

    /// Builds a goal for each literal, on shared variables.
    pub fn put_goals<'a>(
        heap: &mut Heap,
        literals: impl IntoIterator<Item = &'a Literal>,
    ) -> Vec<Cell> {
        let mut vars = HashMap::default();
        literals.into_iter().map(|literal| literal.put(heap, &mut vars)).collect()
    }

    /// Builds `Head :- SplitBody` from the head and the body's goals, or `Head` if there are none.
    pub fn join(heap: &mut Heap, goals: &[Cell]) -> Cell {
        if let [head] = goals {
            return *head;
        }
        let body = heap.conjunction(&goals[1..]);
        heap.compound(Atom::NECK, &[goals[0], body])
    }

    /// The same clause, with its variables numbered by first appearance.
    pub fn renumbered(mut self) -> Clause {
        let mut vars = IndexSet::<u32, foldhash::fast::RandomState>::default();
        for arg in self.literals.iter_mut().flat_map(|literal| &mut literal.args) {
            if let Arg::Var(var) = arg {
                *var = vars.insert_full(*var).0 as u32;
            }
        }
        self
    }

    /// If the body has a cut, the clause that covers the same with one literal for all of it.
    pub fn without_cuts(&self) -> Option<Clause> {
        self.body().iter().find(|literal| literal.template.predicate.name == Atom::CUT)?;
        let clause = Stored::build(|heap| {
            let goals = Clause::put_goals(heap, &self.literals);
            let body = heap.conjunction(&goals[1..]);
            let called = heap.compound(Atom::CALL, &[body]);
            Clause::join(heap, &[goals[0], called])
        });
        Clause::of(clause.term())
    }

    /// The clause as a term.
    pub fn to_stored(&self) -> Stored {
        Stored::build(|heap| {
            let goals = Clause::put_goals(heap, &self.literals);
            Clause::join(heap, &goals)
        })
    }
}
