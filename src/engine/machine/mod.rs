//! The abstract machine.
//!
//! `run` is the loop over instructions and `memory` what it works on. `query` is the way in from
//! Rust, `link` finds code, and `poll` checks limits every few thousand calls.

mod attributes;
mod builtin;
mod call;
mod choices;
mod collect;
mod continuation;
mod database;
mod facts;
mod globals;
mod growth;
mod link;
mod liveness;
mod memory;
mod numbers;
mod pc;
mod poll;
mod query;
mod references;
mod run;
mod structures;
mod tabling;
mod trace;
mod unchecked;
mod unify;
mod unwind;
mod wake;

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

pub(crate) use growth::{grow, grow_sparingly};
pub use poll::{INFERENCES_PER_SECOND, Interrupt};
pub use query::{Limits, Query};
pub use trace::{DebugMode, Debugger};

use super::Program;
use super::arith::RandomSource;
use crate::term::{Atom, Cell, Heap, Term};
use globals::GlobalVariables;
use link::Linker;
use memory::Memory;
use pc::Pc;
use tabling::TablingState;
use unwind::ChoiceGuard;

/// The default for the bytes that the stacks may use.
const STACK_LIMIT: usize = 1 << 30;

/// State that a higher layer keeps in a machine, found by its type.
trait MachineExtension: Any + Send {
    fn duplicate(&self) -> Box<dyn MachineExtension>;
}

impl<T: Clone + Send + 'static> MachineExtension for T {
    fn duplicate(&self) -> Box<dyn MachineExtension> {
        Box::new(self.clone())
    }
}

/// Proves goals against its own version of a [`Program`].
///
/// A [`Cell`] given to a machine must be immediate or have been built on its heap, and not freed.
pub struct Machine {
    memory: Memory,
    program: Program,
    linker: Linker,
    /// The last call instruction that ran, for error messages.
    site: Pc,
    /// The choice point under the innermost query.
    base: usize,
    /// The queries that are open.
    nesting: u32,
    /// Where the outermost running query is on the Rust stack.
    stack_start: Option<usize>,
    /// The inference count that the running query may reach.
    budget_end: u64,
    /// The least depth allowance that any call has had left since this was last reset.
    fewest_levels: i64,
    /// What to release or run when a choice point is removed, oldest first.
    guards: Vec<ChoiceGuard>,
    /// When each `call_with_time_limit/2` that is running ends.
    deadlines: Vec<Option<std::time::Instant>>,
    /// The heap is collected once the stacks use this many bytes.
    collect_at: usize,
    stack_limit: usize,
    /// The size of the atom table at the last poll.
    atom_bytes: usize,
    tracing: bool,
    debugger: Arc<Mutex<Debugger>>,
    interrupt: Interrupt,
    globals: GlobalVariables,
    tables: TablingState,
    random: RandomSource,
    /// A temporary heap, through which terms are copied.
    scratch: Heap,
    states: Vec<Box<dyn MachineExtension>>,
}

impl Machine {
    /// A machine with empty stacks.
    pub fn new(program: Program) -> Machine {
        Machine {
            memory: Memory::new(),
            program,
            linker: Linker::default(),
            site: Pc::NONE,
            base: 0,
            nesting: 0,
            stack_start: None,
            budget_end: u64::MAX,
            fewest_levels: i64::MAX,
            guards: Vec::new(),
            deadlines: Vec::new(),
            collect_at: collect::FIRST_COLLECTION,
            stack_limit: STACK_LIMIT,
            atom_bytes: Atom::bytes(),
            tracing: false,
            debugger: Arc::default(),
            interrupt: Interrupt::default(),
            globals: GlobalVariables::default(),
            tables: TablingState::default(),
            random: RandomSource::default(),
            scratch: Heap::default(),
            states: Vec::new(),
        }
    }

    /// A machine with empty stacks, and this one's program, globals, states and interrupt.
    pub fn fork(&self) -> Machine {
        let mut fork = Machine {
            stack_limit: self.stack_limit,
            debugger: self.debugger.clone(),
            interrupt: self.interrupt.clone(),
            random: self.random.clone(),
            states: self.states.iter().map(|state| (**state).duplicate()).collect(),
            ..Machine::new(self.program.clone())
        };
        fork.inherit_globals(self);
        fork
    }

    /// The program.
    #[inline]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The program, to be changed. Goals that are running keep the clauses they have entered,
    /// and tabled predicates forget their answers.
    #[inline]
    pub fn program_mut(&mut self) -> &mut Program {
        self.unlink();
        self.abolish_tables();
        &mut self.program
    }

    /// The heap.
    #[inline]
    pub fn heap(&self) -> &Heap {
        &self.memory.heap
    }

    /// The heap, to build terms on.
    #[inline]
    pub fn heap_mut(&mut self) -> &mut Heap {
        &mut self.memory.heap
    }

    /// Reads a term of this machine.
    #[inline]
    pub fn term(&self, cell: Cell) -> Term<'_> {
        self.memory.heap.term(cell)
    }

    /// Unifies two terms. After a failure, some bindings remain until backtracking or the end of
    /// the [`Machine::scope`]. What waits on a variable is woken once the builtin has returned.
    #[inline(always)]
    pub fn unify(&mut self, left: Cell, right: Cell) -> bool {
        self.memory.unify(left, right)
    }

    /// This machine's value of a type, which starts as the default.
    pub fn state<T: Default + Clone + Send + 'static>(&mut self) -> &mut T {
        self.state_and_heap().0
    }

    /// [`Machine::state`] together with the heap.
    #[inline]
    pub fn state_and_heap<T: Default + Clone + Send + 'static>(&mut self) -> (&mut T, &mut Heap) {
        let found = self.states.iter().position(|state| (&**state as &dyn Any).is::<T>());
        let at = found.unwrap_or_else(|| {
            self.states.push(Box::new(T::default()));
            self.states.len() - 1
        });
        let state = (&mut *self.states[at] as &mut dyn Any).downcast_mut();
        (state.expect("the type was just checked"), &mut self.memory.heap)
    }

    /// The handle that stops this machine.
    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// Makes the machine obey another handle.
    pub fn set_interrupt(&mut self, interrupt: Interrupt) {
        self.interrupt = interrupt;
    }

    /// The calls made so far.
    pub fn inferences(&self) -> u64 {
        self.memory.inferences
    }

    /// The source of random numbers.
    pub fn random(&mut self) -> &mut RandomSource {
        &mut self.random
    }

    /// The bytes that the stacks use.
    pub fn stack_bytes(&self) -> usize {
        self.memory.bytes()
    }

    /// The bytes that the stacks may use before a resource error is raised.
    pub fn stack_limit(&self) -> usize {
        self.stack_limit
    }

    /// Sets that limit.
    pub fn set_stack_limit(&mut self, bytes: usize) {
        self.stack_limit = bytes;
        self.collect_at = self.collect_at.min(bytes);
    }
}
