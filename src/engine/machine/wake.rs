//! Acting on the bindings of attributed variables.
//!
//! A machine that has made such a variable runs a second copy of the loop over instructions, which
//! comes here before any instruction that could observe a binding. Solvers in Rust run at once. For
//! goals in Prolog the clause is interrupted, as if it had a call at that place: its registers go
//! in a frame, its shallow alternative becomes a choice point, and `'$wake'/1` returns to
//! [`Instr::Resume`]. So a woken goal may leave choice points, collect garbage or suspend on a table.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Machine;
use super::continuation::frame_size;
use super::liveness::Liveness;
use super::memory::Memory;
use super::pc::{Pc, answer};
use super::run::NextPc;
use crate::atom;
use crate::engine::Stop;
use crate::engine::code::{Callee, Code, CodeRef, DepthMode, Instr, ResumePoint};
use crate::engine::program::Namespace;
use crate::term::{Cell, Functor, tag};

/// What has been found out about instructions, by their addresses.
#[derive(Default)]
pub(super) struct WakeCache {
    points: HashMap<usize, WakePoint>,
    neck_cuts: HashMap<usize, bool>,
}

/// How to interrupt a clause before one instruction.
#[derive(Clone, Copy)]
struct WakePoint {
    saved: CodeRef<ResumePoint>,
    /// The continuation of the woken goals.
    resume: Pc,
    /// What stands for the continuation of a clause that has a frame, and lists its live slots.
    continuation: Option<Pc>,
}

/// Whether an instruction only unifies or moves terms. A head is unified whole before goals wake.
fn is_unification(instr: &Instr) -> bool {
    use Instr::*;
    matches!(
        instr,
        Move(..) | Load(..) | Store(..) | MoveTwo(_) | LoadTwo(_) | LoadThree(_) | StoreTwo(_)
    ) || matches!(instr, StoreThree(_) | PutVar(_) | PutVarSlot(..) | PutConst(..) | PutStored(..))
        || matches!(instr, PutPair(..) | PutList(_) | PutStruct(..) | GetList(_) | GetStruct(..))
        || matches!(instr, GetListVars(..) | GetListTail(..) | GetConst(..) | GetValue(..))
        || matches!(instr, Allocate(_) | Jump(_))
}

/// Whether an instruction is a test or a computation, which may come before a clause's neck.
fn is_inline(instr: &Instr) -> bool {
    use Instr::*;
    matches!(instr, Type(..) | Identical(..) | Compare(..) | CompareInt(..) | Level(..) | Arg(..))
        || matches!(instr, Add(..) | Subtract(..) | Multiply(..) | AddInt(..) | BinaryInt(..))
        || matches!(instr, Binary(..) | Unary(..) | Inline(_))
}

/// Whether an instruction is outside any clause, where nothing can be interrupted.
fn is_between_clauses(instr: &Instr) -> bool {
    use Instr::*;
    matches!(instr, Switch(..) | Native(_) | CallGoal(..) | Table(_) | NextRow(_) | Clauses(..))
        || matches!(instr, NextClause(..) | Tabled(_) | Retry | NoMore | Resume(_))
}

impl Memory {
    /// Whether [`Machine::wake`] has anything to do.
    #[inline(always)]
    pub(super) fn is_waking(&self) -> bool {
        !self.woken.is_empty() || self.resumed_height.is_some()
    }

    /// Forgets the bindings that backtracking is about to undo.
    #[inline(always)]
    pub(super) fn cancel_waking(&mut self) {
        self.woken.clear();
        self.resumed_height = None;
    }

    /// Takes the attributes from the variables that were bound, and gives each chain with its
    /// variable. One that was bound to a plain variable hands its attributes on instead.
    fn take_woken(&mut self) -> SmallVec<[(Cell, Cell); 4]> {
        let mut bound = SmallVec::new();
        for at in 0..self.woken.len() {
            let (entry, var) = self.woken[at];
            // A builtin may have undone the binding since it was noted.
            let is_bound = self.trail.get(entry).is_some_and(|undo| undo.place == var);
            let Some(place) = self.attributes(var).filter(|_| is_bound) else { continue };
            let (chain, value) = (self.at(place), self.deref(self.at(var)));
            if chain == Cell::NIL {
                continue;
            }
            // Otherwise the collector would keep them for as long as the value.
            self.assign(place, Cell::NIL);
            if value.tag() == tag::REF && self.heap.term(value).attribute_chain().is_none() {
                self.set_attributes(value, chain);
            } else {
                bound.push((chain, value));
            }
        }
        self.woken.clear();
        bound
    }

    /// Goes back into an interrupted clause.
    pub(super) fn resume(&mut self, point: &ResumePoint) -> Pc {
        self.resumed_height = Some(self.y(0).payload());
        (1..).zip(&point.registers).for_each(|(slot, &reg)| self.set_x(reg, self.y(slot)));
        self.deallocate();
        Pc::at(point.address)
    }
}

