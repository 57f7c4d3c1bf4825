//! A clause that grows and shrinks a literal at a time, kept split into its parts.
//!
//! Each part has a number that stands for it up to the names of its variables. The part that a
//! new literal makes is then named by a few integers, so finding it hashes no term.

use std::cell::OnceCell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::examples::ExampleTable;
use super::literal::{ShapedLiteral, ShapedLiterals};
use super::plan::QueryPlanner;
use super::witness::{BodyCall, CallInput};
use super::{AnswersNeeded, Arg, Literal, PartId};

/// A literal with what a [`Coverer`](super::Coverer) needs to know of it in any body.
pub struct PreparedLiteral<'a> {
    /// The literal.
    pub literal: &'a Literal,
    /// Stands for the literal up to the names of its variables. Absent if only plain proof will do.
    pub(super) shape: Option<u32>,
    /// Its distinct variables, in order.
    pub(super) vars: SmallVec<[u32; 6]>,
}

impl PreparedLiteral<'_> {
    /// The literal's distinct variables.
    pub fn vars(&self) -> &[u32] {
        &self.vars
    }
}

/// Where a variable first occurs.
#[derive(Clone, Copy, PartialEq)]
enum VarOrigin {
    Nowhere,
    /// A column of the examples: a place of the head, or an output of a determinate literal.
    Example(u32),
    /// A literal of the body, and one of its outputs.
    Literal(u8, u16),
}

/// What is recorded for each literal of a body.
struct BodyEntry {
    shape: u32,
    /// The part that it made, which is named after it.
    part_id: Option<u32>,
    /// The literals in that part.
    size: u8,
    /// The variables that the body had before.
    older_vars: usize,
    goal: OnceCell<BodyCall>,
}

/// A literal's part, and its position there.
#[derive(Clone, Copy)]
struct PartMember {
    part: u8,
    place: u8,
}

/// A head, and the literals after it.
pub struct SplitBody<'a> {
    pub(super) root: Arc<ExampleTable>,
    root_number: u32,
    /// The head, then the body.
    pub(super) literals: Vec<&'a Literal>,
    entries: Vec<BodyEntry>,
    /// One for each literal of each prefix of the body in turn, so that shrinking undoes nothing.
    members: Vec<PartMember>,
    origins: Vec<VarOrigin>,
    /// The variables that are not in the head, oldest first.
    vars: Vec<u32>,
}

