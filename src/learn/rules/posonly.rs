//! Learning from positives alone (Muggleton 1996): random atoms stand in for the negatives.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::atom;
use crate::cover::{ProofError, ProofResult, Prover};
use crate::engine::clause_parts;
use crate::learn::refine::{members_of, undefined_type};
use crate::learn::{RandomStream, RuleProblem};
use crate::model::{Error, ProofContext};
use crate::task::settings::Evalfn;
use crate::task::{Mode, Place, PlaceType, Task, refusal};
use crate::term::{Functor, Stored, Value};

/// The task with random examples for negatives, if it is scored by `posonly`.
pub fn stand_in(task: &Task, proving: &mut ProofContext) -> Result<Option<Task>, Error> {
    if task.settings.rules.evalfn != Evalfn::PosOnly {
        return Ok(None);
    }
    let problem = RuleProblem::new(task, proving)?;
    let examples = proving.search(&task.background, |mut prover| draw(&problem, &mut prover))?;
    let mut task = task.fork();
    task.examples.negatives = Arc::new(examples);
    (task.settings.rules.noise, task.settings.rules.minacc) = (usize::MAX, 0.0);
    Ok(Some(task))
}

/// The random examples that a run of this task would have now.
pub fn random_examples(task: &Task, proving: &mut ProofContext) -> Result<Arc<Vec<Stored>>, Error> {
    Ok(stand_in(task, proving)?.map(|task| task.examples.negatives).unwrap_or_default())
}

fn draw(problem: &RuleProblem<'_>, prover: &mut Prover) -> ProofResult<Vec<Stored>> {
    let fits = |mode: &&Mode| {
        problem.positives.iter().any(|positive| mode.values_in(positive.term()).is_some())
    };
    let modes = problem.bias.head_modes.iter().filter(fits);
    let modes: Vec<(&Mode, Vec<Vec<Value>>)> = modes
        .map(|mode| {
            let places = 0..mode.places.len();
            Ok((
                mode,
                places.map(|at| population(problem, prover, mode, at)).collect::<Result<_, _>>()?,
            ))
        })
        .collect::<ProofResult<_>>()?;
    if modes.is_empty() {
        let stop = refusal("posonly needs a modeh declaration that fits the positives");
        return Err(Box::new(ProofError { goal: Stored::build(|_| atom!("modeh").into()), stop }));
    }
    let mut random = problem.random(RandomStream::Run);
    let example = |_| {
        let (mode, populations) = &modes[random.random_range(0..modes.len())];
        Stored::build(|heap| {
            let place = |population: &Vec<Value>| match population.choose(&mut random) {
                Some(&value) => heap.value(value),
                None => heap.var(),
            };
            let places: Vec<_> = populations.iter().map(place).collect();
            mode.template.fill(heap, &places)
        })
    };
    let drawn = (0..problem.settings.rules.gsamplesize).map(example);
    drawn.map(|example| prover.check_interrupt().map(|()| example)).collect()
}

/// The values that a place is drawn from, each as often as it is to be likely.
fn population(
    problem: &RuleProblem<'_>,
    prover: &mut Prover,
    mode: &Mode,
    place: usize,
) -> ProofResult<Vec<Value>> {
    let kind = match mode.places[place] {
        Place::Marked(_, PlaceType::Named(kind)) => kind,
        Place::Fixed(value) => return Ok(vec![value]),
        _ => return Ok(Vec::new()),
    };
    let mut values = match is_recursive(prover, kind) {
        true => derive(prover, kind, problem.settings.rules.gsamplesize)?,
        false => members_of(prover, kind)?.unwrap_or_default(),
    };
    if values.is_empty() {
        return Err(undefined_type(kind, "posonly draws random examples from it"));
    }
    if problem.settings.rules.condition {
        let seen = problem.positives.iter().filter_map(|positive| mode.values_in(positive.term()));
        values.extend(seen.map(|values| values[place]));
    }
    Ok(values)
}

/// Whether a type is defined in terms of itself, and so may have no end of members.
fn is_recursive(prover: &Prover, kind: Value) -> bool {
    let program = prover.machine.program();
    kind.term().as_atom().map(|name| Functor::new(name, 1)).is_some_and(|predicate| {
        let calls_itself = |clause: &Stored| {
            program.reach(clause_parts(clause.term()).1).predicates.contains(&predicate)
        };
        program.clauses(predicate).iter().any(calls_itself)
    })
}

/// Members of a type, each from a proof that tries clauses in a random order.
fn derive(prover: &mut Prover, kind: Value, count: usize) -> ProofResult<Vec<Value>> {
    let mut values = Vec::new();
    for _ in 0..count {
        let member = prover.scope(|prover| {
            let heap = prover.machine.heap_mut();
            let args = [heap.value(kind), heap.var()];
            let goal = heap.compound(atom!("$random_member_of"), &args);
            prover.ask(goal, |machine| Value::of(machine.term(args[1])))
        })?;
        values.extend(member.flatten());
    }
    Ok(values)
}
