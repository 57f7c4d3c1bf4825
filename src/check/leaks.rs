//! Predicates that give the label away.
//!
//! A literal on the example itself, or on one of its attributes, sorts the examples into cells: by
//! whether it holds, by its value, or by a threshold. It leaks if the cells decide the label.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use statrs::statistics::Statistics;

use super::mode_answers::ModeAnswers;
use super::{Findings, Flaw};
use crate::cover::node::number;
use crate::learn::rules::survey::ModeBehaviour;
use crate::tables::leak::ClassTotals;
use crate::task::settings::{TildeMode, TreeType};
use crate::task::{Place, PlaceRole, Task};
use crate::term::Value;

/// The least correlation of a number that leaks a numeric label.
const CORRELATED: f64 = 0.999;
const FEWEST_CORRELATED: usize = 10;

/// The class of an ACE task's example.
pub fn class(task: &Task, example: usize) -> Option<Value> {
    let place = *task.bias.language.as_ref()?.target.predicted.first()?;
    Value::of(task.examples.positives[example].term().args().nth(place)?)
}

/// One way to label the sample.
struct SampleLabels {
    /// Each example's position among the classes.
    of: IndexMap<usize, usize>,
    classes: IndexSet<Value>,
    totals: ClassTotals,
}

/// The answers of a mode with some inputs, each a place of the head or an attribute.
struct AnswerColumn<'e> {
    seen: &'e ModeBehaviour,
    is_direct: bool,
    rows: Vec<(usize, &'e [Value])>,
}

/// The cells into which one test divides the examples.
struct ExamplePartition {
    /// Its column.
    column: usize,
    /// The place whose value it reads.
    place: Option<usize>,
    /// The examples of each class in each cell, but for the one of those with no answer.
    cells: Vec<Vec<usize>>,
    /// The bits needed to pick this test from others like it.
    bits: f64,
}

/// Modes whose constants are `identifiers` decide any label, and have been reported for that.
pub fn check(evidence: &ModeAnswers<'_>, identifiers: &[&ModeBehaviour], findings: &mut Findings) {
    let mut columns = columns(evidence);
    columns.retain(|column| !identifiers.iter().any(|&it| std::ptr::eq(it, column.seen)));
    let settings = &evidence.task.settings;
    let is_numeric = settings.tilde_mode == TildeMode::Regression
        || matches!(settings.tree_type, Some(TreeType::Regression | TreeType::Model));
    let mut leaks: Vec<(usize, Option<usize>, String)> = Vec::new();
    for labelling in labellings(evidence) {
        if is_numeric {
            leaks.extend(correlated(&columns, &labelling));
            continue;
        }
        let tests = (0..columns.len()).flat_map(|at| labelling.tests(evidence, &columns[at], at));
        let tests = tests.collect_vec();
        let choice = (tests.len() as f64).log2();
        leaks.extend(tests.iter().filter_map(|test| {
            let right = labelling.totals.decided_by(&test.cells, choice + test.bits)?;
            let all = labelling.of.len();
            let is_sample = all < evidence.survey.tried.max(evidence.examples);
            let of = if is_sample { "examples tried" } else { "examples" };
            let what = format!("decides the class of {right} of the {all} {of}");
            Some((test.column, test.place, what))
        }));
    }
    // A test of an attribute that leaks is no second leak.
    leaks.sort_by_key(|&(column, place, _)| (!columns[column].is_direct, place.is_some()));
    let (mut reported, mut leaking) = (IndexSet::new(), IndexSet::<Value>::new());
    for (column, place, what) in leaks {
        let AnswerColumn { seen, is_direct, .. } = columns[column];
        let mode = &seen.mode;
        let is_echo = !is_direct && mode.marked(PlaceRole::Input).any(|it| leaking.contains(&it.1));
        leaking.extend(
            mode.marked(PlaceRole::Output)
                .filter(|it| place.is_none_or(|at| at == it.0))
                .map(|it| it.1),
        );
        let subject = evidence.predicate(seen).unwrap_or_else(|| evidence.subject(seen));
        if is_echo || !reported.insert(subject.clone()) {
            continue;
        }
        let hidden =
            usize::from(crate::task::ace::models::written(mode.template.predicate).is_some());
        let part = match place.filter(|_| mode.template.is_flat()) {
            Some(place) => format!("its argument {}", place + 1 - hidden),
            None => "it".into(),
        };
        let message = format!("{subject} gives the label away: {part} alone {what}");
        let fix = "remove it from the bias, unless it will be known when a prediction is made";
        findings.warn(Flaw::LabelLeak, evidence.location(seen), message, fix);
    }
}

