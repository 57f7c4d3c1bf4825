//! Unification.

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
}
