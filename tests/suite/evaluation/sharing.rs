//! Holds folds that share caches to separate runs, on random tasks.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hornbeam::internals::evaluate::EvaluationSet;
use hornbeam::internals::learn::Learnt;
use hornbeam::internals::model::ProofContext;
use hornbeam::internals::task::ExampleSubset;
use hornbeam::{Datum, Engine, Learner, Sign};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{task, train};

const MODES: &str = "
    :- modeh(1, t(+key)), modeb(*, has(+key, -part)), modeb(*, edge(+part, -part)).
    :- modeb(1, colour(+part, #colour)), modeb(1, large(+part)), set(nodes, 150).
    :- determination(t/1, has/2), determination(t/1, edge/2).
    :- determination(t/1, colour/2), determination(t/1, large/1).
    large(Part) :- findall(To, edge(Part, To), [_, _|_]).
";

const SETTINGS: [&str; 11] = [
    "true",
    "set(noise, 3)",
    "set(minpos, 2), set(noise, 1)",
    "set(evalfn, mestimate), set(noise, 5)",
    "set(evalfn, wracc), set(noise, 9)",
    "set(search, heuristic), set(evalfn, laplace), set(minacc, 0.7), set(noise, 4)",
    "set(search, df), set(clauselength, 3)",
    "set(minposfrac, 0.1), set(noise, 2)",
    "set(cache_memory, 0)",
    "set(samplesize, 2)",
    "set(depth, 5)",
];

fn background(random: &mut ChaCha8Rng, keys: i64) -> String {
    let mut text = format!("{MODES}:- {}.\n", SETTINGS.choose(random).unwrap());
    for (name, rows, from, to) in
        [("has", 2 * keys, keys, 20), ("edge", 25, 20, 20), ("colour", 25, 20, 4)]
    {
        for _ in 0..rows {
            _ = writeln!(
                text,
                "{name}({}, {}).",
                random.random_range(0..from),
                random.random_range(0..to)
            );
        }
    }
    text
}

fn engine(background: &str, examples: impl Iterator<Item = (Sign, i64)>, threads: i64) -> Engine {
    let mut engine = Engine::new();
    engine.consult_text(background).unwrap();
    engine.set("threads", threads).unwrap();
    examples.for_each(|(sign, key)| engine.add_example(sign, "t", [key]).unwrap());
    engine
}

fn check(seed: u64, learner: Learner) {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let (keys, positives) = (random.random_range(30..90), random.random_range(8..25));
    let background = background(random, keys);
    let sign = |at| if at < positives { Sign::Positive } else { Sign::Negative };
    // Some examples are repeated, or in both classes.
    let all: Vec<_> = (0..keys).map(|at| (sign(at), random.random_range(0..keys))).collect();
    let cover_loop = *["induce", "induce_cover", "induce_max"].choose(random).unwrap();
    let looping =
        |mut engine: Engine| engine.set("cover_loop", cover_loop).map(|()| engine).unwrap();
    let among = |subset: &ExampleSubset| {
        looping(engine(&background, subset.iter().map(|example| all[example as usize]), 1))
    };
    let whole =
        task(&mut looping(engine(&background, all.iter().copied(), random.random_range(1..=3))));
    let folds = EvaluationSet::of(&whole, learner.into())
        .unwrap()
        .folds(&ExampleSubset::all(&whole), 3, seed)
        .unwrap();
    for (fold, shared) in folds.iter().zip(train(&whole, learner, &folds)) {
        let model = among(&fold.train).learn(learner).unwrap();
        let (alone, tested) = (model.learnt(), task(&mut among(&fold.test)));
        assert_eq!(shared.learnt.model, alone.model, "seed {seed}");
        let predictions = alone.model.predict(&tested, &mut ProofContext::new(&tested)).unwrap();
        assert_eq!(shared.predictions, predictions, "seed {seed}");
        if alone.rules().is_some() {
            let work = |it: &Learnt| (it.nodes, it.training.clone(), it.search.covered.clone());
            assert_eq!(work(&shared.learnt), work(alone), "seed {seed}");
        }
    }
}

#[test]
fn rules_are_those_of_separate_runs() {
    (0..30).for_each(|seed| check(seed, Learner::Rules));
}

#[test]
fn trees_are_those_of_separate_runs() {
    (100..103).for_each(|seed| check(seed, Learner::Tree));
}

#[test]
fn other_learners_give_what_separate_runs_do() {
    [Learner::Foil, Learner::Boost, Learner::Mdl, Learner::Foil]
        .into_iter()
        .zip(200..)
        .for_each(|(it, seed)| check(seed, it));
}

#[test]
fn a_background_rule_runs_once_for_all_the_folds() {
    let (mut engine, calls) = (Engine::new(), Arc::new(AtomicUsize::new(0)));
    let counter = calls.clone();
    let costly = move |[key]: [Datum; 1]| {
        counter.fetch_add(1, Relaxed);
        Ok((key.as_integer()? % 2 == 0).then_some([]))
    };
    engine.register("costly", costly).unwrap();
    let modes = ":- modeh(1, t(+key)), modeb(1, costly(+key)), determination(t/1, costly/1).";
    engine.consult_text(modes).unwrap();
    engine.set("threads", 1).unwrap();
    let sign = |key| if key % 2 == 0 { Sign::Positive } else { Sign::Negative };
    (0..100).for_each(|key| engine.add_example(sign(key), "t", [key]).unwrap());
    for learner in [Learner::Rules, Learner::Tree, Learner::Foil, Learner::Genetic] {
        engine.learn(learner).unwrap();
        let once = calls.swap(0, Relaxed);
        engine.cross_validate(learner, &Default::default()).unwrap();
        let folded = calls.swap(0, Relaxed);
        // Testing may prove each example once more, and each fold has a seed of its own.
        assert!(once >= 100 && folded <= once + 110, "{learner:?}: {folded} against {once}");
    }
}
