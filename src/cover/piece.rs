//! A part that hangs from the head, tested on just the examples that a clause needs.

use std::sync::Arc;

use super::backtrack::Backtracker;
use super::cache::Cache;
use super::examples::Root;
use super::part::{Buyer, Part};
use super::plain::Loaded;
use super::{Literal, ProofResult, Span, bits};
use crate::term::Stored;

/// Whole results are used again, so a nanosecond of backtracking counts for this many in savings.
const INTEREST: usize = 2;
/// The work after which a test first tries to buy the whole result.
const FIRST_OFFER: usize = 150;

/// One thread's knowledge of a part on the examples.
pub(super) struct Piece {
    pub part: Arc<Part>,
    /// The examples that pass, once that is known for all beyond doubt.
    pub known: Option<Arc<[u64]>>,
    /// Until then, for each word of examples, those tried and those that passed.
    tried: Box<[[u64; 2]]>,
    /// The backtracking done for it so far.
    work: usize,
}

impl Piece {
    pub fn new(part: Arc<Part>, root: &Root) -> Piece {
        Piece { known: beyond_doubt(&part, root), part, tried: Box::default(), work: 0 }
    }

    /// The examples in a word that are decided, and those of them that pass.
    fn decided(&self, word: usize, open: Option<&[u64]>) -> [u64; 2] {
        let within = |set: Option<&[u64]>| set.map_or(0, |set| set[word]);
        let [tried, passed] = self.tried.get(word).copied().unwrap_or_default();
        let Some(truth) = self.part.truth.get() else {
            return [tried, passed];
        };
        let sure = !within(truth.doubts.as_deref()) & !within(open);
        [tried | sure, passed | truth.holds[word] & sure]
    }
}

fn beyond_doubt(part: &Part, root: &Root) -> Option<Arc<[u64]>> {
    let truth = part.truth.get().filter(|truth| truth.doubts.is_none() && root.open.is_none())?;
    Some(truth.holds.clone())
}

/// Tests the parts of one clause.
pub(super) struct Tester<'a> {
    cache: &'a Cache,
    backtracker: &'a mut Backtracker,
    examples: &'a [Stored],
    root: &'a Root,
    /// The head, then the body.
    clause: &'a [&'a Literal],
    /// The clause on the machine's heap, once plain proof has needed it.
    loaded: Option<Loaded>,
    heap_mark: usize,
}

/// The backtracking done in one test.
struct Account {
    examples: usize,
    work: usize,
    /// How much of the work has gone into savings. It runs ahead when the rest is foreseen.
    paid: usize,
}

impl<'a> Tester<'a> {
    pub fn new(
        cache: &'a Cache,
        backtracker: &'a mut Backtracker,
        examples: &'a [Stored],
        root: &'a Root,
        clause: &'a [&'a Literal],
    ) -> Tester<'a> {
        let heap_mark = backtracker.prover.machine.heap_mut().len();
        Tester { cache, backtracker, examples, root, clause, loaded: None, heap_mark }
    }

    /// Keeps the examples that the whole clause covers, by plain proof, and counts them.
    pub fn prove_each(&mut self, span: Span<'_>) -> ProofResult<usize> {
        let mut count = 0;
        for (word, set) in (span.first_word..).zip(span.set) {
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

    /// Keeps the examples that pass a piece, and counts them.
    ///
    /// Examples go in order and stop at the same one whatever is cached, so that any error that
    /// plain proof meets here is met in every run.
    pub fn restrict(&mut self, piece: &mut Piece, span: Span<'_>) -> ProofResult<usize> {
        let (mut count, mut account) = (0, Account { examples: 0, work: 0, paid: 0 });
        for at in 0..span.set.len() {
            let word = span.first_word + at;
            // The examples of this word that have been passed over.
            let mut done = 0;
            while count <= span.most {
                let [decided, passed] = piece.decided(word, self.root.open.as_deref());
                span.set[at] &= !decided | passed;
                let next = span.set[at] & !decided & !done;
                let before = next.wrapping_sub(1) & !next;
                count += (span.set[at] & before & !done).count_ones() as usize;
                if next == 0 || count > span.most {
                    break;
                }
                let bit = next.trailing_zeros() as usize;
                done = before | 1 << bit;
                if self.decide(piece, word * bits::WORD + bit, &mut account)? {
                    count += 1;
                } else {
                    span.set[at] &= !(1 << bit);
                }
                if account.work >= FIRST_OFFER.max(2 * account.paid) {
                    let to_come =
                        if span.most == usize::MAX { bits::count(&span.set[at..]) } else { 0 };
                    self.offer(piece, &mut account, to_come);
                }
            }
            if count > span.most {
                break;
            }
        }
        self.settle(piece, &mut account);
        Ok(count)
    }

    fn decide(
        &mut self,
        piece: &mut Piece,
        example: usize,
        account: &mut Account,
    ) -> ProofResult<bool> {
        if self.root.open.as_ref().is_some_and(|open| bits::contains(open, example)) {
            return self.prove(example);
        }
        let (frame, start) = (&self.root.frame, self.backtracker.work);
        let columns = piece.part.projection.columns.iter();
        let free = columns.map(|&column| frame.example_column(column).values[example]);
        let Ok(passes) = self.backtracker.decide(&piece.part.query, free) else {
            return self.prove(example);
        };
        let work = self.backtracker.work - start + 10;
        (account.examples, account.work, piece.work) =
            (account.examples + 1, account.work + work, piece.work + work);
        let words = self.examples.len().div_ceil(bits::WORD);
        if piece.tried.is_empty() && piece.work > 16 * words && !self.cache.meter.is_full() {
            piece.tried = vec![[0; 2]; words].into();
            self.cache.meter.charge(size_of_val(&*piece.tried));
        }
        if let Some([tried, passed]) = piece.tried.get_mut(example / bits::WORD) {
            *tried |= 1 << (example % bits::WORD);
            *passed |= u64::from(passes) << (example % bits::WORD);
        }
        Ok(passes)
    }

    /// Saves the work done, and that foreseen for `to_come` more examples, towards the whole result.
    fn offer(&mut self, piece: &Piece, account: &mut Account, to_come: usize) {
        // A whole result is exact, and which parts have one depends on the other threads.
        if self.backtracker.prover.policy.sampling.is_some() && piece.part.query.is_hard {
            return;
        }
        let example_cost = account.work / account.examples;
        let due = (account.work + example_cost * to_come).saturating_sub(account.paid);
        account.paid += due;
        let funds = due.saturating_mul(INTEREST);
        piece.part.advance(&mut Buyer {
            cache: self.cache,
            backtracker: self.backtracker,
            funds,
            example_cost,
        });
    }

    fn settle(&mut self, piece: &mut Piece, account: &mut Account) {
        if let Some(hardest) = &self.backtracker.prover.policy.hardest {
            let work = account.work + std::mem::take(&mut self.backtracker.matched);
            let clause =
                || super::Clause { literals: self.clause.iter().copied().cloned().collect() };
            hardest.note(work, account.examples, clause);
        }
        if account.work > account.paid {
            self.offer(piece, account, 0);
        }
        piece.known = beyond_doubt(&piece.part, self.root);
        if piece.known.is_some() {
            self.cache.meter.refund(size_of_val(&*piece.tried));
            piece.tried = Box::default();
        }
    }
}

impl Drop for Tester<'_> {
    fn drop(&mut self) {
        self.backtracker.prover.machine.heap_mut().truncate(self.heap_mark);
    }
}
