//! The rule for each leaf: the outcomes of the tests on its path, and then its prediction.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::fitter::LeafModelFitter;
use crate::atom;
use crate::cover::{BitSet, Clause, Literal, ProofResult, connected};
use crate::engine::Stop;
use crate::learn::error_rate;
use crate::model::{Labels, NodeStatistics, Rule, Theory, Tree};
use crate::task::Settings;
use crate::task::settings::TreeType;
use crate::term::{Atom, Cell, Heap, Stored};

/// A test, and whether it succeeds.
#[derive(Clone)]
struct PathCondition {
    holds: bool,
    /// If it fails, they begin with the earlier literals that it depends on.
    literals: Arc<[Arc<Literal>]>,
}

struct LeafRules<'a, 'p> {
    tree: &'a Tree,
    labels: &'a Labels,
    settings: &'a Settings,
    fitter: &'a mut LeafModelFitter<'p>,
}

pub fn theory(
    tree: &Tree,
    labels: &Labels,
    settings: &Settings,
    fitter: &mut LeafModelFitter<'_>,
) -> ProofResult<Theory> {
    let (mut leaves, kind) =
        (LeafRules { tree, labels, settings, fitter }, settings.tree_type.unwrap_or_default());
    let mut rules = Vec::new();
    for (leaf, path) in leaves.paths() {
        rules.extend(match leaves.fitted(path.clone(), kind) {
            // With no time left to prove a path, its leaf says what to predict.
            Err(fault) if matches!(fault.stop, Stop::Interrupted) => {
                let rule = || leaves.rule(&path, &tree.nodes[leaf].summary, kind);
                (kind != TreeType::Model).then(|| (f64::INFINITY, rule()))
            }
            rule => rule?,
        });
    }
    // Pruned rules overlap, so the surest must answer first.
    rules.sort_by(|a, b| a.0.total_cmp(&b.0));
    let clauses: IndexSet<Clause> = rules.into_iter().map(|(_, clause)| clause).collect();
    let rules = clauses.into_iter().zip(1..).map(|(clause, number)| Rule { number, clause });
    Ok(Theory { rules: rules.collect() })
}

/// The literals of the conditions that hold.
fn query(path: &[PathCondition]) -> Vec<Arc<Literal>> {
    path.iter()
        .filter(|condition| condition.holds)
        .flat_map(|condition| condition.literals.iter().cloned())
        .collect()
}

impl LeafRules<'_, '_> {
    /// Each leaf, and the way to it. As in Aleph, the deepest come first.
    fn paths(&self) -> Vec<(usize, Vec<PathCondition>)> {
        let (mut waiting, mut groups) = (VecDeque::from([(0, Vec::new())]), Vec::new());
        while let Some((node, path)) = waiting.pop_front() {
            let Some(split) = &self.tree.nodes[node].split else { return vec![(node, path)] };
            let passed = PathCondition { holds: true, literals: split.test[..].into() };
            let failed =
                PathCondition { holds: false, literals: self.with_context(&path, &split.test) };
            let group = groups.push_mut(Vec::new());
            for (branch, condition) in split.branches.into_iter().zip([passed, failed]) {
                let path = [&path[..], &[condition]].concat();
                match self.tree.nodes[branch].split {
                    Some(_) => waiting.push_back((branch, path)),
                    None => group.push((branch, path)),
                }
            }
        }
        groups.into_iter().rev().flatten().collect()
    }

    /// A test fails only if it does for every answer of the literals that it shares variables with.
    fn with_context(&self, path: &[PathCondition], test: &[Arc<Literal>]) -> Arc<[Arc<Literal>]> {
        let (query, of_head) = (query(path), Vec::from_iter(self.tree.target.head.vars()));
        let (all, old) = ([&query[..], test].concat(), query.len());
        let groups = connected(&Vec::from_iter(0..all.len()), |at| all[at].vars(), &of_head);
        let linked = groups.into_iter().filter(|group| group.iter().any(|&at| at >= old));
        linked.flatten().sorted().map(|at| all[at].clone()).collect()
    }

    /// The clause for a path, with the goals that `last` builds on its variables at the end.
    fn clause(
        &self,
        path: &[PathCondition],
        last: impl FnOnce(&mut Heap, &mut HashMap<u32, Cell>) -> Option<Cell>,
    ) -> Clause {
        let clause = Stored::build(|heap| {
            let mut vars = HashMap::default();
            let mut goals = vec![self.tree.target.head.put(heap, &mut vars)];
            let of_head = vars.clone();
            for PathCondition { holds, literals } in path {
                if *holds {
                    goals.extend(literals.iter().map(|literal| literal.put(heap, &mut vars)));
                } else {
                    let mut own = of_head.clone();
                    let inner: Vec<Cell> =
                        literals.iter().map(|literal| literal.put(heap, &mut own)).collect();
                    let inner = heap.conjunction(&inner);
                    goals.push(heap.compound(atom!("not"), &[inner]));
                }
            }
            goals.extend(last(heap, &mut vars));
            Clause::join(heap, &goals)
        });
        Clause::of(clause.term()).expect("its goals are callable")
    }

