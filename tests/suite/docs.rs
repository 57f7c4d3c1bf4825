//! Runs the `console` blocks of the README and of the pages in `docs/`.
//!
//! A page's blocks run in order, in a fresh folder with a copy of `examples/`. Each `$ ` line is a
//! command that must succeed. The lines after it must appear in its output, in order, where `...`
//! stands for any text. Runs of white space count as one space.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use itertools::Itertools;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::folder::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A command, and what the page shows below it.
struct Step {
    line: usize,
    command: String,
    shown: String,
}

fn steps(page: &str) -> Result<Vec<Step>, String> {
    let (mut steps, mut block_start) = (Vec::<Step>::new(), None);
    for (line, text) in (1..).zip(page.lines().map(str::trim)) {
        let Some(start) = block_start.filter(|_| text != "```") else {
            block_start = (text == "```console").then_some(steps.len());
            continue;
        };
        match (text.strip_prefix("$ "), steps[start..].last_mut()) {
            (Some(command), _) => {
                steps.push(Step { line, command: command.into(), shown: String::new() })
            }
            (None, Some(step)) if step.command.ends_with('\\') => {
                step.command.pop();
                step.command += text;
            }
            (None, Some(step)) => step.shown += &format!("{text}\n"),
            (None, None) => return Err(format!("{line}: the block must begin with a command")),
        }
    }
    Ok(steps)
}

/// What a command writes to both streams, as a terminal shows it.
fn run(folder: &Folder, place: &mut PathBuf, command: &str) -> Result<String, String> {
    let words = shlex::split(command).ok_or("its quotes do not match")?;
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cd", name] if place.join(name).is_dir() => {
            place.push(name);
            Ok(String::new())
        }
        ["cat", ref names @ ..] => {
            let read = |name| fs::read_to_string(place.join(name)).map_err(|it| it.to_string());
            names.iter().map(read).collect()
        }
        ["hornbeam", ref args @ ..] => {
            let (mut reader, writer) = std::io::pipe().unwrap();
            let child = (folder.command(args).current_dir(place).stdin(Stdio::null()))
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .spawn();
            let mut output = String::new();
            reader.read_to_string(&mut output).unwrap();
            let status = child.unwrap().wait().unwrap();
            if status.success() { Ok(output) } else { Err(format!("{status}\n{output}")) }
        }
        _ => Err("expected hornbeam, cat, or cd to a folder".into()),
    }
}

/// The first piece of what is shown that is not in the output after the pieces before it.
fn absent(shown: &str, output: &str) -> Option<String> {
    let squeezed = |text: &str| text.split_whitespace().join(" ");
    let output = squeezed(output);
    let mut rest = &output[..];
    let mut pieces = shown.lines().flat_map(|line| line.split("...")).map(squeezed);
    pieces.find(|piece| rest.split_once(piece).map(|(_, after)| rest = after).is_none())
}

fn check(page: &str) -> Result<(), String> {
    let (folder, steps) = (Folder::new(&[]), steps(page)?);
    let examples = WalkDir::new(Path::new(ROOT).join("examples")).into_iter().map(Result::unwrap);
    for file in examples.filter(|entry| !steps.is_empty() && entry.file_type().is_file()) {
        let name = file.path().strip_prefix(ROOT).unwrap().to_str().unwrap();
        folder.write(name, fs::read(file.path()).unwrap());
    }
    let mut place = folder.path().to_owned();
    steps.iter().try_for_each(|Step { line, command, shown }| {
        let output =
            run(&folder, &mut place, command).map_err(|why| format!("{line}: {command}: {why}"))?;
        absent(shown, &output).map_or(Ok(()), |piece| {
            Err(format!("{line}: {command}: `{piece}` is not in its place in\n{output}"))
        })
    })
}

#[test]
fn console_blocks_show_what_their_commands_print() {
    let docs = WalkDir::new(Path::new(ROOT).join("docs")).into_iter().map(Result::unwrap);
    let mut pages: Vec<PathBuf> = docs.map(|entry| entry.into_path()).collect();
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.push(Path::new(ROOT).join("README.md"));
    let fault = |page: &PathBuf| {
        Some(format!("{}:{}", page.display(), check(&fs::read_to_string(page).unwrap()).err()?))
    };
    let faults: Vec<String> = pages.par_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn a_block_that_is_wrong_is_caught() {
    let page = |lines: &str| check(&format!("Text.\n```console\n{lines}\n```\n$ text\n"));
    let greet = "$ hornbeam -g 'write(one), nl' \\\n  -g 'write(two), nl'";
    assert_eq!(page(&format!("{greet}\no...e\ntwo")), Ok(()));
    assert_eq!(page("$ cd examples/trains\n$ cat trains.f\nexpress(t1)."), Ok(()));
    assert!(page(&format!("{greet}\ntwo\none")).unwrap_err().contains("`one` is not"));
    assert!(page("$ hornbeam -g fail").unwrap_err().starts_with("3: hornbeam -g fail"));
    assert!(page("$ ls").is_err() && page("one").is_err());
}
