//! Changing and reading clauses while goals run (ISO 8.8 and 8.9).

use super::Machine;
use super::pc::Pc;
use crate::atom;
use crate::engine::code::{DepthMode, Instr};
use crate::engine::compile::MOST_ROWS_IN_CODE;
use crate::engine::program::{Namespace, stored_clause};
use crate::engine::store::{Clause, Cursor, Procedure};
use crate::engine::{End, Stop, clause_parts, strip_module};
use crate::term::{Atom, Cell, Functor};

/// Erased clauses are freed once they outnumber the live ones by this many.
const TOLERATED_WASTE: usize = 32;

/// The alternative of `clause/2` and `retract/1`, whose saved state ends with a cursor.
static NEXT_MATCH: [Instr; 1] = [Instr::Retry];

/// What is done with a clause that matches. Any other action is `[Reference]`, to be unified.
const READ: Cell = Cell::word(0);
const ERASE: Cell = Cell::word(1);

impl Machine {
    /// Adds a clause, as `asserta/1` and `assertz/1` do.
    pub fn assert(&mut self, clause: Cell, end: End) -> Result<(), Stop> {
        let (head, body) = clause_parts(self.term(clause));
        let functor = self.program.check_clause(head, body)?;
        let clause = Clause::new(stored_clause(self.term(clause))?, None);
        self.make_dynamic(functor)?;
        let (limit, clauses) = (self.store_limit(), self.program.dynamic_clauses_mut(functor));
        if clauses.bytes() > limit {
            return Err(self.store_is_full(&format!("the clauses of {functor}")));
        }
        clauses.add(clause, end);
        self.note_change(functor);
        Ok(())
    }

    #[inline]
    pub(super) fn note_change(&mut self, functor: Functor) {
        if !self.tables.is_empty()
            && self.program.user_predicate(functor).is_some_and(|own| own.incremental)
        {
            self.abolish_tables();
        }
    }

    /// Makes sure that a predicate is a dynamic list of clauses, unless it is static.
    #[inline]
    pub(super) fn make_dynamic(&mut self, functor: Functor) -> Result<(), Stop> {
        match self.program.user_predicate(functor) {
            Some(own) if own.dynamic && matches!(own.body, Procedure::Clauses(_)) => return Ok(()),
            Some(own) if !own.dynamic => {
                return Err(Stop::static_procedure(functor));
            }
            None if self.program.is_protected(functor) => {
                return Err(Stop::static_procedure(functor));
            }
            _ => {}
        }
        self.unlink();
        self.program.declare_dynamic(functor);
        self.program.dynamic_clauses_mut(functor);
        Ok(())
    }

    pub(super) fn head_functor(&self, head: Cell) -> Result<(Cell, Functor), Stop> {
        let head = strip_module(self.term(head));
        Ok((head.cell(), head.functor().ok_or_else(|| Stop::expected("callable", head))?))
    }

    /// The body of a builtin that unifies with each clause in turn, as `clause/2` does.
    pub fn clause(&mut self, head: Cell, body: Cell) -> Result<bool, Stop> {
        let (head, functor) = self.head_functor(head)?;
        if self.term(body).as_var().is_none() && self.term(body).functor().is_none() {
            return Err(Stop::type_error("callable", self.term(body)));
        }
        let private = || Err(Stop::procedure_error("access", "private_procedure", functor));
        match self.program.user_body(functor) {
            Some(Procedure::Clauses(_)) => self.match_clauses(head, body, READ, None),
            Some(Procedure::Table(table)) => {
                let rows = table.len();
                Ok(self.unify(body, Atom::TRUE.into()) && self.call_table(head, functor, rows)?)
            }
            Some(Procedure::Native(_)) => private(),
            None if self.program.is_builtin(functor) || self.program.is_protected(functor) => {
                private()
            }
            None => Ok(false),
        }
    }

    /// Unifies a goal with each row of its predicate's table in turn.
    fn call_table(&mut self, goal: Cell, functor: Functor, rows: usize) -> Result<bool, Stop> {
        if rows <= MOST_ROWS_IN_CODE {
            let facts = self.program.clauses(functor);
            let facts: Vec<Cell> = facts.iter().map(|fact| self.heap_mut().put(fact)).collect();
            return self.unify_each(goal, &facts);
        }
        self.memory.set_x(0, goal);
        let entry = self.call_goal(DepthMode::Plain, Namespace::Untabled, 0)?;
        Ok(entry.is_some_and(|entry| match entry.instr() {
            Instr::Table(table) => self.memory.first_row(table, entry.plus(1)).is_some(),
            _ => false,
        }))
    }

