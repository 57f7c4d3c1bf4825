//! The clauses that scored as well as those of the theory, and lost only by coming later.

use super::loops::Job;
use super::retrial::{Retrial, Turn};
use super::{Hypothesis, Label};
use crate::cover::{Clause, Fault};
use crate::task::Settings;

/// Tied clauses are refined too, which the first search did not do, so it takes more nodes.
const MORE_NODES: usize = 4;

/// The clauses that tie with one rule.
#[derive(Clone, Debug)]
pub struct Tie {
    /// The rule's position in the theory.
    pub rule: usize,
    /// The others, in the order found. None merely adds literals to the rule or to another.
    pub others: Vec<Hypothesis>,
}

/// The ties of the rule that each turn found.
pub fn ties(retrial: &mut Retrial<'_, '_>, turns: &[Turn]) -> Result<Vec<Tie>, Box<Fault>> {
    let given = retrial.problem.settings;
    let settings = Settings { nodes: given.nodes.saturating_mul(MORE_NODES), ..given.clone() };
    let mut ties = Vec::new();
    for (turn, label) in turns.iter().filter_map(|turn| Some((turn, turn.label?))) {
        let to_beat = Some(Label { score: label.score.next_down(), ..Label::WORST });
        let job = Job { to_beat, lists_winners: true, ..turn.job.clone() };
        let noted = retrial.search(&job, turn.rules, &settings)?.noted;
        let mut tied: Vec<Hypothesis> = noted.into_iter().map(|it| it.hypothesis).collect();
        tied.retain(|it| it.label.is_some_and(|it| it.score == label.score));
        tied.sort_by_key(|it| it.clause.literals.len());
        let (chosen, mut others) = (&retrial.rules[turn.rules].clause, Vec::<Hypothesis>::new());
        for other in tied {
            let extends = |shorter: &Clause| extends(&other.clause, shorter);
            if !extends(chosen) && !others.iter().any(|it| extends(&it.clause)) {
                others.push(other);
            }
        }
        ties.extend((!others.is_empty()).then_some(Tie { rule: turn.rules, others }));
    }
    Ok(ties)
}

/// Whether a clause has all the literals of another from the same search.
fn extends(clause: &Clause, other: &Clause) -> bool {
    other.literals.iter().all(|literal| clause.literals.contains(literal))
}
