//! Folds that files give: `PREFIX1.f`, `PREFIX1.n`, `PREFIX2.f` and so on, or `PREFIX1.kb`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use itertools::Itertools;

use super::cases::numbered;
use super::{EvaluationSet, TrainTestSplit};
use crate::atom;
use crate::builtins::{brief, collect_diagnostics, read_terms, report};
use crate::engine::Machine;
use crate::learn::HoldOutUnits;
use crate::model::Error;
use crate::syntax::Diagnostic;
use crate::task::ace::models::Interpretations;
use crate::task::language::HeadNotation;
use crate::task::{Declarations, ExampleSubset, Sign, Task, aleph};
use crate::term::Stored;

const EXTENSIONS: [&str; 3] = ["f", "n", "kb"];

/// A task whose examples are those of some folds.
pub struct TaskWithFolds {
    pub task: Task,
    /// The fold of each example, counted from 0.
    pub folds: Vec<u32>,
}

/// Reads the folds in place of a task's own examples, and tells of problems in their files.
pub fn read(
    task: &Task,
    prefix: &Path,
    tell: &mut dyn FnMut(Diagnostic),
) -> Result<TaskWithFolds, Error> {
    let (stems, mut task) = (stems(prefix)?, task.fork());
    let mut machine = task.background.fork();
    let (signed, messages) = collect_diagnostics(&mut machine, |m| match task.bias.language {
        Some(_) => [named(m, &task, &stems), Vec::new()],
        None => atoms(m, &task, &stems),
    });
    let errors = messages.iter().filter(|message| message.is_error()).count();
    messages.into_iter().for_each(tell);
    if errors > 0 {
        return Err(Error::Task(format!("the fold files have {errors} error(s)")));
    }
    let folds: Vec<u32> = signed.iter().flatten().map(|(_, fold)| *fold).collect();
    if let Some((_, stem)) = (0..).zip(&stems).find(|(fold, _)| !folds.contains(fold)) {
        return Err(Error::Task(format!("the fold {} has no examples", stem.display())));
    }
    [task.examples.positives, task.examples.negatives] =
        signed.map(|examples| Vec::from_iter(examples.into_iter().map(|it| it.0)).into());
    machine.state::<Declarations>().examples = task.examples.clone();
    task.targets().into_iter().for_each(|target| machine.program_mut().declare(target));
    Ok(TaskWithFolds { task: Task { background: machine, ..task }, folds })
}

/// The folds' paths without extensions, in the order of their numbers.
fn stems(prefix: &Path) -> Result<Vec<PathBuf>, Error> {
    // The digit keeps a prefix that ends in a slash from being taken for the folder's own name.
    let first = PathBuf::from(format!("{}1", prefix.display()));
    let name = first.file_name().unwrap_or_default().to_string_lossy();
    let fold = |path: PathBuf| {
        let (stem, extension) = path.file_name()?.to_str()?.rsplit_once('.')?;
        let digits = stem.strip_prefix(&name[..name.len() - 1])?;
        let is_fold =
            EXTENSIONS.contains(&extension) && digits.bytes().all(|it| it.is_ascii_digit());
        Some((digits.parse::<u32>().ok().filter(|_| is_fold)?, first.with_file_name(stem)))
    };
    let entries = std::fs::read_dir(first.with_file_name(".")).into_iter().flatten().flatten();
    let found = entries.filter_map(|entry| fold(entry.path())).sorted().dedup().collect_vec();
    let (stems, prefix) = (BTreeMap::from_iter(found.iter().cloned()), prefix.display());
    let reason = match (1..).zip(stems.range(1..)).find(|(due, (number, _))| due != *number) {
        _ if stems.len() < 2 => format!(
            "expected the folds {prefix}1.f, {prefix}1.n, {prefix}2.f and so on, but found {}",
            stems.len()
        ),
        _ if stems.len() < found.len() => format!("two folds of {prefix} have the same number"),
        Some((due, (later, _))) => format!("there is a fold {prefix}{later}, but no {prefix}{due}"),
        None => return Ok(stems.into_values().collect()),
    };
    Err(Error::Task(reason))
}

