//! A model on tables that stay loaded.

use itertools::Itertools;

use super::{Error, Model, Predictions, Report, error};
use crate::engine::Interrupt;
use crate::model::{self, LoadedPredictor, Predictor};
use crate::syntax::Diagnostic;
use crate::tables::Tables;

/// A model with its other tables read and indexed, so that a few rows are quick to predict.
///
/// Any number of threads may use it at once.
pub struct Scorer {
    /// What was noticed while the tables were read.
    pub warnings: Vec<Diagnostic>,
    loaded: LoadedPredictor,
}

impl Model {
    /// Reads tables once, for any number of predictions. They need not include the target's table.
    ///
    /// If they do, its rows are there for tests on an example's siblings, and on known labels.
    pub fn scorer(&self, tables: &Tables) -> Result<Scorer, Error> {
        let (saved, mut problems) = (self.as_saved()?.clone(), Vec::new());
        let loaded = LoadedPredictor::new(saved, &self.task(), tables, &mut |it| problems.push(it));
        Ok(Scorer {
            loaded: loaded.map_err(Error::of_opening)?,
            warnings: error::warnings(problems)?,
        })
    }
}

impl Scorer {
    /// The predictions for some rows of the target's table, in order. `rows` holds just that table.
    ///
    /// A row takes the place of a loaded row with the same key.
    pub fn predict(&self, rows: &Tables) -> Result<Predictions, Error> {
        let (table, warnings) = self.run(rows, true, Predictor::predict)?;
        Ok(Predictions { warnings, table })
    }

    /// The reasons for each of those predictions. The first report has the warnings.
    pub fn explain(&self, rows: &Tables) -> Result<Vec<Report>, Error> {
        let (all, mut warnings) = self.run(rows, false, |predictor| {
            let examples = predictor.examples().cloned().collect_vec();
            examples.iter().map(|it| predictor.explain(it.term())).collect::<Result<Vec<_>, _>>()
        })?;
        Ok(all
            .iter()
            .map(|why| Report::new(why, why.to_json(), std::mem::take(&mut warnings)))
            .collect())
    }

    /// A handle with which another thread can stop all that this scorer is doing.
    pub fn interrupt(&self) -> Interrupt {
        self.loaded.task.interrupt()
    }

    fn run<T>(
        &self,
        rows: &Tables,
        allows_stand_ins: bool,
        work: impl FnOnce(&mut Predictor) -> Result<T, model::Error>,
    ) -> Result<(T, Vec<Diagnostic>), Error> {
        let mut problems = Vec::new();
        let report = &mut |problem: Diagnostic| problems.push(problem);
        let predictor =
            self.loaded.with_rows(rows, allows_stand_ins, report).map_err(Error::of_tables)?;
        let result = predictor.run(report, work).map_err(Error::of_job)?;
        Ok((result, error::warnings(problems)?))
    }
}
