//! Tallies every refinement of a draft, on one thread.

use std::sync::Arc;

use foldhash::HashMap;

use super::bindings::FactoredBindings;
use super::draft::DraftLiteral;
use super::grid::{AdjacencyGrid, GridCounter};
use super::lookup::{AnswerLookup, HeadValues};
use super::rates::AnswerRates;
use super::table::Marginal;
use super::tally::{ClassSizes, LaneInputs, tally};
use super::vocabulary::{ClauseVars, Var, Vocabulary};
use super::{ActiveExamples, ClauseDraft, ClauseStats, ExtraStats};
use crate::atom;
use crate::cover::{BitSet, Bits, Clause, Coverer, ProofResult};
use crate::learn::UserHooks;
use crate::term::Term;

/// Roughly the nanoseconds that listing or summing one binding takes.
const ROW_WORK: usize = 4;
/// The same for tallying a block of lanes on one example, and for one test by the coverage engine.
const BLOCK_WORK: usize = 20;
const TEST_WORK: usize = 1000;
/// The same for each variable of a binding that is found by its hash, for one inference, and for
/// setting out to tally a family.
const HASH_WORK: usize = 25;
const INFERENCE_WORK: usize = 50;
const FAMILY_WORK: usize = 1000;
/// The least work, for each example, after which a draft's other refinements are passed over. Joins
/// on common values can multiply its bindings until each refinement takes seconds.
const MOST_WORK_AN_EXAMPLE: usize = 20_000;
const FEWEST_EXAMPLES: usize = 25_000;

/// Per-thread state for scoring clauses and their refinements.
pub struct Refiner<'v> {
    /// The literals.
    pub vocabulary: &'v Vocabulary<'v>,
    pub(super) coverer: &'v mut Coverer,
    hooks: &'v UserHooks,
    /// The quick way to tally, if the task has a grid.
    pub(super) grid_counter: Option<GridCounter<'v>>,
    pub(super) rates: AnswerRates,
    lookup: AnswerLookup<'v>,
    /// The bytes that `lookup` may take.
    memory: usize,
    /// The bindings of the empty body, then of each prefix of `path`. Drafts often share those.
    prefixes: Vec<FactoredBindings>,
    path: Vec<DraftLiteral>,
    scratch: (Vec<u32>, Vec<f32>),
    /// The clauses that it has tallied.
    pub(super) nodes: usize,
    /// Roughly the nanoseconds that their tallies took, whatever was cached.
    pub(super) work: usize,
    /// The work that the budget allows for one draft's refinements, and whether any has needed more.
    pub(super) work_a_draft: usize,
    pub(super) has_run_out: bool,
}

