//! Lazy evaluation (Srinivasan and Camacho 1999): a literal's constants are computed by the user's
//! own predicate, from the values that its variables take on the examples covered so far.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::hooks::continue_if;
use super::{AnswerTerm, LiteralId, LiteralInterner, PooledClause, PooledLiteral, RuleProblem};
use crate::cover::{Arg, BitSet, Bits, Coverer, Literal, ProofResult, Prover, Template};
use crate::task::{Mode, PlaceRole};
use crate::term::{Cell, Functor, Heap, Term, Value};

/// How many answers a recall of `*` takes.
const ANY_RECALL: usize = 100;

/// The words that one search may spend on remembering.
const MOST_HELD: usize = 4 << 20;

/// The values of a literal's variables in one proof.
type BindingRow = SmallVec<[AnswerTerm; 2]>;

/// The distinct rows of the positives and of the negatives, in the order found.
type BindingRows = [Vec<BindingRow>; 2];

/// The values of the holes in each answer.
type LazyConstants = Vec<SmallVec<[Value; 2]>>;

/// A literal with variables, its holes, where its constants are to go.
#[derive(Clone, PartialEq, Eq, Hash)]
struct LazyLiteral {
    literal: Literal,
    holes: SmallVec<[u32; 2]>,
}

/// What one search has evaluated. It is reused only if the background has no side effects.
#[derive(Default)]
pub struct LazyEvaluator {
    opened: HashMap<LiteralId, LazyLiteral>,
    /// By the literals that matter, the literal itself and the examples.
    versions: HashMap<(PooledClause, LiteralId, BitSet), SmallVec<[LiteralId; 2]>>,
    /// By the call.
    answers: HashMap<(LazyLiteral, BindingRows), LazyConstants>,
    /// About how many words those two hold.
    held: usize,
}

/// The mode of a lazy literal's goal, and the terms in its places.
pub fn places_of<'f, 'a>(
    problem: &'f RuleProblem<'_>,
    goal: Term<'a>,
) -> Option<(&'f Mode, SmallVec<[Term<'a>; 4]>)> {
    problem.bias.lazy_modes().find_map(|mode| Some((mode, mode.template.match_places(goal)?)))
}

impl LazyEvaluator {
    /// The literals that `next` becomes after a clause that covers these examples.
    pub fn evaluate(
        &mut self,
        problem: &RuleProblem<'_>,
        coverer: &mut Coverer,
        pool: &LiteralInterner,
        clause: &[LiteralId],
        next: LiteralId,
        mut examples: BitSet,
    ) -> ProofResult<SmallVec<[LiteralId; 2]>> {
        let (pooled, predicate) = (&pool[next], pool[next].literal.template.predicate);
        let open =
            self.opened.entry(next).or_insert_with(|| open(problem, pool, clause, next)).clone();
        if problem.bias.traits.positive_only.contains(&predicate) {
            examples.subtract(&BitSet::range(problem.positives.len()..problem.examples));
        }
        let clause = if problem.impure { clause.into() } else { pool.bearing_on(clause, next) };
        let key = (clause, next, examples);
        if let Some(versions) = self.versions.get(&key).filter(|_| !problem.impure) {
            return Ok(versions.clone());
        }
        let listed: IndexSet<u32> =
            open.literal.vars().filter(|var| !open.holes.contains(var)).collect();
        let rows = rows(problem, coverer, &pool.literals(&key.0), &listed, &key.2)?;
        let call = (open, rows);
        let answers = match self.answers.get(&call).filter(|_| !problem.impure) {
            Some(answers) => answers.clone(),
            None => ask(coverer.prover(), &call.0, &call.1, &listed, recall(problem, predicate))?,
        };
        let version = |values: &SmallVec<[Value; 2]>| {
            let mut literal = call.0.literal.clone();
            for arg in &mut literal.args {
                let hole = call.0.holes.iter().position(|&hole| Some(hole) == arg.var());
                *arg = hole.map_or(*arg, |hole| Arg::Const(values[hole]));
            }
            pool.add(PooledLiteral { literal, awaits: false, ..pooled.clone() })
        };
        let versions: SmallVec<[LiteralId; 2]> = answers.iter().rev().map(version).collect();
        self.held += key.2.words().len() + 8 * (call.1[0].len() + call.1[1].len() + 4);
        if self.held > MOST_HELD {
            *self = LazyEvaluator::default();
        }
        self.answers.insert(call, answers);
        self.versions.insert(key, versions.clone());
        Ok(versions)
    }
}

