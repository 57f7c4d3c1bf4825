//! Code that builds and matches terms.

use std::collections::VecDeque;
use std::sync::Arc;

use super::clause::CodeGenerator;
use super::lower::{Arg, VarId};
use crate::engine::code::{Instr, Reg};
use crate::term::{Cell, Compound, Functor, Stored, Term};

/// A larger ground term is matched as a whole rather than argument by argument.
const MOST_MATCHED: u32 = 32;

/// The number of subterms in each ground compound of a clause, by address.
pub(super) struct GroundSizes(Vec<u32>);

impl GroundSizes {
    pub fn new(clause: &Stored) -> GroundSizes {
        let mut sizes = GroundSizes(vec![0; clause.size()]);
        let compounds: Vec<Term<'_>> =
            clause.term().subterms().filter(|term| term.as_compound().is_some()).collect();
        for term in compounds.into_iter().rev() {
            let size = term.args().try_fold(1, |sum, arg| Some(sizes.of(arg)?.saturating_add(sum)));
            sizes.0[term.cell().payload()] = size.unwrap_or(0);
        }
        sizes
    }

    fn of(&self, term: Term<'_>) -> Option<u32> {
        match term.as_compound() {
            Some(_) => Some(self.0[term.cell().payload()]).filter(|&size| size > 0),
            None => term.as_var().is_none().then_some(1),
        }
    }

    /// Visits each occurrence of a variable.
    pub fn variables(&self, args: &[Arg<'_>], mut visit: impl FnMut(VarId)) {
        let mut waiting = smallvec::SmallVec::<[Arg<'_>; 16]>::from_slice(args);
        while let Some(arg) = waiting.pop() {
            match arg {
                Arg::Var(var) => visit(var),
                Arg::Term(term) if self.of(term).is_none() => {
                    waiting.extend(term.args().map(Arg::from));
                }
                _ => {}
            }
        }
    }

    /// The compound, if it has to be built argument by argument.
    fn open<'a>(&self, arg: Arg<'a>) -> Option<Compound<'a>> {
        let Arg::Term(term) = arg else { return None };
        term.as_compound().filter(|_| self.of(term).is_none())
    }
}

