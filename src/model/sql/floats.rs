//! Floats that every SQLite reads exactly.
//!
//! SQLite does not always round a decimal to the nearest float: 3.40 reads 0.484486 one unit low.
//! But it reads whole numbers below 2^53 and powers of ten up to 1e22 exactly, and divides exactly.

/// The greatest power of ten that is a float.
const MOST_PLACES: i32 = 22;
/// The greatest power of two that is an integer of SQLite's.
const MOST_SHIFT: i32 = 62;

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rusqlite::Connection;

    use super::*;

    #[test]
    fn only_a_decimal_that_could_be_misread_is_a_quotient() {
        let written = [0.0, -3.0, 6.6, 1.5e-7, 0.484486, -0.484486, 1e20].map(float);
        let quotients = ["(484486 / 1e6)", "(-484486 / 1e6)", "(6103515625000000.0 * 16384)"];
        assert_eq!(written[..4], ["0.0", "-3.0", "6.6", "1.5e-7"]);
        assert_eq!(written[4..], quotients);
    }

    proptest! {
        #[test]
        fn sqlite_reads_the_same_float(
            any in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::NEGATIVE,
            digits in -999_999_999_999_999_999i64..999_999_999_999_999_999,
            dropped in 0..18u32,
            places in 0..22,
        ) {
            let decimal: f64 = format!("{}e-{places}", digits / 10i64.pow(dropped)).parse().unwrap();
            let sql = format!("SELECT {}, {}", float(any), float(decimal));
            let read = Connection::open_in_memory()?.query_row(&sql, [], |row| row.try_into())?;
            prop_assert_eq!((any, decimal), read);
        }
    }
}
