//! A whole run of the rule learner, as `induce/0` and `hornbeam learn` both make it.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::printer::Printer;
use super::record::{self, Recorder};
use super::trace::Tracer;
use crate::learn::rules::{Event, Learnt, Watcher};
use crate::learn::{Learner, score_in_time};
use crate::model::{Confusion, Error, Layout, Proving};
use crate::syntax::format_float;
use crate::task::settings::{Evalfn, Search, TreeType};
use crate::task::{Examples, Task};

/// A theory, with everything that its report shows.
pub struct Run {
    /// The theory, and how it does on the training examples.
    pub learnt: Learnt,
    /// How it does on the test examples, if there are any.
    pub test: Option<Confusion>,
    /// How long it took.
    pub time: Duration,
    /// The rules and their covers, as the task has them shown.
    rules: String,
    matrices: String,
}

impl Run {
    /// Tests a theory whose learning began at `started`, and writes the logs that the task asks for.
    pub fn tested(
        task: &Task,
        mut learnt: Learnt,
        test: Option<&Examples>,
        proving: &mut Proving,
        started: Instant,
    ) -> Result<Run, Error> {
        let Learnt { theory, interrupted, .. } = &mut learnt;
        let assess = |all| score_in_time(task, interrupted, |it| theory.assess(it, all, proving));
        let test = test.map(assess).transpose()?.flatten();
        Ok(Run::new(task, learnt, test.map(|test| test.confusion), started))
    }

    /// Likewise, for a theory that has been tested already.
    pub fn new(task: &Task, learnt: Learnt, test: Option<Confusion>, started: Instant) -> Run {
        let (mut printer, time) = (Printer::new(task), started.elapsed());
        let is_listing = task.settings.search == Search::AssociationRules;
        let good = if is_listing { printer.good(&learnt.extras.good) } else { String::new() };
        let rules = printer.theory(&learnt.theory, &learnt.training, learnt.extras.random.as_ref());
        let mut matrices = performance(task, learnt.training.confusion, test);
        if learnt.interrupted && !learnt.training.is_known() {
            matrices.insert_str(0, "\n[Training set summary] [not worked out in time]");
        }
        let run = Run { learnt, test, time, rules: good + &rules, matrices };
        record::good_clauses(task, &run.learnt.extras.good);
        record::closing(task, || run.report());
        run
    }

    /// Aleph's closing report.
    pub fn report(&self) -> String {
        let nodes = self.learnt.nodes;
        format!(
            "{}{}[time taken] [{}]\n[total clauses constructed] [{nodes}]\n",
            self.rules,
            self.matrices,
            format_float(self.time.as_secs_f64()),
        )
    }
}

/// The matrices that follow a theory, unless it predicts numbers.
pub(super) fn performance(task: &Task, training: Confusion, test: Option<Confusion>) -> String {
    if task.settings.evalfn == Evalfn::Spread
        || task.settings.tree_type == Some(TreeType::Regression)
    {
        return "\n".into();
    }
    let test = test.map(|confusion| Layout::performance("Test", confusion)).unwrap_or_default();
    format!("\n{}{test}", Layout::performance("Training", training))
}

/// Runs a learner, with a trace if the task asks for one and otherwise a progress bar.
pub fn watched<T>(task: &Task, learner: Learner, learn: impl FnOnce(&mut Watcher<'_>) -> T) -> T {
    let positives = task.examples.positives.len();
    let mut tracer = (task.settings.verbosity > 0).then(|| Tracer::new(task));
    let bar = (tracer.is_none() && std::io::stderr().is_terminal())
        .then(|| progress_bar(positives, progress(learner, (0, positives), 0)));
    let mut recorder = Recorder::new(task);
    learn(&mut |event| {
        if let (Some(bar), Event::Progress { left, rules }) = (&bar, &event) {
            bar.set_message(progress(learner, (positives - left, positives), *rules));
            bar.set_position((positives - left) as u64);
        }
        tracer.iter_mut().for_each(|tracer| tracer.show(&event));
        recorder.iter_mut().for_each(|recorder| recorder.note(&event));
    })
}

/// How far a learner has come. Only one that covers positives really counts them.
fn progress(learner: Learner, (done, all): (usize, usize), size: usize) -> String {
    let share = 100 * done / all.max(1);
    match learner {
        _ if learner.covers_positives() => format!("{done}/{all} positives, rules: {size}"),
        Learner::Tree | Learner::AlephTree => format!("{share}%, leaves: {size}"),
        _ => format!("{share}%"),
    }
}

/// A bar of this length, with a message.
pub(super) fn progress_bar(length: usize, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} [{bar:30}] {msg} ({elapsed})");
    let bar =
        ProgressBar::new(length as u64).with_message(message).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is well formed").progress_chars("=> "));
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}
