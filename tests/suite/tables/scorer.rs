//! A few rows on loaded tables are predicted as they are among the whole tables.

use hornbeam::internals::measure::GoalBuilder;
use hornbeam::internals::model::{self, Ensemble, EnsembleKind, LinearTerm, LinkFunction};
use hornbeam::internals::tables::Schema;
use hornbeam::internals::task::Task;
use hornbeam::{Engine, FeatureExtractor, ImportOptions, Learner, Model, Tables, ValueType};
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::dated::{self, DatedTables, IMPORTS};

fn in_memory(tables: &[(&str, &str, Vec<Vec<String>>)]) -> Tables {
    let mut all = Tables::new();
    for (name, header, rows) in tables {
        for (at, column) in header.split(',').enumerate() {
            all.add_column(name, column, rows.iter().map(|row| &*row[at]));
        }
    }
    all
}

/// Some cases, without their labels.
fn batch(tables: &DatedTables, rows: &[usize]) -> Tables {
    let (name, header, all) = &tables[0];
    let rows = rows.iter().map(|&row| all[row].clone()).collect();
    in_memory(&[(name, header.trim_end_matches(",y"), rows)])
}

fn imported(tables: &DatedTables, flags: &str) -> Engine {
    let (mut engine, mut options) = (Engine::new(), ImportOptions::default());
    for flag in format!("--target cases.y {flags}").split("--").skip(1).map(str::trim) {
        let (name, value) = flag.split_once(' ').unwrap_or((flag, ""));
        options.set(name, value).unwrap();
    }
    engine.load_tables(&in_memory(tables), &options).unwrap();
    engine
}

/// A model that adds up two random measures. With more, it would reach nearly every row.
fn random_model(engine: &mut Engine, random: &mut ChaCha8Rng) -> Model {
    let task = Task::declared_on(engine.machine());
    let schema = &Schema::of(task.background.program()).unwrap().unwrap();
    let mut term = || {
        let mut next = 1;
        let mut builder = GoalBuilder::new(schema, &mut next);
        let value = builder.measure(&dated::measure(schema, random));
        LinearTerm { goals: builder.finish(), value, weights: vec![1e-5, 0.0] }
    };
    let ensemble = Ensemble {
        family: EnsembleKind::Weighted,
        classes: model::signs().into(),
        link: LinkFunction::Softmax,
        base: vec![0.0; 2],
        members: Vec::new(),
        terms: vec![term(), term()],
        cutoff: None,
        target: task.language().unwrap().target.clone(),
    };
    model::model_file(&model::Model::Ensemble(ensemble), &task, None).parse().unwrap()
}

#[test]
fn any_table_test_finds_all_the_rows_that_it_reads() {
    for (seed, flags) in (0..).zip(IMPORTS) {
        let (tables, random) = (dated::tables(seed, 40), &mut ChaCha8Rng::seed_from_u64(seed));
        let (mut engine, whole, mut varied) = (imported(&tables, flags), in_memory(&tables), 0);
        for _ in 0..25 {
            let model = random_model(&mut engine, random);
            let (all, scorer) = (model.predict(&whole).unwrap(), model.scorer(&whole).unwrap());
            for size in [1, 1, 2, 5] {
                let rows = Vec::from_iter(0..40).sample(random, size).copied().collect_vec();
                let some = scorer.predict(&batch(&tables, &rows)).unwrap();
                assert_eq!(some.rows(), size);
                for (at, &row) in rows.iter().enumerate() {
                    assert_eq!(some.key(at), all.key(row));
                    assert_eq!(some.values(at), all.values(row), "{flags}, row {row}: {model}");
                }
            }
            varied += usize::from(!(0..40).map(|row| all.values(row)).all_equal());
        }
        assert!(varied > 15, "{flags}: {varied}");
    }
}

#[test]
fn it_explains_as_the_model_does_and_rows_with_no_key_keep_their_numbers() {
    let tables = dated::tables(1, 40);
    let (mut engine, whole) = (imported(&tables, IMPORTS[0]), in_memory(&tables));
    let (random, mut numbered) = (&mut ChaCha8Rng::seed_from_u64(1), 0);
    for row in 0..20 {
        let model = random_model(&mut engine, random);
        let why = model.scorer(&whole).unwrap().explain(&batch(&tables, &[row])).unwrap();
        let expected = model.explain(&format!("k{row}").into(), &whole).unwrap().to_string();
        assert_eq!(why.iter().join(""), expected);
        numbered += usize::from(expected.contains(": row "));
    }
    assert!(numbered > 0);
}

#[test]
fn features_of_a_few_rows_are_those_of_the_task() {
    let mut tables = dated::tables(2, 40);
    // A task of numbers keeps its examples in the order of their rows.
    tables[0].2.iter_mut().zip(0..).for_each(|(row, at)| row[5] = format!("{}.5", at * 7 % 13));
    let features = imported(&tables, IMPORTS[0]).features(&Default::default()).unwrap();
    let text = features.to_standalone().unwrap();
    let extractor = FeatureExtractor::new(&text, &in_memory(&tables)).unwrap();
    let (some, all) =
        (extractor.extract(&batch(&tables, &[9, 3])).unwrap(), features.rows().collect_vec());
    assert!(some.names().eq(features.names()) && all[9].len() > 10);
    assert_eq!(format!("{:?}", some.rows().collect_vec()), format!("{:?}", [&all[9], &all[3]]));
}

#[test]
fn keys_that_miss_only_by_their_zeros_are_an_error() {
    let mut tables = Tables::new();
    tables
        .add_column("customers", "id", (0..60).map(|it| format!("{it:03}")))
        .add_column("customers", "left", (0..60).map(|it| it % 3 == 0))
        .add_column("orders", "customer_id", (0..120).map(|it| format!("{:03}", it % 60)))
        .add_typed_column(
            "orders",
            "days",
            ValueType::Integer,
            (0..120).map(|it| it % 3 * 9 + it % 7),
        );
    let (mut engine, mut row) = (Engine::new(), Tables::new());
    engine
        .load_tables(&tables, &ImportOptions { target: "left".into(), ..Default::default() })
        .unwrap();
    let scorer = engine.learn(Learner::Tree).unwrap().scorer(&tables).unwrap();
    let error = scorer.predict(&row.add_column("customers", "id", [7]).clone()).unwrap_err();
    assert!(error.to_string().contains("the same leading zeros"), "{error}");
}
