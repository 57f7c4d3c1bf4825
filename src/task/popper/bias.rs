//! The declarations of `bias.pl`, and the modes and settings that they amount to.

use std::sync::Arc;

use itertools::Itertools;

use super::constraints::{Constraints, HeadDeclaration};
use super::derive::{Facts, schedule};
use super::syntax::{self, Atomic, Checked, Predicate, Statement, Term};
use crate::atom;
use crate::builtins::{describe, did_you_mean, report};
use crate::engine::Machine;
use crate::syntax::{Diagnostic, Location};
use crate::task::declare::{notice, set};
use crate::task::{Declarations, Finding, Flaw, Mode, Place, PlaceRole, mode};
use crate::term::{Atom, Functor};

/// The predicates that declare something.
pub(super) const DECLARATIONS: [Predicate; 11] = [
    ("head_pred", 2),
    ("body_pred", 2),
    ("type", 2),
    ("direction", 2),
    ("max_vars", 1),
    ("max_body", 1),
    ("max_clauses", 1),
    ("enable_recursion", 0),
    ("enable_pi", 0),
    ("non_datalog", 0),
    ("allow_singletons", 0),
];

/// The most arguments of a predicate.
const MOST_ARGUMENTS: usize = 255;
/// The other learners get clauses no longer than this, since they do not search by size.
const USUAL_LENGTH: usize = 6;

/// What a bias says of one predicate.
#[derive(Clone, Debug)]
pub struct Declared {
    /// Its name and arity.
    pub predicate: Functor,
    /// The type of each argument, or none if the bias has no types.
    pub types: Vec<Atom>,
    /// Whether each argument is an input, or nothing if the bias has no directions.
    pub inputs: Vec<bool>,
    location: Option<Location>,
}

/// What a Popper task allows, besides what its settings say.
#[derive(Clone, Debug)]
pub struct PopperBias {
    /// The target.
    pub head: Declared,
    /// The background predicates that a rule may call.
    pub body: Vec<Declared>,
    /// Whether a rule may call its own head.
    pub is_recursive: bool,
    /// Whether the body must hold every variable of the head.
    pub is_datalog: bool,
    /// What else is forbidden.
    pub constraints: Constraints,
}

fn error(location: Option<Location>, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(location, message))
}

/// Declares what a bias file says. Problems are reported.
pub(super) fn declare(m: &mut Machine, text: &str, file: Atom) {
    let read = syntax::parse(text, file).into_iter().map(|it| it.and_then(schedule));
    let (statements, mut errors): (Vec<_>, Vec<_>) = read.partition_result();
    errors.extend(declare_statements(m, statements, file).err().filter(|_| errors.is_empty()));
    errors.into_iter().for_each(|error| report(m, *error));
}

fn declare_statements(m: &mut Machine, statements: Vec<Statement>, file: Atom) -> Checked<()> {
    let (rules, denials): (Vec<_>, Vec<_>) =
        statements.into_iter().partition(|it| it.head.is_some());
    let mut constraints = Constraints::of_rules(&rules)?;
    if let Some(rule) = DECLARATIONS.iter().find_map(|&it| constraints.rules_for(it).next()) {
        return Err(rule.error("a declaration cannot depend on the rule that is tested"));
    }
    let facts = constraints.facts().clone();
    let has = |name| facts.of((name, 0)).next().is_some();
    let mut heads = predicates(&facts, "head_pred")?;
    if heads.len() != 1 {
        let message = format!("{file} must have one head_pred, and has {}", heads.len());
        return Err(error(heads.get(1).and_then(|it| it.location), message));
    }
    let (mut head, mut body) = (heads.remove(0), predicates(&facts, "body_pred")?);
    let is_recursive = has("enable_recursion");
    body.retain(|it| it.predicate != head.predicate && is_defined(m, it));
    let mut all = [&mut head].into_iter().chain(&mut body).collect_vec();
    let types = tuples(&facts, "type", &all, |kind| Some(Atom::new(&kind.to_string())))?;
    let direction = |it: &Term| ["out", "in"].iter().position(|&name| *it == Term::symbol(name));
    let inputs = tuples(&facts, "direction", &all, |it| direction(it).map(|it| it == 1))?;
    for ((declared, types), inputs) in all.iter_mut().zip(types).zip(inputs) {
        (declared.types, declared.inputs) = (types, inputs);
    }

    let defined = rules.iter().filter_map(|it| it.head.as_ref().map(Atomic::predicate)).collect();
    let declaration = HeadDeclaration {
        arity: head.predicate.arity as usize,
        types: &head.types,
        has_others: has("enable_pi"),
        has_several_rules: is_recursive || has("enable_pi"),
    };
    constraints.add(denials, &defined, &declaration)?;
    declare_settings(m, &facts)?;
    declare_modes(
        m,
        PopperBias { head, body, is_recursive, is_datalog: !has("non_datalog"), constraints },
    );
    Ok(())
}

fn predicates(facts: &Facts, declaration: &'static str) -> Checked<Vec<Declared>> {
    let declared = |(args, location): (&[Term], _)| match *args {
        [Term::Compound(name, ref none), Term::Int(arity)]
            if none.is_empty() && (0..=MOST_ARGUMENTS as i64).contains(&arity) =>
        {
            let predicate = Functor::new(Atom::new(name), arity as usize);
            Ok(Declared { predicate, types: Vec::new(), inputs: Vec::new(), location })
        }
        _ => Err(error(
            location,
            format!("{declaration} takes a name and an arity of up to {MOST_ARGUMENTS}"),
        )),
    };
    facts.of((declaration, 2)).map(declared).collect()
}

