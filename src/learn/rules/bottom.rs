//! A bottom clause, and which of its literals can follow which.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use indexmap::map::Entry;
use smallvec::SmallVec;

use crate::cover::{Clause, Literal};
use crate::learn::InOutVars;

/// The position of the head among the literals.
pub const HEAD: u32 = 0;

struct GatheredLiteral {
    roles: InOutVars,
    /// When it was made, among all literals, repeats included.
    made: usize,
    /// The last round that gave it.
    round: usize,
}

/// Gathers literals. Of identical ones only the oldest stays, with its own roles.
#[derive(Default)]
pub struct BottomBuilder {
    literals: IndexMap<Literal, GatheredLiteral, RandomState>,
    /// For each variable, the last literal to take it as input, and at which of its inputs.
    last_taken: Vec<Option<(usize, usize)>>,
    made: usize,
    round: usize,
}

impl BottomBuilder {
    /// Begins the answers of one mode in one layer, among which a repeat is not even made.
    pub fn start_round(&mut self) {
        self.round += 1;
    }

    pub fn add(&mut self, literal: Literal, roles: InOutVars) {
        let entry = self.literals.entry(literal);
        if matches!(&entry, Entry::Occupied(old) if old.get().round == self.round) {
            return;
        }
        for (position, &var) in roles.inputs.iter().enumerate() {
            self.last_taken.resize(self.last_taken.len().max(var as usize + 1), None);
            self.last_taken[var as usize] = Some((self.made, position));
        }
        entry.or_insert(GatheredLiteral { roles, made: self.made, round: 0 }).round = self.round;
        self.made += 1;
    }

    /// The body literals, or only those without inputs, in Aleph's scan order.
    ///
    /// That list has each literal moved to its front whenever a later one takes its output.
    fn scan_order(&self, of_all: bool) -> Vec<u32> {
        let links = (0..).zip(self.literals.values()).skip(1);
        let mut free: Vec<(u32, &GatheredLiteral)> =
            links.filter(|(_, link)| of_all || link.roles.inputs.is_empty()).collect();
        free.sort_by_cached_key(|&(at, link)| {
            let takings = link
                .roles
                .outputs
                .iter()
                .filter_map(|&var| self.last_taken.get(var as usize).copied().flatten());
            std::cmp::Reverse(
                takings.filter(|&(taker, _)| taker > link.made).max().map(|taking| (taking, at)),
            )
        });
        free.into_iter().map(|(at, _)| at).collect()
    }

    pub fn finish(self, vars: usize, scans_all: bool) -> BottomClause {
        let (scan, repeats) = (self.scan_order(scans_all), self.made - self.literals.len());
        let literals = self.literals.into_iter().map(|(literal, link)| (literal, link.roles));
        BottomClause { repeats, ..BottomClause::new(literals, scan, vars) }
    }
}

/// The most specific clause for a seed.
#[derive(Clone)]
pub struct BottomClause {
    pub clause: Clause,
    /// The roles of each literal.
    pub roles: Vec<InOutVars>,
    /// For each variable, the body literals that take it as input, oldest first.
    takers: Vec<SmallVec<[u32; 4]>>,
    /// Body literals in scan order: at least those without inputs.
    pub scan: Vec<u32>,
    /// The literals that saturation made again, and dropped.
    pub repeats: usize,
}

impl BottomClause {
    pub fn new(
        literals: impl Iterator<Item = (Literal, InOutVars)>,
        scan: Vec<u32>,
        vars: usize,
    ) -> BottomClause {
        let (literals, roles): (Vec<Literal>, Vec<InOutVars>) = literals.unzip();
        let mut takers = vec![SmallVec::new(); vars];
        for (at, roles) in (0..).zip(&roles).skip(1) {
            roles.inputs.iter().for_each(|&var| takers[var as usize].push(at));
        }
        BottomClause { clause: Clause { literals }, roles, takers, scan, repeats: 0 }
    }

    /// The number of variables.
    pub fn vars(&self) -> usize {
        self.takers.len()
    }

    /// The literals that take an output of this one, in the order that the search tries them.
    pub fn dependents(&self, literal: u32) -> Box<[u32]> {
        let takers = self.roles[literal as usize]
            .outputs
            .iter()
            .flat_map(|&var| &self.takers[var as usize])
            .copied();
        let (older, mut younger): (Vec<u32>, Vec<u32>) = takers.partition(|&taker| taker < literal);
        younger.sort();
        younger.dedup();
        let free = self.scan.iter().filter(|&&at| self.roles[at as usize].inputs.is_empty());
        let first: indexmap::IndexSet<u32, RandomState> =
            if literal == HEAD { free.copied().collect() } else { older.into_iter().collect() };
        first.into_iter().chain(younger).collect()
    }
}
