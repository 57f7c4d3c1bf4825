//! Inline arithmetic.
//!
//! An instruction evaluates whatever terms its registers hold, so an expression that cannot be
//! compiled is simply built and left to it.

use super::clause::CodeGenerator;
use super::lower::Arg;
use crate::engine::arith::{Binary, Comparison, Evaluable, Unary};
use crate::engine::code::{Instr, Reg};

/// Deeper subexpressions are built as terms, to spare the Rust stack.
const MOST_NESTING: usize = 64;

/// An instruction that lacks only its destination.
type PendingInstr = Box<dyn FnOnce(Reg) -> Instr>;

fn small_constant(arg: Arg<'_>) -> Option<i32> {
    let Arg::Const(cell) = arg else { return None };
    cell.as_small_int()?.try_into().ok()
}

impl CodeGenerator<'_> {
    pub fn is(&mut self, result: Arg<'_>, expression: Arg<'_>) {
        let operation = self.operation(expression, 0).unwrap_or_else(|| {
            let term = self.operand(expression);
            Box::new(move |to| Instr::Unary(Unary::Identity, to, term))
        });
        self.deliver(result, operation);
    }

    /// Adds an instruction that computes a value, and unifies that with `result`.
    pub fn deliver(&mut self, result: Arg<'_>, operation: impl FnOnce(Reg) -> Instr) {
        self.release();
        let target = self.new_variable(result);
        let reg = match target {
            Some(var) => self.define(var),
            None => self.temporary(),
        };
        self.emit(operation(reg));
        if target.is_none() {
            self.get(reg, result);
        }
    }

    pub fn compare(&mut self, comparison: Comparison, left: Arg<'_>, right: Arg<'_>) -> Instr {
        let left = self.value(left, 0);
        match small_constant(right) {
            Some(right) => Instr::CompareInt(comparison, left, right, 0),
            None => Instr::Compare(comparison, left, self.value(right, 0), 0),
        }
    }

    fn value(&mut self, expression: Arg<'_>, nesting: usize) -> Reg {
        let Some(operation) = self.operation(expression, nesting + 1) else {
            return self.operand(expression);
        };
        let reg = self.temporary();
        self.emit(operation(reg));
        reg
    }

    /// Adds the code for the operands of a function that has an instruction.
    fn operation(&mut self, expression: Arg<'_>, nesting: usize) -> Option<PendingInstr> {
        let Arg::Term(term) = expression else { return None };
        let compound = term.as_compound().filter(|_| nesting < MOST_NESTING)?;
        let arg = |index| Arg::from(compound.arg(index));
        match Evaluable::of(compound.functor())? {
            Evaluable::Unary(function) => {
                let value = self.value(arg(0), nesting);
                Some(Box::new(move |to| Instr::Unary(function, to, value)))
            }
            Evaluable::Binary(function) => {
                let left = self.value(arg(0), nesting);
                let step = match function {
                    Binary::Add => small_constant(arg(1)),
                    Binary::Subtract => small_constant(arg(1)).and_then(i32::checked_neg),
                    _ => None,
                };
                if let Some(step) = step {
                    return Some(Box::new(move |to| Instr::AddInt(to, left, step)));
                }
                if let Some(right) = small_constant(arg(1)) {
                    return Some(Box::new(move |to| Instr::BinaryInt(function, to, left, right)));
                }
                let right = self.value(arg(1), nesting);
                Some(Box::new(move |to| match function {
                    Binary::Add => Instr::Add(to, left, right),
                    Binary::Subtract => Instr::Subtract(to, left, right),
                    Binary::Multiply => Instr::Multiply(to, left, right),
                    _ => Instr::Binary(function, to, left, right),
                }))
            }
            _ => None,
        }
    }
}
