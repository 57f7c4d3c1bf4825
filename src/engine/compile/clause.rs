//! The code of one clause.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::CompileContext;
use super::lower::{Arg, BodyContext, BodyGoal, BodyLowering, GoalKind, InlineTest, VarId};
use super::registers::RegisterMap;
use super::terms::GroundSizes;
use crate::engine::clause_parts;
use crate::engine::code::{Callee, Code, DepthMode, Instr, Reg};
use crate::term::{Stored, tag};

/// How control reaches a clause.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::engine) enum ClauseEntry {
    /// With no alternative.
    Last,
    /// From a `Try`. The arguments stay in their registers up to the neck.
    Tried,
    /// With any choice point made, and the cut barrier in the register after the arguments.
    LookedUp,
}

pub(super) struct CodeGenerator<'c> {
    pub code: &'c mut Code,
    pub ground: GroundSizes,
    /// The occurrences of each variable that are still to come on this path.
    pub uses: Vec<u32>,
    /// The argument register in which each variable is first passed to a call.
    pub wanted: Vec<Option<Reg>>,
    /// Occurrences whose registers are operands of an instruction still to be added.
    pub held: Vec<VarId>,
    pub places: RegisterMap,
    pub slots: IndexSet<VarId, RandomState>,
    /// The `Allocate` instructions, which wait for the number of slots.
    pub allocations: Vec<usize>,
    /// The last place that a jump goes to. Instructions are not merged across it.
    pub label: usize,
}

pub(super) fn compile(
    context: CompileContext<'_>,
    code: &mut Code,
    clause: &Stored,
    entry: ClauseEntry,
) {
    let (head, body) = clause_parts(clause.term());
    let (seen, numbers, cut_to) = Default::default();
    let mut lowering = BodyLowering { context, variables: clause.size(), seen, numbers, cut_to };
    let barrier = lowering.variable();
    let levels = (context.mode == DepthMode::Bounded).then(|| lowering.variable());
    let mut formals: Vec<Arg<'_>> = head.args().map(Arg::from).collect();
    formals.extend(levels.map(Arg::Var));
    formals.extend((entry == ClauseEntry::LookedUp).then_some(Arg::Var(barrier)));

    let (mut within, mut goals) = (BodyContext { barrier, levels, nesting: 0 }, Vec::new());
    lowering.note_variables(head);
    lowering.descend(1, &mut within, &mut goals);
    lowering.body(body, within, &mut goals);

    // Each argument that is not a new variable is held by a variable of its own until matched.
    let holders = lowering.variables;
    let mut generator = CodeGenerator::new(code, clause, holders + formals.len());
    generator.count_uses(&formals, &goals);
    generator.places.set_locks(|reg, _| entry == ClauseEntry::Tried && reg < formals.len());
    generator.head(&formals, holders);
    let tried_arity = (entry == ClauseEntry::Tried).then_some(formals.len());
    let rest = match entry {
        ClauseEntry::LookedUp => &goals,
        _ => generator.neck(&goals, barrier, tried_arity),
    };
    generator.goals(rest, true);
    for &at in &generator.allocations {
        generator.code.instrs[at] = Instr::Allocate(generator.slots.len() as u32);
    }
}

/// The goals of a body, and of all its branches.
pub(super) fn all_goals<'g, 'a>(
    goals: &'g [BodyGoal<'a>],
    visit: &mut impl FnMut(&'g BodyGoal<'a>),
) {
    for goal in goals {
        visit(goal);
        if let GoalKind::Branch(arms) = &goal.kind {
            arms.iter().for_each(|arm| all_goals(&arm.goals, visit));
        }
    }
}

