//! What a term of a scorecard makes of an example.

use std::sync::Arc;

use crate::learn::features::Inequality;
use crate::measure::Ramp;

/// Gives a feature's value on each example, or NaN.
pub type ValueReader<'a> = &'a mut dyn FnMut(u32) -> Arc<[f64]>;

/// A comparison of a feature with a threshold.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Cut {
    pub feature: u32,
    pub side: Inequality,
    pub threshold: f64,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Shape {
    /// 1 where all these hold, and else 0.
    Rule(Vec<Cut>),
    /// A feature, taken through a ramp. It is 0 where that is missing.
    Line(u32, Ramp),
}

impl Cut {
    #[inline]
    pub fn passes(self, value: f64) -> bool {
        if self.side == Inequality::AtLeast {
            value >= self.threshold
        } else {
            value < self.threshold
        }
    }
}

/// Those of some examples that pass all the cuts.
pub fn covered(cuts: &[Cut], examples: &[u32], read: ValueReader<'_>) -> Vec<u32> {
    let mut covered = examples.to_vec();
    for cut in cuts {
        let values = read(cut.feature);
        covered.retain(|&it| cut.passes(values[it as usize]));
    }
    covered
}

impl Shape {
    /// Its cuts, if it is a rule.
    pub fn cuts(&self) -> Option<&Vec<Cut>> {
        if let Shape::Rule(cuts) = self { Some(cuts) } else { None }
    }

    /// Its value on each of some examples.
    pub fn values(&self, examples: &[u32], read: ValueReader<'_>) -> Vec<f64> {
        let mut all = vec![1.0; examples.len()];
        let mut multiply = |feature: u32, factor: &dyn Fn(f64) -> f64| {
            let values = read(feature);
            all.iter_mut().zip(examples).for_each(|(it, &at)| *it *= factor(values[at as usize]));
        };
        match self {
            Shape::Rule(cuts) => {
                cuts.iter().for_each(|cut| multiply(cut.feature, &|it| cut.passes(it).into()))
            }
            Shape::Line(feature, ramp) => {
                multiply(*feature, &|it| if it.is_nan() { 0.0 } else { ramp.at(it) })
            }
        }
        all
    }

    /// The same, with a line's centre at its mean on some examples, so that a missing value counts as usual.
    pub fn centred(self, examples: &[u32], read: ValueReader<'_>) -> Shape {
        let Shape::Line(feature, ramp) = self else { return self };
        let (values, ramp) = (read(feature), Ramp { centre: 0.0, ..ramp });
        let present =
            examples.iter().map(|&at| ramp.at(values[at as usize])).filter(|it| !it.is_nan());
        let (sum, count) = present.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
        Shape::Line(feature, Ramp { centre: sum / f64::max(count, 1.0), ..ramp })
    }
}
