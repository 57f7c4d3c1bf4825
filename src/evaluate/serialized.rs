//! Predictions in a shard's JSON. Classes are Prolog text.

use itertools::Itertools;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::{Labels, ModelOutputs, Predictions};
use crate::syntax::{self, Ops};
use crate::term::Value;

#[derive(Serialize, Deserialize)]
struct SerializedPredictions {
    classes: Vec<String>,
    width: usize,
    actual: Vec<usize>,
    chosen: Vec<usize>,
    numbers: Vec<f64>,
    outputs: Vec<f64>,
}

pub fn serialize<S: Serializer>(given: &Predictions, to: S) -> Result<S::Ok, S::Error> {
    let Predictions { outputs: ModelOutputs { classes, chosen, width, values }, truth } =
        given.clone();
    let (actual, numbers) = match truth {
        Labels::Classes { of, .. } => (of, Vec::new()),
        Labels::Numbers { values, .. } => (Vec::new(), values),
    };
    let classes = classes.iter().map(|it| syntax::writeq(it.term(), &Ops::default())).collect();
    SerializedPredictions { classes, width, actual, chosen, numbers, outputs: values }.serialize(to)
}

pub fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<Predictions, D::Error> {
    let SerializedPredictions { classes, width, actual, chosen, numbers, outputs } =
        SerializedPredictions::deserialize(from)?;
    let class = |text: &String| Value::of(syntax::parse(text, &Ops::default()).ok()?.term());
    let names: Vec<Value> = classes.iter().filter_map(class).collect();
    let (examples, truth) = match classes.is_empty() {
        true if numbers.len() == outputs.len() && chosen.is_empty() => {
            (numbers.len() / width.max(1), Labels::Numbers { width, values: numbers })
        }
        false
            if (names.len(), chosen.len()) == (width, actual.len())
                && actual.iter().chain(&chosen).all(|&class| class < width)
                && names.iter().all_unique() =>
        {
            (actual.len(), Labels::Classes { names: names.clone(), of: actual })
        }
        _ => (0, Labels::Numbers { width, values: numbers }),
    };
    if outputs.is_empty() || examples * width != outputs.len() {
        return Err(D::Error::custom("the predictions do not match the labels"));
    }
    Ok(Predictions::new(ModelOutputs { classes: names, chosen, width, values: outputs }, truth))
}
