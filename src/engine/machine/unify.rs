//! Unification, and the disequalities that `dif/2` leaves on variables.
//!
//! A variable with attributes is three cells: itself, a marker and a list of `dif(A, B)`. Binding
//! it is noted, and the list is checked before the next call, cut or choice point. Nothing between
//! can be observed.

use foldhash::HashSet;

use super::memory::{Memory, TrailEntry};
use crate::term::{Cell, tag};

impl Memory {
    /// Unifies two terms. After a failure, some bindings remain until backtracking.
    #[inline(always)]
    pub fn unify(&mut self, left: Cell, right: Cell) -> bool {
        let (left, right) = (self.deref(left), self.deref(right));
        self.unify_shallow(left, right).unwrap_or_else(|| self.unify_deep(left, right))
    }

    #[inline(always)]
    pub fn unify_const(&mut self, term: Cell, value: Cell) -> bool {
        let term = self.deref(term);
        if term.tag() == tag::REF {
            self.bind(term, value);
            return true;
        }
        term == value
    }

    /// Unifies two dereferenced cells, unless what they point to has to be compared.
    #[inline(always)]
    fn unify_shallow(&mut self, left: Cell, right: Cell) -> Option<bool> {
        if left == right {
            return Some(true);
        }
        // The younger of two variables is bound: it is the less likely to need trailing.
        let (var, value) = match (left.tag(), right.tag()) {
            (tag::REF, tag::REF) if left.bits() < right.bits() => (right, left),
            (tag::REF, _) => (left, right),
            (_, tag::REF) => (right, left),
            (a, b) => return (a != b || left.is_immediate()).then_some(false),
        };
        self.bind(var, value);
        Some(true)
    }

    #[inline(never)]
    fn unify_deep(&mut self, left: Cell, right: Cell) -> bool {
        // Only cyclic or much shared terms take more steps than the heap has cells.
        let mut steps = self.heap.len();
        let unified = self.unify_visiting(left, right, |_| {
            steps = steps.checked_sub(1)?;
            Some(true)
        });
        unified.unwrap_or_else(|| self.unify_cyclic(left, right))
    }

    #[cold]
    #[inline(never)]
    fn unify_cyclic(&mut self, left: Cell, right: Cell) -> bool {
        let mut seen = HashSet::default();
        self.unify_visiting(left, right, |pair| Some(seen.insert(pair))) == Some(true)
    }

    /// `visit` says whether to go into a pair of terms, or else to give up.
    #[inline(always)]
    fn unify_visiting(
        &mut self,
        mut left: Cell,
        mut right: Cell,
        mut visit: impl FnMut((Cell, Cell)) -> Option<bool>,
    ) -> Option<bool> {
        self.unifying.clear();
        loop {
            let (mut a, mut b) = (left.payload(), right.payload());
            let mut count = match left.tag() {
                _ if !visit((left, right))? => 0,
                tag::STRUCT if self.at(a) != self.at(b) => return Some(false),
                tag::STRUCT => {
                    (a, b) = (a + 1, b + 1);
                    self.at(a - 1).header_functor().arity as usize
                }
                tag::LIST => 2,
                _ if self.same_blob(left, right) => 0,
                _ => return Some(false),
            };
            loop {
                if count == 0 {
                    let Some(run) = self.unifying.pop() else { return Some(true) };
                    (a, b, count) = run;
                }
                (left, right) = (self.deref(self.at(a)), self.deref(self.at(b)));
                (a, b, count) = (a + 1, b + 1, count - 1);
                match self.unify_shallow(left, right) {
                    Some(true) => {}
                    Some(false) => return Some(false),
                    None => break,
                }
            }
            if count > 0 {
                self.unifying.push((a, b, count));
            }
        }
    }

    #[inline(never)]
    fn same_blob(&self, left: Cell, right: Cell) -> bool {
        self.heap.term(left).blob() == self.heap.term(right).blob()
    }

    /// Runs `work` and undoes its bindings. `look` first sees its result and the variables bound.
    #[inline]
    pub fn trial<T, R>(
        &mut self,
        work: impl FnOnce(&mut Memory) -> T,
        look: impl FnOnce(&Memory, T, &[TrailEntry]) -> R,
    ) -> R {
        let (trail, heap) = (self.trail.len(), self.heap.len());
        let boundary = std::mem::replace(&mut self.boundary, usize::MAX);
        let outcome = work(self);
        let seen = look(self, outcome, &self.trail[trail..]);
        self.undo(trail, heap);
        self.boundary = boundary | self.attributed;
        seen
    }

    /// Where a variable keeps its list of disequalities, if it has one.
    pub fn attributes(&self, var: usize) -> Option<usize> {
        (self.heap.cells.get(var + 1)?.tag() == tag::ATTRIBUTES).then_some(var + 2)
    }

    #[cold]
    #[inline(never)]
    pub fn wake(&mut self, var: usize) {
        if self.attributes(var).is_some() {
            self.woken.push((self.trail.len() - 1, var));
            self.alarm = 0;
        }
    }

    /// Whether the bindings made so far keep to the disequalities.
    #[inline(always)]
    pub fn is_consistent(&mut self) -> bool {
        self.woken.is_empty() || self.check_woken()
    }

    #[cold]
    #[inline(never)]
    fn check_woken(&mut self) -> bool {
        let mut woken = std::mem::take(&mut self.woken);
        // Backtracking may have undone a binding since it was noted.
        woken.retain(|&(entry, var)| self.trail.get(entry).is_some_and(|undo| undo.place == var));
        woken.sort_unstable();
        woken.dedup();
        for (_, var) in woken {
            let mut list = self.attributes(var).map_or(Cell::NIL, |place| self.at(place));
            while list.tag() == tag::LIST {
                if !self.impose(self.at(list.payload())) {
                    return false;
                }
                list = self.at(list.payload() + 1);
            }
        }
        true
    }

    /// Makes the sides of a `dif/2` goal stay different, and says whether they still can.
    ///
    /// The terms become identical only after the first binding that would unify them, so it is
    /// enough to watch the two sides of that.
    pub fn impose(&mut self, constraint: Cell) -> bool {
        let at = constraint.payload();
        let noted = self.woken.len();
        let first = self.trial(
            |memory| memory.unify(memory.at(at + 1), memory.at(at + 2)),
            |memory, unified, bound| {
                unified.then(|| bound.first().map(|undo| [undo.old, memory.at(undo.place)]))
            },
        );
        self.woken.truncate(noted);
        let Some(first) = first else { return true };
        for side in first.into_iter().flatten().filter(|side| side.tag() == tag::REF) {
            self.watch(side, constraint);
        }
        first.is_some()
    }

    fn watch(&mut self, var: Cell, constraint: Cell) {
        (self.attributed, self.boundary) = (usize::MAX, usize::MAX);
        if let Some(place) = self.attributes(var.payload()) {
            let list = self.at(place);
            if list.tag() != tag::LIST || self.at(list.payload()) != constraint {
                let longer = self.pair(constraint, list);
                self.assign(place, longer);
            }
        } else {
            let list = self.pair(constraint, Cell::NIL);
            let attributed = self.heap.var();
            self.heap.cells.extend([Cell::new(tag::ATTRIBUTES, 0), list]);
            self.bind(var, attributed);
        }
    }
}
