//! The values left to each variable, kept arc consistent, with a trail to undo changes.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use super::network::{ConstraintNetwork, TableConstraint};
use crate::cover::bits::{self, Bits, WORD};

/// A table on two variables becomes bit matrices, unless they take more words a tuple than this.
const SPARSEST: usize = 4;

/// For each value of one variable, a row of the values that `to` may then take.
struct BinaryArc {
    to: usize,
    rows: Vec<u64>,
}

/// What never changes during a search.
struct ConstraintGraph<'n> {
    arcs: Vec<SmallVec<[BinaryArc; 4]>>,
    /// For each variable, the tables on it that are not matrices.
    tables: Vec<Vec<&'n TableConstraint>>,
}

struct DomainBits {
    /// Where each variable's words begin, and where the last one's end.
    starts: Vec<usize>,
    words: Vec<u64>,
    trail: Vec<(usize, u64)>,
    /// The variables whose domains have shrunk, and whose constraints must be revised.
    changed: VecDeque<usize>,
    is_changed: Vec<bool>,
    checks: usize,
}

pub(super) struct Domains<'n> {
    constraints: ConstraintGraph<'n>,
    sets: DomainBits,
    /// For each variable, those that share a constraint with it.
    pub neighbours: Vec<Vec<usize>>,
    supported: Vec<u64>,
}

