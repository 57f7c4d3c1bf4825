//! What each body mode answers on the examples, found by saturating them.
//!
//! The answers are kept for a sample. The other examples are saturated only for the sake of the
//! modes that have not succeeded yet.

use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::saturate::{SaturationObserver, saturate};
use super::worker::SearchWorker;
use crate::cover::{ProofError, ProofResult};
use crate::learn::{RuleProblem, Seed};
use crate::task::{Mode, PlaceRole, is_refusal};
use crate::term::{Functor, Stored, Value};

/// The sample ends at this many examples, or this many values in their answers.
const MOST_SAMPLED: usize = 2000;
const MOST_VALUES: usize = 4_000_000;
/// The most calls and answers on one example.
const MOST_STEPS_EACH: usize = 1_000_000;
/// The same on all.
const MOST_STEPS: usize = 30_000_000;
/// A background can be slow in few steps.
const MOST_TIME: Duration = Duration::from_secs(10);

/// What one mode did.
pub struct ModeBehaviour {
    pub mode: Mode,
    /// Whether any example gave it inputs.
    pub is_called: bool,
    /// Whether some example gave it more than one tuple of them.
    pub has_choice: bool,
    pub has_failed: bool,
    pub has_succeeded: bool,
    /// The call that raised an error or did not end, after which it was left alone.
    pub fault: Option<Box<ProofError>>,
    /// The example of each answer that is kept.
    owners: Vec<usize>,
    /// The places of each in turn. One that holds a variable is `[]`.
    values: Vec<Value>,
    last_example: Option<usize>,
}

impl ModeBehaviour {
    /// Its answers on the sample: the example, and the value in each place.
    pub fn answers(&self) -> impl Iterator<Item = (usize, &[Value])> + Clone {
        let width = self.mode.places.len();
        let answer = move |(at, &owner)| (owner, &self.values[at * width..][..width]);
        self.owners.iter().enumerate().map(answer)
    }
}

/// What the modes of one target did.
pub struct ModeSurvey {
    pub modes: Vec<ModeBehaviour>,
    /// The examples whose answers are kept.
    pub sample: Vec<usize>,
    /// The number of examples on which the modes that never succeed were tried.
    pub tried: usize,
    /// The first example that took too many steps, and the mode that was being called.
    pub oversized: Option<(Stored, usize)>,
}

struct ModeObserver {
    modes: Vec<ModeBehaviour>,
    /// The modes that are being called.
    active: Vec<usize>,
    example: usize,
    keeps: bool,
    /// The mode that was called last, and whether that call has had an answer.
    last: Option<(usize, bool)>,
    steps: usize,
}

impl SaturationObserver for ModeObserver {
    fn called(&mut self, mode: usize) {
        self.end_call();
        let seen = &mut self.modes[self.active[mode]];
        seen.is_called = true;
        seen.has_choice |= seen.last_example.replace(self.example) == Some(self.example);
        (self.last, self.steps) = (Some((self.active[mode], false)), self.steps + 1);
    }

    fn answered(&mut self, mode: usize, values: impl Iterator<Item = Option<Value>>) {
        let seen = &mut self.modes[self.active[mode]];
        seen.has_succeeded = true;
        if self.keeps {
            seen.owners.push(self.example);
            seen.values.extend(values.map(|value| value.unwrap_or(Value::NIL)));
        }
        (self.last, self.steps) = (Some((self.active[mode], true)), self.steps + 1);
    }
}

impl ModeObserver {
    fn end_call(&mut self) {
        if let Some((mode, false)) = self.last.take() {
            self.modes[mode].has_failed = true;
        }
    }

