//! Reads Prolog goals as table tests, whichever learner or user wrote them.
//!
//! Goals that say anything else are not read at all, and are left to plain proof.

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    Attribute, Comparison, Condition, Constraint, Hop, Measure, Path, Ramp, Reading, Summary,
    TableTest, Threshold, Window,
};
use crate::cover::Literal;
use crate::cover::node::{AggregateFn, LOCAL, number};
use crate::tables::{Relation, Schema};
use crate::term::{Cell, Functor, Heap, Term, Value};

/// What a conjunction says.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct ParsedGoals {
    /// It holds if all these do.
    pub tests: Vec<TableTest>,
    /// The number that it gives, if one was asked for. It fails where the measure is missing.
    pub value: Option<(Measure, Ramp)>,
}

/// Reads goals about the example in variable 0, which may give a number in the variable `value`.
pub fn parse<'l>(
    schema: &Schema,
    goals: impl Iterator<Item = &'l Literal>,
    value: Option<u32>,
) -> Option<ParsedGoals> {
    let (mut heap, mut vars) = (Heap::default(), HashMap::default());
    let example = heap.var();
    vars.insert(0, example);
    let put = |goal: &Literal| {
        vars.retain(|&var, _| var < LOCAL);
        goal.put(&mut heap, &mut vars)
    };
    let goals = goals.map(put).collect_vec();
    let (relations, outer) = (&schema.relations().collect(), &HashMap::default());
    let mut parser = GoalParser::new(schema, relations, example, outer);
    goals
        .iter()
        .flat_map(|&goal| heap.term(goal).conjuncts())
        .try_for_each(|goal| parser.goal(goal))?;
    let value = match value {
        Some(var) => Some(parser.line(heap.term(*vars.get(&var)?))?),
        None => None,
    };
    if parser.unused.iter().any(|it| matches!(parser.meanings[it], Meaning::Number(..))) {
        return None;
    }
    let limits = parser.meanings.values().filter(|it| matches!(it, Meaning::Limit(..))).count();
    let counts =
        parser.summaries(None)?.into_iter().flat_map(|count| match count.path.0.is_empty() {
            true => count.conditions.into_iter().map(own_test).collect(),
            false => vec![TableTest::exists(count, true)],
        });
    let tests = counts.chain(parser.tests).collect_vec();
    // A limit fails where there are no rows, which only the summary that uses it tells.
    let summaries = tests
        .iter()
        .map(|it| &it.measure)
        .chain(value.iter().map(|it| &it.0))
        .flat_map(Measure::summaries);
    let is_whole = limits <= summaries.filter(|it| matches!(it.window, Window::Last(_))).count();
    is_whole.then_some(ParsedGoals { tests, value })
}

fn own_test(condition: Condition) -> TableTest {
    match condition.constraint {
        Constraint::Compare(comparison, threshold) => TableTest {
            measure: Measure::Of(Summary::own(condition.attribute)),
            comparison,
            threshold,
        },
        _ => TableTest::exists(Summary::count(Path::default(), Window::All, vec![condition]), true),
    }
}

/// What a variable stands for. Rows are given by their places among the parser's.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a conjunction has few variables")]
enum Meaning {
    Row(usize),
    Cell(usize, Reading),
    Number(Measure, Ramp),
    /// The age of the oldest of the last so many rows of a path.
    Limit(Path, u32),
}

const UNCHANGED: Ramp = Ramp::UNCHANGED;

/// A row that a variable ranges over. The first is the example.
struct ParsedRow {
    /// The hops to it from the example, and the row after each of them.
    route: Vec<(Hop, usize)>,
    /// Whether it may be the example itself.
    may_be_example: bool,
    /// The last so many rows of a path, if an age of this row is compared with their limit.
    last: Option<(Reading, Path, u32)>,
}

