//! Dates and times, with SWI-Prolog's terms. A stamp is the seconds since the start of 1970, and an
//! offset is in seconds west of Greenwich.

use std::fmt::Write;

use chrono::format::{Parsed, StrftimeItems};
use chrono::{
    DateTime, Datelike, FixedOffset, Local, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta,
    TimeZone, Timelike, Utc,
};

use super::args;
use super::text::any_text;
use crate::atom;
use crate::engine::arith::Number;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Term, Value};

type Time = DateTime<FixedOffset>;

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/dates.pl"));
    table.pure("date_time_stamp", 2, date_time_stamp).help(
        "date_time_stamp(+Date, -Stamp): Date is date(Y, M, D) or date(Y, M, D, H, Mn, S, Offset, \
         Zone, Dst). A field that is out of range carries into the next.",
    );
    table.pure("stamp_date_time", 3, stamp_date_time).help(
        "stamp_date_time(+Stamp, -Date, +Zone): Date is a date/9. Zone is local, 'UTC' or an offset.",
    );
    table.pure("parse_time", 3, parse_time).help(
        "parse_time(+Text, ?Format, -Stamp): Reads a time in the format iso_8601 or rfc_1123.",
    );
    table.pure("$time_text", 3, |m, args| {
        let text = formatted(&any_text(m.term(args[0]))?, time(m.term(args[1]))?)?;
        Ok(m.unify_with(args[2], |heap| heap.string(&text)))
    });
}

fn out_of_range() -> Stop {
    Stop::representation_error("time")
}

fn duration(seconds: Term<'_>) -> Result<TimeDelta, Stop> {
    let seconds =
        Number::of(seconds).ok_or_else(|| Stop::expected("number", seconds))?.to_float()?;
    let whole = TimeDelta::try_seconds(seconds.floor() as i64).filter(|_| seconds.is_finite());
    // A float holds no more than the microseconds of a present-day stamp.
    let fraction = TimeDelta::microseconds(((seconds - seconds.floor()) * 1e6).round() as i64);
    whole.and_then(|whole| whole.checked_add(&fraction)).ok_or_else(out_of_range)
}

fn instant(stamp: Term<'_>) -> Result<DateTime<Utc>, Stop> {
    // The margin leaves room for any offset.
    let time = DateTime::UNIX_EPOCH.checked_add_signed(duration(stamp)?);
    time.filter(|time| time.year().abs() < NaiveDate::MAX.year()).ok_or_else(out_of_range)
}

fn stamp(time: Time) -> Cell {
    Cell::float(time.timestamp() as f64 + f64::from(time.timestamp_subsec_nanos()) / 1e9)
}

fn offset(west: Term<'_>) -> Result<FixedOffset, Stop> {
    let seconds = args::integer(west)?.try_into().ok();
    seconds.and_then(FixedOffset::west_opt).ok_or_else(|| Stop::domain_error("utc_offset", west))
}

