//! A clause that grows and shrinks a literal at a time, kept split into its parts.
//!
//! Each part has a number that stands for it up to the names of its variables. The part that a
//! new literal makes is then named by a few integers, so finding it hashes no term.

use std::cell::OnceCell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::examples::Root;
use super::literal::{Shaped, Shapes};
use super::plan::Planner;
use super::probe::{Goal, Input};
use super::{Arg, Extension, Literal, Need};

/// A literal that a [`Coverer`](super::Coverer) has looked at.
pub struct Prepared<'a> {
    /// The literal.
    pub literal: &'a Literal,
    /// Stands for the literal up to the names of its variables. Absent if only plain proof will do.
    pub(super) shape: Option<u32>,
    /// Its distinct variables, in order.
    pub(super) vars: SmallVec<[u32; 6]>,
}

impl Prepared<'_> {
    /// The literal's distinct variables.
    pub fn vars(&self) -> &[u32] {
        &self.vars
    }
}

/// Where a variable first occurs.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Nowhere,
    /// A column of the examples: a place of the head, or an output of a determinate literal.
    Example(u32),
    /// A literal of the body, and one of its outputs.
    Literal(u8, u16),
}

/// What appending one literal did.
struct Entry {
    shape: u32,
    /// The part that it made, which is named after it.
    piece: Option<u32>,
    /// The literals in that part.
    size: u8,
    /// The variables that the body had before.
    older_vars: usize,
    goal: OnceCell<Goal>,
}

/// A literal's part, and its position there.
#[derive(Clone, Copy)]
struct Seat {
    part: u8,
    place: u8,
}

/// A head, and the literals after it.
pub struct Body<'a> {
    pub(super) root: Arc<Root>,
    root_number: u32,
    /// The head, then the body.
    pub(super) literals: Vec<&'a Literal>,
    entries: Vec<Entry>,
    /// Each literal's seat, for each prefix of the body in turn, so that shrinking undoes nothing.
    seats: Vec<Seat>,
    origins: Vec<Origin>,
    /// The variables that are not in the head, oldest first.
    vars: Vec<u32>,
}

