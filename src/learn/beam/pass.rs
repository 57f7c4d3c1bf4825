//! One search, at one width.

use foldhash::HashSet;

use super::evidence;
use super::ranking::{Entry, Ranking};
use crate::cover::ProofResult;
use crate::learn::top_down::{Best, Candidate, Crew, Draft, Expansion, Measure, Scope, Tally};

/// The times that the best clauses of a level exchange literals.
const EXCHANGES: usize = 4;
/// A wide beam gives each of those this many times less than its width.
const EXCHANGE_SHARE: usize = 4;
/// The fewest drafts that are refined before the floors are raised, and the most.
const BATCH: [usize; 2] = [16, 1024];
/// The true clause is hardest to tell from accidents in the first levels that are full of clauses
/// likelier than chance. After so many of those, each level is a quarter narrower than the last,
const STRAIT: usize = 3;
/// down to this many times less than the first.
const NARROWEST_SHARE: usize = 16;

/// The clauses of one length.
struct Level {
    by_gain: Ranking,
    by_evidence: Ranking,
    /// The candidates met, and how many of them cover every example.
    met: [usize; 2],
}

pub struct Pass<'a, 'v> {
    crew: &'a mut Crew<'v>,
    scope: &'a Scope,
    best: &'a mut Best,
    /// The width by evidence at the level in hand.
    width: usize,
    refined: HashSet<u64>,
    exchanged: HashSet<u64>,
    /// Whether most candidates covered every example, at the first level that filled the beam.
    pub began_blind: Option<bool>,
    /// The most refinements that any clause had.
    pub choices: usize,
}

impl<'a, 'v> Pass<'a, 'v> {
    pub fn new(crew: &'a mut Crew<'v>, scope: &'a Scope, best: &'a mut Best, width: usize) -> Self {
        let (refined, exchanged) = Default::default();
        Pass { crew, scope, best, width, refined, exchanged, began_blind: None, choices: 1 }
    }

    fn is_done(&self) -> bool {
        self.best.coverage() == self.scope.totals[0] as isize
    }

    /// Searches, keeping so many clauses by their gain.
    pub fn run(&mut self, by_gain: usize) -> ProofResult<()> {
        let (vocabulary, settings) = (self.crew.vocabulary(), self.crew.vocabulary().settings);
        let narrowest = by_gain.max(self.width / NARROWEST_SHARE);
        let (mut beam, mut crowded) = (vec![(Draft::root(vocabulary), 0.0)], 0);
        while !beam.is_empty() && !self.is_done() {
            let mut level = Level {
                by_gain: Ranking::new(by_gain, by_gain, 0.0),
                by_evidence: Ranking::new(self.width, by_gain, f32::NEG_INFINITY),
                met: [0; 2],
            };
            self.refine(beam, &mut level)?;
            if level.by_evidence.is_full {
                self.began_blind.get_or_insert(2 * level.met[1] > level.met[0]);
            }
            for _ in 0..EXCHANGES {
                self.exchange(&mut level, by_gain)?;
            }
            crowded += usize::from(level.by_evidence.floor > 0.0);
            if crowded >= STRAIT {
                self.width = narrowest.max(self.width - self.width / 4);
            }
            let all = level.by_gain.into_entries().chain(level.by_evidence.into_entries());
            let open = all.filter(|it| self.best.may_lose_to(&it.candidate.tally, settings.minpos));
            let fresh = open.filter(|it| self.refined.insert(it.candidate.key));
            beam = fresh.map(|it| (it.candidate.draft, it.handicap)).collect();
        }
        Ok(())
    }

    /// Refines what is left of the best clauses without any one literal: at least about `fewest`.
    fn exchange(&mut self, level: &mut Level, fewest: usize) -> ProofResult<()> {
        let (vocabulary, mut shorter) = (self.crew.vocabulary(), Vec::new());
        let (mut literals, mut spent) = (0, 0.0);
        for Entry { candidate, cost, handicap, .. } in level.by_evidence.entries() {
            if literals >= fewest && spent >= (self.width / EXCHANGE_SHARE) as f32 {
                break;
            }
            let (draft, length) = (&candidate.draft, candidate.draft.goals.len());
            if self.exchanged.insert(candidate.key) {
                shorter.extend((0..length).map(|at| (draft, at, *handicap)));
            }
            (literals, spent) = (literals + length, spent + cost * length as f32);
        }
        let shorter = self.crew.map(&shorter, |_, &(draft, at, handicap)| {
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
    fn refine(&mut self, parents: Vec<(Draft, f32)>, level: &mut Level) -> ProofResult<()> {
        let (totals, mut left, mut done) = (self.scope.totals, parents.into_iter(), 0);
        while left.len() > 0 && !self.is_done() {
            let mut batch =
                Vec::from_iter(left.by_ref().take((done / 2).clamp(BATCH[0], BATCH[1])));
            done += batch.len();
            // Neighbours then share bindings.
            batch.sort_by(|a, b| a.0.goals.cmp(&b.0.goals));
            let (batch, handicaps): (Vec<Draft>, Vec<f32>) = batch.into_iter().unzip();
            let floors = [level.by_gain.floor, level.by_evidence.floor];
            let is_wanted = |tally: &Tally, repeats: &dyn Fn() -> usize| {
                evidence::above(floors[1], tally, totals, repeats).is_some()
                    || tally.negatives < totals[1] && tally.gain(totals) > floors[0]
            };
            let expansions =
                self.crew.expand(self.scope, &batch, Measure::Trend, self.best, is_wanted)?;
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

    fn rank(&mut self, expansion: &Expansion, handicap: f32, level: &mut Level) {
        let (vocabulary, totals) = (self.crew.vocabulary(), self.scope.totals);
        let mut siblings = Vec::new();
        self.choices = self.choices.max(expansion.offered);
        for child @ Candidate { draft, tally, .. } in &expansion.children {
            self.best.offer(child);
            level.met[0] += 1;
            level.met[1] += usize::from([tally.positives, tally.negatives] == totals);
            if self.best.may_lose_to(tally, vocabulary.settings.minpos) {
                level.by_gain.offer(child, tally.gain(totals), 1.0, 0.0);
            }
            let (floor, repeats) =
                (level.by_evidence.floor + handicap, || draft.repeats(vocabulary));
            siblings.extend(evidence::above(floor, tally, totals, repeats).zip(Some(child)));
        }
        siblings.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (elder, (score, child)) in siblings.into_iter().enumerate() {
            // One lucky clause would otherwise fill the beam with its descendants. Clauses of one
            // or two literals are too short to be lucky.
            let is_long = child.draft.goals.len() > 2;
            let handicap = if is_long { handicap + (elder as f32).ln_1p() } else { 0.0 };
            let room = evidence::room(score - handicap, &child.tally, totals);
            level.by_evidence.offer(child, score - handicap, room, handicap);
        }
    }
}
