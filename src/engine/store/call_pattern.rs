//! Keys that span several arguments, and the terms inside them.
//!
//! A call such as `memo(3, 7, X)` or `seen(board(1, 0, 2))` selects few clauses only when all its
//! bound parts are hashed together.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::key_of;
use crate::term::{Cell, Term, tag};

/// The places of a call that a pattern can mark as unbound.
const MARKED: usize = 63;
/// The places that a key covers when none past those is unbound.
const COVERED: usize = 256;

/// Which places of a call are unbound, a bit for each, counted breadth first.
///
/// The top bit says that the key ends with the places that can be marked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CallPattern(u64);

/// Visits the first terms, breadth first. `enter` says whether to go inside one, or gives up.
#[inline]
fn walk<'a>(
    args: impl Iterator<Item = Term<'a>>,
    count: usize,
    mut enter: impl FnMut(usize, Term<'a>) -> Option<bool>,
) -> Option<()> {
    let (mut terms, mut place) = (SmallVec::<[Term<'a>; 16]>::from_iter(args.take(count)), 0);
    while let Some(&term) = terms.get(place) {
        if enter(place, term)? {
            terms.extend(term.args().take(count - terms.len()));
        }
        place += 1;
    }
    Some(())
}

impl CallPattern {
    /// The pattern of a call, if more of it is bound than the principal functor of one argument.
    pub fn of<'a>(args: impl Iterator<Item = Term<'a>>) -> Option<CallPattern> {
        let (mut unbound, mut bound) = (0, 0);
        walk(args, COVERED, |place, term| {
            match term.as_var() {
                Some(_) => unbound |= 1 << place.min(MARKED),
                None => bound += 1,
            }
            Some(true)
        });
        (bound > 1).then_some(CallPattern(unbound))
    }

    /// A hash of what these arguments have in the bound places, unless one holds a variable.
    ///
    /// It is the same for a call of this pattern and for any head that unifies with it.
    pub fn key<'a>(self, args: impl Iterator<Item = Term<'a>>) -> Option<Cell> {
        let mut hasher = FixedState::default().build_hasher();
        walk(args, if self.0 >> MARKED == 0 { COVERED } else { MARKED }, |place, term| {
            let is_bound = place >= MARKED || self.0 >> place & 1 == 0;
            if is_bound {
                key_of(term)?.hash(&mut hasher);
            }
            Some(is_bound)
        })?;
        Some(Cell::new(tag::BLOB, hasher.finish() as usize))
    }
}
