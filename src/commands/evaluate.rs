//! `cv/1`, `compare_learners/2` and `merge_shards/1`, and what they share with the commands.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use serde_json::Value as Json;

use super::induce::path;
use super::report::progress_bar;
use super::stem::{self, Kind, Rendering};
use super::{options, session};
use crate::builtins::{args, brief, report, resolve_path, save_text, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::evaluate::{
    self, Contestant, Notice, Observer, Protocol, Resampling, Results, Shard, Stopped,
};
use crate::learn::rules::CoverLoop;
use crate::learn::{Learner, Method};
use crate::model::Error;
use crate::syntax::Diagnostic;
use crate::task::{self, refusal};
use crate::term::{Atom, Cell, Heap, Stored, Term};

const USUAL_SAMPLES: usize = 5;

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

/// How learners are tested.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Protocol")]
pub struct Testing {
    /// Deal the examples into this many stratified folds [default: 10]
    #[arg(long, value_name = "K", group = "splits")]
    folds: Option<usize>,

    /// Deal the folds this many times
    #[arg(long, value_name = "N", default_value = "1", conflicts_with_all = NOT_FOLDS)]
    repeats: NonZeroUsize,

    /// Hold out whole entities: those of a type such as drug, those in arguments such as 1,2, or
    /// those that a predicate such as owner/2 gives; or repeats, for rows that differ only in their keys
    #[arg(long, value_name = "ENTITY", conflicts_with_all = NOT_FOLDS)]
    hold_out: Option<String>,

    /// Take the examples and their folds from PREFIX1.f, PREFIX1.n, PREFIX2.f..., or PREFIX1.kb...
    #[arg(long, value_name = "PREFIX", group = "splits")]
    fold_files: Option<PathBuf>,

    /// Learn from this many random samples of each size, and test each on the rest [default: 5]
    #[arg(long, value_name = "N", conflicts_with = "splits")]
    samples: Option<NonZeroUsize>,

    /// The examples in a sample; several sizes make a learning curve [default: doubling sizes]
    #[arg(long, value_name = "N,...", value_delimiter = ',', conflicts_with = "splits")]
    sample_size: Vec<usize>,

    /// Write the learning curve to STEM.csv and STEM.svg
    #[arg(long, value_name = "STEM", conflicts_with = "splits")]
    curve: Option<PathBuf>,

    /// Score this class against all the others
    #[arg(long, value_name = "CLASS", allow_negative_numbers = true)]
    positive: Option<String>,

    /// Do only the Ith of N parts of the work, and print it as JSON for --merge
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// How clauses are gathered into a theory
    #[arg(long = "loop", value_name = "LOOP", default_value = "induce")]
    cover_loop: CoverLoop,
}

const NOT_FOLDS: [&str; 4] = ["fold_files", "samples", "sample_size", "curve"];

impl Testing {
    /// The protocol that the options ask for.
    pub fn protocol(&self, seed: u64, time_limit: Option<Duration>) -> Protocol {
        let Testing {
            folds, repeats, hold_out, samples, sample_size: sizes, positive, shard, ..
        } = self.clone();
        let resampling = match &self.fold_files {
            Some(prefix) => Resampling::Files(prefix.clone()),
            None if samples.is_some() || !sizes.is_empty() || self.curve.is_some() => {
                Resampling::Samples { count: samples.map_or(USUAL_SAMPLES, usize::from), sizes }
            }
            None => Resampling::Folds { count: folds, repeats: repeats.get(), hold_out },
        };
        Protocol { resampling, positive, seed, shard, time_limit }
    }

    /// A learner, with the loop that the options ask for.
    pub fn method(&self, learner: Learner) -> Method {
        Method { cover_loop: self.cover_loop, ..learner.into() }
    }

    /// The files of the learning curve. A shard has only a part of it, and writes none.
    pub fn curve_files(&self) -> Result<Vec<(PathBuf, Rendering<Results>)>, Error> {
        let kinds: [Kind<Results>; 2] = [
            ("csv", "learner,examples,", Results::curve_csv),
            ("svg", Results::SVG_START, Results::curve_svg),
        ];
        let stem = self.curve.as_ref().filter(|_| self.shard.is_none());
        stem.map_or(Ok(Vec::new()), |stem| stem::files(stem, &kinds))
    }
}

/// Runs an experiment with a progress bar, and reports its messages.
pub fn observed(
    m: &mut Machine,
    run: impl FnOnce(&mut Observer<'_>) -> Result<Results, Error>,
) -> Result<Results, Error> {
    let bar = std::io::stderr().is_terminal().then(|| progress_bar(1, "starting".into()));
    run(&mut |notice| match (notice, &bar) {
        (Notice::Message(message), Some(bar)) => bar.suspend(|| report(m, message)),
        (Notice::Message(message), None) => report(m, message),
        (Notice::Progress { name, done, total }, Some(bar)) => {
            bar.set_message(format!("{done}/{total} models, {name}"));
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
        (Notice::Progress { .. }, None) => {}
    })
}

/// Reports each text as a warning.
pub fn warn(m: &mut Machine, texts: impl IntoIterator<Item = String>) {
    texts.into_iter().for_each(|text| report(m, Diagnostic::warning(None, text)));
}

/// Merges the shards in some files, where `-` is the standard input, and repeats their warnings.
pub fn merge_files(m: &mut Machine, files: &[PathBuf]) -> Result<Results, Error> {
    let mut shards = Vec::new();
    for file in files {
        let text = match file.as_os_str() == "-" {
            true => std::io::read_to_string(std::io::stdin()),
            false => std::fs::read_to_string(file),
        };
        let unread =
            |reason: String| Error::Task(format!("cannot merge {}: {reason}", file.display()));
        let text = text.map_err(|error| unread(error.to_string()))?;
        shards.extend(Results::read(&text).map_err(|error| unread(error.to_string()))?);
    }
    Results::merge(shards).inspect(|results| warn(m, results.plan.warnings.clone()))
}

/// The options of the builtins.
#[derive(clap::Args)]
struct Options {
    #[arg(long)]
    learner: Option<Learner>,
    #[arg(long)]
    seed: Option<u64>,
    #[arg(long, value_parser = options::seconds)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    testing: Testing,
}

impl Options {
    /// The options in a list, with the protocol and a machine on which to declare their tasks.
    fn read(m: &mut Machine, list: Option<&Cell>) -> Result<(Options, Protocol, Machine), Stop> {
        let listed = args::list(m.term(list.copied().unwrap_or(Cell::NIL)))?;
        let mut options: Options = options::read(m, &listed)?;
        let Testing { fold_files, curve, .. } = &mut options.testing;
        for path in fold_files.iter_mut().chain(curve) {
            *path = resolve_path(m, &path.to_string_lossy());
        }
        options.testing.curve_files()?;
        let protocol = options.testing.protocol(options.seed.unwrap_or(0), options.time_limit);
        let mut fork = m.fork();
        options.seed.into_iter().for_each(|seed| fork.random().seed(seed));
        Ok((options, protocol, fork))
    }

    fn conclude(
        &self,
        m: &mut Machine,
        results: &Results,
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
    let (options, protocol, mut fork) = Options::read(m, args.first())?;
    let task = session::task(&mut fork)?;
    let method =
        options.testing.method(options.learner.unwrap_or_else(|| Learner::usual_for(&task)));
    let results =
        observed(m, |observer| evaluate::cross_validate(task, method, &protocol, observer))?;
    options.conclude(m, &results, args.get(1))
}

fn compare(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (options, protocol, fork) = Options::read(m, args.get(1))?;
    if options.learner.is_some() {
        return Err(refusal("the learners to compare go in the first argument"));
    }
    let listed: Vec<Stored> = args::list(m.term(args[0]))?.into_iter().map(Stored::new).collect();
    let each = listed.iter().map(|entry| contestant(fork.fork(), entry.term(), &options.testing));
    let contestants = each.collect::<Result<_, _>>()?;
    let results = observed(m, |observer| evaluate::compare(contestants, &protocol, observer))?;
    options.conclude(m, &results, args.get(2))
}

/// `Learner` or `Learner(Name=Value, ...)`
fn contestant(mut m: Machine, entry: Term<'_>, testing: &Testing) -> Result<Contestant, Stop> {
    let name = entry.functor().ok_or_else(|| Stop::expected("callable", entry))?.name;
    let learner = Learner::from_str(&name.as_str().replace('_', "-"), false)
        .map_err(|_| refusal(format!("{name} is not a learner")))?;
    let mut marks = Vec::new();
    for setting in entry.args() {
        marks.push(brief(m.program(), setting));
        let [name, value] = setting.matching(Atom::EQUALS).ok_or_else(|| {
            refusal(format!("{} is no setting: expected Name=Value", marks[marks.len() - 1]))
        })?;
        task::override_setting(&mut m, args::atom(name)?, value)?;
    }
    Ok(Contestant::new(session::task(&mut m)?, testing.method(learner), marks))
}

fn merge(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let names = args::cells(m.term(args[0]))?.into_iter();
    let files: Vec<PathBuf> = names.map(|name| path(m, name)).collect::<Result<_, _>>()?;
    let results = merge_files(m, &files)?;
    give(m, &results, args.get(1))
}

/// Unifies results with an argument, or prints them if there is none.
fn give(m: &mut Machine, results: &Results, to: Option<&Cell>) -> Result<bool, Stop> {
    warn(m, results.shortfall()?);
    match to {
        Some(&result) => Ok(m.unify_with(result, |heap| put_json(heap, &results.to_json()))),
        None => write_output(m, &results.to_string()).map(|()| true),
    }
}

/// An object is a list of `Key=Value`, and a string is an atom, as are `true`, `false` and `null`.
fn put_json(heap: &mut Heap, json: &Json) -> Cell {
    let items: Vec<Cell> = match json {
        Json::Number(number) => {
            let float = || Cell::float(number.as_f64().unwrap_or(f64::NAN));
            return number.as_i64().map_or_else(float, |int| heap.int(int));
        }
        Json::String(text) => return Atom::new(text).into(),
        Json::Null | Json::Bool(_) => return Atom::new(&json.to_string()).into(),
        Json::Array(items) => items.iter().map(|item| put_json(heap, item)).collect(),
        Json::Object(fields) => {
            let field = |(key, value): (&String, &Json)| {
                let sides = [Atom::new(key).into(), put_json(heap, value)];
                heap.compound(Atom::EQUALS, &sides)
            };
            fields.iter().map(field).collect()
        }
    };
    heap.list(&items)
}
