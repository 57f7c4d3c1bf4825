//! Dates, as `DateFormat::value` reads them.

use chrono::Month;

use super::{HAS_ONE_TEXT, SqlCellCheck, chain, characters, is_unknown, list, whole};
use crate::model::sql::cells::full_year;
use crate::options::Choice;
use crate::tables::dates::{SEPARATORS, ZONE_WORDS, released};
use crate::tables::{DateDigits, DateFormat, DateOrder, DateScale, ValueFormat};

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
fn numbers(format: DateFormat) -> [String; 6] {
    let [y, m, d, h, i, s] = ["y", "m", "d", "h", "i", "substr(s, 2)"].map(int);
    [
        format!("iif(y GLOB '[0-9][0-9][0-9]*', {y}, {})", full_year(&y, format)),
        format!(
            "iif(m GLOB '[0-9]*', {m}, (instr('janfebmaraprmayjunjulaugsepoctnovdec', substr(m, 1, 3)) + 2) / 3)"
        ),
        d,
        format!("iif(h GLOB '*[ap]m*', {h} % 12 + 12 * (h GLOB '*pm*'), {h})"),
        i,
        format!("iif(s GLOB ':*', {s}, 0)"),
    ]
}

/// The offset, such as `+02:00`, at the end of a time.
fn offset(time: &str) -> String {
    format!("trim(ltrim({time}, '0123456789:.'), ' ACGMPTUZacgmptuz')")
}

/// How many seconds a time is ahead of UTC.
fn offset_seconds(time: &str) -> String {
    let offset = offset(time);
    let digits = int(&format!("replace({offset}, ':', '')"));
    format!(
        "iif(length({offset}) > 3, {digits} / 100 * 3600 + {digits} % 100 * 60, {digits} * 3600)"
    )
}

/// Whether a time, which is `h` in lower case, ends in a zone that is known.
fn is_zoned() -> String {
    let (offset, rest) = (offset("h"), "ltrim(ltrim(h, '0123456789:'), '0123456789.')");
    let hours = ["[0-9]", "[01][0-9]", "2[0-3]"];
    let forms = hours.map(|it| {
        ["", "[0-5][0-9]", ":[0-5][0-9]"].map(|minutes| format!("zone GLOB '[-+]{it}{minutes}'"))
    });
    format!(
        "{rest} NOT GLOB ':*' AND h NOT GLOB '*[ap] *m*' AND replace(replace({rest}, {offset}, ''), ' ', '') IN ({})\n        \
         AND h NOT GLOB '*[ap][-+]*' AND h NOT GLOB '*[zutcg]*[ap]m*' AND (SELECT zone = '' OR {} FROM (SELECT {offset} AS zone))",
        list(ZONE_WORDS),
        forms.concat().join(" OR ")
    )
}

/// The number for a moment, which is in seconds from the start of 1970 in UTC.
fn scaled(seconds: &str, scale: DateScale) -> String {
    let part = |code| format!("strftime('{code}', {seconds}, 'unixepoch')");
    match scale {
        DateScale::Years => format!("({} + ({} - 1) / 366.0)", part("%Y"), part("%j")),
        _ => format!("({seconds}) / 86400.0"),
    }
}

fn of_parts(format: DateFormat) -> String {
    if format.scale == DateScale::Released {
        return released::sql_of_parts(numbers(format));
    }
    let [y, m, d, h, i, s] = numbers(format);
    let seconds = format!(
        "strftime('%s', printf('%04d-%02d-%02d', {y},\n        {m}, {d}))\n        \
         + {h} * 3600 + {i} * 60 + {s}\n        - {}",
        offset_seconds("h")
    );
    scaled(&seconds, format.scale)
}

fn of_iso(t: &str, scale: DateScale) -> String {
    if scale == DateScale::Released {
        return released::sql_of_iso(t);
    }
    let offset = offset_seconds(&format!("substr({t}, 20)"));
    let seconds =
        format!("strftime('%s', substr({t}, 1, 19))\n        - iif(length({t}) > 20, {offset}, 0)");
    scaled(&seconds, scale)
}

/// The whole seconds in a count of time.
fn counted(t: &str, per_second: i64) -> String {
    let count = int(t);
    match per_second {
        1 => count,
        _ => format!("{count} / {per_second} - ({count} % {per_second} < 0)"),
    }
}

/// A date that has no separators, with those of ISO 8601. It is NULL if it has too few digits.
fn separated(t: &str, digits: DateDigits, format: DateFormat) -> String {
    let order = format.written.choice.unwrap_or(DateOrder::Ymd);
    let [width, least] = digits.widths(order);
    let padded = format!("substr('000' || substr({t}, 1, {width}), -{width})");
    let [mut year, month, day] =
        digits.places(order).map(|(at, length)| format!("substr({padded}, {}, {length})", at + 1));
    if digits == DateDigits::Short {
        year = format!("({})", full_year(&int(&year), format));
    }
    let time = format!("substr({t}, iif(substr({t}, 9, 1) IN ('T', ' '), 10, 9))");
    let clock = match digits {
        DateDigits::Short => "NULL".into(),
        _ => format!(
            "CASE WHEN {time} GLOB '{0}*' THEN ' ' || substr({time}, 1, 2) || ':' || substr({time}, 3, 2)\n        \
             || iif({time} GLOB '{0}[0-9][0-9]*', ':', ':00') || substr({time}, 5) END",
            "[0-9]".repeat(4)
        ),
    };
    format!(
        "CASE WHEN length({t}) >= {least} THEN {year} || '-' || {month} || '-' || {day}\n        \
         || iif(length({t}) > {width}, {clock}, '') END"
    )
}

