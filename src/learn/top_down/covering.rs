//! Separate and conquer: a learner finds clauses for the positives that are still uncovered.

use std::time::Instant;

use indexmap::IndexSet;

use super::grid::AdjacencyGrid;
use super::lookup::HeadValues;
use super::vocabulary::{Var, Vocabulary, stem_of};
use super::{
    ActiveExamples, BestClause, ClauseDraft, ClauseStats, Refiner, RefinerPool, ScoredClause,
    constants,
};
use crate::cover::{BitSet, Clause, Coverer, Literal, ProofResult};
use crate::learn::deadline::{was_interrupted, work_budget};
use crate::learn::rules::why_not_covered;
use crate::learn::{
    Algorithm, Event, Learnt, RuleProblem, Stopped, UserHooks, Watcher, classes, needed,
};
use crate::model::{Error, ProofContext, Rule, Theory};
use crate::task::{Mode, PlaceRole, Task};
use crate::term::Stored;

/// The work in a step of `search_work`. A unit of work takes one or two nanoseconds.
const WORK_PER_STEP: usize = 7;
/// A task has the budget once for each so many examples.
const MANY_EXAMPLES: usize = 100_000;

/// A way to search for clauses with one head.
pub trait ClauseSearch {
    /// What ends a search that finds nothing.
    const LIMITS: &str;

    /// Puts the best clause into `best` as soon as it is known, so that an interrupt keeps it.
    /// Gives any further clauses that are worth adding after that one.
    fn search(
        &mut self,
        pool: &mut RefinerPool<'_>,
        scope: &ActiveExamples,
        best: &mut BestClause,
    ) -> ProofResult<Vec<ClauseDraft>>;
}

/// A learner that covers the positives with the clauses of one kind of search.
pub struct TopDownLearner<S> {
    pub name: &'static str,
    /// Makes the state of one run.
    pub start: fn(&Task) -> S,
}

impl<S: ClauseSearch> Algorithm for TopDownLearner<S> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        classes::rules_for(task, proving, |task, proving| {
            induce(task, self.start, proving, watcher)
        })
    }

    fn covers_positives(&self) -> bool {
        true
    }
}

/// Learns a theory. Raising the background machine's interrupt gives the theory so far.
pub(super) fn induce<S: ClauseSearch>(
    task: &Task,
    start: impl Fn(&Task) -> S,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let started = Instant::now();
    let RuleProblem { heads, bodies, hooks, .. } = RuleProblem::new(task, proving)?;
    let threads = if proving.is_parallel() { task.settings.thread_count() } else { 1 };
    let lots =
        (task.examples.positives.len() + task.examples.negatives.len()).div_ceil(MANY_EXAMPLES);
    let budget = (work_budget(task) as usize).saturating_mul(WORK_PER_STEP * lots);
    let mut learnt = proving.search(&task.background, |prover| {
        let mut coverers =
            vec![Coverer::new(prover, task.examples.all(), task.settings.cache_bytes() / 2)];
        coverers[0].prover().assume_examples(&task.examples.positives)?;
        (1..threads).for_each(|_| coverers.push(coverers[0].fork()));
        let remaining = BitSet::range(0..task.examples.positives.len());
        let mut covering = CoveringLoop {
            task,
            strategy: start(task),
            theory: Theory::default(),
            remaining,
            nodes: 0,
            budget: budget / heads.len().max(1),
            has_run_out: false,
            watcher: &mut *watcher,
        };
        let ended = heads.iter().try_for_each(|head| {
            covering.learn_mode(head, &bodies[&head.predicate()], &mut coverers, &hooks)
        });
        let ended = ended.and_then(|()| covering.drop_redundant(&mut coverers[0]));
        let interrupted = was_interrupted(ended)?;
        let (CoveringLoop { theory, nodes, has_run_out, .. }, background) =
            (covering, coverers[0].prover().machine.program().clone());
        let exhausted = (has_run_out && !interrupted).then_some(Stopped::WorkLimit);
        let mut learnt = Learnt { nodes, interrupted, exhausted, ..Learnt::of_theory(theory) };
        learnt.search.background = Some(background);
        Ok(learnt)
    })?;
    let is_empty = learnt.model.size() == 0 && learnt.stopped() == Stopped::Finished;
    if let Some(&target) = task.targets().first().filter(|_| is_empty) {
        proving.warn(target, || format!("no acceptable clause was found within {}", S::LIMITS));
    }
    learnt.assess_theory(task, &task.examples, proving)?;
    learnt.search.unexplained = why_not_covered(task, &learnt, started.elapsed(), proving);
    learnt.interrupted |= task.background.interrupt().take();
    Ok(learnt)
}

