//! A set of rules, and how well it does on examples.

use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;

use super::{BinaryConfusion, Error, ProofContext};
use crate::builtins::describe;
use crate::cover::{
    Arg, BitSet, Bits, CallAssumption, CallLevel, Clause, Coverer, Literal, ProofResult, Prover,
    Template,
};
use crate::engine::{Machine, Program, Stop};
use crate::task::{ExampleSubset, Examples, Task};
use crate::term::{Stored, Term};

/// A clause of a theory.
#[derive(Clone, PartialEq, Debug)]
pub struct Rule {
    /// Its place among the clauses found, rejected ones included.
    pub number: usize,
    /// The clause.
    pub clause: Clause,
}

impl Rule {
    fn cover(&self, coverer: &mut Coverer, within: &Bits) -> ProofResult<BitSet> {
        coverer.cover(self.clause.without_cuts().as_ref().unwrap_or(&self.clause), within)
    }
}

/// Rules in the order that they were learnt. An example is positive if any covers it.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Theory {
    /// The rules.
    pub rules: Vec<Rule>,
}

/// What a theory, with its background, makes of some examples.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct TheoryCoverage {
    /// The positives and negatives that each rule covers.
    pub covers: Vec<(usize, usize)>,
    /// The examples that any rule or the background covers: positives first, then negatives.
    pub covered: BitSet,
    /// Those, counted.
    pub confusion: BinaryConfusion,
}

impl TheoryCoverage {
    /// Stands for one that there was no time to work out. All its counts are 0.
    pub fn unknown(theory: &Theory) -> TheoryCoverage {
        TheoryCoverage { covers: vec![(0, 0); theory.rules.len()], ..TheoryCoverage::default() }
    }
}

impl Theory {
    /// Appends the rules to a program.
    pub fn add_to(&self, program: &mut Program) -> Result<(), Stop> {
        self.rules
            .iter()
            .try_for_each(|rule| program.add_clause(rule.clause.to_stored().term(), None))
    }

    /// Runs the theory on examples, as ordinary Prolog unless the task sets `depth`.
    pub fn assess(
        &self,
        task: &Task,
        examples: &Examples,
        proving: &mut ProofContext,
    ) -> Result<TheoryCoverage, Error> {
        let (background, positives) = (task.background.program(), examples.positives.len());
        self.with_coverer(task, examples.all(), proving, |coverer| {
            let all = ExampleSubset::from_iter(0..coverer.examples().len() as u32);
            self.assess_with(background, coverer, &all, positives)
        })
    }

    /// The examples that the last rule covers, with the others to call on.
    pub fn last_rule_covers(
        &self,
        task: &Task,
        examples: &[Stored],
        proving: &mut ProofContext,
    ) -> Result<BitSet, Error> {
        let all = BitSet::range(0..examples.len());
        let cover = |coverer: &mut Coverer| {
            self.rules.last().map(|rule| rule.cover(coverer, &all)).transpose()
        };
        let covered = self.with_coverer(task, examples.into(), proving, cover)?;
        Ok(covered.unwrap_or_else(|| BitSet::empty(examples.len())))
    }

    /// The task's examples that each rule covers: positives first, then negatives.
    pub fn rule_covers(
        &self,
        task: &Task,
        proving: &mut ProofContext,
    ) -> Result<Vec<BitSet>, Error> {
        self.with_coverer(task, task.examples.all(), proving, |coverer| {
            let all = BitSet::range(0..coverer.examples().len());
            self.rules.iter().map(|rule| rule.cover(coverer, &all)).collect()
        })
    }

    /// The first answer to each of some goals, such as examples whose label is a variable.
    pub fn answers(
        &self,
        task: &Task,
        goals: &[Stored],
        proving: &mut ProofContext,
    ) -> Result<Vec<Option<Stored>>, Error> {
        proving.run(&self.machine(task)?, |mut prover| {
            goals.iter().map(|goal| first_answer(&mut prover, goal.term())).collect()
        })
    }

    /// A fork of the background that holds the rules too.
    pub(super) fn machine(&self, task: &Task) -> Result<Machine, Error> {
        let mut machine = task.background.fork();
        let added = self.add_to(machine.program_mut());
        added.map_err(|stop| Error::Task(describe(&machine, &stop))).map(|()| machine)
    }

