//! A path's rows, what is read of them and the conditions on them, in English.
//!
//! A table that has one shortest route goes by its name alone when that route is taken. Any other
//! route is spelt out, so that no two paths read alike.

use itertools::Itertools;

use super::units::{self, Unit};
use crate::measure::{Attribute, Condition, Constraint, Hop, Path, Reading, Summary, Window};
use crate::tables::{Schema, TimeUnit, value_text};
use crate::term::Value;

pub struct PathWords<'a> {
    path: &'a Path,
    schema: &'a Schema,
}

/// A category or a key.
pub fn constant(value: Value) -> String {
    value.term().as_atom().map_or_else(|| value_text(value), |it| format!("{:?}", it.as_str()))
}

/// What a column that refers to a row is named after: `driver` for `driverId`.
fn stem(column: &str) -> &str {
    let suffixes = ["_id", "_ID", "_Id", " id", " ID", "Id", "ID"];
    let stem = suffixes.iter().find_map(|it| column.strip_suffix(it));
    stem.filter(|it| !it.is_empty()).unwrap_or(column)
}

/// Words with a space between them, unless they are empty.
pub fn spaced<const N: usize>(words: [&str; N]) -> String {
    words.into_iter().filter(|it| !it.is_empty()).join(" ")
}

impl<'a> PathWords<'a> {
    pub fn new(path: &'a Path, schema: &'a Schema) -> PathWords<'a> {
        PathWords { path, schema }
    }

    fn table(&self, table: usize) -> &'a str {
        &self.schema.tables[table].name
    }

    fn columns(&self, join: usize) -> String {
        let child = &self.schema.joins[join].child;
        self.schema.tables[child.table].names(&child.columns).join(",")
    }

    /// Whether the names of its two tables do not tell which join it is, or which way it is followed.
    fn has_twin(&self, hop: Hop) -> bool {
        let ends = |join: usize| {
            let join = &self.schema.joins[join];
            [join.child.table, join.parent.table]
        };
        let [child, parent] = ends(hop.join);
        let is_twin = |other| [[child, parent], [parent, child]].contains(&ends(other));
        child == parent || (0..self.schema.joins.len()).filter(|&it| is_twin(it)).count() > 1
    }

    /// Whether the table at the end of some hops says all that there is to say of those before the last.
    fn is_implied(&self, from: usize, hops: &[Hop]) -> bool {
        let Some((last, before)) = hops.split_last().filter(|it| !it.1.is_empty()) else {
            return true;
        };
        let ends = self.schema.joins.iter().map(|it| (it.child.table, it.parent.table));
        let links = ends.flat_map(|(a, b)| [(a, b), (b, a)]).unique().collect_vec();
        // The number of shortest routes to each table, as far as the hops go.
        let mut routes = vec![0usize; self.schema.tables.len()];
        routes[from] = 1;
        for hop in hops {
            let known = routes.clone();
            for &(a, b) in links.iter().filter(|it| known[it.1] == 0) {
                routes[b] = routes[b].saturating_add(known[a]);
            }
            if known[hop.end(self.schema)] > 0 {
                return false;
            }
        }
        routes[last.end(self.schema)] == 1 && !before.iter().any(|&it| self.has_twin(it))
    }

    /// One parent under a join. Its column often has the singular of its table's name.
    fn parent(&self, hop: Hop) -> String {
        let (columns, table) = (self.columns(hop.join), self.table(hop.end(self.schema)));
        let is_singular = table.to_lowercase().starts_with(&stem(&columns).to_lowercase());
        if is_singular || self.has_twin(hop) { stem(&columns).into() } else { table.into() }
    }

    /// The rows of a table. Only a name that looks like a plural can be counted as it is.
    fn plural(&self, table: usize) -> String {
        let name = self.table(table);
        if name.ends_with(['s', 'S']) { name.into() } else { format!("{name} rows") }
    }

    /// The rows at the end of some hops from the example, and what tells them from others of their table.
    fn reached(&self, hops: &[Hop]) -> [String; 2] {
        let target = self.schema.target.table;
        let Some((&last, before)) = hops.split_last() else {
            return [self.table(target).into(), String::new()];
        };
        let end = last.end(self.schema);
        let noun = match last.is_down {
            true if end == target && self.schema.as_of().is_some() => {
                format!("earlier {}", self.plural(end))
            }
            true if end == target => format!("other {}", self.plural(end)),
            true => self.plural(end),
            false => self.parent(last),
        };
        let by = (last.is_down && self.has_twin(last))
            .then(|| format!("by {}", self.columns(last.join)));
        let owner = before.last().filter(|_| !self.is_implied(target, hops)).map(|came| {
            let [noun, route] = self.reached(before);
            let article =
                if came.join == last.join && !came.is_down { "of the same" } else { "of the" };
            spaced([article, &noun, &route])
        });
        [noun, by.into_iter().chain(owner).join(" ")]
    }

    /// The path's rows, as a plural.
    pub fn noun(&self) -> String {
        let [noun, route] = self.reached(&self.path.0);
        // Else what follows would seem to be about the rows on the way.
        let is_aside = route.starts_with("by ") || self.path.ascent() + 1 < self.path.0.len();
        if is_aside && !route.is_empty() {
            format!("{noun} ({route})")
        } else {
            spaced([&noun, &route])
        }
    }

    /// Whether the name of its table is all that the path needs.
    pub fn is_plain(&self) -> bool {
        self.reached(&self.path.0)[1].is_empty()
    }

    /// The rows that lead from the path's last to that of an attribute, each with a full stop after it.
    fn route(&self, depth: usize, ups: &[usize]) -> String {
        let back = self.path.0[depth..].iter().rev().map(|&it| Hop { is_down: !it.is_down, ..it });
        let hops = back.chain(ups.iter().map(|&join| Hop { join, is_down: false })).collect_vec();
        let from = self.path.table(self.schema);
        let first = (0..hops.len()).rfind(|&at| self.is_implied(from, &hops[..=at])).unwrap_or(0);
        let step = |&hop: &Hop| match !hop.is_down && self.has_twin(hop) {
            true => format!("{}.", self.parent(hop)),
            false => format!("{}.", self.table(hop.end(self.schema))),
        };
        hops[first..].iter().map(step).collect()
    }

    /// An attribute. With `is_dotted`, even a column of the path's last row has its table's name.
    pub fn attribute(&self, attribute: &Attribute, is_dotted: bool) -> String {
        let table = attribute.table(self.path, self.schema);
        let column = |ups: &[usize], name: &str| match self.route(attribute.depth, ups) {
            route if route.is_empty() && is_dotted => {
                format!("{}.{name}", self.table(self.path.table(self.schema)))
            }
            route => route + name,
        };
        let field = |at: usize| column(&attribute.ups, &self.schema.tables[table].fields[at].name);
        let row = || match self.route(attribute.depth, &attribute.ups).strip_suffix('.') {
            Some(route) => route.to_owned(),
            None => self.table(table).into(),
        };
        match (attribute.reading, attribute.ups.split_last()) {
            (Reading::Value(at) | Reading::Age(at), _) => field(at),
            (Reading::Gap(later, earlier), _) => match self.unit(attribute) {
                Unit::Span(_) => format!("time from {} to {}", field(earlier), field(later)),
                _ => format!("{} less {}", field(later), field(earlier)),
            },
            (Reading::Children(join), _) => {
                let hop = Hop { join, is_down: true };
                let by = self.has_twin(hop).then(|| format!("(by {})", self.columns(join)));
                let children = self.plural(hop.end(self.schema));
                spaced(["number of", &children, &by.unwrap_or_default(), "per", &row()])
            }
            (Reading::Key, Some((&join, before))) => column(before, &self.columns(join)),
            (Reading::Key, None) => row(),
        }
    }

    pub fn unit(&self, attribute: &Attribute) -> Unit {
        let fields = &self.schema.tables[attribute.table(self.path, self.schema)].fields;
        match attribute.reading {
            Reading::Value(at) => fields[at].kind.date_scale().map_or(Unit::Plain, Unit::Date),
            Reading::Age(_) => Unit::Age(self.time_unit()),
            Reading::Gap(a, b) => match [a, b].map(|at| fields[at].kind.date_scale()) {
                [Some(scale), Some(_)] => Unit::Date(scale).difference(),
                _ => Unit::Plain,
            },
            Reading::Children(_) => Unit::Whole,
            Reading::Key => Unit::Plain,
        }
    }

    fn time_unit(&self) -> TimeUnit {
        self.schema.time_unit().unwrap_or(TimeUnit::Steps)
    }

    /// Conditions as they follow `with` or `has`.
    pub fn conditions(&self, conditions: &[Condition]) -> String {
        let said = |Condition { attribute, constraint }: &Condition| {
            let name = self.attribute(attribute, false);
            match *constraint {
                Constraint::Present => format!("a known {name}"),
                Constraint::Is(value) => format!("{name} {}", constant(value)),
                Constraint::Compare(comparison, threshold) => {
                    format!("{name} {}", self.unit(attribute).compared(comparison, threshold.get()))
                }
            }
        };
        conditions.iter().map(said).join(" and ")
    }

    /// That the example's own row passes some conditions, or that it does not.
    pub fn own_conditions(&self, conditions: &[Condition], is_wanted: bool) -> String {
        let said = |Condition { attribute, constraint }: &Condition, is_wanted: bool| {
            let not = if is_wanted { "" } else { "not " };
            let state = match *constraint {
                Constraint::Present => (if is_wanted { "known" } else { "missing" }).into(),
                Constraint::Is(value) => format!("{not}{}", constant(value)),
                Constraint::Compare(comparison, threshold) => {
                    format!("{not}{}", self.unit(attribute).compared(comparison, threshold.get()))
                }
            };
            format!("{} is {state}", self.attribute(attribute, true))
        };
        let each = conditions.iter().map(|it| said(it, is_wanted));
        match conditions.len() {
            0 => (if is_wanted { "always" } else { "never" }).into(),
            2.. if !is_wanted => format!("either {}", { each }.join(" or ")),
            _ => { each }.join(" and "),
        }
    }

    /// A window as it follows the rows that it narrows.
    pub fn window(&self, window: Window) -> String {
        match window {
            Window::All => String::new(),
            Window::Within(length) => {
                format!("in the last {}", units::period(length.get(), self.time_unit()))
            }
            Window::Last(1) => "among the latest".into(),
            Window::Last(count) => format!("among the last {count}"),
        }
    }

    /// A summary's conditions and its window, as they follow its rows.
    pub fn narrowing(&self, summary: &Summary) -> String {
        let with = if summary.conditions.is_empty() { "" } else { "with" };
        spaced([with, &self.conditions(&summary.conditions), &self.window(summary.window)])
    }

    /// The rows that a summary sums up.
    pub fn rows(&self, summary: &Summary) -> String {
        match summary.window {
            Window::Last(1) if summary.conditions.is_empty() => {
                format!("the latest of the {}", self.noun())
            }
            Window::Last(count) if summary.conditions.is_empty() => {
                format!("the last {count} {}", self.noun())
            }
            _ => spaced([&self.noun(), &self.narrowing(summary)]),
        }
    }

    /// That a count is at least some whole number, or is below it.
    pub fn how_many(&self, count: &Summary, is_least: bool, limit: f64) -> String {
        let (is_one, many) = (limit == 1.0, units::how_many(is_least, limit));
        if matches!(count.window, Window::Last(_)) && !count.conditions.is_empty() {
            let all = self.rows(&Summary { conditions: Vec::new(), ..count.clone() });
            let conditions = self.conditions(&count.conditions);
            return match (is_one, is_least, count.window == Window::Last(1)) {
                (true, true, true) => format!("{all} has {conditions}"),
                (true, false, true) => format!("{all} does not have {conditions}"),
                (true, true, _) => format!("at least one of {all} has {conditions}"),
                (true, false, _) => format!("none of {all} has {conditions}"),
                _ => format!("{many} of {all} have {conditions}"),
            };
        }
        let many = if !is_one {
            &many
        } else if is_least {
            ""
        } else {
            "no"
        };
        spaced(["has", many, &self.noun(), &self.narrowing(count)])
    }
}
