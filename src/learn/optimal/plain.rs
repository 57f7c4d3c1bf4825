//! The search for programs whose rules do not call the target.
//!
//! Each step lists the rules of the next size, and chooses a program among all so far. The search
//! ends when no larger rule can be needed. Prices on the positives mostly show that long before the
//! rules run out, as in column generation (Gilmore and Gomory 1961).

use super::body::PredicateId;
use super::joins::{Join, Joinable};
use super::limits::{Cutoff, Searched};
use super::parts::Parts;
use super::pool::{Pool, Prices};
use super::search::Search;

/// Choosing a program may always take this much work, however little was spent on the rules.
const LEAST_WORK: u64 = 20_000;

/// Lists rules by size.
#[derive(Clone)]
struct RuleLister {
    heads: Vec<(Parts, Joinable)>,
    /// The size of the next rules.
    size: usize,
    is_exhausted: bool,
}

impl RuleLister {
    fn is_done(&self, search: &Search<'_, '_>) -> bool {
        self.is_exhausted || self.size >= search.bound() || self.size > search.language.max_body + 1
    }

    /// Adds the next rules to the pool, and says whether any breaks the prices.
    fn step(
        &mut self,
        pool: &mut Pool,
        unseen: usize,
        prices: Option<&Prices>,
        search: &mut Search<'_, '_>,
    ) -> Searched<bool> {
        let (reach, mut may_go_on, mut breaks_prices) = (self.size - 1, false, false);
        let filter = pool.filter(search, self.size, unseen, prices);
        for (parts, joinable) in &mut self.heads {
            let mut done = 0;
            // The parts that are known already come first, since they may end the search.
            for size in 0..=reach {
                if size > 0 && self.size < search.bound() {
                    let new = parts.grow(size, reach, &filter, search)?;
                    joinable.add(parts, new, search);
                }
                let mut join = Join {
                    parts,
                    joinable,
                    filter: &filter,
                    pool,
                    search,
                    may_go_on,
                    breaks_prices,
                };
                join.run(done..joinable.count())?;
                (may_go_on, breaks_prices, done) =
                    (join.may_go_on, join.breaks_prices, joinable.count());
            }
            may_go_on |= parts.may_pass(reach);
        }
        (self.size, self.is_exhausted) = (self.size + 1, !may_go_on);
        Ok(breaks_prices)
    }
}

pub struct PlainSearch {
    lister: RuleLister,
    pool: Pool,
    /// The work spent on listing rules with no prices.
    work: u64,
    is_proved: bool,
}

impl PlainSearch {
    /// A search whose rules may call the background and these invented predicates.
    pub fn new(search: &Search<'_, '_>, invented: &[PredicateId]) -> PlainSearch {
        let heads = search.language.heads.iter().zip(&search.examples).map(
            |((head, callable), examples)| {
                let parts = Parts::new(
                    &search.language,
                    *head,
                    [callable, invented].concat(),
                    examples.clone(),
                );
                (parts, Joinable::default())
            },
        );
        let size = if search.language.is_popper { 2 } else { 1 };
        let lister = RuleLister { heads: heads.collect(), size, is_exhausted: false };
        PlainSearch { lister, pool: Pool::default(), work: 0, is_proved: false }
    }

    /// The size up to which all rules have been tried.
    pub fn size(&self) -> usize {
        self.lister.size - 1
    }

    /// Whether it has no better program to find.
    pub fn is_done(&self) -> bool {
        self.is_proved
    }

    pub fn step(&mut self, search: &mut Search<'_, '_>) -> Searched {
        if !self.lister.is_done(search) {
            let (before, size) = (search.meter().work, self.lister.size);
            self.lister.step(&mut self.pool, size, None, search)?;
            self.work += search.meter().work - before;
            self.pool.select(search, Some(LEAST_WORK + self.work / 4))?;
        }
        if self.lister.is_done(search) || search.invented.is_empty() && self.try_prices(search)? {
            self.choose(search, None)?;
            self.is_proved = true;
        }
        Ok(())
    }

    /// Offers the best program of the rules so far that can be found with some work.
    pub fn choose(&mut self, search: &mut Search<'_, '_>, work: Option<u64>) -> Searched {
        self.pool.select(search, work)
    }

    /// Says whether the pool has come to hold every rule that is needed, within twice the work so far.
    fn try_prices(&mut self, search: &mut Search<'_, '_>) -> Searched<bool> {
        let meter = search.meter();
        let held = meter.search_bytes;
        meter.most_work = meter.work + 2 * self.work;
        let ended = self.list_by_prices(search);
        (search.meter().most_work, search.meter().search_bytes) = (u64::MAX, held);
        ended.or_else(|cutoff| match cutoff {
            Cutoff::Work | Cutoff::Memory => {
                self.pool.select(search, Some(LEAST_WORK)).map(|()| false)
            }
            _ => Err(cutoff),
        })
    }

    fn list_by_prices(&mut self, search: &mut Search<'_, '_>) -> Searched<bool> {
        let held = search.meter().search_bytes;
        'priced: while let Some(prices) = self.pool.prices(search)? {
            // The copy shares the parts, but not their indexes.
            search.meter().search_bytes = held + held / 2;
            let mut lister = self.lister.clone();
            while !lister.is_done(search) {
                if lister.step(&mut self.pool, self.lister.size, Some(&prices), search)? {
                    self.pool.select(search, Some(LEAST_WORK + self.work / 4))?;
                    continue 'priced;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }
}
