//! `hornbeam learn TASK`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::bail;
use itertools::Itertools;
use serde_json::json;

use super::options::{Options, Readable, TASK};
use super::outcome::{Learning, Outcome};
use super::output::{check_output, print_result, save};
use crate::builtins::report;
use crate::check;
use crate::engine::{Machine, Stop};
use crate::learn::rules::CoverLoop;
use crate::learn::{Deadline, Learner, Method};
use crate::model::{Proving, data, model_file};
use crate::syntax::Diagnostic;
use crate::task::settings::WhyNot;
use crate::task::{Task, aleph, sources};

/// Learn rules or a tree from a task
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hornbeam learn examples/trains/trains --set clauselength=5 -o trains.pl"
)]
pub struct Learn {
    #[arg(help = TASK)]
    task: PathBuf,

    /// Save the model to this file
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Draw the tree in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Test the model on STEM.f and STEM.n, on STEM.kb, or on tables; repeat it for each CSV file
    #[arg(long, value_name = "STEM")]
    test: Vec<PathBuf>,

    /// The learner [default: tree for an ACE task or a table of many classes or numbers, else rules]
    #[arg(long)]
    learner: Option<Learner>,

    /// How clauses are gathered into a theory
    #[arg(long = "loop", value_name = "LOOP", default_value = "induce")]
    cover_loop: CoverLoop,

    /// Also list this many clauses on which matching was hardest; learns on one thread
    #[arg(long, value_name = "COUNT")]
    hardest: Option<std::num::NonZeroUsize>,

    /// Look longer for the settings that kept positives from getting a rule
    #[arg(long)]
    why_not: bool,

    /// Also list the clauses that scored as well as each rule
    #[arg(long)]
    ties: bool,

    #[command(flatten)]
    readable: Readable,

    #[command(flatten)]
    options: Options,
}

impl Learn {
    /// Learns and reports. Gives the exit status.
    pub fn run(&self, m: &mut Machine) -> i32 {
        self.options.run(m, |m, deadline| self.learn(m, deadline))
    }

    fn learn(&self, m: &mut Machine, deadline: Option<&Deadline>) -> anyhow::Result<()> {
        let started = Instant::now();
        let (mut task, test) = self.load(m)?;
        let learner = self.readable.learner(self.learner, &task)?;
        if self.svg.is_some() && learner != Learner::Tree {
            bail!("--svg draws a tree, so it needs --learner tree");
        }
        check::warnings(&task, learner).into_iter().for_each(|warning| report(m, warning));
        self.ask_why(&mut task, learner)?;
        let (method, mut proving) =
            (Method { learner, cover_loop: self.cover_loop }, Proving::new(&task));
        let hardest = self.hardest.map(|count| proving.note_hardest(count.get()));
        let outcome = Outcome::new(&task, method, test.as_ref(), &mut proving);
        let cut_short = proving.cut_short();
        proving.into_warnings().into_iter().for_each(|warning| report(m, warning));
        let outcome = outcome?;
        test.iter().flat_map(|test| outcome.model.drift(test)).for_each(|it| report(m, it));
        let (stopped, why) = match deadline.is_some_and(Deadline::has_passed) {
            _ if outcome.is_cut_short && !outcome.is_interrupted => {
                ("time-limit", Some("time ran out"))
            }
            _ if !outcome.is_interrupted && !outcome.is_untested => ("finished", None),
            true => ("time-limit", Some("the time limit passed")),
            false => ("interrupted", Some("learning was interrupted")),
        };
        let hardest = hardest.map(|hardest| super::hardest::Listing::new(&hardest, &task));
        let text = if self.options.json {
            let mut result = outcome.to_json(&task);
            result["cut_short"] = json!(cut_short);
            result["stopped"] = json!(stopped);
            result["seconds"] = json!(started.elapsed().as_secs_f64());
            hardest.iter().for_each(|hardest| result["hardest"] = json!(hardest));
            format!("{result:#}\n")
        } else {
            outcome.report(&task)
                + &cut_short.iter().join("")
                + &hardest.map(|hardest| hardest.to_string()).unwrap_or_default()
        };
        // Whoever presses Ctrl-C does not mean to lose the finished model of an earlier run.
        let mut place = |path: &PathBuf| match stopped == "interrupted"
            && outcome.is_interrupted
            && path.is_file()
        {
            true => {
                let partial = path.with_added_extension("partial");
                let text =
                    format!("{} is kept; this one is in {}", path.display(), partial.display());
                report(m, Diagnostic::warning(None, text));
                partial
            }
            false => path.clone(),
        };
        let [output, svg] = [&self.output, &self.svg].map(|path| path.as_ref().map(&mut place));
        let saved = [
            output.map(|path| save(&path, &model_file(&outcome.model, &task, Some(&path)))),
            svg.and_then(|path| Some(save(&path, &outcome.drawing()?))),
        ];
        print_result(m, &text)?;
        if let Learning::Rules(run) = &outcome.learning
            && learner.covers_positives()
        {
            check::advice(&task, &run.learnt).into_iter().for_each(|advice| report(m, advice));
        }
        if outcome.is_untested {
            report(
                m,
                Diagnostic::warning(None, "the run was stopped before the test set was scored"),
            );
        }
        if let Some(why) = why.filter(|_| outcome.is_interrupted || outcome.is_cut_short) {
            let model = match learner {
                Learner::Tree => "tree",
                _ if learner == Learner::Auto || learner.kind().is_some() => "model",
                _ => "theory",
            };
            report(m, Diagnostic::warning(None, format!("{why}, so this is the {model} so far")));
        }
        saved.into_iter().flatten().collect()
    }

    /// Turns `--why-not` and `--ties` into settings.
    fn ask_why(&self, task: &mut Task, learner: Learner) -> anyhow::Result<()> {
        let has_theory = learner.covers_positives() && !task.is_labelled();
        if self.why_not && !has_theory {
            bail!(
                "--why-not is for rules learnt from positives and negatives, by rules, foil, beam or genetic"
            );
        }
        if self.ties && !(has_theory && learner == Learner::Rules) {
            bail!("--ties is for rules learnt from positives and negatives, by --learner rules");
        }
        let settings = &mut task.settings;
        settings.ties |= self.ties;
        // More searches would add to the hardest clauses.
        let usual = (has_theory && self.hardest.is_none()).then_some(WhyNot::Brief);
        settings.why_not = self.why_not.then_some(WhyNot::Full).or(settings.why_not).or(usual);
        Ok(())
    }

    fn load(&self, m: &mut Machine) -> anyhow::Result<(Task, Option<Task>)> {
        self.readable.apply(m)?;
        let test = self.options.load(m, &self.task, |m| self.test_task(m))?;
        let inputs = [sources::input_files(m), self.test.clone()].concat();
        self.output
            .iter()
            .chain(&self.svg)
            .try_for_each(|path| check_output(path, &inputs, m.program()))?;
        if self.svg.is_some() && self.svg == self.output {
            bail!("the model and its drawing need a file each");
        }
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
        let form = data::Form { predicates: Task::declared_on(m).targets(), ..Default::default() };
        data::read(m, &self.test, &form).map(Some)
    }
}
