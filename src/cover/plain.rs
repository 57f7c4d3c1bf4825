//! Plain left-to-right proof on the machine: the reference for every other strategy.
//!
//! Each literal is a call of its own, so that the budget and the depth bound apply to background
//! calls and not to the join between them.

use std::ops::ControlFlow;

use foldhash::HashMap;

use super::matcher::SampledMatching;
use super::recursion::{self, CallAssumption};
use super::{Clause, CutoffCause, CutoffCounts, Literal, Template, view};
use crate::atom;
use crate::engine::{Limits, Machine, Stop};
use crate::term::{Cell, Functor, Stored, Term};

/// Aleph's default bound on the nesting of calls.
pub const DEFAULT_DEPTH: u32 = 10;

/// A goal that is known to be slow, or is under a depth bound, gets this many budgets.
pub(super) const SLOW_BUDGETS: u64 = 20;

/// An interrupted goal is reported as slow only if it has taken this many inferences.
const SLOW: u64 = 100_000;

/// The rules under which goals run.
#[derive(Clone, Debug)]
pub struct ProofPolicy {
    /// A bound on the nesting of every call, if the task sets one.
    pub depth: Option<u32>,
    /// The inferences that one background call may take.
    pub budget: u64,
    /// Whether a call that spends its budget just fails.
    pub spent_fails: bool,
    /// Whether some calls are known to end only with a larger budget.
    pub patient: bool,
    /// Predicates known to end only if they are tabled.
    pub tabled: Vec<Functor>,
    /// The predicates being learnt. It does not matter how often one gives an answer.
    pub targets: Vec<Functor>,
    /// Predicates known to spend their budget, which run under [`DEFAULT_DEPTH`].
    pub shallow: Vec<Functor>,
    /// Predicates whose calls also see the clause under test and the theory so far.
    pub open: Vec<Functor>,
    /// Whether the background has side effects, which only plain proof keeps in order.
    pub impure: bool,
    /// Whether hard parts are matched by sampling, and how.
    pub sampling: Option<SampledMatching>,
    /// Where to note the clauses that are hardest to match, if anywhere.
    pub hardest: Option<std::sync::Arc<super::HardestClauses>>,
}

impl ProofPolicy {
    /// The levels left for a literal, its own included, if depth is bounded.
    pub(super) fn depth_at(&self, level: CallLevel) -> Option<u32> {
        self.depth.map(|depth| level.left_of(depth))
    }
}

/// Where a literal stands, which decides how deep its proof may go.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CallLevel {
    /// Called on its own, or as a whole body.
    Alone,
    /// One of several in a body, a level lower.
    InBody,
}

impl CallLevel {
    /// The level of each literal in a body of this length.
    pub fn of_body(length: usize) -> CallLevel {
        if length > 1 { CallLevel::InBody } else { CallLevel::Alone }
    }

    /// The levels left for a literal here, its own included.
    pub fn left_of(self, depth: u32) -> u32 {
        depth.saturating_sub(u32::from(self == CallLevel::InBody))
    }
}

/// A goal that ended neither in success nor in failure.
#[derive(Clone, Debug)]
pub struct ProofError {
    /// The goal, as it was called.
    pub goal: Stored,
    /// How it ended.
    pub stop: Stop,
}

/// A result, unless a goal raised an error or the run was interrupted.
pub type ProofResult<T> = Result<T, Box<ProofError>>;

impl ProofError {
    /// Whether the whole run is to end: an interrupt, or `halt/1`.
    pub fn ends_run(&self) -> bool {
        matches!(self.stop, Stop::Interrupted | Stop::Halt(_))
    }

    /// Whether the goal ran out of inferences or of memory.
    pub fn is_endless(&self) -> bool {
        let is_resource =
            |formal: Term<'_>| formal.matching::<1>(atom!("resource_error")).is_some();
        matches!(self.stop, Stop::Exhausted) || self.stop.formal().is_some_and(is_resource)
    }
}

/// Proves goals and clauses on one machine.
pub struct Prover {
    /// The machine, with the background.
    pub machine: Machine,
    pub(super) policy: ProofPolicy,
    recursive: HashMap<Template, bool>,
    relational: HashMap<Template, bool>,
    may_loop: HashMap<Template, bool>,
}

impl Prover {
    /// A prover on a machine of its own, whose program it adapts to the policy.
    pub fn new(mut machine: Machine, policy: ProofPolicy) -> Result<Prover, Stop> {
        recursion::install(machine.program_mut(), &policy)?;
        Ok(Prover {
            machine,
            policy,
            recursive: HashMap::default(),
            relational: HashMap::default(),
            may_loop: HashMap::default(),
        })
    }

    /// A prover for another thread.
    pub fn fork(&self) -> Prover {
        let (policy, recursive) = (self.policy.clone(), self.recursive.clone());
        let mut machine = self.machine.fork();
        if self.machine.is_debugged() {
            machine.follow_debugger();
        }
        let (relational, may_loop) = Default::default();
        Prover { machine, policy, recursive, relational, may_loop }
    }

