//! The answers of each predicate, with terms replaced by small numbers.
//!
//! Facts are indexed once for each set of bound arguments. Background rules run on the machine once
//! for each distinct call.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use super::background::{Background, matching_rows};
use super::body::{MOST_ARGS, PredicateId, VarSet, first};
use super::language::Predicate;
use super::limits::Meter;
use crate::cover::bits::ones;
use crate::term::Value;

/// A term, by the order in which it was met.
pub type ValueId = u32;
pub const UNBOUND: ValueId = ValueId::MAX;
/// The arguments of a call. Those past its arity are unbound.
pub type Args = [ValueId; MOST_ARGS];

/// The fan-out that is assumed of each unbound argument of a rule, so that facts bind it if they can.
const RULE_FAN_OUT: usize = 1000;

/// The answers to a call: so many rows, which start at this place in the relation's values.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Rows {
    pub start: u32,
    pub count: u32,
}

impl Rows {
    const NOT_ASKED: Rows = Rows { start: u32::MAX, count: 0 };
    const UNKNOWN: Rows = Rows { start: u32::MAX, count: 1 };
}

/// The answers under one set of bound arguments.
#[derive(Default)]
struct CallIndex {
    /// For calls with at most one bound argument.
    by_value: Vec<Rows>,
    by_pair: HashMap<u64, Rows>,
    by_args: HashMap<Args, Rows>,
    /// Once facts are indexed: their number for each key, in sixteenths.
    fan_out: Option<usize>,
}

/// Where a call is in a [`CallIndex`].
enum Key {
    Value(usize),
    Pair(u64),
    Args,
}

impl Key {
    #[inline]
    fn of(args: &Args, bound: VarSet) -> Key {
        let at = |places: VarSet| args[places.trailing_zeros() as usize];
        let rest = bound & bound.wrapping_sub(1);
        match rest {
            0 if bound == 0 => Key::Value(0),
            0 => Key::Value(at(bound) as usize),
            _ if rest & (rest - 1) == 0 => {
                Key::Pair(u64::from(at(bound)) << 32 | u64::from(at(rest)))
            }
            _ => Key::Args,
        }
    }
}

impl CallIndex {
    #[inline]
    fn get(&self, args: &Args, bound: VarSet) -> Rows {
        let rows = match Key::of(args, bound) {
            Key::Value(value) => self.by_value.get(value),
            Key::Pair(pair) => self.by_pair.get(&pair),
            Key::Args => self.by_args.get(args),
        };
        rows.copied().unwrap_or(Rows::NOT_ASKED)
    }

    fn entry(&mut self, args: &Args, bound: VarSet, meter: &mut Meter) -> &mut Rows {
        match Key::of(args, bound) {
            Key::Value(value) => {
                let more = (value + 1).saturating_sub(self.by_value.len());
                meter.bytes += 16 * more;
                self.by_value.extend(std::iter::repeat_n(Rows::NOT_ASKED, more));
                &mut self.by_value[value]
            }
            Key::Pair(pair) => self.by_pair.entry(pair).or_insert(Rows::NOT_ASKED),
            Key::Args => self.by_args.entry(*args).or_insert(Rows::NOT_ASKED),
        }
    }
}

struct Relation {
    predicate: Predicate,
    /// The rows of all answers, end to end. Facts come first.
    values: Vec<ValueId>,
    /// The number of facts, if it has no rules.
    facts: Option<usize>,
    /// An index for each set of bound arguments.
    indexes: Vec<CallIndex>,
}

pub struct Relations {
    pub background: Background,
    pub meter: Meter,
    terms: IndexSet<Value, RandomState>,
    /// The number of subterms in each.
    sizes: Vec<usize>,
    relations: Vec<Relation>,
}

impl Relations {
    pub fn new(background: Background, meter: Meter) -> Relations {
        Relations {
            background,
            meter,
            terms: IndexSet::default(),
            sizes: Vec::new(),
            relations: Vec::new(),
        }
    }

    /// Adds the language's next predicate.
    pub fn add(&mut self, predicate: &Predicate) {
        let (mut values, mut facts) = (Vec::new(), None);
        if let Some(table) = self.background.table(predicate.template) {
            let rows = matching_rows(&table, &predicate.constants);
            let columns = predicate.constants.iter().positions(Option::is_none).collect_vec();
            for &row in &rows {
                values.extend(columns.iter().map(|&at| self.number(table.column(at)[row])));
            }
            facts = Some(rows.len());
        }
        let indexes = (0..1 << predicate.arity()).map(|_| CallIndex::default()).collect();
        self.relations.push(Relation { predicate: predicate.clone(), values, facts, indexes });
    }

    pub fn number(&mut self, value: Value) -> ValueId {
        let (number, is_new) = self.terms.insert_full(value);
        if is_new {
            let size =
                if value.immediate().is_some() { 1 } else { value.term().subterms().count() };
            self.sizes.push(size);
            self.meter.bytes += 100 + 16 * size;
        }
        number as ValueId
    }

