//! Examples that are small graphs, as bit matrices.
//!
//! If every literal is a table that says something of one or two of an example's few objects, all
//! answers can be laid out beforehand. Models then come from ANDing rows of bits (`models`), and
//! one pass over them counts every refinement (`counter`). The tallies are those that `bindings`
//! and `lookup` give, several times sooner.

mod counter;
mod models;

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::lookup::HeadValues;
use super::vocabulary::{LiteralFamily, LiteralShape, Vocabulary, kind};
use crate::cover::{AnswersNeeded, Coverer, bits};
use crate::engine::Definition;
use crate::term::Value;
pub use counter::GridCounter;

/// The most objects in one example, which is the bits in a word.
const MOST_OBJECTS: usize = u64::BITS as usize;
/// The most words in a grid.
const MOST_WORDS: usize = 1 << 24;
/// The lanes of `degrees` that are summed together.
const CHUNK: usize = 32;

/// For each variable of a stem, the variable of the head that fills it, unless an object does.
type HeadKeys = SmallVec<[Option<usize>; 4]>;

/// Where the shapes of a family lie among the counts for no object, for one and for two.
/// A family on two objects is also among those for one, which then fills both its slots.
type LaneOffsets = [usize; 3];

/// The facts of every example. A fact about one object is held as that object paired with itself.
pub struct AdjacencyGrid {
    /// For each stem.
    keys: Vec<HeadKeys>,
    /// For each family.
    lanes: Vec<LaneOffsets>,
    /// The lanes for no object, for one, and for two in one order.
    widths: LaneOffsets,
    /// Each example's objects, among those of all the examples.
    objects: Vec<Range<usize>>,
    /// For each stem, forwards and then backwards, the partners of each object.
    partners: Vec<Vec<u64>>,
    /// For each example, the answers of each shape that is given no object.
    totals: Vec<u16>,
    /// For each object, the answers of each shape that is given it.
    degrees: Vec<[u8; CHUNK]>,
    /// For each example and each 64 lanes, a square with a word for each pair: the shapes that hold
    /// of it, and then those that hold of it backwards.
    squares: Vec<Vec<u64>>,
}

impl AdjacencyGrid {
    /// `None` unless the task is of this kind. A repeated fact, which counts twice, rules it out.
    pub fn new(
        vocabulary: &Vocabulary<'_>,
        heads: &HeadValues,
        coverer: &mut Coverer,
    ) -> Option<Self> {
        let agreed = |shapes: &Vec<usize>| {
            let mut all = shapes.iter().map(|&shape| keys(vocabulary, &vocabulary.shapes[shape]));
            all.next()?.filter(|first| all.all(|other| other.as_ref() == Some(first)))
        };
        let keys: Vec<HeadKeys> = vocabulary.stems.values().map(agreed).collect::<Option<_>>()?;
        let mut widths = [0; 3];
        let place = |(family, shapes): (&LiteralFamily, &Vec<usize>)| {
            let (lanes, given) = (widths, objects_given(vocabulary, family));
            widths[given.min(1)..=given].iter_mut().for_each(|width| *width += shapes.len());
            lanes
        };
        let lanes = vocabulary.families.iter().map(place).collect();
        let mut grid = Self {
            partners: vec![Vec::new(); 2 * keys.len()],
            keys,
            lanes,
            widths,
            objects: Vec::new(),
            totals: Vec::new(),
            degrees: Vec::new(),
            squares: Vec::new(),
        };
        grid.read(vocabulary, heads, coverer)?;
        (0..heads.len()).for_each(|example| grid.count(vocabulary, example));
        Some(grid)
    }

