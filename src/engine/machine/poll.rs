//! What the machine attends to every few thousand calls: limits, interrupts and memory.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Machine;
use super::run::NextPc;
use crate::atom;
use crate::engine::Stop;
use crate::engine::code::CalleeId;
use crate::term::{Atom, Cell, Stored};

/// The calls between two polls.
const INTERVAL: u64 = 1 << 12;

/// What turns time into inferences, so that results do not depend on the processor.
pub const INFERENCES_PER_SECOND: f64 = 2e7;

/// A switch that stops every machine which shares it, from any thread.
#[derive(Clone, Default, Debug)]
pub struct Interrupt(Arc<InterruptState>);

#[derive(Default, Debug)]
struct InterruptState {
    is_raised: AtomicBool,
    raised_at: Mutex<Option<Instant>>,
    due: Mutex<Option<Instant>>,
    inner: Mutex<SmallVec<[Weak<InterruptState>; 4]>>,
}

impl Interrupt {
    /// Makes running and later queries end with [`Stop::Interrupted`].
    pub fn raise(&self) {
        if !self.is_raised() {
            *self.0.raised_at.lock() = Some(Instant::now());
        }
        self.0.is_raised.store(true, Ordering::Release);
        self.0.inner.lock().iter().filter_map(Weak::upgrade).for_each(|it| Interrupt(it).raise());
    }

    /// Lets queries run again.
    pub fn clear(&self) {
        self.take();
    }

    /// Clears it, and says whether it was raised.
    pub fn take(&self) -> bool {
        self.0.is_raised.swap(false, Ordering::Relaxed)
    }

    /// One for a part of the work. This one raises it too, but each is cleared by itself.
    pub fn inner(&self) -> Interrupt {
        let (new, mut all) = (Interrupt::default(), self.0.inner.lock());
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(&new.0));
        if self.is_raised() {
            new.raise();
        }
        new
    }

    /// The time since it was last raised, even if it has been cleared.
    pub fn since_raised(&self) -> Duration {
        self.0.raised_at.lock().map_or(Duration::ZERO, |it| it.elapsed())
    }

    /// Says when a time limit will raise it, so that work can be planned to end by then.
    pub fn set_due(&self, due: Option<Instant>) {
        *self.0.due.lock() = due;
    }

    /// The time until then, if there is a limit.
    pub fn time_left(&self) -> Option<Duration> {
        self.0.due.lock().map(|due| due.saturating_duration_since(Instant::now()))
    }

    /// Whether it is raised.
    pub fn is_raised(&self) -> bool {
        self.0.is_raised.load(Ordering::Relaxed)
    }
}

impl Machine {
    /// Counts an inference that is not a call instruction.
    #[inline]
    pub(crate) fn tick(&mut self) -> Result<(), Stop> {
        self.memory.inferences += 1;
        if self.memory.inferences <= self.memory.alarm {
            return Ok(());
        }
        self.check_limits()?;
        // Only a call instruction knows which registers are live, so leave the rest to the next.
        if self.needs_call() {
            self.memory.alarm = 0;
        }
        Ok(())
    }

    /// Counts work that makes no calls against the budget, if there is one.
    pub fn charge(&mut self, inferences: u64) {
        if self.budget_end < u64::MAX {
            self.memory.inferences += inferences;
        }
        self.memory.alarm = self.memory.alarm.saturating_sub(inferences);
    }

    fn needs_call(&self) -> bool {
        self.memory.bytes() > self.collect_at || self.needs_sweep()
    }

    /// Stops if a budget or a time limit has run out, or the machine is interrupted.
    ///
    /// A builtin that waits or works for long calls this now and then.
    #[cold]
    pub fn check_limits(&mut self) -> Result<(), Stop> {
        if self.memory.inferences > self.budget_end {
            return Err(Stop::Exhausted);
        }
        if self.interrupt.is_raised() {
            return Err(Stop::Interrupted);
        }
        let mut deadlines = self.deadlines.iter_mut();
        if deadlines.any(|deadline| deadline.take_if(|end| *end <= Instant::now()).is_some()) {
            return Err(Stop::throw(Stored::build(|_| atom!("time_limit_exceeded").into())));
        }
        self.check_atoms()?;
        let interval = if self.tracing { 0 } else { INTERVAL };
        self.memory.alarm = self.budget_end.min(self.memory.inferences + interval);
        Ok(())
    }

    /// The bytes that one predicate's asserted clauses may take, and that all atoms may.
    #[inline]
    pub(super) fn store_limit(&self) -> usize {
        self.stack_limit.saturating_mul(2)
    }

    #[cold]
    pub(super) fn store_is_full(&self, what: &str) -> Stop {
        let megabytes = self.store_limit() >> 20;
        Stop::past_limit(&format!("{what} may take {megabytes} MB, twice the flag stack_limit"))
    }

    /// Atoms are never freed, so only a machine that makes more of them is stopped.
    fn check_atoms(&mut self) -> Result<(), Stop> {
        let bytes = Atom::bytes();
        let has_grown = bytes > std::mem::replace(&mut self.atom_bytes, bytes);
        if has_grown && bytes > self.store_limit() {
            Err(self.store_is_full("atoms"))
        } else {
            Ok(())
        }
    }

    /// Raises a resource error unless there is room for an atom or a string of this length.
    #[inline]
    pub fn make_room_for_text(&mut self, bytes: usize) -> Result<(), Stop> {
        const LONG: usize = 1 << 12;
        if bytes < LONG {
            return Ok(());
        }
        if bytes > self.stack_limit / 4 {
            let megabytes = self.stack_limit >> 22;
            let limit =
                format!("a text may take {megabytes} MB, a quarter of the flag stack_limit");
            return Err(Stop::past_limit(&limit));
        }
        self.charge(bytes as u64 / 64);
        Ok(())
    }

    /// Proves `goal` once, and raises `time_limit_exceeded` in it if that takes too long.
    pub fn once_within(&mut self, goal: Cell, time: Duration) -> Result<bool, Stop> {
        self.deadlines.push(Instant::now().checked_add(time));
        self.memory.alarm = 0;
        let outcome = self.once(goal, Default::default());
        self.deadlines.pop();
        outcome
    }

    /// Brings the next poll forward if a builtin has built enough to call for a collection.
    #[inline(always)]
    pub(super) fn watch_heap(&mut self) {
        if self.memory.heap.len() * size_of::<Cell>() > self.collect_at {
            self.memory.alarm = 0;
        }
    }

    /// A call whose link is unresolved, or that is due to poll.
    #[cold]
    #[inline(never)]
    pub(super) fn call_slowly(&mut self, link: CalleeId) -> NextPc {
        if self.memory.inferences > self.memory.alarm {
            self.check_limits()?;
            if self.memory.bytes() > self.collect_at {
                self.collect(link.callee().registers() as usize)?;
            }
            if self.needs_sweep() {
                self.sweep();
            }
            if self.tracing
                && let Some(tracer) = self.divert(link.callee())?
            {
                return Ok(Some(tracer));
            }
        }
        self.enter(link).map(Some)
    }

    /// Collects the heap at the next call.
    pub fn request_collection(&mut self) {
        (self.collect_at, self.memory.alarm) = (0, 0);
    }
}
