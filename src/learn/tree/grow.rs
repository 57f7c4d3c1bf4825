//! Recursive partitioning, on all cores.
//!
//! A thread goes on with the larger branch of each split, which inherits the node's counts, and
//! leaves the smaller to any thread. What a node becomes depends on nothing but its own examples
//! and query, so the tree does not depend on the threads.

use std::sync::Arc;

use parking_lot::Mutex;

use super::catalogue::TestCatalogue;
use super::draft::QueryState;
use super::lanes::SearchWorkers;
use super::operator::{NodeRefiner, RefinementOperator};
use super::oracle::BiasProver;
use super::prune::prune;
use super::score::{NodeScorer, TreeOptions, XLogXTable, amounts};
use super::search::TestSearch;
use super::shortlist::too_much;
use crate::cover::node::{
    ChildDifference, ExampleStats, Goals, NodeBindings, NodeCache, NodeJoiner,
};
use crate::cover::{Clause, ProofError, ProofResult, Prover};
use crate::engine::Stop;
use crate::learn::Deadline;
use crate::model::{Dataset, Labels, NodeStatistics, Tree, TreeNode, TreeSplit};
use crate::task::Task;
use crate::task::language::Language;
use crate::task::settings::Pruning;

/// Plain proof of a long query nests deeply.
const STACK_BYTES: usize = 32 << 20;
/// The share of [`Clause::MOST_LITERALS`] that a query leaves for its next test.
pub(in crate::learn) const ROOM_FOR_A_TEST: usize = 10;

/// The examples that a tree is grown on.
#[derive(Default)]
pub(super) struct GrowingSet {
    /// Their numbers, in order.
    pub examples: Vec<u32>,
    /// The examples that pruning is validated on, in order.
    pub validation: Vec<u32>,
}

/// A pruned tree.
pub(super) struct GrownTree {
    pub tree: Tree,
    /// The tests that were scored.
    pub nodes: usize,
    /// Whether the machine's interrupt made leaves of the nodes that were left. It has been cleared.
    pub interrupted: bool,
}

/// Is told the examples that have not reached a leaf yet, and the number of leaves.
type OnProgress<'p> = &'p mut (dyn FnMut(usize, usize) + Send);

/// A node's test with the query that it makes, unless it is a leaf, and the tests that were scored.
pub(super) type ChosenSplit = (Option<(Goals, QueryState)>, usize);

/// Takes the place of Tilde's criteria.
pub(super) trait SplitChooser: Sync {
    /// `failures` is the number of no branches on the way to the node.
    fn choose(
        &self,
        refiner: &mut NodeRefiner<'_, '_>,
        failures: usize,
    ) -> ProofResult<ChosenSplit>;
}

/// Grows any number of trees on one data set. What does not depend on labels is found once.
pub(in crate::learn) struct TildeGrower<'t> {
    task: &'t Task,
    operator: RefinementOperator<'t>,
    data: &'t Dataset,
    /// One for each thread.
    readers: Vec<Mutex<NodeJoiner>>,
    pool: rayon::ThreadPool,
}

