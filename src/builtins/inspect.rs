//! Looking at a program: `listing/1` and `help/1`.

use super::advice::{did_you_mean, typing_errors};
use super::messages::indicator;
use super::text::{atomic_text, optional_int};
use super::write_output;
use crate::atom;
use crate::engine::{Builtins, Definition, Machine, Program, Stop, strip_module};
use crate::syntax::{portray_clause, writeq};
use crate::term::{Atom, Cell, Functor, Term};

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("listing", 0, |m, _| {
            let is_own = |functor: &Functor| !functor.name.as_str().starts_with('$');
            list(m, m.program().predicates().filter(is_own).collect())
        })
        .help("listing: Writes every predicate of the program.");
    table
        .effect("listing", 1, listing)
        .help("listing(+Name), listing(+Name/Arity): Writes its clauses.");
    table
        .effect("help", 0, |m, _| write_output(m, OVERVIEW).map(|()| true))
        .help("help: How to get about.");
    table
        .effect("help", 1, help)
        .help("help(+Name), help(+Name/Arity): Says what a predicate does.");
    table
        .effect("apropos", 1, apropos)
        .help("apropos(+Text): The builtins whose help holds the text.");
}

const OVERVIEW: &str = "\
Type a goal and a full stop. After an answer, ; asks for the next and Enter stops.
  [file].           load a file          make.           load changed files again
  listing(name).    show a predicate     trace.          follow the next goals
  help(name).       explain a builtin    apropos(text).  search the builtins
  read_all(task).   load an Aleph task   induce.         learn a theory
  help(settings).   list its settings    time(goal).     count inferences and time
Tab completes a name, Ctrl-C stops a goal, and halt. or Ctrl-D leaves.
";

/// `Name`, `Name/Arity` or `Name//Arity`.
struct PredicateSpec {
    name: Atom,
    arity: Option<i64>,
}

impl PredicateSpec {
    fn new(term: Term<'_>) -> Result<PredicateSpec, Stop> {
        let term = strip_module(term);
        let (name, arity) = match (term.matching(Atom::SLASH), term.matching(atom!("//"))) {
            (Some([name, arity]), _) => (name, optional_int(arity)?),
            (_, Some([name, arity])) => (name, optional_int(arity)?.map(|n| n.saturating_add(2))),
            _ => (term, None),
        };
        let name = name.as_atom().ok_or_else(|| Stop::expected("predicate_indicator", term))?;
        Ok(PredicateSpec { name, arity })
    }

    /// The user's and the built-in predicates that match. It is an error if none does.
    fn find(&self, program: &Program) -> Result<indexmap::IndexSet<Functor>, Stop> {
        let matches =
            |f: &Functor| f.name == self.name && self.arity.is_none_or(|n| n == i64::from(f.arity));
        let found: indexmap::IndexSet<_> =
            program.predicates().chain(program.builtins()).filter(matches).collect();
        let missing = Functor::new(self.name, self.arity.unwrap_or(0).clamp(0, 255) as usize);
        if found.is_empty() { Err(Stop::unknown_procedure(missing)) } else { Ok(found) }
    }
}

fn listing(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut found = Vec::new();
    for pattern in m.term(args[0]).as_list().unwrap_or(vec![m.term(args[0])]) {
        found.extend(PredicateSpec::new(pattern)?.find(m.program())?);
    }
    list(m, found)
}

fn list(m: &mut Machine, predicates: Vec<Functor>) -> Result<bool, Stop> {
    let program = m.program().clone();
    for functor in predicates {
        let name = indicator(&program, functor);
        if matches!(program.definition(functor), Definition::Native) {
            write_output(m, &format!("% {name} is built in.\n"))?;
        }
        if program.is_dynamic(functor) {
            write_output(m, &format!(":- dynamic {name}.\n\n"))?;
        }
        if program.is_tabled(functor) {
            let modes = program.table_modes(functor).map(|head| writeq(head.term(), program.ops()));
            write_output(m, &format!(":- table {}.\n\n", modes.unwrap_or(name)))?;
        }
        for clause in program.clauses(functor) {
            write_output(m, &portray_clause(clause.term(), program.ops()))?;
        }
        write_output(m, "\n")?;
    }
    Ok(true)
}

fn explanation(program: &Program, functor: Functor) -> String {
    let name = indicator(program, functor);
    match (program.definition(functor), program.location(functor)) {
        (Definition::Native, _) => program.help(functor).unwrap_or(format!("{name} is built in.")),
        (_, Some(location)) => format!("{name} is defined at {location}."),
        (_, None) => format!("{name} is defined by the program."),
    }
}

fn write_lines(m: &mut Machine, lines: indexmap::IndexSet<String>) -> Result<bool, Stop> {
    lines.into_iter().try_for_each(|line| write_output(m, &(line + "\n"))).map(|()| true)
}

/// The name and the text of each subject that is not a predicate.
fn topics(m: &mut Machine) -> Vec<(String, String)> {
    m.program().topics().to_vec().into_iter().flat_map(|topics| topics(m)).collect()
}

fn help(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (pattern, topics) = (PredicateSpec::new(m.term(args[0]))?, topics(m));
    let (program, wanted) = (m.program(), pattern.name.as_str());
    let predicates = pattern.find(program).unwrap_or_default().into_iter();
    let mut lines: indexmap::IndexSet<_> = predicates.map(|f| explanation(program, f)).collect();
    let named = topics.iter().filter(|topic| topic.0 == wanted && pattern.arity.is_none());
    lines.extend(named.map(|topic| topic.1.trim_end().to_owned()));
    if lines.is_empty() {
        let close = topics.iter().find(|topic| typing_errors(wanted, &topic.0).is_some());
        let hint = close.map(|topic| format!("did you mean {}?", topic.0));
        let hint = hint.or(did_you_mean(program, Functor::new(pattern.name, Functor::MAX_ARITY)));
        lines.insert(format!("No help for {wanted}; {}", hint.unwrap_or("try apropos/1.".into())));
    }
    write_lines(m, lines)
}

fn apropos(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (wanted, topics) = (atomic_text(m.term(args[0]))?.to_lowercase(), topics(m));
    let builtins = m.program().builtins().map(|functor| explanation(m.program(), functor));
    let summaries = topics.iter().filter_map(|topic| topic.1.lines().next()).map(String::from);
    let lines = builtins.chain(summaries).filter(|line| line.to_lowercase().contains(&wanted));
    let lines = lines.collect();
    write_lines(m, lines)
}
