//! The ROC curve and the calibration plot, as drawings that shrink with the page.

use itertools::Itertools;
use maud::{Markup, html};

use crate::measure::words::rounded;
use crate::model::{Labels, Predictions};

/// The groups of examples in a calibration plot, and the fewest examples in each.
const GROUPS: usize = 10;
const FEWEST: usize = 10;
/// The side of the square, and the room for labels to its left and above it.
const SIDE: f64 = 240.0;
const CORNER: [f64; 2] = [64.0, 12.0];

type Point = [f64; 2];

/// The plots that suit some predictions. `positive` is the place and the name of that class.
pub fn plots(predictions: &Predictions, positive: Option<(usize, &str)>) -> Markup {
    let outputs = &predictions.outputs;
    let pairs = |pair: &dyn Fn(usize) -> Point| {
        let pairs =
            (0..outputs.examples()).map(pair).filter(|it| it.iter().all(|it| it.is_finite()));
        pairs.sorted_by(|a, b| a[0].total_cmp(&b[0])).collect_vec()
    };
    let chance = |of: &[usize], at: usize, class: usize| {
        [outputs.row(at)[class], f64::from(of[at] == class)]
    };
    let figures = match (&predictions.truth, positive) {
        (Labels::Classes { of, .. }, Some((class, name))) => {
            let (pairs, share) =
                (pairs(&|at| chance(of, at, class)), format!("Share that is {name}"));
            html! { (roc(&pairs, name)) (calibration(&pairs, [0.0, 1.0], ["Predicted probability", &share])) }
        }
        (Labels::Classes { of, .. }, None) => {
            let pairs = pairs(&|at| chance(of, at, outputs.chosen[at]));
            calibration(
                &pairs,
                [0.0, 1.0],
                ["Probability of the predicted class", "Share that is right"],
            )
        }
        (Labels::Numbers { width: 1, values }, _) => {
            let pairs = pairs(&|at| [outputs.row(at)[0], values[at]]);
            let range = means(&pairs).into_iter().flatten().minmax().into_option();
            calibration(
                &pairs,
                range.unwrap_or_default().into(),
                ["Mean prediction", "Mean true value"],
            )
        }
        (Labels::Numbers { .. }, _) => Markup::default(),
    };
    html! { div.plots { (figures) } }
}

/// The shares of the negatives and of the positives that each threshold passes, given ascending
/// scores with 1 for a positive.
fn roc_points(pairs: &[Point]) -> Vec<Point> {
    let passed = pairs.chunk_by(|a, b| a[0] == b[0]).rev().scan([0.0; 2], |passed, tied| {
        let hits: f64 = tied.iter().map(|it| it[1]).sum();
        *passed = [passed[0] + tied.len() as f64 - hits, passed[1] + hits];
        Some(*passed)
    });
    let counts = [[0.0; 2]].into_iter().chain(passed).collect_vec();
    let all = counts[counts.len() - 1];
    counts.iter().map(|it| [it[0] / all[0], it[1] / all[1]]).collect()
}

fn roc(pairs: &[Point], name: &str) -> Markup {
    let points = roc_points(pairs);
    let caption = "The ROC curve. Each threshold on the probability gives one point, and guessing gives the diagonal.";
    let axes = ["Share of the others that pass", &format!("Share of {name} that pass")];
    html! { @if points[0].iter().all(|it| it.is_finite()) { (figure(&points, false, [0.0, 1.0], axes, caption)) } }
}

/// The mean prediction and outcome in groups of about one size. Equal predictions stay together.
fn means(pairs: &[Point]) -> Vec<Point> {
    let (size, mut left, mut means) = (pairs.len().div_ceil(GROUPS).max(FEWEST), pairs, Vec::new());
    while let Some(last) = left.get(size - 1).or(left.last()) {
        let group;
        (group, left) = left.split_at(left.partition_point(|it| it[0] <= last[0]));
        let mean = |at: usize| group.iter().map(|it| it[at]).sum::<f64>() / group.len() as f64;
        // A few examples that are left over would only show chance.
        means.extend((2 * group.len() >= FEWEST).then(|| [mean(0), mean(1)]));
    }
    means
}

fn calibration(pairs: &[Point], range: [f64; 2], axes: [&str; 2]) -> Markup {
    let caption = "Calibration. Each dot is a group of examples with like predictions, and lies on the diagonal if those were right on average.";
    html! { @if range[0] < range[1] { (figure(&means(pairs), true, range, axes, caption)) } }
}

/// A line through some points, on a square with one range for both axes.
fn figure(
    points: &[Point],
    has_dots: bool,
    [low, high]: [f64; 2],
    axes: [&str; 2],
    caption: &str,
) -> Markup {
    let along = |value: f64| (SIDE * (value - low) / (high - low)).round();
    let places = points.iter().map(|it| (along(it[0]), SIDE - along(it[1]))).dedup().collect_vec();
    let view = format!("{} {} {} {}", -CORNER[0], -CORNER[1], SIDE + 90.0, SIDE + 58.0);
    html! {
        figure {
            svg viewBox=(view) role="img" aria-label=(caption) {
                rect.frame width=(SIDE) height=(SIDE) {}
                line.frame x1="0" y1=(SIDE) x2=(SIDE) y2="0" {}
                @for tick in [low, low.midpoint(high), high] {
                    text x=(along(tick)) y=(SIDE + 18.0) { (rounded(tick, 2)) }
                    text.left x="-6" y=(SIDE + 4.0 - along(tick)) { (rounded(tick, 2)) }
                }
                text x=(SIDE / 2.0) y=(SIDE + 38.0) { (axes[0]) }
                text x=(-SIDE / 2.0) y="-50" transform="rotate(-90)" { (axes[1]) }
                polyline points=(places.iter().map(|(x, y)| format!("{x},{y}")).join(" ")) {}
                @for (x, y) in places.iter().filter(|_| has_dots) { circle cx=(x) cy=(y) r="4" {} }
            }
            figcaption { (caption) }
        }
    }
}

#[test]
fn the_curve_encloses_the_auc_and_ties_stay_in_one_group() {
    let pairs = [[0.1, 0.0], [0.35, 1.0], [0.4, 0.0], [0.8, 1.0]];
    // The example in scikit-learn's manual for `roc_curve`.
    assert_eq!(roc_points(&pairs), [[0.0, 0.0], [0.0, 0.5], [0.5, 0.5], [0.5, 1.0], [1.0, 1.0]]);
    let tied = [vec![[0.25, 0.0]; 30], vec![[0.25, 1.0]; 10], vec![[0.75, 1.0]; 8]].concat();
    assert_eq!(means(&tied), [[0.25, 0.25], [0.75, 1.0]]);
}