struct CoveringLoop<'a, 'w, S> {
    task: &'a Task,
    strategy: S,
    theory: Theory,
    /// The positives that no clause covers, and that no search has failed on.
    remaining: BitSet,
    nodes: usize,
    /// The work that the clauses of one mode may take, and whether a search has lacked more.
    budget: usize,
    has_run_out: bool,
    watcher: &'a mut Watcher<'w>,
}

impl<S: ClauseSearch> CoveringLoop<'_, '_, S> {
    /// Learns the clauses whose heads have one mode.
    fn learn_mode(
        &mut self,
        mode: &Mode,
        body: &[&Mode],
        coverers: &mut [Coverer],
        hooks: &UserHooks,
    ) -> ProofResult<()> {
        let task = self.task;
        let matching = self
            .remaining
            .members()
            .filter_map(|example| head_for(mode, &task.examples.positives[example]));
        let heads: IndexSet<Literal> = matching.collect();
        let Some(first) = heads.first() else {
            return Ok(());
        };
        let prover = coverers[0].prover();
        let constants =
            constants::collect(&task.settings, mode, body, &task.examples.positives, prover)?;
        let vocabulary = Vocabulary::new(&task.settings, mode, body, &constants, &mut coverers[0]);
        let (values, memory) =
            (head_values(mode, first, task), task.settings.cache_bytes() / 2 / coverers.len());
        let grid = AdjacencyGrid::new(&vocabulary, &values, &mut coverers[0]);
        let refiner =
            |coverer| Refiner::new(&vocabulary, &values, grid.as_ref(), coverer, hooks, memory);
        let mut pool = RefinerPool::new(coverers.iter_mut().map(refiner).collect(), self.budget);
        let ended = heads.iter().try_for_each(|head| self.learn_head(head, &mut pool));
        self.nodes += pool.refiners.iter().map(|refiner| refiner.nodes).sum::<usize>();
        self.has_run_out |= pool.has_run_out();
        ended
    }

    fn learn_head(&mut self, head: &Literal, pool: &mut RefinerPool<'_>) -> ProofResult<()> {
        loop {
            let scope = self.scope(head, pool.refiner())?;
            let (mut best, rules) = (BestClause::default(), self.theory.rules.len());
            if scope.totals[0] >= self.task.settings.rules.minpos.max(1) {
                let tally = ClauseStats::of_cover(scope.totals, scope.totals);
                if tally.coverage() > 0 {
                    let root = ClauseDraft::root(pool.vocabulary());
                    let root = ScoredClause::new(pool.refiner(), &scope, root, tally)?;
                    root.iter().for_each(|root| best.offer(root));
                }
                pool.begin_search();
                let searched = self.strategy.search(pool, &scope, &mut best);
                let best = best.0.map(|best| best.draft);
                if let (Err(_), Some(draft)) = (&searched, &best) {
                    let clause = draft.clause(pool.vocabulary(), head);
                    self.theory.rules.push(Rule { number: rules + 1, clause });
                }
                let others = searched?;
                let mut drafts = best.into_iter().chain(others);
                drafts.try_for_each(|draft| self.add(head, draft, pool.refiner()))?;
            }
            let has_failed = self.theory.rules.len() == rules;
            if has_failed {
                self.remaining.subtract(&scope.set);
            }
            let (left, rules) = (self.remaining.count(), self.theory.rules.len());
            (self.watcher)(Event::Progress { left, rules });
            if has_failed {
                return Ok(());
            }
        }
    }

