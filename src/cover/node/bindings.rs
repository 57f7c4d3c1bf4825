//! A query, the examples that satisfy it, and its answers on them.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::NodeJoiner;
use super::forest::JoinForest;
use super::joins::ROWS_FOR_A_COLUMN;
use super::table::BindingTable;
use crate::cover::relation::Undecided;
use crate::cover::{
    Arg, BitSet, CallAssumption, CallLevel, Clause, Literal, ProofResult, Template,
};
use crate::term::{Atom, Functor, Value};

/// Variables from this number up are bound only inside one literal, as those of a negation are.
pub const LOCAL: u32 = 1 << 30;

/// A short conjunction.
pub type Goals = SmallVec<[Arc<Literal>; 3]>;

/// Variables, sorted.
pub(super) type BindingVars = SmallVec<[u32; 4]>;

/// The examples at a node, with the answers of its query.
#[derive(Clone)]
pub struct NodeBindings {
    head: Arc<Literal>,
    query: Arc<Vec<Arc<Literal>>>,
    /// The variables that the query binds and the head does not, sorted.
    bound: Arc<Vec<u32>>,
    examples: Vec<u32>,
    /// It lacks the parts of the query that were in doubt or had too many answers.
    forest: Option<JoinForest>,
}

impl NodeBindings {
    /// Some of a reader's examples, in order, under the empty query.
    pub fn new(reader: &NodeJoiner, examples: Vec<u32>) -> NodeBindings {
        let forest = BindingTable::new(reader, examples.clone()).map(JoinForest::new);
        let (query, bound) = Default::default();
        NodeBindings { head: reader.head.clone(), query, bound, examples, forest }
    }

    /// The examples, in order.
    pub fn examples(&self) -> &[u32] {
        &self.examples
    }

    /// The query.
    pub fn query(&self) -> &[Arc<Literal>] {
        &self.query
    }

    pub(super) fn forest(&self) -> Result<&JoinForest, Undecided> {
        self.forest.as_ref().ok_or(Undecided)
    }

    pub(super) fn binds(&self, var: u32) -> bool {
        self.bound.binary_search(&var).is_ok() || self.head.vars().any(|known| known == var)
    }

