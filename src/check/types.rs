//! Whether the types that literals take are ever produced, and how deep they lie.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Findings, Flaw, counted, seen_from};
use crate::builtins::{indicator, typing_errors};
use crate::learn::Algorithm;
use crate::syntax::Location;
use crate::task::language::{Language, Rmode, RmodeStep};
use crate::task::settings::Refine;
use crate::task::{Mode, Place, PlaceRole, PlaceType, Task, ace};
use crate::term::{Functor, Value};

/// A declaration, as the types that go in and come out.
struct TypeSignature {
    predicate: Functor,
    location: Option<Location>,
    inputs: Vec<Value>,
    outputs: Vec<Value>,
    constants: Vec<Value>,
}

impl TypeSignature {
    fn of_mode(task: &Task, mode: &Mode) -> TypeSignature {
        let [inputs, outputs, constants] =
            [PlaceRole::Input, PlaceRole::Output, PlaceRole::Constant]
                .map(|role| mode.kinds(role).collect());
        let location = task.bias.location(mode);
        TypeSignature { predicate: mode.predicate(), location, inputs, outputs, constants }
    }

    /// The layer of a bottom clause in which it first has all its inputs.
    fn layer(&self, depths: &IndexMap<Value, usize>) -> Option<usize> {
        self.inputs.iter().try_fold(1, |layer, kind| Some(layer.max(depths.get(kind)? + 1)))
    }
}

/// The first layer that has each type, if those given are there from the start.
fn depths(given: &[Value], flows: &[TypeSignature]) -> IndexMap<Value, usize> {
    let mut depths: IndexMap<Value, usize> = given.iter().map(|&kind| (kind, 0)).collect();
    for layer in 1.. {
        let ready = flows.iter().filter(|flow| flow.layer(&depths) == Some(layer));
        let outputs: Vec<Value> = ready.flat_map(|flow| flow.outputs.iter().copied()).collect();
        if outputs.is_empty() {
            break;
        }
        outputs.into_iter().for_each(|kind| _ = depths.entry(kind).or_insert(layer));
    }
    depths
}

pub fn check_modes(task: &Task, learner: &dyn Algorithm, findings: &mut Findings) {
    let (bias, settings) = (&task.bias, &task.settings);
    // `mode/2` declares a head for every predicate, but only a target's gives any types.
    let targets = task.targets();
    let mut heads: Vec<TypeSignature> =
        bias.head_modes.iter().map(|mode| TypeSignature::of_mode(task, mode)).collect();
    if heads.iter().any(|head| targets.contains(&head.predicate)) {
        heads.retain(|head| targets.contains(&head.predicate));
    }
    let flows: Vec<TypeSignature> =
        bias.body_modes.iter().map(|mode| TypeSignature::of_mode(task, mode)).collect();
    let is_malformed = findings.kinds.contains_key(&Flaw::MalformedMode);
    // In Progol one term may have many types.
    let is_free = settings.rules.refine == Refine::User || settings.rules.progol;
    if heads.is_empty() || is_free || is_malformed {
        return;
    }
    let given: Vec<Value> = heads.iter().flat_map(|head| head.inputs.iter().copied()).collect();
    let types = TypeChecker { task, heads: &heads, flows: &flows };
    let depths = depths(&given, &flows);
    types.unproduced(given, findings);
    if !learner.covers_positives() {
        return;
    }
    if settings.dependent.is_none() && !task.examples.negatives.is_empty() {
        heads.iter().for_each(|head| types.unbound_outputs(head, &depths, findings));
    }
    let is_layered = !learner.saturates() || settings.refinement() == Refine::Bottom;
    let layers = flows.iter().filter_map(|flow| Some((flow.layer(&depths)?, flow)));
    let deep: Vec<_> =
        layers.filter(|&(layer, _)| is_layered && layer > settings.rules.i).collect();
    let Some(most) = deep.iter().map(|it| it.0).max() else { return };
    let ((layer, flow), i) = (deep[0], settings.rules.i);
    let others: IndexSet<String> = deep[1..].iter().map(|it| types.name(it.1)).collect();
    let others = match others.len() {
        0 => String::new(),
        1..=3 => format!(", nor {}", others.iter().join(", ")),
        count => format!(", nor {count} more predicates"),
    };
    let name = types.name(flow);
    let message = format!(
        "this mode of {name} needs {} of new variables, and i is {i}, so no rule can use it{others}",
        counted(layer, "layer")
    );
    findings.error(Flaw::BeyondDepth, flow.location, message, format!("add :- set(i, {most})."));
}

pub fn check_rmodes(task: &Task, language: &Language, findings: &mut Findings) {
    let mut is_open = language.target.variables.iter().any(|var| var.kind.is_none())
        // An rmode that was dropped may have been the source.
        || task.bias.origins.noticed.iter().any(|it| matches!(it.flaw, Flaw::UndefinedPredicate | Flaw::WrongArity));
    let mut flow = |rmode: &Rmode| {
        let predicate = rmode.literals().next()?.template.predicate;
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        let filled = rmode.filled().filter_map(|(var, role)| match role {
            PlaceRole::Input => Some((var, false)),
            PlaceRole::Output | PlaceRole::Signed(_) => Some((var, true)),
            PlaceRole::Constant | PlaceRole::Key => None,
        });
        let results = rmode.steps.iter().filter_map(|step| match *step {
            RmodeStep::Aggregate { result, .. } => Some((result.var()? as usize, true)),
            _ => None,
        });
        for (var, is_new) in filled.chain(results) {
            let kinds: IndexSet<_> = rmode.places.iter().map(|it| it[var].kind()).collect();
            // An untyped variable fits any input.
            is_open |= is_new
                && rmode
                    .places
                    .iter()
                    .any(|it| matches!(it[var], Place::Marked(_, PlaceType::Any)));
            match is_new {
                true => outputs.extend(kinds.iter().flatten()),
                false => inputs.extend(kinds[0].filter(|_| kinds.len() == 1)),
            }
        }
        let predicate = ace::models::written(predicate).unwrap_or(predicate);
        Some(TypeSignature {
            predicate,
            location: rmode.location,
            inputs,
            outputs,
            constants: Vec::new(),
        })
    };
    let flows: Vec<TypeSignature> = language.all_rmodes().filter_map(|rmode| flow(rmode)).collect();
    if !is_open {
        let given = language.target.variables.iter().filter_map(|var| var.kind).collect();
        TypeChecker { task, heads: &[], flows: &flows }.unproduced(given, findings);
    }
}

