//! Runs the clauses of a model's file on Scryer Prolog, and compares its answers with ours.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::examples::unlabelled;
use super::table::written;
use super::{Error, ModelOutputs, Predictor, dataset, tree};
use crate::atom;
use crate::builtins::describe;
use crate::engine::{Limits, Machine, Stop, clause_parts, is_control};
use crate::task::ace::{self, models};
use crate::task::language::HeadNotation;
use crate::task::refusal;
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value, View};

/// The examples in one question. Each question hands over the background's rules again.
const BATCH: usize = 1000;
/// Sums and means may round differently.
const TOLERANCE: f64 = 1e-9;
/// The most differences that a report lists.
const MOST_LISTED: usize = 20;

/// It stops at the first goal that does not end, since each of those takes long.
const ASKING: &str = "
hornbeam_answers([], _, []).
hornbeam_answers([Example|Examples], Limit, [Answer|Answers]) :-
    catch(call_with_inference_limit(hornbeam_answer(Example, Found), Limit, End), Ball, Found = raised(Ball)),
    !,
    (   End == inference_limit_exceeded
    ->  Answer = endless, Answers = []
    ;   Answer = Found, hornbeam_answers(Examples, Limit, Answers)
    ).
";

/// How two engines compare on some examples.
#[derive(Clone, PartialEq, Debug, Serialize)]
pub struct VerifyReport {
    /// The number of examples.
    pub examples: usize,
    /// Those on which they differ.
    pub differences: Vec<EngineDisagreement>,
}

/// An example on which they differ.
#[derive(Clone, PartialEq, Debug, Serialize)]
pub struct EngineDisagreement {
    /// The example.
    pub example: String,
    /// Our prediction.
    pub hornbeam: String,
    /// Scryer's, or the error that it raised.
    pub scryer: String,
}

impl Predictor {
    /// Predicts each example on both engines.
    pub fn verify(&mut self) -> Result<VerifyReport, Error> {
        let mut machine = self.task.background.fork();
        if !machine.program().is_builtin(Functor::new(atom!("scryer"), 1)) {
            let why = "this Hornbeam was built without Scryer Prolog: install it with the default features";
            return Err(Error::Task(why.into()));
        }
        self.check_examples()?;
        let outputs = self.model.outputs(&self.task, &mut self.proving)?;
        let (examples, name) = (self.examples().cloned().collect_vec(), self.namer());
        let answers = self.ask(&mut machine, &examples).map_err(|stop| match stop {
            Stop::Interrupted => Error::Interrupted,
            _ => {
                Error::Task(format!("Scryer cannot run this model: {}", describe(&machine, &stop)))
            }
        })?;
        let mut differences = Vec::new();
        for (at, answer) in answers.iter().map(Stored::term).enumerate() {
            let example = || written(name(&examples[at]).term());
            if answer.as_atom() == Some(atom!("endless")) {
                let why = "it has no tabling and no bound on depth; if it only needs longer, raise the setting `inferences`";
                return Err(Error::Task(format!("Scryer does not end on {}: {why}", example())));
            }
            let ours = prediction(&outputs, at);
            if !agree(ours.term(), answer) {
                let [hornbeam, scryer] = [ours.term(), answer].map(shown);
                differences.push(EngineDisagreement { example: example(), hornbeam, scryer });
            }
        }
        Ok(VerifyReport { examples: examples.len(), differences })
    }

    /// Scryer's answers, up to the first that is `endless`.
    fn ask(&self, m: &mut Machine, examples: &[Stored]) -> Result<Vec<Stored>, Stop> {
        let heads = self.program.iter().filter_map(|it| clause_parts(it.term()).0.functor());
        // The background may hold the labels under the same name.
        heads.filter(|_| self.model.target().is_some()).for_each(|it| m.program_mut().abolish(it));
        let predicates = examples.iter().filter_map(|it| it.term().functor()).unique();
        let asking = predicates.map(|it| self.question(it)).chain(ace::our_clauses(ASKING));
        for clause in self.program.iter().cloned().chain(asking) {
            let mut heap = Heap::default();
            let clause = heap.put(&clause);
            let clause = unfolded(&mut heap, clause, m);
            m.program_mut().add_clause(heap.term(clause), None)?;
        }
        // The limit is on each example, and not on a question.
        let unlimited = Value::of(Stored::build(|heap| heap.int(1 << 50)).term());
        m.program_mut().set_flag(atom!("scryer_inferences"), unlimited.expect("it is ground"));
        let limit = self.task.settings.inferences.min(1 << 40) as i64;
        let mut answers = Vec::new();
        for (number, batch) in examples.chunks(BATCH).enumerate() {
            if answers.len() < number * BATCH {
                break;
            }
            m.scope(|m| {
                let heap = m.heap_mut();
                let batch = batch.iter().map(|example| heap.put(example)).collect_vec();
                let args = [heap.list(&batch), heap.int(limit), heap.var()];
                let goal = heap.compound(atom!("hornbeam_answers"), &args);
                let goal = heap.compound(atom!("scryer"), &[goal]);
                m.once(goal, Limits::default())?;
                let found =
                    m.term(args[2]).as_list().ok_or_else(|| refusal("it gave no answer"))?;
                answers.extend(found.into_iter().map(Stored::new));
                Ok::<_, Stop>(())
            })?;
        }
        Ok(answers)
    }

