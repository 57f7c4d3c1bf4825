//! The examples of an Aleph task: repeats, contradictions, and those that no head mode fits.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};

use super::declarations::{is_label, nearest};
use super::{Finding, Findings, Flaw, seen_from};
use crate::builtins::{brief, indicator};
use crate::learn::{Algorithm, tree};
use crate::model::{Error, Labels, ProofContext, Theory};
use crate::task::identifiers::{are_measurements, is_identifier};
use crate::task::settings::{Evalfn, Refine, Search};
use crate::task::{Mode, PlaceRole, Sign, Task};
use crate::term::{Atom, Functor, Stored, Term, Value};

/// Examples of the `explained` predicates are known to fit no head mode.
pub fn check(task: &Task, learner: &dyn Algorithm, explained: &[Functor], findings: &mut Findings) {
    let (examples, program) = (&task.examples, task.background.program());
    let heads = task.example_modes();
    let mut first = HashMap::<_, (Sign, usize)>::with_capacity(
        examples.positives.len() + examples.negatives.len(),
    );
    for sign in [Sign::Positive, Sign::Negative] {
        for (at, example) in examples.signed(sign).iter().enumerate() {
            let (location, text) = (examples.location(sign, at), || brief(program, example.term()));
            let seen = |(sign, at)| seen_from(location, examples.location(sign, at));
            match first.entry(example) {
                Entry::Occupied(earlier) if earlier.get().0 == sign => {
                    findings.add_with(Flaw::RepeatedExample, || {
                        let there = seen(*earlier.get());
                        let message =
                            format!("{} repeats the example{there}, so it counts twice", text());
                        Finding::warning(Flaw::RepeatedExample, location, message)
                            .fixed_by("remove one")
                    });
                }
                Entry::Occupied(earlier) => findings.add_with(Flaw::BothClasses, || {
                    let (text, there) = (text(), seen(*earlier.get()));
                    let message =
                        format!("{text} is both a negative example and a positive one{there}");
                    let finding = Finding::error(Flaw::BothClasses, location, message);
                    let fix = "remove the wrong one, or raise the setting noise";
                    Finding { is_error: task.settings.rules.noise == 0, ..finding }.fixed_by(fix)
                }),
                Entry::Vacant(entry) => _ = entry.insert((sign, at)),
            }
            // Those of a positive have become constants.
            let is_variable = |arg: Term<'_>| {
                arg.as_var().is_some() || arg.matching::<1>(Atom::NUMBERED_VAR).is_some()
            };
            if let Some(place) = example.term().args().position(is_variable) {
                findings.add_with(Flaw::VariableInExample, || {
                    let message = format!("argument {} of this example is a variable", place + 1);
                    Finding::warning(Flaw::VariableInExample, location, message)
                        .fixed_by("if it is a name, quote it or begin it with a small letter")
                });
            }
            let predicate = example.term().functor().expect("an example is callable");
            if task.settings.rules.refine != Refine::User
                && !heads.iter().any(|mode| mode.fits(example.term()))
                && !explained.contains(&predicate)
            {
                findings.add_with(Flaw::NoHeadMode, || {
                    let kind = if sign == Sign::Positive { "positive" } else { "negative" };
                    let message = format!(
                        "no head mode fits the {kind} example {}, so no rule can cover it",
                        text()
                    );
                    let fix = head_fix(task, example.term(), predicate);
                    Finding::error(Flaw::NoHeadMode, location, message).fixed_by(fix)
                });
            }
        }
    }
    for head in &heads {
        match task.is_labelled() || task.settings.tree_type.is_some() {
            true => classes(task, head, findings),
            false => head_constants(task, head, findings),
        }
    }
    missing(task, learner, &heads, findings);
    numbers_as_classes(task, learner, findings);
}

/// The negatives that the background proves by itself, so that no theory can be right.
pub fn proved_negatives(task: &Task, findings: &mut Findings) -> Result<(), Error> {
    let (examples, program) = (&task.examples, task.background.program());
    if task.example_predicates().iter().all(|&it| program.clause_count(it) == 0) {
        return Ok(());
    }
    let covered = match Theory::default().assess(task, examples, &mut ProofContext::new(task)) {
        // Such a rule may need the theory to end, or to be defined.
        Err(Error::Task(_)) => return Ok(()),
        assessment => assessment?.covered,
    };
    for at in covered.members().filter_map(|at| at.checked_sub(examples.positives.len())) {
        findings.add_with(Flaw::BothClasses, || {
            let example = brief(program, examples.negatives[at].term());
            let message = format!("{example} is a negative example, but the background proves it");
            Finding::warning(Flaw::BothClasses, examples.location(Sign::Negative, at), message)
                .fixed_by("remove the example, or the clause that proves it")
        });
    }
    Ok(())
}

