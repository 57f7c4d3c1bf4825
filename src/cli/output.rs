//! Where the commands' results go.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use crate::builtins::{self, describe};
use crate::engine::{Machine, Program, Stop};
use crate::task::sources;

/// A reader that has gone wants no more.
fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Writes a file whole or not at all.
pub fn save(path: &Path, text: &str) -> anyhow::Result<()> {
    let saved = unless_closed(builtins::replace_file(path, text));
    saved.with_context(|| format!("cannot write {}", path.display()))
}

/// Writes to the real standard output, after what the task wrote. A closed pipe is no error.
pub fn print_result(m: &mut Machine, text: &str) -> anyhow::Result<()> {
    if let Err(stop @ Stop::Thrown(_)) = builtins::flush_output(m) {
        bail!(describe(m, &stop));
    }
    unless_closed(io::stdout().write_all(text.as_bytes())).context("cannot print the result")
}

/// Refuses, before the work is done, any file that could not or must not be written.
pub fn check_outputs(
    outputs: impl IntoIterator<Item: AsRef<Path>>,
    inputs: &[PathBuf],
    program: &Program,
) -> anyhow::Result<()> {
    outputs.into_iter().try_for_each(|output| check_output(output.as_ref(), inputs, program))
}

fn check_output(output: &Path, inputs: &[PathBuf], program: &Program) -> anyhow::Result<()> {
    if let Some(why) = sources::protection(output, inputs, program) {
        bail!("{} {why}, so nothing is written over it", output.display());
    }
    let target = builtins::link_target(output).and_then(std::path::absolute);
    let target = target.with_context(|| format!("cannot write {}", output.display()))?;
    let folder = target.parent().is_some_and(Path::is_dir);
    if !folder || output.is_dir() {
        bail!("cannot write {}: expected a file in a folder that exists", output.display());
    }
    Ok(())
}
