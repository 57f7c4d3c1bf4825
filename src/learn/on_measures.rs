//! Any learner, on the measures of an imported task's tables.
//!
//! Refining a clause join by join wanders through hubs, and cannot count. So a scorecard's search
//! picks some measures, the learner gets each as a determinate predicate whose value is its bin,
//! and those predicates are then unfolded in its model.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::features::Inequality;
use super::measures::{Budget, Feature, FeaturePool, FeatureSource, clause_of};
use super::objective::Objective;
use super::scorecard::{self, ScorecardLimits, SearchSample};
use super::{Algorithm, Folds, Learnt, Watcher, each, tree};
use crate::atom;
use crate::cover::node::Goals;
use crate::cover::{AnswerCache, Clause, Literal};
use crate::measure::{Measure, Precision, Summary};
use crate::model::{self, Dataset, Error, Model, ProofContext, Tree};
use crate::tables::Schema;
use crate::task::language::Language;
use crate::task::{Mode, Task, import};
use crate::term::{Atom, Cell, Functor, Heap, Stored};

/// The simplest features that a learner gets, besides those that the search found telling.
const SIMPLEST: usize = 40;
const MOST_TELLING: usize = 80;
/// A very large task gets fewer, the most telling first, so that they have at most so many values.
const MOST_VALUES: usize = 24_000_000;
const FEWEST: usize = 24;

/// A learner that draws on measures where a task has tables, and else is itself.
pub struct OnMeasures<A>(pub A);

impl<A: Algorithm> OnMeasures<A> {
    fn applies_to(&self, task: &Task) -> bool {
        let schema = Schema::of(task.background.program()).ok().flatten();
        // Aleph's search stays as it is on the same files, unless they hide rows, which Aleph's cannot.
        let is_wanted = schema.is_some_and(|it| !self.0.saturates() || it.hides_rows());
        let has_tables =
            |it: Arc<Language>| model::column_store(task, &it.target, |_, _| false).is_some();
        is_wanted && task.bias.language.is_none() && task.language().is_ok_and(has_tables)
    }
}

impl<A: Algorithm> Algorithm for OnMeasures<A> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        if !self.applies_to(task) {
            return self.0.learn(task, proving, watcher);
        }
        let data = tree::dataset(task)?;
        let source = FeatureSource::new(task, &data.all(), proving)?;
        let (flat, unfolder) = flattened(task, &data, &source)?;
        let mut own = proving.afresh(&flat);
        let learnt = self.0.learn(&flat, &mut own, watcher)?;
        proving.join(own);
        Ok(unfolder.learnt(learnt))
    }

    fn learn_each(
        &self,
        task: &Task,
        sets: Folds<'_>,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Vec<Learnt>, Error> {
        match self.applies_to(task) {
            true => each::learn_narrowed(self, task, sets.subsets, proving, watcher),
            false => self.0.learn_each(task, sets, proving, watcher),
        }
    }

    fn covers_positives(&self) -> bool {
        self.0.covers_positives()
    }

    fn saturates(&self) -> bool {
        self.0.saturates()
    }

    fn relabelled(&self, task: &Task) -> Result<Option<Task>, Error> {
        self.0.relabelled(task)
    }
}

/// A feature whose value is the number of some thresholds that it is not below.
struct BinnedFeature {
    feature: Feature,
    thresholds: Vec<f64>,
    /// A feature and its least value where this one is known, if some examples have none.
    known: Option<(Feature, f64)>,
}

/// The plainest test for having a value: that there are rows to sum up, or else the least value.
fn known_when(feature: &Feature, values: &[f64], whole: &FeaturePool<'_>) -> (Feature, f64) {
    if let Some(Measure::Of(it)) = feature.measure()
        && !it.path.0.is_empty()
    {
        let count = Summary::count(it.path.clone(), it.window, it.conditions.clone());
        let count = Feature::Table(Measure::Of(count));
        let counts = whole.read(&count, Precision::Exact);
        if counts.iter().zip(values).all(|(&count, value)| (count == 0.0) == value.is_nan()) {
            return (count, 1.0);
        }
    }
    (feature.clone(), values.iter().copied().fold(f64::NAN, f64::min))
}