impl<'v> Refiner<'v> {
    pub(super) fn new(
        vocabulary: &'v Vocabulary<'v>,
        heads: &'v HeadValues,
        grid: Option<&'v AdjacencyGrid>,
        coverer: &'v mut Coverer,
        hooks: &'v UserHooks,
        memory: usize,
    ) -> Refiner<'v> {
        Refiner {
            vocabulary,
            coverer,
            hooks,
            grid_counter: grid.map(GridCounter::new),
            rates: AnswerRates::default(),
            lookup: AnswerLookup::new(vocabulary, heads),
            memory,
            prefixes: Vec::new(),
            path: Vec::new(),
            scratch: Default::default(),
            nodes: 0,
            work: 0,
            work_a_draft: 0,
            has_run_out: false,
        }
    }

    /// The examples in scope that a draft covers, as the coverage engine finds them.
    pub fn cover(&mut self, scope: &ActiveExamples, draft: &ClauseDraft) -> ProofResult<BitSet> {
        self.coverer.prover().check_interrupt()?;
        self.nodes += 1;
        let clause = draft.clause(self.vocabulary, &scope.head);
        let cover = self.cover_within(&clause, &scope.set);
        Ok(unless_unbound(&clause, cover)?.unwrap_or_else(|| BitSet::empty(scope.set.capacity())))
    }

    /// Only plain proof takes the same inferences whatever is cached, so only those are counted.
    fn cover_within(&mut self, clause: &Clause, within: &Bits) -> ProofResult<BitSet> {
        let before = self.coverer.prover().machine.inferences();
        let cover = self.coverer.cover(clause, within);
        self.work += FAMILY_WORK * clause.literals.len() + within.count();
        if clause.body().iter().any(|literal| self.coverer.is_opaque(literal.template)) {
            let inferences = self.coverer.prover().machine.inferences() - before;
            self.work += INFERENCE_WORK * inferences as usize;
        }
        cover
    }

    /// Whether the task's `prune/1` rules a draft out.
    pub fn is_pruned(&mut self, scope: &ActiveExamples, draft: &ClauseDraft) -> ProofResult<bool> {
        if !self.hooks.prunes {
            return Ok(false);
        }
        let Clause { literals } = draft.clause(self.vocabulary, &scope.head);
        self.hooks.is_pruned(self.coverer.prover(), &Vec::from_iter(&literals))
    }

    /// Whether the settings and the task's constraints let a draft join the theory.
    pub fn accepts(
        &mut self,
        scope: &ActiveExamples,
        draft: &ClauseDraft,
        tally: &ClauseStats,
    ) -> ProofResult<bool> {
        if !is_enough(self.vocabulary, scope, tally) {
            return Ok(false);
        }
        let Clause { literals } = draft.clause(self.vocabulary, &scope.head);
        Ok(!self.hooks.breaks_constraint(self.coverer.prover(), &Vec::from_iter(&literals))?)
    }

    /// Drops the literals that an acceptable draft with some cover does as well without. Shows each
    /// shorter draft to `watch`, and gives the last, with its cover.
    pub fn simplify(
        &mut self,
        scope: &ActiveExamples,
        mut draft: ClauseDraft,
        mut cover: BitSet,
        mut watch: impl FnMut(&ClauseDraft),
    ) -> ProofResult<(ClauseDraft, BitSet)> {
        let mut untried = draft.goals.len();
        while let Some(at) = untried.checked_sub(1) {
            let shorter = draft.without(self.vocabulary, at);
            let wider = self.cover(scope, &shorter)?;
            let (old, new) = (scope.tally(&cover), scope.tally(&wider));
            untried = at;
            if new.positives >= old.positives
                && new.negatives <= old.negatives
                && !self.is_pruned(scope, &shorter)?
                && self.accepts(scope, &shorter, &new)?
            {
                watch(&shorter);
                (untried, draft, cover) = (shorter.goals.len(), shorter, wider);
            }
        }
        Ok((draft, cover))
    }

    fn bindings(
        &mut self,
        scope: &ActiveExamples,
        draft: &ClauseDraft,
    ) -> ProofResult<Option<FactoredBindings>> {
        let Some(examples) = &scope.listed else {
            return Ok(None);
        };
        let is_full = self.lookup.bytes > self.memory;
        if is_full {
            self.lookup.clear();
        }
        if is_full
            || !self.prefixes.first().is_some_and(|root| Arc::ptr_eq(&root.examples, examples))
        {
            (self.prefixes, self.path) =
                (vec![FactoredBindings::new(examples.clone())], Vec::new());
        }
        let shared = self.path.iter().zip(&draft.goals).take_while(|(a, b)| a == b).count();
        self.path.truncate(shared);
        self.prefixes.truncate(shared + 1);
        for goal in &draft.goals[shared..] {
            let last = &self.prefixes[self.path.len()];
            let Some(next) = last.extend(self.vocabulary, goal, &mut self.lookup, self.coverer)?
            else {
                return Ok(None);
            };
            self.prefixes.push(next);
            self.path.push(goal.clone());
        }
        self.note(scope, draft, self.prefixes.iter().map(FactoredBindings::rows).sum());
        Ok(self.prefixes.last().cloned())
    }

    /// Tells the list of the hardest clauses, if there is one, how many rows a draft took.
    fn note(&mut self, scope: &ActiveExamples, draft: &ClauseDraft, rows: usize) {
        if let Some(hardest) = &self.coverer.prover().policy().hardest {
            hardest.note(rows * ROW_WORK, scope.totals[0] + scope.totals[1], || {
                draft.clause(self.vocabulary, &scope.head)
            });
        }
    }

    /// Visits the shape, slots and tally of each refinement that covers a positive.
    /// Gives the draft's own tally, and the number of its refinements.
    pub fn refine(
        &mut self,
        scope: &ActiveExamples,
        draft: &ClauseDraft,
        measure: ExtraStats,
        mut visit: impl FnMut(usize, &[Var], &ClauseStats),
    ) -> ProofResult<(ClauseStats, usize)> {
        let (vocabulary, mut offered) = (self.vocabulary, 0);
        let mut visit = |shapes: &[usize], slots: &[Var], tallies: &[ClauseStats]| {
            offered += shapes.len();
            for (&shape, tally) in shapes.iter().zip(tallies).filter(|it| it.1.positives > 0) {
                visit(shape, slots, tally);
            }
        };
        let grid_counter = self.grid_counter.as_mut();
        let own = match grid_counter.and_then(|it| it.count(vocabulary, scope, draft, measure)) {
            Some(grid_counter) => {
                for (number, (family, shapes)) in vocabulary.families.iter().enumerate() {
                    for slots in draft.fillings(vocabulary, family) {
                        visit(shapes, &slots, grid_counter.of(vocabulary, number, &slots));
                    }
                }
                let (own, lanes) = (grid_counter.own, grid_counter.lanes());
                let rows = (own.models[0] + own.models[1]) as usize;
                self.work += rows * ROW_WORK + lanes * (own.positives + own.negatives) / 2;
                self.note(scope, draft, rows);
                self.coverer.prover().check_interrupt()?;
                own
            }
            None => self.refine_from_bindings(scope, draft, measure, visit)?,
        };
        self.nodes += offered;
        Ok((own, offered))
    }

    /// Visits the tallies of each family on each way to fill its slots, and gives the draft's own.
    fn refine_from_bindings(
        &mut self,
        scope: &ActiveExamples,
        draft: &ClauseDraft,
        measure: ExtraStats,
        mut visit: impl FnMut(&[usize], &[Var], &[ClauseStats]),
    ) -> ProofResult<ClauseStats> {
        let vocabulary = self.vocabulary;
        let bindings = self.bindings(scope, draft)?;
        let mut counter = bindings.map(|bindings| ModelCounter::new(bindings, scope, &self.lookup));
        let (mut covered, mut tallies) = (None, Vec::new());
        let examples = (scope.totals[0] + scope.totals[1]).max(FEWEST_EXAMPLES);
        self.work += vocabulary.families.len() * FAMILY_WORK / 2;
        let most_work = self.work + self.work_a_draft.max(examples * MOST_WORK_AN_EXAMPLE);
        for (number, (family, shapes)) in vocabulary.families.iter().enumerate() {
            for slots in draft.fillings(vocabulary, family) {
                if self.work > most_work {
                    self.has_run_out = true;
                    break;
                }
                tallies.clear();
                let doubtful = match counter.as_mut().filter(|_| !family.is_opaque) {
                    Some(counter) => counter.count(self, number, &slots, measure, &mut tallies)?,
                    None => (0..shapes.len()).collect(),
                };
                tallies.resize(shapes.len(), ClauseStats::default());
                let is_allowed = |&lane: &usize| draft.may_add(vocabulary, shapes[lane], &slots);
                for lane in doubtful.into_iter().filter(is_allowed) {
                    let within = match &covered {
                        Some(within) => within,
                        None => covered.insert(self.cover(scope, draft)?),
                    };
                    let child = draft.with(vocabulary, shapes[lane], &slots);
                    tallies[lane] = self.decide(scope, &child, within)?;
                }
                visit(shapes, &slots, &tallies);
            }
        }
        Ok(match (counter, covered) {
            (Some(counter), _) => counter.own(self),
            (None, Some(covered)) => scope.tally(&covered),
            (None, None) => scope.tally(&self.cover(scope, draft)?),
        })
    }

    /// Leaves a refinement to the coverage engine, given what its parent covers.
    fn decide(
        &mut self,
        scope: &ActiveExamples,
        draft: &ClauseDraft,
        within: &Bits,
    ) -> ProofResult<ClauseStats> {
        self.coverer.prover().check_interrupt()?;
        let clause = draft.clause(self.vocabulary, &scope.head);
        if clause.body().last() == Some(clause.head()) || self.is_pruned(scope, draft)? {
            return Ok(ClauseStats::default());
        }
        self.work += TEST_WORK * within.count();
        // Plain proof is slow, and most literals are true of no positive.
        let mut positives = BitSet::range(0..scope.positives);
        positives.intersect(within);
        positives.resize(within.capacity());
        let cover = self.cover_within(&clause, &positives).and_then(|mut cover| {
            if !cover.is_clear() {
                let mut negatives = within.to_owned();
                negatives.subtract(&positives);
                cover.unite(&self.cover_within(&clause, &negatives)?);
            }
            Ok(cover)
        });
        Ok(unless_unbound(&clause, cover)?.map_or_else(ClauseStats::default, |it| scope.tally(&it)))
    }
}

