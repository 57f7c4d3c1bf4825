//! The examples in a knowledge base, as atoms of the target that hold their labels.

use std::path::Path;

use itertools::Itertools;

use super::facts::SettingsFacts;
use super::models::{self, Interpretations};
use super::rmode::signs;
use super::types::TypeDeclarations;
use super::{error, find_all, warn};
use crate::atom;
use crate::builtins::{brief, did_you_mean, divert_clauses};
use crate::cover::{Arg, Literal, Template};
use crate::engine::{Definition, Machine, Stop};
use crate::syntax::Location;
use crate::task::language::{HeadNotation, Target, TypedVar};
use crate::task::{Declarations, declare, sources};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value};

/// The faulty examples that get a message each.
pub const MOST_NAMED: usize = 10;

/// How the examples and their labels are found.
#[derive(Clone)]
pub enum LabelSource {
    /// They are the answers of the `predict` atom, with its signs.
    Key(Stored, Location),
    /// Each model is one, labelled by the first answer of `Labels-Goal`.
    Answer(Stored),
    /// Each model is one, labelled by the class that is true in it.
    Classes(Vec<Value>),
}

/// Loads a knowledge base.
pub fn consult(m: &mut Machine, path: &Path, is_models: bool) -> Result<(), Stop> {
    divert_clauses(m, is_models.then_some(models::add));
    let ended = sources::consult_part(m, path);
    models::finish(m);
    ended
}

/// The inputs of an example.
pub fn key(example: &Stored, target: &Target) -> Vec<Option<Value>> {
    target.inputs().map(|place| example.term().args().nth(place).and_then(Value::of)).collect()
}

fn is_defined(m: &Machine, predicate: Functor) -> bool {
    !matches!(m.program().definition(predicate), Definition::Undefined)
}

fn is_output(arg: Term<'_>) -> bool {
    signs(arg).is_some_and(|(signs, _)| !signs.old)
}

impl LabelSource {
    /// Nothing if the settings do not say, which is reported.
    pub fn declared(
        m: &mut Machine,
        facts: &SettingsFacts,
        is_models: bool,
    ) -> Option<LabelSource> {
        let predict = facts.arguments("predict").last();
        if let Some((_, location)) = predict.filter(|_| facts.arguments("predict").count() > 1) {
            let targets = facts.arguments("predict").filter_map(|(atom, _)| atom.functor());
            let targets: Vec<String> =
                targets.filter(|&it| is_defined(m, it)).unique().map(|it| it.to_string()).collect();
            if targets.len() > 1 {
                let targets = targets.join(" and ");
                let advice = "give each a task of its own";
                let message =
                    format!("an ACE task has one target, but predict names {targets}; {advice}");
                error(m, location, message);
                return None;
            }
            warn(m, location, "this predict replaces an earlier one".into());
        }
        let euclid: Vec<_> = facts.named(&["euclid"]).filter(|it| it.0.args().len() == 2).collect();
        if let Some((atom, location)) = predict {
            if !atom.args().all(|arg| signs(arg).is_some()) || !atom.args().any(is_output) {
                let expected = "each argument must be + or -, and at least one -";
                error(m, location, format!("in predict({}), {expected}", brief(m.program(), atom)));
                return None;
            }
            if !is_models {
                return Some(LabelSource::Key(Stored::new(atom), location));
            }
        } else if !is_models {
            let advice = match is_defined(m, Functor::new(atom!("begin"), 1)) {
                true => "the knowledge base has models, so add load(models)",
                false => "add one, such as predict(machine(+,-))",
            };
            error(m, None, format!("the settings have no predict declaration: {advice}"));
            return None;
        } else if euclid.is_empty() {
            let classes = m.state::<Declarations>().settings.classes.clone();
            let default = || vec![atom!("pos").into(), atom!("neg").into()];
            return Some(LabelSource::Classes(if classes.is_empty() {
                default()
            } else {
                classes
            }));
        } else if facts.location("tilde_mode").is_none() {
            declare::set(m, &[atom!("tilde_mode").into(), atom!("regression").into()]).ok()?;
        }
        Some(LabelSource::Answer(Stored::build(|heap| {
            let (mut labels, mut goals) = (Vec::new(), Vec::new());
            if let Some((atom, _)) = predict {
                goals.push(heap.skeleton(atom.functor().expect("it has arguments")));
                let args = atom.args().zip(heap.term(goals[0]).args());
                labels.extend(args.filter(|it| is_output(it.0)).map(|it| it.1.cell()));
            }
            for &(fact, _) in euclid.iter().filter(|_| predict.is_none()) {
                let fact = heap.copy(fact);
                let mut args = heap.term(fact).args().map(Term::cell);
                goals.extend(args.next());
                labels.extend(args.next());
            }
            let parts = [heap.list(&labels), heap.conjunction(&goals)];
            heap.compound(Atom::MINUS, &parts)
        })))
    }

