//! Runs the `console` blocks of the README and of the pages in `docs/`.
//!
//! A page's blocks run in order, in a fresh folder with a copy of `examples/`. Each `$ ` line is a
//! shell command that must succeed. The lines after it must appear in its output, in order, where
//! `...` stands for any text. Runs of white space count as one space.

#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::folder::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Commands of these programs are run only where they are installed, as they are in CI.
const OPTIONAL: [&str; 2] = ["parallel", "sqlite3"];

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
    if let Some(name) = command.strip_prefix("cd ").filter(|name| place.join(name).is_dir()) {
        place.push(name);
        return Ok(String::new());
    }
    let own = Path::new(env!("CARGO_BIN_EXE_hornbeam")).parent().unwrap().display();
    let script = format!("exec 2>&1; PATH=\"$0:$PATH\"; {command}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, &own.to_string()]).current_dir(place).env("HOME", folder.path());
    let ended = shell.stdin(Stdio::null()).output().unwrap();
    let output = String::from_utf8(ended.stdout).unwrap();
    if ended.status.success() { Ok(output) } else { Err(format!("{}\n{output}", ended.status)) }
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
    let is_missing = |program| Command::new(program).arg("--version").output().is_err();
    let lacks =
        |step: &Step| OPTIONAL.iter().any(|it| step.command.starts_with(it) && is_missing(it));
    steps.iter().take_while(|step| !lacks(step)).try_for_each(|Step { line, command, shown }| {
        let output =
            run(&folder, &mut place, command).map_err(|why| format!("{line}: {command}: {why}"))?;
        absent(shown, &output).map_or(Ok(()), |piece| {
            Err(format!("{line}: {command}: `{piece}` is not in its place in\n{output}"))
        })
    })
}

fn pages() -> Vec<PathBuf> {
    let docs = WalkDir::new(Path::new(ROOT).join("docs")).into_iter().map(Result::unwrap);
    let mut pages: Vec<PathBuf> = docs.map(|entry| entry.into_path()).collect();
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name)));
    pages
}

#[test]
fn links_lead_to_pages_and_headings_that_exist() {
    let anchor = |heading: &str| {
        let kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
        heading.chars().filter(kept).collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    let mut links = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in targets.filter(|it| !it.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let target = fs::read_to_string(path).unwrap_or_else(|_| panic!("{page:?}: {link}"));
            let mut headings = target.lines().filter(|it| it.starts_with('#')).map(anchor);
            assert!(heading.is_empty() || headings.contains(heading), "{page:?}: {link}");
            links += 1;
        }
    }
    assert!(links > 100, "{links}");
}

#[test]
fn no_command_stands_in_a_block_that_is_not_run() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        let is_ours = |line: &&str| line.split_whitespace().contains(&"hornbeam");
        assert_eq!(blocks.flat_map(str::lines).find(is_ours), None, "{page:?}");
    }
}

#[test]
fn console_blocks_show_what_their_commands_print() {
    let fault = |page: &PathBuf| {
        Some(format!("{}:{}", page.display(), check(&fs::read_to_string(page).unwrap()).err()?))
    };
    let faults: Vec<String> = pages().par_iter().filter_map(fault).collect();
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
    assert!(page("$ cd nowhere").is_err() && page("one").is_err());
}
