//! Models made of many tests: forests, boosted trees, and rule sets chosen from a pool.
//!
//! All of them draw on one catalogue of tests with their covers, which knows no labels. Each run
//! has its own `stock` of those, and scores them by `gain`. `boost` and `forest` `grow` trees from
//! it. `mdl` and `weighted` fill a `pool` of rules, and choose among them by description length.

mod assembly;
mod boost;
mod forest;
mod gain;
mod grow;
mod lesson;
mod list;
mod listed;
mod mdl;
mod pool;
mod stock;
mod weighted;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::Learnt;
use super::rules::{self, Event, Watcher};
use super::tree::catalogue::Catalogue;
use super::tree::{self, Grower, Sample};
use crate::cover::Fault;
use crate::engine::Stop;
use crate::model::{Dataset, Error, Labels, Proving, Theory};
use crate::task::{Examples, Settings, Task};
pub use lesson::Aims;
use lesson::Lesson;
use list::Classes;
use pool::Pool;
use stock::Stock;

type Outcome<T> = Result<T, Box<Fault>>;

/// One of the learners here.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// A random forest.
    Forest,
    /// Gradient-boosted trees.
    Boost,
    /// A theory or a list of rules, chosen by description length.
    Mdl,
    /// Weighted rules.
    Weighted,
}

/// One model to learn.
#[derive(Clone, Copy)]
pub struct Job<'j> {
    /// The learner.
    pub kind: Kind,
    /// Its settings. Those that say which tests there are come from the task instead.
    pub settings: &'j Settings,
    /// Its training examples, in order.
    pub examples: &'j [u32],
}

/// Learns a model from all of a task's examples.
pub fn induce(
    task: &Task,
    kind: Kind,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let data = tree::dataset(task)?;
    let job = Job { kind, settings: &task.settings, examples: &data.all() };
    Ok(induce_each(task, &data, &[job], proving, watcher)?.swap_remove(0))
}

