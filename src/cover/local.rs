//! A part on the frame of examples, tested on just the examples that a clause needs.

use std::sync::Arc;

use super::backtrack::Backtracker;
use super::cache::CoverCache;
use super::examples::ExampleTable;
use super::part::{BulkEvaluator, Part};
use super::plain::LoadedClause;
use super::{BitSet, Bits, ExampleSlice, Literal, ProofResult, bits};
use crate::term::Stored;

/// A whole cover is used again, so it is credited with this many times the backtracking done.
const CREDIT_FACTOR: usize = 2;
/// The backtracking after which a test first tries to decide the part for all examples at once.
const FIRST_BULK_WORK: usize = 150;

/// One thread's knowledge of a part on the examples.
pub(super) struct LocalPart {
    pub part: Arc<Part>,
    /// The examples that pass, once that is known for all beyond doubt.
    pub known: Option<Arc<BitSet>>,
    /// Until then, for each word of examples, those tried and those that passed.
    tried: Box<[[u64; 2]]>,
    /// The backtracking done for it so far.
    work: usize,
}

impl LocalPart {
    pub fn new(part: Arc<Part>, root: &ExampleTable) -> Self {
        Self { known: beyond_doubt(&part, root), part, tried: Box::default(), work: 0 }
    }

    /// The examples in a word that are decided, and those of them that pass.
    fn decided(&self, word: usize, open: Option<&Bits>) -> [u64; 2] {
        let within = |set: Option<&Bits>| set.map_or(0, |set| set.words()[word]);
        let [tried, passed] = self.tried.get(word).copied().unwrap_or_default();
        let Some(cover) = self.part.cover.get() else {
            return [tried, passed];
        };
        let sure = !within(cover.doubts.as_deref()) & !within(open);
        [tried | sure, passed | cover.holds.words()[word] & sure]
    }
}

fn beyond_doubt(part: &Part, root: &ExampleTable) -> Option<Arc<BitSet>> {
    let cover = part.cover.get().filter(|cover| cover.doubts.is_none() && root.open.is_none())?;
    Some(cover.holds.clone())
}

/// Tests the parts of one clause.
pub(super) struct ClauseTester<'a> {
    cache: &'a CoverCache,
    backtracker: &'a mut Backtracker,
    examples: &'a [Stored],
    root: &'a ExampleTable,
    /// The head, then the body.
    clause: &'a [&'a Literal],
    /// The clause on the machine's heap, once plain proof has needed it.
    loaded: Option<LoadedClause>,
    heap_mark: usize,
}

/// The backtracking done in one test.
struct WorkSpent {
    examples: usize,
    work: usize,
    /// How much has been credited to the whole cover. That can include work that is still to come.
    credited: usize,
}