/// The positives and the negatives in an Aleph task's folds.
fn atoms(m: &mut Machine, task: &Task, stems: &[PathBuf]) -> [Vec<(Stored, u32)>; 2] {
    let mut examples = task.examples.select(&ExampleSubset::default());
    [(Sign::Positive, "f"), (Sign::Negative, "n")].map(|(sign, extension)| {
        let paths = stems.iter().map(|stem| stem.with_added_extension(extension)).collect_vec();
        let is_expected = sign == Sign::Positive
            || !task.examples.negatives.is_empty()
            || paths.iter().any(|path| path.exists());
        let mut folds = Vec::new();
        for (fold, path) in (0..).zip(&paths).filter(|_| is_expected) {
            aleph::read(m, &mut examples, path, sign, false);
            folds.resize(examples.signed(sign).len(), fold);
        }
        examples.signed(sign).iter().cloned().zip(folds).collect()
    })
}

/// The examples of an ACE task that its folds name, by their facts or by `begin(model(Name))`.
fn named(m: &mut Machine, task: &Task, stems: &[PathBuf]) -> Vec<(Stored, u32)> {
    let target = task.bias.language.as_ref().map(|language| &language.target).expect("it is ACE's");
    let models = m.state::<Interpretations>().names.clone();
    let is_models = target.notation == HeadNotation::Models;
    let by_name: HashMap<&Stored, &Stored> = task
        .examples
        .iter()
        .map(|example| {
            let number = example.term().args().next().and_then(|it| it.as_int());
            (number.filter(|_| is_models).map_or(example, |it| &models[it as usize - 1].0), example)
        })
        .collect();
    let (mut examples, mut faults) = (Vec::new(), Vec::new());
    for (fold, stem) in (0..).zip(stems) {
        let (paths, mut names) = (EXTENSIONS.map(|it| stem.with_added_extension(it)), Vec::new());
        for path in paths.iter().filter(|path| path.exists()) {
            let read = read_terms(m, path, |term, location| {
                let model =
                    term.matching(atom!("begin")).and_then(|[it]| it.matching(atom!("model")));
                let fact =
                    Some(term).filter(|it| it.functor() == Some(target.head.template.predicate));
                names.extend(
                    model.map(|[name]| name).or(fact).map(|it| (Stored::new(it), location)),
                );
            });
            let unread = |error| (None, format!("cannot read {}: {error}", path.display()));
            faults.extend(read.err().map(unread));
        }
        let (known, unknown): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|(name, _)| by_name.contains_key(name));
        examples.extend(known.iter().map(|(name, _)| (by_name[name].clone(), fold)));
        faults.extend(unknown.first().map(|(name, location)| {
            let name = brief(m.program(), name.term());
            (Some(*location), format!("{name} is not an example in the task's knowledge base"))
        }));
    }
    faults.into_iter().for_each(|(location, text)| report(m, Diagnostic::error(location, text)));
    examples
}

impl EvaluationSet {
    /// Makes the given folds the units. Gives their splits, and how many examples are in several.
    ///
    /// Such an example is never learnt from in a fold that tests it.
    pub(super) fn by_folds(
        &mut self,
        task: &Task,
        folds: &[u32],
    ) -> Result<(Vec<TrainTestSplit>, usize), Error> {
        let identities =
            numbered(task.examples.iter().map(|example| self.identity(example))).collect_vec();
        let mut folds_of = vec![HoldOutUnits::new(); folds.len()];
        for (&identity, fold) in identities.iter().zip(folds) {
            let its = &mut folds_of[identity as usize];
            its.extend((!its.contains(fold)).then_some(*fold));
        }
        self.units = identities.iter().map(|&it| folds_of[it as usize].clone()).collect();
        let all = ExampleSubset::all(task);
        let split = |fold: u32| {
            let train = all.filter(|it| !self.units[it as usize].contains(&fold));
            self.split(train, all.filter(|it| self.is_scored(it) && folds[it as usize] == fold))
        };
        let splits = (0..=folds.iter().copied().max().unwrap_or(0)).map(split).try_collect()?;
        Ok((splits, folds_of.iter().filter(|folds| folds.len() > 1).count()))
    }
}
