//! The clock, and what the machine has used.

use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::args;
use crate::engine::arith::{cpu_seconds, epoch_seconds};
use crate::engine::{Builtins, INFERENCES_PER_SECOND, Machine, Stop};
use crate::term::{Atom, Cell};

/// How long `sleep/1` may take to notice an interrupt.
const SLEEP_STEP: Duration = Duration::from_millis(10);

pub fn register(table: &mut Builtins) {
    let started = epoch_seconds();
    table.effect("statistics", 2, move |m, args| statistics(m, args, started)).help(
        "statistics(+Key, -Value): Key is cputime (seconds), runtime or walltime ([Milliseconds, \
         SinceLast]), real_time (the same in seconds), inferences, stack or stack_limit (bytes).",
    );
    table
        .effect("get_time", 1, |m, args| Ok(m.unify(args[0], Cell::float(epoch_seconds()))))
        .help("get_time(-Seconds): The time since the start of 1970.");
    table.effect("sleep", 1, sleep).help("sleep(+Seconds): Waits.");
    table
        .pure("garbage_collect", 0, garbage_collect)
        .help("garbage_collect: Frees the terms that are no longer needed.");
}

/// What each clock said when it was last read.
#[derive(Clone, Default)]
struct ClockReadings(HashMap<Atom, usize>);

fn statistics(m: &mut Machine, args: &[Cell], started: f64) -> Result<bool, Stop> {
    let key = args::atom(m.term(args[0]))?;
    let mut with_lap = |now: f64| {
        let now = now as usize;
        let last = m.state::<ClockReadings>().0.insert(key, now).unwrap_or(0);
        m.heap_mut().list(&[now, now.saturating_sub(last)].map(Cell::word))
    };
    let value = match key.as_str() {
        "runtime" => with_lap(cpu_seconds() * 1e3),
        "walltime" => with_lap((epoch_seconds() - started) * 1e3),
        "real_time" => with_lap(epoch_seconds()),
        "cputime" | "process_cputime" => Cell::float(cpu_seconds()),
        "epoch" | "process_epoch" => Cell::float(started),
        "inferences" => Cell::word(m.inferences() as usize),
        "stack" => Cell::word(m.stack_bytes()),
        "globalused" => Cell::word(m.heap().len() * size_of::<Cell>()),
        "stack_limit" => Cell::word(m.stack_limit()),
        _ => return Err(Stop::domain_error("key", m.term(args[0]))),
    };
    Ok(m.unify(args[1], value))
}

fn sleep(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (seconds, start) = (m.evaluate(args[0])?.to_float()?, Instant::now());
    while let left @ 0.0.. = seconds - start.elapsed().as_secs_f64() {
        let step = left.min(SLEEP_STEP.as_secs_f64());
        std::thread::sleep(Duration::from_secs_f64(step));
        m.charge((step * INFERENCES_PER_SECOND) as u64);
        m.check_limits()?;
    }
    Ok(true)
}

fn garbage_collect(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    m.request_collection();
    Ok(true)
}
