//! Warnings about examples that can be learnt from, but are unlikely to be what was meant.

use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::examples::{MOST_NAMED, key, report_each};
use super::models::Interpretations;
use super::{find_all, warn};
use crate::atom;
use crate::builtins::{brief, collect_diagnostics, read_terms};
use crate::cover::Clause;
use crate::engine::{Machine, Stop};
use crate::syntax::Location;
use crate::task::declare::notice;
use crate::task::identifiers::are_measurements;
use crate::task::language::{HeadNotation, Target};
use crate::task::settings::TildeMode;
use crate::task::{Declarations, Finding, Flaw};
use crate::term::{Atom, Stored, Value};

/// The examples that satisfy the root. Says which do not.
pub fn rooted(
    m: &mut Machine,
    examples: Vec<Stored>,
    target: &Target,
) -> Result<Vec<Stored>, Stop> {
    let satisfies = |m: &mut Machine, example: &Stored| {
        let heap = m.heap_mut();
        let literals = [&target.head].into_iter().chain(target.root.iter().map(Arc::as_ref));
        let (mut goals, example) = (Clause::put_goals(heap, literals), heap.put(example));
        goals[0] = heap.compound(Atom::new("="), &[goals[0], example]);
        let goal = heap.conjunction(&goals);
        let goal = heap.compound(atom!("once"), &[goal]);
        find_all(m, None, example, goal).map(|found| !found.is_empty())
    };
    let (mut kept, mut messages) = (Vec::new(), Vec::new());
    for example in examples {
        if target.root.is_empty() || m.scope(|m| satisfies(m, &example))? {
            kept.push(example);
        } else {
            let name = brief(m.program(), example.term());
            messages.push((None, format!("{name} does not satisfy the root, so it is left out")));
        }
    }
    report_each(m, messages, warn);
    Ok(kept)
}

/// Says which examples have the key or the name of an earlier one.
pub fn repeats(m: &mut Machine, examples: &[Stored], target: &Target, file: &Path) {
    // Each repeat's position, and that of the first with its key or name.
    fn pairs<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<[usize; 2]> {
        let mut first = HashMap::default();
        let pairs = keys.enumerate().map(|(at, key)| [at, *first.entry(key).or_insert(at)]);
        pairs.filter(|[at, first]| at != first).collect()
    }
    let models = m.state::<Interpretations>().names.clone();
    let is_models = target.notation == HeadNotation::Models;
    let repeats = match is_models {
        true => pairs(models.iter().map(|(name, _)| name)),
        false => pairs(examples.iter().map(|example| key(example, target))),
    };
    let named = &repeats[..repeats.len().min(MOST_NAMED)];
    let read = if is_models || named.is_empty() { Vec::new() } else { facts_of(m, file, target) };
    for &[at, first] in named {
        let mut finding = if is_models {
            let (name, location) = (brief(m.program(), models[at].0.term()), Some(models[at].1));
            let message = format!("an earlier model is named {name} too");
            Finding::warning(Flaw::RepeatedExample, location, message)
                .fixed_by("rename or remove one")
        } else {
            let location = read.get(at).filter(|it| it.0 == examples[at]).map(|it| it.1);
            let location = location.or(m.program().location(target.head.template.predicate));
            let [text, earlier] = [at, first].map(|at| brief(m.program(), examples[at].term()));
            let (flaw, how) = match examples[at] == examples[first] {
                true => (Flaw::RepeatedExample, "and both count".into()),
                false => (Flaw::BothClasses, format!("{earlier}, but another class")),
            };
            let message = format!("{text} has the key of an earlier example, {how}");
            let is_error = flaw == Flaw::BothClasses;
            Finding { is_error, ..Finding::warning(flaw, location, message).fixed_by("remove one") }
        };
        if named.last() == Some(&[at, first]) && repeats.len() > named.len() {
            finding.message += &format!(" (and {} more like it)", repeats.len() - named.len());
        }
        notice(m, finding);
    }
}

/// The target's facts in a file, with their places, which a table does not keep.
fn facts_of(m: &mut Machine, file: &Path, target: &Target) -> Vec<(Stored, Location)> {
    let mut facts = Vec::new();
    // Whatever is wrong with the file was said when it was loaded.
    _ = collect_diagnostics(m, |m| {
        read_terms(m, file, |term, location| {
            if term.functor() == Some(target.head.template.predicate) {
                facts.push((Stored::new(term), location));
            }
        })
    });
    facts
}

/// Says which classes are not as `classes` lists them.
pub fn classes(m: &mut Machine, examples: &[Stored], target: &Target, listed_at: Option<Location>) {
    let settings = &m.state::<Declarations>().settings;
    let listed = settings.classes.clone();
    let (&[place], TildeMode::Classify) = (&target.predicted[..], settings.tilde_mode) else {
        return;
    };
    let class = |example: &Stored| Value::of(example.term().args().nth(place)?);
    let found: IndexSet<Value> = examples.iter().filter_map(class).collect();
    let name = |class: &Value| brief(m.program(), class.term());
    let unused = listed.iter().filter(|class| !found.contains(*class));
    let unused = unused.map(|class| format!("no example has the class {}", name(class)));
    let unlisted = found.iter().filter(|class| !listed.is_empty() && !listed.contains(class));
    let unlisted = unlisted
        .map(|it| format!("some examples have the class {}, which is not listed", name(it)));
    let hint = are_measurements(&found).then(|| {
        format!(
            "{} numbers are each a class; to predict a number, add tilde_mode(regression)",
            found.len()
        )
    });
    let messages = unused.chain(unlisted).chain(hint).map(|message| (listed_at, message)).collect();
    report_each(m, messages, warn);
}
