//! Columns that give the label away are left out, and honest ones are kept.

use itertools::Itertools;

use super::{json, label, run, table};
use crate::folder::Folder;

const ROWS: usize = 200;

/// The columns that an import leaves out as leaks.
fn leaks(folder: &Folder, arguments: &str) -> String {
    let report = json(folder, &format!("import {arguments} --target t.y -o task"));
    let columns = report["tables"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["columns"].as_array().unwrap());
    columns.filter(|it| it["type"] == "leak").map(|it| it["name"].as_str().unwrap()).join(" ")
}

/// Whether a column is left out. `row` gives its cell and the label. The rows are out of order.
fn is_leak(name: &str, row: impl Fn(usize) -> String) -> bool {
    let text = table(&format!("{name},y,id"), ROWS, |at| format!("{},{at}", row(at * 73 % ROWS)));
    !leaks(&Folder::new(&[("t.csv", &text)]), "t.csv").is_empty()
}

fn when(is_filled: bool, at: usize) -> String {
    if is_filled { (at % 9).to_string() } else { String::new() }
}

#[test]
fn an_index_is_left_out() {
    for name in ["", "Unnamed: 0", "index", "position"] {
        assert!(
            is_leak(name, |at| if at < 60 {
                format!("{at},yes")
            } else {
                format!("{},no", at - 60)
            }),
            "{name}"
        );
        assert!(is_leak(name, |at| format!("{},c{}", at % 70, at / 70)), "{name}");
    }
    assert!(!is_leak("index", |at| format!("{},{}", at * at % 47, label(at))));
}

#[test]
fn a_serial_number_is_left_out_if_it_follows_the_label() {
    assert!(is_leak("ticket", |at| format!("{},{}", 5000 + at, (at < 60) != (at % 25 == 0))));
    assert!(is_leak("ticket", |at| format!("{},c{}", 10 * at, at / 50)));
    assert!(is_leak("ticket", |at| format!("{at},{}.5", at + at * at % 17)));
    assert!(!is_leak("ticket", |at| format!("{at},{}", label(at))));
}

#[test]
fn evenly_spaced_measurements_are_kept_with_a_note() {
    // The name, the step between values, and that between rows, which shuffles them unless it is 1.
    for (name, step, stride, is_kept) in [
        ("x", 50, 1, true),
        ("x", 10, 73, true),
        ("x", 1, 73, true),
        ("class_rank", 1, 73, true),
        ("day", 1, 1, true),
        ("week", 1, 1, true),
        ("dose_mg", 1, 1, true),
        ("x", 1, 1, false),
        ("seq", 10, 73, false),
    ] {
        let row = |at: usize| {
            let place = (at - 1) * stride % ROWS;
            format!("{at},{},{}", 1000 + step * place, place > 120)
        };
        let folder = Folder::new(&[("t.csv", &table(&format!("id,{name},y"), ROWS, row))]);
        let notes = run(&folder, "import t.csv --target y -o task").stderr;
        assert_eq!(notes.contains(&format!("--ignore t.{name} ")), is_kept, "{name}: {notes}");
        assert_eq!(leaks(&folder, "t.csv").is_empty(), is_kept, "{name} by {step}");
    }
}

#[test]
fn marks_for_empty_cells_count_as_empty_in_a_category() {
    for mark in ["NA", "NULL", "N/A", "none"] {
        let reason = |at: usize| ["price", "service", "moved", mark][(at % 7).min(3)];
        let row = |at: usize| format!("{},{}", reason(at), at % 7 < 3);
        assert_eq!(is_leak("reason", row), mark != "none", "{mark}");
        assert!(!is_leak("reason", |at| format!("{},{}", reason(at), at % 2 == 0)), "{mark}");
    }
}

#[test]
fn a_column_filled_for_one_class_is_left_out() {
    assert!(is_leak("x", |at| format!("{},{}", when(label(at) == "yes", at), label(at))));
    assert!(is_leak("x", |at| format!(
        "{},{}",
        when(label(at) == "yes" && at < 120, at),
        label(at)
    )));
    assert!(is_leak("x", |at| format!("{},c{}", when(at % 4 == 1, at), at % 4)));
    assert!(is_leak("x", |at| format!("{},c{}", when(at % 4 < 2, at), at % 4)));
    assert!(is_leak("x", |at| format!("{},{}", when(at % 50 > 35, at), at % 50)));
    assert!(is_leak("x", |at| format!("{},{}", when(at > 170, at), at.saturating_sub(140))));
}

#[test]
fn an_exact_rule_and_a_rarely_filled_column_are_kept() {
    assert!(!is_leak("years", |at| format!("{},{}", at % 60, at % 60 > 40)));
    assert!(!is_leak("income", |at| format!("{},{}", at * at * 7 + at * at % 5, at > 120)));
    assert!(!is_leak("x", |at| format!(
        "{},{}",
        when(label(at) == "yes" && at < 30, at),
        label(at)
    )));
    assert!(!is_leak("x", |at| format!("{},{}", when(at % 3 == 0, at), at % 3 == 0 && at % 9 > 2)));
}

#[test]
fn joined_tables_leak_too_and_type_keeps_a_column() {
    let left = (1..=ROWS).filter(|&at| label(at) == "yes").collect_vec();
    let call = |at: usize| {
        let person = at % ROWS + 1;
        format!(
            "{person},{},{}",
            when(at < ROWS && label(person) == "yes", at),
            when(at % 5 > 1, at)
        )
    };
    let folder = Folder::new(&[
        ("t.csv", &table("id,y", ROWS, |at| format!("{at},{}", label(at)))),
        ("calls.csv", &table("t_id,refund,length", 2 * ROWS, call)),
        ("exits.csv", &table("t_id,fee", left.len(), |at| format!("{},{}", left[at - 1], at % 7))),
        (
            "claims.csv",
            &table("t_id,size", left.len() / 2, |at| {
                format!("{},{}", left[at], when(at % 9 > 0, at))
            }),
        ),
    ]);
    let files = "t.csv calls.csv exits.csv claims.csv";
    assert_eq!(leaks(&folder, files), "refund");
    let facts = folder.read("task.facts.pl");
    assert!(!facts.contains("refund") && !facts.contains("exits") && facts.contains("claims_size"));
    let notes = run(&folder, &format!("import {files} --target y -o task")).stderr;
    assert!(
        notes.contains("calls.refund is left out, as it is filled in for one class only"),
        "{notes}"
    );
    assert!(notes.contains("exits.t_id=identifier"), "{notes}");
    assert_eq!(
        leaks(&folder, &format!("{files} --type refund=number --type exits.t_id=identifier")),
        ""
    );
    assert!(folder.read("task.facts.pl").contains("exits_fee"));
}
