//! Clauses and their labels, as a task has them shown.

use crate::atom;
use crate::builtins::{capture_output, describe, report};
use crate::cover::{Clause, Literal};
use crate::engine::{Limits, Machine};
use crate::learn::{ClauseLabel, GoodClauses, Hypothesis, PosOnlySample};
use crate::model::{ClauseLayout, Theory};
use crate::syntax::{Diagnostic, Ops, format_float, writeq};
use crate::task::settings::Evalfn;
use crate::task::{Settings, Task};
use crate::term::{Atom, Stored};

/// Writes clauses in the layout that a task asks for.
pub struct TheoryPrinter {
    pub layout: ClauseLayout,
    settings: Settings,
    /// Runs the user's portrayal, if the task asks for it and it has not gone wrong.
    portrayer: Option<Machine>,
}

impl TheoryPrinter {
    pub fn new(task: &Task) -> TheoryPrinter {
        TheoryPrinter::on(&task.background, &task.settings)
    }

    pub fn on(m: &Machine, settings: &Settings) -> TheoryPrinter {
        let layout = ClauseLayout { ops: m.program().ops().clone(), width: settings.print };
        TheoryPrinter {
            layout,
            settings: settings.clone(),
            portrayer: settings.portray_literals.then(|| m.fork()),
        }
    }

    /// A clause over several lines, the last of them ended. The head comes first.
    pub fn clause<'a>(
        &mut self,
        literals: impl IntoIterator<Item = &'a Literal> + Clone,
    ) -> String {
        self.joined(literals, " and ")
    }

    /// Whether the user's portrayal writes the literals.
    pub fn portrays(&self) -> bool {
        self.portrayer.is_some()
    }

    /// Like [`TheoryPrinter::clause`], but with commas even if it is portrayed.
    pub fn bottom(&mut self, bottom: &Clause) -> String {
        self.joined(&bottom.literals, ", ")
    }

    fn joined<'a>(
        &mut self,
        literals: impl IntoIterator<Item = &'a Literal> + Clone,
        joint: &str,
    ) -> String {
        if let Some(m) = &mut self.portrayer {
            let limits = Limits { inferences: Some(self.settings.inferences as u64), depth: None };
            let (ended, text) = capture_output(m, |m| {
                m.scope(|m| {
                    let goals = Clause::put_goals(m.heap_mut(), literals.clone());
                    let args = [m.heap_mut().list(&goals), m.heap_mut().string(joint)];
                    let goal = m.heap_mut().compound(atom!("$portray_literals"), &args);
                    m.succeeds(goal, limits)
                })
            });
            let Err(stop) = ended else { return text };
            let warning = format!("literals cannot be portrayed: {}", describe(m, &stop));
            report(m, Diagnostic::warning(None, warning));
            self.portrayer = None;
        }
        self.layout.clause(literals)
    }

    /// The rules, each under its number and its covers.
    pub fn theory(
        &mut self,
        theory: &Theory,
        covers: &[(usize, usize)],
        random: Option<&PosOnlySample>,
    ) -> String {
        let mut covers = covers.to_vec();
        let counts = random.iter().flat_map(|random| &random.covers);
        covers.iter_mut().zip(counts).for_each(|(cover, &count)| cover.1 = count);
        let name = if random.is_some() { "Rand" } else { "Neg" };
        ClauseLayout::theory(theory, name, &covers, |clause| self.clause(&clause.literals))
    }

    /// A clause, then its covers and its score.
    pub fn scored(&mut self, best: &Hypothesis) -> String {
        self.clause(&best.clause.literals)
            + &best.label.map(|label| self.counts(label)).unwrap_or_default()
    }

    pub fn good(&mut self, good: &GoodClauses) -> String {
        let mut text =
            String::from(if good.clauses.is_empty() { "" } else { "\n[good clauses]\n" });
        for (clause, &label) in &good.clauses {
            let mut parts = [self.clause(&clause.literals), self.counts(label)];
            // Aleph lists a file of good clauses the other way round.
            parts.rotate_left(usize::from(self.settings.rules.goodfile.is_some()));
            text += &parts.concat();
        }
        text
    }

    pub fn counts(&self, ClauseLabel { positives, negatives, score, .. }: ClauseLabel) -> String {
        let (name, sign) = match self.settings.rules.evalfn {
            Evalfn::Coverage => ("pos-neg", 1.0),
            Evalfn::Compression => ("compression", 1.0),
            Evalfn::Accuracy => ("accuracy", 1.0),
            Evalfn::Laplace => ("laplace estimate", 1.0),
            Evalfn::MEstimate | Evalfn::AutoM => ("m estimate", 1.0),
            Evalfn::PseudoBayes => ("pseudo-bayes estimate", 1.0),
            Evalfn::Wracc => ("novelty", 1.0),
            Evalfn::Entropy => ("entropy", -1.0),
            Evalfn::Gini => ("gini", -1.0),
            Evalfn::PosOnly => ("posonly bayes estimate", 1.0),
            Evalfn::User => ("user defined cost", -1.0),
            Evalfn::Spread => ("standard deviation", -1.0),
        };
        format!(
            "[pos cover = {positives} neg cover = {negatives}] [{name}] [{}]\n",
            number(sign * score)
        )
    }
}

/// Each setting with its value, on a line of its own.
pub fn settings<'a>(values: impl IntoIterator<Item = (Atom, &'a Stored)>, ops: &Ops) -> String {
    let line =
        |(name, value): (Atom, &Stored)| format!("        {name}={}\n", writeq(value.term(), ops));
    let mut lines: Vec<String> = values.into_iter().map(line).collect();
    lines.sort();
    lines.concat()
}

/// `[P,N,L,Score]`
pub fn label(ClauseLabel { positives, negatives, length, score }: ClauseLabel) -> String {
    format!("[{positives},{negatives},{length},{}]", number(score))
}

fn number(value: f64) -> String {
    if value.fract() == 0.0 { (value + 0.0).to_string() } else { format_float(value) }
}