    /// `hornbeam_answer(Example, Prediction) :- ...`, which calls the model as a user would.
    fn question(&self, predicate: Functor) -> Stored {
        Stored::build(|heap| {
            let [pos, neg] = [atom!("pos"), atom!("neg")].map(|sign| heap.list(&[sign.into()]));
            let (mut example, answer) = (heap.skeleton(predicate), heap.var());
            let (goal, outcomes) = match self.model.target().filter(|it| !it.predicted.is_empty()) {
                Some(target) => {
                    let general = Stored::build(|it| target.head.put(it, &mut Default::default()));
                    let places = unlabelled(target, heap, general.term());
                    let labels = target.predicted.iter().map(|_| heap.var()).collect_vec();
                    example = target.head.template.fill(heap, &places);
                    let mut goal = tree::head(target, heap, &places, &labels);
                    if target.notation == HeadNotation::Models {
                        goal = models::inside(heap, places[0], goal);
                    }
                    (goal, [heap.list(&labels), atom!("none").into()])
                }
                None => {
                    let refuted = heap.compound(Atom::NEGATION, &[example]);
                    (refuted, [neg, pos])
                }
            };
            let [then, otherwise] = outcomes.map(|it| heap.compound(Atom::EQUALS, &[answer, it]));
            let choice = heap.compound(Atom::ARROW, &[goal, then]);
            let body = heap.compound(Atom::SEMICOLON, &[choice, otherwise]);
            let head = heap.compound(atom!("hornbeam_answer"), &[example, answer]);
            heap.compound(Atom::NECK, &[head, body])
        })
    }
}

/// A clause with the body of our `aggregate/4` in place of each call, since Scryer is handed only
/// goals that are known before they run.
fn unfolded(heap: &mut Heap, goal: Cell, m: &Machine) -> Cell {
    let Some(functor) = heap.term(goal).functor() else { return goal };
    let mut args = heap.term(goal).arg_cells();
    let has_ours = || ace::has_our_aggregate(m.program());
    match args[..] {
        [function, query, over, result] if functor.name == atom!("aggregate") && has_ours() => {
            let (query, values, value) = (unfolded(heap, query, m), heap.var(), heap.var());
            let goals = [
                heap.compound(atom!("findall"), &[over, query, values]),
                heap.compound(atom!("aggregate_values"), &[function, values, value]),
                heap.compound(Atom::EQUALS, &[result, value]),
            ];
            return heap.conjunction(&goals);
        }
        [_, body] if functor.name == Atom::NECK => args[1] = unfolded(heap, body, m),
        _ if is_control(functor) => args.iter_mut().for_each(|it| *it = unfolded(heap, *it, m)),
        _ => return goal,
    }
    heap.compound(functor.name, &args)
}

/// A list of one example's class, or of its numbers.
fn prediction(outputs: &ModelOutputs, at: usize) -> Stored {
    Stored::build(|heap| {
        let items = match outputs.chosen.get(at) {
            Some(&class) => vec![heap.value(outputs.classes[class])],
            None => outputs.row(at).iter().copied().map(Cell::float).collect(),
        };
        heap.list(&items)
    })
}

fn agree(ours: Term<'_>, theirs: Term<'_>) -> bool {
    let same = |(a, b): (Term<'_>, Term<'_>)| match (a.cell().as_float(), dataset::number(b)) {
        (Some(a), Some(b)) => (a - b).abs() <= TOLERANCE * a.abs().max(1.0),
        _ => Stored::build(|heap| as_scryer_has_it(heap, a)) == Stored::new(b),
    };
    let lists = ours.as_list().zip(theirs.as_list()).filter(|(a, b)| a.len() == b.len());
    lists.is_some_and(|(ours, theirs)| ours.into_iter().zip(theirs).all(same))
}

/// A term with a list of characters for each string.
fn as_scryer_has_it(heap: &mut Heap, term: Term<'_>) -> Cell {
    heap.copy_with(term, |heap, part| {
        let View::String(text) = part.view() else { return None };
        let chars = text.chars().map(|c| Atom::new(&c.to_string()).into()).collect_vec();
        Some(heap.list(&chars))
    })
}

fn shown(answer: Term<'_>) -> String {
    answer.one_or_many().into_iter().map(written).join(", ")
}

impl fmt::Display for VerifyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (examples, count) = (self.examples, self.differences.len());
        if count == 0 {
            return writeln!(
                f,
                "Scryer Prolog gives the same prediction for all {examples} examples."
            );
        }
        writeln!(f, "Scryer Prolog differs on {count} of {examples} examples:")?;
        for EngineDisagreement { example, hornbeam, scryer } in
            self.differences.iter().take(MOST_LISTED)
        {
            writeln!(f, "    {example}: {hornbeam} here, but {scryer} there")?;
        }
        if count > MOST_LISTED { writeln!(f, "    ...") } else { Ok(()) }
    }
}