    /// Fills `objects` and `partners`.
    fn read(
        &mut self,
        vocabulary: &Vocabulary<'_>,
        heads: &HeadValues,
        coverer: &mut Coverer,
    ) -> Option<()> {
        let mut tables = Vec::new();
        for (stem, keys) in vocabulary.stems.keys().zip(&self.keys) {
            let program = coverer.prover().machine.program();
            let is_table =
                matches!(program.definition(stem.template.predicate), Definition::Table(_));
            let mut keys = keys.iter();
            let given = stem.constants.iter().map(|constant| {
                constant.is_some() || keys.next().expect("a key for each variable").is_some()
            });
            let relation =
                coverer.relation(stem.template, &Vec::from_iter(given), AnswersNeeded::All);
            tables.push(relation.filter(|_| is_table && stem.template.is_flat())?);
        }
        let (mut start, mut words) = (0, 0);
        for head in heads {
            let (mut objects, mut facts) = (IndexSet::<Value, RandomState>::default(), Vec::new());
            // An example that the head does not match has no values, and is never in scope.
            let stems = vocabulary.stems.keys().filter(|_| head.len() == vocabulary.head.len());
            for (number, stem) in stems.enumerate() {
                let mut keys = self.keys[number].iter();
                let mut key = || Some(head[(*keys.next()?)?]);
                let inputs: SmallVec<[Value; 4]> =
                    stem.constants.iter().filter_map(|it| it.or_else(&mut key)).collect();
                let answers = tables[number].call(&inputs, coverer.prover()).ok()?;
                let last = stem.constants.len() - inputs.len() - 1;
                for answer in 0..answers.count() {
                    let pair =
                        [0, last].map(|at| objects.insert_full(answers.output(answer, at)).0);
                    (objects.len() <= MOST_OBJECTS).then(|| facts.push((number, pair)))?;
                }
            }
            let (size, end) = (objects.len(), start + objects.len());
            words += size * (self.partners.len() + self.widths[1] / 8 + size * self.square_count());
            words += self.widths[0];
            (words <= MOST_WORDS).then(|| self.objects.push(start..end))?;
            self.partners.iter_mut().for_each(|partners| partners.resize(end, 0));
            for (stem, [a, b]) in facts {
                let forwards = &mut self.partners[2 * stem][start + a];
                (*forwards >> b & 1 == 0).then(|| *forwards |= 1 << b)?;
                self.partners[2 * stem + 1][start + b] |= 1 << a;
            }
            start = end;
        }
        Some(())
    }

    /// Appends an example's `totals`, `degrees` and `squares`.
    fn count(&mut self, vocabulary: &Vocabulary<'_>, example: usize) {
        let (objects, chunks) = (self.objects[example].clone(), self.chunks());
        let size = objects.len();
        let mut totals = vec![0; self.widths[0]];
        let mut degrees = vec![[0; CHUNK]; size * chunks];
        let mut squares = vec![vec![0; size * size]; self.square_count()];
        for shape in &vocabulary.shapes {
            let lanes = self.lanes[shape.family].map(|first| first + shape.lane);
            let places = shape.news.iter().zip(&self.keys[shape.stem]);
            let is_given: SmallVec<[bool; 2]> =
                places.filter(|(_, key)| key.is_none()).map(|(new, _)| new.is_none()).collect();
            let rows = &self.partners[2 * shape.stem + usize::from(!is_given[0])][objects.clone()];
            for (a, &row) in rows.iter().enumerate() {
                let mut set_degree = |degree: u64| {
                    degrees[a * chunks + lanes[1] / CHUNK][lanes[1] % CHUNK] = degree as u8;
                };
                match is_given[..] {
                    [false] | [false, false] => totals[lanes[0]] += row.count_ones() as u16,
                    [true, true] => {
                        set_degree(row >> a & 1);
                        for b in bits::ones(row) {
                            let backwards = self.widths[2] + lanes[2];
                            for (lane, cell) in
                                [(lanes[2], a * size + b), (backwards, b * size + a)]
                            {
                                squares[lane / 64][cell] |= counter::bit_of(lane % 64);
                            }
                        }
                    }
                    _ => set_degree(row.count_ones().into()),
                }
            }
        }
        self.totals.extend(totals);
        self.degrees.extend(degrees);
        self.squares.extend(squares);
    }

    /// The chunks of `degrees` for one object.
    fn chunks(&self) -> usize {
        self.widths[1].div_ceil(CHUNK)
    }

    /// The squares of one example.
    fn square_count(&self) -> usize {
        (2 * self.widths[2]).div_ceil(64)
    }
}

/// The slots of a family that take an object, and not one of the head's variables.
fn objects_given(vocabulary: &Vocabulary<'_>, family: &LiteralFamily) -> usize {
    let is_object = |kind| vocabulary.head.iter().all(|variable| variable.kind != kind);
    family.slots.iter().filter(|&&slot| is_object(kind(slot))).count()
}

/// `None` unless a shape is about one or two objects, and its type says what fills any other place.
fn keys(vocabulary: &Vocabulary<'_>, shape: &LiteralShape) -> Option<HeadKeys> {
    let mut slots = vocabulary.families.get_index(shape.family)?.0.slots.iter();
    let key = |new: &Option<_>| {
        let kind = new.or_else(|| slots.next()?.kind())?;
        let mut named = (0..vocabulary.head.len()).filter(|&var| vocabulary.head[var].kind == kind);
        let key = named.next();
        (key.is_none() || new.is_none() && named.next().is_none()).then_some(key)
    };
    let keys: HeadKeys = shape.news.iter().map(key).collect::<Option<_>>()?;
    matches!(keys.iter().filter(|key| key.is_none()).count(), 1 | 2).then_some(keys)
}
