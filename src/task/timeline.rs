//! The examples of a dated task in time, and splits that never learn from the future.

use foldhash::HashMap;
use itertools::Itertools;

use super::{ExampleSubset, Task, TrainTestSplit, ace};
use crate::cover::node::number;
use crate::tables::{DateScale, Relation, Schema, TimeUnit};
use crate::term::{Stored, Value};

/// A long horizon moves the first test block later, until it learns from this share of the examples.
const LEAST_TRAINED: f64 = 0.2;

/// When each example of a dated task was to be predicted, and how much later its label was known.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// That of each example, or NaN. An example with none is in no split.
    pub as_ofs: Vec<f64>,
    /// In the units of the as-ofs.
    pub horizon: f64,
    unit: TimeUnit,
    scale: Option<DateScale>,
}

impl Timeline {
    /// That of a task, if it is dated.
    pub fn of(task: &Task) -> Option<Timeline> {
        let program = task.background.program();
        let schema = Schema::of(program).ok()??;
        let (table, at) = (schema.target.table, schema.as_of()?);
        let relation = Relation::Value(table, at);
        let facts = program.clauses(schema.stored(schema.predicate(relation)?, relation)?);
        let argument = |term: &Stored, at: usize| Value::of(term.term().args().nth(at)?);
        let dated = |fact| Some((argument(fact, 0)?, number(argument(fact, 1)?)?));
        let as_ofs: HashMap<Value, f64> = facts.iter().filter_map(dated).collect();
        let as_of = |example| as_ofs.get(&argument(example, 0)?).copied();
        Some(Timeline {
            as_ofs: task.examples.iter().map(|it| as_of(it).unwrap_or(f64::NAN)).collect(),
            horizon: schema.target.horizon.unwrap_or(0.0),
            unit: schema.time_unit()?,
            scale: schema.tables[table].fields[at].kind.date_scale(),
        })
    }

    /// The as-ofs of some examples, from the earliest on.
    pub fn sorted(&self, within: &ExampleSubset) -> Vec<f64> {
        let times = within.iter().map(|it| self.as_ofs[it as usize]).filter(|it| !it.is_nan());
        times.sorted_unstable_by(f64::total_cmp).collect()
    }

    /// Whether some examples have more than one as-of, and so an order in time.
    pub fn orders(&self, within: &ExampleSubset) -> bool {
        !within.iter().map(|it| self.as_ofs[it as usize]).filter(|it| !it.is_nan()).all_equal()
    }

    /// Whether the label of an example with this as-of is known at a later moment.
    pub fn is_known(&self, as_of: f64, moment: f64) -> bool {
        as_of < moment && as_of + self.horizon <= moment
    }

