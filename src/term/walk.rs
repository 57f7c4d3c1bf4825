//! Walks over the whole of a term that end even when it is cyclic.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::{Atom, Cell, Compound, Term, Var};

/// A walk of this many steps is never cut short, so ordinary terms are always seen as trees.
pub(super) const TREE_STEPS: usize = 1 << 20;

/// A term that sharing gives more subterms than this is neither written whole nor evaluated.
const MOST_TREE_SIZE: usize = 100_000_000;

/// Detects that a traversal has come back to a term. It starts to remember terms only after
/// `free_steps` steps, which an ordinary term never takes.
pub(crate) struct CycleDetector<K> {
    free_steps: usize,
    seen: Option<Box<HashSet<K>>>,
}

impl<K: Hash + Eq> CycleDetector<K> {
    #[inline]
    pub(crate) fn new(free_steps: usize) -> Self {
        CycleDetector { free_steps, seen: None }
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
    /// After a million steps, and more than the heap has cells, it skips compounds that it has seen.
    #[inline]
    pub fn subterms(self) -> impl Iterator<Item = Term<'a>> {
        // Runs of arguments that are still to come. The innermost is `run`.
        let mut waiting: SmallVec<[&[Cell]; 8]> = SmallVec::new();
        let mut run = self.as_compound().map_or(&[][..], Compound::cells);
        let mut revisits = CycleDetector::new(self.cells.len().max(TREE_STEPS));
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

    /// Visits the variables in the order of [`Term::subterms`] until `visit` fails, and says whether
    /// it never did. This is several times faster than filtering those.
    #[inline]
    fn all_variables(self, mut visit: impl FnMut(Var) -> bool) -> bool {
        let (root, mut waiting) = ([self.cell()], SmallVec::<[&[Cell]; 8]>::new());
        let mut revisits = CycleDetector::new(self.cells.len().max(TREE_STEPS));
        let mut next = Some(&root[..]);
        while let Some(mut run) = next {
            while let Some(&cell) = run.split_off_first() {
                if cell.is_immediate() {
                    continue;
                }
                let term = Term::new(self.cells, cell);
                if let Some(compound) = term.as_compound() {
                    if !revisits.repeats(term.cell()) {
                        if !run.is_empty() {
                            waiting.push(run);
                        }
                        run = compound.cells();
                    }
                } else if term.as_var().is_some_and(|var| !visit(var)) {
                    return false;
                }
            }
            next = waiting.pop();
        }
        true
    }

    /// Whether the term holds no variable.
    pub fn is_ground(self) -> bool {
        self.all_variables(|_| false)
    }

    /// The variables, in order of first appearance.
    pub fn variables(self) -> IndexSet<Var, foldhash::fast::RandomState> {
        self.variable_list().into_iter().collect()
    }

    /// The same as a list. Most terms have so few that a scan beats hashing.
    pub fn variable_list(self) -> SmallVec<[Var; 16]> {
        let (mut variables, mut many) = (SmallVec::<[Var; 16]>::new(), None::<HashSet<Var>>);
        self.all_variables(|var| {
            let few = &variables[..variables.len().min(variables.inline_size())];
            let is_full = few.len() == variables.inline_size();
            if !few.contains(&var) && (!is_full || many.get_or_insert_default().insert(var)) {
                variables.push(var);
            }
            true
        });
        variables
    }

    /// Whether the term is inside itself, or holds one that is.
    pub fn is_cyclic(self) -> bool {
        self.tree_size().is_none()
    }

    /// Whether the term is cyclic, or shares so much that it is too large to walk as a tree.
    pub fn is_boundless(self) -> bool {
        self.tree_size().is_none_or(|size| size > MOST_TREE_SIZE.max(self.cells.len()))
    }

    /// The number of subterms, each as often as it occurs. `None` if there is a cycle.
    fn tree_size(self) -> Option<usize> {
        // A term that can be walked as a tree has no cycle.
        let steps = self.subterms().take(self.cells.len() + 2).count();
        if steps <= self.cells.len() + 1 {
            return Some(steps);
        }
        // A compound has no size until it is finished.
        let mut sizes: HashMap<Cell, Option<usize>> = HashMap::default();
        let mut path = vec![(self.cell(), self.args(), 1usize)];
        sizes.insert(self.cell(), None);
        loop {
            let size = match path.last_mut()?.1.next() {
                Some(arg) if arg.as_compound().is_none() => 1,
                Some(arg) if let Some(&size) = sizes.get(&arg.cell()) => size?,
                Some(arg) => {
                    sizes.insert(arg.cell(), None);
                    path.push((arg.cell(), arg.args(), 1));
                    continue;
                }
                None => {
                    let (cell, _, size) = path.pop()?;
                    sizes.insert(cell, Some(size));
                    size
                }
            };
            let Some((.., total)) = path.last_mut() else { return Some(size) };
            *total = total.saturating_add(size);
        }
    }

    /// Whether compounds nest more than `most` deep. A list or a conjunction counts once.
    pub fn is_deeper_than(self, most: usize) -> bool {
        let mut waiting = vec![(self, 0)];
        while let Some((term, depth)) = waiting.pop().filter(|&(_, depth)| depth <= most) {
            match term.matching(Atom::DOT).or(term.matching(Atom::COMMA)) {
                Some([first, rest]) => waiting.extend([(rest, depth), (first, depth + 1)]),
                None => waiting.extend(term.args().map(|arg| (arg, depth + 1))),
            }
            if waiting.is_empty() {
                return false;
            }
        }
        true
    }
}
