//! Examples as a table.

use super::{Engine, Error};
use crate::api::FeatureOptions;
use crate::builtins::collect_diagnostics;
use crate::learn::features::Sheet;

impl Engine {
    /// The features of the examples, as `hornbeam features` gives them.
    ///
    /// ```
    /// let mut engine = hornbeam::Engine::new();
    /// engine.load_task("examples/trains/trains")?;
    /// let sheet = engine.features(&Default::default())?;
    /// let wagons = sheet.definitions.named.get_index_of("count_has_wagon").unwrap();
    /// assert!(sheet.rows().all(|row| row[wagons] >= 1.0));
    /// # Ok::<(), hornbeam::Error>(())
    /// ```
    pub fn features(&mut self, options: &FeatureOptions) -> Result<Sheet, Error> {
        let task = self.task()?;
        match collect_diagnostics(&mut self.machine, |machine| options.sheet(machine, task)) {
            (_, problems) if problems.iter().any(|it| it.is_error()) => {
                Err(Error::Source(problems))
            }
            (sheet, _) => Ok(sheet?),
        }
    }
}
