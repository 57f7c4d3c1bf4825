//! Floats that every SQLite reads exactly.
//!
//! SQLite does not always round a decimal to the nearest float: 3.40 reads 0.484486 one unit low.
//! But it reads whole numbers below 2^53 and powers of ten up to 1e22 exactly, and divides exactly.

/// The greatest power of ten that is a float.
const MOST_PLACES: i32 = 22;
/// The greatest power of two that is an integer of SQLite's.
const MOST_SHIFT: i32 = 62;
/// Times this, a float splits into halves whose products are exact (Dekker 1971).
const SPLITTER: u32 = (1 << 27) + 1;

/// A finite float as SQL: its decimal where that is safe, and otherwise an exact quotient.
pub fn float(value: f64) -> String {
    let (size, shortest) = (value.abs(), format!("{:e}", value.abs()));
    let Some((mantissa, exponent)) = shortest.split_once('e') else { return shortest };
    let digits = mantissa.replace('.', "");
    let places = digits.len() as i32 - 1 - exponent.parse::<i32>().expect("an exponent");
    let digits: i64 = digits.parse().expect("at most 17 digits");
    let (sign, is_short) = (if value < 0.0 { "-" } else { "" }, digits < 1 << 53);
    match places {
        ..=0 if size < 2f64.powi(53) => format!("{value:?}"),
        1..=MOST_PLACES if is_safe(size, digits, 10f64.powi(places)) => format!("{value:?}"),
        1..=MOST_PLACES if is_short => format!("({sign}{digits} / 1e{places})"),
        _ => format!("({sign}{})", binary(size)),
    }
}

/// Whether `digits / power` comes to `size` in both of the ways that SQLite has worked it out: with
/// a few more bits than a float has, which fails near the middle of two floats, and with none.
fn is_safe(size: f64, digits: i64, power: f64) -> bool {
    let rounded = digits as f64;
    let error = size.mul_add(power, -rounded) - (digits - rounded as i64) as f64;
    rounded / power == size && error.abs() < 0.48 * (size - size.next_down()) * power
}

/// A positive float as a whole number and powers of two.
fn binary(size: f64) -> String {
    let (mut whole, mut shift) = (size, 0);
    while whole.fract() != 0.0 || whole >= 2f64.powi(53) {
        let step = if whole.fract() == 0.0 { 1 } else { -1 };
        (whole, shift) = (whole / 2f64.powi(step), shift + step);
    }
    let operator = if shift < 0 { '/' } else { '*' };
    let shifts = (1..=shift.abs()).rev().step_by(MOST_SHIFT as usize);
    shifts.fold(format!("{whole:?}"), |sql, left| {
        format!("{sql} {operator} {}", 1i64 << left.min(MOST_SHIFT))
    })
}

/// The float nearest to a text such as `-12.5` or `1.5e-7`, which `t` should be cheap to give.
///
/// Up to 15 digits, that is one division. With more, SQLite's own reading `q` is corrected by what
/// is left of the digits `s` after `q` times the power `p`. Beyond 18 digits or 22 places it stands.
pub fn cast(t: &str) -> String {
    let digits = format!("CAST(replace({t}, '.', '') AS INTEGER)");
    let high = |x| format!("{x} * {SPLITTER} - ({x} * {SPLITTER} - {x})");
    // A limit keeps SQLite from working out a step again for each use of it.
    format!(
        "CASE WHEN length({t}) <= 15 AND {t} NOT GLOB '*[eE]*'\n      \
         THEN {digits} / CAST('1e' || max(length({t}) - instr({t} || '.', '.'), 0) AS REAL)\n      \
         ELSE (WITH c0 AS (SELECT CAST({t} AS REAL) AS q, {digits} AS s, lower({t}) || 'e' AS x LIMIT 1),\n        \
         c1 AS (SELECT *, CAST('1e' || (max(instr(x, 'e') - 1 - instr(x || '.', '.'), 0) \
         - CAST(substr(x, instr(x, 'e') + 1) AS INTEGER)) AS REAL) AS p FROM c0 LIMIT 1),\n        \
         c2 AS (SELECT *, {} AS a, {} AS b FROM c1 LIMIT 1)\n        \
         SELECT CASE WHEN p BETWEEN 1 AND 1e{MOST_PLACES} AND s BETWEEN -9e18 AND 9e18 \
         THEN q + (s - a * b - a * (p - b) - (q - a) * b - (q - a) * (p - b) + (s - CAST(1.0 * s AS INTEGER))) / p \
         ELSE q END FROM c2) END",
        high("q"),
        high("p"),
    )
}