struct GoalParser<'a> {
    schema: &'a Schema,
    relations: &'a HashMap<Functor, Relation>,
    example: Cell,
    /// The variables of the conjunction that this one is inside.
    outer: &'a HashMap<Cell, Meaning>,
    meanings: HashMap<Cell, Meaning>,
    /// The variables whose values have been read, and not used.
    unused: Vec<Cell>,
    rows: Vec<ParsedRow>,
    conditions: Vec<(usize, Reading, Constraint)>,
    tests: Vec<TableTest>,
}

impl<'a> GoalParser<'a> {
    fn new(
        schema: &'a Schema,
        relations: &'a HashMap<Functor, Relation>,
        example: Cell,
        outer: &'a HashMap<Cell, Meaning>,
    ) -> GoalParser<'a> {
        let (meanings, (unused, conditions, tests)) =
            ([(example, Meaning::Row(0))].into_iter().collect(), Default::default());
        let rows = vec![ParsedRow { route: Vec::new(), may_be_example: false, last: None }];
        GoalParser { schema, relations, example, outer, meanings, unused, rows, conditions, tests }
    }

    fn bind(&mut self, var: Term<'_>, meaning: Meaning) -> Option<()> {
        let is_new = var.as_var().is_some() && !self.outer.contains_key(&var.cell());
        self.unused.push(var.cell());
        (is_new && self.meanings.insert(var.cell(), meaning).is_none()).then_some(())
    }

    /// What a variable stands for, which is thereby used.
    fn take(&mut self, var: Term<'_>) -> Option<Meaning> {
        self.unused.retain(|&it| it != var.cell());
        let limit = || self.outer.get(&var.cell()).filter(|it| matches!(it, Meaning::Limit(..)));
        self.meanings.get(&var.cell()).or_else(limit).cloned()
    }

    fn table(&self, row: usize) -> usize {
        self.rows[row].route.last().map_or(self.schema.target.table, |it| it.0.end(self.schema))
    }

    fn row(&mut self, var: Term<'_>, table: usize) -> Option<usize> {
        let Meaning::Row(row) = self.take(var)? else { return None };
        (self.table(row) == table).then_some(row)
    }

    /// The row that a hop leads to. A row has one parent, and it is the one that led down to it.
    fn follow(&mut self, from: usize, hop: Hop) -> usize {
        let route = &self.rows[from].route;
        if !hop.is_down && route.last().is_some_and(|it| it.0 == Hop { is_down: true, ..hop }) {
            return route.iter().rev().nth(1).map_or(0, |it| it.1);
        }
        let is_same = |it: &ParsedRow| {
            it.route.split_last().is_some_and(|(last, before)| last.0 == hop && before == route)
        };
        self.rows.iter().position(is_same).filter(|_| !hop.is_down).unwrap_or_else(|| {
            let route = [&self.rows[from].route[..], &[(hop, self.rows.len())]].concat();
            let may_be_example = hop.end(self.schema) == self.schema.target.table;
            self.rows.push(ParsedRow { route, may_be_example, last: None });
            self.rows.len() - 1
        })
    }

    fn goal(&mut self, goal: Term<'_>) -> Option<()> {
        let (predicate, args) = (goal.functor()?, goal.args().collect_vec());
        let name = match predicate.name.as_str() {
            "lteq" => "=<",
            "gteq" => ">=",
            name => name,
        };
        match (name, &args[..]) {
            (_, &[row, value]) if let Some(&relation) = self.relations.get(&predicate) => {
                self.fact(relation, row, value)
            }
            (_, &[left, right])
                if let Some(it) = Comparison::ALL.iter().find(|it| it.1 == name) =>
            {
                self.compare(left, it.0, right)
            }
            ("true", []) => Some(()),
            ("\\==", &[row, other]) if other.cell() == self.example => {
                let row = self.row(row, self.schema.target.table).filter(|&row| row > 0)?;
                self.rows[row].may_be_example = false;
                Some(())
            }
            ("\\+" | "not", &[inner]) => {
                let count = self.inner(inner, None)?;
                self.tests.push(TableTest::exists(count, false));
                Some(())
            }
            ("aggregate", &[function, inner, over, result]) => {
                let meaning = self.aggregate(function, inner, over)?;
                self.bind(result, meaning)
            }
            ("is", &[result, expression]) => {
                let meaning = self.expression(expression)?;
                self.bind(result, meaning)
            }
            _ => None,
        }
    }

    fn fact(&mut self, relation: Relation, subject: Term<'_>, value: Term<'_>) -> Option<()> {
        if let Relation::Parent(join) = relation
            && !self.meanings.contains_key(&subject.cell())
        {
            let parent = self.row(value, self.schema.joins[join].parent.table)?;
            let child = self.follow(parent, Hop { join, is_down: true });
            return self.bind(subject, Meaning::Row(child));
        }
        let mut row = self.row(subject, self.schema.subject(relation))?;
        let reading = match relation {
            Relation::Value(_, at) => Reading::Value(at),
            Relation::Age(_, at) => Reading::Age(at),
            Relation::Count(join) if !self.schema.hides_rows() => Reading::Children(join),
            Relation::Count(join) => {
                let hops =
                    self.rows[row].route.iter().map(|it| it.0).chain([Hop { join, is_down: true }]);
                let path = Path(hops.collect());
                // Unlike a count of a path's rows, it fails where there is no parent to count them for.
                self.conditions.push((row, Reading::Key, Constraint::Present));
                let is_plain = path.ascent() + 1 == path.0.len()
                    && path.table(self.schema) != self.schema.target.table;
                let count = Measure::Of(Summary::count(path, Window::All, Vec::new()));
                return self.bind(value, is_plain.then_some(Meaning::Number(count, UNCHANGED))?);
            }
            Relation::Parent(join) => {
                row = self.follow(row, Hop { join, is_down: false });
                Reading::Key
            }
        };
        match (Value::of(value), reading) {
            (Some(constant), Reading::Key | Reading::Value(_)) => {
                self.conditions.push((row, reading, Constraint::Is(constant)));
                Some(())
            }
            (None, Reading::Key) => self.bind(value, Meaning::Row(row)),
            _ => self.bind(value, Meaning::Cell(row, reading)),
        }
    }

    fn is_numeric(&self, row: usize, reading: Reading) -> bool {
        let path = Path(self.rows[row].route.iter().map(|it| it.0).collect());
        !Attribute { depth: path.0.len(), ups: Default::default(), reading }
            .is_category(&path, self.schema)
    }

    fn compare(&mut self, left: Term<'_>, comparison: Comparison, right: Term<'_>) -> Option<()> {
        let threshold =
            Value::of(right).filter(|&it| number(it).is_some_and(f64::is_finite)).map(Threshold);
        match (self.take(left)?, threshold) {
            (Meaning::Cell(row, reading), Some(threshold)) if self.is_numeric(row, reading) => {
                self.conditions.push((row, reading, Constraint::Compare(comparison, threshold)));
            }
            (Meaning::Number(measure, UNCHANGED), Some(threshold)) => {
                self.tests.push(TableTest { measure, comparison, threshold })
            }
            (Meaning::Cell(row, reading), None)
                if comparison == Comparison::AtMost && self.rows[row].last.is_none() =>
            {
                let Meaning::Limit(path, count) = self.take(right)? else { return None };
                self.rows[row].last = Some((reading, path, count));
            }
            _ => return None,
        }
        Some(())
    }

    /// The one summary that a conjunction inside another makes.
    fn inner(&self, goals: Term<'_>, over: Option<Term<'_>>) -> Option<Summary> {
        let mut parser = GoalParser::new(self.schema, self.relations, self.example, &self.meanings);
        goals.conjuncts().into_iter().try_for_each(|goal| parser.goal(goal))?;
        let over = match over.map(|var| parser.take(var)) {
            None => None,
            Some(Some(Meaning::Row(row))) => Some((row, Reading::Key)),
            Some(Some(Meaning::Cell(row, reading))) => Some((row, reading)),
            _ => return None,
        };
        let has_numbers = parser
            .meanings
            .values()
            .any(|it| matches!(it, Meaning::Number(..) | Meaning::Limit(..)));
        parser
            .summaries(over)?
            .into_iter()
            .exactly_one()
            .ok()
            .filter(|_| parser.tests.is_empty() && !has_numbers)
    }

    fn aggregate(
        &mut self,
        function: Term<'_>,
        goals: Term<'_>,
        over: Term<'_>,
    ) -> Option<Meaning> {
        if let Some([count]) = function.matching(crate::atom!("least")) {
            let Summary { path, window, conditions, over, .. } = self.inner(goals, Some(over))?;
            let is_clock =
                window == Window::All && conditions.is_empty() && over == path.clock(self.schema);
            let count = u32::try_from(count.as_int()?).ok().filter(|&it| it > 0 && is_clock)?;
            return Some(Meaning::Limit(path, count));
        }
        let function = AggregateFn::named(function.as_atom()?.as_str())?;
        let summary = Summary {
            function,
            ..self.inner(goals, Some(over).filter(|_| function != AggregateFn::Count))?
        };
        let is_named =
            summary.over.as_ref().is_some_and(|it| it.is_category(&summary.path, self.schema));
        (!is_named || function == AggregateFn::Distinct)
            .then_some(Meaning::Number(Measure::Of(summary), UNCHANGED))
    }

    /// The measure in a variable, with what has been done to it.
    fn line(&mut self, var: Term<'_>) -> Option<(Measure, Ramp)> {
        match self.take(var)? {
            Meaning::Number(measure, ramp) => Some((measure, ramp)),
            Meaning::Cell(row, reading)
                if self.is_numeric(row, reading) && self.first_child(row).is_none() =>
            {
                Some((Measure::Of(Summary::own(self.attribute(row, reading, 0))), UNCHANGED))
            }
            _ => None,
        }
    }

    fn summary(&mut self, var: Term<'_>) -> Option<Summary> {
        let (Measure::Of(summary), UNCHANGED) = self.line(var)? else { return None };
        Some(summary)
    }

    fn expression(&mut self, term: Term<'_>) -> Option<Meaning> {
        let Some([left, right]) = term.args().collect_array() else {
            return self.line(term).map(|(measure, ramp)| Meaning::Number(measure, ramp));
        };
        let (name, constant) = (term.functor()?.name.as_str(), Value::of(right).and_then(number));
        if let Some(constant) = constant {
            let Meaning::Number(measure, ramp) = self.expression(left)? else { return None };
            let ramp = match (name, ramp) {
                ("min", UNCHANGED) => Ramp { high: Some(constant), ..ramp },
                ("max", Ramp { low: None, centre: 0.0, .. }) => {
                    Ramp { low: Some(constant), ..ramp }
                }
                ("-", Ramp { centre: 0.0, .. }) => Ramp { centre: constant, ..ramp },
                _ => return None,
            };
            return Some(Meaning::Number(measure, ramp));
        }
        if let (
            Meaning::Cell(row, Reading::Value(first)),
            Meaning::Cell(other, Reading::Value(second)),
        ) = (self.take(left)?, self.take(right)?)
            && name == "-"
            && row == other
            && [first, second].iter().all(|&at| self.is_numeric(row, Reading::Value(at)))
        {
            return Some(Meaning::Cell(row, Reading::Gap(first, second)));
        }
        let (first, second) = (self.summary(left)?, self.summary(right)?);
        let measure = match name {
            "-" => Measure::Difference(first, second),
            "/" => {
                self.drop_guard(right, &second)?;
                Measure::Ratio(first, second)
            }
            _ => return None,
        };
        Some(Meaning::Number(measure, UNCHANGED))
    }

    /// Takes back the test that a divisor is above 0, which a ratio implies.
    fn drop_guard(&mut self, divisor: Term<'_>, summary: &Summary) -> Option<()> {
        let (comparison, threshold) = (Comparison::Above, Threshold::of(0.0));
        if let Meaning::Cell(row, reading) = self.take(divisor)? {
            return self
                .conditions
                .pop_if(|it| *it == (row, reading, Constraint::Compare(comparison, threshold)))
                .map(drop);
        }
        let guard = TableTest { measure: Measure::Of(summary.clone()), comparison, threshold };
        self.tests.pop_if(|it| *it == guard).map(drop)
    }

    /// The first row on the way to a row that is one of several children.
    fn first_child(&self, row: usize) -> Option<usize> {
        self.rows[row].route.iter().find(|it| it.0.is_down).map(|it| it.1)
    }

    /// A reading of a row, on the path that ends at the row `end`.
    fn attribute(&self, row: usize, reading: Reading, end: usize) -> Attribute {
        let route = &self.rows[row].route;
        let depth = route.iter().zip(&self.rows[end].route).take_while(|(a, b)| a == b).count();
        Attribute { depth, ups: route[depth..].iter().map(|it| it.0.join).collect(), reading }
    }

    /// A count for the example's own conditions, if it has any, and for each set of rows that hang together.
    fn summaries(&mut self, over: Option<(usize, Reading)>) -> Option<Vec<Summary>> {
        let is_used = |row: usize| {
            self.rows.iter().any(|it| it.route.iter().rev().nth(1).is_some_and(|it| it.1 == row))
        };
        for var in &self.unused {
            match self.meanings[var] {
                Meaning::Cell(row, reading) => {
                    self.conditions.push((row, reading, Constraint::Present))
                }
                Meaning::Row(row)
                    if !is_used(row)
                        && self.rows[row].route.last().is_some_and(|it| !it.0.is_down) =>
                {
                    self.conditions.push((row, Reading::Key, Constraint::Present));
                }
                _ => {}
            }
        }
        if self.rows.iter().any(|it| it.may_be_example) {
            return None;
        }
        let groups = (0..self.rows.len()).map(|row| self.first_child(row)).unique();
        let summaries: Vec<Summary> =
            groups.map(|group| self.group(group, over)).collect::<Option<_>>()?;
        let says_nothing =
            |it: &Summary| it.path.0.is_empty() && it.conditions.is_empty() && it.over.is_none();
        Some(summaries.into_iter().filter(|it| !says_nothing(it)).collect())
    }

    /// The count of the rows that hang from one child, which must all be on or above one path.
    fn group(&self, first: Option<usize>, over: Option<(usize, Reading)>) -> Option<Summary> {
        let is_in = |row: usize| self.first_child(row) == first;
        let is_child =
            |&row: &usize| is_in(row) && self.rows[row].route.last().is_some_and(|it| it.0.is_down);
        let children = (0..self.rows.len()).filter(is_child).collect_vec();
        let end = children.last().copied().unwrap_or(0);
        if !children.iter().all(|&row| self.rows[end].route.iter().any(|it| it.1 == row)) {
            return None;
        }
        let path = Path(self.rows[end].route.iter().map(|it| it.0).collect());
        let (clock, mut window, mut conditions) =
            (path.clock(self.schema), Window::All, Vec::new());
        for (row, (reading, own, count)) in
            self.rows.iter().enumerate().filter_map(|(row, it)| Some((row, it.last.as_ref()?)))
        {
            if is_in(row) {
                let is_clock = *own == path
                    && Some(self.attribute(row, *reading, end)) == clock
                    && window == Window::All;
                window = is_clock.then_some(Window::Last(*count))?;
            }
        }
        for &(row, reading, constraint) in
            self.conditions.iter().filter(|it| is_in(it.0) && (it.0, it.1) != (0, Reading::Key))
        {
            let attribute = self.attribute(row, reading, end);
            match constraint {
                Constraint::Compare(Comparison::AtMost, length)
                    if window == Window::All && Some(&attribute) == clock.as_ref() =>
                {
                    window = Window::Within(length);
                }
                _ => conditions.push(Condition { attribute, constraint }),
            }
        }
        let over =
            over.filter(|it| is_in(it.0)).map(|(row, reading)| self.attribute(row, reading, end));
        Some(Summary { over, ..Summary::count(path, window, conditions) })
    }
}
