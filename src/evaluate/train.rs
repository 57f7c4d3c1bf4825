//! Learns a model on each split, and tests it.

use super::{EvaluationSet, TrainTestSplit, answers, hiding};
use crate::learn::{Algorithm, Folds, Learnt, Watcher, score_in_time};
use crate::model::{Error, Model, ModelOutputs, Predictions, ProofContext};
use crate::task::{ExampleSubset, Task};

/// The most models that share caches, and so are in memory together.
const BATCH: usize = 100;

/// A model, and what it makes of the examples that it is tested on.
pub struct TestedModel {
    /// The model.
    pub learnt: Learnt,
    /// Those of the test set, in its order, over the classes of the whole task.
    pub predictions: Predictions,
    /// The places among them at which a theory has no answer, and a guess stands in.
    pub unanswered: Vec<usize>,
}

/// Learns and tests a model for each split, and gives them to `take` in order.
///
/// Each is the model that its training set would give alone. An interrupt is cleared, and gives
/// [`Error::Interrupted`] once the models that were finished have been taken.
pub fn train_each(
    task: &Task,
    cases: &EvaluationSet,
    algorithm: &dyn Algorithm,
    splits: &[TrainTestSplit],
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
    take: &mut dyn FnMut(TestedModel),
) -> Result<(), Error> {
    let (can_leak, interrupt) = (hiding::can_leak(task, proving), task.background.interrupt());
    let mut to_come = splits.len();
    let mut train = |batch: &[TrainTestSplit]| {
        let hidden = can_leak.then(|| hiding::hide(task, &cases.labels, &batch[0].train));
        let task = hidden.as_ref().unwrap_or(task);
        let subsets: Vec<ExampleSubset> = batch.iter().map(|split| split.train.clone()).collect();
        let sets = Folds { subsets: &subsets, units: Some(&cases.units), to_come };
        let mut models = algorithm.learn_each(task, sets, proving, watcher)?;
        models.pop_if(|learnt| learnt.interrupted);
        let mut is_interrupted = models.len() < batch.len();
        for (learnt, split) in models.into_iter().zip(batch) {
            let test = |task: &Task| test(&learnt, task, cases, split, proving);
            let outputs = score_in_time(task, &mut is_interrupted, test)?;
            let (outputs, unanswered) = outputs.ok_or(Error::Interrupted)?;
            let truth = cases.labels.select(&Vec::from_iter(split.test.iter()));
            take(TestedModel { learnt, predictions: Predictions::new(outputs, truth), unanswered });
        }
        to_come -= batch.len();
        if is_interrupted { Err(Error::Interrupted) } else { Ok(()) }
    };
    let ended = splits.chunks(if can_leak { 1 } else { BATCH }).try_for_each(&mut train);
    if matches!(ended, Err(Error::Interrupted)) {
        interrupt.clear();
    }
    ended
}

/// The outputs on a test set, and the places of any that are guesses.
fn test(
    learnt: &Learnt,
    task: &Task,
    cases: &EvaluationSet,
    split: &TrainTestSplit,
    proving: &mut ProofContext,
) -> Result<(ModelOutputs, Vec<usize>), Error> {
    let tested = || Task { examples: task.examples.select(&split.test), ..task.fork() };
    let model = &learnt.model;
    let is_by_sign = model.predicts_sign();
    let outputs = match (model, &cases.target) {
        (Model::Rules(rules), Some(target)) => {
            let training: Vec<u32> = split.train.iter().filter(|&it| cases.is_scored(it)).collect();
            let (theory, labels) = (&rules.theory, &cases.labels);
            return answers::outputs(theory, &tested(), target, labels, &training, proving);
        }
        _ if is_by_sign != cases.target.is_none() => {
            let fault = "this learner needs negative examples in every training set";
            return Err(Error::Task(fault.into()));
        }
        (Model::Tree(tree), _) if !learnt.held_out.is_empty() => {
            let routed =
                learnt.held_out.iter().filter(|(example, _)| split.test.contains(*example));
            tree.outputs_at(&Vec::from_iter(routed.copied()), &task.settings.m_estimate)
        }
        _ => model.outputs(&tested(), proving)?,
    };
    Ok((outputs, Vec::new()))
}
