//! Constants that are identifiers, with which a rule can only memorise examples.

use foldhash::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::mode_answers::{CheckResult, ModeAnswers};
use super::{Findings, Flaw};
use crate::learn::rules::survey::ModeBehaviour;
use crate::task::identifiers::seldom_repeat;
use crate::task::{Place, PlaceRole};
use crate::term::Value;

/// The constants that are tried on other examples, to see if they are thresholds.
const TRIED: usize = 20;

/// Gives the modes that have such a constant.
pub fn check<'e>(
    evidence: &'e ModeAnswers<'_>,
    findings: &mut Findings,
) -> CheckResult<Vec<&'e ModeBehaviour>> {
    let mut found = Vec::new();
    for modes in evidence.declarations() {
        let first = modes[0];
        // An rmode with a generator has become a mode for each constant.
        let is_constant = |place: &Place| match place {
            Place::Marked(role, _) => *role == PlaceRole::Constant,
            Place::Fixed(_) => modes.len() > 1,
            Place::Free => false,
        };
        for place in first.mode.places.iter().positions(is_constant) {
            let answers = modes.iter().flat_map(|seen| seen.answers());
            let owned: IndexSet<(Vec<Value>, Value)> = answers
                .map(|(example, values)| (entity(evidence, example), values[place]))
                .collect();
            let values: Vec<Value> = owned.iter().map(|it| it.1).collect();
            if !seldom_repeat(&values) || is_threshold(evidence, first, place)? {
                continue;
            }
            let message = format!(
                "the constant of {} is an identifier: {} values such as {} were seen, most in one \
                 example only, so rules will memorise examples",
                evidence.subject(first),
                values.iter().unique().count(),
                evidence.text(values[0]),
            );
            let fix = "write - in place of #, or remove the declaration";
            findings.warn(Flaw::IdentifierConstant, evidence.location(first), message, fix);
            found.extend(&modes);
            break;
        }
    }
    Ok(found)
}

/// What an example is about. A positive shares that with the negatives of other answers.
fn entity(evidence: &ModeAnswers<'_>, example: usize) -> Vec<Value> {
    let (mode, values) = &evidence.heads[&example];
    mode.marked(PlaceRole::Input).map(|(place, _)| values[place]).collect()
}

/// Whether a constant also holds of inputs that gave another, as a bound on a number does.
fn is_threshold(
    evidence: &ModeAnswers<'_>,
    seen: &ModeBehaviour,
    place: usize,
) -> CheckResult<bool> {
    let inputs = |values: &[Value]| {
        let given = |(kind, &value): (&Place, &Value)| {
            matches!(kind, Place::Marked(PlaceRole::Input, _)).then_some(value)
        };
        seen.mode.places.iter().zip(values).map(given).collect_vec()
    };
    let answered: HashSet<_> = seen.answers().map(|(_, it)| (inputs(it), it[place])).collect();
    let some = seen.answers().map(|it| it.1).unique_by(|it| it[place]).take(TRIED).collect_vec();
    for (one, other) in some.iter().cartesian_product(&some) {
        let mut places = inputs(one);
        if !answered.contains(&(places.clone(), other[place])) {
            places[place] = Some(other[place]);
            if evidence.count_answers(&seen.mode, &places, 1)? > 0 {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
