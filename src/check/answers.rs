//! Modes that give no answer, raise an error, or give answers that no rule can use.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::mode_answers::{CheckResult, ModeAnswers};
use super::{Finding, Findings, Flaw, counted};
use crate::builtins::{brief, describe};
use crate::cover::ProofError;
use crate::learn::rules::survey::{ModeBehaviour, ModeSurvey};
use crate::learn::values_of;
use crate::task::{Mode, Place, PlaceRole};
use crate::term::Value;

/// Where not every example could be tried, this many must have been.
const FEWEST_TRIED: usize = 100;
/// The calls that are made again, to count their answers.
const RECOUNTED: usize = 20;

/// The values of each type, which are gathered when a mode first never succeeds.
type ValuesByType = OnceCell<HashMap<Value, HashSet<Value>>>;

pub fn check(evidence: &ModeAnswers<'_>, findings: &mut Findings) -> CheckResult {
    let is_thorough = evidence.survey.tried >= evidence.examples.min(FEWEST_TRIED);
    oversized(evidence).into_iter().for_each(|it| findings.add(it));
    let members = ValuesByType::new();
    for modes in evidence.declarations() {
        let (first, is_aleph) = (modes[0], evidence.with_rmodes.is_none());
        if findings.blames(evidence.location(first)) {
            continue;
        }
        if let Some(fault) = modes.iter().find_map(|seen| seen.fault.as_ref()) {
            // An untyped rmode is run on values that a tree might never give it.
            is_aleph.then(|| findings.add(raised(evidence, first, fault)));
        } else if modes.iter().any(|seen| seen.has_succeeded) {
            if is_aleph {
                idle(evidence, first).into_iter().for_each(|it| findings.add(it));
                cut_off(evidence, first)?.into_iter().for_each(|it| findings.add(it));
            }
        } else if is_thorough
            && !is_learnt(evidence, first)
            && !lacks_input(evidence, first)
            && modes.iter().any(|seen| seen.is_called)
        {
            findings.add(never_succeeds(evidence, first, &members)?);
        }
    }
    Ok(())
}

/// Rmodes make no bottom clause for a tree, so theirs may be as large as they like.
fn oversized(evidence: &ModeAnswers<'_>) -> Option<Finding> {
    let ModeSurvey { oversized, modes, .. } = &evidence.survey;
    let (example, mode) = oversized.as_ref().filter(|_| evidence.with_rmodes.is_none())?;
    let message = format!(
        "{} makes the bottom clause of {} so large that it was not checked, and rules will be \
         slow to learn or refused",
        evidence.subject(&modes[*mode]),
        evidence.task.brief(example.term()),
    );
    let finding = Finding::warning(Flaw::LargeBottom, evidence.location(&modes[*mode]), message);
    Some(finding.fixed_by("give a recall to the modes with many answers, or lower the setting i"))
}

/// Whether a mode calls a target, whose clauses are still to come.
fn is_learnt(evidence: &ModeAnswers<'_>, seen: &ModeBehaviour) -> bool {
    let (program, targets) = (evidence.task.background.program(), evidence.task.targets());
    program.reach_of(seen.mode.template.predicate).predicates.iter().any(|it| targets.contains(it))
}

/// Whether a mode takes a type that another would have output, had it not gone wrong.
fn lacks_input(evidence: &ModeAnswers<'_>, seen: &ModeBehaviour) -> bool {
    let faulty = evidence.survey.modes.iter().filter(|it| it.fault.is_some());
    let mut missed = faulty.flat_map(|it| it.mode.marked(PlaceRole::Output));
    missed.any(|(_, kind)| seen.mode.marked(PlaceRole::Input).any(|input| input.1 == kind))
}

fn raised(evidence: &ModeAnswers<'_>, seen: &ModeBehaviour, fault: &ProofError) -> Finding {
    let (machine, location) = (&evidence.task.background, evidence.location(seen));
    let goal = brief(machine.program(), fault.goal.term());
    let subject = evidence.subject(seen);
    if fault.is_endless() {
        let message = format!("{subject} calls {goal}, which does not end");
        let fix = "give the mode a recall, table the predicate, or raise the setting inferences";
        return Finding::warning(Flaw::RaisesError, location, message).fixed_by(fix);
    }
    let message = format!(
        "{subject} calls {goal}, which raises an error: {}",
        describe(machine, &fault.stop)
    );
    Finding::error(Flaw::RaisesError, location, message)
        .fixed_by("check the mode's signs and types against the predicate")
}

