//! Genetic search, after G-Net (Anglano, Giordana, Lo Bello and Saitta 1998).
//!
//! The population is split into niches. Each belongs to one positive, its seed, and holds only
//! clauses that cover it, so different niches find different clauses. A supervisor gathers the
//! best of them into a theory, and moves niches to the positives that it leaves out.

use indexmap::IndexMap;
use itertools::Itertools;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::top_down::{
    ActiveExamples, BestClause, ClauseDraft, ClauseSearch, ExtraStats, Refiner, RefinerPool,
    ScoredClause, TopDownLearner,
};
use crate::cover::{BitSet, ProofResult};

/// The clauses in a niche.
const NICHE: usize = 8;
/// More niches than this only cost memory.
const MOST_NICHES: usize = 10_000;
/// The generations between two visits of the supervisor.
const CYCLE: usize = 20;
/// What each literal takes from a clause's fitness, in bits.
const LITERAL_COST: f32 = 0.5;

/// The learner, whose every choice follows from the seed.
pub const LEARNER: TopDownLearner<Genetic> = TopDownLearner {
    name: "genetic",
    start: |task| Genetic(ChaCha8Rng::seed_from_u64(task.seed())),
};

/// One run of it.
pub struct Genetic(ChaCha8Rng);

#[derive(Clone)]
struct Individual {
    candidate: ScoredClause,
    cover: BitSet,
    fitness: f32,
}

struct Niche {
    seed: usize,
    /// The fittest first.
    members: Vec<Individual>,
}

impl Niche {
    /// Takes in a clause that covers the seed, in place of the least fit.
    fn admit(&mut self, child: &Individual) {
        let is_new = self.members.iter().all(|member| member.candidate.key != child.candidate.key);
        if is_new && child.cover.contains(self.seed) {
            let at = self.members.partition_point(|member| member.fitness > child.fitness);
            self.members.insert(at, child.clone());
            self.members.truncate(NICHE);
        }
    }

    /// The fitter of two members, if it has any.
    fn tournament(&self, rng: &mut ChaCha8Rng) -> Option<&ClauseDraft> {
        let mut draw = || rng.random_range(0..self.members.len().max(1));
        self.members.get(draw().min(draw())).map(|member| &member.candidate.draft)
    }
}

impl ClauseSearch for Genetic {
    const LIMITS: &str = "`clauselength` and `genetic_generations`";

    fn search(
        &mut self,
        pool: &mut RefinerPool<'_>,
        scope: &ActiveExamples,
        best: &mut BestClause,
    ) -> ProofResult<Vec<ClauseDraft>> {
        let (settings, rng) = (pool.vocabulary().settings, &mut self.0);
        let mut seeds: Vec<usize> = scope.positives_in(&scope.set).collect();
        seeds.shuffle(rng);
        let seeds =
            seeds.into_iter().cycle().take(settings.top_down.genetic_niches.min(MOST_NICHES));
        let mut niches: Vec<Niche> =
            seeds.map(|seed| Niche { seed, members: Vec::new() }).collect();
        let mut acceptable: IndexMap<u64, Individual> = IndexMap::new();
        let mut improved = 0;
        for generation in 1..=settings.top_down.genetic_generations {
            let before = best.coverage();
            let jobs: Vec<(&Niche, u64)> =
                niches.iter().map(|niche| (niche, rng.random())).collect();
            let children = pool.map(&jobs, |refiner, &(niche, seed)| {
                Breeder { refiner, scope, niche, rng: ChaCha8Rng::seed_from_u64(seed) }
                    .breed(&niches)
            })?;
            for (niche, child) in niches.iter_mut().zip(children) {
                let Some(child) = child else { continue };
                niche.admit(&child);
                if child.candidate.is_acceptable && child.candidate.tally.coverage() > 0 {
                    best.offer(&child.candidate);
                    acceptable.entry(child.candidate.key).or_insert(child);
                }
            }
            if best.coverage() == scope.totals[0] as isize {
                return Ok(Vec::new());
            }
            improved = if best.coverage() > before { generation } else { improved };
            let patience = settings.top_down.genetic_generations / 3;
            if improved > 0 && generation - improved > patience || pool.is_spent(best) {
                break;
            }
            if generation % CYCLE == 0 {
                acceptable.retain(|_, it| niches.iter().any(|niche| it.cover.contains(niche.seed)));
                supervise(&mut niches, scope, &acceptable, best, rng);
            }
        }
        let others = assemble(scope, &acceptable, best).0;
        Ok(others.into_iter().map(|individual| individual.candidate.draft.clone()).collect())
    }
}

