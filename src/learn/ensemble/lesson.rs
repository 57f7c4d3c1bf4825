//! What one model is learnt from, with the settings that concern classes checked against them.

use super::Job;
use crate::builtins::brief;
use crate::learn::loss::{Loss, balanced};
use crate::model::{Error, Labels, positive_class};
use crate::task::language::Target;
use crate::task::settings::ClassWeights;
use crate::task::{Settings, Task};
use crate::term::Value;

/// The most rules in a model of few classes.
const MOST_RULES: usize = 25;

/// Is told how many members there are so far, and about how many there will be at most.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);

pub struct Lesson<'l> {
    pub loss: Loss<'l>,
    /// The training examples, in order.
    pub examples: &'l [u32],
    pub settings: &'l Settings,
    pub target: &'l Target,
    /// Whether rules are to be clauses for the target, which hold of its positives.
    pub is_theory: bool,
    pub cutoff: Option<(usize, f64)>,
    pub seed: u64,
    pub progress: Progress<'l>,
}

impl<'l> Lesson<'l> {
    pub fn new(
        task: &Task,
        (target, labels): (&'l Target, &'l Labels),
        &Job { settings, examples, .. }: &Job<'l>,
        progress: Progress<'l>,
    ) -> Result<Lesson<'l>, Error> {
        if examples.is_empty() {
            return Err(Error::Task("no examples are left to learn from".into()));
        }
        let mut lesson = Lesson {
            loss: Loss { labels, class_weights: None },
            examples,
            settings,
            target,
            is_theory: task.bias.language.is_none() && target.predicted.is_empty(),
            cutoff: None,
            seed: task.seed(),
            progress,
        };
        lesson.loss.class_weights = lesson.class_weights(task)?;
        lesson.cutoff = lesson.cutoff(task)?;
        Ok(lesson)
    }

    /// The classes, unless the labels are numbers.
    pub fn classes(&self) -> &'l [Value] {
        if let Labels::Classes { names, .. } = self.loss.labels { names } else { &[] }
    }

    pub fn most_rules(&self) -> usize {
        self.settings.max_rules.unwrap_or(MOST_RULES.max(2 * self.classes().len()))
    }

    fn place(&self, task: &Task, setting: &str, class: Value) -> Result<usize, Error> {
        self.classes().iter().position(|&it| it == class).ok_or_else(|| {
            let name = |class: &Value| brief(task.background.program(), class.term());
            let known: Vec<String> = self.classes().iter().take(10).map(name).collect();
            let more = if known.len() < self.classes().len() { ", ..." } else { "" };
            let (class, known) = (name(&class), known.join(", "));
            Error::Task(format!("{setting} names {class}, but the classes are {known}{more}"))
        })
    }

    /// They are scaled so that a training example weighs 1 on average.
    fn class_weights(&self, task: &Task) -> Result<Option<Vec<f64>>, Error> {
        let (listed, of) = match (&self.settings.class_weights, self.loss.labels) {
            (None, _) => return Ok(None),
            (_, Labels::Numbers { .. }) => {
                return Err(Error::Task("class_weights is set, but numbers are predicted".into()));
            }
            (Some(ClassWeights::Balanced), labels) => return Ok(balanced(labels, self.examples)),
            (Some(ClassWeights::Listed(listed)), Labels::Classes { of, .. }) => (listed, of),
        };
        let mut weights = vec![1.0; self.classes().len()];
        for &(class, weight) in listed {
            weights[self.place(task, "class_weights", class)?] = weight;
        }
        let all: f64 = self.examples.iter().map(|&example| weights[of[example as usize]]).sum();
        Ok(Some(weights.iter().map(|it| it * self.examples.len() as f64 / all).collect()))
    }

    fn cutoff(&self, task: &Task) -> Result<Option<(usize, f64)>, Error> {
        let Some((class, least)) = self.settings.cutoff else { return Ok(None) };
        let positive = positive_class(self.classes()).ok_or_else(|| {
            let (count, advice) = (self.classes().len(), "class_weights favours one of many");
            Error::Task(format!("cutoff needs two classes, and there are {count}; {advice}"))
        })?;
        Ok(Some((class.map_or(Ok(positive), |class| self.place(task, "cutoff", class))?, least)))
    }
}

/// What a task's settings ask of any model of some examples.
pub struct Aims {
    /// What an example of each class weighs, unless all weigh 1.
    pub class_weights: Option<Vec<f64>>,
    /// The class that is predicted from some probability on, and that probability.
    pub cutoff: Option<(usize, f64)>,
    /// The most rules in a model that is to be read.
    pub most_rules: usize,
}

impl Aims {
    /// It is an error if the settings do not suit the labels.
    pub fn new(task: &Task, of: (&Target, &Labels), examples: &[u32]) -> Result<Aims, Error> {
        let job = Job { kind: super::Kind::Boost, settings: &task.settings, examples };
        let lesson = Lesson::new(task, of, &job, &|_, _| {})?;
        let (cutoff, most_rules) = (lesson.cutoff, lesson.most_rules());
        Ok(Aims { class_weights: lesson.loss.class_weights, cutoff, most_rules })
    }
}
