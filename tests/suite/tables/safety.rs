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
