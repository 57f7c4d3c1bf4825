//! A theory with its training counts, which give its predictions their probabilities.

use super::{Error, ModelOutputs, ProofContext, Rule, Theory, TheoryCoverage, decide, signs};
use crate::cover::Arg;
use crate::measure::{self, ColumnStore};
use crate::task::Task;

/// Rules for the positives.
#[derive(Clone, PartialEq, Debug)]
pub struct RuleSet {
    /// The rules.
    pub theory: Theory,
    /// The training positives and negatives that each covers.
    pub covers: Vec<(usize, usize)>,
    /// Those that none covers.
    pub uncovered: (usize, usize),
}

/// Laplace's estimate of the share of positives.
pub fn laplace((positives, negatives): (usize, usize)) -> f64 {
    (positives as f64 + 1.0) / (positives as f64 + negatives as f64 + 2.0)
}

/// The probability of being positive. With no training counts it is `stated`, which is 0 or 1.
fn chance(covers: (usize, usize), stated: f64) -> f64 {
    if covers == (0, 0) { stated } else { laplace(covers) }
}

impl RuleSet {
    /// A theory, and what it makes of its training examples.
    pub fn new(theory: Theory, training: &TheoryCoverage) -> RuleSet {
        let uncovered = (training.confusion.false_negatives, training.confusion.true_negatives);
        RuleSet { theory, covers: training.covers.clone(), uncovered }
    }

    /// The probability that an example which a rule covers is positive.
    pub(super) fn confidence(&self, rule: usize) -> f64 {
        chance(self.covers[rule], 1.0)
    }

    /// What it says of examples, given the confidence of each that is covered.
    pub(super) fn outputs_at(&self, covered: impl Iterator<Item = Option<f64>>) -> ModelOutputs {
        let (mut chosen, mut values) = (Vec::new(), Vec::new());
        for confidence in covered {
            let positive = confidence.unwrap_or(chance(self.uncovered, 0.0));
            chosen.push(usize::from(confidence.is_none()));
            values.extend([positive, 1.0 - positive]);
        }
        ModelOutputs { classes: signs().into(), chosen, width: 2, values }
    }

    /// The same as `outputs`, if each rule is a conjunction of table tests.
    pub(super) fn outputs_on_index(
        &self,
        task: &Task,
        store: &ColumnStore,
    ) -> Option<ModelOutputs> {
        let (program, interrupt) = (task.background.program(), task.background.interrupt());
        if task.targets().iter().any(|&it| program.is_user_defined(it)) {
            return None;
        }
        let parsed = |rule: &Rule| {
            let is_general = rule.clause.head().args[..] == [Arg::Var(0)];
            measure::parse(&store.schema, rule.clause.body().iter(), None).filter(|_| is_general)
        };
        let parsed: Vec<_> = self.theory.rules.iter().map(parsed).collect();
        let decided: Vec<_> =
            decide(store, &parsed, interrupt).into_iter().collect::<Option<_>>()?;
        let best = |example: usize| {
            let holding = (0..decided.len()).filter(|&rule| decided[rule].holds.contains(example));
            holding.map(|rule| self.confidence(rule)).reduce(f64::max)
        };
        Some(self.outputs_at((0..store.examples.len()).map(best)))
    }

    /// An example is positive if it can be proved, and as surely as the best rule that covers it.
    pub(super) fn outputs(
        &self,
        task: &Task,
        proving: &mut ProofContext,
    ) -> Result<ModelOutputs, Error> {
        let examples = task.examples.all();
        let mut best = vec![None::<f64>; examples.len()];
        let covered = self.theory.with_coverer(task, examples, proving, |coverer| {
            best.fill(None);
            self.theory.covered(task.background.program(), coverer, |rule, cover| {
                let confidence = self.confidence(rule);
                for example in cover.members() {
                    best[example] = Some(best[example].map_or(confidence, |it| it.max(confidence)));
                }
            })
        })?;
        // With no rule, it is the background that says so.
        let confidence = |at: usize| covered.contains(at).then(|| best[at].unwrap_or(1.0));
        Ok(self.outputs_at((0..best.len()).map(confidence)))
    }
}
