//! What the targets that load a file share.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use hornbeam::internals::builtins::{capture_output, collect_diagnostics, set_directive_budget};
use hornbeam::internals::engine::{Interrupt, Machine};
use hornbeam::internals::learn::Deadline;

/// Writes a file in a folder of this process's own, which its directives are confined to.
pub fn write(name: &str, text: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = Path::join(FOLDER.path(), name);
    std::fs::write(&path, text).unwrap();
    path
}

/// Runs `load` quietly on a new machine, with little time and memory.
pub fn run(load: impl FnOnce(&mut Machine)) {
    static FRESH: LazyLock<Mutex<Machine>> =
        LazyLock::new(|| Mutex::new(hornbeam::internals::commands::machine()));
    let mut machine = FRESH.lock().unwrap().fork();
    machine.set_interrupt(Interrupt::default());
    machine.set_stack_limit(1 << 27);
    set_directive_budget(&mut machine, Some(10_000));
    let _deadline = Deadline::start(machine.interrupt().clone(), Duration::from_millis(500));
    let (_, diagnostics) = collect_diagnostics(&mut machine, |m| capture_output(m, load));
    diagnostics.iter().for_each(|diagnostic| drop(diagnostic.to_string()));
}