fn recall(problem: &RuleProblem<'_>, predicate: Functor) -> usize {
    let modes = problem.bias.lazy_modes().filter(|mode| mode.template.predicate == predicate);
    modes.map(|mode| mode.recall.unwrap_or(ANY_RECALL)).max().unwrap_or(1)
}

/// Makes a hole of each `#` place. Without a mode, the variables new to the clause are the holes.
fn open(
    problem: &RuleProblem<'_>,
    pool: &LiteralInterner,
    clause: &[LiteralId],
    next: LiteralId,
) -> LazyLiteral {
    let (literal, mut heap, mut vars) = (&pool[next].literal, Heap::default(), HashMap::default());
    let goal = literal.put(&mut heap, &mut vars);
    let found = places_of(problem, heap.term(goal));
    let found = found.map(|(mode, places)| (mode, places.iter().map(|term| term.cell()).collect()));
    let Some((mode, mut places)): Option<(_, Vec<Cell>)> = found else {
        let is_new =
            |var: &u32| !pool.literals(clause).iter().any(|old| old.vars().any(|old| old == *var));
        let holes: IndexSet<u32> = literal.vars().filter(is_new).collect();
        return LazyLiteral { literal: literal.clone(), holes: holes.into_iter().collect() };
    };
    let mut holes = SmallVec::new();
    for ((place, _), hole) in mode.marked(PlaceRole::Constant).zip((0..=u32::MAX).rev()) {
        places[place] = *vars.entry(hole).or_insert_with(|| heap.var());
        holes.push(hole);
    }
    let goal = Template::fill(mode.template, &mut heap, &places);
    let number = |var: Term<'_>| {
        *vars.iter().find(|(_, cell)| **cell == var.cell()).expect("no variable is new").0
    };
    LazyLiteral {
        literal: Literal::of(heap.term(goal), number).expect("a mode is callable"),
        holes,
    }
}

fn rows(
    problem: &RuleProblem<'_>,
    coverer: &mut Coverer,
    literals: &[&Literal],
    listed: &IndexSet<u32>,
    examples: &Bits,
) -> ProofResult<BindingRows> {
    // Where each variable first occurs: a literal, and a place in it.
    let find = |&var: &u32| {
        let place = |literal: &Literal| literal.args.iter().position(|arg| arg.var() == Some(var));
        literals.iter().enumerate().find_map(|(at, literal)| Some((at, place(literal)?)))
    };
    let sources: SmallVec<[_; 4]> = listed.iter().map(find).collect();
    let (atoms, unbound) = (coverer.examples().clone(), AnswerTerm::unbound());
    let mut rows = BindingRows::default();
    for (rows, is_positive) in rows.iter_mut().zip([true, false]) {
        let chosen = examples.members().filter(|&at| (at < problem.positives.len()) == is_positive);
        let mut distinct = IndexSet::<BindingRow, RandomState>::default();
        coverer.prover().each_proof(literals, chosen.map(|at| &atoms[at]), |machine, goals| {
            let value = |source: &Option<(usize, usize)>| {
                let Some((at, place)) = *source else { return unbound.clone() };
                let places = literals[at].template.match_places(machine.term(goals[at]));
                AnswerTerm::of(places.expect("a goal fills its template")[place])
            };
            distinct.insert(sources.iter().map(value).collect());
            false
        })?;
        rows.extend(distinct);
    }
    Ok(rows)
}

/// Calls the literal with `[Positives, Negatives]` for each variable, last found first.
fn ask(
    prover: &mut Prover,
    open: &LazyLiteral,
    rows: &BindingRows,
    listed: &IndexSet<u32>,
    recall: usize,
) -> ProofResult<LazyConstants> {
    let mut answers = IndexSet::<_, RandomState>::default();
    prover.scope(|prover| {
        let (heap, mut vars) = (prover.machine.heap_mut(), HashMap::default());
        for (column, &var) in listed.iter().enumerate() {
            let lists = rows.each_ref().map(|rows| {
                let values: Vec<Cell> =
                    rows.iter().rev().map(|row| row[column].put(heap)).collect();
                heap.list(&values)
            });
            vars.insert(var, heap.list(&lists));
        }
        let goal = open.literal.put(heap, &mut vars);
        prover.ask_each(goal, 1 + rows[0].len() + rows[1].len(), |machine| {
            let values = open.holes.iter().map(|hole| Value::of(machine.term(vars[hole])));
            answers.extend(values.collect::<Option<SmallVec<_>>>());
            continue_if(answers.len() < recall)
        })
    })?;
    Ok(answers.into_iter().take(recall).collect())
}
