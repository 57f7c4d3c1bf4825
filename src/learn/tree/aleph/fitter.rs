//! The models in the leaves of a model tree, which the user's predicates fit by lazy evaluation.

use std::sync::Arc;

use itertools::Itertools;

use crate::cover::node::number;
use crate::cover::{Arg, BitSet, Coverer, Literal, ProofResult, Prover};
use crate::learn::refine::{Enumerator, Policy};
use crate::learn::{LazyEvaluator, LiteralInterner, PooledClause, PooledLiteral, RuleProblem};
use crate::task::language::{Target, TypedVar};
use crate::task::settings::Evalfn;
use crate::task::{Mode, PlaceRole, Task};
use crate::term::{Stored, Term, Value};

/// Fits models to sets of a task's positives.
pub struct LeafModelFitter<'p> {
    problem: &'p RuleProblem<'p>,
    target: Arc<Target>,
    /// On the positives.
    pub coverer: Coverer,
}

impl<'p> LeafModelFitter<'p> {
    /// A fitter of models that give the target's predicted argument.
    pub fn new(
        problem: &'p RuleProblem<'p>,
        task: &Task,
        prover: Prover,
        target: &Arc<Target>,
    ) -> Self {
        let coverer = Coverer::new(prover, task.examples.all(), task.settings.cache_bytes());
        LeafModelFitter { problem, target: target.clone(), coverer }
    }

    /// The variables of the head and of a query that a model may take, with their types.
    fn typed(&self, query: &[Arc<Literal>]) -> Vec<TypedVar> {
        let modes =
            self.problem.bodies.get(&self.target.head.template.predicate).into_iter().flatten();
        let calls =
            modes.cartesian_product(query).filter(|(mode, it)| mode.template == it.template);
        let outputs = calls.flat_map(|(mode, literal)| {
            let typed = |(at, kind): (usize, _)| {
                Some(TypedVar { number: literal.args[at].var()?, kind: Some(kind) })
            };
            mode.marked(PlaceRole::Output).filter_map(typed)
        });
        self.target.variables.iter().copied().chain(outputs).unique().collect()
    }

    /// The model with the least error on some examples that satisfy a query, and that error.
    pub fn fit(
        &mut self,
        query: &[Arc<Literal>],
        examples: &[u32],
    ) -> ProofResult<Option<(Literal, f64)>> {
        let (problem, pool, variables) =
            (self.problem, LiteralInterner::default(), self.typed(query));
        let literals = [&self.target.head].into_iter().chain(query.iter().map(Arc::as_ref));
        let clause: PooledClause =
            literals.map(|literal| pool.add(PooledLiteral::bare(literal.clone()))).collect();
        let (mut within, mut best) = (BitSet::empty(problem.examples), None::<(Literal, f64)>);
        examples.iter().for_each(|&at| within.insert(at as usize));
        let is_model = |mode: &&Mode| problem.bias.traits.models.contains(&mode.predicate());
        // A model's output is the argument that is predicted.
        let label = [TypedVar { number: self.target.predicted[0] as u32, kind: None }];
        let usable =
            |role| if role == PlaceRole::Input { &variables[..] } else { &label }.iter().copied();
        for Mode { template, places, .. } in problem.bias.lazy_modes().filter(is_model) {
            let ways = Enumerator::new(Policy::FOIL, places, 0..places.len(), usable);
            let open = Arg::Const(Value::NIL);
            for args in ways.map(|way| way.iter().map(|it| it.arg().unwrap_or(open)).collect()) {
                let literal = Literal { template: *template, args };
                let next = pool.add(PooledLiteral { awaits: true, ..PooledLiteral::bare(literal) });
                let (coverer, within) = (&mut self.coverer, within.clone());
                for model in LazyEvaluator::default()
                    .evaluate(problem, coverer, &pool, &clause, next, within)?
                {
                    let clause = [&pool.literals(&clause)[..], &[&pool[model].literal]].concat();
                    let error = self.error(&clause, examples)?;
                    if error < best.as_ref().map_or(f64::INFINITY, |best| best.1) {
                        best = Some((pool[model].literal.clone(), error));
                    }
                }
            }
        }
        Ok(best)
    }

    /// The mean squared error of a clause's first predictions or, by accuracy, the share that are wrong.
    fn error(&mut self, clause: &[&Literal], examples: &[u32]) -> ProofResult<f64> {
        let (template, place, mut sum) = (self.target.head.template, self.target.predicted[0], 0.0);
        let label = |atom: Term<'_>| Value::of(template.match_places(atom)?[place]);
        for example in examples.iter().map(|&at| &self.problem.positives[at as usize]) {
            let blinded = Stored::build(|heap| {
                let places = template.match_places(example.term()).unwrap_or_default();
                let mut places: Vec<_> = places.into_iter().map(|term| heap.copy(term)).collect();
                places[place] = heap.var();
                template.fill(heap, &places)
            });
            let mut predicted = None;
            self.coverer.prover().each_proof(clause, [&blinded], |machine, goals| {
                predicted = label(machine.term(goals[0]));
                true
            })?;
            let actual = label(example.term());
            sum += match (predicted.and_then(number), actual.and_then(number)) {
                _ if self.problem.settings.rules.evalfn == Evalfn::Accuracy => {
                    f64::from(predicted != actual)
                }
                (Some(predicted), Some(actual)) => (predicted - actual).powi(2),
                _ => return Ok(f64::INFINITY),
            };
        }
        Ok(sum / examples.len() as f64)
    }
}
