//! The user's predicates that steer a search: `prune/1`, `cost/3`, constraints, `redundant/2`
//! and `prove/2`.

use std::ops::ControlFlow;

use foldhash::HashMap;

use super::{ClauseScore, Hypothesis};
use crate::atom;
use crate::cover::{Clause, Literal, ProofError, ProofResult, Prover};
use crate::engine::arith::Number;
use crate::engine::{Machine, Program, clause_parts};
use crate::model::ProofContext;
use crate::task::{Settings, refusal};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term};

/// As machine state, an `Option` of it is what `example_saturated/1` and `bottom/1` give.
#[derive(Clone)]
pub struct SaturatedSeed {
    /// The seed.
    pub example: Stored,
    /// Its bottom clause, if one was built.
    pub bottom: Option<Clause>,
}

/// Which hooks a task defines.
#[derive(Clone)]
pub struct UserHooks {
    pub prunes: bool,
    constraints: Vec<Atom>,
    /// Whether `cost/3` looks at the clause, and whether at the counts.
    cost_reads: (bool, bool),
    /// Whether a hook can call `hypothesis/3`.
    shows_hypothesis: bool,
    /// Whether anything that a search calls can ask for the seed or its bottom clause.
    pub shows_seed: bool,
    /// Costs by counts, when nothing else can matter.
    costs: HashMap<[usize; 3], ClauseScore>,
}

/// Whether any clause of a predicate does anything with one of its arguments.
fn reads_argument(program: &Program, predicate: Functor, position: usize) -> bool {
    program.clauses(predicate).iter().any(|clause| {
        let arg = clause_parts(clause.term()).0.args().nth(position).and_then(Term::as_var);
        arg.is_none() || clause.term().subterms().filter(|term| term.as_var() == arg).count() > 1
    })
}

impl UserHooks {
    pub fn new(program: &Program, settings: &Settings, impure: bool) -> UserHooks {
        let [prune, cost, constraints @ ..] = ProofContext::hooks();
        let defined = |hook: &Functor| program.clause_count(*hook) > 0;
        let calls = |hook: Functor, name: Atom, arity: usize| {
            let calls = |clause: &Stored| {
                let reach = program.reach(clause_parts(clause.term()).1);
                reach.unknown_calls || reach.predicates.contains(&Functor::new(name, arity))
            };
            program.clauses(hook).iter().any(calls)
        };
        let asks = |hook| impure || calls(hook, atom!("hypothesis"), 3);
        let asks_for_seed =
            |hook| calls(hook, atom!("bottom"), 1) || calls(hook, atom!("example_saturated"), 1);
        let chosen = ProofContext::chosen_hooks(settings).map(|(hook, _)| hook);
        let shows_seed =
            impure || ProofContext::hooks().into_iter().chain(chosen).any(asks_for_seed);
        UserHooks {
            prunes: defined(&prune),
            constraints: constraints.into_iter().filter(defined).map(|hook| hook.name).collect(),
            cost_reads: (
                reads_argument(program, cost, 0) || asks(cost) || asks_for_seed(cost),
                reads_argument(program, cost, 1) && !settings.rules.lazy_on_cost,
            ),
            shows_hypothesis: asks(prune) || asks(cost),
            shows_seed,
            costs: HashMap::default(),
        }
    }

    /// Whether `cost/3` ignores the counts, so that no example need be proved.
    pub fn cost_ignores_counts(&self) -> bool {
        !self.cost_reads.1
    }

    pub fn has_constraints(&self) -> bool {
        !self.constraints.is_empty()
    }

    /// Tells the hooks of a new seed, if they can ask.
    pub fn show_seed(&self, prover: &mut Prover, example: &Stored, bottom: Option<&Clause>) {
        if self.shows_seed {
            let saturated = SaturatedSeed { example: example.clone(), bottom: bottom.cloned() };
            *prover.machine.state() = Some(saturated);
        }
    }

    pub fn is_pruned(&self, prover: &mut Prover, literals: &[&Literal]) -> ProofResult<bool> {
        let prune = |heap: &mut Heap| {
            let clause = put_clause(heap, literals);
            (heap.compound(atom!("prune"), &[clause]), Cell::NIL)
        };
        Ok(ask(prover, self.shows_hypothesis.then_some(literals), prune)?.is_some())
    }

