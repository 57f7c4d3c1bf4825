//! An explanation as text and as JSON.

use std::fmt;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Explanation, ProofTree};
use crate::model::listing::weights;
use crate::model::number;
use crate::model::table::written;

impl Explanation {
    /// The prediction's keys, with `summary`, `reasons`, `omitted`, and for an ensemble `start` and
    /// `others`.
    pub fn to_json(&self) -> Json {
        let mut result = self.prediction.row_to_json(0);
        result["summary"] = json!(self.summary);
        result["reasons"] = json!(self.reasons);
        result["omitted"] = json!(self.omitted);
        if let Some([start, others]) = &self.rest {
            (result["start"], result["others"]) = (json!(start), json!(others));
        }
        result
    }
}

fn write_proofs(f: &mut fmt::Formatter<'_>, proofs: &[ProofTree], indent: usize) -> fmt::Result {
    for ProofTree { goal, because, abridged } in proofs {
        writeln!(f, "{:indent$}{goal}", "")?;
        write_proofs(f, because, indent + 2)?;
        if *abridged {
            writeln!(f, "{:indent$}  ...", "")?;
        }
    }
    Ok(())
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (table, values) = (&self.prediction, self.prediction.outputs.row(0));
        let prediction = match table.class(0) {
            Some(class) => {
                format!("{}, with probability {:.3}", class.text(), values[table.outputs.chosen[0]])
            }
            None => values.iter().copied().map(number).join(", "),
        };
        writeln!(f, "{}: {prediction}\n\n{}", written(table.examples[0].term()), self.summary)?;
        if !self.reasons.is_empty() {
            writeln!(f)?;
        }
        for reason in &self.reasons {
            let added =
                reason.contribution.as_ref().map(|it| weights(it) + "  ").unwrap_or_default();
            let (answer, indent) = (if reason.holds { "yes" } else { "no " }, added.len() + 7);
            writeln!(f, "{added}{answer}  {}", reason.text)?;
            write_proofs(f, &reason.proof, indent)?;
            reason.failed.iter().try_for_each(|goal| writeln!(f, "{:indent$}{goal} fails", ""))?;
        }
        match (&self.rest, self.omitted) {
            (None, 0) => Ok(()),
            (None, more) => writeln!(f, "\n{more} more rule(s) are not shown."),
            (Some([start, others]), more) => {
                if more > 0 {
                    writeln!(f, "{}  {more} other test(s)", weights(others))?;
                }
                writeln!(f, "{}  before any test", weights(start))
            }
        }
    }
}
