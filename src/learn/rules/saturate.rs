//! Bottom clauses (Muggleton 1995).
//!
//! Saturates one example under the modes, a layer of new variables at a time. Every input is
//! bound by the head or an earlier literal. The order of literals is Aleph's, because the order
//! of the search follows from it.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::bottom::{BottomBuilder, BottomClause};
use super::term_table::TermTable;
use crate::atom;
use crate::cover::{
    AnswersNeeded, Arg, CallAssumption, CallLevel, Coverer, Literal, ProofError, ProofResult,
    Relation, Template,
};
use crate::learn::hooks::continue_if;
use crate::learn::{AnswerTerm, InOutVars, RuleProblem, Seed};
use crate::task::{Mode, Place, PlaceRole, PlaceType, progol, refusal};
use crate::term::{Cell, Functor, Stored, Value};

/// Is told of the calls and answers of a saturation. A mode is known by its position among the target's.
pub trait SaturationObserver {
    /// A mode is about to be called.
    fn called(&mut self, _mode: usize) {}

    /// It has an answer, with these values in its places.
    fn answered(&mut self, _mode: usize, _values: impl Iterator<Item = Option<Value>>) {}
}

impl SaturationObserver for () {}

/// The bottom clause of a seed. `None` if no mode matches it.
pub fn saturate(
    observer: &mut impl SaturationObserver,
    problem: &RuleProblem<'_>,
    coverer: &mut Coverer,
    seed: Seed<'_>,
) -> ProofResult<Option<BottomClause>> {
    let example = seed.atom.term();
    let Some((mode, values)) =
        problem.heads.iter().find_map(|mode| Some((mode, mode.values_in(example)?)))
    else {
        return Ok(None);
    };
    let (terms, clause) = (TermTable::new(problem.settings.rules.progol), BottomBuilder::default());
    let mut saturation = Saturation {
        problem,
        coverer,
        observer,
        seed,
        terms,
        clause,
        head_outputs: Vec::new(),
        steps: 0,
    };
    saturation.add_head(mode, &values);
    for depth in 1..=problem.settings.rules.i {
        if !saturation.terms.has_depth(depth - 1) {
            break;
        }
        let bodies = &problem.bodies[&mode.template.predicate];
        let layer = VariableLayer { depth, usable: saturation.usable(bodies)? };
        for (position, mode) in bodies.iter().enumerate() {
            saturation.add_layer(position, mode, &layer)?;
        }
    }
    let scans_all = !problem.bias.traits.commutative.is_empty();
    Ok(Some(saturation.clause.finish(saturation.terms.len(), scans_all)))
}

struct VariableLayer {
    depth: usize,
    /// For each type, the variables of earlier layers, newest first.
    usable: HashMap<Value, Vec<u32>>,
}

struct Saturation<'a, W> {
    observer: &'a mut W,
    problem: &'a RuleProblem<'a>,
    coverer: &'a mut Coverer,
    seed: Seed<'a>,
    terms: TermTable,
    clause: BottomBuilder,
    head_outputs: Vec<u32>,
    steps: usize,
}

/// The calls of one mode in one layer.
struct ModeCalls<'a> {
    /// The mode's position among the target's.
    position: usize,
    mode: &'a Mode,
    depth: usize,
    relation: Option<&'a Relation>,
    /// Answers that hold variables or came from inputs that do, as whole goals.
    open_answers: HashSet<Stored>,
    key: Vec<Value>,
    /// The term in each place of the answer at hand. Inputs are not filled in.
    answer: Vec<AnswerTerm>,
}