    /// The predicates that say nothing but the label, so that no test may use them.
    pub fn predicates(&self) -> Vec<Functor> {
        match self {
            LabelSource::Key(atom, _) => atom.term().functor().into_iter().collect(),
            LabelSource::Classes(classes) => {
                classes.iter().filter_map(|it| it.term().functor()).collect()
            }
            LabelSource::Answer(pair) => {
                let [labels, goals] = pair.term().matching(Atom::MINUS).expect("Labels-Goal");
                let is_label =
                    |arg: Term<'_>| arg.as_var().is_some_and(|it| labels.variables().contains(&it));
                let goals = goals.conjuncts().into_iter().filter(|goal| goal.args().all(is_label));
                goals.filter_map(Term::functor).collect()
            }
        }
    }

    /// The target, with no root yet.
    pub fn target(&self, types: Option<&TypeDeclarations>) -> Target {
        let target = |predicate: Functor, predicted, variables, notation| {
            let args = (0..predicate.arity).map(Arg::Var).collect();
            let head = Literal { template: Template::flat(predicate), args };
            Target { head, predicted, root: Vec::new(), variables, notation }
        };
        let of_models = |width: usize| {
            let predicate = Functor::new(atom!("$example"), width + 1);
            target(predicate, (1..=width).collect(), Vec::new(), HeadNotation::Models)
        };
        match self {
            LabelSource::Key(atom, _) => {
                let (atom, predicate) = (atom.term(), atom.term().functor().expect("an atom"));
                let declared = types.and_then(|types| types.of(predicate).first());
                let kind = |place: usize, arg| {
                    let named =
                        signs(arg).and_then(|(_, on)| Value::of(on?)).filter(|_| types.is_some());
                    named.or_else(|| Value::of(declared?.term().args().nth(place)?))
                };
                let (outputs, inputs): (Vec<_>, Vec<_>) =
                    atom.args().enumerate().partition(|&(_, arg)| is_output(arg));
                let inputs = inputs
                    .into_iter()
                    .map(|(at, arg)| TypedVar { number: at as u32, kind: kind(at, arg) });
                let predicted = outputs.into_iter().map(|it| it.0).collect();
                target(predicate, predicted, inputs.collect(), HeadNotation::Key)
            }
            LabelSource::Answer(pair) => {
                of_models(pair.term().args().next().map_or(1, |it| it.skip_list().0))
            }
            LabelSource::Classes(_) => of_models(1),
        }
    }

    /// The examples, but for the first `skip` models. Those with no label are reported,
    /// unless they need none.
    pub fn examples(
        &self,
        m: &mut Machine,
        skip: usize,
        file: &Path,
        is_unlabelled: bool,
    ) -> Result<Vec<Stored>, Stop> {
        let (found, faults) = match self {
            LabelSource::Key(atom, location) => {
                self.answers(m, atom.term(), *location, is_unlabelled)?
            }
            _ if is_unlabelled => (self.unlabelled_models(m, skip), Vec::new()),
            _ => self.models(m, skip)?,
        };
        if found.is_empty() && faults.is_empty() && file.is_file() && !is_unlabelled {
            error(m, None, format!("{} has no examples", file.display()));
        }
        report_each(m, faults, error);
        Ok(found)
    }

    fn answers(
        &self,
        m: &mut Machine,
        atom: Term<'_>,
        location: Location,
        is_unlabelled: bool,
    ) -> Result<ExamplesAndFaults, Stop> {
        let predicate = atom.functor().expect("it has arguments");
        if !is_defined(m, predicate) {
            let advice = did_you_mean(m.program(), predicate).map(|it| format!("; {it}"));
            let fault = format!(
                "predict names {predicate}, which is not defined{}",
                advice.unwrap_or_default()
            );
            return Ok((Vec::new(), vec![(Some(location), fault)]));
        }
        let goal = m.heap_mut().skeleton(predicate);
        let is_enough =
            |(sign, arg): (Term<'_>, Term<'_>)| arg.is_ground() || is_unlabelled && is_output(sign);
        let (found, open): (Vec<Stored>, Vec<Stored>) = find_all(m, Some(location), goal, goal)?
            .into_iter()
            .partition(|it| atom.args().zip(it.term().args()).all(is_enough));
        let fault = |example: Stored| {
            let is_open = |it: (Term<'_>, Term<'_>)| is_output(it.0) && !is_enough(it);
            let lacks =
                if atom.args().zip(example.term().args()).any(is_open) { "class" } else { "key" };
            (None, format!("the example {} has no {lacks}", brief(m.program(), example.term())))
        };
        Ok((found, open.into_iter().map(fault).collect()))
    }

