//! Arithmetic constraints, such as `Y #= X + 1`.
//!
//! When the variables hold integers, the constraint is ordinary inline arithmetic. Otherwise it
//! goes to the solver, which needs no call either.

use std::sync::Arc;

use super::CompileContext;
use super::lower::{Arg, ArmExit, BodyGoal, BranchArm, GoalKind, INTEGER, InlineTest, VarId, goal};
use crate::engine::arith::Comparison;
use crate::engine::store::Procedure;
use crate::term::{Cell, Functor, tag};

/// Deeper expressions are left to the solver, to spare the Rust stack.
const MOST_NESTING: usize = 32;

/// The tests under which `is/2` gives some expressions the values that a constraint would.
#[derive(Default)]
struct IntegerTests<'a> {
    goals: Vec<BodyGoal<'a>>,
    tested: Vec<VarId>,
}

impl<'a> IntegerTests<'a> {
    fn test_type(&mut self, var: VarId, tags: u16) {
        if !self.tested.contains(&var) {
            self.tested.push(var);
            self.goals.push(goal(GoalKind::Test(InlineTest::Type(tags)), [Arg::Var(var)]));
        }
    }

    /// Adds the tests for an expression, and says whether they are enough.
    fn add(&mut self, expression: Arg<'a>, nesting: usize) -> bool {
        let term = match expression {
            Arg::Var(var) => {
                self.test_type(var, INTEGER);
                return true;
            }
            Arg::Const(cell) => return cell.as_small_int().is_some(),
            Arg::Term(term) => term,
        };
        let to_zero = match term.name_and_arity() {
            ("+" | "-" | "*" | "min" | "max", 2) | ("-" | "abs", 1) => None,
            ("//" | "div" | "mod" | "rem", 2) => Some(Comparison::Unequal),
            ("^", 2) => Some(Comparison::AtLeast),
            _ => return term.cell().tag() == tag::BIG,
        };
        if nesting == MOST_NESTING || !term.args().all(|arg| self.add(arg.into(), nesting + 1)) {
            return false;
        }
        if let Some((comparison, last)) = to_zero.zip(term.args().last())
            && !last.as_int().is_some_and(|value| comparison.holds(Some(value.cmp(&0))))
        {
            let args = [last.into(), Arg::Const(Cell::word(0))];
            self.goals.push(goal(GoalKind::Test(InlineTest::Compare(comparison)), args));
        }
        true
    }
}

impl CompileContext<'_> {
    /// The goal for a call of one of the library's arithmetic constraints, if this is one.
    pub(super) fn constraint<'a>(self, functor: Functor, args: &[Arg<'a>]) -> Option<BodyGoal<'a>> {
        let &[left, right] = args else { return None };
        let comparison = Comparison::of_constraint(functor.name.as_str())?;
        let own = self.program.library.native(functor)?;
        match &self.program.resolve(functor, self.scope)?.0.body {
            Procedure::Native(meant) if Arc::ptr_eq(meant, own) => {}
            _ => return None,
        }
        let solve = goal(GoalKind::Inline(Arc::clone(own)), [left, right]);
        let mut tests = IntegerTests::default();
        let (is_plain, arithmetic) = match (comparison, left, right) {
            (Comparison::Equal, Arg::Var(result), value)
            | (Comparison::Equal, value, Arg::Var(result)) => {
                let is_plain = tests.add(value, 0);
                tests.test_type(result, INTEGER | 1 << tag::REF);
                (is_plain, goal(GoalKind::Is, [Arg::Var(result), value]))
            }
            _ => (
                tests.add(left, 0) && tests.add(right, 0),
                goal(GoalKind::Test(InlineTest::Compare(comparison)), [left, right]),
            ),
        };
        if !is_plain {
            return Some(solve);
        }
        let (exit, mut goals) = (ArmExit::Shortcut(tests.goals.len()), tests.goals);
        goals.push(arithmetic);
        let otherwise = BranchArm { exit: ArmExit::None, goals: vec![solve] };
        Some(goal(GoalKind::Branch(vec![BranchArm { exit, goals }, otherwise]), []))
    }
}
