//! Models over dated tables and known labels: their SQL, their files, and what they cannot see.

use std::fmt::Debug;
use std::sync::Arc;

use hornbeam::internals::cover::Clause;
use hornbeam::internals::cover::node::Goals;
use hornbeam::internals::measure::{GoalBuilder, Ramp};
use hornbeam::internals::model::{
    self, Ensemble, EnsembleKind, LinearTerm, LinkFunction, Model, NodeStatistics, SavedModel,
    Tree, TreeNode, TreeSplit,
};
use hornbeam::internals::syntax;
use hornbeam::internals::tables::Schema;
use hornbeam::internals::task::{self, Task};
use hornbeam::{Dialect, Engine};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::databases::{self, TypedTable, in_each_dialect};
use super::dated::{self, DatedTables, FILES, IMPORTS};
use super::{json, output, refused, run};
use crate::folder::Folder;

in_each_dialect!(
    sql_predicts_as_the_model_does,
    a_model_with_more_measures_than_a_step_has_columns_is_written_in_batches,
    nothing_from_its_as_of_on_changes_what_a_query_gives_an_example
);

/// Rules such as a user adds, with modes.
const RULES: &str = "
    bill(A, I) :- cases_customer(A, C), invoices_customer(I, C).
    refunded(A) :- bill(A, I), invoices_kind(I, refund), \\+ invoices_paid(I, _).
    busy(A, N) :- cases_customer(A, C), customers_invoices_count(C, N).
    bought(A, W) :- bill(A, I), lines_invoice(L, I), lines_product(L, P), products_weight(P, W).
    :- modeb(1, refunded(+cases)), determination(cases_y/1, refunded/1).\n";

/// Bodies that are no table tests. A linear term is the first answer for the last variable.
const OWN_TESTS: [&str; 7] = [
    "aggregate(sum, (bill(A, I), invoices_kind(I, K), K == sale, invoices_total(I, T)), T, S), S > 3",
    "aggregate(count_dist, (bill(A, I), invoices_kind(I, K), K \\== sale), I, N), N > 1, refunded(A)",
    "aggregate(max, bought(A, W), W, M), aggregate(avg, (bought(A, V), V < M), V, L), L > 0.2",
    "refunded(A)",
    "busy(A, N), N > 3",
    "cases_score(A, S), bought(A, W), W > S",
    "aggregate(least(3), bought(A, W), W, L), L >= 0.2",
];
const OWN_TERMS: [&str; 2] = ["busy(A, N), V is max(N, 2) * 2", "bought(A, V)"];
const ON_LABELS: &str = "cases_score(A, S), cases_customer(A, C), cases_customer(B, C), \
    cases_known_y(B, yes), cases_score(B, T), T >= S";
const ON_ANY_ROW: &str = "products_sort(P, tea), products_weight(P, W), cases_score(A, S), W > S";
const ON_AGES: &str = "bill(A, I), invoices_paid_age(I, P), invoices_placed_age(I, Q), Q > P + 2";

fn imported(tables: &DatedTables, options: &str) -> Folder {
    let folder = Folder::new(&[]);
    dated::write(&folder, "", tables);
    output(&folder, &format!("import {FILES} --target cases.y -o t {options}"));
    folder.write("t.b", folder.read("t.b") + RULES);
    folder
}

fn loaded(folder: &Folder) -> Task {
    let mut engine = Engine::new();
    task::load(engine.machine(), &folder.path().join("t")).unwrap();
    Task::declared_on(engine.machine())
}

fn goals(body: &str) -> Goals {
    let term = syntax::parse(&format!("t(A) :- {body}"), &Default::default()).unwrap();
    Clause::of(term.term()).unwrap().body().iter().cloned().map(Arc::new).collect()
}

