//! Popper's files: a folder with `bk.pl`, `exs.pl` and `bias.pl`.
//!
//! The first two are Prolog. The bias is an answer set program, which `syntax` reads and `derive`
//! evaluates. Its declarations are in `bias`, and what it forbids of a rule in `constraints`.

mod bias;
mod constraints;
mod derive;
mod syntax;

use std::ops::ControlFlow;
use std::path::Path;

pub use bias::{Declared, PopperBias};
pub use constraints::{Constraints, RuleView};

use super::{Declarations, Examples, Sign, sources};
use crate::builtins::{consult_text, describe, read_text_terms, report};
use crate::engine::{Machine, Stop};
use crate::syntax::{Diagnostic, Encoding, writeq};
use crate::term::{Atom, Functor, Stored};

/// The file that makes a folder one of Popper's.
pub const BIAS: &str = "bias.pl";
/// The file of its examples.
const EXAMPLES: &str = "exs.pl";

/// A rule that gives more examples than this is taken to have no end.
const MOST_ANSWERS: usize = 1_000_000;
const SIGNS: [(&str, Sign); 2] = [("pos", Sign::Positive), ("neg", Sign::Negative)];

/// The folder of the task that a path names, if it is such a folder or its bias.
pub fn folder(path: &Path) -> Option<&Path> {
    let folder = if path.ends_with(BIAS) { path.parent()? } else { path };
    let has = |name| folder.join(name).is_file();
    (has(BIAS) && (folder == path || has(EXAMPLES))).then_some(folder)
}

/// Reads the task in a folder, in place of the last one. Problems are reported.
pub fn load(m: &mut Machine, folder: &Path) -> Result<(), Stop> {
    let bias = folder.join(BIAS);
    sources::begin(m, &bias);
    sources::guarded(m, &bias, |m| {
        sources::consult_part(m, &folder.join("bk.pl"))?;
        if let Some(text) = read(m, &bias) {
            bias::declare(m, &String::from_utf8_lossy(&text), Atom::new(&bias.to_string_lossy()));
        }
        let mut examples = Examples::default();
        read_examples(m, &folder.join(EXAMPLES), &mut examples)?;
        m.state::<Declarations>().examples = examples;
        Ok(())
    })
}

fn read(m: &mut Machine, path: &Path) -> Option<Vec<u8>> {
    sources::note_examples(m, path);
    let failed =
        |error| Diagnostic::error(None, format!("cannot read {}: {error}", path.display()));
    m.state::<Encoding>().read(path).map_err(|error| report(m, failed(error))).ok()
}

/// Whether a file has lines such as `exs.pl` has.
pub fn holds_examples(path: &Path) -> bool {
    let is_example = |line: &[u8]| line.starts_with(b"pos(") || line.starts_with(b"neg(");
    path.is_file()
        && std::fs::read(path).is_ok_and(|text| text.split(|&it| it == b'\n').any(is_example))
}

/// Adds the answers of `pos/1` and `neg/1` in a file. Problems are reported.
pub fn read_examples(m: &mut Machine, path: &Path, examples: &mut Examples) -> Result<(), Stop> {
    let Some(mut text) = read(m, path) else { return Ok(()) };
    // SWI-Prolog skips such a first line, which is meant for the shell.
    if text.starts_with(b"#") {
        text[0] = b'%';
    }
    let (mut facts, mut others) = (Vec::new(), String::new());
    let ops = m.program().ops().clone();
    read_text_terms(m, path, &text, |term, location| {
        let signed = SIGNS.iter().find_map(|it| Some((term.matching::<1>(Atom::new(it.0))?, it.1)));
        match signed {
            Some(([example], sign)) => facts.push((Stored::new(example), sign, Some(location))),
            None => others += &format!("{} .\n", writeq(term, &ops)),
        }
    });
    if !others.is_empty() {
        let before = m.program().clone();
        consult_text(m, path, others.as_bytes())?;
        for (name, sign) in SIGNS {
            let predicate = Functor::new(Atom::new(name), 1);
            let answers = answers(m, predicate, path)?;
            facts.extend(answers.into_iter().map(|example| (example, sign, None)));
            m.program_mut().adopt(&before, predicate);
        }
    }
    facts
        .into_iter()
        .for_each(|(example, sign, location)| examples.add(m, example, sign, location));
    Ok(())
}

fn answers(m: &mut Machine, predicate: Functor, path: &Path) -> Result<Vec<Stored>, Stop> {
    let mut found = Vec::new();
    if m.program().is_undefined(predicate) {
        return Ok(found);
    }
    let ended = m.scope(|m| {
        let example = m.heap_mut().var();
        let goal = m.heap_mut().compound(predicate.name, &[example]);
        m.solve(goal, sources::DIRECTIVE_LIMITS, |m| {
            found.push(Stored::new(m.term(example)));
            if found.len() > MOST_ANSWERS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    });
    let fault = match ended {
        Err(stop @ (Stop::Interrupted | Stop::Halt(_))) => return Err(stop),
        Err(stop) => describe(m, &stop),
        Ok(()) if found.len() > MOST_ANSWERS => format!("it has over {MOST_ANSWERS} answers"),
        Ok(()) => return Ok(found),
    };
    report(m, Diagnostic::error(None, format!("{predicate} in {}: {fault}", path.display())));
    Ok(Vec::new())
}
