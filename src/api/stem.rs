//! Files that share a stem, such as `curve.csv` and `curve.svg`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::builtins::is_stream;
use crate::model::Error;

/// What makes the text of a file from a result.
pub type RenderFn<T> = fn(&T) -> String;

/// A kind of file: its extension, what its text always starts with, and what makes that text.
pub type OutputFileKind<T> = (&'static str, &'static str, RenderFn<T>);

/// The file of each kind. The stem may have one of their extensions.
///
/// The user has not named the files, so only one that was written in the same way may be replaced.
pub fn files<T>(
    stem: &Path,
    kinds: &[OutputFileKind<T>],
) -> Result<Vec<(PathBuf, RenderFn<T>)>, Error> {
    let is_whole = kinds.iter().any(|kind| stem.extension().is_some_and(|it| it == kind.0));
    let stem = if is_whole { stem.with_extension("") } else { stem.into() };
    let file = |&(extension, start, rendering): &OutputFileKind<T>| {
        let (path, mut found) = (stem.with_added_extension(extension), Vec::new());
        let mut read = || File::open(&path)?.take(start.len() as u64).read_to_end(&mut found);
        if !is_stream(&path) && read().is_ok() && !found.is_empty() && found != start.as_bytes() {
            let (name, advice) = (path.display(), "choose another stem");
            let fault =
                format!("{name} holds something else, so nothing is written over it; {advice}");
            return Err(Error::Task(fault));
        }
        Ok((path, rendering))
    };
    kinds.iter().map(file).collect()
}
