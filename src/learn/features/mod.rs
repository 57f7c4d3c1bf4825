//! Propositionalisation: relational data as a table of numbers.
//!
//! A feature is an aggregate along a `path` of the joins that the bias allows (`schema`), perhaps
//! with some attributes fixed (`family`). The simplest come first, until the table is full. No
//! label is read, and no identifier is a constant (`usage`).

mod definitions;
mod family;
mod goals;
mod path;
mod schema;
mod sheet;
mod usage;

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::FixedState;

pub use definitions::Definitions;
pub use goals::{Side, test};
pub use sheet::Sheet;

use crate::atom;
use crate::cover::node::{Aggregate, Column, Reader, Rows};
use crate::model::Proving;
use crate::task::language::Language;
use crate::task::{Settings, Task, ace};
use crate::term::Functor;
use family::{Family, families};
use path::{Extension, Path};
use schema::Schema;

/// What a join adds to the cost by which features are ordered.
const JOIN: u8 = 2;
/// The features in a table, unless `max_features` says.
const USUAL_FEATURES: usize = 4000;
/// The values that a table may hold for each feature that it may have, on average.
const VALUES_A_FEATURE: usize = 5000;
/// The rows that a path may have for an example, on average, and in all.
const MOST_ROWS: [usize; 2] = [2000, 8_000_000];
/// The rows that may be read for each feature that the table may have.
const ROWS_A_FEATURE: usize = 100_000;
/// What a pass costs before its first row, in rows.
const ROWS_A_PASS: usize = 1000;
/// A feature must have answers on one in this many examples, and on two at least.
const RAREST: usize = 500;

/// Features, no two of which have the same values.
#[derive(Default)]
pub struct Table {
    /// The features, simplest first.
    pub features: Vec<Aggregate>,
    /// Their values.
    pub columns: Vec<Column>,
    /// How complex each is. It never falls.
    pub costs: Vec<u8>,
    seen: HashSet<u64>,
}

impl Table {
    /// Adds a feature, unless it is the same on all of this many examples, or repeats another.
    pub fn add(&mut self, feature: Aggregate, column: Column, cost: u8, examples: usize) {
        let Some(&first) = column.values.first() else { return };
        let is_even = column.values.iter().all(|&value| value == first);
        let is_constant = is_even
            && (column.examples.len() == examples || first == feature.function.of_nothing());
        // A multiple of a column says no more than the column.
        let unit = column.values.iter().copied().find(|&value| value != 0.0).unwrap_or(1.0);
        let scaled = |value: f64| if is_even { 0 } else { (value / unit).to_bits() };
        let values: Vec<u64> = column.values.iter().copied().map(scaled).collect();
        if !is_constant
            && column.values.iter().all(|value| value.is_finite())
            && self.seen.insert(FixedState::default().hash_one((&column.examples, values)))
        {
            self.features.push(feature);
            self.columns.push(column);
            self.costs.push(cost);
        }
    }
}

enum Job {
    Extend(Arc<Path>, Extension),
    Read(Arc<Path>, Family),
}

/// Jobs by cost.
#[derive(Default)]
struct Agenda(BTreeMap<u8, VecDeque<Job>>);

impl Agenda {
    fn push(&mut self, path: &Arc<Path>, cost: u8, schema: &Schema, longest: usize) {
        let mut push = |cost: u8, job| self.0.entry(cost).or_default().push_back(job);
        for (family, dearer) in families(path) {
            push(cost.saturating_add(dearer), Job::Read(path.clone(), family));
        }
        if path.length() < longest {
            for (extension, dearer) in path.extensions(schema) {
                push(cost.saturating_add(JOIN + dearer), Job::Extend(path.clone(), extension));
            }
        }
    }

    fn pop(&mut self) -> Option<(u8, Job)> {
        let mut cheapest = self.0.first_entry()?;
        let job = (*cheapest.key(), cheapest.get_mut().pop_front()?);
        if cheapest.get().is_empty() {
            cheapest.remove();
        }
        Some(job)
    }
}

/// The predicate that defines features, under which warnings about them are noted.
pub fn predicate() -> Functor {
    Functor::new(atom!("feature"), 3)
}

/// Why a task can have no features, if it cannot.
pub fn obstacle(task: &Task, proving: &Proving) -> Option<String> {
    if proving.is_impure() {
        return Some("features need a background without side effects".into());
    }
    let program = task.background.program();
    let is_ours = ace::has_our_aggregate(program);
    let place = program.location(Functor::new(atom!("aggregate"), 4)).filter(|_| !is_ours)?;
    Some(format!("features call ACE's aggregate/4, but {place} defines another; rename that"))
}

/// The table of some of a reader's examples, which are in order. No other example is looked at.
///
/// A background with side effects gives no features, and an interrupt those found so far.
pub fn discover(
    language: &Language,
    settings: &Settings,
    examples: &[u32],
    reader: &mut Reader,
) -> Table {
    let (mut table, mut agenda) = (Table::default(), Agenda::default());
    let Some(rows) = Rows::new(reader, examples.to_vec()) else { return table };
    let schema = Schema::new(language, reader);
    let (start, head) = Path::start(&language.target, rows, &schema);
    agenda.push(&Arc::new(start), 0, &schema, settings.feature_joins);
    let most = Some(settings.max_features).filter(|&it| it < u32::MAX as usize);
    let most = most.unwrap_or(USUAL_FEATURES);
    let most_rows = (MOST_ROWS[0] * examples.len()).min(MOST_ROWS[1]);
    let (fewest, mut read, mut held) = ((examples.len() / RAREST).max(2), 0, 0);
    let room = most.max(USUAL_FEATURES);
    while table.features.len() < most
        && read < room * ROWS_A_FEATURE
        && held < room * VALUES_A_FEATURE
        && reader.prover().check_interrupt().is_ok()
        && let Some((cost, job)) = agenda.pop()
    {
        let (Job::Extend(path, _) | Job::Read(path, _)) = &job;
        read += ROWS_A_PASS + path.rows.examples().len();
        match job {
            Job::Extend(path, extension) => {
                if let Some(path) = path.extend(&extension, (&schema, &head), most_rows, reader) {
                    read += path.rows.examples().len() * path.variables.len();
                    agenda.push(&path, cost, &schema, settings.feature_joins);
                }
            }
            Job::Read(path, family) => {
                let before = table.columns.len();
                for (feature, column) in family.features(&path, fewest) {
                    if table.features.len() < most {
                        table.add(feature, column, cost, examples.len());
                    }
                }
                held += table.columns[before..].iter().map(|it| it.values.len()).sum::<usize>();
            }
        }
    }
    table
}
