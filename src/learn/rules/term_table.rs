//! The terms met in a saturation. Each pair of a term and a type is one variable of the clause.

use foldhash::HashMap;

use crate::atom;
use crate::engine::Machine;
use crate::learn::AnswerTerm;
use crate::term::Value;

struct TermEntry {
    term: AnswerTerm,
    kind: Value,
    /// The layer that brought it. An output of the head has none until it is met again.
    depth: Option<usize>,
    /// Whether the head or a kept literal binds it, so that it can be an input.
    usable: bool,
    /// Larger for an entry that is nearer the front of the table.
    recency: usize,
}

#[derive(Default)]
pub struct TermTable {
    entries: Vec<TermEntry>,
    ground: HashMap<(Value, Value), u32>,
    /// The entries that are partly bound, which are matched by unification.
    open: Vec<u32>,
    clock: usize,
    /// Whether a term is one variable, whatever the type of the place that it was met in.
    ignores_types: bool,
}

impl TermTable {
    pub fn new(ignores_types: bool) -> TermTable {
        TermTable { ignores_types, ..TermTable::default() }
    }

    /// The number of variables so far.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn term(&self, var: u32) -> &AnswerTerm {
        &self.entries[var as usize].term
    }

    pub fn depth(&self, var: u32) -> Option<usize> {
        self.entries[var as usize].depth
    }

    /// The variable for a term, which is entered at `depth` if it has none yet.
    pub fn enter(
        &mut self,
        term: &AnswerTerm,
        kind: Value,
        depth: Option<usize>,
        machine: &mut Machine,
    ) -> u32 {
        let kind = if self.ignores_types { atom!("any").into() } else { kind };
        let var = self.find(term, kind, machine).unwrap_or_else(|| {
            let var = self.add(term.clone(), kind);
            match term {
                AnswerTerm::Ground(value) => drop(self.ground.insert((*value, kind), var)),
                AnswerTerm::Open(_) => self.open.extend((!term.is_unbound()).then_some(var)),
            }
            var
        });
        if self.depth(var).is_none() {
            self.place(var, depth);
        }
        var
    }

    /// A variable that stands for no term of the table.
    pub fn anonymous(&mut self) -> u32 {
        self.add(AnswerTerm::Ground(Value::NIL), Value::NIL)
    }

    /// Lets a variable be an input in the layers after `depth`.
    pub fn supply(&mut self, var: u32, depth: usize) {
        let entry = &mut self.entries[var as usize];
        // A term met earlier only as a constant is new as far as later literals can tell.
        if !std::mem::replace(&mut entry.usable, true) && entry.depth != Some(depth) {
            self.place(var, Some(depth));
        }
    }

    /// For each type, the variables that can be inputs, newest first.
    pub fn usable(&self) -> HashMap<Value, Vec<u32>> {
        let mut by_type = HashMap::<Value, Vec<u32>>::default();
        for (var, entry) in self.entries.iter().enumerate().rev().filter(|(_, entry)| entry.usable)
        {
            by_type.entry(entry.kind).or_default().push(var as u32);
        }
        for vars in by_type.values_mut() {
            vars.sort_by_key(|&var| std::cmp::Reverse(self.entries[var as usize].recency));
        }
        by_type
    }

    pub fn has_depth(&self, depth: usize) -> bool {
        self.entries.iter().any(|entry| entry.depth == Some(depth))
    }

    fn add(&mut self, term: AnswerTerm, kind: Value) -> u32 {
        self.entries.push(TermEntry { term, kind, depth: None, usable: false, recency: 0 });
        self.entries.len() as u32 - 1
    }

    fn place(&mut self, var: u32, depth: Option<usize>) {
        self.clock += 1;
        let entry = &mut self.entries[var as usize];
        (entry.depth, entry.recency) = (depth, self.clock);
    }

    /// The newest entry of the type that the term unifies with.
    fn find(&self, term: &AnswerTerm, kind: Value, machine: &mut Machine) -> Option<u32> {
        let unifies = |&var: &u32| {
            let entry = &self.entries[var as usize];
            entry.kind == kind
                && !entry.term.is_unbound()
                && machine.scope(|machine| {
                    let (ours, theirs) =
                        (term.put(machine.heap_mut()), entry.term.put(machine.heap_mut()));
                    machine.unify(ours, theirs)
                })
        };
        let recency = |&var: &u32| self.entries[var as usize].recency;
        match term {
            AnswerTerm::Ground(value) => {
                let same = self.ground.get(&(*value, kind)).copied();
                self.open.iter().copied().filter(unifies).chain(same).max_by_key(recency)
            }
            AnswerTerm::Open(_) if term.is_unbound() => None,
            AnswerTerm::Open(_) => (0..self.len() as u32).filter(unifies).max_by_key(recency),
        }
    }
}
