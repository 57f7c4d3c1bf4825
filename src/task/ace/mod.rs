//! ACE's files: `.s` for settings and bias, `.kb` for examples and `.bg` for background.
//!
//! The settings file is read first, because it says what format the others have, and understood
//! last, because its rules may call them.

mod bias;
mod checks;
mod examples;
mod facts;
mod held_out;
pub mod models;
mod rmode;
mod source;
mod types;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use held_out::{HoldOutQuery, subset, test_task};

use super::{Declarations, sources};
use crate::atom;
use crate::builtins::{self, collect_diagnostics, report};
use crate::cover::Literal;
use crate::engine::{Builtins, Machine, Program, Stop, clause_parts};
use crate::syntax::{self, Diagnostic, Location, Ops};
use crate::term::{Atom, Cell, Functor, Stored};

/// Defines `aggregate/4` for the tasks that use it, and for their programs.
pub const AGGREGATE: &str = include_str!("../../../prolog/ace_aggregate.pl");

/// `aggregate/4`
pub fn aggregate() -> Functor {
    Functor::new(atom!("aggregate"), 4)
}

/// Whether a literal calls `aggregate/4`, at any depth.
pub fn aggregates(literal: &Literal) -> bool {
    if literal.template.is_flat() {
        return literal.template.predicate == aggregate();
    }
    let goal = Stored::build(|heap| literal.put(heap, &mut Default::default()));
    goal.term().subterms().any(|term| term.functor() == Some(aggregate()))
}

/// Whether a program's `aggregate/4` is [`AGGREGATE`], which a saved model or table may have brought.
pub fn has_our_aggregate(program: &Program) -> bool {
    program.is_user_defined(Functor::new(atom!("aggregate_values"), 3))
}

/// Whether it also adds as [`AGGREGATE`] does. Some saved models bring one that adds in row order.
pub fn has_our_sums(program: &Program) -> bool {
    let ours = our_clauses(AGGREGATE);
    program.clauses(Functor::new(atom!("aggregate_values"), 3)).iter().all(|it| ours.contains(it))
}

/// Adds [`AGGREGATE`] to a program that has no `aggregate/4`, and gives what that defines.
pub fn define_aggregate(program: &mut Program) -> Vec<Functor> {
    if program.is_user_defined(aggregate()) { Vec::new() } else { define(program, AGGREGATE) }
}

/// A goal in the settings that has more answers than this is taken to have no end of them.
pub const MOST_ANSWERS: usize = 5_000_000;

/// What an ACE task has besides its bias, settings and examples.
#[derive(Clone)]
pub struct AceApplication {
    /// The path of its files, without their extensions.
    pub stem: PathBuf,
    /// The commands of its `execute/1` facts.
    pub commands: Vec<(Stored, Location)>,
    /// The query of `leave_out/1`.
    pub leave_out: Option<(Stored, Location)>,
    /// How examples are found in a knowledge base.
    labelling: examples::LabelSource,
    /// The program before the knowledge base was loaded.
    background: Program,
}

pub(super) fn register(table: &mut Builtins) {
    models::register(table);
}

/// Reads the task with this stem, in place of the last one. Problems are reported.
pub fn load(m: &mut Machine, stem: &Path) -> Result<(), Stop> {
    // What the last task defined must not count as the user's.
    sources::begin(m, &stem.with_added_extension("s"));
    sources::guarded(m, stem, |m| read(m, stem))
}

