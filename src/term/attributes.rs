//! Attributed variables, as terms.
//!
//! Such a variable is three cells: itself, a marker, and `att(Name, Value, Rest)` or `[]`. Walks and
//! copies take it for a plain variable, except those in this file.

use indexmap::IndexSet;

use super::{Atom, Cell, CellMap, Heap, Stored, Term, Var, tag};

impl<'a> Term<'a> {
    /// The `att/3` chain of a variable that has attributes.
    #[inline]
    pub(crate) fn attribute_chain(self) -> Option<Term<'a>> {
        let at = self.as_var()?.number();
        let is_marked = self.cells.get(at + 1)?.tag() == tag::ATTRIBUTES;
        (is_marked && self.cells[at + 2] != Cell::NIL)
            .then(|| Term::new(self.cells, self.cells[at + 2]))
    }

    /// The name and the value in each link of an `att/3` chain, and the link itself.
    #[inline]
    pub(crate) fn attribute_links(self) -> impl Iterator<Item = (Atom, Cell, Cell)> + use<'a> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let (link, args) = (rest.cell(), rest.as_compound()?.cells());
            rest = Term::new(self.cells, args[2]);
            Some((args[0].as_atom()?, args[1], link))
        })
    }

    /// The value of one of a variable's attributes.
    #[inline]
    pub fn attribute(self, name: Atom) -> Option<Cell> {
        self.attribute_chain()?.attribute_links().find(|link| link.0 == name).map(|link| link.1)
    }

    /// Whether any variable of the term has attributes.
    pub fn has_attributes(self) -> bool {
        self.subterms().any(|term| term.attribute_chain().is_some())
    }

    /// The variables with attributes in the term, and then in those attributes.
    pub fn attributed_variables(self) -> Vec<Cell> {
        let (mut found, mut searched) = (IndexSet::<Var>::new(), 0);
        let (mut waiting, mut seen) = (vec![self], CellMap::default());
        loop {
            while let Some(term) = waiting.pop() {
                if term.attribute_chain().is_some() {
                    found.extend(term.as_var());
                } else if term.as_compound().is_some() && seen.insert(term.cell(), ()).is_none() {
                    waiting.extend(term.args().rev());
                }
            }
            let Some(var) = found.get_index(searched) else { break };
            waiting.extend(Term::new(self.cells, var.cell()).attribute_chain());
            searched += 1;
        }
        found.into_iter().map(Var::cell).collect()
    }
}

impl Heap {
    /// A new variable with this `att/3` chain.
    pub(crate) fn attributed_var(&mut self, chain: Cell) -> Cell {
        let var = self.var();
        self.cells.extend([Cell::new(tag::ATTRIBUTES, 0), chain]);
        var
    }

    /// Like [`Heap::copy`], but the new variables have copies of the attributes.
    ///
    /// It keeps all sharing, since the variables of a constraint share one term for it.
    pub fn copy_attributed(&mut self, term: Term<'_>) -> Cell {
        let mut copies = CellMap::<Cell>::default();
        // The places that still hold cells of the source.
        let mut waiting = Vec::new();
        let mut copy = |heap: &mut Heap, source: Term<'_>, waiting: &mut Vec<usize>| {
            if source.cell().is_immediate() {
                return source.cell();
            }
            *copies.entry(source.cell()).or_insert_with(|| {
                let (copy, inner) = match (source.as_compound(), source.attribute_chain()) {
                    (Some(it), _) => (heap.compound(it.name(), it.cells()), it.arity()),
                    (_, Some(chain)) => (heap.attributed_var(chain.cell()), 1),
                    _ => (heap.copy(source), 0),
                };
                waiting.extend((heap.len() - inner..heap.len()).rev());
                copy
            })
        };
        let root = copy(self, term, &mut waiting);
        while let Some(place) = waiting.pop() {
            let source = Term::new(term.cells, self.cells[place]);
            self.cells[place] = copy(self, source, &mut waiting);
        }
        root
    }
}

impl Stored {
    /// Copies a term with its attributes, which only [`Heap::put`] gives back.
    pub(crate) fn attributed(term: Term<'_>) -> Stored {
        let mut heap = Heap::default();
        let root = heap.copy_attributed(term);
        Stored { cells: heap.cells.into(), root }
    }
}
