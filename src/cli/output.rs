//! Where the commands' results go.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use crate::builtins::{self, describe};
use crate::engine::{Machine, Program, Stop};
use crate::task::tables;

/// Writes a file whole or not at all.
pub fn save(path: &Path, text: &str) -> anyhow::Result<()> {
    builtins::replace_file(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// Writes to the real standard output, after what the task wrote. A closed pipe is no error.
pub fn print_result(m: &mut Machine, text: &str) -> anyhow::Result<()> {
    if let Err(stop @ Stop::Thrown(_)) = builtins::flush_output(m) {
        bail!(describe(m, &stop));
    }
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot print the result")
        }
        _ => Ok(()),
    }
}

/// Refuses, before the work is done, a file that could not or must not be written.
pub fn check_output(output: &Path, inputs: &[PathBuf], program: &Program) -> anyhow::Result<()> {
    if inputs.iter().any(|input| same_file::is_same_file(input, output).unwrap_or(false)) {
        bail!("{} is one of the task's own files, so nothing is written over it", output.display());
    }
    if tables::is_source(output, program) {
        bail!("{} holds tables of data, so nothing is written over it", output.display());
    }
    let folder = std::path::absolute(output)?.parent().is_some_and(Path::is_dir);
    if !folder || output.is_dir() {
        bail!("cannot write {}: expected a file in a folder that exists", output.display());
    }
    Ok(())
}
