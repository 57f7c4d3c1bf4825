//! Linear constraints, which may be reified (Harvey and Schimpf 2002).
//!
//! They narrow bounds. An equation of two variables with unit coefficients also passes on holes.

use indexmap::IndexMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::bound::{Bound, MINUS_ONE, ONE, ZERO};
use super::domain::Interval;
use super::propagator::{Kind, Status};
use super::store::{Event, Failure, Outcome, Store, items, require, written_bound};
use crate::atom;
use crate::engine::Stop;
use crate::term::{Atom, Cell, Heap};

/// How a sum compares with 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    AtMost,
}

/// The truth of a constraint that must hold.
pub const TRUE: Cell = Cell::word(1);

/// In a longer sum, variables that have been unified are not looked for again after it is posted.
const MOST_MERGED: usize = 8;

/// A constant plus variables, each times its coefficient.
#[derive(Clone)]
pub struct Linear {
    terms: SmallVec<[(Bound, Cell); 4]>,
    constant: Bound,
}

impl Linear {
    pub fn constant(constant: Bound) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }

    /// The sum of operands, each times its coefficient, and a constant.
    pub fn of(terms: impl IntoIterator<Item = (i64, Cell)>, constant: i64) -> Linear {
        let terms = terms.into_iter().map(|(factor, var)| (Bound::Small(factor), var)).collect();
        Linear { terms, constant: Bound::Small(constant) }
    }

    pub fn as_constant(&self) -> Option<&Bound> {
        self.terms.is_empty().then_some(&self.constant)
    }

    pub fn plus(mut self, mut other: Linear) -> Linear {
        // Adding the shorter to the longer keeps a sum that nests to the right linear in time.
        if other.terms.len() > self.terms.len() + MOST_MERGED {
            std::mem::swap(&mut self, &mut other);
        }
        self.terms.append(&mut other.terms);
        Linear { constant: &self.constant + &other.constant, ..self }
    }

    pub fn times(mut self, factor: &Bound) -> Linear {
        self.terms.iter_mut().for_each(|term| term.0 = &term.0 * factor);
        Linear { constant: &self.constant * factor, ..self }
    }

    pub fn minus(self, other: Linear) -> Linear {
        self.plus(other.times(&MINUS_ONE))
    }

    /// An operand that equals the sum.
    pub fn into_operand(self, store: &mut Store<'_>) -> Outcome<Cell> {
        match (&self.terms[..], &self.constant) {
            ([], constant) => Ok(store.put(constant)),
            (&[(Bound::Small(1), var)], Bound::Small(0)) => Ok(var),
            _ => {
                let var = store.m.heap_mut().var();
                self.plus(Linear::of([(-1, var)], 0)).post(store, Relation::Equal, TRUE)?;
                Ok(var)
            }
        }
    }

    /// Adds an operand times a coefficient. An integer joins the constant.
    #[inline]
    fn add(&mut self, store: &Store<'_>, factor: Bound, operand: Cell) -> Result<(), Stop> {
        let operand = store.m.term(operand).cell();
        if let Some(value) = store.value(operand)? {
            self.constant = &self.constant + &(&factor * &value);
        } else if let Some(at) = self.terms.iter().take(MOST_MERGED).position(|it| it.1 == operand)
        {
            self.terms[at].0 = &self.terms[at].0 + &factor;
            self.terms.retain(|term| term.0 != ZERO);
        } else if factor != ZERO {
            self.terms.push((factor, operand));
        }
        Ok(())
    }

    /// The same sum, with one term for each unbound variable.
    fn simplified(mut self, store: &Store<'_>) -> Result<Linear, Stop> {
        if self.terms.len() > MOST_MERGED {
            let mut merged = IndexMap::<Cell, Bound, foldhash::fast::RandomState>::default();
            for (factor, operand) in self.terms {
                let total = merged.entry(store.m.term(operand).cell()).or_insert(ZERO);
                *total = &*total + &factor;
            }
            self.terms = merged.into_iter().map(|(operand, factor)| (factor, operand)).collect();
        }
        let mut sum = Linear::constant(self.constant);
        self.terms.into_iter().try_for_each(|(factor, operand)| sum.add(store, factor, operand))?;
        Ok(sum)
    }

    /// Reads a list of coefficients and operands in turn, and a constant.
    fn read(store: &Store<'_>, terms: Cell, constant: Cell) -> Result<Linear, Stop> {
        let mut sum = Linear::constant(written_bound(store.m.term(constant)));
        for (factor, operand) in items(store.m.term(terms)).tuples() {
            sum.add(store, written_bound(factor), operand.cell())?;
        }
        Ok(sum)
    }

    /// Makes `truth` 1 if the sum is in this relation to 0, and otherwise 0.
    pub fn post(self, store: &mut Store<'_>, relation: Relation, truth: Cell) -> Outcome {
        let sum = self.simplified(store)?;
        if relation != Relation::AtMost && !sum.has_integer_root() {
            return store.fix_truth(truth, relation == Relation::Unequal);
        }
        let is_settled = sum.terms.len() < 2 || relation == Relation::Equal && sum.is_difference();
        if is_settled && sum.clone().narrow(store, relation, truth)? == Status::Entailed {
            return Ok(());
        }
        let event = match (relation, store.truth(truth)?) {
            (Relation::Unequal, Some(true)) | (Relation::Equal, Some(false)) => Event::Value,
            (Relation::Equal | Relation::Unequal, _) if sum.terms.len() <= 3 => Event::Domain,
            _ => Event::Bounds,
        };
        let heap = store.m.heap_mut();
        let terms: SmallVec<[Cell; 8]> =
            sum.terms.iter().flat_map(|(factor, var)| [factor.put(heap), *var]).collect();
        let args = [heap.list(&terms), sum.constant.put(heap), truth];
        let watched: SmallVec<[Cell; 8]> = sum.terms.iter().map(|it| it.1).chain([truth]).collect();
        store.post(Kind::Linear(relation), args, event, &watched)
    }

    /// Whether the coefficients' greatest common divisor divides the constant.
    fn has_integer_root(&self) -> bool {
        let mut divisor = ZERO;
        for (factor, _) in &self.terms {
            let mut other = factor.abs();
            while other != ZERO && divisor != ONE {
                (other, divisor) = (divisor.modulo(&other), other);
            }
        }
        divisor <= ONE || self.constant.div_exact(&divisor).is_some()
    }

    /// Whether it is one variable minus another.
    fn is_difference(&self) -> bool {
        self.constant == ZERO && matches!(&self.terms[..], [(a, _), (b, _)] if *a == -b)
    }

    /// The constraint that says whether this one holds.
    fn with_truth(self, relation: Relation, holds: bool) -> (Linear, Relation) {
        match relation {
            _ if holds => (self, relation),
            Relation::Equal => (self, Relation::Unequal),
            Relation::Unequal => (self, Relation::Equal),
            Relation::AtMost => (Linear::constant(ONE).minus(self), Relation::AtMost),
        }
    }

    fn narrow(self, store: &mut Store<'_>, relation: Relation, truth: Cell) -> Outcome<Status> {
        let Some(holds) = store.truth(truth)? else {
            let Some(holds) = self.decide(store, relation)? else { return Ok(Status::Open) };
            return store.fix_truth(truth, holds).map(|()| Status::Entailed);
        };
        let (sum, relation) = self.with_truth(relation, holds);
        match (relation, &sum.terms[..]) {
            (_, []) => require(sum.decide(store, relation)? == Some(true))?,
            (Relation::Unequal, &[(_, var)]) => {
                sum.root().into_iter().try_for_each(|root| store.remove(var, &root))?
            }
            (Relation::Unequal, _) => return Ok(Status::Open),
            (Relation::Equal, &[(_, var)]) => {
                store.fix(var, &sum.root().ok_or(Failure::Inconsistent)?)?
            }
            (Relation::Equal, &[(_, x), (_, y)]) if sum.is_difference() => store.equate(x, y)?,
            (Relation::Equal, [x, y]) if x.0.abs() == ONE && y.0.abs() == ONE => {
                for ((a, x), (b, y)) in [(x, y), (y, x)] {
                    let allowed = store.domain(*y)?.moved(&-&(a * b), &-&(a * &sum.constant));
                    store.restrict(*x, &allowed)?;
                }
                return Ok(Status::Open);
            }
            (Relation::Equal, _) => {
                sum.keep_at_most_zero(store)?;
                sum.times(&MINUS_ONE).keep_at_most_zero(store)?;
                return Ok(Status::Open);
            }
            (Relation::AtMost, _) => {
                sum.keep_at_most_zero(store)?;
                return Ok(Status::entailed_if(sum.range(store)?.max <= ZERO));
            }
        }
        Ok(Status::Entailed)
    }

    /// The integer at which a sum of one variable is 0.
    fn root(&self) -> Option<Bound> {
        (-&self.constant).div_exact(&self.terms[0].0)
    }

    fn range(&self, store: &Store<'_>) -> Result<Interval, Stop> {
        self.terms
            .iter()
            .try_fold(Interval::point(self.constant.clone()), |range, (factor, var)| {
                Ok(range.plus(&store.bounds(*var)?.scaled(factor)))
            })
    }

    /// Whether the relation holds, if the domains settle that.
    fn decide(&self, store: &Store<'_>, relation: Relation) -> Result<Option<bool>, Stop> {
        let range = self.range(store)?;
        if relation == Relation::AtMost {
            return Ok((range.max <= ZERO || range.min > ZERO).then(|| range.max <= ZERO));
        }
        let may_be_zero = match self.terms[..] {
            [(_, var)] => self.root().map_or(Ok(false), |root| store.contains(var, &root))?,
            _ => range.contains(&ZERO),
        };
        let is_settled = self.terms.is_empty() || !may_be_zero;
        Ok(is_settled.then_some(may_be_zero == (relation == Relation::Equal)))
    }

    /// Bounds each term by the least that the others can add up to.
    fn keep_at_most_zero(&self, store: &mut Store<'_>) -> Outcome {
        let mut ranges = SmallVec::<[Interval; 8]>::new();
        let (mut least, mut unbounded) = (self.constant.clone(), 0);
        for (factor, var) in &self.terms {
            let range = store.bounds(*var)?.scaled(factor);
            if range.min.is_finite() {
                least = &least + &range.min
            } else {
                unbounded += 1
            }
            ranges.push(range);
        }
        for ((factor, var), range) in self.terms.iter().zip(ranges) {
            let most = match (unbounded, range.min.is_finite()) {
                (0, _) => &range.min - &least,
                (1, false) => -&least,
                _ => continue,
            };
            if range.max > most {
                let allowed = match factor.signum() {
                    1 => Interval::at_most(most.div_floor(factor)),
                    _ => Interval::at_least(most.div_ceil(factor)),
                };
                store.restrict_bounds(*var, allowed)?;
            }
        }
        Ok(())
    }

    /// The sum of the terms and the constant whose signs are this one, without their signs.
    fn side(&self, heap: &mut Heap, sign: i64) -> Cell {
        let mut parts = Vec::new();
        for (factor, var) in self.terms.iter().filter(|term| term.0.signum() == sign) {
            let product = [factor.abs().put(heap), *var];
            parts.push(if factor.abs() == ONE {
                *var
            } else {
                heap.compound(Atom::STAR, &product)
            });
        }
        parts.extend((self.constant.signum() == sign).then(|| self.constant.abs().put(heap)));
        let sum = parts.into_iter().reduce(|sum, part| heap.compound(Atom::PLUS, &[sum, part]));
        sum.unwrap_or(Cell::word(0))
    }
}

/// The arguments are the coefficients and operands in turn, the constant, and the truth.
pub fn propagate(store: &mut Store<'_>, relation: Relation, args: [Cell; 3]) -> Outcome<Status> {
    Linear::read(store, args[0], args[1])?.narrow(store, relation, args[2])
}

pub fn goal(store: &mut Store<'_>, relation: Relation, args: [Cell; 3]) -> Result<Cell, Stop> {
    let truth = store.truth(args[2])?;
    let (mut sum, relation) =
        Linear::read(store, args[0], args[1])?.with_truth(relation, truth != Some(false));
    let name = match relation {
        Relation::Equal => atom!("#="),
        Relation::Unequal => atom!("#\\="),
        Relation::AtMost if sum.constant == ONE => {
            sum.constant = ZERO;
            atom!("#<")
        }
        Relation::AtMost => atom!("#=<"),
    };
    let heap = store.m.heap_mut();
    let sides = [sum.side(heap, 1), sum.side(heap, -1)];
    let goal = heap.compound(name, &sides);
    Ok(if truth.is_some() { goal } else { heap.compound(atom!("#<==>"), &[goal, args[2]]) })
}
