//! What the facts say of each example, with its identifiers left out.
//!
//! Two examples with equal descriptions are one row under two keys. A column that gives no value to
//! two examples holds identifiers: its values are dropped, and lead on to the facts about them.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use smallvec::SmallVec;

use super::cases::numbered;
use crate::cover::node::number;
use crate::engine::{Definition, Program};
use crate::task::{Mode, Task};
use crate::term::{Functor, Stored, Term, Value, View};

/// Where an example has several facts of a predicate, they are hashed into this many attributes.
const PARTS: u32 = 8;
/// The rows that are read to see whether a column of no known type refers to some identifiers.
const SAMPLE: usize = 200;
/// How many facts apart two identifiers may be, and still tell two structures apart.
const ROUNDS: usize = 6;

/// A hash of what one thing is for each example. An example that it does not name lacks the thing.
pub type HashedAttribute = HashMap<u32, u64>;

/// What the facts say of some distinct examples.
pub struct ExampleHashes {
    /// A hash of all that is said of each.
    pub wholes: Vec<u64>,
    /// The same in parts, but for how its identifiers are linked.
    pub attributes: Vec<HashedAttribute>,
    pub numeric: Vec<NumericAttribute>,
}

/// An attribute whose values are numbers.
pub struct NumericAttribute {
    /// Its place among the attributes.
    pub at: usize,
    pub has_floats: bool,
}

/// The ground facts of a predicate.
struct FactColumns<'p> {
    predicate: Functor,
    columns: Vec<Cow<'p, [Value]>>,
}

/// Values that each belong to one example.
struct IdentifierOwners {
    kind: Option<Value>,
    owners: HashMap<Value, u32>,
}

/// One of an example's many facts of a predicate.
struct LinkingFact {
    owner: u32,
    /// A hash of the fact without its identifiers.
    rest: u64,
    identifiers: SmallVec<[Value; 3]>,
}

#[derive(Default)]
struct ExampleHasher {
    /// The declared type of each argument of a predicate.
    kinds: HashMap<(Functor, usize), Value>,
    to_follow: VecDeque<IdentifierOwners>,
    attributes: Vec<HashedAttribute>,
    numeric: Vec<NumericAttribute>,
    links: Vec<LinkingFact>,
}

/// Describes some distinct examples by the facts that the bias can reach.
pub fn describe(task: &Task, heads: &[Mode], examples: &[Cow<'_, Stored>]) -> ExampleHashes {
    let mut describer = ExampleHasher::default();
    for mode in heads.iter().chain(&task.bias.first_literals()).filter(|it| it.template.is_flat()) {
        let kinds = mode.typed().filter(|it| it.1 != Value::NIL);
        describer.kinds.extend(kinds.map(|(at, kind)| ((mode.template.predicate, at), kind)));
    }
    let terms = || examples.iter().map(|it| it.term());
    for predicate in terms().filter_map(Term::functor).unique() {
        let is_its = |it: &Term<'_>| it.functor() == Some(predicate) && it.is_ground();
        let rows = (0..).zip(terms()).filter(|it| is_its(&it.1)).map(|it| Some(it.0)).collect_vec();
        describer.add(&FactColumns::of_terms(predicate, terms().filter(is_its)), &rows, None);
    }
    let program = task.background.program();
    let mut unread =
        reachable(task).into_iter().filter_map(|it| FactColumns::of(program, it)).collect_vec();
    while let Some(identifiers) = describer.to_follow.pop_front() {
        unread.retain(|facts| {
            let Some(key) = describer.referring(facts, &identifiers) else { return true };
            let owners = facts.columns[key].iter().map(|it| identifiers.owners.get(it).copied());
            describer.add(facts, &owners.collect_vec(), Some(key));
            false
        });
    }
    let ExampleHasher { attributes, numeric, links, .. } = describer;
    let mut wholes = terms().map(|it| hash(it.functor())).collect_vec();
    for (at, attribute) in attributes.iter().enumerate() {
        attribute.iter().for_each(|(&owner, value)| wholes[owner as usize] ^= hash((at, value)));
    }
    refine(&mut wholes, links);
    ExampleHashes { wholes, attributes, numeric }
}

/// Tells apart examples whose parts are alike but are linked in other ways, as isomers are.
///
/// This is colour refinement (Weisfeiler and Leman 1968).
fn refine(wholes: &mut [u64], mut links: Vec<LinkingFact>) {
    let tied: HashSet<u64> = wholes.iter().copied().duplicates().collect();
    links.retain(|link| tied.contains(&wholes[link.owner as usize]));
    let mut colours = HashMap::<(u32, Value), u64>::default();
    for _ in 0..ROUNDS {
        let last = std::mem::take(&mut colours);
        for &LinkingFact { owner, rest, ref identifiers } in &links {
            let fact =
                identifiers.iter().fold(rest, |all, &it| hash((all, last.get(&(owner, it)))));
            wholes[owner as usize] = wholes[owner as usize].wrapping_add(fact);
            for (at, &identifier) in identifiers.iter().enumerate() {
                let colour = colours.entry((owner, identifier)).or_default();
                *colour = colour.wrapping_add(hash((fact, at)));
            }
        }
    }
}

/// The predicates that a model could call.
fn reachable(task: &Task) -> impl IntoIterator<Item = Functor> {
    let literals = task.bias.language.iter().flat_map(|language| language.literals());
    let reach = task.background.program().reach_from(|heap| {
        let mut goals =
            task.bias.body_modes.iter().map(|mode| heap.put(&mode.pattern)).collect_vec();
        goals.extend(literals.map(|literal| literal.put(heap, &mut Default::default())));
        goals
    });
    reach.predicates
}

impl<'p> FactColumns<'p> {
    fn of(program: &'p Program, predicate: Functor) -> Option<FactColumns<'p>> {
        match program.definition(predicate) {
            Definition::Table(table) => {
                let columns = (0..table.arity()).map(|at| table.column(at).into()).collect();
                Some(FactColumns { predicate, columns })
            }
            Definition::Clauses(clauses) => {
                let is_fact = |it: &Term<'_>| it.functor() == Some(predicate) && it.is_ground();
                Some(FactColumns::of_terms(predicate, clauses.terms().filter(is_fact)))
            }
            _ => None,
        }
    }

    fn of_terms<'t>(predicate: Functor, facts: impl Iterator<Item = Term<'t>>) -> FactColumns<'p> {
        let mut columns = vec![Vec::new(); predicate.arity as usize];
        for fact in facts {
            columns.iter_mut().zip(fact.args()).for_each(|(to, arg)| to.extend(Value::of(arg)));
        }
        FactColumns { predicate, columns: columns.into_iter().map(Cow::Owned).collect() }
    }
}