    fn examples(&mut self, path: &[PathCondition]) -> ProofResult<Vec<u32>> {
        let (clause, coverer) = (self.clause(path, |_, _| None), &mut self.fitter.coverer);
        coverer.prover().check_interrupt()?;
        let all = BitSet::range(0..coverer.examples().len());
        Ok(coverer.cover(&clause, &all)?.members().map(|at| at as u32).collect())
    }

    /// Drops conditions while that does not raise the estimated error (Quinlan 1993), and gives it.
    fn prune(&mut self, path: &mut Vec<PathCondition>) -> ProofResult<f64> {
        let examples = self.examples(path)?;
        let class = NodeStatistics::of(&examples, self.labels, |_| 1.0).class;
        let mut least = self.estimate(&examples, class);
        loop {
            let mut best = None;
            for at in 0..path.len() {
                if self.binds_for_later(path, at) {
                    continue;
                }
                let shorter = [&path[..at], &path[at + 1..]].concat();
                let examples = self.examples(&shorter)?;
                let error = self.estimate(&examples, class);
                if error <= least {
                    (least, best) = (error, Some(shorter));
                }
            }
            let Some(shorter) = best else { return Ok(least) };
            *path = shorter;
        }
    }

    /// Whether a condition is the first to have a variable that a later one uses.
    fn binds_for_later(&self, path: &[PathCondition], at: usize) -> bool {
        let vars =
            |path: &[PathCondition]| query(path).iter().flat_map(|it| it.vars()).collect_vec();
        let (earlier, later) = (vars(&path[..at]), vars(&path[at + 1..]));
        let is_new = |var: &u32| !self.tree.target.is_in_head(*var) && !earlier.contains(var);
        vars(&path[at..=at]).into_iter().filter(is_new).any(|var| later.contains(&var))
    }

    /// An upper estimate of the share of examples that are not of a class, or of their deviation.
    fn estimate(&self, examples: &[u32], class: usize) -> f64 {
        let (summary, confidence) =
            (NodeStatistics::of(examples, self.labels, |_| 1.0), self.settings.tree.confidence);
        match (&summary.squares[..], ChiSquared::new(summary.weight - 1.0)) {
            ([], _) => error_rate(
                examples.len() - summary.values[class] as usize,
                examples.len(),
                confidence,
            ),
            ([squares, ..], Ok(spread)) => (squares / spread.inverse_cdf(confidence / 2.0)).sqrt(),
            _ => f64::INFINITY,
        }
    }

    /// A path's estimated error and its rule. There is none if no model can be fitted to it.
    fn fitted(
        &mut self,
        mut path: Vec<PathCondition>,
        kind: TreeType,
    ) -> ProofResult<Option<(f64, Clause)>> {
        let is_pruned = self.settings.tree.prune_tree
            && matches!(kind, TreeType::Classification | TreeType::Regression);
        let error = if is_pruned { self.prune(&mut path)? } else { 0.0 };
        let examples = self.examples(&path)?;
        let clause = match kind {
            TreeType::Model => self
                .fitter
                .fit(&query(&path), &examples)?
                .map(|(model, _)| self.clause(&path, |heap, vars| Some(model.put(heap, vars)))),
            _ => Some(self.rule(&path, &NodeStatistics::of(&examples, self.labels, |_| 1.0), kind)),
        };
        Ok(clause.map(|clause| (error, clause)))
    }

    fn rule(&self, path: &[PathCondition], summary: &NodeStatistics, kind: TreeType) -> Clause {
        let classes = &self.tree.classes;
        self.clause(path, |heap, vars| {
            let predicted = vars[&(self.tree.target.predicted[0] as u32)];
            let distribution = match kind {
                TreeType::Regression => {
                    let spread = (summary.squares[0] / summary.weight).sqrt();
                    heap.compound(atom!("normal"), &[summary.values[0], spread].map(Cell::float))
                }
                TreeType::ClassProbability => {
                    let mut order: Vec<usize> = (0..classes.len()).rev().collect();
                    order.sort_by(|&a, &b| summary.values[b].total_cmp(&summary.values[a]));
                    let mut pair = |class: usize| {
                        let share =
                            (summary.values[class] + 1.0) / (summary.weight + classes.len() as f64);
                        let sides = [Cell::float(share), heap.value(classes[class])];
                        heap.compound(Atom::MINUS, &sides)
                    };
                    let pairs: Vec<Cell> = order.into_iter().map(&mut pair).collect();
                    heap.list(&pairs)
                }
                _ => {
                    let class = heap.value(classes[summary.class]);
                    return Some(heap.compound(Atom::EQUALS, &[predicted, class]));
                }
            };
            Some(heap.compound(atom!("random"), &[predicted, distribution]))
        })
    }
}
