//! The rules that show an example only the rows that it could know.
//!
//! Where a schema [hides rows](Schema::hides_rows), its facts go under other names, and each
//! relation is a rule over them. The rules are pure, so they hold in any Prolog, and a user's own
//! rules obey them without knowing.

use std::fmt::Write;

use itertools::Itertools;

use super::schema::{Relation, Schema};
use super::time::RowTime;
use super::{facts, value_text};
use crate::atom;
use crate::engine::Program;
use crate::syntax::{self, atom_text};
use crate::term::{Functor, Term};

const SHARED: &str = include_str!("../../prolog/visibility.pl");

const REFUSAL: &str = "hornbeam_any_time :- throw(error(instantiation_error, context(_, \
    'this goal could read rows that the example may not see; join its row to the example first')))";

/// Makes it an error to read a hidden row that was reached from no example.
pub fn confine_to_examples(program: &mut Program) {
    let guard = Functor::new(atom!("hornbeam_any_time"), 0);
    if program.is_user_defined(guard) {
        let clause = syntax::parse(REFUSAL, &Default::default()).expect("it is well formed");
        program.abolish(guard);
        program.add_clause(clause.term(), None).expect("it is no builtin");
    }
}

/// The key of a row, without the example that it was reached from.
pub fn row_key(row: Term<'_>) -> Term<'_> {
    row.matching(atom!("seen")).map_or(row, |[key, _]| key)
}

impl Schema {
    /// The rules for its relations, which are none unless it hides rows.
    pub fn visibility_rules(&self) -> String {
        if !self.hides_rows() {
            return String::new();
        }
        let mut text = format!("{SHARED}\n");
        if let Some(as_of) = self.as_of() {
            let as_of = self.facts_of(Relation::Value(self.target.table, as_of));
            _ = writeln!(
                text,
                "hornbeam_as_of([Example], Now) :- {as_of}(Example, Now).\n\
                 hornbeam_before([], _) :- hornbeam_any_time.\n\
                 hornbeam_before([Example], Time) :- {as_of}(Example, Now), Time < Now.\n"
            );
        }
        text.extend((0..self.tables.len()).filter_map(|table| self.seeing_rule(table)));
        for (predicate, relation) in self.relations() {
            let (name, body) = (atom_text(predicate.name.as_str()), self.body(relation));
            _ = writeln!(
                text,
                "\n{name}(Row, Value) :-\n    {}.",
                body.iter().flatten().join(",\n    ")
            );
        }
        text + "\n"
    }

    fn facts_of(&self, relation: Relation) -> String {
        let stored = self.predicate(relation).and_then(|it| self.stored(it, relation));
        atom_text(stored.expect("the relation has facts").name.as_str())
    }

    /// The goal that a row can be seen, unless all can.
    fn sees(&self, table: usize, key: &str) -> Option<String> {
        let is_dated = self.tables[table].time != RowTime::Always;
        is_dated.then(|| format!("hornbeam_sees_{}(View, {key})", table + 1))
    }

    fn seeing_rule(&self, table: usize) -> Option<String> {
        let body = match &self.tables[table].time {
            RowTime::Always => return None,
            &RowTime::Column(at) => {
                let time = self.facts_of(Relation::Value(table, at));
                format!("{time}(Key, Time), hornbeam_before(View, Time)")
            }
            RowTime::Parents(joins) => {
                let parent = |&join: &usize| {
                    let (name, row) =
                        (self.facts_of(Relation::Parent(join)), format!("Parent{join}"));
                    let seen = self.sees(self.joins[join].parent.table, &row);
                    [format!("{name}(Key, {row})")].into_iter().chain(seen)
                };
                joins.iter().flat_map(parent).join(", ")
            }
        };
        let body = match table == self.target.table {
            true => format!("( View == [Key] -> true ; {body} )"),
            false => body,
        };
        Some(format!("{} :- {body}.\n", self.sees(table, "Key")?))
    }

    /// The goals that take a row's term apart, and that put it together.
    fn row(&self, table: usize, [row, key, view]: [&str; 3]) -> [Option<String>; 2] {
        let kind = if table == self.target.table { "example_" } else { "" };
        let apart = format!("hornbeam_{kind}row({row}, {key}, {view})");
        [apart, format!("hornbeam_{kind}name(View, {key}, {row})")].map(Some)
    }

    fn body(&self, relation: Relation) -> Vec<Option<String>> {
        let table = self.subject(relation);
        let [apart, named] = self.row(table, ["Row", "Key", "View"]);
        let name = |relation| atom_text(self.predicate(relation).expect("it is used").as_str());
        match relation {
            Relation::Value(_, at) => {
                let fact = format!("{}(Key, Value)", self.facts_of(relation));
                vec![apart, Some(fact), self.cell_guard(table, at), named]
            }
            Relation::Age(_, at) => {
                let date = format!("{}(Row, Time)", name(Relation::Value(table, at)));
                let age = "hornbeam_as_of(View, Now), Value is Now - Time";
                let [apart, _] = self.row(table, ["Row", "_", "View"]);
                vec![Some(date), apart, Some(age.into())]
            }
            Relation::Count(join) => {
                let children =
                    format!("findall(x, {}(_, Row), Rows)", name(Relation::Parent(join)));
                vec![Some(children), Some("length(Rows, Value)".into())]
            }
            Relation::Parent(join) => {
                let parent = self.joins[join].parent.table;
                let [child_apart, _] = self.row(table, ["Row", "Key", "Below"]);
                let [parent_apart, parent_named] = self.row(parent, ["Value", "Parent", "Above"]);
                // A bare key of the target's table is an example only if nothing else names one.
                let views =
                    if table == self.target.table { "Above, Below" } else { "Below, Above" };
                vec![
                    child_apart,
                    parent_apart,
                    Some(format!("hornbeam_view({views}, View)")),
                    Some(format!("{}(Key, Parent)", self.facts_of(relation))),
                    self.sees(table, "Key"),
                    self.sees(parent, "Parent"),
                    named,
                    parent_named,
                ]
            }
        }
    }

    /// The goal that a cell of a row can be seen, given that the row can.
    fn cell_guard(&self, table: usize, at: usize) -> Option<String> {
        if self.is_target(table, at) {
            let known = self.as_of().map(|as_of| {
                let time = self.facts_of(Relation::Value(table, as_of));
                let horizon = value_text(facts::number(self.target.horizon.unwrap_or(0.0)));
                format!(
                    ", {time}(Key, Time), Known is Time + {horizon}, hornbeam_before(View, Known)"
                )
            });
            return Some(format!(
                "hornbeam_viewed(View), View \\== [Key]{}",
                known.unwrap_or_default()
            ));
        }
        let time = &self.tables[table].time;
        if self.is_time(table, at) && *time != RowTime::Column(at) {
            return Some("hornbeam_before(View, Value)".into());
        }
        (*time != RowTime::Always).then(|| "hornbeam_viewed(View)".into())
    }
}
