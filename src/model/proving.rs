//! How a task's goals are proved, and what happens when one cannot be.

use indexmap::IndexMap;
use itertools::Itertools;

use super::CutShortProofs;
use crate::builtins::{brief, describe};
use crate::cover::matcher::SampledMatching;
use crate::cover::{
    Clause, CutoffCause, CutoffCounts, DEFAULT_DEPTH, HardestClauses, Literal, ProofError,
    ProofPolicy, ProofResult, Prover,
};
use crate::engine::{DebugMode, INFERENCES_PER_SECOND, Machine, Program, Stop};
use crate::syntax::Diagnostic;
use crate::task::settings::{ProofStrategy, Refine};
use crate::task::{Mode, Settings, Task, is_refusal};
use crate::term::{Atom, Functor, Heap, Stored};

/// Why learning or scoring gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The task is at fault, as the message says.
    #[error("{0}")]
    Task(String),
    /// The machine's interrupt was raised.
    #[error("interrupted")]
    Interrupted,
    /// The background called `halt/1`.
    #[error("the background called halt({0})")]
    Halt(i32),
}

impl Error {
    /// What it means that a machine has stopped.
    pub fn of(machine: &Machine, stop: Stop) -> Error {
        match stop {
            Stop::Halt(status) => Error::Halt(status),
            Stop::Interrupted => Error::Interrupted,
            _ => Error::Task(describe(machine, &stop)),
        }
    }
}

/// How one task's goals are proved. Those that turn out not to end are tabled or bounded from then on.
pub struct ProofContext {
    policy: ProofPolicy,
    /// Whether some mode or hook can call a target.
    recursive: bool,
    /// Whether the tracer sees the goals.
    debugged: bool,
    warnings: IndexMap<Functor, Diagnostic>,
    tally: CutoffCounts,
    /// The background, which says where each predicate is.
    program: Program,
}

impl ProofContext {
    /// The user's predicates that the search itself calls.
    pub fn hooks() -> [Functor; 4] {
        [("prune", 1), ("cost", 3), ("false", 0), ("aleph_false", 0)]
            .map(|(name, arity)| Functor::new(Atom::new(name), arity))
    }

    /// The user's predicates that the search calls because a setting, named beside each, says so.
    pub fn chosen_hooks(settings: &Settings) -> impl Iterator<Item = (Functor, &'static str)> {
        let hooks = [
            ("refine", "refine is user", settings.rules.refine == Refine::User),
            ("redundant", "check_redundant is true", settings.rules.check_redundant),
            (
                "prove",
                "proof_strategy is user",
                settings.rules.proof_strategy == ProofStrategy::User,
            ),
        ];
        let chosen = hooks.into_iter().filter(|&(.., is_chosen)| is_chosen);
        chosen.map(|(name, why, _)| (Functor::new(Atom::new(name), 2), why))
    }

    /// Looks at everything that the task's modes and hooks can call.
    pub fn new(task: &Task) -> ProofContext {
        ProofContext::calling(task, [])
    }

