//! The as-of and the rows' times that an import finds, and what an example then sees.

use itertools::Itertools;
use serde_json::{Value, json as value};

use super::{json, label, output, refused, run, table};
use crate::folder::Folder;

/// A day of January 2024.
fn day(day: usize) -> String {
    format!("2024-01-{day:02}")
}

/// Twenty cases with a `date` from the 11th to the 15th, and four events each. `earlier` of the
/// events in all come before that.
fn events(earlier: usize, date: fn(usize) -> String) -> Folder {
    let case = |at| format!("k{at},{},{}", date(11 + at % 5), label(at));
    let event =
        |at: usize| format!("k{},{}", at % 20 + 1, date(if at <= earlier { 5 } else { 20 }));
    Folder::new(&[
        ("cases.csv", &table("id,date,y", 20, case)),
        ("events.csv", &table("case_id,happened", 80, event)),
    ])
}

/// A case on the 10th, whose customer has an invoice before, on and after that day, and one with no date.
fn shop() -> Folder {
    let invoices = "id,customer_id,placed,paid\n\
        i1,c1,2024-01-02,2024-01-09\ni2,c1,2024-01-09,2024-01-10\ni3,c1,2024-01-10,2024-01-11\n\
        i4,c1,2024-01-20,\ni5,c1,,2024-01-03\ni6,c2,2024-01-01,2024-01-02\n";
    let cases = "id,customer_id,date,y\n\
        k1,c1,2024-01-10,yes\nk2,c1,2024-01-03,no\nk3,c1,2024-01-08,yes\nk4,c1,2024-01-12,no\n";
    Folder::new(&[
        ("cases.csv", cases),
        ("customers.csv", "id,birth_date\nc1,1980-05-01\nc2,1990-06-02\n"),
        ("invoices.csv", invoices),
        ("lines.csv", "invoice_id,product_id,price\ni1,p1,1.5\ni2,p2,2.5\ni3,p1,3.5\ni5,p2,4.5\n"),
        (
            "products.csv",
            "id,launched,revised\np1,2020-01-01,2021-01-01\np2,2020-02-01,2025-01-01\n",
        ),
    ])
}

const EVENTS: &str = "import cases.csv events.csv --target cases.y -o t";
const SHOP: &str =
    "import cases.csv customers.csv invoices.csv lines.csv products.csv --target cases.y -o t";

fn times(report: &Value) -> Value {
    report["tables"].as_array().unwrap().iter().map(|it| it["time"].clone()).collect()
}

/// The values of `X` for which a goal holds in the task.
fn answers(folder: &Folder, goal: &str) -> String {
    let goal = format!("read_all(t), findall(X, ({goal}), All), msort(All, Sorted), print(Sorted)");
    let run = folder.run(&["-g", &goal]);
    assert_eq!(run.status, 0, "{run:?}");
    run.stdout.lines().last().unwrap().to_owned()
}

#[test]
fn a_date_is_the_as_of_if_a_tenth_of_the_joined_rows_come_before_it() {
    let report = output(&events(8, day), EVENTS);
    let lines = "As-of cases.date: each example sees only what was known before then\n  \
        events  time events.happened; hides 72 of the 80 rows that examples reach\n";
    assert!(report.contains(lines), "{report}");
    for (earlier, options, as_of) in [
        (8, "", value!("cases.date")),
        (7, "", Value::Null),
        (0, "--as-of date", value!("cases.date")),
        (80, "--as-of none", Value::Null),
    ] {
        let report = json(&events(earlier, day), &format!("{EVENTS} {options}"));
        assert_eq!(report["target"]["as_of"], as_of, "{earlier} {options}");
    }
}

#[test]
fn hidden_rows_are_counted_along_every_shortest_route() {
    let folder = events(80, day);
    let meeting = |at: usize| format!("m{at},{}", day(10 * at));
    folder.write("meetings.csv", table("id,held", 2, meeting));
    folder.write("calls.csv", table("case_id,meeting_id", 20, |at| format!("k{at},m1")));
    folder.write("visits.csv", table("case_id,meeting_id", 20, |at| format!("k{at},m2")));
    let report = output(&folder, &format!("{EVENTS} calls.csv visits.csv meetings.csv"));
    assert!(report.contains("meetings.held; hides 1 of the 2 rows"), "{report}");
}

