//! Sends examples down many trees, and decides no test twice for one example.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{DecidedGoals, LinearTerm, NodeQuery, Tree, decide};
use crate::cover::node::{
    Aggregate, AggregateFn, LOCAL, NodeBindings, NodeJoiner, columns, number,
};
use crate::cover::{Arg, BitSet, Bits, Literal, ProofResult};
use crate::measure::{self, ColumnStore};
use crate::task::ace;

/// What is known of one test.
struct TestOutcomes {
    decided: BitSet,
    passed: BitSet,
}

/// A tree, with its [`Tree::queries`].
pub type TreeWithQueries<'a> = (&'a Tree, Vec<NodeQuery>);

/// Routes the same examples down any number of trees with one target.
pub struct EnsembleRouter<'a> {
    reader: &'a mut NodeJoiner,
    /// The number of the reader's examples.
    total: usize,
    answers: HashMap<&'a [Arc<Literal>], TestOutcomes>,
}

impl<'a> EnsembleRouter<'a> {
    /// A router for a reader's examples, which are this many.
    pub fn new(reader: &'a mut NodeJoiner, total: usize) -> EnsembleRouter<'a> {
        EnsembleRouter { reader, total, answers: HashMap::default() }
    }

    /// Decides the queries that are table tests on every example, and gives what it can of some terms.
    pub fn decide_on_index(
        &mut self,
        store: Option<&ColumnStore>,
        queries: impl Iterator<Item = &'a NodeQuery>,
        terms: &[LinearTerm],
    ) -> Vec<Option<DecidedGoals>> {
        let Some(store) = store else { return terms.iter().map(|_| None).collect() };
        let queries = queries.filter(|it| !it.is_empty()).unique().collect_vec();
        let tests = queries
            .iter()
            .map(|it| measure::parse(&store.schema, it.iter().map(Arc::as_ref), None));
        let parsed = tests.chain(terms.iter().map(|it| it.parsed(&store.schema))).collect_vec();
        let mut decided = decide(store, &parsed, self.reader.prover().machine.interrupt());
        for (query, found) in queries.iter().zip(decided.drain(..queries.len())) {
            let outcomes = found
                .map(|it| TestOutcomes { decided: BitSet::range(0..self.total), passed: it.holds });
            self.answers.extend(outcomes.map(|it| (&query[..], it)));
        }
        decided
    }

    /// Decides together, on every example, the aggregates of some trees, which share joins.
    ///
    /// A test that is in doubt on any example is left to be decided when it is reached.
    pub fn decide_aggregates(&mut self, members: &'a [TreeWithQueries<'a>], threads: usize) {
        let program = self.reader.prover().machine.program();
        let (is_ours, adds_alike) = (ace::has_our_aggregate(program), ace::has_our_sums(program));
        let nodes = members.iter().flat_map(|(tree, queries)| tree.nodes.iter().zip(queries));
        // One that depends on the tests above it is reached by few examples.
        let whole = nodes.filter(|(node, query)| {
            node.split.as_ref().is_some_and(|it| it.test.len() == query.len()) && has_locals(query)
        });
        let mut tests = IndexMap::<Aggregate, Vec<(&NodeQuery, Range<f64>)>>::new();
        for query in
            whole.map(|(_, query)| query).unique().filter(|it| !self.answers.contains_key(&it[..]))
        {
            let (aggregate, passing) = compared(query).filter(|_| is_ours).unwrap_or_else(|| {
                let goals = query.iter().map(|goal| Literal::clone(goal)).collect();
                (Aggregate { function: AggregateFn::Count, goals, over: None }, 1.0..f64::INFINITY)
            });
            if adds_alike || !aggregate.function.adds() {
                tests.entry(aggregate).or_default().push((query, passing));
            }
        }
        let aggregates = Vec::from_iter(tests.keys().cloned());
        let all = Vec::from_iter(0..self.total as u32);
        let columns = columns(&aggregates, &all, self.reader, threads);
        for ((aggregate, queries), column) in tests.into_iter().zip(columns) {
            let Some(column) = column else { continue };
            let values = column.spread(&all, aggregate.function.of_nothing()).collect_vec();
            for (query, passing) in queries {
                let decided = BitSet::range(0..self.total);
                let passed = BitSet::from_flags(values.iter().map(|value| passing.contains(value)));
                self.answers.insert(query, TestOutcomes { decided, passed });
            }
        }
    }

