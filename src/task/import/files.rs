//! Writing a task's files, without harming any that were not written here.
//!
//! The first line of `STEM.b` has a checksum of each file, by which an edit is noticed.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use crc32fast::Hasher;
use itertools::Itertools;
use rayon::prelude::*;

use super::lock::ImportLock;
use super::{bias, example};
use crate::builtins::{is_stream, link_target, replacement};
use crate::syntax::{self, Ops, WriteOptions, atom_text};
use crate::tables::{Database, Error, Result, TargetRow};
use crate::task::Sign;
use crate::term::{Atom, Value};

const EXTENSIONS: [&str; 4] = ["b", "f", "n", "facts.pl"];
const BANNER: &str = "% Written by hornbeam import, for you to edit. Checksums as written:";
/// The facts that one thread writes at a time, and that all write between two visits to the disk.
const CHUNK: usize = 1 << 13;
const BATCH: usize = CHUNK << 4;

/// The files of a task: its bias, positives, negatives and facts.
pub struct TaskFiles(pub [PathBuf; 4]);

/// The files that an import writes for a stem, or for its `.b` file.
pub fn outputs(stem: &Path) -> [PathBuf; 4] {
    let is_whole = stem.extension().is_some_and(|extension| extension == "b");
    let stem = if is_whole { &stem.with_extension("") } else { stem };
    EXTENSIONS.map(|extension| stem.with_added_extension(extension))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error(format!("cannot write {}: {error}", path.display()))
}

/// The checksum of what is left to read.
fn checksum(mut reader: impl BufRead) -> io::Result<String> {
    let mut hasher = Hasher::new();
    while let bytes @ [_, ..] = reader.fill_buf()? {
        let length = bytes.len();
        hasher.update(bytes);
        reader.consume(length);
    }
    Ok(format!("{:08x}", hasher.finalize()))
}

/// The checksums in the first line of a `.b` file, and that of the rest of it.
fn checksums(bias: &Path) -> io::Result<(Vec<String>, String)> {
    let (mut file, mut banner) = (BufReader::new(File::open(bias)?), String::new());
    file.read_line(&mut banner)?;
    let recorded = banner.strip_prefix(BANNER).unwrap_or("").split_whitespace();
    Ok((recorded.map(String::from).collect(), checksum(file)?))
}

/// Whether a `.b` file is as an import wrote it.
pub fn is_untouched(bias: &Path) -> bool {
    checksums(bias).is_ok_and(|(recorded, own)| recorded.first() == Some(&own))
}

/// A file that takes its place only once it is whole.
struct PendingFile {
    file: AtomicWriteFile,
    hasher: Hasher,
}

impl PendingFile {
    /// It is on the disk, so a lack of room shows before any file is replaced.
    fn filled(
        path: &Path,
        fill: &dyn Fn(&mut PendingFile) -> io::Result<()>,
    ) -> io::Result<PendingFile> {
        let mut output = PendingFile { file: replacement(path)?, hasher: Hasher::new() };
        fill(&mut output)?;
        output.file.sync_all().map(|()| output)
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        self.hasher.update(text.as_bytes());
        self.file.write_all(text.as_bytes())
    }

    fn facts<A: AsRef<[Value]> + Sync>(&mut self, name: Atom, facts: &[A]) -> io::Result<()> {
        let (name, ops, options) =
            (atom_text(name.as_str()), Ops::default(), WriteOptions::quoted());
        let lines = |facts: &[A]| {
            let mut text = String::new();
            for args in facts {
                text += &name;
                for (at, arg) in args.as_ref().iter().enumerate() {
                    text += if at == 0 { "(" } else { ", " };
                    syntax::write_into(&mut text, arg.term(), &ops, &options);
                }
                text += ").\n";
            }
            text
        };
        facts.chunks(BATCH).try_for_each(|batch| {
            let texts: Vec<String> = batch.par_chunks(CHUNK).map(lines).collect();
            texts.iter().try_for_each(|text| self.write(text))
        })
    }
}

