//! Columns that give the target away without being copies of it: an index, a serial number, and one
//! whose being filled in tells the label.
//!
//! A column is judged by how it was made, not by how well it predicts: a rule may well be exact. In a
//! joined table, each example stands for the least value among the rows that it reaches.

use std::iter::successors;

use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::overrides::{ColumnId, SchemaOverrides};
use super::{gives_away, keys};
use crate::cover::node::number;
use crate::tables::leak::ClassTotals;
use crate::tables::routes::JoinStep;
use crate::tables::schema::{ColumnKind, ColumnSet};
use crate::tables::table::{Column, Links, Table};
use crate::tables::{facts, names, numbers};

/// Numbers were handed out one by one if chance would have repeated this many, and none is repeated.
const EXPECTED_REPEATS: f64 = 6.0;

/// Tables with their joins. `kinds` is empty for a table that is left out.
pub struct JoinedTables<'a> {
    pub tables: &'a [Table],
    pub kinds: &'a [Vec<ColumnKind>],
    pub joins: &'a [[ColumnSet; 2]],
    pub links: &'a [Links],
    pub steps: &'a [JoinStep],
}

/// What is found against a column.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// It is left out, for this reason.
    Leak(&'static str),
    /// Its numbers follow the target as a serial number's would, but they may be measurements.
    Doubt,
}

/// A row of the target's table that has a label.
#[derive(Clone, Copy)]
struct LabelledRow {
    row: usize,
    /// For an amount, whether it is above the median.
    class: usize,
    amount: Option<f64>,
}

struct LabelStats {
    classes: usize,
    /// Whether the classes are true ones, or an amount's least value and the rest.
    is_discrete: bool,
    /// The bits that pick one column among all.
    bits: f64,
}

impl LabelStats {
    fn totals<'a>(&self, examples: impl IntoIterator<Item = &'a LabelledRow>) -> Vec<usize> {
        let mut totals = vec![0; self.classes];
        examples.into_iter().for_each(|it| totals[it.class] += 1);
        totals
    }

    /// Whether the labels decide which examples have a value.
    fn decide(&self, examples: &[LabelledRow], values: &[Option<f64>]) -> bool {
        let has = |it: &LabelledRow| usize::from(values[it.row].is_some());
        let filled: usize = examples.iter().map(has).sum();
        if filled == 0 || filled == examples.len() {
            return false;
        }
        let (totals, mut bits) = (ClassTotals(vec![examples.len() - filled, filled]), self.bits);
        let mut cells = vec![vec![0; 2]; self.classes];
        match examples.iter().map(|it| Some((it.amount?, has(it)))).collect() {
            Some(amounts) => {
                cells = totals.threshold(amounts).unwrap_or_default();
                bits += (examples.len() as f64).log2();
            }
            None => examples.iter().for_each(|it| cells[it.class][has(it)] += 1),
        }
        totals.decided_by(&cells, bits).is_some()
    }

    fn filling(&self, examples: &[LabelledRow], values: &[Option<f64>]) -> Option<&'static str> {
        let filled = self.totals(examples.iter().filter(|it| values[it.row].is_some()));
        if self.is_discrete && ClassTotals(self.totals(examples)).is_confined(&filled, self.bits) {
            return Some("it is filled in for one class only");
        }
        self.decide(examples, values).then_some("the target decides whether it is filled in")
    }

    /// Whether a column's `values` number the examples in a way that tells their labels.
    fn numbering(
        &self,
        column: &Column,
        examples: &[LabelledRow],
        values: &[Option<f64>],
    ) -> Option<Verdict> {
        let numbered = examples.iter().filter_map(|it| Some((values[it.row]?, *it)));
        let numbered = numbered.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
        let mut last = vec![None; self.classes];
        let gap = |&(value, it): &(f64, LabelledRow)| Some(value - last[it.class].replace(value)?);
        let gaps = numbered.iter().filter_map(gap).sorted_by(f64::total_cmp).collect_vec();
        if !is_serial(&gaps) {
            return None;
        }
        // A sweep of speeds is as evenly spaced as tickets are, so the spacing is not enough.
        let verdict = |reason, counts_rows: bool| {
            let name = &column.name;
            let is_sure = names::is_serial(name) || counts_rows && !names::is_quantity(name);
            if is_sure { Verdict::Leak(reason) } else { Verdict::Doubt }
        };
        let (totals, all) = (self.totals(numbered.iter().map(|it| &it.1)), numbered.len());
        let neighbours = || numbered.iter().tuple_windows();
        let repeats = neighbours().filter(|(a, b)| a.0 == b.0).count();
        if 2 * repeats > all - totals.iter().max()? {
            return Some(verdict(
                "it numbers the rows of each class afresh",
                gaps[gaps.len() / 2] == 1.0,
            ));
        }
        // The runs test of Wald and Wolfowitz, on the classes in the order of the numbers.
        let changes = neighbours().filter(|(a, b)| a.1.class != b.1.class).count() as f64;
        let expected: f64 =
            totals.iter().map(|&it| it as f64 * (all - it) as f64 / all as f64).sum();
        (changes < (expected / 2.0).min(expected - 2.5 * expected.sqrt()))
            .then(|| verdict("it is a serial number that follows the target", counts_up(column)))
    }
}

