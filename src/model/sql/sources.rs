//! Each table as the importer reads it: trimmed, with empty cells as NULL, and with numbers and
//! dates as numbers, whether the database holds them as such or as text.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;

use super::conditions::{EXAMPLE, equalities};
use super::{step, text};
use crate::task::tables::dates::{PIVOT, SEPARATORS};
use crate::task::tables::numbers::{CURRENCIES, MINUSES, SPACERS};
use crate::task::tables::{
    BLANKS, Categories, DateOrder, Decimal, Format, Join, Kind, Schema, cleaned, sql_name,
};

const DIGITS: &str = "'0123456789'";
/// Half the columns that a step may have.
const MOST_MEASURES: usize = 1000;

/// How a query uses a column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Shown,
    Joined,
    Tested,
}

/// The tables and columns that a query has used so far.
pub struct Sources<'a> {
    schema: &'a Schema,
    used: BTreeMap<usize, BTreeSet<(usize, Use)>>,
    /// The aggregates that are columns of the examples.
    measures: IndexSet<String>,
}

impl<'a> Sources<'a> {
    pub fn new(schema: &'a Schema) -> Sources<'a> {
        Sources { schema, used: BTreeMap::new(), measures: IndexSet::new() }
    }

    /// A name for a step of the query, which hides none of the user's tables.
    pub fn step(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.schema.tables.iter().any(|table| table.name.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        sql_name(&name)
    }

    fn name(&self, table: usize) -> String {
        self.step(&format!("{} rows", self.schema.tables[table].name))
    }

    /// The name of a table's rows, each of which has its number in `n`.
    pub fn table(&mut self, table: usize) -> String {
        self.used.entry(table).or_default();
        self.name(table)
    }

    /// An aggregate that depends on the example alone, as a column that all its tests share.
    pub fn measure(&mut self, sql: String) -> String {
        let (column, known) = (format!("{EXAMPLE}.measure"), self.measures.contains(&sql));
        // One column of a step cannot read another.
        if sql.contains(&column) || !known && self.measures.len() == MOST_MEASURES {
            return sql;
        }
        format!("{column}{}", self.measures.insert_full(sql).0)
    }

    /// The rows of the target's table under their alias, with the measures that there are so far.
    pub fn examples(&mut self) -> String {
        let rows = self.table(self.schema.target.table);
        let name = if self.measures.is_empty() { rows } else { self.step("measures") };
        format!("{name} AS {EXAMPLE}")
    }

    /// How often SQLite meets a table in a query, as it expands a step wherever that is named.
    pub fn references(&self, query: &str) -> usize {
        let direct = |sql: &str| -> usize {
            self.used.keys().map(|&table| sql.matches(&self.name(table)).count()).sum()
        };
        let measured: usize = self.measures.iter().map(|sql| direct(sql)).sum();
        direct(query) + measured * query.matches(&self.step("measures")).count()
    }

    fn column_name(&self, table: usize, at: usize, how: Use) -> String {
        match (how, self.schema.tables[table].fields[at].predicate) {
            (Use::Tested, Some(predicate)) => sql_name(predicate.as_str()),
            (Use::Shown, _) => format!("cell{at}"),
            _ => format!("key{at}"),
        }
    }

    fn column(&mut self, row: &str, table: usize, at: usize, how: Use) -> String {
        self.used.entry(table).or_default().insert((at, how));
        format!("{row}.{}", self.column_name(table, at, how))
    }

    /// A row's value in a column that rules may test.
    pub fn value(&mut self, row: &str, table: usize, at: usize) -> String {
        self.column(row, table, at, Use::Tested)
    }

    /// A row's texts in some columns, by which it is joined.
    pub fn keys(&mut self, row: &str, table: usize, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&at| self.column(row, table, at, Use::Joined)).collect()
    }

    /// A row's number of children under a join.
    pub fn count(&mut self, row: &str, join: usize) -> String {
        let Join { child, parent, .. } = &self.schema.joins[join];
        let (own, theirs) = (
            self.keys("c", child.table, &child.columns),
            self.keys(row, parent.table, &parent.columns),
        );
        let (children, joined) = (self.table(child.table), equalities(&own, &theirs));
        let count = format!("(SELECT count(*) FROM {children} AS c WHERE {joined})");
        if row == EXAMPLE { self.measure(count) } else { count }
    }

    /// The result's columns that name an example, and a clause that drops blank rows.
    pub fn shown_key(&mut self, row: &str) -> (String, String) {
        let (table, entity) =
            (self.schema.target.table, &self.schema.tables[self.schema.target.table]);
        let Some(first) = self.keys(row, table, &entity.key).into_iter().next() else {
            return (format!("{row}.n AS \"row\""), String::new());
        };
        let shown = |&at: &usize| {
            format!(
                "{} AS {}",
                self.column(row, table, at, Use::Shown),
                sql_name(&entity.fields[at].name)
            )
        };
        (entity.key.iter().map(shown).join(", "), format!("\nWHERE {first} IS NOT NULL"))
    }

    /// The step that defines each table's rows, and that of the measures.
    pub fn definitions(&self) -> Vec<String> {
        let mut steps = self.used.iter().map(|(&at, used)| self.definition(at, used)).collect_vec();
        if !self.measures.is_empty() {
            let column = |(at, sql)| format!(",\n    {sql} AS measure{at}");
            let columns = format!("*{}", self.measures.iter().enumerate().map(column).format(""));
            let rows = format!("{} AS {EXAMPLE}", self.name(self.schema.target.table));
            steps.push(step(&self.step("measures"), &columns, &rows));
        }
        steps
    }

    fn definition(&self, table: usize, used: &BTreeSet<(usize, Use)>) -> String {
        let entity = &self.schema.tables[table];
        let typed = used.iter().map(|&(at, how)| {
            let (cell, trimmed) = (&format!("cell{at}"), &format!("text{at}"));
            let value = match (how, &entity.fields[at].kind) {
                (Use::Shown, _) => return format!(",\n    {cell}"),
                (Use::Tested, Kind::Category(categories)) => category(trimmed, categories),
                (Use::Tested, &Kind::Number(format)) => number(cell, trimmed, format),
                (Use::Tested, &Kind::Date(format)) => date(trimmed, format),
                _ => whole(trimmed),
            };
            format!(",\n    {value} AS {}", self.column_name(table, at, how))
        });
        let read = used.iter().map(|&(at, _)| at).dedup().map(|at| {
            // With the table's name, a column that is not there is an error, and not a string.
            let cell = format!("t.{}", sql_name(&entity.fields[at].name));
            let trimmed =
                format!("trim({cell}, char({}))", BLANKS.map(u32::from).iter().join(", "));
            let spellings = |it: &String| {
                let pointed = Some(format!("{it}.0")).filter(|pointed| cleaned(pointed) == it);
                [it.clone()].into_iter().chain(pointed).map(|it| text(&it))
            };
            let filled = match self.schema.missing.iter().flat_map(spellings).join(", ") {
                missing if missing.is_empty() => format!("nullif({trimmed}, '')"),
                missing => format!("CASE WHEN {trimmed} NOT IN ('', {missing}) THEN {trimmed} END"),
            };
            format!(",\n      {cell} AS cell{at}, {filled} AS text{at}")
        });
        format!(
            "{} AS MATERIALIZED (\n  SELECT n{}\n  FROM (\n    SELECT row_number() OVER () AS n{}\n    FROM {} AS t NOT INDEXED))",
            self.name(table),
            typed.format(""),
            read.format(""),
            sql_name(&entity.name)
        )
    }
}

fn characters(characters: impl IntoIterator<Item = char>) -> String {
    text(&characters.into_iter().collect::<String>())
}

/// A text without the `.0` of a whole number.
fn whole(t: &str) -> String {
    format!(
        "CASE WHEN {t} GLOB '*[0-9].0' AND ltrim({t}, '-0123456789') = '.0' THEN substr({t}, 1, length({t}) - 2) ELSE {t} END"
    )
}

fn category(t: &str, categories: &Categories) -> String {
    let respelt = categories.0.iter().flat_map(|spellings| {
        spellings[1..]
            .iter()
            .map(|other| format!(" WHEN {} THEN {}", text(other), text(&spellings[0])))
    });
    let has_numbers = categories.names().any(|name| name.ends_with(|c: char| c.is_ascii_digit()));
    let t = if has_numbers { &whole(t) } else { t };
    let named = match respelt.format("").to_string() {
        respelt if respelt.is_empty() => t.into(),
        respelt => format!("CASE {t}{respelt} ELSE {t} END"),
    };
    named + if categories.ignore_case() { " COLLATE NOCASE" } else { "" }
}

fn number(cell: &str, t: &str, Format { choice, is_plain }: Format<Decimal>) -> String {
    let [mark, thousands] = choice.unwrap_or(Decimal::Point).marks();
    let pointed = |t: String| if mark == '.' { t } else { format!("replace({t}, ',', '.')") };
    let (stray, value) = if is_plain {
        (format!("*[^-+0-9eE{mark}]*"), format!("CAST({} AS REAL)", pointed(t.into())))
    } else {
        let around = || CURRENCIES.into_iter().chain(SPACERS).chain(['%']);
        let (bare, minuses) =
            (format!("trim({t}, {})", characters(around())), String::from_iter(MINUSES));
        let digits =
            format!("trim({t}, {})", characters(around().chain(MINUSES).chain("+()".chars())));
        let without = |t, c| format!("replace({t}, {}, '')", characters([c]));
        let digits = pointed(SPACERS.into_iter().chain([thousands]).fold(digits, without));
        let value = format!(
            "CAST({digits} AS REAL)\n      \
             * CASE WHEN {bare} GLOB '[{minuses}(]*' OR {bare} GLOB '*[{minuses}]' THEN -1 ELSE 1 END\n      \
             / CASE WHEN {t} GLOB '*%' THEN 100 ELSE 1 END"
        );
        ("#*".into(), value)
    };
    format!(
        "CASE WHEN {t} IS NOT NULL AND typeof({cell}) IN ('integer', 'real') THEN {cell}\n      \
         WHEN {t} GLOB '*[0-9]*' AND {t} NOT GLOB '{stray}' THEN {value} END"
    )
}

/// Follows `tables::dates::parse`, with `a`, `b` and `c` for the text from each part on.
fn date(t: &str, Format { choice, is_plain }: Format<DateOrder>) -> String {
    if is_plain {
        return format!("CAST(strftime('%Y%m%d%H%M%S', substr({t}, 1, 19)) AS INTEGER) / 1e6");
    }
    let int = |x: &str| format!("CAST({x} AS INTEGER)");
    let after = |x: &str| {
        let part =
            format!("CASE WHEN {x} GLOB '[0-9]*' THEN {DIGITS} ELSE {} END", characters('a'..='z'));
        format!("ltrim(ltrim({x}, {part}), {})", characters(SEPARATORS))
    };
    let order = match choice {
        Some(DateOrder::Dmy) => "'dmy'",
        Some(DateOrder::Mdy) => "'mdy'",
        Some(DateOrder::Ymd) => "'ymd'",
        None => "NULL",
    };
    let steps = [
        format!("{} AS b", after("a")),
        format!("{} AS c", after("b")),
        format!(
            "ltrim({}, 't') AS h, CASE WHEN a GLOB '[0-9][0-9][0-9][0-9]*' THEN 'ymd' \
             WHEN a GLOB '[a-z]*' THEN 'mdy' WHEN b GLOB '[a-z]*' THEN 'dmy' ELSE {order} END AS o",
            after("c")
        ),
        format!(
            "CASE o WHEN 'ymd' THEN a ELSE c END AS y, CASE o WHEN 'mdy' THEN a ELSE b END AS m, \
             CASE o WHEN 'dmy' THEN a WHEN 'mdy' THEN b WHEN 'ymd' THEN c END AS d, \
             substr(ltrim(h, {DIGITS}), 2) AS i"
        ),
        format!("ltrim(i, {DIGITS}) AS s"),
    ];
    // A limit keeps SQLite from working out a step again for each use of it.
    let step =
        |(at, columns)| format!(",\n      p{} AS (SELECT *, {columns} FROM p{at} LIMIT 1)", at + 1);
    let [y, m, d, h, i, s] = ["y", "m", "d", "h", "i", "substr(s, 2)"].map(int);
    format!(
        "(WITH p0 AS (SELECT lower({t}) AS a){}\n      SELECT (\
         ({y} + CASE WHEN y GLOB '[0-9][0-9][0-9]*' THEN 0 WHEN {y} < {PIVOT} THEN 2000 ELSE 1900 END) * 1e10\n        \
         + CASE WHEN m GLOB '[0-9]*' THEN {m} ELSE (instr('janfebmaraprmayjunjulaugsepoctnovdec', substr(m, 1, 3)) + 2) / 3 END * 1e8\n        \
         + {d} * 1e6 + CASE WHEN h GLOB '*[ap]m' THEN {h} % 12 + 12 * (h GLOB '*pm') ELSE {h} END * 1e4\n        \
         + {i} * 1e2 + CASE WHEN s GLOB ':*' THEN {s} ELSE 0 END) / 1e6\n      \
         FROM p{} WHERE a GLOB '*[0-9]*[0-9]*[0-9]*')",
        steps.iter().enumerate().map(step).format(""),
        steps.len()
    )
}
