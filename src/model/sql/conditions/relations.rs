//! Columns, joins and aggregates.

use std::collections::VecDeque;

use itertools::Itertools;

use super::{
    EXAMPLE, FALSE, JoinedTable, SqlBinding, SqlBindings, SqlConjunction, SqlTranslator, TRUE, all,
    dependent, equalities,
};
use crate::atom;
use crate::cover::node::AggregateFn;
use crate::measure::Hop;
use crate::model::Error;
use crate::model::sql::goals::{SqlGoal, SqlTerm, unwritable};
use crate::model::sql::sources::reads_measure;
use crate::model::sql::{Dialect, groups, sums};
use crate::tables::{ColumnKind, Relation, RowTime};
use crate::term::{Atom, Value};

pub fn filter(condition: &str) -> String {
    if condition == TRUE { String::new() } else { format!(" WHERE {condition}") }
}

impl SqlTranslator<'_> {
    /// The alias of the row of a table that an argument stands for, if it has one yet.
    fn row(arg: &SqlTerm, table: usize, bindings: &SqlBindings) -> Result<Option<String>, Error> {
        let SqlTerm::Var(var) = arg else { unreachable!("each row has been given a variable") };
        match bindings.get(var) {
            Some(SqlBinding::Row(known, row)) if *known == table => Ok(Some(row.clone())),
            None => Ok(None),
            _ => Err(unwritable("a variable that is used for a row and for something else")),
        }
    }

    pub(super) fn fact(
        &mut self,
        relation: Relation,
        args: &[SqlTerm; 2],
        rest: &mut VecDeque<SqlGoal>,
        bindings: &mut SqlBindings,
        out: &mut SqlConjunction,
    ) -> Result<(), Error> {
        let (schema, [first, second]) = (self.schema, args);
        let table = schema.subject(relation);
        let is_dated = schema.tables[table].time != RowTime::Always;
        let value = match (relation, Self::row(first, table, bindings)?) {
            (Relation::Parent(at), from)
                if let (join, to) = (
                    &schema.joins[at],
                    Self::row(second, schema.joins[at].parent.table, bindings)?,
                ) && (from.is_some() || to.is_some()) =>
            {
                let [from, to] = [(from, &join.child), (to, &join.parent)].map(|(row, side)| {
                    row.map(|row| self.sources.joined(&row, side, &join.parent))
                });
                return match (from, to) {
                    (Some(from), Some(to)) => {
                        out.conditions.push(equalities(&from, &to));
                        Ok(())
                    }
                    (Some(keys), _) => self.introduce(
                        second,
                        Ok(Hop { join: at, is_down: false }),
                        &keys,
                        rest,
                        bindings,
                        out,
                    ),
                    (_, keys) => {
                        let keys = keys.unwrap_or_default();
                        self.introduce(
                            first,
                            Ok(Hop { join: at, is_down: true }),
                            &keys,
                            rest,
                            bindings,
                            out,
                        )
                    }
                };
            }
            (Relation::Value(_, at), Some(row)) => {
                let sql = self.cell(&row, table, at);
                out.require(&sql);
                match schema.tables[table].fields[at].kind {
                    ColumnKind::Category(_) => SqlBinding::Text(sql),
                    _ => SqlBinding::Number(sql),
                }
            }
            (Relation::Age(_, at), Some(row)) => {
                let sql = self.age(&row, table, at);
                out.require(&sql);
                SqlBinding::Number(sql)
            }
            (Relation::Count(at), Some(row)) => {
                let count = self.sources.count(&row, at);
                SqlBinding::Number(if row == EXAMPLE { self.sources.measure(count) } else { count })
            }
            _ if schema.hides_rows() && (table == schema.target.table || is_dated) => {
                let name = schema.predicate(relation).expect("a goal calls it");
                return Err(unwritable(format!(
                    "{name}/2, which is called on a row that is not joined to the example"
                )));
            }
            _ => {
                rest.push_front(SqlGoal::Fact(relation, args.clone()));
                return self.introduce(first, Err(table), &[], rest, bindings, out);
            }
        };
        self.unify(second, value, bindings, out)
    }

    /// Makes a variable stand for the rows that a hop leads to from these keys, or else for all
    /// those of a table.
    fn introduce(
        &mut self,
        arg: &SqlTerm,
        hop: Result<Hop, usize>,
        keys: &[String],
        rest: &mut VecDeque<SqlGoal>,
        bindings: &mut SqlBindings,
        out: &mut SqlConjunction,
    ) -> Result<(), Error> {
        let row = self.part()?;
        let (table, own) = match hop {
            Ok(Hop { join, is_down }) => {
                let join = &self.schema.joins[join];
                let side = if is_down { &join.child } else { &join.parent };
                (side.table, self.sources.joined(&row, side, &join.parent))
            }
            Err(table) => (table, Vec::new()),
        };
        let rows = self.sources.table(table);
        let seen = self.sees(&row, table, hop.ok().filter(|it| it.is_down).map(|it| it.join));
        let (source, binding) = (format!("{rows} AS {row}"), SqlBinding::Row(table, row.clone()));
        if let Some(tables) = &mut out.tables {
            let on = all([equalities(&own, keys), seen]);
            tables.push(JoinedTable { source, alias: row, on });
            return self.unify(arg, binding, bindings, out);
        }
        let goals = dependent(arg.vars(), rest, bindings);
        let is_correlated = self.schema.hides_rows()
            || goals.iter().flat_map(SqlGoal::vars).any(|var| bindings.contains_key(&var));
        let mut inner = bindings.clone();
        self.unify(arg, binding, &mut inner, out)?;
        let condition = all([seen, self.holds(goals, &inner)?]);
        let mut exists = match keys {
            _ if is_correlated || keys.is_empty() => {
                let filter = filter(&all([equalities(&own, keys), condition]));
                format!("EXISTS (SELECT 1 FROM {source}{filter})")
            }
            [key] => format!("{key} IN (SELECT {} FROM {source}{})", own[0], filter(&condition)),
            // With a NULL among them, SQLite would compare with every row.
            _ => {
                let filled =
                    |keys: &[String]| all(keys.iter().map(|key| format!("{key} IS NOT NULL")));
                let (selected, condition) = (own.join(", "), all([filled(&own), condition]));
                format!(
                    "{} AND ({}) IN (SELECT {selected} FROM {source} WHERE {condition})",
                    filled(keys),
                    keys.join(", ")
                )
            }
        };
        // PostgreSQL makes a join of a subquery that filters rows, but runs any other for each row.
        let is_outer = |it: &SqlBinding| matches!(it, SqlBinding::Row(_, row) if row != EXAMPLE);
        if self.dialect == Dialect::Postgresql && !bindings.values().any(is_outer) {
            let one = JoinedTable {
                source: "(SELECT 1) AS one".into(),
                alias: "one".into(),
                on: exists.clone(),
            };
            let passing = SqlConjunction { conditions: Vec::new(), tables: Some(vec![one]) };
            if let Some(count) = self.in_group(AggregateFn::Count, "1", &passing) {
                exists = format!("{} > 0", self.sources.measure(count));
            }
        }
        out.conditions.push(exists);
        Ok(())
    }

    /// The rows that a query's answers come from, and what its variables then stand for.
    fn answers(
        &mut self,
        query: &[SqlGoal],
        bindings: &SqlBindings,
    ) -> Result<(SqlConjunction, SqlBindings), Error> {
        let mut inner = bindings.clone();
        let mut joined = SqlConjunction { tables: Some(Vec::new()), ..SqlConjunction::default() };
        self.solve(query.iter().cloned().collect(), &mut inner, &mut joined)?;
        Ok((joined, inner))
    }

    /// The number in a query's first answer. Facts are in the order of their rows.
    pub(super) fn first_answer(
        &mut self,
        query: &[SqlGoal],
        of: &SqlTerm,
        bindings: &SqlBindings,
    ) -> Result<String, Error> {
        let (joined, inner) = self.answers(query, bindings)?;
        let value = if joined.text() == FALSE {
            "CAST(NULL AS float8)".into()
        } else {
            self.amount(of, &inner)?
        };
        let order = joined.tables.iter().flatten().map(|it| format!("{}.n", it.alias)).join(", ");
        let order = if order.is_empty() { order } else { format!(" ORDER BY {order} LIMIT 1") };
        Ok(format!("(SELECT {value}{}{order})", joined.clauses()))
    }

    /// An aggregate of rows that are all joined to the example, in the group of those joins.
    fn in_group(
        &mut self,
        function: AggregateFn,
        value: &str,
        query: &SqlConjunction,
    ) -> Option<String> {
        let tables = query.tables.as_ref().filter(|it| !it.is_empty())?;
        if tables.iter().any(|it| it.on == TRUE) || reads_measure(&(query.clauses() + value)) {
            return None;
        }
        let join = |it: &JoinedTable| groups::join(self.dialect.join(), &it.source, &it.on);
        let joins = tables.iter().map(join).collect::<String>();
        let at = self.sources.has_room_for([&joins]).then(|| self.sources.group(joins))?;
        let group = &mut self.sources.groups[at];
        group.keep_rows(&query.conditions, None);
        let value = group.column(value.into());
        let conditions = query.conditions.iter().map(|it| group.column(it.clone())).collect();
        Some(group.aggregate(function, &value, conditions))
    }

    /// The value of `aggregate/4`. Of no answers, only counts and sums have one.
    pub(super) fn aggregate(
        &mut self,
        function: Value,
        query: &[SqlGoal],
        of: &SqlTerm,
        bindings: &SqlBindings,
        out: &mut SqlConjunction,
    ) -> Result<SqlBinding, Error> {
        let vars = query.iter().flat_map(SqlGoal::vars).chain(of.vars());
        let is_example = |it: &SqlBinding| matches!(it, SqlBinding::Row(_, row) if row == EXAMPLE);
        let is_measure =
            vars.filter_map(|var| bindings.get(&var)).map(is_example).dedup().eq([true]);
        // A measure reads no outer row, so its aliases start afresh, and equal ones get equal SQL.
        let outer_parts = if is_measure { std::mem::take(&mut self.parts) } else { 0 };
        let (joined, inner) = self.answers(query, bindings)?;
        self.parts += outer_parts;
        let (function, condition) = (function.term(), joined.text());
        let name = function.as_atom().map_or("", Atom::as_str);
        let least = function.matching(atom!("least")).and_then(|[count]| count.as_int());
        let value = match (name, of) {
            _ if name == "count" || condition == FALSE => "1".into(),
            ("count_dist", SqlTerm::Var(var))
                if let Some(SqlBinding::Row(_, row)) = inner.get(var) =>
            {
                format!("{row}.n")
            }
            ("count_dist", SqlTerm::Var(var))
                if let Some(SqlBinding::Text(sql)) = inner.get(var) =>
            {
                sql.clone()
            }
            _ => self.amount(of, &inner)?,
        };
        let values = format!("FROM (SELECT {value} AS v{}) AS answers", joined.clauses());
        let grouped = AggregateFn::named(name).filter(|_| is_measure);
        let sql = match name {
            _ if let Some(sql) = grouped.and_then(|it| self.in_group(it, &value, &joined)) => sql,
            "count" => format!("(SELECT count(*) {values})"),
            "count_dist" => format!("(SELECT count(DISTINCT v) {values})"),
            "sum" => sums::sum(self.dialect, &values),
            "avg" => sums::mean(self.dialect, &values),
            "min" | "max" => format!("(SELECT {name}(v) {values})"),
            "mode" => format!("(SELECT v {values} GROUP BY v ORDER BY count(*) DESC, v LIMIT 1)"),
            _ if let Some(count) = least => {
                format!(
                    "(SELECT max(v) FROM (SELECT v {values} ORDER BY v LIMIT {}) AS lowest)",
                    count.max(1)
                )
            }
            _ => {
                let name = crate::builtins::brief(self.program, function);
                return Err(unwritable(format!("the aggregate {name}")));
            }
        };
        let sql = if is_measure { self.sources.measure(sql) } else { sql };
        if !["count", "count_dist", "sum"].contains(&name) {
            out.require(&sql);
        }
        Ok(SqlBinding::Number(sql))
    }
}
