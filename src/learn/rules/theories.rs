//! Search among whole theories, scored by accuracy. A move adds or deletes a clause or a literal.

use std::time::Instant;

use foldhash::HashMap;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::operators::{ClauseSpace, LazyExpander};
use super::strategy::climb::{LocalSearchSpace, PointScore, climb};
use super::strategy::random::ClauseLengths;
use super::trim;
use super::worker::SearchWorker;
use crate::cover::{BitSet, Coverer, ProofResult};
use crate::learn::deadline::was_interrupted;
use crate::learn::{
    Algorithm, Event, LazyEvaluator, Learnt, LiteralId, LiteralInterner, PooledClause,
    RandomStream, RuleProblem, Watcher,
};
use crate::model::{Error, ProofContext, Rule, Theory};
use crate::task::Task;
use crate::task::settings::ConstructBottom;

/// A clause, by its number among those met.
type MemberId = usize;

/// A clause that has been met.
struct TheoryMember {
    /// The seed in whose space it lies.
    seed: usize,
    clause: PooledClause,
    /// Once it is needed: its cover, and whether it may be part of the result.
    verdict: Option<(BitSet, bool)>,
}

struct TheorySpace<'a, 'p, 'w> {
    worker: SearchWorker<'p>,
    pool: &'p LiteralInterner,
    lazy: LazyEvaluator,
    spaces: HashMap<usize, Option<(ClauseSpace<'p>, ClauseLengths)>>,
    members: Vec<TheoryMember>,
    numbers: HashMap<PooledClause, MemberId>,
    /// The best theory, with its accuracy and its literals.
    best: (Vec<MemberId>, f64, usize),
    nodes: usize,
    started: Instant,
    watcher: &'a mut Watcher<'w>,
}

/// The learner of `induce_theory/0`, whose theories have at most `clauses` clauses.
pub struct TheorySearch;

impl Algorithm for TheorySearch {
    fn name(&self) -> &'static str {
        "induce_theory"
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        let problem = RuleProblem::new(task, proving)?;
        let accuracy_of_none =
            task.examples.negatives.len() as f64 / problem.examples.max(1) as f64;
        let mut learnt = proving.search(&task.background, |prover| {
            let (pool, (lazy, spaces, members, numbers)) =
                (LiteralInterner::default(), Default::default());
            let mut theories = TheorySpace {
                worker: SearchWorker::new(&problem, task, prover)?,
                pool: &pool,
                lazy,
                spaces,
                members,
                numbers,
                best: (Vec::new(), accuracy_of_none, 0),
                nodes: 0,
                started: Instant::now(),
                watcher: &mut *watcher,
            };
            let ended =
                climb(&mut theories, problem.settings, &mut problem.random(RandomStream::Run));
            let interrupted = was_interrupted(ended)?;
            let rule = |(&member, number): (&MemberId, _)| Rule {
                number,
                clause: pool.clause(&theories.members[member].clause),
            };
            let theory = Theory { rules: theories.best.0.iter().zip(1..).map(rule).collect() };
            let nodes = theories.nodes;
            let mut learnt = Learnt { nodes, interrupted, ..Learnt::of_theory(theory) };
            learnt.search.background =
                Some(theories.worker.coverer.prover().machine.program().clone());
            Ok(learnt)
        })?;
        learnt.assess_theory(task, &task.examples, proving).map(|()| learnt)
    }

    fn saturates(&self) -> bool {
        true
    }
}

fn cover(
    problem: &RuleProblem<'_>,
    coverer: &mut Coverer,
    pool: &LiteralInterner,
    clause: &[LiteralId],
) -> ProofResult<BitSet> {
    coverer.cover(&pool.clause(clause), &BitSet::range(0..problem.examples))
}

impl<'p> TheorySpace<'_, 'p, '_> {
    fn member(&mut self, seed: usize, clause: PooledClause) -> MemberId {
        *self.numbers.entry(clause).or_insert_with_key(|clause| {
            self.members.push(TheoryMember { seed, clause: clause.clone(), verdict: None });
            self.members.len() - 1
        })
    }

    /// The clauses for a seed, unless no mode matches it.
    fn new_space(&mut self, seed: usize) -> ProofResult<Option<(ClauseSpace<'p>, ClauseLengths)>> {
        let TheorySpace { worker, pool, .. } = self;
        let (problem, settings) = (worker.problem, worker.problem.settings);
        let (mut random, seed) =
            (problem.random(RandomStream::Search { seed }), problem.seed(seed));
        let mut bottom = None;
        if settings.rules.construct_bottom == ConstructBottom::Saturation {
            let trimmed = trim::bottom(worker, seed, &mut random, &mut |_| {})?;
            let Some(trimmed) = trimmed else { return Ok(None) };
            bottom = Some(trimmed.bottom);
        }
        let mut space =
            ClauseSpace::new(problem, worker.coverer.prover(), pool, seed, bottom.as_deref())?;
        let uniform = bottom.is_some() && settings.rules.uniform_sample;
        let lengths = ClauseLengths::new(&mut space, settings, uniform, &mut random)?;
        Ok(Some((space, lengths)))
    }

