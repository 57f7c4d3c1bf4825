//! Runs the steps of an rmode, in every way that a query allows.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::draft::{FRESH, RESERVED, TestDraft};
use super::operator::{DraftVisitor, NodeRefiner};
use super::oracle::ConstantTuples;
use crate::atom;
use crate::cover::node::{ConstantList, ConstantSource, LOCAL};
use crate::cover::{Arg, Literal, ProofResult};
use crate::learn::refine::{Assignment, Enumerator, Filler, Policy};
use crate::task::Place;
use crate::task::language::{ConstantGenerator, Rmode, RmodeStep, TypedVar};
use crate::task::mode::fits;
use crate::term::{Atom, Cell, Heap, Value};

/// What is settled before an rmode runs.
#[derive(Default)]
pub struct PresetArgs {
    /// What some of its variables stand for.
    pub args: SmallVec<[(u32, Arg); 4]>,
    /// Whether it adds a condition to an aggregate, which gets no conditions of its own.
    pub is_nested: bool,
}

/// An rmode, part of the way through its steps.
#[derive(Clone)]
struct Instantiation<'r> {
    steps: &'r [RmodeStep],
    places: &'r [Place],
    is_nested: bool,
    draft: TestDraft,
    /// What each of its variables stands for.
    args: SmallVec<[Option<Arg>; 4]>,
    /// New variables that must differ from the others, once their literal has been added.
    distinct: Vec<TypedVar>,
    /// Where each open negation or aggregate began: at which goal, and at which new variable.
    open: Vec<(usize, u32)>,
}

impl Instantiation<'_> {
    fn arg(&self, arg: Arg) -> Arg {
        let chosen =
            |var: u32| self.args[var as usize].expect("a variable is chosen before its use");
        self.draft.resolve(arg.var().map_or(arg, chosen))
    }

    fn reserved(&self, var: u32) -> u32 {
        self.args[var as usize].and_then(Arg::var).expect("a place is reserved before it is filled")
    }

    fn assign(&mut self, assignment: &Assignment) {
        let draft = &mut self.draft;
        let var = match assignment.filler {
            Filler::Old(var) => var,
            Filler::Retyped(var) => draft.retyped.push_mut(var).number,
            Filler::New(var) => draft.new_variable(var.kind),
            Filler::Distinct(var) => draft.new_variable(self.distinct.push_mut(var).kind),
            Filler::Constant(_) | Filler::Open => draft.reserve(),
        };
        self.args[assignment.place] = Some(Arg::Var(var));
        draft.rank.extend(assignment.rank);
        draft.breadth = assignment.breadth;
    }

    fn with(&self, draft: TestDraft) -> Self {
        Instantiation {
            draft,
            args: self.args.clone(),
            distinct: self.distinct.clone(),
            open: self.open.clone(),
            ..*self
        }
    }
}

impl<'a, 'c> NodeRefiner<'a, 'c> {
    /// Gives `then` the draft with each instance of an rmode added.
    pub fn instances(
        &mut self,
        draft: TestDraft,
        rmode: &Rmode,
        given: PresetArgs,
        then: DraftVisitor<'_, 'a, 'c>,
    ) -> ProofResult<()> {
        self.counter.reader.prover().check_interrupt()?;
        let drafts = std::iter::repeat_n(draft, rmode.places.len());
        for (places, draft) in rmode.places.iter().zip(drafts) {
            let fits = |&(var, arg): &(u32, Arg)| {
                let old = self.query.variables_with(&draft).find(|it| Arg::Var(it.number) == arg);
                fits(places[var as usize].kind(), old.and_then(|it| it.kind))
            };
            let is_typed_right = rmode.places.len() == 1 || given.args.iter().all(fits);
            if is_typed_right && !self.operator.takes_identifier(places) {
                let mut args = smallvec::smallvec![None; places.len()];
                given.args.iter().for_each(|&(var, arg)| args[var as usize] = Some(arg));
                let (steps, is_nested) = (&rmode.steps[..], given.is_nested);
                let (distinct, open) = Default::default();
                self.run(
                    Instantiation { steps, places, is_nested, draft, args, distinct, open },
                    then,
                )?;
            }
        }
        Ok(())
    }

