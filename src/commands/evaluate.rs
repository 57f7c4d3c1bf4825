//! `cv/1`, `compare_learners/2` and `merge_shards/1`.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value as Json;

use super::induce::path;
use super::{observed, options, session};
use crate::api::{Learner, TestingOptions, merge_files};
use crate::builtins::{args, brief, resolve_path, save_text, warn, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::evaluate::{self, ComparedLearner, CvResults, Protocol};
use crate::learn::Stopped;
use crate::options::{Choice, options};
use crate::task::settings::CoverLoop;
use crate::task::{self, refusal};
use crate::term::{Atom, Cell, Heap, Stored, Term, Value};

pub fn register(table: &mut Builtins) {
    table.effect("cv", 0, cv).help("cv: Cross-validates the task's usual learner on ten folds.");
    table.effect("cv", 1, cv).help(
        "cv(+Options): Cross-validates with the options of hornbeam cv, \
         such as [learner(tree), folds(5), hold_out(drug)].",
    );
    table.effect("cv", 2, cv).help(
        "cv(+Options, -Result): Prints nothing, and gives what --json would as a list of Key=Value.",
    );
    table.effect("compare_learners", 2, compare).help(
        "compare_learners(+Learners, +Options): Compares learners such as [tree, rules(noise=5)], \
         with the options of cv/1.",
    );
    table.effect("compare_learners", 3, compare).help(
        "compare_learners(+Learners, +Options, -Result): The same, with a result as in cv/2.",
    );
    table
        .effect("merge_shards", 1, merge)
        .help("merge_shards(+Files): Prints the results of the shards in some files as one.");
    table
        .effect("merge_shards", 2, merge)
        .help("merge_shards(+Files, -Result): The same, with a result as in cv/2.");
}

options! {
    /// The options of the builtins.
    struct CvOptions {
        /// The learner
        learner: Option<Learner> = "learner"("LEARNER");
        /// How clauses are gathered into a theory
        cover_loop: Option<CoverLoop> = "loop"("LOOP");
        /// The seed of the random numbers
        seed: Option<u64> = "seed"("N");
        /// The time after which the models that are finished are reported
        time_limit: Option<Duration> = "time-limit"("SECONDS");
        ..
        testing: TestingOptions;
    }
}

impl CvOptions {
    /// The options in a list, with the protocol and a machine on which to declare their tasks.
    fn read(m: &mut Machine, list: Option<&Cell>) -> Result<(CvOptions, Protocol, Machine), Stop> {
        let listed = args::list(m.term(list.copied().unwrap_or(Cell::NIL)))?;
        let (mut options, mut testing) = <(CvOptions, TestingOptions)>::default();
        options::read(m, &listed, &mut [&mut options, &mut testing])?;
        for path in testing.fold_files.iter_mut().chain(&mut testing.curve) {
            *path = resolve_path(m, &path.to_string_lossy());
        }
        testing.curve_files()?;
        let protocol = testing.protocol(options.seed.unwrap_or(0), options.time_limit);
        let mut fork = m.fork();
        options.seed.into_iter().for_each(|seed| fork.random().seed(seed));
        if let Some(cover_loop) = options.cover_loop {
            let name = Value::from(Atom::new(cover_loop.name()));
            task::override_setting(&mut fork, Atom::new("cover_loop"), name.term())?;
        }
        Ok((CvOptions { testing, ..options }, protocol, fork))
    }

    fn conclude(
        &self,
        m: &mut Machine,
        results: &CvResults,
        to: Option<&Cell>,
    ) -> Result<bool, Stop> {
        if results.stopped == Stopped::Interrupted && results.runs.is_empty() {
            return Err(Stop::Interrupted);
        }
        results.shortfall()?;
        for (file, rendering) in self.testing.curve_files()? {
            save_text(m, &file.to_string_lossy(), &rendering(results))?;
        }
        let holds = give(m, results, to)?;
        if results.stopped == Stopped::Interrupted { Err(Stop::Interrupted) } else { Ok(holds) }
    }
}

fn cv(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (options, protocol, mut fork) = CvOptions::read(m, args.first())?;
    let task = session::task(&mut fork)?;
    let learner = options.learner.unwrap_or_else(|| Learner::usual_for(&task)).algorithm();
    let results =
        observed(m, |observer| evaluate::cross_validate(task, learner, &protocol, observer))?;
    options.conclude(m, &results, args.get(1))
}

fn compare(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (options, protocol, fork) = CvOptions::read(m, args.get(1))?;
    if options.learner.is_some() {
        return Err(refusal("the learners to compare go in the first argument"));
    }
    let listed: Vec<Stored> = args::list(m.term(args[0]))?.into_iter().map(Stored::new).collect();
    let each = listed.iter().map(|entry| contestant(fork.fork(), entry.term()));
    let contestants = each.collect::<Result<_, _>>()?;
    let results = observed(m, |observer| evaluate::compare(contestants, &protocol, observer))?;
    options.conclude(m, &results, args.get(2))
}

/// `Learner` or `Learner(Name=Value, ...)`
fn contestant(mut m: Machine, entry: Term<'_>) -> Result<ComparedLearner, Stop> {
    let name = entry.functor().ok_or_else(|| Stop::expected("callable", entry))?.name;
    let learner = Learner::named(&name.as_str().replace('_', "-"))
        .map_err(|_| refusal(format!("{name} is not a learner")))?;
    let mut marks = Vec::new();
    for setting in entry.args() {
        marks.push(brief(m.program(), setting));
        let [name, value] = setting.matching(Atom::EQUALS).ok_or_else(|| {
            refusal(format!("{} is no setting: expected Name=Value", marks[marks.len() - 1]))
        })?;
        task::override_setting(&mut m, args::atom(name)?, value)?;
    }
    Ok(ComparedLearner::new(session::task(&mut m)?, learner.algorithm(), marks))
}

fn merge(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let names = args::cells(m.term(args[0]))?.into_iter();
    let files: Vec<PathBuf> = names.map(|name| path(m, name)).collect::<Result<_, _>>()?;
    let results = merge_files(m, &files)?;
    give(m, &results, args.get(1))
}

/// Unifies results with an argument, or prints them if there is none.
fn give(m: &mut Machine, results: &CvResults, to: Option<&Cell>) -> Result<bool, Stop> {
    warn(m, results.shortfall()?);
    match to {
        Some(&result) => Ok(m.unify_with(result, |heap| put_json(heap, &results.to_json()))),
        None => write_output(m, &results.to_string()).map(|()| true),
    }
}

/// An object is a list of `Key=Value`, and a string is an atom, as are `true`, `false` and `null`.
fn put_json(heap: &mut Heap, json: &Json) -> Cell {
    match json {
        Json::Number(number) if let Some(int) = number.as_i64() => heap.int(int),
        Json::Number(number) => Cell::float(number.as_f64().unwrap_or(f64::NAN)),
        Json::String(text) => Atom::new(text).into(),
        Json::Null | Json::Bool(_) => Atom::new(&json.to_string()).into(),
        Json::Array(items) => heap.list_of(items, put_json),
        Json::Object(fields) => heap.list_of(fields, |heap, (key, value)| {
            let sides = [Atom::new(key).into(), put_json(heap, value)];
            heap.compound(Atom::EQUALS, &sides)
        }),
    }
}
