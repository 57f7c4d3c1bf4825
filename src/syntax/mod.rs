//! Reading and writing Prolog text.
//!
//! Text becomes tokens (`lexer`, `tokens`), the grammar gathers them into flat runs, and the
//! `resolver` shapes each run with the current [`Ops`]. Terms are built straight on the caller's
//! heap. Neither the reader nor the writer recurses over a term.

mod boundary;
mod builder;
pub mod chars;
mod conversion;
mod diagnostic;
mod encoding;
mod error;
mod facts;
mod lexer;
mod number;
mod ops;
mod portray;
mod quoted;
mod reader;
mod recent;
mod resolver;
mod slips;
#[cfg(test)]
mod tests;
mod text;
mod tokens;
mod writer;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, missing_docs)]
    prolog
);

pub use boundary::ClauseEnd;
pub use conversion::convert_characters;
pub use diagnostic::{Diagnostic, Location, Severity};
pub use encoding::Encoding;
pub use error::{Problem, SyntaxError};
pub use facts::{Facts, Rows};
pub use number::{format_float, parse_number};
pub use ops::{Fixity, Op, OpKind, Ops};
pub use portray::{name_variables, portray_clause};
pub use reader::{Reader, parse};
use recent::intern;
pub use text::{TextKind, char_atom};
pub use tokens::Variable;
pub use writer::{WriteOptions, variable_name, write, write_into, writeq};