/// Saves, as `random.pl`, weighted rules and linear terms: some of the user's, and `count` of each
/// that are random table tests.
fn save_random_model(folder: &Folder, seed: u64, count: usize) -> Model {
    let (task, random) = (loaded(folder), &mut ChaCha8Rng::seed_from_u64(seed));
    let schema = &Schema::of(task.background.program()).unwrap().unwrap();
    let target = task.language().unwrap().target.clone();
    let own = OWN_TESTS.into_iter().chain(schema.knows_labels().then_some(ON_LABELS));
    let other = if schema.as_of().is_some() { ON_AGES } else { ON_ANY_ROW };
    let mut tests = own.chain([other]).map(goals).collect_vec();
    let last = |goals: &Goals| goals.iter().flat_map(|it| it.vars()).max().unwrap();
    let mut terms = OWN_TERMS.map(goals).map(|it| (last(&it), it)).to_vec();
    for _ in 0..count {
        let [mut next, mut result] = [1; 2];
        let mut builder = GoalBuilder::new(schema, &mut next);
        builder.test(&dated::test(schema, random));
        tests.push(builder.finish());
        let mut builder = GoalBuilder::new(schema, &mut result);
        let value = builder.measure(&dated::measure(schema, random));
        let (mut goals, mut bound) = (builder.finish(), |it| random.random_bool(0.7).then_some(it));
        let ramp = Ramp { low: bound(-0.1), high: bound(9.0), centre: 0.5 };
        goals.push(GoalBuilder::ramp(&ramp, value, result).into());
        terms.push((result, goals));
    }
    let leaf = |value: f64| TreeNode {
        summary: NodeStatistics { values: vec![value, 0.0], ..NodeStatistics::default() },
        split: None,
    };
    let member = |test| {
        let root = TreeNode { split: Some(TreeSplit { test, branches: [1, 2] }), ..leaf(0.0) };
        let nodes = vec![root, leaf(random.random_range(-0.3..0.3)), leaf(0.0)];
        Tree { target: target.clone(), classes: Vec::new(), nodes }
    };
    let members = tests.into_iter().map(member).collect();
    // A date may be 20,000, and must not push the probabilities to 0 or 1.
    let weights = |(value, goals)| LinearTerm {
        goals,
        value,
        weights: vec![random.random_range(-2e-5..2e-5), 0.0],
    };
    let model = Model::Ensemble(Ensemble {
        family: EnsembleKind::Weighted,
        classes: model::signs().into(),
        base: vec![0.25, 0.0],
        terms: terms.into_iter().map(weights).collect(),
        link: LinkFunction::Softmax,
        cutoff: None,
        members,
        target,
    });
    folder.write(
        "random.pl",
        model::model_file(&model, &task, Some(&folder.path().join("random.pl"))),
    );
    model
}

/// Each case's key, and its probability of `yes`, by a query.
fn queried(dialect: Dialect, sql: &str, tables: &DatedTables) -> Vec<(String, f64)> {
    let kind = |name| match name {
        "date" | "joined" | "launched" => "date",
        "placed" => "timestamptz",
        "closed" | "paid" => "timestamp",
        "score" | "total" | "price" => "numeric(9, 2)",
        "income" | "weight" | "size" => "float8",
        _ => "text",
    };
    let typed = tables.iter().map(|(name, header, rows)| TypedTable {
        name: name.to_string(),
        columns: header.split(',').map(|name| (name.into(), kind(name))).collect(),
        rows: rows.clone(),
    });
    let rows =
        databases::run(dialect, &typed.collect_vec(), sql).unwrap_or_else(|it| panic!("{it}"));
    rows.iter().map(|row| (row["id"].clone(), row["p_yes"].parse().unwrap())).collect()
}

/// The same by `predict`.
fn predicted(folder: &Folder, model: &str) -> Vec<(String, f64)> {
    let text = output(folder, &format!("predict {model} {FILES}"));
    let at = text.lines().next().unwrap().split(',').position(|it| it == "p_yes").unwrap();
    let rows = text.lines().skip(1).map(|row| row.split(',').collect_vec());
    rows.map(|row| (row[0].to_owned(), row[at].parse().unwrap())).collect()
}

