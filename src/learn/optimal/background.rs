//! Runs background goals and whole programs on the machine.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::limits::Cutoff;
use crate::cover::{Clause, Template};
use crate::engine::{Definition, Limits, Machine, Stop, Table};
use crate::task::Task;
use crate::term::{Cell, Heap, Stored, Value};

/// A call with more answers than this is taken to have no end.
const MOST_ANSWERS: usize = 100_000;
/// The same for the subterms of all its answers.
const MOST_SUBTERMS: usize = 1_000_000;

pub struct Background {
    pub machine: Machine,
    limits: Limits,
    /// Why the search must end, if a goal has met a reason.
    pub cutoff: Option<Cutoff>,
    /// The templates and bound places of calls that did not end. No other such call is made.
    pub endless: HashSet<(Template, Vec<bool>)>,
}

impl Background {
    pub fn new(task: &Task) -> Background {
        let depth = task.settings.depth.map(|depth| depth.min(i32::MAX as usize / 2) as u32);
        let limits = Limits { inferences: Some(task.settings.inferences as u64), depth };
        Background {
            machine: task.background.fork(),
            limits,
            cutoff: None,
            endless: HashSet::default(),
        }
    }

    /// The facts that a template calls, if it calls nothing else.
    pub fn table(&self, template: Template) -> Option<Arc<Table>> {
        match self.machine.program().definition(template.predicate) {
            Definition::Table(table) if template.is_flat() => Some(table.clone()),
            _ => None,
        }
    }

    /// All the places of each distinct answer to a call.
    ///
    /// `None` if it raises an error, does not end or leaves a place unbound.
    pub fn answers(
        &mut self,
        template: Template,
        places: &[Option<Value>],
    ) -> Option<Vec<Vec<Value>>> {
        if let Some(table) = self.table(template) {
            let row = |row: usize| (0..table.arity()).map(|at| table.column(at)[row]).collect();
            return Some(matching_rows(&table, places).into_iter().map(row).collect());
        }
        let pattern = || (template, places.iter().map(Option::is_some).collect_vec());
        if self.cutoff.is_some() || !self.endless.is_empty() && self.endless.contains(&pattern()) {
            return None;
        }
        let (mut found, mut is_ground, mut room) = (Vec::new(), true, MOST_SUBTERMS);
        let (limits, is_test) = (self.limits, places.iter().all(Option::is_some));
        let ended = self.machine.scope(|machine| {
            let (goal, cells) = put_goal(machine.heap_mut(), template, places);
            machine.solve(goal, limits, |machine| {
                let value = |(place, &cell): (&Option<Value>, _)| {
                    place.or_else(|| {
                        room -= machine.term(cell).subterms().take(room).count();
                        Value::of(Some(machine.term(cell)).filter(|_| room > 0)?)
                    })
                };
                let answer: Option<Vec<Value>> = places.iter().zip(&cells).map(value).collect();
                is_ground = answer.is_some();
                found.extend(answer);
                let goes_on = is_ground && !is_test && found.len() < MOST_ANSWERS;
                if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        if matches!(ended, Err(Stop::Exhausted)) || found.len() == MOST_ANSWERS || room == 0 {
            self.endless.insert(pattern());
            return None;
        }
        self.outcome(ended).filter(|()| is_ground)?;
        Some(if found.len() > 1 { found.into_iter().unique().collect() } else { found })
    }

    /// Whether a call with nothing bound fails, as one does that tests its arguments' types.
    pub fn fails_unbound(&mut self, template: Template, constants: &[Option<Value>]) -> bool {
        let limits = Limits { inferences: Some(1000), ..self.limits };
        let proved = self.machine.scope(|machine| {
            let (goal, _) = put_goal(machine.heap_mut(), template, constants);
            machine.succeeds(goal, limits)
        });
        self.outcome(proved) == Some(false)
    }

    /// Which examples plain proof proves with a program, unless it errs or does not end on one.
    pub fn proved<'a>(
        &mut self,
        program: &[Clause],
        examples: impl IntoIterator<Item = &'a Stored>,
    ) -> Option<Vec<bool>> {
        let (mut machine, limits) = (self.machine.fork(), self.limits);
        let proved = (|| {
            for clause in program {
                machine.program_mut().add_clause(clause.to_stored().term(), None)?;
            }
            let prove = |example| {
                machine.scope(|machine| {
                    let goal = machine.heap_mut().put(example);
                    machine.succeeds(goal, limits)
                })
            };
            examples.into_iter().map(prove).collect()
        })();
        self.outcome(proved)
    }

    fn outcome<T>(&mut self, ended: Result<T, Stop>) -> Option<T> {
        match ended {
            Err(Stop::Interrupted) => self.cutoff = Some(Cutoff::Interrupted),
            Err(Stop::Halt(status)) => self.cutoff = Some(Cutoff::Halt(status)),
            _ => {}
        }
        ended.ok()
    }
}

/// The rows of a table that have some values.
pub fn matching_rows(table: &Table, places: &[Option<Value>]) -> Vec<usize> {
    let bound = places.iter().enumerate().filter_map(|(at, place)| Some((at, (*place)?)));
    match bound.unzip::<_, _, Vec<_>, Vec<_>>() {
        (columns, _) if columns.is_empty() => (0..table.len()).collect(),
        (columns, key) => {
            table.index(&columns).rows(&key).iter().map(|&row| row as usize).collect()
        }
    }
}

/// Builds a goal with a variable in each place that has no value, and gives it with its places.
fn put_goal(heap: &mut Heap, template: Template, places: &[Option<Value>]) -> (Cell, Vec<Cell>) {
    let cell = |place: &Option<Value>| match *place {
        Some(value) => heap.value(value),
        None => heap.var(),
    };
    let cells = places.iter().map(cell).collect_vec();
    (template.fill(heap, &cells), cells)
}
