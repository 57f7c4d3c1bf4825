//! Runs the steps of an rmode, in every way that a query allows.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::draft::{Draft, FRESH, RESERVED};
use super::oracle::Tuples;
use super::refine::{Done, Refiner, Then};
use crate::atom;
use crate::cover::node::{Constants, LOCAL, List};
use crate::cover::{Arg, Fault, Literal, Template};
use crate::task::language::{Generator, Rmode, Signs, Step, Type, Typed};
use crate::term::{Atom, Cell, Functor, Heap, Value};

/// What is settled before an rmode runs.
#[derive(Default)]
pub struct Given {
    /// What some of its variables stand for.
    pub args: SmallVec<[(u32, Arg); 4]>,
    /// Whether it adds a condition to an aggregate, which gets no conditions of its own.
    pub is_nested: bool,
}

/// An rmode, part of the way through its steps.
#[derive(Clone)]
struct Run<'r> {
    steps: &'r [Step],
    types: &'r [Type],
    is_nested: bool,
    draft: Draft,
    /// What each of its variables stands for.
    args: SmallVec<[Option<Arg>; 4]>,
    /// New variables that must differ from the others, once their literal has been added.
    distinct: Vec<Typed>,
    /// Where each open negation or aggregate began: at which goal, and at which new variable.
    open: Vec<(usize, u32)>,
}

impl Run<'_> {
    fn arg(&self, arg: Arg) -> Arg {
        let chosen =
            |var: u32| self.args[var as usize].expect("a variable is chosen before its use");
        self.draft.resolve(arg.var().map_or(arg, chosen))
    }

    fn reserved(&self, var: u32) -> u32 {
        self.args[var as usize].and_then(Arg::var).expect("a place is reserved before it is filled")
    }

    fn with(&self, draft: Draft) -> Self {
        Run {
            draft,
            args: self.args.clone(),
            distinct: self.distinct.clone(),
            open: self.open.clone(),
            ..*self
        }
    }
}

impl<'a, 'c> Refiner<'a, 'c> {
    /// Gives `then` the draft with each instance of an rmode added.
    pub fn instances(
        &mut self,
        draft: Draft,
        rmode: &Rmode,
        given: Given,
        then: Then<'_, 'a, 'c>,
    ) -> Done {
        self.census.reader.prover().check_interrupt()?;
        let operator = self.operator;
        for types in rmode.typings.iter().filter(|it| !operator.takes_identifier(rmode, it)) {
            let mut args = smallvec::smallvec![None; types.len()];
            let fits =
                |&(var, arg): &(u32, Arg)| match (types[var as usize], self.kind(&draft, arg)) {
                    (Type::Named(wanted), Some(kind)) => wanted == kind,
                    _ => true,
                };
            if rmode.typings.len() == 1 || given.args.iter().all(fits) {
                given.args.iter().for_each(|&(var, arg)| args[var as usize] = Some(arg));
                let (steps, is_nested, draft) = (&rmode.steps[..], given.is_nested, draft.clone());
                let (distinct, open) = Default::default();
                self.run(Run { steps, types, is_nested, draft, args, distinct, open }, then)?;
            }
        }
        Ok(())
    }

