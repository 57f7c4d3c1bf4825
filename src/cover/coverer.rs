//! One thread's covering tests, which use the shared cache and fall back on plain proof.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::backtrack::Backtracker;
use super::cache::CoverCache;
use super::local::ClauseTester;
use super::purity::Purity;
use super::registry::{LastLiteral, PartRegistry};
use super::relation::CallSignature;
use super::{
    AnswersNeeded, BitSet, Bits, CallLevel, Clause, Intersection, Literal, PreparedLiteral,
    ProofResult, Prover, Relation, SplitBody, Template,
};
use crate::term::Stored;

/// The name of a part has ten bits for a place, so wider literals are proved plainly.
const MOST_PLACES: usize = 1 << 10;

/// The id of the part that appending one literal to a body makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PartId(u32);

impl PartId {
    /// An extension that only plain proof decides.
    pub const PLAIN: PartId = PartId(u32::MAX);

    /// Stands for one that has not been looked up. Used as it is, it too means plain proof.
    pub const UNSOUGHT: PartId = PartId(u32::MAX - 1);

    pub(super) fn part_id(self) -> Option<u32> {
        (self.0 < PartId::UNSOUGHT.0).then_some(self.0)
    }
}

/// A part that has been decided for every example.
#[derive(Clone, Copy)]
pub struct DecidedPart(u32);

/// Some of the examples: a set that begins at one of the words of the whole set.
pub struct ExampleSlice<'a> {
    /// The word of the whole set that `set` begins at.
    pub first_word: usize,
    /// The examples.
    pub set: &'a mut Bits,
    /// Once more than this many are known to be covered, the rest need no testing.
    pub most: usize,
}

impl<'a> ExampleSlice<'a> {
    /// A whole set, all to be tested.
    pub fn whole(set: &'a mut Bits) -> ExampleSlice<'a> {
        ExampleSlice { first_word: 0, set, most: usize::MAX }
    }
}

/// Finds which of a fixed list of examples clauses cover.
pub struct Coverer {
    examples: Arc<[Stored]>,
    /// The cache that new searches use, which is replaced when it has grown too large.
    newest: Arc<Mutex<Arc<CoverCache>>>,
    registry: PartRegistry,
    backtracker: Backtracker,
    purity: Purity,
    heads: IndexSet<Template, RandomState>,
}

impl Coverer {
    /// A coverer whose caches take about `memory` bytes at most.
    pub fn new(prover: Prover, examples: Arc<[Stored]>, memory: usize) -> Self {
        Self::sharing(prover, examples, Arc::new(Mutex::new(Arc::new(CoverCache::new(memory)))))
    }

    /// A coverer for another thread, on the same cache.
    pub fn fork(&self) -> Self {
        Self::sharing(self.backtracker.prover.fork(), self.examples.clone(), self.newest.clone())
    }

    fn sharing(
        prover: Prover,
        examples: Arc<[Stored]>,
        newest: Arc<Mutex<Arc<CoverCache>>>,
    ) -> Self {
        let cache = newest.lock().clone();
        Self {
            examples,
            newest,
            registry: PartRegistry::new(cache),
            purity: Purity::new(&prover),
            backtracker: Backtracker::new(prover),
            heads: IndexSet::default(),
        }
    }

    /// The examples.
    pub fn examples(&self) -> &Arc<[Stored]> {
        &self.examples
    }

    /// The plain prover.
    pub fn prover(&mut self) -> &mut Prover {
        &mut self.backtracker.prover
    }

    /// Starts a new cache if this one is nearly full. Earlier bodies and literals become invalid.
    pub fn make_room(&mut self) {
        let mut newest = self.newest.lock();
        if newest.meter.is_crowded() {
            *newest = Arc::new(CoverCache::new(newest.meter.cap));
        }
        if !Arc::ptr_eq(&newest, &self.registry.cache) {
            let cache = newest.clone();
            // Freeing the old cache takes a while, which other threads need not wait for.
            drop(newest);
            self.registry = PartRegistry::new(cache);
        }
    }

