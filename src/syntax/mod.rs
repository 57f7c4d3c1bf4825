//! Reading and writing Prolog text.
//!
//! Text becomes tokens (`lexer`, `tokens`), the grammar gathers them into flat runs, and the
//! `resolver` makes each run a term by the current [`Ops`]. Terms are built straight on the caller's
//! heap. Neither the reader nor the writer recurses over a term.

mod atom_cache;
mod atom_text;
mod builder;
pub mod chars;
mod clause_end;
mod conversion;
mod diagnostic;
mod encoding;
mod error;
mod facts;
mod hints;
mod lexer;
mod number;
mod ops;
mod portray;
mod progol;
mod quoted;
mod reader;
mod resolver;
#[cfg(test)]
mod tests;
mod text;
mod tokens;
mod writer;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, missing_docs)]
    prolog
);

use atom_cache::intern;
pub use atom_text::atom_text;
pub use clause_end::ClauseEnd;
pub use conversion::convert_characters;
pub use diagnostic::{Diagnostic, Location, Severity};
pub use encoding::Encoding;
pub use error::{ErrorCause, SyntaxError};
pub use facts::FactRun;
pub use number::{format_float, parse_number};
pub use ops::{Fixity, Op, OpKind, Ops};
pub use portray::{name_variables, portray_clause};
pub use progol::is_progol;
pub use reader::{Reader, parse};
pub use text::{TextKind, char_atom};
pub use writer::{WriteOptions, variable_name, write, write_into, writeq};
