//! The instructions that inspect, match and build terms.
//!
//! An operand's kind is found by tests in order of frequency, which the processor predicts better
//! than a jump table. `black_box` keeps the compiler from making one.

use super::memory::Memory;
use super::pc::Pc;
use crate::atom;
use crate::engine::Stop;
use crate::engine::code::{Instr, JumpOffset, Reg, SwitchTable};
use crate::engine::store::key_of;
use crate::term::{Cell, Functor, tag};

impl Memory {
    #[inline(always)]
    pub fn move_each(&mut self, moves: &[[u16; 2]]) {
        for &[to, from] in moves {
            self.set_x(to.into(), self.x(from.into()));
        }
    }

    #[inline(always)]
    pub fn load_each(&mut self, moves: &[[u16; 2]]) {
        for &[to, slot] in moves {
            self.set_x(to.into(), self.y(slot.into()));
        }
    }

    #[inline(always)]
    pub fn store_each(&mut self, moves: &[[u16; 2]]) {
        for &[slot, from] in moves {
            self.set_y(slot.into(), self.x(from.into()));
        }
    }

    #[inline(always)]
    pub fn put_var(&mut self, to: Reg) -> Cell {
        let at = self.claim(1);
        let var = Cell::new(tag::REF, at);
        self.set_at(at, var);
        self.set_x(to, var);
        var
    }

    #[inline(always)]
    pub fn switch(&mut self, reg: u16, list: JumpOffset, cases: &SwitchTable) -> JumpOffset {
        let reg = reg.into();
        let cell = self.value(reg);
        self.set_x(reg, cell);
        if cell.tag() == tag::LIST {
            return list;
        }
        cases.offset(match cell.tag() {
            _ if cell.is_immediate() => cell,
            tag::STRUCT => self.at(cell.payload()),
            tag::REF => return 1,
            _ => self.blob_key(cell),
        })
    }

    #[cold]
    fn blob_key(&self, blob: Cell) -> Cell {
        key_of(self.heap.term(blob)).unwrap_or(blob)
    }

    #[inline(always)]
    pub fn identical(&self, left: Cell, right: Cell) -> bool {
        left == right
            || (left.tag() == right.tag()
                && left.tag() != tag::REF
                && !left.is_immediate()
                && self.heap.term(left) == self.heap.term(right))
    }

    /// `arg/3` with a bound index.
    #[inline(always)]
    pub fn arg(&mut self, to: Reg, index: Reg, term: Reg) -> Result<bool, Stop> {
        let (index, term) = (self.value(index), self.value(term));
        let (before, arity) = match (index.tag(), term.tag()) {
            (tag::INT, tag::STRUCT) => {
                (term.payload(), self.at(term.payload()).header_functor().arity)
            }
            (tag::INT, tag::LIST) => (term.payload().wrapping_sub(1), 2),
            _ => return self.no_arg(index, term),
        };
        let exists = (1..=arity as usize).contains(&index.payload());
        if exists {
            self.set_x(to, self.at(before.wrapping_add(index.payload())));
        }
        Ok(exists)
    }

    #[cold]
    fn no_arg(&self, index: Cell, term: Cell) -> Result<bool, Stop> {
        let error = match (index.tag(), self.heap.term(term).as_compound()) {
            (_, None) => Stop::expected("compound", self.heap.term(term)),
            (tag::BIG, _) => return Ok(false),
            _ => Stop::expected("integer", self.heap.term(index)),
        };
        Err(error.raised_by(Functor::new(atom!("arg"), 3)))
    }

    #[inline(always)]
    pub fn get_list_vars(&mut self, from: Reg, head: Reg, tail: Reg) -> bool {
        let list = self.value(from);
        let (first, rest) = match list.tag() {
            tag::LIST => (self.at(list.payload()), self.at(list.payload() + 1)),
            tag::REF => {
                let at = self.heap.len();
                let vars = (Cell::new(tag::REF, at), Cell::new(tag::REF, at + 1));
                let pair = self.pair(vars.0, vars.1);
                self.bind(list, pair);
                vars
            }
            _ => return false,
        };
        self.set_x(head, first);
        self.set_x(tail, rest);
        true
    }