fn never_succeeds(
    evidence: &ModeAnswers<'_>,
    seen: &ModeBehaviour,
    members: &ValuesByType,
) -> CheckResult<Finding> {
    let (tried, all) = (evidence.survey.tried, evidence.examples);
    let examples =
        if tried < all { format!("{tried} examples tried") } else { counted(all, "example") };
    let message = format!("{} never succeeds on the {examples}", evidence.subject(seen));
    let finding = Finding::warning(Flaw::NeverSucceeds, evidence.location(seen), message);
    let (mode, program) = (&seen.mode, evidence.task.background.program());
    let mut kinds = evidence.task.bias.modes().flat_map(Mode::typed);
    let unsigned = kinds.find(|&(_, kind)| mode.places.contains(&Place::Fixed(kind)));
    if let Some((_, kind)) = unsigned.filter(|_| evidence.with_rmodes.is_none()) {
        let fix = format!(
            "{} has no sign, so it is a constant: write +, - or # before it",
            evidence.text(kind)
        );
        return Ok(Finding { is_error: true, ..finding }.fixed_by(fix));
    }
    if mode.recall == Some(0) {
        return Ok(finding.fixed_by("its recall is 0: write 1 or *"));
    }
    let predicate = mode.template.predicate;
    if program.is_user_defined(predicate) && program.clause_count(predicate) == 0 {
        return Ok(finding.fixed_by("its predicate has no clauses: load them, or remove the mode"));
    }
    let is_listed = mode.template.is_flat() && program.is_user_defined(predicate);
    let fix = if is_listed { mismatch(evidence, mode, members)? } else { None };
    Ok(match fix {
        Some((fix, is_error)) => Finding { is_error, ..finding }.fixed_by(fix),
        None if evidence.with_rmodes.is_some() => {
            finding.fixed_by("check its types and constants, or remove it")
        }
        None => {
            finding.fixed_by("check its types and constants, raise the setting i, or remove it")
        }
    })
}

/// An input whose values are not of its type, and whether they are clearly of another.
fn mismatch(
    evidence: &ModeAnswers<'_>,
    mode: &Mode,
    members: &ValuesByType,
) -> CheckResult<Option<(String, bool)>> {
    let held = values_of(&mut evidence.prover.borrow_mut(), mode.template.predicate)?;
    let members = members.get_or_init(|| members_of(evidence));
    let name = |kind| evidence.text(kind);
    let hidden = usize::from(crate::task::ace::models::written(mode.template.predicate).is_some());
    for (place, kind) in mode.marked(PlaceRole::Input).filter(|&(place, _)| place >= hidden) {
        let shared_at = |at: usize, values: &HashSet<Value>| {
            held[at].iter().filter(|it| values.contains(it)).count()
        };
        let shared = |values: &HashSet<Value>| shared_at(place, values);
        let (Some(&example), Some(own)) = (held[place].first(), members.get(&kind)) else {
            continue;
        };
        if shared(own) > 0 {
            continue;
        }
        let lead = format!(
            "its argument {} holds values such as {}",
            place + 1 - hidden,
            evidence.text(example)
        );
        let is_swapped = |&at: &usize| {
            mode.places[at].kind() != Some(kind) && 2 * shared_at(at, own) > own.len()
        };
        if let Some(at) = (hidden..held.len()).find(is_swapped) {
            let (at, name) = (at + 1 - hidden, name(kind));
            let fix = format!("{lead}, and argument {at} holds those of type {name}: swap them");
            return Ok(Some((fix, true)));
        }
        let others = members.iter().map(|(&other, values)| (shared(values), other));
        if let Some((_, other)) = others
            .max_by_key(|&(shared, other)| (shared, other.term()))
            .filter(|&(shared, _)| shared > 0)
        {
            let fix = format!("{lead}, whose type is {}, not {}", name(other), name(kind));
            return Ok(Some((fix, true)));
        }
        let bare =
            |value: &Value| evidence.text(*value).to_lowercase().replace(['\'', '"', ' '], "");
        let spellings: HashMap<String, Value> = own.iter().map(|it| (bare(it), *it)).collect();
        if let Some(pair) =
            held[place].iter().find_map(|it| Some([*it, *spellings.get(&bare(it))?]))
        {
            let ([held, own], name) = (pair.map(|it| evidence.text(it)), name(kind));
            let fix = format!("it holds {held} where the type {name} has {own}: spell them alike");
            return Ok(Some((fix, false)));
        }
    }
    Ok(None)
}

