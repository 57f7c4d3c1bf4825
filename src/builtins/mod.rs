//! The standard and library predicates, a file a topic.

mod advice;
pub mod args;
mod arithmetic;
mod attributes;
mod clpfd;
mod control;
mod database;
mod dates;
mod dif;
mod flags;
mod globals;
mod inspect;
mod io;
mod lists;
mod load;
mod messages;
mod operators;
mod reports;
#[cfg(feature = "scryer")]
mod scryer;
mod solutions;
mod sorting;
mod system;
mod tabling;
mod terms;
mod text;
mod trace;

pub use advice::{did_you_mean, typing_errors};
pub use attributes::residual_goals;
pub use flags::{double_quotes, is_quiet, set_command_line};
pub use io::{
    allow_writes, buffer_output, capture_output, confine, confine_beside, confine_to, confined,
    confined_beside, flush_output, fresh_line, is_output_closed, is_stream, link_target,
    open_to_write, output_path, permit_file, replace_file, replacement, save_text,
    send_output_to_stderr, watch_input, writable_path, write_error, write_output,
    write_user_output,
};
pub(crate) use io::{read_line, read_query_text, take_request};
pub use load::{
    ClauseSink, before_reloading, consult, consult_text, divert_clauses, load_errors, loaded_files,
    loading_location, main_goal, read_as_progol, read_terms, read_text_terms, resolve_modules,
    resolve_path, set_directive_budget, unload, warn_of_singletons,
};
pub use messages::{brief, describe, indicator};
pub use reports::{collect_diagnostics, printed_errors, report, warn};
pub use trace::KeyReader;

use crate::engine::Builtins;

/// Every builtin and library predicate of the Prolog system.
pub fn table() -> Builtins {
    let mut table = Builtins::default();
    arithmetic::register(&mut table);
    attributes::register(&mut table);
    clpfd::register(&mut table);
    control::register(&mut table);
    database::register(&mut table);
    dates::register(&mut table);
    dif::register(&mut table);
    flags::register(&mut table);
    inspect::register(&mut table);
    io::register(&mut table);
    load::register(&mut table);
    operators::register(&mut table);
    reports::register(&mut table);
    text::register(&mut table);
    globals::register(&mut table);
    lists::register(&mut table);
    #[cfg(feature = "scryer")]
    scryer::register(&mut table);
    solutions::register(&mut table);
    sorting::register(&mut table);
    system::register(&mut table);
    tabling::register(&mut table);
    terms::register(&mut table);
    trace::register(&mut table);
    table
}
