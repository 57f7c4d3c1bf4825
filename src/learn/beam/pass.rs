//! One search, at one width.

use foldhash::HashSet;

use super::evidence;
use super::ranking::{BeamRanking, RankedClause};
use crate::cover::ProofResult;
use crate::learn::top_down::{
    ActiveExamples, BestClause, ClauseDraft, ClauseStats, Expansion, ExtraStats, RefinerPool,
    ScoredClause,
};

/// The rounds in which the best clauses of a level try replacing one literal by another.
const EXCHANGES: usize = 4;
/// In a wide beam, each round may refine the beam's width divided by this.
const EXCHANGE_SHARE: usize = 4;
/// The fewest drafts that are refined before the floors are raised, and the most.
const BATCH: [usize; 2] = [16, 1024];
/// The true clause is hardest to tell from accidents in the first levels that are full of clauses
/// likelier than chance. After so many of those, each level is a quarter narrower than the last,
const FULL_LEVELS: usize = 3;
/// down to the first level's width divided by this.
const NARROWEST_SHARE: usize = 16;

/// The clauses of one length.
struct BeamLevel {
    by_gain: BeamRanking,
    by_evidence: BeamRanking,
    /// The candidates met, and how many of them cover every example in several ways.
    met: [usize; 2],
}

pub struct BeamPass<'a, 'v> {
    pool: &'a mut RefinerPool<'v>,
    scope: &'a ActiveExamples,
    best: &'a mut BestClause,
    /// The width by evidence at the level in hand.
    width: usize,
    refined: HashSet<u64>,
    exchanged: HashSet<u64>,
    /// Whether most candidates covered every example, at the first level that filled the beam.
    pub began_blind: Option<bool>,
    /// Whether `search_work` bounds it. A blind search that is cheap has a limit of its own.
    pub is_budgeted: bool,
    /// The most refinements that any clause had.
    pub choices: usize,
}

impl<'a, 'v> BeamPass<'a, 'v> {
    pub fn new(
        pool: &'a mut RefinerPool<'v>,
        scope: &'a ActiveExamples,
        best: &'a mut BestClause,
        width: usize,
    ) -> Self {
        let (refined, exchanged) = Default::default();
        BeamPass {
            pool,
            scope,
            best,
            width,
            refined,
            exchanged,
            began_blind: None,
            is_budgeted: true,
            choices: 1,
        }
    }

    fn is_done(&mut self) -> bool {
        self.best.coverage() == self.scope.totals[0] as isize
            || self.is_budgeted && self.pool.is_spent(self.best)
    }

    /// Searches, keeping so many clauses by their gain.
    pub fn run(&mut self, by_gain: usize) -> ProofResult<()> {
        let (vocabulary, settings) = (self.pool.vocabulary(), self.pool.vocabulary().settings);
        let narrowest = by_gain.max(self.width / NARROWEST_SHARE);
        let (mut beam, mut crowded) = (vec![(ClauseDraft::root(vocabulary), 0.0)], 0);
        while !beam.is_empty() && !self.is_done() {
            let mut level = BeamLevel {
                by_gain: BeamRanking::new(by_gain, by_gain, 0.0),
                by_evidence: BeamRanking::new(self.width, by_gain, f32::NEG_INFINITY),
                met: [0; 2],
            };
            self.refine(beam, &mut level)?;
            if level.by_evidence.is_full {
                self.began_blind.get_or_insert(2 * level.met[1] > level.met[0]);
            }
            // In the blind spot, the first clauses that are found are accidents.
            if self.began_blind == Some(true) {
                self.pool.prolong_search();
            }
            for _ in 0..EXCHANGES {
                self.exchange(&mut level, by_gain)?;
            }
            crowded += usize::from(level.by_evidence.floor > 0.0);
            if crowded >= FULL_LEVELS {
                self.width = narrowest.max(self.width - self.width / 4);
            }
            let all = level.by_gain.into_entries().chain(level.by_evidence.into_entries());
            let open =
                all.filter(|it| self.best.may_lose_to(&it.candidate.tally, settings.rules.minpos));
            let fresh = open.filter(|it| self.refined.insert(it.candidate.key));
            beam = fresh.map(|it| (it.candidate.draft, it.handicap)).collect();
        }
        Ok(())
    }