    /// The as-of from which about a share of some examples are left, unless none has any to learn from.
    pub fn start_of_latest(&self, within: &ExampleSubset, share: f64) -> Option<f64> {
        let times = self.sorted(within);
        let trained = |at: usize| times.partition_point(|&it| self.is_known(it, times[at]));
        let starts = || (1..times.len()).filter(|&at| times[at - 1] < times[at]);
        let enough = LEAST_TRAINED.min((1.0 - share) / 2.0) * times.len() as f64;
        let distance = |at: &usize| (*at as f64 - (1.0 - share) * times.len() as f64).abs();
        let nearest = |least: f64| {
            let possible = starts().filter(|&at| trained(at) as f64 >= least);
            possible.min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        nearest(enough.max(1.0)).or_else(|| nearest(1.0)).map(|at| times[at])
    }

    /// Up to `count` splits that test the later half of some examples. The last is the latest.
    ///
    /// There are none if the examples have one as-of, or if the horizon leaves nothing to learn from.
    pub fn splits(&self, within: &ExampleSubset, count: usize) -> Vec<TrainTestSplit> {
        let start = self.start_of_latest(within, 0.5);
        start.map_or_else(Vec::new, |start| self.splits_from(within, start, count))
    }

    /// The one split that tests about the latest share of some examples, if there is one.
    pub fn latest(&self, within: &ExampleSubset, share: f64) -> Option<TrainTestSplit> {
        self.splits_from(within, self.start_of_latest(within, share)?, 1).pop()
    }

    /// Up to `count` splits that test the examples from a moment on, in blocks of whole as-ofs.
    ///
    /// Each learns from all the examples whose labels are known when its block starts.
    pub fn splits_from(
        &self,
        within: &ExampleSubset,
        start: f64,
        count: usize,
    ) -> Vec<TrainTestSplit> {
        let as_of = |example: u32| self.as_ofs[example as usize];
        let times = self.sorted(&within.filter(|it| as_of(it) >= start));
        let mut starts = block_starts(&times, count);
        starts.first_mut().into_iter().for_each(|first| *first = start);
        let split = |(start, end): (f64, f64)| TrainTestSplit {
            train: within.filter(|it| self.is_known(as_of(it), start)),
            test: within.filter(|it| (start..end).contains(&as_of(it))),
        };
        starts.into_iter().chain([f64::INFINITY]).tuple_windows().map(split).collect()
    }

    /// A moment as a user writes it, or what was expected.
    pub fn parse(&self, text: &str) -> Result<f64, &'static str> {
        match self.scale {
            Some(scale) => scale.parse(text).ok_or("expected a date such as 2024-01-31"),
            None => (text.parse().ok().filter(|it: &f64| it.is_finite()))
                .ok_or("the as-of is a number, so expected one"),
        }
    }

    /// A moment as a user reads it.
    pub fn text(&self, moment: f64) -> String {
        self.scale.map_or_else(|| moment.to_string(), |scale| scale.text(moment))
    }

    /// The horizon, with its unit.
    pub fn horizon_text(&self) -> String {
        self.unit.length_text(self.horizon)
    }
}

/// The first times of up to `count` blocks of some sorted times, as even as ties allow.
fn block_starts(times: &[f64], count: usize) -> Vec<f64> {
    let runs = times.iter().copied().dedup_with_count().collect_vec();
    let (mut starts, mut blocks_left) = (Vec::new(), count.min(runs.len()));
    let (mut times_left, mut room) = (times.len(), 0.0);
    for (at, &(size, time)) in runs.iter().enumerate() {
        if blocks_left > 0 && (room < size as f64 / 2.0 || runs.len() - at == blocks_left) {
            starts.push(time);
            room = times_left as f64 / blocks_left as f64;
            blocks_left -= 1;
        }
        (times_left, room) = (times_left - size, room - size as f64);
    }
    starts
}

impl Task {
    /// Gives a dated task another horizon, such as `30d`, for its splits and its known labels.
    pub fn set_horizon(&mut self, duration: &str) -> Result<(), String> {
        let program = self.background.program_mut();
        let undated = || format!("--horizon {duration}: the task has no as-of");
        let mut schema = Schema::of(program).map_err(|it| it.0)?.ok_or_else(undated)?;
        let old = ace::our_clauses(&schema.visibility_rules());
        schema.target.horizon = Some(schema.duration("horizon", duration).map_err(|it| it.0)?);
        program.abolish(Schema::functor());
        let mut clauses = ace::our_clauses(&schema.text());
        let rules = old.iter().zip(ace::our_clauses(&schema.visibility_rules()));
        for (old, new) in rules.filter(|(old, new)| *old != new) {
            let head = crate::engine::clause_parts(old.term()).0;
            let predicate = head.functor().expect("a rule has a head");
            clauses.push(new);
            clauses.extend(program.clauses(predicate).into_iter().filter(|it| it != old));
            program.abolish(predicate);
        }
        for clause in clauses {
            program.add_clause(clause.term(), None).expect("it had clauses like these before");
        }
        Ok(())
    }
}
