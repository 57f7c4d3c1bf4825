//! Following a join, and saying where it leads nowhere.

use foldhash::HashMap;

use super::schema::ColumnSet;
use super::table::{Links, Table};
use super::{Error, Result, names, numbers};

/// What is left of an identifier once a spreadsheet has taken it for a number.
pub fn unpadded(text: &str) -> Option<&str> {
    numbers::is_digits(text).then(|| text.trim_start_matches('0'))
}

/// Each child's parent. It is an error if rows miss their parents only by leading zeros.
pub fn links(
    tables: &[Table],
    child: &ColumnSet,
    parent: &ColumnSet,
    notes: &mut Vec<String>,
) -> Result<Links> {
    let (from, to) = (&tables[child.table], &tables[parent.table]);
    let [source, key] = [from.label(&child.columns), to.label(&parent.columns)];
    let links = (from.links(&child.columns, to, &parent.columns))
        .map_err(|error| Error(format!("{error}, so {source} cannot refer to it")))?;
    let is_known =
        |&row: &usize| !from.columns[child.columns[0]].text(row).is_some_and(numbers::is_unknown);
    let mut orphans = from.orphans(&child.columns, &links).filter(is_known).peekable();
    let Some(&first) = orphans.peek() else {
        drop(orphans);
        return Ok(links);
    };
    for (&own, &theirs) in child.columns.iter().zip(&parent.columns) {
        let keys = &to.columns[theirs];
        let known: HashMap<&str, &str> =
            keys.distinct().filter_map(|it| Some((unpadded(it)?, it))).collect();
        let texts = from.columns[own].distinct().enumerate();
        let mut unmatched = texts.filter(|(_, text)| !keys.texts.contains(*text));
        if let Some((code, near)) =
            unmatched.find_map(|(code, text)| Some((code, known.get(unpadded(text)?)?)))
        {
            let what = format!(
                "is not in {key}, which has {near:?}; write both with the same leading zeros"
            );
            return Err(from.fault(own, code, &what));
        }
    }
    if to.is_partial && links.iter().any(Option::is_some) {
        drop(orphans);
        return Ok(links);
    }
    let text = names::quoted(from.columns[child.columns[0]].text(first).unwrap_or_default());
    notes.push(format!(
        "in {} row(s), {source} is not in {key}, so they join nothing; the first is {text} ({})",
        orphans.count(),
        from.place(first)
    ));
    Ok(links)
}
