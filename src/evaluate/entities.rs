//! The things that examples are about, such as drugs or customers.
//!
//! A model can score well on ordinary folds by knowing each such thing, and yet say nothing of a
//! new one. So whole entities can be held out, and folds that share them get a warning.

use std::ops::ControlFlow;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::cases::first_match;
use super::{EvaluationSet, TrainTestSplit};
use crate::builtins::brief;
use crate::engine::{Limits, Machine};
use crate::learn::HoldOutUnits;
use crate::model::{Error, class_name};
use crate::tables::{Schema, row_key};
use crate::task::ace::models;
use crate::task::language::HeadNotation;
use crate::task::{Mode, PlaceRole, Task};
use crate::term::{Atom, Cell, Functor, Stored, Value, View};

/// With fewer values than this, a type is a category and not a kind of entity.
const FEWEST_IN_HEAD: usize = 5;
/// The same for a type that the background leads to, as most categories are.
const FEWEST_LINKED: usize = 10;
/// The share of a test set that must be known from training for that to be worth a warning.
pub(super) const NOTABLE: f64 = 0.1;

/// The entities of one example.
type EntityList = SmallVec<[Value; 2]>;

/// A background literal with one input, and one of its other places.
struct EntityLink<'s> {
    mode: &'s Mode,
    from: (usize, Value),
    to: (usize, Value),
}

struct EntityFinder<'a> {
    task: &'a Task,
    cases: &'a EvaluationSet,
    machine: Machine,
    /// Whether a row's term also names the example that it was reached from.
    hides_rows: bool,
}

impl EvaluationSet {
    /// The same cases, with entities as the units. An example that mentions none is its own.
    ///
    /// `kind` is a type, some numbers of arguments, the indicator of a predicate, or `repeats`.
    pub fn by_entities(self, task: &Task, kind: &str) -> Result<EvaluationSet, Error> {
        if kind == "repeats" {
            return Ok(self.by_rows(task));
        }
        let mentions = EntityFinder::new(task, &self).named(kind.trim())?;
        let entities: IndexSet<Value, RandomState> = mentions.iter().flatten().copied().collect();
        if entities.len() < 2 {
            let count = entities.len();
            let reason = format!("cannot hold out {kind}: the examples mention {count} of them");
            return Err(Error::Task(reason));
        }
        let units = |(mentions, own): (&EntityList, &HoldOutUnits)| match mentions.is_empty() {
            true => own.iter().map(|unit| unit + entities.len() as u32).collect(),
            false => {
                let places = mentions.iter().filter_map(|entity| entities.get_index_of(entity));
                places.map(|place| place as u32).sorted_unstable().dedup().collect()
            }
        };
        Ok(EvaluationSet { units: mentions.iter().zip(&self.units).map(units).collect(), ..self })
    }

    /// A warning, if a split tests on entities that it also learns from.
    pub(super) fn shared_entities(&self, task: &Task, split: &TrainTestSplit) -> Option<String> {
        let (mut finder, bodies) = (EntityFinder::new(task, self), task.bias.first_literals());
        let warning = |kind: Value, mentions: Vec<EntityList>, fewest: usize| {
            let of = |example: u32| mentions[example as usize].iter().filter(|it| is_name(**it));
            let known: HashSet<&Value> = split.train.iter().flat_map(of).collect();
            let shared = split.test.iter().filter(|&it| of(it).any(|it| known.contains(it)));
            let (share, kind) = (shared.count() as f64 / split.test.len() as f64, class_name(kind));
            (known.len() >= fewest && share >= NOTABLE).then(|| {
                format!(
                    "training and test sets share entities of the type {kind}: in the first test \
                     set, {:.0}% of the examples mention one that is learnt from. For the accuracy \
                     on new ones, use --hold-out {kind}",
                    100.0 * share
                )
            })
        };
        let in_head = |kind| warning(kind, finder.in_head(kind), FEWEST_IN_HEAD);
        if let Some(warning) = finder.head_types().into_iter().find_map(in_head) {
            return Some(warning);
        }
        let is_described =
            |kind: Value| links(&bodies).any(|link| link.from.1 == kind && link.to.1 != kind);
        let kinds = finder.head_types();
        let mut keys = links(&bodies).filter(|EntityLink { mode, from, to }| {
            // To hold out a type of the head is to hold out the head's arguments, and no link.
            kinds.contains(&from.1)
                && !kinds.contains(&to.1)
                && mode.marked(PlaceRole::Output).contains(to)
                && is_described(to.1)
                && !task.background.program().reach_of(mode.template.predicate).effects
        });
        keys.find_map(|link| warning(link.to.1, finder.linked(&link, 1).ok()??, FEWEST_LINKED))
    }
}

