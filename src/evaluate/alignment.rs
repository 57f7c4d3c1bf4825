//! The learners of an experiment, set up so that all meet the same examples with the same labels.
//!
//! They may have different tasks, such as one data set in Aleph's files and in ACE's.

use std::collections::VecDeque;

use foldhash::HashMap;
use itertools::Itertools;

use super::{EvaluationSet, TrainTestSplit};
use crate::learn::Algorithm;
use crate::model::{Error, Labels, ModelOutputs, Predictions, class_name, positive_class, signs};
use crate::tables::Schema;
use crate::task::{ExampleSubset, Task};
use crate::term::{Stored, Value};

/// A learner with its settings and its task.
pub struct ComparedLearner {
    /// What it is called in the results.
    pub name: String,
    /// What it learns from.
    pub task: Task,
    /// The learner.
    pub algorithm: &'static dyn Algorithm,
}

impl ComparedLearner {
    /// One that is called by its learner's name, and then by whatever else tells it apart.
    pub fn new(
        task: Task,
        algorithm: &'static dyn Algorithm,
        marks: impl IntoIterator<Item = String>,
    ) -> ComparedLearner {
        let name = [algorithm.to_string()].into_iter().chain(marks).join(" ");
        ComparedLearner { name, task, algorithm }
    }
}

/// A compared learner whose examples and labels have been matched to the first learner's.
pub(super) struct AlignedLearner {
    pub contestant: ComparedLearner,
    pub cases: EvaluationSet,
    /// For each example, the first learner's number for it. Empty if they are numbered alike.
    origins: Vec<Option<u32>>,
    /// The class that is scored against the rest, if one is.
    versus: Option<usize>,
}

impl AlignedLearner {
    pub fn new(mut contestant: ComparedLearner) -> Result<AlignedLearner, Error> {
        // No trace is printed, and a search that is traced is slower.
        contestant.task.settings.verbosity = 0;
        if contestant.task.examples.positives.is_empty() {
            return Err(Error::Task("there are no positive examples to learn from".into()));
        }
        let cases = EvaluationSet::of(&contestant.task, contestant.algorithm)?;
        Ok(AlignedLearner { contestant, cases, origins: Vec::new(), versus: None })
    }

    /// Finds this one's examples among those of the first, and takes on its units.
    pub fn follow(&mut self, first: &AlignedLearner) -> Result<(), Error> {
        let (task, theirs) = (&self.contestant.task, &first.contestant.task);
        if self.cases.scored() == first.cases.scored()
            && task.examples.iter().eq(theirs.examples.iter())
        {
            self.cases.units.clone_from(&first.cases.units);
            return Ok(());
        }
        let mut numbers = HashMap::<_, (u32, VecDeque<u32>)>::default();
        for (at, example) in (0..).zip(theirs.examples.iter().take(first.cases.scored())) {
            numbers.entry(first.key(example)).or_insert((at, VecDeque::new())).1.push_back(at);
        }
        let origin = |(at, example): (u32, &Stored)| {
            let (any, unused) = numbers.get_mut(&self.key(example))?;
            if self.cases.is_scored(at) { unused.pop_front() } else { Some(*any) }
        };
        let origins: Vec<Option<u32>> = (0..).zip(task.examples.iter()).map(origin).collect();
        let extra = origins[..self.cases.scored()].iter().position(Option::is_none);
        let lacking = numbers.values().filter_map(|(_, unused)| unused.front()).min();
        if let Some((owner, at)) =
            extra.map(|at| (&*self, at)).or(lacking.map(|&at| (first, at as usize)))
        {
            let (names, only) = (self.names_with(first), &owner.contestant.name);
            let example = owner.example(at);
            return Err(Error::Task(format!(
                "{names} differ in their examples: only {only} has {example}"
            )));
        }
        let units = |origin: &Option<u32>| origin.map(|it| first.cases.units[it as usize].clone());
        self.cases.units = origins.iter().map(|origin| units(origin).unwrap_or_default()).collect();
        self.origins = origins;
        Ok(())
    }

    /// A split of the first learner's examples, in this one's numbers.
    pub fn translate(&self, split: &TrainTestSplit) -> TrainTestSplit {
        if self.origins.is_empty() {
            return split.clone();
        }
        let among = |theirs: &ExampleSubset| -> ExampleSubset {
            let is_in =
                |(_, origin): &(u32, &Option<u32>)| origin.is_some_and(|it| theirs.contains(it));
            (0..).zip(&self.origins).filter(is_in).map(|(at, _)| at).collect()
        };
        let test = among(&split.test).filter(|example| self.cases.is_scored(example));
        TrainTestSplit { train: among(&split.train), test }
    }

