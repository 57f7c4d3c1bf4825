//! The kinds of value that settings take. Each reader's error says what it expected.

use crate::options::Choice;
use crate::term::{Atom, Term, Value, View};

pub type SettingResult<T> = Result<T, String>;

/// A number, or `inf` with or without a sign.
pub fn number(term: Term<'_>) -> SettingResult<f64> {
    match (term.view(), term.matching(Atom::MINUS)) {
        (View::Int(int), _) => Ok(int as f64),
        (View::Float(float), _) if !float.is_nan() => Ok(float),
        (View::Atom(name), _) if name.as_str() == "inf" => Ok(f64::INFINITY),
        (_, Some([inner])) if inner.as_compound().is_none() => number(inner).map(|value| -value),
        _ => Err("a number".into()),
    }
}

/// A whole number of at least `LEAST`, where `inf` is the largest.
pub fn count<const LEAST: usize>(term: Term<'_>) -> SettingResult<usize> {
    let whole = number(term).ok().filter(|value| *value >= LEAST as f64 && value.floor() == *value);
    whole
        .map(|value| value as usize)
        .ok_or_else(|| format!("a whole number from {LEAST} up, or inf"))
}

/// A whole number from `LEAST` to `MOST`, for a setting that sizes memory or multiplies work.
pub fn between<const LEAST: usize, const MOST: usize>(term: Term<'_>) -> SettingResult<usize> {
    let whole = count::<LEAST>(term).ok().filter(|&value| value <= MOST);
    whole.ok_or_else(|| format!("a whole number from {LEAST} to {MOST}"))
}

pub fn fraction(term: Term<'_>) -> SettingResult<f64> {
    number(term)
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or_else(|| "a number from 0 to 1".into())
}

pub fn not_negative(term: Term<'_>) -> SettingResult<f64> {
    number(term)
        .ok()
        .filter(|value| *value >= 0.0)
        .ok_or_else(|| "a number from 0 up, or inf".into())
}

pub fn flag(term: Term<'_>) -> SettingResult<bool> {
    choice(term, &[("true", true), ("false", false)])
}

pub fn choice<T: Copy>(term: Term<'_>, choices: &[(&str, T)]) -> SettingResult<T> {
    let name = term.as_atom().map(Atom::as_str);
    let chosen = choices.iter().find(|(known, _)| Some(*known) == name).map(|&(_, value)| value);
    chosen.ok_or_else(|| {
        format!("one of {}", choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", "))
    })
}

pub fn named<T: Choice>(term: Term<'_>) -> SettingResult<T> {
    T::named(term.as_atom().map_or("", Atom::as_str))
}

pub fn file(term: Term<'_>) -> SettingResult<String> {
    match term.view() {
        View::Atom(name) => Ok(name.as_str().into()),
        View::String(name) => Ok(name.into()),
        _ => Err("a file name".into()),
    }
}

pub fn files(term: Term<'_>) -> SettingResult<Vec<String>> {
    let names = term.as_list().unwrap_or_else(|| vec![term]);
    names
        .into_iter()
        .map(file)
        .collect::<SettingResult<_>>()
        .map_err(|_| "a file name, or a list of them".into())
}

/// The share of positives in `[Share-pos, Share-neg]`.
pub fn prior(term: Term<'_>) -> SettingResult<f64> {
    let shares = term
        .as_list()
        .unwrap_or_default()
        .into_iter()
        .filter_map(|pair| pair.matching(Atom::MINUS));
    let mut positive =
        shares.filter(|[_, class]| class.as_atom().is_some_and(|name| name.as_str() == "pos"));
    positive
        .next()
        .and_then(|[share, _]| fraction(share).ok())
        .ok_or_else(|| "a list such as [0.3-pos, 0.7-neg]".into())
}

/// The positives, negatives and length that begin a clause's label.
pub fn label(term: Term<'_>) -> SettingResult<[usize; 3]> {
    let counts = term
        .as_list()
        .unwrap_or_default()
        .into_iter()
        .take(3)
        .map_while(|item| count::<0>(item).ok());
    counts
        .collect::<Vec<_>>()
        .try_into()
        .map_err(|_| "a list that begins [Positives, Negatives, Length]".into())
}

/// A number above 0.
pub fn positive(term: Term<'_>) -> SettingResult<f64> {
    number(term).ok().filter(|value| *value > 0.0).ok_or_else(|| "a number above 0".into())
}

pub fn percentage(term: Term<'_>) -> SettingResult<f64> {
    let share = positive(term).ok().filter(|value| *value <= 100.0);
    share.ok_or_else(|| "a number above 0, up to 100".into())
}

/// A probability that stops short of certainty.
pub fn chance(term: Term<'_>) -> SettingResult<f64> {
    let chance = fraction(term).ok().filter(|value| *value < 1.0);
    chance.ok_or_else(|| "a number from 0 up to, but not, 1".into())
}

/// Each weight and length in `[Weight-Length, ...]`.
pub fn lengths(term: Term<'_>) -> SettingResult<Vec<(f64, usize)>> {
    let pair = |pair: Term<'_>| {
        let [weight, length] = pair.matching(Atom::MINUS)?;
        Some((fraction(weight).ok()?, count::<1>(length).ok()?))
    };
    term.as_list()
        .and_then(|pairs| pairs.into_iter().map(pair).collect::<Option<Vec<_>>>())
        .filter(|pairs| pairs.iter().any(|&(weight, _)| weight > 0.0))
        .ok_or_else(|| "a list of Probability-Length, such as [0.2-2, 0.8-3]".into())
}

pub fn constants(term: Term<'_>) -> SettingResult<Vec<Value>> {
    let values = term.as_list().and_then(|items| items.into_iter().map(Value::of).collect());
    values.ok_or_else(|| "a list of ground terms".into())
}

/// A flag that may also be turned on by `auto`.
pub fn switch(term: Term<'_>) -> SettingResult<bool> {
    choice(term, &[("true", true), ("false", false), ("auto", true)])
}
