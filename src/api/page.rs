//! The HTML report on a model that has just been learnt, with its scores on held-out examples.

use crate::evaluate::{JobNotice, Observer, Protocol, Resampling, cross_validate};
use crate::learn::{Algorithm, Learnt};
use crate::model::{Error, ProofContext};
use crate::report::{html_report, scored_html};
use crate::syntax::Diagnostic;
use crate::task::Task;

const FOLDS: usize = 5;

/// The page for a model that a learner gave on a task. Without test examples, it cross-validates.
///
/// After an interrupt the page has no scores.
pub fn page(
    learnt: &Learnt,
    title: &str,
    (task, algorithm): (&Task, &'static dyn Algorithm),
    test: Option<&Task>,
    observer: &mut Observer<'_>,
) -> Result<String, Error> {
    let mut scored = || {
        let mut held_out = None;
        if test.is_none() {
            let resampling = Resampling::Folds { count: Some(FOLDS), repeats: 1, hold_out: None };
            let protocol = Protocol { resampling, seed: task.seed(), ..Protocol::default() };
            // Learning has given the task's warnings already, and the page has those on its folds.
            let progress = &mut |notice: JobNotice<'_>| {
                if let JobNotice::Progress { .. } = notice {
                    observer(notice);
                }
            };
            let results = cross_validate(task.fork(), algorithm, &protocol, progress);
            match results.and_then(|it| Ok((it.shortfall()?, it))) {
                Ok((None, results)) => held_out = Some(results),
                Ok((Some(why), _)) | Err(Error::Task(why)) => {
                    let message = format!("the report has no held-out scores: {why}");
                    observer(JobNotice::Message(Diagnostic::warning(None, message)));
                }
                Err(error) => return Err(error),
            }
        }
        let examples = test.map_or(("training", task), |test| ("test", test));
        let proving = &mut ProofContext::calling(examples.1, learnt.model.literals());
        scored_html(&learnt.model, title, examples, held_out.as_ref(), proving)
    };
    let is_stopped = learnt.interrupted || learnt.timed_out || learnt.is_untested;
    match if is_stopped { Err(Error::Interrupted) } else { scored() } {
        Err(Error::Interrupted) => {
            task.background.interrupt().clear();
            let message = "the run was stopped, so the report has no scores";
            observer(JobNotice::Message(Diagnostic::warning(None, message)));
            Ok(html_report(&learnt.model, title, task.background.program()))
        }
        page => page,
    }
}
