//! The searches that start from random clauses: `rls`, `mcmc`, and `scs`, which makes no move.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;

use super::climb::{Height, Landscape, climb};
use super::{Inquiry, Subject};
use crate::cover::Fault;
use crate::learn::rules::operators::{Hints, Space, Trial};
use crate::learn::rules::worker::Outcome;
use crate::learn::{Draft, Event};
use crate::task::Settings;
use crate::task::settings::{RlsType, ScsType, Search};

/// The clauses drawn to learn about each length.
const PROBES: usize = 100;

/// The lengths that random clauses have.
pub struct Lengths(Option<WeightedIndex<f64>>);

impl Lengths {
    /// As the settings give them. Otherwise every length is as likely or, if `uniform`, every clause.
    pub fn new(
        space: &mut Space<'_>,
        settings: &Settings,
        uniform: bool,
        random: &mut ChaCha8Rng,
    ) -> Result<Lengths, Box<Fault>> {
        let given = &settings.clauselength_distribution;
        let weights = if given.is_empty() && uniform {
            space.census(PROBES, random)?
        } else {
            let mut weights = vec![f64::from(given.is_empty()); space.longest];
            given
                .iter()
                .for_each(|&(weight, length)| weights[length.min(space.longest) - 1] += weight);
            weights
        };
        Ok(Lengths::weighted(weights))
    }

    fn weighted(weights: Vec<f64>) -> Lengths {
        Lengths(WeightedIndex::new(weights).ok())
    }

    pub fn draw(&self, random: &mut ChaCha8Rng) -> usize {
        1 + self.0.as_ref().map_or(0, |weights| weights.sample(random))
    }
}

struct Clauses<'a, 't, 'p, 'j, 'w, 's> {
    trial: &'a mut Trial<'t, 'p, 'j, 'w>,
    space: Space<'s>,
    lengths: Lengths,
}

impl Inquiry<'_, '_, '_> {
    pub(super) fn wander(
        &mut self,
        subject: Subject<'_>,
        given: &Settings,
    ) -> Result<Outcome, Box<Fault>> {
        let (mut moves, is_scs) = (given.clone(), given.search == Search::Stochastic);
        if is_scs {
            let enough = (1.0 - given.scs_prob).ln() / (1.0 - given.scs_percentile / 100.0).ln();
            let tries = given.scs_sample.unwrap_or((enough.ceil() as usize).max(1));
            (moves.tries, moves.moves, moves.rls_type) = (tries, 0, RlsType::Gsat);
        }
        // The space bounds a clause's length and the moves its number, so the judge need not.
        let (search, nodes, clauselength) = (Search::Local, usize::MAX, usize::MAX);
        let settings = Settings { search, nodes, clauselength, ..given.clone() };
        let outcome = self.before_judge(&settings, self.job.to_beat, |trial, random| {
            let (problem, prover) = (trial.judge.problem, trial.judge.coverer.prover());
            let bottom = subject.trimmed.map(|trimmed| &*trimmed.bottom);
            let mut space = Space::new(problem, prover, trial.pool, subject.seed, bottom)?;
            let is_informed = is_scs && given.scs_type == ScsType::Informed;
            let uniform = bottom.is_some() && (given.uniform_sample || is_scs && !is_informed);
            let lengths = Lengths::new(&mut space, given, uniform, random)?;
            let mut clauses = Clauses { trial, space, lengths };
            if is_informed && given.clauselength_distribution.is_empty() {
                clauses.lengths = clauses.survey(given.scs_percentile, random)?;
            }
            climb(&mut clauses, &moves, random)
        })?;
        self.conclude("rls", subject.seed, &outcome);
        Ok(outcome)
    }
}

impl Clauses<'_, '_, '_, '_, '_, '_> {
    fn draw(
        &mut self,
        length: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Option<Draft>, Box<Fault>> {
        self.trial.release();
        let draft =
            self.space.draw(length, random, &mut |draft, next| self.trial.versions(draft, next))?;
        Ok((!draft.is_empty()).then_some(draft))
    }

    /// Weighs each length by its share of the top `percentile` of a sample.
    fn survey(&mut self, percentile: f64, random: &mut ChaCha8Rng) -> Result<Lengths, Box<Fault>> {
        let mut scores = Vec::new();
        for length in (1..=self.space.longest).flat_map(|length| [length; PROBES]) {
            let Some(draft) = self.draw(length, random)? else { break };
            if self.is_over()? {
                break;
            }
            scores.push((
                self.weigh(&draft, f64::NEG_INFINITY)?.score,
                self.trial.pool.length(&draft),
            ));
        }
        scores.sort_by(|a, b| b.0.total_cmp(&a.0));
        let top = (scores.len() as f64 * percentile / 100.0).ceil() as usize;
        let least = scores.get(top.saturating_sub(1)).map_or(f64::INFINITY, |&(score, _)| score);
        let mut weights = vec![0.0; self.space.longest];
        scores
            .iter()
            .take_while(|(score, _)| *score >= least)
            .for_each(|&(_, length)| weights[length - 1] += 1.0);
        Ok(Lengths::weighted(weights))
    }
}

impl Landscape for Clauses<'_, '_, '_, '_, '_, '_> {
    type Point = Draft;

    fn start(&mut self, random: &mut ChaCha8Rng) -> Result<Option<Draft>, Box<Fault>> {
        self.draw(self.lengths.draw(random), random)
    }

    fn neighbours(&mut self, draft: &Draft, _: &mut ChaCha8Rng) -> Result<Vec<Draft>, Box<Fault>> {
        self.trial.release();
        self.space.neighbours(draft, &mut |draft, next| self.trial.versions(draft, next))
    }

    fn weigh(&mut self, draft: &Draft, floor: f64) -> Result<Height, Box<Fault>> {
        self.trial.judge.floor =
            Some(if self.trial.judge.settings.good { f64::NEG_INFINITY } else { floor });
        self.tell(Event::Note("new refinement", None));
        let Some(retained) = self.trial.judge(draft, Hints::default())? else {
            return Ok(Height { score: f64::NEG_INFINITY, is_promising: false });
        };
        let (judge, length) = (&self.trial.judge, self.trial.pool.length(draft));
        let is_promising = judge.scorer.bound(retained.positives, length) > judge.best.score;
        Ok(Height { score: retained.score.value, is_promising })
    }

    fn is_satisfied(&self) -> bool {
        self.trial.judge.found.is_some()
    }

    fn is_over(&mut self) -> Result<bool, Box<Fault>> {
        self.trial.is_over()
    }

    fn tell(&mut self, event: Event<'_>) {
        self.trial.judge.tell(event);
    }
}
