//! Running a model on examples.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use itertools::Itertools;
use serde_json::json;

use super::{Datum, Error, Model, Predictions, Report, error};
use crate::model::sql::Dialect;
use crate::model::{self, ExampleSource, Predictor, TableOptions};
use crate::options::Parse;
use crate::syntax::Diagnostic;
use crate::tables::Tables;
use crate::term::Stored;

/// The examples that a model is to run on. `&tables` and `&[path, ...]` convert to it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum ExampleSet<'a> {
    /// Other examples and their facts, as on the command line. With no files, the task's own.
    Files(&'a [&'a Path]),
    /// Tables like those that the model was learnt from.
    Tables(&'a Tables),
}

impl<'a> From<&'a Tables> for ExampleSet<'a> {
    fn from(tables: &'a Tables) -> ExampleSet<'a> {
        ExampleSet::Tables(tables)
    }
}

impl<'a, const N: usize> From<&'a [&'a Path; N]> for ExampleSet<'a> {
    fn from(files: &'a [&'a Path; N]) -> ExampleSet<'a> {
        ExampleSet::Files(files)
    }
}

/// What a job needs of its examples.
#[derive(Clone, Copy, PartialEq)]
enum ExampleNeeds {
    /// Their labels and facts, under any names.
    Labels,
    /// Their facts, under any names.
    Facts,
    /// Their facts, under their real names.
    Names,
}

impl Model {
    fn run<T>(
        &self,
        data: ExampleSet<'_>,
        needs: ExampleNeeds,
        work: impl FnOnce(&mut Predictor) -> Result<T, model::Error>,
    ) -> Result<(T, Vec<Diagnostic>), Error> {
        let (paths, given) = match data {
            ExampleSet::Files(files) => (files.iter().map(PathBuf::from).collect_vec(), None),
            ExampleSet::Tables(tables) => (Vec::new(), Some(tables)),
        };
        let source = ExampleSource {
            paths: &paths,
            is_unlabelled: needs != ExampleNeeds::Labels,
            keep_going: false,
        };
        let options = TableOptions { given, allows_stand_ins: needs != ExampleNeeds::Names };
        let (saved, mut problems) = (self.as_saved()?.clone(), Vec::new());
        let report = &mut |problem: Diagnostic| problems.push(problem);
        let result = match Predictor::open(saved, &self.task(), source, options, report) {
            Ok(predictor) => predictor.run(report, work).map_err(Error::of_job),
            Err(error) => Err(Error::of_opening(error)),
        };
        let warnings = error::warnings(problems)?;
        Ok((result?, warnings))
    }

    /// Its predictions for some examples, which need have no labels.
    pub fn predict<'a>(&self, data: impl Into<ExampleSet<'a>>) -> Result<Predictions, Error> {
        let (table, warnings) = self.run(data.into(), ExampleNeeds::Facts, Predictor::predict)?;
        Ok(Predictions { warnings, table })
    }

    /// Its predictions for some examples whose facts are in the background.
    pub fn predict_each(&self, examples: &[Datum]) -> Result<Predictions, Error> {
        let examples = examples.iter().map(|it| Stored::new(it.term())).collect_vec();
        let predict = |it: &mut Predictor| it.predict_each(&examples);
        let (table, warnings) = self.run(ExampleSet::Files(&[]), ExampleNeeds::Names, predict)?;
        Ok(Predictions { warnings, table })
    }

    /// Its scores on labelled examples.
    pub fn test<'a>(&self, data: impl Into<ExampleSet<'a>>) -> Result<Report, Error> {
        let ((text, json), warnings) =
            self.run(data.into(), ExampleNeeds::Labels, |predictor| {
                let predictions = predictor.test()?;
                Ok((predictor.performance(&predictions)?, predictor.performance_json(&predictions)))
            })?;
        Ok(Report::new(text, json, warnings))
    }

    /// The reasons for its prediction for one example, or for the row with one key.
    pub fn explain<'a>(
        &self,
        example: &Datum,
        data: impl Into<ExampleSet<'a>>,
    ) -> Result<Report, Error> {
        let (why, warnings) =
            self.run(data.into(), ExampleNeeds::Names, |it| it.explain(example.term()))?;
        Ok(Report::new(&why, why.to_json(), warnings))
    }

    /// The `differences` between its predictions and those that Scryer Prolog gets from its clauses.
    pub fn verify<'a>(&self, data: impl Into<ExampleSet<'a>>) -> Result<Report, Error> {
        let (verdict, warnings) = self.run(data.into(), ExampleNeeds::Names, Predictor::verify)?;
        Ok(Report::new(&verdict, json!(verdict), warnings))
    }

    /// The SQLite query that makes its predictions, if it is over tables.
    pub fn to_sql(&self) -> Result<Report, Error> {
        self.to_sql_for(Dialect::Sqlite)
    }

    /// The same for any of the databases that are supported.
    pub fn to_sql_for(&self, dialect: Dialect) -> Result<Report, Error> {
        let (query, warnings) =
            self.run(ExampleSet::Files(&[]), ExampleNeeds::Names, |it| it.sql(dialect))?;
        Ok(Report::new(&query, json!({"sql": query}), warnings))
    }

    /// A page that shows it, with its scores on labelled examples.
    pub fn to_html<'a>(&self, data: impl Into<ExampleSet<'a>>) -> Result<Report, Error> {
        let title = self.as_saved()?.title();
        let (page, warnings) = self.run(data.into(), ExampleNeeds::Labels, |it| it.html(&title))?;
        Ok(Report::new(&page, json!({"html": page}), warnings))
    }
}

/// Reads a name that `hornbeam export --dialect` takes.
impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Dialect, Error> {
        Dialect::parse(name).map_err(|why| Error::Argument(format!("{name} is no dialect: {why}")))
    }
}