/// Holds the SQL of a random model to `predict`, and gives it.
#[track_caller]
fn check_random_sql(dialect: Dialect, seed: u64, options: &str, count: usize) -> String {
    let tables = dated::tables(seed, 40);
    let folder = imported(&tables, options);
    save_random_model(&folder, seed, count);
    let sql = databases::export(&folder, "random.pl", dialect);
    let expected = predicted(&folder, "random.pl");
    assert!(expected.iter().unique_by(|it| it.1.to_bits()).count() > 30);
    for (found, expected) in queried(dialect, &sql, &tables).iter().zip_eq(&expected) {
        let is_same = found.0 == expected.0 && (found.1 - expected.1).abs() < 1e-12;
        assert!(is_same, "{options}, seed {seed}: {found:?} for {expected:?}");
    }
    sql
}

fn sql_predicts_as_the_model_does(dialect: Dialect) {
    for (seed, options) in (0..8).zip(IMPORTS.iter().cycle()) {
        check_random_sql(dialect, seed, options, 40);
    }
}

fn a_model_with_more_measures_than_a_step_has_columns_is_written_in_batches(dialect: Dialect) {
    let sql = check_random_sql(dialect, 8, IMPORTS[1], 1300);
    assert!(sql.matches(" AS measure").count() > 2000 && sql.contains("\"measures 1\""));
}

/// The tables with another future from a case's as-of on. The case's own row keeps all but its label
/// and its later dates.
fn with_another_future(tables: &DatedTables, case: usize, seed: u64) -> DatedTables {
    let (random, mut tables) = (&mut ChaCha8Rng::seed_from_u64(seed), tables.clone());
    let own = tables[0].2[case].clone();
    let (now, mut gone) = (&own[2], Vec::new());
    let later =
        (now[8..].parse().unwrap()..32).map(|day| format!("2024-03-{day:02}")).collect_vec();
    let is_unseen = |date: &String| date.is_empty() || date >= now;
    // Parents come first, so that the rows that take their times are found.
    for (at, time, date) in
        [(0, 2, Some(3)), (1, 1, None), (2, 2, Some(3)), (4, 1, None), (3, 0, None), (5, 0, None)]
    {
        let (rows, is_keyed) = (&mut tables[at].2, time > 0);
        let is_future = |row: &Vec<String>| match is_keyed {
            true => is_unseen(&row[time]) && *row != own,
            false => gone.contains(&row[0]),
        };
        let (before, future) =
            (rows.clone(), rows.iter().filter(|it| is_future(it)).cloned().collect_vec());
        let scrambled = |(key, random): (String, &mut ChaCha8Rng)| {
            let mut row = (0..before[0].len())
                .map(|at| before.choose(random).unwrap()[at].clone())
                .collect_vec();
            row[time] = later.choose(random).unwrap().clone();
            row[0] = key;
            row
        };
        rows.retain(|row| !is_future(row));
        for row in &future {
            let keys = [row[0].clone(), format!("{}{}", row[0], if is_keyed { "new" } else { "" })];
            for key in keys {
                let row = scrambled((key, random));
                rows.extend(random.random_bool(0.7).then_some(row));
            }
        }
        for row in rows.iter_mut() {
            if let Some(date) = date.filter(|&date| is_unseen(&row[date])) {
                row[date] =
                    later.choose(random).filter(|_| random.random()).cloned().unwrap_or_default();
            }
            if at == 0 && row[0] == own[0] {
                row[5] = if own[5] == "yes" { "no" } else { "yes" }.into();
            }
        }
        gone.extend(future.into_iter().filter(|_| is_keyed).map(|row| row[0].clone()));
    }
    tables
}

