//! Search among whole theories, scored by accuracy. A move adds or deletes a clause or a literal.

use std::time::Instant;

use foldhash::HashMap;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::operators::{Space, Versions};
use super::strategy::climb::{Height, Landscape, climb};
use super::strategy::random::Lengths;
use super::trim;
use super::worker::Worker;
use crate::cover::{Coverer, Fault, bits};
use crate::learn::deadline::was_interrupted;
use crate::learn::{Algorithm, Draft, Event, Id, Lazy, Learnt, Pool, Problem, Purpose, Watcher};
use crate::model::{Error, Proving, Rule, Theory};
use crate::task::Task;
use crate::task::settings::ConstructBottom;

/// A clause, by its number among those met.
type Member = usize;

/// A clause that has been met.
struct Known {
    /// The seed in whose space it lies.
    seed: usize,
    draft: Draft,
    /// Once it is needed: its cover, and whether it may be part of the result.
    verdict: Option<(Vec<u64>, bool)>,
}

struct Theories<'a, 'p, 'w> {
    worker: Worker<'p>,
    pool: &'p Pool,
    lazy: Lazy,
    spaces: HashMap<usize, Option<(Space<'p>, Lengths)>>,
    members: Vec<Known>,
    numbers: HashMap<Draft, Member>,
    /// The best theory, with its accuracy and its literals.
    best: (Vec<Member>, f64, usize),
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
        proving: &mut Proving,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        induce_theory(task, proving, watcher)
    }

    fn saturates(&self) -> bool {
        true
    }
}

fn induce_theory(
    task: &Task,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let problem = Problem::new(task, proving)?;
    let mut learnt = proving.search(&task.background, |prover| {
        let (pool, (lazy, spaces, members, numbers)) = (Pool::default(), Default::default());
        let mut theories = Theories {
            worker: Worker::new(&problem, task, prover)?,
            pool: &pool,
            lazy,
            spaces,
            members,
            numbers,
            best: (
                Vec::new(),
                task.examples.negatives.len() as f64 / problem.examples.max(1) as f64,
                0,
            ),
            nodes: 0,
            started: Instant::now(),
            watcher: &mut *watcher,
        };
        let ended = climb(&mut theories, problem.settings, &mut problem.random(Purpose::Run));
        let interrupted = was_interrupted(ended)?;
        let rule = |(&member, number): (&Member, _)| Rule {
            number,
            clause: pool.clause(&theories.members[member].draft),
        };
        let theory = Theory { rules: theories.best.0.iter().zip(1..).map(rule).collect() };
        let nodes = theories.nodes;
        let mut learnt = Learnt { nodes, interrupted, ..Learnt::of_theory(theory) };
        learnt.search.background = Some(theories.worker.coverer.prover().machine.program().clone());
        Ok(learnt)
    })?;
    learnt.assess(task, &task.examples, proving).map(|()| learnt)
}

fn cover(
    problem: &Problem<'_>,
    coverer: &mut Coverer,
    pool: &Pool,
    draft: &[Id],
) -> Result<Vec<u64>, Box<Fault>> {
    coverer.cover(&pool.clause(draft), &bits::range(0..problem.examples))
}

impl<'p> Theories<'_, 'p, '_> {
    fn member(&mut self, seed: usize, draft: Draft) -> Member {
        *self.numbers.entry(draft).or_insert_with_key(|draft| {
            self.members.push(Known { seed, draft: draft.clone(), verdict: None });
            self.members.len() - 1
        })
    }

    /// The clauses for a seed, unless no mode matches it.
    fn new_space(&mut self, seed: usize) -> Result<Option<(Space<'p>, Lengths)>, Box<Fault>> {
        let Theories { worker, pool, .. } = self;
        let (problem, settings) = (worker.problem, worker.problem.settings);
        let (mut random, seed) = (problem.random(Purpose::Search { seed }), problem.seed(seed));
        let mut bottom = None;
        if settings.construct_bottom == ConstructBottom::Saturation {
            let trimmed = trim::bottom(worker, seed, &mut random, &mut |_| {})?;
            let Some(trimmed) = trimmed else { return Ok(None) };
            bottom = Some(trimmed.bottom);
        }
        let mut space =
            Space::new(problem, worker.coverer.prover(), pool, seed, bottom.as_deref())?;
        let uniform = bottom.is_some() && settings.uniform_sample;
        let lengths = Lengths::new(&mut space, settings, uniform, &mut random)?;
        Ok(Some((space, lengths)))
    }

    /// Runs `work` in a seed's space, unless no mode matches the seed.
    fn in_space<T>(
        &mut self,
        seed: usize,
        work: impl FnOnce(&mut Space<'_>, &Lengths, &mut Versions<'_>) -> Result<T, Box<Fault>>,
    ) -> Result<Option<T>, Box<Fault>> {
        let (problem, pool) = (self.worker.problem, self.pool);
        if !self.spaces.contains_key(&seed) {
            let space = self.new_space(seed)?;
            self.spaces.insert(seed, space);
        }
        let Some(Some((space, lengths))) = self.spaces.get_mut(&seed) else { return Ok(None) };
        let coverer = &mut self.worker.coverer;
        let mut versions = |draft: &[Id], next: Id| {
            if !pool[next].awaits {
                return Ok(SmallVec::from_slice(&[next]));
            }
            let examples = cover(problem, coverer, pool, draft)?;
            self.lazy.evaluate(problem, coverer, pool, draft, next, examples)
        };
        work(space, lengths, &mut versions).map(Some)
    }

