//! A prediction depends only on the model and the data: not on the order of the rows, nor on
//! whether the model that was learnt, its file or its SQL gives it.

use std::collections::BTreeMap;

use hornbeam::Learner;
use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::types::Value as Cell;
use rusqlite::{Connection, params_from_iter};

use super::{json, output, refused, run};
use crate::folder::{Folder, Run};

/// The name and the header of each table.
const TABLES: [(&str, &str); 2] =
    [("customers", "id,region,balance,y"), ("orders", "id,kind,amount")];
/// Few enough that many sums tie or cancel, and none of them a float.
const CENTS: [i32; 6] = [10, 20, -30, 110, 220, -330];
const QUICK: &str = "--threads 1 --set genetic_generations=10 --set beam_widest=8 --set trees=20 \
                     --set nodes=200 --set max_features=40";

/// The lines of each table.
type Rows = [Vec<String>; 2];
/// The prediction for each key, and then its probabilities.
type Predictions = BTreeMap<String, Vec<String>>;

/// The label, of this many classes or with none a number, follows the sum of a customer's orders.
/// Where that is just on a limit, it is a toss-up, which invites a split within rounding error.
fn rows(random: &mut ChaCha8Rng, classes: usize) -> Rows {
    let [mut customers, mut orders] = Rows::default();
    let cell = |random: &mut ChaCha8Rng, cents: i32| {
        random.random_bool(0.95).then(|| format!("{:.2}", f64::from(cents) / 100.0))
    };
    for id in 0..90 {
        let mut sum = 0;
        for _ in 0..random.random_range(0..7) {
            let cents = *CENTS[id % 2 * 3..][..3].choose(random).unwrap();
            let (amount, kind) = (cell(random, cents), ["tea", "jam", ""].choose(random).unwrap());
            sum += amount.as_ref().map_or(0, |_| cents);
            orders.push(format!("c{id},{kind},{}", amount.unwrap_or_default()));
        }
        let level =
            [0, 30].iter().filter(|&&limit| sum + random.random_range(0..2) > limit).count();
        let label = match classes {
            0 => format!("{level}.{}", random.random_range(0..100)),
            _ => ["no", "yes", "very"][level.min(classes - 1)].into(),
        };
        let cents = (level as i32 + random.random_range(-2..2)) * 110;
        let (balance, region) =
            (cell(random, cents), ["north", "south", ""].choose(random).unwrap());
        customers.push(format!("c{id},{region},{},{label}", balance.unwrap_or_default()));
    }
    [customers, orders]
}

/// Writes CSV files under `place`, and gives the database that `.import` makes of them.
fn store(folder: &Folder, place: &str, rows: &Rows) -> Connection {
    let database = Connection::open_in_memory().unwrap();
    for ((name, header), lines) in TABLES.iter().zip(rows) {
        folder.write(&format!("{place}/{name}.csv"), format!("{header}\n{}\n", lines.join("\n")));
        database.execute(&format!("CREATE TABLE {name}({header})"), []).unwrap();
        let insert =
            format!("INSERT INTO {name} VALUES ({})", header.split(',').map(|_| "?").join(","));
        for line in lines {
            database.execute(&insert, params_from_iter(line.split(','))).unwrap();
        }
    }
    database
}

fn files(place: &str) -> String {
    format!("{place}/customers.csv {place}/orders.csv")
}

fn predicted(folder: &Folder, place: &str) -> Predictions {
    let table = output(folder, &format!("predict model.pl {}", files(place)));
    let rows = table.lines().skip(1).map(|line| line.split(',').map(String::from));
    rows.map(|mut cells| (cells.next().unwrap(), cells.collect())).collect()
}

