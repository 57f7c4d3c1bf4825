//! Terms as Rust values.

use std::fmt;
use std::sync::LazyLock;

use dashu_int::IBig;

use super::Error;
use crate::engine::arith::Number;
use crate::syntax::{self, Ops, WriteOptions};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, View};

/// A Prolog term that belongs to no engine.
///
/// Integers and floats convert to numbers, `&str`, `String` and `bool` to atoms, and a `Vec` to a
/// list. Two are equal if they differ only in their variables' names. It prints as `writeq/1` would.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Datum(Stored);

pub(super) fn compound(
    heap: &mut Heap,
    name: &str,
    args: impl IntoIterator<Item: Into<Datum>>,
) -> Result<Cell, Error> {
    let args: Vec<Cell> = args.into_iter().map(|arg| arg.into().put(heap)).collect();
    check_arity(args.len()).map(|()| heap.compound(Atom::new(name), &args))
}

pub(super) fn check_arity(arity: usize) -> Result<(), Error> {
    let most = Functor::MAX_ARITY;
    let excess = || Error::Argument(format!("a term has at most {most} arguments"));
    (arity <= most).then_some(()).ok_or_else(excess)
}

impl Datum {
    /// `name(args...)`.
    pub fn compound(
        name: &str,
        args: impl IntoIterator<Item: Into<Datum>>,
    ) -> Result<Datum, Error> {
        let mut heap = Heap::default();
        let term = compound(&mut heap, name, args)?;
        Ok(Datum::of(heap.term(term)))
    }

    /// A string, as distinct from an atom.
    pub fn string(text: &str) -> Datum {
        Datum(Stored::build(|heap| heap.string(text)))
    }

    /// Whether this is an unbound variable.
    pub fn is_variable(&self) -> bool {
        self.term().as_var().is_some()
    }

    /// Whether this is an integer of any size. One of over 64 bits is read from its text.
    pub fn is_integer(&self) -> bool {
        matches!(self.term().view(), View::Int(_) | View::Big(_))
    }

    /// The integer, if it fits 64 bits.
    pub fn as_integer(&self) -> Result<i64, Error> {
        self.term().as_int().ok_or_else(|| self.is_not("integer"))
    }

    /// The number, as the nearest float.
    pub fn as_float(&self) -> Result<f64, Error> {
        let float = Number::of(self.term()).and_then(|number| number.to_float().ok());
        float.ok_or_else(|| self.is_not("number"))
    }

    /// The text of an atom or a string.
    pub fn as_text(&self) -> Result<&str, Error> {
        match self.term().view() {
            View::Atom(atom) => Ok(atom.as_str()),
            View::String(text) => Ok(text),
            _ => Err(self.is_not("text")),
        }
    }

    /// The elements of a list.
    pub fn as_list(&self) -> Result<Vec<Datum>, Error> {
        let items = self.term().as_list().ok_or_else(|| self.is_not("list"))?;
        Ok(items.into_iter().map(Datum::of).collect())
    }

    /// The name and arguments of a compound.
    pub fn as_compound(&self) -> Result<(&str, Vec<Datum>), Error> {
        let compound = self.term().as_compound().ok_or_else(|| self.is_not("compound"))?;
        Ok((compound.name().as_str(), compound.args().map(Datum::of).collect()))
    }

    pub(super) fn of(term: Term<'_>) -> Datum {
        Datum(Stored::new(term))
    }

    pub(super) fn term(&self) -> Term<'_> {
        self.0.term()
    }

    pub(super) fn put(&self, heap: &mut Heap) -> Cell {
        heap.put(&self.0)
    }

    fn is_not(&self, expected: &'static str) -> Error {
        Error::Type { expected, found: self.clone() }
    }
}

macro_rules! conversions {
    ($($from:ty => |$heap:pat_param, $value:ident| $build:expr;)*) => {$(
        impl From<$from> for Datum {
            fn from($value: $from) -> Datum {
                Datum(Stored::build(|$heap| $build))
            }
        }
    )*};
}

conversions! {
    i64 => |heap, value| heap.int(value);
    i32 => |heap, value| heap.int(value.into());
    u32 => |heap, value| heap.int(value.into());
    u64 => |heap, value| heap.big(&value.into());
    usize => |heap, value| heap.big(&value.into());
    IBig => |heap, value| heap.big(&value);
    f64 => |_, value| Cell::float(value);
    bool => |_, value| if value { Atom::TRUE } else { Atom::FALSE }.into();
    &str => |_, value| Atom::new(value).into();
    String => |_, value| Atom::new(&value).into();
}

impl<T: Into<Datum>> From<Vec<T>> for Datum {
    fn from(items: Vec<T>) -> Datum {
        Datum(Stored::build(|heap| {
            let items: Vec<Cell> = items.into_iter().map(|item| item.into().put(heap)).collect();
            heap.list(&items)
        }))
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static OPS: LazyLock<Ops> = LazyLock::new(Ops::default);
        let variable_names = syntax::name_variables(self.term());
        let options = WriteOptions { variable_names, ..WriteOptions::quoted() };
        f.pad(&syntax::write(self.term(), &OPS, &options))
    }
}

impl fmt::Debug for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
