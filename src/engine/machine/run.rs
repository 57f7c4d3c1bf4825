//! The loop over instructions.

use std::hint::cold_path;

use super::Machine;
use super::link::fail;
use super::pc::Pc;
use crate::engine::Stop;
use crate::engine::arith::Binary;
use crate::engine::code::{Callee, CalleeId, Instr};
use crate::term::{Cell, tag};

/// The instruction to go on at, or `None` to backtrack.
pub(super) type NextPc = Result<Option<Pc>, Stop>;

impl Machine {
    /// Runs from `pc` to the innermost query's next answer, and says whether there was one.
    #[inline]
    pub(super) fn run(&mut self, mut pc: Pc) -> Result<bool, Stop> {
        loop {
            let outcome = match self.memory.attributed {
                0 => self.execute::<false>(pc),
                _ => self.execute_inside(pc),
            };
            match outcome {
                Ok(answered) => return Ok(answered),
                Err((stop, at)) => pc = self.raise(stop, at)?,
            }
        }
    }

    /// Runs with attributed variables. What is waiting to be woken is left to the outer query.
    #[inline(never)]
    fn execute_inside(&mut self, pc: Pc) -> Result<bool, (Stop, Pc)> {
        let outer = (std::mem::take(&mut self.memory.woken), self.memory.resumed_height.take());
        let outcome = self.execute::<true>(pc);
        (self.memory.woken, self.memory.resumed_height) = outer;
        outcome
    }