    /// The number of subterms in a term.
    pub fn size(&self, value: ValueId) -> usize {
        self.sizes[value as usize]
    }

    /// The number of facts of a predicate that has no rules.
    pub fn facts(&self, predicate: PredicateId) -> Option<usize> {
        self.relations[predicate].facts
    }

    /// Whether two predicates have the same types, inputs and facts.
    pub fn are_alike(&self, a: PredicateId, b: PredicateId) -> bool {
        let summary = |it: PredicateId| {
            let Relation { predicate, values, facts, .. } = &self.relations[it];
            Some((
                &predicate.types,
                predicate.inputs,
                (*facts)?,
                &values[..(*facts)? * predicate.arity()],
            ))
        };
        summary(a).is_some_and(|it| Some(it) == summary(b))
    }

    /// The values that [`Rows`] point into.
    #[inline]
    pub fn values(&self, predicate: PredicateId) -> &[ValueId] {
        &self.relations[predicate].values
    }

    pub fn values_mut(&mut self, predicate: PredicateId) -> &mut Vec<ValueId> {
        &mut self.relations[predicate].values
    }

    /// The answers to a call whose `bound` places have values, unless the machine cannot tell.
    #[inline]
    pub fn call(&mut self, predicate: PredicateId, args: &Args, bound: VarSet) -> Option<Rows> {
        let index = &self.relations[predicate].indexes[usize::from(bound)];
        match index.get(args, bound) {
            rows if rows.start != u32::MAX => Some(rows),
            Rows::UNKNOWN => None,
            _ if index.fan_out.is_some() => Some(Rows::default()),
            _ => self.first_call(predicate, args, bound),
        }
    }

    #[cold]
    fn first_call(&mut self, id: PredicateId, args: &Args, bound: VarSet) -> Option<Rows> {
        if self.relations[id].facts.is_some() {
            self.index_facts(id, bound);
            return self.call(id, args, bound);
        }
        let predicate = &self.relations[id].predicate;
        let given = args.iter().map(|&value| self.terms.get_index(value as usize).copied());
        let before = self.background.machine.inferences();
        let answers = self.background.answers(predicate.template, &predicate.places(Some, given));
        self.meter.work += 50 + 2 * (self.background.machine.inferences() - before);
        let start = self.relations[id].values.len() as u32;
        let rows = answers.as_ref().map(|all| Rows { start, count: all.len() as u32 });
        for answer in answers.into_iter().flatten() {
            self.meter.bytes += 8 * answer.len();
            for (at, value) in answer.into_iter().enumerate() {
                if self.relations[id].predicate.constants[at].is_none() {
                    let value = self.number(value);
                    self.relations[id].values.push(value);
                }
            }
        }
        self.meter.bytes += 100;
        let index = &mut self.relations[id].indexes[usize::from(bound)];
        *index.entry(args, bound, &mut self.meter) = rows.unwrap_or(Rows::UNKNOWN);
        rows
    }

    /// Appends a copy of the facts in which those with one key are together.
    fn index_facts(&mut self, id: PredicateId, bound: VarSet) {
        let Relation { predicate, values, facts, indexes } = &mut self.relations[id];
        let (arity, facts, index) =
            (predicate.arity(), facts.unwrap_or(0), &mut indexes[usize::from(bound)]);
        let key = |values: &[ValueId], row: usize| {
            let mut args = [UNBOUND; MOST_ARGS];
            ones(bound.into()).for_each(|at| args[at] = values[row * arity + at]);
            args
        };
        let (mut keys, mut end) = (0, values.len());
        for row in 0..facts {
            index.entry(&key(values, row), bound, &mut self.meter).count += 1;
        }
        values.resize(end + facts * arity, 0);
        for row in 0..facts {
            let rows = index.entry(&key(values, row), bound, &mut self.meter);
            if rows.start == u32::MAX {
                let start = end as u32;
                (keys, end) = (keys + 1, end + rows.count as usize * arity);
                *rows = Rows { start, count: 0 };
            }
            values.copy_within(
                row * arity..(row + 1) * arity,
                rows.start as usize + rows.count as usize * arity,
            );
            rows.count += 1;
        }
        index.fan_out = Some(16 * facts / keys.max(1));
        self.meter.bytes += 64 * facts;
    }

    /// Roughly how many answers a call has, in sixteenths.
    pub fn fan_out(&mut self, id: PredicateId, bound: VarSet) -> usize {
        let relation = &self.relations[id];
        let unbound = (first(relation.predicate.arity()) & !bound).count_ones() as usize;
        match relation.indexes[usize::from(bound)].fan_out {
            _ if unbound == 0 => 0,
            Some(known) => known,
            None if relation.facts.is_none() => 16 * RULE_FAN_OUT * unbound,
            None => {
                self.index_facts(id, bound);
                self.fan_out(id, bound)
            }
        }
    }
}
