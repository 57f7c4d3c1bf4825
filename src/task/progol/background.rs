//! What a background that was written for Progol needs: its predicates, and hooks in Aleph's form.

use indexmap::IndexSet;

use crate::atom;
use crate::builtins::{describe, indicator, report};
use crate::engine::{Machine, Program, Stop, clause_parts};
use crate::syntax::{self, Diagnostic, Location, Ops, Reader};
use crate::task::settings::Evalfn;
use crate::task::sources::{self, DIRECTIVE_LIMITS};
use crate::task::{Declarations, PlaceRole, refusal};
use crate::term::{Atom, Functor, Heap, Stored, Value};

/// Progol's predicates that are left out, each with what to do instead.
const LEFT_OUT: &[(&str, &str)] = &[
    ("constraint/1 solving/0", "Aleph's lazy_evaluate/1 computes constants from the examples"),
    ("test/1 test/2", "name the file with --test"),
    ("leave/1 aleave/1", "use hornbeam cv"),
    ("advise/1", "save the theory with -o"),
    (
        "layer/1 label/1 label/2 sample/3 permute/1 reduce/1 vassert/1 vretract/1 retract/2 \
         chisq/4 normal/2 user_predicate/1 read1/1 writev/1 system/1 edit/1",
        "remove the call",
    ),
];

/// Refuses one of Progol's predicates that is left out, unless the task defines it.
pub(super) fn refuse_left_out(program: &Program, predicate: Functor) -> Result<(), Stop> {
    let name = predicate.to_string();
    match LEFT_OUT.iter().find(|(names, _)| names.split(' ').any(|it| it == name)) {
        Some((_, instead)) if !program.is_user_defined(predicate) => {
            Err(refusal(format!("Progol's {name} is not supported; {instead}")))
        }
        _ => Ok(()),
    }
}

/// The predicate that says which terms have a type, if the task or Progol defines one.
pub fn type_predicate(program: &Program, kind: Value) -> Option<Functor> {
    let name = kind.term().as_atom()?;
    let is_standard = ["float", "number", "integer", "atom", "atomic"].contains(&name.as_str());
    Some(Functor::new(name, 1)).filter(|&it| is_standard || program.is_user_defined(it))
}

/// Adds the constraints, the hook for `prune/2`, and the predicates that the task lacks.
pub(super) fn complete(
    m: &mut Machine,
    targets: &IndexSet<Functor>,
    constraints: &[(Stored, Location)],
) -> Result<(), Stop> {
    for (body, location) in constraints {
        let added = constraint(m, body)
            .and_then(|hook| add_hook(m, targets, &hook, "$assume_hypothesis", Some(*location)));
        if let Err(stop @ Stop::Thrown(_)) = &added {
            let message = format!("cannot add the constraint: {}", describe(m, stop));
            report(m, Diagnostic::error(Some(*location), message));
        } else {
            added?;
        }
    }
    let Declarations { settings, examples, .. } = m.state();
    // Random examples take the negatives' place in the score, but none of those may be covered.
    if settings.rules.evalfn == Evalfn::PosOnly && !examples.negatives.is_empty() {
        let hook = parsed("aleph_false :- example(_, neg, Head), hypothesis(Head, Body, _), Body");
        add_hook(m, targets, &hook, "$assume_hypothesis", None)?;
    }
    let prune = Functor::new(atom!("prune"), 2);
    if m.program().is_user_defined(prune) {
        let hook = parsed("prune(Rule) :- Rule = (H :- B) -> prune(H, B) ; prune(Rule, true)");
        add_hook(m, targets, &hook, "$assume_examples", m.program().location(prune))?;
    }
    define_missing(m, targets)
}

fn parsed(clause: &str) -> Stored {
    syntax::parse(clause, &Ops::default()).expect("it is a clause")
}

fn constraint(m: &mut Machine, body: &Stored) -> Result<Stored, Stop> {
    m.scope(|m| {
        let args = [m.heap_mut().put(body), m.heap_mut().var()];
        let goal = m.heap_mut().compound(atom!("$progol_constraint"), &args);
        m.once(goal, DIRECTIVE_LIMITS).map(|_| Stored::new(m.term(args[1])))
    })
}