    /// Likewise, and at what some literals call, which no mode need allow.
    pub fn calling<'a>(
        task: &Task,
        literals: impl IntoIterator<Item = &'a Literal>,
    ) -> ProofContext {
        let (program, settings, targets) =
            (task.background.program(), &task.settings, task.targets());
        let is_sld = settings.rules.abduce || settings.rules.proof_strategy == ProofStrategy::Sld;
        let tests = task.bias.language.iter().flat_map(|language| language.literals());
        let (tests, literals) = (tests.collect_vec(), literals.into_iter().unique().collect_vec());
        let bodies = |heap: &mut Heap| {
            let modes = targets.iter().flat_map(|&target| task.bias.modes_for(target));
            let goal = |mode: &Mode| {
                let arguments = mode.arguments(heap, Heap::var);
                mode.template.fill(heap, &arguments)
            };
            let mut goals = modes.map(goal).collect_vec();
            goals.extend(Clause::put_goals(heap, tests.iter().copied()));
            goals.extend(Clause::put_goals(heap, literals.iter().copied()));
            goals
        };
        let chosen = ProofContext::chosen_hooks(settings).map(|(hook, _)| hook);
        let proved = targets.iter().copied().filter(|_| is_sld);
        let hooks = ProofContext::hooks().into_iter().chain(chosen).chain(proved);
        let hooks = hooks.filter(|&hook| program.is_user_defined(hook));
        let reach = program.reach_from(|heap| {
            bodies(heap).into_iter().chain(hooks.map(|it| heap.skeleton(it))).collect()
        });
        // The literals that `refine/2` may bring are not known until it runs.
        let recursive = reach.unknown_calls
            || settings.rules.refine == Refine::User
            || targets.iter().any(|target| reach.predicates.contains(target));
        let reads_search = |&predicate: &Functor| {
            program.is_builtin(predicate)
                && !program.is_user_defined(predicate)
                && ["bottom", "example_saturated", "hypothesis"].contains(&predicate.name.as_str())
        };
        let varies = program.reach_from(bodies).predicates.iter().any(reads_search);
        let timed = settings.prooftime.is_finite();
        let policy = ProofPolicy {
            depth: settings.depth.map(|depth| depth.min(i32::MAX as usize / 2) as u32),
            budget: if timed {
                (settings.prooftime * INFERENCES_PER_SECOND) as u64
            } else {
                settings.inferences as u64
            },
            spent_fails: timed,
            patient: false,
            tabled: Vec::new(),
            shallow: Vec::new(),
            open: targets.iter().copied().filter(|_| recursive).collect(),
            targets: targets.into_iter().collect(),
            hardest: None,
            sampling: settings
                .match_samples
                .map(|samples| SampledMatching { samples, seed: task.seed() }),
            impure: reach.effects || reach.unknown_calls || varies,
        };
        let (warnings, tally) = Default::default();
        ProofContext {
            policy,
            recursive,
            debugged: false,
            warnings,
            tally,
            program: program.clone(),
        }
    }

    /// Like [`ProofContext::new`], but if the tracer is on, it sees every call, in Aleph's order.
    pub fn debuggable(task: &Task) -> ProofContext {
        /// The tracer takes about so many inferences for each of a goal's own.
        const SLOWDOWN: u64 = 100;
        let mut context = ProofContext::new(task);
        if task.background.debugger().mode != DebugMode::Off {
            (context.debugged, context.policy.impure) = (true, true);
            context.policy.budget = context.policy.budget.saturating_mul(SLOWDOWN);
        }
        context
    }

    /// Notes the clauses that are hardest to match from now on. Threads would change their costs.
    pub fn note_hardest(&mut self, most: usize) -> std::sync::Arc<HardestClauses> {
        self.policy.hardest.insert(HardestClauses::new(most).into()).clone()
    }

    /// One for a run on another thread, whose proofs that are cut short count here too.
    pub fn fork(&self) -> ProofContext {
        let (policy, tally, program) =
            (self.policy.clone(), self.tally.clone(), self.program.clone());
        ProofContext {
            policy,
            recursive: self.recursive,
            debugged: self.debugged,
            warnings: IndexMap::new(),
            tally,
            program,
        }
    }

    /// One for a task with the same background, which need not find again how to make goals end.
    pub fn afresh(&self, task: &Task) -> ProofContext {
        let mut fresh = ProofContext::new(task);
        let ProofPolicy { tabled, patient, shallow, .. } = self.policy.clone();
        fresh.policy = ProofPolicy { tabled, patient, shallow, ..fresh.policy };
        fresh
    }

    /// Takes in the warnings of a fork.
    pub fn join(&mut self, fork: ProofContext) {
        self.warnings.extend(fork.warnings);
    }

    /// Whether what one clause covers can depend on the others.
    pub fn is_recursive(&self) -> bool {
        self.recursive
    }

    /// Whether the background has side effects, or may have.
    pub fn is_impure(&self) -> bool {
        self.policy.impure
    }

    /// Whether goals may be proved on several threads, and in any order.
    pub fn is_parallel(&self) -> bool {
        !self.recursive && !self.policy.impure && self.policy.hardest.is_none()
    }

    /// Runs `work` on a fork of the background, where targets see the clause under test.
    ///
    /// When a goal spends its budget, it is tabled, given longer or else bounded in depth. `work`
    /// then starts again, so that the result does not depend on when that was found.
    pub fn search<T>(
        &mut self,
        background: &Machine,
        mut work: impl FnMut(Prover) -> ProofResult<T>,
    ) -> Result<T, Error> {
        loop {
            let mut machine = background.fork();
            *machine.state() = self.tally.clone();
            if self.debugged {
                machine.follow_debugger();
            }
            let prover = Prover::new(machine, self.policy.clone());
            match work(prover.map_err(|stop| Error::Task(describe(background, &stop)))?) {
                Ok(result) => return Ok(result),
                Err(fault) => self.recover(background, &fault)?,
            }
        }
    }

    /// Like [`ProofContext::search`], but on a program that holds its theory as ordinary clauses, and
    /// with no sampling.
    pub fn run<T>(
        &mut self,
        program: &Machine,
        work: impl FnMut(Prover) -> ProofResult<T>,
    ) -> Result<T, Error> {
        let open = std::mem::take(&mut self.policy.open);
        let sampling = self.policy.sampling.take();
        let result = self.search(program, work);
        (self.policy.open, self.policy.sampling) = (open, sampling);
        result
    }

    fn recover(&mut self, machine: &Machine, fault: &ProofError) -> Result<(), Error> {
        let (program, goal) = (machine.program(), brief(machine.program(), fault.goal.term()));
        let reason = || describe(machine, &fault.stop);
        match fault.stop {
            Stop::Interrupted => return Err(Error::Interrupted),
            Stop::Halt(status) => return Err(Error::Halt(status)),
            _ if is_refusal(&fault.stop) => {
                return Err(Error::Task(format!("{}: {goal}", reason())));
            }
            _ if !fault.is_endless() || fault.stop.is_past_limit() => {
                return Err(Error::Task(format!("{}, while proving {goal}", reason())));
            }
            _ => {}
        }
        // The work starts again even after an interrupt, so as to give what result it can.
        if self.make_it_end(machine, &fault.goal) || machine.interrupt().is_raised() {
            return Ok(());
        }
        // The goal may be a negation or another wrapper around the user's predicate.
        let mut called = fault.goal.term().subterms().filter_map(|term| term.functor());
        let predicate = called.find(|&functor| program.is_user_defined(functor));
        let location = predicate.and_then(|predicate| program.location(predicate));
        match predicate.filter(|predicate| {
            self.policy.depth.is_none() && !self.policy.shallow.contains(predicate)
        }) {
            Some(predicate) => {
                let message = format!(
                    "{goal} did not end within {} inferences, so {predicate} is proved under depth {DEFAULT_DEPTH}; \
                     if it needs more, raise the setting `inferences`",
                    self.policy.budget
                );
                self.warnings.insert(predicate, Diagnostic::warning(location, message));
                self.policy.shallow.push(predicate);
                Ok(())
            }
            None => {
                let place = location
                    .map(|location| format!(" (defined at {location})"))
                    .unwrap_or_default();
                let advice = "if it only needs longer, raise the setting `inferences`";
                Err(Error::Task(format!(
                    "the goal {goal}{place} does not end, even with its depth bounded; {advice}"
                )))
            }
        }
    }

    /// Changes the policy so that a goal ends with all its answers, if that can be done.
    pub fn make_it_end(&mut self, machine: &Machine, goal: &Stored) -> bool {
        if self.policy.depth.is_some() {
            return false;
        }
        let (program, tabled) = (machine.program(), self.policy.table_for(machine, goal));
        for &predicate in &tabled {
            let message = format!(
                "{} repeats its calls, so {predicate} is tabled, as by `:- table {predicate}.`",
                brief(program, goal.term())
            );
            self.warnings
                .insert(predicate, Diagnostic::warning(program.location(predicate), message));
        }
        let ends = !tabled.is_empty() || self.policy.wait_for(machine, goal);
        if !ends && machine.interrupt().is_raised() {
            self.tally.add(goal.term(), CutoffCause::Interrupt);
        }
        ends
    }

    /// The proofs that have been cut short, by predicate and cause.
    pub fn cut_short(&self) -> Vec<CutShortProofs> {
        CutShortProofs::list(&self.tally, &self.program)
    }

    /// Notes something about a predicate, unless it has a warning already.
    pub fn warn(&mut self, predicate: Functor, message: impl FnOnce() -> String) {
        self.warnings.entry(predicate).or_insert_with(|| Diagnostic::warning(None, message()));
    }

    /// What was noted, and a warning for each predicate whose proofs were cut short.
    pub fn into_warnings(self) -> Vec<Diagnostic> {
        let cut_short = self.cut_short();
        self.warnings.into_values().chain(cut_short.iter().map(CutShortProofs::warning)).collect()
    }
}