impl ExampleHasher {
    /// The first column that has the type of the identifiers or, with no types, mostly holds them.
    fn referring(&self, facts: &FactColumns<'_>, identifiers: &IdentifierOwners) -> Option<usize> {
        facts.columns.iter().enumerate().position(|(at, column)| {
            let is_owned = |value: &Value| identifiers.owners.contains_key(value);
            match self.kinds.get(&(facts.predicate, at)).zip(identifiers.kind) {
                Some((&kind, wanted)) => kind == wanted && column.iter().any(is_owned),
                None => {
                    let sample = column.iter().step_by(column.len() / SAMPLE + 1);
                    sample.len() < 2 * sample.filter(|it| is_owned(it)).count()
                }
            }
        })
    }

    /// Reads some facts, given the example that each is about, and the column that says so.
    fn add(&mut self, facts: &FactColumns<'_>, owners: &[Option<u32>], key: Option<usize>) {
        let rows = || owners.iter().enumerate().filter_map(|(row, &owner)| Some((row, owner?)));
        let mut described = Vec::new();
        let mut naming = Vec::from_iter(key.map(|at| &facts.columns[at]));
        for (at, column) in facts.columns.iter().enumerate().filter(|it| Some(it.0) != key) {
            let mut owners = HashMap::default();
            let is_identifier = |(row, owner): (usize, u32)| {
                !matches!(column[row].term().view(), View::Float(_))
                    && *owners.entry(column[row]).or_insert(owner) == owner
            };
            if rows().all(is_identifier) {
                let kind = self.kinds.get(&(facts.predicate, at)).copied();
                self.to_follow.push_back(IdentifierOwners { kind, owners });
                naming.push(column);
            } else {
                described.push(column);
            }
        }
        if !described.is_empty() && rows().map(|(_, owner)| owner).all_unique() {
            for (at, column) in (self.attributes.len()..).zip(&described) {
                if column.iter().all(|&it| number(it).is_some()) {
                    let has_floats =
                        column.iter().any(|it| matches!(it.term().view(), View::Float(_)));
                    self.numeric.push(NumericAttribute { at, has_floats });
                }
            }
            let attribute =
                |column: &[Value]| rows().map(|(row, it)| (it, hash(column[row]))).collect();
            return self.attributes.extend(described.iter().map(|column| attribute(column)));
        }
        let fact = |row: usize| {
            described.iter().fold(hash(facts.predicate), |all, it| hash((all, it[row])))
        };
        let mut parts = vec![HashedAttribute::default(); PARTS as usize];
        for ((row, owner), number) in rows().zip(numbered(rows().map(|(row, _)| fact(row)))) {
            // A sum does not depend on the order of the facts.
            let sum = parts[(number % PARTS) as usize].entry(owner).or_default();
            *sum = sum.wrapping_add(fact(row));
            let identifiers = naming.iter().map(|column| column[row]).collect();
            self.links.push(LinkingFact { owner, rest: fact(row), identifiers });
        }
        self.attributes.extend(parts.into_iter().filter(|part| !part.is_empty()));
    }
}

fn hash(of: impl Hash) -> u64 {
    FixedState::default().hash_one(of)
}
