//! The refinements that Aleph's modes imply.
//!
//! An input is an old variable and an output a new one. A constant is any value that the data
//! gives it. A mode that only introduces variables looks ahead to every mode that can use one.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use itertools::Itertools;

use super::language::{Generator, Language, Lookahead, Notation, Rmode, Signs, Step, Target, Type};
use super::{Marker, Mode, Role, Task};
use crate::builtins::brief;
use crate::cover::node::Constants;
use crate::cover::{Arg, Literal, Template};
use crate::engine::{Definition, Program};
use crate::term::{Atom, Functor, Term, Value};

/// Lookahead goes two deep only if that reads about this many rows for an example, or fewer.
const MOST_ROWS: f64 = 5000.0;
/// The answers that a rule is taken to have.
const RULE_ANSWERS: usize = 3;
/// What is made from these refinements, for messages.
const SUBJECT: &str = "a tree, an ensemble or a table of features";

/// A mode as a literal, with variable `n` in place `n` unless that is fixed.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Form {
    literal: Literal,
    markers: Vec<Option<Marker>>,
}

impl Form {
    fn of(mode: &Mode) -> Form {
        let is_marked = |term: Term<'_>| term.subterms().any(|it| Marker::of(it).is_some());
        let is_place = |term| Marker::of(term).is_some() || term.is_ground() && !is_marked(term);
        let (template, places) =
            Template::split(mode.pattern.term(), is_place).expect("a mode is callable");
        let arg = |(place, &term): (usize, &Term<'_>)| {
            let fixed = Value::of(term).filter(|_| Marker::of(term).is_none());
            fixed.map_or(Arg::Var(place as u32), Arg::Const)
        };
        let literal = Literal { template, args: places.iter().enumerate().map(arg).collect() };
        Form { literal, markers: places.into_iter().map(Marker::of).collect() }
    }

    fn marked(&self, role: Role) -> impl Iterator<Item = (u32, Value)> {
        let markers = (0..).zip(&self.markers).filter_map(|(at, it)| Some((at, (*it)?)));
        markers.filter(move |(_, it)| it.role == role).map(|(at, it)| (at, it.kind))
    }

    fn has(&self, role: Role) -> bool {
        self.marked(role).next().is_some()
    }

    /// Each form in which one output, of a type that is not compared, is an input instead.
    fn joined<'f>(&'f self, compared: &'f HashSet<Value>) -> impl Iterator<Item = Form> {
        let joinable = self.marked(Role::Output).filter(|(_, kind)| !compared.contains(kind));
        joinable.map(|(place, kind)| {
            let mut form = self.clone();
            form.markers[place as usize] = Some(Marker { role: Role::Input, kind });
            form
        })
    }

    /// The form, then those that join one output. If it has no input, a second may be joined too.
    fn variants(&self, compared: &HashSet<Value>) -> Vec<Form> {
        let once: Vec<Form> = self.joined(compared).collect();
        let twice = once.iter().filter(|_| !self.has(Role::Input));
        let twice: Vec<Form> = twice.flat_map(|form| form.joined(compared)).collect();
        [vec![self.clone()], once, twice].concat()
    }

    fn rmode(&self, looks_ahead: bool) -> Arc<Rmode> {
        let step = |var: u32| match self.markers[var as usize].map(|marker| marker.role) {
            Some(Role::Constant) => Step::Reserve(var),
            Some(Role::Input) => Step::Choose(var, Signs::OLD),
            _ => Step::Choose(var, Signs::NEW),
        };
        let generate = |(var, _)| Step::Generate(vec![var], Generator::Each(Constants::Observed));
        let steps = self.literal.vars().map(step).chain([Step::Add(self.literal.clone())]);
        // A free place holds a variable that nothing else uses, so it gets a type of its own.
        let kind = |it: &Option<Marker>| Type::Named(it.map_or(Value::NIL, |it| it.kind));
        Arc::new(Rmode {
            limit: usize::MAX,
            steps: steps.chain(self.marked(Role::Constant).map(generate)).collect(),
            typings: vec![self.markers.iter().map(kind).collect()],
            is_condition: false,
            location: None,
            looks_ahead,
        })
    }
}

