//! Walks over the whole of a term that end even when it is cyclic.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::{Cell, Compound, Term, Var};

/// A walk of this many steps is never cut short, so ordinary terms are always seen as trees.
pub(super) const TREE_STEPS: usize = 1 << 20;

/// Notices when a walk comes back to a place. It only counts steps until there have been more
/// than the heap has cells, which takes a cycle or much sharing.
pub(crate) struct Revisits<K> {
    free_steps: usize,
    seen: Option<Box<HashSet<K>>>,
}

impl<K: Hash + Eq> Revisits<K> {
    #[inline]
    pub(crate) fn new(free_steps: usize) -> Self {
        Revisits { free_steps, seen: None }
    }

    #[inline]
    pub(crate) fn repeats(&mut self, place: K) -> bool {
        if self.free_steps > 0 {
            self.free_steps -= 1;
            return false;
        }
        self.remember(place)
    }

    #[cold]
    fn remember(&mut self, place: K) -> bool {
        !self.seen.get_or_insert_default().insert(place)
    }
}

impl<'a> Term<'a> {
    /// This term and all inside it, from left to right, outermost first.
    ///
    /// A walk that has outrun the size of the heap, and a million steps, skips what it has seen.
    pub fn subterms(self) -> impl Iterator<Item = Term<'a>> {
        // Runs of arguments that are still to come. The innermost is `run`.
        let mut waiting: SmallVec<[&[Cell]; 8]> = SmallVec::new();
        let mut run = self.as_compound().map_or(&[][..], Compound::cells);
        let mut revisits = Revisits::new(self.cells.len().max(TREE_STEPS));
        std::iter::once(self).chain(std::iter::from_fn(move || {
            if run.is_empty() {
                run = waiting.pop()?;
            }
            let term = Term::new(self.cells, *run.split_off_first()?);
            if let Some(compound) = term.as_compound()
                && !revisits.repeats(term.cell())
            {
                if !run.is_empty() {
                    waiting.push(run);
                }
                run = compound.cells();
            }
            Some(term)
        }))
    }

    /// Whether the term holds no variable.
    pub fn is_ground(self) -> bool {
        self.subterms().all(|term| term.as_var().is_none())
    }

    /// The variables, in order of first appearance.
    pub fn variables(self) -> IndexSet<Var, foldhash::fast::RandomState> {
        self.subterms().filter_map(Term::as_var).collect()
    }

    /// Whether the term is inside itself, or holds one that is.
    pub fn is_cyclic(self) -> bool {
        // A term that can be walked as a tree has no cycle.
        if self.subterms().nth(self.cells.len()).is_none() {
            return false;
        }
        let mut finished: HashMap<Cell, bool> = HashMap::default();
        let mut path = vec![(self.cell(), self.args())];
        finished.insert(self.cell(), false);
        while let Some((cell, args)) = path.last_mut() {
            match args.find(|arg| arg.as_compound().is_some()) {
                Some(arg) => match finished.get(&arg.cell()) {
                    Some(false) => return true,
                    Some(true) => {}
                    None => {
                        finished.insert(arg.cell(), false);
                        path.push((arg.cell(), arg.args()));
                    }
                },
                None => {
                    finished.insert(*cell, true);
                    path.pop();
                }
            }
        }
        false
    }
}
