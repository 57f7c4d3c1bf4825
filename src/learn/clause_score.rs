//! The scores of clauses, and the bounds that let a search give up on one.

use crate::cover::Clause;
use crate::task::settings::Evalfn;

/// A clause's counts and its score.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct ClauseLabel {
    /// The positives that it covers.
    pub positives: usize,
    /// The negatives that it covers.
    pub negatives: usize,
    /// Its length: the head and each body literal other than `=`.
    pub length: usize,
    /// Its score. Higher is better.
    pub score: f64,
}

impl ClauseLabel {
    /// What any acceptable clause beats.
    pub const WORST: ClauseLabel =
        ClauseLabel { positives: 0, negatives: 0, length: 0, score: f64::NEG_INFINITY };
}

/// A clause with its label. As machine state, an `Option` of it is what `hypothesis/3` gives.
#[derive(Clone, PartialEq, Debug)]
pub struct Hypothesis {
    /// The clause.
    pub clause: Clause,
    /// Its label, unless its cover has not been counted yet.
    pub label: Option<ClauseLabel>,
}

/// A score, and whether Prolog's arithmetic would hold it as an integer, which breaks ties.
#[derive(Clone, Copy)]
pub struct ClauseScore {
    pub value: f64,
    pub is_integer: bool,
}

/// Every score but the user's own.
#[derive(Clone, Copy)]
pub struct ClauseScorer {
    pub evalfn: Evalfn,
    /// The share of positives among the examples.
    pub prior: f64,
    pub m: Option<f64>,
    /// The number of random examples, which stand in for negatives under `posonly`.
    pub sample: usize,
    /// The number of positives.
    pub positives: usize,
    /// What a positive counts for, if the score is Progol's.
    pub inflation: Option<f64>,
    /// The positives and negatives that the bare head covers, once known.
    pub head: Option<(usize, usize)>,
}

impl ClauseScorer {
    /// The label of the seed as a fact, which a clause must beat.
    pub fn fact(&self) -> ClauseLabel {
        let score = match self.evalfn {
            _ if self.inflation.is_some() => 0.0,
            Evalfn::Entropy | Evalfn::Gini => -0.5,
            Evalfn::Wracc => -0.25,
            // A fact is perfectly accurate, so at its true score no rule could win.
            Evalfn::Accuracy | Evalfn::PseudoBayes => 0.5,
            Evalfn::PosOnly => self.score(1, 0, 3).value,
            _ => self.score(1, 0, 2).value,
        };
        ClauseLabel { positives: 1, negatives: 0, length: 2, score }
    }

    /// The score that `minscore` holds the seed's fact to.
    pub fn fact_score(&self) -> f64 {
        if matches!(self.evalfn, Evalfn::Accuracy | Evalfn::PseudoBayes) {
            1.0
        } else {
            self.fact().score
        }
    }

    #[inline]
    pub fn score(&self, positives: usize, negatives: usize, length: usize) -> ClauseScore {
        let (p, n, prior) = (positives as f64, negatives as f64, self.prior);
        let estimate = |weight: f64| (p + weight * prior) / (p + n + weight);
        let accuracy = || p / (p + n);
        let value = match self.evalfn {
            _ if let Some(inflation) = self.inflation => self.progol(inflation, p, n, length),
            Evalfn::Coverage => p - n,
            Evalfn::Compression => p - n - length as f64 + 1.0,
            Evalfn::Accuracy => accuracy(),
            Evalfn::Laplace => (p + 1.0) / (p + n + 2.0),
            Evalfn::MEstimate => estimate(self.m.unwrap_or((p + n).sqrt())),
            Evalfn::AutoM => estimate((p + n).sqrt()),
            Evalfn::PseudoBayes if accuracy() == prior => prior,
            Evalfn::PseudoBayes => {
                estimate(accuracy() * (1.0 - accuracy()) / (prior - accuracy()).powi(2))
            }
            Evalfn::Wracc => return self.wracc(positives, negatives),
            Evalfn::Entropy if (positives == 0) != (negatives == 0) => 0.0,
            Evalfn::Entropy => {
                (accuracy() * accuracy().ln() + (1.0 - accuracy()) * (1.0 - accuracy()).ln())
                    / 2f64.ln()
            }
            Evalfn::Gini => -(2.0 * accuracy() * (1.0 - accuracy())),
            Evalfn::PosOnly => {
                p.ln() - ((n + 1.0) / (self.sample as f64 + 2.0)).ln() - length as f64 / p
            }
            Evalfn::User | Evalfn::Spread => f64::NEG_INFINITY,
        };
        // A clause that covers nothing has no accuracy, and is the worst there is.
        ClauseScore {
            value: if value.is_nan() { f64::NEG_INFINITY } else { value },
            is_integer: false,
        }
    }

    /// The compression that a theory of such clauses would give on all the positives.
    ///
    /// From positives alone, the clause's share of the random examples gives its errors (Muggleton 1996).
    fn progol(&self, inflation: f64, p: f64, n: f64, length: usize) -> f64 {
        let (all, p) = (inflation * self.positives as f64, inflation * p);
        let errors = match self.evalfn {
            Evalfn::PosOnly => all * (all * n / self.sample.max(1) as f64 + 1.0) / (all + 2.0),
            _ => n,
        };
        all * (p - errors - length as f64) / p
    }

    fn wracc(&self, positives: usize, negatives: usize) -> ClauseScore {
        let (head_positives, head_negatives) = self.head.unwrap_or((positives, negatives));
        let total = (head_positives + head_negatives).max(1);
        let shares = [positives, head_positives, positives + negatives];
        let [hits, prior, covered] = shares.map(|count| count as f64 / total as f64);
        ClauseScore {
            value: hits - prior * covered,
            is_integer: shares.iter().all(|count| count % total == 0),
        }
    }

    /// The best score of a clause with these positives and this length, or of a refinement of it.
    #[inline]
    pub fn bound(&self, positives: usize, length: usize) -> f64 {
        match (self.evalfn, self.head) {
            (Evalfn::Coverage, _) => positives as f64,
            (Evalfn::Accuracy | Evalfn::PseudoBayes, _) => 1.0,
            (Evalfn::Entropy | Evalfn::Gini, _) => 0.0,
            (Evalfn::User, _) => f64::INFINITY,
            (Evalfn::Wracc, None) => 0.25,
            (Evalfn::Wracc, Some((p, n))) => (positives * n) as f64 / ((p + n) * (p + n)) as f64,
            _ => self.score(positives, 0, length).value,
        }
    }

    /// Whether a new best clause removes from the open list those whose bound it reaches.
    pub fn prunes_open_list(&self) -> bool {
        use Evalfn::*;
        matches!(
            self.evalfn,
            Coverage | Compression | Laplace | MEstimate | AutoM | Wracc | PosOnly
        )
    }
}
