//! `hornbeam learn TASK`

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use serde_json::json;

use super::outcome::Outcome;
use super::{BAD_INPUT, INTERRUPTED};
use crate::builtins::{self, describe, report};
use crate::engine::{Machine, Stop};
use crate::learn::rules::CoverLoop;
use crate::learn::{Deadline, Learner, Method};
use crate::model::{self, Error, Proving};
use crate::syntax::{self, Diagnostic};
use crate::task::{self, Examples, Sign, Task, ace, aleph};
use crate::term::{Atom, Stored};

/// Learn rules or a tree from a task
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hornbeam learn examples/trains/trains --set clauselength=5 -o trains.pl"
)]
pub struct Learn {
    /// An Aleph task's stem, its .b file or a one-file task; or an ACE task's stem or .s file
    task: PathBuf,

    /// Save the model to this file
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Draw the tree in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Test the model on STEM.f and STEM.n, or on STEM.kb
    #[arg(long, value_name = "STEM")]
    test: Option<PathBuf>,

    /// Change a setting, whatever the task's files say; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    settings: Vec<(String, String)>,

    /// The learner [default: rules for an Aleph task, tree for an ACE one]
    #[arg(long)]
    learner: Option<Learner>,

    /// How clauses are gathered into a theory
    #[arg(long = "loop", value_name = "LOOP", default_value = "induce")]
    cover_loop: CoverLoop,

    /// Learn on this many threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,

    /// Keep coverage caches to this many megabytes [default: 1024]
    #[arg(long, value_name = "MB")]
    cache_memory: Option<usize>,

    /// Seed the random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Stop after this many seconds, and give the theory so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,

    /// Also list this many clauses on which matching was hardest; learns on one thread
    #[arg(long, value_name = "COUNT")]
    hardest: Option<std::num::NonZeroUsize>,

    /// Learn from what could be read, in spite of errors in the task's files
    #[arg(long)]
    keep_going: bool,

    /// Print one JSON object, and send all other output to standard error
    #[arg(long)]
    json: bool,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().into(), value.into()))
        .ok_or("expected NAME=VALUE, such as noise=5")
}

