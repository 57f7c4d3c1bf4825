//! Types and modes from the data (McCreath and Sharma 1995).
//!
//! Each argument place has the set of values seen in it. Predicates are taken one at a time. A
//! place whose values are nearly all of a known type is an input, and any other outputs a new type.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use super::hooks::continue_if;
use crate::atom;
use crate::cover::{ProofResult, Prover};
use crate::model::{Error, ProofContext};
use crate::task::{Mode, Task};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value};

/// A predicate with more answers is judged by this many.
const MOST_ANSWERS: usize = 1_000_000;

/// The modes that fit a task.
pub struct InducedModes {
    /// The mode of the target.
    pub head: Mode,
    /// Those of its determinations, of equalities, and of negations.
    pub body: Vec<Mode>,
    /// The determinations that give no ground values when called with no inputs.
    pub skipped: Vec<Functor>,
}

/// The values of one place, in the order met.
type PlaceValues = IndexSet<Value, RandomState>;

/// A predicate, and the numbers of its places.
type PredicatePlaces = (Functor, std::ops::Range<usize>);

/// Finds modes for the first target and its determinations.
pub fn induce_modes(task: &Task, proving: &mut ProofContext) -> Result<InducedModes, Error> {
    let Some((&target, allowed)) = task.bias.determinations.first() else {
        return Err(Error::Task("induce_modes needs determinations".into()));
    };
    let program = task.background.program();
    let is_callee = |&callee: &Functor| callee != target && program.is_user_defined(callee);
    let callees = || allowed.iter().copied().filter(is_callee);
    let mut places = vec![PlaceValues::default(); target.arity as usize];
    let examples = task.examples.positives.iter().chain(task.examples.negatives.iter());
    for example in examples.filter(|example| example.term().functor() == Some(target)) {
        note(&mut places, example.term());
    }
    let seen: Vec<_> = proving.search(&task.background, |mut prover| {
        callees().map(|callee| values_of(&mut prover, callee)).collect()
    })?;
    let (head, mut waiting, mut skipped) = ((target, 0..places.len()), Vec::new(), Vec::new());
    for (callee, values) in callees().zip(seen) {
        match values.iter().any(PlaceValues::is_empty) {
            true => skipped.push(callee),
            false => waiting.push((callee, places.len()..places.len() + values.len())),
        }
        places.extend(values);
    }
    let shared = |a: usize, b: usize| places[a].intersection(&places[b]).count();
    let fits = |a: usize| -> Vec<bool> {
        let least = task.settings.rules.typeoverlap * places[a].len() as f64;
        (0..places.len()).map(|b| shared(a, b) as f64 >= least.max(1.0)).collect()
    };
    let mut typing = PlaceTypes { fits: (0..places.len()).map(fits).collect(), types: Vec::new() };
    let head = mode(None, |heap| typing.pattern(heap, &head, true));
    let (mut body, mut tests) = (Vec::new(), Vec::new());
    while let Some(at) = (0..waiting.len()).rev().max_by_key(|&at| typing.merit(&waiting, at)) {
        let (shape, before) = (waiting.remove(at), typing.types.len());
        body.push(mode(None, |heap| typing.pattern(heap, &shape, false)));
        tests.extend(body.last().cloned().filter(|_| typing.types.len() == before));
    }
    let equality = |left, (role, right)| {
        mode(Some(1), |heap| {
            let sides = [marker(heap, "+", left), marker(heap, role, right)];
            heap.compound(Atom::EQUALS, &sides)
        })
    };
    body.extend(typing.types.iter().map(|&kind| equality(kind, ("#", kind))));
    let pairs = typing.types.iter().copied().sorted().array_combinations();
    body.extend(pairs.filter(|&[a, b]| shared(a, b) > 0).map(|[a, b]| equality(a, ("+", b))));
    body.extend(tests.iter().map(|test| {
        mode(Some(1), |heap| {
            let goal = heap.put(&test.pattern);
            heap.compound(atom!("not"), &[goal])
        })
    }));
    Ok(InducedModes { head, body, skipped })
}

struct PlaceTypes {
    /// Whether the values of one place are nearly all among those of another.
    fits: Vec<Vec<bool>>,
    /// The places that have given their names to types.
    types: Vec<usize>,
}

impl PlaceTypes {
    fn type_of(&self, place: usize) -> Option<usize> {
        self.types.iter().copied().find(|&kind| self.fits[place][kind])
    }

    /// A predicate with no outputs comes first. Otherwise it is the inputs that it lets all have.
    fn merit(&self, waiting: &[PredicatePlaces], at: usize) -> (bool, usize) {
        let new: Vec<usize> =
            waiting[at].1.clone().filter(|&place| self.type_of(place).is_none()).collect();
        let is_input = |&place: &usize| {
            !new.contains(&place)
                && self.types.iter().chain(&new).any(|&kind| self.fits[place][kind])
        };
        let inputs = waiting.iter().flat_map(|shape| shape.1.clone()).filter(is_input).count();
        (new.is_empty(), if new.is_empty() { 0 } else { inputs })
    }

    /// The mode of a predicate, whose new types become known. A head takes those as inputs too.
    fn pattern(&mut self, heap: &mut Heap, shape: &PredicatePlaces, is_head: bool) -> Cell {
        let ((predicate, places), before) = (shape, self.types.len());
        let mut mark = |place| {
            let kind = self.type_of(place).unwrap_or_else(|| *self.types.push_mut(place));
            let is_input = is_head || self.types[..before].contains(&kind);
            marker(heap, if is_input { "+" } else { "-" }, kind)
        };
        let args: Vec<Cell> = places.clone().map(&mut mark).collect();
        heap.compound(predicate.name, &args)
    }
}

fn marker(heap: &mut Heap, role: &str, place: usize) -> Cell {
    heap.compound(Atom::new(role), &[Atom::new(&format!("type{}", place + 1)).into()])
}

fn mode(recall: Option<usize>, pattern: impl FnOnce(&mut Heap) -> Cell) -> Mode {
    Mode::new(recall, Stored::build(pattern))
}

fn note(places: &mut [PlaceValues], atom: Term<'_>) {
    places.iter_mut().zip(atom.args()).for_each(|(values, arg)| values.extend(Value::of(arg)));
}

/// The values in each place of a predicate's answers. One that needs inputs gives few or none.
pub fn values_of(prover: &mut Prover, predicate: Functor) -> ProofResult<Vec<PlaceValues>> {
    let (mut places, mut answers) = (vec![PlaceValues::default(); predicate.arity as usize], 0);
    let ended = prover.scope(|prover| {
        let goal = prover.machine.heap_mut().skeleton(predicate);
        prover.ask_each(goal, 1, |machine| {
            note(&mut places, machine.term(goal));
            answers += 1;
            continue_if(answers < MOST_ANSWERS)
        })
    });
    match ended {
        Err(fault) if fault.ends_run() => Err(fault),
        _ => Ok(places),
    }
}
