//! The literals that a search has met, each under a number.

use std::cell::RefCell;
use std::ops::Index;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::RuleProblem;
use crate::cover::{Clause, Literal, connected};
use crate::term::{Atom, Functor, Value};

/// The number of a literal in its pool.
pub type LiteralId = u32;

/// A clause: its head, then its body.
pub type PooledClause = SmallVec<[LiteralId; 8]>;

/// The variables that a literal needs and those that it binds. The head binds its inputs.
#[derive(Default, Clone, PartialEq, Eq, Hash)]
pub struct InOutVars {
    pub inputs: SmallVec<[u32; 4]>,
    pub outputs: SmallVec<[u32; 4]>,
}

/// A literal, with what a refinement operator knows of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PooledLiteral {
    pub literal: Literal,
    pub roles: InOutVars,
    /// The types of its variables, if it came from a mode.
    pub kinds: SmallVec<[(u32, Value); 4]>,
    /// Whether its constants are still to come from lazy evaluation.
    pub awaits: bool,
    /// Whether it is a cut, or has side effects that the modes gave no warning of.
    pub is_impure: bool,
}

impl PooledLiteral {
    /// A literal of which nothing else is known.
    pub fn bare(literal: Literal) -> PooledLiteral {
        PooledLiteral {
            literal,
            roles: InOutVars::default(),
            kinds: SmallVec::new(),
            awaits: false,
            is_impure: false,
        }
    }

    pub fn is_equality(&self) -> bool {
        self.literal.template.predicate == Functor::new(Atom::EQUALS, 2)
    }
}

/// Literals never move, so they can be borrowed while more are added.
#[derive(Default)]
pub struct LiteralInterner {
    literals: boxcar::Vec<PooledLiteral>,
    ids: RefCell<HashMap<PooledLiteral, LiteralId>>,
    counts_equalities: bool,
}

impl Index<LiteralId> for LiteralInterner {
    type Output = PooledLiteral;

    #[inline]
    fn index(&self, id: LiteralId) -> &PooledLiteral {
        &self.literals[id as usize]
    }
}

impl LiteralInterner {
    pub fn new(counts_equalities: bool) -> LiteralInterner {
        LiteralInterner { counts_equalities, ..LiteralInterner::default() }
    }

    pub fn add(&self, pooled: PooledLiteral) -> LiteralId {
        let mut ids = self.ids.borrow_mut();
        *ids.entry(pooled)
            .or_insert_with_key(|pooled| self.literals.push(pooled.clone()) as LiteralId)
    }

    /// Adds the literals of a clause, which are distinct, and gives their numbers.
    pub fn add_clause(
        &self,
        problem: &RuleProblem<'_>,
        clause: &Clause,
        roles: &[InOutVars],
    ) -> Vec<LiteralId> {
        let add = |(literal, roles): (&Literal, &InOutVars)| {
            let awaits = problem.bias.traits.lazy.contains(&literal.template.predicate);
            let pooled = PooledLiteral {
                roles: roles.clone(),
                awaits,
                ..PooledLiteral::bare(literal.clone())
            };
            self.literals.push(pooled) as LiteralId
        };
        clause.literals.iter().zip(roles).map(add).collect()
    }

    pub fn literals(&self, clause: &[LiteralId]) -> SmallVec<[&Literal; 8]> {
        clause.iter().map(|&id| &self[id].literal).collect()
    }

    pub fn clause(&self, clause: &[LiteralId]) -> Clause {
        Clause { literals: clause.iter().map(|&id| self[id].literal.clone()).collect() }
    }

    /// The head and the body literals, of which `=` may not count.
    #[inline]
    pub fn length(&self, clause: &[LiteralId]) -> usize {
        1 + clause[1..]
            .iter()
            .filter(|&&id| self.counts_equalities || !self[id].is_equality())
            .count()
    }

    /// The head, and the literals that can affect the values of the next one's variables.
    pub fn bearing_on(&self, clause: &[LiteralId], next: LiteralId) -> PooledClause {
        let of_head: SmallVec<[u32; 4]> = self[clause[0]].literal.vars().collect();
        let groups = connected(&with(clause, next)[1..], |id| self[id].literal.vars(), &of_head);
        let group = groups.into_iter().find(|group| group.contains(&next)).unwrap_or_default();
        clause[..1].iter().chain(&group[..group.len() - 1]).copied().collect()
    }

    /// Whether one of these literals binds a variable.
    #[inline]
    pub fn binds(&self, clause: &[LiteralId], var: u32) -> bool {
        clause.iter().any(|&id| self[id].roles.outputs.contains(&var))
    }

    /// Whether these literals bind every input of another. The head's inputs are its outputs.
    #[inline]
    pub fn feeds(&self, clause: &[LiteralId], next: LiteralId) -> bool {
        self[next].roles.inputs.iter().all(|&var| self.binds(clause, var))
    }
}

/// A clause with one more literal.
#[inline]
pub fn with(clause: &[LiteralId], next: LiteralId) -> PooledClause {
    let mut longer = PooledClause::from_slice(clause);
    longer.push(next);
    longer
}
