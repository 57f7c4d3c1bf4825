//! `all_different/1`, which only takes each value from the other variables, and `all_distinct/1`,
//! which also removes the values that are in no solution (Régin 1994).

use indexmap::IndexSet;
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use smallvec::SmallVec;

use super::bound::Bound;
use super::domain::Domain;
use super::propagator::{Kind, Propagator, Status};
use super::store::{Event, Failure, Outcome, Store, items, require};
use crate::builtins::args;
use crate::term::Cell;

pub fn post(store: &mut Store<'_>, kind: Kind, list: Cell) -> Outcome {
    let operands = args::cells(store.m.term(list))?;
    require(operands.iter().all_unique())?;
    let event = if kind == Kind::AllDistinct { Event::Domain } else { Event::Value };
    // A copy, which `setarg/3` on the caller's list cannot change.
    let list = store.m.heap_mut().list(&operands);
    store.post(kind, [list, list, Cell::NIL], event, &operands)
}

/// The arguments are the operands, and those of them whose values the others may still have.
pub fn propagate(store: &mut Store<'_>, propagator: Propagator, open: Cell) -> Outcome<Status> {
    let (mut values, mut variables) =
        (SmallVec::<[Bound; 8]>::new(), SmallVec::<[Cell; 16]>::new());
    for operand in items(store.m.term(open)) {
        match store.value(operand.cell())? {
            Some(value) => values.push(value),
            None => variables.push(operand.cell()),
        }
    }
    if !values.is_empty() {
        values.sort_unstable();
        require(values.array_windows().all(|[a, b]| a != b))?;
        let open = store.m.heap_mut().list(&variables);
        propagator.remember(store.m, open);
        if let [value] = &values[..] {
            variables.iter().try_for_each(|&var| store.remove(var, value))?;
        } else {
            let allowed = Domain::of_values(values).complement();
            variables.iter().try_for_each(|&var| store.restrict(var, &allowed))?;
        }
    }
    if propagator.kind == Kind::AllDistinct && variables.len() > 1 {
        remove_unmatchable(store, &variables)?;
    }
    Ok(Status::entailed_if(variables.len() < 2))
}

/// Variables and values, both numbered, and a matching of the one to the other.
struct Matching {
    /// The values of each variable.
    domains: Vec<Vec<usize>>,
    /// The variable of each value.
    owners: Vec<Option<usize>>,
    /// The value of each variable.
    chosen: Vec<Option<usize>>,
}

impl Matching {
    /// Matches one more variable, by a shortest augmenting path. It gives `None` if there is none.
    fn extend(&mut self, start: usize) -> Option<()> {
        let mut reached_from = vec![None; self.owners.len()];
        let (mut waiting, mut searched) = (vec![start], 0);
        let free = 'search: loop {
            let var = *waiting.get(searched)?;
            searched += 1;
            for &value in &self.domains[var] {
                if reached_from[value].is_none() {
                    reached_from[value] = Some(var);
                    let Some(owner) = self.owners[value] else { break 'search value };
                    waiting.push(owner);
                }
            }
        };
        let mut next = Some(free);
        while let Some(value) = next {
            self.owners[value] = reached_from[value];
            next = self.chosen[reached_from[value]?].replace(value);
        }
        Some(())
    }

    /// The strongly connected component of each variable, and last, that of the free values. A
    /// variable leads to the owners of its values, so those in a cycle can pass their values round.
    fn components(&self) -> Vec<usize> {
        let free = self.domains.len();
        let mut graph = DiGraph::<(), (), usize>::default();
        (0..=free).for_each(|_| _ = graph.add_node(()));
        for (var, values) in self.domains.iter().enumerate() {
            let targets = values.iter().map(|&value| self.owners[value].unwrap_or(free));
            graph.extend_with_edges(targets.map(|owner| (var, owner)).chain([(free, var)]));
        }
        let mut components = vec![0; free + 1];
        for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            members.into_iter().for_each(|it| components[NodeIndex::index(it)] = number);
        }
        components
    }
}

fn remove_unmatchable(store: &mut Store<'_>, variables: &[Cell]) -> Outcome {
    let mut values = IndexSet::<Bound, foldhash::fast::RandomState>::default();
    let (mut narrow, mut wide, mut domains) = (Vec::new(), Vec::new(), Vec::new());
    for &var in variables {
        let domain = store.domain(var)?;
        // With so many values, it has one left whatever the others take.
        if domain.size() > Bound::Small(variables.len() as i64) {
            wide.push(var);
        } else {
            narrow.push(var);
            domains.push(domain.values().map(|value| values.insert_full(value).0).collect_vec());
        }
    }
    let (owners, chosen) = (vec![None; values.len()], vec![None; narrow.len()]);
    let mut matching = Matching { domains, owners, chosen };
    for var in 0..narrow.len() {
        store.count_step()?;
        matching.extend(var).ok_or(Failure::Inconsistent)?;
    }
    let (components, all_values) = (matching.components(), (0..values.len()).collect_vec());
    let narrow_ones = narrow.iter().zip(&matching.domains).zip(&components);
    let wide_ones = wide.iter().map(|var| ((var, &all_values), &components[narrow.len()]));
    for ((&var, candidates), &component) in narrow_ones.chain(wide_ones) {
        for &value in candidates {
            if matching.owners[value].is_some_and(|owner| components[owner] != component) {
                store.remove(var, &values[value])?;
            }
        }
    }
    Ok(())
}
