//! Calls that look their clauses up: tables of facts, and dynamic or long predicates.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::Machine;
use super::memory::Memory;
use super::pc::Pc;
use super::run::NextPc;
use crate::engine::code::{Callee, DepthMode, Reg};
use crate::engine::compile::{ClauseEntry, CompileContext};
use crate::engine::program::Namespace;
use crate::engine::store::{Clause, Cursor, Procedure, key_of};
use crate::engine::{Table, clause_parts};
use crate::term::{Cell, Functor, Value, tag};

/// With more rows than this left, it is worth looking a compound argument up in the pool.
const FEW_ROWS: usize = 4;

impl Memory {
    /// Starts a call of a table, on the index of the arguments that are bound.
    #[inline(never)]
    pub(super) fn first_row(&mut self, table: &Table, next: Pc) -> Option<Pc> {
        let mut columns: SmallVec<[usize; 8]> = SmallVec::new();
        let mut key: SmallVec<[Value; 8]> = SmallVec::new();
        let mut compounds = false;
        for column in 0..table.arity() {
            let arg = self.value(column as Reg);
            self.set_x(column as Reg, arg);
            if arg.is_immediate() {
                columns.push(column);
                key.push(Value::of_immediate(arg));
            } else {
                compounds |= arg.tag() != tag::REF;
            }
        }
        let mut rows = table.index_on(&columns).rows(&key);
        if compounds && rows.len() > FEW_ROWS {
            for column in 0..table.arity() {
                let arg = self.heap.term(self.x(column as Reg));
                if !arg.cell().is_immediate() && arg.is_ground() {
                    columns.push(column);
                    key.push(Value::find(arg)?);
                }
            }
            rows = table.index_on(&columns).rows(&key);
        }
        self.try_rows(table, rows, compounds, next)
    }

    #[inline(never)]
    pub(super) fn next_row(&mut self, table: &Table, next: Pc) -> Option<Pc> {
        let word = |at: usize| self.x((table.arity() + at) as Reg).payload();
        let first = std::ptr::with_exposed_provenance(word(0));
        // SAFETY: `try_rows` saved these words from a slice of an index. The table owns its
        // indexes, and the code that `next` is in keeps the table from changing.
        let rows = unsafe { std::slice::from_raw_parts(first, word(1)) };
        self.try_rows(table, rows, word(2) != 0, next)
    }

    #[inline(always)]
    fn try_rows(&mut self, table: &Table, rows: &[u32], compounds: bool, next: Pc) -> Option<Pc> {
        let arity = table.arity();
        let (&row, rest) = self.skip_rows(table, rows, compounds).split_first()?;
        let rest = self.skip_rows(table, rest, compounds);
        if !rest.is_empty() {
            self.reserve_registers(arity + 3);
            self.set_x(arity as Reg, Cell::word(rest.as_ptr().expose_provenance()));
            self.set_x(arity as Reg + 1, Cell::word(rest.len()));
            self.set_x(arity as Reg + 2, Cell::word(compounds.into()));
            self.push_choice(next, arity + 3);
        }
        for column in 0..arity {
            let arg = self.x(column as Reg);
            // The index has matched the immediate arguments.
            if !arg.is_immediate() {
                let value = self.heap.value(table.column(column)[row as usize]);
                if !self.unify(arg, value) {
                    return None;
                }
            }
        }
        Some(self.continuation)
    }

    /// Drops the leading rows that lack the functor of a compound argument.
    #[inline(always)]
    fn skip_rows<'r>(&self, table: &Table, rows: &'r [u32], compounds: bool) -> &'r [u32] {
        if !compounds {
            return rows;
        }
        let may_match = |&row: &u32| {
            (0..table.arity()).all(|column| {
                let key = key_of(self.heap.term(self.x(column as Reg)));
                key.is_none() || key == key_of(table.column(column)[row as usize].term())
            })
        };
        &rows[rows.iter().position(may_match).unwrap_or(rows.len())..]
    }

    /// Unifies the first registers with the arguments of a fact.
    #[inline]
    pub(super) fn match_fact(&mut self, fact: &Clause) -> bool {
        let Some(head) = fact.term.term().as_compound() else { return true };
        let formals = head.cells();
        if formals.iter().all(|formal| formal.is_immediate()) {
            return (0..).zip(formals).all(|(reg, &formal)| self.unify_const(self.x(reg), formal));
        }
        self.heap.put(&fact.term);
        // A stored term starts with its own arguments, after any header.
        let first =
            self.heap.len() - fact.term.size() + usize::from(head.functor() != Functor::CONS);
        (0..formals.len()).all(|at| self.unify(self.x(at as Reg), self.at(first + at)))
    }

    /// Unifies the first registers with the head of a copy of a rule, and gives its body.
    fn match_rule(&mut self, rule: &Clause) -> Option<Cell> {
        let copy = self.heap.put(&rule.term);
        let (head, body) = clause_parts(self.heap.term(copy));
        let formals: SmallVec<[Cell; 8]> = head.args().map(|arg| arg.cell()).collect();
        let (body, mut formals) = (body.cell(), (0..).zip(formals));
        formals.all(|(reg, formal)| self.unify(self.x(reg), formal)).then_some(body)
    }

    /// Makes a choice point that saves `count` registers and then a cursor.
    #[inline]
    pub(super) fn push_cursor(&mut self, alternative: Pc, count: usize, cursor: Cursor) {
        self.reserve_registers(count + Cursor::CELLS);
        self.registers[count..count + Cursor::CELLS].copy_from_slice(&cursor.to_cells());
        self.push_choice(alternative, count + Cursor::CELLS);
    }
}

impl Machine {
    /// Enters the next clause of a predicate whose clauses are looked up.
    #[inline(never)]
    pub(super) fn next_clause(&mut self, callee: Callee, next: Pc, first: bool) -> NextPc {
        let Callee { functor, scope, mode } = callee;
        let body = self.program.resolve(functor, scope).map(|(predicate, _)| &predicate.body);
        let Some(Procedure::Clauses(clauses)) = body else { return Ok(None) };
        let memory = &mut self.memory;
        let (arity, count) = (functor.arity as usize, functor.arity as usize + mode as usize);
        let args = &memory.registers[..arity];
        let mut cursor = match first {
            true => clauses.open(&memory.heap, args),
            false => Cursor::from_cells(&memory.registers[count..]),
        };
        let Some((entry, more)) = clauses.take(&mut cursor, &memory.heap, args) else {
            return Ok(None);
        };
        let barrier = Cell::new(tag::MARK, memory.choices.len());
        if more {
            memory.push_cursor(next, count, cursor);
        }
        let clause = clauses.get(entry);
        let Some(rule) = &clause.rule else {
            return Ok(memory.match_fact(clause).then_some(memory.continuation));
        };
        // Many asserted rules run only once, and calling the body is quicker than compiling it.
        if rule.location.is_none()
            && (scope, mode) == (Namespace::User, DepthMode::Plain)
            && !rule.used.load(Relaxed)
        {
            rule.used.store(true, Relaxed);
            let Some(body) = memory.match_rule(clause) else { return Ok(None) };
            memory.set_x(0, body);
            memory.set_x(1, barrier);
            return self.enter_body(body, mode, ClauseEntry::LookedUp).map(Some);
        }
        let context = CompileContext { program: &self.program, scope, mode };
        let compile = || context.rule(functor, &clause.term, rule.location);
        let entry = self.linker.pin(rule.compiled.get_or_compile(mode, compile), memory);
        memory.set_x(count as Reg, barrier);
        Ok(Some(entry))
    }
}