/// Checks what is `said` of two cases, given a key, under other futures. That has two parts.
///
/// The second may give the numbers of rows with no key, which only the changed tables share.
#[track_caller]
fn check_futures<A: PartialEq + Debug, B: PartialEq + Debug>(
    tables: &DatedTables,
    seed: u64,
    said: impl Fn(&DatedTables, &str) -> (A, B),
) {
    let is_midway = |row: &Vec<String>| row[2].starts_with("2024-03-1") && !row[1].is_empty();
    for case in tables[0].2.iter().positions(is_midway).next_array::<2>().unwrap() {
        let key = &tables[0].2[case][0];
        let [first, second] = [seed, !seed].map(|seed| {
            let other = with_another_future(tables, case, seed);
            assert!(tables.iter().zip(&other).filter(|(old, new)| old != new).count() >= 4);
            said(&other, key)
        });
        assert_eq!(first, second, "seed {seed}: {key}");
        assert_eq!(first.0, said(tables, key).0, "seed {seed}: {key}");
    }
}

fn own(rows: Vec<(String, f64)>, key: &str) -> f64 {
    rows.into_iter().find(|it| it.0 == key).unwrap().1
}

#[test]
fn nothing_from_its_as_of_on_changes_what_is_said_of_an_example() {
    for (seed, options) in (0..).zip(&IMPORTS[..2]) {
        let tables = dated::tables(seed, 60);
        let folder = imported(&tables, options);
        save_random_model(&folder, seed, 25);
        let learners = [
            ("scorecard", ""),
            ("rules", "--set noise=3"),
            ("tree", "--set pruning=none"),
            ("boost", "--set trees=5"),
        ];
        for (learner, settings) in learners {
            output(&folder, &format!("learn t --learner {learner} {settings} -o {learner}.pl"));
        }
        output(&folder, "features t -o sheet");
        let models = ["random.pl", "scorecard.pl", "rules.pl", "tree.pl", "boost.pl"];
        let queries = models.map(|it| databases::export(&folder, it, Dialect::Sqlite));
        check_futures(&tables, seed, |tables, key| {
            dated::write(&folder, "", tables);
            let sheet = output(
                &folder,
                &format!("features t --using sheet.pl --unlabelled --examples {FILES}"),
            );
            let features = sheet.lines().find(|row| row.starts_with(&format!("{key},"))).unwrap();
            let explained = models[..4]
                .iter()
                .map(|it| output(&folder, &format!("explain {it} {key} {FILES}")));
            let by_sql =
                queries.each_ref().map(|sql| own(queried(Dialect::Sqlite, sql, tables), key));
            let by_predict = models.map(|it| own(predicted(&folder, it), key));
            ((by_predict, by_sql, features.to_owned()), explained.collect_vec())
        });
    }
}

fn nothing_from_its_as_of_on_changes_what_a_query_gives_an_example(dialect: Dialect) {
    let tables = dated::tables(2, 60);
    let folder = imported(&tables, IMPORTS[1]);
    save_random_model(&folder, 2, 25);
    let sql = databases::export(&folder, "random.pl", dialect);
    check_futures(&tables, 2, |tables, key| (own(queried(dialect, &sql, tables), key), ()));
}

#[test]
fn a_linear_term_is_read_back_and_a_bad_edit_is_refused() {
    let folder = imported(&dated::tables(0, 40), IMPORTS[1]);
    let saved = save_random_model(&folder, 0, 10);
    let read = SavedModel::open(&folder.path().join("random.pl")).unwrap().model;
    let said = |model: &Model| {
        let target = model.target().unwrap();
        let each = model.terms().iter();
        each.map(|it| (model::query_text(target, &it.goals).1, it.weights.clone())).collect_vec()
    };
    assert_eq!(said(&read), said(&saved));
    let (text, weight) = (folder.read("random.pl"), format!("{:?}", saved.terms()[1].weights[0]));
    let digits = &weight.trim_start_matches('-')[..10];
    let at = text.find(digits).unwrap_or_else(|| panic!("{weight} in {text}"));
    for edit in ["heavy*", "Unbound+"] {
        folder.write("bad.pl", format!("{}{edit}{}", &text[..at], &text[at..]));
        refused(&folder, "predict bad.pl", &["bad.pl:", "Score is Weight*Value"]);
    }
}

