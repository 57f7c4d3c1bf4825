//! Tables as a task.

use std::path::{Path, PathBuf};

use super::{Engine, Error};
use crate::builtins::collect_diagnostics;
use crate::tables::{self, ImportOptions, ImportReport};

impl Engine {
    /// Turns CSV files or SQLite databases into the task `STEM.b`, as `hornbeam import` does.
    ///
    /// ```
    /// use hornbeam::internals::tables::ImportOptions;
    ///
    /// let folder = tempfile::tempdir()?;
    /// let stem = folder.path().join("churn");
    /// let files = ["customers", "orders", "products"].map(|it| format!("examples/shop/{it}.csv"));
    /// let options = ImportOptions { target: "customers.churned".into(), ..ImportOptions::default() };
    /// let mut engine = hornbeam::Engine::new();
    /// assert_eq!(engine.import(files, &stem, &options)?.schema.joins.len(), 2);
    /// engine.load_task(&stem)?;
    /// assert!(engine.learn(hornbeam::Learner::Tree)?.accuracy() > Some(0.9));
    /// # Ok::<(), anyhow::Error>(())
    /// ```
    pub fn import(
        &mut self,
        files: impl IntoIterator<Item: Into<PathBuf>>,
        stem: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<ImportReport, Error> {
        let files: Vec<PathBuf> = files.into_iter().map(Into::into).collect();
        let import = |m: &mut _| crate::api::import(m, &files, stem.as_ref(), options);
        // The report has the notes.
        Ok(collect_diagnostics(&mut self.machine, import).0?)
    }
}

impl From<tables::Error> for Error {
    fn from(error: tables::Error) -> Error {
        Error::Other(error.0)
    }
}
