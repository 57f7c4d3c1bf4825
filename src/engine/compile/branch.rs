//! Disjunction, if-then-else and negation.
//!
//! A condition made of tests is a jump, and one of other simple goals backtracks shallowly.
//! Only a condition that calls, or a true disjunction, makes a choice point.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::clause::{CodeGenerator, all_goals};
use super::lower::{ArmExit, BodyGoal, BranchArm, GoalKind, VarId};
use super::patch;
use crate::engine::code::{Instr, Reg};

/// The variables that a branch sets for the goals after it. Each has a register to be left in,
/// unless the branch calls, when they are left in the frame.
type BranchOutputs = IndexMap<VarId, Option<Reg>, RandomState>;

fn preserves_registers(arms: &[BranchArm<'_>]) -> bool {
    arms.iter().all(|arm| {
        arm.exit != ArmExit::Choice
            && arm.goals.iter().all(|goal| match &goal.kind {
                GoalKind::Call(_) => false,
                GoalKind::Branch(arms) => preserves_registers(arms),
                _ => true,
            })
    })
}

impl CodeGenerator<'_> {
    pub fn branch(&mut self, arms: &[BranchArm<'_>], last: bool) {
        // From here on `uses` counts one arm at a time, and `later` the arms after it.
        let mut later: HashMap<VarId, u32> = HashMap::default();
        let occurrences: Vec<Vec<VarId>> = arms.iter().map(|arm| self.occurrences(arm)).collect();
        for &var in occurrences.iter().flatten() {
            self.uses[var] -= 1;
            *later.entry(var).or_default() += 1;
        }
        let in_registers = last || preserves_registers(arms);
        let results = self.results(occurrences.iter().flatten().copied(), in_registers);
        let mut joined = self.places.clone();
        let mut jumps = Vec::new();
        for (arm, occurrences) in arms.iter().zip(&occurrences) {
            for &var in occurrences {
                self.uses[var] += 1;
                later.entry(var).and_modify(|count| *count -= 1);
            }
            self.arm(arm, &later, |generator, goals| {
                generator.goals(goals, last);
                if !last {
                    generator.leave_results(&results);
                    if arm.exit != ArmExit::None {
                        jumps.push(generator.emit(Instr::Jump(0)));
                    }
                }
            });
        }
        self.patch_jumps(&jumps);
        if !in_registers {
            joined.clear_registers();
        }
        for (var, reg) in results {
            match reg {
                Some(reg) => joined.place(var, reg),
                None => _ = joined.saved.insert(var),
            }
        }
        self.places = joined;
    }

    fn occurrences(&self, arm: &BranchArm<'_>) -> Vec<VarId> {
        let mut found = Vec::new();
        all_goals(&arm.goals, &mut |goal| self.ground.variables(&goal.args, |v| found.push(v)));
        found
    }

    fn results(&mut self, vars: impl Iterator<Item = VarId>, in_registers: bool) -> BranchOutputs {
        if !in_registers {
            self.save(Self::is_live);
        }
        let mut results = BranchOutputs::default();
        for var in vars {
            if self.is_live(var) && !self.places.is_known(var) {
                results.entry(var).or_insert_with(|| in_registers.then(|| self.temporary()));
            }
        }
        results
    }

    fn leave_results(&mut self, results: &BranchOutputs) {
        for (&var, &place) in results {
            if !self.places.saved.contains(&var) {
                let reg = self.in_register(var);
                let instr = match place {
                    Some(place) => Instr::Move(place, reg),
                    None => Instr::Store(self.slot(var), reg),
                };
                self.emit(instr);
            }
        }
    }

    /// Adds an arm, with `finish` for the goals after its guard, and goes on to the next arm.
    fn arm<'a>(
        &mut self,
        arm: &BranchArm<'a>,
        later: &HashMap<VarId, u32>,
        finish: impl FnOnce(&mut Self, &[BodyGoal<'a>]),
    ) {
        match arm.exit {
            ArmExit::None => finish(self, &arm.goals),
            ArmExit::Guard(length) | ArmExit::Shortcut(length) => {
                let otherwise = self.places.clone();
                let exits = self.guard(&arm.goals[..length]);
                // The branch may itself be in a guard.
                self.places.set_locks(|reg, _| otherwise.arguments[reg].locked);
                finish(self, &arm.goals[length..]);
                self.patch_jumps(&exits);
                self.places = otherwise;
            }
            ArmExit::Choice => {
                let is_needed = |generator: &Self, var| {
                    generator.is_live(var) || later.get(&var).is_some_and(|&count| count > 0)
                };
                self.save(|_, var| later.get(&var).is_some_and(|&count| count > 0));
                let (otherwise, choice) = (self.places.clone(), self.emit(Instr::Choice(0)));
                finish(self, &arm.goals);
                self.places = otherwise;
                let live = self.live(is_needed);
                self.emit(Instr::Live(live));
                self.patch_jumps(&[choice]);
                self.places.clear_registers();
            }
        }
    }

    /// Adds the goals of a guard, and gives the instructions that go to the next arm.
    fn guard(&mut self, goals: &[BodyGoal<'_>]) -> Vec<usize> {
        self.places.set_locks(|_, argument| argument.locked || argument.holder.is_some());
        if goals.iter().all(|goal| matches!(goal.kind, GoalKind::Test(_))) {
            goals.iter().filter_map(|goal| self.inline(goal)).collect()
        } else {
            let attempt = self.emit(Instr::Try(1, 0));
            self.goals(goals, false);
            self.emit(Instr::Commit);
            vec![attempt]
        }
    }

    /// Makes these jumps go to the next instruction.
    fn patch_jumps(&mut self, jumps: &[usize]) {
        jumps.iter().for_each(|&from| patch(self.code, from));
        self.label = self.code.instrs.len();
    }
}
