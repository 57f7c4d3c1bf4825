//! A cell is read as it was in training, and bytes that are no text are never used.

use itertools::Itertools;

use super::{database, json, output, refused, run, table};
use crate::folder::Folder;

/// A model that says `yes` for the second of two values of `x`.
fn learnt(values: [&str; 2], options: &str) -> Folder {
    let row = |at: usize| format!("{at};{};{}", values[at % 2], ["no", "yes"][at % 2]);
    let folder = Folder::new(&[("t.csv", &table("id;x;y", 40, row))]);
    output(&folder, &format!("import t.csv --target y -o t {options}"));
    output(&folder, "learn t --learner tree -o m.pl");
    folder
}

/// Writes some cells as `new.csv`, and as the texts of `new.db`.
fn write(folder: &Folder, cells: &[&str]) {
    folder.write("new.csv", table("id,x", cells.len(), |at| format!("{at},\"{}\"", cells[at - 1])));
    let rows = cells.iter().zip(1..).map(|(cell, at)| format!("({at}, '{cell}')")).join(",");
    let script =
        format!("DROP TABLE IF EXISTS t; CREATE TABLE t(id, x TEXT); INSERT INTO t VALUES {rows}");
    database(folder, "new.db", &script);
}

fn classes(folder: &Folder, arguments: &str) -> String {
    let table = output(folder, &format!("predict m.pl {arguments}"));
    table.lines().skip(1).map(|line| line.split(',').nth(1).unwrap()).join(" ")
}

#[test]
fn the_recorded_reading_holds_in_files_and_databases() {
    let cases = [
        (["21/10/25", "24/03/11"], "--type x=date --date-order ymd", ["20/01/30", "26/01/02"]),
        (["25/01/2024", "25/03/2024"], "--type x=date", ["12/01/2024", "01/12/2024"]),
        (["01/25/2024", "03/25/2024"], "--type x=date", ["01/12/2024", "12/01/2024"]),
        (["20,5", "900,5"], "--type x=number", ["1,250", "1.250"]),
        (["20.5", "900.5"], "--type x=number", ["1.250", "1,250"]),
    ];
    for (values, options, cells) in cases {
        let folder = learnt(values, options);
        write(&folder, &cells);
        for file in ["new.csv", "new.db"] {
            assert_eq!(classes(&folder, file), "no yes", "{options} {cells:?} {file}");
        }
    }
}

#[test]
fn a_recorded_mark_for_empty_cells_holds_too() {
    let folder = learnt(["20", "900"], "--type x=number --missing 9999 --missing -9999");
    write(&folder, &["", "9999", "-9999.0"]);
    for file in ["new.csv", "new.db"] {
        assert!(classes(&folder, file).split(' ').all_equal(), "{file}");
    }
}

#[test]
fn another_row_never_changes_how_a_cell_is_read() {
    let dates = learnt(["25/01/2024", "25/03/2024"], "--type x=date");
    write(&dates, &["12/01/2024", "01/20/2024"]);
    let numbers = learnt(["20.5", "900.5"], "--type x=number");
    write(&numbers, &["1.250", "2,5"]);
    for (folder, option) in [(&dates, "--date-order mdy"), (&numbers, "--decimal comma")] {
        for file in ["new.csv", "new.db"] {
            refused(
                folder,
                &format!("predict m.pl {file}"),
                &["as in the training tables", option],
            );
            assert_eq!(classes(folder, &format!("{file} {option}")), "yes no");
        }
    }
    // Neither of these can be read in two ways.
    write(&dates, &["12/13/2024", "01/20/2024"]);
    assert_eq!(classes(&dates, "new.csv"), "yes no");
    let years_first = learnt(["21/10/25", "24/03/11"], "--type x=date --date-order ymd");
    write(&years_first, &["01/02/2024"]);
    refused(&years_first, "predict m.pl new.csv", &["two ways"]);
}

#[test]
fn a_stored_number_keeps_its_value_beside_texts_with_commas() {
    let folder = learnt(["20,5", "900,5"], "--type x=number");
    let script = "CREATE TABLE t(id, x); INSERT INTO t VALUES (1, 1.125), (2, '1.250'), (3, '2,5')";
    database(&folder, "new.db", script);
    assert_eq!(classes(&folder, "new.db"), "no yes no");
}

#[test]
fn bytes_that_are_no_text_are_refused_where_they_are_used() {
    let folder = learnt(["Oslo", "Rome"], "--type x=category");
    let fill = |name, cell: &str| {
        let script = format!(
            "CREATE TABLE t(id, x, photo, y); INSERT INTO t VALUES (1, 'Oslo', x'61', 'no'),
             (2, {cell}, x'ff', 'yes'), (3, 'Oslo', x'61', 'yes'), (4, 'Oslo', NULL, 'no')"
        );
        database(&folder, name, &script);
    };
    for (name, cell, cause) in
        [("a.db", "CAST(x'4c69e86765' AS TEXT)", "not UTF-8"), ("b.db", "x'526f6d65'", "a BLOB")]
    {
        fill(name, cell);
        let (import, pieces) =
            (format!("import {name} --target y -o u"), ["row 2 of t", cause, "--ignore t.x"]);
        refused(&folder, &import, &pieces);
        refused(&folder, &format!("predict m.pl {name}"), &pieces);
        let report = json(&folder, &format!("{import} --ignore t.x"));
        assert_eq!(report["notes"][0].as_str().unwrap().contains("t.x"), cause == "a BLOB");
    }
    fill("c.db", "'Rome'");
    assert!(
        run(&folder, "import c.db --target y -o u")
            .stderr
            .contains("t.photo is left out, as it holds BLOBs")
    );
    assert!(!folder.read("u.facts.pl").contains("photo"));
    assert_eq!(classes(&folder, "c.db"), "no yes no no");
}