    pub fn breaks_constraint(
        &self,
        prover: &mut Prover,
        literals: &[&Literal],
    ) -> ProofResult<bool> {
        for &constraint in &self.constraints {
            if ask(prover, Some(literals), |_| (constraint.into(), Cell::NIL))?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The score for these counts, if it is known and holds for any clause.
    #[inline]
    pub fn known_score(&self, counts: [usize; 3]) -> Option<ClauseScore> {
        self.costs.get(&counts).copied()
    }

    /// Minus the cost. A clause for which `cost/3` fails is the worst there is.
    pub fn score(
        &mut self,
        prover: &mut Prover,
        literals: &[&Literal],
        counts: [usize; 3],
    ) -> ProofResult<ClauseScore> {
        let cost = |heap: &mut Heap| {
            let clause = put_clause(heap, literals);
            let (counts, cost) = (counts.map(|count| heap.int(count as i64)), heap.var());
            let counts = heap.list(&counts);
            (heap.compound(atom!("cost"), &[clause, counts, cost]), cost)
        };
        let score = match ask(prover, self.shows_hypothesis.then_some(literals), cost)? {
            Some(cost) => negated(&mut prover.machine, cost)?,
            None => ClauseScore { value: f64::NEG_INFINITY, is_integer: false },
        };
        if !self.cost_reads.0 {
            self.costs.insert(counts, score);
        }
        Ok(score)
    }
}

/// Whether `redundant/2` holds of the last literal: in their clause, or else in the bottom clause.
pub fn is_redundant(
    prover: &mut Prover,
    literals: &[&Literal],
    in_bottom: bool,
) -> ProofResult<bool> {
    if prover.machine.program().clause_count(Functor::new(atom!("redundant"), 2)) == 0 {
        return Ok(false);
    }
    let redundant = |heap: &mut Heap| {
        let goals = Clause::put_goals(heap, literals.iter().copied());
        let clause = if in_bottom { atom!("bottom").into() } else { Clause::join(heap, &goals) };
        (heap.compound(atom!("redundant"), &[clause, goals[goals.len() - 1]]), Cell::NIL)
    };
    Ok(ask(prover, None, redundant)?.is_some())
}

/// Whether `prove/2` holds of a clause and an example.
pub fn is_proved(
    prover: &mut Prover,
    literals: &[&Literal],
    example: &Stored,
) -> ProofResult<bool> {
    let prove = |heap: &mut Heap| {
        let goals = Clause::put_goals(heap, literals.iter().copied());
        let body = heap.conjunction(&goals[1..]);
        let args = [heap.compound(Atom::NECK, &[goals[0], body]), heap.put(example)];
        (heap.compound(atom!("prove"), &args), Cell::NIL)
    };
    Ok(ask(prover, None, prove)?.is_some())
}

fn put_clause(heap: &mut Heap, literals: &[&Literal]) -> Cell {
    let goals = Clause::put_goals(heap, literals.iter().copied());
    Clause::join(heap, &goals)
}

/// Proves the goal that `build` makes, and gives the term that it returns beside it.
fn ask(
    prover: &mut Prover,
    hypothesis: Option<&[&Literal]>,
    build: impl FnOnce(&mut Heap) -> (Cell, Cell),
) -> ProofResult<Option<Stored>> {
    if let Some(literals) = hypothesis {
        let clause = Clause { literals: literals.iter().copied().cloned().collect() };
        *prover.machine.state::<Option<Hypothesis>>() = Some(Hypothesis { clause, label: None });
    }
    prover.scope(|prover| {
        let (goal, result) = build(prover.machine.heap_mut());
        prover.ask(goal, |machine| Stored::new(machine.term(result)))
    })
}

/// Asks for the next answer to a goal, or for no more.
pub fn continue_if(is_wanted: bool) -> ControlFlow<()> {
    if is_wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

fn negated(machine: &mut Machine, cost: Stored) -> ProofResult<ClauseScore> {
    let number = machine.scope(|machine| {
        let cost = machine.heap_mut().put(&cost);
        machine.evaluate(cost)
    });
    let score = number.ok().and_then(|number| {
        Some(ClauseScore {
            value: -number.to_float().ok()?,
            is_integer: !matches!(number, Number::Float(_)),
        })
    });
    score
        .filter(|score| !score.value.is_nan())
        .ok_or_else(|| misuse(machine, Functor::new(atom!("cost"), 3), "a number", cost))
}

/// The fault of a hook that has given `result` in place of what is `wanted`.
pub fn misuse(machine: &Machine, hook: Functor, wanted: &str, result: Stored) -> Box<ProofError> {
    let place = machine
        .program()
        .location(hook)
        .map(|at| format!(" (defined at {at})"))
        .unwrap_or_default();
    Box::new(ProofError {
        goal: result,
        stop: refusal(format!("{hook}{place} must give {wanted}, but gave")),
    })
}