impl<'a> Body<'a> {
    pub(super) fn new(head: &'a Literal, root: Arc<Root>, root_number: u32) -> Body<'a> {
        let (entries, seats, origins, vars) = Default::default();
        let mut body =
            Body { root, root_number, literals: vec![head], entries, seats, origins, vars };
        for (place, arg) in head.args.iter().enumerate().rev() {
            if let Some(var) = arg.var() {
                body.set_origin(var, Origin::Example(place as u32));
            }
        }
        body
    }

    /// The head, then the body.
    pub fn literals(&self) -> &[&'a Literal] {
        &self.literals
    }

    /// The number of variables that are not in the head, once `next` is appended.
    pub fn local_vars_with(&self, next: Option<&Prepared<'_>>) -> usize {
        let vars = next.iter().flat_map(|next| &next.vars);
        self.vars.len() + vars.filter(|&&var| self.origin(var) == Origin::Nowhere).count()
    }

    /// Keeps the head and this many literals after it.
    pub fn truncate(&mut self, len: usize) {
        if let Some(entry) = self.entries.get(len) {
            for var in self.vars.drain(entry.older_vars..) {
                self.origins[var as usize] = Origin::Nowhere;
            }
            self.entries.truncate(len);
            self.literals.truncate(len + 1);
            self.seats.truncate(len * (len + 1) / 2);
        }
    }

    /// Whether only plain proof will do.
    #[inline]
    pub(super) fn is_opaque(&self) -> bool {
        self.entries.last().is_some_and(|entry| entry.piece.is_none())
    }

    /// Appends a literal. If it is determinate, `columns` has the column of each output.
    pub(super) fn push(&mut self, next: &Prepared<'a>, extension: Extension, columns: &[u32]) {
        let (part, mut size) = (self.entries.len() as u8, 0);
        let piece = extension.piece().filter(|_| !self.is_opaque());
        let touched = piece.map(|_| self.touched(next)).unwrap_or_default();
        let first = self.seats.len();
        self.seats.extend_from_within(first - self.entries.len()..);
        for old in touched {
            for seat in self.seats[first..].iter_mut().filter(|seat| seat.part == old) {
                *seat = Seat { part, place: size + seat.place };
            }
            size += self.entries[usize::from(old)].size;
        }
        self.seats.push(Seat { part, place: size });
        self.entries.push(Entry {
            shape: next.shape.unwrap_or_default(),
            piece,
            size: size + 1,
            older_vars: self.vars.len(),
            goal: OnceCell::new(),
        });
        self.literals.push(next.literal);
        let mut columns = columns.iter().map(|&column| Origin::Example(column));
        let mut output = 0;
        for &var in &next.vars {
            if self.origin(var) == Origin::Nowhere {
                self.vars.push(var);
                self.set_origin(var, columns.next().unwrap_or(Origin::Literal(part, output)));
                output += 1;
            }
        }
    }

    /// Whether `next` would be a part on its own, with outputs.
    #[inline]
    pub(super) fn begins_part(&self, next: &Prepared<'_>) -> bool {
        let origins = || next.vars.iter().map(|&var| self.origin(var));
        origins().any(|origin| origin == Origin::Nowhere)
            && !origins().any(|origin| matches!(origin, Origin::Literal(..)))
    }

    /// Names the part that `next` would make: its shape, then where each old variable comes from.
    #[inline]
    pub(super) fn name(&self, next: &Prepared<'_>, shape: u32, name: &mut Vec<u64>) {
        const IN_EXAMPLE: u64 = 1 << 63;
        const NEW_PART: u64 = 1 << 62;
        let (seats, mut touched) = (self.seats(), SmallVec::<[u8; 16]>::new());
        name.clear();
        name.push(u64::from(self.root_number) << 32 | u64::from(shape));
        for (position, &var) in next.vars.iter().enumerate() {
            let position = (position as u64) << 52;
            match self.origin(var) {
                Origin::Nowhere => {}
                Origin::Example(column) => name.push(IN_EXAMPLE | position | u64::from(column)),
                Origin::Literal(literal, rank) => {
                    let Seat { part, place } = seats[usize::from(literal)];
                    let source = match touched.iter().position(|&known| known == part) {
                        Some(order) => order as u64,
                        None => {
                            touched.push(part);
                            let piece = self.entries[usize::from(part)].piece;
                            NEW_PART | u64::from(piece.unwrap_or_default())
                        }
                    };
                    name.push(position | u64::from(place) << 44 | u64::from(rank) << 32 | source);
                }
            }
        }
    }

    /// The literals of the part that `next` would make, in an order that keeps every call's inputs.
    pub(super) fn part_with(&self, next: &Prepared<'a>, shape: u32) -> Shapes<'a> {
        let (last, mut part) = (Shaped { literal: next.literal, shape }, Shapes::new());
        for old in self.touched(next) {
            let first = part.len();
            part.resize(first + usize::from(self.entries[usize::from(old)].size), last);
            for (at, seat) in self.seats().iter().enumerate().filter(|(_, seat)| seat.part == old) {
                part[first + usize::from(seat.place)] =
                    Shaped { literal: self.literals[at + 1], shape: self.entries[at].shape };
            }
        }
        part.push(last);
        part
    }

    /// The earlier literals of the part that `next` would make, as goals.
    pub(super) fn goals_before(
        &self,
        next: &Prepared<'_>,
        planner: &mut Planner<'_>,
    ) -> SmallVec<[&Goal; 8]> {
        let touched = self.touched(next);
        let entries = self.entries.iter().zip(self.seats()).enumerate();
        let goals = entries.filter(|(_, (_, seat))| touched.contains(&seat.part));
        goals
            .map(|(at, (entry, _))| {
                let shaped = Shaped { literal: self.literals[at + 1], shape: entry.shape };
                entry.goal.get_or_init(|| self.goal(shaped, at, Need::Distinct, planner))
            })
            .collect()
    }

    /// How a literal is called at this place in the body.
    pub(super) fn goal(
        &self,
        shaped: Shaped<'_>,
        at: usize,
        need: Need,
        planner: &mut Planner<'_>,
    ) -> Goal {
        let input = |var| match self.origin(var) {
            Origin::Example(column) => Some(Input::Example(column)),
            Origin::Literal(from, output) if usize::from(from) < at => {
                Some(Input::Output(from, output))
            }
            _ => None,
        };
        let (mut positions, mut given) = (SmallVec::<[u32; 8]>::new(), SmallVec::<[_; 4]>::new());
        for (position, &var) in (0..).zip(&shaped.distinct_vars()) {
            if let Some(input) = input(var) {
                positions.push(position);
                given.push(input);
            }
        }
        let step = planner.step(shaped, &positions, need);
        let inputs = step.inputs.iter().map(|&input| match input {
            Arg::Var(free) => given[free as usize],
            Arg::Const(value) => Input::Const(value),
        });
        Goal { at, relation: step.relation.0.clone(), inputs: inputs.collect() }
    }

    /// The parts, in the order of their last literals.
    pub(super) fn pieces(&self) -> impl Iterator<Item = u32> {
        let entries = self.entries.iter().zip(self.seats()).enumerate();
        entries.filter(|(at, (_, seat))| usize::from(seat.part) == *at).flat_map(|it| it.1.0.piece)
    }

    /// The part of a one-literal body, if `next` would leave it apart.
    pub(super) fn lone_part_beside(&self, next: &Prepared<'_>) -> Option<u32> {
        (self.entries.len() == 1 && self.touched(next).is_empty()).then(|| self.entries[0].piece)?
    }

    /// The column of the examples that a variable is, if it is one.
    pub(super) fn column(&self, var: u32) -> Option<u32> {
        if let Origin::Example(column) = self.origin(var) { Some(column) } else { None }
    }

    #[inline]
    fn seats(&self) -> &[Seat] {
        &self.seats[self.seats.len() - self.entries.len()..]
    }

    #[inline]
    fn touched(&self, next: &Prepared<'_>) -> SmallVec<[u8; 16]> {
        let mut touched = SmallVec::new();
        for &var in &next.vars {
            if let Origin::Literal(literal, _) = self.origin(var) {
                let part = self.seats()[usize::from(literal)].part;
                if !touched.contains(&part) {
                    touched.push(part);
                }
            }
        }
        touched
    }

    #[inline]
    fn origin(&self, var: u32) -> Origin {
        self.origins.get(var as usize).copied().unwrap_or(Origin::Nowhere)
    }

    #[inline]
    fn set_origin(&mut self, var: u32, origin: Origin) {
        if self.origins.len() <= var as usize {
            self.origins.resize(var as usize + 1, Origin::Nowhere);
        }
        self.origins[var as usize] = origin;
    }
}
