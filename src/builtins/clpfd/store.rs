//! The domains of variables, and the queue of propagators that narrowing them wakes.
//!
//! All that lasts is in terms on the heap, so backtracking, copying and garbage collection need no
//! help. A variable's attribute is `fd(Min, Max, Gaps, OnValue, OnBounds, OnDomain)`. `Gaps` lists the
//! ends of its intervals between `Min` and `Max`, and the others list the propagators for each event.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::bound::Bound;
use super::domain::{Domain, Interval};
use super::propagator::{Kind, Propagator, Status};
use crate::atom;
use crate::engine::{Machine, Stop};
use crate::term::{Atom, Cell, Term};

/// Why propagation cannot go on.
pub enum Failure {
    /// The constraints have no solution.
    Inconsistent,
    Stopped(Stop),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::Stopped(stop)
    }
}

pub type Outcome<T = ()> = Result<T, Failure>;

pub fn require(holds: bool) -> Outcome {
    if holds { Ok(()) } else { Err(Failure::Inconsistent) }
}

/// A change to a domain, numbered by the argument that lists its propagators. Each implies the later.
#[derive(Clone, Copy)]
pub enum Event {
    Value = 3,
    Bounds = 4,
    Domain = 5,
}

/// How often an infinite domain wakes its propagators in one propagation. Without a limit,
/// `X #> Y, Y #> X, X #> 0` would raise the bounds for ever.
const MOST_INFINITE_WAKES: u32 = 16;

/// The name of the solver's attribute.
#[inline]
pub fn attribute() -> Atom {
    atom!("clpfd")
}

/// The items of a list that the solver made.
#[inline]
pub fn items(mut list: Term<'_>) -> impl Iterator<Item = Term<'_>> {
    std::iter::from_fn(move || {
        let [item, rest] = list.matching(Atom::DOT)?;
        list = rest;
        Some(item)
    })
}

/// A bound that the solver wrote.
#[inline]
pub fn written_bound(term: Term<'_>) -> Bound {
    Bound::read(term).expect("only the solver writes its terms")
}

#[inline]
fn field(m: &Machine, state: Cell, index: usize) -> Term<'_> {
    m.term(state).as_compound().expect("it is an fd/6").arg(index)
}

/// The ends of the intervals of the domain in an attribute.
fn ends(m: &Machine, state: Cell) -> impl Iterator<Item = Bound> {
    let [min, max, gaps] = [0, 1, 2].map(|index| field(m, state, index));
    [min].into_iter().chain(items(gaps)).chain([max]).map(written_bound)
}

/// The propagators in an attribute that an event wakes, unless they are entailed.
fn watchers(m: &Machine, state: Cell, event: Event) -> impl Iterator<Item = Propagator> {
    let lists = (event as usize..=Event::Domain as usize).map(move |index| field(m, state, index));
    lists.flat_map(items).filter_map(Propagator::read)
}

#[derive(Default)]
struct Queue {
    /// The cheap propagators, and then those that wait until no cheap one does.
    waiting: [VecDeque<Cell>; 2],
    members: HashSet<Cell>,
}

impl Queue {
    fn push(&mut self, propagator: Propagator) {
        if self.members.insert(propagator.cell) {
            self.waiting[usize::from(propagator.kind.is_costly())].push_back(propagator.cell);
        }
    }

    fn pop(&mut self) -> Option<Cell> {
        let next = self.waiting.iter_mut().find_map(VecDeque::pop_front)?;
        self.members.remove(&next);
        Some(next)
    }
}

/// The solver's view of a machine, during one builtin or one binding.
///
/// An *operand* is an integer or a variable. Any other term in its place is a type error.
pub struct Store<'m> {
    pub m: &'m mut Machine,
    queue: Queue,
    infinite_wakes: HashMap<Cell, u32>,
}