    fn run(
        &mut self,
        mut run: Instantiation<'_>,
        then: DraftVisitor<'_, 'a, 'c>,
    ) -> ProofResult<()> {
        while let Some((step, rest)) = run.steps.split_first() {
            run.steps = rest;
            match *step {
                RmodeStep::Fill(ref vars) => return self.fill(&run, vars, then),
                RmodeStep::Add(ref literal) => self.add(&mut run, literal),
                RmodeStep::Open => run.open.push((run.draft.goals.len(), FRESH + run.draft.fresh)),
                RmodeStep::Generate(..) | RmodeStep::Negate | RmodeStep::Aggregate { .. } => {
                    let draft = std::mem::take(&mut run.draft);
                    return self.close(draft, &mut |refiner, draft| {
                        refiner.branch(run.with(draft), step, then)
                    });
                }
            }
        }
        then(self, run.draft)
    }

    /// Goes on with each way to fill those of some variables that are not given.
    fn fill(
        &mut self,
        run: &Instantiation<'_>,
        vars: &[usize],
        then: DraftVisitor<'_, 'a, 'c>,
    ) -> ProofResult<()> {
        let (query, draft) = (self.query, &run.draft);
        let wanted = vars.iter().copied().filter(|&var| run.args[var].is_none());
        let usable = |_| query.variables_with(draft);
        let mut ways = Enumerator::new(Policy::TILDE, run.places, wanted, usable);
        (ways.next, ways.given, ways.breadth) = (FRESH + draft.fresh, &run.args, draft.breadth);
        while let Some(way) = ways.next_within(self.broadest) {
            let mut run = run.clone();
            way.iter().for_each(|assignment| run.assign(assignment));
            self.run(run, then)?;
        }
        Ok(())
    }

    fn add(&self, run: &mut Instantiation<'_>, literal: &Literal) {
        let literal = literal.map_vars(|var| run.arg(Arg::Var(var)));
        run.draft.goals.push(Arc::new(literal));
        for new in std::mem::take(&mut run.distinct) {
            let others = self.query.variables_with(&run.draft);
            let others = others.filter(|it| it.number < new.number && it.kind == new.kind);
            let differs =
                |old: TypedVar| Literal::builtin("\\==", [new.number, old.number].map(Arg::Var));
            let tests: Vec<_> = others.map(differs).map(Arc::new).collect();
            run.draft.goals.extend(tests);
        }
    }

    /// A step that needs every earlier constant to be known.
    fn branch(
        &mut self,
        mut run: Instantiation<'_>,
        step: &RmodeStep,
        then: DraftVisitor<'_, 'a, 'c>,
    ) -> ProofResult<()> {
        let RmodeStep::Generate(vars, generator) = step else {
            return self.enclose(run, step, then);
        };
        let places: SmallVec<[u32; 4]> = vars.iter().map(|&var| run.reserved(var)).collect();
        let tuples = match generator {
            ConstantGenerator::Each(constants) => {
                run.draft.open(places[0], constants.clone());
                return self.run(run, then);
            }
            ConstantGenerator::Together(parts) => {
                Arc::new(ConstantTuples::new(self.together(&run, &places, parts)?))
            }
            ConstantGenerator::Answers(source) => {
                self.oracle.constants(source, self.counter.bindings.examples())?
            }
        };
        if let Some(list) = &tuples.list {
            run.draft.open(places[0], ConstantSource::Listed(list.clone()));
            return self.run(run, then);
        }
        for (rank, tuple) in tuples.all.iter().enumerate() {
            let fill = |draft: TestDraft, (&place, &constant)| draft.filled(place, constant, rank);
            self.run(run.with(places.iter().zip(tuple).fold(run.draft.clone(), fill)), then)?;
        }
        Ok(())
    }

    /// The values that some variables take together, in the goals up to where they first occur.
    fn together(
        &mut self,
        run: &Instantiation<'_>,
        places: &[u32],
        parts: &[(u32, Option<Arc<ConstantList>>)],
    ) -> ProofResult<Vec<Vec<Value>>> {
        let sources: Vec<Arg> = parts.iter().map(|part| run.arg(Arg::Var(part.0))).collect();
        let vars: Vec<u32> = sources.iter().filter_map(|source| source.var()).collect();
        let goals = &run.draft.goals;
        let first = |&var: &u32| goals.iter().position(|goal| goal.args.contains(&Arg::Var(var)));
        let firsts: Vec<usize> =
            vars.iter().filter(|&&var| var >= FRESH).filter_map(first).collect();
        let waits = |var: u32| (RESERVED..LOCAL).contains(&var) && places.contains(&var);
        let end = firsts.iter().max().map_or(0, |last| last + 1);
        let ready = (0..end).filter(|at| firsts.contains(at) || !goals[*at].vars().any(waits));
        let ready: Vec<_> = ready.map(|at| goals[at].clone()).collect();
        let tuple = |values: Vec<Value>| {
            let mut values = values.into_iter();
            let value = |(source, (_, list)): (&Arg, &(u32, Option<Arc<ConstantList>>))| {
                let value = if let Arg::Const(value) = *source { value } else { values.next()? };
                list.as_ref().is_none_or(|list| list.contains(value)).then_some(value)
            };
            sources.iter().zip(parts).map(value).collect()
        };
        Ok(self.counter.values(&ready, &vars)?.into_iter().filter_map(tuple).collect())
    }

