//! The best test at one node: the highest score, then the fewest literals, then the first generated.

use super::draft::{GenerationOrder, QueryState, SlotConstant, TestDraft};
use super::operator::NodeRefiner;
use super::score::NodeScorer;
use crate::cover::ProofResult;
use crate::cover::node::Goals;

/// Scores this close are equal.
const TIE: f64 = 1e-12;

/// What decides between tests.
struct TestMerit {
    score: f64,
    /// Its literals, its round of exhaustive lookahead, and the rank of each refinement in it.
    order: (usize, usize, GenerationOrder),
}

/// A test, and the query that its yes branch has.
pub struct BestTest {
    pub test: Goals,
    pub query: QueryState,
    merit: TestMerit,
}

impl BestTest {
    pub fn score(&self) -> f64 {
        self.merit.score
    }
}

/// The refinements that exhaustive lookahead has put before those being scored.
#[derive(Default)]
pub struct LookaheadPrefix {
    test: Goals,
    round: usize,
    rank: GenerationOrder,
}

impl LookaheadPrefix {
    /// A lookahead extension comes before the refinement that it extends.
    fn rank_with(&self, rank: &[u32]) -> GenerationOrder {
        self.rank.iter().chain(rank).copied().chain([u32::MAX]).collect()
    }
}

/// The best that one draft leads to.
pub struct DraftScore {
    /// Its best score, and the constant that has it.
    own: Option<(f64, SlotConstant)>,
    /// The tests that it begins, under exhaustive lookahead.
    further: Option<Box<TestSearch>>,
    scored: usize,
}

/// The best test so far.
#[derive(Default)]
pub struct TestSearch {
    pub best: Option<BestTest>,
    /// The tests that have qualified.
    pub scored: usize,
    /// The tests that there are, counting all the constants of a draft as one.
    pub drafts: usize,
}

/// Scores a draft with each of its constants.
pub fn examine(
    refiner: &mut NodeRefiner<'_, '_>,
    scorer: &NodeScorer<'_>,
    draft: &TestDraft,
    prefix: &LookaheadPrefix,
) -> ProofResult<DraftScore> {
    let (mut own, mut scored, rank) = (None, 0, |filling: SlotConstant| filling.map(|it| it.1));
    refiner.sums(draft, |filling, sums| {
        let Some(score) = scorer.score(sums) else { return };
        scored += 1;
        if own.is_none_or(|(best, first)| {
            score >= best - TIE && (score > best + TIE || rank(filling) < rank(first))
        }) {
            own = Some((score, filling));
        }
    })?;
    let goes_on = prefix.round < refiner.operator.settings.tree.exhaustive_lookahead;
    let mut further = goes_on.then(Box::<TestSearch>::default);
    if let Some(search) = &mut further {
        refiner.close(draft.clone(), &mut |refiner, it| {
            search.look_ahead(refiner, scorer, it, prefix)
        })?;
    }
    Ok(DraftScore { own, further, scored })
}

impl TestSearch {
    /// Takes in what a draft of this query was found to lead to.
    pub fn keep(
        &mut self,
        query: &QueryState,
        draft: &TestDraft,
        prefix: &LookaheadPrefix,
        examined: DraftScore,
    ) {
        let least = self.best.as_ref().map_or(f64::MIN, |best| best.score() - TIE);
        (self.drafts, self.scored) = (self.drafts + 1, self.scored + examined.scored);
        if let Some((score, filling)) = examined.own.filter(|own| own.0 >= least) {
            let rank = draft.closed_rank(filling);
            let length = prefix.test.len() + draft.goals.len();
            let merit = TestMerit { score, order: (length, prefix.round, prefix.rank_with(&rank)) };
            if self.is_beaten_by(&merit) {
                let (test, query) = query.accept(&draft.closed(filling));
                let test = prefix.test.iter().cloned().chain(test).collect();
                self.best = Some(BestTest { test, query, merit });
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

    fn is_beaten_by(&self, TestMerit { score, order }: &TestMerit) -> bool {
        self.best.as_ref().is_none_or(|BestTest { merit: best, .. }| {
            *score >= best.score - TIE && (*score > best.score + TIE || *order < best.order)
        })
    }

    /// Scores every refinement of a refinement that enough examples satisfy.
    fn look_ahead(
        &mut self,
        refiner: &mut NodeRefiner<'_, '_>,
        scorer: &NodeScorer<'_>,
        draft: TestDraft,
        prefix: &LookaheadPrefix,
    ) -> ProofResult<()> {
        let mut is_enough = false;
        refiner.counter.count(&draft.goals, |sums| is_enough = scorer.is_enough(sums))?;
        if !is_enough {
            return Ok(());
        }
        refiner.under(&draft, |refiner, test| {
            let prefix = LookaheadPrefix {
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
