//! Tests in terms of the schema's relations, with the background's rules unfolded.

use foldhash::HashMap;

use super::Dialect;
use crate::builtins::brief;
use crate::cover::node::LOCAL;
use crate::cover::{Arg, Literal};
use crate::engine::{Program, clause_parts};
use crate::model::Error;
use crate::tables::{DateScale, Relation, Schema, facts};
use crate::term::{Atom, Functor, Heap, Term, Value, Var};

/// The most goals that one test may unfold to.
const MOST_GOALS: usize = 1000;
/// The deepest that goals and expressions may nest.
const MOST_LEVELS: usize = 60;

/// An argument, or arithmetic.
#[derive(Clone, Debug)]
pub enum SqlTerm {
    Var(u32),
    Const(Value),
    Apply(Functor, Vec<SqlTerm>),
}

#[derive(Clone, Debug)]
pub enum SqlGoal {
    Fact(Relation, [SqlTerm; 2]),
    Unify([SqlTerm; 2]),
    /// With SQL's operator.
    Compare(&'static str, [SqlTerm; 2]),
    IsBound(SqlTerm),
    IsNumber(SqlTerm),
    Not(Vec<SqlGoal>),
    /// With no branches, it fails.
    Or(Vec<Vec<SqlGoal>>),
    If([Vec<SqlGoal>; 3]),
    /// The function, its query, what it is taken of, and its result.
    Aggregate(Value, Vec<SqlGoal>, [SqlTerm; 2]),
}

impl SqlTerm {
    /// Its variables, at any depth.
    pub fn vars(&self) -> Vec<u32> {
        match self {
            SqlTerm::Var(var) => vec![*var],
            SqlTerm::Const(_) => Vec::new(),
            SqlTerm::Apply(_, args) => args.iter().flat_map(SqlTerm::vars).collect(),
        }
    }
}

impl SqlGoal {
    /// Its variables, at any depth.
    pub fn vars(&self) -> Vec<u32> {
        let (branches, args): (&[Vec<SqlGoal>], &[SqlTerm]) = match self {
            SqlGoal::Fact(_, args) | SqlGoal::Unify(args) | SqlGoal::Compare(_, args) => {
                (&[], args)
            }
            SqlGoal::IsBound(arg) | SqlGoal::IsNumber(arg) => (&[], std::slice::from_ref(arg)),
            SqlGoal::Not(goals) => (std::slice::from_ref(goals), &[]),
            SqlGoal::Or(branches) => (branches, &[]),
            SqlGoal::If(branches) => (branches, &[]),
            SqlGoal::Aggregate(_, goals, args) => (std::slice::from_ref(goals), args),
        };
        let inner = branches.iter().flatten().flat_map(SqlGoal::vars);
        inner.chain(args.iter().flat_map(SqlTerm::vars)).collect()
    }
}

pub fn unwritable(what: impl std::fmt::Display) -> Error {
    Error::Task(format!("the model cannot be written in SQL, because of {what}"))
}

type VariableScope = HashMap<Var, SqlTerm>;

/// Unfolds the literals of one test.
pub struct GoalUnfolder<'a> {
    schema: &'a Schema,
    program: &'a Program,
    /// Whether a number of children is an aggregate, which can leave rows out or share a join.
    aggregates_counts: bool,
    /// The model's variables, under their numbers here.
    numbers: HashMap<u32, u32>,
    variables: u32,
    goals: usize,
}