pub fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Learn {
    /// Learns and reports. Gives the exit status.
    pub fn run(&self, m: &mut Machine) -> i32 {
        let deadline = self.time_limit.map(|limit| Deadline::start(m.interrupt().clone(), limit));
        let Err(error) = self.learn(m, deadline.as_ref()) else {
            return 0;
        };
        let (message, status) = match error.downcast_ref() {
            Some(Error::Interrupted) if deadline.is_some_and(|deadline| deadline.has_passed()) => {
                ("the time limit passed before there was a result".into(), BAD_INPUT)
            }
            Some(Error::Interrupted) => return INTERRUPTED,
            _ => (format!("{error:#}"), BAD_INPUT),
        };
        report(m, Diagnostic::error(None, message));
        status
    }

    fn learn(&self, m: &mut Machine, deadline: Option<&Deadline>) -> anyhow::Result<()> {
        let started = Instant::now();
        builtins::buffer_output(m);
        if self.json {
            builtins::send_output_to_stderr(m);
        }
        let (task, test) = self.load(m)?;
        let learner = self.learner.unwrap_or_else(|| Learner::usual_for(&task));
        if self.svg.is_some() && learner != Learner::Tree {
            bail!("--svg draws a tree, so it needs --learner tree");
        }
        let (method, mut proving) =
            (Method { learner, cover_loop: self.cover_loop }, Proving::new(&task));
        let hardest = self.hardest.map(|count| proving.note_hardest(count.get()));
        let outcome = Outcome::new(&task, method, test.as_ref(), &mut proving);
        proving.into_warnings().into_iter().for_each(|warning| report(m, warning));
        let outcome = outcome?;
        let (stopped, why) = match deadline.is_some_and(Deadline::has_passed) {
            _ if !outcome.is_interrupted() => ("finished", None),
            true => ("time-limit", Some("the time limit passed")),
            false => ("interrupted", Some("learning was interrupted")),
        };
        let hardest = hardest.map(|hardest| super::hardest::Listing::new(&hardest, &task));
        let text = if self.json {
            let mut result = outcome.to_json(&task);
            result["stopped"] = json!(stopped);
            result["seconds"] = json!(started.elapsed().as_secs_f64());
            hardest.iter().for_each(|hardest| result["hardest"] = json!(hardest));
            format!("{result:#}\n")
        } else {
            outcome.report(&task) + &hardest.map(|hardest| hardest.to_string()).unwrap_or_default()
        };
        let saved = [
            self.output.as_ref().map(|path| save(path, &outcome.model_file(&task))),
            self.svg.as_ref().and_then(|path| Some(save(path, &outcome.drawing()?))),
        ];
        print_result(m, &text)?;
        if let Some(why) = why {
            let model = if learner == Learner::Tree { "tree" } else { "theory" };
            report(m, Diagnostic::warning(None, format!("{why}, so this is the {model} so far")));
        }
        saved.into_iter().flatten().collect()
    }

    fn load(&self, m: &mut Machine) -> anyhow::Result<(Task, Option<Task>)> {
        self.override_settings(m)?;
        m.random().seed(self.seed);
        let folder =
            self.task.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
        let siblings = ["f", "n", "kb", "bg"].map(|extension| {
            [self.task.with_extension(extension), self.task.with_added_extension(extension)]
        });
        builtins::confine_writes(m, folder, siblings.as_flattened());
        builtins::set_directive_budget(m, Some(aleph::DIRECTIVE_BUDGET));
        let stopped = |stop| match stop {
            Stop::Halt(status) => Error::Halt(status),
            _ => Error::Interrupted,
        };
        task::load(m, &self.task).map_err(stopped)?;
        let test = self.test_task(m).map_err(stopped)?;
        let (errors, inputs) = (builtins::printed_errors(m), aleph::input_files(m));
        if errors > 0 && !self.keep_going {
            bail!(
                "nothing was learnt, because of {errors} error(s) above; --keep-going learns from the rest"
            );
        }
        self.output.iter().chain(&self.svg).try_for_each(|path| check_output(path, &inputs))?;
        if self.svg.is_some() && self.svg == self.output {
            bail!("the model and its drawing need a file each");
        }
        builtins::confine_writes(m, folder, &inputs);
        let task = Task::declared_on(m);
        if task.examples.positives.is_empty() {
            bail!("{} has no positive examples to learn from", self.task.display());
        }
        Ok((task, test))
    }

    fn override_settings(&self, m: &mut Machine) -> anyhow::Result<()> {
        let options =
            [("threads", self.threads.map(usize::from)), ("cache_memory", self.cache_memory)];
        let options = options
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_string())));
        override_settings(m, self.settings.iter().cloned().chain(options))
    }

    fn test_task(&self, m: &mut Machine) -> Result<Option<Task>, Stop> {
        let examples = match &self.test {
            None => aleph::test_examples(m),
            Some(stem) if ace::stem(&self.task).is_some() => {
                let is_whole = stem.extension().is_some_and(|extension| extension == "kb");
                return ace::test_task(
                    m,
                    &if is_whole { stem.clone() } else { stem.with_added_extension("kb") },
                );
            }
            Some(stem) => {
                let mut examples = Examples::default();
                aleph::read(
                    m,
                    &mut examples,
                    &stem.with_added_extension("f"),
                    Sign::Positive,
                    true,
                );
                aleph::read(
                    m,
                    &mut examples,
                    &stem.with_added_extension("n"),
                    Sign::Negative,
                    false,
                );
                Some(examples)
            }
        };
        Ok(examples.map(|examples| Task { examples, ..Task::declared_on(m) }))
    }
}

/// Applies `--set`.
pub fn override_settings(
    m: &mut Machine,
    settings: impl Iterator<Item = (String, String)>,
) -> anyhow::Result<()> {
    for (name, text) in settings {
        // A file name need not be quoted for Prolog as well as for the shell.
        let as_atom = Stored::build(|_| Atom::new(&text).into());
        let as_term =
            syntax::parse(&text, m.program().ops()).ok().filter(|term| term.term().is_ground());
        let name = Atom::new(&name);
        let set = as_term.map(|term| task::override_setting(m, name, term.term()));
        if !matches!(set, Some(Ok(()))) {
            let again = task::override_setting(m, name, as_atom.term());
            again
                .or_else(|stop| set.unwrap_or(Err(stop)))
                .map_err(|stop| anyhow!("--set: {}", describe(m, &stop)))?;
        }
    }
    Ok(())
}

fn save(path: &Path, text: &str) -> anyhow::Result<()> {
    model::replace_file(path, text).with_context(|| format!("cannot write {}", path.display()))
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

/// Refuses, before the work is done, a model file that could not or must not be written.
fn check_output(output: &Path, inputs: &[PathBuf]) -> anyhow::Result<()> {
    if inputs.iter().any(|input| same_file::is_same_file(input, output).unwrap_or(false)) {
        bail!(
            "{} is one of the task's own files, so the model is not written over it",
            output.display()
        );
    }
    let folder = std::path::absolute(output)?.parent().is_some_and(Path::is_dir);
    if !folder || output.is_dir() {
        bail!("cannot write {}: expected a file in a folder that exists", output.display());
    }
    Ok(())
}
