//! Where the commands' results go.

use std::collections::HashSet;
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
    let mut files = HashSet::new();
    outputs.into_iter().try_for_each(|output| {
        let output = output.as_ref();
        let is_new = files.insert(checked_file(output, inputs, program)?);
        if !is_new && !builtins::is_stream(output) {
            bail!("{} is named for two results, which need a file each", output.display());
        }
        Ok(())
    })
}

/// The file that an output leads to, however its path is spelt.
fn checked_file(output: &Path, inputs: &[PathBuf], program: &Program) -> anyhow::Result<PathBuf> {
    if let Some(why) = sources::protection(output, inputs, program) {
        bail!("{} {why}, so nothing is written over it", output.display());
    }
    let target = builtins::link_target(output).and_then(std::path::absolute);
    let target = target.with_context(|| format!("cannot write {}", output.display()))?;
    let folder = target.parent().and_then(|it| it.canonicalize().ok()).filter(|it| it.is_dir());
    let Some(folder) = folder.filter(|_| !output.is_dir()) else {
        bail!("cannot write {}: expected a file in a folder that exists", output.display());
    };
    Ok(folder.join(target.file_name().unwrap_or_default()))
}
