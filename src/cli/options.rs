//! The options of every command that loads a task.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use anyhow::{anyhow, bail};

use super::flags::choice;
use super::watchdog::Watchdog;
use super::{BAD_INPUT, INTERRUPTED};
use crate::api::Learner;
use crate::builtins::{self, describe, report};
use crate::engine::{Machine, Stop};
use crate::learn::{Deadline, derive_negatives};
use crate::model::Error;
use crate::options::{Choice, Parse};
use crate::syntax::{self, Diagnostic, Encoding};
use crate::task::settings::CoverLoop;
use crate::task::{self, Task, popper, sources};
use crate::term::{Atom, Stored};

/// What a shell reports for a process that a closed pipe ended before its work was done.
const CLOSED_PIPE: i32 = 141;

/// The help for a command's `TASK`.
pub const TASK: &str = "The stem that `import` wrote, or the files of Aleph (a stem, a .b file or one file), ACE (a stem or a .s file), Progol (one file) or Popper (a folder)";

/// A subcommand's work.
pub type CommandBody<'a> = dyn FnMut(&mut Machine) -> anyhow::Result<()> + 'a;

#[derive(clap::Args, Clone)]
pub struct TaskOptions {
    /// Change a setting, whatever the task's files say; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    pub settings: Vec<(String, String)>,

    /// Derive negative examples from the positives, up to a million
    #[arg(long, value_name = "HOW")]
    pub negatives: Option<NegativesSource>,

    /// Work on this many threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Keep coverage caches to this many megabytes [default: 1024]
    #[arg(long, value_name = "MB")]
    pub cache_memory: Option<usize>,

    /// Seed the random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Stop after this many seconds, and give the result so far
    #[arg(long, value_name = "SECONDS", value_parser = Duration::parse)]
    pub time_limit: Option<Duration>,

    /// Go on with what could be read, in spite of errors in the task's files
    #[arg(long)]
    pub keep_going: bool,

    /// Print one JSON object, and send all other output to standard error
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub files: FileOptions,
}

/// The values of the setting `derive_negatives`.
#[derive(clap::ValueEnum, Clone, Copy)]
pub enum NegativesSource {
    /// Every atom of the head's types that is not a positive is false
    #[value(alias = "closed_world")]
    ClosedWorld,
    /// Each input has one answer, so the answers of other inputs are wrong for it
    #[value(alias = "one_answer")]
    OneAnswer,
}

/// How Prolog files are read, and what they may do.
#[derive(clap::Args, Clone)]
pub struct FileOptions {
    /// Read the files in this encoding, such as latin1 or utf-16
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    pub encoding: Encoding,

    /// Let a task write outside its own folder, and over files that exist
    #[arg(long)]
    pub allow_writes: bool,
}

impl FileOptions {
    pub fn apply(&self, m: &mut Machine) {
        *m.state() = self.encoding;
        if self.allow_writes {
            builtins::allow_writes(m);
        }
    }
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().into(), value.into()))
        .ok_or("expected NAME=VALUE, such as noise=5")
}

/// The options of the commands that learn, which stand for settings.
#[derive(clap::Args, Clone)]
pub struct LearnerOptions {
    /// Keep auto to one rule set, weighted or not, or one tree; implies --learner auto
    #[arg(long)]
    readable: bool,

    /// Let optimal trade errors for literals, one for one; implies --learner optimal
    #[arg(long)]
    noisy: bool,

    /// How clauses are gathered into a theory [default: induce]
    #[arg(long = "loop", value_name = "LOOP", value_parser = choice::<CoverLoop>())]
    cover_loop: Option<CoverLoop>,
}

impl LearnerOptions {
    /// Changes the settings whose options are given.
    pub fn apply(&self, m: &mut Machine) -> anyhow::Result<()> {
        let readable = self.readable.then_some(("readable", "true"));
        let flags = readable.into_iter().chain(self.noisy.then_some(("noisy", "true")));
        let given = flags.chain(self.cover_loop.map(|it| ("cover_loop", it.name())));
        override_settings(m, given.map(|(name, value)| (name.into(), value.into())))
    }

    /// The learner that is named, or else the task's usual one.
    pub fn learner(&self, named: Option<Learner>, task: &Task) -> anyhow::Result<Learner> {
        let learner = named.unwrap_or_else(|| Learner::usual_for(task));
        if self.readable && !matches!(learner, Learner::Auto | Learner::Scorecard) {
            bail!("--readable restricts auto's choice, so it goes with no other --learner");
        }
        if self.noisy && learner != Learner::Optimal {
            bail!("--noisy sets the cost for optimal, so it goes with no other --learner");
        }
        Ok(learner)
    }
}

impl TaskOptions {
    /// Does a command's work under the time limit, reports its error, and gives the exit status.
    pub fn run(&self, m: &mut Machine, work: &mut CommandBody<'_>) -> i32 {
        let deadline = self.time_limit.map(|limit| Deadline::start(m.interrupt().clone(), limit));
        let _watchdog = self.time_limit.map(|_| Watchdog::patient(m));
        builtins::buffer_output(m);
        builtins::watch_input(m);
        if self.json {
            builtins::send_output_to_stderr(m);
        }
        let Err(error) = work(m) else {
            return 0;
        };
        let (message, status) = match error.downcast_ref() {
            Some(Error::Interrupted) if deadline.is_some_and(|deadline| deadline.has_passed()) => {
                ("the time limit passed before there was a result".into(), BAD_INPUT)
            }
            Some(Error::Interrupted) => return INTERRUPTED,
            Some(Error::Halt(0)) if builtins::is_output_closed(m) => return CLOSED_PIPE,
            // The library names a learner, and here a flag chooses it.
            _ => (format!("{error:#}").replace("use the learner ", "use --learner "), BAD_INPUT),
        };
        report(m, Diagnostic::error(None, message));
        status
    }

    /// Loads a task. An error in any of its files is an error.
    pub fn load(&self, m: &mut Machine, path: &Path) -> anyhow::Result<()> {
        self.load_with(m, path, &mut |m| task::load(m, path))
    }

    /// The same, with other code in the place of the task at `path`.
    pub fn load_with(
        &self,
        m: &mut Machine,
        path: &Path,
        load: &mut dyn FnMut(&mut Machine) -> Result<(), Stop>,
    ) -> anyhow::Result<()> {
        let negatives = self.negatives.map(|assumption| match assumption {
            NegativesSource::ClosedWorld => "closed_world".into(),
            NegativesSource::OneAnswer => "one_answer".into(),
        });
        let flags = [
            ("threads", self.threads.map(|it| it.to_string())),
            ("cache_memory", self.cache_memory.map(|it| it.to_string())),
            ("derive_negatives", negatives),
        ];
        let flags = flags.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        override_settings(m, self.settings.iter().cloned().chain(flags))?;
        m.random().seed(self.seed);
        self.files.apply(m);
        let bias = popper::folder(path).map(|folder| folder.join(popper::BIAS));
        builtins::confine_beside(m, bias.as_deref().unwrap_or(path));
        builtins::set_directive_budget(m, Some(sources::DIRECTIVE_BUDGET));
        let _watchdog = Watchdog::prompt(m);
        load(m).map_err(|stop| Error::of(m, stop))?;
        let errors = builtins::printed_errors(m);
        if errors > 0 && !self.keep_going {
            bail!("stopped by {errors} error(s) above; --keep-going goes on with the rest");
        }
        derive_negatives(m)?;
        Ok(())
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
