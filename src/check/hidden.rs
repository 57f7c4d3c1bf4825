//! Modes and rules that read the facts behind an as-of or known labels, and so could see the future.

use foldhash::HashSet;

use super::declarations::reached;
use super::{Finding, Flaw};
use crate::builtins::indicator;
use crate::engine::{Definition, clause_parts};
use crate::model::Error;
use crate::tables::Schema;
use crate::task::{Task, ace};
use crate::term::{Atom, Stored, Term};

/// Each body mode, and each rule that a mode reaches, that names such facts.
pub(super) fn findings(task: &Task) -> Vec<Finding> {
    let program = task.background.program();
    let Some(schema) = Schema::of(program).ok().flatten().filter(Schema::hides_rows) else {
        return Vec::new();
    };
    let hidden: HashSet<Atom> = schema.hidden_facts().map(|it| it.name).collect();
    // A name with fewer arguments may be completed by call/N.
    let named = |term: Term<'_>| {
        term.subterms().filter_map(Term::functor).map(|it| it.name).find(|it| hidden.contains(it))
    };
    let finding = |location, subject: String, name: Atom| {
        let message = format!("{subject} calls {name}/2, which has what an example may not see");
        let visible = name.as_str().rsplit_once('_').map_or("", |it| it.0);
        Finding::error(Flaw::ReadsHiddenRows, location, message)
            .fixed_by(format!("call {visible}/2"))
    };
    let modes = task.bias.body_modes.iter().filter_map(|mode| {
        let name = named(mode.pattern.term())?;
        let subject = format!("the mode {}", task.brief(mode.pattern.term()));
        Some(finding(task.bias.location(mode), subject, name))
    });
    let ours: HashSet<Stored> = ace::our_clauses(&schema.visibility_rules()).into_iter().collect();
    let rules = reached(task).into_iter().filter_map(|caller| {
        let Definition::Clauses(clauses) = program.definition(caller) else { return None };
        let reads =
            |clause| named(clause_parts(clause).1).filter(|_| !ours.contains(&Stored::new(clause)));
        let name = clauses.terms().find_map(reads)?;
        let subject = format!("a rule for {}", indicator(program, caller));
        Some(finding(program.location(caller), subject, name))
    });
    modes.chain(rules).collect()
}

/// Refuses a task whose models could read what their examples may not see.
pub fn refuse_hidden_reads(task: &Task) -> Result<(), Error> {
    let Some(Finding { location, message, fix, .. }) = findings(task).into_iter().next() else {
        return Ok(());
    };
    let place = location.map(|at| format!("{}:{}: ", at.file, at.line)).unwrap_or_default();
    Err(Error::Task(format!("{place}{message}; {}", fix.unwrap_or_default())))
}