#[test]
#[cfg(feature = "scryer")]
fn scryer_agrees_on_a_dated_model_with_linear_terms() {
    let folder = imported(&dated::tables(0, 24), IMPORTS[1]);
    save_random_model(&folder, 0, 5);
    let verdict = json(&folder, "verify random.pl");
    let is_agreed = verdict["differences"] == serde_json::json!([]);
    assert!(is_agreed && verdict["examples"].as_u64() > Some(15), "{verdict}");
}

#[test]
fn test_tables_show_only_the_labels_that_were_learnt_from() {
    let row = |at: usize| format!("k{at},p{},{}", at.div_ceil(2), super::label(at.div_ceil(2)));
    let cases = |keep: fn(usize) -> bool| {
        super::table("id,pair_id,y", 200, |at| {
            if keep(at) { row(at) } else { format!("k{at},p{},", at.div_ceil(2)) }
        })
    };
    let folder = Folder::new(&[
        ("cases.csv", &cases(|at| at <= 100 || at <= 150 && at % 2 == 0)),
        ("pairs.csv", &super::table("id,sort", 100, |at| format!("p{at},s{}", at % 2))),
        ("twins/cases.csv", &cases(|at| (101..=150).contains(&at) && at % 2 == 1)),
        ("strangers/cases.csv", &cases(|at| at > 150)),
    ]);
    output(&folder, "import cases.csv pairs.csv --target cases.y --known-labels -o t");
    for (place, is_known) in [("twins", true), ("strangers", false)] {
        let files = format!("{place}/cases.csv pairs.csv");
        let tests = format!("--test {place}/cases.csv --test pairs.csv");
        let learnt = json(&folder, &format!("learn t --learner tree -o m.pl {tests}"));
        let (accuracy, tested) =
            (&learnt["test"]["accuracy"], json(&folder, &format!("test m.pl {files}")));
        assert!(tested.to_string().contains(&format!("\"accuracy\":{accuracy}")), "{tested}");
        assert_eq!(accuracy.as_f64() > Some(0.95), is_known, "{place}: {accuracy}");
    }
}

#[test]
fn check_passes_an_import_and_names_a_rule_that_reads_too_much() {
    for options in IMPORTS {
        let checked = run(&imported(&dated::tables(0, 60), options), "check t");
        assert_eq!(checked.status, 0, "{options}: {checked:?}");
    }
    let folder = imported(&dated::tables(0, 60), IMPORTS[1]);
    let bias = folder.read("t.b");
    let with = |rule: &str, mode: &str| {
        let name = mode.split('(').next().unwrap();
        let arity = mode.split(',').count();
        let declared = format!(":- modeb(1, {mode}), determination(cases_y/1, {name}/{arity}).");
        folder.write("t.b", format!("{bias}{rule}\n{declared}\n"));
        let checked = run(&folder, "check t");
        assert_eq!(checked.status, 1, "{checked:?}");
        checked.stdout + &checked.stderr
    };
    let early = "early(A) :- invoices_kind(I, refund), bill(A, I).";
    let said = with(early, "early(+cases)");
    assert!(said.contains("early(") && said.contains("join its row to the example"), "{said}");
    let peeking = [
        (
            "peek(A) :- ( fail ; call(cases_closed_ever, A, _) ).",
            "peek(+cases)",
            "a rule for peek/1",
        ),
        ("", "cases_known_y_ever(+cases, #cases_known_y)", "the mode cases_known_y_ever("),
    ];
    for (rule, mode, subject) in peeking {
        assert!(with(rule, mode).contains(subject));
        for job in ["learn t --learner tree", "cv t --learner tree", "features t"] {
            refused(&folder, job, &["t.b:", subject, "may not see"]);
        }
    }
    folder.write("t.b", format!("{bias}{early}\n"));
    save_random_model(&folder, 0, 0);
    for (goal, why) in [("early(A)", "invoices_kind/2"), ("cases_closed_ever(A,_)", "may not see")]
    {
        folder.write("m.pl", folder.read("random.pl").replace("refunded(A)", goal));
        let edited = SavedModel::open(&folder.path().join("m.pl")).unwrap().model;
        let error =
            model::sql::query(&edited, &loaded(&folder), Dialect::Sqlite).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
