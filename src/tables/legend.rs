//! Which of a target's two values is the positive class.

use std::fmt;

use super::{Schema, names};
use crate::engine::Program;

/// The values behind the signs of an imported task. It prints as a sentence.
pub struct SignLabels {
    /// The value that rules describe.
    pub positive: String,
    negative: String,
}

impl SignLabels {
    /// That of a program's schema, if its target has two classes.
    pub fn of(program: &Program) -> Option<SignLabels> {
        let [positive, negative] = Schema::of(program).ok()??.target.signs?;
        Some(SignLabels { positive, negative })
    }

    /// A report that speaks of signs, after the legend if there is one.
    pub fn above(report: String, program: &Program) -> String {
        SignLabels::of(program).map(|legend| format!("{legend}\n")).unwrap_or_default() + &report
    }
}

impl fmt::Display for SignLabels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [positive, negative] = [&self.positive, &self.negative].map(|it| names::quoted(it));
        write!(f, "The class pos (+) is {positive}, and neg (-) is {negative}.")
    }
}
