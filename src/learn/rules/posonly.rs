//! Learning from positives alone (Muggleton 1996): random atoms stand in for the negatives.

use std::ops::ControlFlow;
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

/// Progol draws as many examples as its positives count for, up to this number.
const MOST_DRAWN: f64 = 100_000.0;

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
    let inflated = problem.scorer.inflation.map_or(0.0, |it| it * problem.positives.len() as f64);
    let drawn =
        (0..problem.settings.rules.gsamplesize.max(inflated.min(MOST_DRAWN) as usize)).map(example);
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
    let rules = &problem.settings.rules;
    let seen = if rules.progol {
        seen_of_type(problem, kind)
    } else {
        seen_in(problem, mode, place).collect()
    };
    let weighed = if rules.condition { &seen[..] } else { &[] };
    let is_derived = is_endless(prover, kind);
    let mut values = match is_derived {
        true => derive(prover, kind, if rules.progol { weighed } else { &[] }, rules.gsamplesize)?,
        false => members_of(prover, kind)?.unwrap_or_default(),
    };
    match (values.is_empty(), rules.progol) {
        // Progol's own types, such as `int`, list no members.
        (true, true) => return Ok(seen),
        (true, false) => return Err(undefined_type(kind, "posonly draws random examples from it")),
        (false, true) if is_derived => {}
        (false, _) => values.extend(weighed),
    }
    Ok(values)
}

/// The values that the positives have in one place of a mode.
fn seen_in(problem: &RuleProblem<'_>, mode: &Mode, place: usize) -> impl Iterator<Item = Value> {
    problem.positives.iter().filter_map(move |it| Some(mode.values_in(it.term())?[place]))
}

/// The values that they have in any place of a type.
fn seen_of_type(problem: &RuleProblem<'_>, kind: Value) -> Vec<Value> {
    let places =
        problem.bias.head_modes.iter().flat_map(|mode| mode.typed().map(move |it| (mode, it)));
    let places = places.filter(|&(_, (_, other))| other == kind);
    places.flat_map(|(mode, (place, _))| seen_in(problem, mode, place)).collect()
}

/// Whether a type may have no end of members: it calls itself, or draws random numbers.
fn is_endless(prover: &Prover, kind: Value) -> bool {
    let program = prover.machine.program();
    kind.term().as_atom().map(|name| Functor::new(name, 1)).is_some_and(|predicate| {
        let goes_on = |clause: &Stored| {
            let reach = program.reach(clause_parts(clause.term()).1);
            reach.effects || reach.predicates.contains(&predicate)
        };
        program.clauses(predicate).iter().any(goes_on)
    })
}

/// Members of a type, each from a proof that tries clauses in a random order. That favours the
/// clauses which prove the members `seen`.
fn derive(
    prover: &mut Prover,
    kind: Value,
    seen: &[Value],
    count: usize,
) -> ProofResult<Vec<Value>> {
    let mut values = Vec::new();
    prover.scope(|prover| {
        let heap = prover.machine.heap_mut();
        let seen = heap.list_of(seen, |heap, &value| heap.value(value));
        let args = [heap.value(kind), seen, heap.int(count as i64), heap.var()];
        let goal = heap.compound(atom!("$random_members_of"), &args);
        prover.ask_each(goal, count, |machine| {
            values.extend(Value::of(machine.term(args[3])));
            ControlFlow::Continue(())
        })
    })?;
    Ok(values)
}
