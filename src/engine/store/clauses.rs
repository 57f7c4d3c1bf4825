//! A list of clauses with the logical update view (Lindholm and O'Keefe 1987).
//!
//! Each change starts a generation, and a [`Cursor`] sees the clauses of the generation in which
//! it was opened. An erased clause therefore stays until [`Clauses::compact`]. Any argument gets
//! a hash index when a call first needs it, and so does a [`CallPattern`] if no one argument
//! selects few enough clauses.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::fast::FixedState;

use super::CodeCache;
use super::call_pattern::CallPattern;
use crate::engine::clause_parts;
use crate::syntax::Location;
use crate::term::{Atom, Cell, CellMap, Heap, Stored, Term, tag};

/// Ends a chain.
const NONE: u32 = u32::MAX;
/// Shorter lists are scanned.
const INDEX_FROM: usize = 8;
/// The most call patterns that one predicate may have an index for.
const PATTERNS: usize = 6;

/// Where a new clause goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// Before the others.
    Front,
    /// After the others.
    Back,
}

/// What is kept only for a rule. A fact is never compiled on its own.
pub(in crate::engine) struct RuleCode {
    pub location: Option<Location>,
    pub compiled: CodeCache,
    /// Whether it has been entered.
    pub used: AtomicBool,
}

#[derive(Clone)]
pub(in crate::engine) struct Clause {
    /// `Head :- Body`, or a fact's head.
    pub term: Stored,
    pub rule: Option<Arc<RuleCode>>,
}

impl Clause {
    pub fn new(term: Stored, location: Option<Location>) -> Clause {
        let is_rule = term.term().matching::<2>(Atom::NECK).is_some();
        let rule = is_rule.then(|| {
            Arc::new(RuleCode { location, compiled: CodeCache::default(), used: false.into() })
        });
        Clause { term, rule }
    }

    #[inline(always)]
    pub fn head(&self) -> Term<'_> {
        if self.rule.is_some() { clause_parts(self.term.term()).0 } else { self.term.term() }
    }
}

/// A cell that any two terms share if they unify and neither is a variable.
#[inline(always)]
pub(in crate::engine) fn key_of(term: Term<'_>) -> Option<Cell> {
    match term.cell().tag() {
        tag::REF => None,
        tag::STRUCT | tag::LIST => term.functor().map(Cell::header),
        tag::BIG | tag::STRING => Some(blob_key(term)),
        _ => Some(term.cell()),
    }
}

#[inline(never)]
fn blob_key(term: Term<'_>) -> Cell {
    Cell::new(tag::BLOB, FixedState::default().hash_one(term.blob()) as usize)
}

#[derive(Clone)]
struct ClauseRecord {
    clause: Clause,
    /// The generation that added the clause, negated if at the front. This orders the list.
    rank: i64,
    erased: u64,
}

#[derive(Clone, Copy)]
struct ClauseChain {
    first: u32,
    last: u32,
    len: u32,
}

impl Default for ClauseChain {
    fn default() -> ClauseChain {
        ClauseChain { first: NONE, last: NONE, len: 0 }
    }
}

impl ClauseChain {
    /// Links the entry that `next` has no place for yet.
    fn add(&mut self, next: &mut Vec<u32>, end: End) {
        let entry = next.len() as u32;
        next.push(if end == End::Front { self.first } else { NONE });
        match end {
            _ if self.first == NONE => (self.first, self.last) = (entry, entry),
            End::Front => self.first = entry,
            End::Back => next[std::mem::replace(&mut self.last, entry) as usize] = entry,
        }
        self.len += 1;
    }

    /// Notes an erasure. New cursors start after any erased clauses at the front.
    fn shorten(&mut self, next: &[u32], entries: &[ClauseRecord]) {
        self.len -= 1;
        while entries.get(self.first as usize).is_some_and(|entry| entry.erased != u64::MAX) {
            self.first = next[self.first as usize];
        }
    }
}

