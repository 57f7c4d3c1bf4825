//! Numbers, as `tables::numbers::parse` reads them.

use super::{SqlCellCheck, characters, is_unknown, trimmed, whole};
use crate::tables::numbers::{CURRENCIES, MINUSES, SPACERS};
use crate::tables::{Decimal, ValueFormat};

/// The digits that always fit an integer of SQLite's.
const INTEGER_DIGITS: usize = 18;
/// The greatest power of ten that is read, well short of where rounding errors would underflow.
const MOST_EXPONENT: usize = 290;

fn marks(format: ValueFormat<Decimal>) -> [char; 2] {
    format.choice.unwrap_or(Decimal::Point).marks()
}

fn replaced(t: String, from: impl IntoIterator<Item = char>, to: &str) -> String {
    from.into_iter().fold(t, |t, c| format!("replace({t}, {}, '{to}')", characters([c])))
}

fn pointed(t: String, mark: char) -> String {
    replaced(t, (mark != '.').then_some(mark), ".")
}

/// A cell as a float, or as a text such as `-1234.5e6%`, or NULL if it has no number. Zero times
/// infinity is NULL.
pub fn bare(cell: &str, format: ValueFormat<Decimal>) -> String {
    let ([mark, thousands], t) = (marks(format), trimmed(cell));
    let around = CURRENCIES.into_iter().chain(SPACERS).chain(MINUSES).chain("+()%".chars());
    let digits = if mark == '.' { t } else { whole(&t) };
    let digits = format!("trim(lower({digits}), {})", characters(around));
    let digits = replaced(digits, SPACERS.into_iter().chain([thousands]), "");
    let [digits, plain] = [digits, cell.into()].map(|t| pointed(t, mark));
    format!(
        "CASE WHEN typeof({cell}) <> 'text' THEN {cell} + 0.0 * {cell} WHEN {cell} NOT GLOB '*[0-9]*' THEN NULL\n        \
         WHEN {cell} NOT GLOB '*[^-0-9{mark}]*' AND {cell} NOT GLOB '*-' THEN {plain}\n        \
         WHEN NOT instr({cell}, '#') THEN iif(replace(lower({cell}), 'e-', '') GLOB '*[{}(]*', '-', '')\n        \
         || {digits}\n        || iif(instr({cell}, '%'), '%', '') END",
        String::from_iter(MINUSES)
    )
}

/// The float nearest to what [`bare`] gives. SQLite's own reading of a text may be one unit off.
///
/// Up to 15 digits, it is one exact division. Any other number is scaled by a ten at a time, as a
/// float `h` and the error `l` of its roundings. Each error is exact, since 10 is 8 + 2.
pub fn value(u: &str) -> String {
    let places = |t: &str| format!("max(length({t}) - instr({t} || '.', '.'), 0)");
    let mantissa = format!("rtrim(substr({u}, 1, instr({u} || 'e', 'e') - 1), '%')");
    let leading = format!("CAST(substr(d, 1, {INTEGER_DIGITS}) AS INTEGER)");
    format!(
        "CASE WHEN typeof({u}) <> 'text' THEN {u} WHEN length({u}) <= 15 AND {u} NOT GLOB '*[e%]*'\n      \
         THEN replace({u}, '.', '') / CAST('1e' || {} AS REAL)\n      \
         ELSE (WITH RECURSIVE scaled(h, l, k) AS (\n        \
         SELECT {leading} + 0.0, {leading} - CAST({leading} + 0.0 AS INTEGER) + ('0.' || substr(d, {INTEGER_DIGITS} + 1)),\n          \
         CAST(substr({u}, instr({u} || 'e', 'e') + 1) AS INTEGER) - {} + max(length(d) - {INTEGER_DIGITS}, 0)\n        \
         FROM (SELECT ltrim(replace({mantissa}, '.', ''), '-0') AS d)\n        \
         UNION ALL SELECT iif(k < 0, h / 10, h * 10),\n          \
         iif(k < 0, (h - h / 10 * 8 - h / 10 * 2 + l) / 10, h * 8 - h * 10 + h * 2 + l * 10), k - sign(k)\n        \
         FROM scaled WHERE k <> 0 AND k BETWEEN -400 AND 400)\n        \
         SELECT iif({u} GLOB '-*', -1, 1) * total(h + l) / iif({u} GLOB '*%', 100, 1) FROM scaled WHERE k = 0) END",
        places(u),
        places(&mantissa)
    )
}

pub fn check(format: ValueFormat<Decimal>) -> SqlCellCheck {
    let ([mark, thousands], minuses) = (marks(format), String::from_iter(MINUSES));
    let around = characters(CURRENCIES.into_iter().chain(SPACERS.into_iter().take(3)));
    let grouped = replaced("unsigned".into(), SPACERS, &thousands.to_string());
    let plain = pointed("x".into(), mark);
    let steps = vec![
        format!("trim(substr(t, 1, length(t) - (t GLOB '*%')), {around}) AS s"),
        format!(
            "trim(CASE WHEN s GLOB '[{minuses}+]*' THEN substr(s, 2) WHEN s GLOB '*[{minuses}]' THEN substr(s, 1, length(s) - 1)\n        \
             WHEN s GLOB '(*)' THEN substr(s, 2, length(s) - 2) ELSE s END, {around}) AS unsigned"
        ),
        format!("replace(replace({grouped}, '{thousands}', '_'), '{mark}', '.') AS g"),
        "replace(g, '_', '') AS u, substr(g, 1, instr(g || '.', '.') - 1) AS w".into(),
    ];
    // With no mark on record, the comma of 1,250 may be either.
    let is_clear = if format.choice.is_some() {
        ""
    } else {
        " AND (unsigned NOT GLOB '*,*' OR g GLOB '*_*[_.]*')"
    };
    SqlCellCheck {
        usual: format!(
            "typeof(x) = 'integer' OR typeof(x) = 'real' AND abs(x) < 9e999 OR typeof(x) = 'text' \
             AND x NOT GLOB '*[^-0-9{mark}]*' AND length(x) < 99 AND CAST({plain} AS REAL) = {plain}"
        ),
        steps,
        condition: format!(
            "{} OR g GLOB '[0-9.]*' AND g NOT GLOB '*[^-+0-9eE._]*' AND NOT instr(t, '_') AND CAST(u AS REAL) = u\n        \
             AND (CAST(u AS REAL) BETWEEN 1e-{MOST_EXPONENT} AND 1e{MOST_EXPONENT} OR ltrim(u, '0.') NOT GLOB '[1-9]*')\n        \
             AND (g = u OR g NOT GLOB '*.*_*' AND w = replace(printf('%,d', u), ',', '_')){is_clear}",
            is_unknown()
        ),
        fault: format!("is not clearly a number written like 1{thousands}234{mark}5"),
    }
}
