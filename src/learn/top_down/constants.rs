//! The constants for the `#` places of modes: those that the modes give on the positives.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use crate::cover::{CallAssumption, CallLevel, ProofResult, Prover};
use crate::engine::Machine;
use crate::learn::refine::{Enumerator, Policy};
use crate::task::language::TypedVar;
use crate::task::{Mode, PlaceRole, Settings};
use crate::term::{Stored, Value, View};

/// The positives that are looked at, evenly spaced.
const MOST_EXAMPLES: usize = 1000;
/// The most calls of one mode in one layer of one example, and the most answers to each.
const MOST_CALLS: usize = 500;

type ConstantTuple = SmallVec<[Value; 2]>;

/// The ways to fill a mode's `#` places.
pub type ModeConstants = Vec<ConstantTuple>;

/// How many positives gave a tuple, and the last that did.
type Frequencies = IndexMap<ConstantTuple, (usize, Option<usize>)>;

/// The constants of each body mode. A mode with no `#` place has one empty tuple.
pub fn collect(
    settings: &Settings,
    head: &Mode,
    body: &[&Mode],
    positives: &[Stored],
    prover: &mut Prover,
) -> ProofResult<Vec<ModeConstants>> {
    let mut found = vec![Frequencies::new(); body.len()];
    if body.iter().any(|mode| mode.has(PlaceRole::Constant)) {
        let matching = positives.iter().map(|example| head.values_in(example.term())).enumerate();
        let matching: Vec<_> = matching.filter_map(|(at, values)| Some((at, values?))).collect();
        let mut collector =
            ConstantCollector { prover, found: &mut found, is_endless: vec![false; body.len()] };
        for (example, values) in
            matching.iter().step_by(matching.len().div_ceil(MOST_EXAMPLES).max(1))
        {
            let inputs = head.marked(PlaceRole::Input).map(|(place, kind)| (kind, values[place]));
            collector.visit(body, *example, inputs.collect(), settings.rules.i)?;
        }
    }
    let choose = |(mode, found): (&&Mode, _)| match mode.has(PlaceRole::Constant) {
        true => choose(found, settings.constants),
        false => vec![ConstantTuple::new()],
    };
    Ok(body.iter().zip(found).map(choose).collect())
}

/// The commonest tuples. Numbers are thresholds too, so half of them are spread over the range.
fn choose(mut found: Frequencies, most: usize) -> ModeConstants {
    found.sort_by(|_, a, _, b| Reverse(a.0).cmp(&Reverse(b.0)));
    let mut tuples: ModeConstants = found.into_keys().collect();
    let is_number = |tuple: &ConstantTuple| matches!(tuple[..], [value] if matches!(value.term().view(), View::Int(_) | View::Float(_)));
    if tuples.len() > most && tuples.iter().all(is_number) {
        let mut rest = tuples.split_off(most / 2);
        rest.sort_by_key(|tuple| tuple[0].term());
        let wanted = most - most / 2;
        tuples.extend((0..wanted).map(|at| rest[(2 * at + 1) * rest.len() / (2 * wanted)].clone()));
    }
    tuples.truncate(most);
    tuples
}

struct ConstantCollector<'a> {
    prover: &'a mut Prover,
    found: &'a mut [Frequencies],
    /// The modes that have spent a budget, and are not called again.
    is_endless: Vec<bool>,
}

impl ConstantCollector<'_> {
    /// Calls the modes on the terms that an example reaches, each with its type, a layer at a time.
    fn visit(
        &mut self,
        body: &[&Mode],
        example: usize,
        mut terms: IndexSet<(Value, Value)>,
        layers: usize,
    ) -> ProofResult<()> {
        let mut earlier = None;
        for layer in 1..=layers {
            let known = terms.len();
            for (position, mode) in body.iter().enumerate() {
                if !(mode.has(PlaceRole::Constant) || mode.has(PlaceRole::Output) && layer < layers)
                {
                    continue;
                }
                for inputs in input_tuples(mode, &terms, known, earlier) {
                    for answer in self.answers(position, mode, &inputs, example)? {
                        terms.extend(
                            mode.marked(PlaceRole::Output).map(|(at, kind)| (kind, answer[at])),
                        );
                        let tuple =
                            mode.marked(PlaceRole::Constant).map(|(at, _)| answer[at]).collect();
                        let (count, last) = self.found[position].entry(tuple).or_default();
                        *count += usize::from(last.replace(example) != Some(example));
                    }
                }
            }
            if earlier.replace(known) == Some(known) {
                break;
            }
        }
        Ok(())
    }

    /// The values in the places of each ground answer to a call.
    fn answers(
        &mut self,
        position: usize,
        mode: &Mode,
        inputs: &[Value],
        example: usize,
    ) -> ProofResult<Vec<Vec<Value>>> {
        if self.is_endless[position] {
            return Ok(Vec::new());
        }
        let (mut answers, mut left) =
            (Vec::new(), mode.recall.unwrap_or(MOST_CALLS).min(MOST_CALLS));
        let ended = self.prover.scope(|prover| {
            let (heap, mut inputs) = (prover.machine.heap_mut(), inputs.iter());
            let places =
                mode.arguments(heap, |heap| heap.value(*inputs.next().expect("an input each")));
            let goal = mode.template.fill(heap, &places);
            let call = prover.call(
                mode.template,
                goal,
                CallLevel::Alone,
                CallAssumption::ExamplesBut(example),
            );
            prover.solve(call, |machine: &mut Machine| {
                let values = places.iter().map(|&place| Value::of(machine.term(place)));
                answers.extend(values.collect::<Option<Vec<_>>>());
                left = left.saturating_sub(1);
                if left > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        self.prover.check_interrupt()?;
        match (ended, inputs) {
            (Err(fault), _) if fault.is_endless() => self.is_endless[position] = true,
            // A comparison cannot give its constant, so the value that it compares serves.
            (Err(_), &[input]) if mode.places.len() == 2 => answers.push(vec![input; 2]),
            _ => {}
        }
        Ok(answers)
    }
}

/// Inputs for a mode among the first `known` terms, unless an earlier layer had them all.
fn input_tuples(
    mode: &Mode,
    terms: &IndexSet<(Value, Value)>,
    known: usize,
    earlier: Option<usize>,
) -> Vec<ConstantTuple> {
    let typed = |(number, &(kind, _))| TypedVar { number, kind: Some(kind) };
    let variables = |_| (0..).zip(&terms[..known]).map(typed);
    let inputs = mode.marked(PlaceRole::Input).map(|(place, _)| place);
    let tuples = Enumerator::new(Policy::FOIL, &mode.places, inputs, variables).map(|way| {
        let chosen = way.iter().filter_map(|it| Some(it.var()? as usize));
        let is_new = earlier.is_none_or(|earlier| chosen.clone().any(|at| at >= earlier));
        is_new.then(|| chosen.map(|at| terms[at].1).collect())
    });
    tuples.take(MOST_CALLS).flatten().collect()
}
