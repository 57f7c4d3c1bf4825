//! Where each variable is, along one path through a clause.
//!
//! A new variable goes straight to the argument register that a call will want it in, if that is
//! free, and otherwise to a temporary. It gets a slot in the frame only when it must outlive a
//! call.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::clause::CodeGenerator;
use super::lower::VarId;
use crate::engine::code::{Instr, LiveSlots, Reg, Slot};

#[derive(Clone, Copy, Default)]
pub(super) struct ArgumentRegister {
    pub holder: Option<VarId>,
    /// Holds something that is needed even if its variable is not.
    pub locked: bool,
}

#[derive(Clone, Default)]
pub(super) struct RegisterMap {
    pub registers: IndexMap<VarId, Reg, RandomState>,
    pub saved: IndexSet<VarId, RandomState>,
    pub arguments: Vec<ArgumentRegister>,
    /// The temporaries handed out since the last call. None is used twice.
    pub temporaries: u32,
    pub framed: bool,
}

impl RegisterMap {
    pub fn is_known(&self, var: VarId) -> bool {
        self.registers.contains_key(&var) || self.saved.contains(&var)
    }

    pub fn place(&mut self, var: VarId, reg: Reg) {
        if let Some(argument) = self.arguments.get_mut(reg as usize)
            && let Some(old) = argument.holder.replace(var)
            && self.registers.get(&old) == Some(&reg)
        {
            self.registers.swap_remove(&old);
        }
        self.registers.insert(var, reg);
    }

    /// Forgets the registers, which a call or backtracking has overwritten.
    pub fn clear_registers(&mut self) {
        self.registers.clear();
        self.arguments.fill(ArgumentRegister::default());
        self.temporaries = 0;
    }

    pub fn set_locks(&mut self, locked: impl Fn(usize, ArgumentRegister) -> bool) {
        for (reg, argument) in self.arguments.iter_mut().enumerate() {
            argument.locked = locked(reg, *argument);
        }
    }
}

impl CodeGenerator<'_> {
    pub fn temporary(&mut self) -> Reg {
        self.places.temporaries += 1;
        let count = self.places.arguments.len() as u32 + self.places.temporaries;
        self.code.registers = self.code.registers.max(count);
        count - 1
    }

    /// The variable in an argument register, if it will be used again.
    pub fn occupant(&self, reg: Reg) -> Option<VarId> {
        let var = self.places.arguments[reg as usize].holder?;
        (self.uses[var] > 0 && self.places.registers.get(&var) == Some(&reg)).then_some(var)
    }

    /// Picks a register for a variable that is in none.
    pub fn assign(&mut self, var: VarId) -> Reg {
        let is_free = |&reg: &Reg| {
            !self.places.arguments[reg as usize].locked && self.occupant(reg).is_none()
        };
        let reg = self.wanted[var].filter(is_free).unwrap_or_else(|| self.temporary());
        self.places.place(var, reg);
        reg
    }

    /// Sets a variable that has no value yet, and counts that occurrence.
    pub fn define(&mut self, var: VarId) -> Reg {
        self.uses[var] -= 1;
        self.assign(var)
    }

    /// The register of a variable, which is first loaded or made if need be.
    pub fn in_register(&mut self, var: VarId) -> Reg {
        if let Some(&reg) = self.places.registers.get(&var) {
            return reg;
        }
        let reg = self.assign(var);
        self.load(reg, var);
        reg
    }

    /// Loads or makes a variable that is in no register.
    pub fn load(&mut self, reg: Reg, var: VarId) {
        let saved = self.places.saved.contains(&var);
        let instr = if saved { Instr::Load(reg, self.slot(var)) } else { Instr::PutVar(reg) };
        self.emit(instr);
    }

    /// Counts the occurrences whose registers an instruction has now read.
    pub fn release(&mut self) {
        while let Some(var) = self.held.pop() {
            self.uses[var] -= 1;
        }
    }

    /// Empties an argument register that a call is about to get something else in.
    pub fn evict(&mut self, reg: Reg) {
        if let Some(var) = self.occupant(reg) {
            self.places.registers.swap_remove(&var);
            if !self.places.saved.contains(&var) {
                let spare = self.temporary();
                self.emit(Instr::Move(spare, reg));
                self.places.place(var, spare);
            }
        }
    }

    pub fn slot(&mut self, var: VarId) -> Slot {
        self.slots.insert_full(var).0 as Slot
    }

    /// Makes the frame, and stores in it the variables for which `is_needed` holds.
    pub fn save(&mut self, is_needed: impl Fn(&Self, VarId) -> bool) {
        if !std::mem::replace(&mut self.places.framed, true) {
            let allocation = self.emit(Instr::Allocate(0));
            self.allocations.push(allocation);
        }
        for (var, reg) in self.places.registers.clone() {
            if is_needed(self, var) && self.places.saved.insert(var) {
                let slot = self.slot(var);
                self.emit(Instr::Store(slot, reg));
            }
        }
    }

    /// The slots of the saved variables for which `is_needed` holds. The others are forgotten.
    pub fn live(&mut self, is_needed: impl Fn(&Self, VarId) -> bool) -> LiveSlots {
        let mut saved = std::mem::take(&mut self.places.saved);
        saved.retain(|&var| is_needed(self, var));
        let slots: Vec<Slot> = saved.iter().map(|&var| self.slot(var)).collect();
        self.places.saved = saved;
        self.code.keep(Arc::new(slots))
    }

    pub fn is_live(&self, var: VarId) -> bool {
        self.uses[var] > 0
    }
}