/// What an index finds clauses by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IndexKey {
    Argument(usize),
    Pattern(CallPattern),
}

impl IndexKey {
    #[inline]
    fn of(self, clause: &Clause) -> Option<Cell> {
        let head = clause.head().as_compound()?;
        match self {
            IndexKey::Argument(argument) => key_of(head.arg(argument)),
            IndexKey::Pattern(pattern) => pattern.key(head.args()),
        }
    }
}

/// The clauses with each key, and those with a variable in its place.
#[derive(Clone)]
struct KeyIndex {
    key: IndexKey,
    keyed: CellMap<ClauseChain>,
    open: ClauseChain,
    next: Vec<u32>,
}

impl KeyIndex {
    fn add(&mut self, entry: &ClauseRecord) {
        if entry.erased != u64::MAX {
            return self.next.push(NONE);
        }
        let chain = match self.key.of(&entry.clause) {
            Some(key) => self.keyed.entry(key).or_default(),
            None => &mut self.open,
        };
        chain.add(&mut self.next, if entry.rank < 0 { End::Front } else { End::Back });
    }
}

/// A place among the clauses that may match a call.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Cursor {
    layout: u64,
    generation: u64,
    /// The index that is followed, or [`NONE`] for the whole list.
    index: u32,
    /// The next entries of the two chains being merged.
    heads: [u32; 2],
}

impl Cursor {
    pub const CELLS: usize = 5;

    #[inline]
    pub fn to_cells(self) -> [Cell; Cursor::CELLS] {
        let (word, [keyed, open]) = (|field: u64| Cell::word(field as usize), self.heads);
        let index = word(self.index.into());
        [word(self.layout), word(self.generation), index, word(keyed.into()), word(open.into())]
    }

    #[inline]
    pub fn from_cells(cells: &[Cell]) -> Cursor {
        let field = |at: usize| cells[at].payload() as u64;
        let heads = [field(3) as u32, field(4) as u32];
        Cursor { layout: field(0), generation: field(1), index: field(2) as u32, heads }
    }
}

/// The clauses of one predicate.
#[derive(Clone)]
pub struct Clauses {
    entries: Vec<ClauseRecord>,
    all: ClauseChain,
    next: Vec<u32>,
    /// One for each argument, and then those for call patterns.
    indexes: Box<[OnceLock<Box<KeyIndex>>]>,
    generation: u64,
    bytes: usize,
    /// Identifies this numbering of the entries. A cursor from another finds nothing.
    layout: u64,
    /// The first layout, which identifies the list for as long as it lasts.
    origin: u64,
}

/// Identifies a clause for as long as it lasts: its list, and the generation that added it.
#[derive(Clone, Copy)]
pub(in crate::engine) struct ClauseId {
    pub list: u64,
    pub generation: u64,
}

impl Clauses {
    pub(in crate::engine) fn new(arity: usize) -> Clauses {
        static LAYOUTS: AtomicU64 = AtomicU64::new(0);
        let layout = LAYOUTS.fetch_add(1, Ordering::Relaxed);
        Clauses {
            entries: Vec::new(),
            all: ClauseChain::default(),
            next: Vec::new(),
            indexes: vec![OnceLock::new(); arity + PATTERNS].into(),
            generation: 0,
            bytes: 0,
            layout,
            origin: layout,
        }
    }

    /// The number of clauses.
    #[inline]
    pub fn len(&self) -> usize {
        self.all.len as usize
    }