impl<'a> GoalUnfolder<'a> {
    pub fn new(schema: &'a Schema, program: &'a Program, dialect: Dialect) -> GoalUnfolder<'a> {
        let aggregates_counts = schema.hides_rows() || dialect != Dialect::Sqlite;
        GoalUnfolder {
            schema,
            program,
            aggregates_counts,
            numbers: HashMap::default(),
            variables: 0,
            goals: 0,
        }
    }

    pub fn fresh(&mut self) -> u32 {
        self.variables += 1;
        self.variables
    }

    /// A variable or a constant of the model.
    pub fn arg(&mut self, arg: Arg) -> SqlTerm {
        match arg {
            Arg::Const(value) => SqlTerm::Const(value),
            Arg::Var(var) => {
                let fresh = self.fresh();
                SqlTerm::Var(*self.numbers.entry(var).or_insert(fresh))
            }
        }
    }

    pub fn literal(&mut self, literal: &Literal) -> Result<Vec<SqlGoal>, Error> {
        let (mut heap, mut cells) = (Heap::default(), HashMap::default());
        let goal = literal.put(&mut heap, &mut cells);
        let var = |var| Some((heap.term(cells[&var]).as_var()?, self.arg(Arg::Var(var))));
        let mut scope = literal.vars().filter_map(var).collect();
        self.numbers.retain(|&var, _| var < LOCAL);
        self.body(heap.term(goal), &mut scope, 0)
    }

    fn refuse(&self, term: Term<'_>, why: &str) -> Error {
        unwritable(format!("{}, {why}", brief(self.program, term)))
    }

    fn expression(
        &mut self,
        term: Term<'_>,
        scope: &mut VariableScope,
        level: usize,
    ) -> Result<SqlTerm, Error> {
        match (term.as_var(), term.as_compound()) {
            (Some(var), _) => {
                Ok(scope.entry(var).or_insert_with(|| SqlTerm::Var(self.fresh())).clone())
            }
            _ if let Some(value) = Value::of(term) => Ok(SqlTerm::Const(value)),
            (_, Some(compound)) if level < MOST_LEVELS => {
                let args = compound.args().map(|arg| self.expression(arg, scope, level + 1));
                Ok(SqlTerm::Apply(compound.functor(), args.collect::<Result<_, _>>()?))
            }
            _ => Err(self.refuse(term, "which is too deep")),
        }
    }

    fn body(
        &mut self,
        body: Term<'_>,
        scope: &mut VariableScope,
        level: usize,
    ) -> Result<Vec<SqlGoal>, Error> {
        let mut goals = Vec::new();
        for goal in body.conjuncts() {
            self.goals += 1;
            if self.goals > MOST_GOALS || level > MOST_LEVELS {
                return Err(self.refuse(goal, "which is recursive or too large"));
            }
            goals.extend(self.goal(goal, scope, level + 1)?);
        }
        Ok(goals)
    }

    fn goal(
        &mut self,
        goal: Term<'_>,
        scope: &mut VariableScope,
        level: usize,
    ) -> Result<Vec<SqlGoal>, Error> {
        let predicate = goal.functor().ok_or_else(|| self.refuse(goal, "which is no goal"))?;
        let (name, args) = (predicate.name.as_str(), goal.args().collect::<Vec<_>>());
        let relation = self.schema.relations().find(|it| it.0 == predicate).map(|it| it.1);
        let mut both = |it: &mut Self, [a, b]: [Term<'_>; 2]| -> Result<_, Error> {
            Ok([it.expression(a, scope, 0)?, it.expression(b, scope, 0)?])
        };
        Ok(vec![match (name, &args[..]) {
            (_, &[row, count])
                if let Some(Relation::Count(join)) = relation
                    && self.aggregates_counts =>
            {
                let ([row, count], child) = (both(self, [row, count])?, SqlTerm::Var(self.fresh()));
                let children = self.fact(Relation::Parent(join), [child.clone(), row]);
                SqlGoal::Aggregate(Atom::new("count").into(), children, [child, count])
            }
            _ if self.schema.hidden_facts().any(|it| it == predicate) => {
                return Err(self.refuse(goal, "which reads rows that the example may not see"));
            }
            (_, &[a, b]) if let Some(relation) = relation => {
                let args = both(self, [a, b])?;
                return Ok(self.fact(relation, args));
            }
            ("aggregate", &[function, query, of, result])
                if let Some(function) = Value::of(function) =>
            {
                let args = both(self, [of, result])?;
                SqlGoal::Aggregate(function, self.body(query, scope, level)?, args)
            }
            (DateScale::RULE, &[date, number])
                if let Some(scale) = self.schema.date_scale()
                    && scale != DateScale::Released =>
            {
                let [date, number] = both(self, [date, number])?;
                let value = day_number(&date, scale)
                    .ok_or_else(|| self.refuse(goal, "which needs a date such as 2024-01-31"))?;
                SqlGoal::Unify([number, SqlTerm::Const(value)])
            }
            _ if self.program.is_user_defined(predicate) => {
                return self.call(goal, predicate, scope, level);
            }
            ("true", []) => return Ok(Vec::new()),
            ("fail" | "false", []) => SqlGoal::Or(Vec::new()),
            ("=" | "==" | "is", &[a, b]) => SqlGoal::Unify(both(self, [a, b])?),
            ("\\=" | "\\==", &[a, b]) => SqlGoal::Not(vec![SqlGoal::Unify(both(self, [a, b])?)]),
            (_, &[a, b]) if let Some(operator) = comparison(name) => {
                SqlGoal::Compare(operator, both(self, [a, b])?)
            }
            ("nonvar", &[a]) => SqlGoal::IsBound(self.expression(a, scope, 0)?),
            ("var", &[a]) => SqlGoal::Not(vec![SqlGoal::IsBound(self.expression(a, scope, 0)?)]),
            ("number", &[a]) => SqlGoal::IsNumber(self.expression(a, scope, 0)?),
            ("\\+" | "not", &[inner]) => SqlGoal::Not(self.body(inner, scope, level)?),
            (";", &[a, b]) => match a.matching(Atom::ARROW) {
                Some([test, then]) => {
                    let [test, then, otherwise] =
                        [test, then, b].map(|it| self.body(it, scope, level));
                    SqlGoal::If([test?, then?, otherwise?])
                }
                None => SqlGoal::Or(vec![self.body(a, scope, level)?, self.body(b, scope, level)?]),
            },
            _ => {
                return Err(self.refuse(goal, "which is no column, join, comparison or plain rule"));
            }
        }])
    }

    /// A fact with a variable for each row. One that is named by its key is then compared with that.
    fn fact(&mut self, relation: Relation, mut args: [SqlTerm; 2]) -> Vec<SqlGoal> {
        let rows = if let Relation::Parent(_) = relation { 2 } else { 1 };
        let mut named = Vec::new();
        for arg in args[..rows].iter_mut().filter(|arg| !matches!(arg, SqlTerm::Var(_))) {
            let key = std::mem::replace(arg, SqlTerm::Var(self.fresh()));
            named.push(SqlGoal::Unify([arg.clone(), key]));
        }
        [vec![SqlGoal::Fact(relation, args)], named].concat()
    }

    /// The bodies of a predicate's clauses, with the call's arguments in place.
    fn call(
        &mut self,
        goal: Term<'_>,
        predicate: Functor,
        outer: &mut VariableScope,
        level: usize,
    ) -> Result<Vec<SqlGoal>, Error> {
        let args =
            goal.args().map(|arg| self.expression(arg, outer, 0)).collect::<Result<Vec<_>, _>>()?;
        let mut branches = Vec::new();
        for clause in self.program.clauses(predicate) {
            let ((head, body), mut scope, mut goals) =
                (clause_parts(clause.term()), VariableScope::default(), Vec::new());
            for (parameter, arg) in head.args().zip(args.iter().cloned()) {
                match parameter.as_var().filter(|var| !scope.contains_key(var)) {
                    Some(var) => _ = scope.insert(var, arg),
                    None => goals
                        .push(SqlGoal::Unify([self.expression(parameter, &mut scope, 0)?, arg])),
                }
            }
            goals.extend(self.body(body, &mut scope, level)?);
            branches.push(goals);
        }
        Ok(if branches.len() == 1 { branches.concat() } else { vec![SqlGoal::Or(branches)] })
    }
}

/// What the rule of that name, which an import writes, makes of a constant such as `2024-01-31`.
fn day_number(date: &SqlTerm, scale: DateScale) -> Option<Value> {
    let SqlTerm::Const(date) = date else { return None };
    let [start, day] = date.term().matching(Atom::MINUS)?;
    let [year, month] = start.matching(Atom::MINUS)?;
    let text = format!("{:04}-{:02}-{:02}", year.as_int()?, month.as_int()?, day.as_int()?);
    scale.parse(&text).map(facts::number)
}

fn comparison(name: &str) -> Option<&'static str> {
    let operators =
        [("<", "<"), ("=<", "<="), (">", ">"), (">=", ">="), ("=:=", "="), ("=\\=", "<>")];
    operators.into_iter().find(|it| it.0 == name).map(|it| it.1)
}
