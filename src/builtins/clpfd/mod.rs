//! `library(clpfd)`: constraints over the integers, with the interface of SWI-Prolog's.
//!
//! `store` keeps domains and runs propagators. `expression` and `formula` read constraints into
//! those of `linear` and `function`. `prolog/clpfd.pl` has labelling, and the constraints that
//! are made of others.

mod bound;
mod distinct;
mod domain;
mod element;
mod expression;
mod formula;
mod function;
mod linear;
mod propagator;
mod store;

use foldhash::HashSet;

use super::args;
use crate::atom;
use crate::engine::arith::Comparison;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::OpKind;
use crate::term::{Atom, Cell, Heap};
use bound::Bound;
use domain::{Domain, Interval};
use propagator::Kind;
use store::{Failure, Outcome, Store, attribute, require};

const OPERATORS: [(u16, OpKind, &str); 9] = [
    (760, OpKind::Yfx, "#<==>"),
    (750, OpKind::Xfy, "#==>"),
    (750, OpKind::Yfx, "#<=="),
    (740, OpKind::Yfx, "#\\/"),
    (730, OpKind::Yfx, "#\\"),
    (720, OpKind::Yfx, "#/\\"),
    (710, OpKind::Fy, "#\\"),
    (700, OpKind::Xfx, "#> #< #>= #=< #= #\\= in ins"),
    (450, OpKind::Xfx, ".."),
];

const COMPARISONS: [(&str, &str); 6] = [
    ("#=", "?A #= ?B: The integer expressions are equal, now or once their variables are bound."),
    ("#\\=", "?A #\\= ?B: The integer expressions differ."),
    ("#<", "?A #< ?B: The integer expression A is less than B."),
    ("#=<", "?A #=< ?B: The integer expression A is at most B."),
    ("#>", "?A #> ?B: The integer expression A is greater than B."),
    ("#>=", "?A #>= ?B: The integer expression A is at least B."),
];

/// Gives a program the predicates and operators, if this is a name of the library.
pub(super) fn import(m: &mut Machine, library: &str) -> bool {
    let is_named = matches!(library, "clpfd" | "clp/clpfd" | "clpz");
    if is_named {
        let program = m.program_mut();
        program.import(attribute());
        for (priority, kind, names) in OPERATORS {
            names
                .split(' ')
                .for_each(|name| program.ops_mut().add(priority, kind, Atom::new(name)));
        }
    }
    is_named
}

pub(super) fn register(all: &mut Builtins) {
    let mut table = Builtins::default();
    table.library(include_str!("../../../prolog/clpfd.pl"));
    table
        .solver(attribute(), |m, state, other| Store::run(m, |it| it.accept_binding(state, other)));
    for (name, help) in COMPARISONS {
        let comparison = Comparison::of_constraint(name).expect("it is a comparison");
        add(&mut table, name, 2, help, move |store, args| {
            expression::compare(store, comparison, [args[0], args[1]], linear::TRUE)
        });
    }
    for it in formula::CONNECTIVES {
        add(&mut table, it.name, it.factors.len(), it.help, move |store, args| {
            let formula = store.m.heap_mut().compound(Atom::new(it.name), args);
            formula::post(store, formula)
        });
    }
    register_constraints(&mut table);
    register_reflection(&mut table);
    all.optional(attribute(), table);
}

