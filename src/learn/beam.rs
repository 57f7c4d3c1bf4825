//! Beam search, after SMART+ (Botta and Giordana 1993).
//!
//! Each level keeps the clauses with the best information gain, and beside them those whose
//! *numbers of models* best tell the classes apart. Cover says nothing while every example is
//! covered, but part of the true clause already has a few more models in a positive than in a
//! negative. That signal is faint, so the best clauses also try each exchange of one literal, and
//! a search that began blind is run again, wider, until it finds a clause that is no accident.

use foldhash::HashSet;

use super::refine::{
    Best, Candidate, Crew, Draft, Measure, Outcome, Scope, Strategy, Tally, clause_bits, saved_bits,
};

/// How much wider each search is than the last.
const WIDENING: usize = 4;
/// No search is begun that would take more work than this for each unit of `beam_widest`.
const WORK_PER_WIDTH: usize = 20_000_000;
/// A search that was not blind widens only while it finds nothing, and this many times less.
const SIGHTED_SHARE: usize = 64;
/// The times that the best clauses of a level exchange literals.
const EXCHANGES: usize = 4;
/// The fewest drafts that are refined before the rankings are cut, and the most.
const BATCH: [usize; 2] = [16, 512];

/// The log odds of a positive rise by about this much, give or take 1, with the log of its models.
const SLOPE: f32 = 1.5;
/// What a clause loses, in nats of evidence: for a positive that it misses,
const MISS_COST: f32 = 0.3;
/// for a literal on a predicate that it already has,
const REPEAT_COST: f32 = 3.0;
/// and for e times the models. Those take time, and are further from deciding anything.
const MODELS_COST: f32 = 1.6;
/// So few models an example cost nothing.
const FEW_MODELS: f32 = 10.0;

/// The log Bayes factor for a slope near [`SLOPE`] against none, less the costs in the tally.
#[inline]
fn evidence(tally: &Tally, totals: [usize; 2]) -> f32 {
    let (pull, precision) = (SLOPE + tally.trend, 1.0 + tally.variance);
    let models = (tally.models[0] + tally.models[1]) / (totals[0] + totals[1]) as f32;
    (pull * pull.abs() / precision - SLOPE * SLOPE - precision.ln()) / 2.0
        - MISS_COST * (totals[0] - tally.positives) as f32
        - MODELS_COST * (models / FEW_MODELS).max(1.0).ln()
}

/// The best candidates so far by one score, none a variant of another.
struct Ranking {
    width: usize,
    entries: Vec<(f32, Candidate)>,
    /// The score that a candidate must reach, once the ranking is full.
    floor: f32,
}

impl Ranking {
    fn new(width: usize) -> Ranking {
        Ranking { width, entries: Vec::new(), floor: f32::NEG_INFINITY }
    }

    fn offer(&mut self, score: f32, candidate: &Candidate) {
        if score > self.floor {
            self.entries.push((score, candidate.clone()));
        }
    }

    fn cut(&mut self) {
        self.entries.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = HashSet::default();
        self.entries.retain(|(_, candidate)| seen.insert(candidate.key));
        self.entries.truncate(self.width);
        if let Some((last, _)) = self.entries.get(self.width - 1) {
            self.floor = *last;
        }
    }

    fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.entries.iter().map(|(_, candidate)| candidate)
    }
}

/// The learner, which remembers between clauses whether widening has been in vain.
#[derive(Default)]
pub struct Beam {
    has_given_up: bool,
}

impl Strategy for Beam {
    const LIMITS: &str = "`clauselength` and `beam_widest`";

    fn search(
        &mut self,
        crew: &mut Crew<'_>,
        scope: &Scope,
        best: &mut Best,
    ) -> Outcome<Vec<Draft>> {
        let settings = crew.vocabulary().settings;
        let (mut width, mut is_blind) = (settings.beam_width, None);
        loop {
            let (coverage, work) = (best.coverage(), crew.work());
            let by_gain = if is_blind == Some(true) { settings.beam_width } else { width };
            let mut pass = Pass::new(crew, scope, best, [by_gain, width]);
            pass.run()?;
            // A pass that dropped no clause has nothing to gain from width.
            let (Some(began_blind), choices) = (pass.began_blind, pass.choices) else {
                return Ok(Vec::new());
            };
            let (is_blind, is_stable) =
                (*is_blind.get_or_insert(began_blind), best.coverage() == coverage);
            let is_final = |best| !is_blind || is_final(best, scope.totals, (choices, is_stable));
            if is_blind && self.has_given_up || best.0.as_ref().is_some_and(is_final) {
                return Ok(Vec::new());
            }
            let widest = settings.beam_widest / if is_blind { 1 } else { SIGHTED_SHARE };
            if width >= widest
                || crew.work() - work > widest.saturating_mul(WORK_PER_WIDTH / WIDENING)
            {
                self.has_given_up |= is_blind;
                return Ok(Vec::new());
            }
            width = width.saturating_mul(WIDENING).min(widest);
        }
    }
}

