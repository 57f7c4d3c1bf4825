//! A builtin's list of options, such as `[folds(5), hold_out(drug), force]`.

use itertools::Itertools;

use crate::builtins::brief;
use crate::engine::{Machine, Stop};
use crate::options::{DeclaredOption, Occurs, OptionSet};
use crate::syntax::{self, WriteOptions};
use crate::task::refusal;
use crate::term::{Atom, Term};

/// Stores each listed option in the set that declares it.
pub(super) fn read(
    m: &Machine,
    listed: &[Term<'_>],
    sets: &mut [&mut dyn OptionSet],
) -> Result<(), Stop> {
    let all = sets.iter().map(|set| set.declared()).collect_vec();
    let mut given = Vec::<&DeclaredOption>::new();
    for &option in listed {
        let name = option.functor().ok_or_else(|| Stop::expected("callable", option))?.name;
        let (name, shown) = (name.as_str().replace('_', "-"), brief(m.program(), option));
        let find = |at: usize| Some((at, all[at].iter().find(|it| it.name == name)?));
        let Some((at, declared)) = (0..all.len()).find_map(find) else {
            let names = all.iter().copied().flatten().map(spelt).join(", ");
            let fault = format!(
                "{shown} stands for --{name}, which is no option here: expected one of {names}"
            );
            return Err(refusal(fault));
        };
        if let Some(other) = given.iter().find(|other| conflict(declared, other)) {
            return Err(refusal(format!("{shown} cannot be used with {}", spelt(other))));
        }
        given.push(declared);
        let stored = values(m, declared, option).and_then(|values| {
            values.iter().try_for_each(|value| sets[at].store(declared.name, value))
        });
        stored.map_err(|why| refusal(format!("{shown} is no valid --{name}: {why}")))?;
    }
    Ok(())
}

fn spelt(option: &DeclaredOption) -> String {
    option.name.replace('-', "_")
}

fn conflict(a: &DeclaredOption, b: &DeclaredOption) -> bool {
    let is_repeat = a.name == b.name && a.occurs != Occurs::Repeated;
    is_repeat || a.excludes.contains(&b.name) || b.excludes.contains(&a.name)
}

/// The text of each value in an option.
fn values(m: &Machine, declared: &DeclaredOption, option: Term<'_>) -> Result<Vec<String>, String> {
    match (declared.value, &option.args().collect_vec()[..]) {
        (None, []) => Ok(vec![String::new()]),
        (None, _) => Err("it takes no value".into()),
        (Some(name), &[value]) => {
            let several = value.as_list().filter(|_| name.ends_with("..."));
            Ok(several.unwrap_or(vec![value]).into_iter().map(|it| text(m, it)).collect())
        }
        (Some(name), _) => Err(format!("expected {}({name})", spelt(declared))),
    }
}

/// A value as it would be typed: a list has commas between its items, and no brackets.
fn text(m: &Machine, value: Term<'_>) -> String {
    match (value.matching::<2>(Atom::EQUALS), value.as_list()) {
        (Some(sides), _) => sides.map(|side| text(m, side)).join("="),
        (_, Some(items)) => items.into_iter().map(|item| text(m, item)).join(","),
        _ => syntax::write(value, m.program().ops(), &WriteOptions::plain()),
    }
}