/// The clauses that add most to the best one, in turn, and the examples that all these leave out.
fn assemble<'a>(
    scope: &ActiveExamples,
    acceptable: &'a IndexMap<u64, Individual>,
    best: &BestClause,
) -> (Vec<&'a Individual>, BitSet) {
    let (mut chosen, mut left) = (Vec::new(), scope.set.clone());
    let mut next = best.0.as_ref().and_then(|best| acceptable.get(&best.key));
    while let Some(individual) = next {
        left.subtract(&individual.cover);
        let added = |individual: &Individual| {
            let mut new = individual.cover.clone();
            new.intersect(&left);
            scope.classes(&new)[0] as isize - individual.candidate.tally.negatives as isize
        };
        // A clause that adds much less than the first is left to a search of its own.
        let worthwhile = acceptable.values().filter(|&it| 2 * added(it) >= best.coverage());
        next = worthwhile.rev().max_by_key(|&it| added(it));
        chosen.extend(next);
    }
    (chosen, left)
}

/// Moves one niche whose seed the theory covers to a positive that it does not.
fn supervise(
    niches: &mut [Niche],
    scope: &ActiveExamples,
    acceptable: &IndexMap<u64, Individual>,
    best: &BestClause,
    rng: &mut ChaCha8Rng,
) {
    let left = assemble(scope, acceptable, best).1;
    let served = (0..niches.len()).filter(|&at| !left.contains(niches[at].seed)).choose(rng);
    if let (Some(at), Some(seed)) = (served, scope.positives_in(&left).choose(rng)) {
        let mut niche = Niche { seed, members: Vec::new() };
        niches.iter().flat_map(|niche| &niche.members).for_each(|member| niche.admit(member));
        niches[at] = niche;
    }
}

/// Makes one child for a niche.
struct Breeder<'a, 'v> {
    refiner: &'a mut Refiner<'v>,
    scope: &'a ActiveExamples,
    niche: &'a Niche,
    rng: ChaCha8Rng,
}

impl Breeder<'_, '_> {
    fn breed(&mut self, niches: &[Niche]) -> ProofResult<Option<Individual>> {
        let root = ClauseDraft::root(self.refiner.vocabulary);
        let parent = self.niche.tournament(&mut self.rng).unwrap_or(&root);
        let mate = niches.choose(&mut self.rng).and_then(|niche| niche.tournament(&mut self.rng));
        let child = match (self.rng.random_range(0..10), mate) {
            (0, _) => self.generalise(parent),
            (1, _) => self.specialise(root.clone())?,
            (2 | 3, Some(mate)) => self.cross(parent, mate),
            (4..7, _) => {
                let shorter = self.generalise(parent);
                self.specialise(shorter)?
            }
            _ => self.specialise(parent.clone())?,
        };
        let cover = self.refiner.cover(self.scope, &child)?;
        let tally = self.scope.tally(&cover);
        let fitness = tally.gain(self.scope.totals) - LITERAL_COST * child.goals.len() as f32;
        let candidate = ScoredClause::new(self.refiner, self.scope, child, tally)?;
        Ok(candidate.map(|candidate| Individual { candidate, cover, fitness }))
    }

    /// Drops a literal.
    fn generalise(&mut self, draft: &ClauseDraft) -> ClauseDraft {
        let dropped = (0..draft.goals.len()).choose(&mut self.rng);
        dropped.map_or_else(|| draft.clone(), |at| draft.without(self.refiner.vocabulary, at))
    }

    /// Adds literals that keep the seed covered: one, and each time perhaps another.
    fn specialise(&mut self, mut draft: ClauseDraft) -> ProofResult<ClauseDraft> {
        let (vocabulary, seed) = (self.refiner.vocabulary, self.scope.only(self.niche.seed));
        loop {
            // Each predicate has the same chance, however many constants it takes.
            let mut by_predicate: IndexMap<_, Vec<_>> = IndexMap::new();
            self.refiner.refine(&seed, &draft, ExtraStats::Cover, |shape, slots, _| {
                if draft.may_add(vocabulary, shape, slots) {
                    let template = vocabulary.stem_of(shape).template;
                    by_predicate.entry(template).or_default().push((shape, slots.to_vec()));
                }
            })?;
            let literals = by_predicate.values().choose(&mut self.rng);
            let Some((shape, slots)) = literals.and_then(|literals| literals.choose(&mut self.rng))
            else {
                return Ok(draft);
            };
            draft = draft.with(vocabulary, *shape, slots);
            // New variables are seldom of use until another literal tests them.
            let go_on = if draft.ends_with_new_variables(vocabulary) { 0.8 } else { 0.3 };
            if !self.rng.random_bool(go_on) {
                return Ok(draft);
            }
        }
    }

    /// Keeps the literals that both parents have, and each of the others by the toss of a coin.
    fn cross(&mut self, a: &ClauseDraft, b: &ClauseDraft) -> ClauseDraft {
        let is_shared = |goal: &_| a.goals.contains(goal) && b.goals.contains(goal);
        let (vocabulary, distinct) =
            (self.refiner.vocabulary, a.goals.iter().chain(&b.goals).unique());
        let kept = distinct.filter(|goal| is_shared(goal) || self.rng.random_bool(0.5));
        ClauseDraft::root(vocabulary).fill(vocabulary, kept)
    }
}
