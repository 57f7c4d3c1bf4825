//! The parts that one thread has met, found by the names that a [`Body`] gives them.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::cache::{Cache, ENTRY_BYTES};
use super::core::core;
use super::examples::Root;
use super::literal::Shaped;
use super::part::Part;
use super::piece::Piece;
use super::plan::{Planner, Plans};
use super::probe::{Probe, Shared};
use super::query::{Columns, Step};
use super::relation::Signature;
use super::{Arg, Body, Level, Literal, Need, Prepared, Prover};
use crate::engine::Definition;
use crate::term::Value;

/// Roughly the nanoseconds that planning a part and finding it a place in the cache take.
const PLAN_PRICE: usize = 3000;
/// The same for setting a probe up.
const PROBE_PRICE: usize = 300;
/// The least that finding a witness takes.
const WITNESS_PRICE: usize = 75;

#[derive(Clone, Copy)]
enum Met {
    Probed(Probed),
    Piece(u32),
}

/// A part that has only been probed.
#[derive(Clone, Copy)]
struct Probed {
    /// What may still be spent on that.
    funds: u16,
    /// Where its witnesses are.
    start: u32,
    len: u8,
}

/// A literal that is not opaque, at the end of a body.
#[derive(Clone, Copy)]
pub(super) struct Ending<'e, 'a> {
    pub body: &'e Body<'a>,
    pub next: &'e Prepared<'a>,
    pub shape: u32,
}

pub(super) struct Catalogue {
    pub cache: Arc<Cache>,
    pub pieces: Vec<Piece>,
    shapes: IndexSet<Literal, RandomState>,
    met: HashTable<(SmallVec<[u64; 3]>, Met)>,
    hasher: RandomState,
    plans: Plans,
    witnesses: Vec<u32>,
    /// The name of the part at hand.
    name: Vec<u64>,
}

impl Catalogue {
    pub fn new(cache: Arc<Cache>) -> Catalogue {
        let (pieces, shapes, met, hasher, plans, witnesses, name) = Default::default();
        Catalogue { cache, pieces, shapes, met, hasher, plans, witnesses, name }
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

    /// The piece for an ending's part, unless more than `most` of the examples are witnesses to it.
    #[inline]
    pub fn piece<'s>(
        &mut self,
        ending: Ending<'_, '_>,
        examples: impl FnOnce() -> Shared<'s>,
        most: usize,
        prover: &mut Prover,
    ) -> Option<u32> {
        ending.body.name(ending.next, ending.shape, &mut self.name);
        let hash = self.hasher.hash_one(&self.name[..]);
        let probed = match self.met.find(hash, |(name, _)| name[..] == self.name) {
            Some(&(_, Met::Piece(piece))) => return Some(piece),
            Some(&(_, Met::Probed(probed))) => probed,
            None => Probed { funds: PLAN_PRICE as u16, start: 0, len: 0 },
        };
        let examples = examples();
        let witnesses = self.witnesses[probed.start as usize..][..probed.len.into()].iter();
        if witnesses.filter(|&&example| examples.contains(example)).count() > most {
            return None;
        }
        let met = match self.probe(ending, examples, most, probed.funds.into(), prover) {
            Some(probed) => Met::Probed(probed),
            None => Met::Piece(self.add_piece(ending, prover)),
        };
        let Catalogue { met: table, hasher, name, .. } = self;
        let entry = table.entry(hash, |it| it.0[..] == *name, |it| hasher.hash_one(&it.0[..]));
        entry.insert((name[..].into(), met));
        self.cache.meter.charge(ENTRY_BYTES / 4);
        if let Met::Piece(piece) = met { Some(piece) } else { None }
    }

    fn probe(
        &mut self,
        Ending { body, next, shape }: Ending<'_, '_>,
        examples: Shared<'_>,
        most: usize,
        funds: usize,
        prover: &mut Prover,
    ) -> Option<Probed> {
        let funds = funds.checked_sub(PROBE_PRICE).filter(|funds| most < funds / WITNESS_PRICE)?;
        let start = u32::try_from(self.witnesses.len()).ok()?;
        if body.root.open.is_some() || prover.policy.sampling.is_some() {
            return None;
        }
        let Catalogue { plans, cache, .. } = self;
        let mut planner = Planner { plans, cache, prover, level: Level::InBody };
        let goals = Some(body.goals_before(next, &mut planner)).filter(|it| !it.is_empty())?;
        let (last, place) = (Shaped { literal: next.literal, shape }, body.literals.len() - 1);
        let last = body.goal(last, place, Need::Existence, &mut planner);
        let goals: SmallVec<[_; 8]> = goals.into_iter().chain([&last]).collect();
        let mut probe = Probe::new(prover, &body.root.frame, funds);
        let found: SmallVec<[u32; 8]> = probe.witnesses(&goals, examples).take(most + 1).collect();
        (found.len() > most).then(|| {
            self.witnesses.extend(&found);
            Probed { funds: probe.funds as u16, start, len: found.len() as u8 }
        })
    }

    fn add_piece(&mut self, ending: Ending<'_, '_>, prover: &mut Prover) -> u32 {
        let Ending { body, next, shape } = ending;
        let literals = body.part_with(next, shape);
        // The same literal as a whole body may nest a level deeper, so that is the next piece.
        let has_twin = literals.len() == 1 && prover.policy.depth.is_some();
        let is_relation = |literal: &Literal| prover.is_relational(literal.template);
        let literals = core(literals, |var| body.column(var).is_some(), is_relation);
        let number = self.pieces.len() as u32;
        for level in [Level::InBody, Level::Alone].into_iter().take(1 + usize::from(has_twin)) {
            let mut planner = Planner { plans: &mut self.plans, cache: &self.cache, prover, level };
            let branch = planner.branch(&literals, |var| body.column(var));
            self.pieces.push(Piece::new(self.cache.part(&body.root.frame, &branch), &body.root));
        }
        self.cache.meter.charge(ENTRY_BYTES / 2);
        number
    }

    /// The columns that a piece of one literal adds to the examples: none unless it is determinate.
    #[inline]
    pub fn columns(&self, piece: u32, root: &Root, prover: &mut Prover) -> &[u32] {
        let part = &self.pieces[piece as usize].part;
        let columns = part.derived.get_or_init(|| self.derive(part, root, prover));
        columns.as_deref().unwrap_or_default()
    }

    fn derive(&self, part: &Part, root: &Root, prover: &mut Prover) -> Option<Columns> {
        let Step { relation, inputs } = &part.query.step;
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
        let need = if is_set { Need::Distinct } else { Need::First(2) };
        let relation =
            self.cache.relation(Signature { need, ..relation.signature.clone() }, prover);
        let step = Step { relation: relation.into(), inputs: inputs.clone() };
        let mut funds = usize::MAX;
        let keys = part.projection.keys(&mut funds, &self.cache.meter)?;
        let columns = root.derive(&step, &part.projection.columns, keys, prover)?;
        self.cache.meter.charge(columns.len() * root.frame.len() * size_of::<Value>());
        Some(columns)
    }
}
