//! The working directory, and the files that match a pattern.
//!
//! Each machine has its own working directory. That of the process never changes, so engines do not
//! disturb each other, and a task's folder stays where it was.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use itertools::Itertools;

use super::confinement;
use crate::builtins::load::leave_source_folders;
use crate::builtins::text::{any_text, unify_text};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::TextKind;
use crate::term::{Atom, Cell};

/// It is empty until `working_directory/2` changes it.
#[derive(Clone, Default)]
struct WorkingDirectory(PathBuf);

pub(super) fn register(table: &mut Builtins) {
    table.effect("working_directory", 2, working_directory).help(
        "working_directory(-Old, +New): Relative names start from New. A task cannot change it.",
    );
    table.effect("expand_file_name", 2, expand_file_name).help(
        "expand_file_name(+Pattern, -Files): The sorted names that match *, ?, [a-z] and {a,b}.",
    );
}

pub(in crate::builtins) fn in_working_directory(m: &mut Machine, name: &str) -> PathBuf {
    m.state::<WorkingDirectory>().0.join(name)
}

fn working_directory(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let real = |m: &mut Machine, name: &str| {
        let path = Path::new(".").join(confinement::resolve(m, name)).canonicalize();
        path.ok().filter(|path| path.is_dir())
    };
    let old = real(m, ".").unwrap_or_else(|| in_working_directory(m, "."));
    let name =
        format!("{}{MAIN_SEPARATOR}", old.to_string_lossy().trim_end_matches(MAIN_SEPARATOR));
    if !unify_text(m, args[0], TextKind::Atom, &name) {
        return Ok(false);
    }
    let name = any_text(m.term(args[1]))?;
    let new = real(m, &name).ok_or_else(|| Stop::existence_error("directory", m.term(args[1])))?;
    if new != old {
        // It would choose where the user's later goals write.
        if confinement::is_confined(m) {
            return Err(Stop::permission_error("leave", "task_folder", m.term(args[1])));
        }
        m.state::<WorkingDirectory>().0 = new;
        leave_source_folders(m);
    }
    Ok(true)
}

/// A pattern with each choice in its first innermost `{a,b}`, if it has one.
fn alternatives(pattern: &str) -> Option<impl Iterator<Item = String>> {
    let first = pattern.find('{')?;
    let end = first + pattern[first..].find('}')?;
    let (before, choices) = pattern[..end].rsplit_once('{')?;
    Some(choices.split(',').map(move |choice| format!("{before}{choice}{}", &pattern[end + 1..])))
}

fn expand_file_name(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut pattern = any_text(m.term(args[0]))?.into_owned();
    let from_home =
        pattern.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    if let Some((rest, home)) = from_home.zip(std::env::home_dir()) {
        pattern = format!("{}{rest}", home.display());
    }
    let base = confinement::resolve(m, "");
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let (mut waiting, mut names) = (Vec::new(), Vec::new());
    // A name without wildcards need not exist.
    if pattern.contains(['*', '?', '[', '{']) {
        waiting.push(pattern)
    } else {
        names.push(pattern)
    }
    while let Some(mut pattern) = waiting.pop() {
        m.tick()?;
        if let Some(choices) = alternatives(&pattern) {
            waiting.extend(choices);
            continue;
        }
        // To `glob`, two stars mean every folder below.
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        let base = if Path::new(&pattern).is_absolute() { Path::new("") } else { &base };
        let base = base.strip_prefix(".").unwrap_or(base);
        let whole = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(&pattern);
        let found = glob::glob_with(&whole.to_string_lossy(), options);
        for path in
            found.map_err(|_| Stop::domain_error("file_pattern", m.term(args[0])))?.flatten()
        {
            let name = path.strip_prefix(base).unwrap_or(&path).to_string_lossy();
            let here = if pattern.starts_with("./") && !name.starts_with("./") { "./" } else { "" };
            names.push(format!("{here}{name}"));
        }
    }
    let names = names.into_iter().sorted().dedup();
    Ok(m.unify_with(args[1], |heap| heap.list_of(names, |_, name| Atom::new(&name).into())))
}
