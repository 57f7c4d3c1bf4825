//! A builtin's list of options, read as the command line reads them.

use std::time::Duration;

use anyhow::Context;
use itertools::Itertools;

use crate::engine::{Machine, Stop};
use crate::syntax::{self, WriteOptions};
use crate::task::refusal;
use crate::term::{Atom, Term};

/// Reads `name(Value)` as `--name=VALUE`, and `name` as `--name`.
pub(super) fn read<A: clap::Args>(m: &Machine, listed: &[Term<'_>]) -> Result<A, Stop> {
    let mut words = Vec::new();
    for &option in listed {
        let name = option.functor().ok_or_else(|| Stop::expected("callable", option))?.name;
        let values: String = option.args().map(|value| format!("={}", text(m, value))).collect();
        words.push(format!("--{}{values}", name.as_str().replace('_', "-")));
    }
    let command = clap::Command::new("").no_binary_name(true).disable_help_flag(true);
    let matches = A::augment_args(command).try_get_matches_from(words);
    matches.and_then(|matches| A::from_arg_matches(&matches)).map_err(|error| {
        let message = error.to_string();
        let lines = message.lines().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
        refusal(lines.trim_start_matches("error: "))
    })
}

/// A value as it would be typed: a list has commas between its items, and no brackets.
fn text(m: &Machine, value: Term<'_>) -> String {
    match (value.matching::<2>(Atom::EQUALS), value.as_list()) {
        (Some(sides), _) => sides.map(|side| text(m, side)).join("="),
        (_, Some(items)) => items.into_iter().map(|item| text(m, item)).join(","),
        _ => syntax::write(value, m.program().ops(), &WriteOptions::plain()),
    }
}

/// A time, as a number of seconds.
pub fn seconds(text: &str) -> anyhow::Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.context("expected a number of seconds, such as 90 or 0.5")
}
