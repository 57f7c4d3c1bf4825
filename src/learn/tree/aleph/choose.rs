//! The test for a node: the first of those that lower impurity most, or the one that the user picks.

use std::sync::Arc;

use parking_lot::Mutex;

use super::SplitAdviser;
use super::fitter::LeafModelFitter;
use crate::cover::node::{Goals, NodeBindings};
use crate::cover::{Literal, ProofResult};
use crate::learn::tree::draft::{QueryState, TestDraft};
use crate::learn::tree::grow::{ChosenSplit, ROOM_FOR_A_TEST, SplitChooser};
use crate::learn::tree::operator::NodeRefiner;
use crate::model::Labels;
use crate::task::Settings;
use crate::term::{Atom, Functor};

/// Gains this close are equal.
const TIE: f64 = 1e-9;

/// How mixed the labels of some examples are.
#[derive(Clone, Copy, PartialEq)]
pub enum Impurity {
    Entropy,
    Gini,
    /// Each label is a number and its square, and sums are of how far those are from their means.
    Deviation {
        mean_square: f64,
    },
    /// The error of the best model that can be fitted.
    Model,
}

impl Impurity {
    /// Gives labels the form that this needs.
    pub fn fitted_to(self, labels: &mut Labels) -> Impurity {
        let (Impurity::Deviation { .. }, Labels::Numbers { values, .. }) = (self, &*labels) else {
            return self;
        };
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let values: Vec<f64> =
            values.iter().flat_map(|value| [value - mean, (value - mean).powi(2)]).collect();
        let mean_square = values.iter().skip(1).step_by(2).sum::<f64>() / (values.len() / 2) as f64;
        *labels = Labels::Numbers { width: 2, values };
        Impurity::Deviation { mean_square }
    }

    /// Gives a tree's nodes back the mean that [`Impurity::fitted_to`] took from these labels.
    pub fn restore(self, tree: &mut crate::model::Tree, labels: &Labels) {
        if let (Impurity::Deviation { .. }, Labels::Numbers { values, .. }) = (self, labels) {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            tree.nodes.iter_mut().for_each(|node| node.summary.values[0] += mean);
        }
    }

    /// The impurity of examples with these sums, times their number.
    fn weighted(self, sums: &[f64], count: f64) -> f64 {
        let shares = sums.iter().map(|sum| sum / count).filter(|share| *share > 0.0);
        count
            * match self {
                Impurity::Entropy => -shares.map(|share| share * share.log2()).sum::<f64>(),
                Impurity::Gini => 1.0 - shares.map(|share| share * share).sum::<f64>(),
                Impurity::Deviation { mean_square } => {
                    let variance = sums[2] / count + mean_square - (sums[1] / count).powi(2);
                    // What is left of equal numbers is rounding, which a root would magnify.
                    if variance > 1e-13 * mean_square { variance.sqrt() } else { 0.0 }
                }
                Impurity::Model => 0.0,
            }
    }
}

/// A test that a node could have.
pub struct CandidateSplit {
    /// Its literals.
    pub test: Goals,
    /// The examples that pass it.
    pub passed: usize,
    /// How much it lowers impurity.
    pub gain: f64,
    query: QueryState,
}

/// A node, and the tests that the user may choose from, best first.
pub struct SplitQuestion<'a> {
    /// The head.
    pub head: &'a Literal,
    /// The tests that its examples have passed.
    pub query: &'a [Arc<Literal>],
    /// The number of its examples.
    pub examples: usize,
    /// The tests.
    pub offers: &'a [CandidateSplit],
}

/// Chooses each node's test by Aleph's criteria.
pub struct AlephChooser<'c, 'p, 'a> {
    pub settings: &'c Settings,
    pub impurity: Impurity,
    pub head: &'c Literal,
    pub fitter: &'c Mutex<LeafModelFitter<'p>>,
    pub adviser: Option<SplitAdviser<'a>>,
}

/// The tests of one node, as they are scored.
struct SplitSearch<'s> {
    settings: &'s Settings,
    impurity: Impurity,
    is_numeric: bool,
    total: Vec<f64>,
    /// Whether every test is wanted, and not just the best.
    keeps_all: bool,
    offers: Vec<CandidateSplit>,
    scored: usize,
}

fn length<'a>(goals: impl IntoIterator<Item = &'a Arc<Literal>>) -> usize {
    goals
        .into_iter()
        .filter(|goal| goal.template.predicate != Functor::new(Atom::EQUALS, 2))
        .count()
}

