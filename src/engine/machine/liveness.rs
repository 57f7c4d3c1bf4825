//! The registers and slots that a clause still needs at any instruction.
//!
//! The compiler records this only at calls. A woken goal may run anywhere, so there it is found
//! by reading the instructions that follow, which costs other programs nothing.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::pc::Pc;
use crate::engine::code::{CalleeId, Instr, JumpOffset, Reg, Slot};

#[derive(Default)]
pub(super) struct Liveness {
    pub registers: BTreeSet<Reg>,
    pub slots: BTreeSet<Slot>,
    /// Whether the clause has made its frame. It is unknown if the clause can only fail.
    pub is_framed: Option<bool>,
}

/// What one path through the code has written so far.
#[derive(Clone, Default)]
struct Written {
    registers: HashSet<Reg>,
    slots: HashSet<Slot>,
}

struct LivenessScan {
    live: Liveness,
    written: Written,
    branches: Vec<(Pc, Written)>,
}

impl Liveness {
    pub fn at(start: Pc) -> Liveness {
        let (live, written) = Default::default();
        let mut scan = LivenessScan { live, written, branches: vec![(start, Written::default())] };
        // Paths that join have written the same of what is read later, so one of them is enough.
        let mut seen = HashSet::default();
        while let Some((pc, written)) = scan.branches.pop() {
            scan.written = written;
            let mut next = Some(pc);
            while let Some(pc) = next.filter(|pc| seen.insert(pc.address())) {
                next = scan.step(pc);
            }
        }
        scan.live
    }
}

impl LivenessScan {
    fn read(&mut self, registers: impl IntoIterator<Item = Reg>) {
        let unwritten = registers.into_iter().filter(|reg| !self.written.registers.contains(reg));
        self.live.registers.extend(unwritten);
    }

    fn compute<const N: usize>(&mut self, to: Reg, from: [Reg; N]) {
        self.read(from);
        self.written.registers.insert(to);
    }

    /// The first instruction that needs a frame, or needs there to be none, tells which it is.
    fn expect_frame(&mut self, is_framed: bool) {
        self.live.is_framed.get_or_insert(is_framed);
    }

    fn read_slots(&mut self, slots: &[Slot]) {
        self.expect_frame(true);
        self.live.slots.extend(slots.iter().filter(|slot| !self.written.slots.contains(slot)));
    }

    fn load(&mut self, to: Reg, slot: Slot) {
        self.read_slots(&[slot]);
        self.compute(to, []);
    }

    fn store(&mut self, slot: Slot, from: Reg) {
        self.expect_frame(true);
        self.read([from]);
        self.written.slots.insert(slot);
    }

    fn pairs(&mut self, pairs: &[[u16; 2]], each: fn(&mut Self, u32, u32)) {
        pairs.iter().for_each(|&[to, from]| each(self, to.into(), from.into()));
    }

    fn test<const N: usize>(&mut self, registers: [Reg; N], pc: Pc, otherwise: JumpOffset) {
        self.read(registers);
        if otherwise != 0 {
            self.branches.push((pc.plus(otherwise), self.written.clone()));
        }
    }

    fn call(&mut self, callee: CalleeId, is_framed: bool) -> Option<Pc> {
        self.read(0..callee.callee().registers());
        self.expect_frame(is_framed);
        None
    }

    /// Notes the operands that start at `pc`, and gives the instruction after them.
    fn operands(&mut self, mut pc: Pc) -> Pc {
        loop {
            match *pc.instr() {
                Instr::ArgVar(reg) => self.compute(reg, []),
                Instr::ArgValue(reg) => self.read([reg]),
                Instr::ArgSlot(slot) => self.read_slots(&[slot]),
                Instr::ArgConst(_) | Instr::ArgVoid => {}
                _ => return pc,
            }
            pc = pc.plus(1);
        }
    }

    /// Notes one instruction, and gives the next, unless control leaves the clause or calls.
    fn step(&mut self, pc: Pc) -> Option<Pc> {
        use Instr::*;
        match *pc.instr() {
            Move(to, a) | AddInt(to, a, _) | BinaryInt(_, to, a, _) | Unary(_, to, a) => {
                self.compute(to, [a])
            }
            PutPair(to, a, b)
            | Add(to, a, b)
            | Subtract(to, a, b)
            | Multiply(to, a, b)
            | Binary(_, to, a, b)
            | Arg(to, a, b) => self.compute(to, [a, b]),
            PutVar(to) | PutConst(to, _) | PutStored(to, _) | Mark(to, _) => self.compute(to, []),
            Load(to, slot) => self.load(to, slot),
            Store(slot, from) => self.store(slot, from),
            MoveTwo(moves) => self.pairs(&moves, |scan, to, from| scan.compute(to, [from])),
            LoadTwo(moves) => self.pairs(&moves, Self::load),
            LoadThree(moves) => self.pairs(&moves, Self::load),
            StoreTwo(moves) => self.pairs(&moves, Self::store),
            StoreThree(moves) => self.pairs(&moves, Self::store),
            PutVarSlot(to, slot) => {
                self.compute(to, []);
                self.store(slot, to);
            }
            PutList(to) | PutStruct(to, _) => {
                let next = self.operands(pc.plus(1));
                self.compute(to, []);
                return Some(next);
            }
            GetList(a) | GetStruct(a, _) | GetConst(a, _) | Cut(a) | SoftCut(a) => self.read([a]),
            GetValue(a, b) => self.read([a, b]),
            GetListVars(from, head, tail) => {
                self.compute(head, [from]);
                self.compute(tail, []);
            }
            GetListTail(from, head, tail) => self.compute(tail, [from, head]),
            Allocate(_) => self.expect_frame(false),
            Neck(saved) => self.read(0..saved),
            Commit | Inline(_) => {}
            Choice(alternative) => self.read_slots(&pc.plus(alternative).live()),
            Type(_, a, otherwise) | CompareInt(_, a, _, otherwise) | Level(a, otherwise) => {
                self.test([a], pc, otherwise)
            }
            Identical(_, a, b, otherwise) | Compare(_, a, b, otherwise) => {
                self.test([a, b], pc, otherwise)
            }
            Try(clause, alternative) => {
                self.test([], pc, alternative);
                return Some(pc.plus(clause));
            }
            Jump(offset) => return Some(pc.plus(offset)),
            Call(callee, slots) => {
                self.read_slots(&slots);
                return self.call(callee, true);
            }
            Execute(callee) => return self.call(callee, false),
            Depart(callee) => return self.call(callee, true),
            ref last @ (Proceed | Answer | AddAnswer | Return) => {
                self.expect_frame(matches!(last, Return));
                return None;
            }
            Fail => return None,
            Switch(..) | Native(_) | CallGoal(..) | Table(_) | NextRow(_) | Clauses(..)
            | NextClause(..) | Tabled(_) | Retry | NoMore | Resume(_) | Live(_) | ArgVar(_)
            | ArgValue(_) | ArgSlot(_) | ArgConst(_) | ArgVoid => {
                unreachable!("a clause does not run this instruction")
            }
        }
        Some(self.operands(pc.plus(1)))
    }
}
