//! The subsets of a bottom clause, in the order of the standard search, for the settings that it
//! does not take: lazy evaluation, distances, split variables and other notions of cover.

use foldhash::HashMap;

use super::agenda::{Agenda, Origin};
use crate::cover::{Arg, Fault};
use crate::learn::rules::bottom::HEAD;
use crate::learn::rules::trim::Trimmed;
use crate::learn::{Id, Pool, with};

struct Lattice<'b> {
    trimmed: &'b Trimmed,
    ids: Vec<Id>,
    /// For each node, the bottom literal that it added, and its least distance.
    nodes: Vec<(u32, usize)>,
}

pub fn search(agenda: Agenda<'_, '_, '_, '_, '_>, trimmed: &Trimmed) -> Result<(), Box<Fault>> {
    let (pool, bottom) = (agenda.trial.pool, &trimmed.bottom);
    let ids = pool.add_clause(agenda.trial.judge.problem, &bottom.clause, &bottom.roles);
    let mut dependents = HashMap::default();
    // For each literal, the last node that it was a dependent of.
    let mut taken = vec![None; ids.len()];
    let mut lattice = Lattice { trimmed, ids, nodes: Vec::new() };
    agenda.run(|agenda, node| {
        let Some(node) = node else {
            let origin = Origin { distance: lattice.distance(HEAD), ..Origin::default() };
            let is_kept = agenda.offer(&lattice.ids[..1], origin)?;
            lattice.nodes.extend(is_kept.then_some((HEAD, origin.distance)));
            return Ok(());
        };
        agenda.resume(node)?;
        let (draft, last) = (agenda.nodes[node].draft.clone(), lattice.nodes[node].0);
        for &literal in dependents.entry(last).or_insert_with(|| bottom.dependents(last)).iter() {
            let id = lattice.ids[literal as usize];
            taken[literal as usize] = Some(node);
            if !draft.contains(&id) && pool.feeds(&draft, id) {
                lattice.extend(agenda, &draft, node, literal, None)?;
            }
        }
        for sibling in node + 1..agenda.nodes[node].batch_end {
            let literal = lattice.nodes[sibling].0;
            if taken[literal as usize] != Some(node)
                && !draft.contains(&lattice.ids[literal as usize])
            {
                lattice.extend(agenda, &draft, node, literal, Some(sibling))?;
            }
        }
        Ok(())
    })
}

impl Lattice<'_> {
    fn distance(&self, literal: u32) -> usize {
        self.trimmed.distances.get(literal as usize).copied().unwrap_or(0)
    }

    fn extend(
        &mut self,
        agenda: &mut Agenda<'_, '_, '_, '_, '_>,
        draft: &[Id],
        parent: usize,
        literal: u32,
        sibling: Option<usize>,
    ) -> Result<(), Box<Fault>> {
        let (pool, id) = (agenda.trial.pool, self.ids[literal as usize]);
        if agenda.trial.is_done()
            || agenda.trial.judge.settings.splitvars && is_implied(pool, draft, id)
        {
            return Ok(());
        }
        let versions = agenda.trial.versions(draft, id)?;
        if sibling.is_some() && versions.len() != 1 {
            return Ok(());
        }
        let distance = self.nodes[parent].1.min(self.distance(literal));
        for version in versions {
            // Lazy evaluation may give other constants than it gave the sibling.
            let sibling = sibling.filter(|&node| agenda.nodes[node].draft.last() == Some(&version));
            let origin = Origin { parent: Some(parent), sibling, distance };
            let is_kept = agenda.offer(&with(draft, version), origin)?;
            self.nodes.extend(is_kept.then_some((literal, distance)));
        }
        Ok(())
    }
}

/// Whether the equalities of a clause make a literal the same as one that it has.
fn is_implied(pool: &Pool, draft: &[Id], next: Id) -> bool {
    let mut merged: HashMap<u32, u32> = HashMap::default();
    let root = |merged: &HashMap<u32, u32>, var| {
        std::iter::successors(Some(var), |var| merged.get(var).copied()).last().unwrap_or(var)
    };
    for step in draft[1..].iter().map(|&id| &pool[id]).filter(|step| step.is_equality()) {
        if let ([Arg::Var(a), Arg::Var(b)], true) =
            (&step.literal.args[..], step.literal.template.is_flat())
        {
            let (a, b) = (root(&merged, *a), root(&merged, *b));
            merged.extend((a != b).then_some((a, b)));
        }
    }
    let plain = |arg: &Arg| arg.var().map_or(*arg, |var| Arg::Var(root(&merged, var)));
    let next = &pool[next].literal;
    pool.literals(&draft[1..]).iter().any(|old| {
        old.template == next.template && old.args.iter().map(plain).eq(next.args.iter().map(plain))
    })
}
