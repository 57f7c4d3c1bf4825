//! How many answers each shape of a family has on some values, found once.
//!
//! The counts for one tuple of values are a *row*, with a lane for each shape. An example's values
//! are numbered from 0, so most tuples find their row in a small array.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::counts::AnswerCounts;
use super::table::{CodeTable, each_code, spans};
use super::vocabulary::{ClauseVars, LiteralFamily, Var, Vocabulary};
use crate::cover::{AnswersNeeded, CallAnswers, Coverer, ProofResult, Relation, TupleSet};
use crate::term::Value;

const UNKNOWN: u32 = u32::MAX;
/// An array of rows has at most this many cells for each tuple that first needs it.
const SPARSEST: usize = 64;
const DENSE_BITS: usize = 14;

/// The value of each of the head's variables in each example that it matches.
pub type HeadValues = [SmallVec<[Value; 2]>];

/// The rows of one family.
pub struct FamilyAnswers {
    keys: TupleSet,
    pub counts: AnswerCounts,
    /// For each row that has them, the lanes that only plain proof can decide.
    pub doubts: HashMap<u32, Vec<usize>>,
}

/// For each example, an array from the codes of tuples to rows.
#[derive(Default)]
struct RowIndex {
    /// Where each example's array begins, and one more than the bits of each value in its codes.
    arrays: Vec<(usize, u32)>,
    cells: Vec<u32>,
}

/// Calls shapes through the coverage engine's relations.
struct ShapeCaller<'v> {
    vocabulary: &'v Vocabulary<'v>,
    relations: Vec<Option<Arc<Relation>>>,
    inputs: Vec<Value>,
}

impl ShapeCaller<'_> {
    /// `None` if only plain proof can tell.
    fn call(
        &mut self,
        shape: usize,
        key: &[Value],
        coverer: &mut Coverer,
    ) -> Option<CallAnswers<'_>> {
        let (stem, news) = (self.vocabulary.stem_of(shape), &self.vocabulary.shapes[shape].news);
        let (mut news, mut key) = (news.iter(), key.iter().copied());
        let mut slot = || news.next().filter(|new| new.is_none()).and_then(|_| key.next());
        let places: SmallVec<[Option<Value>; 8]> =
            stem.constants.iter().map(|constant| constant.or_else(&mut slot)).collect();
        self.inputs.clear();
        self.inputs.extend(places.iter().flatten());
        if self.relations[shape].is_none() {
            let given: Vec<bool> = places.iter().map(Option::is_some).collect();
            let need =
                if given.contains(&false) { AnswersNeeded::All } else { AnswersNeeded::Existence };
            self.relations[shape] = coverer.relation(stem.template, &given, need);
        }
        self.relations[shape].as_ref()?.call(&self.inputs, coverer.prover()).ok()
    }
}

/// One thread's memory of what the background has answered.
pub struct AnswerLookup<'v> {
    caller: ShapeCaller<'v>,
    heads: &'v HeadValues,
    /// The values that each example has been seen to have.
    dictionaries: Vec<IndexSet<Value, RandomState>>,
    pub families: Vec<FamilyAnswers>,
    /// By family and slots, with the body's variables renumbered in order.
    indexes: HashMap<(usize, ClauseVars), RowIndex>,
    /// For each shape, by example and row: where the answers lie in `outputs`.
    joins: Vec<HashMap<[u32; 2], Range<u32>>>,
    outputs: Vec<u32>,
    /// Roughly the memory that all this takes.
    pub bytes: usize,
}