impl<'a> ClauseTester<'a> {
    pub fn new(
        cache: &'a CoverCache,
        backtracker: &'a mut Backtracker,
        examples: &'a [Stored],
        root: &'a ExampleTable,
        clause: &'a [&'a Literal],
    ) -> Self {
        let heap_mark = backtracker.prover.machine.heap_mut().len();
        Self { cache, backtracker, examples, root, clause, loaded: None, heap_mark }
    }

    /// Keeps the examples that the whole clause covers, by plain proof, and counts them.
    pub fn prove_each(&mut self, span: ExampleSlice<'_>) -> ProofResult<usize> {
        let mut count = 0;
        for (word, set) in (span.first_word..).zip(span.set.words_mut()) {
            for bit in bits::ones(*set) {
                if !self.prove(word * bits::WORD + bit)? {
                    *set &= !(1 << bit);
                } else if count == span.most {
                    return Ok(count + 1);
                } else {
                    count += 1;
                }
            }
        }
        Ok(count)
    }

    fn prove(&mut self, example: usize) -> ProofResult<bool> {
        let prover = &mut self.backtracker.prover;
        let clause = self.loaded.get_or_insert_with(|| prover.load(self.clause));
        prover.proves(clause, &self.examples[example], &mut |_| true)
    }

    /// Keeps the examples that pass a part, and counts them.
    ///
    /// Examples go in order and stop at the same one whatever is cached, so that any error that
    /// plain proof meets here is met in every run.
    pub fn restrict(
        &mut self,
        local: &mut LocalPart,
        span: ExampleSlice<'_>,
    ) -> ProofResult<usize> {
        let (mut count, mut spent) = (0, WorkSpent { examples: 0, work: 0, credited: 0 });
        for at in 0..span.set.words().len() {
            let word = span.first_word + at;
            // The examples of this word that have been passed over.
            let mut done = 0;
            while count <= span.most {
                let [decided, passed] = local.decided(word, self.root.open.as_deref());
                span.set.words_mut()[at] &= !decided | passed;
                let next = span.set.words()[at] & !decided & !done;
                let before = next.wrapping_sub(1) & !next;
                count += (span.set.words()[at] & before & !done).count_ones() as usize;
                if next == 0 || count > span.most {
                    break;
                }
                let bit = next.trailing_zeros() as usize;
                done = before | 1 << bit;
                if self.decide(local, word * bits::WORD + bit, &mut spent)? {
                    count += 1;
                } else {
                    span.set.words_mut()[at] &= !(1 << bit);
                }
                if spent.work >= FIRST_BULK_WORK.max(2 * spent.credited) {
                    let to_come =
                        if span.most == usize::MAX { span.set.tail(at).count() } else { 0 };
                    self.try_in_bulk(local, &mut spent, to_come);
                }
            }
            if count > span.most {
                break;
            }
        }
        self.finish(local, &mut spent);
        Ok(count)
    }

    fn decide(
        &mut self,
        local: &mut LocalPart,
        example: usize,
        spent: &mut WorkSpent,
    ) -> ProofResult<bool> {
        if self.root.open.as_ref().is_some_and(|open| open.contains(example)) {
            return self.prove(example);
        }
        let (frame, start) = (&self.root.frame, self.backtracker.work);
        let columns = local.part.projection.columns.iter();
        let free = columns.map(|&column| frame.example_column(column).values[example]);
        let Ok(passes) = self.backtracker.decide(&local.part.query, free) else {
            return self.prove(example);
        };
        let work = self.backtracker.work - start + 10;
        (spent.examples, spent.work, local.work) =
            (spent.examples + 1, spent.work + work, local.work + work);
        let words = self.examples.len().div_ceil(bits::WORD);
        if local.tried.is_empty() && local.work > 16 * words && !self.cache.meter.is_full() {
            local.tried = vec![[0; 2]; words].into();
            self.cache.meter.charge(size_of_val(&*local.tried));
        }
        if let Some([tried, passed]) = local.tried.get_mut(example / bits::WORD) {
            *tried |= 1 << (example % bits::WORD);
            *passed |= u64::from(passes) << (example % bits::WORD);
        }
        Ok(passes)
    }

    /// Credits the whole cover with the work done, and that expected for `to_come` more examples.
    fn try_in_bulk(&mut self, local: &LocalPart, spent: &mut WorkSpent, to_come: usize) {
        // A whole cover is exact and a sampled one is not, so mixing them would depend on threads.
        if self.backtracker.prover.policy.sampling.is_some() && local.part.query.is_hard {
            return;
        }
        let example_cost = spent.work / spent.examples;
        let due = (spent.work + example_cost * to_come).saturating_sub(spent.credited);
        spent.credited += due;
        let credit = due.saturating_mul(CREDIT_FACTOR);
        local.part.advance(&mut BulkEvaluator {
            cache: self.cache,
            backtracker: self.backtracker,
            credit,
            example_cost,
        });
    }

    fn finish(&mut self, local: &mut LocalPart, spent: &mut WorkSpent) {
        if let Some(hardest) = &self.backtracker.prover.policy.hardest {
            let work = spent.work + std::mem::take(&mut self.backtracker.matched);
            let clause =
                || super::Clause { literals: self.clause.iter().copied().cloned().collect() };
            hardest.note(work, spent.examples, clause);
        }
        if spent.work > spent.credited {
            self.try_in_bulk(local, spent, 0);
        }
        local.known = beyond_doubt(&local.part, self.root);
        if local.known.is_some() {
            self.cache.meter.refund(size_of_val(&*local.tried));
            local.tried = Box::default();
        }
    }
}

impl Drop for ClauseTester<'_> {
    fn drop(&mut self) {
        self.backtracker.prover.machine.heap_mut().truncate(self.heap_mark);
    }
}
