//! Aleph's `induce_tree`: the tree learner, under Aleph's settings, with a rule for each leaf.
//!
//! `choose` picks each node's test by Aleph's criteria, and `leaves` turns the paths into rules.

mod choose;
mod fitter;
mod leaves;

use std::sync::Arc;

use parking_lot::Mutex;

pub use choose::SplitQuestion;

use super::{GrowingSet, GrownTree, TildeGrower};
use crate::cover::node::{ConstantList, ConstantSource};
use crate::cover::{ProofResult, Prover};
use crate::learn::refine::members_of;
use crate::learn::{Algorithm, Deadline, Event, Learnt, RuleProblem, Watcher};
use crate::model::{Dataset, Error, ProofContext};
use crate::task::Task;
use crate::task::language::{ConstantGenerator, Language, Rmode, RmodeStep};
use crate::task::settings::{Evalfn, Pruning, TildeMode, TreeType};
use choose::{AlephChooser, Impurity};
use fitter::LeafModelFitter;

/// Asks the user which of a node's tests to take, if any.
pub type SplitAdviser<'a> = &'a (dyn Fn(&SplitQuestion<'_>) -> Option<usize> + Sync);

/// The learner.
pub struct AlephTree<'a> {
    /// Chooses each node's test, in place of the score.
    pub adviser: Option<SplitAdviser<'a>>,
}

impl AlephTree<'_> {
    /// The learner that asks nothing.
    pub const UNADVISED: AlephTree<'static> = AlephTree { adviser: None };
}

impl Algorithm for AlephTree<'_> {
    fn name(&self) -> &'static str {
        "aleph-tree"
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        if task.bias.language.is_some() {
            return Err(Error::Task("aleph-tree needs an Aleph task: use the learner tree".into()));
        }
        induce(task, self.adviser, proving, watcher)
    }

    fn relabelled(&self, task: &Task) -> Result<Option<Task>, Error> {
        task.bias.language.is_none().then(|| Ok(adapted(task, false)?.0)).transpose()
    }
}

/// Learns a tree from the positives. An interrupt makes leaves of the nodes that are left.
fn induce(
    given: &Task,
    adviser: Option<SplitAdviser<'_>>,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let (task, impurity) = adapted(given, adviser.is_some())?;
    let (implied, settings) = (task.language().map_err(Error::Task)?, &task.settings);
    let mut data = Dataset::new(&task, &implied.target, &settings.classes)?;
    let (labels, problem) = (data.labels.clone(), RuleProblem::new(&task, proving)?);
    let impurity = impurity.fitted_to(&mut data.labels);

    let sample = GrowingSet { examples: data.all(), ..GrowingSet::default() };
    if problem.is_traced() {
        watcher(Event::Note("constructing tree", None));
    }
    let mut learnt = proving.run(&task.background, |mut prover| {
        let language = narrowed(&task, &implied, &mut prover)?;
        let fitter =
            Mutex::new(LeafModelFitter::new(&problem, &task, prover.fork(), &language.target));
        let head = &language.target.head;
        let choice = AlephChooser { settings, impurity, fitter: &fitter, adviser, head };
        let mut progress = |left, rules| watcher(Event::Progress { left, rules });
        let mut grower = TildeGrower::new(&task, &language, &data, prover)?;
        let GrownTree { mut tree, nodes, interrupted } =
            grower.grow(Some(&choice), &sample, &mut progress)?;
        impurity.restore(&mut tree, &labels);
        let mut fitter = fitter.into_inner();
        let grace = Deadline::grace(task.background.interrupt(), interrupted);
        fitter.coverer.prover().machine.set_interrupt(grace.interrupt().clone());
        let theory = leaves::theory(&tree, &labels, settings, &mut fitter)?;
        let mut learnt = Learnt { nodes, interrupted, ..Learnt::of_theory(theory) };
        learnt.search.background = Some(fitter.coverer.prover().machine.program().clone());
        Ok(learnt)
    })?;
    learnt.assess_theory(given, &given.examples, proving)?;
    Ok(learnt)
}

/// The task with an argument to predict and no negatives, and how its leaves are judged.
fn adapted(given: &Task, is_interactive: bool) -> Result<(Task, Impurity), Error> {
    let (tree_type, evalfn) = (given.settings.tree_type, given.settings.rules.evalfn);
    let (kind, unfit) =
        (tree_type.unwrap_or_default(), |reason: &str| Err(Error::Task(reason.into())));
    let impurity = match (kind, evalfn) {
        (TreeType::Regression, _) => Impurity::Deviation { mean_square: 0.0 },
        (TreeType::Model, _) if given.bias.traits.models.is_empty() => {
            return unfit("a model tree needs a predicate that model/1 declares");
        }
        (TreeType::Model, Evalfn::Spread | Evalfn::Coverage | Evalfn::Accuracy) => Impurity::Model,
        (TreeType::Model, _) => return unfit("a model tree needs evalfn to be mse or accuracy"),
        (_, Evalfn::Entropy | Evalfn::Coverage) => Impurity::Entropy,
        (_, Evalfn::Gini) => Impurity::Gini,
        _ => return unfit("a tree of classes needs evalfn to be entropy or gini"),
    };
    let mut task = given.fork();
    task.examples.negatives = Arc::default();
    // Here `tree_type` alone says whether labels are numbers.
    task.settings.tilde_mode = TildeMode::Classify;
    task.settings.tree.pruning = Pruning::Off;
    if task.language().is_err() && given.language().is_ok() {
        return unfit(
            "aleph-tree predicts an argument of the positives, and the head has no one output: \
             set dependent, or use the learner tree to tell positives from negatives",
        );
    }
    if is_interactive || kind == TreeType::Model {
        task.settings.threads = Some(1);
    }
    Ok((task, impurity))
}

/// The tests that the modes allow, with the constants of their types where those are defined.
fn narrowed(task: &Task, implied: &Language, prover: &mut Prover) -> ProofResult<Language> {
    let is_test = |rmode: &&Arc<Rmode>| {
        rmode
            .literals()
            .all(|literal| !task.bias.traits.models.contains(&literal.template.predicate))
    };
    let mut rmodes = Vec::new();
    for rmode in implied.rmodes.iter().filter(is_test) {
        let mut rmode = Rmode::clone(rmode);
        for step in &mut rmode.steps {
            if let RmodeStep::Generate(vars, generator) = step
                && let Some(kind) = rmode.places[0][vars[0] as usize].kind()
                && let Some(members) =
                    members_of(prover, kind)?.filter(|members| !members.is_empty())
            {
                *generator = ConstantGenerator::Each(ConstantSource::Listed(Arc::new(
                    ConstantList::new(&members),
                )));
            }
        }
        rmodes.push(Arc::new(rmode));
    }
    Ok(Language { rmodes, lookaheads: Vec::new(), ..implied.clone() })
}
