//! Streams, and reading and writing on them (ISO 8.11 to 8.14).

mod characters;
mod columns;
mod confinement;
mod conversion;
mod directory;
mod files;
mod format;
mod open;
mod outputs;
mod read;
mod save;
mod stream;
mod table;
mod write;

pub use confinement::{
    allow_writes, confine, confine_beside, confine_to, confined, confined_beside, output_path,
    permit_file, writable_path,
};
pub use read::{read_line, read_query_text, take_request};
pub use save::{is_stream, link_target, open_to_write, replace_file, replacement, save_text};
pub use table::{
    buffer_output, capture_output, flush_output, fresh_line, is_output_closed,
    send_output_to_stderr, watch_input, write_error, write_output, write_user_output,
};

pub(super) use confinement::is_confined;
pub(super) use directory::in_working_directory;
pub(super) use files::cannot_open;
pub(super) use format::formatted;
pub(super) use write::text_of;

use super::args;
use crate::engine::{Builtins, Stop};
use crate::term::Term;

pub(super) fn register(table: &mut Builtins) {
    table.library(include_str!("../../../prolog/streams.pl"));
    characters::register(table);
    conversion::register(table);
    directory::register(table);
    files::register(table);
    format::register(table);
    open::register(table);
    read::register(table);
    save::register(table);
    write::register(table);
}

/// One element of a list of options, written `name(Value)` or `name = Value`.
#[derive(Clone, Copy)]
struct OptionTerm<'a> {
    name: &'static str,
    value: Term<'a>,
    whole: Term<'a>,
    domain: &'static str,
}

impl<'a> OptionTerm<'a> {
    /// The options in a list. One that is wrong is outside `domain`.
    fn all(list: Term<'a>, domain: &'static str) -> Result<Vec<OptionTerm<'a>>, Stop> {
        let one = |whole: Term<'a>| {
            let (name, value) =
                match (whole.matching(crate::term::Atom::EQUALS), whole.as_compound()) {
                    (Some([name, value]), _) if let Some(name) = name.as_atom() => (name, value),
                    (_, Some(option)) if option.arity() == 1 => (option.name(), option.arg(0)),
                    _ if whole.as_var().is_some() => return Err(Stop::instantiation_error()),
                    _ => return Err(Stop::domain_error(domain, whole)),
                };
            Ok(OptionTerm { name: name.as_str(), value, whole, domain })
        };
        args::list(list)?.into_iter().map(one).collect()
    }

    fn invalid(self) -> Stop {
        match self.value.as_var() {
            Some(_) => Stop::instantiation_error(),
            None => self.unknown(),
        }
    }

    fn unknown(self) -> Stop {
        Stop::domain_error(self.domain, self.whole)
    }

    fn one_of(self, choices: &[&str]) -> Result<&'static str, Stop> {
        let text = self.value.as_atom().map(|name| name.as_str());
        text.filter(|text| choices.contains(text)).ok_or_else(|| self.invalid())
    }

    fn flag(self) -> Result<bool, Stop> {
        Ok(self.one_of(&["true", "false"])? == "true")
    }
}
