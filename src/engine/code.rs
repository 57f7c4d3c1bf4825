//! The instruction set.
//!
//! It differs from the WAM in three ways. Every variable lives on the heap, so no value is unsafe
//! and a frame is made only when a call needs one. A structure's arguments are operands of one
//! instruction. And backtracking is shallow (Carlsson 1989): [`Instr::Try`] only notes an
//! alternative, which becomes a choice point at [`Instr::Neck`] if the clause gets that far.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
use parking_lot::RwLock;

use super::arith::{Binary, Comparison, Unary};
use super::program::Namespace;
use super::{Native, Table};
use crate::syntax::Location;
use crate::term::{Cell, Functor, Stored};

/// An argument or temporary register.
pub(super) type Reg = u32;
/// A place in a frame.
pub(super) type Slot = u32;
/// The distance to another instruction. A test's is zero when it should backtrack.
pub(super) type JumpOffset = i32;

/// Whether code enforces a depth limit, counted in levels of calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DepthMode {
    Plain,
    /// Each call has one more argument: the levels left, its own included.
    Bounded,
}

/// What a call instruction calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Callee {
    pub functor: Functor,
    pub scope: Namespace,
    pub mode: DepthMode,
}

/// One word is hashed, since `call/N` does it on every call.
impl Hash for Callee {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(
            Cell::header(self.functor).bits() + self.scope as u64 * 2 + self.mode as u64,
        );
    }
}

/// A number for a [`Callee`]. Like an atom's, it means the same to every program.
#[derive(Clone, Copy)]
pub(super) struct CalleeId(pub u32);

static CALLEES: LazyLock<RwLock<IndexSet<Callee, foldhash::fast::RandomState>>> =
    LazyLock::new(RwLock::default);

impl Callee {
    pub fn link(self) -> CalleeId {
        let known = CALLEES.read().get_index_of(&self);
        CalleeId(known.unwrap_or_else(|| CALLEES.write().insert_full(self).0) as u32)
    }

    /// The registers that a call fills.
    pub fn registers(self) -> u32 {
        self.functor.arity + self.mode as u32
    }
}

impl CalleeId {
    pub fn callee(self) -> Callee {
        CALLEES.read()[self.0 as usize]
    }
}

/// Data that an instruction points to. The instruction's [`Code`] keeps it alive.
pub(super) struct CodeRef<T>(NonNull<T>);

impl<T> CodeRef<T> {
    pub const fn of_static(value: &'static T) -> CodeRef<T> {
        CodeRef(NonNull::from_ref(value))
    }
}

impl<T> Clone for CodeRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for CodeRef<T> {}

// SAFETY: a `CodeRef` is a shared reference whose lifetime is that of its code.
unsafe impl<T: Sync> Send for CodeRef<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for CodeRef<T> {}

impl<T> Deref for CodeRef<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: an instruction is read only while its code is alive.
        unsafe { self.0.as_ref() }
    }
}

/// The slots of a frame that will still be read.
pub(super) type LiveSlots = CodeRef<Vec<Slot>>;

/// Where [`Instr::Switch`] goes for a bound argument that is not a list cell.
pub(super) struct SwitchTable {
    /// An open-addressed table with free places, which have [`SwitchTable::FREE`] and the default offset.
    places: Box<[(Cell, JumpOffset)]>,
}

impl SwitchTable {
    const FREE: Cell = Cell::from_bits(0);

    pub fn new(cases: &[(Cell, JumpOffset)], otherwise: JumpOffset) -> SwitchTable {
        let size = (4 * cases.len()).next_power_of_two();
        let mut table = SwitchTable { places: vec![(SwitchTable::FREE, otherwise); size].into() };
        cases.iter().for_each(|&case| table.places[table.place(case.0)] = case);
        table
    }

    #[inline(always)]
    fn place(&self, key: Cell) -> usize {
        let mut place =
            (key.bits().rotate_right(16).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44) as usize;
        loop {
            place &= self.places.len() - 1;
            if self.places[place].0 == key || self.places[place].0 == SwitchTable::FREE {
                return place;
            }
            place += 1;
        }
    }

    #[inline(always)]
    pub fn offset(&self, key: Cell) -> JumpOffset {
        self.places[self.place(key)].1
    }
}

/// Where a clause was interrupted to run woken goals.
pub(super) struct ResumePoint {
    /// The address of its next instruction.
    pub address: usize,
    /// The registers that it needs, in order.
    pub registers: Vec<Reg>,
}

