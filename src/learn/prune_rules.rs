//! Pruning a theory: a rule goes if the others cover all its positives.
//!
//! A cover loop never looks back, so a rule with a threshold is often followed by the same rule
//! with a better one. Dropping it loses no positive, and can only lose negatives.

use crate::cover::{Bits, Coverer, ProofResult};
use crate::model::Rule;

/// The positions of the rules to keep, in order. The smallest go first, and the first `given` stay.
pub fn needed(
    rules: &[Rule],
    given: usize,
    coverer: &mut Coverer,
    positives: &Bits,
) -> ProofResult<Vec<usize>> {
    let cover = |rule: &Rule| Ok(coverer.cover(&rule.clause, positives)?.list());
    let covers: Vec<Vec<u32>> = rules.iter().map(cover).collect::<ProofResult<_>>()?;
    let mut times = vec![0; positives.capacity()];
    covers.iter().flatten().for_each(|&positive| times[positive as usize] += 1);
    let mut own: Vec<usize> = (given..rules.len()).collect();
    own.sort_by_key(|&at| covers[at].len());
    own.retain(|&at| {
        let is_needed = covers[at].iter().any(|&positive| times[positive as usize] == 1);
        if !is_needed {
            covers[at].iter().for_each(|&positive| times[positive as usize] -= 1);
        }
        is_needed
    });
    own.sort();
    Ok((0..given).chain(own).collect())
}
