//! A sweep's results as a CSV file, from which a later sweep resumes.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::output::save;
use crate::phase::PhasePoint;

/// A sweep that is killed loses no more work than this, and the point at hand.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// What is measured at one point.
pub trait CsvRow: Serialize + DeserializeOwned + Clone {}

impl<R: Serialize + DeserializeOwned + Clone> CsvRow for R {}

/// The rows of a file, and those that have been added since it was read.
pub struct ResumableCsv<R> {
    path: PathBuf,
    pub rows: Vec<R>,
    /// The rows of the shards, if new rows are to come from those and not be measured.
    pub shards: Option<Vec<R>>,
    /// The rows that the file has, and when it got them.
    saved: (usize, Instant),
}

impl<R: CsvRow> ResumableCsv<R> {
    pub fn open(path: PathBuf) -> anyhow::Result<ResumableCsv<R>> {
        let rows = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            text => {
                let text = text.with_context(|| format!("cannot read {}", path.display()))?;
                let mut reader =
                    csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(&text[..]);
                reader.deserialize().collect()
            }
        };
        let rows = rows.with_context(|| format!("cannot resume from {}", path.display()))?;
        Ok(ResumableCsv { path, saved: (rows.len(), Instant::now()), rows, shards: None })
    }

    /// The row that `is_it` accepts. If there is none, `measure` makes it.
    pub fn find_or(
        &mut self,
        point: PhasePoint,
        is_it: impl Fn(&R) -> bool,
        measure: impl FnOnce() -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        if let Some(row) = self.rows.iter().find(|row| is_it(row)) {
            return Ok(row.clone());
        }
        let row = match &self.shards {
            None => measure()?,
            Some(shards) => shards.iter().find(|row| is_it(row)).cloned().with_context(|| {
                format!(
                    "no shard has m = {}, L = {} for {}: one is unfinished, or had other options",
                    point.literals,
                    point.constants,
                    self.path.display()
                )
            })?,
        };
        let row = self.rows.push_mut(row).clone();
        if self.saved.1.elapsed() >= SAVE_EVERY {
            self.save()?;
        }
        Ok(row)
    }

    /// Writes the file whole, if it lacks any rows.
    pub fn save(&mut self) -> anyhow::Result<()> {
        if self.rows.len() > self.saved.0 {
            let mut writer = csv::Writer::from_writer(Vec::new());
            self.rows.iter().try_for_each(|row| writer.serialize(row))?;
            save(&self.path, &String::from_utf8(writer.into_inner()?)?)?;
            self.saved = (self.rows.len(), Instant::now());
        }
        Ok(())
    }
}
