//! Exceptions, cleanup, limits and the other control predicates that need Rust.

use std::time::Duration;

use super::args;
use crate::atom;
use crate::engine::{Builtins, Limits, Machine, Stop};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/control.pl"));
    table.library(include_str!("../../prolog/error.pl"));
    table.library(include_str!("../../prolog/dialects.pl"));
    table.pure("throw", 1, throw).help("throw(+Ball): Raises an exception.");
    table.pure("repeat", 0, repeat).help("repeat: Succeeds again on every backtracking.");
    table.effect("halt", 1, halt).help("halt(+Status): Ends the process.");
    table.effect("call_with_time_limit", 2, call_with_time_limit).help(
        "call_with_time_limit(+Seconds, :Goal): Proves Goal once, or raises time_limit_exceeded.",
    );
    table.pure("call_with_inference_limit", 3, call_with_inference_limit).help(
        "call_with_inference_limit(:Goal, +Limit, -Result): Proves Goal once. Result is !, or \
         inference_limit_exceeded.",
    );
    table.pure("$catch", 2, |m, args| {
        m.push_catch(args[0], args[1]);
        Ok(true)
    });
    table.pure("$exit_catch", 1, |m, args| {
        m.exit_catch(args[0]);
        Ok(true)
    });
    table.pure("$cleanup", 2, push_cleanup);
    table.pure("$exit_cleanup", 1, |m, args| {
        m.cut_if_newest(args::natural(m.term(args[0]))?).map(|()| true)
    });
    table.pure("$fewest_levels", 2, fewest_levels);
}

fn throw(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let ball = m.term(args[0]);
    match ball.as_var() {
        Some(_) => Err(Stop::instantiation_error()),
        None => Err(Stop::throw(m.store(args[0]))),
    }
}

fn repeat(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    m.retry(repeat, &[]);
    Ok(true)
}

fn halt(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    Err(Stop::Halt(args::integer(m.term(args[0]))? as i32))
}

fn call_with_time_limit(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let seconds = m.evaluate(args[0])?.to_float()?;
    m.once_within(args[1], Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
}

fn call_with_inference_limit(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let inferences = Some(args::natural(m.term(args[1]))? as u64);
    match m.once(args[0], Limits { inferences, depth: None }) {
        Err(Stop::Exhausted) => {
            // It may be an outer budget that was spent.
            m.check_limits()?;
            Ok(m.unify(args[2], atom!("inference_limit_exceeded").into()))
        }
        outcome => Ok(outcome? && m.unify(args[2], Atom::CUT.into())),
    }
}

/// `'$cleanup'(:Cleanup, -Mark)`
fn push_cleanup(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mark = Cell::word(m.height());
    m.push_cleanup(args[0]);
    Ok(m.unify(args[1], mark))
}

/// `'$fewest_levels'(-Old, +New)`: the fewest levels left to any call since the last reset.
fn fewest_levels(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let old = m.replace_fewest_levels(args::integer(m.term(args[1]))?);
    Ok(m.unify_with(args[0], |heap| heap.int(old)))
}
