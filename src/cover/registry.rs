//! The parts that one thread has met, found by the names that a [`SplitBody`] gives them.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::cache::{CoverCache, ENTRY_BYTES};
use super::core::core;
use super::examples::ExampleTable;
use super::literal::ShapedLiteral;
use super::local::LocalPart;
use super::part::Part;
use super::plan::{PlanCache, QueryPlanner};
use super::query::{ColumnIds, QueryCall};
use super::relation::CallSignature;
use super::witness::{Intersection, WitnessSearch};
use super::{AnswersNeeded, Arg, CallLevel, Literal, PreparedLiteral, Prover, SplitBody};
use crate::engine::Definition;
use crate::term::Value;

/// Roughly the nanoseconds that planning a part and finding it a place in the cache take.
const PLAN_COST: usize = 3000;
/// The same for setting up a search for witnesses.
const SETUP_COST: usize = 300;
/// The least that finding a witness takes.
const WITNESS_COST: usize = 75;

#[derive(Clone, Copy)]
enum PartStatus {
    Unplanned(Witnesses),
    Planned(u32),
}

/// Some examples that a part covers, for a part that has not been planned.
#[derive(Clone, Copy)]
struct Witnesses {
    /// The work that may still go into finding witnesses before the part is planned.
    credit: u16,
    /// Where its witnesses are.
    start: u32,
    len: u8,
}

/// A literal that is not opaque, at the end of a body.
#[derive(Clone, Copy)]
pub(super) struct LastLiteral<'e, 'a> {
    pub body: &'e SplitBody<'a>,
    pub next: &'e PreparedLiteral<'a>,
    pub shape: u32,
}

pub(super) struct PartRegistry {
    pub cache: Arc<CoverCache>,
    pub parts: Vec<LocalPart>,
    shapes: IndexSet<Literal, RandomState>,
    met: HashTable<(SmallVec<[u64; 3]>, PartStatus)>,
    hasher: RandomState,
    plans: PlanCache,
    witnesses: Vec<u32>,
    /// The name of the part at hand.
    name: Vec<u64>,
}

impl PartRegistry {
    pub fn new(cache: Arc<CoverCache>) -> PartRegistry {
        let (parts, shapes, met, hasher, plans, witnesses, name) = Default::default();
        PartRegistry { cache, parts, shapes, met, hasher, plans, witnesses, name }
    }

    /// The number of a literal, whose distinct variables are `vars`, up to their names.
    pub fn shape(&mut self, literal: &Literal, vars: &[u32]) -> u32 {
        let (mut shape, mut seen) = (literal.clone(), 0);
        for arg in &mut shape.args {
            if let Arg::Var(var) = arg {
                let is_new = vars.get(seen) == Some(var);
                let old = || vars.iter().position(|known| known == var).unwrap_or(seen);
                *var = if is_new { seen } else { old() } as u32;
                seen += usize::from(is_new);
            }
        }
        self.shapes.insert_full(shape).0 as u32
    }