    fn random_member(&mut self, random: &mut ChaCha8Rng) -> Result<Option<Member>, Box<Fault>> {
        let count = self.worker.problem.positives.len();
        let Some(seed) = (count > 0).then(|| random.random_range(0..count)) else {
            return Ok(None);
        };
        let draft = self.in_space(seed, |space, lengths, versions| {
            space.draw(lengths.draw(random), random, versions)
        })?;
        Ok(draft.filter(|draft| !draft.is_empty()).map(|draft| self.member(seed, draft)))
    }

    fn verdict(&mut self, member: Member) -> Result<&(Vec<u64>, bool), Box<Fault>> {
        let (Worker { problem, coverer, hooks, .. }, known) =
            (&mut self.worker, &mut self.members[member]);
        if known.verdict.is_none() {
            let literals = self.pool.literals(&known.draft);
            let is_pruned = hooks.prunes && hooks.is_pruned(coverer.prover(), &literals)?;
            let is_legal = !is_pruned
                && self.pool.feeds(&known.draft, known.draft[0])
                && !hooks.breaks_constraint(coverer.prover(), &literals)?;
            let covered = if is_pruned {
                Vec::new()
            } else {
                cover(problem, coverer, self.pool, &known.draft)?
            };
            known.verdict = Some((covered, is_legal));
        }
        Ok(known.verdict.as_ref().expect("it has just been given"))
    }
}

impl Landscape for Theories<'_, '_, '_> {
    type Point = Vec<Member>;

    fn start(&mut self, random: &mut ChaCha8Rng) -> Result<Option<Vec<Member>>, Box<Fault>> {
        let problem = self.worker.problem;
        let size =
            random.random_range(1..=problem.settings.clauses.min(problem.positives.len().max(1)));
        let mut theory = Vec::new();
        for _ in 0..size {
            let member = self.random_member(random)?.filter(|member| !theory.contains(member));
            theory.extend(member);
        }
        Ok(Some(theory))
    }

    fn neighbours(
        &mut self,
        theory: &Vec<Member>,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Member>>, Box<Fault>> {
        let replacing =
            |at: usize, new: &[Member]| [&theory[..at], new, &theory[at + 1..]].concat();
        let mut neighbours: Vec<_> = (0..theory.len()).map(|at| replacing(at, &[])).collect();
        if theory.len() < self.worker.problem.settings.clauses {
            let member = self.random_member(random)?.filter(|member| !theory.contains(member));
            neighbours.extend(member.map(|member| [theory, &[member][..]].concat()));
        }
        for (at, &member) in theory.iter().enumerate() {
            let (seed, draft) = (self.members[member].seed, self.members[member].draft.clone());
            for draft in self
                .in_space(seed, |space, _, versions| space.neighbours(&draft, versions))?
                .unwrap_or_default()
            {
                let member = self.member(seed, draft);
                neighbours.extend((!theory.contains(&member)).then(|| replacing(at, &[member])));
            }
        }
        Ok(neighbours)
    }

    fn weigh(&mut self, theory: &Vec<Member>, _: f64) -> Result<Height, Box<Fault>> {
        self.worker.coverer.prover().check_interrupt()?;
        let (problem, mut is_legal) = (self.worker.problem, true);
        let (positives, mut covered) =
            (bits::range(0..problem.positives.len()), bits::empty(problem.examples));
        for &member in theory {
            let verdict = self.verdict(member)?;
            bits::unite(&mut covered, &verdict.0);
            is_legal &= verdict.1;
        }
        let hits = bits::count_common(&positives, &positives, &covered, usize::MAX);
        let (negatives, wrong) =
            (problem.examples - problem.positives.len(), bits::count(&covered) - hits);
        let share = |right: usize| right as f64 / problem.examples as f64;
        let (score, size) = (
            share(hits + negatives - wrong),
            theory.iter().map(|&at| self.members[at].draft.len()).sum(),
        );
        self.nodes += 1;
        if is_legal && (score > self.best.1 || score == self.best.1 && size < self.best.2) {
            self.best = (theory.clone(), score, size);
            self.tell(Event::Note("best accuracy", Some(&score)));
        }
        Ok(Height { score, is_promising: share(hits + negatives) > self.best.1 })
    }

    fn is_satisfied(&self) -> bool {
        let least = self.worker.problem.settings.minacc;
        least > 0.0 && self.best.1 >= least
    }

    fn is_over(&mut self) -> Result<bool, Box<Fault>> {
        self.worker.coverer.prover().check_interrupt()?;
        Ok(self.best.1 >= 1.0
            || self.started.elapsed().as_secs_f64() >= self.worker.problem.settings.searchtime)
    }

    fn tell(&mut self, event: Event<'_>) {
        if self.worker.problem.is_traced() {
            (self.watcher)(event);
        }
    }
}
