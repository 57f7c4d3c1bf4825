//! A logistic or linear regression on a few terms, with a light ridge.

use itertools::Itertools;

use super::shape::Shape;

/// What a weight costs, in nats, if it moves the log odds by 1 between low and high values.
const LOGISTIC_RIDGE: f64 = 0.4;
/// Likewise for numbers, per standard deviation of the residuals. It only keeps the equations sound.
const LINEAR_RIDGE: f64 = 1e-7;
/// Residuals count as at least this share of the target's variance, so that an exact fit ends the search.
const LEAST_VARIANCE: f64 = 1e-7;
/// Newton's method stops once it expects to gain less than this, or after this many steps.
const TOLERANCE: f64 = 0.02;
const MOST_STEPS: usize = 12;

/// A shape with its values on the training examples.
#[derive(Clone)]
pub struct FittedTerm {
    pub shape: Shape,
    /// What it takes to name it, in nats.
    pub cost: f64,
    pub weight: f64,
    pub values: Vec<f64>,
    /// The square of the distance between its low and its high values.
    pub span: f64,
}

impl FittedTerm {
    pub fn new(shape: Shape, cost: f64, values: Vec<f64>) -> FittedTerm {
        let span = match shape {
            Shape::Rule(_) => 1.0,
            Shape::Line(..) => 4.0 * dot(&values, &values) / values.len() as f64,
        };
        FittedTerm { shape, cost, weight: 0.0, values, span: span.max(1e-300) }
    }
}

/// What a term would add to a regression, in nats.
#[derive(Clone, Copy, Default)]
pub struct Gain {
    pub likelihood: f64,
    /// The same, unless a few outlying numbers account for it.
    pub evidence: f64,
    /// About the weight that it would have.
    pub weight: f64,
}

/// One score of a model. Among many classes, the others' scores are its offsets.
#[derive(Clone)]
pub struct Regression {
    pub is_logistic: bool,
    targets: Vec<f64>,
    weights: Vec<f64>,
    pub offsets: Vec<f64>,
    pub intercept: f64,
    pub terms: Vec<FittedTerm>,
    /// The intercept and the terms, for each example.
    pub scores: Vec<f64>,
    /// That of the residuals of numbers, and the least that it may be.
    variance: f64,
    least_variance: f64,
    /// The derivatives of each example's loss by its score.
    pub gradients: Vec<f64>,
    pub hessians: Vec<f64>,
    /// The inverse of the Hessian by the intercept and the weights.
    covariance: Vec<Vec<f64>>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate sums let the processor add several at once.
    let ((first, rest), (second, others)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in first.iter().zip(second) {
        (0..8).for_each(|at| sums[at] += a[at] * b[at]);
    }
    sums.iter().sum::<f64>() + rest.iter().zip(others).map(|(a, b)| a * b).sum::<f64>()
}

fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// The inverse of a positive definite matrix, by Gauss-Jordan elimination. A row that the others
/// imply becomes zero, so that its weight stays as it is.
fn inverse(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let diagonal = (0..matrix.len()).map(|at| matrix[at][at]).collect_vec();
    for at in 0..matrix.len() {
        let scale =
            Some(matrix[at][at]).filter(|&it| it > 1e-11 * diagonal[at]).map_or(0.0, f64::recip);
        matrix[at][at] = 1.0;
        let pivot = matrix[at].iter().map(|it| it * scale).collect_vec();
        for row in &mut matrix {
            let factor = std::mem::take(&mut row[at]);
            add_multiple(row, -factor, &pivot);
        }
        matrix[at] = pivot;
    }
    matrix
}

impl Regression {
    /// One with no terms. The targets of a logistic one are 0 or 1.
    pub fn new(
        is_logistic: bool,
        targets: Vec<f64>,
        weights: Vec<f64>,
        intercept: f64,
    ) -> Regression {
        let count = targets.len();
        let spread = targets.iter().map(|it| (it - intercept).powi(2)).sum::<f64>() / count as f64;
        let mut regression = Regression {
            is_logistic,
            offsets: vec![0.0; count],
            intercept,
            terms: Vec::new(),
            scores: vec![intercept; count],
            variance: spread.max(1e-280),
            least_variance: (LEAST_VARIANCE * spread).max(1e-280),
            gradients: vec![0.0; count],
            hessians: vec![0.0; count],
            covariance: Vec::new(),
            targets,
            weights,
        };
        regression.differentiate();
        regression
    }

