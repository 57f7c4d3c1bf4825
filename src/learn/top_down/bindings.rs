//! The models of a body on the examples that it covers, with independent parts kept apart.
//!
//! A tree's node keeps bindings too (`cover::node`), but those are sets of values. Here models are
//! counted, repeats included, and each example numbers its own values, so that a row finds its
//! answers in a small array. Joining as a node does takes about three times the instructions.

use std::sync::Arc;

use super::counts::AnswerCounts;
use super::draft::DraftLiteral;
use super::lookup::AnswerLookup;
use super::table::{CodeTable, Marginal, spans};
use super::vocabulary::{Var, Vocabulary};
use crate::cover::{Coverer, ProofResult};

/// The most values in one table. The coverage engine decides a clause that needs more.
const MOST_VALUES: usize = 1 << 24;

/// A model is a row from each part.
#[derive(Clone)]
pub struct FactoredBindings {
    /// The examples that have a model, in order.
    pub examples: Arc<[u32]>,
    parts: Vec<Arc<CodeTable>>,
}

impl FactoredBindings {
    /// Those of the empty body.
    pub fn new(examples: Arc<[u32]>) -> Self {
        Self { examples, parts: Vec::new() }
    }

    /// The rows of all the parts.
    pub fn rows(&self) -> usize {
        self.parts.iter().map(|part| part.len()).sum()
    }

    /// The bindings once a literal is appended. `None` if they are too many, or in doubt.
    pub fn extend(
        &self,
        vocabulary: &Vocabulary<'_>,
        goal: &DraftLiteral,
        lookup: &mut AnswerLookup<'_>,
        coverer: &mut Coverer,
    ) -> ProofResult<Option<Self>> {
        let (shape, slots) = (&vocabulary.shapes[goal.shape], goal.slots(vocabulary));
        let is_touched = |part: &Arc<CodeTable>| part.vars.iter().any(|var| slots.contains(var));
        let (mut touched, mut parts): (Vec<_>, Vec<_>) =
            self.parts.iter().cloned().partition(is_touched);
        let first = touched.pop().unwrap_or_else(|| Arc::new(CodeTable::unit(self.examples.len())));
        let merge = |all: Arc<CodeTable>, part: &Arc<CodeTable>| {
            Some(Arc::new(all.product(part, MOST_VALUES)?.0))
        };
        let is_opaque = vocabulary.family_of(goal.shape).is_opaque;
        let Some(table) = touched.iter().try_fold(first, merge).filter(|_| !is_opaque) else {
            return Ok(None);
        };
        let rows = lookup.rows(shape.family, &slots, &table, &self.examples, coverer)?;
        let family = &lookup.families[shape.family];
        if family.doubtful(&rows).contains(&shape.lane) {
            return Ok(None);
        }
        let extended = if slots.len() == goal.vars.len() {
            Some(filter(&table, &rows, &family.counts, shape.lane))
        } else {
            self.join(&table, &rows, goal, &slots, lookup, coverer)
        };
        let Some(mut extended) = extended else {
            return Ok(None);
        };
        let is_kept: Vec<bool> = spans(&extended.ends).map(|span| !span.is_empty()).collect();
        let mut examples = self.examples.clone();
        if is_kept.contains(&false) {
            examples =
                examples.iter().zip(&is_kept).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
            parts.iter_mut().for_each(|part| *part = Arc::new(part.retain(&is_kept)));
            extended.ends.dedup();
            extended.ends.retain(|&end| end > 0);
        }
        parts.extend((!extended.vars.is_empty()).then(|| Arc::new(extended)));
        Ok(Some(Self { examples, parts }))
    }

    /// Each row of a table beside each answer of a goal on it.
    fn join(
        &self,
        table: &CodeTable,
        rows: &[u32],
        goal: &DraftLiteral,
        slots: &[Var],
        lookup: &mut AnswerLookup<'_>,
        coverer: &mut Coverer,
    ) -> Option<CodeTable> {
        let fresh: Vec<Var> =
            goal.vars.iter().copied().filter(|var| !slots.contains(var)).collect();
        let (mut sources, mut outputs, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for (span, &example) in spans(&table.ends).zip(&*self.examples) {
            for row in span {
                let answers = lookup.answers(goal.shape, example, rows[row], coverer)?;
                outputs.extend_from_slice(answers);
                sources.resize(sources.len() + answers.len() / fresh.len(), row as u32);
                if outputs.len() + sources.len() * table.vars.len() > MOST_VALUES {
                    return None;
                }
            }
            ends.push(sources.len() as u32);
        }
        let mut joined = table.select(&sources, ends);
        let column =
            |at: usize| outputs.chunks_exact(fresh.len()).map(|answer| answer[at]).collect();
        joined.columns.extend((0..fresh.len()).map(column));
        joined.vars.extend(fresh);
        Some(joined)
    }

    /// How many models give some variables each tuple of values. `None` if the tuples are too many.
    pub fn marginal(&self, vars: &[Var], bits: &[u32], scratch: &mut Vec<u32>) -> Option<Marginal> {
        let (mut marginal, mut others) = (None::<Marginal>, Vec::new());
        for part in &self.parts {
            let own = vars.iter().copied().filter(|var| part.vars.contains(var));
            if own.clone().next().is_none() {
                others.push(part);
                continue;
            }
            let next = part.marginal(own.collect(), bits, scratch);
            marginal = Some(match marginal {
                Some(so_far) => so_far.product(&next, MOST_VALUES)?,
                None => next,
            });
        }
        let count = self.examples.len();
        let mut marginal = marginal.unwrap_or_else(|| Marginal {
            table: CodeTable::unit(count),
            weights: vec![1.0; count],
        });
        others.into_iter().for_each(|part| marginal.scale(part));
        Some(marginal)
    }
}

/// The rows of a table in whose own rows of counts a lane has an answer.
fn filter(table: &CodeTable, rows: &[u32], counts: &AnswerCounts, lane: usize) -> CodeTable {
    let (mut kept, mut count) = (vec![0; table.len() + 1], 0);
    let mut ends = Vec::with_capacity(table.ends.len());
    for span in spans(&table.ends) {
        for (at, &row) in (span.start as u32..).zip(&rows[span]) {
            kept[count] = at;
            count += usize::from(counts.holds(row, lane));
        }
        ends.push(count as u32);
    }
    table.select(&kept[..count], ends)
}
