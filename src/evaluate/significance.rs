//! The paired t-test, and its correction for training sets that overlap (Nadeau and Bengio 2003).

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// Differences that vary by less than this share of their size differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// Whether paired scores differ by more than chance. What is undefined is absent.
#[derive(Clone, Copy, PartialEq, Debug, Serialize)]
pub struct PairedTest {
    /// The mean difference.
    pub difference: Option<f64>,
    /// Its 95% confidence interval.
    pub interval: Option<[f64; 2]>,
    /// Student's t.
    pub t: Option<f64>,
    /// The degrees of freedom.
    pub degrees: usize,
    /// The two-sided p-value.
    pub p: Option<f64>,
    /// Whether the variance was corrected for overlap.
    pub corrected: bool,
}

impl PairedTest {
    /// Tests some differences. If the training sets overlap, `overlap` is the ratio of test
    /// examples to training examples, and that many more variances go into the mean's.
    pub fn of(differences: &[f64], overlap: Option<f64>) -> PairedTest {
        let (count, mean) = (differences.len(), mean(differences));
        let degrees = count.saturating_sub(1);
        let varies = |spread: &f64| *spread > ROUNDING * differences.abs_max();
        let factor = (1.0 / count as f64 + overlap.unwrap_or(0.0)).sqrt();
        let error = spread(differences).filter(varies).map(|spread| spread * factor);
        let known = mean.zip(error).zip(StudentsT::new(0.0, 1.0, degrees as f64).ok());
        PairedTest {
            difference: mean,
            interval: known.map(|((mean, error), law)| {
                [-1.0, 1.0].map(|side| mean + side * law.inverse_cdf(0.975) * error)
            }),
            t: known.map(|((mean, error), _)| mean / error),
            degrees,
            p: known.map(|((mean, error), law)| 2.0 * law.sf((mean / error).abs())),
            corrected: overlap.is_some(),
        }
    }
}

/// The mean, if there are any values.
pub(super) fn mean(values: &[f64]) -> Option<f64> {
    Some(values.mean()).filter(|mean| mean.is_finite())
}

/// The sample standard deviation, if there are two values or more.
pub(super) fn spread(values: &[f64]) -> Option<f64> {
    Some(values.std_dev()).filter(|spread| spread.is_finite())
}
