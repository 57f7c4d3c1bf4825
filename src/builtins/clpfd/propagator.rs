//! Propagators as terms: `propagator(Kind, A, B, C)`, where `Kind` is a number.

use super::linear::Relation;
use super::store::{Outcome, Store};
use super::{distinct, element, formula, function, linear};
use crate::atom;
use crate::engine::{Machine, Stop};
use crate::term::{Cell, Heap, Term};

/// A kind of constraint. The function that runs it describes its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Linear(Relation),
    Function,
    Membership,
    AllDifferent,
    AllDistinct,
    Element,
    Table,
}

const KINDS: [Kind; 9] = [
    Kind::Linear(Relation::Equal),
    Kind::Linear(Relation::Unequal),
    Kind::Linear(Relation::AtMost),
    Kind::Function,
    Kind::Membership,
    Kind::AllDifferent,
    Kind::AllDistinct,
    Kind::Element,
    Kind::Table,
];

impl Kind {
    pub fn is_costly(self) -> bool {
        matches!(self, Kind::AllDistinct | Kind::Element | Kind::Table)
    }
}

/// What a propagator has found out about its constraint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It holds for all the values that are left.
    Entailed,
    Open,
}

impl Status {
    pub fn entailed_if(holds: bool) -> Status {
        if holds { Status::Entailed } else { Status::Open }
    }
}

#[derive(Clone, Copy)]
pub struct Propagator {
    pub cell: Cell,
    pub kind: Kind,
    args: [Cell; 3],
}

impl Propagator {
    pub fn new(heap: &mut Heap, kind: Kind, args: [Cell; 3]) -> Propagator {
        let number = KINDS.iter().position(|&known| known == kind).expect("every kind is listed");
        let [a, b, c] = args;
        let cell = heap.compound(atom!("propagator"), &[Cell::word(number), a, b, c]);
        Propagator { cell, kind, args }
    }

    /// The propagator that a term is, unless it has been retired.
    #[inline]
    pub fn read(term: Term<'_>) -> Option<Propagator> {
        let &[number, a, b, c] = term.as_compound()?.cells() else { return None };
        let kind = KINDS[number.as_small_int()? as usize];
        Some(Propagator { cell: term.cell(), kind, args: [a, b, c] })
    }

    /// Keeps it from running again, until backtracking.
    pub fn retire(self, m: &mut Machine) {
        m.set_arg(self.cell, 0, Cell::NIL, false);
    }

    /// Replaces its second argument, until backtracking.
    pub fn remember(self, m: &mut Machine, value: Cell) {
        m.set_arg(self.cell, 2, value, false);
    }

    pub fn run(self, store: &mut Store<'_>) -> Outcome<Status> {
        match self.kind {
            Kind::Linear(relation) => linear::propagate(store, relation, self.args),
            Kind::Function => function::propagate(store, self.args),
            Kind::Membership => formula::propagate_membership(store, self.args),
            Kind::AllDifferent | Kind::AllDistinct => {
                distinct::propagate(store, self, self.args[1])
            }
            Kind::Element => element::propagate_element(store, self.args),
            Kind::Table => element::propagate_table(store, self, self.args),
        }
    }

    /// A goal that would post its constraint.
    pub fn goal(self, store: &mut Store<'_>) -> Result<Cell, Stop> {
        let ([a, b, c], heap) = (self.args, store.m.heap_mut());
        Ok(match self.kind {
            Kind::Linear(relation) => linear::goal(store, relation, self.args)?,
            Kind::Function => function::goal(store, self.args)?,
            Kind::Membership => {
                let membership = heap.compound(atom!("in"), &[a, b]);
                heap.compound(atom!("#<==>"), &[membership, c])
            }
            Kind::AllDifferent => heap.compound(atom!("all_different"), &[a]),
            Kind::AllDistinct => heap.compound(atom!("all_distinct"), &[a]),
            Kind::Element => heap.compound(atom!("element"), &[a, b, c]),
            Kind::Table => {
                let tuples = heap.list(&[a]);
                heap.compound(atom!("tuples_in"), &[tuples, b])
            }
        })
    }
}
