//! Atoms, numbers, terms and their standard order.
//!
//! A term is a [`Cell`] and the [`Heap`] that it points into. The reader, the machine and
//! [`Stored`] terms share that layout, so one borrowed [`Term`] reads them all. Nothing here
//! recurses over a term, because long lists are ordinary input.

mod atom;
mod attributes;
mod cell;
mod cell_map;
mod copy;
mod heap;
mod order;
mod stored;
mod value;
mod view;
mod walk;

pub(crate) use atom::atom;
pub use atom::{Atom, Functor};
pub use cell::Cell;
pub(crate) use cell::tag;
pub(crate) use cell_map::CellMap;
pub use heap::Heap;
pub use stored::Stored;
pub use value::Value;
pub use view::{Compound, Term, Var, View};
pub(crate) use walk::CycleDetector;
