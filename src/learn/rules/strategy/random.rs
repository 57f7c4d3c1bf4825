//! The searches that start from random clauses: `rls`, `mcmc`, and `scs`, which makes no move.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;

use super::climb::{LocalSearchSpace, PointScore, climb};
use super::{RunningJob, SeedAndBottom};
use crate::cover::ProofResult;
use crate::learn::rules::operators::{ClauseSpace, KnownCovers, RefinementTester};
use crate::learn::rules::worker::JobResult;
use crate::learn::{Event, PooledClause};
use crate::task::Settings;
use crate::task::settings::{RlsType, ScsType, Search};

/// The clauses drawn to learn about each length.
const PROBES: usize = 100;

/// The lengths that random clauses have.
pub struct ClauseLengths(Option<WeightedIndex<f64>>);

impl ClauseLengths {
    /// As the settings give them. Otherwise every length is as likely or, if `uniform`, every clause.
    pub fn new(
        space: &mut ClauseSpace<'_>,
        settings: &Settings,
        uniform: bool,
        random: &mut ChaCha8Rng,
    ) -> ProofResult<ClauseLengths> {
        let given = &settings.rules.clauselength_distribution;
        let weights = if given.is_empty() && uniform {
            space.estimate_counts(PROBES, random)?
        } else {
            let mut weights = vec![f64::from(given.is_empty()); space.longest];
            given
                .iter()
                .for_each(|&(weight, length)| weights[length.min(space.longest) - 1] += weight);
            weights
        };
        Ok(ClauseLengths::weighted(weights))
    }

    fn weighted(weights: Vec<f64>) -> ClauseLengths {
        ClauseLengths(WeightedIndex::new(weights).ok())
    }

    pub fn draw(&self, random: &mut ChaCha8Rng) -> usize {
        1 + self.0.as_ref().map_or(0, |weights| weights.sample(random))
    }
}

struct RandomClauses<'a, 't> {
    tester: &'a mut RefinementTester<'t>,
    space: ClauseSpace<'t>,
    lengths: ClauseLengths,
}

impl RunningJob<'_, '_, '_> {
    pub(super) fn random_search(
        &mut self,
        subject: SeedAndBottom<'_>,
        given: &Settings,
    ) -> ProofResult<JobResult> {
        let (mut moves, is_scs) = (given.clone(), given.rules.search == Search::Stochastic);
        if is_scs {
            let enough =
                (1.0 - given.rules.scs_prob).ln() / (1.0 - given.rules.scs_percentile / 100.0).ln();
            let tries = given.rules.scs_sample.unwrap_or((enough.ceil() as usize).max(1));
            (moves.rules.tries, moves.rules.moves, moves.rules.rls_type) =
                (tries, 0, RlsType::Gsat);
        }
        // The space limits a clause's length, and the moves limit the nodes.
        let (search, nodes, clauselength) = (Search::Local, usize::MAX, usize::MAX);
        let settings =
            given.with(|it| (it.search, it.nodes, it.clauselength) = (search, nodes, clauselength));
        let outcome = self.with_tester(&settings, self.job.to_beat, |tester, random| {
            let (problem, prover) = (tester.evaluator.problem, tester.evaluator.coverer.prover());
            let bottom = subject.trimmed.map(|trimmed| &*trimmed.bottom);
            let mut space = ClauseSpace::new(problem, prover, tester.pool, subject.seed, bottom)?;
            let is_informed = is_scs && given.rules.scs_type == ScsType::Informed;
            let uniform =
                bottom.is_some() && (given.rules.uniform_sample || is_scs && !is_informed);
            let lengths = ClauseLengths::new(&mut space, given, uniform, random)?;
            let mut clauses = RandomClauses { tester, space, lengths };
            if is_informed && given.rules.clauselength_distribution.is_empty() {
                clauses.lengths = clauses.informed_lengths(given.rules.scs_percentile, random)?;
            }
            climb(&mut clauses, &moves, random)
        })?;
        self.tell_result("rls", subject.seed, &outcome);
        Ok(outcome)
    }
}

impl RandomClauses<'_, '_> {
    fn draw(
        &mut self,
        length: usize,
        random: &mut ChaCha8Rng,
    ) -> ProofResult<Option<PooledClause>> {
        self.tester.release();
        let clause = self
            .space
            .draw(length, random, &mut |clause, next| self.tester.versions(clause, next))?;
        Ok((!clause.is_empty()).then_some(clause))
    }

    /// Weighs each length by its share of the top `percentile` of a sample.
    fn informed_lengths(
        &mut self,
        percentile: f64,
        random: &mut ChaCha8Rng,
    ) -> ProofResult<ClauseLengths> {
        let mut scores = Vec::new();
        for length in (1..=self.space.longest).flat_map(|length| [length; PROBES]) {
            let Some(clause) = self.draw(length, random)? else { break };
            if self.is_over()? {
                break;
            }
            let score = self.evaluate(&clause, f64::NEG_INFINITY)?.score;
            scores.push((score, self.tester.pool.length(&clause)));
        }
        scores.sort_by(|a, b| b.0.total_cmp(&a.0));
        let top = (scores.len() as f64 * percentile / 100.0).ceil() as usize;
        let least = scores.get(top.saturating_sub(1)).map_or(f64::INFINITY, |&(score, _)| score);
        let mut weights = vec![0.0; self.space.longest];
        for &(_, length) in scores.iter().take_while(|(score, _)| *score >= least) {
            weights[length - 1] += 1.0;
        }
        Ok(ClauseLengths::weighted(weights))
    }
}

impl LocalSearchSpace for RandomClauses<'_, '_> {
    type Point = PooledClause;

    fn start(&mut self, random: &mut ChaCha8Rng) -> ProofResult<Option<PooledClause>> {
        self.draw(self.lengths.draw(random), random)
    }

    fn neighbours(
        &mut self,
        clause: &PooledClause,
        _: &mut ChaCha8Rng,
    ) -> ProofResult<Vec<PooledClause>> {
        self.tester.release();
        self.space.neighbours(clause, &mut |clause, next| self.tester.versions(clause, next))
    }

    fn evaluate(&mut self, clause: &PooledClause, floor: f64) -> ProofResult<PointScore> {
        self.tester.evaluator.floor =
            Some(if self.tester.evaluator.settings.rules.good { f64::NEG_INFINITY } else { floor });
        self.tell(Event::Note("new refinement", None));
        let Some(retained) = self.tester.evaluate(clause, KnownCovers::default())? else {
            return Ok(PointScore { score: f64::NEG_INFINITY, is_promising: false });
        };
        let (evaluator, length) = (&self.tester.evaluator, self.tester.pool.length(clause));
        let is_promising =
            evaluator.scorer.bound(retained.positives, length) > evaluator.best.score;
        Ok(PointScore { score: retained.score.value, is_promising })
    }

    fn is_satisfied(&self) -> bool {
        self.tester.evaluator.found.is_some()
    }

    fn is_over(&mut self) -> ProofResult<bool> {
        self.tester.is_over()
    }

    fn tell(&mut self, event: Event<'_>) {
        self.tester.evaluator.tell(event);
    }
}