impl<W: SaturationObserver> Saturation<'_, W> {
    fn add_head(&mut self, mode: &Mode, values: &[Value]) {
        let mut args: SmallVec<[Arg; 4]> = values.iter().copied().map(Arg::Const).collect();
        let mut roles = InOutVars::default();
        for (role, depth) in
            [(PlaceRole::Output, None), (PlaceRole::Input, Some(0)), (PlaceRole::Constant, Some(0))]
        {
            for (place, kind) in mode.marked(role) {
                let var = self.terms.enter(
                    &AnswerTerm::Ground(values[place]),
                    kind,
                    depth,
                    &mut self.coverer.prover().machine,
                );
                // To the rest of the clause, the head gives its inputs and takes its outputs.
                match role {
                    PlaceRole::Input => roles.outputs.push(var),
                    PlaceRole::Output => roles.inputs.push(var),
                    _ => continue,
                }
                args[place] = Arg::Var(var);
            }
        }
        roles.outputs.iter().for_each(|&var| self.terms.supply(var, 0));
        for (arg, _) in
            args.iter_mut().zip(&mode.places).filter(|(_, place)| matches!(place, Place::Free))
        {
            *arg = Arg::Var(self.terms.anonymous());
        }
        self.head_outputs = roles.inputs.to_vec();
        self.clause.add(Literal { template: mode.template, args }, roles);
    }

    /// The variables that can be inputs, by type. In Progol, a type's predicate decides which.
    fn usable(&mut self, modes: &[&Mode]) -> ProofResult<HashMap<Value, Vec<u32>>> {
        let mut usable = self.terms.usable();
        if self.problem.settings.rules.progol {
            let all: Vec<u32> = usable.drain().flat_map(|(_, vars)| vars).collect();
            for kind in modes.iter().flat_map(|mode| mode.kinds(PlaceRole::Input)).unique() {
                let typed =
                    |&var: &u32| self.has_type(var, kind).map(|has| has.then_some(var)).transpose();
                usable.insert(kind, all.iter().filter_map(typed).collect::<Result<_, _>>()?);
            }
        }
        Ok(usable)
    }

    fn has_type(&mut self, var: u32, kind: Value) -> ProofResult<bool> {
        // A type that is being learnt has no definition yet.
        let is_target = |name| self.problem.bodies.contains_key(&Functor::new(name, 1));
        if kind.term().as_atom().is_some_and(is_target) {
            return Ok(true);
        }
        let (prover, term) = (self.coverer.prover(), self.terms.term(var));
        if progol::type_predicate(prover.machine.program(), kind).is_none() {
            return Ok(false);
        }
        prover.scope(|prover| {
            let heap = prover.machine.heap_mut();
            let args = [heap.value(kind), term.put(heap)];
            let goal = heap.compound(atom!("$has_type"), &args);
            Ok(prover.ask(goal, |_| ())?.is_some())
        })
    }

    /// Whether a mode is a comparison whose constant Progol would make up.
    fn makes_bounds(&self, mode: &Mode) -> bool {
        let Functor { name, arity } = mode.predicate();
        self.problem.settings.rules.progol
            && arity == 2
            && ["<", "=<", ">", ">="].contains(&name.as_str())
            && mode.template.is_flat()
            && mode.has(PlaceRole::Constant)
    }

    /// Calls a mode on each tuple of inputs that has one from the last layer.
    fn add_layer(
        &mut self,
        position: usize,
        mode: &Mode,
        layer: &VariableLayer,
    ) -> ProofResult<()> {
        let choices: SmallVec<[&[u32]; 4]> = mode
            .kinds(PlaceRole::Input)
            .map(|kind| layer.usable.get(&kind).map_or(&[][..], Vec::as_slice))
            .collect();
        let is_fresh = |var: u32| self.terms.depth(var) == Some(layer.depth - 1);
        // Variables of the last layer are the newest, so they come first.
        let fresh: SmallVec<[usize; 4]> =
            choices.iter().map(|vars| vars.partition_point(|&var| is_fresh(var))).collect();
        if !choices.is_empty() && fresh.iter().all(|&count| count == 0) {
            return Ok(());
        }
        let given: SmallVec<[bool; 8]> = mode.places.iter().map(|place| place.is_given()).collect();
        let relation = self.coverer.relation(
            mode.template,
            &given,
            mode.recall.map_or(AnswersNeeded::All, AnswersNeeded::First),
        );
        let (answer, open_answers, key) = (
            vec![AnswerTerm::Ground(Value::NIL); mode.places.len()],
            HashSet::default(),
            Vec::new(),
        );
        let mut calls = ModeCalls {
            position,
            mode,
            depth: layer.depth,
            relation: relation.as_deref().filter(|_| !self.makes_bounds(mode)),
            open_answers,
            key,
            answer,
        };
        self.clause.start_round();
        if choices.is_empty() {
            return self.call(&mut calls, &[]);
        }
        for pivot in 0..choices.len() {
            // A tuple with a fresh variable before the pivot was called when that was the pivot.
            let range =
                |at: usize| if at < pivot { &choices[at][fresh[at]..] } else { choices[at] };
            let mut ranges: SmallVec<[&[u32]; 4]> = (0..choices.len()).map(range).collect();
            for var in choices[pivot][..fresh[pivot]].chunks(1) {
                ranges[pivot] = var;
                each_tuple(&ranges, |inputs| self.call(&mut calls, inputs))?;
            }
        }
        Ok(())
    }

    fn call(&mut self, calls: &mut ModeCalls<'_>, inputs: &[u32]) -> ProofResult<()> {
        self.step(1)?;
        self.observer.called(calls.position);
        let mut vars = inputs.iter();
        let mut ground = true;
        calls.key.clear();
        for place in &calls.mode.places {
            match *place {
                Place::Fixed(value) => calls.key.push(value),
                Place::Marked(PlaceRole::Input, _) => {
                    match vars.next().and_then(|&var| self.terms.term(var).value()) {
                        Some(value) => calls.key.push(value),
                        None => ground = false,
                    }
                }
                _ => {}
            }
        }
        let known = calls
            .relation
            .filter(|_| ground)
            .and_then(|relation| relation.call(&calls.key, self.coverer.prover()).ok());
        let Some(answers) = known else {
            return self.call_plainly(calls, inputs);
        };
        self.step(answers.count())?;
        for answer in 0..answers.count() {
            let found = calls.mode.places.iter().zip(&mut calls.answer);
            let found = found.filter(|(place, _)| !place.is_given());
            for (output, (_, term)) in found.enumerate() {
                *term = AnswerTerm::Ground(answers.output(answer, output));
            }
            self.add_literal(calls, inputs);
        }
        Ok(())
    }

    fn call_plainly(&mut self, calls: &mut ModeCalls<'_>, inputs: &[u32]) -> ProofResult<()> {
        let (mode, terms) = (calls.mode, &self.terms);
        let most = mode.recall.unwrap_or(usize::MAX).min(self.problem.most_steps / 10);
        let recurs = self.problem.determines_itself(self.seed.atom);
        let assumed = if recurs {
            CallAssumption::ExamplesBut(self.seed.number)
        } else {
            CallAssumption::Nothing
        };
        let (mut answers, makes_bounds) = (Vec::new(), self.makes_bounds(mode));
        self.coverer.prover().scope(|prover| {
            let (heap, mut vars) = (prover.machine.heap_mut(), inputs.iter());
            let places = mode
                .arguments(heap, |heap| terms.term(*vars.next().expect("an input each")).put(heap));
            let goal = mode.template.fill(heap, &places);
            let run = if makes_bounds { heap.compound(atom!("$bounds"), &[goal]) } else { goal };
            let call = prover.call(mode.template, run, CallLevel::Alone, assumed);
            prover.solve(call, |machine| {
                answers.push(Stored::new(machine.term(goal)));
                continue_if(answers.len() < most)
            })
        })?;
        let all = self.problem.most_steps;
        self.step(if answers.len() == all / 10 { all } else { answers.len() })?;
        for answer in answers.into_iter().take(most) {
            let places = mode
                .template
                .match_places(answer.term())
                .expect("an answer is an instance of its call");
            calls.answer = places.into_iter().map(AnswerTerm::of).collect();
            if calls.open_answers.insert(answer) {
                self.add_literal(calls, inputs);
            }
        }
        Ok(())
    }

    fn step(&mut self, steps: usize) -> ProofResult<()> {
        self.steps += steps;
        if self.steps > self.problem.most_steps {
            let advice = "lower `i`, or give a recall to modes with many answers";
            let stop = refusal(format!("the bottom clause is too large ({advice})"));
            return Err(Box::new(ProofError { goal: self.seed.atom.clone(), stop }));
        }
        self.coverer.prover().check_interrupt()
    }

    fn add_literal(&mut self, calls: &ModeCalls<'_>, inputs: &[u32]) {
        let (mode, machine) = (calls.mode, &mut self.coverer.prover().machine);
        let mut given = inputs.iter();
        let value = |(place, term): (&Place, &AnswerTerm)| match *place {
            Place::Marked(PlaceRole::Input, _) => self.terms.term(*given.next()?).value(),
            Place::Fixed(value) => Some(value),
            _ => term.value(),
        };
        self.observer.answered(calls.position, mode.places.iter().zip(&calls.answer).map(value));
        let (mut roles, mut vars) =
            (InOutVars { inputs: inputs.into(), outputs: SmallVec::new() }, inputs.iter().copied());
        let mut args: SmallVec<[Arg; 4]> = SmallVec::with_capacity(mode.places.len());
        for (place, term) in mode.places.iter().zip(&calls.answer) {
            args.push(match *place {
                Place::Marked(PlaceRole::Input, _) => {
                    Arg::Var(vars.next().expect("a variable for each input"))
                }
                Place::Marked(PlaceRole::Output, PlaceType::Named(kind)) => {
                    let var = self.terms.enter(term, kind, Some(calls.depth), machine);
                    roles.outputs.push(var);
                    Arg::Var(var)
                }
                Place::Marked(PlaceRole::Constant, _) => {
                    Arg::Const(term.value().unwrap_or(Value::NIL))
                }
                Place::Fixed(value) => Arg::Const(value),
                _ => Arg::Var(self.terms.anonymous()),
            });
        }
        let mut open_constants = false;
        for (place, kind) in mode.marked(PlaceRole::Constant) {
            self.terms.enter(&calls.answer[place], kind, Some(calls.depth), machine);
            open_constants |= calls.answer[place].value().is_none();
        }
        let is_last_layer =
            calls.depth == self.problem.settings.rules.i && !self.head_outputs.is_empty();
        if is_last_layer
            && !self.problem.settings.rules.progol
            && !roles.outputs.is_empty()
            && !roles.outputs.iter().any(|var| self.head_outputs.contains(var))
        {
            return;
        }
        roles.outputs.iter().for_each(|&var| self.terms.supply(var, calls.depth));
        let literal = Literal { template: mode.template, args };
        let literal =
            if open_constants { self.with_open_constants(literal, calls) } else { literal };
        self.clause.add(literal, roles);
    }

    /// Puts constants that hold variables into a literal, which gives it more places.
    fn with_open_constants(&mut self, literal: Literal, calls: &ModeCalls<'_>) -> Literal {
        let (mut heap, mut vars) = Default::default();
        let goal = literal.put(&mut heap, &mut vars);
        let places =
            literal.template.match_places(heap.term(goal)).expect("the goal fills the template");
        let mut places: Vec<Cell> = places.into_iter().map(|term| term.cell()).collect();
        calls
            .mode
            .marked(PlaceRole::Constant)
            .for_each(|(place, _)| places[place] = calls.answer[place].put(&mut heap));
        let goal = Template::fill(literal.template, &mut heap, &places);
        let mut numbers: IndexMap<Cell, u32> =
            vars.into_iter().map(|(number, cell)| (cell, number)).collect();
        let number = |var: crate::term::Term<'_>| {
            *numbers.entry(var.cell()).or_insert_with(|| self.terms.anonymous())
        };
        Literal::of(heap.term(goal), number).unwrap_or(literal)
    }
}

/// Visits each way to take one variable from each range, the last varying fastest.
fn each_tuple<E>(
    ranges: &[&[u32]],
    mut visit: impl FnMut(&[u32]) -> Result<(), E>,
) -> Result<(), E> {
    let Some(mut tuple) =
        ranges.iter().map(|range| range.first().copied()).collect::<Option<SmallVec<[u32; 4]>>>()
    else {
        return Ok(());
    };
    let mut cursors: SmallVec<[usize; 4]> = smallvec::smallvec![0; ranges.len()];
    loop {
        visit(&tuple)?;
        let Some(turning) = (0..ranges.len()).rfind(|&at| cursors[at] + 1 < ranges[at].len())
        else {
            return Ok(());
        };
        for at in turning..ranges.len() {
            cursors[at] = if at == turning { cursors[at] + 1 } else { 0 };
            tuple[at] = ranges[at][cursors[at]];
        }
    }
}
