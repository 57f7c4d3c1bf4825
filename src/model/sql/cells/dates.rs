//! Dates, as `tables::dates::parse` reads them.

use chrono::Month;

use super::{SqlCellCheck, chain, characters, is_unknown, list};
use crate::tables::dates::{PIVOT, SEPARATORS};
use crate::tables::{DateOrder, ValueFormat};

const DIGITS: &str = "'0123456789'";

fn int(x: &str) -> String {
    format!("CAST({x} AS INTEGER)")
}

/// A text without the number or the word that it starts with.
fn rest(x: &str) -> String {
    format!("ltrim({x}, iif({x} GLOB '[0-9]*', {DIGITS}, {}))", characters('a'..='z'))
}

/// From a text `a` in lower case, the text from each part on: `b`, `c` and `r` in the order in
/// which they are written, and `y`, `m`, `d`, `h`, `i` and `s` from the year down to the second.
fn parts(format: ValueFormat<DateOrder>) -> Vec<String> {
    let after = |x| format!("ltrim({}, {})", rest(x), characters(SEPARATORS));
    let order = format.word().map_or("NULL".into(), |word| format!("'{word}'"));
    vec![
        format!("{} AS b", after("a")),
        format!("{} AS c", after("b")),
        format!(
            "{} AS r, CASE WHEN a GLOB '[0-9][0-9][0-9][0-9]*' THEN 'ymd' \
             WHEN a GLOB '[a-z]*' THEN 'mdy' WHEN b GLOB '[a-z]*' THEN 'dmy' ELSE {order} END AS o",
            after("c")
        ),
        format!(
            "iif(o = 'ymd', a, c) AS y, iif(o = 'mdy', a, b) AS m, \
             CASE o WHEN 'dmy' THEN a WHEN 'mdy' THEN b WHEN 'ymd' THEN c END AS d, \
             ltrim(r, 't') AS h, substr(ltrim(ltrim(r, 't'), {DIGITS}), 2) AS i"
        ),
        format!("ltrim(i, {DIGITS}) AS s"),
    ]
}

/// The year, the month, the day, the hour, the minute and the second, from the [`parts`].
fn numbers() -> [String; 6] {
    let [y, m, d, h, i, s] = ["y", "m", "d", "h", "i", "substr(s, 2)"].map(int);
    [
        format!(
            "({y} + CASE WHEN y GLOB '[0-9][0-9][0-9]*' THEN 0 WHEN {y} < {PIVOT} THEN 2000 ELSE 1900 END)"
        ),
        format!(
            "iif(m GLOB '[0-9]*', {m}, (instr('janfebmaraprmayjunjulaugsepoctnovdec', substr(m, 1, 3)) + 2) / 3)"
        ),
        d,
        format!("iif(h GLOB '*[ap]m', {h} % 12 + 12 * (h GLOB '*pm'), {h})"),
        i,
        format!("iif(s GLOB ':*', {s}, 0)"),
    ]
}

fn of_parts() -> String {
    let [y, m, d, h, i, s] = numbers();
    format!(
        "({y} * 1e10\n        + {m} * 1e8\n        + {d} * 1e6 + {h} * 1e4 + {i} * 1e2 + {s}) / 1e6"
    )
}

fn of_iso(t: &str) -> String {
    format!("CAST(strftime('%Y%m%d%H%M%S', substr({t}, 1, 19)) AS INTEGER) / 1e6")
}

pub fn value(t: &str, format: ValueFormat<DateOrder>) -> String {
    if format.is_plain {
        return of_iso(t);
    }
    let selected = chain(&format!("SELECT lower({t}) AS a"), &parts(format), &of_parts());
    format!("({selected} WHERE a GLOB '[^#]*[0-9]*')")
}

pub fn check(format: ValueFormat<DateOrder>) -> SqlCellCheck {
    let before = |x: &str, rest: &str| format!("substr({x}, 1, length({x}) - length({rest}))");
    let [year, month, day] = ["y", "m", "d"].map(|x| before(x, &rest(x)));
    let (clock, [y, m, d, h, i, s]) = (before("h", "ltrim(h, '0123456789:')"), numbers());
    let words = format!(
        "{year} AS year, {month} AS month, {day} AS day, {clock} AS clock,\n        \
         printf('%04d-%02d-%02d', {y}, {m}, {d}) AS iso"
    );
    let names = (1..=12).filter_map(|at: u8| Month::try_from(at).ok());
    let names = names.flat_map(|it| [it.name(), &it.name()[..3]]).map(str::to_lowercase);
    let mut condition = format!(
        "{} OR date(iso, '+0 days') = iso AND day GLOB '[0-9]*'\n        \
         AND (month GLOB '[0-9]*' OR month IN ('sept', {}))\n        \
         AND (year GLOB '[0-9][0-9][0-9][0-9]' OR year GLOB '[0-9][0-9]' AND (NOT instr(t, '.') OR min(length(day), length(month)) > 1))\n        \
         AND (r = '' OR r NOT GLOB 'tt*' AND t NOT GLOB '*[^A-Za-z]t[0-9]*' AND clock GLOB '[0-9]*:*[0-9]'\n        \
         AND clock NOT GLOB '*::*' AND clock NOT GLOB '*:*:*:*' AND length(clock) < 9 AND {h} < 24 AND {i} < 60 AND {s} < 60\n        \
         AND ltrim(h, '0123456789 .:+-') IN ('', 'am', 'pm', 'z', 'utc', 'gmt'))",
        is_unknown(),
        list(names)
    );
    if format.is_plain {
        condition += &format!(" AND {} = {}", of_iso("t"), of_parts());
    }
    let example = match format.choice {
        _ if format.is_plain => "2024-01-31",
        Some(DateOrder::Dmy) => "31/01/2024",
        Some(DateOrder::Mdy) => "01/31/2024",
        Some(DateOrder::Ymd) => "24/01/31",
        None => "31 Jan 2024",
    };
    SqlCellCheck {
        usual: "typeof(x) = 'text' AND x GLOB '[0-9]*' \
                AND (x IS date(x, '+0 days') OR replace(x, 'T', ' ') IS datetime(x, '+0 days'))"
            .into(),
        steps: [vec!["lower(t) AS a".into()], parts(format), vec![words]].concat(),
        condition,
        fault: format!("is not a date written like {example}"),
    }
}