/// Learns a model for each job. They run side by side, and share all the work that needs no labels.
///
/// No job sees a label outside its examples. But tests are listed on all the examples, so a model may
/// differ from that of a task with only those. An interrupt leaves each job with its model so far.
pub fn induce_each(
    task: &Task,
    data: &Dataset,
    jobs: &[Job<'_>],
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Vec<Learnt>, Error> {
    let (language, positives) =
        (task.language().map_err(Error::Task)?, task.examples.positives.len());
    let watcher = Mutex::new(watcher);
    let progress = |rules: usize, most: usize| {
        watcher.lock()(Event::Progress {
            left: positives - positives * rules / most.max(1),
            rules,
        });
    };
    let lesson = |job| {
        check(job, &data.labels)?;
        Ok((job.kind, Lesson::new(task, (&language.target, &data.labels), job, &progress)?))
    };
    let lessons: Vec<(Kind, Lesson<'_>)> = jobs.iter().map(lesson).collect::<Result<_, Error>>()?;
    let is_declared = task.bias.language.is_some();
    let drafts = proving.run(&task.background, |prover| {
        let (mut grower, mut drafts) = (Grower::new(task, &language, data, prover), Vec::new());
        // Thresholds come from the labels, so only jobs on the same examples can share tests with them.
        for alike in
            lessons.chunk_by(|a, b| language.discretized.is_empty() || a.1.examples == b.1.examples)
        {
            let sample = Sample { examples: alike[0].1.examples.to_vec(), ..Sample::default() };
            let work = |catalogue: &Catalogue<'_>| run_each(catalogue, is_declared, alike);
            drafts.extend(grower.with_catalogue((&data.labels, &sample), work)??);
        }
        Ok(drafts)
    })?;
    let finish = |(draft, job): (Draft, &Job<'_>)| match draft {
        Draft::Whole(learnt) => Ok(learnt),
        Draft::Theory { theory, nodes, interrupted } => {
            assessed(task, job.examples, (theory, nodes, interrupted), proving).map(Learnt::Rules)
        }
    };
    if drafts.iter().any(Draft::is_interrupted) {
        task.background.interrupt().clear();
    }
    drafts.into_iter().zip(jobs).map(finish).collect()
}

fn check(job: &Job<'_>, labels: &Labels) -> Result<(), Error> {
    let fault = match (job.kind, labels) {
        (Kind::Mdl, Labels::Numbers { .. }) => {
            "mdl predicts classes; for numbers use the learner weighted"
        }
        (Kind::Mdl, _) if job.settings.cutoff.is_some() => {
            "cutoff is set, but mdl's rules hold or fail; class_weights favours a class"
        }
        _ => return Ok(()),
    };
    Err(Error::Task(fault.into()))
}

/// A model, or a theory that has yet to be run with its background.
#[expect(clippy::large_enum_variant, reason = "there is one for each job")]
enum Draft {
    Whole(Learnt),
    Theory { theory: Theory, nodes: usize, interrupted: bool },
}

impl Draft {
    fn is_interrupted(&self) -> bool {
        match self {
            Draft::Whole(learnt) => learnt.is_interrupted(),
            Draft::Theory { interrupted, .. } => *interrupted,
        }
    }
}

/// Whether a run was interrupted, unless it met another fault.
fn is_interrupted(ended: Outcome<()>) -> Outcome<bool> {
    match ended {
        Err(fault) if !matches!(fault.stop, Stop::Interrupted) => Err(fault),
        ended => Ok(ended.is_err()),
    }
}

fn run_each(
    catalogue: &Catalogue<'_>,
    is_declared: bool,
    lessons: &[(Kind, Lesson<'_>)],
) -> Outcome<Vec<Draft>> {
    // After an interrupt here, each learner stops as soon as it asks for a test.
    let mut stock = Stock::new(catalogue, is_declared);
    is_interrupted(stock.open_root())?;
    let drafts =
        lessons.par_iter().with_max_len(1).map(|(kind, lesson)| run(*kind, lesson, &stock));
    drafts.collect::<Vec<_>>().into_iter().collect()
}

fn run(kind: Kind, lesson: &Lesson<'_>, stock: &Stock<'_>) -> Outcome<Draft> {
    let (assembly, ended) = match kind {
        Kind::Forest => forest::learn(lesson, stock),
        Kind::Boost => boost::learn(lesson, stock),
        Kind::Weighted => weighted::learn(lesson, stock),
        Kind::Mdl => return run_mdl(lesson, stock),
    };
    Ok(Draft::Whole(Learnt::Ensemble(assembly.finish(is_interrupted(ended)?))))
}

fn run_mdl(lesson: &Lesson<'_>, stock: &Stock<'_>) -> Outcome<Draft> {
    let (started, (mut pool, scouted)) = (Instant::now(), Pool::new(lesson, stock));
    let was_interrupted = is_interrupted(scouted)?;
    let classes = Classes::new(lesson).expect("the labels have been checked");
    let (list, ended) = mdl::learn(lesson, &mut pool, &classes);
    let interrupted = is_interrupted(ended)? || was_interrupted;
    if lesson.is_theory {
        let (theory, nodes) = (listed::theory(lesson, &pool, list), pool.stock.scored);
        return Ok(Draft::Theory { theory, nodes, interrupted });
    }
    let chain = listed::chain(lesson, &pool, &classes, &list);
    Ok(Draft::Whole(Learnt::List(tree::Learnt { interrupted, time: started.elapsed(), ..chain })))
}

/// A theory with its score on some of a task's examples, of which the positives are numbered first.
fn assessed(
    task: &Task,
    chosen: &[u32],
    (theory, nodes, mut interrupted): (Theory, usize, bool),
    proving: &mut Proving,
) -> Result<rules::Learnt, Error> {
    let (all, mut examples) = (task.examples.all(), Examples::default());
    let (positives, negatives) = chosen
        .split_at(chosen.partition_point(|&it| (it as usize) < task.examples.positives.len()));
    let pick = |some: &[u32]| Arc::new(some.iter().map(|&it| all[it as usize].clone()).collect());
    (examples.positives, examples.negatives) = (pick(positives), pick(negatives));
    let training = match theory.assess(task, &examples, proving) {
        // The search ended just before the time limit did.
        Err(Error::Interrupted) if !interrupted => {
            task.background.interrupt().clear();
            interrupted = true;
            theory.assess(task, &examples, proving)?
        }
        training => training?,
    };
    let (background, extras) = (task.background.program().clone(), Default::default());
    Ok(rules::Learnt { theory, training, nodes, interrupted, background, extras })
}
