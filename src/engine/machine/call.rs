//! Calling a goal that is a term.
//!
//! A control construct is compiled, as the clause `call(Shape) :- Shape` in which each goal has
//! only new variables. That code serves every later body of the same shape.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Machine;
use super::pc::Pc;
use super::run::NextPc;
use crate::atom;
use crate::engine::code::{Callee, DepthMode};
use crate::engine::compile::{ClauseEntry, CompileContext};
use crate::engine::goal::{SMALL_BODY, body_nodes, check_body, is_control};
use crate::engine::program::Namespace;
use crate::engine::{Stop, strip_module};
use crate::term::{Atom, Cell, Functor, Stored, Term, tag};

impl Machine {
    /// `call/N`: the registers hold a goal, extra arguments and, if bounded, the levels left.
    #[inline(never)]
    pub(super) fn call_goal(&mut self, mode: DepthMode, scope: Namespace, extra: u32) -> NextPc {
        self.tick()?;
        let mut levels = None;
        if mode == DepthMode::Bounded {
            let count = self.term(self.memory.x(1 + extra));
            let count = count.as_int().ok_or_else(|| Stop::expected("integer", count))?;
            let count = Cell::word(count.clamp(0, u32::MAX.into()) as usize);
            if !self.has_level(count) {
                return Ok(None);
            }
            levels = Some(count);
        }
        if self.term(self.memory.x(0)).functor() == Some(Functor::new(Atom::COLON, 2)) {
            self.defer_to_module(extra);
        }
        let functor = self.spread_goal(extra)?;
        let arity = functor.arity as usize;
        if functor.name == Atom::CALL && arity > 0 {
            levels = levels.map(|count| Cell::word(count.payload() - 1));
        }
        self.memory.set_x(functor.arity, levels.unwrap_or(Cell::NIL));
        let callee = Callee { functor, scope, mode };
        if self.tracing
            && let Some(tracer) = self.divert(callee)?
        {
            return Ok(Some(tracer));
        }
        if is_control(functor) {
            let body = self.memory.heap.compound(functor.name, &self.memory.registers[..arity]);
            self.memory.set_x(0, body);
            self.memory.set_x(1, levels.unwrap_or(body));
            return self.enter_body(body, mode, ClauseEntry::Last).map(Some);
        }
        let link = self.linker.link(callee);
        self.enter(link).map(Some)
    }

    /// Makes the `Module:Goal` in the first register go through `prolog/modules.pl`, if it might
    /// mean a module's private predicate, or a library's that the user has replaced.
    #[cold]
    fn defer_to_module(&mut self, extra: u32) {
        let (qualified, program) = (self.memory.x(0), &self.program);
        let is_replaced = strip_module(self.term(qualified)).functor().is_some_and(|written| {
            let functor = Functor { arity: written.arity + extra, ..written };
            program.is_user_defined(functor) && program.is_builtin(functor)
        });
        if is_replaced || program.clause_count(Functor::new(atom!("$private"), 4)) > 0 {
            let deferred = self.heap_mut().compound(atom!("$qualified_call"), &[qualified]);
            self.memory.set_x(0, deferred);
        }
    }

    /// Replaces the goal in the first register by its arguments, before the extra ones.
    #[inline]
    fn spread_goal(&mut self, extra: u32) -> Result<Functor, Stop> {
        let goal = strip_module(self.term(self.memory.x(0)));
        let written = goal.functor().ok_or_else(|| Stop::expected("callable", goal))?;
        let (goal, own) = (goal.cell(), written.arity);
        let arity = own as usize + extra as usize;
        if arity > Functor::MAX_ARITY {
            return Err(Stop::representation_error("max_arity"));
        }
        let memory = &mut self.memory;
        memory.reserve_registers(arity + 1);
        match own {
            0 => (0..extra).for_each(|at| memory.set_x(at, memory.x(at + 1))),
            1 => {}
            _ => (0..extra).rev().for_each(|at| memory.set_x(at + own, memory.x(at + 1))),
        }
        let first = goal.payload() + usize::from(goal.tag() == tag::STRUCT);
        (0..own).for_each(|at| memory.set_x(at, memory.at(first + at as usize)));
        Ok(Functor::new(written.name, arity))
    }

    /// The code for the body in the first register.
    pub(super) fn enter_body(
        &mut self,
        body: Cell,
        mode: DepthMode,
        entry: ClauseEntry,
    ) -> Result<Pc, Stop> {
        let body = self.memory.heap.term(body);
        let mut key: SmallVec<[Cell; 16]> = SmallVec::new();
        key.push(Cell::word(2 * entry as usize + mode as usize));
        for node in body_nodes(body) {
            let functor = node.functor();
            if key.len() == SMALL_BODY + 1 || (functor.is_none() && node.as_var().is_none()) {
                check_body(body)?;
            }
            key.push(functor.map_or(Cell::NIL, Cell::header));
        }
        if let Some(&entry) = self.linker.bodies.get(&key[..]) {
            return Ok(entry);
        }
        let context = CompileContext { program: &self.program, scope: Namespace::User, mode };
        let code = Arc::new(context.anonymous(&shape_clause(body), entry));
        let entry = self.linker.pin(&code, &mut self.memory);
        self.linker.bodies.insert(key.to_vec(), entry);
        Ok(entry)
    }

    /// The goal whose arguments are in the registers.
    pub(super) fn goal_in_registers(&mut self, functor: Functor) -> Cell {
        self.memory.heap.compound(functor.name, &self.memory.registers[..functor.arity as usize])
    }
}

fn shape_clause(body: Term<'_>) -> Stored {
    Stored::build(|heap| {
        let shape = heap.copy_with(body, |heap, node| match node.functor() {
            Some(functor) if is_control(functor) => None,
            Some(functor) => Some(heap.skeleton(functor)),
            None => Some(heap.var()),
        });
        let head = heap.compound(Atom::CALL, &[shape]);
        heap.compound(Atom::NECK, &[head, shape])
    })
}