impl<'c> CodeGenerator<'c> {
    fn new(code: &'c mut Code, clause: &Stored, variables: usize) -> CodeGenerator<'c> {
        CodeGenerator {
            label: code.instrs.len(),
            code,
            ground: GroundSizes::new(clause),
            uses: vec![0; variables],
            wanted: vec![None; variables],
            held: Vec::new(),
            places: RegisterMap::default(),
            slots: IndexSet::default(),
            allocations: Vec::new(),
        }
    }

    /// Counts the variables' occurrences, and finds the registers that calls use.
    fn count_uses(&mut self, formals: &[Arg<'_>], goals: &[BodyGoal<'_>]) {
        let mut arguments = formals.len();
        self.ground.variables(formals, |var| self.uses[var] += 1);
        all_goals(goals, &mut |goal| {
            self.ground.variables(&goal.args, |var| self.uses[var] += 1);
            if let GoalKind::Call(_) = goal.kind {
                arguments = arguments.max(goal.args.len());
                for (reg, arg) in (0..).zip(&goal.args) {
                    if let &Arg::Var(var) = arg {
                        self.wanted[var].get_or_insert(reg);
                    }
                }
            }
        });
        self.places.arguments.resize(arguments, Default::default());
        self.code.registers = self.code.registers.max(arguments as u32);
    }

    /// Adds an instruction, and says where it is.
    pub fn emit(&mut self, instr: Instr) -> usize {
        let previous = self.code.instrs[self.label..].last_mut();
        match previous.and_then(|previous| Some((merge(*previous, instr)?, previous))) {
            Some((merged, previous)) => *previous = merged,
            None => self.code.instrs.push(instr),
        }
        self.code.instrs.len() - 1
    }

    fn head(&mut self, formals: &[Arg<'_>], holders: VarId) {
        let mut unmatched = Vec::new();
        for (reg, &formal) in (0..).zip(formals) {
            match formal {
                Arg::Var(var) if !self.places.is_known(var) => {
                    self.uses[var] -= 1;
                    self.places.place(var, reg);
                }
                _ => {
                    self.uses[holders + reg as usize] = 1;
                    self.places.place(holders + reg as usize, reg);
                    unmatched.push((holders + reg as usize, formal));
                }
            }
        }
        for (holder, formal) in unmatched {
            self.unify(Arg::Var(holder), formal);
        }
    }

    /// Adds the goals that run before a choice point is needed, and gives the rest.
    fn neck<'g, 'a>(
        &mut self,
        goals: &'g [BodyGoal<'a>],
        barrier: VarId,
        tried_arity: Option<usize>,
    ) -> &'g [BodyGoal<'a>] {
        let (guard, rest) = goals.split_at(goals.iter().take_while(|g| g.is_simple()).count());
        self.goals(guard, false);
        let commits = rest.first().is_some_and(|goal| matches!(goal.kind, GoalKind::Cut));
        self.uses[barrier] -= u32::from(commits);
        if self.is_live(barrier) {
            let reg = self.assign(barrier);
            self.emit(Instr::Mark(reg, 0));
        }
        if let Some(arity) = tried_arity {
            self.emit(if commits { Instr::Commit } else { Instr::Neck(arity as u32) });
        } else if commits {
            self.code.neck_cuts.push(self.code.instrs.len());
        }
        self.places.set_locks(|_, _| false);
        &rest[usize::from(commits)..]
    }

    /// Adds goals. If they are the `last` of the clause, their code leaves it.
    pub fn goals(&mut self, goals: &[BodyGoal<'_>], last: bool) {
        for (at, goal) in goals.iter().enumerate() {
            let last = last && at + 1 == goals.len();
            match &goal.kind {
                GoalKind::Call(callee) => self.call(*callee, &goal.args, last),
                GoalKind::Branch(arms) => self.branch(arms, last),
                _ => _ = self.inline(goal),
            }
        }
        let leaves = |goal: &BodyGoal<'_>| {
            matches!(goal.kind, GoalKind::Call(_) | GoalKind::Branch(_) | GoalKind::Fail)
        };
        if last && !goals.last().is_some_and(leaves) {
            self.emit(if self.places.framed { Instr::Return } else { Instr::Proceed });
        }
    }

    /// Adds a goal that needs no call. For a test, says where the instruction that decides is.
    pub fn inline(&mut self, goal: &BodyGoal<'_>) -> Option<usize> {
        let instr = match (&goal.kind, &goal.args[..]) {
            (GoalKind::Unify, &[left, right]) => {
                self.unify(left, right);
                return None;
            }
            (GoalKind::Is, &[result, expression]) => {
                self.is(result, expression);
                return None;
            }
            (GoalKind::Arg, &[index, term, result]) => {
                let (index, term) = (self.operand(index), self.operand(term));
                self.deliver(result, |to| Instr::Arg(to, index, term));
                return None;
            }
            (GoalKind::Inline(native), args) => {
                let operands: Vec<Reg> = args.iter().map(|&arg| self.operand(arg)).collect();
                let native = self.code.keep(native.clone());
                self.emit(Instr::Inline(native));
                self.code.instrs.extend(operands.into_iter().map(Instr::ArgValue));
                self.release();
                return None;
            }
            (GoalKind::Test(InlineTest::Compare(comparison)), &[left, right]) => {
                self.compare(*comparison, left, right)
            }
            (GoalKind::Test(InlineTest::Identical(outcome)), &[left, right]) => {
                Instr::Identical(*outcome, self.operand(left), self.operand(right), 0)
            }
            (GoalKind::Test(InlineTest::Type(tags)), &[arg]) => {
                if let Some(var) = self.new_variable(arg).filter(|_| tags >> tag::REF & 1 == 1) {
                    self.uses[var] -= 1;
                    return None;
                }
                Instr::Type(*tags, self.operand(arg), 0)
            }
            (GoalKind::Test(InlineTest::Level), &[levels]) => Instr::Level(self.operand(levels), 0),
            (GoalKind::Descend(count), &[Arg::Var(below), above]) => {
                let above = self.operand(above);
                self.release();
                let below = self.define(below);
                Instr::AddInt(below, above, -count)
            }
            (GoalKind::Mark(less), &[Arg::Var(mark)]) => Instr::Mark(self.define(mark), *less),
            (GoalKind::Cut, &[mark]) => Instr::Cut(self.operand(mark)),
            (GoalKind::SoftCut, &[mark]) => Instr::SoftCut(self.operand(mark)),
            (GoalKind::Fail, args) => {
                self.ground.variables(args, |var| self.uses[var] -= 1);
                Instr::Fail
            }
            _ => unreachable!("lowering gives each kind its arguments"),
        };
        self.release();
        Some(self.emit(instr))
    }

