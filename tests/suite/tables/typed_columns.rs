//! Exported SQL on the column types of PostgreSQL and DuckDB, and on names that are hard to write.

use hornbeam::Dialect;
use hornbeam::internals::model;
use hornbeam::internals::task::Task;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::databases::{self, CASELESS, TypedTable, in_typed_dialects};
use super::{output, refused};
use crate::folder::Folder;

in_typed_dialects!(
    each_type_is_read_as_its_text_is,
    each_learner_on_hostile_names,
    a_key_that_ignores_case_joins_so,
    a_wide_table,
    more_classes_than_a_function_has_arguments,
    what_cannot_be_read_stops_the_query
);

fn table(name: &str, columns: &[(&str, &'static str)], rows: Vec<Vec<String>>) -> TypedTable {
    let columns = columns.iter().map(|&(name, kind)| (name.into(), kind)).collect();
    TypedTable { name: name.into(), columns, rows }
}

fn imported(tables: &[TypedTable], options: &str) -> Folder {
    let folder = Folder::new(&[]);
    tables.iter().for_each(|it| folder.write(&format!("{}.csv", it.name), it.csv()));
    let files = tables.iter().map(|it| format!("{}.csv", it.name)).collect_vec();
    let files = shlex::try_join(files.iter().map(String::as_str)).unwrap();
    output(&folder, &format!("import {files} -o task {options}"));
    folder
}

/// Learns a model, and holds its query to `predict`.
#[track_caller]
fn check(dialect: Dialect, folder: &Folder, tables: &[TypedTable], options: &str) {
    output(folder, &format!("learn task -o model.pl {options}"));
    let sql = databases::export(folder, "model.pl", dialect);
    let expected = databases::from_csv(output(folder, "predict model.pl").as_bytes());
    let found = databases::run(dialect, tables, &sql).unwrap_or_else(|error| panic!("{error}"));
    assert!(!expected.iter().map(|row| &row["prediction"]).all_equal(), "{options}");
    let by_key = |rows: databases::Rows| rows.into_iter().sorted_by_key(|row| row["id"].clone());
    for (found, expected) in by_key(found).zip_eq(by_key(expected)) {
        for (name, found) in found {
            let numbers = found.parse::<f64>().ok().zip(expected[&name].parse::<f64>().ok());
            let is_same =
                found == expected[&name] || numbers.is_some_and(|(a, b)| (a - b).abs() < 1e-12);
            assert!(is_same, "{options}: {name} is {found} in {expected:?}");
        }
    }
}

/// The options of `import`, a type, and the texts of a column. Neighbours have different labels.
const COLUMNS: [(&str, &str, &str); 24] = [
    ("", "integer", "-7|2|3|100000|2147483647"),
    ("--missing=-999", "numeric(9,2)", "-999|0.10|0.11|7|1234567.89"),
    ("", "numeric(38,20)", "0.48448599999999997|0.484486|0.48448600000000008"),
    ("", "float8", "NaN|-1e-300|0.30000000000000004|0.3|1.5e300|Infinity"),
    ("", "float4", "0.1|0.2|0.3|16777.2"),
    ("--missing gone", "text", " 1.5 |N/A|-2|gone|1e3|7.0|#DIV/0!"),
    ("", "text", "1,5|1,25|-2|0,125"),
    ("", "boolean", "true|false"),
    ("", "boolean", "Yes|No"),
    ("", "boolean", "t|f"),
    ("", "boolean", "1|0"),
    ("--type x=category", "numeric(5,2)", "1.50|2|10|0.25"),
    ("--type x=category", "smallint", "007|010|0|12"),
    ("", "char(9)", "a|A|b c|é"),
    ("", CASELESS, "s|S|ß|ss|\\|a\\'b|%|_"),
    ("", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("", "date", "1899-12-31|1969-12-31|2024-02-29|2024-03-01|infinity"),
    (
        "",
        "timestamp",
        "1969-12-31 23:59:59.9|1970-01-01 00:00:00|2024-03-10 02:30:00|2024-03-10 02:30:01",
    ),
    (
        "",
        "timestamptz",
        "1880-01-01 00:00:00Z|1880-01-01 00:00:01Z|2024-11-03 05:00:00+01:00|2024-11-02 22:30:01-05:30",
    ),
    ("", "text", "2024-01-05|2024-01-05T00:01|2024-01-05 02:02+0200|2024-01-04T23:03:00.5-01|NaT"),
    ("--type x=date", "integer", "19991231|20000101|20240229|20240301"),
    ("--type x=date", "integer", "930101|991231|000101|010203"),
    ("--type x=date", "bigint", "1672835399999|1672835400000|1672835401500|1700000000000"),
    ("--type x=date", "bigint", "1672835399999999999|1672835400000000000|1672835401000000000"),
];

/// The thresholds of `rules` are the values themselves, so they tell whether each was read exactly.
fn each_type_is_read_as_its_text_is(dialect: Dialect) {
    for (options, kind, texts) in COLUMNS {
        let texts = texts.split('|').chain([""]).collect_vec();
        let row = |at: usize| {
            // Without some noise, `import` would leave the column out as a copy of the target.
            let (place, noise) =
                (at % texts.len(), usize::from((at / texts.len()).is_multiple_of(5)));
            vec![format!("r{at}"), texts[place].into(), ["no", "yes"][(place + noise) % 2].into()]
        };
        let columns = [("id", "text"), ("x", kind), ("y", "text")];
        let rows = (0..40 * texts.len()).map(row).collect();
        let tables = [table("t", &columns, rows)];
        let folder = imported(&tables, &format!("--target y --as-of none {options}"));
        println!("{kind}: {texts:?}");
        let learner = if kind == "text" { "tree --set pruning=none" } else { "rules" };
        check(dialect, &folder, &tables, &format!("--learner {learner}"));
    }
}

fn each_learner_on_hostile_names(dialect: Dialect) {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    // PostgreSQL cuts a name at 63 bytes, so the query's own names must not start with these.
    let (people, orders) = (format!("{}é", "P".repeat(61)), "x\"; DROP TABLE checks; --");
    let (words, classes) =
        (["a\\", "'); --", ":x $$ ?", "/* \"", "a\nb"], ["a\\'", "7", "\"B\" $1"]);
    let (mut parents, mut children) = (Vec::new(), Vec::new());
    for at in 0..150 {
        let (word, count) = (random.random_range(0..words.len()), random.random_range(0..5));
        let day = |random: &mut ChaCha8Rng, month| {
            format!("2024-0{month}-{}", random.random_range(10..29))
        };
        let class = classes[if count > 2 { 0 } else { 1 + word % 2 }];
        let size = (count * 10 + word + random.random_range(0..3)).to_string();
        let row = [
            &format!("k'{at}"),
            words[word],
            &day(random, 3),
            class,
            &(count > 2).to_string(),
            &size,
        ];
        parents.push(row.map(String::from).to_vec());
        for month in [2].repeat(count).into_iter().chain([4]) {
            let amount = format!("{:.2}", random.random_range(-9.0..99.0));
            let (time, word) = (day(random, month) + " 09:30:00+02", words.choose(random).unwrap());
            children.push(vec![format!("k'{at}"), time, amount, word.to_string()]);
        }
    }
    let own = [("id", "text"), ("Select", CASELESS), ("when", "date")];
    let theirs =
        [("N", "varchar(9)"), ("At \\", "timestamptz"), ("sum", "numeric(6,2)"), ("t", "text")];
    for (target, kind) in [(3, "text"), (4, "boolean"), (5, "integer")] {
        let rows = parents.iter().map(|row| [&row[..3], &row[target..=target]].concat()).collect();
        let tables = [
            table(&people, &[&own[..], &[("y", kind)]].concat(), rows),
            table(orders, &theirs, children.clone()),
        ];
        let folder = imported(&tables, "--target y --as-of when --join N=id");
        let others =
            ["rules", "foil", "weighted", "auto"].into_iter().filter(|_| kind == "boolean");
        let ensembles = ["forest --set trees=5", "boost --set trees=20"];
        for learner in ["scorecard", "tree"].into_iter().chain(ensembles).chain(others) {
            check(dialect, &folder, &tables, &format!("--learner {learner}"));
        }
    }
}

/// The query for some rules, in a task that has been imported.
fn query(dialect: Dialect, folder: &Folder, rules: &[String]) -> String {
    let mut engine = hornbeam::Engine::new();
    engine.load_task(folder.path().join("task")).unwrap();
    let model = super::sql::rules(&rules.iter().map(String::as_str).collect_vec());
    model::sql::query(&model, &Task::declared_on(engine.machine()), dialect).unwrap()
}

fn rows(texts: &[&str]) -> Vec<Vec<String>> {
    texts.iter().map(|row| row.split('|').map(String::from).collect()).collect()
}

fn a_key_that_ignores_case_joins_so(dialect: Dialect) {
    let folder = Folder::new(&[]);
    let script = "CREATE TABLE store(code TEXT PRIMARY KEY COLLATE NOCASE, size);
        CREATE TABLE sale(id INTEGER PRIMARY KEY, store REFERENCES store, back);
        INSERT INTO store VALUES ('Ab', 1.5), ('é', 2.5), ('É', 3.5);
        WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT i + 1 FROM r WHERE i < 40)
        INSERT INTO sale SELECT i, iif(i % 3, 'aB', 'é'), iif(i % 2, 'yes', 'no') FROM r";
    super::database(&folder, "shop.db", script);
    output(&folder, "import shop.db --target back -o task");
    let tables = [
        table(
            "store",
            &[("code", "text"), ("size", "float8")],
            rows(&["Ab|1.5", "é|2.5", "É|3.5"]),
        ),
        table("sale", &[("id", "integer"), ("store", "text")], rows(&["1|AB", "2|é", "3|É"])),
    ];
    for (body, expected) in [
        ("sale_store(A, S), store_size(S, X), X < 3", ["yes", "yes", "no"]),
        ("sale_store(A, 'Ab')", ["yes", "no", "no"]),
    ] {
        let sql = query(dialect, &folder, &[format!("sale_back(A) :- {body}")]);
        let found = databases::run(dialect, &tables, &sql).unwrap();
        assert_eq!(found.iter().map(|it| &it["prediction"]).collect_vec(), expected);
    }
}

fn a_wide_table(dialect: Dialect) {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let names = (0..1590).map(|at| format!("g{at}")).collect_vec();
    let numbers = names.iter().map(|it| (&**it, "smallint"));
    let columns = [("id", "text"), ("y", "text")].into_iter().chain(numbers).collect_vec();
    let row = |at: usize| {
        let cells = names.iter().map(|_| random.random_range(0..2000).to_string());
        [format!("r{at}"), ["no", "yes"][at % 2].into()].into_iter().chain(cells).collect()
    };
    let tables = [table("t", &columns, (0..30).map(row).collect())];
    let rules = names.iter().map(|it| format!("t_y(A) :- t_{it}(A, X), X < 1")).collect_vec();
    let sql = query(dialect, &imported(&tables, "--target y"), &rules);
    let found = databases::run(dialect, &tables, &sql).unwrap();
    let expected = tables[0].rows.iter().map(|row| row.contains(&"0".into())).collect_vec();
    assert!(!expected.iter().all_equal());
    assert_eq!(found.iter().map(|it| it["prediction"] == "yes").collect_vec(), expected);
}

fn more_classes_than_a_function_has_arguments(dialect: Dialect) {
    let row =
        |at: usize| vec![format!("r{at}"), format!("{}.5", at % 110), format!("c{}", at % 110)];
    let columns = [("id", "text"), ("x", "float8"), ("y", "text")];
    let tables = [table("t", &columns, (0..440).map(row).collect())];
    let folder = imported(&tables, "--target y --type x=number --type y=category");
    check(dialect, &folder, &tables, "--learner forest --set trees=2");
}

fn what_cannot_be_read_stops_the_query(dialect: Dialect) {
    let folder = super::sql::imported_sales();
    let sql = query(dialect, &folder, &[super::sql::ON_SALES.into()]);
    let run = |stores: &[&str], sales: &[&str]| {
        let columns = ["id", "store_id", "price", "day", "city"].map(|it| (it, "text"));
        let tables =
            [table("store", &columns[..1], rows(stores)), table("sale", &columns, rows(sales))];
        let view = format!(
            "CREATE TEMP VIEW scored AS {sql} SELECT count(*) AS n FROM scored WHERE prediction = 'yes';"
        );
        databases::run(dialect, &tables, &view).map(|rows| rows[0]["n"].clone())
    };
    let sale = "1|8|1250|2024-01-31|PARIS";
    assert_eq!(run(&["8"], &[sale, "||||", "2||||Zürich"]).unwrap(), "1");
    let faults = [
        ("1250", "1,250", "sale.price has \"1,250\", which is not a plain number"),
        ("2024-01-31", "31/01/2024", "sale.day has \"31/01/2024\", which is not a date"),
        ("2024-01-31", "2023-02-29", "2023-02-29"),
        ("PARIS", "Paris.", "another spelling"),
        ("PARIS", "E\u{301}vry", "another spelling"),
        ("|8|", "|08|", "sale.store_id has \"08\", which has other leading zeros"),
        ("1|8", " |8", "sale.id is the key, but is empty in row 1"),
    ];
    let faults = faults.map(|(old, new, why)| (run(&["8"], &[&sale.replace(old, new)]), why));
    let repeats = [
        (run(&["8", " 8.0"], &[sale]), "store.id is a key, but repeats \"8\""),
        (run(&["8"], &[sale, sale]), "sale.id is a key, but repeats \"1\""),
    ];
    for (outcome, why) in faults.into_iter().chain(repeats) {
        assert!(outcome.as_ref().is_err_and(|it| it.contains(why)), "{why}: {outcome:?}");
    }
}

#[test]
fn every_front_takes_a_dialect_by_name() {
    let class = |at: usize| format!("{}{}", "long ".repeat(13), at % 2);
    let row = |at: usize| vec![format!("r{at}"), format!("{}.5", at % 2 * 9 + at % 7), class(at)];
    let columns = [("id", "text"), ("x", "float8"), ("y", "text")];
    let folder = imported(&[table("t", &columns, (0..60).map(row).collect())], "--target y");
    output(&folder, "learn task -o model.pl");
    let model = hornbeam::Model::open(folder.path().join("model.pl")).unwrap();
    let sql = model.to_sql_for("duckdb".parse().unwrap()).unwrap().to_string();
    assert!(sql.starts_with("-- Written by hornbeam export, for DuckDB."));
    assert_eq!(output(&folder, "export model.pl --dialect duckdb"), sql);
    assert_eq!(output(&folder, "-g \"model_sql('model.pl', duckdb, Q), write(Q)\""), sql);
    refused(&folder, "export model.pl --dialect postgres", &["63 bytes", "shorten"]);
    refused(&folder, "export model.pl --dialect mysql", &["sqlite, postgresql, duckdb"]);
    refused(&folder, "export model.pl --dialect duckdb --html", &["--html"]);
}
