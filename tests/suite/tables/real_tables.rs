//! What real databases have, and `import` gets right with no options.

use std::io::Write;

use flate2::write::GzEncoder;
use itertools::Itertools;
use serde_json::json;

use super::inference::{joins, types};
use super::{by_sql, database, json, label, output, predictions, refused, table};
use crate::folder::Folder;

/// The type and the first value of a column that is beside a key and a target.
fn read(name: &str, options: &str, cell: impl Fn(usize) -> String) -> (String, String) {
    let text = table(&format!("id,{name},y"), 200, |at| format!("{at},{},{}", cell(at), label(at)));
    let folder = Folder::new(&[("t.csv", &text)]);
    let report = json(&folder, &format!("import t.csv --target y -o t {options}"));
    let facts = folder.read("t.facts.pl");
    let value = facts.lines().next().and_then(|it| it.split_once(", ")?.1.strip_suffix(")."));
    (types(&report, 0).split(' ').nth(1).unwrap().into(), value.unwrap_or("").into())
}

#[test]
fn digits_are_dates_where_a_person_would_say_so() {
    let day = |at: usize| (at + 2) % 28 + 1;
    for (name, options, form) in [
        ("x", "", "202301DD"),
        ("x", "", "202301DD000000"),
        ("x", "", "202301DDT020000+0200"),
        ("order_date", "", "2301DD"),
        ("order_date", "", "DD0123"),
        ("OrderDateKey", "", "202301DD"),
        ("x", "--type x=date", "2301DD"),
    ] {
        let found = read(name, options, |at| form.replace("DD", &format!("{:02}", day(at))));
        assert_eq!(found, ("date".into(), "19361".into()), "{name} {form}");
    }
    for zeros in ["", "000", "000000"] {
        let count = |at| format!("{}{zeros}", (19357 + day(at)) * 86400);
        assert_eq!(read("created", "", count), ("date".into(), "19361".into()));
        assert_eq!(read("x", "--type x=date", count).1, "19361");
    }
    assert_eq!(read("x", "", |at| format!("2301{:02}", day(at))).0, "number");
    assert_eq!(read("date", "", |at| format!("2011{:02}", at % 12 + 1)).0, "number");
    assert_eq!(read("lap_time", "", |at| (5_000_000 + at * 7919 % 1000).to_string()).0, "number");
}

#[test]
fn a_birth_is_before_the_other_dates_in_new_tables_and_sql_too() {
    let row = |at: usize| {
        let year = 11 + at * 7 % 70;
        format!(
            "{at},{year}0820,97-03-{:02},{}",
            at % 28 + 1,
            ["no", "yes"][usize::from(year < 40)]
        )
    };
    let folder = Folder::new(&[
        ("t.csv", &table("id,birth_date,opened,old", 70, row)),
        ("new/t.csv", "id,birth_date\n1,050101\n2,990101\n3,750101\n4,\\N\n"),
    ]);
    let report = output(&folder, "import t.csv --target old -o t --date-order ymd");
    assert!(report.contains("yymmdd, years from 1898 to 1997"), "{report}");
    let goal =
        "day_number(1918-08-20, Days), t_birth_date(1, Days), day_number(2024-01-31, N), print(N)";
    assert_eq!(folder.output("t.b", goal), "19753");
    output(&folder, "learn t --learner tree -o m.pl");
    let found = predictions(&output(&folder, "predict m.pl new/t.csv"));
    assert_eq!(found[..3], ["yes", "yes", "no"]);
    assert_eq!(by_sql(&folder, "m.pl", &["new/t.csv"]), found);
}

#[test]
fn a_date_in_a_users_rule_is_exported() {
    let row = |at: usize| {
        format!("{at},2024-02-{:02},{}", at % 29 + 1, ["no", "yes"][usize::from(at % 29 >= 8)])
    };
    let folder = Folder::new(&[("t.csv", &table("id,day,y", 58, row))]);
    output(&folder, "import t.csv --target y -o t");
    let bias =
        folder.read("t.b").lines().filter(|it| !it.starts_with(":- determination")).join("\n");
    let rule = ":- modeb(1, late(+t)).\n:- determination(t_y/1, late/1).\n\
                late(Row) :- t_day(Row, Day), day_number(2024-02-09, Limit), Day >= Limit.\n";
    folder.write("t.b", format!("{bias}\n{rule}"));
    output(&folder, "learn t --learner rules -o m.pl");
    let labels = folder.read("t.csv").lines().skip(1).map(|it| it.ends_with("yes")).collect_vec();
    assert_eq!(
        by_sql(&folder, "m.pl", &["t.csv"]).iter().map(|it| it == "yes").collect_vec(),
        labels
    );
}

