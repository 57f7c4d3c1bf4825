//! The learner's steps in the layout of Aleph's trace.

use std::time::Instant;

use super::candidates::CandidateTexts;
use super::printer::{TheoryPrinter, label};
use crate::builtins::write_output;
use crate::cover::Clause;
use crate::engine::Machine;
use crate::learn::{AcceptableClause, Event};
use crate::syntax::{format_float, writeq};
use crate::task::Task;
use crate::term::Stored;

const RULE: &str = "[-------------------------------------]\n";

/// Writes events to the current output.
pub struct Tracer {
    pub output: Machine,
    pub printer: TheoryPrinter,
    candidates: CandidateTexts,
    /// The last line of counts.
    counts: String,
    positives: usize,
    examples: usize,
    most_nodes: usize,
    /// When the run began, when its latest step did, and when the searches for its latest seed did.
    started: [Instant; 3],
}

fn seconds(since: Instant) -> String {
    format_float(since.elapsed().as_secs_f64())
}

impl Tracer {
    pub fn new(task: &Task) -> Tracer {
        let positives = task.examples.positives.len();
        Tracer {
            output: task.background.fork(),
            printer: TheoryPrinter::new(task),
            candidates: CandidateTexts::default(),
            counts: String::new(),
            positives,
            examples: positives + task.examples.negatives.len(),
            most_nodes: task.settings.rules.nodes,
            started: [Instant::now(); 3],
        }
    }

    /// Writes an event. If no one reads the output any more, learning is interrupted.
    pub fn show(&mut self, event: &Event<'_>) {
        let text = match *event {
            Event::Candidate(literals) if !self.printer.portrays() => {
                self.candidates.text(&self.printer.layout, literals)
            }
            Event::Counted(positives, negatives) => {
                let [p, n] = &mut [itoa::Buffer::new(); 2];
                self.counts.clear();
                self.counts.extend(["[", p.format(positives), "/", n.format(negatives), "]\n"]);
                &self.counts
            }
            _ => &self.text(event),
        };
        if write_output(&mut self.output, text).is_err() {
            self.output.interrupt().raise();
        }
    }

    /// The lines for an event that is rare enough to have a string of its own.
    fn text(&mut self, event: &Event<'_>) -> String {
        match *event {
            Event::Seed(seed, atom) if seed >= self.examples => {
                self.seed(seed - self.examples, atom)
            }
            Event::Seed(seed, atom) => {
                format!("[select example] [{}]\n{}", seed + 1, self.seed(seed, atom))
            }
            Event::Saturated(bottom) => self.bottom(bottom),
            Event::Searching(best) => {
                self.started[1] = Instant::now();
                format!("[reduce]\n[best label so far] [{}/0]\n", label(best))
            }
            Event::Candidate(literals) => self.printer.clause(literals.iter().copied()),
            Event::Acceptable(noted) => self.noted(noted),
            Event::Searched(strategy, best, nodes) => {
                let time = format!("[{strategy} search time] [{}]\n", seconds(self.started[2]));
                let heading = match strategy {
                    "" if nodes >= self.most_nodes => {
                        format!("[node limit reached]\n{}", self.ending(nodes))
                    }
                    "" => self.ending(nodes),
                    "sample" => "[selected from sample]\n".into(),
                    "rls" => {
                        format!("[rls nodes constructed] [{nodes}]\n{time}[rls best result]\n")
                    }
                    name => {
                        format!(
                            "[{name} clauses constructed] [{nodes}]\n{time}[{name} best clause]\n"
                        )
                    }
                };
                heading + &self.printer.scored(best)
            }
            Event::Note(name, None) => format!("[{name}]\n"),
            Event::Note(name, Some(value)) => format!("[{name}] [{value}]\n"),
            Event::Counted(..) | Event::Settled { .. } | Event::Finished => String::new(),
            Event::Progress { left, .. } => {
                format!("[atoms left] [{left}]\n{}", self.progress(left))
            }
        }
    }

    pub fn seed(&mut self, seed: usize, atom: &Stored) -> String {
        self.started[1..].fill(Instant::now());
        format!("[sat] [{}]\n[{}]\n", seed + 1, writeq(atom.term(), &self.printer.layout.ops))
    }

    pub fn bottom(&mut self, bottom: &Clause) -> String {
        let time = seconds(self.started[1]);
        let (text, count) = (self.printer.bottom(bottom), bottom.literals.len());
        format!("\n[bottom clause]\n{text}[literals] [{count}]\n[saturation time] [{time}]\n")
    }

    pub fn noted(
        &mut self,
        AcceptableClause { hypothesis, node, is_best }: &AcceptableClause,
    ) -> String {
        let (kind, clause) =
            (if *is_best { "found" } else { "good" }, self.printer.scored(hypothesis));
        let label = hypothesis.label.map(label).unwrap_or_default();
        format!(
            "{RULE}[{kind} clause]\n{clause}[clause label] [{label}]\n[clauses constructed] [{node}]\n{RULE}"
        )
    }

    /// The lines between a search and its best clause.
    pub fn ending(&mut self, nodes: usize) -> String {
        let time = seconds(std::mem::replace(&mut self.started[1], Instant::now()));
        format!("[clauses constructed] [{nodes}]\n[search time] [{time}]\n[best clause]\n")
    }

    pub fn progress(&self, left: usize) -> String {
        let each = self.started[0].elapsed().as_secs_f64()
            / self.positives.saturating_sub(left).max(1) as f64;
        let estimate = format_float(each * left as f64);
        format!(
            "[positive examples left] [{left}]\n[estimated time to finish (secs)] [{estimate}]\n"
        )
    }
}
