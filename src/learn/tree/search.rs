//! The best test at one node: the highest score, then the fewest literals, then the first generated.

use super::draft::{Draft, Filling, Query, Rank};
use super::operator::{Done, Refiner};
use super::score::Scorer;
use crate::cover::Fault;
use crate::cover::node::Goals;

/// Scores this close are equal.
const TIE: f64 = 1e-12;

/// What decides between tests.
struct Merit {
    score: f64,
    /// Its literals, its round of exhaustive lookahead, and the rank of each refinement in it.
    order: (usize, usize, Rank),
}

/// A test, and the query that its yes branch has.
pub struct Best {
    pub test: Goals,
    pub query: Query,
    merit: Merit,
}

impl Best {
    pub fn score(&self) -> f64 {
        self.merit.score
    }
}

/// The refinements that exhaustive lookahead has put before those being scored.
#[derive(Default)]
pub struct Prefix {
    test: Goals,
    round: usize,
    rank: Rank,
}

impl Prefix {
    /// A lookahead extension comes before the refinement that it extends.
    fn rank_with(&self, rank: &[u32]) -> Rank {
        self.rank.iter().chain(rank).copied().chain([u32::MAX]).collect()
    }
}

/// The best that one draft leads to.
pub struct Examined {
    /// Its best score, and the constant that has it.
    own: Option<(f64, Filling)>,
    /// The tests that it begins, under exhaustive lookahead.
    further: Option<Box<Search>>,
    scored: usize,
}

/// The best test so far.
#[derive(Default)]
pub struct Search {
    pub best: Option<Best>,
    /// The tests that have qualified.
    pub scored: usize,
    /// The tests that there are, counting all the constants of a draft as one.
    pub drafts: usize,
}

/// Scores a draft with each of its constants.
pub fn examine(
    refiner: &mut Refiner<'_, '_>,
    scorer: &Scorer<'_>,
    draft: &Draft,
    prefix: &Prefix,
) -> Result<Examined, Box<Fault>> {
    let (mut own, mut scored, rank) = (None, 0, |filling: Filling| filling.map(|it| it.1));
    refiner.sums(draft, |filling, sums| {
        let Some(score) = scorer.score(sums) else { return };
        scored += 1;
        if own.is_none_or(|(best, first)| {
            score >= best - TIE && (score > best + TIE || rank(filling) < rank(first))
        }) {
            own = Some((score, filling));
        }
    })?;
    let goes_on = prefix.round < refiner.operator.settings.exhaustive_lookahead;
    let mut further = goes_on.then(Box::<Search>::default);
    if let Some(search) = &mut further {
        refiner.close(draft.clone(), &mut |refiner, it| {
            search.look_ahead(refiner, scorer, it, prefix)
        })?;
    }
    Ok(Examined { own, further, scored })
}

impl Search {
    /// Takes in what a draft of this query was found to lead to.
    pub fn keep(&mut self, query: &Query, draft: &Draft, prefix: &Prefix, examined: Examined) {
        let least = self.best.as_ref().map_or(f64::MIN, |best| best.score() - TIE);
        (self.drafts, self.scored) = (self.drafts + 1, self.scored + examined.scored);
        if let Some((score, filling)) = examined.own.filter(|own| own.0 >= least) {
            let rank = draft.closed_rank(filling);
            let length = prefix.test.len() + draft.goals.len();
            let merit = Merit { score, order: (length, prefix.round, prefix.rank_with(&rank)) };
            if self.is_beaten_by(&merit) {
                let (test, query) = query.accept(&draft.closed(filling));
                let test = prefix.test.iter().cloned().chain(test).collect();
                self.best = Some(Best { test, query, merit });
            }
        }
        if let Some(further) = examined.further {
            (self.drafts, self.scored) =
                (self.drafts + further.drafts, self.scored + further.scored);
            if let Some(best) = further.best.filter(|best| self.is_beaten_by(&best.merit)) {
                self.best = Some(best);
            }
        }
    }

    fn is_beaten_by(&self, Merit { score, order }: &Merit) -> bool {
        self.best.as_ref().is_none_or(|Best { merit: best, .. }| {
            *score >= best.score - TIE && (*score > best.score + TIE || *order < best.order)
        })
    }

    /// Scores every refinement of a refinement that enough examples satisfy.
    fn look_ahead(
        &mut self,
        refiner: &mut Refiner<'_, '_>,
        scorer: &Scorer<'_>,
        draft: Draft,
        prefix: &Prefix,
    ) -> Done {
        let mut is_enough = false;
        refiner.census.count(&draft.goals, |sums| is_enough = scorer.is_enough(sums))?;
        if !is_enough {
            return Ok(());
        }
        refiner.under(&draft, |refiner, test| {
            let prefix = Prefix {
                test: prefix.test.iter().cloned().chain(test).collect(),
                round: prefix.round + 1,
                rank: prefix.rank_with(&draft.rank),
            };
            refiner.each(&mut |refiner, draft| {
                let examined = examine(refiner, scorer, &draft, &prefix)?;
                self.keep(refiner.query, &draft, &prefix, examined);
                Ok(())
            })
        })
    }
}
