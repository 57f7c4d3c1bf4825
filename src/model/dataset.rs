//! A task's examples as keys and labels.

use std::sync::Arc;

use indexmap::IndexSet;

use super::Error;
use crate::atom;
use crate::cover::node::NodeJoiner;
use crate::cover::{Arg, Literal, Prover, Template};
use crate::task::language::{HeadNotation, Target};
use crate::task::{Examples, Task};
use crate::term::{Cell, Functor, Stored, Term, Value, View};

/// With more classes than this, the label is a number or a name, and no class.
pub(super) const MOST_CLASSES: usize = 2000;

/// What is to be predicted of each example.
#[derive(Clone, PartialEq, Debug)]
pub enum Labels {
    /// One class each.
    Classes {
        /// The classes. Where they tie, the later one wins.
        names: Vec<Value>,
        /// Each example's place among them.
        of: Vec<usize>,
    },
    /// The same number of numbers each.
    Numbers {
        /// How many.
        width: usize,
        /// Those of each example in turn.
        values: Vec<f64>,
    },
}

impl Labels {
    /// The sign of each example, as its class.
    pub fn of_signs(examples: &Examples) -> Labels {
        let of = [vec![0; examples.positives.len()], vec![1; examples.negatives.len()]].concat();
        Labels::Classes { names: signs().into(), of }
    }

    /// The number of examples.
    pub fn examples(&self) -> usize {
        match self {
            Labels::Classes { of, .. } => of.len(),
            Labels::Numbers { width, values } => values.len() / width,
        }
    }

    /// The classes, unless the labels are numbers.
    pub fn classes(&self) -> &[Value] {
        if let Labels::Classes { names, .. } = self { names } else { &[] }
    }

    /// Those of some examples, in that order.
    pub fn select(&self, examples: &[u32]) -> Labels {
        let examples = examples.iter().map(|&example| example as usize);
        match self {
            Labels::Classes { names, of } => {
                Labels::Classes { names: names.clone(), of: examples.map(|at| of[at]).collect() }
            }
            &Labels::Numbers { width, ref values } => {
                let values = examples.flat_map(|at| &values[at * width..][..width]);
                Labels::Numbers { width, values: values.copied().collect() }
            }
        }
    }
}

/// Examples, numbered from 0.
#[derive(Clone)]
pub struct Dataset {
    /// What each is known by: its arguments without the label, so that no test can see that.
    pub keys: Arc<[Stored]>,
    /// Their labels.
    pub labels: Labels,
}

impl Dataset {
    /// The examples of a task. The `known` classes come first, and then any others.
    pub fn new(task: &Task, target: &Target, known: &[Value]) -> Result<Dataset, Error> {
        let (positives, is_sign) = (&task.examples.positives, target.predicted.is_empty());
        let (keys, mut labels) = (Dataset::keys(task, target)?, Vec::new());
        let is_regression = task.settings.predicts_numbers();
        for (at, example) in examples(task, target).enumerate() {
            let fault = |what: &str| fault(task, target, example, what);
            let places = target.head.template.match_places(example.term()).unwrap_or_default();
            if is_sign {
                labels.push(if at < positives.len() { atom!("pos") } else { atom!("neg") }.into());
            }
            for &place in &target.predicted {
                let label = Value::of(places[place]).ok_or_else(|| fault("has no class"))?;
                if is_regression && number(label.term()).is_none() {
                    return Err(fault(
                        "has no number to predict: regression needs one below 1e140",
                    ));
                }
                labels.push(label);
            }
        }
        let labels = match (is_regression, target.predicted.len()) {
            (false, 0 | 1) => classes(&labels, known)?,
            (true, width @ 1..) => {
                let values = labels.iter().filter_map(|label| number(label.term())).collect();
                Labels::Numbers { width, values }
            }
            (true, _) => return Err(Error::Task("regression needs an argument to predict".into())),
            _ => return Err(Error::Task("only regression can predict several arguments".into())),
        };
        Ok(Dataset { keys, labels })
    }

    /// The keys of a task's examples, which need have no labels.
    pub fn keys(task: &Task, target: &Target) -> Result<Arc<[Stored]>, Error> {
        let key = |example: &Stored| match target.head.template.match_places(example.term()) {
            Some(_) => Ok(key(example, target)),
            None => Err(fault(task, target, example, "does not have the form of the others")),
        };
        examples(task, target).map(key).collect()
    }

    /// A reader of these examples, in which the target's inputs are bound.
    pub fn reader(&self, target: &Target, prover: Prover, memory: usize) -> NodeJoiner {
        reader(&self.keys, target, prover, memory)
    }

    /// Every example's number.
    pub fn all(&self) -> Vec<u32> {
        (0..self.keys.len() as u32).collect()
    }
}

/// The classes of a task whose label is an example's sign.
pub fn signs() -> [Value; 2] {
    [atom!("pos").into(), atom!("neg").into()]
}

/// A reader of the examples with these keys, in which the target's inputs are bound.
pub fn reader(keys: &Arc<[Stored]>, target: &Target, prover: Prover, memory: usize) -> NodeJoiner {
    let args: Vec<Arg> = target.inputs().map(|place| Arg::Var(place as u32)).collect();
    let template = Template::flat(Functor::new(atom!("$example"), args.len()));
    NodeJoiner::new(prover, Literal { template, args: args.into() }, keys.clone(), memory)
}

/// Negatives say nothing of a label that is an argument.
fn examples<'a>(task: &'a Task, target: &Target) -> impl Iterator<Item = &'a Stored> {
    let is_sign = target.predicted.is_empty();
    task.examples.positives.iter().chain(task.examples.negatives.iter().filter(move |_| is_sign))
}

fn fault(task: &Task, target: &Target, example: &Stored, what: &str) -> Error {
    let model = (target.notation == HeadNotation::Models)
        .then(|| super::namer(Some(&target.clone().into()), task)(example));
    let name = task.brief(model.as_ref().unwrap_or(example).term());
    Error::Task(format!("the example {name} {what}"))
}

fn key(example: &Stored, target: &Target) -> Stored {
    Stored::build(|heap| {
        let example = heap.put(example);
        let places = target.head.template.match_places(heap.term(example)).unwrap_or_default();
        let inputs: Vec<Cell> = target.inputs().map(|place| places[place].cell()).collect();
        drop(places);
        heap.compound(atom!("$example"), &inputs)
    })
}

pub(super) fn number(term: Term<'_>) -> Option<f64> {
    match term.view() {
        View::Int(int) => Some(int as f64),
        // Squares must be finite too.
        View::Float(float) => Some(float).filter(|float| float.abs() < 1e140),
        _ => None,
    }
}

fn classes(labels: &[Value], known: &[Value]) -> Result<Labels, Error> {
    let (mut names, signs): (IndexSet<Value>, [Value; 2]) =
        (known.iter().copied().collect(), signs());
    let mut others: IndexSet<Value> =
        labels.iter().copied().filter(|label| !names.contains(label)).collect();
    others.sort_by(|a, b| a.term().cmp(&b.term()));
    if names.is_empty() && others.iter().all(|class| signs.contains(class)) {
        names.extend(signs);
    }
    names.extend(others);
    if names.len() > MOST_CLASSES {
        return Err(Error::Task(format!(
            "there are {} classes, and the limit is {MOST_CLASSES}; \
             to predict a number, set tilde_mode to regression",
            names.len()
        )));
    }
    let of = labels.iter().filter_map(|label| names.get_index_of(label)).collect();
    Ok(Labels::Classes { names: names.into_iter().collect(), of })
}