/// Whether whole numbers nearly always rise from a row to the next, and mostly by 1.
fn counts_up(column: &Column) -> bool {
    let values = (0..column.rows()).filter_map(|row| column.text(row)?.parse::<i64>().ok());
    let steps = values.tuple_windows().map(|(a, b)| b.saturating_sub(a)).collect_vec();
    let rises = steps.iter().filter(|&&step| step > 0).count();
    let ones = steps.iter().filter(|&&step| step == 1).count();
    10 * rises >= 9 * steps.len() && 2 * ones > steps.len()
}

/// Whether a category stands for an empty cell. `none` is as often an answer.
fn is_gap(text: &str) -> bool {
    numbers::is_unknown(text) && !text.eq_ignore_ascii_case("none")
}

/// Whether numbers with these sorted gaps lie too close together to have so few repeats by chance.
fn is_serial(gaps: &[f64]) -> bool {
    let (repeats, steps) = gaps.split_at(gaps.partition_point(|&gap| gap == 0.0));
    // Among measurements, about a third would be repeats if the median gap were the least one.
    steps.first().is_some_and(|least| {
        let expected = gaps.len() as f64 * least / steps[steps.len() / 2] / 3.0;
        expected >= EXPECTED_REPEATS + 10.0 * repeats.len() as f64
    })
}

/// Whether whole numbers are a data frame's index, perhaps of several frames joined or shuffled.
fn is_index(column: &Column, place: usize, values: impl Fn() -> Vec<Option<f64>>) -> bool {
    if !names::is_index(&column.name) {
        return names::is_unnamed_index(&column.name, place);
    }
    let values = values();
    let rises = values.iter().tuple_windows().filter(|(a, b)| a < b).count();
    let counted = values.iter().flatten().map(|&it| it as i64).sorted().dedup_with_count();
    let mut pairs = counted.tuple_windows();
    let is_stacked = pairs.all(|(a, b)| a.0 >= b.0 && a.1.checked_add(1) == Some(b.1));
    column.texts.len() >= 10 && (is_stacked || 10 * rises >= 9 * values.len())
}

