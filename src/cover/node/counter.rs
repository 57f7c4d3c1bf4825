//! The sums over the examples that each refinement of one node covers.

use std::cmp::Ordering;
use std::sync::Arc;

use super::column::order;
use super::joins::{JoinCache, ProfileKey, ROWS_FOR_A_COLUMN};
use super::profile::{CountedValue, ValueProfile};
use super::subtraction::{ParentProfiles, Profiles};
use super::{ChildDifference, ExampleStats, NodeBindings, NodeJoiner};
use crate::cover::{Literal, ProofResult};
use crate::term::Value;

/// A bias can allow tests without end, and their counts must not fill the memory.
const MOST_PROFILES: usize = 200_000;

/// What has been counted at one node.
#[derive(Default)]
pub struct NodeCache {
    pub(super) joins: JoinCache,
    profiles: Profiles,
    parent: Option<ParentProfiles>,
}

impl NodeCache {
    /// The counts that a child begins with.
    pub fn for_child(self, difference: Arc<ChildDifference>) -> NodeCache {
        let profiles = Profiles::with_capacity_and_hasher(self.profiles.len(), Default::default());
        let parent = Some(ParentProfiles::new(self.profiles, difference));
        NodeCache { joins: JoinCache::default(), profiles, parent }
    }
}

/// Counts for the refinements of one node.
pub struct TestCounter<'a> {
    /// The node.
    pub bindings: &'a NodeBindings,
    /// What is summed.
    pub amounts: &'a ExampleStats,
    /// What has been counted there so far.
    pub counts: &'a mut NodeCache,
    /// The reader to count with.
    pub reader: &'a mut NodeJoiner,
}

impl TestCounter<'_> {
    pub(super) fn profile(
        &mut self,
        goals: &[Arc<Literal>],
        column: Option<(u32, CountedValue)>,
    ) -> ProofResult<Option<Arc<ValueProfile>>> {
        let (key, NodeCache { joins, profiles, parent }) =
            (ProfileKey { goals: goals.into(), column }, &mut *self.counts);
        if let Some(known) = profiles.get(&key) {
            return Ok(known.clone());
        }
        self.reader.prover().check_interrupt()?;
        // Where there are side effects, every call must be made again.
        let parent = parent.as_mut().filter(|_| self.bindings.forest().is_ok());
        let inherited = parent.map(|parent| parent.inherit(&key, self.amounts, self.reader));
        let profile = match inherited.transpose()?.flatten() {
            None => joins.profile(self.bindings, &key, self.amounts, self.reader)?.map(Arc::new),
            inherited => inherited,
        };
        if profiles.len() < MOST_PROFILES {
            profiles.insert(key, profile.clone());
        }
        Ok(profile)
    }

    /// Shows `visit` the sums over the examples on which `goals` succeed after the query.
    pub fn count(&mut self, goals: &[Arc<Literal>], visit: impl FnOnce(&[f64])) -> ProofResult<()> {
        visit(&self.profile(goals, None)?.expect("plain proof settles a doubtful count").sums);
        Ok(())
    }

    /// The distinct values that `vars` take together in the answers of `goals`, in order.
    pub fn values(&mut self, goals: &[Arc<Literal>], vars: &[u32]) -> ProofResult<Vec<Vec<Value>>> {
        if let &[var] = vars
            && let Some(profile) = self.profile(goals, Some((var, CountedValue::Each)))?
        {
            return Ok(profile.values.iter().map(|&value| vec![value]).collect());
        }
        let mentioned = goals.iter().flat_map(|goal| goal.vars()).chain(vars.iter().copied());
        let inputs = self.bindings.inputs(mentioned);
        let joins = &mut self.counts.joins;
        let table = joins.rows(self.bindings, inputs, goals, ROWS_FOR_A_COLUMN, self.reader);
        let found = table.ok().and_then(|table| {
            let cells: Vec<_> = vars.iter().map(|&var| table.cells(var)).collect::<Option<_>>()?;
            Some((0..table.len()).map(|row| cells.iter().map(|it| it.at(row)).collect()).collect())
        });
        let found = found.map_or_else(|| self.bindings.answers(goals, vars, self.reader), Ok)?;
        let mut tuples: Vec<Vec<Value>> = found.into_iter().collect();
        tuples.sort_unstable_by(|a, b| {
            a.iter().zip(b).fold(Ordering::Equal, |so_far, (&a, &b)| so_far.then(order(a, b)))
        });
        Ok(tuples)
    }
}