#[test]
fn labels_and_amounts_are_told_apart() {
    let scattered = |at: usize| 10_000_000 + at * at * 7919 % 89_999_999;
    let kind = |name, cell: &dyn Fn(usize) -> usize| read(name, "", |at| cell(at).to_string()).0;
    assert_eq!(kind("yearID", &|at| 1985 + at % 30), "number");
    assert_eq!(kind("statusId", &|at| at % 13), "category");
    assert_eq!(kind("patient_id", &|at| at % 13), "identifier");
    assert_eq!(kind("account", &|at| scattered(at % 40)), "identifier");
    assert_eq!(kind("mobile_no", &scattered), "identifier");
    assert_eq!(kind("account_balance", &scattered), "number");
    assert_eq!(kind("x", &|at| if at == 9 { 2_000_000_000_000_000 } else { at % 31 }), "number");
    let days = table("day,y", 60, |at| format!("{at},{}", label(at)));
    let report = json(&Folder::new(&[("t.csv", &days)]), "import t.csv --target y -o t");
    assert_eq!(types(&report, 0), "number category");
}

#[test]
fn thousands_of_recurring_words_are_categories() {
    let folder = Folder::new(&[
        ("papers.csv", &table("id,y", 50, |at| format!("{at},{}", label(at)))),
        ("uses.csv", &table("paper_id,x", 9000, |at| format!("{},w{}", at % 49 + 1, at % 1400))),
    ]);
    let report = json(&folder, "import papers.csv uses.csv --target y -o t");
    assert_eq!(types(&report, 1), "identifier category");
}

#[test]
fn row_numbers_and_siblings_are_not_joined_but_roles_and_mixed_keys_are() {
    let race = |at: usize| if at > 8 { format!("X{at}") } else { format!("{at}") };
    let entry = |at: usize| format!("{at},{},{}", (at - 1) % 30 + 1, race((at - 1) / 30 + 1));
    let folder = Folder::new(&[
        (
            "drivers.csv",
            &table("id,AgentId,y", 30, |at| format!("{at},{},{}", at % 3 + 2, label(at))),
        ),
        ("employees.csv", &table("id,grade", 8, |at| format!("{at},{}", at % 3))),
        ("races.csv", &table("race_id,laps", 10, |at| format!("{},{}", race(at), 50 + at % 4))),
        ("qualifying.csv", &table("qualifyId,driver_id,race_id", 300, entry)),
        ("results.csv", &table("qu_id,driver_id,race_id", 270, entry)),
    ]);
    let line =
        "import drivers.csv employees.csv races.csv qualifying.csv results.csv --target y -o t";
    let expected = [
        "drivers.AgentId=employees.id",
        "qualifying.driver_id=drivers.id",
        "qualifying.race_id=races.race_id",
        "results.driver_id=drivers.id",
        "results.race_id=races.race_id",
    ];
    assert_eq!(joins(&json(&folder, line)), expected);
}

#[test]
fn a_key_that_ignores_case_does_so_in_new_tables_and_sql_too() {
    let rows = |row: &dyn Fn(usize) -> String| (1..=40).map(row).join(",");
    let script = format!(
        "CREATE TABLE users(email TEXT COLLATE NOCASE PRIMARY KEY, y); CREATE TABLE orders(email REFERENCES users, kind);
         INSERT INTO users VALUES {}; INSERT INTO orders VALUES {}",
        rows(&|at| format!("('u{at}', '{}')", label(at))),
        rows(&|at| format!("('U{at}', 'k{}')", label(at)))
    );
    let folder = Folder::new(&[
        ("users.csv", "email\nAnn\nbob\n"),
        ("orders.csv", "email,kind\naNN,kyes\nBOB,kno\n"),
    ]);
    database(&folder, "d.db", &script);
    output(&folder, "import d.db --target y -o t --type kind=category");
    output(&folder, "learn t --learner tree -o m.pl");
    assert_eq!(predictions(&output(&folder, "predict m.pl users.csv orders.csv")), ["yes", "no"]);
    assert_eq!(by_sql(&folder, "m.pl", &["users.csv", "orders.csv"]), ["yes", "no"]);
}

