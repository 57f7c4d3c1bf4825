//! Times each of Aleph's searches and loops beside Aleph.
//!
//! `cargo bench --bench aleph -- ALEPH STEM [NAME...]` runs the goals in `benches/aleph.toml`,
//! after `read_all(STEM)`, on Hornbeam and on `swipl ALEPH`. A time is the processor time of the
//! whole process; Hornbeam's is the least of three runs, on one thread.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use wait4::Wait4;

#[derive(Deserialize)]
struct Rows {
    /// Prolog that both systems consult first.
    program: String,
    row: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    goal: String,
    /// Why Aleph is not timed.
    unmatched: Option<String>,
}

/// The processor seconds that a command takes, if it succeeds.
fn seconds(command: &mut Command) -> Result<Option<f64>> {
    let quiet = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let ended = quiet.spawn()?.wait4()?;
    Ok(ended.status.success().then(|| (ended.rusage.utime + ended.rusage.stime).as_secs_f64()))
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let [aleph, stem, names @ ..] = &args[..] else { bail!("expected ALEPH STEM [NAME...]") };
    let (aleph, stem) = (std::path::absolute(aleph)?, std::path::absolute(stem)?);
    let (scratch, rows) =
        (tempfile::tempdir()?, toml::from_str::<Rows>(include_str!("aleph.toml"))?);
    for entry in std::fs::read_dir(stem.parent().context("the stem has no folder")?)? {
        let path = entry?.path();
        if let Some(name) = path.file_name().filter(|_| path.is_file()) {
            std::fs::write(scratch.path().join(name), std::fs::read(&path)?)?;
        }
    }
    for extension in ["b", "f", "n"] {
        let text = std::fs::read(stem.with_added_extension(extension))?;
        std::fs::write(scratch.path().join("task").with_extension(extension), text)?;
    }
    std::fs::write(scratch.path().join("bench.pl"), &rows.program)?;
    let command = |program: &str, goal: &str| {
        let mut command = Command::new(program);
        let goal = format!("[bench], read_all(task), set(verbosity, 0), set(threads, 1), {goal}");
        command.current_dir(scratch.path()).args(["-g", &goal]);
        command
    };
    println!("| Search or loop | Aleph, s | Hornbeam, s | Ratio |\n|---|---|---|---|");
    for row in rows.row.iter().filter(|row| names.is_empty() || names.contains(&row.name)) {
        let mut ours = f64::INFINITY;
        for _ in 0..3 {
            let run = seconds(&mut command(env!("CARGO_BIN_EXE_hornbeam"), &row.goal))?;
            ours = ours.min(run.with_context(|| format!("{} failed", row.name))?);
        }
        if let Some(reason) = &row.unmatched {
            println!("| {} | {reason} | {ours:.3} | |", row.name);
            continue;
        }
        let peer = seconds(command("swipl", &row.goal).args(["-t", "halt"]).arg(&aleph))?;
        let peer = peer.with_context(|| format!("Aleph failed on {}", row.name))?;
        println!("| {} | {peer:.1} | {ours:.3} | {:.0} |", row.name, peer / ours);
    }
    Ok(())
}
