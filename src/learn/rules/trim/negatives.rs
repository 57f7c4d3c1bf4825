//! `nreduce_bottom`: negative-based reduction (Muggleton and Feng 1990).

use indexmap::IndexSet;

use super::BottomLiteral;
use crate::cover::{BitSet, Clause, Coverer, ProofResult};
use crate::learn::RuleProblem;

/// Marks the literals that are needed to keep the negatives within `noise`.
pub fn needed(
    problem: &RuleProblem<'_>,
    coverer: &mut Coverer,
    entries: &[BottomLiteral],
    vars: usize,
) -> ProofResult<Vec<bool>> {
    let mut sources = vec![Vec::new(); vars];
    for (at, entry) in entries.iter().enumerate() {
        entry.roles.outputs.iter().for_each(|&var| sources[var as usize].push(at));
    }
    let with_ancestors = |literals: &[usize]| {
        let (mut found, mut waiting) = (IndexSet::from([0]), literals.to_vec());
        while let Some(at) = waiting.pop() {
            if found.insert(at) {
                let givers =
                    entries[at].roles.inputs.iter().flat_map(|&var| &sources[var as usize]);
                waiting.extend(givers.filter(|&&giver| giver < at));
            }
        }
        found.sort();
        found
    };
    let mut order: IndexSet<usize> = (0..entries.len()).collect();
    let negatives = BitSet::range(problem.positives.len()..problem.examples);
    let givers: Vec<usize> = entries[0]
        .roles
        .inputs
        .iter()
        .filter_map(|&var| sources[var as usize].first().copied())
        .collect();
    loop {
        let (mut prefix, mut left, mut telling) = (IndexSet::new(), negatives.clone(), Vec::new());
        for &at in &order {
            if prefix.len() >= Clause::MOST_LITERALS {
                // A clause so long cannot be proved, so it loses what has excluded nothing.
                prefix = with_ancestors(&telling);
                prefix.truncate(Clause::MOST_LITERALS / 2);
            }
            prefix.extend(with_ancestors(&[at]));
            if prefix.len() > Clause::MOST_LITERALS {
                break;
            }
            let literals = prefix.iter().map(|&at| entries[at].literal.clone()).collect();
            let covered = coverer.cover(&Clause { literals }, &left)?;
            telling.extend((std::mem::replace(&mut left, covered) != left).then_some(at));
            if left.count() <= problem.settings.rules.noise {
                break;
            }
        }
        if left.count() > problem.settings.rules.noise {
            break;
        }
        let before = order.len();
        order = with_ancestors(&[prefix[prefix.len() - 1]]);
        order.extend(prefix);
        // What binds the outputs of the head stays, whatever it excludes.
        order.extend(with_ancestors(&givers));
        if order.len() >= before {
            break;
        }
    }
    Ok((0..entries.len()).map(|at| order.contains(&at)).collect())
}
