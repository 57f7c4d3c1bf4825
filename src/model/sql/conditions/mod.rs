//! A conjunction of goals as a condition on a row.
//!
//! A variable stands for a row or a value. The goals that depend on a new row become one subquery,
//! which SQLite runs only once if it shares nothing with the rest but the join. A condition that
//! is NULL does not hold.

mod measures;
mod relations;
mod values;
mod visibility;

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::Dialect;
use super::goals::{GoalUnfolder, SqlGoal, SqlTerm, unwritable};
use super::sources::UsedColumns;
use crate::cover::node::LOCAL;
use crate::cover::{Arg, Literal};
use crate::engine::Program;
use crate::measure;
use crate::model::{Error, LinearTerm};
use crate::tables::Schema;
use crate::task::import::has_our_comparisons;
use crate::task::language::Target;
use crate::term::{Value, View};

pub use relations::filter;

/// The row that is being predicted.
pub const EXAMPLE: &str = "e";
pub const TRUE: &str = "TRUE";
const FALSE: &str = "FALSE";
/// The most subqueries and branches in one condition.
const MOST_PARTS: usize = 2000;

#[derive(Clone)]
enum SqlBinding {
    /// A table, and the alias of a row in it.
    Row(usize, String),
    Text(String),
    Number(String),
    Const(Value),
}

type SqlBindings = HashMap<u32, SqlBinding>;

/// The parts of a conjunction so far.
#[derive(Default)]
struct SqlConjunction {
    conditions: Vec<String>,
    /// In an aggregate, where each combination of rows counts, the tables that it joins.
    tables: Option<Vec<JoinedTable>>,
}

struct JoinedTable {
    /// The table under its alias.
    source: String,
    alias: String,
    /// The condition that its row is joined to an earlier one, and can be seen.
    on: String,
}

impl SqlConjunction {
    fn require(&mut self, value: &str) {
        self.conditions.push(format!("{value} IS NOT NULL"));
    }

    /// Adds a comparison, which makes it needless to ask whether its operands are there.
    fn compare(&mut self, operands: [&str; 2], condition: String) {
        self.conditions
            .retain(|it| it.strip_suffix(" IS NOT NULL").is_none_or(|it| !operands.contains(&it)));
        self.conditions.push(condition);
    }

    /// Its `FROM` and `WHERE` clauses, if it needs them.
    fn clauses(&self) -> String {
        let tables = self.tables.iter().flatten().map(|it| &it.source);
        let tables = tables.format(" CROSS JOIN ").to_string();
        let from = if tables.is_empty() { tables } else { format!(" FROM {tables}") };
        let joins = self.tables.iter().flatten().map(|it| it.on.clone());
        from + &filter(&all(joins.chain([self.text()])))
    }

    fn text(&self) -> String {
        all(self.conditions.iter().cloned())
    }
}

pub fn all(conditions: impl IntoIterator<Item = String>) -> String {
    match conditions.into_iter().filter(|it| it != TRUE).collect_vec() {
        needed if needed.iter().any(|it| it == FALSE) => FALSE.into(),
        needed if needed.is_empty() => TRUE.into(),
        needed => needed.join(" AND "),
    }
}

fn truth(holds: bool) -> String {
    if holds { TRUE } else { FALSE }.into()
}

pub fn equalities(left: &[String], right: &[String]) -> String {
    all(left.iter().zip(right).map(|(left, right)| format!("{left} = {right}")))
}

fn is_number(value: Value) -> bool {
    matches!(value.term().view(), View::Int(_) | View::Float(_))
}

pub struct SqlTranslator<'a> {
    pub schema: &'a Schema,
    program: &'a Program,
    pub dialect: Dialect,
    pub sources: UsedColumns<'a>,
    /// Whether `lteq/2` and `gteq/2` compare, as table tests take them to.
    has_our_comparisons: bool,
    /// The rows and branches of the condition that is being written.
    parts: usize,
}

