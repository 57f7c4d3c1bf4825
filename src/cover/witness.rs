//! Looks for a few examples that a part covers, without planning it.
//!
//! Most of a search's longest clauses are met once, and only to find that they cover too many
//! negatives. Proving a handful from left to right costs less than a plan. Only those
//! *witnesses* are kept, which often serve again if the part is met again.

use std::sync::Arc;

use smallvec::SmallVec;

use super::frame::JoinFrame;
use super::relation::Undecided;
use super::{Bits, CallAnswers, Prover, Relation, bits};
use crate::term::Value;

/// The examples that two sets share. Both begin at one of the words of the whole set.
#[derive(Clone, Copy)]
pub struct Intersection<'a> {
    /// That word.
    pub first_word: usize,
    /// The sets.
    pub sets: [&'a Bits; 2],
}

impl Intersection<'_> {
    /// That of no examples.
    #[inline]
    pub fn empty() -> Self {
        Intersection { first_word: 0, sets: [Bits::of_words(&[]); 2] }
    }

    #[inline]
    pub(super) fn contains(self, example: u32) -> bool {
        let member = (example as usize).wrapping_sub(self.first_word * bits::WORD);
        let has = |set: &Bits| member / bits::WORD < set.words().len() && set.contains(member);
        has(self.sets[0]) && has(self.sets[1])
    }

    fn members(self) -> impl Iterator<Item = usize> {
        let words = (self.first_word..).zip(self.sets[0].words().iter().zip(self.sets[1].words()));
        words.flat_map(|(at, (a, b))| bits::ones(a & b).map(move |bit| at * bits::WORD + bit))
    }
}

/// Where an input's value comes from.
#[derive(Clone, Copy)]
pub(super) enum CallInput {
    Const(Value),
    /// A column of the examples.
    Example(u32),
    /// A literal of the body, and one of its outputs.
    Output(u8, u16),
}

/// A literal, as it is called in its place in a body.
pub(super) struct BodyCall {
    /// That place.
    pub at: usize,
    pub relation: Arc<Relation>,
    pub inputs: SmallVec<[CallInput; 3]>,
}

pub(super) struct WitnessSearch<'a> {
    prover: &'a mut Prover,
    examples: &'a JoinFrame,
    /// Roughly the nanoseconds that may still be spent.
    pub credit: usize,
    /// For each place in the body, its answers and the one that is being tried.
    tried: SmallVec<[Option<(CallAnswers<'a>, usize)>; 8]>,
}

impl<'a> WitnessSearch<'a> {
    pub fn new(prover: &'a mut Prover, examples: &'a JoinFrame, credit: usize) -> Self {
        Self { prover, examples, credit, tried: SmallVec::new() }
    }

    /// The examples that the goals hold for, as many as the credit is enough to find.
    pub fn witnesses(
        &mut self,
        goals: &[&'a BodyCall],
        examples: Intersection<'_>,
    ) -> impl Iterator<Item = u32> {
        self.tried.resize_with(goals.last().map_or(0, |last| last.at), || None);
        let verdicts = examples.members().map_while(|at| Some((at, self.prove(goals, at).ok()?)));
        verdicts.filter_map(|(example, holds)| holds.then_some(example as u32))
    }

    fn prove(&mut self, goals: &[&'a BodyCall], example: usize) -> Result<bool, Undecided> {
        let (goal, rest) = goals.split_first().expect("a part has a literal");
        self.credit = self.credit.checked_sub(goal.relation.cost()).ok_or(Undecided)?;
        let mut key = SmallVec::<[Value; 8]>::new();
        for input in &goal.inputs {
            key.push(match *input {
                CallInput::Const(value) => value,
                CallInput::Example(column) => self.examples.example_column(column).values[example],
                CallInput::Output(at, output) => {
                    let (answers, answer) =
                        self.tried[usize::from(at)].as_ref().ok_or(Undecided)?;
                    answers.output(*answer, usize::from(output))
                }
            });
        }
        let answers = goal.relation.call(&key, self.prover)?;
        let count = answers.count();
        if rest.is_empty() || count == 0 {
            return Ok(count > 0);
        }
        self.tried[goal.at] = Some((answers, 0));
        for answer in 0..count {
            if let Some((_, tried)) = &mut self.tried[goal.at] {
                *tried = answer;
            }
            if self.prove(rest, example)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