/// Whether a wider search is not worth making for a clause, each of whose literals was one of so
/// many choices. A clause that takes more bits to state than it saves may be an accident.
fn is_final(best: &Candidate, totals: [usize; 2], (choices, is_stable): (usize, bool)) -> bool {
    let (Tally { positives, negatives, .. }, length) = (best.tally, best.draft.goals.len());
    let bits = clause_bits(length as f64 * (choices as f64).log2(), length);
    let perfect = [totals[0], 0];
    [positives, negatives] == perfect
        || is_stable && saved_bits([positives, negatives], totals) > bits
        || saved_bits(perfect, totals) <= bits
}

/// One search, at one width.
struct Pass<'a, 'v> {
    crew: &'a mut Crew<'v>,
    scope: &'a Scope,
    best: &'a mut Best,
    by_gain: Ranking,
    by_evidence: Ranking,
    refined: HashSet<u64>,
    exchanged: HashSet<u64>,
    /// The candidates of this level, and how many of them cover every example.
    met: [usize; 2],
    /// Whether most did, at the first level that had more than the beam holds.
    began_blind: Option<bool>,
    /// The most refinements that any clause had.
    choices: usize,
}

impl<'a, 'v> Pass<'a, 'v> {
    fn new(
        crew: &'a mut Crew<'v>,
        scope: &'a Scope,
        best: &'a mut Best,
        widths: [usize; 2],
    ) -> Self {
        let ([by_gain, by_evidence], refined) = (widths.map(Ranking::new), HashSet::default());
        Pass {
            crew,
            scope,
            best,
            by_gain,
            by_evidence,
            exchanged: refined.clone(),
            refined,
            met: [0; 2],
            began_blind: None,
            choices: 1,
        }
    }

    fn is_done(&self) -> bool {
        self.best.coverage() == self.scope.totals[0] as isize
    }

    fn run(&mut self) -> Outcome<()> {
        let vocabulary = self.crew.vocabulary();
        let mut beam = vec![Draft::root(vocabulary)];
        while !beam.is_empty() && !self.is_done() {
            self.by_gain = Ranking::new(self.by_gain.width);
            (self.by_evidence, self.met) = (Ranking::new(self.by_evidence.width), [0; 2]);
            self.refine(beam)?;
            if self.met[0] > self.by_evidence.width {
                self.began_blind.get_or_insert(2 * self.met[1] > self.met[0]);
            }
            for _ in 0..EXCHANGES {
                self.exchange()?;
            }
            let candidates = self.by_gain.candidates().chain(self.by_evidence.candidates());
            let open = candidates
                .filter(|it| self.best.may_lose_to(&it.tally, vocabulary.settings.minpos));
            beam =
                open.filter(|it| self.refined.insert(it.key)).map(|it| it.draft.clone()).collect();
        }
        Ok(())
    }

    /// Refines what is left of the best clauses without any one literal. Together that is as much
    /// work as refining the beam.
    fn exchange(&mut self) -> Outcome<()> {
        let (vocabulary, mut shorter, mut literals) = (self.crew.vocabulary(), Vec::new(), 0);
        for Candidate { draft, key, .. } in self.by_evidence.candidates() {
            if literals < self.by_evidence.width && self.exchanged.insert(*key) {
                shorter.extend((0..draft.goals.len()).map(|at| (draft, at)));
            }
            literals += draft.goals.len();
        }
        let mut shorter = self.crew.map(&shorter, |_, &(draft, at)| {
            let shorter = draft.without(vocabulary, at);
            Ok((shorter.goals.len() + 1 == draft.goals.len(), shorter.key(vocabulary), shorter))
        })?;
        shorter.retain(|(is_whole, key, draft)| {
            *is_whole && !draft.goals.is_empty() && self.refined.insert(*key)
        });
        self.refine(shorter.into_iter().map(|(.., draft)| draft).collect())
    }

    /// Ranks the refinements of these drafts.
    fn refine(&mut self, mut drafts: Vec<Draft>) -> Outcome<()> {
        let (vocabulary, totals) = (self.crew.vocabulary(), self.scope.totals);
        drafts.sort_by(|a, b| a.goals.cmp(&b.goals));
        for batch in drafts.chunks((self.by_evidence.width / 8).clamp(BATCH[0], BATCH[1])) {
            if self.is_done() {
                break;
            }
            let floors = [self.by_gain.floor, self.by_evidence.floor];
            let is_wanted = |tally: &Tally| {
                evidence(tally, totals) > floors[1] || tally.gain(totals) > floors[0]
            };
            let expansions =
                self.crew.expand((self.scope, batch), (Measure::Trend, self.best), is_wanted)?;
            for expansion in &expansions {
                self.choices = self.choices.max(expansion.offered);
                for child @ Candidate { draft, tally, .. } in &expansion.children {
                    self.best.offer(child);
                    self.met[0] += 1;
                    self.met[1] += usize::from([tally.positives, tally.negatives] == totals);
                    let repeats = REPEAT_COST * draft.repeats(vocabulary) as f32;
                    self.by_evidence.offer(evidence(tally, totals) - repeats, child);
                    if self.best.may_lose_to(tally, vocabulary.settings.minpos)
                        && tally.gain(totals) > 0.0
                    {
                        self.by_gain.offer(tally.gain(totals), child);
                    }
                }
            }
            self.by_gain.cut();
            self.by_gain.floor = self.by_gain.floor.max(0.0);
            self.by_evidence.cut();
        }
        Ok(())
    }
}
