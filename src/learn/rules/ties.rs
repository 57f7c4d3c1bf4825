//! The clauses that scored as well as those of the theory, and lost only by coming later.

use super::loops::{SearchGoal, SearchJob};
use super::replay::{PastSearch, SearchReplayer};
use crate::cover::ProofResult;
use crate::cover::matcher::subsumes;
use crate::learn::{ClauseLabel, Hypothesis, TiedClauses};
use crate::term::Stored;

/// Tied clauses are refined too, which the first search did not do, so it takes more nodes.
const MORE_NODES: usize = 4;
/// The most ties of one rule.
const MOST_TIES: usize = 100;

/// The ties of the rule that each search found.
pub fn ties(
    replayer: &mut SearchReplayer<'_, '_>,
    searches: &[PastSearch],
) -> ProofResult<Vec<TiedClauses>> {
    let given = replayer.problem.settings;
    let settings = given.with(|it| it.nodes = given.rules.nodes.saturating_mul(MORE_NODES));
    let mut ties = Vec::new();
    for (past, label) in searches.iter().filter_map(|past| Some((past, past.label?))) {
        let to_beat = Some(ClauseLabel { score: label.score.next_down(), ..ClauseLabel::WORST });
        let job = SearchJob { to_beat, aim: SearchGoal::AllWinners, ..past.job.clone() };
        let noted = replayer.search(&job, past.rules, &settings)?.noted;
        let mut tied: Vec<Hypothesis> = noted.into_iter().map(|it| it.hypothesis).collect();
        tied.retain(|it| it.label.is_some_and(|it| it.score == label.score));
        tied.sort_by_key(|it| it.clause.literals.len());
        let interrupt = replayer.task.background.interrupt();
        let (mut listed, mut others) =
            (vec![replayer.rules[past.rules].clause.to_stored()], Vec::new());
        for other in tied {
            let clause = other.clause.to_stored();
            let is_variation =
                |known: &Stored| subsumes(known.term(), clause.term(), interrupt).unwrap_or(true);
            if others.len() < MOST_TIES && !listed.iter().any(is_variation) {
                listed.push(clause);
                others.push(other);
            }
        }
        ties.extend((!others.is_empty()).then_some(TiedClauses { rule: past.rules, others }));
    }
    Ok(ties)
}
