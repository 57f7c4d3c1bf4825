//! `feature_table/1,2`. The name `features/2` is Aleph's.

use super::{options, session};
use crate::api::FeatureOptions;
use crate::builtins::{args, resolve_path, save_text};
use crate::engine::{Builtins, Machine, Stop};
use crate::task::sources;
use crate::term::Cell;

pub fn register(table: &mut Builtins) {
    table.effect("feature_table", 1, builtin).help(
        "feature_table(+Stem): Writes the examples as a table in Stem.csv, and the definitions of its \
         columns in Stem.pl.",
    );
    table.effect("feature_table", 2, builtin).help(
        "feature_table(+Stem, +Options): The same, with the options of hornbeam features, \
         such as [using('train.pl'), examples(held_out)].",
    );
}

fn builtin(m: &mut Machine, given: &[Cell]) -> Result<bool, Stop> {
    let listed = args::list(m.term(given.get(1).copied().unwrap_or(Cell::NIL)))?;
    let mut options = FeatureOptions::default();
    options::read(m, &listed, &mut [&mut options])?;
    for path in options.using.iter_mut().chain(&mut options.examples) {
        *path = resolve_path(m, &path.to_string_lossy());
    }
    let (stem, task) = (sources::file_name(m.term(given[0]))?, session::task(m)?);
    let (files, sheet) = (options.files(&resolve_path(m, &stem))?, options.sheet(m, task)?);
    for (path, text) in files {
        save_text(m, &path.to_string_lossy(), &text(&sheet))?;
    }
    Ok(true)
}
