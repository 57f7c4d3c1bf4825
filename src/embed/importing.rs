//! Tables as a task.

use std::path::{Path, PathBuf};

use super::{Engine, Error, Report};
use crate::api;
use crate::builtins::collect_diagnostics;
use crate::tables::{ImportOptions, Tables};
use crate::task::import;

impl Engine {
    /// Makes some tables the task, in place of the last one, and says how they were understood.
    ///
    /// It gives the task that [`Engine::import`] would write, and writes no file.
    pub fn load_tables(
        &mut self,
        tables: &Tables,
        options: &ImportOptions,
    ) -> Result<Report, Error> {
        let (read, mut warnings) =
            collect_diagnostics(&mut self.machine, |m| api::read_tables(m, tables, options));
        let (database, report) = read.map_err(Error::of_tables)?;
        warnings.extend(self.load(|m| import::load(m, &database))?);
        Ok(Report::new(&report, report.to_json(), warnings))
    }

    /// Turns CSV files or SQLite databases into the task `STEM.b`, as `hornbeam import` does.
    pub fn import(
        &mut self,
        files: impl IntoIterator<Item: Into<PathBuf>>,
        stem: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<Report, Error> {
        let files: Vec<PathBuf> = files.into_iter().map(Into::into).collect();
        let (report, warnings) = collect_diagnostics(&mut self.machine, |m| {
            api::import(m, &files, stem.as_ref(), options)
        });
        let report = report.map_err(Error::of_tables)?;
        Ok(Report::new(&report, report.to_json(), warnings))
    }
}
