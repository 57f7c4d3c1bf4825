//! The answers that the modes give on the examples. An ACE task's rmodes are run as modes.

use std::ops::ControlFlow;

use indexmap::IndexMap;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Finding, Findings, Flaw};
use crate::builtins::indicator;
use crate::cover::{ProofError, Prover};
use crate::learn::rules::SearchWorker;
use crate::learn::rules::survey::{ModeBehaviour, ModeSurvey, survey};
use crate::learn::{RuleProblem, as_modes};
use crate::model::{Error, ProofContext};
use crate::syntax::Location;
use crate::task::settings::{ConstructBottom, Refine, RuleSettings};
use crate::task::{Mode, Task, ace};
use crate::term::{Functor, Stored, Value};

/// The layers of new variables for rmodes, which have no such limit of their own.
const RMODE_LAYERS: usize = 4;

/// What the modes of one target did.
pub struct ModeAnswers<'a> {
    /// The task, with modes.
    pub task: &'a Task,
    /// The task as it was given, if that has rmodes. Its examples are in the same order.
    pub with_rmodes: Option<&'a Task>,
    pub problem: &'a RuleProblem<'a>,
    pub survey: ModeSurvey,
    /// The number of the target's examples.
    pub examples: usize,
    /// The head mode of each example in the sample, and the values in its places.
    pub heads: IndexMap<usize, (&'a Mode, Vec<Value>)>,
    pub prover: std::cell::RefCell<Prover>,
}

pub type CheckResult<T = ()> = Result<T, Box<ProofError>>;

/// Gives each target's evidence to `judge`.
pub fn gather(
    given: &Task,
    findings: &mut Findings,
    judge: impl Fn(&ModeAnswers<'_>, &mut Findings) -> CheckResult,
) -> Result<(), Error> {
    if given.examples.positives.is_empty() {
        return Ok(());
    }
    let mut run = || {
        let mut converted = given.bias.language.is_some().then(|| as_modes(given)).transpose()?;
        converted.iter_mut().for_each(|task| task.settings.rules.i = RMODE_LAYERS);
        let task = converted.as_ref().unwrap_or(given);
        let with_rmodes = converted.as_ref().and(Some(given));
        let RuleSettings { construct_bottom, refine, .. } = task.settings.rules;
        let is_saturated = construct_bottom == ConstructBottom::Saturation
            && refine == Refine::Bottom
            && task.settings.tree_type.is_none();
        let mut proving = ProofContext::new(task);
        let (problem, all) = (RuleProblem::new(task, &proving)?, task.examples.all());
        proving.search(&task.background, |prover| {
            let mut worker = SearchWorker::new(&problem, task, prover)?;
            for target in task.example_predicates() {
                let order = stratified_order(&all, target, |at| match with_rmodes {
                    Some(given) => super::leaks::class(given, at),
                    None => (at < problem.positives.len()).then_some(Value::NIL),
                });
                if !problem.bodies.contains_key(&target) {
                    continue;
                }
                let survey = survey(&mut worker, target, &all, &order, is_saturated)?;
                let problem = &problem;
                let head = |&at: &usize| {
                    let mut modes = problem.heads.iter().copied();
                    Some((at, modes.find_map(|it| Some((it, it.values_in(all[at].term())?)))?))
                };
                let heads = survey.sample.iter().filter_map(head).collect();
                let (examples, prover) = (order.len(), worker.coverer.prover().fork().into());
                let evidence =
                    ModeAnswers { task, with_rmodes, problem, survey, examples, heads, prover };
                judge(&evidence, findings)?;
            }
            Ok(())
        })
    };
    match run() {
        Err(Error::Task(reason)) => {
            let message = format!("the modes cannot be run on the examples: {reason}");
            // Rmodes may be too many as modes, and still grow a tree.
            let is_error = given.bias.language.is_none();
            findings.add(Finding { is_error, ..Finding::error(Flaw::RaisesError, None, message) });
            Ok(())
        }
        ended => ended,
    }
}

/// A target's distinct examples in a random order, a class at a time, so that any start has every class.
fn stratified_order(
    all: &[Stored],
    target: Functor,
    class: impl Fn(usize) -> Option<Value>,
) -> Vec<usize> {
    let mut order: Vec<usize> = all
        .iter()
        .positions(|it| it.term().functor() == Some(target))
        .unique_by(|&at| &all[at])
        .collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
    let mut turns = foldhash::HashMap::<_, usize>::default();
    let mut turn = |at| *turns.entry(class(at)).and_modify(|turn| *turn += 1).or_default();
    let ranked: Vec<(usize, usize)> = order.into_iter().map(|at| (turn(at), at)).collect();
    ranked.into_iter().sorted_by_key(|it| it.0).map(|it| it.1).collect()
}

impl ModeAnswers<'_> {
    pub fn location(&self, seen: &ModeBehaviour) -> Option<Location> {
        self.task.bias.location(&seen.mode)
    }

    /// The modes that each declaration has become. The root of an ACE task is none.
    pub fn declarations(&self) -> Vec<Vec<&ModeBehaviour>> {
        let mut groups = IndexMap::<_, Vec<&ModeBehaviour>>::new();
        for (at, seen) in self.survey.modes.iter().enumerate() {
            let key = match (self.with_rmodes, self.location(seen)) {
                (Some(_), None) => continue,
                (Some(_), Some(location)) => Ok((location, seen.mode.template)),
                (None, _) => Err(at),
            };
            groups.entry(key).or_default().push(seen);
        }
        groups.into_values().collect()
    }

    /// The predicate of a mode as the user wrote it, unless it stands for a conjunction.
    pub fn predicate(&self, seen: &ModeBehaviour) -> Option<String> {
        let predicate = seen.mode.template.predicate;
        let written = ace::models::written(predicate).unwrap_or(predicate);
        (!written.name.as_str().starts_with('$'))
            .then(|| indicator(self.task.background.program(), written))
    }

    /// How a message names a declaration.
    pub fn subject(&self, seen: &ModeBehaviour) -> String {
        match (self.with_rmodes, self.predicate(seen)) {
            (None, _) => format!("the mode {}", self.task.brief(seen.mode.pattern.term())),
            (_, Some(predicate)) => format!("this rmode of {predicate}"),
            (_, None) => "this rmode".into(),
        }
    }

    pub fn text(&self, value: Value) -> String {
        self.task.brief(value.term())
    }

    /// Counts a mode's distinct answers with some places filled, up to `most`. An error ends them.
    pub fn count_answers(
        &self,
        mode: &Mode,
        places: &[Option<Value>],
        most: usize,
    ) -> CheckResult<usize> {
        let mut answers = foldhash::HashSet::default();
        let ended = self.prover.borrow_mut().scope(|prover| {
            let heap = prover.machine.heap_mut();
            let put = |place: &Option<Value>| match *place {
                Some(value) => heap.value(value),
                None => heap.var(),
            };
            let places: Vec<_> = places.iter().map(put).collect();
            let goal = mode.template.fill(heap, &places);
            prover.ask_each(goal, 1, |machine| {
                answers.insert(Stored::new(machine.term(goal)));
                if answers.len() < most {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })
        });
        match ended {
            Err(fault) if fault.ends_run() => Err(fault),
            _ => Ok(answers.len()),
        }
    }
}
