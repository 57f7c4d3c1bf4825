//! Module files. `prolog/modules.pl` renames what they keep private.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::loader::Loader;
use super::{LoadState, paths};
use crate::atom;
use crate::builtins::args;
use crate::engine::{Builtins, Limits, Machine, Stop, clause_parts};
use crate::syntax::Reader;
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term};

/// Predicates to import, each with the name that it is to have.
pub(super) type Imports = Vec<(Functor, Atom)>;

#[derive(Clone)]
struct Module {
    name: Atom,
    exports: Vec<Functor>,
}

#[derive(Clone, Default)]
struct Modules {
    files: HashMap<PathBuf, Module>,
    /// What the first import of a file asked for, unless it was everything.
    wanted: HashMap<PathBuf, Imports>,
    /// The module that each imported name belongs to.
    owners: HashMap<Functor, Atom>,
    /// The exports that keep their names, of the module that was started last.
    public: HashSet<Functor>,
}

pub(super) fn register(table: &mut Builtins) {
    table.library(include_str!("../../../prolog/modules.pl"));
    table.pure("$is_library", 1, |m, args| {
        let name = args::atom(m.term(args[0]))?;
        let is_own = m.state::<Modules>().files.values().any(|module| module.name == name);
        Ok(!is_own && paths::is_library(name.as_str()))
    });
    table.pure("$is_public", 1, |m, args| {
        let functor = args::indicator(m.term(args[0]))?;
        Ok(m.state::<Modules>().public.contains(&functor))
    });
    table.pure("$library_meta", 2, |m, args| {
        let head =
            m.term(args[0]).functor().and_then(|functor| m.program().meta_declaration(functor));
        Ok(head.map(Stored::new).is_some_and(|head| m.unify_stored(args[1], &head)))
    });
}

/// Gives the private predicates of `module` their internal names in `term`. `kind` tells
/// `'$in_module'/4` whether the term is a clause or a goal.
pub(super) fn rename(m: &mut Machine, module: Atom, kind: Cell, term: Cell) -> Result<Cell, Stop> {
    if !m.state::<LoadState>().has_modules {
        return Ok(term);
    }
    let renamed = m.heap_mut().var();
    let goal = m.heap_mut().compound(atom!("$in_module"), &[module.into(), kind, term, renamed]);
    m.once(goal, Limits::default()).map(|_| renamed)
}

/// A query in which each `Module:Goal` reaches that module's private predicates.
pub fn resolve_modules(m: &mut Machine, query: Cell) -> Result<Cell, Stop> {
    rename(m, atom!("user"), Cell::word(0), query)
}

/// A clause for `Module:attr_unify_hook/2` or `Module:attribute_goals//1`, under its private name.
/// Each attribute has its own, even in one file.
pub(super) fn as_attribute_hook(clause: Term<'_>, functor: Functor) -> Option<Stored> {
    if functor.name != atom!("attr_unify_hook") && functor.name != atom!("attribute_goals") {
        return None;
    }
    let written = clause.matching(Atom::NECK).map_or(clause, |[head, _]| head);
    let [module, _] = written.matching(Atom::COLON)?;
    let name = Atom::new(&format!("{}:{}", module.as_atom()?, functor.name));
    Some(Stored::build(|heap| {
        let copy = heap.copy(clause);
        let (head, body) = clause_parts(heap.term(copy));
        let (args, body) = (head.arg_cells(), body.cell());
        let head = heap.compound(name, &args);
        heap.compound(Atom::NECK, &[head, body])
    }))
}

/// The predicates in the second argument of `use_module/2`, if it lists them.
pub(super) fn imports(list: Term<'_>) -> Option<Imports> {
    let import = |item: Term<'_>| match item.matching(atom!("as")) {
        Some([indicator, name]) => Some((args::indicator(indicator).ok()?, name.as_atom()?)),
        None => args::indicator(item).ok().map(|functor| (functor, functor.name)),
    };
    Some(list.as_list()?.into_iter().filter_map(import).collect())
}

