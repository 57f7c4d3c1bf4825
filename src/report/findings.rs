//! What a check of a task has found, as text and as JSON.

use serde_json::{Value as Json, json};

use crate::check::{Finding, counted};

/// How many are errors, and how many are warnings.
fn counts(findings: &[Finding]) -> (usize, usize) {
    let errors = findings.iter().filter(|it| it.is_error).count();
    (errors, findings.len() - errors)
}

/// The findings, a line each, and how many there are.
pub fn text(findings: &[Finding]) -> String {
    let lines: String = findings.iter().map(|it| format!("{}\n", it.diagnostic())).collect();
    match counts(findings) {
        (0, 0) => "no faults found\n".into(),
        (errors, warnings) => {
            format!("{lines}{}, {}\n", counted(errors, "error"), counted(warnings, "warning"))
        }
    }
}

/// The findings, with their counts.
pub fn json(findings: &[Finding]) -> Json {
    let each = |it: &Finding| {
        json!({
            "severity": it.severity(),
            "kind": it.flaw.name(),
            "file": it.location.map(|at| at.file.as_str()),
            "line": it.location.map(|at| at.line),
            "message": it.message,
            "fix": it.fix,
        })
    };
    let ((errors, warnings), all) = (counts(findings), Json::from_iter(findings.iter().map(each)));
    json!({"errors": errors, "warnings": warnings, "findings": all})
}