    fn call(&mut self, callee: Callee, args: &[Arg<'_>], last: bool) {
        if !last {
            // Saved first, a variable need not be moved out of an argument's way.
            self.ground.variables(args, |var| self.uses[var] -= 1);
            self.save(Self::is_live);
            self.ground.variables(args, |var| self.uses[var] += 1);
        }
        self.arguments(args);
        let instr = if last {
            (if self.places.framed { Instr::Depart } else { Instr::Execute })(callee.link())
        } else {
            self.save(Self::is_live);
            Instr::Call(callee.link(), self.live(Self::is_live))
        };
        self.emit(instr);
        self.places.clear_registers();
    }

    /// Fills the argument registers, those that hold nothing needed first.
    fn arguments(&mut self, args: &[Arg<'_>]) {
        let mut waiting: Vec<(Reg, Arg<'_>)> = (0..).zip(args.iter().copied()).collect();
        while !waiting.is_empty() {
            let is_ready = |&(reg, arg): &(Reg, Arg<'_>)| {
                self.occupant(reg).is_none_or(|var| {
                    self.places.saved.contains(&var) || matches!(arg, Arg::Var(own) if own == var)
                })
            };
            let is_term = |(_, arg): &(Reg, Arg<'_>)| matches!(arg, Arg::Term(_));
            let next = waiting.iter().position(is_ready).or(waiting.iter().position(is_term));
            let (reg, arg) = waiting.remove(next.unwrap_or(0));
            self.places.arguments[reg as usize].locked = true;
            self.put_argument(reg, arg);
        }
    }

    fn put_argument(&mut self, reg: Reg, arg: Arg<'_>) {
        let Arg::Var(var) = arg else {
            self.build(arg, |generator| {
                generator.evict(reg);
                reg
            });
            return;
        };
        let source = self.places.registers.get(&var).copied();
        if source != Some(reg) {
            self.evict(reg);
            match source {
                Some(source) => _ = self.emit(Instr::Move(reg, source)),
                None => self.load(reg, var),
            }
            // Its old register is free from now on.
            self.places.place(var, reg);
        }
        self.uses[var] -= 1;
    }
}

/// One instruction that does the work of two, to save a dispatch.
fn merge(first: Instr, second: Instr) -> Option<Instr> {
    let narrow = |to: u32, from: u32| Some([to.try_into().ok()?, from.try_into().ok()?]);
    Some(match (first, second) {
        (Instr::Move(a, b), Instr::Move(c, d)) => Instr::MoveTwo([narrow(a, b)?, narrow(c, d)?]),
        (Instr::Load(a, b), Instr::Load(c, d)) => Instr::LoadTwo([narrow(a, b)?, narrow(c, d)?]),
        (Instr::Store(a, b), Instr::Store(c, d)) => Instr::StoreTwo([narrow(a, b)?, narrow(c, d)?]),
        (Instr::LoadTwo([a, b]), Instr::Load(c, d)) => Instr::LoadThree([a, b, narrow(c, d)?]),
        (Instr::StoreTwo([a, b]), Instr::Store(c, d)) => Instr::StoreThree([a, b, narrow(c, d)?]),
        (Instr::PutVar(reg), Instr::Store(slot, from)) if from == reg => {
            Instr::PutVarSlot(reg, slot)
        }
        _ => return None,
    })
}