    /// An example's loss, in nats, if its score were changed by so much.
    #[inline]
    pub fn loss(&self, example: usize, change: f64) -> f64 {
        let score = self.scores[example] + self.offsets[example] + change;
        let loss = match self.is_logistic {
            true => {
                score.max(0.0) + (1.0 + (-score.abs()).exp()).ln() - self.targets[example] * score
            }
            false => (score - self.targets[example]).powi(2) / (2.0 * self.variance),
        };
        self.weights[example] * loss
    }

    /// The derivatives of that loss.
    #[inline]
    fn slopes(&self, example: usize, change: f64) -> [f64; 2] {
        let (score, target) =
            (self.scores[example] + self.offsets[example] + change, self.targets[example]);
        let slopes = match self.is_logistic {
            true => {
                let probability = 1.0 / (1.0 + (-score).exp());
                [probability - target, (probability * (1.0 - probability)).max(1e-9)]
            }
            false => [(score - target) / self.variance, 1.0 / self.variance],
        };
        slopes.map(|it| it * self.weights[example])
    }

    fn differentiate(&mut self) {
        if !self.is_logistic {
            let squares = self
                .scores
                .iter()
                .zip(&self.targets)
                .zip(&self.weights)
                .map(|((a, b), it)| it * (a - b).powi(2));
            self.variance =
                (squares.sum::<f64>() / self.weights.iter().sum::<f64>()).max(self.least_variance);
        }
        for example in 0..self.scores.len() {
            [self.gradients[example], self.hessians[example]] = self.slopes(example, 0.0);
        }
    }

    /// The second derivative of a term's ridge.
    fn ridge(&self, term: &FittedTerm) -> f64 {
        2.0 * term.span
            * if self.is_logistic { LOGISTIC_RIDGE } else { LINEAR_RIDGE / self.variance }
    }

    /// The sums of some numbers, and of their products with each term.
    fn products(&self, values: &[f64], terms: usize) -> Vec<f64> {
        let each = self.terms[..terms].iter().map(|term| dot(&term.values, values));
        [values.iter().sum()].into_iter().chain(each).collect()
    }

    /// The intercept and the terms, times these.
    fn combination(&self, factors: &[f64]) -> Vec<f64> {
        let mut sums = vec![factors[0]; self.scores.len()];
        self.terms
            .iter()
            .zip(&factors[1..])
            .for_each(|(term, &it)| add_multiple(&mut sums, it, &term.values));
        sums
    }

    fn curved(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(&self.hessians).map(|(value, hessian)| value * hessian).collect()
    }

    fn solved(&self, vector: &[f64]) -> Vec<f64> {
        self.covariance.iter().map(|row| dot(row, vector)).collect()
    }

    /// Fits the weights by Newton's method.
    pub fn refit(&mut self) {
        let size = self.terms.len() + 1;
        for _ in 0..MOST_STEPS {
            self.differentiate();
            // A class that never occurs must keep a finite score.
            let mut hessian = vec![vec![
                self.hessians.iter().sum::<f64>() + if self.is_logistic { 0.1 } else { 0.0 },
            ]];
            let mut gradient = self.products(&self.gradients, size - 1);
            for (term, at) in self.terms.iter().zip(1..) {
                let mut row = self.products(&self.curved(&term.values), at);
                hessian.iter_mut().zip(&row).for_each(|(earlier, &it)| earlier.push(it));
                row[at] += self.ridge(term);
                gradient[at] += self.ridge(term) * term.weight;
                hessian.push(row);
            }
            self.covariance = inverse(hessian);
            let step = self.solved(&gradient);
            if dot(&step, &gradient) / 2.0 < TOLERANCE {
                return;
            }
            // Far from the optimum, a full step in the log odds overshoots.
            let changes = self.combination(&step);
            let usual = (dot(&changes, &changes) / changes.len() as f64).sqrt();
            let longest = self
                .terms
                .iter()
                .zip(&step[1..])
                .fold(usual, |most, (term, it)| most.max(it.abs() * term.span.sqrt() / 2.0));
            let length = if self.is_logistic { (1.5 / longest).min(1.0) } else { 1.0 };
            self.intercept -= length * step[0];
            self.terms.iter_mut().zip(&step[1..]).for_each(|(term, it)| term.weight -= length * it);
            add_multiple(&mut self.scores, -length, &changes);
        }
        self.differentiate();
    }

