//! Columns, joins and aggregates.

use std::collections::VecDeque;

use itertools::Itertools;

use super::{
    EXAMPLE, FALSE, SqlBinding, SqlBindings, SqlConjunction, SqlTranslator, TRUE, all, dependent,
    equalities, sums,
};
use crate::model::Error;
use crate::model::sql::goals::{SqlGoal, SqlTerm, unwritable};
use crate::tables::{ColumnKind, ColumnSet, Relation};
use crate::term::Atom;

fn filter(condition: &str) -> String {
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
        let value = match (relation, Self::row(first, table, bindings)?) {
            (Relation::Parent(at), from)
                if let (join, to) = (
                    &schema.joins[at],
                    Self::row(second, schema.joins[at].parent.table, bindings)?,
                ) && (from.is_some() || to.is_some()) =>
            {
                let [from, to] = [(from, &join.child), (to, &join.parent)].map(|(row, side)| {
                    row.map(|row| self.sources.keys(&row, side.table, &side.columns))
                });
                return match (from, to) {
                    (Some(from), Some(to)) => {
                        out.conditions.push(equalities(&from, &to));
                        Ok(())
                    }
                    (Some(keys), _) => {
                        self.introduce(second, &join.parent, &keys, rest, bindings, out)
                    }
                    (_, keys) => {
                        let keys = keys.unwrap_or_default();
                        self.introduce(first, &join.child, &keys, rest, bindings, out)
                    }
                };
            }
            (Relation::Value(_, at), Some(row)) => {
                let sql = self.sources.value(&row, table, at);
                out.require(&sql);
                match schema.tables[table].fields[at].kind {
                    ColumnKind::Category(_) => SqlBinding::Text(sql),
                    _ => SqlBinding::Number(sql),
                }
            }
            (Relation::Count(at), Some(row)) => SqlBinding::Number(self.sources.count(&row, at)),
            _ => {
                rest.push_front(SqlGoal::Fact(relation, args.clone()));
                let any_row = ColumnSet { table, columns: Vec::new() };
                return self.introduce(first, &any_row, &[], rest, bindings, out);
            }
        };
        self.unify(second, value, bindings, out)
    }

    /// Makes a variable stand for the rows that have these keys in some columns.
    fn introduce(
        &mut self,
        arg: &SqlTerm,
        side: &ColumnSet,
        keys: &[String],
        rest: &mut VecDeque<SqlGoal>,
        bindings: &mut SqlBindings,
        out: &mut SqlConjunction,
    ) -> Result<(), Error> {
        let row = self.part()?;
        let source = format!("{} AS {row}", self.sources.table(side.table));
        let own = self.sources.keys(&row, side.table, &side.columns);
        let binding = SqlBinding::Row(side.table, row);
        if let Some(tables) = &mut out.tables {
            tables.push(source);
            out.conditions.push(equalities(&own, keys));
            return self.unify(arg, binding, bindings, out);
        }
        let goals = dependent(arg.vars(), rest, bindings);
        let is_correlated =
            goals.iter().flat_map(SqlGoal::vars).any(|var| bindings.contains_key(&var));
        let mut inner = bindings.clone();
        self.unify(arg, binding, &mut inner, out)?;
        let condition = self.holds(goals, &inner)?;
        out.conditions.push(match keys {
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
        });
        Ok(())
    }

    /// The value of `aggregate/4`. Of no answers, only counts and sums have one.
    pub(super) fn aggregate(
        &mut self,
        function: Atom,
        query: &[SqlGoal],
        of: &SqlTerm,
        bindings: &SqlBindings,
        out: &mut SqlConjunction,
    ) -> Result<SqlBinding, Error> {
        let mut inner = bindings.clone();
        let mut joined = SqlConjunction { tables: Some(Vec::new()), ..SqlConjunction::default() };
        self.solve(query.iter().cloned().collect(), &mut inner, &mut joined)?;
        let (name, condition) = (function.as_str(), joined.text());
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
        let tables = joined.tables.into_iter().flatten().join(" CROSS JOIN ");
        let tables = if tables.is_empty() { tables } else { format!(" FROM {tables}") };
        let values = format!("FROM (SELECT {value} AS v{tables}{})", filter(&condition));
        let sql = match name {
            "count" => format!("(SELECT count(*) {values})"),
            "count_dist" => format!("(SELECT count(DISTINCT v) {values})"),
            "sum" => sums::sum(&values),
            "avg" => sums::mean(&values),
            "min" | "max" => format!("(SELECT {name}(v) {values})"),
            "mode" => format!("(SELECT v {values} GROUP BY v ORDER BY count(*) DESC, v LIMIT 1)"),
            _ => return Err(unwritable(format!("the aggregate {name}"))),
        };
        let vars = query.iter().flat_map(SqlGoal::vars).chain(of.vars());
        let is_example = |it: &SqlBinding| matches!(it, SqlBinding::Row(_, row) if row == EXAMPLE);
        let outer = vars.filter_map(|var| bindings.get(&var)).map(is_example);
        let sql = if outer.dedup().eq([true]) { self.sources.measure(sql) } else { sql };
        if !["count", "count_dist", "sum"].contains(&name) {
            out.require(&sql);
        }
        Ok(SqlBinding::Number(sql))
    }
}