    /// Some predictions as they are scored.
    pub fn scored(&self, predictions: Predictions) -> Predictions {
        let (Some(class), Labels::Classes { of, .. }) = (self.versus, &predictions.truth) else {
            return predictions;
        };
        let signed = |all: &[usize]| all.iter().map(|&it| usize::from(it != class)).collect();
        let chances = (0..of.len()).map(|example| predictions.outputs.row(example)[class]);
        let outputs = ModelOutputs {
            classes: signs().into(),
            chosen: signed(&predictions.outputs.chosen),
            width: 2,
            values: chances.flat_map(|chance| [chance, 1.0 - chance]).collect(),
        };
        Predictions::new(outputs, Labels::Classes { names: signs().into(), of: signed(of) })
    }

    /// The arguments of an example, but for its label.
    fn key(&self, example: &Stored) -> Vec<Option<Value>> {
        let Some(target) = &self.cases.target else {
            return example.term().args().map(Value::of).collect();
        };
        let places = target.head.template.match_places(example.term()).unwrap_or_default();
        target.inputs().map(|place| Value::of(*places.get(place)?)).collect()
    }

    fn classes(&self) -> (&[Value], &[usize]) {
        match &self.cases.labels {
            Labels::Classes { names, of } => (names, of),
            Labels::Numbers { .. } => (&[], &[]),
        }
    }

    /// What the classes are called. The signs of an imported task have their names in its table.
    fn class_names(&self) -> Vec<String> {
        let schema = Schema::of(self.contestant.task.background.program()).ok().flatten();
        let signs = schema.and_then(|it| it.target.signs).filter(|_| self.cases.target.is_none());
        signs.map_or_else(|| self.classes().0.iter().map(|&it| class_name(it)).collect(), Vec::from)
    }

    /// The class of each scored example, in the first learner's order.
    fn labels(&self) -> Vec<usize> {
        let mut labels = self.classes().1.to_vec();
        for (origin, &class) in self.origins.iter().flatten().zip(self.classes().1) {
            labels[*origin as usize] = class;
        }
        labels
    }

    fn example(&self, at: usize) -> String {
        let task = &self.contestant.task;
        task.examples.iter().nth(at).map(|it| task.brief(it.term())).unwrap_or_default()
    }

    fn names_with(&self, first: &AlignedLearner) -> String {
        format!("{} and {}", first.contestant.name, self.contestant.name)
    }
}

/// Makes the learners agree on the labels, if need be by scoring one class against the rest.
///
/// Gives the name of the positive class, if there is one.
pub(super) fn agree(
    learners: &mut [AlignedLearner],
    named: Option<&str>,
) -> Result<Option<String>, Error> {
    let usual = |learner: &AlignedLearner| positive_class(learner.classes().0);
    let mut all = learners.iter();
    let chosen = match named {
        Some(name) => {
            let place =
                |it: &AlignedLearner| it.class_names().iter().position(|class| class == name);
            let classes = learners[0].class_names().iter().take(12).join(", ");
            let reason = match classes.is_empty() {
                true => "there is no positive class, since the task is to predict numbers".into(),
                false => format!("there is no class {name}: expected one of {classes}"),
            };
            Some(all.find_map(|it| Some((it, place(it)?))).ok_or(Error::Task(reason))?)
        }
        None if learners.iter().map(|learner| learner.classes().0).all_equal() => None,
        None => all.find_map(|learner| Some((learner, usual(learner)?))),
    };
    let witness = chosen.and_then(|(it, class)| it.labels().iter().position(|&it| it == class));
    let name = chosen.or(usual(&learners[0]).map(|class| (&learners[0], class)));
    let name = name.map(|(learner, class)| learner.class_names().swap_remove(class));
    if let (Some(name), Some(_), None) = (&name, chosen, witness) {
        return Err(Error::Task(format!("no example has the class {name}")));
    }
    learners
        .iter_mut()
        .for_each(|it| it.versus = witness.and_then(|at| it.labels().get(at).copied()));
    let scored = |learner: &AlignedLearner| {
        let label = |class: usize| match learner.versus {
            Some(versus) => signs()[usize::from(class != versus)],
            None => learner.classes().0[class],
        };
        learner.labels().into_iter().map(label).collect_vec()
    };
    let (first, ours) = (&learners[0], scored(&learners[0]));
    for learner in &learners[1..] {
        let (theirs, names) = (scored(learner), learner.names_with(first));
        if ours.len() != theirs.len() {
            return Err(Error::Task(format!("of {names}, one predicts classes and one numbers")));
        }
        if let Some(at) = ours.iter().zip(&theirs).position(|(a, b)| a != b) {
            let example = first.example(at);
            return Err(Error::Task(format!("{names} differ in the class of {example}")));
        }
    }
    Ok(name)
}