    /// Runs `work` in a seed's space, unless no mode matches the seed.
    fn in_space<T>(
        &mut self,
        seed: usize,
        work: impl FnOnce(&mut ClauseSpace<'_>, &ClauseLengths, &mut LazyExpander<'_>) -> ProofResult<T>,
    ) -> ProofResult<Option<T>> {
        let (problem, pool) = (self.worker.problem, self.pool);
        if !self.spaces.contains_key(&seed) {
            let space = self.new_space(seed)?;
            self.spaces.insert(seed, space);
        }
        let Some(Some((space, lengths))) = self.spaces.get_mut(&seed) else { return Ok(None) };
        let coverer = &mut self.worker.coverer;
        let mut versions = |clause: &[LiteralId], next: LiteralId| {
            if !pool[next].awaits {
                return Ok(SmallVec::from_slice(&[next]));
            }
            let examples = cover(problem, coverer, pool, clause)?;
            self.lazy.evaluate(problem, coverer, pool, clause, next, examples)
        };
        work(space, lengths, &mut versions).map(Some)
    }

    fn random_member(&mut self, random: &mut ChaCha8Rng) -> ProofResult<Option<MemberId>> {
        let count = self.worker.problem.positives.len();
        let Some(seed) = (count > 0).then(|| random.random_range(0..count)) else {
            return Ok(None);
        };
        let clause = self.in_space(seed, |space, lengths, versions| {
            space.draw(lengths.draw(random), random, versions)
        })?;
        Ok(clause.filter(|clause| !clause.is_empty()).map(|clause| self.member(seed, clause)))
    }

    fn verdict(&mut self, member: MemberId) -> ProofResult<&(BitSet, bool)> {
        let (SearchWorker { problem, coverer, hooks, .. }, known) =
            (&mut self.worker, &mut self.members[member]);
        if known.verdict.is_none() {
            let literals = self.pool.literals(&known.clause);
            let is_pruned = hooks.prunes && hooks.is_pruned(coverer.prover(), &literals)?;
            let is_legal = !is_pruned
                && self.pool.feeds(&known.clause, known.clause[0])
                && !hooks.breaks_constraint(coverer.prover(), &literals)?;
            let covered = if is_pruned {
                BitSet::default()
            } else {
                cover(problem, coverer, self.pool, &known.clause)?
            };
            known.verdict = Some((covered, is_legal));
        }
        Ok(known.verdict.as_ref().expect("it has just been given"))
    }
}

impl LocalSearchSpace for TheorySpace<'_, '_, '_> {
    type Point = Vec<MemberId>;

    fn start(&mut self, random: &mut ChaCha8Rng) -> ProofResult<Option<Vec<MemberId>>> {
        let problem = self.worker.problem;
        let size = random
            .random_range(1..=problem.settings.rules.clauses.min(problem.positives.len().max(1)));
        let mut theory = Vec::new();
        for _ in 0..size {
            let member = self.random_member(random)?.filter(|member| !theory.contains(member));
            theory.extend(member);
        }
        Ok(Some(theory))
    }

    fn neighbours(
        &mut self,
        theory: &Vec<MemberId>,
        random: &mut ChaCha8Rng,
    ) -> ProofResult<Vec<Vec<MemberId>>> {
        let replacing =
            |at: usize, new: &[MemberId]| [&theory[..at], new, &theory[at + 1..]].concat();
        let mut neighbours: Vec<_> = (0..theory.len()).map(|at| replacing(at, &[])).collect();
        if theory.len() < self.worker.problem.settings.rules.clauses {
            let member = self.random_member(random)?.filter(|member| !theory.contains(member));
            neighbours.extend(member.map(|member| [theory, &[member][..]].concat()));
        }
        for (at, &member) in theory.iter().enumerate() {
            let (seed, clause) = (self.members[member].seed, self.members[member].clause.clone());
            for clause in self
                .in_space(seed, |space, _, versions| space.neighbours(&clause, versions))?
                .unwrap_or_default()
            {
                let member = self.member(seed, clause);
                neighbours.extend((!theory.contains(&member)).then(|| replacing(at, &[member])));
            }
        }
        Ok(neighbours)
    }

    fn evaluate(&mut self, theory: &Vec<MemberId>, _: f64) -> ProofResult<PointScore> {
        self.worker.coverer.prover().check_interrupt()?;
        let (problem, mut is_legal) = (self.worker.problem, true);
        let (positives, mut covered) =
            (BitSet::range(0..problem.positives.len()), BitSet::empty(problem.examples));
        for &member in theory {
            let verdict = self.verdict(member)?;
            covered.unite(&verdict.0);
            is_legal &= verdict.1;
        }
        let hits = positives.count_common(&positives, &covered, usize::MAX);
        let (negatives, wrong) =
            (problem.examples - problem.positives.len(), covered.count() - hits);
        let share = |right: usize| right as f64 / problem.examples as f64;
        let (score, size) = (
            share(hits + negatives - wrong),
            theory.iter().map(|&at| self.members[at].clause.len()).sum(),
        );
        self.nodes += 1;
        if is_legal && (score > self.best.1 || score == self.best.1 && size < self.best.2) {
            self.best = (theory.clone(), score, size);
            self.tell(Event::Note("best accuracy", Some(&score)));
        }
        Ok(PointScore { score, is_promising: share(hits + negatives) > self.best.1 })
    }

    fn is_satisfied(&self) -> bool {
        let least = self.worker.problem.settings.rules.minacc;
        least > 0.0 && self.best.1 >= least
    }

    fn is_over(&mut self) -> ProofResult<bool> {
        self.worker.coverer.prover().check_interrupt()?;
        Ok(self.best.1 >= 1.0
            || self.started.elapsed().as_secs_f64()
                >= self.worker.problem.settings.rules.searchtime)
    }

    fn tell(&mut self, event: Event<'_>) {
        if self.worker.problem.is_traced() {
            (self.watcher)(event);
        }
    }
}
