//! A cache in front of the shared atom table, which saves its lock and the check for UTF-8.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

use crate::term::{Atom, Cell};

const SLOTS: usize = 1 << 12;

thread_local! {
    /// In each slot, the last text that hashed there, the top of that hash, and the atom.
    static RECENT: RefCell<Vec<(&'static str, u32, Atom)>> =
        RefCell::new(vec![(Atom::NIL.as_str(), 0, Atom::NIL); SLOTS]);
}

/// The atom for `text`, which must be UTF-8.
#[inline]
pub(super) fn intern(text: &[u8]) -> Cell {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(text);
    let hash = hasher.finish();
    RECENT.with_borrow_mut(|recent| {
        let (slot, top) = (&mut recent[hash as usize % SLOTS], (hash >> 32) as u32);
        if slot.1 != top || slot.0.as_bytes() != text {
            let atom = Atom::new(str::from_utf8(text).expect("the lexer checked the text"));
            *slot = (atom.as_str(), top, atom);
        }
        Cell::atom(slot.2)
    })
}