    /// Whether there is no clause.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The clauses in order, each `Head :- Body` or `Head`.
    pub fn terms(&self) -> impl Iterator<Item = Term<'_>> {
        self.iter().map(|clause| clause.term.term())
    }

    pub(in crate::engine) fn iter(&self) -> impl Iterator<Item = &Clause> {
        self.live().map(|entry| &self.entries[entry].clause)
    }

    pub(in crate::engine) fn live(&self) -> impl Iterator<Item = usize> {
        let present = |entry: u32| (entry != NONE).then_some(entry as usize);
        std::iter::successors(present(self.all.first), move |&entry| present(self.next[entry]))
            .filter(|&entry| self.entries[entry].erased == u64::MAX)
    }

    #[inline]
    pub(in crate::engine) fn get(&self, entry: u32) -> &Clause {
        &self.entries[entry as usize].clause
    }

    pub(in crate::engine) fn id(&self, entry: u32) -> ClauseId {
        ClauseId { list: self.origin, generation: self.entries[entry as usize].rank.unsigned_abs() }
    }

    /// The clause that was added last.
    pub(in crate::engine) fn newest(&self) -> ClauseId {
        self.id(self.entries.len() as u32 - 1)
    }

    /// The entry of a clause, unless it has been erased.
    pub(in crate::engine) fn find(&self, id: ClauseId) -> Option<u32> {
        let at = self.entries.binary_search_by_key(&id.generation, |it| it.rank.unsigned_abs());
        let at =
            at.ok().filter(|&at| id.list == self.origin && self.entries[at].erased == u64::MAX);
        at.map(|at| at as u32)
    }

    pub(in crate::engine) fn add(&mut self, clause: Clause, end: End) {
        self.generation += 1;
        let rank = if end == End::Front { -1 } else { 1 } * self.generation as i64;
        self.link(ClauseRecord { clause, rank, erased: u64::MAX }, end);
    }

    #[inline(always)]
    fn link(&mut self, entry: ClauseRecord, end: End) {
        self.bytes += size_of::<ClauseRecord>() + entry.clause.term.size() * size_of::<Cell>();
        self.all.add(&mut self.next, end);
        self.indexes.iter_mut().filter_map(OnceLock::get_mut).for_each(|index| index.add(&entry));
        self.entries.push(entry);
    }

    /// Erases a clause, and says whether it was still there.
    pub(in crate::engine) fn erase(&mut self, entry: u32) -> bool {
        let entry = entry as usize;
        if self.entries[entry].erased != u64::MAX {
            return false;
        }
        self.generation += 1;
        self.entries[entry].erased = self.generation;
        self.all.shorten(&self.next, &self.entries);
        for index in self.indexes.iter_mut().filter_map(OnceLock::get_mut) {
            let KeyIndex { key, keyed, open, next } = &mut **index;
            let key = key.of(&self.entries[entry].clause);
            key.and_then(|key| keyed.get_mut(&key)).unwrap_or(open).shorten(next, &self.entries);
        }
        true
    }

    /// About how much memory the clauses take, with the erased ones that are still held.
    pub(in crate::engine) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The erased clauses that are still held.
    #[inline]
    pub(in crate::engine) fn erased(&self) -> usize {
        self.entries.len() - self.len()
    }

    /// How many more erased clauses are held than present ones.
    #[inline]
    pub(in crate::engine) fn waste(&self) -> usize {
        self.erased().saturating_sub(self.len())
    }

    /// Whether `cursor` reads this list.
    #[inline]
    pub(in crate::engine) fn is_read_by(&self, cursor: &Cursor) -> bool {
        let exists = |&head: &u32| head == NONE || (head as usize) < self.entries.len();
        cursor.layout == self.layout && cursor.heads.iter().all(exists)
    }

    /// Frees the erased clauses. Open cursors find nothing more.
    pub(in crate::engine) fn compact(&mut self) {
        let old = std::mem::replace(self, Clauses::new(self.indexes.len() - PATTERNS));
        (self.origin, self.generation) = (old.origin, old.generation);
        for entry in old.entries.into_iter().filter(|entry| entry.erased == u64::MAX) {
            let end = if entry.rank < 0 { End::Front } else { End::Back };
            self.link(entry, end);
        }
    }

    /// The index in this place, which is made for `key` if there is none yet.
    #[inline]
    fn index(&self, place: usize, key: IndexKey) -> &KeyIndex {
        self.indexes[place].get_or_init(|| {
            let (keyed, open, next) = Default::default();
            let mut index = Box::new(KeyIndex { key, keyed, open, next });
            self.entries.iter().for_each(|entry| index.add(entry));
            index
        })
    }

    /// A cursor on the shortest chain that the arguments of a call select.
    pub(in crate::engine) fn open(&self, heap: &Heap, args: &[Cell]) -> Cursor {
        let (layout, generation) = (self.layout, self.generation);
        let mut best = Cursor { layout, generation, index: NONE, heads: [self.all.first, NONE] };
        let mut fewest = self.len();
        let mut suffices = |place: usize, by: IndexKey, key: Cell| {
            let index = self.index(place, by);
            let keyed = index.keyed.get(&key).copied().unwrap_or_default();
            if ((keyed.len + index.open.len) as usize) < fewest {
                fewest = (keyed.len + index.open.len) as usize;
                (best.index, best.heads) = (place as u32, [keyed.first, index.open.first]);
            }
            fewest < INDEX_FROM
        };
        let terms = args.iter().map(|&arg| heap.term(arg));
        let (mut narrowed, mut at) = (self.len() < INDEX_FROM, 0);
        while !narrowed && at < args.len() {
            if let Some(key) = key_of(heap.term(args[at])) {
                narrowed = suffices(at, IndexKey::Argument(at), key);
            }
            at += 1;
        }
        if !narrowed
            && let Some(pattern) = CallPattern::of(terms.clone())
            && let Some(key) = pattern.key(terms)
        {
            let (by, mut places) = (IndexKey::Pattern(pattern), args.len()..self.indexes.len());
            if let Some(place) = places.find(|&place| self.index(place, by).key == by) {
                suffices(place, by, key);
            }
        }
        self.skip_to_match(&mut best, heap, args);
        best
    }

    /// The entry at the cursor, which moves to the next that may match, and whether there is one.
    #[inline]
    pub(in crate::engine) fn take(
        &self,
        cursor: &mut Cursor,
        heap: &Heap,
        args: &[Cell],
    ) -> Option<(u32, bool)> {
        if !self.is_read_by(cursor) {
            return None;
        }
        let side = self.earlier_side(cursor)?;
        let entry = cursor.heads[side];
        cursor.heads[side] = self.links(cursor)[entry as usize];
        Some((entry, self.skip_to_match(cursor, heap, args)))
    }

    #[inline]
    fn links(&self, cursor: &Cursor) -> &[u32] {
        let index = self.indexes.get(cursor.index as usize).and_then(OnceLock::get);
        index.map_or(&self.next, |index| &index.next)
    }

    #[inline]
    fn earlier_side(&self, cursor: &Cursor) -> Option<usize> {
        let rank = |entry: u32| self.entries[entry as usize].rank;
        match cursor.heads {
            [NONE, NONE] => None,
            [_, NONE] => Some(0),
            [NONE, _] => Some(1),
            [keyed, open] => Some(usize::from(rank(open) < rank(keyed))),
        }
    }

    /// Moves the cursor over clauses that it cannot see or that cannot match.
    #[inline]
    fn skip_to_match(&self, cursor: &mut Cursor, heap: &Heap, args: &[Cell]) -> bool {
        while let Some(side) = self.earlier_side(cursor) {
            let at = cursor.heads[side] as usize;
            let entry = &self.entries[at];
            if entry.rank > cursor.generation as i64 {
                cursor.heads = [NONE; 2];
            } else if entry.erased > cursor.generation && may_match(&entry.clause, heap, args) {
                return true;
            } else {
                cursor.heads[side] = self.links(cursor)[at];
            }
        }
        false
    }
}

#[inline]
fn may_match(clause: &Clause, heap: &Heap, args: &[Cell]) -> bool {
    let Some(head) = clause.head().as_compound() else { return true };
    for (at, &actual) in args.iter().enumerate() {
        if let Some(key) = key_of(heap.term(actual))
            && key_of(head.arg(at)).is_some_and(|own| own != key)
        {
            return false;
        }
    }
    true
}
