//! Finding the code of a callee, and keeping code alive while it may run.
//!
//! The machine pins all code that it enters, since the program may drop a predicate or a clause
//! that is running. A sweep unpins what the stacks no longer point into.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Machine;
use super::memory::Memory;
use super::pc::Pc;
use super::wake::WakeCache;
use crate::atom;
use crate::engine::Stop;
use crate::engine::code::{Callee, CalleeId, Code, DepthMode, Instr};
use crate::engine::compile::CompileContext;
use crate::engine::program::Namespace;
use crate::term::{Atom, Cell, Functor, Value};

/// Fewer pins than this are never swept.
const FIRST_SWEEP: usize = 1 << 12;

static FAIL: [Instr; 1] = [Instr::Fail];

/// Code that backtracks.
#[inline]
pub(super) fn fail() -> Pc {
    Pc::of(&FAIL)
}

#[derive(Default)]
pub(super) struct Linker {
    /// The entry of each link that has been resolved since the program last changed.
    entries: Vec<Option<CodeAddress>>,
    resolved: Vec<CalleeId>,
    /// The links of goals called at run time, which spares a lock.
    links: HashMap<Callee, CalleeId>,
    /// The code for bodies called at run time, by mode and the functors of their goals.
    pub bodies: HashMap<Vec<Cell>, Pc>,
    pins: HashMap<usize, Arc<Code>>,
    /// How much code survived the last sweep, plus a share of its cost. It delays the next sweep.
    survivors: usize,
    /// Code addresses that are held outside the stacks.
    pub suspended: Vec<usize>,
    pub wake_cache: WakeCache,
}

type CodeAddress = std::num::NonZeroUsize;

impl Linker {
    #[inline(always)]
    pub fn entry(&self, link: CalleeId) -> Option<Pc> {
        Some(Pc::at((*self.entries.get(link.0 as usize)?)?.get()))
    }

    #[inline]
    pub fn link(&mut self, callee: Callee) -> CalleeId {
        match self.links.get(&callee) {
            Some(&link) => link,
            None => *self.links.entry(callee).or_insert(callee.link()),
        }
    }

    /// Keeps code alive, makes room for its registers and gives its entry.
    #[inline]
    pub fn pin(&mut self, code: &Arc<Code>, memory: &mut Memory) -> Pc {
        let entry = Pc::of(&code.instrs);
        self.pins.entry(entry.address()).or_insert_with(|| {
            memory.reserve_registers(code.registers as usize);
            Arc::clone(code)
        });
        entry
    }

    /// The pinned code that has an instruction at this address.
    pub fn code_at(&self, address: usize) -> Option<&Code> {
        self.pins.values().find(|code| code.addresses().contains(&address)).map(|code| &**code)
    }

    fn unlink(&mut self) {
        self.resolved.drain(..).for_each(|link| self.entries[link.0 as usize] = None);
    }
}

impl Machine {
    /// Forgets what the links resolved to.
    #[inline]
    pub(super) fn unlink(&mut self) {
        if !self.linker.resolved.is_empty() {
            self.linker.unlink();
            // An old version of a large table should not wait for thousands of other pins.
            if self.nesting == 0 {
                self.sweep();
            }
        }
    }

    /// The entry of a link's callee.
    #[inline]
    pub(super) fn enter(&mut self, link: CalleeId) -> Result<Pc, Stop> {
        self.linker.entry(link).map_or_else(|| self.resolve(link), Ok)
    }

    #[cold]
    fn resolve(&mut self, link: CalleeId) -> Result<Pc, Stop> {
        let callee = link.callee();
        let Some(code) = self.code_of(callee) else { return self.unknown(callee.functor) };
        let entry = self.linker.pin(&code, &mut self.memory);
        let Linker { entries, resolved, .. } = &mut self.linker;
        entries.resize(entries.len().max(link.0 as usize + 1), None);
        entries[link.0 as usize] = CodeAddress::new(entry.address());
        resolved.push(link);
        Ok(entry)
    }

    /// What a call of an undefined predicate does, by the flag `unknown`.
    fn unknown(&mut self, functor: Functor) -> Result<Pc, Stop> {
        match self.program.flag(atom!("unknown")) {
            Some(flag) if flag == Value::from(Atom::FAIL) => Ok(fail()),
            Some(flag) if flag == Value::from(atom!("warning")) => {
                let culprit = self.heap_mut().indicator(functor);
                self.memory.set_x(0, culprit);
                let functor = Functor::new(atom!("$warn_of_unknown"), 1);
                let callee = Callee { functor, scope: Namespace::Library, mode: DepthMode::Plain };
                self.enter(callee.link())
            }
            _ => Err(Stop::unknown_procedure(functor)),
        }
    }

    fn code_of(&self, Callee { functor, scope, mode }: Callee) -> Option<Arc<Code>> {
        let stub = |instr| {
            let mut code = Code::default();
            code.instrs.push(instr);
            Some(Arc::new(code))
        };
        if functor.name == Atom::CALL && functor.arity > 0 {
            return stub(Instr::CallGoal(mode, Namespace::User, functor.arity - 1));
        }
        if functor == Functor::new(atom!("$call_untraced"), 1) {
            return stub(Instr::CallGoal(mode, Namespace::Library, 0));
        }
        if functor == Functor::new(atom!("$call_clauses"), 1) {
            return stub(Instr::CallGoal(mode, Namespace::Untabled, 0));
        }
        let (predicate, inner) = self.program.resolve(functor, scope)?;
        if predicate.tabled && scope != Namespace::Untabled {
            return stub(Instr::Tabled(functor));
        }
        let context = CompileContext { program: &self.program, scope: inner, mode };
        Some(Arc::clone(predicate.compiled.get_or_compile(mode, || context.predicate(predicate))))
    }

    pub(super) fn needs_sweep(&self) -> bool {
        self.linker.pins.len() > FIRST_SWEEP + 2 * self.linker.survivors
            && !self.tables.is_filling()
    }

    /// Unpins the code that cannot be returned to. The caller must not be going on in any other.
    pub(super) fn sweep(&mut self) {
        let memory = &self.memory;
        let mut addresses = self.linker.suspended.clone();
        addresses.push(self.site.address());
        let mut seen = HashSet::default();
        let choices = memory.choices.iter().map(|choice| (choice.frame, choice.continuation));
        for (frame, continuation) in choices.chain([(memory.frame, memory.continuation)]) {
            for (frame, continuation) in memory.frames(frame, continuation) {
                addresses.push(continuation.address());
                if let Instr::Resume(point) = continuation.instr() {
                    addresses.push(point.address);
                }
                if !seen.insert(frame) {
                    break;
                }
            }
        }
        addresses.extend(memory.choices.iter().map(|choice| choice.alternative.address()));
        addresses.sort_unstable();
        let running = self.nesting > 0;
        // Count the code that the program still has, or a loop over much of it would keep sweeping.
        let current = self.linker.pins.values().filter(|code| Arc::strong_count(code) > 1).count();
        self.linker.pins.retain(|_, code| {
            let range = code.addresses();
            let first = addresses.get(addresses.partition_point(|&address| address < range.start));
            // A builtin that is running a query is on the Rust stack alone.
            first.is_some_and(|address| range.contains(address))
                || (running && matches!(code.instrs[..], [Instr::Native(_)]))
        });
        self.linker.unlink();
        self.linker.bodies.clear();
        self.linker.wake_cache = WakeCache::default();
        self.linker.survivors = self.linker.pins.len().max(current) + addresses.len() / 16;
    }
}
