//! Drops the literals of a part that its other literals imply.
//!
//! A bottom clause has a literal for each fact, so a candidate often joins a table with itself to
//! no purpose: `p(A, B), p(A, C), q(C)` is `p(A, C), q(C)`. If a substitution maps the part into
//! less of itself, that smaller *core* has the same cover, and is more often in the cache.

use smallvec::SmallVec;

use super::literal::{ShapedLiteral, ShapedLiterals};
use super::{Arg, Literal};

/// The matches tried for one part. Giving up only leaves the part larger.
const MOST_STEPS: usize = 200;

/// The core of a part in which the variables that `is_given` accepts are bound from outside.
///
/// `is_relation` marks the literals whose answers do not depend on which arguments are bound.
/// Any other is called with just the same arguments bound as before.
pub(super) fn core<'a>(
    mut literals: ShapedLiterals<'a>,
    is_given: impl Fn(u32) -> bool,
    mut is_relation: impl FnMut(&Literal) -> bool,
) -> ShapedLiterals<'a> {
    let mut steps = MOST_STEPS;
    let mut at = literals.len();
    while at > 0 && steps > 0 {
        at -= 1;
        let has_twin = |(other, twin): (usize, &ShapedLiteral<'_>)| {
            other != at && twin.template == literals[at].template
        };
        if !literals.iter().enumerate().any(has_twin) || !is_relation(&literals[at]) {
            continue;
        }
        let fresh = |literals: &[ShapedLiteral<'_>], at: usize| -> SmallVec<[bool; 8]> {
            let is_old = |var| literals[..at].iter().any(|old| old.vars().any(|its| its == var));
            literals[at].vars().map(|var| !is_given(var) && !is_old(var)).collect()
        };
        let movable = (0..literals.len())
            .map(|at| is_relation(&literals[at]) || !fresh(&literals, at).contains(&true))
            .collect();
        let image = smallvec::smallvec![0; literals.len()];
        let given = literals.iter().flat_map(|literal| literal.vars()).filter(|&var| is_given(var));
        let bindings = given.map(|var| (var, Arg::Var(var))).collect();
        let mut map =
            Homomorphism { literals: &literals, without: at, movable, bindings, image, steps };
        let found = map.extend(0);
        steps = map.steps;
        if !found {
            continue;
        }
        // An image takes the place of the first literal mapped to it, so its inputs are bound.
        let mut kept = SmallVec::<[usize; 8]>::new();
        for &target in &map.image {
            kept.extend((!kept.contains(&target)).then_some(target));
        }
        drop(map);
        let smaller: ShapedLiterals<'a> = kept.iter().map(|&at| literals[at]).collect();
        let same_call = |(new, &old): (usize, &usize)| {
            is_relation(&literals[old]) || fresh(&smaller, new) == fresh(&literals, old)
        };
        if kept.iter().enumerate().all(same_call) {
            (at, literals) = (smaller.len(), smaller);
        }
    }
    literals
}

/// A substitution from literals into all but one of them.
struct Homomorphism<'m, 'a> {
    literals: &'m [ShapedLiteral<'a>],
    without: usize,
    /// Relations and tests. A rule with outputs can only map to itself.
    movable: SmallVec<[bool; 8]>,
    bindings: SmallVec<[(u32, Arg); 64]>,
    image: SmallVec<[usize; 8]>,
    steps: usize,
}

impl Homomorphism<'_, '_> {
    /// Maps the literals from the `done`th on. The one that must move goes first, to fail soonest.
    fn extend(&mut self, done: usize) -> bool {
        let count = self.literals.len();
        if done == count {
            return true;
        }
        let (from, mark) = ((self.without + done) % count, self.bindings.len());
        for to in (0..count).map(|offset| (from + offset) % count) {
            let allowed = to != self.without
                && (to == from || self.movable[from] && self.movable[to])
                && self.literals[to].template == self.literals[from].template;
            if allowed && self.steps > 0 {
                self.steps -= 1;
                self.image[from] = to;
                if self.bind(from, to) && self.extend(done + 1) {
                    return true;
                }
                self.bindings.truncate(mark);
            }
        }
        false
    }

    fn bind(&mut self, from: usize, to: usize) -> bool {
        self.literals[from].args.iter().zip(&self.literals[to].args).all(|(&arg, &target)| {
            let Arg::Var(var) = arg else {
                return arg == target;
            };
            let known = self.bindings.iter().find(|binding| binding.0 == var).map(|pair| pair.1);
            self.bindings.extend(known.is_none().then_some((var, target)));
            known.is_none_or(|known| known == target)
        })
    }
}
