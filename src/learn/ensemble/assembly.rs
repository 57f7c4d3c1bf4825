//! Turns what a learner has chosen into a model, with its training score and its ranking.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Lesson;
use super::grow::Twig;
use crate::cover::bits;
use crate::cover::node::Goals;
use crate::learn::Learnt;
use crate::learn::tree::catalogue::Test;
use crate::model::{
    Ensemble, Family, Link, Model, Node, Predictions, Query, Ranked, Split, Summary, Tree,
};
use crate::task::language::Target;

/// An ensemble in the making.
pub struct Assembly<'a> {
    lesson: &'a Lesson<'a>,
    ensemble: Ensemble,
    /// As the learner has them, before they are widened. They count only on the training examples.
    pub scores: Vec<f64>,
    gains: IndexMap<Query, f64, RandomState>,
    /// The tests that were scored.
    pub scored: usize,
}

/// Tests as one conjunction, whose own variables are numbered from `next` on.
pub fn conjoined(tests: &[Arc<Test>], target: &Target, next: &mut u32) -> Goals {
    tests.iter().flat_map(|test| test.conjunction.standing_alone(target, next)).collect()
}

/// The number of the first variable that the head lacks.
pub fn first_variable(target: &Target) -> u32 {
    target.head.args.len() as u32
}

impl<'a> Assembly<'a> {
    pub fn new(lesson: &'a Lesson<'a>, family: Family, base: &[f64]) -> Assembly<'a> {
        let Lesson { loss, target, aims, .. } = lesson;
        let blank = loss.ensemble(target, aims.cutoff);
        let ensemble = match family {
            Family::Forest => {
                Ensemble { family, base: base.to_vec(), link: Link::Identity, ..blank }
            }
            _ => Ensemble { family, base: loss.widen(base), ..blank },
        };
        let scores = base.repeat(loss.examples());
        Assembly { lesson, ensemble, scores, gains: IndexMap::default(), scored: 0 }
    }

    fn widen(&self, scores: &[f64]) -> Vec<f64> {
        let is_wide = scores.len() == self.ensemble.base.len();
        if is_wide { scores.to_vec() } else { self.lesson.loss.widen(scores) }
    }

    fn leaf(&self, values: &[f64], examples: usize) -> Node {
        let (weight, values) = (examples as f64, self.widen(values));
        Node { summary: Summary { weight, values, ..Summary::default() }, split: None }
    }

    fn add_member(&mut self, nodes: &[Node]) {
        self.ensemble.members.push(Tree::new(self.ensemble.target.clone(), Vec::new(), nodes));
    }

    /// Adds a tree, but not what it adds to the scores.
    pub fn add_tree(&mut self, twigs: &[Twig]) {
        let (target, mut nodes) = (self.lesson.target, Vec::new());
        let mut firsts = vec![first_variable(target); twigs.len()];
        for (at, Twig { fork, values, examples }) in twigs.iter().enumerate() {
            let Some((choice, branches)) = fork else {
                nodes.push(self.leaf(values, *examples));
                continue;
            };
            let (tests, mut next) = (std::slice::from_ref(&choice.test), firsts[at]);
            let split = Split { test: conjoined(tests, target, &mut next), branches: *branches };
            (firsts[branches[0]], firsts[branches[1]]) = (next, firsts[at]);
            nodes.push(Node { summary: Summary::default(), split: Some(split) });
            let query = conjoined(tests, target, &mut first_variable(target));
            *self.gains.entry(query.into_vec()).or_default() += choice.gain;
        }
        self.add_member(&nodes);
    }

    /// Adds a weighted rule, which covers these training examples.
    pub fn add_rule(&mut self, tests: &[Arc<Test>], cover: &[u64], weights: &[f64]) {
        let (target, mut covered) = (self.lesson.target, 0);
        for example in bits::members(cover) {
            let scores = self.scores[example * weights.len()..].iter_mut();
            scores.zip(weights).for_each(|(score, weight)| *score += weight);
            covered += 1;
        }
        let test = conjoined(tests, target, &mut first_variable(target));
        let fork =
            Node { summary: Summary::default(), split: Some(Split { test, branches: [1, 2] }) };
        let no = self.leaf(&vec![0.0; weights.len()], self.lesson.examples.len() - covered);
        self.add_member(&[fork, self.leaf(weights, covered), no]);
    }

    /// Makes the scores the mean of the members', or these if there are none.
    pub fn average(&mut self, otherwise: Vec<f64>) {
        let Ensemble { members, base, .. } = &mut self.ensemble;
        let count = members.len() as f64;
        if members.is_empty() {
            (self.scores, *base) = (otherwise.repeat(self.lesson.loss.examples()), otherwise);
            return;
        }
        let nodes = members.iter_mut().flat_map(|member| &mut member.nodes);
        let values = nodes.flat_map(|node| &mut node.summary.values);
        values.chain(&mut self.scores).for_each(|value| *value /= count);
    }

    pub fn finish(self) -> Learnt {
        let Lesson { loss, examples, .. } = self.lesson;
        let width = self.scores.len() / loss.examples();
        let row = |&example: &u32| self.widen(&self.scores[example as usize * width..][..width]);
        let outputs = self.ensemble.outputs(examples.iter().flat_map(row).collect());
        let training = Predictions::new(outputs, loss.labels.select(examples)).score();
        let ranking = Ranked::by_gain(self.gains);
        Learnt {
            ranking,
            nodes: self.scored,
            ..Learnt::new(Model::Ensemble(self.ensemble), training)
        }
    }
}
