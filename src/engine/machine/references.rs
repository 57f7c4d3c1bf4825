//! Clause references: `'$clause'(Name, Arity, List, Generation)`.

use super::Machine;
use crate::atom;
use crate::engine::store::{ClauseId, Procedure};
use crate::engine::{Clauses, End, Stop, clause_parts};
use crate::term::{Cell, Functor};

impl Machine {
    pub(super) fn reference(&mut self, functor: Functor, id: ClauseId) -> Cell {
        let [arity, list, generation] =
            [functor.arity.into(), id.list, id.generation].map(|it: u64| Cell::word(it as usize));
        self.heap_mut().compound(atom!("$clause"), &[functor.name.into(), arity, list, generation])
    }

    /// The predicate, the list and the entry that a reference means, unless the clause is gone.
    fn referred(&self, reference: Cell) -> Result<Option<(Functor, &Clauses, u32)>, Stop> {
        let parts = || {
            let [name, numbers @ ..] = self.term(reference).matching::<4>(atom!("$clause"))?;
            let [arity, list, generation] = numbers.map(|it| u64::try_from(it.as_int()?).ok());
            let functor = Functor { name: name.as_atom()?, arity: arity?.try_into().ok()? };
            Some((functor, ClauseId { list: list?, generation: generation? }))
        };
        let (functor, id) =
            parts().ok_or_else(|| Stop::expected("db_reference", self.term(reference)))?;
        Ok(match self.program.user_body(functor) {
            Some(Procedure::Clauses(clauses)) => clauses.find(id).map(|it| (functor, clauses, it)),
            _ => None,
        })
    }

    /// The clauses of one of the user's predicates, in the form that has references.
    fn listed(&mut self, functor: Functor) -> Option<&Clauses> {
        if let Some(Procedure::Table(_)) = self.program.user_body(functor) {
            self.unlink();
            self.program.list_clauses(functor);
        }
        if let Procedure::Clauses(it) = self.program.user_body(functor)? { Some(it) } else { None }
    }

    /// Adds a clause and gives its reference, as `assertz/2` does.
    pub fn assert_referred(&mut self, clause: Cell, end: End) -> Result<Cell, Stop> {
        self.assert(clause, end)?;
        let (_, functor) = self.head_functor(clause_parts(self.term(clause)).0.cell())?;
        let id = self.program.dynamic_clauses_mut(functor).newest();
        Ok(self.reference(functor, id))
    }

    /// The body of `clause/3`.
    pub fn clause_referred(&mut self, head: Cell, body: Cell, it: Cell) -> Result<bool, Stop> {
        if self.term(it).as_var().is_some() {
            let (head, functor) = self.head_functor(head)?;
            if self.listed(functor).is_none() {
                return self.clause(head, body);
            }
            let action = self.heap_mut().list(&[it]);
            return self.match_clauses(head, body, action, None);
        }
        let Some((_, clauses, entry)) = self.referred(it)? else { return Ok(false) };
        let clause = clauses.get(entry).term.clone();
        let copy = self.heap_mut().put(&clause);
        let (own_head, own_body) = clause_parts(self.term(copy));
        let (own_head, own_body) = (own_head.cell(), own_body.cell());
        let head = crate::engine::strip_module(self.term(head)).cell();
        Ok(self.unify(head, own_head) && self.unify(body, own_body))
    }

    /// The references of the clauses of a head's predicate, in order.
    pub fn references(&mut self, head: Cell) -> Result<Vec<Cell>, Stop> {
        let (_, functor) = self.head_functor(head)?;
        let ids = |clauses: &Clauses| clauses.live().map(|at| clauses.id(at as u32)).collect();
        let ids: Vec<ClauseId> = self.listed(functor).map(ids).unwrap_or_default();
        Ok(ids.into_iter().map(|id| self.reference(functor, id)).collect())
    }

    /// Erases the clause with this reference, and says whether it was still there.
    pub fn erase(&mut self, reference: Cell) -> Result<bool, Stop> {
        let Some((functor, _, entry)) = self.referred(reference)? else { return Ok(false) };
        self.make_dynamic(functor)?;
        self.program.dynamic_clauses_mut(functor).erase(entry);
        self.note_change(functor);
        self.compact(functor, false);
        Ok(true)
    }
}