#[test]
fn several_dates_that_qualify_are_named_and_a_birth_is_none() {
    let folder = events(40, day);
    let case = |at| format!("k{at},{},{},{},{}", day(11), day(12 + at % 3), day(9), label(at));
    folder.write("cases.csv", table("id,applied,decided,birth_date,y", 20, case));
    let choices = "give --as-of cases.applied or --as-of cases.decided, or --as-of none";
    refused(&folder, EVENTS, &[choices]);
    assert_eq!(times(&json(&folder, &format!("{EVENTS} --as-of decided")))[0], "cases.decided");
}

#[test]
fn a_table_has_its_only_date_or_the_as_ofs_namesake_or_its_parents_time() {
    let folder = shop();
    let choices = "give --time invoices.placed or --time invoices.paid, or --time 'invoices=none'";
    refused(&folder, SHOP, &["the rows of invoices", choices]);
    let given = |options: &str| times(&json(&folder, &format!("{SHOP} {options}")));
    // Products have several dates too, but are only reached as parents.
    let inherited = "that of its row in invoices";
    assert_eq!(
        given("--time invoices.placed"),
        value!(["cases.date", null, "invoices.placed", inherited, null])
    );
    assert_eq!(given("--time invoices.placed --time lines=none")[3], Value::Null);
    let lending = format!("{SHOP} --time invoices=none");
    refused(&folder, &lending, &["--time products.launched or --time products.revised"]);
    folder.write("invoices.csv", folder.read("invoices.csv").replace("paid", "Date"));
    assert_eq!(given("")[2], "invoices.Date");
}

#[test]
fn an_example_sees_only_rows_and_dates_from_strictly_before_its_as_of() {
    let folder = shop();
    output(&folder, &format!("{SHOP} --time invoices.placed"));
    let of_invoices = |goal: &str| {
        answers(&folder, &format!("cases_customer(k1, C), invoices_customer(I, C), {goal}"))
    };
    assert_eq!(of_invoices("I = seen(X, k1)"), "[i1,i2]");
    assert_eq!(of_invoices("invoices_placed_age(I, X)"), "[1,8]");
    assert_eq!(of_invoices("invoices_paid(I, _), I = seen(X, _)"), "[i1]");
    assert_eq!(of_invoices("lines_invoice(L, I), lines_price(L, X)"), "[1.5,2.5]");
    let revised =
        "lines_invoice(L, I), lines_product(L, P), products_revised(P, _), P = seen(X, _)";
    assert_eq!(of_invoices(revised), "[p1]");
    assert_eq!(answers(&folder, "cases_customer(k4, C), customers_invoices_count(C, X)"), "[3]");
}

#[test]
fn a_label_is_known_to_other_examples_once_its_horizon_has_passed() {
    let (folder, import) = (shop(), format!("{SHOP} --time invoices.placed --known-labels"));
    let known = "cases_customer(k1, C), cases_customer(K, C), cases_known_y(K, _), K = seen(X, _)";
    for (horizon, seen) in [("0d", "[k2,k3]"), ("47h", "[k2,k3]"), ("2d", "[k2]"), ("1w", "[]")] {
        output(&folder, &format!("{import} --horizon {horizon}"));
        assert_eq!(answers(&folder, known), seen, "{horizon}");
    }
    let report = output(&folder, &format!("{import} --horizon 1w"));
    assert!(report.contains("other rows whose as-of is over 7 days earlier"), "{report}");
    refused(&folder, &import, &["--known-labels needs --horizon"]);
    refused(&folder, &format!("{import} --horizon soon"), &["expected a duration"]);
    let undated = format!("{SHOP} --as-of none --known-labels");
    refused(&folder, &format!("{undated} --horizon 1d"), &["has no as-of"]);
    output(&folder, &undated);
    assert_eq!(answers(&folder, known), "[k2,k3,k4]");
    assert_eq!(answers(&folder, "cases_known_y(k1, X)"), "[]");
}

