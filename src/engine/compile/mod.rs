//! From clauses to instructions.
//!
//! `lower` turns a body into goals, `clause` generates their code with the help of `registers`,
//! `terms`, `branch` and `arithmetic`, and `select` puts indexing in front of the clauses.
//! `constraint` lowers `#=` and its like.

mod arithmetic;
mod branch;
mod clause;
mod constraint;
mod lower;
mod registers;
mod select;
mod terms;

use std::sync::Arc;

pub(super) use clause::ClauseEntry;

use super::code::{Callee, Code, DepthMode, Instr, JumpOffset};
use super::program::{Namespace, Program};
use super::store::{Clause, Predicate, Procedure};
use crate::syntax::Location;
use crate::term::{Functor, Stored};

/// A static predicate with more clauses is looked up like a dynamic one, by hash indexes.
const MOST_CLAUSES_IN_CODE: usize = 128;

/// A table with no more rows is quicker to call as code.
pub(super) const MOST_ROWS_IN_CODE: usize = 32;

/// What a clause is compiled for.
#[derive(Clone, Copy)]
pub(super) struct CompileContext<'a> {
    pub program: &'a Program,
    pub scope: Namespace,
    pub mode: DepthMode,
}

impl CompileContext<'_> {
    fn code(self, functor: Functor) -> Code {
        let mut code = Code::default();
        code.predicate = (self.scope == Namespace::User).then_some(functor);
        // A clause that is looked up gets its cut barrier after the arguments.
        code.registers = Callee { functor, scope: self.scope, mode: self.mode }.registers() + 1;
        code
    }

    /// The code that a call of the predicate enters.
    pub fn predicate(self, predicate: &Predicate) -> Code {
        let (functor, mut code) = (predicate.functor, self.code(predicate.functor));
        match &predicate.body {
            Procedure::Native(native) => {
                code.instrs = vec![Instr::Native(code.keep(native.clone()))]
            }
            Procedure::Table(table) if table.len() <= MOST_ROWS_IN_CODE => {
                let facts: Vec<_> =
                    predicate.facts(table).map(|fact| Clause::new(fact, None)).collect();
                select::compile(self, &mut code, facts.iter().collect());
            }
            Procedure::Table(table) => {
                let table = code.keep(Arc::clone(table));
                code.instrs = vec![Instr::Table(table), Instr::NextRow(table)];
            }
            Procedure::Clauses(clauses)
                if predicate.dynamic || clauses.len() > MOST_CLAUSES_IN_CODE =>
            {
                code.instrs = vec![
                    Instr::Clauses(self.mode, self.scope, functor),
                    Instr::NextClause(self.mode, self.scope, functor),
                ];
            }
            Procedure::Clauses(clauses) => {
                select::compile(self, &mut code, clauses.iter().collect())
            }
        }
        code
    }

    /// The code of one rule of a predicate whose clauses are looked up.
    pub fn rule(self, functor: Functor, rule: &Stored, location: Option<Location>) -> Code {
        let mut code = self.code(functor);
        code.clauses.push((0, location));
        clause::compile(self, &mut code, rule, ClauseEntry::LookedUp);
        code
    }

    /// The code of a clause that is alone and belongs to no predicate.
    pub fn anonymous(self, clause: &Stored, entry: ClauseEntry) -> Code {
        let mut code = Code::default();
        clause::compile(self, &mut code, clause, entry);
        code
    }
}

/// Makes the jump or test at `from` go to the next instruction that will be added.
fn patch(code: &mut Code, from: usize) {
    let distance = (code.instrs.len() - from) as JumpOffset;
    match &mut code.instrs[from] {
        Instr::Jump(offset)
        | Instr::Try(_, offset)
        | Instr::Choice(offset)
        | Instr::Type(.., offset)
        | Instr::Identical(.., offset)
        | Instr::Compare(.., offset)
        | Instr::CompareInt(.., offset)
        | Instr::Level(_, offset) => *offset = distance,
        _ => unreachable!("only jumps and tests are patched"),
    }
}