/// Destinations come before sources.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Instr {
    Move(Reg, Reg),
    Load(Reg, Slot),
    Store(Slot, Reg),
    /// Several of the above in one.
    MoveTwo([[u16; 2]; 2]),
    LoadTwo([[u16; 2]; 2]),
    LoadThree([[u16; 2]; 3]),
    StoreTwo([[u16; 2]; 2]),
    StoreThree([[u16; 2]; 3]),

    PutVar(Reg),
    PutVarSlot(Reg, Slot),
    PutConst(Reg, Cell),
    PutStored(Reg, CodeRef<Stored>),
    /// Builds a list cell from two registers.
    PutPair(Reg, Reg, Reg),
    /// This and the next three are followed by an operand for each argument.
    PutList(Reg),
    PutStruct(Reg, Cell),
    GetList(Reg),
    GetStruct(Reg, Cell),
    /// `GetList` with two `ArgVar`.
    GetListVars(Reg, Reg, Reg),
    /// `GetList` with `ArgValue` and `ArgVar`.
    GetListTail(Reg, Reg, Reg),
    GetConst(Reg, Cell),
    GetValue(Reg, Reg),

    /// An argument that is a variable's first occurrence.
    ArgVar(Reg),
    ArgValue(Reg),
    ArgSlot(Slot),
    ArgConst(Cell),
    ArgVoid,

    /// Makes a frame with this many slots.
    Allocate(u32),
    Call(CalleeId, LiveSlots),
    /// A last call from a clause without a frame.
    Execute(CalleeId),
    /// A last call that first leaves the frame.
    Depart(CalleeId),
    Proceed,
    /// Leaves the frame and proceeds.
    Return,
    Jump(JumpOffset),
    Fail,

    /// Selects clauses by an argument: a list cell takes the offset, and a variable goes on.
    Switch(u16, JumpOffset, CodeRef<SwitchTable>),
    /// Goes to the first offset, with the second as the alternative.
    Try(JumpOffset, JumpOffset),
    /// Makes a choice point, saving this many registers, if there is an alternative.
    Neck(u32),
    /// Forgets the alternative.
    Commit,
    /// Makes a choice point inside a clause. Its alternative follows a `Live`.
    Choice(JumpOffset),
    Live(LiveSlots),
    /// Saves a cut barrier: the number of choice points, less the second operand.
    Mark(Reg, u32),
    Cut(Reg),
    /// Removes only the choice point above the mark.
    SoftCut(Reg),

    /// Tests the tag against a set.
    Type(u16, Reg, JumpOffset),
    /// Tests whether `==` has this outcome.
    Identical(bool, Reg, Reg, JumpOffset),
    Compare(Comparison, Reg, Reg, JumpOffset),
    CompareInt(Comparison, Reg, i32, JumpOffset),
    /// Tests that the depth limit has not been reached.
    Level(Reg, JumpOffset),

    Add(Reg, Reg, Reg),
    Subtract(Reg, Reg, Reg),
    Multiply(Reg, Reg, Reg),
    AddInt(Reg, Reg, i32),
    BinaryInt(Binary, Reg, Reg, i32),
    Binary(Binary, Reg, Reg, Reg),
    Unary(Unary, Reg, Reg),
    /// Fetches an argument, by a bound index, of a compound.
    Arg(Reg, Reg, Reg),
    /// Runs a builtin on the `ArgValue` operands that follow.
    Inline(CodeRef<Native>),

    /// The whole code of a builtin.
    Native(CodeRef<Native>),
    /// `call/N` with this many extra arguments.
    CallGoal(DepthMode, Namespace, u32),
    /// The entry to a table of facts. `NextRow` follows.
    Table(CodeRef<Table>),
    NextRow(CodeRef<Table>),
    /// The entry to clauses that are looked up one by one. `NextClause` follows.
    Clauses(DepthMode, Namespace, Functor),
    NextClause(DepthMode, Namespace, Functor),
    /// The entry to a tabled predicate.
    Tabled(Functor),
    /// The continuation of its clauses.
    AddAnswer,
    /// The alternative left by a builtin.
    Retry,
    /// The continuation of woken goals.
    Resume(CodeRef<ResumePoint>),
    /// The continuation of a query.
    Answer,
    /// The alternative of a query.
    NoMore,
}

const _: () = assert!(size_of::<Instr>() == 16);

/// Instructions that run from the first.
#[derive(Default)]
pub(super) struct Code {
    pub instrs: Vec<Instr>,
    /// The number of registers that the instructions name.
    pub registers: u32,
    /// The user predicate that the code is of.
    pub predicate: Option<Functor>,
    /// Where each clause's instructions start, and where it was read.
    pub clauses: Vec<(usize, Option<Location>)>,
    /// Where a cut has no instruction, since only a woken goal could have left it a choice point.
    pub neck_cuts: Vec<usize>,
    kept: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Code {
    pub fn keep<T: Send + Sync + 'static>(&mut self, value: Arc<T>) -> CodeRef<T> {
        let kept = CodeRef(NonNull::from_ref(&*value));
        self.kept.push(value);
        kept
    }

    /// The addresses of the instructions.
    pub fn addresses(&self) -> Range<usize> {
        let range = self.instrs.as_ptr_range();
        range.start.addr()..range.end.addr()
    }

    fn index_of(&self, address: usize) -> usize {
        (address - self.addresses().start) / size_of::<Instr>()
    }

    /// Where the clause with the instruction at this address was read.
    pub fn location(&self, address: usize) -> Option<Location> {
        self.clauses.iter().rfind(|clause| clause.0 <= self.index_of(address))?.1
    }

    /// Whether the instruction at this address comes just after one of the `neck_cuts`.
    pub fn follows_neck_cut(&self, address: usize) -> bool {
        self.neck_cuts.contains(&self.index_of(address))
    }
}
