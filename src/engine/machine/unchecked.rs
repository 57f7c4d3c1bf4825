//! Access to the machine's arrays without bounds checks, which debug builds put back.
//!
//! It rests on these invariants. A cell given to the machine points into its heap. There is a
//! register, and [`SLACK`] more, for each that pinned code names. A clause names only the slots
//! that it allocated. There is always a choice point.

use super::growth::grow;
use crate::term::Cell;

/// The spare cells after the registers in use, and after the top of the stack.
pub(super) const SLACK: usize = 4;

#[inline(always)]
pub(super) fn read<T: Copy>(items: &[T], at: usize) -> T {
    debug_assert!(at < items.len());
    // SAFETY: see the module's invariants.
    unsafe { *items.get_unchecked(at) }
}

#[inline(always)]
pub(super) fn write(cells: &mut [Cell], at: usize, cell: Cell) {
    debug_assert!(at < cells.len());
    // SAFETY: see the module's invariants.
    unsafe { *cells.get_unchecked_mut(at) = cell }
}

/// `Vec::truncate`, which is not always inlined, for a length that is known to be no greater.
#[inline(always)]
pub(super) fn shorten<T: Copy>(items: &mut Vec<T>, len: usize) {
    debug_assert!(len <= items.len());
    // SAFETY: the items before `len` are initialised, and the others need no dropping.
    unsafe { items.set_len(len) }
}

#[inline(always)]
pub(super) fn push<T: Copy>(items: &mut Vec<T>, item: T) {
    let len = items.len();
    if len == items.capacity() {
        grow(items, 1);
    }
    // SAFETY: there is room for one more.
    unsafe {
        items.as_mut_ptr().add(len).write(item);
        items.set_len(len + 1);
    }
}

/// Copies a few cells, and up to [`SLACK`] after them: whole blocks save a loop or a call.
#[inline(always)]
pub(super) fn copy(from: &[Cell], start: usize, to: &mut [Cell], at: usize, count: usize) {
    let mut done = 0;
    loop {
        for offset in done..done + SLACK {
            write(to, at + offset, read(from, start + offset));
        }
        done += SLACK;
        if done >= count {
            return;
        }
    }
}
