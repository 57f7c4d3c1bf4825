//! How the stacks grow.
//!
//! Capacity that is never touched costs no memory, while moving a large stack copies all its pages.
//! So a stack reserves far more than it needs, unless the address space is limited.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static MOST_SPARE_BYTES: AtomicUsize = AtomicUsize::new(1 << 28);

/// Makes every machine's stacks only double, for a process whose address space is capped.
pub(crate) fn grow_sparingly() {
    MOST_SPARE_BYTES.store(0, Relaxed);
}

/// Makes room for `count` more items, and for many more after them.
#[cold]
#[inline(never)]
pub(crate) fn grow<T>(items: &mut Vec<T>, count: usize) {
    if items.capacity() - items.len() < count {
        let spare = (15 * items.len()).min(MOST_SPARE_BYTES.load(Relaxed) / size_of::<T>());
        _ = items.try_reserve(count + spare);
        items.reserve(count);
    }
}
