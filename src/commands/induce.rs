//! The builtins that read a task and learn from it.

use std::path::{Path, PathBuf};

use super::session::{self, LearnerSession};
use super::{discover, observed};
use crate::api;
use crate::builtins::{report, resolve_path, warn, write_output};
use crate::cover::BitSet;
use crate::engine::{Builtins, Machine, Program, Stop};
use crate::learn::rules::{Resumed, TheorySearch};
use crate::learn::{Algorithm, Hypothesis, Learnt};
use crate::task::format::is_stem_of;
use crate::task::settings::{CoverLoop, Search};
use crate::task::{Declarations, Task, TaskFormat, aleph, progol, refusal, sources};
use crate::term::{Cell, Term};

pub fn register(table: &mut Builtins) {
    table
        .effect("read_all", 1, read_all)
        .help("read_all(+Stem): Reads the task in Stem.b, Stem.f and Stem.n.");
    table
        .effect("read_all", 2, read_all)
        .help("read_all(+Background, +Examples): Reads a task from two stems.");
    table
        .effect("read_all", 3, read_all)
        .help("read_all(+Background, +Positives, +Negatives): Reads a task from three stems.");
    table
        .effect("reset", 0, reset)
        .help("reset: Forgets the settings, modes, examples and theory, and keeps the background.");
    table
        .effect("induce_theory", 0, induce_theory)
        .help("induce_theory: Searches among whole theories by random local moves.");
    table
        .effect("induce_theory", 1, induce_theory)
        .help("induce_theory(-Clauses): Like induce_theory/0, and gives the theory.");
    let loops = [
        (
            "induce",
            CoverLoop::Induce,
            [
                "induce: Learns a theory, and prints it.",
                "induce(-Clauses): Learns a theory, and lists its last rule first.",
            ],
        ),
        (
            "induce_cover",
            CoverLoop::InduceCover,
            [
                "induce_cover: Like induce/0, but covered positives still count in scores.",
                "induce_cover(-Clauses): Like induce/1, but covered positives still count in scores.",
            ],
        ),
        (
            "induce_max",
            CoverLoop::InduceMax,
            [
                "induce_max: Like induce/0, but every positive is a seed.",
                "induce_max(-Clauses): Like induce/1, but every positive is a seed.",
            ],
        ),
    ];
    for (name, kind, helps) in loops {
        for (arity, help) in helps.into_iter().enumerate() {
            table.effect(name, arity as _, move |m, args| induce(m, kind, args)).help(help);
        }
    }
}

/// A file or a stem, beside the file that is being loaded, or else in the working directory.
pub fn path(m: &mut Machine, name: Cell) -> Result<PathBuf, Stop> {
    let name = sources::file_name(m.term(name))?;
    let exists =
        |path: &Path| path.is_file() || ["b", "f", "n", "s"].iter().any(|it| is_stem_of(path, it));
    let beside = resolve_path(m, &name);
    Ok(if !exists(&beside) && exists(Path::new(&name)) { name.into() } else { beside })
}

/// The paths of one file or of a list of them.
pub fn paths(m: &mut Machine, names: Cell) -> Result<Vec<PathBuf>, Stop> {
    let names: Vec<Cell> = m.term(names).one_or_many().into_iter().map(Term::cell).collect();
    names.into_iter().map(|name| path(m, name)).collect()
}

/// The name of a file to write, unless it is one that the task was read from.
pub fn output_name(m: &mut Machine, name: Cell) -> Result<String, Stop> {
    let (name, file) = (sources::file_name(m.term(name))?, path(m, name)?);
    let checked = sources::check_not_input(m, &file);
    checked.map_err(|error| refusal(format!("cannot write {name}: {error}")))?;
    Ok(name)
}

