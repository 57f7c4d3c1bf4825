//! Positives that were memorised only because the bound on depth kept a rule from proving them.

use crate::cover::{DEFAULT_DEPTH, ProofResult, Prover};
use crate::model::{ProofContext, Rule, Theory};
use crate::task::Task;

/// The facts that are looked into, how often the bound is doubled, and the budget of one proof.
const MOST_FACTS: usize = 20;
const MOST_DOUBLINGS: usize = 6;
const MOST_INFERENCES: usize = 100_000;

/// Names the bound, and one that lets the theory's rules prove what it has memorised.
pub fn too_deep(task: &Task, theory: &Theory) -> Option<String> {
    let rules = &theory.rules;
    let first = rules.iter().position(|rule| !rule.clause.body().is_empty())?;
    let facts = (first..rules.len()).filter(|&at| super::advice::is_fact(&rules[at].clause));
    let mut facts: Vec<usize> = facts.take(MOST_FACTS).collect();
    let proving = (!facts.is_empty()).then(|| ProofContext::new(task));
    proving.filter(|it| it.is_recursive() && !it.is_impure() && task.settings.rules.updateback)?;
    let (given, mut found) = (task.settings.depth.unwrap_or(DEFAULT_DEPTH as usize), None);
    let mut deeper = task.fork();
    deeper.settings.inferences = task.settings.inferences.min(MOST_INFERENCES);
    for depth in (1..=MOST_DOUBLINGS).map(|times| given.saturating_mul(1 << times)) {
        deeper.settings.depth = Some(depth);
        let search = |prover| proved(prover, rules, &facts);
        let Ok(proved) = ProofContext::new(&deeper).search(&deeper.background, search) else {
            break;
        };
        found = proved.first().map(|&fact| (fact, depth)).or(found);
        facts.retain(|fact| !proved.contains(fact));
    }
    let (fact, depth) = found?;
    let example = task.brief(rules[fact].clause.to_stored().term());
    Some(format!(
        "{example} is memorised because its proof by the rules was cut short at depth={given}; \
         --set depth={depth} lifts that bound"
    ))
}

/// Those of the facts that a rule before them covers, when it is tried as the search tried it.
fn proved(mut prover: Prover, rules: &[Rule], facts: &[usize]) -> ProofResult<Vec<usize>> {
    let mut proved = Vec::new();
    for (at, Rule { clause, .. }) in rules.iter().enumerate() {
        if clause.body().iter().any(|literal| prover.is_recursive(literal.template)) {
            for &fact in facts.iter().filter(|&&fact| fact > at) {
                let literals = Vec::from_iter(&clause.literals);
                let example = rules[fact].clause.to_stored();
                proved.extend(prover.covers(&literals, &example)?.then_some(fact));
            }
        }
        prover.assume_clause(clause)?;
    }
    Ok(proved)
}
