//! The simple measures of a path, which are chosen without reading a label.

use std::cmp::Reverse;

use itertools::Itertools;

use super::space::{AttributeKind, SpaceAttribute, SpacePath, windows};
use crate::cover::node::AggregateFn::{self, Distinct, Max, Mean, Min, Sum};
use crate::measure::{
    Attribute, Condition, Constraint, Measure, MeasureReader, Path, Summary, Window,
};

/// The commonest values of a category that are seeds: for the example's own row, and for a path.
const MOST_VALUES: [usize; 2] = [40, 12];
/// The rows that a word must have.
const FEWEST_WORDS: usize = 8;
/// The windows that a seed of an attribute has.
const SEED_WINDOWS: usize = 3;

/// A measure, with how far-fetched it is.
pub type Seed = (u8, Measure);

/// The share of a count's rows that also pass its last condition.
pub fn share(count: Summary) -> Measure {
    let conditions = count.conditions[..count.conditions.len() - 1].to_vec();
    Measure::Ratio(count.clone(), Summary { conditions, ..count })
}

/// The seeds of a path's rows, or with an attribute, those of that.
pub fn seeds(
    reader: &MeasureReader<'_>,
    on: &SpacePath,
    attribute: Option<&SpaceAttribute>,
) -> Vec<Seed> {
    let Some(index) = reader.index(&on.path).filter(|it| it.tuples() > 0) else {
        return Vec::new();
    };
    let is_plural = index.starts.array_windows().any(|[start, end]| end - start > 1);
    let mut seeder = Seeder { reader, on, is_plural, level: on.level, found: Vec::new() };
    match attribute {
        None if on.path.0.is_empty() => {}
        None => seeder.count_rows(),
        Some(attribute) => {
            seeder.level += attribute.level;
            seeder.describe(attribute);
        }
    }
    seeder.found
}

/// The counts of a path's rows with each value of its categories that is not very rare.
pub fn words(reader: &MeasureReader<'_>, on: &SpacePath) -> Vec<Measure> {
    let categories =
        on.attributes.iter().filter(|it| it.kind == AttributeKind::Category && it.level == 0);
    let counts = |SpaceAttribute { attribute, .. }: &SpaceAttribute| {
        let count = |constraint| {
            let conditions = vec![Condition { attribute: attribute.clone(), constraint }];
            Measure::Of(Summary::count(on.path.clone(), Window::All, conditions))
        };
        commonest(reader, &on.path, attribute, FEWEST_WORDS).into_iter().map(count).collect_vec()
    };
    categories.flat_map(counts).collect()
}

/// The values of a category that at least `fewest` of a path's rows have, the commonest first.
fn commonest(
    reader: &MeasureReader<'_>,
    path: &Path,
    attribute: &Attribute,
    fewest: usize,
) -> Vec<Constraint> {
    let Some(column) = reader.attribute(path, attribute) else { return Vec::new() };
    let mut counts = vec![0; reader.names(path, attribute)];
    column.values.iter().filter(|it| !it.is_nan()).for_each(|&code| counts[code as usize] += 1);
    let common = counts.into_iter().enumerate().filter(|it| it.1 >= fewest.max(1));
    let names = common
        .sorted_by_key(|it| Reverse(it.1))
        .filter_map(|it| reader.name(path, attribute, it.0));
    names.map(Constraint::Is).collect()
}

struct Seeder<'a> {
    reader: &'a MeasureReader<'a>,
    on: &'a SpacePath,
    /// Whether an example may have several rows.
    is_plural: bool,
    level: u8,
    found: Vec<Seed>,
}

impl Seeder<'_> {
    fn add(&mut self, extra: u8, measure: Measure) {
        self.found.push((self.level + extra, measure));
    }

    fn count(&self, window: Window, conditions: Vec<Condition>) -> Summary {
        Summary::count(self.on.path.clone(), window, conditions)
    }

    fn count_rows(&mut self) {
        let all = self.count(Window::All, Vec::new());
        self.add(0, Measure::Of(all.clone()));
        for window in windows(self.reader, &self.on.path) {
            self.add(0, Measure::Of(self.count(window, Vec::new())));
        }
        for window in self.few_windows().into_iter().filter(|it| matches!(it, Window::Within(_))) {
            self.add(1, Measure::Ratio(self.count(window, Vec::new()), all.clone()));
        }
    }

    /// A few windows that are far apart.
    fn few_windows(&self) -> Vec<Window> {
        let all = windows(self.reader, &self.on.path);
        let spaced = (0..SEED_WINDOWS)
            .filter_map(|at| all.get((2 * at + 1) * all.len() / (2 * SEED_WINDOWS)));
        let has_clock = self.is_plural && self.on.path.clock(&self.reader.store.schema).is_some();
        spaced
            .copied()
            .dedup()
            .chain([Window::Last(1), Window::Last(5)])
            .filter(|_| has_clock)
            .collect()
    }

    fn describe(&mut self, SpaceAttribute { attribute, kind, .. }: &SpaceAttribute) {
        let (path, is_own) = (&self.on.path, self.on.path.0.is_empty());
        let Some(column) = self.reader.attribute(path, attribute) else { return };
        let (count, windows) = (self.count(Window::All, Vec::new()), self.few_windows());
        let of = |function: AggregateFn, window| Summary {
            function,
            window,
            over: Some(attribute.clone()),
            ..count.clone()
        };
        let mut constraints = Vec::new();
        match kind {
            AttributeKind::Category | AttributeKind::Key => {
                if self.is_plural {
                    self.add(1, Measure::Of(of(Distinct, Window::All)));
                }
                let names =
                    commonest(self.reader, path, attribute, column.values.len().div_ceil(100));
                let most =
                    if *kind == AttributeKind::Key { 0 } else { MOST_VALUES[usize::from(!is_own)] };
                constraints.extend(names.into_iter().take(most));
            }
            _ if is_own => self.add(0, Measure::Of(Summary::own(attribute.clone()))),
            AttributeKind::Time => {
                [Min, Max].into_iter().for_each(|it| self.add(0, Measure::Of(of(it, Window::All))));
                self.add(1, Measure::Of(of(Mean, Window::All)));
                self.add(1, Measure::Of(of(Distinct, Window::All)));
                self.add(1, Measure::Difference(of(Max, Window::All), of(Min, Window::All)));
            }
            AttributeKind::Amount if !self.is_plural => {
                self.add(0, Measure::Of(of(Max, Window::All)))
            }
            AttributeKind::Amount => {
                [Max, Min, Mean, Sum]
                    .into_iter()
                    .for_each(|it| self.add(0, Measure::Of(of(it, Window::All))));
                windows.iter().for_each(|&window| self.add(1, Measure::Of(of(Mean, window))));
                for &window in windows.iter().filter(|it| matches!(it, Window::Within(_))) {
                    [Sum, Max, Min]
                        .into_iter()
                        .for_each(|it| self.add(2, Measure::Of(of(it, window))));
                }
            }
        }
        let has_gaps =
            column.values.iter().any(|it| it.is_nan()) || column.late.is_some() && column.is_age;
        constraints.extend(has_gaps.then_some(Constraint::Present));
        for constraint in constraints {
            let count = |window| Summary {
                window,
                conditions: vec![Condition { attribute: attribute.clone(), constraint }],
                ..count.clone()
            };
            self.add(0, Measure::Of(count(Window::All)));
            if self.is_plural {
                self.add(0, share(count(Window::All)));
                windows.iter().for_each(|&window| self.add(1, share(count(window))));
                windows.iter().for_each(|&window| self.add(2, Measure::Of(count(window))));
            }
        }
    }
}