/// Whether the background defines a predicate. One that it lacks is left out, with a warning.
fn is_defined(m: &mut Machine, declared: &Declared) -> bool {
    let Declared { predicate, location, .. } = *declared;
    if !m.program().is_undefined(predicate) {
        return true;
    }
    let message = format!("{predicate} is undefined, so no rule calls it");
    let fix = did_you_mean(m.program(), predicate).unwrap_or("define it in bk.pl".into());
    notice(m, Finding::warning(Flaw::UndefinedPredicate, location, message).fixed_by(fix));
    false
}

/// Each predicate's types or directions. They are empty if no predicate has any.
fn tuples<T>(
    facts: &Facts,
    declaration: &'static str,
    predicates: &[&mut Declared],
    read: impl Fn(&Term) -> Option<T>,
) -> Checked<Vec<Vec<T>>> {
    let given = |declared: &Declared| {
        let name = Term::symbol(declared.predicate.name.as_str());
        facts
            .of((declaration, 2))
            .filter(|it| it.0[0] == name)
            .map(|it| (&it.0[1], it.1))
            .collect_vec()
    };
    let is_used = predicates.iter().any(|it| !given(it).is_empty());
    let tuple = |declared: &&mut Declared| {
        let (predicate, given) = (declared.predicate, given(declared));
        let mut fitting = given.iter().filter_map(|&(tuple, location)| match tuple {
            Term::Compound("", items) if items.len() == predicate.arity as usize => {
                Some((items, location))
            }
            _ => None,
        });
        match (fitting.next(), fitting.next(), given.first()) {
            _ if !is_used || predicate.arity == 0 => Ok(Vec::new()),
            (_, Some((_, location)), _) => {
                Err(error(location, format!("{predicate} has a {declaration} already")))
            }
            (Some((items, location)), ..) => {
                let read = items.iter().map(&read).collect::<Option<_>>();
                read.ok_or_else(|| error(location, "a direction is in or out".into()))
            }
            (None, _, Some(&(_, location))) => Err(error(
                location,
                format!(
                    "the {declaration} of {predicate} must be a tuple with an item for each argument, such as (a,) or (a,b)"
                ),
            )),
            (None, _, None) => Err(error(
                declared.location,
                format!(
                    "{predicate} has no {declaration}; give one to every predicate, or to none"
                ),
            )),
        }
    };
    predicates.iter().map(tuple).collect()
}

fn declare_settings(m: &mut Machine, facts: &Facts) -> Checked<()> {
    let mut give = |name: &str, value: i64, location| {
        let value = m.heap_mut().int(value);
        set(m, &[Atom::new(name).into(), value]).map_err(|stop| error(location, describe(m, &stop)))
    };
    for (name, default) in [("max_vars", 6), ("max_body", 10), ("max_clauses", 2)] {
        match facts.of((name, 1)).collect_vec()[..] {
            [] => give(name, default, None)?,
            [(&[Term::Int(value)], location)] => give(name, value, location)?,
            [.., (_, location)] => {
                return Err(error(location, format!("{name} takes one whole number, once")));
            }
        };
    }
    let limits = m.state::<Declarations>().settings.optimal.clone();
    let length = limits.max_body.map_or(USUAL_LENGTH, |it| USUAL_LENGTH.min(it + 1));
    let [length, layers] = [length, length - 1].map(|it| m.heap_mut().int(it as i64));
    let invents =
        if facts.of(("enable_pi", 0)).next().is_some() { Atom::TRUE } else { atom!("false") };
    for (name, value) in [("clauselength", length), ("i", layers), ("invent", invents.into())] {
        set(m, &[Atom::new(name).into(), value]).map_err(|stop| error(None, describe(m, &stop)))?;
    }
    Ok(())
}

impl Declared {
    /// The mode whose inputs are the places that pass a test.
    fn mode(&self, is_input: impl Fn(usize) -> bool) -> Mode {
        let place = |at: usize| {
            let role = if is_input(at) { PlaceRole::Input } else { PlaceRole::Output };
            Place::new(role, Some(self.types.get(at).copied().unwrap_or(atom!("any")).into()))
        };
        let places = (0..self.predicate.arity as usize).map(place).collect_vec();
        let literal = mode::literal(crate::cover::Template::flat(self.predicate), &places);
        Mode::of(&literal, &places, None)
    }

    /// Its modes in a body. With no directions, any one argument may be the input.
    fn body_modes(&self) -> Vec<Mode> {
        match self.predicate.arity as usize {
            arity if arity == self.inputs.len() => vec![self.mode(|at| self.inputs[at])],
            arity => (0..arity).map(|input| self.mode(|at| at == input)).collect(),
        }
    }
}

/// Modes let the other learners and the checks work on the task.
fn declare_modes(m: &mut Machine, popper: PopperBias) {
    let (bias, head) = (Arc::make_mut(&mut m.state::<Declarations>().bias), &popper.head);
    let head_mode = head.mode(|at| head.inputs.get(at) != Some(&false));
    bias.origins.modes.extend(head.location.map(|at| (head_mode.clone(), at)));
    bias.head_modes.insert(head_mode);
    for declared in popper.body.iter().chain(popper.is_recursive.then_some(head)) {
        bias.determinations.entry(head.predicate).or_default().insert(declared.predicate);
        for mode in declared.body_modes() {
            bias.origins.modes.extend(declared.location.map(|at| (mode.clone(), at)));
            bias.body_modes.insert(mode);
        }
    }
    bias.popper = Some(Arc::new(popper));
}