#[test]
fn a_class_may_be_several_values() {
    let row = |at: usize| {
        format!("{at},{},{},{}", at % 4 * 10 + at % 7, at % 4, ["A", "B", "\"C,1\"", "D"][at % 4])
    };
    let folder = Folder::new(&[
        ("t.csv", &table("id,x,stage,status", 80, row)),
        ("new/t.csv", "id,x,status\n1,2,A\n2,33,D\n"),
    ]);
    let import = "import t.csv --target status -o t --positive";
    assert_eq!(json(&folder, &format!("{import} C,1"))["target"]["positive"], "C,1");
    refused(&folder, &format!("{import} B,E"), &["has the classes"]);
    let report = json(&folder, &format!("{import} C,1,D"));
    assert_eq!(report["target"]["classes"], json!({"A or B": 40, "C,1 or D": 40}));
    assert_eq!(types(&report, 0), "identifier number copy category");
    output(&folder, "learn t --learner tree -o m.pl");
    assert_eq!(json(&folder, "test m.pl new/t.csv")["accuracy"], 1.0);
    assert_eq!(by_sql(&folder, "m.pl", &["new/t.csv"]), ["A or B", "C,1 or D"]);
}

#[test]
fn zipped_files_dumped_nulls_unnamed_columns_and_line_breaks_are_read() {
    let text =
        ",address,plan,y\nr1,\"1 High St, Flat 2, Ely\nCambs, UK\",\\N,yes\nr2,x,a,no\nr3,x,b,no\n";
    let (folder, mut zipped) = (Folder::new(&[]), GzEncoder::new(Vec::new(), Default::default()));
    zipped.write_all(text.as_bytes()).unwrap();
    let zipped = zipped.finish().unwrap();
    folder.write("t.csv.gz", &zipped);
    let table = &json(&folder, "import t.csv.gz --target t.y -o t")["tables"][0];
    assert_eq!((&table["rows"], &table["columns"][2]["empty"]), (&json!(3), &json!(1)));
    output(&folder, "learn t --learner tree -o m.pl");
    assert_eq!(predictions(&output(&folder, "predict m.pl t.csv.gz")).len(), 3);
    folder.write("t.csv.gz", &zipped[..30]);
    refused(&folder, "import t.csv.gz --target y -o t", &["cannot read t.csv.gz"]);
}

#[test]
fn one_run_names_every_fault() {
    let or = |at, odd, text: &str| if at == odd { text.into() } else { format!("{}.5", at % 17) };
    let folder = Folder::new(&[
        (
            "t.csv",
            &table("id,a,b,y", 60, |at| {
                format!("{at},{},{},{}", or(at, 3, "low"), or(at, 4, "high"), label(at))
            }),
        ),
        (
            "us.csv",
            &table("id,t_id,c", 60, |at| format!("{},{at},{}", at.min(59), or(at, 5, "1,2"))),
        ),
        ("vs.csv", "a,a\n1,2\n"),
    ]);
    let pieces = ["--missing low", "--missing high", "us.csv, line 6", "is no key", "two columns"];
    refused(&folder, "import t.csv us.csv vs.csv --target y -o t", &pieces);
}

#[test]
fn a_long_chain_of_tables_passes_check() {
    let folder = Folder::new(&[("a.csv", &table("id,y", 40, |at| format!("k{at},{}", label(at))))]);
    for (parent, name) in "abcdefg".chars().tuple_windows() {
        let row = |at| format!("k{at},k{},{}", at * 7 % 33 + 1, at % 9);
        folder.write(&format!("{name}.csv"), table(&format!("id,{parent}_id,size"), 40, row));
    }
    let report = json(&folder, "import a.csv b.csv c.csv d.csv e.csv f.csv g.csv --target y -o t");
    assert_eq!(joins(&report).len(), 6);
    output(&folder, "check t");
}
