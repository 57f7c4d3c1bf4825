//! The models format, in which each example is a small program of its own.
//!
//! Models are numbered, and a fact `worn(gear)` of model 3 is stored as `'worn@model'(3, gear)`,
//! so tests on it are joins like any other. Background rules stay as they are written: they run
//! *inside* a model, where `worn/1` reads that model's facts.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{error, report_failure, warn};
use crate::atom;
use crate::builtins::brief;
use crate::engine::{Builtins, Machine, clause_parts};
use crate::syntax::Location;
use crate::task::sources;
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value};

/// Ends the name of a predicate whose first argument is a model, and which holds its clauses.
const STORED: &str = "@model";
/// Ends the name of one that enters the model in its first argument, and calls the plain one.
const ENTERING: &str = "@inside";

/// The models that have been read.
#[derive(Clone, Default)]
pub struct Interpretations {
    /// The name of each, and where it begins.
    pub names: Arc<Vec<(Stored, Location)>>,
    is_open: bool,
    /// The predicates that models define.
    locals: IndexMap<Functor, LocalPredicate>,
}

#[derive(Clone, Copy)]
struct LocalPredicate {
    stored: Atom,
    /// Whether it has facts in models and nothing else, so that no model need be entered.
    is_plain: bool,
}

/// The model that the running goal is inside.
#[derive(Clone, Default)]
struct CurrentModel(Option<Value>);

pub(super) fn register(table: &mut Builtins) {
    // One proof is about one model, so the change is never seen as a side effect.
    table.pure("$enter_model", 1, |m, args| {
        let model = Value::of(m.term(args[0]));
        // A tabled predicate's answers are those of the model that it was called in.
        if std::mem::replace(&mut m.state::<CurrentModel>().0, model) != model {
            m.abolish_tables();
        }
        Ok(true)
    });
    table.pure("$model", 1, |m, args| {
        let model = m.state::<CurrentModel>().0;
        Ok(model.is_some_and(|model| m.unify_with(args[0], |heap| heap.value(model))))
    });
}

/// Stands for the model in a goal that [`keyed`] gives.
pub fn key() -> Atom {
    atom!("$key")
}

/// The goal that runs `goal` inside a model.
pub fn inside(heap: &mut Heap, model: Cell, goal: Cell) -> Cell {
    let enter = heap.compound(atom!("$enter_model"), &[model]);
    heap.conjunction(&[enter, goal])
}

fn suffixed(name: Atom, suffix: &str) -> Atom {
    Atom::new(&format!("{}{suffix}", name.as_str()))
}

fn with_key(heap: &mut Heap, name: Atom, key: Cell, goal: Cell) -> Cell {
    let args: Vec<Cell> = [key].into_iter().chain(heap.term(goal).args().map(Term::cell)).collect();
    heap.compound(name, &args)
}

/// Takes a clause of a knowledge base in the models format.
pub(super) fn add(m: &mut Machine, clause: Cell, location: Location) {
    let name = |m: &Machine, bracket| {
        let [model] = m.term(clause).matching(bracket)?;
        model.matching(atom!("model")).map(|[name]| Stored::new(name))
    };
    if let Some(name) = name(m, atom!("begin")) {
        finish(m);
        let models = m.state::<Interpretations>();
        Arc::make_mut(&mut models.names).push((name, location));
        return models.is_open = true;
    }
    if let Some(name) = name(m, atom!("end")) {
        let models = m.state::<Interpretations>();
        let open = models.names.last().filter(|_| models.is_open).map(|(name, _)| name.clone());
        models.is_open = false;
        if open.as_ref() != Some(&name) {
            let name = brief(m.program(), name.term());
            let message = format!("this end(model({name})) has no begin(model({name}))");
            if open.is_some() { warn(m, location, message) } else { error(m, location, message) }
        }
        return;
    }
    let head = clause_parts(m.term(clause)).0;
    let (predicate, head) = (head.functor(), head.cell());
    let clause = match predicate.filter(|_| m.state::<Interpretations>().is_open) {
        Some(predicate) => stored(m, predicate, head, clause),
        None => {
            sources::note_defined(m, predicate);
            Stored::new(m.term(clause))
        }
    };
    let added = m.program_mut().add_clause(clause.term(), Some(location));
    report_failure(m, location, added);
}

/// Reports a model that has not been ended.
pub(super) fn finish(m: &mut Machine) {
    let models = m.state::<Interpretations>();
    if let Some((name, location)) = models.names.last().filter(|_| models.is_open).cloned() {
        models.is_open = false;
        let name = brief(m.program(), name.term());
        error(m, location, format!("model {name} has no end(model({name}))"));
    }
}