impl<'a> SqlTranslator<'a> {
    pub fn new(schema: &'a Schema, program: &'a Program, dialect: Dialect) -> SqlTranslator<'a> {
        let (sources, has_our_comparisons) =
            (UsedColumns::new(schema, dialect), has_our_comparisons(program));
        SqlTranslator { schema, program, dialect, sources, has_our_comparisons, parts: 0 }
    }

    /// The conditions under which a test of a tree holds of the example.
    pub fn test(&mut self, target: &Target, query: &[Arc<Literal>]) -> Result<Vec<String>, Error> {
        self.rule(&target.head, target.root.iter().chain(query).map(Arc::as_ref))
    }

    /// The conditions under which a body holds, with the example as the head's first argument.
    pub fn rule<'l>(
        &mut self,
        head: &Literal,
        body: impl Iterator<Item = &'l Literal>,
    ) -> Result<Vec<String>, Error> {
        let parts = independent_parts(head, &body.collect_vec());
        parts.iter().map(|it| Ok(self.conjunction(head, it, None)?.0)).flatten_ok().collect()
    }

    /// A linear term's number, which is NULL if the example has none.
    pub fn term(&mut self, target: &Target, term: &LinearTerm) -> Result<String, Error> {
        let body = target.root.iter().chain(&term.goals).map(Arc::as_ref).collect_vec();
        let (conditions, value) = self.conjunction(&target.head, &body, Some(term.value))?;
        Ok(match (all(conditions), value.expect("a value was asked for")) {
            (always, value) if always == TRUE => value,
            (condition, value) => format!("CASE WHEN {condition} THEN {value} END"),
        })
    }

    /// The conditions under which a body holds, and the number that it first gives to a variable.
    fn conjunction(
        &mut self,
        head: &Literal,
        body: &[&Literal],
        value: Option<u32>,
    ) -> Result<(Vec<String>, Option<String>), Error> {
        let (target, predicate) = (&self.schema.target, head.template.predicate);
        let key: Option<&Arg> = head.args.first().filter(|_| predicate.name == target.predicate);
        let key = *key
            .ok_or_else(|| unwritable(format!("{predicate}, which is not the imported target")))?;
        if key == Arg::Var(0)
            && self.has_our_comparisons
            && let Some(parsed) = measure::parse(self.schema, body.iter().copied(), value)
            && let Some(grouped) = self.grouped(&parsed)
        {
            return Ok(grouped);
        }
        let mut unfolder = GoalUnfolder::new(self.schema, self.program, self.dialect);
        let example = unfolder.fresh();
        let mut goals = vec![SqlGoal::Unify([unfolder.arg(key), SqlTerm::Var(example)])];
        for literal in body {
            goals.extend(unfolder.literal(literal)?);
        }
        self.parts = 0;
        let (mut bindings, mut conjunction) = (SqlBindings::default(), SqlConjunction::default());
        bindings.insert(example, SqlBinding::Row(target.table, EXAMPLE.into()));
        if let Some(value) = value {
            let first = self.first_answer(&goals, &unfolder.arg(Arg::Var(value)), &bindings)?;
            return Ok((Vec::new(), Some(first)));
        }
        self.solve(goals.into(), &mut bindings, &mut conjunction)?;
        Ok((conjunction.conditions, None))
    }

    fn part(&mut self) -> Result<String, Error> {
        self.parts += 1;
        (self.parts <= MOST_PARTS)
            .then(|| format!("r{}", self.parts))
            .ok_or_else(|| unwritable("a test with too many branches"))
    }

    fn holds(&mut self, goals: Vec<SqlGoal>, bindings: &SqlBindings) -> Result<String, Error> {
        let mut conjunction = SqlConjunction::default();
        self.solve(goals.into(), &mut bindings.clone(), &mut conjunction)?;
        Ok(conjunction.text())
    }

    fn solve(
        &mut self,
        mut goals: VecDeque<SqlGoal>,
        bindings: &mut SqlBindings,
        out: &mut SqlConjunction,
    ) -> Result<(), Error> {
        while let Some(goal) =
            goals.pop_front().filter(|_| out.conditions.last().is_none_or(|it| it != FALSE))
        {
            match &goal {
                SqlGoal::Fact(relation, args) => {
                    self.fact(*relation, args, &mut goals, bindings, out)?
                }
                SqlGoal::Unify([a, b]) => {
                    match (self.resolve(a, bindings)?, self.resolve(b, bindings)?) {
                        (_, Some(value)) => self.unify(a, value, bindings, out)?,
                        (Some(value), _) => self.unify(b, value, bindings, out)?,
                        _ => return Err(unwritable("an equality between two unknowns")),
                    }
                }
                SqlGoal::Compare(operator, [a, b]) => {
                    let [a, b] = [self.amount(a, bindings)?, self.amount(b, bindings)?];
                    out.compare([&a, &b], format!("{a} {operator} {b}"));
                }
                SqlGoal::IsBound(arg) => {
                    out.conditions.push(truth(self.resolve(arg, bindings)?.is_some()))
                }
                SqlGoal::IsNumber(arg) => {
                    out.conditions.push(match self.resolve(arg, bindings)? {
                        Some(SqlBinding::Row(..) | SqlBinding::Text(_)) => {
                            return Err(unwritable("number/1 on a name"));
                        }
                        Some(SqlBinding::Const(value)) => truth(is_number(value)),
                        known => truth(known.is_some()),
                    })
                }
                SqlGoal::Not(inner) if let [SqlGoal::Not(twice)] = &inner[..] => {
                    out.conditions.push(self.holds(twice.clone(), bindings)?)
                }
                SqlGoal::Not(inner) => {
                    out.conditions.push(match self.holds(inner.clone(), bindings)? {
                        known if known == TRUE || known == FALSE => truth(known == FALSE),
                        inner => format!("NOT coalesce({inner}, FALSE)"),
                    })
                }
                SqlGoal::If([test, then, otherwise]) => {
                    let holds = self.holds(test.clone(), bindings)?;
                    let first = [&test[..], then].concat();
                    let second = [&[SqlGoal::Not(test.clone())], &otherwise[..]].concat();
                    let mut vars = test.iter().flat_map(SqlGoal::vars);
                    let binds_nothing = vars.all(|var| bindings.contains_key(&var));
                    let next = match &*holds {
                        TRUE => first,
                        FALSE => second,
                        _ if binds_nothing => vec![SqlGoal::Or(vec![first, second])],
                        _ => return Err(unwritable("a condition before -> that binds a variable")),
                    };
                    next.into_iter().rev().for_each(|goal| goals.push_front(goal));
                }
                SqlGoal::Or(_) if out.tables.is_some() => {
                    return Err(unwritable("alternatives inside an aggregate or a linear term"));
                }
                SqlGoal::Or(branches) => {
                    let rest = dependent(goal.vars(), &mut goals, bindings);
                    let mut any = Vec::new();
                    for branch in branches {
                        self.part()?;
                        any.push(self.holds([&branch[..], &rest].concat(), bindings)?);
                    }
                    let either = format!("({})", any.join(" OR "));
                    out.conditions.push(if any.is_empty() { truth(false) } else { either });
                }
                SqlGoal::Aggregate(function, query, [of, result]) => {
                    let value = self.aggregate(*function, query, of, bindings, out)?;
                    self.unify(result, value, bindings, out)?;
                }
            }
        }
        Ok(())
    }
}

