//! Examples that a test cannot tell apart, because they agree on every argument that it reads.
//!
//! Where examples are pairs of a few objects, a test on one of the two is decided once for each
//! object. One that reads no argument is decided once in all.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;

use super::joins::JoinCache;
use super::profile::Summands;
use super::{ExampleStats, NodeBindings, NodeJoiner};
use crate::cover::{BitSet, bits};

/// Among fewer examples, grouping them costs more than it saves.
const FEWEST_EXAMPLES: usize = 16;

/// Some of the head's arguments, a bit for each.
type ArgumentSet = u64;

/// A node's examples in groups.
pub struct ExampleGroups {
    /// The first example of each group.
    pub firsts: NodeBindings,
    pub joins: JoinCache,
    groups: Vec<Vec<u32>>,
    /// The sums over each group, once they have been asked for.
    sums: Vec<f64>,
}

/// The groupings of one node.
#[derive(Default)]
pub struct Groupings {
    /// The arguments that each variable's values depend on.
    arguments: HashMap<u32, ArgumentSet>,
    /// A grouping that would not halve the examples is `None`.
    groups: HashMap<ArgumentSet, Option<ExampleGroups>>,
}

impl Groupings {
    /// The groups that goals with these variables cannot split, if they are few enough to help.
    pub fn of(
        &mut self,
        bindings: &NodeBindings,
        vars: impl Iterator<Item = u32>,
        reader: &NodeJoiner,
    ) -> Option<&mut ExampleGroups> {
        let (keys, arity) = (reader.keys.as_ref()?, reader.head.args.len());
        if bindings.examples().len() < FEWEST_EXAMPLES || arity >= ArgumentSet::BITS as usize {
            return None;
        }
        let own = |var: u32| reader.head.vars().position(|it| it == var).map_or(0, |at| 1 << at);
        let reads = |var: u32| {
            let linked = bindings.linked([var].into_iter());
            let part =
                bindings.query().iter().filter(|it| it.vars().any(|var| linked.contains(&var)));
            part.flat_map(|literal| literal.vars()).fold(own(var), |all, var| all | own(var))
        };
        let read = vars.filter(|&var| bindings.binds(var));
        let read =
            read.fold(0, |all, var| all | *self.arguments.entry(var).or_insert_with(|| reads(var)));
        if read.count_ones() as usize == arity {
            return None;
        }
        let group = || {
            let columns: Vec<&[u32]> =
                bits::ones(read).map(|at| &keys.ranked(at).ranks[..]).collect();
            let mut groups = IndexMap::<SmallVec<[u32; 4]>, Vec<u32>, RandomState>::default();
            for &example in bindings.examples() {
                let key = columns.iter().map(|ranks| ranks[example as usize]).collect();
                groups.entry(key).or_default().push(example);
                if 2 * groups.len() > bindings.examples().len() {
                    return None;
                }
            }
            let firsts = bindings.select(groups.values().map(|group| group[0]).collect());
            let groups = groups.into_values().collect();
            Some(ExampleGroups { firsts, joins: JoinCache::default(), groups, sums: Vec::new() })
        };
        self.groups.entry(read).or_insert_with(group).as_mut()
    }
}

fn place(firsts: &NodeBindings, first: u32) -> usize {
    firsts.examples().binary_search(&first).expect("only first examples are looked at")
}

impl ExampleGroups {
    /// The examples that a first one stands for.
    pub fn group(&self, first: u32) -> &[u32] {
        &self.groups[place(&self.firsts, first)]
    }

    /// The examples that some first ones stand for, in order, among so many.
    pub fn spread(&self, firsts: &[u32], total: usize) -> Vec<u32> {
        match firsts {
            [] => Vec::new(),
            &[only] => self.group(only).to_vec(),
            _ => BitSet::of(firsts.iter().flat_map(|&it| self.group(it)), total).list(),
        }
    }

    /// The first examples, their joins, and what each adds for its whole group.
    pub fn with_sums(
        &mut self,
        amounts: &ExampleStats,
    ) -> (&NodeBindings, &mut JoinCache, impl Summands) {
        if self.sums.is_empty() {
            self.sums = self.groups.iter().flat_map(|group| amounts.total(group)).collect();
        }
        let ExampleGroups { firsts, joins, groups, sums } = self;
        (firsts, joins, GroupSums { firsts, groups, sums, width: amounts.width })
    }
}

struct GroupSums<'a> {
    firsts: &'a NodeBindings,
    groups: &'a [Vec<u32>],
    sums: &'a [f64],
    width: usize,
}

impl Summands for GroupSums<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn add(&self, example: u32, sums: &mut [f64]) -> u32 {
        let at = place(self.firsts, example);
        let own = &self.sums[at * self.width..][..self.width];
        sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        self.groups[at].len() as u32
    }
}
