//! From a clause body to goals that the code generator knows.
//!
//! Cut barriers and the depth count become variables. In [`DepthMode::Bounded`] a goal takes a level
//! exactly when SWI-Prolog, not optimising, would make a call for it.

use std::sync::Arc;

use foldhash::HashSet;

use super::CompileContext;
use crate::atom;
use crate::engine::Native;
use crate::engine::arith::Comparison;
use crate::engine::code::{Callee, DepthMode};
use crate::engine::goal::body_nodes;
use crate::term::{Atom, Cell, Functor, Term, View, tag};

/// Control constructs nested more deeply than this are called, to spare the Rust stack.
const MOST_NESTING: usize = 200;

/// The most goals and control constructs that are compiled twice to speed up `arg/3`.
const MOST_SPLIT: usize = 24;

/// A variable's address in its clause, or a later number for one that the compiler made.
pub(super) type VarId = usize;

/// An argument of a lowered goal.
#[derive(Clone, Copy)]
pub(super) enum Arg<'a> {
    Var(VarId),
    Const(Cell),
    /// A term with cells on a heap.
    Term(Term<'a>),
}

impl<'a> From<Term<'a>> for Arg<'a> {
    fn from(term: Term<'a>) -> Arg<'a> {
        match term.as_var() {
            Some(var) => Arg::Var(var.number()),
            None if term.cell().is_immediate() => Arg::Const(term.cell()),
            None => Arg::Term(term),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum InlineTest {
    /// The tags that pass, as bits.
    Type(u16),
    Identical(bool),
    Compare(Comparison),
    Level,
}

pub(super) enum GoalKind<'a> {
    Call(Callee),
    Unify,
    Is,
    Arg,
    Test(InlineTest),
    Inline(Arc<Native>),
    /// Sets the first argument to the second less this many levels.
    Descend(i32),
    /// Sets the argument to the number of choice points, less this many.
    Mark(u32),
    Cut,
    SoftCut,
    Fail,
    Branch(Vec<BranchArm<'a>>),
}

pub(super) struct BodyGoal<'a> {
    pub kind: GoalKind<'a>,
    pub args: Vec<Arg<'a>>,
}

impl BodyGoal<'_> {
    /// Whether the goal keeps the registers and neither makes nor cuts a choice point.
    pub fn is_simple(&self) -> bool {
        use GoalKind::*;
        match &self.kind {
            Branch(arms) => matches!(arms[0].exit, ArmExit::Shortcut(_)),
            kind => matches!(kind, Unify | Is | Arg | Test(_) | Inline(_) | Descend(_) | Fail),
        }
    }
}

/// How control gets from one arm of a branch to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ArmExit {
    /// It does not: this is the last arm.
    None,
    /// When one of this many leading simple goals fails.
    Guard(usize),
    /// The same, where those goals are tests and every goal of the branch is simple.
    Shortcut(usize),
    /// By backtracking to a choice point.
    Choice,
}

pub(super) struct BranchArm<'a> {
    pub exit: ArmExit,
    pub goals: Vec<BodyGoal<'a>>,
}

/// Where in a body goals are: their cut barrier, depth counter and nesting of control constructs.
#[derive(Clone, Copy)]
pub(super) struct BodyContext {
    pub barrier: VarId,
    pub levels: Option<VarId>,
    pub nesting: usize,
}

pub(super) struct BodyLowering<'c> {
    pub context: CompileContext<'c>,
    pub variables: usize,
    /// The variables of the head and of the goals lowered so far, when levels are counted.
    pub seen: HashSet<VarId>,
    /// The variables that the goals on this path have bound to numbers, latest last.
    pub numbers: Vec<VarId>,
    /// The barriers that some cut uses.
    pub cut_to: HashSet<VarId>,
}

pub(super) fn goal<'a>(
    kind: GoalKind<'a>,
    args: impl IntoIterator<Item = Arg<'a>>,
) -> BodyGoal<'a> {
    BodyGoal { kind, args: args.into_iter().collect() }
}