/// Whether a value could be an identifier.
fn is_name(value: Value) -> bool {
    value.term().as_compound().is_none() && !matches!(value.term().view(), View::Float(_))
}

fn links(bodies: &[Mode]) -> impl Iterator<Item = EntityLink<'_>> {
    let single =
        bodies.iter().filter_map(|it| Some((it, it.marked(PlaceRole::Input).exactly_one().ok()?)));
    single.flat_map(|(mode, from)| {
        let others = mode.marked(PlaceRole::Output).chain(mode.marked(PlaceRole::Constant));
        others.map(move |to| EntityLink { mode, from, to })
    })
}

impl<'a> EntityFinder<'a> {
    fn new(task: &'a Task, cases: &'a EvaluationSet) -> EntityFinder<'a> {
        let schema = Schema::of(task.background.program()).ok().flatten();
        let hides_rows = schema.is_some_and(|it| it.hides_rows());
        EntityFinder { task, cases, machine: task.background.fork(), hides_rows }
    }

    fn named(&mut self, name: &str) -> Result<Vec<EntityList>, Error> {
        let numbers: Result<Vec<usize>, _> = name.split(',').map(|it| it.trim().parse()).collect();
        if let Ok(numbers) = numbers {
            return self.in_arguments(&numbers);
        }
        if let Some((name, Ok(arity))) = name.rsplit_once('/').map(|it| (it.0, it.1.parse::<u8>()))
        {
            return self.by_predicate(Functor::new(Atom::new(name), arity.into()));
        }
        let (kinds, bodies) = (self.head_types(), self.task.bias.first_literals());
        if let Some(&kind) = kinds.iter().find(|&&kind| class_name(kind) == name) {
            return Ok(self.in_head(kind));
        }
        let reachable = || links(&bodies).filter(|link| kinds.contains(&link.from.1));
        let leading = reachable().filter(|link| class_name(link.to.1) == name);
        let mut all: Option<Vec<EntityList>> = None;
        for link in
            leading.unique_by(|link| (link.mode.template, &link.mode.places, link.from, link.to))
        {
            let found = self.linked(&link, usize::MAX)?.unwrap_or_default();
            let all = all.get_or_insert_with(|| vec![EntityList::new(); found.len()]);
            all.iter_mut().zip(found).for_each(|(mentions, more)| mentions.extend(more));
        }
        all.ok_or_else(|| {
            let known = kinds.iter().copied().chain(reachable().map(|link| link.to.1)).unique();
            let known = known.take(12).map(|kind| class_name(kind) + ", ").join("");
            Error::Task(format!(
                "cannot hold out {name}: expected {known}numbers of arguments such as 1,2, \
                 or a predicate such as owner/2"
            ))
        })
    }

    /// The types of what the examples are about.
    fn head_types(&self) -> Vec<Value> {
        let heads = self.cases.heads.iter();
        let kinds = heads
            .flat_map(|head| head.kinds(PlaceRole::Input).chain(head.kinds(PlaceRole::Output)));
        kinds.filter(|&kind| kind != Value::NIL).unique().collect()
    }

    fn in_head(&self, kind: Value) -> Vec<EntityList> {
        let mentions = |example| {
            let (mode, places) = first_match(&self.cases.heads, example)?;
            let marked = mode.marked(PlaceRole::Input).chain(mode.marked(PlaceRole::Output));
            Some(
                marked.filter(|it| it.1 == kind).filter_map(|it| Value::of(places[it.0])).collect(),
            )
        };
        self.task.examples.iter().map(|example| mentions(example).unwrap_or_default()).collect()
    }

    fn in_arguments(&self, numbers: &[usize]) -> Result<Vec<EntityList>, Error> {
        let mentions = |example: &Stored| {
            let argument = |&number: &usize| {
                let found = number.checked_sub(1).and_then(|at| example.term().args().nth(at));
                found.map(Value::of).ok_or_else(|| {
                    let example = brief(self.machine.program(), example.term());
                    Error::Task(format!("cannot hold out argument {number}: {example} has none"))
                })
            };
            numbers.iter().map(argument).flatten_ok().collect()
        };
        self.task.examples.iter().map(mentions).collect()
    }

    /// The answers in the last argument, given an example's first arguments in the others.
    fn by_predicate(&mut self, predicate: Functor) -> Result<Vec<EntityList>, Error> {
        let is_model =
            self.cases.target.as_ref().is_some_and(|it| it.notation == HeadNotation::Models);
        if predicate.arity == 0 || !self.machine.program().is_user_defined(predicate) {
            return Err(Error::Task(format!("cannot hold out {predicate}: it is not defined")));
        }
        let examples = self.task.examples.iter();
        let mentions = |example: &Stored| {
            self.answers(usize::MAX, |machine| {
                let heap = machine.heap_mut();
                let example = heap.put(example);
                let keys = heap.term(example).arg_cells();
                let mut args: Vec<Cell> = (0..predicate.arity).map(|_| heap.var()).collect();
                let given = if is_model { 0 } else { keys.len().min(args.len() - 1) };
                args[..given].copy_from_slice(&keys[..given]);
                let goal = heap.compound(predicate.name, &args);
                let goal = if is_model { models::inside(heap, keys[0], goal) } else { goal };
                (goal, args[args.len() - 1])
            })
        };
        examples.map(mentions).collect()
    }

    /// What a link leads to from each example. Nothing if it ever gives more than `most`.
    fn linked(
        &mut self,
        link: &EntityLink<'_>,
        most: usize,
    ) -> Result<Option<Vec<EntityList>>, Error> {
        let mut all = self.in_head(link.from.1);
        for mentions in &mut all {
            for from in std::mem::take(mentions) {
                let found = self.answers(most, |machine| {
                    let heap = machine.heap_mut();
                    let places = link.mode.arguments(heap, |heap| heap.value(from));
                    (link.mode.template.fill(heap, &places), places[link.to.0])
                })?;
                if found.len() > most {
                    return Ok(None);
                }
                mentions.extend(found);
            }
        }
        Ok(Some(all))
    }

    /// The values that a goal gives to a variable, up to one more than `most`.
    fn answers(
        &mut self,
        most: usize,
        build: impl FnOnce(&mut Machine) -> (Cell, Cell),
    ) -> Result<EntityList, Error> {
        let limits = Limits { inferences: Some(self.task.settings.inferences as u64), depth: None };
        let hides_rows = self.hides_rows;
        self.machine.scope(|machine| {
            let ((goal, entity), mut found) = (build(machine), EntityList::new());
            let ended = machine.solve(goal, limits, |machine| {
                let entity = machine.term(entity);
                found.extend(Value::of(if hides_rows { row_key(entity) } else { entity }));
                if found.len() > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            ended.map(|()| found).map_err(|stop| match Error::of(machine, stop) {
                Error::Task(reason) => {
                    let goal = brief(machine.program(), machine.term(goal));
                    Error::Task(format!("{reason}, while proving {goal}"))
                }
                stopped => stopped,
            })
        })
    }
}
