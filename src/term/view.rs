//! Reading terms without seeing tags.

use dashu_int::{IBig, Sign, UBig};

use super::cell::tag;
use super::{Atom, Cell, Functor};

/// A dereferenced cell, with the cells that it points into.
///
/// Terms compare in the standard order, so `==` is Prolog's `==/2` for terms of one heap.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub(super) cells: &'a [Cell],
    cell: Cell,
}

/// What a term is.
#[derive(Clone, Copy)]
pub enum View<'a> {
    /// An unbound variable.
    Var(Var),
    /// An atom, `[]` included.
    Atom(Atom),
    /// An integer that fits 64 bits.
    Int(i64),
    /// An integer that does not.
    Big(BigInt<'a>),
    /// A float.
    Float(f64),
    /// A string.
    String(&'a str),
    /// A term with arguments, list cells included.
    Compound(Compound<'a>),
}

/// A variable's identity within its heap. Older variables are smaller.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Var(usize);

impl Var {
    /// A number that no other variable of the heap has.
    #[inline]
    pub fn number(self) -> usize {
        self.0
    }

    /// The variable as a term of its heap.
    #[inline]
    pub fn cell(self) -> Cell {
        Cell::new(tag::REF, self.0)
    }
}

/// An integer wider than 64 bits.
#[derive(Clone, Copy)]
pub struct BigInt<'a>(&'a [u8]);

impl BigInt<'_> {
    /// The integer.
    pub fn get(self) -> IBig {
        let (sign, digits) = self.0.split_at(size_of::<Cell>());
        let sign = if sign == [0; size_of::<Cell>()] { Sign::Positive } else { Sign::Negative };
        IBig::from_parts(sign, UBig::from_words(bytemuck::cast_slice(digits)))
    }
}

/// A name with one or more arguments.
#[derive(Clone, Copy)]
pub struct Compound<'a> {
    heap: &'a [Cell],
    name: Atom,
    args: &'a [Cell],
}

impl<'a> Compound<'a> {
    /// The name.
    #[inline]
    pub fn name(self) -> Atom {
        self.name
    }

    /// The number of arguments.
    #[inline]
    pub fn arity(self) -> usize {
        self.args.len()
    }

    /// The name and arity.
    #[inline(always)]
    pub fn functor(self) -> Functor {
        Functor::new(self.name, self.arity())
    }

    /// The argument at `index`, counted from 0.
    #[inline]
    pub fn arg(self, index: usize) -> Term<'a> {
        Term::new(self.heap, self.args[index])
    }

    /// The arguments.
    #[inline]
    pub fn args(self) -> impl DoubleEndedIterator<Item = Term<'a>> + ExactSizeIterator + Clone {
        self.args.iter().map(move |&cell| Term::new(self.heap, cell))
    }

    /// The arguments' cells, not dereferenced.
    #[inline]
    pub fn cells(self) -> &'a [Cell] {
        self.args
    }
}

impl<'a> Term<'a> {
    #[inline(always)]
    pub(super) fn new(cells: &'a [Cell], mut cell: Cell) -> Term<'a> {
        while cell.tag() == tag::REF && cells[cell.payload()] != cell {
            cell = cells[cell.payload()];
        }
        Term { cells, cell }
    }

    /// The dereferenced cell.
    #[inline]
    pub fn cell(self) -> Cell {
        self.cell
    }

    /// Decodes the term.
    #[inline(always)]
    pub fn view(self) -> View<'a> {
        let at = self.cell.payload();
        match self.cell.tag() {
            tag::REF => View::Var(Var(at)),
            _ if let Some(compound) = self.as_compound() => View::Compound(compound),
            tag::ATOM => View::Atom(Atom::from_index(at as u32)),
            tag::INT => View::Int(self.cell.signed_payload()),
            tag::BIG | tag::STRING => self.blob_view(),
            _ => View::Float(self.cell.as_float().expect("a header is not a term")),
        }
    }

