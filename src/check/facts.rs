//! Facts of the background that are unlike the many beside them, as mistyped ones are.

use foldhash::HashSet;
use itertools::Itertools;

use super::{Findings, Flaw, counted};
use crate::builtins::{brief, indicator};
use crate::engine::{Definition, Program, clause_parts};
use crate::task::{Mode, Task};
use crate::term::{Functor, Term};

/// An odd fact is suspect only beside this many times as many ordinary ones.
const ODDS: usize = 4;

/// Checks the facts of the predicates that learning can reach.
pub fn check(task: &Task, reached: &[Functor], findings: &mut Findings) {
    let (program, bias) = (task.background.program(), &task.bias);
    let places = bias.modes().flat_map(Mode::typed);
    // Aleph's users list the members of a type under its name, as in `shape(circle)`.
    let types = places.filter_map(|(_, kind)| Some(Functor::new(kind.term().as_atom()?, 1)));
    let in_use: HashSet<Functor> = types.chain(reached.iter().copied()).collect();
    let unreached = program.predicates().filter(|it| !in_use.contains(it));
    let namesakes = unreached.into_group_map_by(|it| it.name);
    for &predicate in reached.iter().filter(|&&it| program.is_user_defined(it)) {
        variables(program, predicate, findings);
        for &other in namesakes.get(&predicate.name).into_iter().flatten() {
            stray(program, [predicate, other], findings);
        }
    }
}

fn is_fact(clause: Term<'_>) -> bool {
    clause_parts(clause).0.cell() == clause.cell()
}

/// `likes(John, tea)` holds of everyone.
fn variables(program: &Program, predicate: Functor, findings: &mut Findings) {
    let Definition::Clauses(clauses) = program.definition(predicate) else { return };
    let has_variable = |fact: &Term<'_>| {
        let mut variables = fact.args().filter_map(|arg| arg.as_var());
        fact.args().all(|arg| arg.as_compound().is_none())
            && !fact.is_ground()
            && variables.all_unique()
    };
    let (odd, usual): (Vec<_>, Vec<_>) = clauses.terms().partition(has_variable);
    if usual.len() >= ODDS * odd.len() && usual.iter().all(|&it| is_fact(it) && it.is_ground()) {
        for fact in odd {
            let fact = brief(program, fact);
            let message = format!("the fact {fact} has a variable, so it holds of any value there");
            let fix = "a name that begins with a capital needs quotes";
            findings.warn(Flaw::VariableInFact, program.location(predicate), message, fix);
        }
    }
}

/// `weight(ann, 61,5)` is no fact of `weight/2`.
fn stray(program: &Program, [predicate, other]: [Functor; 2], findings: &mut Findings) {
    if ODDS * program.clause_count(other) > program.clause_count(predicate) {
        return;
    }
    let clauses = program.clauses(other);
    let Some(first) = clauses.first().filter(|_| clauses.iter().all(|it| is_fact(it.term())))
    else {
        return;
    };
    let message = format!(
        "{} has {}, so it is no fact of {} and is never used",
        brief(program, first.term()),
        counted(other.arity as usize, "argument"),
        indicator(program, predicate)
    );
    let fix = "look for a comma too many or too few";
    findings.warn(Flaw::WrongArity, program.location(other), message, fix);
}