/// The signs of the examples, and the answers in the positives.
fn labellings(evidence: &ModeAnswers<'_>) -> Vec<SampleLabels> {
    let (task, sample) = (evidence.task, || evidence.heads.keys().copied());
    if let Some(given) = evidence.with_rmodes {
        return vec![SampleLabels::new(sample().filter_map(|at| Some((at, class(given, at)?))))];
    }
    let positives = task.examples.positives.len();
    let sign = |at| (at, if at < positives { Value::NIL } else { crate::atom!("neg").into() });
    let answer = |at: usize| {
        let (mode, values) = &evidence.heads[&at];
        let [place] = mode.answers(&task.settings)[..] else { return None };
        (at < positives).then_some((at, values[place]))
    };
    let all =
        [SampleLabels::new(sample().map(sign)), SampleLabels::new(sample().filter_map(answer))];
    all.into_iter().filter(|it| it.classes.len() > 1).collect()
}

/// The place of an example's head that has a value of a type.
fn in_head(evidence: &ModeAnswers<'_>, example: usize, kind: Value, value: Value) -> Option<usize> {
    let (mode, values) = &evidence.heads[&example];
    let is_variable =
        |place: &Place| place.kind() == Some(kind) && place.role() != Some(PlaceRole::Constant);
    mode.places.iter().zip(values).position(|(place, &it)| it == value && is_variable(place))
}

fn columns<'e>(evidence: &'e ModeAnswers<'_>) -> Vec<AnswerColumn<'e>> {
    let mut columns = Vec::new();
    let targets = evidence.task.targets();
    let modes = evidence.declarations().into_iter().flatten();
    for seen in modes.filter(|seen| !targets.contains(&seen.mode.template.predicate)) {
        let mut by_inputs = IndexMap::<Vec<Option<usize>>, Vec<_>>::new();
        for (example, values) in seen.answers() {
            let inputs = seen.mode.marked(PlaceRole::Input);
            let inputs = inputs.map(|(at, kind)| in_head(evidence, example, kind, values[at]));
            if !seen.has_choice {
                by_inputs.entry(Vec::new()).or_default().push((example, values));
            } else if let Some(inputs) = inputs.map(|it| it.map(Some)).collect() {
                by_inputs.entry(inputs).or_default().push((example, values));
            }
        }
        for rows in by_inputs.into_values() {
            let (example, values) = rows[0];
            let mut inputs = seen.mode.marked(PlaceRole::Input);
            let is_direct =
                inputs.all(|(at, kind)| in_head(evidence, example, kind, values[at]).is_some());
            columns.push(AnswerColumn { seen, is_direct, rows });
        }
    }
    columns
}

impl AnswerColumn<'_> {
    /// The places that a rule can test.
    fn tested(&self) -> impl Iterator<Item = (usize, PlaceRole, Value)> {
        let marked = |role| self.seen.mode.marked(role).map(move |(at, kind)| (at, role, kind));
        marked(PlaceRole::Constant).chain(marked(PlaceRole::Output))
    }

    /// Each labelled example's value in a place, unless one has several.
    fn values(&self, place: usize, labelling: &SampleLabels) -> Option<IndexMap<usize, Value>> {
        let mut values = IndexMap::new();
        let mut rows = self.rows.iter().filter(|(example, _)| labelling.of.contains_key(example));
        rows.all(|&(at, row)| *values.entry(at).or_insert(row[place]) == row[place])
            .then_some(values)
    }
}