impl SplitChooser for AlephChooser<'_, '_, '_> {
    fn choose(
        &self,
        refiner: &mut NodeRefiner<'_, '_>,
        failures: usize,
    ) -> ProofResult<ChosenSplit> {
        let (bindings, settings) = (refiner.counter.bindings, self.settings);
        let mut search = SplitSearch {
            settings,
            impurity: self.impurity,
            is_numeric: settings.predicts_numbers(),
            total: refiner.counter.amounts.total(bindings.examples()),
            keeps_all: self.adviser.is_some() || self.impurity == Impurity::Model,
            offers: Vec::new(),
            scored: 0,
        };
        let (count, error) = (bindings.examples().len(), |bindings: &NodeBindings| {
            let fitted = self.fitter.lock().fit(bindings.query(), bindings.examples());
            fitted.map(|model| {
                model.map_or(f64::INFINITY, |(_, error)| error) * bindings.examples().len() as f64
            })
        });
        let before = match self.impurity {
            Impurity::Model => error(bindings)?,
            impurity => impurity.weighted(&search.total, count as f64),
        };
        let room =
            settings.rules.clauselength.saturating_sub(1 + length(bindings.query()) + failures);
        if before <= 0.0 || before / (count as f64) < settings.tree.mingain || room == 0 {
            return Ok((None, 0));
        }
        search.explore(refiner, &Goals::default(), settings.lookahead, room)?;
        let SplitSearch { mut offers, scored, .. } = search;
        for offer in offers.iter_mut().filter(|_| self.impurity == Impurity::Model) {
            let passed = bindings.extend(&offer.test, refiner.counter.reader)?;
            let after = error(&passed)? + error(&bindings.without(&passed))?;
            offer.gain =
                if after.is_finite() { (before - after) / count as f64 } else { f64::NEG_INFINITY };
        }
        let chosen = match self.adviser {
            Some(adviser) if !offers.is_empty() => {
                offers.sort_by(|a, b| b.gain.total_cmp(&a.gain));
                let question = SplitQuestion {
                    head: self.head,
                    query: bindings.query(),
                    examples: count,
                    offers: &offers,
                };
                adviser(&question)
            }
            _ => (0..offers.len())
                .reduce(|best, at| if offers[at].beats(&offers[best]) { at } else { best })
                .filter(|&best| offers[best].gain >= settings.tree.mingain),
        };
        Ok((chosen.map(|at| offers.swap_remove(at)).map(|offer| (offer.test, offer.query)), scored))
    }
}

impl CandidateSplit {
    fn beats(&self, other: &CandidateSplit) -> bool {
        self.gain > other.gain + TIE
            || self.gain >= other.gain - TIE && self.test.len() < other.test.len()
    }
}

impl SplitSearch<'_> {
    fn count(&self, sums: &[f64]) -> f64 {
        if self.is_numeric { sums[0] } else { sums.iter().sum() }
    }

    /// The gain of the test whose yes branch has these sums, if both branches are large enough.
    fn gain(&self, sums: &[f64], rest: &mut Vec<f64>) -> Option<f64> {
        let (count, yes) = (self.count(&self.total), self.count(sums));
        if yes.min(count - yes) < self.settings.rules.minpos.max(1) as f64 {
            return None;
        }
        rest.clear();
        rest.extend(self.total.iter().zip(sums).map(|(total, sum)| total - sum));
        let after = self.impurity.weighted(sums, yes) + self.impurity.weighted(rest, count - yes);
        Some((self.impurity.weighted(&self.total, count) - after) / count)
    }

    /// Scores each test that has up to `steps` refinements, of `room` literals, after a prefix.
    fn explore(
        &mut self,
        refiner: &mut NodeRefiner<'_, '_>,
        prefix: &Goals,
        steps: usize,
        room: usize,
    ) -> ProofResult<()> {
        refiner.each(&mut |refiner, draft| {
            let Some(room) = room.checked_sub(length(&draft.goals)) else { return Ok(()) };
            self.consider(refiner, &draft, prefix)?;
            if steps == 1 || room == 0 || prefix.len() + 1 >= ROOM_FOR_A_TEST {
                return Ok(());
            }
            refiner.close(draft, &mut |refiner, draft| {
                refiner.under(&draft, |refiner, test| {
                    if refiner.counter.bindings.examples().len() < self.settings.rules.minpos.max(1)
                    {
                        return Ok(());
                    }
                    let longer = prefix.iter().cloned().chain(test).collect();
                    self.explore(refiner, &longer, steps - 1, room)
                })
            })
        })
    }

    fn consider(
        &mut self,
        refiner: &mut NodeRefiner<'_, '_>,
        draft: &TestDraft,
        prefix: &Goals,
    ) -> ProofResult<()> {
        let (mut found, mut rest) = (Vec::new(), Vec::new());
        refiner.sums(draft, |filling, sums| {
            found.extend(self.gain(sums, &mut rest).map(|gain| (filling, gain, self.count(sums))));
        })?;
        self.scored += found.len();
        found.sort_by_key(|(filling, ..)| filling.map(|it| it.1));
        for (filling, gain, passed) in found {
            if self.keeps_all || self.offers.last().is_none_or(|best| gain >= best.gain - TIE) {
                let (test, query) = refiner.query.accept(&draft.closed(filling));
                let offer = CandidateSplit {
                    test: prefix.iter().cloned().chain(test).collect(),
                    passed: passed as usize,
                    gain,
                    query,
                };
                if !self.keeps_all {
                    self.offers.retain(|best| !offer.beats(best));
                }
                if self.keeps_all || self.offers.is_empty() {
                    self.offers.push(offer);
                }
            }
        }
        Ok(())
    }
}