impl JoinedTables<'_> {
    /// The columns that leak, but for those that have a `--type`. Each gets a note, as do doubtful ones.
    pub fn leaks(&self, overrides: &SchemaOverrides, notes: &mut Vec<String>) -> Vec<ColumnId> {
        let (examples, labels) = self.labels(overrides.target);
        let along = |step: Option<&JoinStep>| {
            let table = step.map_or(overrides.target.0, |step| step.to);
            let rows = self.by_example(step, vec![Some(0.0); self.tables[table].rows()]);
            let reaching =
                examples.iter().copied().filter(|it| rows[it.row].is_some()).collect_vec();
            let columns = (0..self.kinds[table].len()).into_par_iter().map(|at| (table, at));
            let leak = |place| Some((place, self.verdict(place, step, &reaching, &labels)?));
            let leaks: Vec<_> =
                columns.filter(|&it| it != overrides.target).filter_map(leak).collect();
            (leaks, labels.decide(&examples, &rows))
        };
        let (mut leaks, _) = along(None);
        let mut is_decided = Vec::new();
        for step in self.steps {
            let (columns, decides) = along(Some(step));
            let [child, parent] = &self.joins[step.join];
            let [from, to] = if step.is_down { [parent, child] } else { [child, parent] };
            let is_explained = step.after.is_some_and(|before| is_decided[before])
                || gives_away(&self.kinds[from.table], &from.columns)
                || leaks.iter().any(|&((table, at), verdict)| {
                    verdict != Verdict::Doubt && table == from.table && from.columns.contains(&at)
                });
            if decides && !is_explained {
                leaks.push((
                    (to.table, to.columns[0]),
                    Verdict::Leak("the target decides which examples it joins"),
                ));
            }
            is_decided.push(decides);
            leaks.extend(columns);
        }
        leaks.retain(|(it, _)| {
            !overrides.types.contains_key(it) && self.kinds[it.0][it.1] != ColumnKind::Copy
        });
        leaks.sort_by_key(|it| it.1 == Verdict::Doubt);
        let leaks = leaks.into_iter().unique_by(|it| it.0).collect_vec();
        notes.extend(leaks.iter().map(|&(place, verdict)| self.note(place, verdict)));
        leaks.into_iter().filter(|it| it.1 != Verdict::Doubt).map(|it| it.0).collect()
    }

    fn note(&self, (table, at): ColumnId, verdict: Verdict) -> String {
        let label = self.tables[table].label(&[at]);
        match verdict {
            Verdict::Leak(reason) => {
                let option = names::for_shell(&format!("{label}={}", self.kinds[table][at].word()));
                format!("{label} is left out, as {reason}; --type {option} keeps it")
            }
            Verdict::Doubt => format!(
                "{label} is kept as a measurement; if it only numbers the rows, it gives the target \
                 away, and --ignore {} leaves it out",
                names::for_shell(&label)
            ),
        }
    }

    fn labels(&self, (table, at): ColumnId) -> (Vec<LabelledRow>, LabelStats) {
        let kind = &self.kinds[table][at];
        let cells = facts::cells(&self.tables[table], at, kind);
        let amount = |label| number(label).filter(|_| matches!(kind, ColumnKind::Number(_)));
        let amounts = cells.iter().flatten().filter_map(|&it| amount(it));
        let amounts = amounts.sorted_by(f64::total_cmp).collect_vec();
        let (median, mut classes) = (amounts.get(amounts.len() / 2).copied(), IndexSet::new());
        let example = |(row, label): (usize, Option<_>)| {
            let amount = amount(label?);
            let class = match amount {
                Some(_) => usize::from(amount > median),
                None => classes.insert_full(label).0,
            };
            Some(LabelledRow { row, class, amount })
        };
        let examples = cells.into_iter().enumerate().filter_map(example).collect();
        let bits = (self.kinds.iter().map(Vec::len).sum::<usize>() as f64).log2();
        let is_discrete = median == amounts.first().copied();
        (examples, LabelStats { classes: classes.len().max(2), is_discrete, bits })
    }

    /// For each row of the target's table, the least value among the rows at the end of a route.
    fn by_example(&self, last: Option<&JoinStep>, values: Vec<Option<f64>>) -> Vec<Option<f64>> {
        let route = successors(last, |step| Some(&self.steps[step.after?]));
        route.fold(values, |values, step| {
            let links = &self.links[step.join];
            if !step.is_down {
                return links.iter().map(|&link| values[link? as usize]).collect();
            }
            let mut least: Vec<Option<f64>> = vec![None; self.tables[step.from].rows()];
            for (parent, value) in links.iter().zip(values).filter_map(|it| it.0.zip(it.1)) {
                let known = &mut least[parent as usize];
                *known = Some(known.map_or(value, |known| known.min(value)));
            }
            least
        })
    }

    /// What is found against a column at the end of a route, which these examples reach.
    fn verdict(
        &self,
        (place, at): ColumnId,
        step: Option<&JoinStep>,
        examples: &[LabelledRow],
        labels: &LabelStats,
    ) -> Option<Verdict> {
        let (table, kind) = (&self.tables[place], &self.kinds[place][at]);
        let column = &table.columns[at];
        let refers =
            |[child, _]: &[ColumnSet; 2]| child.table == place && child.columns.contains(&at);
        let is_read =
            kind.is_tested() || *kind != ColumnKind::Copy && self.joins.iter().any(refers);
        let has_gaps = column.filled() < table.rows() || column.distinct().any(numbers::is_unknown);
        let is_whole = matches!(kind, ColumnKind::Number(_)) && keys::is_whole(column);
        let values = || {
            let cells = facts::cells(table, at, kind).into_iter();
            cells.map(|cell| Some(number(cell?).unwrap_or(0.0))).collect_vec()
        };
        if is_whole && is_index(column, at, values) {
            let reason = "it is a data frame's index, which tells where a row was in its file";
            return Some(Verdict::Leak(reason));
        }
        let may_number = is_whole && 2 * labels.classes * column.texts.len() >= column.filled();
        if !is_read || !has_gaps && !may_number {
            return None;
        }
        let values = self.by_example(step, values());
        let filling_but_for_marks = || {
            let filled = (0..table.rows()).map(|row| (!is_gap(column.text(row)?)).then_some(0.0));
            labels.filling(examples, &self.by_example(step, filled.collect()))
        };
        let filling = labels.filling(examples, &values);
        let filling = filling.or_else(|| has_gaps.then(filling_but_for_marks)?);
        filling
            .map(Verdict::Leak)
            .or_else(|| may_number.then(|| labels.numbering(column, examples, &values))?)
    }
}
