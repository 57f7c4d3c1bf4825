//! The report of `hornbeam learn --hardest`.

use std::fmt;

use serde::Serialize;

use crate::cover::Hardest;
use crate::model::Layout;
use crate::task::Task;

#[derive(Serialize)]
struct Entry {
    work: usize,
    text: String,
}

/// Clauses, hardest first, each with the work of its mean covering test.
#[derive(Serialize)]
pub struct Listing(Vec<Entry>);

impl Listing {
    pub fn new(hardest: &Hardest, task: &Task) -> Listing {
        let layout =
            Layout { ops: task.background.program().ops().clone(), width: task.settings.print };
        let entry = |(work, clause)| Entry { work, text: layout.line(&clause) };
        Listing(hardest.clauses().into_iter().map(entry).collect())
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "[hardest clauses to match] [work in one covering test]")?;
        self.0.iter().try_for_each(|Entry { work, text }| writeln!(f, "{work:>10}  {text}"))
    }
}