fn add(
    table: &mut Builtins,
    name: &str,
    arity: usize,
    help: &'static str,
    body: impl Fn(&mut Store<'_>, &[Cell]) -> Outcome + Send + Sync + 'static,
) {
    table.pure(name, arity, move |m, args| Store::run(m, |store| body(store, args))).help(help);
}

fn register_constraints(table: &mut Builtins) {
    let help = "?X in +Domain: X is an integer in a domain such as 1..3 \\/ 7 \\/ 10..sup.";
    add(table, "in", 2, help, |store, args| restrict_each(store, &args[..1], args[1]));
    add(table, "ins", 2, "+Xs ins +Domain: Each of a list is in Domain.", |store, args| {
        restrict_each(store, &args::cells(store.m.term(args[0]))?, args[1])
    });
    let help = "all_different(+Xs): No two of these integers are equal.";
    add(table, "all_different", 1, help, |it, args| {
        distinct::post(it, Kind::AllDifferent, args[0])
    });
    let help =
        "all_distinct(+Xs): As all_different/1, but it removes every value that cannot be used.";
    add(table, "all_distinct", 1, help, |it, args| distinct::post(it, Kind::AllDistinct, args[0]));
    let help = "element(?N, +Xs, ?X): X is the Nth of these integers, from 1.";
    add(table, "element", 3, help, |it, args| element::post_element(it, args[0], args[1], args[2]));
    let help =
        "tuples_in(+Tuples, +Rows): Each tuple is one of the rows, which are lists of integers.";
    add(table, "tuples_in", 2, help, |it, args| element::post_tables(it, args[0], args[1]));
}

fn restrict_each(store: &mut Store<'_>, operands: &[Cell], domain: Cell) -> Outcome {
    let domain = Domain::read(store.m.term(domain))?;
    operands.iter().try_for_each(|&operand| {
        if store.value(operand)?.is_none() {
            store.constrain(operand);
        }
        store.restrict(operand, &domain)
    })
}

fn register_reflection(table: &mut Builtins) {
    table
        .pure("fd_var", 1, |m, args| Ok(m.term(args[0]).attribute(attribute()).is_some()))
        .help("fd_var(@Term): Term is a variable with integer constraints.");
    let mut end = |name, help, pick: fn(Interval) -> Bound| {
        add(table, name, 2, help, move |store, args| {
            let end = store.put(&pick(store.bounds(args[0])?));
            require(store.m.unify(args[1], end))
        });
    };
    end("fd_inf", "fd_inf(?X, -Min): The least value that X may have, or inf.", |it| it.min);
    end("fd_sup", "fd_sup(?X, -Max): The greatest value that X may have, or sup.", |it| it.max);
    let mut describe = |name, help, put: fn(&Domain, &mut Heap) -> Cell| {
        add(table, name, 2, help, move |store, args| {
            let domain = store.domain(args[0])?;
            require(store.m.unify_with(args[1], |heap| put(&domain, heap)))
        });
    };
    describe("fd_dom", "fd_dom(?X, -Domain): The values that X may have.", Domain::put);
    let help = "fd_size(?X, -Size): The number of values that X may have, or sup.";
    describe("fd_size", help, |domain, heap| domain.size().put(heap));
    add(table, "$fd_select", 4, "", select);
}

/// `'$fd_select'(+Selection, +Operands, -Var, -Variables)`: the variable that `labeling/2` takes
/// next, and all those that are left. It fails if there is none.
fn select(store: &mut Store<'_>, args: &[Cell]) -> Outcome {
    let selection = args::atom(store.m.term(args[0]))?.as_str();
    let mut variables = args::cells(store.m.term(args[1]))?;
    variables.retain(|&operand| store.m.term(operand).as_var().is_some());
    let mut best = None;
    for &var in &variables {
        let rank = match selection {
            "min" => (store.bounds(var)?.min, 0),
            "max" => (-&store.bounds(var)?.max, 0),
            "ffc" => (store.domain(var)?.size(), -(store.propagators(var).count() as i64)),
            _ => (store.domain(var)?.size(), 0),
        };
        if best.as_ref().is_none_or(|(least, _)| rank < *least) {
            best = Some((rank, var));
        }
    }
    let (_, var) = best.ok_or(Failure::Inconsistent)?;
    require(store.m.unify(args[2], var) && store.m.unify_with(args[3], |it| it.list(&variables)))
}

/// The goals that would give these variables their domains and constraints.
pub(super) fn residual_goals(m: &mut Machine, variables: &[Cell]) -> Result<Vec<Cell>, Stop> {
    let (mut goals, mut seen) = (Vec::new(), HashSet::default());
    Store::run(m, |store| {
        for &var in variables {
            if store.m.term(var).attribute(attribute()).is_none() {
                continue;
            }
            let (domain, propagators) =
                (store.domain(var)?, Vec::from_iter(store.propagators(var)));
            if domain != Interval::ALL.into() || propagators.is_empty() {
                let heap = store.m.heap_mut();
                let args = [var, domain.put(heap)];
                goals.push(heap.compound(atom!("in"), &args));
            }
            for propagator in propagators.into_iter().rev().filter(|it| seen.insert(it.cell)) {
                goals.push(propagator.goal(store)?);
            }
        }
        Ok(())
    })?;
    Ok(goals)
}
