//! What a model says of some examples, and how that compares with their labels.

use itertools::Itertools;

use super::{Labels, PredictionScore, RankingScore};
use crate::term::Value;

/// What a model says of each of some examples.
#[derive(Clone, PartialEq, Debug)]
pub struct ModelOutputs {
    /// The classes, unless it predicts numbers.
    pub classes: Vec<Value>,
    /// The place among them of the class that is chosen for each example. Empty for numbers.
    pub chosen: Vec<usize>,
    /// The number of classes, or of numbers that are predicted.
    pub width: usize,
    /// For each example in turn, the probability of each class, or its numbers.
    pub values: Vec<f64>,
}

impl ModelOutputs {
    /// The number of examples.
    pub fn examples(&self) -> usize {
        self.values.len() / self.width.max(1)
    }

    /// One example's probabilities or numbers.
    pub fn row(&self, example: usize) -> &[f64] {
        &self.values[example * self.width..][..self.width]
    }

    /// The same outputs over other classes, which include these.
    fn over(&self, classes: &[Value]) -> ModelOutputs {
        let (width, places) = (classes.len(), places(&self.classes, classes));
        let mut values = vec![0.0; self.examples() * width];
        for (example, row) in values.chunks_mut(width.max(1)).enumerate() {
            places.iter().zip(self.row(example)).for_each(|(&at, &value)| row[at] = value);
        }
        let chosen = self.chosen.iter().map(|&class| places[class]).collect();
        ModelOutputs { classes: classes.to_vec(), chosen, width, values }
    }
}

fn places(some: &[Value], all: &[Value]) -> Vec<usize> {
    some.iter().filter_map(|class| all.iter().position(|it| it == class)).collect()
}

/// Outputs beside the true labels.
#[derive(Clone, PartialEq, Debug)]
pub struct Predictions {
    /// What the model says. Its classes are those of the labels, in their order.
    pub outputs: ModelOutputs,
    /// The labels.
    pub truth: Labels,
}

impl Predictions {
    /// The labels' classes must include those of the outputs.
    pub fn new(outputs: ModelOutputs, truth: Labels) -> Predictions {
        match &truth {
            Labels::Classes { names, .. } if *names != outputs.classes => {
                Predictions { outputs: outputs.over(names), truth }
            }
            _ => Predictions { outputs, truth },
        }
    }

    /// Adds the predictions for other examples of the same data set, whose classes may differ.
    pub fn pool(mut self, other: &Predictions) -> Predictions {
        let mut theirs = other.outputs.clone();
        match (&mut self.truth, &other.truth) {
            (Labels::Classes { names, of }, Labels::Classes { names: more, of: labels }) => {
                *names = names.iter().chain(more).copied().unique().collect();
                let places = places(more, names);
                of.extend(labels.iter().map(|&class| places[class]));
                (self.outputs, theirs) = (self.outputs.over(names), theirs.over(names));
            }
            (Labels::Numbers { values, .. }, Labels::Numbers { values: more, .. }) => {
                values.extend(more);
            }
            _ => unreachable!("a data set has one kind of label"),
        }
        self.outputs.chosen.extend(theirs.chosen);
        self.outputs.values.extend(theirs.values);
        self
    }

    /// The confusion matrix, or the pairs of true and predicted numbers.
    pub fn score(&self) -> PredictionScore {
        let class = |at: usize| self.outputs.chosen.get(at).copied().unwrap_or(0);
        let all = 0..self.outputs.examples();
        let mut score =
            PredictionScore::new(&self.truth, all.map(|at| (at, class(at), self.outputs.row(at))));
        if let PredictionScore::Classes(matrix) = &mut score {
            matrix.ranking = matrix.positive().and_then(|class| self.ranking(class));
        }
        score
    }

    /// How well the probability of a class ranks its examples above the rest.
    fn ranking(&self, class: usize) -> Option<RankingScore> {
        let Labels::Classes { of, .. } = &self.truth else { return None };
        let scored = of.iter().enumerate();
        RankingScore::of(
            scored.map(|(at, &it)| (self.outputs.row(at)[class], it == class)).collect(),
        )
    }

    /// The area under the ROC curve. Of more than two classes, the mean of each against the rest.
    ///
    /// It is undefined for numbers, and unless the examples are of two classes or more.
    pub fn auc(&self) -> Option<f64> {
        let classes = 0..self.truth.classes().len();
        let areas = classes.filter_map(|class| Some(self.ranking(class)?.auc)).collect_vec();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }
}