pub fn value(t: &str, format: DateFormat) -> String {
    let (first, steps, result) = match format.digits {
        Some(unit) if let Some(per_second) = unit.per_second() => {
            let number = scaled(&counted(t, per_second), format.scale);
            return format!("CASE WHEN {t} GLOB '*[0-9]' THEN {number} END");
        }
        Some(digits) => {
            let iso = format!("{} AS e", separated("a", digits, format));
            (whole(t), vec![iso], of_iso("e", format.scale))
        }
        None if format.written.is_plain => return of_iso(t, format.scale),
        None => (format!("lower({t})"), parts(format.written), of_parts(format)),
    };
    let selected = chain(&format!("SELECT {first} AS a"), &steps, &result);
    format!("({selected} WHERE a GLOB '[^#]*[0-9]*')")
}

pub fn check(format: DateFormat) -> SqlCellCheck {
    let Some(digits) = format.digits else { return check_separated("t", format) };
    let Some(per_second) = digits.per_second() else { return check_digits(digits, format) };
    let is_near = format!("abs({} + 0.0) < {}", counted("t", per_second), DateDigits::MOST_SECONDS);
    SqlCellCheck {
        usual: format!(
            "typeof(x) = 'integer' AND abs(x / {per_second}.0) < {} - 1",
            DateDigits::MOST_SECONDS
        ),
        steps: Vec::new(),
        condition: format!(
            "{} OR {is_near} AND t GLOB '*[0-9]' AND {HAS_ONE_TEXT}\n        \
             AND (CAST({count} AS TEXT) = t OR t GLOB '[0-9]*' AND t GLOB {count} || '.*' AND t NOT GLOB '*.*[^0-9]*')",
            is_unknown(),
            count = int("t")
        ),
        fault: format!("is not a date in {} since 1970", digits.name()),
    }
}

fn check_digits(digits: DateDigits, format: DateFormat) -> SqlCellCheck {
    let order = format.written.choice.unwrap_or(DateOrder::Ymd);
    let [width, _] = digits.widths(order);
    let iso = DateFormat { written: ValueFormat { choice: None, is_plain: true }, ..format };
    let SqlCellCheck { steps, condition, .. } = check_separated("e", iso);
    SqlCellCheck {
        usual: "0".into(),
        steps: [vec![format!("{} AS e", separated("t", digits, format))], steps].concat(),
        condition: format!(
            "{} OR substr(t, 1, {width}) NOT GLOB '*[^0-9]*' AND substr(e, 20) NOT GLOB '[0-9:]*'\n        AND ({condition})",
            is_unknown()
        ),
        fault: format!("is not a date written like {}", format.details().unwrap_or_default()),
    }
}

/// The check of a text `t` that has separators.
fn check_separated(t: &str, format: DateFormat) -> SqlCellCheck {
    let before = |x: &str, rest: &str| format!("substr({x}, 1, length({x}) - length({rest}))");
    let [year, month, day] = ["y", "m", "d"].map(|x| before(x, &rest(x)));
    let (clock, [y, m, d, h, i, s]) = (before("h", "ltrim(h, '0123456789:')"), numbers(format));
    let ends_well = match format.scale {
        DateScale::Released => released::SQL_ENDS_WELL.into(),
        _ => is_zoned(),
    };
    let words = format!(
        "{year} AS year, {month} AS month, {day} AS day, {clock} AS clock,\n        \
         printf('%04d-%02d-%02d', {y}, {m}, {d}) AS iso"
    );
    let names = (1..=12).filter_map(|at: u8| Month::try_from(at).ok());
    let names = names.flat_map(|it| [it.name(), &it.name()[..3]]).map(str::to_lowercase);
    let mut condition = format!(
        "{} OR date(iso, '+0 days') = iso AND day GLOB '[0-9]*'\n        \
         AND (month GLOB '[0-9]*' OR month IN ('sept', {}))\n        \
         AND (year GLOB '[0-9][0-9][0-9][0-9]' OR year GLOB '[0-9][0-9]' AND (NOT instr({t}, '.') OR min(length(day), length(month)) > 1))\n        \
         AND (r = '' OR r NOT GLOB 'tt*' AND {t} NOT GLOB '*[^A-Za-z]t[0-9]*' AND clock GLOB '[0-9]*:*[0-9]'\n        \
         AND clock NOT GLOB '*::*' AND clock NOT GLOB '*:*:*:*' AND length(clock) < 9 AND {h} < 24 AND {i} < 60 AND {s} < 60\n        \
         AND {ends_well})",
        is_unknown(),
        list(names)
    );
    if format.written.is_plain {
        condition += &format!(" AND {} = {}", of_iso(t, format.scale), of_parts(format));
    }
    let example = match format.written.choice {
        _ if format.written.is_plain => "2024-01-31",
        Some(DateOrder::Dmy) => "31/01/2024",
        Some(DateOrder::Mdy) => "01/31/2024",
        Some(DateOrder::Ymd) => "24/01/31",
        None => "31 Jan 2024",
    };
    SqlCellCheck {
        usual: "typeof(x) = 'text' AND x GLOB '[0-9]*' \
                AND (x IS date(x, '+0 days') OR replace(x, 'T', ' ') IS datetime(x, '+0 days'))"
            .into(),
        steps: [vec![format!("lower({t}) AS a")], parts(format.written), vec![words]].concat(),
        condition,
        fault: format!("is not a date written like {example}"),
    }
}