    #[inline(always)]
    pub fn get_list_tail(&mut self, from: Reg, head: Reg, tail: Reg) -> bool {
        let (list, head) = (self.value(from), self.x(head));
        match list.tag() {
            tag::REF => {
                let rest = Cell::new(tag::REF, self.heap.len() + 1);
                let pair = self.pair(head, rest);
                self.set_x(tail, rest);
                self.bind(list, pair);
                true
            }
            tag::LIST => {
                self.set_x(tail, self.at(list.payload() + 1));
                self.unify(head, self.at(list.payload()))
            }
            _ => false,
        }
    }

    #[inline(always)]
    pub fn get_list(&mut self, from: Reg, pc: &mut Pc) -> bool {
        let list = self.value(from);
        if list.tag() == tag::REF {
            let pair = self.write_list(pc);
            self.bind(list, pair);
            return true;
        }
        list.tag() == tag::LIST && self.read_args(list.payload(), 2, pc)
    }

    #[inline(always)]
    pub fn get_struct(&mut self, from: Reg, header: Cell, pc: &mut Pc) -> bool {
        let term = self.value(from);
        if term.tag() == tag::REF {
            let built = self.write_struct(header, pc);
            self.bind(term, built);
            return true;
        }
        term.tag() == tag::STRUCT
            && self.at(term.payload()) == header
            && self.read_args(term.payload() + 1, header.header_functor().arity as usize, pc)
    }

    #[inline(always)]
    pub fn write_list(&mut self, pc: &mut Pc) -> Cell {
        let at = self.claim(2);
        self.write_args(at, 2, pc);
        Cell::new(tag::LIST, at)
    }

    #[inline(always)]
    pub fn write_struct(&mut self, header: Cell, pc: &mut Pc) -> Cell {
        let arity = header.header_functor().arity as usize;
        let at = self.claim(1 + arity);
        self.set_at(at, header);
        self.write_args(at + 1, arity, pc);
        Cell::new(tag::STRUCT, at)
    }

    /// Fills arguments from the operands at `pc`, which moves past them.
    #[inline(always)]
    fn write_args(&mut self, first: usize, count: usize, pc: &mut Pc) {
        for at in first..first + count {
            let operand = pc.instr();
            *pc = pc.plus(1);
            let var = Cell::new(tag::REF, at);
            let cell = match *operand {
                Instr::ArgValue(reg) => self.x(reg),
                Instr::ArgVar(reg) => {
                    self.set_x(reg, var);
                    var
                }
                _ => match *std::hint::black_box(operand) {
                    Instr::ArgConst(value) => value,
                    Instr::ArgSlot(slot) => self.y(slot),
                    _ => var,
                },
            };
            self.set_at(at, cell);
        }
    }

    #[inline(always)]
    fn read_rare(&mut self, at: usize, operand: &Instr) -> bool {
        match *std::hint::black_box(operand) {
            Instr::ArgConst(value) => self.unify_const(self.at(at), value),
            Instr::ArgSlot(slot) => self.unify(self.y(slot), self.at(at)),
            _ => true,
        }
    }

    /// Matches arguments against the operands at `pc`, which moves past them.
    #[inline(always)]
    fn read_args(&mut self, first: usize, count: usize, pc: &mut Pc) -> bool {
        for at in first..first + count {
            let operand = pc.instr();
            *pc = pc.plus(1);
            if let Instr::ArgVar(reg) = *operand {
                self.set_x(reg, self.at(at));
                continue;
            }
            let unified = match *operand {
                Instr::ArgValue(reg) => self.unify(self.x(reg), self.at(at)),
                _ => self.read_rare(at, operand),
            };
            if !unified {
                return false;
            }
        }
        true
    }
}