    /// Whether only plain proof can call this.
    pub fn is_opaque(&mut self, template: Template) -> bool {
        let prover = &mut self.backtracker.prover;
        !self.purity.is_pure(template, prover) || self.purity.is_void(prover)
    }

    /// A template as a function of the places marked in `inputs`, unless it needs plain proof.
    pub fn relation(
        &mut self,
        template: Template,
        inputs: &[bool],
        need: AnswersNeeded,
    ) -> Option<Arc<Relation>> {
        let mut outputs = 0..;
        let pattern =
            inputs.iter().map(|&input| if input { None } else { outputs.next() }).collect();
        self.relation_for(CallSignature { template, pattern, need, level: CallLevel::Alone })
    }

    pub(super) fn relation_for(&mut self, signature: CallSignature) -> Option<Arc<Relation>> {
        (!self.is_opaque(signature.template))
            .then(|| self.registry.cache.relation(signature, &mut self.backtracker.prover))
    }

    /// A clause with no body yet.
    pub fn body<'a>(&mut self, head: &'a Literal) -> SplitBody<'a> {
        let number = self.heads.insert_full(head.template).0 as u32;
        SplitBody::new(head, self.registry.cache.root(&self.examples, head.template), number)
    }

    /// The examples that a body's head covers.
    pub fn head_cover(&mut self, body: &SplitBody<'_>) -> ProofResult<BitSet> {
        let mut cover = body.root.matched_by(body.literals[0]);
        for example in body.root.open.iter().flat_map(|open| open.members()) {
            if self.backtracker.prover.covers(&body.literals[..1], &self.examples[example])? {
                cover.insert(example);
            }
        }
        Ok(cover)
    }

    /// Looks at a literal once, for use in any number of bodies.
    pub fn prepare<'a>(&mut self, literal: &'a Literal) -> PreparedLiteral<'a> {
        let vars = literal.distinct_vars();
        let opaque = self.is_opaque(literal.template) || literal.args.len() > MOST_PLACES;
        PreparedLiteral {
            literal,
            shape: (!opaque).then(|| self.registry.shape(literal, &vars)),
            vars,
        }
    }

    /// Finds the part that appending `next` makes.
    #[inline]
    pub fn extend<'a>(&mut self, body: &SplitBody<'a>, next: &PreparedLiteral<'a>) -> PartId {
        let extension = self.extend_unless(body, next, Intersection::empty, usize::MAX);
        extension.expect("no clause covers more than every example")
    }

    /// The same, unless it is quicker to show that the result covers more than `most` of some
    /// examples that `body` covers.
    #[inline]
    pub fn extend_unless<'a, 's>(
        &mut self,
        body: &SplitBody<'a>,
        next: &PreparedLiteral<'a>,
        examples: impl FnOnce() -> Intersection<'s>,
        most: usize,
    ) -> Option<PartId> {
        let is_plain = body.is_opaque()
            || body.literals.len() > Clause::MOST_LITERALS
            || self.purity.is_void(&self.backtracker.prover);
        let Some(shape) = next.shape.filter(|_| !is_plain) else {
            return Some(PartId::PLAIN);
        };
        let (last, prover) = (LastLiteral { body, next, shape }, &mut self.backtracker.prover);
        self.registry.part_id(last, examples, most, prover).map(PartId)
    }

    /// Appends a literal to a body, with the extension that was found for it there.
    pub fn push<'a>(
        &mut self,
        body: &mut SplitBody<'a>,
        next: &PreparedLiteral<'a>,
        extension: PartId,
    ) {
        let prover = &mut self.backtracker.prover;
        let part_id = extension.part_id().filter(|_| body.begins_part(next));
        let columns = part_id.map(|part_id| self.registry.columns(part_id, &body.root, prover));
        body.push(next, extension, columns.unwrap_or_default());
    }

    /// The parts that examples covered by `body` must pass to be covered with `next` too.
    #[inline]
    fn parts_to_pass(
        &self,
        body: &SplitBody<'_>,
        next: &PreparedLiteral<'_>,
        part_id: u32,
    ) -> (u32, Option<u32>) {
        match body.literals.len() {
            _ if self.backtracker.prover.policy.depth.is_none() => (part_id, None),
            1 => (part_id + 1, None),
            _ => (part_id, body.lone_part_beside(next)),
        }
    }

    /// The examples that pass a known part.
    #[inline]
    pub fn passing(&self, part: DecidedPart) -> &Bits {
        self.registry.parts[part.0 as usize].known.as_deref().expect("a known part stays known")
    }

    /// The one part that an extension adds, if it has been decided for every example.
    #[inline]
    pub fn known(
        &self,
        body: &SplitBody<'_>,
        next: &PreparedLiteral<'_>,
        extension: PartId,
    ) -> Option<DecidedPart> {
        match self.parts_to_pass(body, next, extension.part_id()?) {
            (part_id, None) => self.registry.parts[part_id as usize]
                .known
                .is_some()
                .then_some(DecidedPart(part_id)),
            _ => None,
        }
    }

    /// Of some examples that `body` covers, keeps those that it covers with `next`, and counts them.
    ///
    /// If the count is above `span.most`, the set is left unfinished.
    pub fn restrict<'a>(
        &mut self,
        body: &SplitBody<'a>,
        next: &PreparedLiteral<'a>,
        extension: PartId,
        span: ExampleSlice<'_>,
    ) -> ProofResult<usize> {
        let parts = extension.part_id().map(|part_id| self.parts_to_pass(body, next, part_id));
        let clause: SmallVec<[&Literal; 8]> =
            body.literals.iter().copied().chain([next.literal]).collect();
        let (PartRegistry { cache, parts: all, .. }, examples) =
            (&mut self.registry, &self.examples);
        let mut tester =
            ClauseTester::new(cache, &mut self.backtracker, examples, &body.root, &clause);
        let Some((part_id, earlier)) = parts else {
            return tester.prove_each(span);
        };
        if let Some(earlier) = earlier {
            let whole =
                ExampleSlice { first_word: span.first_word, set: span.set, most: usize::MAX };
            tester.restrict(&mut all[earlier as usize], whole)?;
        }
        tester.restrict(&mut all[part_id as usize], span)
    }

    /// The examples among `within` that a clause covers.
    pub fn cover(&mut self, clause: &Clause, within: &Bits) -> ProofResult<BitSet> {
        self.make_room();
        let mut body = self.body(clause.head());
        let mut cover = self.head_cover(&body)?;
        cover.resize(within.capacity());
        cover.intersect(within);
        let prepared: Vec<PreparedLiteral<'_>> =
            clause.body().iter().map(|literal| self.prepare(literal)).collect();
        let whole: Vec<&Literal> = clause.literals.iter().collect();
        let mut parts: Vec<u32> = Vec::new();
        for next in &prepared {
            let extension = self.extend(&body, next);
            if let (1, Some(part_id)) = (prepared.len(), extension.part_id()) {
                parts.push(self.parts_to_pass(&body, next, part_id).0);
            }
            self.push(&mut body, next, extension);
        }
        let (PartRegistry { cache, parts: all, .. }, examples) =
            (&mut self.registry, &self.examples);
        let mut tester =
            ClauseTester::new(cache, &mut self.backtracker, examples, &body.root, &whole);
        if body.is_opaque() {
            tester.prove_each(ExampleSlice::whole(&mut cover))?;
            return Ok(cover);
        }
        for part_id in if parts.is_empty() { body.parts().collect() } else { parts } {
            tester.restrict(&mut all[part_id as usize], ExampleSlice::whole(&mut cover))?;
        }
        Ok(cover)
    }
}
