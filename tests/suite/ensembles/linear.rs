//! The losses and the penalised solver, against the conditions that define their answers.

use hornbeam::internals::cover::{BitSet, Bits};
use hornbeam::internals::learn::linear::{BinaryFeature, ElasticNet, Penalty};
use hornbeam::internals::learn::loss::{GradientPair, Loss, balanced};
use hornbeam::internals::model::Labels;
use hornbeam::internals::term::{Atom, Value};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const EXAMPLES: usize = 150;

/// Labels that lean on the first cover: of so many classes, or two numbers for none.
fn labels(classes: usize, cover: &Bits, random: &mut ChaCha8Rng) -> Labels {
    let signals = (0..EXAMPLES).map(|example| cover.contains(example));
    if classes == 0 {
        let pair = |signal| [3.0 * f64::from(signal) + random.random::<f64>(), random.random()];
        return Labels::Numbers { width: 2, values: signals.flat_map(pair).collect() };
    }
    let name = |class| Value::from(Atom::new(&format!("c{class}")));
    let class = |signal| match signal && random.random_bool(0.8) {
        true => 0,
        false => random.random_range(0..classes),
    };
    Labels::Classes { names: (0..classes).map(name).collect(), of: signals.map(class).collect() }
}

fn covers(random: &mut ChaCha8Rng) -> Vec<BitSet> {
    let cover =
        |at| BitSet::from_flags((0..EXAMPLES).map(|_| random.random_bool(0.5 / (1.0 + at))));
    (0..30).map(|at| f64::from(at % 5)).map(cover).collect()
}

#[test]
fn slopes_are_the_derivatives_of_the_loss() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for classes in [0, 2, 4] {
        let labels = labels(classes, &covers(&mut random)[0], &mut random);
        let loss =
            Loss { class_weights: balanced(&labels, &[0, 1, 2, 3, 4]), ..Loss::plain(&labels) };
        for example in 0..EXAMPLES {
            let scores: Vec<f64> =
                (0..loss.width()).map(|_| random.random_range(-3.0..3.0)).collect();
            let mut slopes = vec![GradientPair::default(); loss.width()];
            loss.slopes(example, &scores, &mut slopes);
            for (at, slope) in slopes.iter().enumerate() {
                let [below, here, above] = [-1e-3, 0.0, 1e-3].map(|by| {
                    let mut moved = scores.clone();
                    moved[at] += by;
                    loss.of(example, &moved)
                });
                assert!(((above - below) / 2e-3 - slope.gradient).abs() < 1e-5);
                assert!(((above - 2.0 * here + below) / 1e-6 - slope.hessian).abs() < 1e-5);
            }
        }
    }
}

/// A convex objective is least where its subgradient holds zero (Karush, Kuhn and Tucker).
#[test]
fn solutions_along_a_path_are_optimal() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for classes in [0, 2, 3] {
        let covers = covers(&mut random);
        let labels = labels(classes, &covers[0], &mut random);
        let training: Vec<u32> = (0..EXAMPLES as u32).filter(|it| it % 5 != 0).collect();
        let loss = Loss { class_weights: balanced(&labels, &training), ..Loss::plain(&labels) };
        let costs = [1.0, 2.0].into_iter().cycle();
        let columns: Vec<_> =
            covers.iter().zip(costs).map(|(cover, cost)| BinaryFeature { cover, cost }).collect();
        let (mut solver, width) = (ElasticNet::new(&columns, &loss, &training), loss.width());
        let max_l1 = solver.max_l1();
        for (share, l2) in [(1.1, 0.0), (0.5, 0.0), (0.05, 0.1), (0.0, 2.0)] {
            let l1 = share * max_l1;
            solver.solve(Penalty { l1, l2 });
            assert_eq!(solver.support().contains(&0), share < 1.0);
            let mut gradients = vec![vec![0.0; width]; columns.len()];
            for example in 0..EXAMPLES {
                let holders = || (0..covers.len()).filter(|&it| covers[it].contains(example));
                let score = |at: usize| {
                    solver.intercept()[at] + holders().map(|it| solver.weights(it)[at]).sum::<f64>()
                };
                let scores: Vec<f64> = (0..width).map(score).collect();
                let mut slopes = vec![GradientPair::default(); width];
                loss.slopes(example, &scores, &mut slopes);
                for at in 0..width {
                    assert!((scores[at] - solver.scores()[example * width + at]).abs() < 1e-9);
                    if example % 5 != 0 {
                        holders().for_each(|it| gradients[it][at] += slopes[at].gradient);
                    }
                }
            }
            for (at, BinaryFeature { cost, .. }) in columns.iter().enumerate() {
                for (weight, gradient) in solver.weights(at).into_iter().zip(&gradients[at]) {
                    let excess = match weight {
                        0.0 => gradient.abs() - cost * l1,
                        _ => (gradient + cost * (l1.copysign(weight) + l2 * weight)).abs(),
                    };
                    assert!(excess < 0.05, "{classes} classes, l1 {l1}, column {at}: {excess}");
                }
            }
        }
    }
}