pub fn language(task: &Task) -> Result<Language, String> {
    let (head, target) = target(task)?;
    let (predicate, program) = (target.head.template.predicate, task.background.program());
    // A tree's clauses exclude each other with cuts, so none can call the others.
    let recurs = |mode: &Mode| program.reach_of(mode.predicate()).predicates.contains(&predicate);
    let is_defined =
        |mode: &Mode| !matches!(program.definition(mode.predicate()), Definition::Undefined);
    let modes = task.bias.modes_for(predicate).filter(|mode| is_defined(mode) && !recurs(mode));
    let forms: Vec<Form> = modes.map(Form::of).collect();
    let compared: HashSet<Value> = forms.iter().flat_map(compared_types).collect();
    let introducers: IndexSet<&Form> = forms.iter().filter(|it| !it.has(Role::Constant)).collect();
    // Modes of one predicate often differ only in which places are inputs.
    let variants = forms.iter().flat_map(|form| form.variants(&compared)).unique();
    let (mut rmodes, mut takers) = (Vec::new(), HashMap::<Value, Vec<_>>::default());
    for form in variants {
        let rmode = rmodes.push_mut(form.rmode(introducers.contains(&form)));
        let kinds = form.marked(Role::Input).map(|(_, kind)| kind).unique();
        kinds.for_each(|kind| takers.entry(kind).or_default().push(rmode.clone()));
    }
    let outputs =
        introducers.iter().flat_map(|it| it.marked(Role::Output).map(|var| (&it.literal, var)));
    let ahead = |(literal, (var, kind)): (&Literal, _)| {
        let takers = takers.get(&kind).map_or(&[][..], Vec::as_slice);
        Lookahead::automatic(&Arc::from([literal.clone()]), (var, Type::Named(kind)), takers)
    };
    let lookaheads = outputs.unique().flat_map(ahead).collect_vec();
    rmodes.extend(head.marked(Role::Constant).map(|(_, kind)| equality(kind, Role::Constant)));
    let repeated = target.variables.iter().filter_map(|typed| typed.1).duplicates();
    rmodes.extend(repeated.map(|kind| equality(kind, Role::Input)));
    let mut next = Followers::default();
    lookaheads
        .iter()
        .for_each(|it| next.entry(it.pattern[0].template).or_default().push(&it.rmode));
    let mut rows = 0.0;
    let is_cheap = rmodes.iter().all(|rmode| {
        rows += rows_read(rmode, 2, &next, program);
        rows <= MOST_ROWS
    });
    let depth = if is_cheap { 2 } else { 1 };
    let (constraints, discretized) = Default::default();
    Ok(Language { target: Arc::new(target), rmodes, lookaheads, depth, constraints, discretized })
}

/// The rmodes that may follow a literal of each template.
type Followers<'l> = HashMap<Template, Vec<&'l Rmode>>;

/// Roughly the rows that an rmode and the lookaheads after it read, on one binding of its inputs.
fn rows_read(rmode: &Rmode, depth: usize, next: &Followers<'_>, program: &Program) -> f64 {
    let Some(literal) = rmode.literals().next().filter(|_| rmode.looks_ahead && depth > 0) else {
        return 1.0;
    };
    let inputs: Vec<usize> = rmode.inputs().map(|place| place as usize).collect();
    let answers = match program.definition(literal.template.predicate) {
        Definition::Table(table) if literal.template.is_flat() => table.index(&inputs).crowding(),
        _ => RULE_ANSWERS,
    };
    let followers = next.get(&literal.template).into_iter().flatten();
    1.0 + answers as f64 * followers.map(|it| rows_read(it, depth - 1, next, program)).sum::<f64>()
}

/// The types that a mode compares with constants. They are attributes, which no join is made on.
fn compared_types(form: &Form) -> Vec<Value> {
    let is_constant = |kind: &Value| form.marked(Role::Constant).any(|(_, it)| it == *kind);
    form.marked(Role::Input).map(|(_, kind)| kind).filter(is_constant).collect()
}

/// `+type = #type`, which stands for a constant in the head, or `+type = +type` for a repeated variable.
fn equality(kind: Value, other: Role) -> Arc<Rmode> {
    let template = Template::flat(Functor::new(Atom::new("="), 2));
    let literal = Literal { template, args: [0, 1].map(Arg::Var).into_iter().collect() };
    let markers = [Role::Input, other].map(|role| Some(Marker { role, kind }));
    Form { literal, markers: markers.into() }.rmode(false)
}

/// The first head mode that every example matches, and the target that it makes.
fn target(task: &Task) -> Result<(Form, Target), String> {
    let (examples, program) = (task.examples.all(), task.background.program());
    let first = examples.first().ok_or("there are no examples to learn from")?.term();
    if let Some(other) = examples.iter().find(|it| it.term().functor() != first.functor()) {
        let [first, other] = [first, other.term()].map(|it| it.functor().expect("an example"));
        return Err(format!(
            "{SUBJECT} has one target, but the examples are of {first} and {other}; \
             give each a task of its own, or use --learner rules"
        ));
    }
    let fits = |form: &Form| {
        examples.iter().all(|example| form.literal.template.match_places(example.term()).is_some())
    };
    let form = task.bias.head_modes.iter().map(Form::of).find(fits).ok_or_else(|| {
        let first = brief(program, first);
        format!("{SUBJECT} needs one modeh declaration that fits every example, such as {first}")
    })?;
    let predicted = predicted(task, &form)?;
    let places = 0..form.markers.len() as u32;
    let typed = |place: u32| Some((place, Some(form.markers[place as usize]?.kind)));
    let inputs = places.clone().filter(|&place| !predicted.contains(&(place as usize)));
    let target = Target {
        head: Literal { template: form.literal.template, args: places.map(Arg::Var).collect() },
        variables: inputs.filter_map(typed).collect(),
        predicted,
        root: Vec::new(),
        notation: Notation::Bare,
    };
    Ok((form, target))
}

/// With negatives the label is the sign. Without, it is the one argument that is not an input.
fn predicted(task: &Task, head: &Form) -> Result<Vec<usize>, String> {
    let outputs = head.marked(Role::Output).chain(head.marked(Role::Constant));
    let outputs: Vec<usize> = outputs.map(|(place, _)| place as usize).collect();
    match task.settings.dependent {
        Some(argument) if argument <= head.markers.len() && head.literal.template.is_flat() => {
            Ok(vec![argument - 1])
        }
        Some(argument) => Err(format!("dependent is {argument}, which is no argument of the head")),
        None if !task.examples.negatives.is_empty() => Ok(Vec::new()),
        None if outputs.len() == 1 => Ok(outputs),
        None => Err(format!(
            "{SUBJECT} needs negative examples, or an argument to predict: \
             give the modeh declaration one output, or set dependent"
        )),
    }
}