impl BodyLowering<'_> {
    pub fn variable(&mut self) -> VarId {
        self.variables += 1;
        self.variables - 1
    }

    pub fn note_variables(&mut self, term: Term<'_>) {
        if self.context.mode == DepthMode::Bounded {
            self.seen.extend(term.variables().iter().map(|var| var.number()));
        }
    }

    /// Goes this many levels down for the goals that follow.
    pub fn descend(&mut self, levels: i32, within: &mut BodyContext, out: &mut Vec<BodyGoal<'_>>) {
        if let Some(above) = within.levels {
            let below = self.variable();
            out.push(goal(GoalKind::Descend(levels), [Arg::Var(below), Arg::Var(above)]));
            within.levels = Some(below);
        }
    }

    pub fn body<'a>(&mut self, body: Term<'a>, within: BodyContext, out: &mut Vec<BodyGoal<'a>>) {
        self.sequence(vec![body], within, out);
    }

    /// Lowers the goals of a conjunction, which are given last first.
    fn sequence<'a>(
        &mut self,
        mut waiting: Vec<Term<'a>>,
        mut within: BodyContext,
        out: &mut Vec<BodyGoal<'a>>,
    ) {
        while let Some(term) = waiting.pop() {
            if let Some([first, rest]) = term.matching(Atom::COMMA) {
                waiting.extend([rest, first]);
            } else if let Some([levels]) = term.matching(atom!("$sink")) {
                self.descend(levels.as_int().unwrap_or(0) as i32, &mut within, out);
            } else if let Some(index) = self.unbound_index(term, &waiting, within) {
                waiting.push(term);
                return out.push(self.split_on_index(index, waiting, within));
            } else if !self.control(term, within, out) {
                self.simple(term, within, out);
                self.note_variables(term);
            }
        }
    }

    /// The index of an `arg/3` that may have to enumerate, if the goals after it are few.
    fn unbound_index(
        &self,
        term: Term<'_>,
        rest: &[Term<'_>],
        within: BodyContext,
    ) -> Option<VarId> {
        let [index, ..] = term.matching::<3>(atom!("arg"))?;
        let index = index.as_var()?.number();
        let is_short = || rest.iter().flat_map(|&goal| body_nodes(goal)).nth(MOST_SPLIT).is_none();
        let may_split = within.levels.is_none() && within.nesting == 0;
        (may_split && !self.numbers.contains(&index) && is_short()).then_some(index)
    }

    /// Two copies of some goals. The first is for an integer index, so its `arg/3` is no call.
    fn split_on_index<'a>(
        &mut self,
        index: VarId,
        goals: Vec<Term<'a>>,
        within: BodyContext,
    ) -> BodyGoal<'a> {
        let (inner, known) = (BodyContext { nesting: 1, ..within }, self.numbers.len());
        let test = goal(GoalKind::Test(InlineTest::Type(1 << tag::INT)), [Arg::Var(index)]);
        let mut arms = vec![
            BranchArm { exit: ArmExit::Guard(1), goals: vec![test] },
            BranchArm { exit: ArmExit::None, goals: Vec::new() },
        ];
        self.numbers.push(index);
        for arm in &mut arms {
            self.sequence(goals.clone(), inner, &mut arm.goals);
            self.numbers.truncate(known);
        }
        goal(GoalKind::Branch(arms), [])
    }

    /// Lowers a control construct, if that is what `term` is.
    fn control<'a>(
        &mut self,
        term: Term<'a>,
        within: BodyContext,
        out: &mut Vec<BodyGoal<'a>>,
    ) -> bool {
        let Some(Functor { name, arity }) = term.functor() else { return false };
        let inner = BodyContext { nesting: within.nesting + 1, ..within };
        let first = term.args().next();
        let last_arm = |goals| BranchArm { exit: ArmExit::None, goals };
        let fail = || goal(GoalKind::Fail, []);
        let lowered = match (name, arity, first) {
            (Atom::CUT, 0, _) => {
                self.cut_to.insert(within.barrier);
                goal(GoalKind::Cut, [Arg::Var(within.barrier)])
            }
            (Atom::TRUE, 0, _) => return true,
            (Atom::FAIL, 0, _) => fail(),
            (Atom::SEMICOLON | Atom::BAR | Atom::ARROW | Atom::SOFT_ARROW, 2, _)
            | (Atom::NEGATION, 1, _)
                if within.nesting > MOST_NESTING =>
            {
                self.call(Functor::new(Atom::CALL, 1), vec![term.into()], within)
            }
            (Atom::SEMICOLON | Atom::BAR | Atom::ARROW | Atom::SOFT_ARROW, 2, _) => {
                goal(GoalKind::Branch(self.arms(term, inner)), [])
            }
            (Atom::NEGATION, 1, Some(condition)) => {
                let numbers = self.numbers.len();
                let mut refuted = self.condition(condition, GoalKind::Cut, inner);
                self.numbers.truncate(numbers);
                refuted.goals.push(fail());
                goal(GoalKind::Branch(vec![refuted, last_arm(Vec::new())]), [])
            }
            _ => return false,
        };
        out.push(lowered);
        true
    }

    fn arms<'a>(&mut self, mut rest: Term<'a>, within: BodyContext) -> Vec<BranchArm<'a>> {
        let mut arms = Vec::new();
        while let Some([left, right]) =
            rest.matching(Atom::SEMICOLON).or_else(|| rest.matching(Atom::BAR))
        {
            arms.push(self.arm(left, ArmExit::Choice, within));
            rest = right;
        }
        let last = self.arm(rest, ArmExit::None, within);
        let otherwise = (last.exit != ArmExit::None).then(|| vec![goal(GoalKind::Fail, [])]);
        arms.push(last);
        arms.extend(otherwise.map(|goals| BranchArm { exit: ArmExit::None, goals }));
        arms
    }

    fn arm<'a>(&mut self, term: Term<'a>, exit: ArmExit, within: BodyContext) -> BranchArm<'a> {
        let numbers = self.numbers.len();
        let (mut arm, then) = if let Some([condition, then]) = term.matching(Atom::ARROW) {
            (self.condition(condition, GoalKind::Cut, within), then)
        } else if let Some([condition, then]) = term.matching(Atom::SOFT_ARROW) {
            (self.condition(condition, GoalKind::SoftCut, within), then)
        } else {
            (BranchArm { exit, goals: Vec::new() }, term)
        };
        self.body(then, within, &mut arm.goals);
        self.numbers.truncate(numbers);
        arm
    }

    /// An arm that commits once `condition` has succeeded. Cuts in the condition are local to it.
    fn condition<'a>(
        &mut self,
        condition: Term<'a>,
        commit: GoalKind<'a>,
        within: BodyContext,
    ) -> BranchArm<'a> {
        let (outer, barrier) = (self.variable(), self.variable());
        let mut goals = Vec::new();
        self.body(condition, BodyContext { barrier, ..within }, &mut goals);
        if goals.iter().all(BodyGoal::is_simple) {
            return BranchArm { exit: ArmExit::Guard(goals.len()), goals };
        }
        if self.cut_to.contains(&barrier) {
            goals.insert(0, goal(GoalKind::Mark(0), [Arg::Var(barrier)]));
        }
        goals.insert(0, goal(GoalKind::Mark(1), [Arg::Var(outer)]));
        goals.push(goal(commit, [Arg::Var(outer)]));
        BranchArm { exit: ArmExit::Choice, goals }
    }

    /// Lowers a goal that is no control construct.
    fn simple<'a>(&mut self, term: Term<'a>, within: BodyContext, out: &mut Vec<BodyGoal<'a>>) {
        let mut args: Vec<Arg<'a>> = term.args().map(Arg::from).collect();
        let call = Functor::new(Atom::CALL, 1);
        let Some(functor) = term.functor() else {
            return out.push(self.call(call, vec![term.into()], within));
        };
        if functor == Functor::new(atom!("$depth_left"), 1) {
            args.extend(within.levels.map(Arg::Var));
            let kind = if within.levels.is_some() { GoalKind::Unify } else { GoalKind::Fail };
            return out.push(goal(kind, args));
        }
        if functor == Functor::new(atom!("$with_depth"), 2) {
            let callee =
                Callee { functor: call, scope: self.context.scope, mode: DepthMode::Bounded };
            return out.push(goal(GoalKind::Call(callee), [args[1], args[0]]));
        }
        let kind = self.inline_kind(functor, &args);
        self.note_numbers(functor, &args);
        if let Some(levels) = within.levels
            && functor.name != Atom::CALL
            && !kind.as_ref().is_some_and(|kind| self.is_free(kind, &args))
        {
            out.push(goal(GoalKind::Test(InlineTest::Level), [Arg::Var(levels)]));
        }
        out.push(match kind {
            Some(kind) => goal(kind, args),
            None if let Some(constraint) = self.context.constraint(functor, &args) => constraint,
            None => self.call(functor, args, within),
        });
    }

    /// Notes the arguments that are sure to be bound once a standard builtin has succeeded.
    fn note_numbers(&mut self, functor: Functor, args: &[Arg<'_>]) {
        let bound = match (functor.name.as_str(), args) {
            ("integer", [_]) | ("is", [_, _]) => args,
            (name, [_, _]) if Comparison::named(name).is_some() => args,
            ("arg", [_, _, _]) => &args[..1],
            ("functor", [_, _, _]) => &args[2..],
            _ => return,
        };
        for &arg in bound {
            match arg {
                Arg::Var(var) => self.numbers.push(var),
                Arg::Term(term) => {
                    let variables = term.subterms().filter_map(Term::as_var);
                    self.numbers.extend(variables.map(|var| var.number()));
                }
                Arg::Const(_) => {}
            }
        }
    }

    fn call<'a>(
        &self,
        functor: Functor,
        mut args: Vec<Arg<'a>>,
        within: BodyContext,
    ) -> BodyGoal<'a> {
        args.extend(within.levels.map(Arg::Var));
        let CompileContext { scope, mode, .. } = self.context;
        BodyGoal { kind: GoalKind::Call(Callee { functor, scope, mode }), args }
    }

    fn inline_kind<'a>(&self, functor: Functor, args: &[Arg<'_>]) -> Option<GoalKind<'a>> {
        let name = functor.name.as_str();
        Some(match (name, functor.arity) {
            ("=", 2) => GoalKind::Unify,
            ("is", 2) => GoalKind::Is,
            // With an unbound index it enumerates the arguments.
            ("arg", 3) if matches!(args[0], Arg::Var(index) if !self.numbers.contains(&index)) => {
                return None;
            }
            ("arg", 3) => GoalKind::Arg,
            ("==", 2) => GoalKind::Test(InlineTest::Identical(true)),
            ("\\==", 2) => GoalKind::Test(InlineTest::Identical(false)),
            (_, 2) if let Some(comparison) = Comparison::named(name) => {
                GoalKind::Test(InlineTest::Compare(comparison))
            }
            (_, 1) if let Some(tags) = tags_of_type(name) => GoalKind::Test(InlineTest::Type(tags)),
            _ => {
                let native = self.context.program.library.native(functor).filter(|it| it.inline)?;
                GoalKind::Inline(Arc::clone(native))
            }
        })
    }

    /// Whether an inline goal takes no level.
    fn is_free(&self, kind: &GoalKind<'_>, args: &[Arg<'_>]) -> bool {
        let is_new = |var: &VarId| !self.seen.contains(var);
        match (kind, args) {
            (GoalKind::Unify, [Arg::Var(_), _] | [_, Arg::Var(_)])
            | (GoalKind::Test(InlineTest::Type(_)), [Arg::Var(_)])
            | (
                GoalKind::Test(InlineTest::Identical(_)),
                [Arg::Var(_), Arg::Var(_) | Arg::Const(_)] | [Arg::Const(_), Arg::Var(_)],
            ) => true,
            (GoalKind::Is, [Arg::Var(result), Arg::Term(sum)]) => {
                let operands = sum.matching(Atom::PLUS).or_else(|| sum.matching(Atom::MINUS));
                let views = operands.map(|operands| operands.map(Term::view));
                is_new(result) && matches!(views, Some([View::Var(_), View::Int(_)]))
            }
            (GoalKind::Arg, [Arg::Var(_) | Arg::Const(_), Arg::Var(_), Arg::Var(result)]) => {
                is_new(result)
            }
            _ => false,
        }
    }
}

/// The tags of integers, as bits.
pub(super) const INTEGER: u16 = 1 << tag::INT | 1 << tag::BIG;

/// The tags that pass a standard type test, as bits.
fn tags_of_type(name: &str) -> Option<u16> {
    const NUMBER: u16 = INTEGER | 1 << tag::FLOAT;
    const COMPOUND: u16 = 1 << tag::STRUCT | 1 << tag::LIST;
    Some(match name {
        "var" => 1 << tag::REF,
        "nonvar" => !(1 << tag::REF),
        "atom" => 1 << tag::ATOM,
        "integer" => INTEGER,
        "float" => 1 << tag::FLOAT,
        "number" => NUMBER,
        "atomic" => NUMBER | 1 << tag::ATOM | 1 << tag::STRING,
        "compound" => COMPOUND,
        "callable" => COMPOUND | 1 << tag::ATOM,
        _ => return None,
    })
}
