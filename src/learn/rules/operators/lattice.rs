//! The subsets of a bottom clause, in the order of the standard search, for the settings that it
//! does not take: lazy evaluation, distances, split variables and other notions of cover.

use foldhash::HashMap;

use super::branch_and_bound::{BranchAndBound, ClauseOrigin};
use crate::cover::{Arg, ProofResult};
use crate::learn::rules::bottom::HEAD;
use crate::learn::rules::trim::TrimmedBottom;
use crate::learn::{LiteralId, LiteralInterner, with};

struct BottomLattice<'b> {
    trimmed: &'b TrimmedBottom,
    ids: Vec<LiteralId>,
    /// For each node, the bottom literal that it added, and its least distance.
    nodes: Vec<(u32, usize)>,
}

pub fn run(search: BranchAndBound<'_, '_>, trimmed: &TrimmedBottom) -> ProofResult<()> {
    let (pool, bottom) = (search.tester.pool, &trimmed.bottom);
    let ids = pool.add_clause(search.tester.evaluator.problem, &bottom.clause, &bottom.roles);
    let mut dependents = HashMap::default();
    // For each literal, the last node that it was a dependent of.
    let mut taken = vec![None; ids.len()];
    let mut lattice = BottomLattice { trimmed, ids, nodes: Vec::new() };
    search.run(|search, node| {
        let Some(node) = node else {
            let origin =
                ClauseOrigin { distance: lattice.distance(HEAD), ..ClauseOrigin::default() };
            let is_kept = search.offer(&lattice.ids[..1], origin)?;
            lattice.nodes.extend(is_kept.then_some((HEAD, origin.distance)));
            return Ok(());
        };
        search.resume(node)?;
        let (clause, last) = (search.nodes[node].clause.clone(), lattice.nodes[node].0);
        for &literal in dependents.entry(last).or_insert_with(|| bottom.dependents(last)).iter() {
            let id = lattice.ids[literal as usize];
            taken[literal as usize] = Some(node);
            if !clause.contains(&id) && pool.feeds(&clause, id) {
                lattice.extend(search, &clause, node, literal, None)?;
            }
        }
        for sibling in node + 1..search.nodes[node].batch_end {
            let literal = lattice.nodes[sibling].0;
            if taken[literal as usize] != Some(node)
                && !clause.contains(&lattice.ids[literal as usize])
            {
                lattice.extend(search, &clause, node, literal, Some(sibling))?;
            }
        }
        Ok(())
    })
}

impl BottomLattice<'_> {
    fn distance(&self, literal: u32) -> usize {
        self.trimmed.distances.get(literal as usize).copied().unwrap_or(0)
    }

    fn extend(
        &mut self,
        search: &mut BranchAndBound<'_, '_>,
        clause: &[LiteralId],
        parent: usize,
        literal: u32,
        sibling: Option<usize>,
    ) -> ProofResult<()> {
        let (pool, id) = (search.tester.pool, self.ids[literal as usize]);
        if search.tester.is_done()
            || search.tester.evaluator.settings.rules.splitvars && is_implied(pool, clause, id)
        {
            return Ok(());
        }
        let versions = search.tester.versions(clause, id)?;
        if sibling.is_some() && versions.len() != 1 {
            return Ok(());
        }
        let distance = self.nodes[parent].1.min(self.distance(literal));
        for version in versions {
            // Lazy evaluation may give other constants than it gave the sibling.
            let sibling =
                sibling.filter(|&node| search.nodes[node].clause.last() == Some(&version));
            let origin = ClauseOrigin { parent: Some(parent), sibling, distance };
            let is_kept = search.offer(&with(clause, version), origin)?;
            self.nodes.extend(is_kept.then_some((literal, distance)));
        }
        Ok(())
    }
}

/// Whether the equalities of a clause make a literal the same as one that it has.
fn is_implied(pool: &LiteralInterner, clause: &[LiteralId], next: LiteralId) -> bool {
    let mut merged: HashMap<u32, u32> = HashMap::default();
    let root = |merged: &HashMap<u32, u32>, var| {
        std::iter::successors(Some(var), |var| merged.get(var).copied()).last().unwrap_or(var)
    };
    for pooled in clause[1..].iter().map(|&id| &pool[id]).filter(|pooled| pooled.is_equality()) {
        if let ([Arg::Var(a), Arg::Var(b)], true) =
            (&pooled.literal.args[..], pooled.literal.template.is_flat())
        {
            let (a, b) = (root(&merged, *a), root(&merged, *b));
            merged.extend((a != b).then_some((a, b)));
        }
    }
    let plain = |arg: &Arg| arg.var().map_or(*arg, |var| Arg::Var(root(&merged, var)));
    let next = &pool[next].literal;
    pool.literals(&clause[1..]).iter().any(|old| {
        old.template == next.template && old.args.iter().map(plain).eq(next.args.iter().map(plain))
    })
}
