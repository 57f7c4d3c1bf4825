//! Measures and tests as Prolog goals.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{
    Attribute, Comparison, Condition, Constraint, Hop, Measure, Path, Ramp, Reading, Summary,
    TableTest, Threshold, Window,
};
use crate::cover::Literal;
use crate::cover::node::{AggregateFn, Goals, LOCAL};
use crate::tables::{Relation, Schema};
use crate::term::{Atom, Cell, Heap};

/// Writes a conjunction about the example, which is variable 0.
pub struct GoalBuilder<'a> {
    schema: &'a Schema,
    heap: Heap,
    example: Cell,
    numbers: HashMap<Cell, u32>,
    /// The next variable that is free.
    next: &'a mut u32,
    /// The variables of the aggregate or the negation that is being written, if one is.
    locals: Option<u32>,
    goals: Vec<Cell>,
}

/// The variables of the rows and the cells that a conjunction has read so far.
#[derive(Default)]
struct RowScope {
    path: Path,
    rows: HashMap<(usize, SmallVec<[usize; 2]>), Cell>,
    cells: HashMap<Attribute, Cell>,
}

impl<'a> GoalBuilder<'a> {
    /// An empty conjunction, whose variables are numbered from `next` on.
    pub fn new(schema: &'a Schema, next: &'a mut u32) -> GoalBuilder<'a> {
        let mut heap = Heap::default();
        let example = heap.var();
        let numbers = [(example, 0)].into_iter().collect();
        GoalBuilder { schema, heap, example, numbers, next, locals: None, goals: Vec::new() }
    }

    /// The goals so far.
    pub fn finish(self) -> Goals {
        let literal =
            |&goal: &Cell| Literal::of(self.heap.term(goal), |var| self.numbers[&var.cell()]);
        self.goals.iter().map(|goal| literal(goal).expect("it is callable").into()).collect()
    }

    /// Adds a test.
    pub fn test(&mut self, test: &TableTest) {
        match test.as_existence() {
            Some((count, is_wanted)) => {
                let limit = self.limit(count);
                if is_wanted {
                    self.rows(count, limit);
                } else {
                    let (none, ()) = self.enclosed(|it| _ = it.rows(count, limit));
                    self.add("\\+", &[none]);
                }
            }
            None => {
                let value = self.value(&test.measure);
                self.compare(value, test.comparison, test.threshold);
            }
        }
    }

    /// Adds the goals that give a measure, and gives the number of its variable.
    pub fn measure(&mut self, measure: &Measure) -> u32 {
        let value = self.value(measure);
        self.numbers[&value]
    }

    /// Adds the goal that takes a variable through a ramp, and gives the number of its result.
    pub fn ramp(ramp: &Ramp, of: u32, result: u32) -> Literal {
        let mut heap = Heap::default();
        let [var, given] = [heap.var(), heap.var()];
        let mut value = var;
        let centre = Some(ramp.centre).filter(|&it| it != 0.0);
        for (name, number) in [("min", ramp.high), ("max", ramp.low), ("-", centre)] {
            let Some(number) = number.map(|it| heap.value(Threshold::of(it).0)) else { continue };
            value = heap.compound(Atom::new(name), &[value, number]);
        }
        let goal = heap.compound(Atom::new("is"), &[given, value]);
        Literal::of(heap.term(goal), |it| if it.cell() == var { of } else { result })
            .expect("it is callable")
    }

    fn var(&mut self) -> Cell {
        let (counter, first) = self.locals.as_mut().map_or((&mut *self.next, 0), |it| (it, LOCAL));
        let var = self.heap.var();
        self.numbers.insert(var, first + std::mem::replace(counter, *counter + 1));
        var
    }

    fn add(&mut self, name: &str, args: &[Cell]) {
        self.goals.push(self.heap.compound(Atom::new(name), args));
    }

    fn relate(&mut self, relation: Relation, args: [Cell; 2]) {
        self.add(self.schema.predicate(relation).expect("the relation is used").as_str(), &args);
    }

    fn compare(&mut self, value: Cell, comparison: Comparison, threshold: Threshold) {
        let threshold = self.heap.value(threshold.0);
        self.add(comparison.symbol(), &[value, threshold]);
    }

    fn computed(&mut self, operator: &str, operands: [Cell; 2]) -> Cell {
        let args = [self.var(), self.heap.compound(Atom::new(operator), &operands)];
        self.add("is", &args);
        args[0]
    }

    /// The conjunction that `write` makes, with variables of its own.
    fn enclosed<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Cell, T) {
        let before = self.goals.len();
        self.locals = Some(0);
        let written = write(self);
        self.locals = None;
        let goals = self.goals.drain(before..).collect_vec();
        (self.heap.conjunction(&goals), written)
    }

    fn value(&mut self, measure: &Measure) -> Cell {
        let values = measure.summaries().into_iter().map(|it| self.summary(it)).collect_vec();
        match measure {
            Measure::Of(_) => values[0],
            Measure::Ratio(..) => {
                self.compare(values[1], Comparison::Above, Threshold::of(0.0));
                self.computed("/", [values[0], values[1]])
            }
            Measure::Difference(..) => self.computed("-", [values[0], values[1]]),
        }
    }

    fn summary(&mut self, summary: &Summary) -> Cell {
        if let Some(attribute) = summary.as_own() {
            return self.cell(&mut RowScope::default(), attribute);
        }
        let (limit, function) = (self.limit(summary), Atom::new(summary.function.name()).into());
        self.aggregate(function, summary, limit)
    }

    fn aggregate(&mut self, function: Cell, summary: &Summary, limit: Option<Cell>) -> Cell {
        let (rows, over) = self.enclosed(|it| it.rows(summary, limit));
        let args = [function, rows, over.unwrap_or_else(|| self.heap.int(1)), self.var()];
        self.add("aggregate", &args);
        args[3]
    }

    /// The greatest age in a summary's window.
    fn limit(&mut self, summary: &Summary) -> Option<Cell> {
        match summary.window {
            Window::All => None,
            Window::Within(length) => Some(self.heap.value(length.0)),
            Window::Last(count) => {
                let all = Summary::count(summary.path.clone(), Window::All, Vec::new());
                let ages = Summary {
                    function: AggregateFn::Min,
                    over: summary.path.clock(self.schema),
                    ..all
                };
                let count = self.heap.int(count.into());
                let function = self.heap.compound(Atom::new("least"), &[count]);
                Some(self.aggregate(function, &ages, None))
            }
        }
    }

    /// Adds the goals that give each row of a summary in turn, and gives what is summed up of it.
    fn rows(&mut self, summary: &Summary, limit: Option<Cell>) -> Option<Cell> {
        let scope = &mut RowScope { path: summary.path.clone(), ..RowScope::default() };
        self.row(scope, summary.path.0.len(), &[]);
        if let Some((clock, limit)) = summary.path.clock(self.schema).zip(limit) {
            let age = self.cell(scope, &clock);
            self.add("=<", &[age, limit]);
        }
        summary.conditions.iter().for_each(|condition| self.condition(scope, condition));
        summary.over.as_ref().map(|attribute| self.cell(scope, attribute))
    }

    fn row(&mut self, scope: &mut RowScope, depth: usize, ups: &[usize]) -> Cell {
        if let Some(&row) = scope.rows.get(&(depth, ups.into())) {
            return row;
        }
        let (from, hop) = match (ups, depth) {
            ([], 0) => return self.example,
            ([], _) => (self.row(scope, depth - 1, &[]), scope.path.0[depth - 1]),
            (&[ref before @ .., join], _) => {
                (self.row(scope, depth, before), Hop { join, is_down: false })
            }
        };
        let to = self.var();
        self.relate(Relation::Parent(hop.join), if hop.is_down { [to, from] } else { [from, to] });
        if hop.end(self.schema) == self.schema.target.table {
            self.add("\\==", &[to, self.example]);
        }
        scope.rows.insert((depth, ups.into()), to);
        to
    }

    fn cell(&mut self, scope: &mut RowScope, attribute: &Attribute) -> Cell {
        if let Some(&cell) = scope.cells.get(attribute) {
            return cell;
        }
        let (row, table) = (
            self.row(scope, attribute.depth, &attribute.ups),
            attribute.table(&scope.path, self.schema),
        );
        let mut read = |relation| {
            let value = self.var();
            self.relate(relation, [row, value]);
            value
        };
        let cell = match attribute.reading {
            Reading::Value(at) => read(Relation::Value(table, at)),
            Reading::Age(at) => read(Relation::Age(table, at)),
            Reading::Children(join) => read(Relation::Count(join)),
            Reading::Gap(first, second) => {
                let dates = [first, second].map(|at| read(Relation::Value(table, at)));
                self.computed("-", dates)
            }
            Reading::Key => row,
        };
        scope.cells.insert(attribute.clone(), cell);
        cell
    }

    fn condition(&mut self, scope: &mut RowScope, Condition { attribute, constraint }: &Condition) {
        let (depth, table) = (attribute.depth, attribute.table(&scope.path, self.schema));
        match (*constraint, attribute.reading, &attribute.ups[..]) {
            (Constraint::Is(key), Reading::Key, &[ref before @ .., join]) => {
                let args = [self.row(scope, depth, before), self.heap.value(key)];
                self.relate(Relation::Parent(join), args);
            }
            (Constraint::Is(name), Reading::Value(at), ups) => {
                let args = [self.row(scope, depth, ups), self.heap.value(name)];
                self.relate(Relation::Value(table, at), args);
            }
            (Constraint::Is(_), ..) => {
                unreachable!("only a column or a parent is tested for equality")
            }
            (Constraint::Present, ..) => _ = self.cell(scope, attribute),
            (Constraint::Compare(comparison, threshold), ..) => {
                let value = self.cell(scope, attribute);
                self.compare(value, comparison, threshold);
            }
        }
    }
}