    /// The id of a last literal's part, unless it is shown to cover over `most` of the examples.
    #[inline]
    pub fn part_id<'s>(
        &mut self,
        last: LastLiteral<'_, '_>,
        examples: impl FnOnce() -> Intersection<'s>,
        most: usize,
        prover: &mut Prover,
    ) -> Option<u32> {
        last.body.name(last.next, last.shape, &mut self.name);
        let hash = self.hasher.hash_one(&self.name[..]);
        let unplanned = match self.met.find(hash, |(name, _)| name[..] == self.name) {
            Some(&(_, PartStatus::Planned(part_id))) => return Some(part_id),
            Some(&(_, PartStatus::Unplanned(unplanned))) => unplanned,
            None => Witnesses { credit: PLAN_COST as u16, start: 0, len: 0 },
        };
        let examples = examples();
        let witnesses = self.witnesses[unplanned.start as usize..][..unplanned.len.into()].iter();
        if witnesses.filter(|&&example| examples.contains(example)).count() > most {
            return None;
        }
        let met = match self.find_witnesses(last, examples, most, unplanned.credit.into(), prover) {
            Some(unplanned) => PartStatus::Unplanned(unplanned),
            None => PartStatus::Planned(self.plan(last, prover)),
        };
        let PartRegistry { met: table, hasher, name, .. } = self;
        let entry = table.entry(hash, |it| it.0[..] == *name, |it| hasher.hash_one(&it.0[..]));
        entry.insert((name[..].into(), met));
        self.cache.meter.charge(ENTRY_BYTES / 4);
        if let PartStatus::Planned(part_id) = met { Some(part_id) } else { None }
    }

    fn find_witnesses(
        &mut self,
        LastLiteral { body, next, shape }: LastLiteral<'_, '_>,
        examples: Intersection<'_>,
        most: usize,
        credit: usize,
        prover: &mut Prover,
    ) -> Option<Witnesses> {
        let credit =
            credit.checked_sub(SETUP_COST).filter(|credit| most < credit / WITNESS_COST)?;
        let start = u32::try_from(self.witnesses.len()).ok()?;
        if body.root.open.is_some() || prover.policy.sampling.is_some() {
            return None;
        }
        let PartRegistry { plans, cache, .. } = self;
        let mut planner = QueryPlanner { plans, cache, prover, level: CallLevel::InBody };
        let goals = Some(body.goals_before(next, &mut planner)).filter(|it| !it.is_empty())?;
        let (last, place) =
            (ShapedLiteral { literal: next.literal, shape }, body.literals.len() - 1);
        let last = body.goal(last, place, AnswersNeeded::Existence, &mut planner);
        let goals: SmallVec<[_; 8]> = goals.into_iter().chain([&last]).collect();
        let mut search = WitnessSearch::new(prover, &body.root.frame, credit);
        let found: SmallVec<[u32; 8]> = search.witnesses(&goals, examples).take(most + 1).collect();
        (found.len() > most).then(|| {
            self.witnesses.extend(&found);
            Witnesses { credit: search.credit as u16, start, len: found.len() as u8 }
        })
    }

    fn plan(&mut self, last: LastLiteral<'_, '_>, prover: &mut Prover) -> u32 {
        let LastLiteral { body, next, shape } = last;
        let literals = body.part_with(next, shape);
        // The same literal as a whole body may nest a level deeper, so that gets the next id.
        let has_twin = literals.len() == 1 && prover.policy.depth.is_some();
        let is_relation = |literal: &Literal| prover.is_relational(literal.template);
        let literals = core(literals, |var| body.column(var).is_some(), is_relation);
        let number = self.parts.len() as u32;
        for level in
            [CallLevel::InBody, CallLevel::Alone].into_iter().take(1 + usize::from(has_twin))
        {
            let mut planner =
                QueryPlanner { plans: &mut self.plans, cache: &self.cache, prover, level };
            let branch = planner.branch(&literals, |var| body.column(var));
            self.parts.push(LocalPart::new(self.cache.part(&body.root.frame, &branch), &body.root));
        }
        self.cache.meter.charge(ENTRY_BYTES / 2);
        number
    }

    /// The columns that a part of one literal adds to the examples: none unless it is determinate.
    #[inline]
    pub fn columns(&self, part_id: u32, root: &ExampleTable, prover: &mut Prover) -> &[u32] {
        let part = &self.parts[part_id as usize].part;
        let columns = part.derived.get_or_init(|| self.derive(part, root, prover));
        columns.as_deref().unwrap_or_default()
    }

    fn derive(&self, part: &Part, root: &ExampleTable, prover: &mut Prover) -> Option<ColumnIds> {
        let QueryCall { relation, inputs } = &part.query.step;
        let template = relation.signature.template;
        let definition = prover.machine.program().definition(template.predicate);
        // Under a depth bound, a rule that holds as a whole body may fail once others join it.
        let may_change =
            prover.policy.depth.is_some() && !matches!(definition, Definition::Table(_));
        // What sampling misses depends on the parts, so there they must not depend on memory.
        if may_change || prover.policy.sampling.is_some() || self.cache.meter.is_crowded() {
            return None;
        }
        let is_set = prover.is_relational(template);
        let need = if is_set { AnswersNeeded::Distinct } else { AnswersNeeded::First(2) };
        let relation =
            self.cache.relation(CallSignature { need, ..relation.signature.clone() }, prover);
        let step = QueryCall { relation: relation.into(), inputs: inputs.clone() };
        let mut credit = usize::MAX;
        let keys = part.projection.keys(&mut credit, &self.cache.meter)?;
        let columns = root.derive(&step, &part.projection.columns, keys, prover)?;
        self.cache.meter.charge(columns.len() * root.frame.len() * size_of::<Value>());
        Some(columns)
    }
}