/// The features of a task that a learner is to choose among.
fn chosen(
    task: &Task,
    data: &Dataset,
    source: &FeatureSource,
) -> Result<Vec<BinnedFeature>, Error> {
    let (all, interrupt) = (data.all(), task.background.interrupt());
    let (objective, sample) = (
        Objective::new(task, &data.labels, &all)?,
        SearchSample::new(&data.labels, source, task.seed()),
    );
    let threads = task.settings.thread_pool();
    let mut pool = threads
        .install(|| FeaturePool::seeded(source, &sample.places, Budget::READABLE, interrupt));
    let (loss, limits) = (sample.loss(&objective.loss), ScorecardLimits::usual(&objective));
    let limits = ScorecardLimits { size: limits.size.min(MOST_TELLING), ..limits };
    let path = threads.install(|| {
        scorecard::learn(&mut pool, &loss, &all[..sample.places.len()], limits, interrupt)
    });
    let numbers =
        path.telling.iter().copied().take(MOST_TELLING).chain(0..pool.seeds.min(SIMPLEST) as u32);
    let binned = |number: u32| {
        let pooled = &pool.features[number as usize];
        let tuned = path.cards.iter().flat_map(|it| it.cuts()).filter(|it| it.feature == number);
        let thresholds = pooled.column.cuts.iter().copied().chain(tuned.map(|it| it.threshold));
        let thresholds = thresholds.sorted_by(f64::total_cmp).dedup().collect();
        BinnedFeature { feature: pooled.feature.clone(), thresholds, known: None }
    };
    let numbers = numbers.unique().take((MOST_VALUES / all.len().max(1)).max(FEWEST));
    // Of tests that tie, learners take the first, which should be the simplest.
    Ok(numbers.sorted().map(binned).collect())
}

/// The task whose modes are those of some features, and what unfolds them again.
fn flattened<'s>(
    task: &Task,
    data: &Dataset,
    source: &'s FeatureSource,
) -> Result<(Task, Unfolder<'s>), Error> {
    let (mut flat, mut features, head) =
        (task.fork(), HashMap::default(), source.target.head.template.predicate);
    // Other folds give the same names to other features.
    *flat.background.state() = AnswerCache::default();
    let (program, bias) = (flat.background.program_mut(), Arc::make_mut(&mut flat.bias));
    let (whole, mut heap) = (FeaturePool::empty(source, &data.all()), Heap::default());
    import::define_comparisons(program);
    bias.body_modes.clear();
    bias.determinations.clear();
    for (at, mut binned) in chosen(task, data, source)?.into_iter().enumerate() {
        let (name, values) =
            (Atom::new(&format!("$feature_{at}")), whole.read(&binned.feature, Precision::Exact));
        let has_gaps = values.iter().any(|it| it.is_nan());
        binned.known = has_gaps.then(|| known_when(&binned.feature, &values, &whole));
        program.declare(Functor::new(name, 2));
        for (key, value) in data.keys.iter().zip(values).filter(|it| !it.1.is_nan()) {
            heap.truncate(0);
            let bin = binned.thresholds.partition_point(|&it| it <= value);
            let args =
                [heap.copy(key.term().args().next().expect("it has a key")), heap.int(bin as i64)];
            let fact = heap.compound(name, &args);
            program.add_clause(heap.term(fact), None).expect("no builtin has the name");
        }
        let row = source.target.kind(0).expect("an imported example has a type");
        // A tree takes the first of two ways to say one split, and "has" reads better than "has no".
        for (predicate, output) in [(name, "-"), (atom!("gteq"), "#"), (atom!("lteq"), "#")] {
            let pattern = Stored::build(|heap| {
                let input: Cell = if predicate == name { heap.value(row) } else { name.into() };
                let args = [
                    heap.compound(Atom::PLUS, &[input]),
                    heap.compound(Atom::new(output), &[name.into()]),
                ];
                heap.compound(predicate, &args)
            });
            bias.body_modes.insert(Mode::new(Some(1), pattern));
            bias.determinations.entry(head).or_default().insert(Functor::new(predicate, 2));
        }
        features.insert(name, binned);
    }
    Ok((flat, Unfolder { source, features }))
}