    /// The rules under which goals run.
    pub fn policy(&self) -> &ProofPolicy {
        &self.policy
    }

    /// Runs `work`, then frees the terms that it built.
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Prover) -> R) -> R {
        let mark = self.machine.heap_mut().len();
        let result = work(self);
        self.machine.heap_mut().truncate(mark);
        result
    }

    /// Fails if the machine's interrupt has been raised.
    #[inline]
    pub fn check_interrupt(&self) -> ProofResult<()> {
        let fault = || ProofError { goal: Stored::build(|_| Cell::NIL), stop: Stop::Interrupted };
        if self.machine.interrupt().is_raised() { Err(Box::new(fault())) } else { Ok(()) }
    }

    /// Whether a call can come back to the clause under test.
    pub fn is_recursive(&mut self, template: Template) -> bool {
        let (machine, open) = (&self.machine, &self.policy.open);
        !open.is_empty()
            && *self.recursive.entry(template).or_insert_with(|| {
                let reach = machine.program().reach(general_goal(template).term());
                reach.unknown_calls || open.iter().any(|target| reach.predicates.contains(target))
            })
    }

    /// Whether a template is a table or a view.
    pub(super) fn is_relational(&mut self, template: Template) -> bool {
        let extent = || view::extent(self.machine.program(), template.predicate);
        *self.relational.entry(template).or_insert_with(|| extent().is_some())
    }

    /// How `goal`, which fills `template`, is to be called.
    pub fn call(
        &mut self,
        template: Template,
        goal: Cell,
        level: CallLevel,
        assumed: CallAssumption<'_>,
    ) -> LimitedCall {
        let (is_recursive, policy) = (self.is_recursive(template), &self.policy);
        let ProofPolicy { budget, spent_fails, impure, .. } = *policy;
        let limits = Limits { inferences: Some(budget), depth: None };
        let mut call = LimitedCall {
            goal,
            run: goal,
            limits,
            spent_fails,
            is_bounded: false,
            impure,
            may_loop: false,
        };
        if is_recursive {
            call.run = recursion::assuming(self.machine.heap_mut(), policy, assumed, level, goal);
            // A candidate that loops is a poor clause, not a fault in the task.
            call.spent_fails |= matches!(assumed, CallAssumption::Clause(_));
            return call;
        }
        let is_shallow = policy.depth.is_some() || policy.shallow.contains(&template.predicate);
        if (is_shallow || policy.patient) && !spent_fails {
            call.limits.inferences = Some(budget.saturating_mul(SLOW_BUDGETS));
        }
        call.limits.depth = policy.depth_at(level);
        call.is_bounded = policy.depth.is_some() || !policy.shallow.is_empty();
        let program = self.machine.program();
        let may_loop = || {
            view::extent(program, template.predicate).is_none()
                && policy.may_loop(program, general_goal(template).term())
        };
        call.may_loop = !(call.is_bounded || spent_fails || policy.patient)
            && *self.may_loop.entry(template).or_insert_with(may_loop);
        call
    }

    /// Passes each answer of a call to `answer`.
    pub fn solve(
        &mut self,
        call: LimitedCall,
        answer: impl FnMut(&mut Machine) -> ControlFlow<()>,
    ) -> ProofResult<()> {
        call.solve(&mut self.machine, &self.policy, answer)
            .or_else(|fault| call.fail_if_spent(fault, &mut self.machine))
    }

    /// The first answer to one of the user's hooks, such as `prune/1`, as `read` reads it.
    pub fn ask<T>(&mut self, goal: Cell, read: impl Fn(&Machine) -> T) -> ProofResult<Option<T>> {
        let mut found = None;
        self.ask_each(goal, 1, |machine| {
            found = Some(read(machine));
            ControlFlow::Break(())
        })?;
        Ok(found)
    }

    /// Passes each answer of a hook to `answer`. It may spend as much as this many calls.
    pub fn ask_each(
        &mut self,
        goal: Cell,
        calls: usize,
        answer: impl FnMut(&mut Machine) -> ControlFlow<()>,
    ) -> ProofResult<()> {
        let predicate = self.machine.term(goal).functor().expect("hooks are callable");
        let mut call =
            self.call(Template::flat(predicate), goal, CallLevel::Alone, CallAssumption::Hook);
        let inferences = call.limits.inferences.map(|budget| budget.saturating_mul(calls as u64));
        call.limits = Limits { inferences, depth: None };
        self.solve(call, answer)
    }

    /// Proves a clause on each example until `accept`, given the clause's goals, takes a proof.
    /// Gives the number of examples for which it took one.
    pub fn each_proof<'e>(
        &mut self,
        literals: &[&Literal],
        examples: impl IntoIterator<Item = &'e Stored>,
        mut accept: impl FnMut(&Machine, &[Cell]) -> bool,
    ) -> ProofResult<usize> {
        self.scope(|prover| {
            let clause = prover.load(literals);
            examples.into_iter().try_fold(0, |count, example| {
                let accept = &mut |machine: &Machine| accept(machine, &clause.goals);
                Ok(count + usize::from(prover.proves(&clause, example, accept)?))
            })
        })
    }

    /// Whether the clause with these literals, head first, covers an example.
    pub fn covers(&mut self, literals: &[&Literal], example: &Stored) -> ProofResult<bool> {
        Ok(self.each_proof(literals, [example], |_, _| true)? > 0)
    }

    /// Builds a clause on the heap, to be proved on any number of examples.
    pub(super) fn load(&mut self, literals: &[&Literal]) -> LoadedClause {
        let goals = Clause::put_goals(self.machine.heap_mut(), literals.iter().copied());
        let level = CallLevel::of_body(goals.len() - 1);
        let body = literals.iter().zip(&goals).skip(1);
        let calls = body.map(|(literal, &goal)| {
            self.call(literal.template, goal, level, CallAssumption::Clause(literals))
        });
        LoadedClause { body: calls.collect(), goals }
    }

    /// Whether the clause has a proof on an example that `accept` takes.
    pub(super) fn proves(
        &mut self,
        clause: &LoadedClause,
        example: &Stored,
        accept: &mut impl FnMut(&Machine) -> bool,
    ) -> ProofResult<bool> {
        self.machine.scope(|machine| {
            let example = machine.heap_mut().put(example);
            Ok(machine.unify(clause.goals[0], example)
                && prove_all(machine, &self.policy, &clause.body, accept)?)
        })
    }
}

