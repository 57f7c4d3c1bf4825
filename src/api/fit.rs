//! The one way to learn a model: check, learn, test and sum up.

use std::time::{Duration, Instant};

use super::watched;
use crate::check;
use crate::evaluate::{JobNotice, Observer};
use crate::learn::{Algorithm, Learnt, Stopped, score_in_time};
use crate::model::{Error, Model, ProofContext};
use crate::report::{self, record};
use crate::syntax::Diagnostic;
use crate::task::Task;

/// Learns from a task, and tests the model on another that differs in its examples and their facts.
///
/// Raising the background machine's interrupt gives the model so far.
pub fn fit(
    task: &Task,
    algorithm: &dyn Algorithm,
    test: Option<&Task>,
    observer: &mut Observer<'_>,
) -> Result<Learnt, Error> {
    if task.examples.positives.is_empty() {
        return Err(Error::Task("there are no positive examples to learn from".into()));
    }
    check::refuse_hidden_reads(task)?;
    check::warnings(task, algorithm).into_iter().for_each(|it| observer(JobNotice::Message(it)));
    let (mut proving, started) = (ProofContext::debuggable(task), Instant::now());
    let hardest = task.settings.hardest.map(|count| proving.note_hardest(count));
    let learnt = watched(task, algorithm, observer, |it| algorithm.learn(task, &mut proving, it));
    let tested = learnt.and_then(|mut learnt| {
        learnt.time = started.elapsed();
        if let Some(test) = test {
            learnt.model.drift(test).into_iter().for_each(|it| observer(JobNotice::Message(it)));
            // A model that is finished stays so, even if its test is interrupted.
            let (mut interrupted, model) = (learnt.interrupted, &learnt.model);
            learnt.test =
                score_in_time(test, &mut interrupted, |it| model.predict(it, &mut proving))?;
            learnt.is_untested = learnt.test.is_none();
        }
        Ok(Learnt { cut_short: proving.cut_short(), ..learnt })
    });
    proving.into_warnings().into_iter().for_each(|it| observer(JobNotice::Message(it)));
    let mut learnt = tested?;
    let unfinished = learnt.interrupted || learnt.timed_out || learnt.exhausted.is_some();
    let is_late = task.background.interrupt().time_left() == Some(Duration::ZERO);
    learnt.timed_out |= is_late && learnt.stopped() == Stopped::Interrupted;
    learnt.notes.extend(check::ties(task, &learnt));
    learnt.notes.extend(hardest.map(|hardest| report::hardest(&hardest, task)));
    if algorithm.covers_positives() {
        learnt.advice = check::advice(task, &learnt);
    }
    let untested = "the run was stopped before the test set was scored";
    learnt.advice.extend(learnt.is_untested.then(|| Diagnostic::warning(None, untested)));
    learnt.advice.extend(so_far(&learnt).filter(|_| unfinished));
    record::good_clauses(task, &learnt.search.good);
    record::closing(task, || report::prolog(&learnt, task));
    Ok(learnt)
}

/// The warning that a model is not all that its learner would have found.
fn so_far(learnt: &Learnt) -> Option<Diagnostic> {
    let noun = match learnt.model {
        Model::Rules(_) | Model::List(_) => "theory",
        Model::Tree(_) => "tree",
        Model::Ensemble(_) => "model",
    };
    let cause = learnt.stopped().cause()?;
    Some(Diagnostic::warning(None, format!("{cause}, so this is the {noun} so far")))
}