/// Puts the goals that define features in the place of their predicates.
struct Unfolder<'s> {
    source: &'s FeatureSource,
    features: HashMap<Atom, BinnedFeature>,
}

/// The feature that each variable holds.
type FeatureVars = HashMap<u32, Atom>;

impl Unfolder<'_> {
    /// A conjunction that follows the goals which gave `vars`. Its new variables start at `next`.
    fn goals<'g>(
        &self,
        goals: impl Iterator<Item = &'g Literal> + Clone,
        vars: &mut FeatureVars,
        next: &mut u32,
    ) -> Goals {
        let mut unfolded = Goals::new();
        for goal in goals.clone() {
            let name = goal.template.predicate.name;
            if let Some(binned) = self.features.get(&name) {
                let var = goal.args[1].var().expect("it is an output");
                vars.insert(var, name);
                if !goals.clone().any(|it| it.args[0].var() == Some(var)) {
                    unfolded.extend(self.is_known(binned, next));
                }
                continue;
            }
            let binned = &self.features[&vars[&goal.args[0].var().expect("it is an input")]];
            let bin =
                goal.args[1].constant().and_then(|it| it.term().as_int()).expect("it is a bin")
                    as usize;
            let (side, at) = match name == atom!("gteq") {
                true => (Inequality::AtLeast, bin.checked_sub(1)),
                false => (Inequality::Below, Some(bin)),
            };
            unfolded.extend(match at.and_then(|at| binned.thresholds.get(at)) {
                Some(&threshold) => self.source.test(&binned.feature, side, threshold, true, next),
                None => self.is_known(binned, next),
            });
        }
        unfolded
    }

    /// The goals which ask only that a feature has a value.
    fn is_known(&self, binned: &BinnedFeature, next: &mut u32) -> Goals {
        let test = |(feature, least): &(Feature, f64)| {
            self.source.test(feature, Inequality::AtLeast, *least, true, next)
        };
        binned.known.as_ref().map(test).unwrap_or_default()
    }

    fn clause(&self, clause: &Clause) -> Clause {
        let head = clause.head();
        let mut next = self.source.target.head.args.len() as u32;
        let body = self.goals(clause.body().iter(), &mut FeatureVars::default(), &mut next);
        clause_of(head, &body, next)
    }

    fn tree(&self, tree: &mut Tree) {
        // Each node comes before its branches, so a variable's latest meaning is that on its path.
        let (mut vars, mut free) =
            (FeatureVars::default(), vec![tree.target.head.args.len() as u32; tree.nodes.len()]);
        for (at, node) in tree.nodes.iter_mut().enumerate() {
            let Some(split) = &mut node.split else { continue };
            let [yes, no] = split.branches;
            (free[yes], free[no]) = (free[at], free[at]);
            split.test = self.goals(split.test.iter().map(Arc::as_ref), &mut vars, &mut free[yes]);
        }
    }

    fn learnt(&self, mut learnt: Learnt) -> Learnt {
        match &mut learnt.model {
            Model::Rules(rules) => {
                rules.theory.rules.iter_mut().for_each(|it| it.clause = self.clause(&it.clause))
            }
            Model::Tree(tree) | Model::List(tree) => self.tree(tree),
            Model::Ensemble(ensemble) => ensemble.members.iter_mut().for_each(|it| self.tree(it)),
        }
        for test in learnt.ranking.iter_mut().map(|it| &mut it.test) {
            let mut next = self.source.target.head.args.len() as u32;
            *test = self
                .goals(test.iter().map(Arc::as_ref), &mut FeatureVars::default(), &mut next)
                .into_vec();
        }
        learnt.search.clauses_mut(|it| *it = self.clause(it));
        learnt
    }
}