    /// Those of `vars` that the query binds and the head does not.
    pub(super) fn inputs(&self, vars: impl Iterator<Item = u32>) -> BindingVars {
        let mut inputs: BindingVars =
            vars.filter(|var| self.bound.binary_search(var).is_ok()).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// The same query on some of the examples, which are in order.
    pub fn select(&self, examples: Vec<u32>) -> NodeBindings {
        let forest = self.forest.as_ref().map(|forest| forest.select(&examples));
        let (head, query, bound) = (self.head.clone(), self.query.clone(), self.bound.clone());
        NodeBindings { head, query, bound, examples, forest }
    }

    /// The same query on the examples that `part` lacks.
    pub fn without(&self, part: &NodeBindings) -> NodeBindings {
        let mut gone = part.examples.iter().peekable();
        let kept = self.examples.iter().filter(|example| gone.next_if_eq(example).is_none());
        self.select(kept.copied().collect())
    }

    /// The examples that still satisfy the query once a test is added, under that longer query.
    pub fn extend(&self, test: &[Arc<Literal>], reader: &mut NodeJoiner) -> ProofResult<Self> {
        let mut next = self.clone();
        if test.iter().try_for_each(|literal| next.join(literal, reader)).is_ok() {
            return Ok(next);
        }
        let mut next = self.select(self.cover(test, reader)?);
        if let Some(forest) = &mut next.forest {
            forest.forget(&self.inputs(test.iter().flat_map(|literal| literal.vars())));
        }
        test.iter().for_each(|literal| next.push(literal));
        Ok(next)
    }

    fn join(&mut self, literal: &Arc<Literal>, reader: &mut NodeJoiner) -> Result<(), Undecided> {
        let (inputs, most) =
            (self.inputs(literal.vars()), reader.most_rows(self.examples.len(), ROWS_FOR_A_COLUMN));
        let forest = self.forest.as_mut().ok_or(Undecided)?;
        forest.extend(&inputs, most, |table| reader.join(table, literal, most))?;
        self.examples = forest.head.examples().to_vec();
        self.push(literal);
        Ok(())
    }

    fn push(&mut self, literal: &Arc<Literal>) {
        let new: BindingVars =
            literal.vars().filter(|&var| var < LOCAL && !self.binds(var)).collect();
        let bound = Arc::make_mut(&mut self.bound);
        bound.extend(new);
        bound.sort_unstable();
        bound.dedup();
        Arc::make_mut(&mut self.query).push(literal.clone());
    }

    /// The variables of the query's parts that have one of `vars`.
    pub(super) fn linked(&self, vars: impl Iterator<Item = u32>) -> HashSet<u32> {
        let mut linked: HashSet<u32> = self.inputs(vars).into_iter().collect();
        let mut rest: Vec<&Literal> = self.query.iter().map(Arc::as_ref).collect();
        while let Some(at) = rest.iter().rposition(|it| it.vars().any(|v| linked.contains(&v))) {
            linked.extend(self.inputs(rest.swap_remove(at).vars()));
        }
        linked
    }

    /// The head, what matters of the query, then `goals`; and the new number of each of `read`.
    fn clause(&self, goals: &[Arc<Literal>], read: &[u32], whole: bool) -> (Clause, Vec<u32>) {
        let linked = self.linked(goals.iter().flat_map(|goal| goal.vars()).chain(read.to_vec()));
        let kept = self.query.iter().filter(|it| whole || it.vars().any(|v| linked.contains(&v)));
        let mut numbers = IndexSet::<u32, RandomState>::default();
        let mut number = |var: u32| numbers.insert_full(var).0 as u32;
        let literals = [&self.head].into_iter().chain(kept).chain(goals);
        let literals = literals.map(|literal| literal.map_vars(|var| Arg::Var(number(var))));
        (Clause { literals: literals.collect() }, read.iter().map(|&var| number(var)).collect())
    }

    /// The examples on which `goals` succeed after the query, found without the bindings.
    pub fn cover(&self, goals: &[Arc<Literal>], reader: &mut NodeJoiner) -> ProofResult<Vec<u32>> {
        let (clause, _) = self.clause(goals, &[], reader.prover().policy.impure);
        let within = BitSet::of(&self.examples, reader.coverer.examples().len());
        Ok(reader.coverer.cover(&clause, &within)?.list())
    }

    /// The ground values that `vars` take in the answers of `goals`, by plain proof.
    pub(super) fn answers(
        &self,
        goals: &[Arc<Literal>],
        vars: &[u32],
        reader: &mut NodeJoiner,
    ) -> ProofResult<HashSet<Vec<Value>>> {
        let ((clause, vars), mut found) = (self.clause(goals, vars, false), HashSet::default());
        let examples = reader.coverer.examples().clone();
        for &example in &self.examples {
            reader.prover().scope(|prover| {
                let (heap, mut cells) = (prover.machine.heap_mut(), Default::default());
                let mut goals: Vec<_> =
                    clause.literals.iter().map(|literal| literal.put(heap, &mut cells)).collect();
                let example = heap.put(&examples[example as usize]);
                goals[0] = heap.compound(Atom::new("="), &[goals[0], example]);
                let (goal, and) = (heap.conjunction(&goals), Functor::new(Atom::COMMA, 2));
                let call = prover.call(
                    Template::flat(and),
                    goal,
                    CallLevel::Alone,
                    CallAssumption::Nothing,
                );
                prover.solve(call, |machine| {
                    let value = |var| Value::of(machine.term(*cells.get(var)?));
                    found.extend(vars.iter().map(value).collect::<Option<Vec<_>>>());
                    ControlFlow::Continue(())
                })
            })?;
        }
        Ok(found)
    }
}