fn read_all(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let [background, positives, negatives] =
        [0, 1, 2].map(|at: usize| path(m, args[at.min(args.len() - 1)]));
    if let Ok(named) = &background
        && let (TaskFormat::Progol, file) = TaskFormat::detect(named)
    {
        return read_progol(m, &file).map(|()| true);
    }
    let stems = [background?, positives?, negatives?].map(|it| TaskFormat::Aleph.stem(it));
    session::read_task(m, &|m| aleph::read_all(m, [&stems[0], &stems[1], &stems[2]])).map(|()| true)
}

/// Reads Progol's file in place of the session's task. It is an error if any of it is faulty.
pub fn read_progol(m: &mut Machine, file: &Path) -> Result<(), Stop> {
    session::read_task(m, &|m| progol::load(m, file))
}

fn reset(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    session::restart(m);
    sources::forget_declarations(m);
    Ok(true)
}

fn induce(m: &mut Machine, kind: CoverLoop, args: &[Cell]) -> Result<bool, Stop> {
    if let Some(&algorithm) = args.first().filter(|&&it| super::algorithm::is_algorithm(m.term(it)))
    {
        return super::ensembles::induce(m, algorithm);
    }
    let is_ace = m.state::<Declarations>().application.is_some();
    if !is_ace && m.state::<Declarations>().settings.rules.search == Search::Constraints {
        return discover::induce_constraints(m, args);
    }
    let (mut task, start) = (session::task(m)?, m.state::<LearnerSession>().start());
    task.settings.rules.cover_loop = kind;
    if is_ace {
        return super::tilde::induce_list(m, &task, args);
    }
    learn_theory(m, &task, &Resumed(start), &[])?;
    // The pack lists the last rule first.
    let rules = m.state::<LearnerSession>().theory.rules.clone();
    Ok(session::give_clauses(m, args, rules.iter().rev().map(|rule| &rule.clause)))
}

fn induce_theory(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let task = session::task(m)?;
    learn_theory(m, &task, &TheorySearch, args)
}

/// Runs a learner of theories, reports, and makes its theory the session's.
pub fn learn_theory(
    m: &mut Machine,
    task: &Task,
    algorithm: &dyn Algorithm,
    args: &[Cell],
) -> Result<bool, Stop> {
    if task.examples.positives.is_empty() {
        warn(m, ["there are no positive examples to learn from".into()]);
        return Ok(session::give_clauses(m, args, []));
    }
    let test = session::test_examples(m)?.map(|examples| Task { examples, ..task.fork() });
    let learnt = observed(m, |observer| api::fit(task, algorithm, test.as_ref(), observer))?;
    let (theory, search) = (&learnt.rules().expect("it learns a theory").theory, &learnt.search);
    session::forget_theory(m);
    search.background.iter().for_each(|after| keep_side_effects(m, task, after));
    session::keep_theory(m, task, theory.clone())?;
    session::keep_good(m, task, search.good.clone());
    session::advance_random(m);
    let session = m.state::<LearnerSession>();
    (session.is_finished, session.random) = (!learnt.interrupted, search.random.clone());
    session.covered = BitSet::range(0..task.examples.positives.len());
    session.covered.intersect(&search.covered);
    *m.state::<Option<Hypothesis>>() =
        theory.rules.last().map(|rule| Hypothesis { clause: rule.clause.clone(), label: None });
    write_output(m, &crate::report::prolog(&learnt, task))?;
    conclude(m, &learnt)?;
    Ok(session::give_clauses(m, args, theory.rules.iter().map(|rule| &rule.clause)))
}

/// Gives the advice on a model, and ends the query if learning was interrupted.
pub fn conclude(m: &mut Machine, learnt: &Learnt) -> Result<(), Stop> {
    learnt.advice.iter().for_each(|advice| report(m, advice.clone()));
    if learnt.interrupted || learnt.is_untested { Err(Stop::Interrupted) } else { Ok(()) }
}

/// Keeps what the background asserted and retracted while it was being learnt from.
fn keep_side_effects(m: &mut Machine, task: &Task, after: &Program) {
    let targets = task.targets();
    for predicate in
        after.predicates().filter(|&known| after.is_dynamic(known) && !targets.contains(&known))
    {
        m.program_mut().adopt(after, predicate);
    }
}