impl<'t> TildeGrower<'t> {
    /// A grower for a task's examples. [`Proving::run`](crate::model::Proving::run) gives the prover.
    pub fn new(
        task: &'t Task,
        language: &'t Language,
        data: &'t Dataset,
        prover: Prover,
    ) -> ProofResult<Self> {
        let threads = if prover.policy().impure { 1 } else { task.settings.thread_count() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        let failure =
            |error| too_much(format!("cannot start {threads} threads: {error}"), "threads");
        let (operator, pool) =
            (RefinementOperator::new(task, language), pool.build().map_err(failure)?);
        let mut readers = vec![data.reader(&language.target, prover, task.settings.cache_bytes())];
        (1..threads).for_each(|_| readers.push(readers[0].fork()));
        let readers = readers.into_iter().map(Mutex::new).collect();
        Ok(TildeGrower { task, operator, data, readers, pool })
    }

    /// Grows and prunes a tree. A chooser, if one is given, decides what becomes of each node.
    pub(super) fn grow(
        &mut self,
        chooser: Option<&dyn SplitChooser>,
        sample: &GrowingSet,
        progress: OnProgress<'_>,
    ) -> ProofResult<GrownTree> {
        let (settings, options) = (&self.task.settings, TreeOptions::of(self.task));
        let (language, labels) = (self.operator.language, &self.data.labels);
        let oracle = BiasProver::new(self.task, language, self.data, &sample.examples)?;
        let amounts = amounts(labels, &sample.examples);
        let examples = NodeBindings::new(self.readers[0].get_mut(), sample.examples.clone());
        let bindings = examples.extend(&language.target.root, self.readers[0].get_mut())?;
        let partial = PartialTree { left: bindings.examples().len(), ..PartialTree::default() };
        let growth = TreeGrowth {
            workers: SearchWorkers::new(&self.operator, amounts, &self.readers, &oracle),
            chooser,
            labels,
            options,
            logs: XLogXTable::up_to(sample.examples.len()),
            partial: Mutex::new(partial),
            progress: Mutex::new(progress),
        };
        let summary = growth.summary(&bindings);
        let root = growth.job(bindings, summary, Arc::new(QueryState::new(language)), Vec::new());
        self.pool.scope(|scope| growth.descend(root, scope));
        let PartialTree { nodes, scored, faults, .. } = growth.partial.into_inner();
        drop(growth.workers);
        let (interrupts, faults): (Vec<_>, Vec<_>) =
            faults.into_iter().partition(|(_, fault)| matches!(fault.stop, Stop::Interrupted));
        if let Some((_, fault)) = faults.into_iter().min_by(|a, b| a.0.cmp(&b.0)) {
            return Err(fault);
        }
        let mut interrupted = self.task.background.interrupt().take() || !interrupts.is_empty();
        let mut tree = Tree::new(language.target.clone(), labels.classes().to_vec(), &nodes);
        let validation = self.route(&tree, &sample.validation, &mut interrupted)?;
        if settings.tree.pruning != Pruning::Validation || !validation.is_empty() {
            tree = prune(tree, settings, labels, &validation);
        }
        Ok(GrownTree { tree, nodes: scored, interrupted })
    }

    /// Runs `work` in the grower's threads, on a catalogue of tests over all the examples.
    ///
    /// The training examples decide nothing but the thresholds of `to_be_discretized`.
    pub fn with_catalogue<T: Send>(
        &mut self,
        training: &[u32],
        work: impl FnOnce(&TestCatalogue<'_>) -> T + Send,
    ) -> ProofResult<T> {
        let oracle = BiasProver::new(self.task, self.operator.language, self.data, training)?;
        let nothing = ExampleStats { width: 1, each: 0, entries: Vec::new() };
        let workers = SearchWorkers::new(&self.operator, nothing, &self.readers, &oracle);
        let total = self.data.keys.len();
        self.pool.install(|| Ok(work(&TestCatalogue::new(workers, total)?)))
    }

    /// Each of some examples, which are in order, with the leaf of a tree that it reaches.
    ///
    /// There are none if that takes long after an interrupt, which is cleared and noted.
    pub fn route(
        &mut self,
        tree: &Tree,
        examples: &[u32],
        is_interrupted: &mut bool,
    ) -> ProofResult<Vec<(u32, usize)>> {
        if examples.is_empty() {
            return Ok(Vec::new());
        }
        let (outer, reader) = (self.task.background.interrupt(), self.readers[0].get_mut());
        let grace = Deadline::grace(outer, *is_interrupted);
        reader.prover().machine.set_interrupt(grace.interrupt().clone());
        let routed = tree.route(examples, reader);
        reader.prover().machine.set_interrupt(outer.clone());
        *is_interrupted |= outer.take();
        match routed {
            Err(fault) if matches!(fault.stop, Stop::Interrupted) => Ok(Vec::new()),
            routed => routed,
        }
    }
}

/// A node that is a leaf until it has been searched.
struct PendingNode {
    node: usize,
    summary: NodeStatistics,
    bindings: NodeBindings,
    query: Arc<QueryState>,
    /// The branches that lead to it.
    path: Vec<bool>,
    /// The counts that each lane has cached.
    counts: Vec<NodeCache>,
}

/// The tree so far.
#[derive(Default)]
struct PartialTree {
    nodes: Vec<TreeNode>,
    scored: usize,
    leaves: usize,
    /// The examples that have not reached a leaf.
    left: usize,
    /// Each with its node's path, so that the same one is reported in every run.
    faults: Vec<(Vec<bool>, Box<ProofError>)>,
}

/// A test and its yes branch's query. With Tilde's search, also its score and how many drafts it beat.
type ChosenTest = (Goals, QueryState, Option<(f64, usize)>);

/// What the threads share while one tree grows.
struct TreeGrowth<'g> {
    workers: SearchWorkers<'g>,
    chooser: Option<&'g dyn SplitChooser>,
    labels: &'g Labels,
    options: TreeOptions<'g>,
    logs: XLogXTable,
    partial: Mutex<PartialTree>,
    progress: Mutex<OnProgress<'g>>,
}

impl TreeGrowth<'_> {
    fn summary(&self, bindings: &NodeBindings) -> NodeStatistics {
        NodeStatistics::of(bindings.examples(), self.labels, |_| 1.0)
    }

