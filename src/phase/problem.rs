//! A learning problem at a point of the plane, and the Aleph task that states it.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{Concept, PhasePoint, RandomExample};
use crate::builtins::consult_text;
use crate::cover::matcher::CspSolver;
use crate::engine::{Interrupt, Machine, Stop};
use crate::task::{Examples, Sign, Task};
use crate::term::{Atom, Stored};

/// Which set an example belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Set {
    /// To learn from.
    Training,
    /// To test on.
    Test,
}

/// A concept, with as many positives as negatives to learn it from and to test it on.
pub struct RandomProblem {
    point: PhasePoint,
    /// The concept.
    pub concept: Concept,
    /// In random order, each with its pairs sorted, so that no order tells how it was made.
    pub examples: Vec<(Set, Sign, RandomExample)>,
}

impl RandomProblem {
    /// The examples of each class in each set, in the paper.
    pub const EACH_CLASS: usize = 100;
    const MOST_FACTS: usize = 50_000_000;

    /// Says why there can be no problem with `each` examples of each class, if there cannot.
    pub fn check(point: PhasePoint, each: usize) -> Result<(), String> {
        point.check()?;
        let facts = each.saturating_mul(4 * point.literals * point.pairs);
        match facts <= RandomProblem::MOST_FACTS {
            true => Ok(()),
            false => {
                Err(format!("that is {facts} facts, and the most is {}", RandomProblem::MOST_FACTS))
            }
        }
    }

    /// The problem for a seed, at a point that passes [`RandomProblem::check`].
    pub fn new(
        point: PhasePoint,
        each: usize,
        seed: u64,
        stop: &Interrupt,
    ) -> Result<RandomProblem, Stop> {
        let mut rng = point.rng(seed, 0);
        let (concept, mut examples) = (Concept::random(point, &mut rng), Vec::new());
        for set in [Set::Training, Set::Test] {
            let first = 1 + examples.len();
            let draw = |number: usize| {
                let mut rng = point.rng(seed, number as u64);
                let example = RandomExample::random(point, &mut rng);
                let is_covered = CspSolver::new(&concept.network(&example), stop).holds()?;
                Ok((is_covered, example, rng))
            };
            let numbers = (first..first + 2 * each).into_par_iter();
            let mut drawn: Vec<_> = numbers.map(draw).collect::<Result<_, Stop>>()?;
            // Only the surplus of the commoner class is repaired.
            drawn.sort_by_key(|(is_covered, ..)| *is_covered);
            let (negatives, positives) = drawn.split_at_mut(each);
            negatives.par_iter_mut().zip(positives).try_for_each(|(negative, positive)| {
                let ((_, negative, rng), (is_covered, positive, _)) = (negative, positive);
                concept.refute(negative, rng, stop)?;
                if !*is_covered {
                    concept.plant(positive, rng);
                }
                // Deep in the YES region no negative has N pairs, and sizes must not tell the class.
                let model = concept.model(positive, rng, stop)?.expect("a positive has a model");
                concept.thin(positive, &model, negative, rng);
                Ok::<_, Stop>(())
            })?;
            examples.extend(drawn.into_iter().enumerate().map(|(at, (_, mut example, _))| {
                example.0.iter_mut().for_each(|pairs| pairs.sort_unstable());
                (set, if at < each { Sign::Negative } else { Sign::Positive }, example)
            }));
        }
        examples.shuffle(&mut rng);
        Ok(RandomProblem { point, concept, examples })
    }

    /// The modes and settings, then the facts of every example.
    pub fn background(&self) -> String {
        let PhasePoint { variables, literals, .. } = self.point;
        let mut text = format!(
            ":- set(newvars, {variables}).\n:- set(clauselength, {}).\n\n\
             :- modeh(1, target(+ex)).\n",
            literals + 1
        );
        for number in 1..=literals {
            for [a, b] in [['+', '+'], ['+', '-'], ['-', '+'], ['-', '-']] {
                _ = writeln!(text, ":- modeb(*, r{number}(+ex, {a}obj, {b}obj)).");
            }
            _ = writeln!(text, ":- determination(target/1, r{number}/3).");
        }
        let names: Vec<String> = (1..=self.point.constants).map(|at| format!("o{at}")).collect();
        for relation in 0..literals {
            text.push('\n');
            for (at, (.., example)) in self.examples.iter().enumerate() {
                let start = format!("r{}(e{},", relation + 1, at + 1);
                for pair in &example.0[relation] {
                    let [a, b] = pair.map(|constant| &names[usize::from(constant)][..]);
                    text.extend([&start, a, ",", b, ").\n"]);
                }
            }
        }
        text
    }

    fn names(&self, set: Set, sign: Sign) -> impl Iterator<Item = String> {
        let numbered = self.examples.iter().zip(1..);
        let chosen = numbered
            .filter(move |((its_set, its_sign, _), _)| (*its_set, *its_sign) == (set, sign));
        chosen.map(|(_, number)| format!("e{number}"))
    }

    /// The text of a file of examples.
    pub fn atoms(&self, set: Set, sign: Sign) -> String {
        self.names(set, sign).map(|name| format!("target({name}).\n")).collect()
    }

    /// The task, loaded on a machine that knows modes, and the test examples.
    pub fn load(&self, machine: &mut Machine) -> Result<(Task, Examples), Stop> {
        consult_text(machine, Path::new("problem"), self.background().as_bytes())?;
        let examples = |set| {
            let atom = |name: String| {
                Stored::build(|heap| heap.compound(Atom::new("target"), &[Atom::new(&name).into()]))
            };
            let mut examples = Examples::default();
            examples.positives = Arc::new(self.names(set, Sign::Positive).map(atom).collect());
            examples.negatives = Arc::new(self.names(set, Sign::Negative).map(atom).collect());
            examples
        };
        let mut task = Task::declared_on(machine);
        task.examples = examples(Set::Training);
        Ok((task, examples(Set::Test)))
    }
}
