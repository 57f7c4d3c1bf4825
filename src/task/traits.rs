//! What a task says about its predicates besides their modes: `lazy_evaluate/1` and its like.

use std::sync::Arc;

use indexmap::IndexSet;

use super::Declarations;
use crate::builtins::args;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Functor, Stored};

/// The predicates that have each trait.
#[derive(Clone, Default, Debug)]
pub struct PredicateProperties {
    /// Their constants are computed during the search, from all the examples covered so far.
    pub lazy: IndexSet<Functor>,
    /// Their lazy evaluation needs no negatives.
    pub positive_only: IndexSet<Functor>,
    /// The order of their inputs does not matter.
    pub commutative: IndexSet<Functor>,
    /// Their atoms may be assumed, to explain an example.
    pub abducible: IndexSet<Functor>,
    /// They fit and run the models in the leaves of a model tree.
    pub models: IndexSet<Functor>,
    /// How literals are put into words, each as `Literal-Words`.
    texts: Vec<Stored>,
}

type PropertyField = fn(&mut PredicateProperties) -> &mut IndexSet<Functor>;

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("text", 2, text)
        .help("text(+Literal, +Words): With portray_literals, the literal is shown as this list.");
    table.pure("$text", 2, find_text);
    let mut declare = |name, sets: &'static [PropertyField], help| {
        let builtin = table.effect(name, 1, move |m, args| {
            let predicate = args::indicator(m.term(args[0]))?;
            let traits = &mut Arc::make_mut(&mut m.state::<Declarations>().bias).traits;
            sets.iter().for_each(|set| _ = set(traits).insert(predicate));
            Ok(true)
        });
        builtin.help(help);
    };
    declare(
        "lazy_evaluate",
        &[|traits| &mut traits.lazy],
        "lazy_evaluate(+Name/Arity): Its constants are computed from the examples that a clause covers.",
    );
    declare(
        "positive_only",
        &[|traits| &mut traits.positive_only],
        "positive_only(+Name/Arity): Its lazy evaluation is given no negatives.",
    );
    declare(
        "commutative",
        &[|traits| &mut traits.commutative],
        "commutative(+Name/Arity): A bottom clause keeps one order of its inputs.",
    );
    declare(
        "symmetric",
        &[|traits| &mut traits.commutative],
        "symmetric(+Name/Arity): The same as commutative/1.",
    );
    declare(
        "abducible",
        &[|traits| &mut traits.abducible],
        "abducible(+Name/Arity): With the setting abduce, its clauses are learnt to explain the examples.",
    );
    declare(
        "model",
        &[|traits| &mut traits.models, |traits| &mut traits.lazy],
        "model(+Name/Arity): It fits and runs the models in the leaves of a model tree.",
    );
}

fn text(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    args::list(m.term(args[1]))?;
    let pair = m.heap_mut().compound(Atom::MINUS, args);
    let pair = Stored::new(m.term(pair));
    Arc::make_mut(&mut m.state::<Declarations>().bias).traits.texts.push(pair);
    Ok(true)
}

fn find_text(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (declared, heap) = m.state_and_heap::<Declarations>();
    let pairs: Vec<Cell> = declared.bias.traits.texts.iter().map(|pair| heap.put(pair)).collect();
    let asked = heap.compound(Atom::MINUS, args);
    m.unify_each(asked, &pairs)
}
