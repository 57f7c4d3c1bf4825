//! Writes a goal, and the clauses that it can reach, as text that Scryer reads without operators.
//!
//! Every goal must be the user's or an offered one, and known before it runs. That keeps Scryer
//! away from files and commands. The user's predicates get a prefix, so none is taken for its own.

use indexmap::{IndexMap, IndexSet};

use super::offered::OFFERED;
use crate::engine::{Definition, Program, Stop, clause_parts, strip_module};
use crate::syntax::{self, Ops, WriteOptions};
use crate::term::{Atom, Functor, Term, Value};

/// A user's predicate as Scryer gets it.
#[derive(Clone, PartialEq)]
pub struct ExportedPredicate {
    /// A head with a variable in each argument.
    pub head: String,
    pub clauses: Vec<String>,
}

pub struct ClauseExporter<'p> {
    program: &'p Program,
    pub libraries: IndexSet<Atom>,
    reached: IndexSet<Functor>,
}

/// Something still to write.
enum PendingOutput<'a> {
    /// A goal, with the number of arguments that it will be given.
    Goal(Term<'a>, usize),
    Data(Term<'a>),
    Text(&'static str),
}

/// A term with no operators, in brackets so that it may stand anywhere.
pub fn data(term: Term<'_>) -> Result<String, Stop> {
    if term.is_cyclic() {
        return Err(Stop::representation_error("acyclic_term"));
    }
    match term.subterms().find(|part| part.cell().as_float().is_some_and(|x| !x.is_finite())) {
        Some(part) => Err(Stop::domain_error("finite_number", part)),
        None => Ok(format!("({})", canonical(term))),
    }
}

fn canonical(term: Term<'_>) -> String {
    let options = WriteOptions { quoted: true, ignore_ops: true, ..WriteOptions::default() };
    syntax::write(term, &Ops::default(), &options)
}

fn own_name(name: Atom) -> Atom {
    Atom::new(&format!("user {name}"))
}

/// `name(args...)`, from the text of each argument.
fn apply(name: Atom, args: Vec<String>) -> String {
    let name = canonical(Value::from(name).term());
    if args.is_empty() { name } else { format!("{name}({})", args.join(",")) }
}

impl<'p> ClauseExporter<'p> {
    pub fn new(program: &'p Program) -> ClauseExporter<'p> {
        ClauseExporter { program, libraries: IndexSet::new(), reached: IndexSet::new() }
    }

    pub fn goal(&mut self, goal: Term<'_>) -> Result<String, Stop> {
        data(goal)?;
        let (mut text, mut steps) = (String::new(), vec![PendingOutput::Goal(goal, 0)]);
        while let Some(step) = steps.pop() {
            match step {
                PendingOutput::Goal(goal, extra) => {
                    text += &self.call(strip_module(goal), extra, &mut steps)?
                }
                PendingOutput::Data(term) => text += &format!("({})", canonical(term)),
                PendingOutput::Text(part) => text += part,
            }
        }
        Ok(text)
    }

    /// The name that Scryer knows a goal by. Its arguments are left in `steps`.
    fn call<'a>(
        &mut self,
        goal: Term<'a>,
        extra: usize,
        steps: &mut Vec<PendingOutput<'a>>,
    ) -> Result<String, Stop> {
        let Functor { name, arity } =
            goal.functor().ok_or_else(|| Stop::expected("callable", goal))?;
        let (name, goals) = self.resolve(Functor::new(name, arity as usize + extra))?;
        if goals.iter().skip(arity as usize).any(Option::is_some) {
            return Err(Stop::instantiation_error());
        }
        for (index, arg) in goal.args().enumerate().rev() {
            steps.push(PendingOutput::Text(if index + 1 == arity as usize { ")" } else { "," }));
            steps.push(
                goals
                    .get(index)
                    .copied()
                    .flatten()
                    .map_or(PendingOutput::Data(arg), |n| PendingOutput::Goal(arg, n)),
            );
        }
        let name = canonical(Value::from(name).term());
        Ok(if arity > 0 { name + "(" } else { format!("({name})") })
    }

    fn resolve(&mut self, functor: Functor) -> Result<(Atom, &'static [Option<usize>]), Stop> {
        match (self.program.definition(functor), OFFERED.predicates.get(&functor)) {
            (Definition::Table(_) | Definition::Clauses(_), _) => {
                self.reached.insert(functor);
                Ok((own_name(functor.name), &[]))
            }
            (_, Some(offered)) => {
                self.libraries.insert(offered.library);
                Ok((functor.name, &offered.goals))
            }
            (Definition::Native, _) => {
                Err(Stop::procedure_error("run_in_scryer", "procedure", functor))
            }
            (Definition::Undefined, _) => Err(Stop::unknown_procedure(functor)),
        }
    }

    /// The user's predicates that the goals so far can reach, but for those that `is_loaded`.
    pub fn predicates(
        &mut self,
        mut is_loaded: impl FnMut(Functor) -> bool,
    ) -> Result<IndexMap<Functor, ExportedPredicate>, Stop> {
        let (mut exported, mut done) = (IndexMap::new(), 0);
        while let Some(&functor) = self.reached.get_index(done) {
            done += 1;
            if !is_loaded(functor) {
                let clauses = self.program.clauses(functor);
                let clauses = clauses.iter().map(|clause| self.clause(functor, clause.term()));
                let head = apply(own_name(functor.name), vec!["_".into(); functor.arity as usize]);
                exported.insert(
                    functor,
                    ExportedPredicate { head, clauses: clauses.collect::<Result<_, _>>()? },
                );
            }
        }
        Ok(exported)
    }

    fn clause(&mut self, functor: Functor, clause: Term<'_>) -> Result<String, Stop> {
        let (head, body) = clause_parts(clause);
        let head = apply(own_name(functor.name), head.args().map(data).collect::<Result<_, _>>()?);
        Ok(format!(":-({head},{})", self.goal(body)?))
    }
}