    /// Ends a negation or an aggregate. An aggregate is also tried with a condition added.
    fn enclose(
        &mut self,
        mut run: Instantiation<'_>,
        step: &RmodeStep,
        then: DraftVisitor<'_, 'a, 'c>,
    ) -> ProofResult<()> {
        let (start, first) = *run.open.last().expect("goals are opened before they are enclosed");
        let (&RmodeStep::Aggregate { function, .. }, [goal]) = (step, &run.draft.goals[start..])
        else {
            return self.run(self.wrap(run, step), then);
        };
        let shape = (function, goal.map_vars(|var| Arg::Var(var.min(FRESH))));
        let (language, settings) = (self.operator.language, self.operator.settings);
        let is_refinable =
            settings.tree.aggregate_refinement && self.query.aggregates.contains(&shape);
        if !run.is_nested && (settings.tree.aggregate_lookahead || is_refinable) {
            let locals = first..FRESH + run.draft.fresh;
            for (at, rmode) in language.rmodes.iter().enumerate() {
                if rmode.is_condition != settings.tree.aggregate_refiners
                    || rmode.aggregates() && !settings.tree.aggregate_recursion
                {
                    continue;
                }
                let (mut draft, given) =
                    (run.draft.clone(), PresetArgs { is_nested: true, ..PresetArgs::default() });
                draft.rank.push(at as u32 + 1);
                self.instances(draft, rmode, given, &mut |refiner, draft| {
                    let added = &draft.goals[start + 1..];
                    if !added.iter().any(|goal| goal.vars().any(|var| locals.contains(&var))) {
                        return Ok(());
                    }
                    refiner.close(draft, &mut |refiner, draft| {
                        refiner.run(refiner.wrap(run.with(draft), step), then)
                    })
                })?;
            }
        }
        run.draft.rank.push(0);
        run.draft.aggregates.push(shape);
        self.run(self.wrap(run, step), then)
    }

    /// Makes the open goals one literal, and their new variables local to it.
    fn wrap<'r>(&self, mut run: Instantiation<'r>, step: &RmodeStep) -> Instantiation<'r> {
        let (start, first) = run.open.pop().expect("goals are opened before they are enclosed");
        let locals = first..FRESH + run.draft.fresh;
        Arc::make_mut(&mut run.draft.variables).retain(|var| !locals.contains(&var.number));
        if let RmodeStep::Aggregate { result: Arg::Var(var), .. } = *step
            && run.args[var as usize].is_none()
        {
            let kind = run.places[var as usize].kind();
            run.args[var as usize] = Some(Arg::Var(run.draft.new_variable(kind)));
        }
        let inner: Vec<Literal> =
            run.draft.goals.drain(start..).map(Arc::unwrap_or_clone).collect();
        let localise =
            |var| Arg::Var(if locals.contains(&var) { var - FRESH + LOCAL } else { var });
        let literal = enclosed(&inner, step, |arg| run.arg(arg)).map_vars(localise);
        run.draft.goals.push(Arc::new(literal));
        run
    }
}

/// The negation or the aggregate that a step makes of some goals. `arg` reads the step's own.
pub fn enclosed(goals: &[Literal], step: &RmodeStep, arg: impl Fn(Arg) -> Arg) -> Literal {
    let (mut heap, mut cells) = (Heap::default(), HashMap::<u32, Cell>::default());
    let inner: Vec<Cell> = goals.iter().map(|goal| goal.put(&mut heap, &mut cells)).collect();
    let inner = heap.conjunction(&inner);
    let goal = if let RmodeStep::Aggregate { function, over, result } = *step {
        let [function, over, result] =
            [Arg::Const(function), over, result].map(|it| match arg(it) {
                Arg::Var(var) => *cells.entry(var).or_insert_with(|| heap.var()),
                Arg::Const(value) => heap.value(value),
            });
        heap.compound(atom!("aggregate"), &[function, inner, over, result])
    } else {
        heap.compound(Atom::new("\\+"), &[inner])
    };
    let numbers: HashMap<Cell, u32> = cells.into_iter().map(|(var, cell)| (cell, var)).collect();
    Literal::of(heap.term(goal), |var| numbers[&var.cell()]).expect("the goal is compound")
}