struct TypeChecker<'a> {
    task: &'a Task,
    heads: &'a [TypeSignature],
    flows: &'a [TypeSignature],
}

impl TypeChecker<'_> {
    fn name(&self, flow: &TypeSignature) -> String {
        indicator(self.task.background.program(), flow.predicate)
    }

    /// Reports each type at which a chain of literals breaks, and not those further along it.
    fn unproduced(&self, mut given: Vec<Value>, findings: &mut Findings) {
        loop {
            let known = depths(&given, self.flows);
            let needs =
                self.flows.iter().flat_map(|flow| flow.inputs.iter().map(move |&it| (flow, it)));
            let is_output = |kind| self.flows.iter().any(|flow| flow.outputs.contains(kind));
            let missing: Vec<_> = needs.filter(|(_, kind)| !known.contains_key(kind)).collect();
            let Some(&(flow, kind)) = missing.iter().min_by_key(|(_, kind)| is_output(kind)) else {
                return;
            };
            let (location, fix) = self.cause(flow, kind, &known);
            let is_elsewhere = location != flow.location;
            let there = seen_from(location, flow.location.filter(|_| is_elsewhere));
            let (name, text) = (self.name(flow), self.task.brief(kind.term()));
            let message = format!(
                "{name}{there} takes the type {text}, which nothing produces, so it can never be used"
            );
            if !findings.blames(flow.location) {
                findings.error(Flaw::UnproducedType, location, message, fix);
            }
            given.push(kind);
        }
    }

    /// Where the slip is likely to be that leaves a type unproduced, and its fix.
    fn cause(
        &self,
        flow: &TypeSignature,
        kind: Value,
        known: &IndexMap<Value, usize>,
    ) -> (Option<Location>, String) {
        let name = self.task.brief(kind.term());
        let uses = |kind: Value| self.flows.iter().filter(|it| it.inputs.contains(&kind)).count();
        let source = |kind: Value| {
            let head = self.heads.iter().find(|it| it.inputs.contains(&kind));
            head.or(self.flows.iter().find(|it| it.outputs.contains(&kind)))
        };
        // Types such as part1 and part2 are no slips for each other.
        let stem = |text: &str| text.trim_end_matches(|it: char| it.is_ascii_digit()).to_owned();
        let similar = known.keys().filter_map(|&other| {
            let text = self.task.brief(other.term());
            let edits = typing_errors(&name, &text).or(typing_errors(&text, &name))?;
            (stem(&text) != stem(&name)).then_some((edits, other))
        });
        if let Some((_, other)) = similar.min_by_key(|it| it.0) {
            let text = self.task.brief(other.term());
            return match source(other).filter(|_| uses(other) == 0 && uses(kind) > 1) {
                Some(source) => (source.location, format!("should {text} here be {name}?")),
                None => (flow.location, format!("did you mean {text}?")),
            };
        }
        if let Some(head) = self.heads.iter().find(|it| {
            it.inputs.is_empty() && it.outputs.iter().chain(&it.constants).any(|&it| it == kind)
        }) {
            return (head.location, format!("should the head have +{name}?"));
        }
        // A literal that joins it to a type that is there may be the one that was to bring it.
        let joins = |it: &&TypeSignature| it.inputs.iter().any(|input| known.contains_key(input));
        let is_bound = flow.constants.contains(&kind);
        let has = |it: &&TypeSignature| {
            it.inputs.contains(&kind) || it.constants.contains(&kind) && !is_bound
        };
        if let Some(joiner) = self.flows.iter().filter(joins).find(has) {
            let fix = format!("should {} here output it, with a - sign?", self.name(joiner));
            return (joiner.location, fix);
        }
        let idle: Vec<Value> = known.keys().copied().filter(|&it| uses(it) == 0).collect();
        let fix = match idle[..] {
            [idle] => {
                format!("did you mean {}, which nothing takes?", self.task.brief(idle.term()))
            }
            _ => "correct the type, or declare a literal that outputs it".into(),
        };
        (flow.location, fix)
    }

    fn unbound_outputs(
        &self,
        head: &TypeSignature,
        depths: &IndexMap<Value, usize>,
        findings: &mut Findings,
    ) {
        let is_output = |kind: &Value| self.flows.iter().any(|flow| flow.outputs.contains(kind));
        for &kind in head.outputs.iter().filter(|it| !depths.contains_key(*it) && !is_output(it)) {
            let name = self.task.brief(kind.term());
            let message = format!(
                "the head outputs the type {name}, which nothing produces, so no rule can be complete"
            );
            if !findings.blames(head.location) {
                let fix = format!("write #{name} for a class, or +{name} for an input");
                findings.error(Flaw::UnproducedType, head.location, message, fix);
            }
        }
    }
}
