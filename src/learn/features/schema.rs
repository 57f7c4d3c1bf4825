//! The joins that a bias allows, and what it says of its types.

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::cover::node::NodeJoiner;
use crate::cover::{Arg, Literal};
use crate::task::language::{Language, TypedVar};
use crate::task::mode::joined;
use crate::task::{Place, PlaceRole};
use crate::term::Value;

/// A literal with some variables given. Its variables are numbered from 0.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ModedLiteral {
    pub literal: Literal,
    /// The role and type of each. A constant is an output here, because the data gives its values.
    pub places: Vec<Place>,
}

/// A way to lengthen a path.
pub struct SchemaJoin {
    pub call: ModedLiteral,
    /// The sets of outputs that the bias fills with constants together.
    pub constants: IndexSet<Vec<u32>>,
    /// Whether another join is the same but for needing fewer inputs.
    pub is_narrow: bool,
    /// Whether binding an output only filters its answers.
    pub is_tabular: bool,
}

pub struct JoinSchema {
    pub joins: Vec<SchemaJoin>,
    /// The types that the bias tests for equality with constants.
    pub equated: HashSet<Value>,
    /// The types that it compares with thresholds.
    pub ordered: HashSet<Value>,
    /// The types that name what some join describes.
    pub keys: HashSet<Value>,
    /// The keys that mean something only within one example, as the number of an atom does.
    pub local: HashSet<Value>,
    /// The types whose numbers are dates, which have an order but no sum.
    pub dates: HashSet<Value>,
}

impl ModedLiteral {
    fn variables(&self, are_outputs: bool) -> impl Iterator<Item = TypedVar> {
        let places = (0..).zip(&self.places);
        let wanted =
            places.filter(move |(_, it)| (it.role() == Some(PlaceRole::Output)) == are_outputs);
        wanted.map(|(number, place)| TypedVar { number, kind: place.kind() })
    }

    pub fn inputs(&self) -> impl Iterator<Item = TypedVar> {
        self.variables(false)
    }

    pub fn outputs(&self) -> impl Iterator<Item = TypedVar> {
        self.variables(true)
    }

    /// Whether it needs more inputs than another call of its literal.
    fn narrows(&self, wider: &ModedLiteral) -> bool {
        let is_input =
            |var: TypedVar| self.places[var.number as usize].role() != Some(PlaceRole::Output);
        self.inputs().count() > wider.inputs().count() && wider.inputs().all(is_input)
    }
}

impl JoinSchema {
    pub fn new(language: &Language, dates: HashSet<Value>, reader: &mut NodeJoiner) -> JoinSchema {
        let (equated, ordered, keys, local) = Default::default();
        let mut schema = JoinSchema { joins: Vec::new(), equated, ordered, keys, local, dates };
        let mut calls = IndexMap::<ModedLiteral, IndexSet<Vec<u32>>>::new();
        let root =
            calls_of(language.target.root.iter().map(AsRef::as_ref), language.target.places());
        let declared = language.all_rmodes().flat_map(|rmode| {
            rmode.places.iter().flat_map(|places| calls_of(rmode.literals(), places.clone()))
        });
        for (call, constants) in root.into_iter().chain(declared) {
            match reader.orders(call.literal.template) {
                Some(orders) if call.inputs().count() < 2 => {
                    let compared = if orders { &mut schema.ordered } else { &mut schema.equated };
                    compared.extend(call.inputs().filter_map(|var| var.kind));
                }
                _ if call.inputs().count() == 0 => {}
                _ => calls.entry(call).or_default().extend(constants),
            }
        }
        let alike = calls.keys().into_group_map_by(|&call| &call.literal);
        for (call, constants) in &calls {
            schema.joins.push(SchemaJoin {
                is_narrow: alike[&call.literal].iter().any(|wider| call.narrows(wider)),
                is_tabular: reader.is_tabular(&call.literal),
                call: call.clone(),
                constants: constants.clone(),
            });
        }
        let heads: Vec<_> = language.target.variables.iter().map(|var| var.kind).collect();
        for SchemaJoin { call, .. } in schema.joins.iter().filter(|join| !join.is_narrow) {
            let kinds = || call.inputs().filter_map(|var| var.kind);
            let describes = call.outputs().count() > 0;
            if describes || call.inputs().count() == 1 {
                schema.keys.extend(kinds());
            }
            let is_in_model = call.places.iter().any(|it| it.role() == Some(PlaceRole::Key));
            if describes && (is_in_model || kinds().any(|kind| heads.contains(&Some(kind)))) {
                schema.local.extend(kinds().filter(|&kind| !heads.contains(&Some(kind))));
            }
        }
        schema
    }
}

/// Each literal of a conjunction as a call, with its outputs that are constants if any are.
///
/// Of the variables that may be old or new, at most one is old in a call.
fn calls_of<'l>(
    literals: impl Iterator<Item = &'l Literal>,
    mut places: Vec<Place>,
) -> Vec<(ModedLiteral, Option<Vec<u32>>)> {
    let is_either = |it: &Place| matches!(it.role(), Some(PlaceRole::Signed(signs)) if signs.old);
    let plain = |place: Place| match place.role() {
        Some(role @ (PlaceRole::Input | PlaceRole::Key)) => place.with_role(role),
        _ => place.with_role(PlaceRole::Output),
    };
    let mut calls = Vec::new();
    for literal in literals {
        let vars = literal.distinct_vars();
        let position = |var| vars.iter().position(|&it| it == var).expect("it is the literal's");
        let literal = literal.map_vars(|var| Arg::Var(position(var) as u32));
        let own = vars.iter().map(|&var| places[var as usize]).collect_vec();
        let constants = own.iter().positions(|it| it.role() == Some(PlaceRole::Constant));
        let constants =
            Some(constants.map(|at| at as u32).collect_vec()).filter(|it| !it.is_empty());
        for variant in joined(&own, 1, is_either) {
            let places = variant.into_iter().map(plain).collect();
            calls.push((ModedLiteral { literal: literal.clone(), places }, constants.clone()));
        }
        // To the later literals, these variables are inputs.
        for (&var, place) in vars.iter().zip(own).filter(|it| it.1.role() != Some(PlaceRole::Key)) {
            places[var as usize] = place.with_role(PlaceRole::Input);
        }
    }
    calls
}