    fn blob_view(self) -> View<'a> {
        let bytes = self.blob();
        if self.cell.tag() == tag::STRING {
            return View::String(str::from_utf8(bytes).expect("strings are built from `str`"));
        }
        bytes
            .try_into()
            .map_or(View::Big(BigInt(bytes)), |word| View::Int(i64::from_le_bytes(word)))
    }

    /// The bytes of the string that this term is, without the cost of checking them.
    #[inline]
    pub(crate) fn string_bytes(self) -> Option<&'a [u8]> {
        (self.cell.tag() == tag::STRING).then(|| self.blob())
    }

    pub(crate) fn blob(self) -> &'a [u8] {
        let at = self.cell.payload();
        &bytemuck::cast_slice(&self.cells[at + 1..])[..self.cells[at].payload()]
    }

    /// The variable that this term is.
    #[inline]
    pub fn as_var(self) -> Option<Var> {
        (self.cell.tag() == tag::REF).then(|| Var(self.cell.payload()))
    }

    /// The atom that this term is.
    #[inline]
    pub fn as_atom(self) -> Option<Atom> {
        self.cell.as_atom()
    }

    /// The integer that this term is, if it fits 64 bits.
    #[inline]
    pub fn as_int(self) -> Option<i64> {
        match self.cell.tag() {
            tag::BIG if let View::Int(value) = self.blob_view() => Some(value),
            _ => self.cell.as_small_int(),
        }
    }

    /// The compound that this term is.
    #[inline(always)]
    pub fn as_compound(self) -> Option<Compound<'a>> {
        let at = self.cell.payload();
        let (functor, first) = match self.cell.tag() {
            tag::STRUCT => (self.cells[at].header_functor(), at + 1),
            tag::LIST => (Functor::CONS, at),
            _ => return None,
        };
        let args = &self.cells[first..first + functor.arity as usize];
        Some(Compound { heap: self.cells, name: functor.name, args })
    }

    /// The name and arity of an atom or a compound.
    #[inline(always)]
    pub fn functor(self) -> Option<Functor> {
        match self.cell.tag() {
            tag::STRUCT => Some(self.cells[self.cell.payload()].header_functor()),
            tag::LIST => Some(Functor::CONS),
            _ => self.as_atom().map(|name| Functor::new(name, 0)),
        }
    }

    /// The arguments of a compound; nothing for any other term.
    #[inline]
    pub fn args(self) -> impl DoubleEndedIterator<Item = Term<'a>> + ExactSizeIterator + Clone {
        let none = Compound { heap: self.cells, name: Atom::NIL, args: &[] };
        self.as_compound().unwrap_or(none).args()
    }

    /// The arguments, if this term is `name` with `N` of them.
    #[inline(always)]
    pub fn matching<const N: usize>(self, name: Atom) -> Option<[Term<'a>; N]> {
        let compound = self.as_compound().filter(|c| c.name == name && c.arity() == N)?;
        let mut args = [self; N];
        for (arg, &cell) in args.iter_mut().zip(compound.args) {
            *arg = Term::new(self.cells, cell);
        }
        Some(args)
    }

    /// The left arguments down a right-nested chain of `name/2`, and the term that ends it.
    ///
    /// A cyclic chain is cut short, and then ends in a `name/2`.
    pub fn chain(self, name: Atom) -> (Vec<Term<'a>>, Term<'a>) {
        let mut items = Vec::new();
        let (_, end) = self.follow(name, |item| items.push(Term::new(self.cells, item)));
        (items, end)
    }

    /// The number of list cells that the term starts with, and what follows them.
    #[inline]
    pub fn skip_list(self) -> (usize, Term<'a>) {
        self.follow(Atom::DOT, |_| {})
    }

    #[inline(always)]
    fn follow(mut self, name: Atom, mut visit: impl FnMut(Cell)) -> (usize, Term<'a>) {
        let (mut length, mut landmark) = (0usize, self.cell);
        while let Some(link) = self.as_compound().filter(|c| c.name == name && c.arity() == 2) {
            visit(link.args[0]);
            (self, length) = (link.arg(1), length + 1);
            // Brent's cycle detection.
            if self.cell == landmark {
                break;
            }
            if length & (length - 1) == 0 {
                landmark = self.cell;
            }
        }
        (length, self)
    }

    /// Its name and arity, to match on. A term that has none gives `("", 0)`.
    pub fn name_and_arity(self) -> (&'static str, u32) {
        self.functor().map_or(("", 0), |it| (it.name.as_str(), it.arity))
    }

    /// The cells of its arguments, which do not borrow the heap.
    pub fn arg_cells(self) -> Vec<Cell> {
        self.args().map(Term::cell).collect()
    }

    /// The items of a list, or else the term alone.
    pub fn one_or_many(self) -> Vec<Term<'a>> {
        self.as_list().unwrap_or_else(|| vec![self])
    }

    /// The elements of a proper list.
    pub fn as_list(self) -> Option<Vec<Term<'a>>> {
        let (items, end) = self.chain(Atom::DOT);
        (end.cell == Cell::NIL).then_some(items)
    }

    /// The goals of `(a, b, ...)`; the term itself if it is no conjunction.
    pub fn conjuncts(self) -> Vec<Term<'a>> {
        let (mut goals, last) = self.chain(Atom::COMMA);
        goals.push(last);
        goals
    }
}
