//! A chain of joins from the head, with its answers on every example.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::goals::once;
use super::schema::{JoinSchema, SchemaJoin};
use super::usage::{HeadKeys, VariableUsage};
use crate::cover::node::{BindingTable, NodeJoiner};
use crate::cover::{AnswersNeeded, Arg, Literal, Prover, Undecided};
use crate::learn::refine::{Assignment, Enumerator, Policy};
use crate::task::language::{Target, TypedVar};
use crate::task::mode::fits;
use crate::task::{Place, PlaceRole};
use crate::term::{Stored, Value};

/// The most ways to give one join its inputs on one path.
const MOST_CHOICES: usize = 64;

#[derive(Clone, Copy)]
pub struct PathVariable {
    pub number: u32,
    pub kind: Option<Value>,
    /// The join that gave it, counted from 1. The head's have 0.
    pub layer: usize,
    pub usage: VariableUsage,
    /// Whether a constant may take its place in the literal that gave it.
    pub is_replaceable: bool,
}

pub struct JoinPath {
    pub goals: Vec<Literal>,
    pub rows: BindingTable,
    /// Those that are not copies of others, oldest first.
    pub variables: Vec<PathVariable>,
    /// For each join, the sets of its variables that the bias fills with constants.
    pub constants: Vec<Vec<Vec<u32>>>,
    /// Whether some example has several rows.
    pub is_plural: bool,
    /// The head's variable that the first join takes.
    owner: Option<u32>,
    last: Option<PathJoin>,
    next: u32,

    extensions: OnceLock<Vec<(u8, PathJoin)>>,
}

/// A join, and the variable that each of its inputs takes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathJoin {
    /// The layer of the newest of those.
    layer: usize,
    pub join: usize,
    inputs: Vec<u32>,
}

impl JoinPath {
    /// The greatest extra cost of an extension.
    pub const MOST_EXTRA_COST: u8 = 3;

    /// The path with no join, and which of the head's variables are identifiers.
    pub fn start(target: &Target, rows: BindingTable, schema: &JoinSchema) -> (JoinPath, HeadKeys) {
        let is_attribute = |var: &TypedVar| {
            var.kind.is_some_and(|kind| {
                (schema.equated.contains(&kind) || schema.ordered.contains(&kind))
                    && !schema.keys.contains(&kind)
            })
        };
        let inputs = target.inputs().map(|place| place as u32);
        let inputs =
            inputs.map(|number| TypedVar { number, kind: target.kind(number) }).collect_vec();
        let identifiers = inputs.iter().copied().filter(|it| !is_attribute(it)).collect_vec();
        let head = HeadKeys::new(&identifiers, &rows);
        let variable = |var @ TypedVar { number, kind }| {
            let usage = match is_attribute(&var) {
                true => head.usage(var, false, &rows, &[], schema),
                false => VariableUsage { is_link: true, ..VariableUsage::default() },
            };
            PathVariable { number, kind, layer: 0, usage, is_replaceable: false }
        };
        let (variables, next) =
            (inputs.into_iter().map(variable).collect(), target.head.args.len() as u32);
        let (goals, constants, is_plural, owner, last, extensions) = Default::default();
        let path =
            Self { goals, rows, variables, constants, is_plural, owner, last, next, extensions };
        (path, head)
    }

    /// The number of joins.
    pub fn length(&self) -> usize {
        self.constants.len()
    }

    /// The ways to go on, each with its extra cost.
    pub fn extensions(&self, schema: &JoinSchema) -> &[(u8, PathJoin)] {
        self.extensions.get_or_init(|| self.list_extensions(schema))
    }

    /// A join goes on from the last one. Where an example has several rows it may also say more of
    /// an earlier object, in one order only.
    fn list_extensions(&self, schema: &JoinSchema) -> Vec<(u8, PathJoin)> {
        let mut found = Vec::new();
        let links = self.variables.iter().filter(|it| it.usage.is_link).collect_vec();
        let usable = |_| links.iter().map(|it| TypedVar { number: it.number, kind: it.kind });
        let goes_on =
            |input: TypedVar| links.iter().any(|it| it.layer > 0 && fits(it.kind, input.kind));
        let layer_of =
            |&var: &u32| links.iter().find(|it| it.number == var).map_or(0, |it| it.layer);
        for (at, join) in schema.joins.iter().enumerate() {
            if self.length() > 0 && !join.call.inputs().any(goes_on) {
                continue;
            }
            let wanted = join.call.inputs().map(|input| input.number as usize);
            let ways = Enumerator::new(Policy::PATHS, &join.call.places, wanted, usable);
            let choices = ways.map(|way| way.iter().filter_map(Assignment::var).collect_vec());
            for inputs in choices.take(MOST_CHOICES) {
                let layer = inputs.iter().map(layer_of).max().unwrap_or(0);
                let extension = PathJoin { layer, join: at, inputs };
                let is_sibling = layer < self.length();
                let is_next = layer > 0 && self.is_plural && Some(&extension) > self.last.as_ref();
                if extension.inputs.iter().all_unique() && (!is_sibling || is_next) {
                    let is_fresh = |var: &u32| layer_of(var) == 0 && !self.mentions(*var);
                    let crosses = layer > 0 && extension.inputs.iter().any(is_fresh);
                    let faults: [_; JoinPath::MOST_EXTRA_COST as usize] =
                        [is_sibling, crosses, join.is_narrow];
                    found.push((faults.map(u8::from).iter().sum(), extension));
                }
            }
        }
        found
    }

    fn mentions(&self, var: u32) -> bool {
        self.goals.iter().any(|goal| goal.args.contains(&Arg::Var(var)))
    }