impl Store<'_> {
    /// Does some work and propagates it, and says whether the constraints can still hold.
    pub fn run(
        m: &mut Machine,
        work: impl FnOnce(&mut Store<'_>) -> Outcome,
    ) -> Result<bool, Stop> {
        let mut store = Store { m, queue: Queue::default(), infinite_wakes: HashMap::default() };
        match work(&mut store).and_then(|()| store.propagate()) {
            Ok(()) => Ok(true),
            Err(Failure::Inconsistent) => Ok(false),
            Err(Failure::Stopped(stop)) => Err(stop),
        }
    }

    /// Runs propagators until none is waiting.
    pub fn propagate(&mut self) -> Outcome {
        while let Some(cell) = self.queue.pop() {
            let Some(propagator) = Propagator::read(self.m.term(cell)) else { continue };
            self.count_step()?;
            if propagator.run(self)? == Status::Entailed {
                propagator.retire(self.m);
            }
        }
        Ok(())
    }

    /// Counts an inference. The heap is not collected while the solver runs, so its size is checked too.
    pub fn count_step(&mut self) -> Result<(), Stop> {
        self.m.make_room(self.m.stack_bytes() / size_of::<Cell>())?;
        self.m.tick()
    }

    pub fn put(&mut self, bound: &Bound) -> Cell {
        bound.put(self.m.heap_mut())
    }

    /// The value of an operand, unless it is a variable.
    #[inline]
    pub fn value(&self, operand: Cell) -> Result<Option<Bound>, Stop> {
        let term = self.m.term(operand);
        if term.as_var().is_some() {
            return Ok(None);
        }
        Bound::integer(term).map(Some).ok_or_else(|| Stop::type_error("integer", term))
    }

    #[inline]
    fn state(&self, operand: Cell) -> Option<Cell> {
        self.m.term(operand).attribute(attribute())
    }

    /// The attribute of a variable, which is given one if it has none.
    pub fn constrain(&mut self, var: Cell) -> Cell {
        self.state(var).unwrap_or_else(|| {
            let (min, max, none) = (self.put(&Bound::Inf), self.put(&Bound::Sup), Cell::NIL);
            let state =
                self.m.heap_mut().compound(atom!("fd"), &[min, max, none, none, none, none]);
            self.m.put_attribute(var, attribute(), state);
            state
        })
    }

    #[inline]
    pub fn bounds(&self, operand: Cell) -> Result<Interval, Stop> {
        let Some(state) = self.state(operand) else {
            return Ok(self.value(operand)?.map_or(Interval::ALL, Interval::point));
        };
        let end = |index| written_bound(field(self.m, state, index));
        Ok(Interval::new(end(0), end(1)))
    }

    pub fn domain(&self, operand: Cell) -> Result<Domain, Stop> {
        match self.state(operand) {
            Some(state) => Ok(Domain::from_ends(ends(self.m, state))),
            None => self.bounds(operand).map(Domain::from),
        }
    }

    pub fn contains(&self, operand: Cell, value: &Bound) -> Result<bool, Stop> {
        match self.state(operand) {
            Some(state) => Ok(self.allows(state, value)),
            None => Ok(self.bounds(operand)?.contains(value)),
        }
    }

    fn allows(&self, state: Cell, value: &Bound) -> bool {
        let reached = ends(self.m, state).enumerate().find(|(_, end)| end >= value);
        reached.is_some_and(|(at, end)| at % 2 == 1 || end == *value)
    }

    /// The propagators of a variable that are not entailed.
    pub fn propagators(&self, var: Cell) -> impl Iterator<Item = Propagator> {
        self.state(var).into_iter().flat_map(|state| watchers(self.m, state, Event::Value))
    }

    /// Takes from an operand's domain what is not in this one.
    pub fn restrict(&mut self, operand: Cell, allowed: &Domain) -> Outcome {
        let old = self.domain(operand)?;
        let new = old.intersection(allowed);
        if new == old {
            return Ok(());
        }
        let hull = new.hull().ok_or(Failure::Inconsistent)?;
        if let Some(value) = hull.value() {
            self.bind(operand, value);
            return Ok(());
        }
        let state = self.constrain(operand);
        let ends = new.intervals().iter().flat_map(|it| [&it.min, &it.max]);
        let ends: SmallVec<[Cell; 16]> = ends.map(|end| self.put(end)).collect();
        let gaps = self.m.heap_mut().list(&ends[1..ends.len() - 1]);
        for (index, cell) in [ends[0], ends[ends.len() - 1], gaps].into_iter().enumerate() {
            if field(self.m, state, index).cell() != cell {
                self.m.set_arg(state, index, cell, false);
            }
        }
        if hull.min.is_finite() && hull.max.is_finite() || self.may_wake_infinite(state) {
            self.wake(state, if Some(hull) == old.hull() { Event::Domain } else { Event::Bounds });
        }
        Ok(())
    }

    fn may_wake_infinite(&mut self, state: Cell) -> bool {
        let wakes = self.infinite_wakes.entry(state).or_default();
        *wakes += 1;
        *wakes <= MOST_INFINITE_WAKES
    }

    pub fn restrict_bounds(&mut self, operand: Cell, allowed: Interval) -> Outcome {
        let old = self.bounds(operand)?;
        if allowed.min <= old.min && old.max <= allowed.max {
            return Ok(());
        }
        self.restrict(operand, &allowed.into())
    }

    pub fn remove(&mut self, operand: Cell, value: &Bound) -> Outcome {
        if !self.contains(operand, value)? {
            return Ok(());
        }
        self.restrict(operand, &Domain::from(Interval::point(value.clone())).complement())
    }

    pub fn fix(&mut self, operand: Cell, value: &Bound) -> Outcome {
        require(self.contains(operand, value)?)?;
        if self.m.term(operand).as_var().is_some() {
            self.bind(operand, value);
        }
        Ok(())
    }

    pub fn fix_truth(&mut self, truth: Cell, holds: bool) -> Outcome {
        self.fix(truth, &Bound::Small(holds.into()))
    }

    /// Whether the operand that reifies a constraint says that it holds, unless it is a variable.
    pub fn truth(&self, operand: Cell) -> Result<Option<bool>, Stop> {
        Ok(self.value(operand)?.map(|value| value.signum() != 0))
    }

    /// A new variable that is 0 or 1.
    pub fn boolean(&mut self) -> Outcome<Cell> {
        let var = self.m.heap_mut().var();
        self.restrict_bounds(var, Interval::BOOLEAN).map(|()| var)
    }

    /// Unifies two operands. The machine calls [`Store::accept_binding`] once the solver has returned.
    pub fn equate(&mut self, left: Cell, right: Cell) -> Outcome {
        if let Some(value) = self.value(left)? {
            return self.fix(right, &value);
        }
        self.constrain(left);
        require(self.m.unify(left, right))
    }

    fn bind(&mut self, var: Cell, value: &Bound) {
        if let Some(state) = self.state(var) {
            self.wake(state, Event::Value);
        }
        let value = self.put(value);
        self.m.bind_solved(var, attribute(), value);
    }

    fn wake(&mut self, state: Cell, event: Event) {
        watchers(self.m, state, event).for_each(|propagator| self.queue.push(propagator));
    }

    /// Makes a propagator, which will run now and after each such event on these operands.
    pub fn post(&mut self, kind: Kind, args: [Cell; 3], event: Event, watched: &[Cell]) -> Outcome {
        let propagator = Propagator::new(self.m.heap_mut(), kind, args);
        for &operand in watched {
            if self.value(operand)?.is_none() {
                let state = self.constrain(operand);
                self.watch(state, event, &[propagator.cell]);
            }
        }
        self.queue.push(propagator);
        Ok(())
    }

    fn watch(&mut self, state: Cell, event: Event, propagators: &[Cell]) {
        let earlier = field(self.m, state, event as usize).cell();
        let longer = self.m.heap_mut().list_with_tail(propagators, earlier);
        self.m.set_arg(state, event as usize, longer, false);
    }

    /// Acts on the unification of a variable that had this attribute with `other`.
    pub fn accept_binding(&mut self, state: Cell, other: Cell) -> Outcome {
        self.wake(state, Event::Value);
        if let Some(value) = self.value(other)? {
            return require(self.allows(state, &value));
        }
        let joint = self.constrain(other);
        for event in [Event::Value, Event::Bounds, Event::Domain] {
            let own = items(field(self.m, state, event as usize)).filter_map(Propagator::read);
            let own: Vec<Cell> = own.map(|propagator| propagator.cell).collect();
            self.watch(joint, event, &own);
        }
        self.restrict(other, &Domain::from_ends(ends(self.m, state)))
    }
}