impl Machine {
    /// Does what must come before the instruction at `pc`, and says where to go on.
    #[inline(never)]
    pub(super) fn wake(&mut self, pc: Pc) -> NextPc {
        let instr = pc.instr();
        if !self.memory.woken.is_empty()
            && !is_between_clauses(instr)
            && (!is_unification(instr) || self.follows_neck_cut(pc))
        {
            let mut goals = Vec::new();
            if !self.run_solvers(&mut goals)? {
                return Ok(None);
            }
            if !goals.is_empty() {
                return self.interrupt_clause(pc, &goals).map(Some);
            }
        }
        // The code up to the neck expects that no choice point has been made since it started.
        let Some(height) = self.memory.resumed_height.take() else { return Ok(Some(pc)) };
        match *instr {
            Instr::Neck(_) => {}
            Instr::Commit => self.cut(height, pc)?,
            Instr::Mark(to, 0) => {
                self.memory.set_x(to, Cell::new(tag::MARK, height));
                self.memory.resumed_height = Some(height);
            }
            _ if self.follows_neck_cut(pc) => return self.cut(height, pc).map(|()| Some(pc)),
            _ => {
                let goes_on = is_unification(instr) || is_inline(instr);
                self.memory.resumed_height = goes_on.then_some(height);
                return Ok(Some(pc));
            }
        }
        Ok(Some(pc.plus(1)))
    }

    /// Runs the hooks that are in Rust, and adds to `goals` what `'$wake'/1` needs for the others.
    fn run_solvers(&mut self, goals: &mut Vec<Cell>) -> Result<bool, Stop> {
        while !self.memory.woken.is_empty() {
            for (chain, other) in self.memory.take_woken() {
                let links: SmallVec<[_; 2]> = self.term(chain).attribute_links().collect();
                for (name, value, _) in links {
                    if let Some(hook) = self.program.attribute_hook(name) {
                        if !hook(self, value, other)? {
                            return Ok(false);
                        }
                    } else {
                        let args = [name.into(), value, other];
                        goals.push(self.heap_mut().compound(atom!("bound"), &args));
                    }
                }
            }
        }
        Ok(true)
    }

    fn follows_neck_cut(&mut self, pc: Pc) -> bool {
        let address = pc.address();
        if let Some(&known) = self.linker.wake_cache.neck_cuts.get(&address) {
            return known;
        }
        let follows = self.linker.code_at(address).is_some_and(|it| it.follows_neck_cut(address));
        self.linker.wake_cache.neck_cuts.insert(address, follows);
        follows
    }

    fn interrupt_clause(&mut self, pc: Pc, goals: &[Cell]) -> Result<Pc, Stop> {
        let height = self.memory.resumed_height.take().unwrap_or(self.height());
        if self.memory.shallow != Pc::NONE {
            let WakePoint { saved, continuation, .. } = self.wake_point(self.memory.shallow);
            let (memory, count) = (&mut self.memory, saved.registers.last().map_or(0, |r| r + 1));
            memory.neck(count as usize);
            let choice = memory.choices.last_mut().expect("it was just made");
            choice.continuation = continuation.unwrap_or(choice.continuation);
            // The collector must not follow what is left in a dead register.
            for reg in (0..count).filter(|reg| saved.registers.binary_search(reg).is_err()) {
                memory.stack[choice.top - choice.saved + reg as usize] = Cell::NIL;
            }
        }
        let WakePoint { saved, resume, continuation } = self.wake_point(pc);
        let memory = &mut self.memory;
        memory.continuation = continuation.unwrap_or(memory.continuation);
        memory.allocate(1 + saved.registers.len() as u32);
        memory.set_y(0, Cell::new(tag::MARK, height));
        (1..).zip(&saved.registers).for_each(|(slot, &reg)| memory.set_y(slot, memory.x(reg)));
        memory.continuation = resume;
        let goals = memory.heap.list(goals);
        memory.set_x(0, goals);
        let functor = Functor::new(atom!("$wake"), 1);
        let callee = Callee { functor, scope: Namespace::Library, mode: DepthMode::Plain };
        let link = self.linker.link(callee);
        self.enter(link)
    }

    fn wake_point(&mut self, pc: Pc) -> WakePoint {
        if let Some(&known) = self.linker.wake_cache.points.get(&pc.address()) {
            return known;
        }
        let Liveness { registers, slots, is_framed } = Liveness::at(pc);
        let is_own = is_framed == Some(true);
        let (mut code, count) = (Code::default(), 1 + registers.len() as u32);
        let registers = Vec::from_iter(registers);
        let saved = code.keep(Arc::new(ResumePoint { address: pc.address(), registers }));
        // Each frame is described as a call would describe it. Only `Resume` is run.
        code.instrs = vec![
            Instr::Allocate(if is_own { frame_size(pc) } else { 0 }),
            Instr::Live(code.keep(Arc::new(Vec::from_iter(slots.into_iter().filter(|_| is_own))))),
            Instr::Fail,
            Instr::Allocate(count),
            Instr::Live(code.keep(Arc::new(Vec::from_iter(0..count)))),
            Instr::Resume(saved),
        ];
        let start = self.linker.pin(&Arc::new(code), &mut self.memory);
        let continuation = match is_framed {
            Some(is_framed) => is_framed.then(|| start.plus(2)),
            // A clause that can only fail needs nothing of its callers.
            None => Some(answer()),
        };
        let point = WakePoint { saved, resume: start.plus(5), continuation };
        self.linker.wake_cache.points.insert(pc.address(), point);
        point
    }
}