/// A clause's cover, unless it is recursive and called a goal without a value that the goal needs.
///
/// An earlier clause may leave an output of the target unbound, so the background is not at fault.
fn unless_unbound(clause: &Clause, cover: ProofResult<BitSet>) -> ProofResult<Option<BitSet>> {
    cover.map(Some).or_else(|fault| {
        let target = clause.head().template.predicate;
        let is_recursive = clause.body().iter().any(|it| it.template.predicate == target);
        let error = fault.stop.formal().and_then(Term::as_atom);
        let is_unbound = error == Some(atom!("instantiation_error"));
        if is_recursive && is_unbound { Ok(None) } else { Err(fault) }
    })
}

/// Whether a clause's counts meet the settings.
#[inline]
pub fn is_enough(vocabulary: &Vocabulary<'_>, scope: &ActiveExamples, tally: &ClauseStats) -> bool {
    let (settings, positives) = (vocabulary.settings, tally.positives as f64);
    tally.negatives <= settings.rules.noise
        && tally.positives >= settings.rules.minpos.max(1)
        && positives >= settings.rules.minposfrac * scope.totals[0] as f64
        && positives / (positives + tally.negatives as f64) >= settings.rules.minacc
}

/// Counts the models of the refinements of one draft whose own are listed.
struct ModelCounter {
    bindings: FactoredBindings,
    classes: ClassSizes,
    bits: Vec<u32>,
    marginals: HashMap<ClauseVars, Option<Marginal>>,
}