    fn job(
        &self,
        bindings: NodeBindings,
        summary: NodeStatistics,
        query: Arc<QueryState>,
        path: Vec<bool>,
    ) -> PendingNode {
        let nodes = &mut self.partial.lock().nodes;
        nodes.push(TreeNode { summary: summary.clone(), split: None });
        PendingNode { node: nodes.len() - 1, summary, bindings, query, path, counts: Vec::new() }
    }

    fn descend<'s>(&'s self, mut job: PendingNode, scope: &rayon::Scope<'s>) {
        let fault = loop {
            match self.split(&mut job) {
                Ok(Some([smaller, larger])) => {
                    scope.spawn(|scope| self.descend(smaller, scope));
                    job = larger;
                }
                ended => break ended.err(),
            }
        };
        let mut partial = self.partial.lock();
        partial.left -= job.bindings.examples().len();
        partial.leaves += 1;
        partial.faults.extend(fault.map(|fault| (job.path, fault)));
        self.progress.lock()(partial.left, partial.leaves);
    }

    fn choose(
        &self,
        bindings: &NodeBindings,
        query: &QueryState,
        summary: &NodeStatistics,
        path: &[bool],
        counts: &mut Vec<NodeCache>,
    ) -> ProofResult<Option<ChosenTest>> {
        let (choice, scored) = if let Some(chooser) = self.chooser {
            counts.resize_with(1, NodeCache::default);
            let noes = path.iter().filter(|&&no| no).count();
            let (chosen, scored) =
                self.workers
                    .refining(bindings, query, &mut counts[0], |it| chooser.choose(it, noes))?;
            (chosen.map(|(test, query)| (test, query, None)), scored)
        } else {
            let total = self.workers.amounts.total(bindings.examples());
            let scorer = NodeScorer::new(&self.options, &self.logs, summary, total);
            let draw = |drafts| self.options.draw(drafts, path);
            let TestSearch { best, scored, drafts } =
                self.workers.search(bindings, query, &scorer, counts, draw)?;
            let merit = best.as_ref().map(|best| (best.score(), drafts));
            (best.map(|best| (best.test, best.query, merit)), scored)
        };
        self.partial.lock().scored += scored;
        Ok(choice)
    }

    /// Gives a node its test, unless it is a leaf. The branch with fewer examples comes first.
    fn split(&self, job: &mut PendingNode) -> ProofResult<Option<[PendingNode; 2]>> {
        let PendingNode { bindings, summary, query, path, counts, .. } = job;
        let is_full = bindings.query().len() > Clause::MOST_LITERALS - ROOM_FOR_A_TEST;
        if is_full || self.chooser.is_none() && self.options.stops_at(summary, path.len()) {
            return Ok(None);
        }
        let Some((test, longer, merit)) = self.choose(bindings, query, summary, path, counts)?
        else {
            return Ok(None);
        };
        let passed = self.workers.with(|reader, _| bindings.extend(&test, reader))?;
        let failed = bindings.without(&passed);
        let summaries = [&passed, &failed].map(|branch| self.summary(branch));
        // A test with side effects need not answer as it did when it was scored.
        if summaries.iter().any(|branch| branch.weight == 0.0)
            || merit.is_some_and(|(score, drafts)| {
                !self.options.is_significant(summary, &summaries, score, drafts)
            })
        {
            return Ok(None);
        }
        let [if_yes, if_no] = summaries;
        let yes = self.job(passed, if_yes, Arc::new(longer), [path, &[false][..]].concat());
        let no = self.job(failed, if_no, query.clone(), [path, &[true][..]].concat());
        let split = TreeSplit { test, branches: [yes.node, no.node] };
        self.partial.lock().nodes[job.node].split = Some(split);
        let mut jobs = [yes, no];
        jobs.sort_by_key(|job| job.bindings.examples().len());
        let difference = ChildDifference::new(bindings, &jobs[1].bindings);
        jobs[1].counts = counts.drain(..).map(|it| it.for_child(difference.clone())).collect();
        Ok(Some(jobs))
    }
}