/// A clause of the open model, as it is stored.
fn stored(m: &mut Machine, predicate: Functor, head: Cell, clause: Cell) -> Stored {
    if !m.state::<Interpretations>().locals.contains_key(&predicate) {
        localise(m, predicate);
    }
    let (models, heap) = m.state_and_heap::<Interpretations>();
    let (number, local) = (heap.int(models.names.len() as i64), &mut models.locals[&predicate]);
    let mut keyed = with_key(heap, local.stored, number, head);
    if let Some(body) = heap.term(clause).matching(Atom::NECK).map(|[_, body]| body.cell()) {
        local.is_plain = false;
        keyed = heap.compound(Atom::NECK, &[keyed, body]);
    }
    Stored::new(heap.term(keyed))
}

/// Makes a predicate read the model that it is called inside.
fn localise(m: &mut Machine, predicate: Functor) {
    let stored = suffixed(predicate.name, STORED);
    let local = LocalPredicate { stored, is_plain: !m.program().is_user_defined(predicate) };
    m.state::<Interpretations>().locals.insert(predicate, local);
    sources::note_defined(m, [predicate, Functor::new(stored, predicate.arity as usize + 1)]);
    let bridge = Stored::build(|heap| {
        let (head, model) = (heap.skeleton(predicate), heap.var());
        let body = [heap.compound(atom!("$model"), &[model]), with_key(heap, stored, model, head)];
        let body = heap.conjunction(&body);
        heap.compound(Atom::NECK, &[head, body])
    });
    let added = m.program_mut().add_clause(bridge.term(), None);
    let location = m.state::<Interpretations>().names.last().map(|&(_, location)| location);
    report_failure(m, location, added);
}

/// A conjunction in which each goal that depends on the model has [`key`] as its first argument.
///
/// Without models it is the same conjunction. It is on the machine's heap, as the result is.
pub fn keyed(m: &mut Machine, goal: Cell) -> Cell {
    let Some(predicate) =
        m.term(goal).functor().filter(|_| !m.state::<Interpretations>().names.is_empty())
    else {
        return goal;
    };
    let mut args = m.term(goal).arg_cells();
    let inner = match (predicate.name.as_str(), predicate.arity) {
        ("," | ";" | "->", 2) | ("\\+" | "not", 1) => 0..args.len(),
        ("aggregate", 4) => 1..2,
        _ => {
            let name = keyed_name(m, goal, predicate);
            return name.map_or(goal, |name| with_key(m.heap_mut(), name, key().into(), goal));
        }
    };
    inner.for_each(|at| args[at] = keyed(m, args[at]));
    m.heap_mut().compound(predicate.name, &args)
}

fn keyed_name(m: &mut Machine, goal: Cell, predicate: Functor) -> Option<Atom> {
    let reach = m.program().reach(m.term(goal));
    let clauses = m.program().clause_count(predicate);
    let locals = &m.state::<Interpretations>().locals;
    match locals.get(&predicate) {
        Some(local) if local.is_plain && clauses == 1 => return Some(local.stored),
        _ if reach.unknown_calls || reach.predicates.iter().any(|it| locals.contains_key(it)) => {}
        _ => return None,
    }
    let entering = Functor::new(suffixed(predicate.name, ENTERING), predicate.arity as usize + 1);
    if !m.program().is_user_defined(entering) {
        let clause = Stored::build(|heap| {
            let (goal, model) = (heap.skeleton(predicate), heap.var());
            let parts = [with_key(heap, entering.name, model, goal), inside(heap, model, goal)];
            heap.compound(Atom::NECK, &parts)
        });
        m.program_mut().add_clause(clause.term(), None).expect("the name is ours");
        sources::note_defined(m, [entering]);
    }
    Some(entering.name)
}

/// The predicate that the user wrote, if this one has a model as its first argument.
pub fn written(predicate: Functor) -> Option<Functor> {
    let name = predicate.name.as_str();
    let name = name.strip_suffix(STORED).or_else(|| name.strip_suffix(ENTERING))?;
    Some(Functor::new(Atom::new(name), (predicate.arity as usize).checked_sub(1)?))
}

/// A goal as the user would write it, with no model among any arguments.
pub fn unkeyed(heap: &mut Heap, goal: Cell) -> Cell {
    let term = heap.term(goal);
    let is_keyed = |term: Term<'_>| term.functor().and_then(written).is_some();
    let Some(predicate) = term.functor().filter(|_| term.subterms().any(is_keyed)) else {
        return goal;
    };
    let args = term.arg_cells();
    match written(predicate) {
        Some(predicate) => heap.compound(predicate.name, &args[1..]),
        None => {
            let args: Vec<Cell> = args.into_iter().map(|arg| unkeyed(heap, arg)).collect();
            heap.compound(predicate.name, &args)
        }
    }
}

impl Interpretations {
    /// The predicates that models define.
    pub fn predicates(&self) -> impl Iterator<Item = Functor> {
        self.locals.keys().copied()
    }
}
