//! The bias and the theory in the forms that Aleph keeps them, which scripts read.

use std::sync::Arc;

use itertools::Itertools;

use super::session::{self, LearnerSession};
use crate::atom;
use crate::cover::{BitSet, Bits};
use crate::engine::{Builtins, Machine, Stop};
use crate::learn::RuleProblem;
use crate::model::Rule;
use crate::task::Declarations;
use crate::term::{Atom, Cell, Heap, Stored};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/aleph_state.pl"));
    table.pure("$mode", 3, mode);
    table
        .pure("determinations", 2, determinations)
        .help("determinations(?Target/Arity, ?Name/Arity): Each determination that is declared.");
    table.effect("$rule_fact", 1, rule_fact);
}

/// `'$mode'(?Kind, ?Recall, ?Pattern)`, where the kind is `modeh` or `modeb`.
fn mode(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (Declarations { bias, .. }, heap) = m.state_and_heap();
    let heads = bias.head_modes.iter().map(|mode| (atom!("modeh"), mode));
    let modes = heads.chain(bias.body_modes.iter().map(|mode| (atom!("modeb"), mode)));
    let rows = modes.map(|(kind, mode)| {
        let recall = mode.recall.map_or(Atom::STAR.into(), |recall| heap.int(recall as i64));
        [kind.into(), recall, heap.put(&mode.pattern)]
    });
    let rows = rows.collect_vec();
    m.unify_rows(args, &rows)
}

fn determinations(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (Declarations { bias, .. }, heap) = m.state_and_heap();
    let pairs =
        bias.determinations.iter().flat_map(|(&it, all)| all.iter().map(move |&to| [it, to]));
    let rows = pairs.map(|pair| pair.map(|predicate| heap.indicator(predicate))).collect_vec();
    m.unify_rows(args, &rows)
}

/// `'$rule_fact'(?theory(Number, [P,N,L,Score]/Seed, Clause, Positives, Negatives))`
fn rule_fact(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let facts = m.state::<LearnerSession>().rule_facts.clone().map_or_else(|| rule_facts(m), Ok)?;
    m.state::<LearnerSession>().rule_facts = Some(facts.clone());
    m.unify_lazily(args[0], 0..facts.len(), move |heap, at| heap.put(&facts[at]))
}

/// A rule's positives are those that no earlier rule covers, and its seed is the first of them.
fn rule_facts(m: &mut Machine) -> Result<Arc<[Stored]>, Stop> {
    let theory = m.state::<LearnerSession>().theory.clone();
    if theory.rules.is_empty() {
        return Ok(Arc::default());
    }
    let task = session::declared(m)?;
    let (scorer, covers) = session::proving(m, &task, |proving| {
        Ok((RuleProblem::new(&task, proving)?.scorer, theory.rule_covers(&task, proving)?))
    })?;
    let count = task.examples.positives.len();
    let mut left = BitSet::range(0..count + task.examples.negatives.len());
    let fact = |(rule, cover): (&Rule, BitSet)| {
        let cover: &Bits = &cover;
        let new = cover.members().filter(|&at| at < count && left.contains(at));
        let positives = new.map(|at| at + 1).collect_vec();
        let negatives = cover.members().filter_map(|at| (at + 1).checked_sub(count + 1));
        let negatives = negatives.map(|at| at + 1).collect_vec();
        left.subtract(cover);
        let counts = [positives.len(), negatives.len(), rule.clause.literals.len()];
        let score = scorer.score(counts[0], counts[1], counts[2]).value;
        Stored::build(|heap| {
            let [p, n, length] = counts.map(Cell::word);
            let score = score_term(heap, score);
            let seed = Cell::word(positives.first().copied().unwrap_or(0));
            let label = [heap.list(&[p, n, length, score]), seed];
            let args = [
                Cell::word(rule.number),
                heap.compound(Atom::SLASH, &label),
                heap.put(&rule.clause.to_stored()),
                intervals(heap, &positives),
                intervals(heap, &negatives),
            ];
            heap.compound(atom!("theory"), &args)
        })
    };
    Ok(theory.rules.iter().zip(covers).map(fact).collect())
}

/// A score, as an integer if it is whole.
pub fn score_term(heap: &mut Heap, score: f64) -> Cell {
    if score.fract() == 0.0 { heap.int(score as i64) } else { Cell::float(score) }
}

/// Ascending numbers as a list of `First-Last`.
fn intervals(heap: &mut Heap, numbers: &[usize]) -> Cell {
    heap.list_of(numbers.chunk_by(|a, b| a + 1 == *b), |heap, run| {
        heap.compound(Atom::MINUS, &[run[0], run[run.len() - 1]].map(Cell::word))
    })
}
