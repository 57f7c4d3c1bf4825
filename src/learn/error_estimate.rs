//! Pessimistic estimates of a rule's error.

use statrs::distribution::{Beta, ContinuousCDF};

/// The error rate at which a rule has only this `chance` of so few `errors` among its `cases`.
pub fn error_rate(errors: usize, cases: usize, chance: f64) -> f64 {
    match Beta::new(errors as f64 + 1.0, cases.saturating_sub(errors) as f64) {
        Ok(_) if errors == 0 => 1.0 - chance.powf(1.0 / cases as f64),
        Ok(beta) => beta.inverse_cdf(1.0 - chance),
        Err(_) => 1.0,
    }
}
