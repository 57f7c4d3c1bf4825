//! The joins that the refinements of one node make. Those that begin alike share them.

use std::sync::Arc;

use foldhash::HashMap;

use super::bag::Rows;
use super::bindings::Vars;
use super::kin::Kinship;
use super::profile::{Profile, Reading, Tally};
use super::{Amounts, Bindings, Goals, Reader};
use crate::cover::relation::Doubt;
use crate::cover::{Literal, ProofResult};

/// With more rows than this for each example, a search for one proof is quicker than a join.
const ROWS_FOR_A_COUNT: usize = 100;
/// A column stands for many searches, and a node's own bindings for many more.
pub const ROWS_FOR_A_COLUMN: usize = 4000;

/// Some goals after the query, and the variable to profile, if any.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Probe {
    pub goals: Goals,
    pub column: Option<(u32, Reading)>,
}

impl Probe {
    pub fn vars(&self) -> impl Iterator<Item = u32> {
        self.goals.iter().flat_map(|goal| goal.vars()).chain(self.column.map(|(var, _)| var))
    }
}

/// A bag, or the bound on its rows under which it was in doubt.
type Attempt = Result<Arc<Rows>, usize>;

/// Makes a bag, unless that has been done or has failed under as high a bound.
fn attempt(
    known: &mut Attempt,
    most: usize,
    make: impl FnOnce() -> Result<Rows, Doubt>,
) -> Result<Arc<Rows>, Doubt> {
    if known.as_ref().is_err_and(|&bound| bound < most) {
        *known = make().map(Arc::new).map_err(|Doubt| most);
    }
    known.clone().ok().filter(|bag| bag.len() <= most).ok_or(Doubt)
}

#[derive(Default)]
pub struct Joins {
    projections: HashMap<Vars, Attempt>,
    /// The rows in those.
    held: usize,
    /// The last goals that were joined, and the projection that they began from.
    chain: Vec<(Arc<Literal>, Attempt)>,
    inputs: Vars,
    pub kinship: Kinship,
}

impl Joins {
    /// The answers of `goals`, with the query's `inputs` beside them.
    pub fn rows(
        &mut self,
        bindings: &Bindings,
        inputs: Vars,
        goals: &[Arc<Literal>],
        rows_an_example: usize,
        reader: &mut Reader,
    ) -> Result<Arc<Rows>, Doubt> {
        let (forest, examples) = (bindings.forest()?, bindings.examples().len());
        let most = reader.most_rows(examples, rows_an_example);
        if self.held > reader.most_rows(examples, ROWS_FOR_A_COLUMN) {
            (self.projections, self.held) = Default::default();
        }
        let mut bag =
            attempt(self.projections.entry(inputs.clone()).or_insert(Err(0)), most, || {
                let whole = forest.bag_with(&inputs, most)?;
                let bag = (whole.len() <= most).then(|| whole.project(&inputs)).ok_or(Doubt)?;
                self.held += bag.len();
                Ok(bag)
            })?;
        if inputs != self.inputs && !goals.is_empty() {
            (self.inputs, self.chain) = (inputs, Vec::new());
        }
        for (at, goal) in goals.iter().enumerate() {
            if self.chain.get(at).is_none_or(|(known, _)| known != goal) {
                self.chain.truncate(at);
                self.chain.push((goal.clone(), Err(0)));
            }
            bag = attempt(&mut self.chain[at].1, most, || reader.join(&bag, goal, most))?;
        }
        Ok(bag)
    }

    /// The answers of `goals`, with those of a variable that they or the query bind.
    pub fn column(
        &mut self,
        bindings: &Bindings,
        goals: &[Arc<Literal>],
        var: u32,
        reader: &mut Reader,
    ) -> Result<Arc<Rows>, Doubt> {
        let inputs = bindings.inputs(goals.iter().flat_map(|goal| goal.vars()).chain([var]));
        match goals.is_empty() {
            true => bindings.forest()?.bag_with(&inputs, 0),
            false => self.rows(bindings, inputs, goals, ROWS_FOR_A_COLUMN, reader),
        }
    }

    /// The examples on which `goals` succeed after the query, in order.
    pub fn cover(
        &mut self,
        bindings: &Bindings,
        goals: &[Arc<Literal>],
        reader: &mut Reader,
    ) -> ProofResult<Vec<u32>> {
        let Some(kin) =
            self.kinship.of(bindings, goals.iter().flat_map(|goal| goal.vars()), reader)
        else {
            return self.cover_each(bindings, goals, reader);
        };
        let firsts = kin.joins.cover_each(&kin.firsts, goals, reader)?;
        Ok(match firsts.len() == kin.firsts.examples().len() {
            true => bindings.examples().to_vec(),
            false => kin.spread(&firsts, reader.coverer.examples().len()),
        })
    }

    fn cover_each(
        &mut self,
        bindings: &Bindings,
        goals: &[Arc<Literal>],
        reader: &mut Reader,
    ) -> ProofResult<Vec<u32>> {
        let inputs = bindings.inputs(goals.iter().flat_map(|goal| goal.vars()));
        let (last, first) = goals.split_last().expect("a refinement has a literal");
        let found = self.rows(bindings, inputs, first, ROWS_FOR_A_COUNT, reader);
        let found = found.and_then(|bag| reader.witnesses(&bag, last));
        found.or_else(|Doubt| bindings.cover(goals, reader))
    }

    /// Nothing if the probe has a column, and that is in doubt.
    pub fn profile(
        &mut self,
        bindings: &Bindings,
        probe: &Probe,
        amounts: &Amounts,
        reader: &mut Reader,
    ) -> ProofResult<Option<Profile>> {
        let Some(kin) = self.kinship.of(bindings, probe.vars(), reader) else {
            return self.profile_each(bindings, probe, amounts, reader);
        };
        let (firsts, joins, tally) = kin.tallied(amounts);
        joins.profile_each(firsts, probe, &tally, reader)
    }

    fn profile_each(
        &mut self,
        bindings: &Bindings,
        probe: &Probe,
        amounts: &impl Tally,
        reader: &mut Reader,
    ) -> ProofResult<Option<Profile>> {
        let Some((var, reading)) = probe.column else {
            let examples = self.cover_each(bindings, &probe.goals, reader)?;
            return Ok(Some(Profile::total(amounts.sums(&examples))));
        };
        let Ok(bag) = self.column(bindings, &probe.goals, var, reader) else { return Ok(None) };
        Ok(bag.ranked(var).map(|column| Profile::of(column, reading, amounts, &mut reader.scratch)))
    }
}