/// The parts of a body that share no variable but the example, so that equal ones get equal SQL.
fn independent_parts<'l>(head: &Literal, body: &[&'l Literal]) -> Vec<Vec<&'l Literal>> {
    let (mut part_of, mut first_use) = (Vec::from_iter(0..body.len()), HashMap::default());
    for (at, literal) in body.iter().enumerate() {
        let is_shared = |&var: &u32| var < LOCAL && head.args.first() != Some(&Arg::Var(var));
        for var in literal.vars().filter(is_shared) {
            let parts = [part_of[at], part_of[*first_use.entry(var).or_insert(at)]];
            let joined = part_of[..=at].iter_mut().filter(|it| parts.contains(it));
            joined.for_each(|it| *it = parts[0].min(parts[1]));
        }
    }
    let members =
        |part| body.iter().zip(&part_of).filter(|it| it.1 == part).map(|it| *it.0).collect();
    let parts = part_of.iter().unique().map(members);
    parts.pad_using(1, |_| Vec::new()).collect()
}

/// Takes out the goals that depend on these variables, through others that have no value yet.
fn dependent(
    mut vars: Vec<u32>,
    goals: &mut VecDeque<SqlGoal>,
    bindings: &SqlBindings,
) -> Vec<SqlGoal> {
    let (of, mut is_taken) =
        (goals.iter().map(SqlGoal::vars).collect_vec(), vec![false; goals.len()]);
    while let Some(var) = vars.pop() {
        for (at, others) in of.iter().enumerate().filter(|_| !bindings.contains_key(&var)) {
            if others.contains(&var) && !std::mem::replace(&mut is_taken[at], true) {
                vars.extend(others);
            }
        }
    }
    let (taken, left): (Vec<_>, Vec<_>) = goals.drain(..).zip(is_taken).partition(|it| it.1);
    goals.extend(left.into_iter().map(|it| it.0));
    taken.into_iter().map(|it| it.0).collect()
}
