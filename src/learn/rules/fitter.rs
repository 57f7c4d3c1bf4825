//! The models in the leaves of a model tree, which the user's predicates fit by lazy evaluation.

use std::sync::Arc;

use itertools::Itertools;

use super::language::{Form, Place};
use super::problem::Problem;
use super::refine::{Draft, Lazy, Pool, Step};
use crate::cover::node::number;
use crate::cover::{Arg, Coverer, Fault, Literal, Prover, bits};
use crate::task::language::{Target, Typed};
use crate::task::settings::Evalfn;
use crate::task::{Role, Task};
use crate::term::{Stored, Term, Value};

/// Fits models to sets of a task's positives.
pub struct Fitter<'p> {
    problem: &'p Problem<'p>,
    target: Arc<Target>,
    /// On the positives.
    pub coverer: Coverer,
}

impl<'p> Fitter<'p> {
    /// A fitter of models that give the target's predicted argument.
    pub fn new(
        problem: &'p Problem<'p>,
        task: &Task,
        prover: Prover,
        target: &Arc<Target>,
    ) -> Self {
        let coverer = Coverer::new(prover, task.examples.all(), task.settings.cache_bytes());
        Fitter { problem, target: target.clone(), coverer }
    }

    /// The variables of the head and of a query that a model may take, with their types.
    fn typed(&self, query: &[Arc<Literal>]) -> Vec<Typed> {
        let language = &self.problem.language;
        let forms = language.bodies.get(&self.target.head.template.predicate).into_iter().flatten();
        let outputs = forms
            .cartesian_product(query)
            .filter(|(form, literal)| form.template == literal.template);
        let outputs = outputs.flat_map(|(form, literal)| {
            let typed = |(place, kind): (usize, usize)| {
                Some((literal.args[place].var()?, Some(language.types[kind])))
            };
            form.marked(Role::Output).filter_map(typed)
        });
        self.target.variables.iter().copied().chain(outputs).unique().collect()
    }

    /// The model with the least error on some examples that satisfy a query, and that error.
    pub fn fit(
        &mut self,
        query: &[Arc<Literal>],
        examples: &[u32],
    ) -> Result<Option<(Literal, f64)>, Box<Fault>> {
        let (problem, pool, variables) = (self.problem, Pool::default(), self.typed(query));
        let literals = [&self.target.head].into_iter().chain(query.iter().map(Arc::as_ref));
        let draft: Draft = literals.map(|literal| pool.add(Step::bare(literal.clone()))).collect();
        let (mut within, mut best) = (bits::empty(problem.examples), None::<(Literal, f64)>);
        examples.iter().for_each(|&at| bits::insert(&mut within, at as usize));
        let is_model = |form: &&Form| problem.bias.traits.models.contains(&form.template.predicate);
        for form in problem.language.lazy.iter().filter(is_model) {
            for args in form
                .places
                .iter()
                .map(|&place| self.choices(place, &variables))
                .multi_cartesian_product()
            {
                let literal = Literal { template: form.template, args: args.into() };
                let next = pool.add(Step { awaits: true, ..Step::bare(literal) });
                let setup = (problem, &mut self.coverer);
                for model in
                    Lazy::default().evaluate(setup, &pool, (&draft, next), within.clone())?
                {
                    let clause = [&pool.literals(&draft)[..], &[&pool[model].literal]].concat();
                    let error = self.error(&clause, examples)?;
                    if error < best.as_ref().map_or(f64::INFINITY, |best| best.1) {
                        best = Some((pool[model].literal.clone(), error));
                    }
                }
            }
        }
        Ok(best)
    }

    /// What may fill a place of a model's mode. Its output is the argument that is predicted.
    fn choices(&self, place: Place, variables: &[Typed]) -> Vec<Arg> {
        match place {
            Place::Marked(Role::Input, kind) => {
                let fits = variables
                    .iter()
                    .filter(|(_, its)| *its == Some(self.problem.language.types[kind]));
                fits.map(|&(var, _)| Arg::Var(var)).collect()
            }
            Place::Marked(Role::Output, _) | Place::Free => {
                vec![Arg::Var(self.target.predicted[0] as u32)]
            }
            Place::Marked(Role::Constant, _) => vec![Arg::Const(Value::NIL)],
            Place::Fixed(value) => vec![Arg::Const(value)],
        }
    }

    /// The mean squared error of a clause's first predictions or, by accuracy, the share that are wrong.
    fn error(&mut self, clause: &[&Literal], examples: &[u32]) -> Result<f64, Box<Fault>> {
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
                _ if self.problem.settings.evalfn == Evalfn::Accuracy => {
                    f64::from(predicted != actual)
                }
                (Some(predicted), Some(actual)) => (predicted - actual).powi(2),
                _ => return Ok(f64::INFINITY),
            };
        }
        Ok(sum / examples.len() as f64)
    }
}
