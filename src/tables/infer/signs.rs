//! Which of a target's values are the positive class.

use itertools::Itertools;

use crate::tables::schema::ColumnKind;
use crate::tables::table::{Table, cleaned};
use crate::tables::{Categories, Error, Result, facts, names};

/// The words for the class that rules describe, in lower case.
const POSITIVE: [&str; 9] = ["yes", "true", "1", "pos", "positive", "y", "t", "ja", "oui"];
/// A negative class of more values than this is called `other`.
const MOST_NAMED: usize = 4;

/// The classes that a list names. A name may itself hold commas, so the longest is taken first.
fn listed(classes: &Categories, list: &str) -> Option<Vec<String>> {
    let (name, mut found, mut rest) = (classes.namer(), Vec::new(), list);
    while !rest.is_empty() {
        let mut ends = [rest.len()].into_iter().chain(rest.rmatch_indices(',').map(|it| it.0));
        let class = |end| {
            Some((name(cleaned(&rest[..end])), end)).filter(|it| classes.names().contains(&&*it.0))
        };
        let (class, end) = ends.find_map(class)?;
        found.push(class);
        rest = rest.get(end + 1..).unwrap_or("");
    }
    Some(found).filter(|it| !it.is_empty())
}

/// Several classes as one, whose spellings they all are.
fn merged(parts: Vec<&Vec<String>>, most_named: usize, all: &Categories) -> Vec<String> {
    let mut name = match parts[..] {
        [only] => return only.clone(),
        _ if parts.len() > most_named => "other".into(),
        _ => parts.iter().map(|spellings| &spellings[0]).join(" or "),
    };
    while all.0.iter().flatten().contains(&name) {
        name += " values";
    }
    [name].into_iter().chain(parts.into_iter().flatten().cloned()).collect()
}

/// The target's kind with the two classes that `--positive` makes of it, and the positive one's name.
pub fn split(kind: &ColumnKind, list: &str) -> Result<(ColumnKind, String)> {
    let fault = |what: &str| Error(format!("--positive {list}: the target {what}"));
    let ColumnKind::Category(classes) = kind else { return Err(fault("does not have classes")) };
    let Some(wanted) = listed(classes, list) else {
        let known = classes.names().take(20).map(names::quoted).collect_vec();
        let (last, others) = known.split_last().expect("a target has classes");
        let last = if known.len() < classes.0.len() { "others" } else { last };
        return Err(fault(&format!("has the classes {} and {last}", others.join(", "))));
    };
    let (positive, negative): (Vec<_>, Vec<_>) =
        classes.0.iter().partition(|it| wanted.contains(&it[0]));
    if negative.is_empty() {
        return Err(fault("has no other class, so there is nothing to learn"));
    }
    let [positive, negative] =
        [merged(positive, usize::MAX, classes), merged(negative, MOST_NAMED, classes)];
    let name = positive[0].clone();
    Ok((
        ColumnKind::Category(Categories([positive, negative].into_iter().sorted().collect())),
        name,
    ))
}

/// Of a target's two classes, the positive one and the other.
pub fn of(
    table: &Table,
    at: usize,
    kind: &ColumnKind,
    wanted: Option<String>,
) -> Option<[String; 2]> {
    let ColumnKind::Category(classes) = kind else { return None };
    let (mut signs, labels) =
        (classes.names().collect_array::<2>()?, facts::cells(table, at, kind));
    signs.sort_by_cached_key(|&name| {
        let class = Some(facts::constant(name));
        let size = labels.iter().filter(|&&it| it == class).count();
        (wanted.as_deref() != Some(name), !POSITIVE.contains(&&*name.to_lowercase()), size)
    });
    Some(signs.map(String::from))
}