impl<'v> AnswerLookup<'v> {
    pub fn new(vocabulary: &'v Vocabulary<'v>, heads: &'v HeadValues) -> AnswerLookup<'v> {
        let relations = vec![None; vocabulary.shapes.len()];
        let rows = |(family, shapes): (&LiteralFamily, &Vec<usize>)| FamilyAnswers {
            keys: TupleSet::new(family.slots.len()),
            counts: AnswerCounts::new(shapes.len(), family.fresh > 0),
            doubts: HashMap::default(),
        };
        AnswerLookup {
            caller: ShapeCaller { vocabulary, relations, inputs: Vec::new() },
            heads,
            dictionaries: vec![IndexSet::default(); heads.len()],
            families: vocabulary.families.iter().map(rows).collect(),
            indexes: HashMap::default(),
            joins: vec![HashMap::default(); vocabulary.shapes.len()],
            outputs: Vec::new(),
            bytes: 0,
        }
    }

    /// Forgets everything. Tables made before mean nothing afterwards.
    pub fn clear(&mut self) {
        *self = AnswerLookup::new(self.caller.vocabulary, self.heads);
    }

    /// The bits that hold the number of any value of an example.
    pub fn bits(&self, example: u32) -> u32 {
        bits_for(self.dictionaries[example as usize].len())
    }

    /// The family's row for each row of a table, when these variables fill its slots.
    pub fn rows(
        &mut self,
        family: usize,
        slots: &[Var],
        table: &CodeTable,
        examples: &[u32],
        coverer: &mut Coverer,
    ) -> ProofResult<Vec<u32>> {
        let AnswerLookup { caller, heads, dictionaries, families, indexes, bytes, .. } = self;
        let (vocabulary, rows) = (caller.vocabulary, &mut families[family]);
        let (named, mut locals) = (vocabulary.head.len(), IndexSet::<Var, RandomState>::default());
        let renumber = |&var: &Var| match usize::from(var) < named {
            true => var,
            false => (named + locals.insert_full(var).0) as Var,
        };
        let slots: ClauseVars = slots.iter().map(renumber).collect();
        let columns: SmallVec<[&[u32]; 4]> = locals.iter().map(|&var| table.column(var)).collect();
        let index = indexes.entry((family, slots.clone())).or_insert_with(|| {
            *bytes += size_of::<(usize, u32)>() * heads.len();
            RowIndex { arrays: vec![(0, 0); heads.len()], cells: Vec::new() }
        });
        let (mut found, mut key) = (vec![0; table.len()], vec![Value::NIL; slots.len()]);
        for (span, &example) in spans(&table.ends).zip(examples) {
            let (head, dictionary) = (&heads[example as usize], &dictionaries[example as usize]);
            let bits = if columns.is_empty() { 0 } else { bits_for(dictionary.len()) };
            let (cells, size) = index.array(example as usize, bits, columns.len(), span.len());
            *bytes += size;
            let mut fetch = |row: usize| {
                for (value, &var) in key.iter_mut().zip(&slots) {
                    *value = match usize::from(var).checked_sub(named) {
                        Some(local) => dictionary[columns[local][row] as usize],
                        None => head[usize::from(var)],
                    };
                }
                let (row, is_new) = rows.keys.insert(&key);
                if is_new {
                    *bytes += rows.count_answers(row, caller, family, coverer);
                }
                row
            };
            match cells {
                None => span.for_each(|row| found[row] = fetch(row)),
                Some(cells) => each_code(&columns, span, bits, |row, code| {
                    if cells[code] == UNKNOWN {
                        cells[code] = fetch(row);
                    }
                    found[row] = cells[code];
                }),
            }
        }
        coverer.prover().check_interrupt()?;
        Ok(found)
    }

    /// The new values in each answer of a shape on a row, end to end. `None` if they are in doubt.
    #[inline]
    pub fn answers(
        &mut self,
        shape: usize,
        example: u32,
        row: u32,
        coverer: &mut Coverer,
    ) -> Option<&[u32]> {
        let AnswerLookup { caller, dictionaries, families, joins, outputs, bytes, .. } = self;
        let vocabulary = caller.vocabulary;
        let found = match joins[shape].get(&[example, row]) {
            Some(found) => found.clone(),
            None => {
                let key = families[vocabulary.shapes[shape].family].keys.tuples.row(row as usize);
                let (answers, start) = (caller.call(shape, key, coverer)?, outputs.len());
                let (dictionary, fresh) =
                    (&mut dictionaries[example as usize], vocabulary.family_of(shape).fresh);
                for answer in 0..answers.count() {
                    let values = (0..fresh).map(|at| answers.output(answer, at));
                    outputs.extend(values.map(|value| dictionary.insert_full(value).0 as u32));
                }
                *bytes += 40 + 8 * (outputs.len() - start);
                let found = start as u32..outputs.len() as u32;
                joins[shape].insert([example, row], found.clone());
                found
            }
        };
        Some(&outputs[found.start as usize..found.end as usize])
    }
}

/// The bits that hold any number below a count.
fn bits_for(count: usize) -> u32 {
    count.next_power_of_two().trailing_zeros()
}

impl FamilyAnswers {
    /// Counts the answers on a new key, and gives the bytes that its row takes.
    #[inline(never)]
    fn count_answers(
        &mut self,
        row: u32,
        caller: &mut ShapeCaller<'_>,
        family: usize,
        coverer: &mut Coverer,
    ) -> usize {
        let (key, shapes) =
            (self.keys.tuples.row(row as usize), &caller.vocabulary.families[family]);
        let count = |lane: usize| {
            let answers = caller.call(shapes[lane], key, coverer);
            if answers.is_none() {
                self.doubts.entry(row).or_default().push(lane);
            }
            answers.map_or(0, |answers| answers.count())
        };
        2 * (size_of_val(key) + size_of::<u32>()) + self.counts.push(count)
    }

    /// The lanes that are in doubt on any of these rows.
    pub fn doubtful(&self, rows: &[u32]) -> IndexSet<usize> {
        let rows = if self.doubts.is_empty() { &[] } else { rows };
        rows.iter().filter_map(|row| self.doubts.get(row)).flatten().copied().collect()
    }
}

impl RowIndex {
    /// An example's array, if it is worth having, and the bytes that were added to make it.
    #[inline]
    fn array(
        &mut self,
        example: usize,
        bits: u32,
        columns: usize,
        tuples: usize,
    ) -> (Option<&mut [u32]>, usize) {
        let (code_bits, before) = (bits as usize * columns, self.cells.len());
        let size = 1 << code_bits.min(DENSE_BITS);
        if self.arrays[example].1 != bits + 1 {
            if code_bits > DENSE_BITS || size > SPARSEST * tuples {
                return (None, 0);
            }
            self.arrays[example] = (before, bits + 1);
            self.cells.resize(before + size, UNKNOWN);
        }
        let added = size_of_val(&self.cells[before..]);
        (Some(&mut self.cells[self.arrays[example].0..][..size]), added)
    }
}
