//! The program of least cost, as in learning from failures (Cropper and Morel 2021).
//!
//! Three searches go up by size, and share the best program so far as their bound:
//!
//! - `plain` lists rules with no recursion, as `joins` of `parts`, and a `selection` from its
//!   `pool` makes a program.
//! - `recursion` tries each set of recursive rules with the base rules that can end its calls.
//! - `invention` tries each definition of new predicates, and runs the other two with it.
//!
//! The one that has done least work goes next. Work is counted, and there is one thread, so a run
//! with no time limit always gives the same program. All pruning is sound if a background
//! predicate's answers do not depend on which of its outputs are bound.

mod background;
mod bias;
mod body;
mod cost;
mod interpreter;
mod invention;
mod joins;
mod language;
mod limits;
mod parts;
mod plain;
mod pool;
mod recursion;
mod redundancy;
mod relations;
mod restrictions;
mod rules;
mod search;
mod selection;

use itertools::Itertools;
use serde_json::json;

use super::{Algorithm, Learnt, ReportNote, Stopped, Watcher, classes};
use crate::model::{Error, ProofContext, Rule, Theory};
use crate::task::Task;
use invention::InventionSearch;
use limits::{Cutoff, Searched};
use plain::PlainSearch;
use recursion::RecursiveSearch;
use search::Search;

/// The interpreter recurses as the program does.
const STACK_BYTES: usize = 128 << 20;
/// The work that choosing among the rules so far may take, once the search is cut off.
const LAST_WORK: u64 = 20_000_000;

/// The learner.
pub struct Optimal;

impl Algorithm for Optimal {
    fn name(&self) -> &'static str {
        "optimal"
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        let mut exhausted = None;
        let learnt = classes::rules_for(task, proving, |task, proving| {
            let (own, watcher) = (task.fork(), &mut *watcher);
            let (mut learnt, errors) = std::thread::scope(|scope| {
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                let started = thread.spawn_scoped(scope, move || least_program(&own, watcher));
                let thread = started
                    .map_err(|error| Error::Task(format!("cannot start the search: {error}")))?;
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })?;
            learnt.assess_theory(task, &task.examples, proving)?;
            let wrong = task.examples.iter().enumerate().filter(|&(at, _)| {
                learnt.is_scored()
                    && learnt.search.covered.contains(at) != (at < task.examples.positives.len())
            });
            if let Some(target) = task.targets().first().filter(|_| wrong.count() > errors) {
                let message = "the program makes more errors in Prolog than it did in the search, so it may \
                               not be the best; the background has side effects, or calls the target";
                proving.warn(*target, || message.into());
            }
            exhausted = exhausted.max(learnt.exhausted);
            Ok(learnt)
        })?;
        Ok(Learnt { exhausted, ..learnt })
    }
}

/// The searches that a task calls for.
struct Searches {
    plain: PlainSearch,
    recursive: Option<RecursiveSearch>,
    invention: Option<InventionSearch>,
}

impl Searches {
    fn run(&mut self, search: &mut Search<'_, '_>) -> Searched {
        let mut work = [0; 3];
        loop {
            let is_open = [
                !self.plain.is_done(),
                self.recursive.as_ref().is_some_and(|it| !it.is_done(search)),
                self.invention.as_ref().is_some_and(|it| !it.is_done(search)),
            ];
            let Some(next) = (0..3).filter(|&it| is_open[it]).min_by_key(|&it| work[it]) else {
                return search.spend(0);
            };
            let before = search.meter().work;
            match (next, &mut self.recursive, &mut self.invention) {
                (1, Some(recursive), _) => recursive.step(search)?,
                (2, _, Some(invention)) => invention.step(search)?,
                _ => self.plain.step(search)?,
            }
            work[next] += search.meter().work - before;
        }
    }

    /// What the report says of the program, and of how far the search went.
    fn note(&self, search: &Search<'_, '_>, is_least: bool) -> ReportNote {
        let size: usize = search.best.clauses.iter().map(|it| it.literals.len()).sum();
        let sizes = [
            ("rules", Some(self.plain.size())),
            ("recursive programs", self.recursive.as_ref().map(RecursiveSearch::size)),
            (
                "programs with invented predicates",
                self.invention.as_ref().map(InventionSearch::size),
            ),
        ];
        let tried =
            sizes.iter().filter_map(|&(what, size)| Some(format!("{what} up to size {}", size?)));
        let mut text = match search.objective.is_noisy {
            true => format!("The program has size {size} and cost {}. ", search.best.cost),
            false => format!("The program has size {size}. "),
        };
        text += &match is_least {
            true => "The bias allows no better one.\n".into(),
            false => format!(
                "There may be a better one: the search tried all {}.\n",
                tried.format(", and all ")
            ),
        };
        if search.lacks_constants {
            text += "Some modes have more constants than the setting `constants` lets in.\n";
        }
        let endless = search.interpreter.relations.background.endless.iter();
        let endless = endless.map(|it| it.0.predicate.to_string()).sorted().dedup().join(", ");
        if !endless.is_empty() {
            text += &format!("Rules were left out in which a call of {endless} may not end.\n");
        }
        let searched =
            json!({"rules": sizes[0].1, "recursive": sizes[1].1, "invented": sizes[2].1});
        ReportNote {
            text,
            key: "optimal",
            json: json!({"size": size, "proved": is_least, "searched": searched}),
        }
    }
}

/// The best program that is found, not yet scored, and the most errors that it should make.
fn least_program(task: &Task, watcher: &mut Watcher<'_>) -> Result<(Learnt, usize), Error> {
    let mut search = Search::new(task, watcher).map_err(Error::Task)?;
    let mut searches = Searches {
        plain: PlainSearch::new(&search, &[]),
        recursive: search.language.is_recursive.then(|| RecursiveSearch::new(&search, &[])),
        invention: task.settings.optimal.invent.then(InventionSearch::default),
    };
    let cutoff = searches.run(&mut search).err();
    if let Some(Cutoff::Halt(status)) = cutoff {
        return Err(Error::Halt(status));
    } else if cutoff.is_some() {
        search.interpreter.relations.background.cutoff = None;
        *search.meter() = search.meter().overtime(LAST_WORK);
        // It ends when that work is spent, with the best that it has.
        _ = searches.plain.choose(&mut search, Some(0));
    }
    let notes = vec![searches.note(&search, cutoff.is_none())];
    let given_negatives = task.examples.negatives.len() - search.objective.negatives;
    let rules = (1..).zip(search.best.clauses).map(|(number, clause)| Rule { number, clause });
    let learnt = Learnt {
        nodes: search.tested,
        interrupted: cutoff == Some(Cutoff::Interrupted) && task.background.interrupt().take(),
        exhausted: match cutoff {
            Some(Cutoff::Budget) => Some(Stopped::WorkLimit),
            Some(Cutoff::Memory) => Some(Stopped::MemoryLimit),
            _ => None,
        },
        notes,
        ..Learnt::of_theory(Theory { rules: rules.collect() })
    };
    Ok((learnt, search.best.errors + given_negatives))
}
