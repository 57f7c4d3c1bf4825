//! Mode-directed tabling (Guo and Gupta 2008).
//!
//! A table keeps one answer for each binding of the index arguments. A better one is appended, so
//! that suspended calls see it, and the one that it supersedes is skipped from then on.

use foldhash::{HashMap, HashSet};

use crate::atom;
use crate::engine::{Machine, Stop};
use crate::term::{Cell, Stored, Term, Value};

pub(super) struct ModedAnswers {
    /// The modes of the arguments that are not indexes. Their values come last in an answer.
    modes: Vec<Value>,
    /// The number of the answer for each binding of the indexes.
    current: HashMap<Stored, usize>,
    superseded: HashSet<usize>,
}

/// An argument that is not an index. The clauses are run with a new variable in its place.
pub(super) struct ModedArgument {
    pub given: Cell,
    pub free: Cell,
}

/// The place and the mode of each argument that is not an index.
fn outputs(head: Value) -> impl Iterator<Item = (u32, Term<'static>)> {
    (0..).zip(head.term().args()).filter(|(_, mode)| mode.as_atom() != Some(atom!("index")))
}

impl ModedAnswers {
    pub fn new(head: Value) -> ModedAnswers {
        let modes = outputs(head).filter_map(|(_, mode)| Value::of(mode)).collect();
        ModedAnswers { modes, current: HashMap::default(), superseded: HashSet::default() }
    }

    pub fn is_superseded(&self, answer: usize) -> bool {
        self.superseded.contains(&answer)
    }
}

impl Machine {
    /// Puts new variables in the registers of the arguments that are not indexes.
    pub(super) fn free_outputs(&mut self, head: Value) -> Vec<ModedArgument> {
        let free =
            |(reg, _)| ModedArgument { given: self.memory.x(reg), free: self.memory.put_var(reg) };
        outputs(head).map(free).collect()
    }

    /// The answer that the caller must add for a solution, unless the table has one as good.
    pub(super) fn improve(&mut self, subgoal: usize, found: Cell) -> Result<Option<Cell>, Stop> {
        let table = &self.tables.subgoals[subgoal];
        let (Some(moded), Some(_)) = (&table.moded, table.position) else { return Ok(None) };
        let heap = &mut self.memory.heap;
        let mut indexes: Vec<Cell> = heap.term(found).args().map(Term::cell).collect();
        let new = indexes.split_off(indexes.len() - moded.modes.len());
        let key = heap.compound(atom!("answer"), &indexes);
        let key = Stored::new(heap.term(key));
        let (mut answer, known) = (found, moded.current.get(&key).copied());
        if let Some(known) = known {
            let modes: Vec<Cell> = moded.modes.iter().map(|&mode| heap.value(mode)).collect();
            let [old, joined] = [(); 2].map(|()| Vec::from_iter(new.iter().map(|_| heap.var())));
            let lists = [&modes, &old, &new, &joined].map(|cells| heap.list(cells));
            let join = heap.compound(atom!("$join_answers"), &lists);
            let [before, after] = [old, joined]
                .map(|values| heap.compound(atom!("answer"), &[&indexes[..], &values].concat()));
            if !self.unify_answer(subgoal, known, before) || !self.once(join, Default::default())? {
                return Ok(None);
            }
            answer = after;
        }
        let table = &mut self.tables.subgoals[subgoal];
        if let Some(moded) = &mut table.moded {
            moded.superseded.extend(moded.current.insert(key, table.answers.len()));
        }
        Ok(Some(answer))
    }
}
