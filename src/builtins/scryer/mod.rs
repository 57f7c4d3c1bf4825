//! `scryer/1`: proves a goal on Scryer Prolog, which has constraint libraries.
//!
//! Scryer starts on first use. It is handed clauses that we have read, never the user's text.

mod export;
mod offered;
mod worker;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::atom;
use crate::engine::{Builtins, Definition, Machine, Program, Stop, Table};
use crate::syntax::{Ops, Reader, TextKind};
use crate::term::{Atom, Cell, Functor, Stored};
use export::{ClauseExporter, ExportedPredicate};
use offered::OFFERED;
use worker::ScryerThread;

/// The default of the flag `scryer_inferences`, which stops a goal that would never end.
pub(super) const INFERENCES: i64 = 20_000_000;

/// Answers come back as text, which our reader builds without recursion. Scryer writes `...` where
/// a term comes back on itself. Its `acyclic_term/1` is called only then, and only once the text
/// is written, because in version 0.10 it corrupts lists of characters.
const PRELUDE: &str = "
    use_module(library(iso_ext)), use_module(library(lists)), use_module(library(charsio)),
    assertz((not(Negated) :- \\+ Negated)),
    assertz(('$enter_model'(Entered) :- bb_put(model, Entered))),
    assertz(('$model'(Model) :- bb_get(model, Model))),
    assertz((answers(Template, Goal, Limit, Reply) :-
        All = findall(Copy-Open, (Goal, copy_term(Template, Copy, Open)), Pairs),
        catch((call_with_inference_limit(All, Limit, End), Outcome = answers(End, Pairs)),
              Ball, Outcome = raised(Ball)),
        write_term_to_chars(Outcome, [quoted(true), ignore_ops(true)], Text),
        (   append(_, ['.', '.', '.'|_], Text), \\+ acyclic_term(Outcome)
        ->  atom_chars(cyclic, Reply)
        ;   Reply = Text
        )))";

pub(super) fn register(table: &mut Builtins) {
    table.library(":- meta_predicate scryer(0).");
    table.pure("scryer", 1, scryer).help(
        "scryer(:Goal): Finds all its answers with Scryer Prolog, which has clpz, clpb and freeze.",
    );
}

/// Declares the operators of one of Scryer's libraries, and says whether there is such a library.
pub(super) fn import(m: &mut Machine, library: &str) -> bool {
    let Some(operators) = OFFERED.operators.get(&Atom::new(library)) else { return false };
    for &(name, op) in operators {
        m.program_mut().ops_mut().add(op.priority, op.kind, name);
    }
    true
}

/// Whether a goal of `scryer/1` may call this predicate of Scryer's.
pub(super) fn offers(functor: Functor) -> bool {
    OFFERED.predicates.contains_key(&functor)
}

/// A running Scryer, and what it has been given.
struct ScryerSession {
    worker: ScryerThread,
    libraries: HashSet<Atom>,
    predicates: HashMap<Functor, ExportedPredicate>,
    /// Tables are shared until they change, so a loaded one is known without reading it.
    tables: HashMap<Functor, Arc<Table>>,
}

/// Forked machines share one session, since starting another is slow.
#[derive(Clone, Default)]
struct SharedScryerSession(Arc<Mutex<Option<ScryerSession>>>);

fn table(program: &Program, functor: Functor) -> Option<&Arc<Table>> {
    if let Definition::Table(table) = program.definition(functor) { Some(table) } else { None }
}

impl ScryerSession {
    fn start(m: &mut Machine) -> Result<ScryerSession, Stop> {
        let worker = ScryerThread::start()?;
        worker.ask(m, PRELUDE)?;
        let (predicates, tables) = Default::default();
        let libraries = [atom!("builtins")].into_iter().collect();
        Ok(ScryerSession { worker, libraries, predicates, tables })
    }

    fn load_library(&mut self, m: &mut Machine, library: Atom) -> Result<(), Stop> {
        if self.libraries.insert(library) {
            self.worker.ask(m, &format!("use_module(library({library}))"))?;
        }
        Ok(())
    }

    fn load_predicate(
        &mut self,
        m: &mut Machine,
        functor: Functor,
        new: ExportedPredicate,
    ) -> Result<(), Stop> {
        if self.predicates.get(&functor) != Some(&new) {
            self.worker.ask(m, &format!("assertz({0}), retractall({0})", new.head))?;
            for clauses in new.clauses.chunks(500) {
                self.worker
                    .ask(m, &format!("\\+ \\+ maplist(assertz, [{}])", clauses.join(",")))?;
            }
            self.predicates.insert(functor, new);
        }
        self.tables.remove(&functor);
        self.tables.extend(table(m.program(), functor).map(|table| (functor, Arc::clone(table))));
        Ok(())
    }
}

/// Scryer's reply to a goal, which lists the values of `template`.
fn consult_scryer(
    m: &mut Machine,
    slot: &mut Option<ScryerSession>,
    goal: Cell,
    template: Cell,
) -> Result<String, Stop> {
    let mut export = ClauseExporter::new(m.program());
    let (goal, template) = (export.goal(m.term(goal))?, export::data(m.term(template))?);
    let predicates = export.predicates(|functor| {
        let loaded = slot.as_ref().and_then(|session| session.tables.get(&functor));
        loaded.zip(table(m.program(), functor)).is_some_and(|(old, new)| Arc::ptr_eq(old, new))
    })?;
    let libraries = export.libraries;
    let limit = m.program().flag(atom!("scryer_inferences")).and_then(|flag| flag.term().as_int());
    // The session is put back only if all goes well.
    let mut session = slot.take().map_or_else(|| ScryerSession::start(m), Ok)?;
    libraries.into_iter().try_for_each(|library| session.load_library(m, library))?;
    predicates
        .into_iter()
        .try_for_each(|(functor, new)| session.load_predicate(m, functor, new))?;
    let limit = limit.unwrap_or(INFERENCES);
    let reply = session.worker.ask(m, &format!("answers({template},{goal},{limit},Reply)"))?;
    *slot = Some(session);
    Ok(reply)
}

fn scryer(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let variables = super::terms::variables(m.term(args[0]));
    let template = m.heap_mut().list(&variables);
    let SharedScryerSession(session) = m.state::<SharedScryerSession>().clone();
    let reply = consult_scryer(m, &mut session.lock(), args[0], template)?;
    let mut reader = Reader::new(reply.as_bytes(), atom!("scryer"));
    reader.set_double_quotes(TextKind::Chars);
    let outcome = reader.read_only(m.heap_mut(), &Ops::default());
    let outcome = m.term(outcome.map_err(|_| Stop::representation_error("scryer_answer"))?);
    if let Some([ball]) = outcome.matching(atom!("raised")) {
        return Err(Stop::throw(Stored::new(ball)));
    }
    if outcome.as_atom() == Some(atom!("cyclic")) {
        return Err(Stop::representation_error("acyclic_term"));
    }
    let pairs = outcome.matching(atom!("answers")).and_then(|[_, pairs]| pairs.as_list());
    let pairs = pairs.ok_or_else(|| Stop::resource_error("scryer_inferences"))?;
    let mut answers = Vec::new();
    for [answer, open] in pairs.into_iter().filter_map(|pair| pair.matching(Atom::MINUS)) {
        // Without its constraints, an answer would claim too much.
        if open.cell() != Cell::NIL {
            return Err(Stop::domain_error("answer_without_constraints", open));
        }
        answers.push(answer.cell());
    }
    m.unify_each(template, &answers)
}
