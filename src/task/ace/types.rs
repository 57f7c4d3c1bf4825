//! Type declarations, and the types that they give to a conjunction's variables.

use foldhash::HashMap;

use super::models;
use crate::cover::Literal;
use crate::task::PlaceType;
use crate::term::{Cell, Functor, Heap, Stored, Term, Value};

/// A conjunction is tried under at most this many combinations of its predicates' declarations.
const MOST_TYPINGS: usize = 256;

/// The declarations of each predicate. An untyped language has none.
#[derive(Default)]
pub struct TypeDeclarations(HashMap<Functor, Vec<Stored>>);

impl TypeDeclarations {
    pub fn declare(&mut self, predicate: Functor, declaration: Stored) {
        let known = self.0.entry(predicate).or_default();
        if !known.contains(&declaration) {
            known.push(declaration);
        }
    }

    pub fn of(&self, predicate: Functor) -> &[Stored] {
        self.0.get(&models::written(predicate).unwrap_or(predicate)).map_or(&[], Vec::as_slice)
    }

    /// Each way to type the variables of some literals, of which `given` has some already.
    pub fn typings<'a>(
        &self,
        literals: impl IntoIterator<Item = &'a Literal>,
        given: Vec<PlaceType>,
    ) -> Vec<Vec<PlaceType>> {
        let mut typings = vec![given];
        for literal in literals {
            let args = arguments(literal);
            let declarations = self.of(literal.template.predicate);
            let each = |types| declarations.iter().map(move |it| (it.term(), Vec::clone(types)));
            let pairs = typings.iter().flat_map(each);
            let narrowed: Vec<_> = pairs
                .filter_map(|(it, types)| apply(it, &args, types))
                .take(MOST_TYPINGS)
                .collect();
            if !narrowed.is_empty() {
                typings = narrowed;
            }
        }
        typings.dedup();
        typings
    }
}

/// The types with one more declaration applied, unless it contradicts them.
fn apply(
    declaration: Term<'_>,
    args: &[Option<u32>],
    mut types: Vec<PlaceType>,
) -> Option<Vec<PlaceType>> {
    let places: Vec<(Term<'_>, u32)> =
        declaration.args().zip(args).filter_map(|(kind, var)| Some((kind, (*var)?))).collect();
    for &(kind, var) in &places {
        let first = places.iter().find(|place| place.0.cell() == kind.cell()).map(|place| place.1);
        let wanted = match Value::of(kind) {
            Some(name) => PlaceType::Named(name),
            None => first.filter(|&first| first != var).map_or(PlaceType::Any, PlaceType::Like),
        };
        match (types[var as usize], wanted) {
            (PlaceType::Named(a), PlaceType::Named(b)) if a != b => return None,
            (PlaceType::Named(_), _) | (_, PlaceType::Any) => {}
            _ => types[var as usize] = wanted,
        }
    }
    Some(types)
}

/// The variable that each argument is, as the user would write the literal.
fn arguments(literal: &Literal) -> Vec<Option<u32>> {
    let (mut heap, mut cells) = (Heap::default(), HashMap::default());
    let goal = literal.put(&mut heap, &mut cells);
    let goal = models::unkeyed(&mut heap, goal);
    let numbers: HashMap<Cell, u32> = cells.into_iter().map(|(var, cell)| (cell, var)).collect();
    heap.term(goal).args().map(|arg| numbers.get(&arg.cell()).copied()).collect()
}
