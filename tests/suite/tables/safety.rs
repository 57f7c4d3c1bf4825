//! An import loses no file, and what is in the tables stays text.

use super::{label, output, refused, table};
use crate::folder::Folder;

fn people() -> String {
    table("id,age,left", 20, |at| format!("{at},{},{}", at % 7, label(at)))
}

#[test]
fn only_an_untouched_task_is_written_over() {
    let (folder, line) =
        (Folder::new(&[("t.csv", &people())]), "import t.csv --target left -o out/task");
    output(&folder, line);
    for name in ["out/task.b", "out/task.n", "out/task.facts.pl"] {
        output(&folder, line);
        let edited = folder.read(name) + "% mine\n";
        folder.write(name, &edited);
        refused(&folder, line, &[name, "--force"]);
        assert_eq!(folder.read(name), edited);
        output(&folder, &format!("{line} --force"));
    }
    folder.write("own.f", "mine(1).\n");
    refused(&folder, "import t.csv --target left -o own", &["own.f"]);
    folder.write("data.f", people());
    refused(
        &folder,
        "import data.f --target left -o data --force",
        &["data.f is one of the tables"],
    );
    assert_eq!(folder.read("data.f"), people());
}

#[test]
fn names_and_values_stay_text() {
    let values =
        ["it's). :- halt(7). %", "X", "a\\nb", "two\nlines", "[]", "end_of_file", "-", "/*"];
    let row = |at: usize| format!("{at},\"{}\",{},{}", values[at % 8], at % 3, label(at));
    let header = "id,\"a'b). :- halt(7).\n%\",length,left";
    // atom_length/2 is a builtin, and `table` an operator.
    for name in ["atom", "table", "1 o'clock"] {
        let folder = Folder::new(&[(&format!("{name}.csv"), &table(header, 48, row))]);
        output(&folder, &format!("import \"{name}.csv\" --target left -o \"it's\""));
        let goal = "hornbeam_schema(column(_, _, category(_), P)), forall((between(8, 15, K), call(P, K, V)), (write(V), nl))";
        assert_eq!(folder.output("it's.b", goal), values.join("\n") + "\n");
        output(&folder, "learn \"it's\" --learner tree");
    }
}

#[test]
fn no_result_replaces_the_tables_that_a_task_came_from() {
    let folder = Folder::new(&[("t.csv", &people()), ("held.csv", &people())]);
    let database = rusqlite::Connection::open(folder.path().join("data.db")).unwrap();
    database.execute("CREATE TABLE t(id)", []).unwrap();
    output(&folder, "import t.csv --target left -o t");
    // Results may be named after a table, and may replace earlier ones.
    folder.write("out/t.csv", "");
    for line in ["learn t -o t.pl", "predict t.pl -o out/t.csv", "export t.pl --sql t.sql"] {
        output(&folder, line);
        output(&folder, line);
    }
    for line in [
        "learn t -o t.csv",
        "learn t -o data.db",
        "learn t --test held.csv -o held.csv",
        "predict t.pl held.csv -o t.csv",
        "export t.pl --sql t.csv",
        "export t.pl --html t.csv",
    ] {
        refused(&folder, line, &["nothing is written over it"]);
    }
    refused(&folder, "compare t --learner tree --sample-size 8,12 --curve t", &["t.csv"]);
    let saving = super::run(&folder, "-g \"read_all(t), induce, save_model('t.csv')\"");
    assert!(saving.stderr.contains("holds tables"), "{}", saving.stderr);
    std::fs::remove_file(folder.path().join("t.b")).unwrap();
    refused(&folder, "export t.pl --html t.csv", &["nothing is written over it"]);
    assert_eq!([folder.read("t.csv"), folder.read("held.csv")], [people(), people()]);
}

#[test]
fn no_result_replaces_new_tables_or_a_file_that_was_meant_to_be_read() {
    let folder = Folder::new(&[("t.csv", &people())]);
    output(&folder, "import t.csv --target left -o t");
    output(&folder, "learn t -o t.pl");
    let utf16 = "\u{feff}id;age\r\n1;2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&str, Vec<u8>); 4] = [
        ("new/t.csv", "id,age,x,y,z\n1,2,3,4,5\n".into()),
        ("march.csv", "Members\nAGE;id\n2;1\n".into()),
        ("april.txt", utf16),
        ("new.kb", "loan(zed, _).\n".into()),
    ];
    for (name, bytes) in files {
        folder.write(name, &bytes);
        let is_table = name != "new.kb";
        let lines = ["export t.pl --sql", "export t.pl --html", "predict t.pl -o", "learn t -o"];
        for line in &lines[..if is_table { 4 } else { 2 }] {
            refused(&folder, &format!("{line} {name}"), &["nothing is written over it"]);
        }
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), bytes);
    }
    refused(&folder, "export --sql t.pl", &["before this option"]);
    output(&folder, "export t.pl -o t.sql");
    assert_eq!(folder.read("t.sql"), output(&folder, "export t.pl --sql"));
}

#[test]
fn a_table_in_the_place_of_a_task_points_to_import() {
    let folder = Folder::new(&[("t.csv", &people())]);
    for command in ["learn", "cv", "check"] {
        refused(&folder, &format!("{command} t.csv"), &["t.csv", "hornbeam import"]);
    }
}

#[test]
fn an_import_that_cannot_write_the_whole_task_writes_none_of_it() {
    let folder = Folder::new(&[("t.csv", &people())]);
    output(&folder, "import t.csv --target left -o t");
    let (task, other) =
        (|| ["t.b", "t.f"].map(|it| folder.read(it)), "import t.csv --target age -o t");
    let (before, path) = (task(), |name| folder.path().join(name));
    assert!(!path(".t.b.lock").exists());
    let lock = std::fs::File::create(path(".t.b.lock")).unwrap();
    lock.lock().unwrap();
    refused(&folder, other, &["t.b", "another import"]);
    lock.unlock().unwrap();
    std::fs::remove_file(path("t.n")).unwrap();
    std::fs::create_dir(path("t.n")).unwrap();
    refused(&folder, &format!("{other} --force"), &["t.n is no ordinary file"]);
    assert_eq!(task(), before);
    std::fs::remove_dir(path("t.n")).unwrap();
    output(&folder, other);
}