/// What the clock shows at `Y, M, D` or at `Y, M, D, H, Mn, S`.
fn wall_time(fields: &[Term<'_>]) -> Result<NaiveDateTime, Stop> {
    let field = |at: usize| fields.get(at).map_or(Ok(0), |&it| args::integer(it)).map(i128::from);
    let months = 12 * field(0)? + field(1)? - 1;
    let minutes = ((field(2)? - 1) * 24 + field(3)?) * 60 + field(4)?;
    let seconds = fields.get(5).map_or(Ok(TimeDelta::zero()), |&it| duration(it))?;
    let time = || {
        let (year, month) = (months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as u32);
        let start = NaiveDate::from_ymd_opt(year, month + 1, 1)?.and_time(NaiveTime::MIN);
        let elapsed = TimeDelta::try_minutes(minutes.try_into().ok()?)?.checked_add(&seconds)?;
        start.checked_add_signed(elapsed).filter(|time| time.year().abs() < NaiveDate::MAX.year())
    };
    time().ok_or_else(out_of_range)
}

/// The time that a stamp or a `date` term stands for. Without an offset, it is local.
fn time(term: Term<'_>) -> Result<Time, Stop> {
    let fields: Vec<Term<'_>> = term.args().collect();
    let given = match term.name_and_arity() {
        ("date", 9) if fields[6].as_var().is_none() => Some(offset(fields[6])?),
        ("date", 9) if fields[7].as_atom() == Some(atom!("UTC")) => Some(Utc.fix()),
        ("date", 3 | 9) => None,
        _ if Number::of(term).is_some() => return Ok(instant(term)?.with_timezone(&Local).into()),
        _ => return Err(Stop::expected("time", term)),
    };
    let wall = wall_time(&fields)?;
    // The clock skips an hour when summer time begins.
    let local = || {
        let offset = Local.offset_from_local_datetime(&wall).earliest();
        offset.unwrap_or_else(|| Local.offset_from_utc_datetime(&(wall - TimeDelta::days(1))))
    };
    wall.and_local_timezone(given.unwrap_or_else(local)).single().ok_or_else(out_of_range)
}

fn date_time_stamp(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (time, given) = (time(m.term(args[0]))?, m.term(args[0]).args().nth(6).map(Term::cell));
    let west = m.heap_mut().int(time.offset().utc_minus_local().into());
    Ok(given.is_none_or(|offset| m.unify(offset, west)) && m.unify(args[1], stamp(time)))
}

fn stamp_date_time(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (instant, zone, unknown) = (instant(m.term(args[0]))?, m.term(args[2]), Atom::MINUS.into());
    let (time, name): (Time, Cell) = match zone.as_atom().map(Atom::as_str) {
        Some("local") => (instant.with_timezone(&Local).into(), unknown),
        Some("UTC") => (instant.into(), zone.cell()),
        Some(_) => return Err(Stop::domain_error("timezone", zone)),
        None => (instant.with_timezone(&offset(zone)?), unknown),
    };
    let heap = m.heap_mut();
    let [year, west] = [time.year(), time.offset().utc_minus_local()].map(|it| heap.int(it.into()));
    let [month, day, hour, minute] =
        [time.month(), time.day(), time.hour(), time.minute()].map(|it| heap.int(it.into()));
    let second = Cell::float(f64::from(time.second()) + f64::from(time.nanosecond()) / 1e9);
    let fields = [year, month, day, hour, minute, second, west, name, unknown];
    Ok(m.unify_with(args[1], |heap| heap.compound(atom!("date"), &fields)))
}

/// A calendar, week or ordinal date, and perhaps a time. Without an offset, it is in UTC.
fn iso_8601(text: &str) -> Option<Time> {
    let fields = |text: &str, formats: &[&str]| {
        formats.iter().find_map(|format| {
            let mut parsed = Parsed::new();
            chrono::format::parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
            Some(parsed)
        })
    };
    let (date, rest) = text.split_once(['T', ' ']).unwrap_or((text, "00"));
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
    let date = match date.len() {
        7 if date.contains('-') => fields(&format!("{date}-01"), &["%Y-%m-%d"]),
        7 => fields(date, &["%Y%j"]),
        8.. => fields(date, &["%Y-%m-%d", "%Y-%j", "%Y%m%d", "%G-W%V-%u", "%GW%V%u"]),
        _ => None,
    };
    let mut clock = fields(clock, &["%H:%M:%S%.f", "%H:%M", "%H%M%S%.f", "%H%M", "%H"])?;
    clock.set_minute(clock.minute().unwrap_or(0).into()).ok()?;
    let offset = fields(if zone.is_empty() { "Z" } else { zone }, &["%#z"])?.to_fixed_offset();
    let wall = date?.to_naive_date().ok()?.and_time(clock.to_naive_time().ok()?);
    wall.and_local_timezone(offset.ok()?).single()
}

fn parse_time(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let text = any_text(m.term(args[0]))?;
    let read = iso_8601(&text).map(|time| (atom!("iso_8601"), time));
    let read = read.or_else(|| Some((atom!("rfc_1123"), Time::parse_from_rfc2822(&text).ok()?)));
    Ok(read
        .is_some_and(|(name, time)| m.unify(args[1], name.into()) && m.unify(args[2], stamp(time))))
}

/// Fills in the directives of `strftime`. `%f` is the microseconds, and `%3f` their first 3 digits.
fn formatted(format: &str, time: Time) -> Result<String, Stop> {
    let (mut text, mut rest) = (String::new(), format);
    while let Some(start) = rest.find('%') {
        text += &rest[..start];
        let flags =
            rest[start + 1..].trim_start_matches(|c: char| "-_:".contains(c) || c.is_ascii_digit());
        let after = flags.strip_prefix(|_| true).unwrap_or(flags);
        let directive = &rest[start..rest.len() - after.len()];
        let digits = directive.strip_suffix('f').map(|it| it[1..].parse().unwrap_or(6));
        let written = match directive {
            _ if let Some(digits @ 0..=9) = digits => {
                text.write_str(&format!("{:09}", time.nanosecond() % 1_000_000_000)[..digits])
            }
            "%+" => write!(text, "{}", time.format("%c")),
            "%Z" if time.offset().utc_minus_local() == 0 => text.write_str("UTC"),
            _ => write!(text, "{}", time.format(directive)),
        };
        written.map_err(|_| {
            Stop::domain_error("time_format", Value::from(Atom::new(directive)).term())
        })?;
        rest = after;
    }
    Ok(text + rest)
}