    /// A join's literal on this path, the numbers of its variables, and the next that is free.
    fn literal(&self, extension: &PathJoin, join: &SchemaJoin) -> (Literal, Vec<u32>, u32) {
        let (mut inputs, mut fresh) = (extension.inputs.iter().copied(), self.next..);
        let number = |place: &Place| match place.role() {
            Some(PlaceRole::Output) => fresh.next(),
            _ => inputs.next(),
        };
        let numbers: Vec<u32> = join.call.places.iter().filter_map(number).collect();
        let literal = join.call.literal.map_vars(|var| Arg::Var(numbers[var as usize]));
        (literal, numbers, fresh.start)
    }

    /// The goal that does not end, if that is what first goes wrong with an extension.
    pub fn endless(
        &self,
        extension: &PathJoin,
        join: &SchemaJoin,
        prover: &mut Prover,
    ) -> Option<Stored> {
        let (literal, ..) = self.literal(extension, join);
        let inputs = extension.inputs.iter().map(|&var| self.rows.values(var)).collect_vec();
        let values = |row| inputs.iter().map(|it| it.at(row)).collect_vec();
        let fault = (0..self.rows.examples().len()).map(values).unique().find_map(|values| {
            prover.scope(|prover| {
                let heap = prover.machine.heap_mut();
                let given = extension.inputs.iter().zip(values);
                let mut vars = given.map(|(&var, value)| (var, heap.value(value))).collect();
                let goal = literal.put(heap, &mut vars);
                prover.ask_each(goal, 1, |_| ControlFlow::Continue(())).err()
            })
        })?;
        fault.is_endless().then_some(fault.goal)
    }

    /// The longer path, unless it has no rows, too many, or nothing new.
    pub fn extend(
        &self,
        extension: &PathJoin,
        schema: &JoinSchema,
        head: &HeadKeys,
        most: usize,
        reader: &mut NodeJoiner,
    ) -> Result<Option<Arc<JoinPath>>, Undecided> {
        let join = &schema.joins[extension.join];
        let (literal, numbers, next) = self.literal(extension, join);
        let (count, is_sibling) = (self.rows.examples().len(), extension.layer < self.length());
        // A test's repeated proofs are an accident of how its rules are written.
        let is_test = next == self.next && !join.is_tabular;
        let (need, goal) = match is_test {
            true => (AnswersNeeded::Existence, once(std::slice::from_ref(&literal))),
            false => (AnswersNeeded::All, literal.clone()),
        };
        let most = if is_sibling { count } else { most };
        let Some(rows) = self.rows.join(&literal, need, most, reader)? else { return Ok(None) };
        let mut path = JoinPath {
            goals: [&self.goals[..], &[goal]].concat(),
            rows,
            variables: self.variables.clone(),
            constants: self.constants.clone(),
            is_plural: false,
            owner: self.owner.or(extension.inputs.first().copied()),
            last: Some(extension.clone()),
            next,
            extensions: OnceLock::new(),
        };
        path.admit(join, &numbers, schema, head);
        let examples = path.rows.examples();
        path.is_plural = examples.array_windows().any(|[a, b]| a == b);
        let is_new = examples.len() != count || path.variables.len() > self.variables.len();
        Ok((is_new && !examples.is_empty()).then(|| Arc::new(path)))
    }

    /// Takes in the outputs of the last join, which have these numbers.
    fn admit(&mut self, join: &SchemaJoin, numbers: &[u32], schema: &JoinSchema, head: &HeadKeys) {
        let (mut numbers, earlier) = (numbers.to_vec(), self.variables.clone());
        let mut outputs = Vec::new();
        for TypedVar { number: var, kind } in join.call.outputs() {
            let (number, is_constant) =
                (numbers[var as usize], join.constants.iter().any(|set| set.contains(&var)));
            let is_object = !is_constant && kind.is_some_and(|kind| schema.keys.contains(&kind));
            let (mut is_copy, mut repeated) = (false, Vec::new());
            for old in earlier.iter().filter(|old| fits(old.kind, kind)) {
                let (ours, theirs) = (self.rows.values(number), self.rows.values(old.number));
                let mut rows = 0..self.rows.examples().len();
                if rows.clone().all(|row| ours.at(row) == theirs.at(row)) {
                    (numbers[var as usize], is_copy) = (old.number, true);
                    break;
                }
                let is_near = is_object && old.kind == kind && self.mentions(old.number);
                if is_near && rows.any(|row| ours.at(row) == theirs.at(row)) {
                    repeated.push(old.number);
                }
            }
            if !is_copy {
                repeated.into_iter().for_each(|old| self.distinguish(number, old));
                outputs.push((number, kind, is_constant));
            }
        }
        let renumbered = |set: &Vec<u32>| set.iter().map(|&var| numbers[var as usize]).collect();
        self.constants.push(join.constants.iter().map(renumbered).collect());
        // An identifier repeats if many examples lead to its object, so that object is an owner too.
        let inputs = join.call.inputs().map(|input| numbers[input.number as usize]);
        let owners = self.owner.into_iter().chain(inputs.last()).dedup().collect_vec();
        for (number, kind, is_constant) in outputs {
            let usage =
                head.usage(TypedVar { number, kind }, is_constant, &self.rows, &owners, schema);
            let (layer, is_replaceable) = (self.length(), join.is_tabular);
            self.variables.push(PathVariable { number, kind, layer, usage, is_replaceable });
        }
    }

    /// Keeps the path from coming back to an object that it has passed.
    fn distinguish(&mut self, new: u32, old: u32) {
        let (ours, theirs) = (self.rows.values(new), self.rows.values(old));
        self.rows = self.rows.filter(|row| ours.at(row) != theirs.at(row));
        self.goals.push(Literal::builtin("\\==", [new, old].map(Arg::Var)));
    }
}
