//! Indexing: code that picks the clauses which a call may match.
//!
//! It switches on the first argument that tells clauses apart, on later ones if that is unbound,
//! and once more among the clauses that are left, so that a call seldom leaves a choice point.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::CompileContext;
use super::clause::{self, ClauseEntry};
use crate::engine::clause_parts;
use crate::engine::code::{Code, Instr, JumpOffset, SwitchTable};
use crate::engine::store::{Clause, key_of};
use crate::term::{Atom, Cell, Functor};

/// Only this many leading arguments are indexed.
const ARGUMENTS: usize = 8;
/// The switches that one call may pass through.
const SWITCHES: u32 = 3;

struct IndexCompiler<'a> {
    context: CompileContext<'a>,
    code: &'a mut Code,
    clauses: Vec<&'a Clause>,
    /// The keys of each clause's arguments.
    keys: Vec<Vec<Option<Cell>>>,
    bodies: HashMap<(usize, ClauseEntry), usize>,
    chains: HashMap<Vec<usize>, usize>,
}

pub(super) fn compile<'a>(
    context: CompileContext<'a>,
    code: &'a mut Code,
    clauses: Vec<&'a Clause>,
) {
    let keys_of = |clause: &&Clause| clause.head().args().take(ARGUMENTS).map(key_of).collect();
    let (keys, all) = (clauses.iter().map(keys_of).collect(), Vec::from_iter(0..clauses.len()));
    let (bodies, chains) = Default::default();
    IndexCompiler { context, code, clauses, keys, bodies, chains }.select(&all, 0, SWITCHES);
}

impl IndexCompiler<'_> {
    /// Adds code that tries `candidates`, and switches on arguments from `first` on.
    fn select(&mut self, candidates: &[usize], first: usize, switches: u32) {
        let mut arguments = Vec::new();
        while let Some(argument) =
            self.discriminating(candidates, arguments.last().map_or(first, |last| last + 1))
            && arguments.len() < switches as usize
        {
            arguments.push(argument);
        }
        let start = self.code.instrs.len();
        self.code.instrs.extend(arguments.iter().map(|_| Instr::Fail));
        self.chain(candidates);
        for (passed, &argument) in arguments.iter().enumerate() {
            let left = if first == 0 && passed == 0 { switches - 1 } else { 0 };
            self.code.instrs[start + passed] =
                self.switch(start + passed, candidates, argument, left);
        }
    }

    /// The next argument in which the candidates' keys differ.
    fn discriminating(&self, candidates: &[usize], first: usize) -> Option<usize> {
        let keys = &self.keys[*candidates.first()?];
        (first..keys.len()).find(|&at| candidates.iter().any(|&c| self.keys[c][at] != keys[at]))
    }

    fn switch(&mut self, at: usize, candidates: &[usize], argument: usize, left: u32) -> Instr {
        let keys: IndexSet<Cell> =
            candidates.iter().filter_map(|&clause| self.keys[clause][argument]).collect();
        let mut offset = |key: Option<Cell>| {
            let fits = |&clause: &usize| self.keys[clause][argument].is_none_or(|k| Some(k) == key);
            let bucket = candidates.iter().copied().filter(fits).collect();
            self.bucket(bucket, argument + 1, left) as JumpOffset - at as JumpOffset
        };
        let cons = Cell::header(Functor::CONS);
        let (list, otherwise) = (offset(Some(cons)), offset(None));
        let cases: Vec<_> =
            keys.into_iter().filter(|&key| key != cons).map(|k| (k, offset(Some(k)))).collect();
        let cases = self.code.keep(Arc::new(SwitchTable::new(&cases, otherwise)));
        Instr::Switch(argument as u16, list, cases)
    }

    /// Where the code for the clauses that a switch has left starts.
    fn bucket(&mut self, candidates: Vec<usize>, first: usize, switches: u32) -> usize {
        if let [only] = candidates[..] {
            return self.body(only, ClauseEntry::Last);
        }
        if let Some(&start) = self.chains.get(&candidates) {
            return start;
        }
        let start = self.code.instrs.len();
        // A clause that starts with a cut leaves no choice point, and usually matches.
        let commits = candidates.first().is_some_and(|&first| {
            let body = clause_parts(self.clauses[first].term.term()).1;
            body.matching(Atom::COMMA).map_or(body, |[goal, _]| goal).as_atom() == Some(Atom::CUT)
        });
        self.select(&candidates, first, if commits { 0 } else { switches });
        self.chains.insert(candidates, start);
        start
    }

    /// Adds code that tries each candidate in turn.
    fn chain(&mut self, candidates: &[usize]) {
        let Some((&last, others)) = candidates.split_last() else {
            return self.code.instrs.push(Instr::Fail);
        };
        let start = self.code.instrs.len();
        self.code.instrs.extend(others.iter().map(|_| Instr::Fail));
        // The last clause follows the chain, if it has no code yet.
        let end = self.code.instrs.len();
        let body = self.body(last, ClauseEntry::Last);
        if body != end {
            self.code.instrs.push(Instr::Jump(body as JumpOffset - end as JumpOffset));
        }
        for (at, &clause) in (start..).zip(others) {
            let distance = self.body(clause, ClauseEntry::Tried) as JumpOffset - at as JumpOffset;
            let next = if at + 1 == end { body as JumpOffset - at as JumpOffset } else { 1 };
            self.code.instrs[at] = Instr::Try(distance, next);
        }
    }

    fn body(&mut self, clause: usize, entry: ClauseEntry) -> usize {
        *self.bodies.entry((clause, entry)).or_insert_with(|| {
            let (start, clause) = (self.code.instrs.len(), self.clauses[clause]);
            self.code.clauses.push((start, clause.rule.as_ref().and_then(|rule| rule.location)));
            clause::compile(self.context, self.code, &clause.term, entry);
            start
        })
    }
}