impl<'a> SplitBody<'a> {
    pub(super) fn new(
        head: &'a Literal,
        root: Arc<ExampleTable>,
        root_number: u32,
    ) -> SplitBody<'a> {
        let (entries, members, origins, vars) = Default::default();
        let mut body =
            SplitBody { root, root_number, literals: vec![head], entries, members, origins, vars };
        for (place, arg) in head.args.iter().enumerate().rev() {
            if let Some(var) = arg.var() {
                body.set_origin(var, VarOrigin::Example(place as u32));
            }
        }
        body
    }

    /// The head, then the body.
    pub fn literals(&self) -> &[&'a Literal] {
        &self.literals
    }

    /// The number of variables that are not in the head, once `next` is appended.
    pub fn local_vars_with(&self, next: Option<&PreparedLiteral<'_>>) -> usize {
        let vars = next.iter().flat_map(|next| &next.vars);
        self.vars.len() + vars.filter(|&&var| self.origin(var) == VarOrigin::Nowhere).count()
    }

    /// Keeps the head and this many literals after it.
    pub fn truncate(&mut self, len: usize) {
        if let Some(entry) = self.entries.get(len) {
            for var in self.vars.drain(entry.older_vars..) {
                self.origins[var as usize] = VarOrigin::Nowhere;
            }
            self.entries.truncate(len);
            self.literals.truncate(len + 1);
            self.members.truncate(len * (len + 1) / 2);
        }
    }

    /// Whether only plain proof will do.
    #[inline]
    pub(super) fn is_opaque(&self) -> bool {
        self.entries.last().is_some_and(|entry| entry.part_id.is_none())
    }

    /// Appends a literal. If it is determinate, `columns` has the column of each output.
    pub(super) fn push(&mut self, next: &PreparedLiteral<'a>, extension: PartId, columns: &[u32]) {
        let (part, mut size) = (self.entries.len() as u8, 0);
        let part_id = extension.part_id().filter(|_| !self.is_opaque());
        let touched = part_id.map(|_| self.touched(next)).unwrap_or_default();
        let first = self.members.len();
        self.members.extend_from_within(first - self.entries.len()..);
        for old in touched {
            for member in self.members[first..].iter_mut().filter(|member| member.part == old) {
                *member = PartMember { part, place: size + member.place };
            }
            size += self.entries[usize::from(old)].size;
        }
        self.members.push(PartMember { part, place: size });
        self.entries.push(BodyEntry {
            shape: next.shape.unwrap_or_default(),
            part_id,
            size: size + 1,
            older_vars: self.vars.len(),
            goal: OnceCell::new(),
        });
        self.literals.push(next.literal);
        let mut columns = columns.iter().map(|&column| VarOrigin::Example(column));
        let mut output = 0;
        for &var in &next.vars {
            if self.origin(var) == VarOrigin::Nowhere {
                self.vars.push(var);
                self.set_origin(var, columns.next().unwrap_or(VarOrigin::Literal(part, output)));
                output += 1;
            }
        }
    }

    /// Whether `next` would be a part on its own, with outputs.
    #[inline]
    pub(super) fn begins_part(&self, next: &PreparedLiteral<'_>) -> bool {
        let origins = || next.vars.iter().map(|&var| self.origin(var));
        origins().any(|origin| origin == VarOrigin::Nowhere)
            && !origins().any(|origin| matches!(origin, VarOrigin::Literal(..)))
    }

    /// Names the part that `next` would make: its shape, then where each old variable comes from.
    #[inline]
    pub(super) fn name(&self, next: &PreparedLiteral<'_>, shape: u32, name: &mut Vec<u64>) {
        const IN_EXAMPLE: u64 = 1 << 63;
        const NEW_PART: u64 = 1 << 62;
        let (members, mut touched) = (self.members(), SmallVec::<[u8; 16]>::new());
        name.clear();
        name.push(u64::from(self.root_number) << 32 | u64::from(shape));
        for (position, &var) in next.vars.iter().enumerate() {
            let position = (position as u64) << 52;
            match self.origin(var) {
                VarOrigin::Nowhere => {}
                VarOrigin::Example(column) => name.push(IN_EXAMPLE | position | u64::from(column)),
                VarOrigin::Literal(literal, rank) => {
                    let PartMember { part, place } = members[usize::from(literal)];
                    let source = match touched.iter().position(|&known| known == part) {
                        Some(order) => order as u64,
                        None => {
                            touched.push(part);
                            let part_id = self.entries[usize::from(part)].part_id;
                            NEW_PART | u64::from(part_id.unwrap_or_default())
                        }
                    };
                    name.push(position | u64::from(place) << 44 | u64::from(rank) << 32 | source);
                }
            }
        }
    }

    /// The literals of the part that `next` would make, in an order that keeps every call's inputs.
    pub(super) fn part_with(&self, next: &PreparedLiteral<'a>, shape: u32) -> ShapedLiterals<'a> {
        let (last, mut part) =
            (ShapedLiteral { literal: next.literal, shape }, ShapedLiterals::new());
        for old in self.touched(next) {
            let first = part.len();
            part.resize(first + usize::from(self.entries[usize::from(old)].size), last);
            for (at, member) in
                self.members().iter().enumerate().filter(|(_, member)| member.part == old)
            {
                part[first + usize::from(member.place)] =
                    ShapedLiteral { literal: self.literals[at + 1], shape: self.entries[at].shape };
            }
        }
        part.push(last);
        part
    }

    /// The earlier literals of the part that `next` would make, as goals.
    pub(super) fn goals_before(
        &self,
        next: &PreparedLiteral<'_>,
        planner: &mut QueryPlanner<'_>,
    ) -> SmallVec<[&BodyCall; 8]> {
        let touched = self.touched(next);
        let entries = self.entries.iter().zip(self.members()).enumerate();
        let goals = entries.filter(|(_, (_, member))| touched.contains(&member.part));
        goals
            .map(|(at, (entry, _))| {
                let shaped = ShapedLiteral { literal: self.literals[at + 1], shape: entry.shape };
                entry.goal.get_or_init(|| self.goal(shaped, at, AnswersNeeded::Distinct, planner))
            })
            .collect()
    }

    /// How a literal is called at this place in the body.
    pub(super) fn goal(
        &self,
        shaped: ShapedLiteral<'_>,
        at: usize,
        need: AnswersNeeded,
        planner: &mut QueryPlanner<'_>,
    ) -> BodyCall {
        let input = |var| match self.origin(var) {
            VarOrigin::Example(column) => Some(CallInput::Example(column)),
            VarOrigin::Literal(from, output) if usize::from(from) < at => {
                Some(CallInput::Output(from, output))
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
            Arg::Const(value) => CallInput::Const(value),
        });
        BodyCall { at, relation: step.relation.0.clone(), inputs: inputs.collect() }
    }

    /// The parts, in the order of their last literals.
    pub(super) fn parts(&self) -> impl Iterator<Item = u32> {
        let entries = self.entries.iter().zip(self.members()).enumerate();
        let lasts = entries.filter(|(at, (_, member))| usize::from(member.part) == *at);
        lasts.filter_map(|(_, (entry, _))| entry.part_id)
    }

    /// The part of a one-literal body, if `next` would leave it apart.
    pub(super) fn lone_part_beside(&self, next: &PreparedLiteral<'_>) -> Option<u32> {
        (self.entries.len() == 1 && self.touched(next).is_empty())
            .then(|| self.entries[0].part_id)?
    }

    /// The column of the examples that a variable is, if it is one.
    pub(super) fn column(&self, var: u32) -> Option<u32> {
        if let VarOrigin::Example(column) = self.origin(var) { Some(column) } else { None }
    }

    #[inline]
    fn members(&self) -> &[PartMember] {
        &self.members[self.members.len() - self.entries.len()..]
    }

    #[inline]
    fn touched(&self, next: &PreparedLiteral<'_>) -> SmallVec<[u8; 16]> {
        let mut touched = SmallVec::new();
        for &var in &next.vars {
            if let VarOrigin::Literal(literal, _) = self.origin(var) {
                let part = self.members()[usize::from(literal)].part;
                if !touched.contains(&part) {
                    touched.push(part);
                }
            }
        }
        touched
    }

    #[inline]
    fn origin(&self, var: u32) -> VarOrigin {
        self.origins.get(var as usize).copied().unwrap_or(VarOrigin::Nowhere)
    }

    #[inline]
    fn set_origin(&mut self, var: u32, origin: VarOrigin) {
        if self.origins.len() <= var as usize {
            self.origins.resize(var as usize + 1, VarOrigin::Nowhere);
        }
        self.origins[var as usize] = origin;
    }
}