    /// Drops each rule whose positives the others cover, the smallest first. A rule that fitted
    /// by chance would otherwise stay after a later one has explained its positives.
    fn drop_redundant(&mut self, coverer: &mut Coverer) -> ProofResult<()> {
        let (rules, positives) = (&mut self.theory.rules, self.task.examples.positives.len());
        // A recursive rule covers by way of the others.
        let mut literals = rules.iter().flat_map(|rule| rule.clause.body());
        if rules.len() < 2 || literals.any(|literal| coverer.is_opaque(literal.template)) {
            return Ok(());
        }
        let kept = needed(rules, 0, coverer, &BitSet::range(0..positives))?;
        let renumbered = |(at, number): (usize, _)| Rule { number, ..rules[at].clone() };
        *rules = kept.into_iter().zip(1..).map(renumbered).collect();
        Ok(())
    }

    /// The remaining positives and the negatives, as far as a head covers them.
    fn scope(&self, head: &Literal, refiner: &mut Refiner<'_>) -> ProofResult<ActiveExamples> {
        let (coverer, examples) = (&mut *refiner.coverer, &self.task.examples);
        let mut in_play = BitSet::range(examples.positives.len()..coverer.examples().len());
        in_play.unite(&self.remaining);
        let set = coverer.cover(&Clause { literals: vec![head.clone()] }, &in_play)?;
        let is_ground = set.members().all(|example| coverer.examples()[example].term().is_ground());
        Ok(ActiveExamples::new(head.clone(), set, examples.positives.len(), is_ground))
    }

    /// Adds a clause, without the literals that it does as well without, if it is acceptable.
    fn add(
        &mut self,
        head: &Literal,
        draft: ClauseDraft,
        refiner: &mut Refiner<'_>,
    ) -> ProofResult<()> {
        let scope = self.scope(head, refiner)?;
        let cover = refiner.cover(&scope, &draft)?;
        let tally = scope.tally(&cover);
        if tally.coverage() <= 0 || !refiner.accepts(&scope, &draft, &tally)? {
            return Ok(());
        }
        // The rule is in the theory from the start, so that an interrupt does not lose it.
        let (vocabulary, number) = (refiner.vocabulary, self.theory.rules.len() + 1);
        let rule =
            self.theory.rules.push_mut(Rule { number, clause: draft.clause(vocabulary, head) });
        let keep = |shorter: &ClauseDraft| rule.clause = shorter.clause(vocabulary, head);
        let (_, cover) = refiner.simplify(&scope, draft, cover, keep)?;
        self.remaining.subtract(&cover);
        match self.task.settings.rules.updateback {
            true => refiner.coverer.prover().assume_clause(&rule.clause),
            false => Ok(()),
        }
    }
}

/// The head that a mode gives an example: its constants, and a variable in each other place.
fn head_for(mode: &Mode, example: &Stored) -> Option<Literal> {
    let values = mode.values_in(example.term())?;
    let constants = mode.marked(PlaceRole::Constant).map(|(place, _)| values[place]);
    Some(stem_of(mode, constants).literal(0..Var::MAX))
}

/// What each example gives the variables of a mode's heads, of which `head` is one.
fn head_values(mode: &Mode, head: &Literal, task: &Task) -> Box<HeadValues> {
    let values = |example: &Stored| {
        let places = mode.values_in(example.term()).into_iter().flatten().zip(&head.args);
        places.filter(|(_, arg)| arg.var().is_some()).map(|(value, _)| value).collect()
    };
    task.examples.all().iter().map(values).collect()
}