    /// An instruction that ends normally goes on to `next`, and one that breaks backtracks.
    ///
    /// Only the copy that is `WAKING` looks for bindings of attributed variables.
    #[inline(never)]
    fn execute<const WAKING: bool>(&mut self, mut next: Pc) -> Result<bool, (Stop, Pc)> {
        loop {
            'forward: loop {
                if WAKING && self.memory.is_waking() {
                    match self.wake(next).map_err(|stop| (stop, next))? {
                        Some(place) if place == next => {}
                        Some(place) => {
                            next = place;
                            continue;
                        }
                        None => break,
                    }
                }
                let pc = next;
                next = pc.plus(1);
                macro_rules! check {
                    ($result:expr) => {
                        match $result {
                            Ok(value) => value,
                            Err(stop) => {
                                cold_path();
                                return Err((stop, pc));
                            }
                        }
                    };
                }
                macro_rules! require {
                    ($holds:expr) => {
                        if !$holds {
                            break 'forward;
                        }
                    };
                }
                macro_rules! go {
                    ($place:expr) => {{
                        let Some(place) = $place else { break 'forward };
                        next = place;
                    }};
                }
                // For an instruction that may have made the first attributed variable.
                macro_rules! go_or_switch {
                    ($place:expr) => {{
                        let place: Option<Pc> = $place;
                        if !WAKING && self.memory.attributed != 0 {
                            cold_path();
                            return self.execute::<true>(place.unwrap_or(fail()));
                        }
                        go!(place)
                    }};
                }
                macro_rules! test {
                    ($holds:expr, $otherwise:expr) => {
                        if !$holds {
                            go!(($otherwise != 0).then(|| pc.plus($otherwise)))
                        }
                    };
                }
                let (link, site) = 'call: {
                    let m = &mut self.memory;
                    // A call often follows these instructions, and checking saves a dispatch.
                    macro_rules! then_call {
                        ($work:expr) => {{
                            $work;
                            match *next.instr() {
                                _ if WAKING && m.is_waking() => {}
                                Instr::Call(link, _) => {
                                    m.continuation = next.plus(1);
                                    break 'call (link, next);
                                }
                                Instr::Execute(link) => break 'call (link, next),
                                Instr::Depart(link) => {
                                    m.deallocate();
                                    break 'call (link, next);
                                }
                                _ => {}
                            }
                        }};
                    }
                    match pc.instr() {
                        &Instr::Move(to, from) => then_call!(m.set_x(to, m.x(from))),
                        &Instr::Load(to, slot) => then_call!(m.set_x(to, m.y(slot))),
                        &Instr::Store(slot, from) => then_call!(m.set_y(slot, m.x(from))),
                        Instr::MoveTwo(moves) => then_call!(m.move_each(moves)),
                        Instr::LoadTwo(moves) => then_call!(m.load_each(moves)),
                        Instr::LoadThree(moves) => then_call!(m.load_each(moves)),
                        Instr::StoreTwo(moves) => then_call!(m.store_each(moves)),
                        Instr::StoreThree(moves) => then_call!(m.store_each(moves)),

                        &Instr::PutVar(to) => then_call!(_ = m.put_var(to)),
                        &Instr::PutVarSlot(to, slot) => {
                            let var = m.put_var(to);
                            then_call!(m.set_y(slot, var))
                        }
                        &Instr::PutConst(to, value) => then_call!(m.set_x(to, value)),
                        &Instr::PutStored(to, term) => {
                            let copy = m.heap.put(&term);
                            m.set_x(to, copy);
                        }
                        &Instr::PutPair(to, head, tail) => {
                            let list = m.pair(m.x(head), m.x(tail));
                            m.set_x(to, list);
                        }
                        &Instr::PutList(to) => {
                            let list = m.write_list(&mut next);
                            m.set_x(to, list);
                        }
                        &Instr::PutStruct(to, header) => {
                            let term = m.write_struct(header, &mut next);
                            m.set_x(to, term);
                        }
                        &Instr::GetList(from) => require!(m.get_list(from, &mut next)),
                        &Instr::GetStruct(from, header) => {
                            require!(m.get_struct(from, header, &mut next))
                        }
                        &Instr::GetListVars(from, a, b) => require!(m.get_list_vars(from, a, b)),
                        &Instr::GetListTail(from, a, b) => {
                            then_call!(require!(m.get_list_tail(from, a, b)))
                        }
                        &Instr::GetConst(from, value) => require!(m.unify_const(m.x(from), value)),
                        &Instr::GetValue(a, b) => require!(m.unify(m.x(a), m.x(b))),

                        &Instr::Allocate(slots) => m.allocate(slots),
                        &Instr::Call(link, _) => {
                            m.continuation = next;
                            break 'call (link, pc);
                        }
                        &Instr::Execute(link) => break 'call (link, pc),
                        &Instr::Depart(link) => {
                            m.deallocate();
                            break 'call (link, pc);
                        }
                        Instr::Proceed => next = m.continuation,
                        Instr::Return => {
                            m.deallocate();
                            next = m.continuation;
                        }
                        &Instr::Jump(offset) => next = pc.plus(offset),
                        Instr::Fail => break 'forward,

                        Instr::Switch(reg, list, cases) => {
                            next = pc.plus(m.switch(*reg, *list, cases))
                        }
                        &Instr::Try(clause, alternative) => {
                            m.attempt(pc.plus(alternative));
                            next = pc.plus(clause);
                        }
                        &Instr::Neck(saved) => m.neck(saved as usize),
                        Instr::Commit => m.commit(),
                        &Instr::Choice(alternative) => {
                            m.continuation = pc.plus(alternative);
                            m.push_choice(m.continuation, 0);
                        }
                        &Instr::Mark(to, less) => {
                            m.set_x(to, Cell::new(tag::MARK, m.choices.len() - less as usize))
                        }
                        &Instr::Cut(mark) => {
                            check!(self.cut(self.memory.x(mark).payload(), pc));
                            go_or_switch!(Some(next))
                        }
                        &Instr::SoftCut(mark) => m.soft_cut(m.x(mark).payload()),

                        &Instr::Type(tags, reg, otherwise) => {
                            test!(tags >> m.value(reg).tag().min(tag::FLOAT) & 1 == 1, otherwise)
                        }
                        &Instr::Identical(outcome, a, b, otherwise) => {
                            test!(m.identical(m.value(a), m.value(b)) == outcome, otherwise)
                        }
                        &Instr::Compare(comparison, a, b, otherwise) => {
                            let (a, b) = (m.number(a), m.number(b));
                            test!(check!(self.compare(comparison, a, b)), otherwise)
                        }
                        &Instr::CompareInt(comparison, a, b, otherwise) => {
                            let (a, b) = (m.number(a), Cell::word(b as usize));
                            test!(check!(self.compare(comparison, a, b)), otherwise)
                        }
                        &Instr::Level(levels, otherwise) => {
                            test!(self.has_level(self.memory.x(levels)), otherwise)
                        }

                        &Instr::Add(to, a, b) => check!(self.binary(Binary::Add, to, a, b)),
                        &Instr::Subtract(to, a, b) => {
                            check!(self.binary(Binary::Subtract, to, a, b))
                        }
                        &Instr::Multiply(to, a, b) => {
                            check!(self.binary(Binary::Multiply, to, a, b))
                        }
                        &Instr::AddInt(to, a, b) => check!(self.binary_int(Binary::Add, to, a, b)),
                        &Instr::BinaryInt(function, to, a, b) => {
                            check!(self.binary_int(function, to, a, b))
                        }
                        &Instr::Binary(function, to, a, b) => {
                            check!(self.binary(function, to, a, b))
                        }
                        &Instr::Unary(function, to, a) => check!(self.unary(function, to, a)),
                        &Instr::Arg(to, index, term) => require!(check!(m.arg(to, index, term))),
                        Instr::Inline(native) => {
                            if WAKING {
                                // It may prove woken goals, and this keeps its clause pinned.
                                self.site = pc;
                            }
                            go_or_switch!(check!(self.inline(native, next)))
                        }

                        &Instr::Native(native) => go_or_switch!(check!(self.native(&native))),
                        &Instr::CallGoal(mode, scope, extra) => {
                            go!(check!(self.call_goal(mode, scope, extra)))
                        }
                        Instr::Table(table) => go!(m.first_row(table, next)),
                        Instr::NextRow(table) => go!(m.next_row(table, pc)),
                        &Instr::Clauses(mode, scope, functor) => {
                            let callee = Callee { functor, scope, mode };
                            go!(check!(self.next_clause(callee, next, true)))
                        }
                        &Instr::NextClause(mode, scope, functor) => {
                            let callee = Callee { functor, scope, mode };
                            go!(check!(self.next_clause(callee, pc, false)))
                        }
                        &Instr::Tabled(functor) => go!(check!(self.tabled(functor))),
                        Instr::AddAnswer => break 'forward check!(self.add_answer()),
                        Instr::Retry => go_or_switch!(check!(self.resume_builtin())),
                        Instr::Resume(point) => next = m.resume(point),
                        Instr::Answer => return Ok(true),
                        Instr::NoMore => return Ok(false),
                        Instr::ArgVar(_)
                        | Instr::ArgValue(_)
                        | Instr::ArgSlot(_)
                        | Instr::ArgConst(_)
                        | Instr::ArgVoid
                        | Instr::Live(_) => unreachable!("an operand is not run"),
                    }
                    continue 'forward;
                };
                next = match self.call(link, site) {
                    Some(entry) => entry,
                    None => match self.call_slowly(link) {
                        Ok(Some(entry)) => entry,
                        Ok(None) => break,
                        Err(stop) => return Err((stop, site)),
                    },
                };
                // Most clauses start with one of these, and running it here saves a dispatch.
                let m = &mut self.memory;
                if let &Instr::Try(clause, alternative) = next.instr() {
                    m.attempt(next.plus(alternative));
                    next = next.plus(clause);
                }
                if let &Instr::GetListVars(from, a, b) = next.instr() {
                    require!(m.get_list_vars(from, a, b));
                    next = next.plus(1);
                }
            }
            if WAKING {
                self.memory.cancel_waking();
            }
            next = self.memory.backtrack();
            // Most alternatives are another clause to try, and this saves a dispatch.
            if let &Instr::Try(clause, alternative) = next.instr() {
                self.memory.attempt(next.plus(alternative));
                next = next.plus(clause);
            }
        }
    }

    /// Where a call goes, unless its link is unresolved or it is due to poll.
    #[inline(always)]
    fn call(&mut self, link: CalleeId, site: Pc) -> Option<Pc> {
        self.site = site;
        self.memory.inferences += 1;
        let entry =
            self.linker.entry(link).filter(|_| self.memory.inferences <= self.memory.alarm)?;
        // Most predicates start with a switch, and doing it here saves a dispatch.
        Some(match entry.instr() {
            Instr::Switch(reg, list, cases) => entry.plus(self.memory.switch(*reg, *list, cases)),
            _ => entry,
        })
    }

    /// Whether a call may be made with this many levels left.
    #[inline(always)]
    pub(super) fn has_level(&mut self, levels: Cell) -> bool {
        self.fewest_levels = self.fewest_levels.min(levels.signed_payload());
        levels.signed_payload() > 0
    }
}