fn numbers_as_classes(task: &Task, learner: &dyn Algorithm, findings: &mut Findings) {
    let has_labels = task.examples.negatives.is_empty() || task.settings.dependent.is_some();
    if has_labels
        && !learner.covers_positives()
        && let Ok(Labels::Classes { names, .. }) = tree::dataset(task).map(|data| data.labels)
        && are_measurements(&names)
    {
        let setting =
            if learner.is(&tree::aleph::AlephTree::UNADVISED) { "tree_type" } else { "tilde_mode" };
        let message = format!("{} numbers are each a class", names.len());
        let fix = format!("to predict a number, set {setting} to regression");
        findings.warn(Flaw::NumbersAsClasses, None, message, fix);
    }
}

fn head_fix(task: &Task, example: Term<'_>, predicate: Functor) -> String {
    let (program, modes) = (task.background.program(), &task.bias.head_modes);
    if let Some(inner) = example.args().next().filter(|it| it.as_compound().is_some())
        && is_label(predicate)
    {
        return format!("write {} alone, since its file gives its sign", brief(program, inner));
    }
    if let Some(mode) = modes.iter().find(|mode| mode.predicate() == predicate) {
        return format!("give it the form {}, or add a modeh", brief(program, mode.pattern.term()));
    }
    match nearest(predicate, modes.iter().map(|mode| mode.predicate())) {
        Some(meant) => format!("did you mean {}?", indicator(program, meant)),
        None => format!("add a modeh for {}", indicator(program, predicate)),
    }
}

/// Examples that hold their classes, and differ in nothing else.
fn classes(task: &Task, head: &Mode, findings: &mut Findings) {
    let (examples, answers) = (&task.examples, head.answers(&task.settings));
    let (mut first, program) = (HashMap::new(), task.background.program());
    for (at, example) in examples.positives.iter().enumerate() {
        let Some(mut key) = head.values_in(example.term()) else { continue };
        answers.iter().for_each(|&place| key[place] = Value::NIL);
        let earlier = *first.entry(key).or_insert(at);
        if examples.positives[earlier] != *example {
            findings.add_with(Flaw::BothClasses, || {
                let [here, there] = [at, earlier].map(|at| examples.location(Sign::Positive, at));
                let [text, other] =
                    [at, earlier].map(|at| brief(program, examples.positives[at].term()));
                let message = format!("{text} contradicts {other}{}", seen_from(here, there));
                Finding::warning(Flaw::BothClasses, here, message).fixed_by("remove the wrong one")
            });
        }
    }
}

fn head_constants(task: &Task, head: &Mode, findings: &mut Findings) {
    let program = task.background.program();
    for (place, _) in head.marked(PlaceRole::Constant) {
        let value = |atom: &Stored| Value::of(head.template.match_places(atom.term())?[place]);
        if is_identifier(&Vec::from_iter(task.examples.positives.iter().filter_map(value))) {
            let message = format!(
                "the constant in place {} of {} is an identifier, so each rule covers one example",
                place + 1,
                brief(program, head.pattern.term()),
            );
            let location = task.bias.location(head);
            findings.warn(Flaw::IdentifierConstant, location, message, "write + in place of #");
        }
    }
}

fn missing(task: &Task, learner: &dyn Algorithm, heads: &[&Mode], findings: &mut Findings) {
    let (examples, settings) = (&task.examples, &task.settings);
    let denies = |it: &Functor| it.arity == 0 && it.name.as_str().ends_with("false");
    if settings.rules.search == Search::Constraints || task.bias.determinations.keys().any(denies) {
        return;
    }
    if examples.positives.is_empty() {
        let finding = Finding::error(Flaw::NoPositives, None, "there are no positive examples");
        return findings.add(finding.fixed_by("list them as facts in the task's .f file"));
    }
    let has_answer = heads.iter().any(|head| !head.answers(settings).is_empty());
    let needs_none = match learner {
        _ if task.is_labelled() => true,
        _ if learner.saturates() => {
            matches!(settings.rules.evalfn, Evalfn::PosOnly | Evalfn::User)
                || settings.rules.search == Search::AssociationRules
        }
        _ => has_answer && !learner.covers_positives(),
    };
    if examples.negatives.is_empty() && !needs_none {
        let message = "there are no negative examples, so nothing counts against a rule that covers everything";
        let fix = "list some in the task's .n file, or use one of these:\n  \
                   --set evalfn=posonly       to learn rules from positives alone\n  \
                   --negatives closed-world   if whatever is not a positive is false\n  \
                   --negatives one-answer     if each input has one answer";
        let location = heads.first().and_then(|it| task.bias.location(it));
        findings.warn(Flaw::NoNegatives, location, message.into(), fix);
    }
}
