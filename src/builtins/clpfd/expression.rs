//! Reading comparisons of expressions. Each part that is not linear gets a variable for its value.

use smallvec::{SmallVec, smallvec};

use super::bound::{Bound, MINUS_ONE, ONE, ZERO};
use super::function::{self, Function};
use super::linear::{Linear, Relation, TRUE};
use super::store::{Outcome, Store, require};
use crate::atom;
use crate::engine::Stop;
use crate::engine::arith::{Binary, Comparison, Unary};
use crate::term::{Atom, Cell};

enum Step {
    Read(Cell),
    /// Its arguments have been read.
    Apply(Function, Atom),
}

struct ExpressionReader<'s, 'm> {
    store: &'s mut Store<'m>,
    /// In a reified comparison, the truths that say whether its functions have values. If one has
    /// none, as in a division by 0, the comparison is false.
    conditions: Option<Vec<Cell>>,
}

impl ExpressionReader<'_, '_> {
    fn read(&mut self, expression: Cell) -> Outcome<Linear> {
        let mut steps: SmallVec<[Step; 8]> = smallvec![Step::Read(expression)];
        let mut values = SmallVec::<[Linear; 2]>::new();
        let pop = |values: &mut SmallVec<_>| values.pop().expect("an argument was read");
        while let Some(step) = steps.pop() {
            let term = match step {
                Step::Read(cell) => self.store.m.term(cell),
                Step::Apply(function, name) => {
                    let second = matches!(function, Function::Binary(_)).then(|| pop(&mut values));
                    let value = self.apply(function, name, pop(&mut values), second)?;
                    values.push(value);
                    continue;
                }
            };
            // `#X` and `?(X)` say that X is no expression.
            let marked = term.matching(atom!("#")).or_else(|| term.matching(atom!("?")));
            if marked.is_some() || term.as_var().is_some() || Bound::integer(term).is_some() {
                let operand = marked.map_or(term, |[inner]| inner).cell();
                let constant = self.store.value(operand)?.map(Linear::constant);
                values.push(constant.unwrap_or_else(|| Linear::of([(1, operand)], 0)));
            } else if steps.len() > 2 * self.store.m.heap().len() {
                return Err(Stop::representation_error("acyclic_term").into());
            } else if let Some((function, functor)) = Function::of(term).zip(term.functor()) {
                steps.push(Step::Apply(function, functor.name));
                steps.extend(term.args().rev().map(|arg| Step::Read(arg.cell())));
                self.store.count_step()?;
            } else {
                return Err(Stop::domain_error("clpfd_expression", term).into());
            }
        }
        Ok(pop(&mut values))
    }

    fn apply(
        &mut self,
        function: Function,
        name: Atom,
        x: Linear,
        y: Option<Linear>,
    ) -> Outcome<Linear> {
        if let (Some(a), Some(b)) = (x.as_constant(), y.as_ref().unwrap_or(&x).as_constant()) {
            let value = function.apply(a, b)?;
            match &mut self.conditions {
                Some(conditions) if value.is_none() => conditions.push(Cell::word(0)),
                _ => require(value.is_some())?,
            }
            return Ok(Linear::constant(value.unwrap_or(ZERO)));
        }
        match (function, y) {
            (Function::Unary(Unary::Negate), _) => Ok(x.times(&MINUS_ONE)),
            (Function::Binary(Binary::Add), Some(y)) => Ok(x.plus(y)),
            (Function::Binary(Binary::Subtract), Some(y)) => Ok(x.minus(y)),
            (Function::Binary(Binary::Multiply), Some(ref y))
                if let Some(factor) = y.as_constant() =>
            {
                Ok(x.times(factor))
            }
            (Function::Binary(Binary::Multiply), Some(y)) if let Some(factor) = x.as_constant() => {
                Ok(y.times(factor))
            }
            (_, y) => {
                let args = [x].into_iter().chain(y).map(|sum| sum.into_operand(self.store));
                let args = args.collect::<Outcome<SmallVec<[Cell; 2]>>>()?;
                let is_total = function.is_total(self.store, [args[0], args[args.len() - 1]])?;
                let defined = match &mut self.conditions {
                    Some(conditions) if !is_total => *conditions.push_mut(self.store.boolean()?),
                    _ => TRUE,
                };
                let application = self.store.m.heap_mut().compound(name, &args);
                Ok(Linear::of([(1, function::post(self.store, application, defined)?)], 0))
            }
        }
    }

    /// `abs(X) #\= Y`. If Y is a constant, two disequations say it, and wake far less often.
    fn unequal_distance(&mut self, inner: Cell, other: Cell) -> Outcome {
        let (inner, other) = (self.read(inner)?, self.read(other)?);
        let differences = match other.as_constant().map(Bound::signum) {
            Some(-1) => vec![],
            Some(_) => vec![inner.clone().minus(other.clone()), inner.plus(other)],
            None => {
                vec![
                    self.apply(Function::Unary(Unary::Abs), atom!("abs"), inner, None)?
                        .minus(other),
                ]
            }
        };
        differences.into_iter().try_for_each(|it| it.post(self.store, Relation::Unequal, TRUE))
    }
}

/// Makes `truth` 1 if two expressions compare in this way, and otherwise 0.
pub fn compare(
    store: &mut Store<'_>,
    comparison: Comparison,
    sides: [Cell; 2],
    truth: Cell,
) -> Outcome {
    let must_hold = store.truth(truth)? == Some(true);
    let mut reader = ExpressionReader { store, conditions: (!must_hold).then(Vec::new) };
    if must_hold && comparison == Comparison::Unequal {
        for (side, other) in [(sides[0], sides[1]), (sides[1], sides[0])] {
            if let Some([inner]) = reader.store.m.term(side).matching(atom!("abs")) {
                return reader.unequal_distance(inner.cell(), other);
            }
        }
    }
    let (left, right) = (reader.read(sides[0])?, reader.read(sides[1])?);
    let (sum, relation) = match comparison {
        Comparison::Equal => (left.minus(right), Relation::Equal),
        Comparison::Unequal => (left.minus(right), Relation::Unequal),
        Comparison::AtMost => (left.minus(right), Relation::AtMost),
        Comparison::AtLeast => (right.minus(left), Relation::AtMost),
        Comparison::Less => (left.minus(right).plus(Linear::constant(ONE)), Relation::AtMost),
        Comparison::Greater => (right.minus(left).plus(Linear::constant(ONE)), Relation::AtMost),
    };
    let Some(mut conditions) = reader.conditions.filter(|it| !it.is_empty()) else {
        return sum.post(store, relation, truth);
    };
    let holds = *conditions.push_mut(store.boolean()?);
    sum.post(store, relation, holds)?;
    let missing = Linear::of(conditions.iter().map(|&it| (-1, it)), conditions.len() as i64);
    missing.post(store, Relation::AtMost, truth)
}