#[test]
fn a_time_that_is_given_is_read_as_a_date_if_its_digits_are_one() {
    let forms: [fn(usize) -> String; 4] = [
        |day| format!("202401{day:02}"),
        |day| format!("2401{day:02}"),
        |day| (1_703_980_800 + 86_400 * day).to_string(),
        |day| format!("{}000", 1_703_980_800 + 86_400 * day),
    ];
    for form in forms {
        let folder = events(20, form);
        folder.write("cases.csv", folder.read("cases.csv").replace("date", "t"));
        output(&folder, &format!("{EVENTS} --as-of cases.t --time events.happened"));
        let ages = answers(&folder, "events_case(E, k1), events_happened_age(E, X)");
        assert_eq!([answers(&folder, "cases_t(k1, X)"), ages], ["[19734]", "[7]"], "{}", form(1));
    }
}

#[test]
fn years_and_other_numbers_are_times_too() {
    let folder = events(20, |year| (2000 + year).to_string());
    let rename = |old: [&str; 2], new: &str| {
        for (file, old) in ["cases.csv", "events.csv"].into_iter().zip(old) {
            folder.write(file, folder.read(file).replace(old, new));
        }
    };
    rename(["date", "happened"], "yearID");
    assert_eq!(times(&json(&folder, EVENTS)), value!(["cases.yearID", "events.yearID"]));
    assert_eq!(answers(&folder, "events_case(E, k1), events_year_id_age(E, X)"), "[7]");
    rename(["yearID"; 2], "step");
    assert_eq!(times(&json(&folder, EVENTS)), value!([null, null]));
    let steps = format!("{EVENTS} --as-of cases.step");
    assert_eq!(times(&json(&folder, &steps)), value!(["cases.step", "events.step"]));
    refused(&folder, &format!("{steps} --horizon 3d"), &["give no unit"]);
    refused(&folder, &format!("{EVENTS} --time events.step"), &["give --as-of"]);
    folder.write("events.csv", events(20, day).read("events.csv"));
    refused(&folder, &steps, &["events.happened has the type date", "--time 'events=none'"]);
}

#[test]
fn faults_in_times_are_named_with_the_others() {
    let folder = shop();
    let faults = |options: &str| {
        let run = run(&folder, &format!("{SHOP} {options}"));
        assert_eq!(run.status, 2, "{run:?}");
        run.stderr
    };
    let has_only = |text: String, pieces: &[&str]| {
        let lines = text.lines().collect_vec();
        let has_all = lines.iter().zip(pieces).all(|(line, piece)| line.contains(piece));
        assert!(has_all && lines.len() == pieces.len(), "{text}");
    };
    has_only(faults("--ignore a --as-of b --time c --time d=none"), &["a:", "b:", "c:", "d:"]);
    let misplaced = ["cannot be the as-of", "give it with --as-of"];
    has_only(faults("--as-of invoices.paid --time cases.date"), &misplaced);
    folder.write("invoices.csv", folder.read("invoices.csv").replace("2024-01-20", "soon"));
    folder.write("lines.csv", folder.read("lines.csv").replace("4.5", "free"));
    let pieces = ["--missing soon", "--missing free", "--time invoices.paid", "needs --horizon"];
    has_only(faults("--known-labels"), &pieces);
    let twice = |at| format!("k{at},c1,{},{},{}", day(9 + at), day(10 + at), label(at));
    folder.write("cases.csv", table("id,customer_id,date,due,y", 8, twice));
    let pieces = ["--as-of cases.due", "--time invoices.paid", "expected a duration"];
    has_only(faults("--missing soon --missing free --horizon x"), &pieces);
}

#[test]
fn days_that_a_spreadsheet_saved_as_numbers_are_refused() {
    let folder = events(40, day);
    // 45302 is 2024-01-11. The first name says that it is a time, and the other dates say it of the second.
    for name in ["date", "cut"] {
        let case = |at| format!("k{at},{},{}", 45302 + at % 5, label(at));
        folder.write("cases.csv", table(&format!("id,{name},y"), 20, case));
        let line = "import cases.csv events.csv --target y -o task";
        refused(&folder, line, &["cases.csv", "number for a date"]);
        output(&folder, &format!("{line}-{name} --type cases.{name}=number"));
    }
}