fn read(m: &mut Machine, stem: &Path) -> Result<(), Stop> {
    let [settings, background, examples] =
        ["s", "bg", "kb"].map(|it| stem.with_added_extension(it));
    let (facts, mut messages) = collect_diagnostics(m, |m| facts::read(m, &settings));
    let mut facts = facts?;
    if settings.is_file() && background.exists() {
        sources::consult_part(m, &background)?;
        // The background may declare an operator that the settings use.
        if messages.iter().any(Diagnostic::is_error) {
            (facts, messages) = (facts::read(m, &settings)?, Vec::new());
        }
    }
    messages.into_iter().for_each(|message| report(m, message));
    if !settings.is_file() {
        return Ok(());
    }
    let (background, is_models) = (m.program().clone(), facts.is_models(m));
    *m.state::<models::Interpretations>() = models::Interpretations::default();
    examples::consult(m, &examples, is_models)?;
    // That has been reported, and most declarations would seem to be at fault.
    if !examples.exists() {
        return Ok(());
    }
    let facts = facts.understand(m)?;
    let Some(labelling) = examples::LabelSource::declared(m, &facts, is_models) else {
        return Ok(());
    };
    let found = labelling.examples(m, 0, &examples, false)?;
    let language = bias::language(m, &facts, &labelling, &found);
    let found = checks::rooted(m, found, &language.target)?;
    checks::repeats(m, &found, &language.target, &examples);
    checks::classes(m, &found, &language.target, facts.location("classes"));
    let application = AceApplication {
        stem: stem.to_owned(),
        commands: facts.arguments("execute").map(|(it, at)| (Stored::new(it), at)).collect(),
        leave_out: facts.arguments("leave_out").last().map(|(query, at)| (Stored::new(query), at)),
        labelling,
        background,
    };
    let declared = m.state::<Declarations>();
    Arc::make_mut(&mut declared.bias).language = Some(Arc::new(language));
    declared.examples.positives = Arc::new(found);
    declared.application = Some(Arc::new(application));
    Ok(())
}

/// The clauses in a text of ours.
pub fn our_clauses(text: &str) -> Vec<Stored> {
    let (mut reader, ops) = (syntax::Reader::new(text.as_bytes(), Atom::NIL), Ops::default());
    let (mut heap, mut clauses) = (Default::default(), Vec::new());
    while let Some(read) = reader.read(&mut heap, &ops) {
        clauses.push(Stored::new(heap.term(read.expect("our own clauses are well formed"))));
    }
    clauses
}

/// Adds the clauses in a text of ours, but not for predicates that the user has defined.
pub fn define(program: &mut Program, text: &str) -> Vec<Functor> {
    let mut defined = Vec::new();
    for clause in our_clauses(text).iter().map(Stored::term) {
        let predicate = clause_parts(clause).0.functor().expect("a clause's head");
        if defined.contains(&predicate) || !program.is_user_defined(predicate) {
            program.add_clause(clause, None).expect("our own clauses are legal");
            defined.push(predicate);
        }
    }
    defined
}

/// Refuses a goal that has given this many answers, if they are too many.
pub fn check_answers(count: usize) -> Result<(), Stop> {
    match count {
        ..=MOST_ANSWERS => Ok(()),
        _ => Err(super::refusal(format!("it has over {MOST_ANSWERS} answers"))),
    }
}

fn error(m: &mut Machine, location: impl Into<Option<Location>>, message: String) {
    report(m, Diagnostic::error(location.into(), message));
}

fn warn(m: &mut Machine, location: impl Into<Option<Location>>, message: String) {
    report(m, Diagnostic::warning(location.into(), message));
}

/// Reports the exception in a result, if it has one.
fn report_failure<T>(
    m: &mut Machine,
    location: impl Into<Option<Location>>,
    result: Result<T, Stop>,
) {
    if let Err(stop) = result {
        error(m, location, builtins::describe(m, &stop));
    }
}

/// Every instance of `template` for which `goal` holds. An error is reported, and gives none.
fn find_all(
    m: &mut Machine,
    location: Option<Location>,
    template: Cell,
    goal: Cell,
) -> Result<Vec<Stored>, Stop> {
    let mut found = Vec::new();
    let ended = m.solve(goal, sources::DIRECTIVE_LIMITS, |m| {
        found.push(Stored::new(m.term(template)));
        if found.len() <= MOST_ANSWERS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    match ended.and_then(|()| check_answers(found.len())) {
        Ok(()) => Ok(found),
        Err(stop @ Stop::Halt(_)) => Err(stop),
        Err(stop @ Stop::Interrupted) => {
            let goal = builtins::brief(m.program(), m.term(goal));
            warn(m, location, format!("the goal {goal} was stopped before it ended"));
            Err(stop)
        }
        Err(stop) => {
            let goal = builtins::brief(m.program(), m.term(goal));
            let message = format!("{}, while proving {goal}", builtins::describe(m, &stop));
            error(m, location, message);
            Ok(Vec::new())
        }
    }
}
