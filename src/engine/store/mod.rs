//! What a predicate is made of: a table of ground facts, a list of clauses or a Rust function.

mod answers;
mod call_pattern;
mod clauses;
mod index;
mod table;

use std::sync::{Arc, OnceLock};

pub(super) use answers::AnswerTable;
pub(super) use clauses::{Clause, ClauseId, Cursor, key_of};
pub use clauses::{Clauses, End};
pub use index::Index;
pub use table::Table;

use super::Native;
use super::code::{Code, DepthMode};
use crate::syntax::Location;
use crate::term::{Cell, Functor, Heap, Stored, Value};

/// The code of a predicate or a clause in each [`DepthMode`], compiled when first needed.
#[derive(Clone, Default)]
pub(super) struct CodeCache([OnceLock<Arc<Code>>; 2]);

impl CodeCache {
    pub(super) fn get_or_compile(
        &self,
        mode: DepthMode,
        compile: impl FnOnce() -> Code,
    ) -> &Arc<Code> {
        self.0[mode as usize].get_or_init(|| Arc::new(compile()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(|code| code.get().is_none())
    }
}

#[derive(Clone)]
pub(super) enum Procedure {
    Table(Arc<Table>),
    Clauses(Clauses),
    Native(Arc<Native>),
}

#[derive(Clone)]
pub(super) struct Predicate {
    pub(super) functor: Functor,
    pub(super) body: Procedure,
    pub(super) dynamic: bool,
    pub(super) tabled: bool,
    /// Whether asserting and retracting make tabled predicates forget their answers.
    pub(super) incremental: bool,
    /// For a tabled predicate that keeps only its best answers, a head with each argument's mode.
    pub(super) modes: Option<Value>,
    /// Where the first clause was read.
    pub(super) location: Option<Location>,
    pub(super) compiled: CodeCache,
    /// How often it has been changed after being called.
    pub(super) revisions: usize,
}

impl Predicate {
    pub(super) fn new(functor: Functor, body: Procedure) -> Predicate {
        let compiled = CodeCache::default();
        Predicate {
            functor,
            body,
            dynamic: false,
            tabled: false,
            incremental: false,
            modes: None,
            location: None,
            compiled,
            revisions: 0,
        }
    }

    /// A predicate with no clauses.
    pub(super) fn empty(functor: Functor) -> Predicate {
        Predicate::new(functor, Procedure::Clauses(Clauses::new(functor.arity as usize)))
    }

    /// The clauses, to be changed. A table becomes clauses first.
    pub(super) fn clauses_mut(&mut self) -> &mut Clauses {
        if let Procedure::Table(table) = &self.body {
            let mut clauses = Clauses::new(self.functor.arity as usize);
            for fact in self.facts(table) {
                clauses.add(Clause::new(fact, None), End::Back);
            }
            self.body = Procedure::Clauses(clauses);
            self.compiled = CodeCache::default();
        }
        match &mut self.body {
            Procedure::Clauses(clauses) => clauses,
            _ => unreachable!("a builtin is replaced, never changed"),
        }
    }

    /// The rows of this predicate's table, as terms.
    pub(super) fn facts(&self, table: &Table) -> impl Iterator<Item = Stored> {
        let mut heap = Heap::default();
        (0..table.len()).map(move |row| {
            heap.truncate(0);
            let columns = 0..self.functor.arity as usize;
            let args: Vec<Cell> = columns.map(|i| heap.value(table.column(i)[row])).collect();
            let fact = heap.compound(self.functor.name, &args);
            Stored::new(heap.term(fact))
        })
    }
}
