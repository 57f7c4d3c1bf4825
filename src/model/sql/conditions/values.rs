//! Arithmetic and equality.

use itertools::Itertools;

use super::{SqlBinding, SqlBindings, SqlConjunction, SqlTranslator, equalities, truth};
use crate::model::Error;
use crate::model::sql::Dialect;
use crate::model::sql::goals::{SqlTerm, unwritable};
use crate::term::{Value, View};

/// A key's part or a category, as the text that its column has.
pub fn name(dialect: Dialect, value: Value) -> Option<String> {
    match value.term().view() {
        View::Int(whole) => Some(dialect.text(&whole.to_string())),
        View::Atom(name) => Some(dialect.text(name.as_str())),
        _ => None,
    }
}

impl SqlTranslator<'_> {
    /// What an argument stands for, unless it is a variable with no value yet.
    pub(super) fn resolve(
        &mut self,
        arg: &SqlTerm,
        bindings: &SqlBindings,
    ) -> Result<Option<SqlBinding>, Error> {
        let (function, args) = match arg {
            SqlTerm::Var(var) => return Ok(bindings.get(var).cloned()),
            SqlTerm::Const(value) => return Ok(Some(SqlBinding::Const(*value))),
            SqlTerm::Apply(function, args) => (function, args),
        };
        let amounts: Vec<_> = args.iter().map(|arg| self.amount(arg, bindings)).try_collect()?;
        let sql = match (function.name.as_str(), &amounts[..]) {
            (sign @ ("+" | "-" | "*"), [a, b]) => format!("({a} {sign} {b})"),
            ("/", [a, b]) => self.dialect.quotient(a, b),
            ("-", [a]) => format!("(- {a})"),
            ("abs", [a]) => format!("abs({a})"),
            (name @ ("min" | "max"), [_, _]) => self.dialect.extreme(name, &amounts),
            _ => return Err(unwritable(format!("the function {function}"))),
        };
        Ok(Some(SqlBinding::Number(sql)))
    }

    /// A number's SQL.
    pub(super) fn amount(
        &mut self,
        arg: &SqlTerm,
        bindings: &SqlBindings,
    ) -> Result<String, Error> {
        match self.resolve(arg, bindings)? {
            Some(SqlBinding::Number(sql)) => Ok(sql),
            Some(SqlBinding::Row(table, row)) if let Some(sql) = self.numbered(table, &row) => {
                Ok(sql)
            }
            Some(SqlBinding::Const(value)) if let Some(sql) = self.dialect.number(value) => Ok(sql),
            _ => Err(unwritable("arithmetic on what is neither a column of numbers nor a number")),
        }
    }

    pub(super) fn unify(
        &mut self,
        arg: &SqlTerm,
        value: SqlBinding,
        bindings: &mut SqlBindings,
        out: &mut SqlConjunction,
    ) -> Result<(), Error> {
        use SqlBinding::*;
        let known = match (self.resolve(arg, bindings)?, arg) {
            (Some(known), _) => known,
            (None, &SqlTerm::Var(var)) => {
                bindings.insert(var, value);
                return Ok(());
            }
            _ => unreachable!("only a variable has no value"),
        };
        let (a, b) = match if let Const(_) = known { (value, known) } else { (known, value) } {
            (Const(a), Const(b)) => {
                out.conditions.push(truth(a == b));
                return Ok(());
            }
            (Row(table, row), Const(key)) => {
                let condition = self.is_named(table, &row, key);
                out.conditions.push(condition.unwrap_or(truth(false)));
                return Ok(());
            }
            (Row(first, a), Row(second, b)) if first == second => {
                (format!("{a}.n"), Some(format!("{b}.n")))
            }
            (Text(a), Const(b)) => (a, name(self.dialect, b)),
            (Number(sql), Const(b)) => (sql, self.dialect.number(b)),
            (Text(a), Text(b)) if self.dialect == Dialect::Sqlite => {
                (a, Some(format!("{b} COLLATE BINARY")))
            }
            (Number(a), Number(b)) | (Text(a), Text(b)) => (a, Some(b)),
            _ => return Err(unwritable("an equality between values of different types")),
        };
        match b {
            Some(b) => out.compare([&a, &b], format!("{a} = {b}")),
            None => out.conditions.push(truth(false)),
        }
        Ok(())
    }

    /// The whole number that names a row in the task's facts, which is NULL if its key is a word.
    fn numbered(&mut self, table: usize, row: &str) -> Option<String> {
        if !self.schema.is_keyed(table) {
            return Some(format!("{row}.n"));
        }
        let keys = self.sources.keys(row, table, &self.schema.tables[table].key);
        let key = keys.into_iter().exactly_one().ok()?;
        if self.dialect != Dialect::Sqlite {
            let is_whole = self.dialect.matches(&key, "^(0|-?[1-9][0-9]{0,17})$");
            return Some(format!("CASE WHEN {is_whole} THEN CAST({key} AS bigint) END"));
        }
        let whole = format!("CAST({key} AS INTEGER)");
        Some(format!("CASE WHEN CAST({whole} AS TEXT) = {key} THEN {whole} END"))
    }

    /// The condition that a row has this key in the task's facts, if any row can.
    pub(super) fn is_named(&mut self, table: usize, row: &str, key: Value) -> Option<String> {
        if !self.schema.is_keyed(table) {
            return Some(format!("{row}.n = {}", key.term().as_int()?));
        }
        let columns = self.sources.keys(row, table, &self.schema.tables[table].key);
        let parts = if columns.len() == 1 { vec![key.term()] } else { key.term().as_list()? };
        let key = &self.schema.tables[table].key;
        let part = |(&part, &at)| {
            Some(self.sources.compared_as(&name(self.dialect, Value::of(part)?)?, table, at))
        };
        let written: Vec<String> = parts.iter().zip(key).map(part).collect::<Option<_>>()?;
        (parts.len() == columns.len()).then(|| equalities(&columns, &written))
    }
}
