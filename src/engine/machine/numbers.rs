//! The arithmetic instructions. Small integers and floats have a fast path.

use std::hint::cold_path;

use dashu_int::ops::BitTest;

use super::Machine;
use super::memory::Memory;
use crate::engine::Stop;
use crate::engine::arith::{Binary, Comparison, Number, Unary, evaluate, narrow};
use crate::engine::code::Reg;
use crate::term::{Cell, tag};

const BITS_PER_INFERENCE: u64 = 64;

/// A float, or a small integer as one, which is exact.
#[inline(always)]
fn as_float(cell: Cell) -> Option<f64> {
    cell.as_float().or_else(|| cell.as_small_int().map(|value| value as f64))
}

impl Memory {
    /// A register's term, dereferenced. It is expected to be a small integer already.
    #[inline(always)]
    pub(super) fn number(&self, reg: Reg) -> Cell {
        let mut cell = self.x(reg);
        if cell.tag() != tag::INT {
            cell = self.deref(cell);
        }
        cell
    }
}

impl Machine {
    /// The value of an arithmetic expression.
    #[inline]
    pub fn evaluate(&mut self, expression: Cell) -> Result<Number, Stop> {
        let value = evaluate(self.memory.heap.term(expression), &mut self.random)?;
        self.charge_for(&value);
        Ok(value)
    }

    /// Charges inferences in proportion to the size of a big integer.
    #[inline]
    fn charge_for(&mut self, value: &Number) {
        if let Number::Big(value) = value {
            self.charge(value.bit_len() as u64 / BITS_PER_INFERENCE);
        }
    }

    #[inline(always)]
    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        a: Cell,
        b: Cell,
    ) -> Result<bool, Stop> {
        if a.tag() == tag::INT && b.tag() == tag::INT {
            return Ok(comparison.holds(Some((a.bits() as i64).cmp(&(b.bits() as i64)))));
        }
        cold_path();
        self.compare_any(comparison, a, b)
    }

    #[inline(never)]
    fn compare_any(&mut self, comparison: Comparison, a: Cell, b: Cell) -> Result<bool, Stop> {
        if let (Some(a), Some(b)) = (as_float(a), as_float(b)) {
            return Ok(comparison.holds(a.partial_cmp(&b)));
        }
        Ok(comparison.holds(self.evaluate(a)?.partial_cmp(&self.evaluate(b)?)))
    }

    #[inline(always)]
    pub(super) fn binary(&mut self, function: Binary, to: Reg, a: Reg, b: Reg) -> Result<(), Stop> {
        self.apply(function, to, self.memory.number(a), self.memory.number(b))
    }

    #[inline(always)]
    pub(super) fn binary_int(
        &mut self,
        function: Binary,
        to: Reg,
        a: Reg,
        b: i32,
    ) -> Result<(), Stop> {
        self.apply(function, to, self.memory.number(a), Cell::word(b as usize))
    }

    #[inline(always)]
    fn apply(&mut self, function: Binary, to: Reg, a: Cell, b: Cell) -> Result<(), Stop> {
        if a.tag() == tag::INT && b.tag() == tag::INT {
            // With its tag taken off, a cell overflows exactly when its payload does.
            let (tagged, untagged) = (a.bits() as i64, (b.bits() - u64::from(tag::INT)) as i64);
            let cell = |bits: i64| Cell::from_bits(bits as u64);
            let value = match function {
                Binary::Add => tagged.checked_add(untagged).map(cell),
                Binary::Subtract => tagged.checked_sub(untagged).map(cell),
                _ => function
                    .of_narrow(a.signed_payload(), b.signed_payload())
                    .and_then(Cell::small_int),
            };
            if let Some(value) = value {
                self.memory.set_x(to, value);
                return Ok(());
            }
        } else if let (Some(a), Some(b)) = (as_float(a), as_float(b))
            && let Some(value) = function.of_plain_floats(a, b).filter(|value| value.is_finite())
        {
            self.memory.set_x(to, Cell::float(value));
            return Ok(());
        }
        cold_path();
        self.binary_any(function, to, a, b)
    }

    #[inline(never)]
    fn binary_any(&mut self, function: Binary, to: Reg, a: Cell, b: Cell) -> Result<(), Stop> {
        let value = function.apply(self.evaluate(a)?, self.evaluate(b)?)?;
        self.set_number(to, &value);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn unary(&mut self, function: Unary, to: Reg, from: Reg) -> Result<(), Stop> {
        let cell = self.memory.value(from);
        let plain =
            || narrow(self.term(cell)).and_then(Cell::small_int).or(cell.as_float().map(|_| cell));
        if function == Unary::Identity
            && let Some(value) = plain()
        {
            self.memory.set_x(to, value);
            return Ok(());
        }
        let value = function.apply(self.evaluate(cell)?)?;
        self.set_number(to, &value);
        Ok(())
    }

    #[inline]
    fn set_number(&mut self, to: Reg, value: &Number) {
        let cell = value.put(&mut self.memory.heap);
        self.memory.set_x(to, cell);
        if let Number::Big(_) = value {
            self.charge_for(value);
            self.watch_heap();
        }
    }
}