impl ModelCounter {
    fn new(bindings: FactoredBindings, scope: &ActiveExamples, lookup: &AnswerLookup<'_>) -> Self {
        let positives =
            bindings.examples.partition_point(|&example| (example as usize) < scope.positives);
        let bits = bindings.examples.iter().map(|&example| lookup.bits(example)).collect();
        let classes = ClassSizes { positives, totals: scope.totals };
        Self { bindings, classes, bits, marginals: HashMap::default() }
    }

    /// Tallies a family on these slots, and gives the lanes that it could not.
    fn count(
        &mut self,
        refiner: &mut Refiner<'_>,
        family: usize,
        slots: &[Var],
        measure: ExtraStats,
        tallies: &mut Vec<ClauseStats>,
    ) -> ProofResult<Vec<usize>> {
        let Refiner { vocabulary, lookup, coverer, scratch, work, .. } = refiner;
        let shapes = vocabulary.families[family].len();
        let is_local = |var: &Var| usize::from(*var) >= vocabulary.head.len();
        let mut vars: ClauseVars = slots.iter().copied().filter(is_local).collect();
        vars.sort_unstable();
        vars.dedup();
        let row_work = if vars.len() > 1 { HASH_WORK * vars.len() } else { ROW_WORK };
        let marginal = self.marginals.entry(vars).or_insert_with_key(|vars| {
            *work += row_work * self.bindings.rows();
            self.bindings.marginal(vars, &self.bits, &mut scratch.0)
        });
        let Some(marginal) = marginal else {
            return Ok((0..shapes).collect());
        };
        let rows = lookup.rows(family, slots, &marginal.table, &self.bindings.examples, coverer)?;
        let lanes = LaneInputs { marginal, counts: &lookup.families[family].counts, rows: &rows };
        *work += lanes.counts.blocks * (ROW_WORK * rows.len() + BLOCK_WORK * self.bits.len());
        *work += FAMILY_WORK + (row_work - ROW_WORK) * rows.len();
        tally(lanes, self.classes, measure, &mut scratch.1, tallies);
        Ok(lookup.families[family].doubtful(&rows).into_iter().collect())
    }

    /// The draft's own tally, without a measure.
    fn own(&self, refiner: &mut Refiner<'_>) -> ClauseStats {
        let marginal = self.bindings.marginal(&[], &self.bits, &mut refiner.scratch.0);
        let weights = marginal.map_or_else(Vec::new, |marginal| marginal.weights);
        let by_class: [_; 2] = weights.split_at(self.classes.positives).into();
        ClauseStats::of_models(by_class.map(<[f32]>::len), by_class.map(|it| it.iter().sum()))
    }
}