impl TaskFiles {
    /// The files for a stem, unless one is an input, or cannot be replaced.
    pub fn claim(stem: &Path, inputs: &[PathBuf]) -> Result<TaskFiles> {
        if stem.file_name().is_none() || stem.to_string_lossy().ends_with(std::path::is_separator) {
            let example = stem.join("task");
            return Err(Error(format!(
                "expected a stem for the task's files, such as {}",
                example.display()
            )));
        }
        let files = TaskFiles(outputs(stem));
        let is_input = |path: &&PathBuf| {
            inputs.iter().any(|it| same_file::is_same_file(it, path).unwrap_or(false))
        };
        if let Some(path) = files.0.iter().find(is_input) {
            return Err(Error(format!(
                "{} is one of the tables, so nothing is written over it",
                path.display()
            )));
        }
        match files.0.iter().find(|path| is_stream(path)) {
            Some(path) => {
                Err(Error(format!("{} is no ordinary file; choose another stem", path.display())))
            }
            None => Ok(files),
        }
    }

    /// The first file that is there, and is not as it was written.
    fn edited(&self) -> Option<&PathBuf> {
        let (recorded, own) = checksums(&self.0[0]).unwrap_or_default();
        let is_edited = |&(at, path): &(usize, &PathBuf)| {
            let found = || File::open(path).map(BufReader::new).and_then(checksum).ok();
            let found = if at == 0 { Some(own.clone()) } else { found() };
            path.exists() && (found.is_none() || found.as_ref() != recorded.get(at))
        };
        self.0.iter().enumerate().find(is_edited).map(|(_, path)| path)
    }

    /// Writes the task. The files are replaced together, once all have been written.
    /// Those that have been edited are replaced only with `force`.
    pub fn write(&self, database: &Database, rows: &[TargetRow], force: bool) -> Result<()> {
        let [bias, positives, negatives, facts] = &self.0;
        let (schema, folder) = (&database.schema, bias.parent().unwrap_or(Path::new("")));
        fs::create_dir_all(folder).map_err(unwritable(bias))?;
        let _lock = ImportLock::take(bias).map_err(unwritable(bias))?;
        if let Some(path) = (!force).then(|| self.edited()).flatten() {
            return Err(Error(format!(
                "{} has been edited, or was not written by import; choose another stem, or give --force to replace it",
                path.display()
            )));
        }
        let pending = |path, fill: &dyn Fn(&mut PendingFile) -> io::Result<()>| {
            PendingFile::filled(path, fill).map_err(unwritable(path))
        };
        let examples = |output: &mut PendingFile, sign: Sign| {
            let all = rows.iter().filter_map(|row| Some(example(schema, row.key, row.label?)));
            let signed: Vec<_> = all.filter(|it| it.0 == sign).map(|it| it.1).collect();
            output.facts(schema.target.predicate, &signed)
        };
        let background = |output: &mut PendingFile| {
            output.write(&schema.visibility_rules())?;
            schema.stored_relations().try_for_each(|(predicate, relation)| {
                match &database.facts(relation)[..] {
                    [] => output
                        .write(&format!(":- dynamic({}/2).\n", atom_text(predicate.name.as_str()))),
                    facts => output.facts(predicate.name, facts),
                }
            })
        };
        let data = [
            pending(positives, &|output| examples(output, Sign::Positive))?,
            pending(negatives, &|output| examples(output, Sign::Negative))?,
            pending(facts, &background)?,
        ];
        let text = bias::text(
            database,
            rows,
            Some(&facts.file_name().unwrap_or_default().to_string_lossy()),
        );
        let text = format!("\n{text}");
        let sums = [crc32fast::hash(text.as_bytes())]
            .into_iter()
            .chain(data.iter().map(|it| it.hasher.clone().finalize()));
        let banner = format!("{BANNER} {:08x}\n", sums.format(" "));
        let last =
            pending(bias, &|output| output.write(&banner).and_then(|()| output.write(&text)))?;
        // With the bias gone first and back last, a crash in between leaves no task, not a mixed one.
        if bias.exists() {
            link_target(bias).and_then(fs::remove_file).map_err(unwritable(bias))?;
        }
        let mut written = data.into_iter().chain([last]).zip([positives, negatives, facts, bias]);
        written.try_for_each(|(output, path)| output.file.commit().map_err(unwritable(path)))
    }
}
