//! A growing array of cells, and the constructors of terms on it.

use dashu_int::{IBig, Sign};

use super::cell::tag;
use super::{Atom, Cell, Functor, Stored, Term, Value};

/// Where terms are built.
#[derive(Clone, Default)]
pub struct Heap {
    pub(crate) cells: Vec<Cell>,
}

impl Heap {
    /// The number of cells in use.
    #[inline]
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Forgets everything built since the heap had this length.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.cells.truncate(len);
    }

    /// Reads a term that was built on this heap.
    #[inline]
    pub fn term(&self, cell: Cell) -> Term<'_> {
        Term::new(&self.cells, cell)
    }

    /// A new variable.
    #[inline]
    pub fn var(&mut self) -> Cell {
        let cell = Cell::new(tag::REF, self.len());
        self.cells.push(cell);
        cell
    }

    /// An integer.
    #[inline]
    pub fn int(&mut self, value: i64) -> Cell {
        Cell::small_int(value).unwrap_or_else(|| self.blob(tag::BIG, &value.to_le_bytes()))
    }

    /// An integer of any size.
    pub fn big(&mut self, value: &IBig) -> Cell {
        if let Ok(narrow) = i64::try_from(value) {
            return self.int(narrow);
        }
        let (start, (sign, digits)) = (self.len(), value.as_sign_words());
        self.cells.push(Cell::new(tag::BLOB, size_of::<Cell>() + size_of_val(digits)));
        self.cells.push(Cell::from_bits((sign == Sign::Negative).into()));
        self.cells.extend_from_slice(bytemuck::cast_slice(digits));
        Cell::new(tag::BIG, start)
    }

    /// A string.
    pub fn string(&mut self, text: &str) -> Cell {
        self.blob(tag::STRING, text.as_bytes())
    }

    pub(super) fn blob(&mut self, tag: u16, bytes: &[u8]) -> Cell {
        let start = self.len();
        let header = Cell::new(tag::BLOB, bytes.len());
        self.cells.push(header);
        self.cells.resize(start + 1 + header.blob_cells(), bytemuck::Zeroable::zeroed());
        bytemuck::cast_slice_mut(&mut self.cells[start + 1..])[..bytes.len()]
            .copy_from_slice(bytes);
        Cell::new(tag, start)
    }

    /// `name(args...)`, or the atom when there are no arguments.
    ///
    /// The caller keeps to [`Functor::MAX_ARITY`].
    #[inline(always)]
    pub fn compound(&mut self, name: Atom, args: &[Cell]) -> Cell {
        assert!(args.len() <= Functor::MAX_ARITY);
        if args.is_empty() {
            return Cell::atom(name);
        }
        let cell = self.start_compound(Functor::new(name, args.len()));
        args.iter().for_each(|&arg| self.cells.push(arg));
        cell
    }

    /// The most general term with this functor.
    #[inline]
    pub fn skeleton(&mut self, functor: Functor) -> Cell {
        if functor.arity == 0 {
            return functor.name.into();
        }
        let cell = self.start_compound(functor);
        let first = self.len();
        self.cells
            .extend((first..first + functor.arity as usize).map(|at| Cell::new(tag::REF, at)));
        cell
    }

    /// Adds the header of a compound, if it needs one. Its arguments must follow.
    #[inline(always)]
    fn start_compound(&mut self, functor: Functor) -> Cell {
        if functor == Functor::CONS {
            return Cell::new(tag::LIST, self.len());
        }
        self.cells.push(Cell::header(functor));
        Cell::new(tag::STRUCT, self.len() - 1)
    }

    /// The predicate indicator `name/arity`.
    pub fn indicator(&mut self, functor: Functor) -> Cell {
        self.compound(Atom::SLASH, &[functor.name.into(), Cell::word(functor.arity as usize)])
    }

    /// A proper list.
    #[inline]
    pub fn list(&mut self, items: &[Cell]) -> Cell {
        self.list_with_tail(items, Cell::NIL)
    }

    /// The list of the terms that `build` makes of some items.
    pub fn list_of<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut build: impl FnMut(&mut Heap, T) -> Cell,
    ) -> Cell {
        let items: Vec<Cell> = items.into_iter().map(|item| build(self, item)).collect();
        self.list(&items)
    }

    /// `[items...|tail]`.
    #[inline]
    pub fn list_with_tail(&mut self, items: &[Cell], tail: Cell) -> Cell {
        items.iter().rfold(tail, |tail, &head| self.compound(Atom::DOT, &[head, tail]))
    }

    /// `(goals, ...)`, or `true` when there are none.
    pub fn conjunction(&mut self, goals: &[Cell]) -> Cell {
        let goals = goals.iter().copied().rev();
        let nested = goals.reduce(|rest, goal| self.compound(Atom::COMMA, &[goal, rest]));
        nested.unwrap_or(Cell::atom(Atom::TRUE))
    }

    /// A copy of a stored term, with new variables.
    #[inline]
    pub fn put(&mut self, stored: &Stored) -> Cell {
        self.append(&stored.cells, stored.root)
    }

    /// Appends the cells of another heap, and gives what `root` has become.
    #[inline]
    pub(crate) fn append(&mut self, cells: &[Cell], root: Cell) -> Cell {
        let offset = self.len();
        let mut raw = 0;
        self.cells.extend(cells.iter().map(|&cell| {
            if raw > 0 {
                raw -= 1;
                return cell;
            }
            if cell.tag() == tag::BLOB {
                raw = cell.blob_cells();
            }
            cell.moved(offset)
        }));
        root.moved(offset)
    }

    /// The ground term that `value` stands for.
    #[inline]
    pub fn value(&mut self, value: Value) -> Cell {
        match value.immediate() {
            Some(cell) => cell,
            None => self.put(value.pooled()),
        }
    }
}
