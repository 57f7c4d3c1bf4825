//! Keeping within the memory that the process is allowed.

use crate::engine::{Machine, grow_sparingly};

/// Lowers the flag `stack_limit` under `ulimit -v`, so that a limit is met before an allocation fails.
pub fn fit_to_cap(m: &mut Machine) {
    // A stack is copied as it grows, and there are several on each thread.
    const SHARE: u64 = 16;
    if let Some(cap) = cap() {
        grow_sparingly();
        m.set_stack_limit((cap / SHARE).min(m.stack_limit() as u64) as usize);
    }
}

#[cfg(target_os = "linux")]
fn cap() -> Option<u64> {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

    getrlimit(Resource::RLIMIT_AS).ok().map(|(soft, _)| soft).filter(|&soft| soft != RLIM_INFINITY)
}

#[cfg(not(target_os = "linux"))]
fn cap() -> Option<u64> {
    None
}
