//! Cross-validation and comparisons.

use super::{Engine, Error};
use crate::api::Learner;
use crate::evaluate::{self, Contestant, Notice, Observer, Protocol, Results};
use crate::model;
use crate::syntax::Diagnostic;

/// What an experiment gave.
#[derive(Debug)]
pub struct Evaluation {
    /// Every prediction, from which figures, tests and curves are worked out.
    pub results: Results,
    /// What was noticed, such as folds that share entities.
    pub warnings: Vec<Diagnostic>,
}

impl Engine {
    /// Tests a learner on examples that it is not shown, as `hornbeam cv` does. The engine does
    /// not change. Raising its interrupt gives the folds that are finished.
    ///
    /// ```
    /// use hornbeam::internals::evaluate::Protocol;
    ///
    /// let mut engine = hornbeam::Engine::new();
    /// engine.load_task("examples/trains/trains")?;
    /// let figures = engine.cross_validate(hornbeam::Learner::Rules, &Protocol::default())?.results.figures();
    /// assert!(figures.accuracy > figures.majority);
    /// # Ok::<(), hornbeam::Error>(())
    /// ```
    pub fn cross_validate(
        &mut self,
        learner: Learner,
        protocol: &Protocol,
    ) -> Result<Evaluation, Error> {
        let Contestant { task, algorithm, .. } = self.contestant("", learner)?;
        observed(|observer| evaluate::cross_validate(task, algorithm, protocol, observer))
    }

    /// A learner with this engine's task and settings as they are now, for [`Engine::compare`].
    pub fn contestant(&mut self, name: &str, learner: Learner) -> Result<Contestant, Error> {
        Ok(Contestant { name: name.into(), task: self.task()?, algorithm: learner.into() })
    }

    /// Tests several learners on the same splits, as `hornbeam compare` does. They may come from
    /// any engines, and are stopped by this one's interrupt.
    pub fn compare(
        &self,
        mut contestants: Vec<Contestant>,
        protocol: &Protocol,
    ) -> Result<Evaluation, Error> {
        contestants.iter_mut().for_each(|it| it.task.background.set_interrupt(self.interrupt()));
        observed(|observer| evaluate::compare(contestants, protocol, observer))
    }
}

fn observed(
    run: impl FnOnce(&mut Observer<'_>) -> Result<Results, model::Error>,
) -> Result<Evaluation, Error> {
    let mut warnings = Vec::new();
    let results = run(&mut |notice| {
        if let Notice::Message(message) = notice {
            warnings.push(message);
        }
    });
    match warnings.iter().any(Diagnostic::is_error) {
        true => Err(Error::Source(warnings)),
        false => Ok(Evaluation { results: results?, warnings }),
    }
}
