//! Addresses of instructions.
//!
//! A [`Pc`] that is read points into code that is static or that its machine has pinned.

use crate::engine::code::{CodeRef, Instr, JumpOffset, LiveSlots, Slot};

/// The address of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Pc(*const Instr);

// SAFETY: code is immutable, and a `Pc` moves only with the machine that pins it.
unsafe impl Send for Pc {}

impl Pc {
    pub const NONE: Pc = Pc(std::ptr::null());

    #[inline]
    pub const fn of(instrs: &[Instr]) -> Pc {
        Pc(instrs.as_ptr())
    }

    #[inline(always)]
    pub fn instr<'a>(self) -> &'a Instr {
        // SAFETY: see the module's invariant.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    pub fn plus(self, offset: JumpOffset) -> Pc {
        Pc(self.0.wrapping_offset(offset as isize))
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    #[inline]
    pub fn at(address: usize) -> Pc {
        Pc(std::ptr::with_exposed_provenance(address))
    }

    /// The slots that are live when control comes back here.
    #[inline]
    pub fn live(self) -> LiveSlots {
        match self.plus(-1).instr() {
            Instr::Call(_, live) | Instr::Live(live) => *live,
            _ => unreachable!("a continuation follows its live slots"),
        }
    }
}

static NO_SLOTS: Vec<Slot> = Vec::new();
static QUERY: [Instr; 3] =
    [Instr::Live(CodeRef::of_static(&NO_SLOTS)), Instr::Answer, Instr::NoMore];

/// The continuation of a query.
#[inline]
pub(super) fn answer() -> Pc {
    Pc::of(&QUERY).plus(1)
}

/// The alternative of the choice point under a query.
#[inline]
pub(super) fn no_more() -> Pc {
    Pc::of(&QUERY).plus(2)
}
