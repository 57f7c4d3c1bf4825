//! Keeping within the memory that the process is allowed.

use crate::engine::Machine;

/// Lowers the flag `stack_limit` under `ulimit -v`, so that a limit is met before an allocation fails.
pub fn fit_to_cap(m: &mut Machine) {
    // A stack is copied as it grows, and there are several on each thread.
    const SHARE: u64 = 16;
    let share = cap().and_then(|cap| usize::try_from(cap / SHARE).ok());
    m.set_stack_limit(m.stack_limit().min(share.unwrap_or(usize::MAX)));
}

#[cfg(target_os = "linux")]
fn cap() -> Option<u64> {
    use nix::sys::resource::{Resource, getrlimit};

    getrlimit(Resource::RLIMIT_AS).ok().map(|(soft, _)| soft)
}

#[cfg(not(target_os = "linux"))]
fn cap() -> Option<u64> {
    None
}