    /// The body of a builtin that erases each matching clause in turn, as `retract/1` does.
    pub fn retract(&mut self, clause: Cell) -> Result<bool, Stop> {
        let (head, body) = clause_parts(self.term(clause));
        let body = body.cell();
        let (head, functor) = self.head_functor(head.cell())?;
        if self.program.user_predicate(functor).is_none() && !self.program.is_protected(functor) {
            return Ok(false);
        }
        self.make_dynamic(functor)?;
        self.match_clauses(head, body, ERASE, None)
    }

    /// Erases the clauses whose heads unify with `head`, as `retractall/1` does.
    pub fn retract_all(&mut self, head: Cell) -> Result<(), Stop> {
        let (head, functor) = self.head_functor(head)?;
        self.make_dynamic(functor)?;
        if self.has_attributes(head) {
            let heap = self.heap_mut();
            let parts = [head, heap.var()];
            let clause = heap.compound(Atom::NECK, &parts);
            let goals = [heap.compound(atom!("retract"), &[clause]), Atom::FAIL.into()];
            let goal = heap.conjunction(&goals);
            return self.succeeds(goal, Default::default()).map(drop);
        }
        let args: Vec<Cell> = self.term(head).args().map(|arg| arg.cell()).collect();
        let (clauses, memory) = (self.program.dynamic_clauses_mut(functor), &mut self.memory);
        let mut cursor = clauses.open(&memory.heap, &args);
        while let Some((entry, _)) = clauses.take(&mut cursor, &memory.heap, &args) {
            let matches = |memory: &mut super::Memory| {
                let copy = memory.heap.put(&clauses.get(entry).term);
                let own = clause_parts(memory.heap.term(copy)).0.cell();
                memory.unify(head, own)
            };
            if memory.trial(matches, |_, matched, _| matched) {
                clauses.erase(entry);
            }
        }
        self.note_change(functor);
        self.compact(functor, true);
        Ok(())
    }

    pub(super) fn match_clauses(
        &mut self,
        head: Cell,
        body: Cell,
        action: Cell,
        from: Option<Cursor>,
    ) -> Result<bool, Stop> {
        let term = self.memory.heap.term(head);
        let Some(functor) = term.functor() else { return Ok(false) };
        let Some(Procedure::Clauses(clauses)) = self.program.user_body(functor) else {
            return Ok(false);
        };
        let (heap, args) = (&self.memory.heap, term.as_compound().map_or(&[][..], |c| c.cells()));
        let mut cursor = from.unwrap_or_else(|| clauses.open(heap, args));
        let Some((entry, more)) = clauses.take(&mut cursor, heap, args) else { return Ok(false) };
        if more {
            let [a, b, c, d, e] = cursor.to_cells();
            let state = [head, body, action, a, b, c, d, e];
            self.memory.push_builtin(Pc::of(&NEXT_MATCH), next_match, &state);
        }
        let copy = self.memory.heap.put(&clauses.get(entry).term);
        let (own_head, own_body) = clause_parts(self.term(copy));
        let (own_head, own_body) = (own_head.cell(), own_body.cell());
        if action != READ && (action != ERASE || self.memory.attributed != 0) {
            let id = clauses.id(entry);
            let reference = self.reference(functor, id);
            let heap = self.heap_mut();
            let [given, own] = [[head, body], [own_head, own_body]].map(|it| heap.list(&it));
            if action != ERASE {
                return Ok(
                    self.unify(given, own) && self.unify_with(action, |it| it.list(&[reference]))
                );
            }
            // Woken goals may refuse the clause, or change its predicate.
            return Ok(self.try_unify(given, own)? && self.erase(reference).map(|_| true)?);
        }
        let matched = self.unify(head, own_head) && self.unify(body, own_body);
        if matched && action == ERASE && self.program.dynamic_clauses_mut(functor).erase(entry) {
            self.note_change(functor);
            self.compact(functor, false);
        }
        Ok(matched)
    }

    /// Frees erased clauses if there are many, and no choice point can still see them.
    pub(super) fn compact(&mut self, functor: Functor, now: bool) {
        let Some(Procedure::Clauses(clauses)) = self.program.user_body(functor) else { return };
        if clauses.waste() <= TOLERATED_WASTE {
            return;
        }
        let choices = &self.memory.choices;
        // Searching many choice points after every erasure would take quadratic time.
        if !now && choices.len() > 64 && !clauses.erased().is_power_of_two() {
            return;
        }
        let is_read = choices.iter().rev().any(|choice| {
            let has_cursor = choice.alternative == Pc::of(&NEXT_MATCH)
                || matches!(choice.alternative.instr(), Instr::NextClause(..));
            let cursor = || &self.memory.saved(choice)[choice.saved - Cursor::CELLS..];
            has_cursor && clauses.is_read_by(&Cursor::from_cells(cursor()))
        });
        if !is_read {
            self.program.dynamic_clauses_mut(functor).compact();
        }
    }
}

fn next_match(machine: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let cursor = Cursor::from_cells(&state[3..]);
    machine.match_clauses(state[0], state[1], state[2], Some(cursor))
}