impl<'n> Domains<'n> {
    /// The domains of a network, not yet propagated.
    pub fn new<T>(network: &'n ConstraintNetwork<T>) -> Domains<'n> {
        let (variables, count) = (&network.variables, network.variables.len());
        let (mut starts, mut words) = (vec![0], Vec::new());
        for variable in variables {
            words.extend(variable.domain.words());
            starts.push(words.len());
        }
        let arcs = (0..count).map(|_| SmallVec::new()).collect();
        let mut constraints = ConstraintGraph { arcs, tables: vec![Vec::new(); count] };
        let mut neighbours = vec![Vec::new(); count];
        for table in &network.tables {
            let size = |place: usize| variables[table.vars[place]].values.len();
            let matrix_words = size(0) * size(1).div_ceil(WORD) + size(1) * size(0).div_ceil(WORD);
            let is_matrix = table.vars.len() == 2 && matrix_words <= SPARSEST * table.tuples.len();
            for (place, &var) in table.vars.iter().enumerate() {
                neighbours[var].extend(table.vars.iter().filter(|&&other| other != var));
                if is_matrix {
                    constraints.add_arc(table, place, [size(place), size(1 - place)]);
                } else {
                    constraints.tables[var].push(table);
                }
            }
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        let (supported, changed) = (vec![0; words.len()], (0..count).collect());
        let sets = DomainBits {
            starts,
            words,
            trail: Vec::new(),
            changed,
            is_changed: vec![true; count],
            checks: 0,
        };
        Domains { constraints, sets, neighbours, supported }
    }

    #[inline]
    pub fn of(&self, var: usize) -> &[u64] {
        &self.sets.words[self.sets.span(var)]
    }

    #[inline]
    pub fn size(&self, var: usize) -> usize {
        self.of(var).iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The times that a value has been checked against a constraint.
    pub fn checks(&self) -> usize {
        self.sets.checks
    }

    /// A point that [`Domains::undo`] can return to.
    pub fn mark(&self) -> usize {
        self.sets.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        let DomainBits { words, trail, changed, is_changed, .. } = &mut self.sets;
        trail.drain(mark..).rev().for_each(|(at, word)| words[at] = word);
        changed.drain(..).for_each(|var| is_changed[var] = false);
    }

    /// Keeps the values of a variable that are in `allowed`. False if none is left.
    pub fn narrow(&mut self, var: usize, allowed: &[u64]) -> bool {
        self.sets.narrow(var, allowed)
    }

    /// Leaves a variable one value, and propagates. False if some domain is then empty.
    pub fn assign(&mut self, var: usize, value: usize) -> bool {
        let only = &mut self.supported[self.sets.span(var)];
        only.fill(0);
        Bits::of_words_mut(only).insert(value);
        self.sets.narrow(var, only) && self.propagate()
    }

    /// Removes values that some constraint has no tuple for. False if some domain is then empty.
    pub fn propagate(&mut self) -> bool {
        let Domains { constraints, sets, supported, .. } = self;
        while let Some(var) = sets.changed.pop_front() {
            sets.is_changed[var] = false;
            if !constraints.arcs[var].iter().all(|arc| sets.revise_arc(var, arc, supported))
                || !constraints.tables[var].iter().all(|table| sets.revise_table(table, supported))
            {
                return false;
            }
        }
        true
    }
}

impl ConstraintGraph<'_> {
    /// Adds the arc from one place of a binary table. Arcs between the same variables merge.
    fn add_arc(&mut self, table: &TableConstraint, from: usize, sizes: [usize; 2]) {
        let width = sizes[1].div_ceil(WORD);
        let mut rows = vec![0; sizes[0] * width];
        for tuple in table.tuples.chunks_exact(2) {
            Bits::of_words_mut(&mut rows[tuple[from] as usize * width..])
                .insert(tuple[1 - from] as usize);
        }
        let (arcs, to) = (&mut self.arcs[table.vars[from]], table.vars[1 - from]);
        match arcs.iter_mut().find(|arc| arc.to == to) {
            Some(arc) => Bits::of_words_mut(&mut arc.rows).intersect(Bits::of_words(&rows)),
            None => arcs.push(BinaryArc { to, rows }),
        }
    }
}

impl DomainBits {
    #[inline]
    fn span(&self, var: usize) -> Range<usize> {
        self.starts[var]..self.starts[var + 1]
    }

    #[inline]
    fn narrow(&mut self, var: usize, allowed: &[u64]) -> bool {
        let mut left = 0;
        for (at, allowed) in self.span(var).zip(allowed) {
            let word = self.words[at];
            left |= word & allowed;
            if word & !allowed != 0 {
                self.trail.push((at, word));
                self.words[at] &= allowed;
                if !std::mem::replace(&mut self.is_changed[var], true) {
                    self.changed.push_back(var);
                }
            }
        }
        left != 0
    }

    #[inline]
    fn revise_arc(&mut self, from: usize, arc: &BinaryArc, supported: &mut [u64]) -> bool {
        let (source, target) = (&self.words[self.span(from)], self.span(arc.to));
        if let ([source], [_]) = (source, &self.words[target.clone()]) {
            self.checks += source.count_ones() as usize;
            let union = bits::ones(*source).fold(0, |union, value| union | arc.rows[value]);
            return self.narrow(arc.to, &[union]);
        }
        let union = &mut supported[target];
        union.fill(0);
        for value in Bits::of_words(source).members() {
            self.checks += 1;
            let row = &arc.rows[value * union.len()..];
            union.iter_mut().zip(row).for_each(|(word, row)| *word |= row);
        }
        self.narrow(arc.to, union)
    }

    fn revise_table(&mut self, table: &TableConstraint, supported: &mut [u64]) -> bool {
        table.vars.iter().for_each(|&var| supported[self.span(var)].fill(0));
        let firsts: SmallVec<[usize; 4]> =
            table.vars.iter().map(|&var| self.starts[var] * WORD).collect();
        self.checks += table.tuples.len();
        for tuple in table.tuples.chunks_exact(firsts.len()) {
            let members = || firsts.iter().zip(tuple).map(|(first, &value)| first + value as usize);
            if members().all(|member| Bits::of_words(&self.words).contains(member)) {
                members().for_each(|member| Bits::of_words_mut(supported).insert(member));
            }
        }
        table.vars.iter().all(|&var| self.narrow(var, &supported[self.span(var)]))
    }
}
