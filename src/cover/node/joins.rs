//! The joins that the refinements of one node make. Those that begin alike share them.

use std::sync::Arc;

use foldhash::HashMap;

use super::bindings::BindingVars;
use super::grouping::Groupings;
use super::profile::{CountedValue, Summands, ValueProfile};
use super::table::BindingTable;
use super::{ExampleStats, Goals, NodeBindings, NodeJoiner};
use crate::cover::relation::Undecided;
use crate::cover::{Literal, ProofResult};

/// With more rows than this for each example, a search for one proof is quicker than a join.
const ROWS_FOR_A_COUNT: usize = 100;
/// The bound for a column or a node's own bindings, which each save many such searches.
pub const ROWS_FOR_A_COLUMN: usize = 4000;

/// Some goals after the query, and the variable to profile, if any.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProfileKey {
    pub goals: Goals,
    pub column: Option<(u32, CountedValue)>,
}

impl ProfileKey {
    pub fn vars(&self) -> impl Iterator<Item = u32> {
        self.goals.iter().flat_map(|goal| goal.vars()).chain(self.column.map(|(var, _)| var))
    }
}

/// A table, or the bound on rows under which making it failed.
type JoinAttempt = Result<Arc<BindingTable>, usize>;

/// Makes a table, unless that has been done or has failed under as high a bound.
fn attempt(
    known: &mut JoinAttempt,
    most: usize,
    make: impl FnOnce() -> Result<BindingTable, Undecided>,
) -> Result<Arc<BindingTable>, Undecided> {
    if known.as_ref().is_err_and(|&bound| bound < most) {
        *known = make().map(Arc::new).map_err(|Undecided| most);
    }
    known.clone().ok().filter(|table| table.len() <= most).ok_or(Undecided)
}

#[derive(Default)]
pub struct JoinCache {
    projections: HashMap<BindingVars, JoinAttempt>,
    /// The rows in those.
    held: usize,
    /// The last goals that were joined, and the projection that they began from.
    chain: Vec<(Arc<Literal>, JoinAttempt)>,
    inputs: BindingVars,
    pub groupings: Groupings,
}

impl JoinCache {
    /// The answers of `goals`, with the query's `inputs` beside them.
    pub fn rows(
        &mut self,
        bindings: &NodeBindings,
        inputs: BindingVars,
        goals: &[Arc<Literal>],
        rows_an_example: usize,
        reader: &mut NodeJoiner,
    ) -> Result<Arc<BindingTable>, Undecided> {
        let (forest, examples) = (bindings.forest()?, bindings.examples().len());
        let most = reader.most_rows(examples, rows_an_example);
        if self.held > reader.most_rows(examples, ROWS_FOR_A_COLUMN) {
            (self.projections, self.held) = Default::default();
        }
        let mut table =
            attempt(self.projections.entry(inputs.clone()).or_insert(Err(0)), most, || {
                let whole = forest.table_with(&inputs, most)?;
                let table =
                    (whole.len() <= most).then(|| whole.project(&inputs)).ok_or(Undecided)?;
                self.held += table.len();
                Ok(table)
            })?;
        if inputs != self.inputs && !goals.is_empty() {
            (self.inputs, self.chain) = (inputs, Vec::new());
        }
        for (at, goal) in goals.iter().enumerate() {
            if self.chain.get(at).is_none_or(|(known, _)| known != goal) {
                self.chain.truncate(at);
                self.chain.push((goal.clone(), Err(0)));
            }
            table = attempt(&mut self.chain[at].1, most, || reader.join(&table, goal, most))?;
        }
        Ok(table)
    }

    /// The answers of `goals`, with those of a variable that they or the query bind.
    pub fn column(
        &mut self,
        bindings: &NodeBindings,
        goals: &[Arc<Literal>],
        var: u32,
        reader: &mut NodeJoiner,
    ) -> Result<Arc<BindingTable>, Undecided> {
        let inputs = bindings.inputs(goals.iter().flat_map(|goal| goal.vars()).chain([var]));
        match goals.is_empty() {
            true => bindings.forest()?.table_with(&inputs, 0),
            false => self.rows(bindings, inputs, goals, ROWS_FOR_A_COLUMN, reader),
        }
    }

    /// The examples on which `goals` succeed after the query, in order.
    pub fn cover(
        &mut self,
        bindings: &NodeBindings,
        goals: &[Arc<Literal>],
        reader: &mut NodeJoiner,
    ) -> ProofResult<Vec<u32>> {
        let Some(groups) =
            self.groupings.of(bindings, goals.iter().flat_map(|goal| goal.vars()), reader)
        else {
            return self.cover_each(bindings, goals, reader);
        };
        let firsts = groups.joins.cover_each(&groups.firsts, goals, reader)?;
        Ok(match firsts.len() == groups.firsts.examples().len() {
            true => bindings.examples().to_vec(),
            false => groups.spread(&firsts, reader.coverer.examples().len()),
        })
    }

    fn cover_each(
        &mut self,
        bindings: &NodeBindings,
        goals: &[Arc<Literal>],
        reader: &mut NodeJoiner,
    ) -> ProofResult<Vec<u32>> {
        let inputs = bindings.inputs(goals.iter().flat_map(|goal| goal.vars()));
        let (last, first) = goals.split_last().expect("a refinement has a literal");
        let found = self.rows(bindings, inputs, first, ROWS_FOR_A_COUNT, reader);
        let found = found.and_then(|table| reader.witnesses(&table, last));
        found.or_else(|Undecided| bindings.cover(goals, reader))
    }

    /// `None` if the key has a column, and that is in doubt.
    pub fn profile(
        &mut self,
        bindings: &NodeBindings,
        key: &ProfileKey,
        amounts: &ExampleStats,
        reader: &mut NodeJoiner,
    ) -> ProofResult<Option<ValueProfile>> {
        let Some(groups) = self.groupings.of(bindings, key.vars(), reader) else {
            return self.profile_each(bindings, key, amounts, reader);
        };
        let (firsts, joins, sums) = groups.with_sums(amounts);
        joins.profile_each(firsts, key, &sums, reader)
    }

    fn profile_each(
        &mut self,
        bindings: &NodeBindings,
        key: &ProfileKey,
        amounts: &impl Summands,
        reader: &mut NodeJoiner,
    ) -> ProofResult<Option<ValueProfile>> {
        let Some((var, reading)) = key.column else {
            let examples = self.cover_each(bindings, &key.goals, reader)?;
            return Ok(Some(ValueProfile::total(amounts.sums(&examples))));
        };
        let Ok(table) = self.column(bindings, &key.goals, var, reader) else { return Ok(None) };
        let profile = |column| ValueProfile::of(column, reading, amounts, &mut reader.scratch);
        Ok(table.ranked(var).map(profile))
    }
}
