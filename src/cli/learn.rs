//! `hornbeam learn TASK`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::bail;
use serde_json::json;

use super::flags::choice;
use super::options::{LearnerOptions, TASK, TaskOptions};
use super::output::{check_outputs, print_result, save};
use crate::api::{self, Learner};
use crate::builtins::{is_stream, report, warn};
use crate::commands::observed;
use crate::engine::{Machine, Stop};
use crate::model::{data, model_file};
use crate::task::settings::WhyNot;
use crate::task::{Task, aleph, sources};

/// Learn a model from a task: a scorecard, rules, a tree or a program
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hornbeam learn churn -o model.pl --html report.html\n  hornbeam learn examples/trains/trains --set clauselength=5 -o trains.pl"
)]
pub struct LearnCommand {
    #[arg(help = TASK)]
    task: PathBuf,

    /// Save the model to this file
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Show a model over tables as clauses, and not in the tables' words
    #[arg(long)]
    prolog: bool,

    /// Write a report with the rules and their scores on held-out examples: those of --test, or else five folds
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Draw the tree in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Test the model on STEM.f and STEM.n, on STEM.kb, or on tables; repeat it for each CSV file
    #[arg(long, value_name = "STEM")]
    test: Vec<PathBuf>,

    /// The learner [default: scorecard for imported tables, tree for an ACE task, optimal for Popper's, else rules]
    #[arg(long, value_parser = choice::<Learner>())]
    learner: Option<Learner>,

    /// Also list this many clauses on which matching was hardest; learns on one thread
    #[arg(long, value_name = "COUNT", help_heading = "For research")]
    hardest: Option<NonZeroUsize>,

    /// Look longer for the settings that kept positives from getting a rule
    #[arg(long)]
    why_not: bool,

    /// Also list the clauses that scored as well as each rule
    #[arg(long)]
    ties: bool,

    #[command(flatten)]
    choice: LearnerOptions,

    #[command(flatten)]
    options: TaskOptions,
}

impl LearnCommand {
    /// Learns and reports. Gives the exit status.
    pub fn run(&self, m: &mut Machine) -> i32 {
        self.options.run(m, &mut |m| self.learn(m))
    }

    fn learn(&self, m: &mut Machine) -> anyhow::Result<()> {
        let started = Instant::now();
        let (mut task, test) = self.load(m)?;
        let learner = self.choice.learner(self.learner, &task)?;
        if self.svg.is_some() && learner != Learner::Tree {
            bail!("--svg draws a tree, so it needs --learner tree");
        }
        self.ask_why(&mut task, learner)?;
        let learnt =
            observed(m, |observer| api::fit(&task, learner.algorithm(), test.as_ref(), observer))?;
        let text = if self.options.json {
            let mut result = crate::report::json(&learnt, &task);
            result["seconds"] = json!(started.elapsed().as_secs_f64());
            format!("{result:#}\n")
        } else if self.prolog {
            crate::report::prolog(&learnt, &task)
        } else {
            crate::report::text(&learnt, &task)
        };
        // Whoever presses Ctrl-C does not mean to lose the finished model of an earlier run.
        let mut place = |path: &PathBuf| {
            if !learnt.interrupted || learnt.timed_out || !path.exists() || is_stream(path) {
                return path.clone();
            }
            let partial = path.with_added_extension("partial");
            warn(m, [format!("{} is kept; this one is in {}", path.display(), partial.display())]);
            partial
        };
        let [output, svg, html] = self.outputs().map(|path| path.as_ref().map(&mut place));
        let saved = [
            output.map(|path| save(&path, &model_file(&learnt.model, &task, Some(&path)))),
            svg.map(|path| save(&path, &learnt.model.trees()[0].to_svg())),
        ];
        print_result(m, &text)?;
        learnt.advice.iter().for_each(|advice| report(m, advice.clone()));
        saved.into_iter().flatten().collect::<anyhow::Result<()>>()?;
        let Some(path) = html else { return Ok(()) };
        let name = self.task.file_stem().unwrap_or_default().to_string_lossy();
        let page = observed(m, |observer| {
            api::page(&learnt, &name, (&task, learner.algorithm()), test.as_ref(), observer)
        })?;
        save(&path, &page)
    }

    fn outputs(&self) -> [&Option<PathBuf>; 3] {
        [&self.output, &self.svg, &self.html]
    }

    /// Turns `--why-not`, `--ties` and `--hardest` into settings.
    fn ask_why(&self, task: &mut Task, learner: Learner) -> anyhow::Result<()> {
        let has_theory = learner.algorithm().covers_positives() && !task.is_labelled();
        if self.why_not && !has_theory {
            bail!(
                "--why-not is for rules learnt from positives and negatives, by rules, foil, beam or genetic"
            );
        }
        if self.ties && !(has_theory && learner == Learner::Rules) {
            bail!("--ties is for rules learnt from positives and negatives, by --learner rules");
        }
        let settings = &mut task.settings;
        settings.rules.ties |= self.ties;
        settings.hardest = self.hardest.map(usize::from).or(settings.hardest);
        // More searches would add to the hardest clauses.
        let usual = (has_theory && settings.hardest.is_none()).then_some(WhyNot::Brief);
        settings.rules.why_not =
            self.why_not.then_some(WhyNot::Full).or(settings.rules.why_not).or(usual);
        Ok(())
    }

    fn load(&self, m: &mut Machine) -> anyhow::Result<(Task, Option<Task>)> {
        self.choice.apply(m)?;
        let mut test = None;
        self.options.load_with(m, &self.task, &mut |m| {
            crate::task::load(m, &self.task)?;
            self.test_task(m).map(|read| test = read)
        })?;
        let inputs = [sources::input_files(m), self.test.clone()].concat();
        check_outputs(self.outputs().into_iter().flatten(), &inputs, m.program())?;
        let task = Task::declared_on(m);
        if task.examples.positives.is_empty() {
            bail!("{} has no positive examples to learn from", self.task.display());
        }
        Ok((task, test))
    }

    fn test_task(&self, m: &mut Machine) -> Result<Option<Task>, Stop> {
        if self.test.is_empty() {
            let examples = aleph::test_examples(m);
            return Ok(examples.map(|examples| Task { examples, ..Task::declared_on(m) }));
        }
        let form = data::ExampleFormat {
            predicates: Task::declared_on(m).targets(),
            ..Default::default()
        };
        data::read(m, &self.test, &form).map(Some)
    }
}
