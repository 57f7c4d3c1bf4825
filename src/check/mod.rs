//! Finds the faults in a task that would otherwise only show as a poor model.
//!
//! Some are in its `declarations`, `types`, `facts` and `examples`, and cost next to nothing. The others
//! need the modes to be run on the examples: those with no `answers`, `constants` that are
//! identifiers, and `leaks` of the label. After learning, `advice` says what kept rules out.

mod advice;
mod answers;
mod constants;
mod declarations;
mod depth;
mod examples;
mod facts;
mod hidden;
mod hyphens;
mod leaks;
mod mode_answers;
mod types;

use indexmap::IndexMap;

pub use advice::{advice, ties, why_not_json};
pub use hidden::refuse_hidden_reads;

use crate::learn::Algorithm;
use crate::model::Error;
use crate::syntax::{Diagnostic, Location};
use crate::task::Task;
pub use crate::task::{Finding, Flaw};

/// The most findings of one kind that a check lists, and that a learner warns of.
const MOST_LISTED: usize = 10;
const MOST_WARNED: usize = 3;

/// Every fault that can be found, those that loading has warned of included, in file order.
pub fn check(task: &Task, learner: &dyn Algorithm) -> Result<Vec<Finding>, Error> {
    let mut findings = quick(task, learner, MOST_LISTED);
    let (program, reached) = (task.background.program(), declarations::reached(task));
    declarations::undefined_callees(program, &reached, &mut findings);
    hidden::findings(task).into_iter().for_each(|it| findings.add(it));
    facts::check(task, &reached, &mut findings);
    if !task.examples.negatives.is_empty() {
        examples::proved_negatives(task, &mut findings)?;
    }
    mode_answers::gather(task, &mut findings, |evidence, findings| {
        answers::check(evidence, findings)?;
        let identifiers = constants::check(evidence, findings)?;
        leaks::check(evidence, &identifiers, findings);
        Ok(())
    })?;
    let mut all = noticed(task);
    all.extend(findings.finish());
    let place = |at: Location| (at.file.as_str(), at.line, at.column);
    all.sort_by_key(|finding| (finding.location.is_none(), finding.location.map(place)));
    Ok(all)
}

/// The faults that loading has warned of.
pub fn noticed(task: &Task) -> Vec<Finding> {
    task.bias.origins.noticed.iter().filter(|it| it.flaw != Flaw::IdleSetting).cloned().collect()
}

/// Warnings for a learner's user, of the faults that can be found without running a goal.
pub fn warnings(task: &Task, learner: &dyn Algorithm) -> Vec<Diagnostic> {
    quick(task, learner, MOST_WARNED).finish().iter().map(Finding::as_warning).collect()
}

fn quick(task: &Task, learner: &dyn Algorithm, most: usize) -> Findings {
    let mut findings = Findings { most, ..Findings::default() };
    let hyphenated = hyphens::check(task, &mut findings);
    match &task.bias.language {
        Some(language) => types::check_rmodes(task, language, &mut findings),
        None => {
            let explained = declarations::check(task, hyphenated, &mut findings);
            types::check_modes(task, learner, &mut findings);
            examples::check(task, learner, &explained, &mut findings);
            declarations::bodiless(task, &mut findings);
        }
    }
    findings
}

/// The first few findings of each kind.
#[derive(Default)]
struct Findings {
    most: usize,
    /// Each kind's findings, and how many there are in all.
    kinds: IndexMap<Flaw, (Vec<Finding>, usize)>,
}

impl Findings {
    fn add(&mut self, finding: Finding) {
        self.add_with(finding.flaw, || finding);
    }

    fn error(&mut self, flaw: Flaw, at: Option<Location>, message: String, fix: impl Into<String>) {
        self.add(Finding::error(flaw, at, message).fixed_by(fix));
    }

    fn warn(&mut self, flaw: Flaw, at: Option<Location>, message: String, fix: impl Into<String>) {
        self.add(Finding::warning(flaw, at, message).fixed_by(fix));
    }

    /// Counts a finding, and words it only if it is to be listed.
    fn add_with(&mut self, flaw: Flaw, finding: impl FnOnce() -> Finding) {
        let (listed, count) = self.kinds.entry(flaw).or_default();
        listed.extend((*count < self.most).then(finding));
        *count += 1;
    }

    fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.kinds.values().flat_map(|(listed, _)| listed).filter(|it| it.is_error)
    }

    /// Whether a declaration is known to be at fault, so that its consequences are not reported too.
    fn blames(&self, location: Option<Location>) -> bool {
        location.is_some() && self.errors().any(|it| it.location == location)
    }

    fn finish(mut self) -> Vec<Finding> {
        for (listed, count) in self.kinds.values_mut() {
            let more = *count - listed.len();
            if let Some(last) = listed.last_mut().filter(|_| more > 0) {
                last.message += &format!(" (and {more} more like it)");
            }
        }
        self.kinds.into_values().flat_map(|(listed, _)| listed).collect()
    }
}

/// A count with its noun, such as "1 example" or "2 examples".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Where a second place is, for a message that begins with the first.
fn seen_from(here: Option<Location>, there: Option<Location>) -> String {
    match there {
        Some(there) if here.is_some_and(|here| here.file == there.file) => {
            format!(" on line {}", there.line)
        }
        Some(there) => format!(" at {}:{}", there.file, there.line),
        None => String::new(),
    }
}