/// Makes the module file that is about to be loaded keep its other exports to itself.
pub(super) fn restrict(m: &mut Machine, path: &Path, imports: Option<&Imports>) {
    let wanted = imports.map(|imports| (paths::identity(path), imports.clone()));
    m.state::<Modules>().wanted.extend(wanted);
}

/// Defines each predicate imported from a loaded module by a clause that calls the module's
/// predicate, unless it has clauses already.
pub(super) fn import(m: &mut Machine, path: &Path, imports: Option<&Imports>) -> Result<(), Stop> {
    let Some(module) = m.state::<Modules>().files.get(&paths::identity(path)).cloned() else {
        return Ok(());
    };
    let all = module.exports.iter().map(|&export| (export, export.name)).collect();
    for &(export, name) in imports.unwrap_or(&all) {
        let hidden =
            Functor { name: Atom::new(&format!("{}:{}", module.name, export.name)), ..export };
        let real = if m.program().is_user_defined(hidden) { hidden } else { export };
        let alias = Functor { name, ..export };
        if alias != real && m.program().clause_count(alias) == 0 {
            let clause = Stored::build(|heap| {
                let args: Vec<Cell> = (0..export.arity).map(|_| heap.var()).collect();
                let parts = [alias, real].map(|functor| heap.compound(functor.name, &args));
                heap.compound(Atom::NECK, &parts)
            });
            m.program_mut().add_clause(clause.term(), None)?;
            m.state::<Modules>().owners.insert(alias, module.name);
        }
    }
    Ok(())
}

impl Loader<'_> {
    /// Whether clauses for this predicate would join those that another module exports.
    pub(super) fn is_imported_name(&mut self, functor: Functor) -> bool {
        let owner = self.m.state::<Modules>().owners.get(&functor).copied();
        owner.is_some_and(|owner| owner != self.module) && !self.m.program().is_dynamic(functor)
    }

    /// Notes a module's exports, and those that keep their names: the ones that are wanted,
    /// and that the program has not defined itself.
    fn publish(&mut self, path: &Path, exports: Term<'_>) {
        let exports = imports(exports).into_iter().flatten().map(|export| export.0).collect();
        let (module, path) = (Module { name: self.module, exports }, paths::identity(path));
        let program = self.m.program().clone();
        let Modules { files, wanted, owners, public } = self.m.state();
        let is_public = |&export: &Functor| {
            wanted.get(&path).is_none_or(|wanted| wanted.contains(&(export, export.name)))
                && (program.clause_count(export) == 0 || program.is_dynamic(export))
        };
        *public = module.exports.iter().copied().filter(is_public).collect();
        owners.extend(public.iter().map(|&export| (export, module.name)));
        files.insert(path, module);
    }

    /// Starts the module that `:- module(Name, Exports)` declares in `text`.
    ///
    /// A clause may call a predicate that is defined further on, so the text is read ahead for
    /// its heads. A head that this misses only stays public.
    pub(super) fn begin_module(
        &mut self,
        name: Term<'_>,
        exports: Term<'_>,
        path: &Path,
        text: &[u8],
    ) -> Result<(), Stop> {
        let Some(name) = name.as_atom().filter(|_| self.is_imported) else { return Ok(()) };
        self.module = name;
        self.m.state::<LoadState>().has_modules = true;
        self.publish(path, exports);
        let (mut reader, mut heap) = (Reader::new(text, name), Heap::default());
        while let Some(read) = reader.read(&mut heap, self.m.program().ops()) {
            let outcome = read.map(|term| {
                self.m.scope(|m| {
                    let on = m.heap_mut();
                    let args = [name.into(), on.copy(heap.term(term))];
                    let goal = on.compound(atom!("$hide"), &args);
                    m.succeeds(goal, Limits::default())
                })
            });
            // Other problems are reported when the term is loaded.
            if let Ok(Err(stop @ Stop::Interrupted)) = outcome {
                return Err(stop);
            }
            heap.truncate(0);
        }
        self.refresh_hooks();
        Ok(())
    }
}
