//! Which clauses came from which file, so that a file can be unloaded.
//!
//! Fact tables have no room for a file in each row, so a clause is known by a hash of its text.

use std::hash::{BuildHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use foldhash::quality::FixedState;
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::paths::identity;
use crate::engine::{Machine, Program, clause_parts};
use crate::term::{Atom, Cell, Functor, Stored, Term};

/// What one load of a file added.
#[derive(Default)]
pub(super) struct LoadedFile {
    /// The file and those that it includes, each with the time that it was last changed.
    files: Vec<(PathBuf, Option<SystemTime>)>,
    /// How many errors the load reported, not counting those of files that it loaded.
    pub errors: usize,
    /// Whether it hides what it does not export, if it is a module.
    pub is_imported: bool,
    /// Whether it is part of a task.
    pub is_confined: bool,
    predicates: IndexSet<Functor, RandomState>,
    fingerprints: Vec<u64>,
}

#[derive(Clone, Default)]
struct LoadedFiles(IndexMap<PathBuf, Arc<LoadedFile>>);

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn flat_fingerprint(name: Atom, args: &[Cell]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    (name, args.len()).hash(&mut hasher);
    hasher.write(bytemuck::cast_slice(args));
    hasher.finish()
}

fn fingerprint(clause: Term<'_>) -> u64 {
    let (head, body) = clause_parts(clause);
    let args: SmallVec<[Cell; 16]> = head.args().map(Term::cell).collect();
    match head.functor().filter(|_| body.as_atom() == Some(Atom::TRUE)) {
        Some(functor) if args.iter().all(|arg| arg.is_immediate()) => {
            flat_fingerprint(functor.name, &args)
        }
        Some(_) => FixedState::default().hash_one(Stored::new(head)),
        None => {
            let variables = head.variables();
            let shared: Vec<_> =
                body.variables().iter().map(|var| variables.get_index_of(var)).collect();
            FixedState::default().hash_one((Stored::new(head), Stored::new(body), shared))
        }
    }
}

impl LoadedFile {
    pub fn add_file(&mut self, path: &Path) {
        self.files.push((path.into(), modified(path)));
    }

    /// The file and those that it includes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.0)
    }

    pub fn add_clause(&mut self, functor: Functor, clause: Term<'_>) {
        self.predicates.insert(functor);
        self.fingerprints.push(fingerprint(clause));
    }

    pub fn add_facts(&mut self, functor: Functor, rows: &[Cell]) {
        self.predicates.insert(functor);
        let rows = rows.chunks(functor.arity as usize);
        self.fingerprints.extend(rows.map(|row| flat_fingerprint(functor.name, row)));
    }

    /// Removes this source's clauses. Of equal clauses, the first are those of `earlier` sources.
    fn remove_from(&self, program: &mut Program, earlier: &[Arc<LoadedFile>]) {
        // For each fingerprint, how many such clauses to keep, and then how many to remove.
        let mut counts: HashMap<u64, [usize; 2]> = HashMap::default();
        self.fingerprints.iter().for_each(|&print| counts.entry(print).or_default()[1] += 1);
        for print in earlier.iter().flat_map(|source| &source.fingerprints) {
            counts.entry(*print).and_modify(|count| count[0] += 1);
        }
        // A static predicate goes with its last clause.
        let mut emptied = Vec::new();
        for &functor in &self.predicates {
            let mut kept = program.clauses(functor);
            kept.retain(|clause| {
                let Some(count) = counts.get_mut(&fingerprint(clause.term())) else { return true };
                let step = count.iter().position(|&left| left > 0);
                step.inspect(|&step| count[step] -= 1) != Some(1)
            });
            match kept.is_empty() && !program.is_dynamic(functor) {
                true => emptied.push(functor),
                false => replace_clauses(program, functor, &kept),
            }
        }
        program.abolish_all(emptied);
    }
}

/// Gives a predicate some of the clauses that it had.
fn replace_clauses(program: &mut Program, functor: Functor, clauses: &[Stored]) {
    program.remove_clauses(functor);
    for clause in clauses {
        program.add_clause(clause.term(), None).expect("the clause was accepted before");
    }
}

/// Notes that the file at `path` is loaded.
pub(super) fn record(m: &mut Machine, path: &Path, source: LoadedFile) {
    m.state::<LoadedFiles>().0.insert(identity(path), Arc::new(source));
}

pub(super) fn is_loaded(m: &mut Machine, path: &Path) -> bool {
    m.state::<LoadedFiles>().0.contains_key(&identity(path))
}

/// The files that have changed since they were loaded, or include one that has.
pub(super) fn changed(m: &mut Machine) -> Vec<(PathBuf, Arc<LoadedFile>)> {
    let is_stale = |(path, time): &(PathBuf, _)| modified(path) != *time;
    let sources =
        m.state::<LoadedFiles>().0.values().filter(|source| source.files.iter().any(is_stale));
    sources.map(|source| (source.files[0].0.clone(), source.clone())).collect()
}

/// The files that are loaded or included, in the order that their loads began.
pub fn loaded_files(m: &mut Machine) -> Vec<PathBuf> {
    let sources = m.state::<LoadedFiles>().0.values();
    sources.flat_map(|source| source.paths().map(PathBuf::from)).collect()
}

/// Removes the clauses that were loaded from a file.
pub fn unload(m: &mut Machine, path: &Path) {
    let LoadedFiles(sources) = m.state();
    if let Some((index, _, source)) = sources.shift_remove_full(&identity(path)) {
        let earlier: Vec<Arc<LoadedFile>> = sources.values().take(index).cloned().collect();
        source.remove_from(m.program_mut(), &earlier);
    }
}

/// The number of errors that the latest load of each loaded file reported.
pub fn load_errors(m: &mut Machine) -> usize {
    m.state::<LoadedFiles>().0.values().map(|source| source.errors).sum()
}