#[track_caller]
fn assert_selects(database: &Connection, sql: &str, expected: &Predictions, context: &str) {
    let (mut select, mut keys) = (database.prepare(sql).unwrap(), Vec::new());
    let mut rows = select.query([]).unwrap();
    while let Some(row) = rows.next().unwrap() {
        let key: String = row.get(0).unwrap();
        for (at, expected) in (1..).zip(&expected[&key]) {
            let found: Cell = row.get(at).unwrap();
            let is_same = match &found {
                Cell::Real(real) => (real - expected.parse::<f64>().unwrap()).abs() < 1e-14,
                cell => *cell == Cell::Text(expected.clone()),
            };
            assert!(is_same, "{context}: SQL gives {key} {found:?}, not {expected}");
        }
        keys.push(key);
    }
    assert!(keys.iter().sorted().eq(expected.keys()), "{context}");
}

fn check(seed: u64, classes: usize, learners: impl IntoIterator<Item = String>) {
    let (folder, random) = (Folder::new(&[]), &mut ChaCha8Rng::seed_from_u64(seed));
    let (old, new) = (rows(random, classes), rows(random, classes));
    store(&folder, "old", &old);
    output(&folder, &format!("import {} --target y -o task", files("old")));
    let mut shuffled = new.clone();
    shuffled.iter_mut().for_each(|lines| lines.shuffle(random));
    let databases = [store(&folder, "new", &new), store(&folder, "shuffled", &shuffled)];
    for learner in learners {
        let line = format!(
            "learn task {learner} {QUICK} -o model.pl --test new/customers.csv --test new/orders.csv"
        );
        let (learnt, expected) = (json(&folder, &line), predicted(&folder, "new"));
        assert!(!expected.values().all_equal(), "{learner} tells no rows apart");
        let adds = ["sum", "avg"]
            .iter()
            .any(|it| folder.read("model.pl").contains(&format!("aggregate({it}")));
        assert!(adds || !learner.ends_with("auto"), "auto uses no sum");
        assert!(predicted(&folder, "shuffled") == expected, "{learner}: the order of rows matters");
        let reopened = json(&folder, &format!("test model.pl {}", files("shuffled")));
        let score = if classes == 0 { "rmse" } else { "accuracy" };
        let [before, after] = [learnt, reopened].map(|it| it["test"][score].as_f64().unwrap());
        assert!((before - after).abs() < 1e-12, "{learner}: {before}, and {after} once saved");
        if learner.ends_with("aleph-tree") {
            refused(&folder, "export model.pl --sql", &["the class in their heads"]);
            continue;
        }
        let sql = output(&folder, "export model.pl --sql");
        databases.iter().for_each(|it| assert_selects(it, &sql, &expected, &learner));
    }
}

fn learners(is_wanted: fn(&str) -> bool) -> impl Iterator<Item = String> {
    let names = Learner::all().map(|it| it.to_string());
    let names = names.filter(move |it| is_wanted(it));
    names.map(|it| format!("--learner {it}")).chain(["--readable".into()])
}

#[test]
fn two_classes() {
    check(1, 2, learners(|it| it != "aleph-tree"));
}

#[test]
fn several_classes() {
    check(2, 3, learners(|_| true));
}

#[test]
fn numbers() {
    check(3, 0, learners(|it| ["tree", "forest", "boost", "weighted", "auto"].contains(&it)));
}

/// It tests for a mean of 0.2 or more, which its own `aggregate/4` finds only in one order.
#[test]
fn a_saved_model_that_adds_in_row_order_keeps_its_predictions() {
    let folder = Folder::new(&[
        ("model.pl", include_str!("../../models/mean.pl")),
        ("new/customers.csv", "id\na\nb\n"),
        ("new/orders.csv", "id,amount\na,0.3\na,0.2\na,0.1\nb,0.1\nb,0.2\nb,0.3\n"),
    ]);
    let Run { stdout, stderr, .. } = run(&folder, &format!("predict model.pl {}", files("new")));
    assert!(stdout.contains("\na,no,") && stdout.contains("\nb,yes,"), "{stdout}{stderr}");
    assert!(!stderr.contains("changed"), "{stderr}");
}
