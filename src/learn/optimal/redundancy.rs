//! Parts that a simpler one can stand in for, in every rule without recursion.
//!
//! Both tests read a part's proofs on the examples themselves, so they assume nothing of the
//! background on other inputs.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use smallvec::SmallVec;

use super::body::{self, Goal, MOST_ARGS, PredicateId, without};
use super::cost::members;
use super::interpreter::Outcome;
use super::language::{Head, TypeId};
use super::relations::{UNBOUND, ValueId};
use super::search::{HeadExamples, Search};
use crate::cover::Bits;
use crate::cover::bits::ones;

/// A test gives up on an example whose proofs take more calls than this.
const MOST_CALLS: u64 = 5000;

#[derive(Clone, Default)]
pub struct Redundancy {
    /// Whether some literal can hold with a value in two of its places.
    is_repeated: HashMap<(TypeId, ValueId), bool>,
}

impl Redundancy {
    /// Whether a goal holds in every proof of the others on the negatives, and so excludes none.
    pub fn is_implied(
        goals: &[Goal],
        at: usize,
        cover: &Bits,
        head: &Head,
        examples: &HeadExamples,
        search: &mut Search<'_, '_>,
    ) -> bool {
        let (goal, rest, language) = (goals[at], without(goals, at), &search.language);
        let binds_output =
            goal.var_set() & !language.inputs(goal) & head.vars() & !head.inputs != 0;
        if goal.var_set() & !body::var_set(&rest) != 0
            || !language.restrictions.allow_shorter()
            // The rest may be able to bind its inputs only from an output of the head.
            || (binds_output || head.inputs != head.vars()) && !language.run_from(&rest, head.inputs).1
        {
            return false;
        }
        let (plan, objective) = (search.ordered(head, &rest, head.vars()), search.objective);
        members(objective.split(cover).1.iter().copied()).all(|negative| {
            let args = &examples.args[objective.first_negative() + negative];
            let outcome =
                search.interpreter.each_proof(&plan, args, MOST_CALLS, &mut |it, bindings| {
                    !it.test(goal, bindings)
                });
            matches!(outcome, Outcome::Failed(_))
        })
    }

    /// Whether two variables are equal in every proof on the positives, so that one would do.
    pub fn has_equal_variables(
        &mut self,
        plan: &[Goal],
        cover: &Bits,
        head: &Head,
        examples: &HeadExamples,
        callable: &[PredicateId],
        search: &mut Search<'_, '_>,
    ) -> bool {
        let (language, objective) = (&search.language, search.objective);
        if !language.restrictions.are_local() {
            return false;
        }
        let (types, mut vars) = (language.variables(head, plan).types, body::var_set(plan));
        // A ban may tell a head's variable from the others.
        vars = if language.restrictions.have_bans() {
            vars & !head.vars()
        } else {
            vars | head.vars() & head.required
        };
        let own = ones((vars & !head.vars()).into());
        let pairs = own.flat_map(|b| ones((vars & body::first(b)).into()).map(move |a| (a, b)));
        let mut pairs: SmallVec<[_; 16]> = pairs.filter(|&(a, b)| types[a] == types[b]).collect();
        let mut values = HashSet::default();
        let are_equal = !pairs.is_empty()
            && members(objective.split(cover).0.iter().copied()).all(|positive| {
                let outcome = search.interpreter.each_proof(
                    plan,
                    &examples.args[positive],
                    MOST_CALLS,
                    &mut |_, bindings| {
                        pairs.retain(|&mut (a, b)| bindings[a] == bindings[b]);
                        values.extend(pairs.iter().map(|&(_, b)| (b, bindings[b])));
                        pairs.is_empty()
                    },
                );
                matches!(outcome, Outcome::Failed(_))
            });
        // Popper's rules cannot say `p(X,X)`, so there they need both variables.
        are_equal
            && (!search.language.is_popper
                || pairs.iter().any(|&(_, var)| {
                    !values.iter().filter(|it| it.0 == var).map(|it| it.1).sorted().any(|value| {
                        *self
                            .is_repeated
                            .entry((types[var], value))
                            .or_insert_with(|| is_repeated(types[var], value, callable, search))
                    })
                }))
    }
}

/// Whether some literal may hold with a value in two places of its type.
fn is_repeated(
    kind: TypeId,
    value: ValueId,
    callable: &[PredicateId],
    search: &mut Search<'_, '_>,
) -> bool {
    callable.iter().any(|&id| {
        let predicate = &search.language.predicates[id];
        let is_facts = search.interpreter.relations.facts(id).is_some();
        predicate.types.iter().positions(|&it| it == kind).array_combinations().any(|[a, b]| {
            let mut args = [UNBOUND; MOST_ARGS];
            (args[a], args[b]) = (value, value);
            let goal = Goal::new(id, 0..predicate.arity());
            !is_facts && predicate.arity() > 2
                || search.interpreter.holds(&[goal], &args) != Some(false)
        })
    })
}