fn correlated(
    columns: &[AnswerColumn<'_>],
    labelling: &SampleLabels,
) -> Vec<(usize, Option<usize>, String)> {
    let leak = |at: usize, place: usize| {
        let pair = |(example, value)| {
            Some((number(value)?, number(labelling.classes[labelling.of[&example]])?))
        };
        let (values, labels): (Vec<f64>, Vec<f64>) =
            columns[at].values(place, labelling)?.into_iter().filter_map(pair).unzip();
        let spread = (&values).std_dev() * (&labels).std_dev();
        let correlation = (&values).covariance(&labels) / spread;
        let is_common = values.len() >= FEWEST_CORRELATED.max(labelling.of.len() / 2);
        let what = format!("has a correlation of {correlation:.3} with the number to predict");
        (is_common && correlation.abs() >= CORRELATED).then_some((at, Some(place), what))
    };
    let places = (0..columns.len()).flat_map(|at| columns[at].tested().map(move |it| (at, it.0)));
    places.filter_map(|(at, place)| leak(at, place)).collect()
}

impl SampleLabels {
    fn new(labels: impl Iterator<Item = (usize, Value)>) -> SampleLabels {
        let mut classes = IndexSet::new();
        let of: IndexMap<_, _> = labels.map(|(at, it)| (at, classes.insert_full(it).0)).collect();
        let mut totals = vec![0; classes.len()];
        of.values().for_each(|&class| totals[class] += 1);
        SampleLabels { of, classes, totals: ClassTotals(totals) }
    }

    /// The examples of each class among some, which come in runs.
    fn count(&self, examples: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        examples
            .into_iter()
            .dedup()
            .filter_map(|at| self.of.get(&at))
            .for_each(|&it| counts[it] += 1);
        counts
    }

    fn tests(
        &self,
        evidence: &ModeAnswers<'_>,
        column: &AnswerColumn<'_>,
        at: usize,
    ) -> Vec<ExamplePartition> {
        // With a class for every other example, the label is an answer that no table can list.
        if 2 * self.classes.len() > self.of.len() {
            return Vec::new();
        }
        let test = |place, cells, bits| ExamplePartition { column: at, place, cells, bits };
        let mut tests = vec![test(None, vec![self.count(column.rows.iter().map(|it| it.0))], 0.0)];
        let is_taken = |kind: Value| {
            let mut modes = evidence.survey.modes.iter().map(|seen| &seen.mode);
            let mut heads = evidence.problem.heads.iter();
            modes.any(|mode| mode.marked(PlaceRole::Input).any(|it| it.1 == kind))
                || heads.any(|mode| mode.marked(PlaceRole::Output).any(|it| it.1 == kind))
        };
        for (place, role, kind) in column.tested() {
            let cells = |key: &dyn Fn(usize, Value) -> Option<Result<Value, usize>>| {
                let keyed =
                    column.rows.iter().filter_map(|&(at, row)| Some((key(at, row[place])?, at)));
                keyed.into_group_map().into_values().map(|it| self.count(it)).collect_vec()
            };
            let joined = cells(&|at, value| in_head(evidence, at, kind, value).map(Err));
            tests.extend(joined.into_iter().map(|cell| test(None, vec![cell], 0.0)));
            if role == PlaceRole::Output && !is_taken(kind) {
                continue;
            }
            let by_value = || cells(&|_, value| Some(Ok(value)));
            match column.values(place, self) {
                Some(values) => {
                    tests.push(test(Some(place), by_value(), 0.0));
                    let bits = (values.len() as f64).log2();
                    tests.extend(self.threshold(&values).map(|it| test(Some(place), it, bits)));
                }
                None if role == PlaceRole::Constant => {
                    let cells = by_value();
                    let bits = (cells.len() as f64).log2();
                    let best = cells
                        .into_iter()
                        .min_by_key(|it| self.totals.errors(std::slice::from_ref(it)));
                    tests.extend(best.map(|cell| test(Some(place), vec![cell], bits)));
                }
                None => {}
            }
        }
        tests
    }

    /// The two cells of the best threshold, if the values are numbers.
    fn threshold(&self, values: &IndexMap<usize, Value>) -> Option<Vec<Vec<usize>>> {
        let numbers = values.iter().map(|(at, &value)| Some((number(value)?, self.of[at])));
        self.totals.threshold(numbers.collect::<Option<_>>()?)
    }
}