/// Adds a clause of a hook. If it can call a target, it first runs `assumption`.
fn add_hook(
    m: &mut Machine,
    targets: &IndexSet<Functor>,
    clause: &Stored,
    assumption: &str,
    location: Option<Location>,
) -> Result<(), Stop> {
    let reach = m.program().reach(clause_parts(clause.term()).1);
    let calls_target =
        reach.unknown_calls || targets.iter().any(|it| reach.predicates.contains(it));
    let clause = Stored::build(|heap| {
        let clause = heap.put(clause);
        let (head, body) = clause_parts(heap.term(clause));
        let (head, body) = (head.cell(), body.cell());
        let first = calls_target.then(|| Atom::new(assumption).into());
        let body = heap.conjunction(&Vec::from_iter(first.into_iter().chain([body])));
        heap.compound(Atom::NECK, &[head, body])
    });
    add(m, &clause, location)
}

fn add(m: &mut Machine, clause: &Stored, location: Option<Location>) -> Result<(), Stop> {
    sources::note_defined(m, clause_parts(clause.term()).0.functor());
    m.program_mut().add_clause(clause.term(), location)
}

/// Gives the task those of Progol's predicates that it uses. Any other that it lacks fails.
fn define_missing(m: &mut Machine, targets: &IndexSet<Functor>) -> Result<(), Stop> {
    let bias = m.state::<Declarations>().bias.clone();
    let types = bias.modes().flat_map(|mode| mode.typed());
    let types = types.filter_map(|(_, kind)| Some(Functor::new(kind.term().as_atom()?, 1)));
    let types: IndexSet<Functor> = types.collect();
    let hooks = [Functor::new(atom!("prune"), 1), Functor::new(atom!("aleph_false"), 0)];
    let program = m.program();
    let roots =
        types.iter().chain(targets).chain(&hooks).filter(|&&it| program.is_user_defined(it));
    let goals = |heap: &mut Heap| {
        let mut goals: Vec<_> = roots.map(|&it| heap.skeleton(it)).collect();
        goals.extend(bias.body_modes.iter().map(|mode| heap.put(&mode.pattern)));
        goals
    };
    let called = program.reach_from(goals).predicates;
    let is_lacking = |&it: &Functor| {
        (called.contains(&it) || types.contains(&it)) && !program.is_user_defined(it)
    };
    let supplied: Vec<Stored> = library()
        .filter(|clause| clause_parts(clause.term()).0.functor().as_ref().is_some_and(is_lacking))
        .collect();
    supplied.iter().try_for_each(|clause| add(m, clause, None))?;
    let is_internal = |it: &Functor| it.name.as_str().starts_with('$');
    for &predicate in called.iter().filter(|&it| !targets.contains(it) && !is_internal(it)) {
        if let Err(stop) = refuse_left_out(m.program(), predicate) {
            report(m, Diagnostic::error(None, describe(m, &stop)));
        } else if m.program().is_undefined(predicate) {
            let message =
                format!("{} is undefined, so it fails", indicator(m.program(), predicate));
            report(m, Diagnostic::warning(None, message));
            sources::note_defined(m, [predicate]);
            m.program_mut().declare(predicate);
        }
    }
    let is_target = |kind: Value| {
        kind.term().as_atom().is_some_and(|it| targets.contains(&Functor::new(it, 1)))
    };
    let mut warned = IndexSet::new();
    for mode in &bias.body_modes {
        for kind in mode.kinds(PlaceRole::Input) {
            if type_predicate(m.program(), kind).is_none()
                && !is_target(kind)
                && warned.insert(kind)
            {
                let name = crate::builtins::brief(m.program(), kind.term());
                let message = format!(
                    "no predicate {name}/1 says which terms have this type, so no rule can use this mode"
                );
                report(m, Diagnostic::warning(bias.location(mode), message));
            }
        }
    }
    Ok(())
}

fn library() -> impl Iterator<Item = Stored> {
    let text = include_bytes!("../../../prolog/progol_library.pl");
    let (mut reader, mut heap, ops) =
        (Reader::new(text, atom!("progol")), Heap::default(), Ops::default());
    std::iter::from_fn(move || {
        let clause = reader.read(&mut heap, &ops)?.expect("the library can be read");
        Some(Stored::new(heap.term(clause)))
    })
}
