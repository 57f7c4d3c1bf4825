//! The search for features, the simplest first, until the table is full.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use indexmap::IndexMap;

use super::FeatureTable;
use super::family::{FeatureFamily, families};
use super::path::{JoinPath, PathJoin};
use super::schema::JoinSchema;
use crate::cover::node::{BindingTable, NodeJoiner};
use crate::model::{self, Dataset, Error, ProofContext};
use crate::tables;
use crate::task::ace::models;
use crate::task::language::{Language, Target};
use crate::task::{Settings, Task};
use crate::term::{Functor, Stored, Value};

/// What a join adds to the cost by which features are ordered.
const JOIN: u8 = 2;
/// The features in a table, unless `max_features` says.
const USUAL_FEATURES: usize = 4000;
/// The most, whatever it says. Aleph's users set it huge to mean no limit.
const MOST_FEATURES: usize = 100_000;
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

/// Something to do with a path.
enum FeatureJob {
    Read(FeatureFamily),
    /// Schedules the extensions that have this extra cost. Most paths never get that far.
    Expand(u8),
    Extend(PathJoin),
}

/// Jobs by cost.
#[derive(Default)]
struct FeatureAgenda(BTreeMap<u8, VecDeque<(Arc<JoinPath>, FeatureJob)>>);

impl FeatureAgenda {
    fn push(&mut self, path: &Arc<JoinPath>, cost: u8, longest: usize) {
        let reads = families(path).into_iter().map(|(it, extra)| (extra, FeatureJob::Read(it)));
        let extras = (0..=JoinPath::MOST_EXTRA_COST).filter(|_| path.length() < longest);
        for (extra, job) in reads.chain(extras.map(|it| (JOIN + it, FeatureJob::Expand(it)))) {
            self.0.entry(cost.saturating_add(extra)).or_default().push_back((path.clone(), job));
        }
    }

    fn pop(&mut self) -> Option<(u8, (Arc<JoinPath>, FeatureJob))> {
        self.0.iter_mut().find_map(|(&cost, jobs)| Some((cost, jobs.pop_front()?)))
    }
}

/// The table of some of a task's examples, which are in order. No other example is looked at.
///
/// An [`obstacle`](super::obstacle) gives no features, and an interrupt those found so far.
pub fn discover(
    task: &Task,
    language: &Language,
    examples: &[u32],
    proving: &mut ProofContext,
) -> Result<FeatureTable, Error> {
    let (Task { background, settings, .. }, target) = (task, &language.target);
    let (keys, mut hopeless) = (Dataset::keys(task, target)?, Vec::new());
    let imported = tables::Schema::of(background.program())?;
    let dates = || imported.iter().flat_map(tables::Schema::dates).map(Value::from).collect();
    let (table, faulty) = loop {
        let (table, faulty) = proving.run(background, |prover| {
            let reader = &mut model::reader(&keys, target, prover, settings.cache_bytes());
            let schema = JoinSchema::new(language, dates(), reader);
            Ok(search(target, &schema, settings, examples, reader))
        })?;
        // Once a recursion is tabled, the search starts again and can join it.
        let is_mended = |(predicate, goal): (&Functor, &Option<Stored>)| {
            let goal = goal.as_ref().filter(|_| !hopeless.contains(predicate));
            let ends = goal.is_some_and(|goal| proving.make_it_end(background, goal));
            hopeless.extend((!ends).then_some(*predicate));
            ends
        };
        if background.interrupt().is_raised() || !faulty.iter().any(is_mended) {
            break (table, faulty);
        }
    };
    for predicate in faulty.into_keys() {
        let name = models::written(predicate).unwrap_or(predicate);
        proving.warn(predicate, || {
            format!(
                "features that call {name} are left out, because a call raised an error, \
                 did not end or left a variable unbound"
            )
        });
    }
    Ok(table)
}

/// The table, and each predicate that could not be joined, with its goal if that did not end.
fn search(
    target: &Target,
    schema: &JoinSchema,
    settings: &Settings,
    examples: &[u32],
    reader: &mut NodeJoiner,
) -> (FeatureTable, IndexMap<Functor, Option<Stored>>) {
    let (mut table, mut agenda, mut faulty) =
        (FeatureTable::default(), FeatureAgenda::default(), IndexMap::new());
    let Some(rows) = BindingTable::new(reader, examples.to_vec()) else { return (table, faulty) };
    let (start, head) = JoinPath::start(target, rows, schema);
    agenda.push(&Arc::new(start), 0, settings.auto.feature_joins);
    let most = Some(settings.auto.max_features).filter(|&it| it < u32::MAX as usize);
    let most = most.unwrap_or(USUAL_FEATURES).min(MOST_FEATURES);
    let most_rows = (MOST_ROWS[0] * examples.len()).min(MOST_ROWS[1]);
    let (fewest, mut read, mut held) = ((examples.len() / RAREST).max(2), 0, 0);
    let room = most.max(USUAL_FEATURES);
    while table.features.len() < most
        && read < room * ROWS_A_FEATURE
        && held < room * VALUES_A_FEATURE
        && reader.prover().check_interrupt().is_ok()
        && let Some((cost, (path, job))) = agenda.pop()
    {
        let pass = ROWS_A_PASS + path.rows.examples().len();
        match job {
            FeatureJob::Expand(extra) => {
                let jobs = agenda.0.entry(cost).or_default();
                for (_, extension) in
                    path.extensions(schema).iter().rev().filter(|it| it.0 == extra)
                {
                    jobs.push_front((path.clone(), FeatureJob::Extend(extension.clone())));
                }
            }
            FeatureJob::Extend(extension) => {
                read += pass;
                match path.extend(&extension, schema, &head, most_rows, reader) {
                    Ok(Some(path)) => {
                        read += path.rows.examples().len() * path.variables.len();
                        agenda.push(&path, cost, settings.auto.feature_joins);
                    }
                    Err(_) if reader.prover().check_interrupt().is_ok() => {
                        let join = &schema.joins[extension.join];
                        let entry = faulty.entry(join.call.literal.template.predicate);
                        entry.or_insert_with(|| path.endless(&extension, join, reader.prover()));
                    }
                    _ => {}
                }
            }
            FeatureJob::Read(family) => {
                read += pass;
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
    (table, faulty)
}
