//! Builds a term from a flat run of operands and names, by operator precedence.
//!
//! It is as lenient as the systems that users come from: an operator may be an operand without
//! brackets, an argument may have any priority, and `X = \+a` needs no brackets.

use smallvec::SmallVec;

use super::error::{ClauseError, ErrorCause};
use super::{Fixity, Op, Ops};
use crate::term::{Atom, Cell, Heap};

#[derive(Clone, Copy, PartialEq, Eq)]
enum ItemRole {
    Operand,
    /// An operator or an operand, as its place decides.
    Name,
    /// A comma or a bar, which is never an operand.
    Separator,
}

/// One member of a run.
#[derive(Clone, Copy)]
pub struct RunItem {
    pub(super) cell: Cell,
    at: u32,
    role: ItemRole,
}

impl RunItem {
    pub(super) fn operand(cell: Cell, at: u32) -> RunItem {
        RunItem { cell, at, role: ItemRole::Operand }
    }

    pub(super) fn name(cell: Cell, at: u32) -> RunItem {
        RunItem { cell, at, role: ItemRole::Name }
    }

    pub(super) fn separator(name: Atom, at: u32) -> RunItem {
        RunItem { cell: name.into(), at, role: ItemRole::Separator }
    }

    pub(super) fn is_separator(self) -> bool {
        self.role == ItemRole::Separator
    }

    fn op(self, ops: &Ops, fixity: Fixity) -> Option<(Atom, Op)> {
        let name = self.cell.as_atom().filter(|_| self.role != ItemRole::Operand)?;
        Some((name, ops.get(name, fixity)?))
    }

    fn fault(self, problem: ErrorCause) -> ClauseError {
        ClauseError { problem, at: self.at }
    }
}

/// A term that has been read, with the priority of its principal operator.
#[derive(Clone, Copy)]
struct ParsedOperand {
    term: Cell,
    priority: u16,
}

/// An operator that waits for its right operand.
struct PendingOp {
    name: Atom,
    left: Option<Cell>,
    priority: u16,
    right: u16,
}

struct OpResolver<'a> {
    ops: &'a Ops,
    heap: &'a mut Heap,
    waiting: SmallVec<[PendingOp; 16]>,
}

pub(super) fn resolve(run: &[RunItem], ops: &Ops, heap: &mut Heap) -> Result<Cell, ClauseError> {
    let mut resolver = OpResolver { ops, heap, waiting: SmallVec::new() };
    let mut operand = None;
    for (index, &item) in run.iter().enumerate() {
        let rest = &run[index + 1..];
        operand = match operand {
            None => resolver.before_operand(item, rest)?,
            Some(left) => resolver.after_operand(left, item, rest)?,
        };
    }
    let last = operand.ok_or(run[run.len() - 1].fault(ErrorCause::OperandExpected))?;
    Ok(resolver.reduce(last, u16::MAX).term)
}

impl OpResolver<'_> {
    fn before_operand(
        &mut self,
        item: RunItem,
        rest: &[RunItem],
    ) -> Result<Option<ParsedOperand>, ClauseError> {
        if item.is_separator() {
            return Err(item.fault(ErrorCause::OperandExpected));
        }
        let prefix = item.op(self.ops, Fixity::Prefix).filter(|_| self.starts_operand(rest));
        let Some((name, op)) = prefix else {
            return Ok(Some(ParsedOperand { term: item.cell, priority: 0 }));
        };
        let priority = op.priority.min(self.max_priority());
        let right = op.right().min(priority);
        self.waiting.push(PendingOp { name, left: None, priority, right });
        Ok(None)
    }

    fn after_operand(
        &mut self,
        left: ParsedOperand,
        item: RunItem,
        rest: &[RunItem],
    ) -> Result<Option<ParsedOperand>, ClauseError> {
        let postfix = item.op(self.ops, Fixity::Postfix);
        let infix = item
            .op(self.ops, Fixity::Infix)
            .filter(|_| postfix.is_none() || self.starts_operand(rest));
        let (name, op) = infix.or(postfix).ok_or(item.fault(ErrorCause::OperatorExpected))?;
        let ParsedOperand { term: left, priority } = self.reduce(left, op.left());
        if priority > op.left() || op.priority > self.max_priority() {
            return Err(item.fault(ErrorCause::PriorityClash));
        }
        if infix.is_none() {
            let term = self.heap.compound(name, &[left]);
            return Ok(Some(ParsedOperand { term, priority: op.priority }));
        }
        let (priority, right) = (op.priority, op.right());
        self.waiting.push(PendingOp { name, left: Some(left), priority, right });
        Ok(None)
    }

    /// The highest priority that the next operand may have.
    fn max_priority(&self) -> u16 {
        self.waiting.last().map_or(u16::MAX, |op| op.right)
    }

    /// Applies the waiting operators whose priority is at most `limit`.
    fn reduce(&mut self, mut operand: ParsedOperand, limit: u16) -> ParsedOperand {
        while let Some(op) = self.waiting.last().filter(|op| op.priority <= limit) {
            let term = match op.left {
                Some(left) => self.heap.compound(op.name, &[left, operand.term]),
                None => self.heap.compound(op.name, &[operand.term]),
            };
            operand = ParsedOperand { term, priority: op.priority };
            self.waiting.pop();
        }
        operand
    }

    /// Whether `rest` starts with an operand, as in `- a`, or an operator, as in `- = a`.
    fn starts_operand(&self, rest: &[RunItem]) -> bool {
        let only_infix = |item: &&RunItem| {
            item.role == ItemRole::Name
                && item.op(self.ops, Fixity::Infix).is_some()
                && item.op(self.ops, Fixity::Prefix).is_none()
        };
        // Such names alternate as operands and operators, so the parity of their run decides.
        let names = rest.iter().take(8).take_while(only_infix).count();
        let operand_next = rest.get(names).is_some_and(|item| !item.is_separator());
        (names % 2 == 0) == operand_next
    }
}
