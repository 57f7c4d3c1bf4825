//! A set of predicates, with its operators and flags.

mod library;

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;
use smallvec::SmallVec;

pub(super) use library::Library;

use super::goal::check_body;
use super::store::{Clause, Predicate, Procedure};
use super::{
    AttributeHook, Builtins, Clauses, End, HelpTopics, Stop, Table, clause_parts, strip_module,
};
use crate::syntax::{Location, Ops};
use crate::term::{Atom, Cell, Functor, Stored, Term, Value};

/// A table is indexed afresh after each change, so one that keeps changing between calls becomes
/// clauses, whose indexes grow with them.
const MOST_REVISIONS: usize = 64;

type OrderedMap<K, V> = IndexMap<K, V, foldhash::fast::RandomState>;

/// Whose definition a goal means when there is both a user's and a library one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    User,
    Library,
    /// The user's clauses themselves, without the table of answers in front of them.
    Untabled,
}

/// What a goal of the user's would call.
#[derive(Clone, Copy)]
pub enum Definition<'a> {
    /// Nothing.
    Undefined,
    /// The user's ground facts.
    Table(&'a Arc<Table>),
    /// The user's clauses. A declared predicate may have none.
    Clauses(&'a Clauses),
    /// A builtin or a library predicate.
    Native,
}

/// Predicates, operators and flags. A clone shares them all until one side changes.
#[derive(Clone)]
pub struct Program {
    pub(super) library: Arc<Library>,
    user: Arc<OrderedMap<Functor, Arc<Predicate>>>,
    ops: Ops,
    flags: Arc<OrderedMap<Atom, Value>>,
    /// The optional libraries that it has imported.
    imports: Vec<Atom>,
    edits: u64,
}

impl Program {
    /// A program with only these builtins.
    pub fn new(builtins: Builtins) -> Program {
        let (library, ops) = (Arc::new(Library::new(builtins)), Ops::default());
        let hooks = library.hooks.clone();
        let (user, flags, imports) = Default::default();
        let mut program = Program { library, user, ops, flags, imports, edits: 0 };
        hooks.into_iter().for_each(|hook| program.declare_dynamic(hook));
        program
    }

    /// The operators.
    pub fn ops(&self) -> &Ops {
        &self.ops
    }

    /// The operators, to be changed.
    pub fn ops_mut(&mut self) -> &mut Ops {
        &mut self.ops
    }

    /// The value of a Prolog flag, unless it still has its default.
    pub fn flag(&self, name: Atom) -> Option<Value> {
        self.flags.get(&name).copied()
    }

    /// The flags that have been set.
    pub fn flags(&self) -> impl Iterator<Item = (Atom, Value)> {
        self.flags.iter().map(|(&name, &value)| (name, value))
    }

    /// Sets a Prolog flag.
    pub fn set_flag(&mut self, name: Atom, value: Value) {
        Arc::make_mut(&mut self.flags).insert(name, value);
    }

    /// What a goal of the user's with this functor would call.
    pub fn definition(&self, functor: Functor) -> Definition<'_> {
        match self.user_body(functor) {
            Some(Procedure::Table(table)) => Definition::Table(table),
            Some(Procedure::Clauses(clauses)) => Definition::Clauses(clauses),
            Some(Procedure::Native(_)) => Definition::Native,
            None if self.is_builtin(functor) => Definition::Native,
            None => Definition::Undefined,
        }
    }

    /// The user's clauses for a predicate, each `Head :- Body` or `Head`.
    pub fn clauses(&self, functor: Functor) -> Vec<Stored> {
        let Some(predicate) = self.user.get(&functor) else { return Vec::new() };
        match &predicate.body {
            Procedure::Table(table) => predicate.facts(table).collect(),
            Procedure::Clauses(clauses) => {
                clauses.iter().map(|clause| clause.term.clone()).collect()
            }
            Procedure::Native(_) => Vec::new(),
        }
    }

    /// The number of the user's clauses for a predicate.
    pub fn clause_count(&self, functor: Functor) -> usize {
        match self.user_body(functor) {
            Some(Procedure::Table(table)) => table.len(),
            Some(Procedure::Clauses(clauses)) => clauses.len(),
            _ => 0,
        }
    }

    /// Where the first clause of a predicate was read.
    pub fn location(&self, functor: Functor) -> Option<Location> {
        self.user.get(&functor)?.location
    }

    /// The user's predicates, in the order that they were first defined or declared.
    pub fn predicates(&self) -> impl Iterator<Item = Functor> {
        self.user.keys().copied().filter(|&functor| !self.library.is_private(functor))
    }

    /// Those of them that have this name.
    pub fn predicates_named(&self, name: Atom) -> impl Iterator<Item = Functor> {
        let named = self.user.keys().copied().filter(move |functor| functor.name == name);
        named.filter(|&functor| !self.library.is_private(functor))
    }

    /// The builtins and library predicates, without their helpers.
    pub fn builtins(&self) -> impl Iterator<Item = Functor> {
        self.library.functors().filter(|functor| !functor.name.as_str().starts_with('$'))
    }

    /// Whether the user has defined or declared the predicate.
    pub fn is_user_defined(&self, functor: Functor) -> bool {
        self.user.contains_key(&functor)
    }

    /// Whether there is a builtin or library predicate, even one that the user has replaced.
    pub fn is_builtin(&self, functor: Functor) -> bool {
        self.visible_builtin(functor).is_some()
    }

    #[inline]
    fn visible_builtin(&self, functor: Functor) -> Option<&Predicate> {
        self.library.get(functor).filter(|_| self.missing_import(functor).is_none())
    }

    /// The optional library that has this predicate, unless the program has imported it.
    pub fn missing_import(&self, functor: Functor) -> Option<Atom> {
        let library = self.library.optional(functor.name)?;
        (!self.imports.contains(&library) && self.library.get(functor).is_some()).then_some(library)
    }

    /// Lets the user's goals reach the predicates of an optional library.
    pub fn import(&mut self, library: Atom) {
        if !self.imports.contains(&library) {
            self.edits += 1;
            self.imports.push(library);
        }
    }

    /// The hook of an attribute that belongs to a solver in Rust.
    #[inline]
    pub fn attribute_hook(&self, attribute: Atom) -> Option<AttributeHook> {
        self.library.solvers.iter().find(|solver| solver.0 == attribute).map(|solver| solver.1)
    }

    /// Whether the predicate is one of the standard's, which users cannot redefine.
    pub fn is_protected(&self, functor: Functor) -> bool {
        self.library.is_protected(functor)
    }

    /// The head that declares which arguments of a library predicate are goals.
    pub fn meta_declaration(&self, functor: Functor) -> Option<Term<'_>> {
        self.library.meta(functor)
    }

    /// The help text of a builtin or library predicate.
    pub fn help(&self, functor: Functor) -> Option<String> {
        self.library.help(functor)
    }

    /// The sources of help on subjects other than predicates.
    pub fn topics(&self) -> &[HelpTopics] {
        &self.library.topics
    }

    /// Whether the predicate was declared dynamic or made by `assert/1`.
    pub fn is_dynamic(&self, functor: Functor) -> bool {
        self.user.get(&functor).is_some_and(|predicate| predicate.dynamic)
    }

    /// Whether the predicate was declared with `table/1`.
    pub fn is_tabled(&self, functor: Functor) -> bool {
        self.user.get(&functor).is_some_and(|predicate| predicate.tabled)
    }

    /// The head that gives the modes of a tabled predicate, if it has any.
    pub fn table_modes(&self, functor: Functor) -> Option<Value> {
        self.user.get(&functor)?.modes
    }

    /// Appends a clause, as consulting does.
    pub fn add_clause(&mut self, clause: Term<'_>, location: Option<Location>) -> Result<(), Stop> {
        let (head, body) = clause_parts(clause);
        let functor = self.check_clause(head, body)?;
        let row: Option<SmallVec<[Value; 8]>> = match body.as_atom() {
            Some(Atom::TRUE) if self.takes_rows(functor) => head.args().map(Value::of).collect(),
            _ => None,
        };
        let clause = if row.is_none() { Some(stored_clause(clause)?) } else { None };
        let predicate = self.edit(functor);
        predicate.location = predicate.location.or(location);
        if let Some(clause) = clause {
            predicate.clauses_mut().add(Clause::new(clause, location), End::Back);
        } else if let Some(row) = row {
            if let Procedure::Clauses(_) = predicate.body {
                predicate.body = Procedure::Table(Arc::new(Table::new(row.len())));
            }
            if let Procedure::Table(table) = &mut predicate.body {
                Arc::make_mut(table).push(&row);
            }
        }
        Ok(())
    }

    /// Appends facts whose arguments are all immediate, if the predicate is a table that grows.
    pub(crate) fn extend_table(&mut self, functor: Functor, rows: &[Cell]) -> bool {
        if !matches!(self.definition(functor), Definition::Table(_)) || !self.takes_rows(functor) {
            return false;
        }
        let Procedure::Table(table) = &mut self.edit(functor).body else { return false };
        let table = Arc::make_mut(table);
        let mut values = vec![Value::NIL; functor.arity as usize];
        for row in rows.chunks(values.len()) {
            for (value, &cell) in values.iter_mut().zip(row) {
                *value = Value::of_immediate(cell);
            }
            table.push(&values);
        }
        true
    }

    /// Whether a new ground fact becomes a row of a table, and not a clause.
    fn takes_rows(&self, functor: Functor) -> bool {
        self.user.get(&functor).is_none_or(|predicate| match &predicate.body {
            Procedure::Clauses(clauses) => clauses.is_empty() && !predicate.tabled,
            _ => predicate.revisions < MOST_REVISIONS,
        })
    }

    /// The functor of a clause's head, if the user may add that clause.
    #[inline]
    pub(super) fn check_clause(&self, head: Term<'_>, body: Term<'_>) -> Result<Functor, Stop> {
        let functor = head.functor().ok_or_else(|| Stop::expected("callable", head))?;
        if body.as_atom().is_none() {
            check_body(body)?;
        }
        if self.is_protected(functor) {
            return Err(Stop::static_procedure(functor));
        }
        Ok(functor)
    }

    /// Defines a predicate with no clauses, if the user has not defined it yet.
    pub fn declare(&mut self, functor: Functor) {
        self.edit(functor);
    }

    /// Makes a predicate dynamic. It keeps its clauses.
    pub fn declare_dynamic(&mut self, functor: Functor) {
        self.edit(functor).dynamic = true;
    }

    /// Makes a predicate dynamic, and one whose changes empty the tables of answers.
    pub fn declare_incremental(&mut self, functor: Functor) {
        let predicate = self.edit(functor);
        (predicate.dynamic, predicate.incremental) = (true, true);
    }

    /// Makes a predicate tabled. It keeps its clauses.
    pub fn declare_tabled(&mut self, functor: Functor) {
        let predicate = self.edit(functor);
        predicate.clauses_mut();
        (predicate.tabled, predicate.modes) = (true, None);
    }

    /// Makes a predicate tabled, with one answer for each binding of its `index` arguments.
    ///
    /// `modes` is its head. `'$join_answers'/4` gives the other modes their meaning.
    pub fn declare_moded(&mut self, functor: Functor, modes: Value) {
        self.declare_tabled(functor);
        self.edit(functor).modes = Some(modes);
    }

    /// Makes a table of facts a list of clauses, so that each has an identity.
    pub(super) fn list_clauses(&mut self, functor: Functor) {
        self.edit(functor).clauses_mut();
    }

    /// Removes the clauses of a predicate. It keeps its declarations.
    pub fn remove_clauses(&mut self, functor: Functor) {
        let predicate = self.edit(functor);
        predicate.body = Procedure::Clauses(Clauses::new(functor.arity as usize));
        predicate.location = None;
    }

    /// Removes the user's definition of a predicate.
    pub fn abolish(&mut self, functor: Functor) {
        if self.user.contains_key(&functor) {
            self.edits += 1;
            Arc::make_mut(&mut self.user).shift_remove(&functor);
        }
    }

    /// Removes many definitions in one pass. Each [`Program::abolish`] moves all the later ones.
    pub fn abolish_all(&mut self, functors: impl IntoIterator<Item = Functor>) {
        let gone: HashSet<_> =
            functors.into_iter().filter(|&it| self.is_user_defined(it)).collect();
        if !gone.is_empty() {
            self.edits += 1;
            Arc::make_mut(&mut self.user).retain(|functor, _| !gone.contains(functor));
        }
    }

    /// A count that rises with every change but those to the clauses of a dynamic predicate.
    pub fn edits(&self) -> u64 {
        self.edits
    }

    /// Whether a clone still shares this definition of a predicate, or its lack of one.
    pub fn agrees_with(&self, clone: &Program, functor: Functor) -> bool {
        self.user.get(&functor).map(Arc::as_ptr) == clone.user.get(&functor).map(Arc::as_ptr)
    }

    /// Takes another program's definition of a predicate, or its lack of one.
    pub fn adopt(&mut self, other: &Program, functor: Functor) {
        self.edits += 1;
        match other.user.get(&functor) {
            Some(theirs) => drop(Arc::make_mut(&mut self.user).insert(functor, theirs.clone())),
            None => self.abolish(functor),
        }
    }

    /// Defines these Rust predicates as the user's own.
    pub fn define(&mut self, builtins: Builtins) -> Result<(), Stop> {
        for native in builtins.natives {
            let functor = native.functor;
            if self.is_protected(functor) {
                return Err(Stop::static_procedure(functor));
            }
            *self.edit(functor) = Predicate::new(functor, Procedure::Native(Arc::new(native)));
        }
        Ok(())
    }

    /// The user's predicate, made if need be, and without its compiled code.
    fn edit(&mut self, functor: Functor) -> &mut Predicate {
        self.edits += 1;
        let entry = Arc::make_mut(&mut self.user).entry(functor);
        let predicate = Arc::make_mut(entry.or_insert_with(|| Arc::new(Predicate::empty(functor))));
        if let Procedure::Native(_) = predicate.body {
            *predicate = Predicate::empty(functor);
        }
        predicate.revisions += usize::from(!std::mem::take(&mut predicate.compiled).is_empty());
        predicate
    }

    #[inline]
    pub(super) fn user_predicate(&self, functor: Functor) -> Option<&Predicate> {
        self.user.get(&functor).map(|predicate| &**predicate)
    }

    #[inline]
    pub(super) fn user_body(&self, functor: Functor) -> Option<&Procedure> {
        self.user.get(&functor).map(|predicate| &predicate.body)
    }

    /// The clauses of a dynamic predicate. Its code only looks them up, so it stays valid.
    #[inline]
    pub(super) fn dynamic_clauses_mut(&mut self, functor: Functor) -> &mut Clauses {
        Arc::make_mut(&mut Arc::make_mut(&mut self.user)[&functor]).clauses_mut()
    }

    /// The predicate that a goal calls, and the scope of the goals in its clauses.
    #[inline]
    pub(super) fn resolve(
        &self,
        functor: Functor,
        scope: Namespace,
    ) -> Option<(&Predicate, Namespace)> {
        let user = || Some((self.user_predicate(functor)?, Namespace::User));
        let in_library = |predicate| (predicate, Namespace::Library);
        match scope {
            Namespace::Library => self.library.get(functor).map(in_library).or_else(user),
            _ => user().or_else(|| self.visible_builtin(functor).map(in_library)),
        }
    }
}

/// A clause in the form in which it is kept.
pub(super) fn stored_clause(clause: Term<'_>) -> Result<Stored, Stop> {
    let (clause, (head, body)) = (strip_module(clause), clause_parts(clause));
    let clause = match clause.matching(Atom::NECK) {
        Some([written, _]) if body.as_atom() != Some(Atom::TRUE) => {
            if written.cell() == head.cell() { Stored::new(clause) } else { unqualified(clause) }
        }
        _ => Stored::new(head),
    };
    if clause.is_oversized() && clause.term().is_cyclic() {
        return Err(Stop::representation_error("acyclic_term"));
    }
    Ok(clause)
}

/// A rule without the module before its head.
fn unqualified(rule: Term<'_>) -> Stored {
    Stored::build(|heap| {
        let copy = heap.copy(rule);
        let (head, body) = clause_parts(heap.term(copy));
        heap.compound(Atom::NECK, &[head.cell(), body.cell()])
    })
}
