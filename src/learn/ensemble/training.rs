//! What one model is learnt from.

use std::sync::Arc;

use super::candidates::{CandidateTests, ScoredTest};
use crate::cover::node::Goals;
use crate::engine::Interrupt;
use crate::learn::Learnt;
use crate::learn::additive::{EnsembleBuilder, RegressionNode};
use crate::learn::loss::Loss;
use crate::learn::objective::Objective;
use crate::learn::tree::catalogue::CoveredTest;
use crate::model::{EnsembleKind, Model, Predictions};
use crate::task::language::Target;
use crate::task::{Settings, Timeline};

pub struct TrainingSet<'l> {
    pub objective: &'l Objective<'l>,
    /// The objective's.
    pub loss: &'l Loss<'l>,
    /// The training examples, in order.
    pub examples: &'l [u32],
    /// That of a dated task.
    pub timeline: Option<&'l Timeline>,
    /// The tests that every run starts with.
    pub candidates: CandidateTests<'l>,
    pub settings: &'l Settings,

    pub target: &'l Target,
    /// Whether rules are to be clauses for the target, which hold of its positives.
    pub is_theory: bool,
    pub seed: u64,
    /// Is told how many members there are so far, and about how many there will be at most.
    pub progress: &'l (dyn Fn(usize, usize) + Sync),
    pub interrupt: &'l Interrupt,
}

impl<'l> TrainingSet<'l> {
    /// Tests as one conjunction, whose own variables are numbered from `next` on.
    pub fn goals(&self, tests: &[Arc<CoveredTest>], next: &mut u32) -> Goals {
        tests.iter().flat_map(|test| test.conjunction.standing_alone(self.target, next)).collect()
    }

    pub fn builder(&self, family: EnsembleKind, base: &[f64]) -> EnsembleBuilder<'l> {
        EnsembleBuilder::new(self.loss, self.objective.empty_ensemble(family, self.target), base)
    }

    pub fn add_tree(&self, builder: &mut EnsembleBuilder<'_>, tree: &[RegressionNode<ScoredTest>]) {
        builder.add(tree, |it, next| it.test.conjunction.standing_alone(self.target, next));
    }

    /// The finished ensemble, given its scores for every example and the number of tests scored.
    pub fn learnt(&self, builder: EnsembleBuilder<'_>, scores: &[f64], nodes: usize) -> Learnt {
        let (ensemble, ranking) = builder.finish();
        let width = scores.len() / self.loss.examples();
        let row = |&example: &u32| self.loss.widen(&scores[example as usize * width..][..width]);
        let outputs = ensemble.outputs(self.examples.iter().flat_map(row).collect());
        let training = Predictions::new(outputs, self.loss.labels.select(self.examples)).score();
        Learnt { ranking, nodes, ..Learnt::new(Model::Ensemble(ensemble), training) }
    }
}