    /// The variables that a draft may use, oldest first.
    fn variables<'d>(
        &self,
        draft: &'d Draft,
    ) -> impl DoubleEndedIterator<Item = Typed> + use<'d, 'a>
    where
        'a: 'd,
    {
        let all = self.query.variables.iter().chain(draft.variables.iter());
        all.map(|&typed| (typed.0, draft.kind(typed)))
    }

    fn kind(&self, draft: &Draft, arg: Arg) -> Option<Value> {
        self.variables(draft).rfind(|typed| Arg::Var(typed.0) == arg)?.1
    }

    /// The type that one of the rmode's variables must have.
    fn wanted(&self, run: &Run<'_>, var: u32) -> Option<Value> {
        match run.types[var as usize] {
            Type::Any => None,
            Type::Named(kind) => Some(kind),
            Type::Like(other) => self.kind(&run.draft, run.args[other as usize]?),
        }
    }

    fn run(&mut self, mut run: Run<'_>, then: Then<'_, 'a, 'c>) -> Done {
        while let Some((step, rest)) = run.steps.split_first() {
            run.steps = rest;
            match *step {
                Step::Choose(var, _) if run.args[var as usize].is_some() => {}
                Step::Choose(var, Signs::NEW) => {
                    let kind = self.wanted(&run, var);
                    run.args[var as usize] = Some(Arg::Var(run.draft.new_variable(kind)));
                }
                Step::Choose(var, signs) => return self.choose(run, var, signs, then),
                Step::Key(var) => run.args[var as usize] = Some(Arg::Var(0)),
                Step::Reserve(var) => run.args[var as usize] = Some(Arg::Var(run.draft.reserve())),
                Step::Add(ref literal) => self.add(&mut run, literal),
                Step::Open => run.open.push((run.draft.goals.len(), FRESH + run.draft.fresh)),
                Step::Generate(..) | Step::Negate | Step::Aggregate { .. } => {
                    let draft = std::mem::take(&mut run.draft);
                    return self.close(draft, &mut |refiner, draft| {
                        refiner.branch(run.with(draft), step, then)
                    });
                }
            }
        }
        then(self, run.draft)
    }

    /// Old variables, newest first, then a new one.
    fn choose(&mut self, mut run: Run<'_>, var: u32, signs: Signs, then: Then<'_, 'a, 'c>) -> Done {
        let wanted = self.wanted(&run, var);
        let fits = |&(_, kind): &Typed| signs.old && (kind == wanted || kind.and(wanted).is_none());
        let old: SmallVec<[Typed; 8]> = self.variables(&run.draft).rev().filter(fits).collect();
        let new =
            [signs.new.then_some(false), signs.distinct.then_some(true)].into_iter().flatten();
        run.draft.breadth = run.draft.breadth.saturating_mul(old.len() + new.clone().count());
        if run.draft.breadth > self.broadest {
            return Ok(());
        }
        for (rank, choice) in (0..).zip(old.into_iter().map(Ok).chain(new.map(Err))) {
            let mut run = run.clone();
            let chosen = match choice {
                Ok((old, kind)) => {
                    run.draft.retyped.extend(wanted.filter(|_| kind.is_none()).map(|it| (old, it)));
                    old
                }
                Err(is_distinct) => {
                    let new = run.draft.new_variable(wanted);
                    run.distinct.extend(is_distinct.then_some((new, wanted)));
                    new
                }
            };
            run.args[var as usize] = Some(Arg::Var(chosen));
            run.draft.rank.push(rank);
            self.run(run, then)?;
        }
        Ok(())
    }

    fn add(&self, run: &mut Run<'_>, literal: &Literal) {
        let literal = literal.map_vars(|var| run.arg(Arg::Var(var)));
        run.draft.goals.push(Arc::new(literal));
        for (var, kind) in std::mem::take(&mut run.distinct) {
            let template = Template::flat(Functor::new(Atom::new("\\=="), 2));
            let others = self.variables(&run.draft).filter(|it| it.0 < var && it.1 == kind);
            let differs =
                |(other, _)| Literal { template, args: [var, other].map(Arg::Var)[..].into() };
            let tests: Vec<_> = others.map(differs).map(Arc::new).collect();
            run.draft.goals.extend(tests);
        }
    }

    /// A step that needs every earlier constant to be known.
    fn branch(&mut self, mut run: Run<'_>, step: &Step, then: Then<'_, 'a, 'c>) -> Done {
        let Step::Generate(vars, generator) = step else {
            return self.enclose(run, step, then);
        };
        let places: SmallVec<[u32; 4]> = vars.iter().map(|&var| run.reserved(var)).collect();
        let tuples = match generator {
            Generator::Each(constants) => {
                run.draft.open(places[0], constants.clone());
                return self.run(run, then);
            }
            Generator::Together(parts) => {
                Arc::new(Tuples::new(self.together(&run, &places, parts)?))
            }
            Generator::Answers(source) => {
                self.oracle.constants(source, self.census.bindings.examples())?
            }
        };
        if let Some(list) = &tuples.list {
            run.draft.open(places[0], Constants::Listed(list.clone()));
            return self.run(run, then);
        }
        for (rank, tuple) in tuples.all.iter().enumerate() {
            let fill = |draft: Draft, (&place, &constant)| draft.filled(place, constant, rank);
            self.run(run.with(places.iter().zip(tuple).fold(run.draft.clone(), fill)), then)?;
        }
        Ok(())
    }

    /// The values that some variables take together, in the goals up to where they first occur.
    fn together(
        &mut self,
        run: &Run<'_>,
        places: &[u32],
        parts: &[(u32, Option<Arc<List>>)],
    ) -> Result<Vec<Vec<Value>>, Box<Fault>> {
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
            let value = |(source, (_, list)): (&Arg, &(u32, Option<Arc<List>>))| {
                let value = if let Arg::Const(value) = *source { value } else { values.next()? };
                list.as_ref().is_none_or(|list| list.contains(value)).then_some(value)
            };
            sources.iter().zip(parts).map(value).collect()
        };
        Ok(self.census.values(&ready, &vars)?.into_iter().filter_map(tuple).collect())
    }

    /// Ends a negation or an aggregate. An aggregate is also tried with a condition added.
    fn enclose(&mut self, mut run: Run<'_>, step: &Step, then: Then<'_, 'a, 'c>) -> Done {
        let (start, first) = *run.open.last().expect("goals are opened before they are enclosed");
        let (&Step::Aggregate { function, .. }, [goal]) = (step, &run.draft.goals[start..]) else {
            return self.run(self.wrap(run, step), then);
        };
        let shape = (function, goal.map_vars(|var| Arg::Var(var.min(FRESH))));
        let (language, settings) = (self.operator.language, self.operator.settings);
        let is_refinable = settings.aggregate_refinement && self.query.aggregates.contains(&shape);
        if !run.is_nested && (settings.aggregate_lookahead || is_refinable) {
            let locals = first..FRESH + run.draft.fresh;
            for (at, rmode) in language.rmodes.iter().enumerate() {
                if rmode.is_condition != settings.aggregate_refiners
                    || rmode.aggregates() && !settings.aggregate_recursion
                {
                    continue;
                }
                let (mut draft, given) =
                    (run.draft.clone(), Given { is_nested: true, ..Given::default() });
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
    fn wrap<'r>(&self, mut run: Run<'r>, step: &Step) -> Run<'r> {
        let (start, first) = run.open.pop().expect("goals are opened before they are enclosed");
        let locals = first..FRESH + run.draft.fresh;
        Arc::make_mut(&mut run.draft.variables).retain(|typed| !locals.contains(&typed.0));
        if let Step::Aggregate { result: Arg::Var(var), .. } = *step
            && run.args[var as usize].is_none()
        {
            let kind = self.wanted(&run, var);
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
pub fn enclosed(goals: &[Literal], step: &Step, arg: impl Fn(Arg) -> Arg) -> Literal {
    let (mut heap, mut cells) = (Heap::default(), HashMap::<u32, Cell>::default());
    let inner: Vec<Cell> = goals.iter().map(|goal| goal.put(&mut heap, &mut cells)).collect();
    let inner = heap.conjunction(&inner);
    let goal = if let Step::Aggregate { function, over, result } = *step {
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
