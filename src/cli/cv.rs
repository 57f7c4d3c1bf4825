//! `hornbeam cv TASK`, and what `hornbeam compare` has in common with it.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::ensure;

use super::flags::{Flags, choice};
use super::options::{LearnerOptions, TASK, TaskOptions};
use super::output::{check_outputs, print_result, save};
use crate::api::{Learner, TestingOptions, merge_files};
use crate::builtins::warn;
use crate::commands::observed;
use crate::engine::Machine;
use crate::evaluate::{self, ComparedLearner, CvResults, Observer, Protocol};
use crate::model::Error;
use crate::task::{Task, sources};

/// Estimate how well a learner does on new examples, by cross-validation
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hornbeam cv examples/trains/trains --learner tree --folds 5\n  \
    hornbeam cv amine --fold-files folds/amine\n  \
    hornbeam cv amine --hold-out drug --repeats 3\n  \
    parallel hornbeam cv amine --shard {}/4 ::: 1 2 3 4 | hornbeam cv --merge -"
)]
pub struct CvCommand {
    #[arg(help = TASK, required_unless_present = "merge")]
    task: Option<PathBuf>,

    /// The learner [default: scorecard for imported tables, tree for an ACE task, optimal for Popper's, else rules]
    #[arg(long, conflicts_with = "merge", value_parser = choice::<Learner>())]
    learner: Option<Learner>,

    #[command(flatten)]
    evaluation: EvaluationOptions,
}

impl CvCommand {
    /// Cross-validates and reports. Gives the exit status.
    pub fn run(&self, m: &mut Machine) -> i32 {
        let EvaluationOptions { options, choice, .. } = &self.evaluation;
        let load = |m: &mut Machine| {
            choice.apply(m)?;
            options.load(m, self.task.as_ref().expect("it is required"))?;
            let task = Task::declared_on(m);
            let learner = choice.learner(self.learner, &task)?;
            Ok(vec![ComparedLearner::new(task, learner.algorithm(), [])])
        };
        self.evaluation.run(m, &load, |mut only, protocol, observer| {
            let ComparedLearner { task, algorithm, .. } = only.swap_remove(0);
            evaluate::cross_validate(task, algorithm, protocol, observer)
        })
    }
}

/// The options of `cv` and `compare` alike.
#[derive(clap::Args)]
pub struct EvaluationOptions {
    /// Report on what every --shard printed into these files, or into - for the standard input
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = [
        "task", "folds", "fold-files", "repeats", "hold-out", "samples", "sample-size", "positive", "shard",
        "split-at", "horizon", "shuffle", "cover_loop", "settings", "seed",
    ])]
    merge: Vec<PathBuf>,

    #[command(flatten)]
    pub choice: LearnerOptions,

    #[command(flatten)]
    pub options: TaskOptions,

    #[command(flatten, next_help_heading = "Protocol")]
    testing: Flags<TestingOptions>,
}

impl EvaluationOptions {
    /// Loads the learners, tests them and reports, or merges shards. Gives the exit status.
    pub fn run(
        &self,
        m: &mut Machine,
        load: &dyn Fn(&mut Machine) -> anyhow::Result<Vec<ComparedLearner>>,
        test: fn(Vec<ComparedLearner>, &Protocol, &mut Observer<'_>) -> Result<CvResults, Error>,
    ) -> i32 {
        let (started, mut contestants) = (Instant::now(), Vec::new());
        // What a task writes must not mix with a shard's JSON.
        let is_shard = self.testing.shard.is_some();
        let options = TaskOptions { json: self.options.json || is_shard, ..self.options.clone() };
        let status = options.run(m, &mut |m| {
            contestants = if self.merge.is_empty() { load(m)? } else { Vec::new() };
            let tasks =
                contestants.iter().map(|it| sources::input_files(&mut it.task.background.fork()));
            let inputs: Vec<PathBuf> = tasks.flatten().chain(self.merge.clone()).collect();
            let programs = contestants.iter().map(|it| it.task.background.program());
            let files = self.testing.curve_files()?;
            let check = |program| check_outputs(files.iter().map(|it| &it.0), &inputs, program);
            programs.chain([m.program()]).try_for_each(check)
        });
        if status != 0 {
            return status;
        }
        // The experiment shares out the rest of the time itself.
        let left = options.time_limit.map(|limit| limit.saturating_sub(started.elapsed()));
        let protocol = self.testing.protocol(options.seed, left);
        TaskOptions { time_limit: None, ..options }.run(m, &mut |m| {
            let results = match self.merge.is_empty() {
                true => observed(m, |observer| {
                    test(std::mem::take(&mut contestants), &protocol, observer)
                })?,
                false => merge_files(m, &self.merge)?,
            };
            self.report(m, &results)
        })
    }

    fn report(&self, m: &mut Machine, results: &CvResults) -> anyhow::Result<()> {
        let files = self.testing.curve_files()?;
        ensure!(
            files.is_empty() || results.has_curve(),
            "a learning curve needs samples, not folds"
        );
        // With no model there is no curve to replace an earlier one.
        let shortfall = results.shortfall();
        let files = files.iter().filter(|_| shortfall.is_ok());
        let saved: Vec<_> = files.map(|(path, text)| save(path, &text(results))).collect();
        match self.options.json && !results.is_shard() {
            true => print_result(m, &format!("{:#}\n", results.to_json()))?,
            false => print_result(m, &results.to_string())?,
        }
        warn(m, shortfall?);
        saved.into_iter().collect()
    }
}
