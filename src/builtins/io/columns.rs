//! The text that `format/2` builds, with its column stops and its ways to write numbers.

use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, Sign};

use super::stream::StreamPosition;

/// Text that is padded at its fill points whenever it reaches a column stop.
pub struct ColumnedText {
    pub text: String,
    /// The byte where the last stop is, and the column there.
    stop: (usize, usize),
    /// The fill points since then, each with its character.
    fills: Vec<(usize, char)>,
}

impl ColumnedText {
    /// Starts text that will be written at this column.
    pub fn new(column: usize) -> ColumnedText {
        ColumnedText { text: String::new(), stop: (0, column), fills: Vec::new() }
    }

    /// The column that the text has reached.
    pub fn column(&self) -> usize {
        let mut position = StreamPosition { column: self.stop.1, ..StreamPosition::default() };
        position.advance(&self.text.as_bytes()[self.stop.0..]);
        position.column
    }

    /// Where the line of the pending text starts, if it has started a new one.
    fn new_line(&self) -> Option<usize> {
        self.text[self.stop.0..].rfind('\n').map(|at| self.stop.0 + at + 1)
    }

    /// The column of the last stop on this line.
    pub fn last_stop(&self) -> usize {
        if self.new_line().is_some() { 0 } else { self.stop.1 }
    }

    pub fn fill(&mut self, with: char) {
        self.fills.push((self.text.len(), with));
    }

    pub fn stop_at(&mut self, column: usize) {
        let (reached, line) = (self.column(), self.new_line().unwrap_or(0));
        self.fills.retain(|&(at, _)| at >= line);
        if self.fills.is_empty() {
            self.fill(' ');
        }
        let (padding, count) = (column.saturating_sub(reached), self.fills.len());
        for (index, (at, with)) in self.fills.drain(..).rev().enumerate() {
            let width = padding / count + usize::from(index < padding % count);
            self.text.insert_str(at, &with.to_string().repeat(width));
        }
        self.stop = (self.text.len(), column.max(reached));
    }
}

/// An integer with a point before its last `decimals` digits, and perhaps commas in the rest.
pub fn fixed_point(value: &IBig, decimals: usize, commas: bool) -> String {
    let digits = value.unsigned_abs().to_string();
    let digits = "0".repeat((decimals + 1).saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    let mut text = String::from(if value.sign() == Sign::Negative { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if commas && index > 0 && (whole.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    if decimals > 0 { text + "." + fraction } else { text }
}

fn mantissa_and_exponent(value: f64, decimals: usize) -> (String, i32) {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').expect("the float is finite");
    (mantissa.into(), exponent.parse().expect("`{:e}` writes an integer exponent"))
}

/// A finite float as C's `%e` writes it.
pub fn scientific(value: f64, decimals: usize) -> String {
    let (mantissa, exponent) = mantissa_and_exponent(value, decimals);
    format!("{mantissa}e{exponent:+03}")
}

/// A finite float as C's `%g` writes it.
pub fn general(value: f64, digits: usize) -> String {
    let decimals = digits.saturating_sub(1);
    let (mantissa, exponent) = mantissa_and_exponent(value, decimals);
    let trimmed = |text: String| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text,
    };
    if (-4..=decimals as i32).contains(&exponent) {
        trimmed(format!("{value:.*}", (decimals as i32 - exponent) as usize))
    } else {
        format!("{}e{exponent:+03}", trimmed(mantissa))
    }
}
