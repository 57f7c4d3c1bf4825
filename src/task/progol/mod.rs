//! Progol's one file: directives that end in `?`, positives as facts, and negatives as `:- Goal.`
//!
//! The loader reads it as a program. The examples are then taken out of that, and what is left
//! becomes a `background` for Aleph's search.

mod background;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

pub use background::type_predicate;

use super::sources::{self, DIRECTIVE_LIMITS};
use super::{Declarations, Examples, Mode, Sign};
use crate::atom;
use crate::builtins::{self, brief, read_as_progol, report};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{self, Diagnostic, Location};
use crate::term::{Atom, Functor, Stored, Term};

pub(super) fn register(table: &mut Builtins) {
    table.library(include_str!("../../../prolog/progol.pl"));
    table.pure("$refuse_left_out", 1, |m, args| {
        let goal = m.term(args[0]).functor();
        goal.map_or(Ok(()), |goal| background::refuse_left_out(m.program(), goal)).map(|()| true)
    });
}

/// Where each copy of a clause was read, in order.
type ClauseLocations = HashMap<Stored, VecDeque<Location>>;

/// What has been set aside while files are read.
#[derive(Clone, Default)]
struct ProgolClauses {
    /// The bodies of the clauses with no head: negatives and constraints.
    denials: Vec<(Stored, Location)>,
    /// Where each clause that follows its head mode was read.
    locations: ClauseLocations,
}

/// Whether a path names a file in Progol's syntax.
pub(super) fn is_task(path: &Path) -> bool {
    path.is_file() && std::fs::read(path).is_ok_and(|text| syntax::is_progol(&text))
}

/// Reads a task, in place of the last one. Problems are reported.
pub fn load(m: &mut Machine, path: &Path) -> Result<(), Stop> {
    sources::begin(m, path);
    m.state::<Declarations>().is_progol = true;
    m.succeeds(atom!("$progol_defaults").into(), DIRECTIVE_LIMITS)?;
    let ProgolClauses { denials, mut locations } = read(m, path, sources::consult_part)?;
    let (targets, mut examples) = (targets(m), Examples::default());
    for &target in &targets {
        take_positives(m, target, &mut locations, &mut examples)?;
    }
    let is_example = |goal: &Stored| goal.term().functor().is_some_and(|it| targets.contains(&it));
    let (negatives, constraints): (Vec<_>, Vec<_>) =
        denials.into_iter().partition(|(goal, _)| is_example(goal));
    for (negative, location) in negatives {
        examples.add(m, negative, Sign::Negative, Some(location));
    }
    m.state::<Declarations>().examples = examples;
    allow_all_modes(m);
    background::complete(m, &targets, &constraints)
}

/// Loads a file of further examples. Its facts join the program, and its negatives `examples`.
pub fn consult_examples(m: &mut Machine, path: &Path, examples: &mut Examples) -> Result<(), Stop> {
    for (negative, location) in read(m, path, builtins::consult)?.denials {
        examples.add(m, negative, Sign::Negative, Some(location));
    }
    Ok(())
}

fn read(
    m: &mut Machine,
    path: &Path,
    consult: fn(&mut Machine, &Path) -> Result<(), Stop>,
) -> Result<ProgolClauses, Stop> {
    read_as_progol(m, Some(translate));
    let ended = sources::guarded(m, path, |m| consult(m, path));
    read_as_progol(m, None);
    let clauses = std::mem::take(m.state());
    ended.map(|()| clauses)
}

/// What the loader is to take in place of a term of the file.
fn translate(m: &mut Machine, term: Term<'_>, location: Location) -> Option<Stored> {
    if let Some([query]) = term.matching(atom!("?-")) {
        return Some(Stored::build(|heap| {
            let query = heap.copy(query);
            let directive = heap.compound(atom!("progol"), &[query]);
            heap.compound(Atom::NECK, &[directive])
        }));
    }
    let (head, body) = crate::engine::clause_parts(term);
    let denied = term.matching(Atom::NECK).map(|[goal]| goal);
    if let Some(goal) = denied.or((head.as_atom() == Some(Atom::FALSE)).then_some(body)) {
        m.state::<ProgolClauses>().denials.push((Stored::new(goal), location));
        return None;
    }
    let clause = Stored::new(term);
    let heads = &m.state::<Declarations>().bias.head_modes;
    if heads.iter().any(|mode| Some(mode.predicate()) == head.functor()) {
        m.state::<ProgolClauses>().locations.entry(clause.clone()).or_default().push_back(location);
    }
    Some(clause)
}

/// The predicates that have head modes. A head mode for `false` is dropped, with a warning.
fn targets(m: &mut Machine) -> IndexSet<Functor> {
    let bias = Arc::make_mut(&mut m.state::<Declarations>().bias);
    let is_denial = |mode: &Mode| mode.predicate() == Functor::new(Atom::FALSE, 0);
    let denial = bias.head_modes.iter().find(|it| is_denial(it)).map(|it| bias.location(it));
    bias.head_modes.retain(|mode| !is_denial(mode));
    let targets = bias.head_modes.iter().map(Mode::predicate).collect();
    if let Some(location) = denial {
        let message =
            "the head mode for false is ignored: use induce_constraints to learn constraints";
        report(m, Diagnostic::warning(location, message));
    }
    targets
}

/// Moves a target's ground facts from the program to the examples.
fn take_positives(
    m: &mut Machine,
    target: Functor,
    locations: &mut ClauseLocations,
    examples: &mut Examples,
) -> Result<(), Stop> {
    let is_example =
        |clause: &Stored| clause.term().functor() == Some(target) && clause.term().is_ground();
    let (facts, rules): (Vec<_>, Vec<_>) =
        m.program().clauses(target).into_iter().partition(is_example);
    m.program_mut().abolish(target);
    sources::note_defined(m, [target]);
    let mut location = |clause: &Stored| locations.get_mut(clause)?.pop_front();
    let rules: Vec<_> = rules.iter().map(|rule| (rule, location(rule))).collect();
    for &(rule, location) in &rules {
        m.program_mut().add_clause(rule.term(), location)?;
    }
    if let Some(&(rule, location)) = rules.first() {
        let message = format!(
            "{} stays in the background: only ground facts of {target} are generalised",
            brief(m.program(), rule.term())
        );
        report(m, Diagnostic::warning(location, message));
    }
    for fact in facts {
        let location = location(&fact);
        examples.add(m, fact, Sign::Positive, location);
    }
    Ok(())
}

/// A predicate with positives and no determinations may call whatever has a body mode.
fn allow_all_modes(m: &mut Machine) {
    let Declarations { bias, examples, .. } = m.state();
    let bias = Arc::make_mut(bias);
    let called: IndexSet<Functor> = bias.body_modes.iter().map(Mode::predicate).collect();
    for target in examples.positives.iter().filter_map(|it| it.term().functor()) {
        bias.determinations.entry(target).or_insert_with(|| called.clone());
    }
}
