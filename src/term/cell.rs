//! The eight-byte cell.
//!
//! The low 16 bits are a tag and the high 48 a payload. A float is its IEEE bits, offset and
//! rotated so that the patterns which only NaNs would use become the other tags. Atoms, floats
//! and 48-bit integers therefore need no heap, and are identical exactly when their cells are.

use super::{Atom, Functor};

/// A term, or a pointer to the rest of it on a [`Heap`](super::Heap).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Cell(u64);

const _: () = assert!(size_of::<Cell>() == 8);

/// Tags up to [`tag::LAST_POINTER`] hold a heap address.
pub(crate) mod tag {
    /// A variable: unbound when the cell at the address is itself.
    pub const REF: u16 = 0;
    /// A functor cell, then the arguments.
    pub const STRUCT: u16 = 1;
    /// A head and a tail.
    pub const LIST: u16 = 2;
    /// A blob with an integer too wide for a cell: an `i64`, or else a sign and 64-bit digits.
    pub const BIG: u16 = 3;
    /// A blob of UTF-8.
    pub const STRING: u16 = 4;
    pub const LAST_POINTER: u16 = STRING;
    pub const ATOM: u16 = 8;
    pub const INT: u16 = 9;
    /// Heads a structure.
    pub const FUNCTOR: u16 = 10;
    /// Heads raw bytes, padded with zeros to whole cells, and holds their count.
    pub const BLOB: u16 = 11;
    /// An index into the pool of ground terms. Found only inside a `Value`.
    pub const POOLED: u16 = 12;
    /// Follows a variable that has attributes, and precedes them.
    pub const ATTRIBUTES: u16 = 13;
    /// A number of choice points to cut back to. Found only in registers and frames.
    pub const MARK: u16 = 14;
    /// This tag and all above it are floats.
    pub const FLOAT: u16 = 15;
}

const FLOAT_OFFSET: u64 = (tag::FLOAT as u64) << 48;

impl Cell {
    /// The empty list.
    pub const NIL: Cell = Cell::atom(Atom::NIL);

    /// An atom.
    #[inline]
    pub const fn atom(atom: Atom) -> Cell {
        Cell::new(tag::ATOM, atom.index() as usize)
    }

    /// An integer, if it fits in a cell. [`Heap::int`](super::Heap::int) takes any.
    #[inline]
    pub const fn small_int(value: i64) -> Option<Cell> {
        let cell = Cell::new(tag::INT, value as usize);
        if cell.signed_payload() == value { Some(cell) } else { None }
    }

    /// A float.
    #[inline]
    pub const fn float(value: f64) -> Cell {
        let bits = if value.is_nan() { f64::NAN.to_bits() } else { value.to_bits() };
        Cell((bits + FLOAT_OFFSET).rotate_left(16))
    }

    /// The atom in this cell, which must have been dereferenced.
    #[inline]
    pub const fn as_atom(self) -> Option<Atom> {
        if self.tag() == tag::ATOM { Some(Atom::from_index(self.payload() as u32)) } else { None }
    }

    /// The integer held in this cell itself.
    #[inline]
    pub const fn as_small_int(self) -> Option<i64> {
        if self.tag() == tag::INT { Some(self.signed_payload()) } else { None }
    }

    /// The float in this cell.
    #[inline]
    pub const fn as_float(self) -> Option<f64> {
        if self.tag() >= tag::FLOAT {
            Some(f64::from_bits(self.0.rotate_right(16) - FLOAT_OFFSET))
        } else {
            None
        }
    }

    /// Whether the cell is a whole term, with no part on a heap.
    #[inline]
    pub const fn is_immediate(self) -> bool {
        self.tag() > tag::LAST_POINTER
    }

    #[inline]
    pub(crate) const fn new(tag: u16, payload: usize) -> Cell {
        Cell((payload as u64) << 16 | tag as u64)
    }

    #[inline]
    pub(crate) const fn tag(self) -> u16 {
        self.0 as u16
    }

    #[inline]
    pub(crate) const fn payload(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline]
    pub(crate) const fn signed_payload(self) -> i64 {
        self.0 as i64 >> 16
    }

    /// A count or an address, held as an integer so that the collector leaves it alone.
    #[inline]
    pub(crate) const fn word(value: usize) -> Cell {
        Cell::new(tag::INT, value)
    }

    #[inline]
    pub(crate) const fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u64) -> Cell {
        Cell(bits)
    }

    /// The same term after its heap has moved up by `offset` cells.
    #[inline]
    pub(crate) const fn moved(self, offset: usize) -> Cell {
        if self.is_immediate() { self } else { Cell(self.0.wrapping_add((offset as u64) << 16)) }
    }

    #[inline]
    pub(crate) const fn header(functor: Functor) -> Cell {
        Cell::new(
            tag::FUNCTOR,
            (functor.arity as usize) << Atom::BITS | functor.name.index() as usize,
        )
    }

    #[inline]
    pub(crate) const fn header_functor(self) -> Functor {
        let name = Atom::from_index((self.payload() & ((1 << Atom::BITS) - 1)) as u32);
        Functor::new(name, self.payload() >> Atom::BITS)
    }

    /// The number of cells after this blob header.
    #[inline]
    pub(crate) const fn blob_cells(self) -> usize {
        self.payload().div_ceil(size_of::<Cell>())
    }
}

impl From<Atom> for Cell {
    #[inline]
    fn from(atom: Atom) -> Cell {
        Cell::atom(atom)
    }
}
