//! What a model is to minimise and within what limits, from a task's settings and its labels.

use super::loss::{Loss, balanced};
use crate::builtins::brief;
use crate::model::{Ensemble, EnsembleKind, Error, Labels, LinkFunction, positive_class};
use crate::task::Task;
use crate::task::language::Target;
use crate::task::settings::ClassWeights;
use crate::term::Value;

/// The most rules in a model of few classes.
const MOST_RULES: usize = 25;

/// The loss on some examples, and what the settings ask of any model of them.
pub struct Objective<'l> {
    pub loss: Loss<'l>,
    /// The class that is predicted from some probability on, and that probability.
    pub cutoff: Option<(usize, f64)>,
    /// The most rules in a model that is to be read.
    pub most_rules: usize,
}

impl<'l> Objective<'l> {
    /// It is an error if the settings do not suit the labels.
    pub fn new(task: &Task, labels: &'l Labels, examples: &[u32]) -> Result<Self, Error> {
        if examples.is_empty() {
            return Err(Error::Task("no examples are left to learn from".into()));
        }
        let classes = labels.classes();
        Ok(Objective {
            loss: Loss {
                class_weights: class_weights(task, labels, examples)?,
                ..Loss::plain(labels)
            },
            cutoff: cutoff(task, classes)?,
            most_rules: task
                .settings
                .ensemble
                .max_rules
                .unwrap_or(MOST_RULES.max(2 * classes.len())),
        })
    }

    /// An ensemble without members. Each of its tests is to have its own root.
    pub fn empty_ensemble(&self, family: EnsembleKind, target: &Target) -> Ensemble {
        let loss = &self.loss;
        Ensemble {
            family,
            target: target.rootless(),
            classes: loss.labels.classes().to_vec(),
            base: loss.widen(&vec![0.0; loss.width()]),
            members: Vec::new(),
            terms: Vec::new(),
            link: if family == EnsembleKind::Forest { LinkFunction::Identity } else { loss.link() },
            cutoff: self.cutoff,
        }
    }
}

/// The place among the classes of one that a setting names.
fn place(task: &Task, classes: &[Value], setting: &str, class: Value) -> Result<usize, Error> {
    classes.iter().position(|&it| it == class).ok_or_else(|| {
        let name = |class: &Value| brief(task.background.program(), class.term());
        let known: Vec<String> = classes.iter().take(10).map(name).collect();
        let more = if known.len() < classes.len() { ", ..." } else { "" };
        let (class, known) = (name(&class), known.join(", "));
        Error::Task(format!("{setting} names {class}, but the classes are {known}{more}"))
    })
}

/// They are scaled so that a training example weighs 1 on average.
fn class_weights(
    task: &Task,
    labels: &Labels,
    examples: &[u32],
) -> Result<Option<Vec<f64>>, Error> {
    let (listed, names, of) = match (&task.settings.ensemble.class_weights, labels) {
        (None, _) => return Ok(None),
        (_, Labels::Numbers { .. }) => {
            return Err(Error::Task("class_weights is set, but numbers are predicted".into()));
        }
        (Some(ClassWeights::Balanced), _) => return Ok(balanced(labels, examples)),
        (Some(ClassWeights::Listed(listed)), Labels::Classes { names, of }) => (listed, names, of),
    };
    let mut weights = vec![1.0; names.len()];
    for &(class, weight) in listed {
        weights[place(task, names, "class_weights", class)?] = weight;
    }
    let all: f64 = examples.iter().map(|&example| weights[of[example as usize]]).sum();
    Ok(Some(weights.iter().map(|it| it * examples.len() as f64 / all).collect()))
}

fn cutoff(task: &Task, classes: &[Value]) -> Result<Option<(usize, f64)>, Error> {
    let Some((class, least)) = task.settings.ensemble.cutoff else { return Ok(None) };
    let positive = positive_class(classes).ok_or_else(|| {
        let (count, advice) = (classes.len(), "class_weights favours one of many");
        Error::Task(format!("cutoff needs two classes, and there are {count}; {advice}"))
    })?;
    let class = class.map_or(Ok(positive), |class| place(task, classes, "cutoff", class))?;
    Ok(Some((class, least)))
}
