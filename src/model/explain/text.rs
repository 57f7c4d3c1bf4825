//! An explanation as text and as JSON.

use std::fmt;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::findings::{CitedRow, Finding};
use super::{Explanation, ProofTree};
use crate::measure::words::rounded;
use crate::model::listing::weights;
use crate::model::table::written;
use crate::model::{number, signed};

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

/// Findings, of which the first goes on with a line that has been begun.
fn write_findings(f: &mut fmt::Formatter<'_>, findings: &[Finding], indent: usize) -> fmt::Result {
    for (at, Finding { says, detail, rows, more_rows, .. }) in findings.iter().enumerate() {
        let lead = if at == 0 { String::new() } else { format!("{:indent$}and ", "") };
        writeln!(f, "{lead}{says}{}", detail.iter().map(|it| format!(" ({it})")).join(""))?;
        for CitedRow { table, key, cells, key_name } in rows {
            let cells = cells.iter().map(|(column, cell)| format!(", {column} {cell}")).join("");
            writeln!(f, "{:indent$}    {table}: {key_name} {key}{cells}", "")?;
        }
        if *more_rows > 0 {
            writeln!(f, "{:indent$}    and {more_rows} more", "")?;
        }
    }
    Ok(())
}

impl Explanation {
    fn points(&self, scores: &[f64]) -> String {
        match self.subject {
            Some(_) => scores.iter().map(|&it| format!("{:>8}", signed(it))).join(" "),
            None => weights(scores),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (table, values) = (&self.prediction, self.prediction.outputs.row(0));
        let prediction = match table.class(0) {
            Some(class) => {
                // Rounding must not make it look certain.
                let probability = match values[table.outputs.chosen[0]] {
                    0.9995..1.0 => "over 0.999".into(),
                    probability => format!("{probability:.3}"),
                };
                format!("{}, with probability {probability}", class.text())
            }
            None if self.subject.is_some() => values.iter().map(|&it| rounded(it, 4)).join(", "),
            None => values.iter().copied().map(number).join(", "),
        };
        let subject = self.subject.clone().unwrap_or_else(|| written(table.examples[0].term()));
        writeln!(f, "{subject}: {prediction}\n\n{}", self.summary)?;
        if !self.reasons.is_empty() || self.rest.is_some() {
            writeln!(f)?;
        }
        for reason in &self.reasons {
            let added = reason.contribution.as_ref().map(|it| self.points(it) + "  ");
            let (lead, says) = match &reason.says {
                Some(says) => (added.unwrap_or("- ".into()), says),
                None => (
                    added.unwrap_or_default() + if reason.holds { "yes  " } else { "no   " },
                    &reason.text,
                ),
            };
            write!(f, "{lead}")?;
            match &reason.findings[..] {
                [] => writeln!(f, "{says}")?,
                findings => write_findings(f, findings, lead.len())?,
            }
            let indent = lead.len() + 2;
            write_proofs(f, &reason.proof, indent)?;
            reason.failed.iter().try_for_each(|goal| writeln!(f, "{:indent$}{goal} fails", ""))?;
        }
        match (&self.rest, self.omitted) {
            (None, 0) => Ok(()),
            (None, more) => writeln!(f, "\n{more} more rule(s) are not shown."),
            (Some([start, others]), more) => {
                if more > 0 {
                    writeln!(f, "{}  {more} other test(s)", self.points(others))?;
                }
                let parts =
                    self.reasons.iter().flat_map(|it| &it.contribution).chain([start, others]);
                let total =
                    (0..start.len()).map(|at| parts.clone().map(|it| it[at]).sum()).collect_vec();
                writeln!(f, "{}  for the average example", self.points(start))?;
                writeln!(f, "{}  in all", self.points(&total))
            }
        }
    }
}
