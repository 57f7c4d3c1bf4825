//! A path's rows, what is read of them and the conditions on them, in English.
//!
//! A table that has one shortest route goes by its name alone when that route is taken. Any other
//! route is spelt out, so that no two paths read alike.

use itertools::{Either, Itertools};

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

/// A text after a word, unless it is empty.
fn after(word: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{word} {text}") }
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

    fn ends(&self, join: usize) -> [usize; 2] {
        let join = &self.schema.joins[join];
        [join.child.table, join.parent.table]
    }

    /// The other joins between the two tables of a hop.
    fn twins(&self, hop: Hop) -> impl Iterator<Item = usize> {
        let [child, parent] = self.ends(hop.join);
        let others = (0..self.schema.joins.len()).filter(move |&it| it != hop.join);
        others.filter(move |&it| [[child, parent], [parent, child]].contains(&self.ends(it)))
    }

    /// Whether the names of its two tables do not tell which join it is, or which way it is followed.
    fn has_twin(&self, hop: Hop) -> bool {
        self.ends(hop.join).iter().all_equal() || self.twins(hop).next().is_some()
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

    /// The rows of a table. Only a name that looks like a plural can be counted as it is.
    fn plural(&self, table: usize) -> String {
        let name = self.table(table);
        if name.ends_with(['s', 'S']) { name.into() } else { format!("{name} rows") }
    }

    /// The rows on some hops from a table, with full stops between them and without what is implied.
    fn chain(&self, from: usize, hops: &[Hop]) -> String {
        let first = (0..hops.len()).rfind(|&at| self.is_implied(from, &hops[..=at])).unwrap_or(0);
        let step = |at: usize| {
            let (hop, table) = (hops[at], self.table(hops[at].end(self.schema)));
            // A table of links is left by the one column that it was not entered by.
            let is_crossed = |next: &Hop| !next.is_down && self.twins(hop).eq([next.join]);
            match hop.is_down {
                _ if !self.has_twin(hop) => table.into(),
                false => stem(&self.columns(hop.join)).into(),
                true if hops.get(at + 1).is_some_and(is_crossed) => table.into(),
                true => format!("{table}[{}]", self.columns(hop.join)),
            }
        };
        (first..hops.len()).map(step).join(".")
    }

    /// The row above the example that a path comes down from.
    fn owner(&self, ascent: &[Hop], next: Hop) -> String {
        let (chain, last) =
            (self.chain(self.schema.target.table, ascent), ascent[ascent.len() - 1]);
        // A column that refers to a row often has the singular of its table's name.
        let columns = self.columns(last.join);
        let is_singular = chain.to_lowercase().starts_with(&stem(&columns).to_lowercase())
            && !chain.contains('.');
        let same = if last.join == next.join { "same" } else { "" };
        spaced(["of the", same, if is_singular { stem(&columns) } else { &chain }])
    }

    /// What tells the path's rows from others of their table, if anything has to.
    fn way(&self) -> String {
        let (target, hops) = (self.schema.target.table, &self.path.0);
        let Some((&last, before)) = hops.split_last() else { return String::new() };
        let by = self.has_twin(last).then(|| format!("by {}", self.columns(last.join)));
        let (owner, via) = match self.path.ascent() == before.len() {
            _ if self.is_implied(target, hops) => (None, None),
            true => (Some(self.owner(before, last)), None),
            false => (None, Some(format!("via {}", self.chain(target, before)))),
        };
        let aside = by.into_iter().chain(via).join(", ");
        owner.into_iter().chain((!aside.is_empty()).then(|| format!("({aside})"))).join(" ")
    }

    /// The path's rows, as a plural.
    pub fn noun(&self) -> String {
        let table = self.path.table(self.schema);
        let which = match self.schema.as_of() {
            _ if table != self.schema.target.table || self.path.0.is_empty() => "",
            Some(_) => "earlier",
            None => "other",
        };
        spaced([which, &self.plural(table), &self.way()])
    }

    /// Whether the name of its table is all that the path needs.
    pub fn is_plain(&self) -> bool {
        self.way().is_empty()
    }

    /// The rows that lead from the path's last to that of an attribute, each with a full stop after it.
    fn route(&self, depth: usize, ups: &[usize]) -> String {
        let back = self.path.0[depth..].iter().rev().map(|&it| Hop { is_down: !it.is_down, ..it });
        let hops = back.chain(ups.iter().map(|&join| Hop { join, is_down: false })).collect_vec();
        self.chain(self.path.table(self.schema), &hops) + if hops.is_empty() { "" } else { "." }
    }

    /// A row's children under a join.
    fn children(&self, join: usize) -> String {
        let hop = Hop { join, is_down: true };
        let by = self.has_twin(hop).then(|| format!("(by {})", self.columns(join)));
        spaced([&self.plural(hop.end(self.schema)), &by.unwrap_or_default()])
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
            (Reading::Children(join), _) if self.path.0.is_empty() && attribute.ups.is_empty() => {
                format!("number of {}", self.children(join))
            }
            (Reading::Children(join), _) => {
                format!("number of {} per {}", self.children(join), row())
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
                Constraint::Compare(comparison, threshold)
                    if let Reading::Children(join) = attribute.reading =>
                {
                    let (is_least, limit) = units::whole(comparison, threshold.get());
                    let route = self.route(attribute.depth, &attribute.ups);
                    let owner = route.strip_suffix('.').map(|it| format!("of its {it}"));
                    spaced([
                        &units::how_many(is_least, limit),
                        &self.children(join),
                        &owner.unwrap_or_default(),
                    ])
                }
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
            Window::Last(1) => "among those with the latest date".into(),
            Window::Last(count) => format!("among the last {count}{}", self.ties()),
        }
    }

    /// Rows that have a parent's time tie as a rule, so the last few may be many more.
    fn ties(&self) -> &'static str {
        let is_own = |clock: Attribute| clock.depth == self.path.0.len() && clock.ups.is_empty();
        if self.path.clock(self.schema).is_none_or(is_own) { "" } else { " (with ties)" }
    }

    /// The conditions on other things than the time of the rows, and those on that as `dated ...`.
    fn split(&self, conditions: &[Condition]) -> [String; 2] {
        let clock = self.path.clock(self.schema);
        let (others, dates): (Vec<Condition>, Vec<String>) =
            conditions.iter().partition_map(|it| match it.constraint {
                Constraint::Compare(comparison, threshold)
                    if Some(&it.attribute) == clock.as_ref() =>
                {
                    Either::Right(self.unit(&it.attribute).compared(comparison, threshold.get()))
                }
                _ => Either::Left(it.clone()),
            });
        [self.conditions(&others), after("dated", &dates.join(" and "))]
    }

    /// A summary's conditions and its window, as they follow its rows.
    pub fn narrowing(&self, summary: &Summary) -> String {
        let [conditions, dated] = self.split(&summary.conditions);
        spaced([&after("with", &conditions), &dated, &self.window(summary.window)])
    }

    /// The rows that a summary sums up.
    pub fn rows(&self, summary: &Summary) -> String {
        match summary.window {
            Window::Last(1) if summary.conditions.is_empty() => {
                format!("the latest of the {}{}", self.noun(), self.ties())
            }
            Window::Last(count) if summary.conditions.is_empty() => {
                format!("the last {count} {}{}", self.noun(), self.ties())
            }
            _ => spaced([&self.noun(), &self.narrowing(summary)]),
        }
    }

    /// That a count is at least some whole number, or is below it.
    pub fn how_many(&self, count: &Summary, is_least: bool, limit: f64) -> String {
        let (is_one, many) = (limit == 1.0, units::how_many(is_least, limit));
        if matches!(count.window, Window::Last(_)) && !count.conditions.is_empty() {
            let all = self.rows(&Summary { conditions: Vec::new(), ..count.clone() });
            let ([has, lacks, have], what) = match self.split(&count.conditions) {
                [others, dated] if others.is_empty() => (["is", "is not", "are"], dated),
                _ => (["has", "does not have", "have"], self.conditions(&count.conditions)),
            };
            return match (is_one, is_least, count.window == Window::Last(1)) {
                (true, true, true) => format!("{all} {has} {what}"),
                (true, false, true) => format!("{all} {lacks} {what}"),
                (true, true, _) => format!("at least one of {all} {has} {what}"),
                (true, false, _) => format!("none of {all} {has} {what}"),
                _ => format!("{many} of {all} {have} {what}"),
            };
        }
        let many = if is_one && is_least { "" } else { &many };
        spaced(["has", many, &self.noun(), &self.narrowing(count)])
    }
}