    fn unlabelled_models(&self, m: &mut Machine, skip: usize) -> Vec<Stored> {
        let head = self.target(None).head;
        let example = |number: usize| {
            Stored::build(|heap| {
                let mut vars = [(0, heap.int(number as i64))].into_iter().collect();
                head.put(heap, &mut vars)
            })
        };
        (skip + 1..=m.state::<Interpretations>().names.len()).map(example).collect()
    }

    fn models(&self, m: &mut Machine, skip: usize) -> Result<ExamplesAndFaults, Stop> {
        let names = m.state::<Interpretations>().names.clone();
        let (mut found, mut faults) = ExamplesAndFaults::default();
        for (number, (name, location)) in (1..).zip(names.iter()).skip(skip) {
            let labels = m.scope(|m| self.labels(m, number, *location))?;
            let name = || brief(m.program(), name.term());
            match &labels[..] {
                [] => {
                    let wanted = self.wanted(m).unwrap_or_default();
                    faults
                        .push((Some(*location), format!("model {} has no class{wanted}", name())));
                }
                [_, _, ..] if matches!(self, LabelSource::Classes(_)) => {
                    faults.push((Some(*location), format!("model {} has several classes", name())));
                }
                [first, ..] => found.push(first.clone()),
            }
        }
        Ok((found, faults))
    }

    /// The facts that would give a model its class, as the end of a message.
    fn wanted(&self, m: &Machine) -> Option<String> {
        let LabelSource::Classes(classes) = self else { return None };
        let listed = Stored::build(|heap| heap.list_of(classes.iter().copied(), Heap::value));
        Some(format!(": none of classes({}) is true in it", brief(m.program(), listed.term())))
    }

    /// The example that each label of a model makes.
    fn labels(&self, m: &mut Machine, model: i64, location: Location) -> Result<Vec<Stored>, Stop> {
        let model = m.heap_mut().int(model);
        let asked: Vec<(Vec<Cell>, Cell)> = match self {
            LabelSource::Answer(pair) => {
                let pair = m.heap_mut().put(pair);
                let [labels, goal] = m.term(pair).matching(Atom::MINUS).expect("Labels-Goal");
                vec![(
                    labels.as_list().into_iter().flatten().map(Term::cell).collect(),
                    goal.cell(),
                )]
            }
            LabelSource::Classes(classes) => {
                let is_used = |it: &&Value| {
                    it.term().functor().is_some_and(|it| m.program().is_user_defined(it))
                };
                let used: Vec<Value> = classes.iter().filter(is_used).copied().collect();
                used.into_iter().map(|it| m.heap_mut().value(it)).map(|it| (vec![it], it)).collect()
            }
            LabelSource::Key(..) => Vec::new(),
        };
        let mut found = Vec::new();
        for (labels, goal) in asked {
            let example = m.heap_mut().compound(atom!("$example"), &[vec![model], labels].concat());
            let goal = models::inside(m.heap_mut(), model, goal);
            let answers = find_all(m, Some(location), example, goal)?;
            found.extend(answers.into_iter().find(|it| it.term().is_ground()));
        }
        Ok(found)
    }
}

/// Examples, and messages about those that are faulty.
type ExamplesAndFaults = (Vec<Stored>, Vec<(Option<Location>, String)>);

/// Reports the first few messages, and how many more there are.
pub fn report_each(
    m: &mut Machine,
    messages: Vec<(Option<Location>, String)>,
    report: fn(&mut Machine, Option<Location>, String),
) {
    let more = messages.len().saturating_sub(MOST_NAMED);
    messages.into_iter().take(MOST_NAMED).for_each(|(location, text)| report(m, location, text));
    if more > 0 {
        report(m, None, format!("there are {more} more like that"));
    }
}
