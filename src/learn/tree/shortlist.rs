//! The drafts of one node, cut down to a number that can be scored.
//!
//! Each variable in a query multiplies the ways to join the next literal to it, and each lookahead
//! multiplies those again. So the drafts that come in the largest families are the first to go.

use std::sync::Arc;

use super::draft::TestDraft;
use super::operator::{LOOKAHEAD, NodeRefiner};
use crate::cover::node::{ConstantList, ConstantSource, number};
use crate::cover::{Literal, ProofError, ProofResult};
use crate::task::refusal;
use crate::term::{Atom, Stored};

/// The most tests at one node, not counting their constants.
const MOST_DRAFTS: usize = 1_000_000;
/// A draft of less breadth is always kept: it has at most one lookahead, and few alternatives.
const NARROW: usize = LOOKAHEAD * LOOKAHEAD;

/// Some of a node's drafts, in their order.
pub struct Shortlist {
    pub drafts: Vec<TestDraft>,
    /// The drafts that were made, whether they were kept or not.
    pub met: usize,
}

impl Shortlist {
    /// The narrowest of the drafts that are wanted: at most `most`, unless more are [`NARROW`].
    pub fn new(
        refiner: &mut NodeRefiner<'_, '_>,
        most: usize,
        is_wanted: impl Fn(&TestDraft) -> bool,
    ) -> ProofResult<Shortlist> {
        let (mut list, mut room) = (Shortlist { drafts: Vec::new(), met: 0 }, most);
        refiner.each(&mut |refiner, draft| {
            list.met += 1;
            if draft.breadth <= refiner.broadest && is_wanted(&draft) {
                list.drafts.push(draft);
            }
            if list.drafts.len() > room {
                list.cut(most, &mut refiner.broadest);
                room = list.drafts.len() + most / 4 + list.drafts.len() / 4;
            }
            check_room(list.drafts.len())
        })?;
        list.cut(most, &mut refiner.broadest);
        if refiner.operator.is_implied {
            list.drafts.iter_mut().try_for_each(|draft| thin(refiner, draft))?;
        }
        Ok(list)
    }

    /// Of the drafts that are as broad as the first for which there is no room, the earlier stay.
    fn cut(&mut self, most: usize, broadest: &mut usize) {
        if self.drafts.len() <= most {
            return;
        }
        let mut breadths: Vec<usize> = self.drafts.iter().map(|draft| draft.breadth).collect();
        let limit = NARROW.max(*breadths.select_nth_unstable(most).1);
        let mut room = breadths.iter().filter(|&&breadth| breadth < limit).count()..most;
        self.drafts.retain(|it| it.breadth < limit || it.breadth == limit && room.next().is_some());
        *broadest = limit - 1;
    }
}

/// Keeps `constants` evenly spread thresholds for a rule that must be called with each in turn.
///
/// With all of them, its cost would be the square of the examples.
fn thin(refiner: &mut NodeRefiner<'_, '_>, draft: &mut TestDraft) -> ProofResult<()> {
    let (Some(slot), Some(goal)) = (&mut draft.slot, draft.goals.last()) else { return Ok(()) };
    let (counter, most) = (&mut *refiner.counter, refiner.operator.settings.constants);
    if counter.reader.table(goal.template).is_some() || counter.reader.only_compares(goal.template)
    {
        return Ok(());
    }
    let all = counter.constants(&draft.goals, slot.var, &slot.constants)?;
    if all.len() <= most || all.iter().any(|&constant| number(constant).is_none()) {
        return Ok(());
    }
    // The middle threshold holds of about half the examples. A test of equality holds of few.
    let middle = Literal::fill_all(&draft.goals, slot.var, all[all.len() / 2]);
    if 4 * counter.cover(&middle)?.len() >= counter.bindings.examples().len() {
        let kept = (0..most).map(|at| all[(2 * at + 1) * all.len() / (2 * most)]);
        slot.constants = ConstantSource::Listed(Arc::new(ConstantList::new(&Vec::from_iter(kept))));
    }
    Ok(())
}

/// Refuses a node with so many drafts that they would fill the memory.
pub fn check_room(drafts: usize) -> ProofResult<()> {
    if drafts <= MOST_DRAFTS {
        return Ok(());
    }
    let excess = format!("the bias allows over {MOST_DRAFTS} tests at one node");
    Err(too_much(excess + ", as it may if its variables have no types", "max_lookahead"))
}

/// A refusal that ends by naming the setting to lower.
pub fn too_much(reason: String, setting: &str) -> Box<ProofError> {
    let goal = Stored::build(|_| Atom::new(setting).into());
    Box::new(ProofError { goal, stop: refusal(format!("{reason}; try a lower setting")) })
}
