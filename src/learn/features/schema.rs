//! The joins that a bias allows, and what it says of its types.

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use smallvec::SmallVec;

use crate::cover::node::Reader;
use crate::cover::{Arg, Literal};
use crate::task::language::{Language, Rmode, Signs, Step, Type};
use crate::term::Value;

/// A type, unless the variable fits any.
pub type Kind = Option<Value>;

/// Whether a variable of one type may stand where the other is wanted.
pub fn fits(a: Kind, b: Kind) -> bool {
    a == b || a.and(b).is_none()
}

/// A literal with some variables given. Its variables are numbered from 0.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub literal: Literal,
    /// For each variable, its type and where its value comes from.
    pub variables: SmallVec<[(Kind, Source); 6]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// Any variable of its type.
    Input,
    /// The head's first variable, which names the model in ACE's models format.
    Key,
    /// The call. A place for a constant is one of these: the data gives the constants.
    Output,
}

/// A way to lengthen a path.
pub struct Join {
    pub call: Call,
    /// The sets of outputs that the bias fills with constants together.
    pub constants: IndexSet<Vec<u32>>,
    /// Whether another join is the same but for needing fewer inputs.
    pub is_narrow: bool,
    /// Whether binding an output only filters its answers.
    pub is_tabular: bool,
}

pub struct Schema {
    pub joins: Vec<Join>,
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

impl Call {
    fn of(&self, is_wanted: fn(Source) -> bool) -> impl Iterator<Item = (u32, Kind)> {
        let wanted = (0..).zip(&self.variables).filter(move |(_, it)| is_wanted(it.1));
        wanted.map(|(var, it)| (var, it.0))
    }

    pub fn inputs(&self) -> impl Iterator<Item = (u32, Kind)> {
        self.of(|source| source != Source::Output)
    }

    pub fn outputs(&self) -> impl Iterator<Item = (u32, Kind)> {
        self.of(|source| source == Source::Output)
    }

    /// Whether it needs more inputs than another call of its literal.
    fn narrows(&self, wider: &Call) -> bool {
        let is_input = |(var, _): (u32, Kind)| self.variables[var as usize].1 != Source::Output;
        self.inputs().count() > wider.inputs().count() && wider.inputs().all(is_input)
    }
}

impl Schema {
    pub fn new(language: &Language, dates: HashSet<Value>, reader: &mut Reader) -> Schema {
        let (equated, ordered, keys, local) = Default::default();
        let mut schema = Schema { joins: Vec::new(), equated, ordered, keys, local, dates };
        let mut calls = IndexMap::<Call, IndexSet<Vec<u32>>>::new();
        let rmodes = language.all_rmodes();
        let declared =
            rmodes.flat_map(|it| it.typings.iter().flat_map(|types| calls_of(it, types)));
        for (call, constants) in roots(language).chain(declared) {
            match reader.orders(call.literal.template) {
                Some(orders) if call.inputs().count() < 2 => {
                    let compared = if orders { &mut schema.ordered } else { &mut schema.equated };
                    compared.extend(call.inputs().filter_map(|(_, kind)| kind));
                }
                _ if call.inputs().count() == 0 => {}
                _ => calls.entry(call).or_default().extend(constants),
            }
        }
        let alike = calls.keys().into_group_map_by(|&call| &call.literal);
        for (call, constants) in &calls {
            schema.joins.push(Join {
                is_narrow: alike[&call.literal].iter().any(|wider| call.narrows(wider)),
                is_tabular: reader.is_tabular(&call.literal),
                call: call.clone(),
                constants: constants.clone(),
            });
        }
        let heads: Vec<Kind> = language.target.variables.iter().map(|typed| typed.1).collect();
        for Join { call, .. } in schema.joins.iter().filter(|join| !join.is_narrow) {
            let kinds = || call.inputs().filter_map(|(_, kind)| kind);
            let describes = call.outputs().count() > 0;
            if describes || call.inputs().count() == 1 {
                schema.keys.extend(kinds());
            }
            let is_in_model = call.variables.iter().any(|it| it.1 == Source::Key);
            if describes && (is_in_model || kinds().any(|kind| heads.contains(&Some(kind)))) {
                schema.local.extend(kinds().filter(|&kind| !heads.contains(&Some(kind))));
            }
        }
        schema
    }
}

/// What a variable is to the literal at hand.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Is(Source),
    Either,
    Constant,
}

/// A call, and the outputs that are constants, if any are.
type Declared = (Call, Option<Vec<u32>>);

fn roots(language: &Language) -> impl Iterator<Item = Declared> {
    let target = &language.target;
    let mut bound: HashSet<u32> = target.head.vars().collect();
    target.root.iter().flat_map(move |literal| {
        let kind = |var: u32| target.variables.iter().find(|typed| typed.0 == var)?.1;
        let source = |var| if bound.contains(&var) { Source::Input } else { Source::Output };
        let calls = variants(literal, |var| (kind(var), Role::Is(source(var))));
        bound.extend(literal.vars());
        calls
    })
}

/// Each literal of an rmode, on its own.
fn calls_of(rmode: &Rmode, types: &[Type]) -> Vec<Declared> {
    // What no step chooses is given by a lookahead's pattern.
    let (mut roles, mut calls) = (HashMap::<u32, Role>::default(), Vec::new());
    for step in &rmode.steps {
        match *step {
            Step::Choose(var, Signs::OLD) => _ = roles.insert(var, Role::Is(Source::Input)),
            Step::Choose(var, signs) if signs.old => _ = roles.insert(var, Role::Either),
            Step::Choose(var, _) => _ = roles.insert(var, Role::Is(Source::Output)),
            Step::Key(var) => _ = roles.insert(var, Role::Is(Source::Key)),
            Step::Reserve(var) => _ = roles.insert(var, Role::Constant),
            Step::Add(ref literal) => {
                calls.extend(variants(literal, |var| {
                    let kind =
                        if let Type::Named(it) = types[var as usize] { Some(it) } else { None };
                    (kind, roles.get(&var).copied().unwrap_or(Role::Is(Source::Input)))
                }));
                let is_spent = |var: &u32, role: &Role| {
                    literal.args.contains(&Arg::Var(*var)) && *role != Role::Is(Source::Key)
                };
                roles.retain(|var, role| !is_spent(var, role));
            }
            _ => {}
        }
    }
    calls
}

/// The calls in which at most one of the variables that may be old or new is old.
fn variants(literal: &Literal, describe: impl Fn(u32) -> (Kind, Role)) -> Vec<Declared> {
    let vars = literal.distinct_vars();
    let place = |var| vars.iter().position(|&it| it == var).expect("it is the literal's") as u32;
    let literal = literal.map_vars(|var| Arg::Var(place(var)));
    let described: Vec<(Kind, Role)> = vars.iter().map(|&var| describe(var)).collect();
    let having = |role| (0..).zip(&described).filter(move |(_, it)| it.1 == role).map(|it| it.0);
    let constants = Some(having(Role::Constant).collect::<Vec<u32>>()).filter(|it| !it.is_empty());
    let variant = |old: Option<u32>| {
        let variable = |(var, &(kind, role))| match role {
            Role::Is(source) => (kind, source),
            _ => (kind, if old == Some(var) { Source::Input } else { Source::Output }),
        };
        let variables = (0..).zip(&described).map(variable).collect();
        (Call { literal: literal.clone(), variables }, constants.clone())
    };
    [None].into_iter().chain(having(Role::Either).map(Some)).map(variant).collect()
}
