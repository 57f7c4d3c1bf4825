//! Times runs of `hornbeam`.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::Value;
use wait4::Wait4;

const MOST_RUNS: usize = 5;
/// A task is not run again once it has taken this long.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Run {
    time: Duration,
    /// The table cells for seconds, processor seconds and peak megabytes.
    pub cost: String,
    /// Absent if the command refused its input.
    pub report: Option<Value>,
}

fn run(args: &[OsString]) -> Result<Run> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hornbeam"));
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (started, mut output) = (Instant::now(), Vec::new());
    let mut child = command.spawn()?;
    child.stdout.take().context("no pipe")?.read_to_end(&mut output)?;
    let usage = child.wait4()?.rusage;
    let (time, processor) = (started.elapsed(), (usage.utime + usage.stime).as_secs_f64());
    let cost = format!("{:.3} | {processor:.3} | {}", time.as_secs_f64(), usage.maxrss >> 20);
    Ok(Run { time, cost, report: serde_json::from_slice(&output).ok() })
}

/// The quickest of a few runs of `learn`, loading included.
pub fn quickest(task: &Path, options: &[OsString]) -> Result<Run> {
    let quiet = ["learn", "--json", "--set=verbosity=0", "--set=record=false"].map(OsString::from);
    quickest_of(&[&quiet[..], &[task.into()], options].concat())
}

/// The quickest of a few runs of any command.
pub fn quickest_of(args: &[OsString]) -> Result<Run> {
    let (started, mut best) = (Instant::now(), run(args)?);
    for _ in (1..MOST_RUNS).take_while(|_| started.elapsed() < PATIENCE) {
        best = std::cmp::min_by_key(best, run(args)?, |run| run.time);
    }
    Ok(best)
}
