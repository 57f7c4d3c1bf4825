//! The constants for the `#` places of modes: those that the modes give on the positives.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::Outcome;
use crate::cover::{Assumed, Level, Prover};
use crate::engine::Machine;
use crate::learn::rules::language::{Form, Place, Type};
use crate::task::{Role, Settings};
use crate::term::{Cell, Stored, Value, View};

/// The positives that are looked at, evenly spaced.
const MOST_EXAMPLES: usize = 1000;
/// The most calls of one mode in one layer of one example, and the most answers to each.
const MOST_CALLS: usize = 500;

type Tuple = SmallVec<[Value; 2]>;

/// The ways to fill a mode's `#` places.
pub type Constants = Vec<Tuple>;

/// How many positives gave a tuple, and the last that did.
type Frequencies = IndexMap<Tuple, (usize, Option<usize>)>;

/// The constants of each body mode. A mode with no `#` place has one empty tuple.
pub fn collect(
    settings: &Settings,
    (head, body): (&Form, &[Form]),
    positives: &[Stored],
    prover: &mut Prover,
) -> Outcome<Vec<Constants>> {
    let has_constants = |form: &Form| form.marked(Role::Constant).next().is_some();
    let mut found = vec![Frequencies::new(); body.len()];
    if body.iter().any(has_constants) {
        let matching = positives.iter().map(|example| head.values_in(example.term())).enumerate();
        let matching: Vec<_> = matching.filter_map(|(at, values)| Some((at, values?))).collect();
        let mut explorer =
            Explorer { prover, found: &mut found, is_endless: vec![false; body.len()] };
        for (example, values) in
            matching.iter().step_by(matching.len().div_ceil(MOST_EXAMPLES).max(1))
        {
            let inputs = head.marked(Role::Input).map(|(place, kind)| (kind, values[place]));
            explorer.explore(body, *example, inputs.collect(), settings.i)?;
        }
    }
    let choose = |(form, found)| match has_constants(form) {
        true => choose(found, settings.constants),
        false => vec![Tuple::new()],
    };
    Ok(body.iter().zip(found).map(choose).collect())
}

/// The commonest tuples. Numbers are thresholds too, so half of them are spread over the range.
fn choose(mut found: Frequencies, most: usize) -> Constants {
    found.sort_by(|_, a, _, b| Reverse(a.0).cmp(&Reverse(b.0)));
    let mut tuples: Constants = found.into_keys().collect();
    let is_number = |tuple: &Tuple| matches!(tuple[..], [value] if matches!(value.term().view(), View::Int(_) | View::Float(_)));
    if tuples.len() > most && tuples.iter().all(is_number) {
        let mut rest = tuples.split_off(most / 2);
        rest.sort_by_key(|tuple| tuple[0].term());
        let wanted = most - most / 2;
        tuples.extend((0..wanted).map(|at| rest[(2 * at + 1) * rest.len() / (2 * wanted)].clone()));
    }
    tuples.truncate(most);
    tuples
}

struct Explorer<'a> {
    prover: &'a mut Prover,
    found: &'a mut [Frequencies],
    /// The modes that have spent a budget, and are not called again.
    is_endless: Vec<bool>,
}

impl Explorer<'_> {
    /// Calls the modes on the terms that an example reaches, a layer at a time.
    fn explore(
        &mut self,
        body: &[Form],
        example: usize,
        mut terms: IndexSet<(Type, Value)>,
        layers: usize,
    ) -> Outcome<()> {
        let mut earlier = None;
        for layer in 1..=layers {
            let known = terms.len();
            for (mode, form) in body.iter().enumerate() {
                let has = |role| form.marked(role).next().is_some();
                if !(has(Role::Constant) || has(Role::Output) && layer < layers) {
                    continue;
                }
                for inputs in input_tuples(form, &terms, known, earlier) {
                    for answer in self.answers(mode, form, &inputs, example)? {
                        terms
                            .extend(form.marked(Role::Output).map(|(at, kind)| (kind, answer[at])));
                        let tuple = form.marked(Role::Constant).map(|(at, _)| answer[at]).collect();
                        let (count, last) = self.found[mode].entry(tuple).or_default();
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
        mode: usize,
        form: &Form,
        inputs: &[Value],
        example: usize,
    ) -> Outcome<Vec<Vec<Value>>> {
        if self.is_endless[mode] {
            return Ok(Vec::new());
        }
        let (mut answers, mut left) =
            (Vec::new(), form.mode.recall.unwrap_or(MOST_CALLS).min(MOST_CALLS));
        let ended = self.prover.scope(|prover| {
            let (heap, mut inputs) = (prover.machine.heap_mut(), inputs.iter());
            let place = |place: &Place| match *place {
                Place::Fixed(value) => heap.value(value),
                Place::Marked(Role::Input, _) => heap.value(*inputs.next().expect("an input each")),
                _ => heap.var(),
            };
            let places: Vec<Cell> = form.places.iter().map(place).collect();
            let goal = form.template.fill(heap, &places);
            let call =
                prover.call(form.template, goal, Level::Alone, Assumed::ExamplesBut(example));
            prover.solve(call, |machine: &mut Machine| {
                let values = places.iter().map(|&place| Value::of(machine.term(place)));
                answers.extend(values.collect::<Option<Vec<_>>>());
                left = left.saturating_sub(1);
                if left > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        self.prover.check_interrupt()?;
        match (ended, inputs) {
            (Err(fault), _) if fault.is_endless() => self.is_endless[mode] = true,
            // A comparison cannot give its constant, so the value that it compares serves.
            (Err(_), &[input]) if form.places.len() == 2 => answers.push(vec![input; 2]),
            _ => {}
        }
        Ok(answers)
    }
}

/// Inputs for a mode among the first `known` terms, unless an earlier layer had them all.
fn input_tuples(
    form: &Form,
    terms: &IndexSet<(Type, Value)>,
    known: usize,
    earlier: Option<usize>,
) -> Vec<Tuple> {
    let mut tuples = vec![(Tuple::new(), earlier.is_none())];
    for (_, kind) in form.marked(Role::Input) {
        let of_kind = || terms[..known].iter().enumerate().filter(|(_, term)| term.0 == kind);
        let longer = tuples.iter().flat_map(|(tuple, is_new)| {
            of_kind().map(move |(at, term)| {
                (tuple.iter().copied().chain([term.1]).collect(), *is_new || Some(at) >= earlier)
            })
        });
        tuples = longer.take(MOST_CALLS).collect();
    }
    tuples.into_iter().filter_map(|(tuple, is_new)| is_new.then_some(tuple)).collect()
}