/// The goal with a variable in each place.
pub(super) fn general_goal(template: Template) -> Stored {
    Stored::build(|heap| {
        let places: Vec<Cell> = (0..template.places()).map(|_| heap.var()).collect();
        template.fill(heap, &places)
    })
}

/// A clause on a prover's heap.
pub(super) struct LoadedClause {
    /// The head, then the body.
    goals: Vec<Cell>,
    body: Vec<LimitedCall>,
}

/// A goal on a prover's heap, with its limits.
#[derive(Clone, Copy)]
pub struct LimitedCall {
    goal: Cell,
    run: Cell,
    limits: Limits,
    spent_fails: bool,
    /// Whether it matters that it reaches a bound on depth, as a recursive candidate often does.
    is_bounded: bool,
    /// Whether it may be slow without taking many inferences.
    impure: bool,
    /// Whether it is pure, and reaches a recursion that could be tabled.
    may_loop: bool,
}

impl LimitedCall {
    /// The same call, with a budget of at most `inferences`.
    pub(super) fn within(mut self, inferences: u64) -> LimitedCall {
        self.limits.inferences = self.limits.inferences.map(|budget| budget.min(inferences));
        self
    }

    pub(super) fn solve(
        self,
        machine: &mut Machine,
        policy: &ProofPolicy,
        answer: impl FnMut(&mut Machine) -> ControlFlow<()>,
    ) -> ProofResult<()> {
        let ended = match self.limits.depth {
            _ if machine.interrupt().is_raised() => Err(Stop::Interrupted),
            Some(0) => Ok(()),
            _ => {
                let start = machine.inferences();
                let outer = self.is_bounded.then(|| machine.replace_fewest_levels(i64::MAX));
                let ended = match self.may_loop {
                    true => policy.solve_unless_looping(machine, self.run, self.limits, answer),
                    false => machine.solve(self.run, self.limits, answer),
                };
                if outer.is_some_and(|outer| machine.replace_fewest_levels(outer) < 1) {
                    CutoffCounts::note(machine, self.goal, CutoffCause::Depth);
                }
                if matches!(ended, Err(Stop::Interrupted))
                    && (self.impure || machine.inferences() - start > SLOW)
                {
                    CutoffCounts::note(machine, self.goal, CutoffCause::Interrupt);
                }
                ended
            }
        };
        ended.map_err(|stop| {
            Box::new(ProofError { goal: Stored::new(machine.term(self.goal)), stop })
        })
    }

    /// Turns a spent budget into failure where that is the rule, and notes the goal.
    fn fail_if_spent(self, fault: Box<ProofError>, machine: &mut Machine) -> ProofResult<()> {
        if !(self.spent_fails && fault.is_endless()) {
            return Err(fault);
        }
        CutoffCounts::note(machine, self.goal, CutoffCause::Budget);
        Ok(())
    }
}

/// Recurses once for each literal, and [`Clause`]s are short.
fn prove_all(
    machine: &mut Machine,
    policy: &ProofPolicy,
    calls: &[LimitedCall],
    accept: &mut impl FnMut(&Machine) -> bool,
) -> ProofResult<bool> {
    let Some((first, rest)) = calls.split_first() else {
        return Ok(accept(machine));
    };
    let mut proved = Ok(false);
    let ended = first.solve(machine, policy, |machine| {
        proved = prove_all(machine, policy, rest, accept);
        if matches!(proved, Ok(false)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    ended.or_else(|fault| first.fail_if_spent(fault, machine))?;
    proved
}
