//! A saved model whose task has since been imported in another way.

use hornbeam::Model;
use itertools::Itertools;

use super::{json, output, refused, table};
use crate::folder::Folder;

const IMPORT: &str = "import t.csv -o t --date-order dmy --missing 999 --target";

fn learnt(learner: &str) -> Folder {
    let row = |at: usize| {
        let (size, city, month) = (at % 7, ["Oslo", "Rome"][at % 2], at % 5 + 1);
        let y = if size > 2 && city == "Oslo" && month > 1 { "yes" } else { "no" };
        format!("{at},{size},{city},0{}/0{month}/2024,{},{y}", at % 3 + 1, at % 11)
    };
    let folder = Folder::new(&[("t.csv", &table("id,size,city,day,spare,y", 210, row))]);
    output(&folder, &format!("{IMPORT} y"));
    output(&folder, &format!("learn t --learner {learner} -o m.pl"));
    folder
}

#[test]
fn the_other_positive_class_changes_no_result() {
    for learner in ["rules", "tree"] {
        let folder = learnt(learner);
        let lines =
            ["test m.pl", "predict m.pl", "explain m.pl 4", "export m.pl --sql", "export m.pl"];
        let results = || lines.map(|line| output(&folder, line).lines().sorted().join("\n"));
        let before = results();
        output(&folder, &format!("{IMPORT} y --positive no --type spare=category"));
        assert_eq!(results(), before);
        refused(&folder, "test m.pl t.f t.n", &["its positive class is the other one"]);
    }
}

#[test]
fn facts_that_mean_something_else_are_refused() {
    let folder = learnt("tree");
    let (text, query) = (folder.read("t.csv"), output(&folder, "export m.pl --sql"));
    folder.write("lower/t.csv", text.replace("Oslo", "oslo").replace("Rome", "rome"));
    for (import, cause) in [
        (format!("{IMPORT} city"), "its target is t.city, not t.y"),
        (format!("{IMPORT} y --type size=category"), "t.size has the type category, not number"),
        (format!("{IMPORT} y --ignore size"), "t.size is not there"),
        (format!("{IMPORT} y").replace("dmy", "mdy"), "t.day has another date order"),
        (format!("{IMPORT} y").replace("--missing 999", ""), "lacks --missing 999"),
        (format!("{IMPORT} y").replace("t.csv", "lower/t.csv"), "\"oslo\" under another name"),
    ] {
        output(&folder, &import);
        for line in ["test m.pl", "predict m.pl", "explain m.pl 4", "verify m.pl", "export m.pl"] {
            refused(&folder, line, &[cause]);
        }
        let error = Model::open(folder.path().join("m.pl")).unwrap().test(&[]).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(json(&folder, "test m.pl t.csv")["accuracy"], 1.0);
        assert_eq!(output(&folder, "export m.pl --sql"), query);
    }
}