    /// Whether it defines predicates of its own, as exceptions to rules do.
    fn has_helpers(&self, task: &Task) -> bool {
        let targets = task.targets();
        self.rules.iter().any(|rule| !targets.contains(&rule.clause.head().template.predicate))
    }

    pub(super) fn with_coverer<T>(
        &self,
        task: &Task,
        examples: Arc<[Stored]>,
        proving: &mut ProofContext,
        mut work: impl FnMut(&mut Coverer) -> ProofResult<T>,
    ) -> Result<T, Error> {
        let is_called = proving.is_recursive() || self.has_helpers(task);
        let machine = if is_called { self.machine(task)? } else { task.background.fork() };
        proving.run(&machine, |prover| {
            work(&mut Coverer::new(prover, examples.clone(), task.settings.cache_bytes()))
        })
    }

    /// [`Theory::assess`] on some of a coverer's examples, of which so many first are positive.
    ///
    /// The coverer's program must hold the theory if a rule can call it.
    pub fn assess_with(
        &self,
        background: &Program,
        coverer: &mut Coverer,
        subset: &ExampleSubset,
        positives: usize,
    ) -> ProofResult<TheoryCoverage> {
        let [all, positive] = [coverer.examples().len(), positives].map(|end| subset.bits(end));
        let mut covers = Vec::new();
        let split = |cover: &Bits| {
            let [total, hits] = [&all, &positive].map(|it| it.count_common(it, cover, usize::MAX));
            (hits, total - hits)
        };
        let covered = self.covered(background, coverer, |_, cover| covers.push(split(cover)))?;
        let (true_positives, false_positives) = split(&covered);
        let (positives, negatives) = split(&all);
        let false_negatives = positives - true_positives;
        let true_negatives = negatives - false_positives;
        let flags: Vec<bool> = all.members().map(|at| covered.contains(at)).collect();
        let covered = BitSet::from_flags(flags.into_iter());
        let confusion =
            BinaryConfusion { true_positives, false_positives, false_negatives, true_negatives };
        Ok(TheoryCoverage { covers, covered, confusion })
    }

    /// The coverer's examples that can be proved. `each` is given every rule's place and cover.
    pub(super) fn covered(
        &self,
        background: &Program,
        coverer: &mut Coverer,
        mut each: impl FnMut(usize, &Bits),
    ) -> ProofResult<BitSet> {
        let total = coverer.examples().len();
        let (everything, mut covered) = (BitSet::range(0..total), BitSet::empty(total));
        for (at, rule) in self.rules.iter().enumerate() {
            let cover = rule.cover(coverer, &everything)?;
            each(at, &cover);
            covered.unite(&cover);
        }
        // A cut in one rule can keep the later ones from an example.
        let has_cuts = self.rules.iter().any(|rule| rule.clause.without_cuts().is_some());
        let whole = has_cuts.then(|| coverer.prover().machine.program().clone());
        if has_cuts {
            covered.clear();
        }
        for clause in background_calls(whole.as_ref().unwrap_or(background), coverer) {
            let mut rest = everything.clone();
            rest.subtract(&covered);
            covered.unite(&coverer.cover(&clause, &rest)?);
        }
        Ok(covered)
    }
}

/// The instance of a goal that is proved first.
pub(super) fn first_answer(prover: &mut Prover, goal: Term<'_>) -> ProofResult<Option<Stored>> {
    let Some(predicate) = goal.functor() else { return Ok(None) };
    let mut answer = None;
    prover.scope(|prover| {
        let goal = prover.machine.heap_mut().copy(goal);
        let call =
            prover.call(Template::flat(predicate), goal, CallLevel::Alone, CallAssumption::Nothing);
        prover.solve(call, |machine| {
            answer = Some(Stored::new(machine.term(goal)));
            ControlFlow::Break(())
        })
    })?;
    Ok(answer)
}

/// `Target :- Target`, for each predicate of the examples that the background has clauses for.
fn background_calls(background: &Program, coverer: &Coverer) -> Vec<Clause> {
    let predicates = coverer.examples().iter().filter_map(|example| example.term().functor());
    let defined = predicates.dedup().unique().filter(|&it| background.clause_count(it) > 0);
    let call = |predicate| Literal {
        template: Template::flat(predicate),
        args: (0..predicate.arity).map(Arg::Var).collect(),
    };
    defined.map(|predicate| Clause { literals: vec![call(predicate); 2] }).collect()
}
