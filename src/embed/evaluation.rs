//! Cross-validation and comparisons.

use itertools::Itertools;

use super::{Engine, Error, Report, error};
use crate::api::Learner;
use crate::evaluate::{self, CvResults, JobNotice, Observer, Protocol};
use crate::model;
use crate::syntax::Diagnostic;

/// A learner with its task and its settings, for [`Engine::compare`].
pub struct Contestant(evaluate::ComparedLearner);

impl Engine {
    /// Tests a learner on examples that it is not shown, as `hornbeam cv` does. The engine does
    /// not change. Raising its interrupt gives the folds that are finished.
    ///
    /// ```
    /// let mut engine = hornbeam::Engine::new();
    /// engine.load_task("examples/trains/trains")?;
    /// let figures = engine.cross_validate(hornbeam::Learner::Rules, &Default::default())?.to_json();
    /// assert!(figures["accuracy"].as_f64() > figures["majority"].as_f64());
    /// # Ok::<(), hornbeam::Error>(())
    /// ```
    pub fn cross_validate(
        &mut self,
        learner: Learner,
        protocol: &Protocol,
    ) -> Result<Report, Error> {
        let task = self.task()?;
        let (results, warnings) =
            observed(|it| evaluate::cross_validate(task, learner.algorithm(), protocol, it))?;
        report(&results, warnings)
    }

    /// A learner with this engine's task and settings as they are now.
    pub fn contestant(&mut self, name: &str, learner: Learner) -> Result<Contestant, Error> {
        let (name, task) = (name.into(), self.task()?);
        Ok(Contestant(evaluate::ComparedLearner { name, task, algorithm: learner.algorithm() }))
    }

    /// Tests several learners on the same splits, as `hornbeam compare` does. They may come from
    /// any engines, and are stopped by this one's interrupt.
    pub fn compare(
        &self,
        contestants: Vec<Contestant>,
        protocol: &Protocol,
    ) -> Result<Report, Error> {
        let mut contestants = contestants.into_iter().map(|it| it.0).collect_vec();
        contestants.iter_mut().for_each(|it| it.task.background.set_interrupt(self.interrupt()));
        let (results, warnings) = observed(|it| evaluate::compare(contestants, protocol, it))?;
        report(&results, warnings)
    }
}

impl Report {
    /// The report on a whole experiment, from the JSON of its shards, one after another.
    pub fn merge(shards: &str) -> Result<Report, Error> {
        let results = CvResults::read(shards).and_then(CvResults::merge).map_err(Error::of_job)?;
        let warnings =
            results.plan.warnings.iter().map(|it| Diagnostic::warning(None, it)).collect();
        report(&results, warnings)
    }
}

fn report(results: &CvResults, mut warnings: Vec<Diagnostic>) -> Result<Report, Error> {
    warnings.extend(
        results.shortfall().map_err(Error::of_job)?.map(|it| Diagnostic::warning(None, it)),
    );
    Ok(Report::new(results, results.to_json(), warnings))
}

/// What a job gives, and its warnings.
pub(super) fn observed<T>(
    run: impl FnOnce(&mut Observer<'_>) -> Result<T, model::Error>,
) -> Result<(T, Vec<Diagnostic>), Error> {
    let mut messages = Vec::new();
    let result = run(&mut |notice| {
        if let JobNotice::Message(message) = notice {
            messages.push(message);
        }
    });
    let warnings = error::warnings(messages)?;
    Ok((result.map_err(Error::of_job)?, warnings))
}