    /// Refines what is left of the best clauses without any one literal: at least about `fewest`.
    fn exchange(&mut self, level: &mut BeamLevel, fewest: usize) -> ProofResult<()> {
        let (vocabulary, mut shorter) = (self.pool.vocabulary(), Vec::new());
        let (mut literals, mut spent) = (0, 0.0);
        for RankedClause { candidate, cost, handicap, .. } in level.by_evidence.entries() {
            if literals >= fewest && spent >= (self.width / EXCHANGE_SHARE) as f32 {
                break;
            }
            let (draft, length) = (&candidate.draft, candidate.draft.goals.len());
            if self.exchanged.insert(candidate.key) {
                shorter.extend((0..length).map(|at| (draft, at, *handicap)));
            }
            (literals, spent) = (literals + length, spent + cost * length as f32);
        }
        let shorter = self.pool.map(&shorter, |_, &(draft, at, handicap)| {
            let shorter = draft.without(vocabulary, at);
            let is_whole =
                shorter.goals.len() + 1 == draft.goals.len() && !shorter.goals.is_empty();
            Ok(is_whole.then(|| (shorter.key(vocabulary), (shorter, handicap))))
        })?;
        let fresh = shorter.into_iter().flatten().filter(|(key, _)| self.refined.insert(*key));
        let parents = fresh.map(|(_, parent)| parent).collect();
        self.refine(parents, level)
    }

    /// Ranks the refinements of these drafts, each with its handicap. The best come first.
    fn refine(
        &mut self,
        parents: Vec<(ClauseDraft, f32)>,
        level: &mut BeamLevel,
    ) -> ProofResult<()> {
        let (totals, mut left, mut done) = (self.scope.totals, parents.into_iter(), 0);
        while left.len() > 0 && !self.is_done() {
            let mut batch =
                Vec::from_iter(left.by_ref().take((done / 2).clamp(BATCH[0], BATCH[1])));
            done += batch.len();
            // Neighbours then share bindings.
            batch.sort_by(|a, b| a.0.goals.cmp(&b.0.goals));
            let (batch, handicaps): (Vec<ClauseDraft>, Vec<f32>) = batch.into_iter().unzip();
            let floors = [level.by_gain.floor, level.by_evidence.floor];
            let is_wanted = |tally: &ClauseStats, repeats: &dyn Fn() -> usize| {
                evidence::above(floors[1], tally, totals, repeats).is_some()
                    || tally.negatives < totals[1] && tally.gain(totals) > floors[0]
            };
            let expansions =
                self.pool.expand(self.scope, &batch, ExtraStats::Trend, self.best, is_wanted)?;
            expansions
                .iter()
                .zip(handicaps)
                .for_each(|(it, handicap)| self.rank(it, handicap, level));
            level.by_gain.tidy();
            level.by_evidence.tidy();
        }
        level.by_gain.cut();
        level.by_evidence.cut();
        Ok(())
    }

    fn rank(&mut self, expansion: &Expansion, handicap: f32, level: &mut BeamLevel) {
        let (vocabulary, totals) = (self.pool.vocabulary(), self.scope.totals);
        let mut siblings = Vec::new();
        self.choices = self.choices.max(expansion.offered);
        for child @ ScoredClause { draft, tally, .. } in &expansion.children {
            self.best.offer(child);
            level.met[0] += 1;
            // With one model in each example, as a determinate literal has, counts say nothing either.
            let has_many_models = tally.models[0] > totals[0] as f32;
            level.met[1] +=
                usize::from([tally.positives, tally.negatives] == totals && has_many_models);
            if self.best.may_lose_to(tally, vocabulary.settings.rules.minpos) {
                level.by_gain.offer(child, tally.gain(totals), 1.0, 0.0);
            }
            let (floor, repeats) =
                (level.by_evidence.floor + handicap, || draft.repeats(vocabulary));
            siblings.extend(evidence::above(floor, tally, totals, repeats).zip(Some(child)));
        }
        siblings.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (rank, (score, child)) in siblings.into_iter().enumerate() {
            // One lucky clause would otherwise fill the beam with its descendants. Clauses of one
            // or two literals are too short to be lucky.
            let is_long = child.draft.goals.len() > 2;
            let handicap = if is_long { handicap + (rank as f32).ln_1p() } else { 0.0 };
            let room = evidence::room(score - handicap, &child.tally, totals);
            level.by_evidence.offer(child, score - handicap, room, handicap);
        }
    }
}
