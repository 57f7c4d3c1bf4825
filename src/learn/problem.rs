//! A task as the learners of rules see it: what all their searches read, and none changes.

use std::sync::Arc;

use foldhash::HashMap;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::schedule::stages;
use super::{ClauseScorer, TargetPass, UserHooks};
use crate::cover::BitSet;
use crate::model::{Error, ProofContext};
use crate::task::settings::Evalfn;
use crate::task::{Bias, ExampleSubset, Mode, Settings, Task};
use crate::term::{Functor, Stored};

/// The most calls and answers in one saturation. Bottom clauses of real tasks take thousands.
const MOST_STEPS: usize = 20_000_000;

/// An atom to be generalised.
#[derive(Clone, Copy)]
pub struct Seed<'a> {
    pub atom: &'a Stored,
    /// Its place among the positives. Abduced atoms come after those.
    pub number: usize,
}

/// What random numbers are wanted for.
pub enum RandomStream {
    /// Something that is done once.
    Run,
    /// The searches of a job.
    Search { seed: usize },
    /// The seeds of a step, known by the number of positives left.
    Seeds { left: usize },
}

#[derive(Clone)]
pub struct RuleProblem<'t> {
    pub settings: &'t Settings,
    pub bias: &'t Bias,
    pub positives: &'t [Stored],
    /// The number of positives and negatives.
    pub examples: usize,
    /// The examples that are learnt from, and the positives among them. Only the standard search
    /// can do with less than all.
    pub training: [BitSet; 2],
    /// The modes that a seed may have.
    pub heads: Vec<&'t Mode>,
    /// For each target, the modes of its body literals, in the order that they are tried.
    pub bodies: HashMap<Functor, Vec<&'t Mode>>,
    /// The order of the targets, if it matters.
    pub stages: Arc<[TargetPass]>,
    pub scorer: ClauseScorer,
    pub hooks: UserHooks,
    /// Whether every call must be made, in Aleph's order, for the sake of its side effects.
    pub impure: bool,
    /// The number of features at which learning stops.
    pub most_features: usize,
    /// The most calls and answers in one saturation.
    pub most_steps: usize,
    /// What every random choice of the run follows from.
    pub(super) random_seed: u64,
}

impl<'t> RuleProblem<'t> {
    pub fn new(task: &'t Task, proving: &ProofContext) -> Result<RuleProblem<'t>, Error> {
        RuleProblem::among(task, &ExampleSubset::all(task), proving)
    }

    /// The problem of learning from some of a task's examples.
    pub fn among(
        task: &'t Task,
        subset: &ExampleSubset,
        proving: &ProofContext,
    ) -> Result<RuleProblem<'t>, Error> {
        let (settings, program, positives) =
            (&task.settings, task.background.program(), &task.examples.positives[..]);
        let [_, cost, ..] = ProofContext::hooks();
        if settings.rules.evalfn == Evalfn::User && program.clause_count(cost) == 0 {
            return Err(Error::Task(
                "evalfn is user, but the background does not define cost/3".into(),
            ));
        }
        // With no `redundant/2`, no literal is redundant.
        let is_missing = |&(hook, _): &(Functor, _)| {
            program.clause_count(hook) == 0 && hook.name.as_str() != "redundant"
        };
        if let Some((hook, why)) = ProofContext::chosen_hooks(settings).find(is_missing) {
            return Err(Error::Task(format!("{why}, but the background does not define {hook}")));
        }
        let targets = task.targets();
        if let Some(target) = targets.iter().find(|&&target| program.is_protected(target)) {
            return Err(Error::Task(format!(
                "{target} cannot be learnt, because it is a standard predicate; rename it"
            )));
        }
        let examples = positives.len() + task.examples.negatives.len();
        let training = [examples, positives.len()].map(|end| subset.bits(end));
        let [all, positive] = training.each_ref().map(|set| set.count());
        let prior = settings.rules.prior.unwrap_or(positive as f64 / all.max(1) as f64);
        let (stages, mut heads) = (stages(task), task.example_modes());
        // The learners that have no seeds take the heads in turn.
        let declared =
            task.bias.head_modes.iter().filter(|it| targets.contains(&it.predicate())).count();
        heads[..declared]
            .sort_by_key(|head| stages.iter().position(|it| it.target == head.predicate()));
        Ok(RuleProblem {
            settings,
            bias: &task.bias,
            positives,
            examples,
            training,
            heads,
            bodies: targets.iter().map(|&it| (it, task.body_modes(it))).collect(),
            stages: stages.into(),
            scorer: ClauseScorer {
                evalfn: settings.rules.evalfn,
                prior,
                m: settings.rules.m,
                sample: all - positive,
                positives: positive,
                inflation: (settings.rules.progol
                    && matches!(settings.rules.evalfn, Evalfn::Compression | Evalfn::PosOnly))
                .then_some(settings.rules.inflate / 100.0),
                head: None,
            },
            hooks: UserHooks::new(program, settings, proving.is_impure()),
            impure: proving.is_impure(),
            random_seed: task.seed(),
            most_features: usize::MAX,
            most_steps: MOST_STEPS,
        })
    }

    /// The positive with this number, counted from 0.
    pub fn seed(&self, number: usize) -> Seed<'t> {
        Seed { atom: &self.positives[number], number }
    }

    /// Random numbers that depend only on the run and on `purpose`, never on the thread.
    pub fn random(&self, purpose: RandomStream) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(self.random_seed);
        random.set_stream(match purpose {
            RandomStream::Run => 0,
            RandomStream::Search { seed } => 2 * seed as u64 + 1,
            RandomStream::Seeds { left } => 2 * left as u64 + 2,
        });
        random
    }

    /// Whether the seed's predicate may call itself, so that saturation consults the examples.
    pub fn determines_itself(&self, seed: &Stored) -> bool {
        let is_own = |target: Functor| {
            self.stages.iter().any(|stage| stage.is_tentative && stage.target == target)
                || self
                    .bias
                    .determinations
                    .get(&target)
                    .is_some_and(|allowed| allowed.contains(&target))
        };
        seed.term().functor().is_some_and(is_own)
    }

    pub fn is_traced(&self) -> bool {
        self.settings.verbosity > 0
    }
}