    /// Gives `reached` each leaf that some examples reach, with those examples.
    pub fn route(
        &mut self,
        (tree, queries): &'a TreeWithQueries<'a>,
        mut reached: impl FnMut(usize, &Bits),
    ) -> ProofResult<()> {
        let mut all = BitSet::range(0..self.total);
        let rooted = self.passing(&tree.target.root, &all)?;
        all.subtract(&rooted);
        // No test holds of an example that the root does not.
        let mut waiting = vec![(tree.nodes.len() - 1, all), (0, rooted)];
        while let Some((at, mut examples)) = waiting.pop() {
            match &tree.nodes[at].split {
                _ if examples.is_clear() => {}
                Some(split) => {
                    let passed = self.passing(&queries[at], &examples)?;
                    examples.subtract(&passed);
                    waiting.extend([(split.branches[1], examples), (split.branches[0], passed)]);
                }
                None => reached(at, &examples),
            }
        }
        Ok(())
    }

    /// Only the examples that reach a test are tried on it, as in plain proof.
    fn passing(&mut self, query: &'a [Arc<Literal>], within: &Bits) -> ProofResult<BitSet> {
        self.reader.prover().check_interrupt()?;
        let none = || BitSet::empty(self.total);
        let answers = self.answers.entry(query);
        let answers = answers.or_insert_with(|| TestOutcomes { decided: none(), passed: none() });
        let mut open = within.to_owned();
        open.subtract(&answers.decided);
        if !open.is_clear() {
            let examples = open.members().map(|example| example as u32).collect();
            let bindings = NodeBindings::new(self.reader, examples);
            // The coverer keeps the joins that tests share, but would prove an aggregate each time.
            let passed = match has_locals(query) {
                true => bindings.extend(query, self.reader)?.examples().to_vec(),
                false => bindings.cover(query, self.reader)?,
            };
            passed.into_iter().for_each(|it| answers.passed.insert(it as usize));
            answers.decided.unite(&open);
        }
        let mut passed = within.to_owned();
        passed.intersect(&answers.passed);
        Ok(passed)
    }
}

/// Whether a test has an aggregate or a negation with variables of its own.
fn has_locals(query: &[Arc<Literal>]) -> bool {
    query.iter().flat_map(|literal| literal.vars()).any(|var| var >= LOCAL)
}

/// The aggregate of a test that only compares one with a number, and the values that pass.
fn compared(query: &NodeQuery) -> Option<(Aggregate, Range<f64>)> {
    let [first, second] = &query[..] else { return None };
    let (aggregate, result @ Arg::Var(_)) = Aggregate::of(first)? else { return None };
    let &[value, Arg::Const(threshold)] = &second.args[..] else { return None };
    let threshold = number(threshold).filter(|_| value == result && second.template.is_flat())?;
    let passing = match second.template.predicate.name.as_str() {
        ">=" => threshold..f64::INFINITY,
        "<" => f64::NEG_INFINITY..threshold,
        _ => return None,
    };
    Some((aggregate, passing))
}

impl Tree {
    /// Each of a reader's examples with the leaf that it reaches, where the tests are over these tables.
    pub(super) fn route_on_index(
        &self,
        reader: &mut NodeJoiner,
        store: &ColumnStore,
    ) -> ProofResult<Vec<(u32, usize)>> {
        let (member, total) = ((self, self.queries()), store.examples.len());
        let (mut router, mut routed) = (EnsembleRouter::new(reader, total), vec![(0, 0); total]);
        router.decide_on_index(Some(store), member.1.iter(), &[]);
        router.route(&member, |leaf, examples| {
            examples.members().for_each(|it| routed[it] = (it as u32, leaf))
        })?;
        Ok(routed)
    }
}
