//! A constraint problem, stated a literal at a time.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::cover::BitSet;

/// The tuples that two or more variables may take, end to end. Values are known by number.
pub(super) struct TableConstraint {
    pub vars: SmallVec<[usize; 4]>,
    pub tuples: Vec<u32>,
}

/// A variable takes only values that its first constraint gave it.
pub(super) struct CspVariable<T> {
    pub values: IndexSet<T, RandomState>,
    /// The values that every constraint so far has a tuple for.
    pub domain: BitSet,
}

/// Variables that range over values of type `T`, and the constraints on them.
///
/// Variables are numbered from 0, and each must be in some constraint.
pub struct ConstraintNetwork<T> {
    pub(super) variables: Vec<CspVariable<T>>,
    pub(super) tables: Vec<TableConstraint>,
    pub(super) is_refuted: bool,
}

impl<T> Default for ConstraintNetwork<T> {
    fn default() -> Self {
        ConstraintNetwork { variables: Vec::new(), tables: Vec::new(), is_refuted: false }
    }
}

impl<T: Copy + Eq + Hash> ConstraintNetwork<T> {
    /// Allows distinct variables only these `count` tuples. False once there can be no model.
    pub fn constrain(&mut self, vars: &[usize], tuples: &[T], count: usize) -> bool {
        let known = vars.iter().map(|var| var + 1).fold(self.variables.len(), usize::max);
        let unused = || CspVariable { values: IndexSet::default(), domain: BitSet::default() };
        self.variables.resize_with(known, unused);
        let is_new: SmallVec<[bool; 4]> =
            vars.iter().map(|&var| self.variables[var].values.is_empty()).collect();
        let mut kept = Vec::with_capacity(tuples.len());
        'tuples: for tuple in tuples.chunks_exact(vars.len().max(1)) {
            let start = kept.len();
            for ((&var, &value), &is_new) in vars.iter().zip(tuple).zip(&is_new) {
                let CspVariable { values, domain } = &mut self.variables[var];
                let number = match is_new {
                    true => Some(values.insert_full(value).0),
                    false => values.get_index_of(&value).filter(|&at| domain.contains(at)),
                };
                let Some(number) = number else {
                    kept.truncate(start);
                    continue 'tuples;
                };
                kept.push(number as u32);
            }
        }
        for (place, &var) in vars.iter().enumerate() {
            let CspVariable { values, domain } = &mut self.variables[var];
            *domain = BitSet::empty(values.len());
            for tuple in kept.chunks_exact(vars.len()) {
                domain.insert(tuple[place] as usize);
            }
        }
        self.is_refuted |= if vars.is_empty() { count == 0 } else { kept.is_empty() };
        if vars.len() > 1 {
            kept.shrink_to_fit();
            self.tables.push(TableConstraint { vars: vars.into(), tuples: kept });
        }
        !self.is_refuted
    }

    /// The values that a variable may still take.
    pub fn domain(&self, var: usize) -> impl Iterator<Item = T> {
        let CspVariable { values, domain } = &self.variables[var];
        domain.members().map(|number| values[number])
    }
}
