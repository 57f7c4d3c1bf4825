//! What a variable's values are good for: tests against constants, arithmetic, or only joins.
//!
//! An identifier says nothing of a new example, so it is never a constant or a measure.

use foldhash::HashSet;
use itertools::Itertools;

use super::schema::JoinSchema;
use crate::cover::BitSet;
use crate::cover::node::{BindingTable, RankedValues};
use crate::task::identifiers::{is_identifier, seldom_repeat};
use crate::task::language::TypedVar;
use crate::term::{Value, View};

/// This many rows tell whether values are names.
const SAMPLE: usize = 5000;
/// With fewer owners than this, chance can give each values of its own.
const FEWEST_OWNERS: usize = 5;
/// Up to this many distinct numbers are categories as well as measures.
const FEW_NUMBERS: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct VariableUsage {
    /// The extra cost of a test against a constant, if there is to be one.
    pub category: Option<u8>,
    /// Whether its numbers are quantities.
    pub is_measure: bool,
    /// Whether they can be added up, as dates cannot.
    pub is_amount: bool,
    /// Whether joins may go on from it.
    pub is_link: bool,
}

/// What is known of the head's arguments.
pub struct HeadKeys {
    /// The types of those that are identifiers.
    kinds: HashSet<Value>,
    /// Their values that are not numbers, which give them away where there are no types.
    names: HashSet<Value>,
}

/// How a variable's values are spread over the rows.
struct ValueSpread {
    distinct: usize,
    numbers: usize,
    are_whole: bool,
    names_examples: bool,
}

impl HeadKeys {
    /// The head whose identifiers are these variables.
    pub fn new(identifiers: &[TypedVar], rows: &BindingTable) -> HeadKeys {
        let mut names = HashSet::default();
        for values in identifiers.iter().map(|var| rows.values(var.number)) {
            let rows = (0..rows.examples().len()).filter(|&it| values.rank(it) >= values.numbers);
            names.extend(rows.map(|row| values.at(row)));
        }
        HeadKeys { kinds: identifiers.iter().filter_map(|var| var.kind).collect(), names }
    }

    /// The usage of a variable. It is an identifier if it only names the objects in one of `owners`.
    pub fn usage(
        &self,
        TypedVar { number: var, kind }: TypedVar,
        is_constant: bool,
        rows: &BindingTable,
        owners: &[u32],
        schema: &JoinSchema,
    ) -> VariableUsage {
        let is = |set: &HashSet<Value>| kind.is_some_and(|kind| set.contains(&kind));
        let spread = self.spread(rows, var);
        let are_fractions = spread.numbers > 0 && !spread.are_whole;
        let (is_few, is_compared) =
            (spread.distinct <= FEW_NUMBERS, is(&schema.ordered) || is(&schema.equated));
        let is_link = kind.is_some() || !are_fractions;
        let names_owner = |&owner: &u32| {
            let owned = owned(rows.values(var), rows.values(owner), rows.examples().len());
            is_identifier(&owned) || !is(&schema.ordered) && seldom_repeat(&owned)
        };
        let is_name = is(&self.kinds)
            || kind.is_none() && spread.names_examples
            || is(&schema.local) && !is_constant && !is_compared
            || owners.iter().any(names_owner);
        if is_name {
            return VariableUsage { is_link, ..VariableUsage::default() };
        }
        let is_code = is_constant || is(&schema.equated) || is(&schema.keys);
        let is_measure = spread.numbers > 0 && (is(&schema.ordered) || are_fractions || !is_code);
        let category = match is_measure && !is_few && !is_constant {
            true => is(&schema.equated).then_some(2),
            false => Some(0),
        };
        VariableUsage { category, is_measure, is_amount: is_measure && !is(&schema.dates), is_link }
    }

    fn spread(&self, rows: &BindingTable, var: u32) -> ValueSpread {
        let (values, count) = (rows.values(var), rows.examples().len());
        let mut seen = BitSet::empty(values.sorted.len());
        (0..count).for_each(|row| seen.insert(values.rank(row) as usize));
        let found = || seen.members().map(|rank| values.sorted[rank]);
        let numbers = seen.members().take_while(|&it| it < values.numbers as usize).count();
        let distinct = seen.count();
        ValueSpread {
            distinct,
            numbers,
            are_whole: found().take(numbers).all(|it| matches!(it.term().view(), View::Int(_))),
            names_examples: 2 * found().filter(|it| self.names.contains(it)).count() > distinct,
        }
    }
}

/// The values in the first rows, each once for each owner, if there are enough owners to judge by.
fn owned(values: RankedValues<'_>, owners: RankedValues<'_>, rows: usize) -> Vec<Value> {
    let rows = 0..rows.min(SAMPLE);
    let owners_seen = rows.clone().map(|row| owners.at(row)).unique().count();
    let pairs = rows.map(|row| (owners.rank(row), values.at(row))).unique();
    pairs.map(|pair| pair.1).filter(|_| owners_seen >= FEWEST_OWNERS).collect()
}