    /// Every sound mode while answers are kept. Then those yet to succeed, and their suppliers.
    fn wanted(&self) -> Vec<usize> {
        let sound = || (0..self.modes.len()).filter(|&at| self.modes[at].fault.is_none());
        let types = |at: usize, role| self.modes[at].mode.kinds(role);
        let mut needed = HashSet::default();
        loop {
            let is_wanted = |&at: &usize| {
                self.keeps
                    || !self.modes[at].has_succeeded
                    || types(at, PlaceRole::Output).any(|kind| needed.contains(&kind))
            };
            let (wanted, before) = (Vec::from_iter(sound().filter(is_wanted)), needed.len());
            needed.extend(wanted.iter().flat_map(|&at| types(at, PlaceRole::Input)));
            if needed.len() == before {
                return wanted;
            }
        }
    }

    /// Drops the answers of the example at hand.
    fn forget_example(&mut self) {
        for seen in &mut self.modes {
            let kept =
                seen.owners.iter().rposition(|&it| it != self.example).map_or(0, |it| it + 1);
            seen.owners.truncate(kept);
            seen.values.truncate(kept * seen.mode.places.len());
            seen.last_example = None;
        }
    }
}

/// Saturates some of the examples of a target, in the order given. `is_saturated` says whether
/// the task's own learner would.
pub fn survey(
    worker: &mut SearchWorker<'_>,
    target: Functor,
    examples: &[Stored],
    order: &[usize],
    is_saturated: bool,
) -> ProofResult<ModeSurvey> {
    let mut problem = RuleProblem { most_steps: MOST_STEPS_EACH, ..worker.problem.clone() };
    // A lazy predicate must answer as the others do only if saturation is to call it.
    let is_called =
        |mode: &&Mode| is_saturated || !problem.bias.traits.lazy.contains(&mode.template.predicate);
    let seen = |mode: &Mode| {
        let (is_called, has_choice, has_failed, has_succeeded) = Default::default();
        let (mode, (fault, owners, values, last_example)) = (mode.clone(), Default::default());
        ModeBehaviour {
            mode,
            is_called,
            has_choice,
            has_failed,
            has_succeeded,
            fault,
            owners,
            values,
            last_example,
        }
    };
    let called: Vec<&Mode> = problem.bodies[&target].iter().copied().filter(is_called).collect();
    let modes = called.iter().copied().map(seen).collect();
    let mut observer =
        ModeObserver { modes, active: Vec::new(), example: 0, keeps: true, last: None, steps: 0 };
    let (started, mut waiting) = (Instant::now(), order.iter().peekable());
    let (mut sample, mut tried, mut state, mut oversized) = (Vec::new(), 0, None, None);
    while let Some(&&example) = waiting.peek()
        && observer.steps < MOST_STEPS
        && started.elapsed() < MOST_TIME
    {
        let values: usize = observer.modes.iter().map(|seen| seen.values.len()).sum();
        observer.keeps &= sample.len() < MOST_SAMPLED && values < MOST_VALUES;
        let decided = observer.modes.iter().filter(|it| it.has_succeeded || it.fault.is_some());
        let faults = observer.modes.iter().filter(|it| it.fault.is_some()).count();
        let now = Some((observer.keeps, decided.count(), faults));
        if std::mem::replace(&mut state, now) != now {
            observer.active = observer.wanted();
            problem.bodies.insert(target, observer.active.iter().map(|&at| called[at]).collect());
        }
        if observer.active.is_empty() {
            break;
        }
        (observer.example, observer.last) = (example, None);
        worker.coverer.make_room();
        let seed = Seed { atom: &examples[example], number: example };
        match saturate(&mut observer, &problem, &mut worker.coverer, seed) {
            Ok(bottom) => {
                observer.end_call();
                sample.extend((observer.keeps && bottom.is_some()).then_some(example));
                tried += 1;
            }
            Err(fault) if fault.ends_run() => return Err(fault),
            Err(fault) => {
                observer.forget_example();
                if let Some((mode, _)) = observer.last.filter(|_| !is_refusal(&fault.stop)) {
                    observer.modes[mode].fault = Some(fault);
                    continue;
                }
                oversized = oversized.or(observer.last.map(|(mode, _)| (seed.atom.clone(), mode)));
            }
        }
        waiting.next();
    }
    Ok(ModeSurvey { modes: observer.modes, sample, tried, oversized })
}