    /// What a term would gain, with the others' weights following it. The regression must be fitted.
    pub fn gain(&self, term: &FittedTerm) -> Gain {
        let shared = self.solved(&self.products(&self.curved(&term.values), self.terms.len()));
        let mut own = term.values.clone();
        add_multiple(&mut own, -1.0, &self.combination(&shared));
        let others = self.terms.iter().zip(&shared[1..]);
        let (ridge, pull) = others.fold((self.ridge(term), 0.0), |(ridge, pull), (other, it)| {
            (ridge + self.ridge(other) * it * it, pull - self.ridge(other) * other.weight * it)
        });
        let (slope, curvature) =
            (dot(&own, &self.gradients) + pull, dot(&self.curved(&own), &own) + ridge);
        let (likelihood, mut weight) = (slope * slope / (2.0 * curvature), -slope / curvature);
        if !self.is_logistic {
            let scatter: f64 = own.iter().zip(&self.gradients).map(|(a, b)| (a * b).powi(2)).sum();
            return Gain {
                likelihood,
                evidence: likelihood.min(slope * slope / (2.0 * scatter)),
                weight,
            };
        }
        if weight.abs() * term.span.sqrt() < 1.0 {
            return Gain { likelihood, evidence: likelihood, weight };
        }
        // The loss is far from quadratic over so long a step, so Simpson's rule adds its slope up.
        let slope_at = |weight: f64| {
            own.iter().enumerate().fold(
                [pull + ridge * weight, ridge],
                |[slope, curvature], (at, value)| {
                    let [gradient, hessian] = self.slopes(at, weight * value);
                    [slope + gradient * value, curvature + hessian * value * value]
                },
            )
        };
        let longest = 5.0 / term.span.sqrt();
        weight = weight.clamp(-longest / 2.0, longest / 2.0);
        let [next, bend] = slope_at(weight);
        weight *= (1.0 - next / bend / weight).clamp(0.4, 2.0);
        let likelihood =
            -weight * (slope + 4.0 * slope_at(weight / 2.0)[0] + slope_at(weight)[0]) / 6.0;
        Gain { likelihood, evidence: likelihood, weight }
    }

    /// What all its terms gain over none. The regression must be fitted.
    pub fn gain_of_all(&self) -> f64 {
        let mut bare = Regression { terms: Vec::new(), ..self.clone() };
        bare.scores.fill(self.intercept);
        bare.refit();
        match self.is_logistic {
            true => (0..self.scores.len()).map(|it| bare.loss(it, 0.0) - self.loss(it, 0.0)).sum(),
            false => self.weights.iter().sum::<f64>() / 2.0 * (bare.variance / self.variance).ln(),
        }
    }

    /// About what each term gains, by Wald's test. It is too little for a rule that is nearly always right.
    pub fn strengths(&self) -> impl Iterator<Item = f64> {
        let strength = |(term, at): (&FittedTerm, usize)| {
            term.weight.powi(2) / (2.0 * self.covariance[at][at])
        };
        self.terms.iter().zip(1..).map(strength).map(|it| if it.is_finite() { it } else { 0.0 })
    }

    /// Adds a term with the weight that it has, and leaves the weights to be fitted.
    pub fn push(&mut self, term: FittedTerm) {
        add_multiple(&mut self.scores, term.weight, &term.values);
        self.terms.push(term);
    }

    /// Takes a term out, and leaves the weights to be fitted.
    pub fn remove(&mut self, at: usize) -> FittedTerm {
        let term = self.terms.remove(at);
        add_multiple(&mut self.scores, -term.weight, &term.values);
        term
    }
}