/// The values that heads and outputs have given each type.
fn members_of(evidence: &ModeAnswers<'_>) -> HashMap<Value, HashSet<Value>> {
    let heads =
        evidence.heads.values().map(|(mode, values)| (*mode, PlaceRole::Input, &values[..]));
    let bodies = evidence.survey.modes.iter();
    let bodies =
        bodies.flat_map(|seen| seen.answers().map(|(_, it)| (&seen.mode, PlaceRole::Output, it)));
    let mut members = HashMap::<Value, HashSet<Value>>::default();
    for (mode, role, values) in heads.chain(bodies) {
        mode.marked(role)
            .for_each(|(at, kind)| _ = members.entry(kind).or_default().insert(values[at]));
    }
    members
}

/// A mode that tests nothing: it always succeeds, and no other has the types that it outputs.
fn idle(evidence: &ModeAnswers<'_>, seen: &ModeBehaviour) -> Option<Finding> {
    let mode = &seen.mode;
    let (_, kind) = mode.marked(PlaceRole::Output).next()?;
    let is_alone = |(_, kind): (usize, Value)| {
        let places = evidence.task.bias.modes().flat_map(Mode::typed);
        places.filter(|it| it.1 == kind).count() == 1
    };
    // Two literals of a mode with a choice of inputs can share an output, which is a test.
    let is_idle = !seen.has_failed
        && !seen.has_choice
        && !mode.has(PlaceRole::Constant)
        && mode.marked(PlaceRole::Output).all(is_alone);
    is_idle.then(|| {
        let (subject, name) = (evidence.subject(seen), evidence.text(kind));
        let message =
            format!("{subject} always succeeds, and nothing takes its output, so it tests nothing");
        let fix = format!("write #{name} to test for a constant, or add a mode that takes +{name}");
        Finding::warning(Flaw::UnusedOutput, evidence.location(seen), message).fixed_by(fix)
    })
}

/// A mode with a recall of 1 that has more answers on most calls.
fn cut_off(evidence: &ModeAnswers<'_>, seen: &ModeBehaviour) -> CheckResult<Option<Finding>> {
    let mode = &seen.mode;
    // It matters for a literal that leads to other things, which further literals describe.
    let is_described = |(_, kind): (usize, Value)| {
        let takes = |mode: &Mode| mode.marked(PlaceRole::Input).any(|it| it.1 == kind);
        !takes(mode) && evidence.survey.modes.iter().any(|it| takes(&it.mode))
    };
    if mode.recall != Some(1)
        || !mode.template.is_flat()
        || !mode.marked(PlaceRole::Output).any(is_described)
    {
        return Ok(None);
    }
    let inputs = |(_, values): (usize, &[Value])| {
        let given = |(place, &value): (&Place, &Value)| place.is_given().then_some(value);
        mode.places.iter().zip(values).map(given).collect_vec()
    };
    let (mut calls, mut several) = (0, 0);
    for places in seen.answers().map(inputs).unique().take(RECOUNTED) {
        (calls, several) =
            (calls + 1, several + usize::from(evidence.count_answers(mode, &places, 2)? > 1));
    }
    Ok((2 * several > calls).then(|| {
        let subject = evidence.subject(seen);
        let message = format!("{subject} has a recall of 1, but most of its calls have several answers, and only the first is seen");
        Finding::warning(Flaw::LowRecall, evidence.location(seen), message).fixed_by("write * for the recall")
    }))
}