impl CodeGenerator<'_> {
    /// A register with the value of `arg`, which stays reserved until [`CodeGenerator::release`].
    pub fn operand(&mut self, arg: Arg<'_>) -> Reg {
        let Arg::Var(var) = arg else { return self.build(arg, Self::temporary) };
        self.held.push(var);
        self.in_register(var)
    }

    /// Builds a term that is no variable, in the register that `destination` picks last of all.
    pub fn build(&mut self, arg: Arg<'_>, destination: impl FnOnce(&mut Self) -> Reg) -> Reg {
        let Some(root) = self.ground.open(arg) else {
            let reg = destination(self);
            self.put_ground(reg, arg);
            return reg;
        };
        // Inner terms come first. Each leaves its register for the term around it.
        let mut compounds = vec![root];
        let mut next = 0;
        while let Some(compound) = compounds.get(next) {
            compounds.extend(compound.args().filter_map(|arg| self.ground.open(arg.into())));
            next += 1;
        }
        let mut built = VecDeque::new();
        for &compound in compounds[1..].iter().rev() {
            let operands = self.put_operands(compound, &mut built);
            let reg = self.temporary();
            self.put(reg, compound.functor(), &operands);
            built.push_back(reg);
        }
        let operands = self.put_operands(root, &mut built);
        let reg = destination(self);
        self.put(reg, root.functor(), &operands);
        reg
    }

    fn put_ground(&mut self, reg: Reg, arg: Arg<'_>) {
        let instr = match arg {
            Arg::Const(cell) => Instr::PutConst(reg, cell),
            Arg::Term(term) => Instr::PutStored(reg, self.code.keep(Arc::new(Stored::new(term)))),
            Arg::Var(_) => unreachable!("a variable is not ground"),
        };
        self.emit(instr);
    }

    /// `built` has the registers of the open arguments at its front, from right to left.
    fn put_operands(&mut self, compound: Compound<'_>, built: &mut VecDeque<Reg>) -> Vec<Instr> {
        let open = compound.args().filter(|&arg| self.ground.open(arg.into()).is_some()).count();
        let mut inner: Vec<Reg> = built.drain(..open).collect();
        let operand = |arg: Arg<'_>| match arg {
            Arg::Var(var) => self.variable_operand(var),
            Arg::Const(cell) => Instr::ArgConst(cell),
            _ if self.ground.open(arg).is_some() => {
                Instr::ArgValue(inner.pop().expect("inner terms are built first"))
            }
            _ => Instr::ArgValue(self.build(arg, Self::temporary)),
        };
        compound.args().map(Arg::from).map(operand).collect()
    }

    fn put(&mut self, reg: Reg, functor: Functor, operands: &[Instr]) {
        let (instr, operands) = match (functor, operands) {
            (Functor::CONS, &[Instr::ArgValue(head), Instr::ArgValue(tail)]) => {
                (Instr::PutPair(reg, head, tail), &[][..])
            }
            (Functor::CONS, _) => (Instr::PutList(reg), operands),
            _ => (Instr::PutStruct(reg, Cell::header(functor)), operands),
        };
        self.emit(instr);
        self.code.instrs.extend(operands);
    }

    fn variable_operand(&mut self, var: VarId) -> Instr {
        self.uses[var] -= 1;
        match self.places.registers.get(&var) {
            Some(&reg) => Instr::ArgValue(reg),
            None if self.places.saved.contains(&var) => Instr::ArgSlot(self.slot(var)),
            None if self.is_live(var) => Instr::ArgVar(self.assign(var)),
            None => Instr::ArgVoid,
        }
    }

    /// The variable, if this is its first occurrence on this path.
    pub fn new_variable(&self, arg: Arg<'_>) -> Option<VarId> {
        if let Arg::Var(var) = arg { (!self.places.is_known(var)).then_some(var) } else { None }
    }

    pub fn unify(&mut self, left: Arg<'_>, right: Arg<'_>) {
        for (target, value) in [(left, right), (right, left)] {
            let Some(var) = self.new_variable(target) else { continue };
            let mut occurs = false;
            self.ground.variables(&[value], |other| occurs |= other == var);
            if !occurs {
                return self.set(var, value);
            }
        }
        let (subject, pattern) = if let Arg::Var(_) = left { (left, right) } else { (right, left) };
        let reg = self.operand(subject);
        self.get(reg, pattern);
    }

    fn set(&mut self, var: VarId, value: Arg<'_>) {
        if let Arg::Var(_) = value {
            let source = self.operand(value);
            self.release();
            let reg = self.define(var);
            self.emit(Instr::Move(reg, source));
        } else {
            self.build(value, |generator| generator.define(var));
        }
    }

    /// Unifies a register with a pattern, and releases the register once it has been read.
    pub fn get(&mut self, reg: Reg, pattern: Arg<'_>) {
        let mut waiting = VecDeque::from([(reg, pattern)]);
        while let Some((reg, pattern)) = waiting.pop_front() {
            if let Arg::Term(term) = pattern
                && let Some(compound) = term.as_compound()
                && self.ground.of(term).is_none_or(|size| size <= MOST_MATCHED)
            {
                self.release();
                self.get_compound(reg, compound, &mut waiting);
            } else {
                let instr = match pattern {
                    Arg::Const(cell) => Instr::GetConst(reg, cell),
                    _ => Instr::GetValue(reg, self.operand(pattern)),
                };
                self.emit(instr);
                self.release();
            }
        }
    }

    fn get_compound<'a>(
        &mut self,
        reg: Reg,
        compound: Compound<'a>,
        waiting: &mut VecDeque<(Reg, Arg<'a>)>,
    ) {
        let operand = |arg: Arg<'a>| match arg {
            Arg::Var(var) => self.variable_operand(var),
            Arg::Const(cell) => Instr::ArgConst(cell),
            Arg::Term(_) => Instr::ArgVar(waiting.push_back_mut((self.temporary(), arg)).0),
        };
        let mut operands: Vec<Instr> = compound.args().map(Arg::from).map(operand).collect();
        if compound.functor() == Functor::CONS {
            // One instruction that loads a register for nothing beats one with operands.
            for operand in operands.iter_mut().filter(|o| matches!(o, Instr::ArgVoid)) {
                *operand = Instr::ArgVar(self.temporary());
            }
        }
        let (instr, operands) = match (compound.functor(), &operands[..]) {
            (Functor::CONS, &[Instr::ArgVar(head), Instr::ArgVar(tail)]) => {
                (Instr::GetListVars(reg, head, tail), &[][..])
            }
            (Functor::CONS, &[Instr::ArgValue(head), Instr::ArgVar(tail)]) => {
                (Instr::GetListTail(reg, head, tail), &[][..])
            }
            (Functor::CONS, operands) => (Instr::GetList(reg), operands),
            (functor, operands) => (Instr::GetStruct(reg, Cell::header(functor)), operands),
        };
        self.emit(instr);
        self.code.instrs.extend(operands);
    }
}
