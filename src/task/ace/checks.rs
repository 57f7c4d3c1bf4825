//! Warnings about examples that can be learnt from, but are unlikely to be what was meant.

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexSet;

use super::examples::{key, report_each};
use super::models::Models;
use super::{find_all, warn};
use crate::atom;
use crate::builtins::brief;
use crate::cover::Clause;
use crate::engine::{Machine, Stop};
use crate::syntax::Location;
use crate::task::Declarations;
use crate::task::language::{Notation, Target};
use crate::task::settings::TildeMode;
use crate::term::{Atom, Stored, Value, View};

/// More fractions than this among the classes are measurements.
const FEW_FRACTIONS: usize = 5;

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
pub fn repeats(m: &mut Machine, examples: &[Stored], target: &Target) {
    let (models, program) = (m.state::<Models>().names.clone(), m.program());
    let messages = if target.notation == Notation::Models {
        let mut seen = HashSet::default();
        let repeats = models.iter().filter(|(name, _)| !seen.insert(name));
        let text = |name: &Stored| {
            format!("an earlier model is named {} too", brief(program, name.term()))
        };
        repeats.map(|(name, location)| (Some(*location), text(name))).collect()
    } else {
        let mut seen = HashSet::default();
        let repeats = examples.iter().filter(|example| !seen.insert(key(example, target)));
        let text = |it: &Stored| {
            format!(
                "{} has the key of an earlier example, and both count",
                brief(program, it.term())
            )
        };
        repeats.map(|example| (None, text(example))).collect()
    };
    report_each(m, messages, warn);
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
    let fractions = found.iter().filter(|class| matches!(class.term().view(), View::Float(_)));
    let hint = (fractions.count() > FEW_FRACTIONS).then(|| {
        format!(
            "{} numbers are each a class; to predict a number, add tilde_mode(regression)",
            found.len()
        )
    });
    let messages = unused.chain(unlisted).chain(hint).map(|message| (listed_at, message)).collect();
    report_each(m, messages, warn);
}
