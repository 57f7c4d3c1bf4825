//! The commands on saved models, given new tables.

use hornbeam::{Model, ReadOptions, Tables};

use super::{json, output, refused, run, table};
use crate::folder::Folder;

/// People leave if they are in Oslo with a visit of 10 or more.
fn learnt(learner: &str) -> Folder {
    let (city, size) = (
        |at: usize| ["Oslo", "Rome", "Oslo", "Nice"][at % 4],
        |at: usize| [2.5, 10.0, 12.5][at % 3],
    );
    let left = |at| if city(at) == "Oslo" && size(at) >= 10.0 { "gone" } else { "here" };
    let folder = Folder::new(&[
        (
            "people.csv",
            &table("id,city,zone,left", 60, |at| {
                format!("{at:03},{},0{},{}", city(at), at % 5, left(at))
            }),
        ),
        ("visits.csv", &table("person_id,size", 60, |at| format!("{at:03},{}", size(at)))),
        ("new/guests.csv", "CITY;extra;id\nOSLO;x;007\nOslo;x;900\nParis;x;=1\n"),
        ("new/visits.csv", "size;person_id\n10,5;007\n2;900\n11;=1\n"),
    ]);
    output(&folder, "import people.csv visits.csv --target left -o task");
    output(&folder, &format!("learn task --learner {learner} -o model.pl"));
    folder
}

fn predictions(csv: &str) -> Vec<String> {
    csv.lines().map(|line| line.split(',').take(2).collect::<Vec<_>>().join(" ")).collect()
}

const NEW: &str = "new/visits.csv new/guests.csv";
const EXPECTED: [&str; 4] = ["id prediction", "007 gone", "900 here", "'=1 here"];

#[test]
fn new_tables_replace_the_facts_and_need_no_task() {
    for learner in ["rules", "tree"] {
        let folder = learnt(learner);
        assert_eq!(predictions(&output(&folder, &format!("predict model.pl {NEW}"))), EXPECTED);
        refused(&folder, &format!("predict model.pl {NEW} -o task.f"), &["task.f"]);
        for name in ["task.b", "task.facts.pl"] {
            std::fs::remove_file(folder.path().join(name)).unwrap();
        }
        assert_eq!(predictions(&output(&folder, &format!("predict model.pl {NEW}"))), EXPECTED);
        assert_eq!(json(&folder, "test model.pl people.csv visits.csv")["accuracy"], 1.0);
        let why = output(&folder, &format!("explain model.pl 007 {NEW}"));
        assert!(why.contains("people.left for id 007: gone"), "{why}");
        assert!(output(&folder, &format!("explain model.pl 007 {NEW} --prolog")).contains("10.5"));
        let query = output(&folder, "export model.pl --sql");
        assert_eq!(
            Model::open(folder.path().join("model.pl")).unwrap().to_sql().unwrap().to_string(),
            query
        );
    }
}

#[test]
fn the_rules_of_an_edited_task_run_on_new_tables() {
    let folder = learnt("tree");
    let rule = "keen(P) :- people_city(P, 'Oslo'), visits_person(V, P), visits_size(V, S), S > 9.
        :- modeb(1, keen(+people)), determination(people_left/1, keen/1).\n";
    folder.write("task.b", folder.read("task.b") + rule);
    assert!(output(&folder, "learn task --learner tree -o model.pl").contains("keen(A)?"));
    assert_eq!(predictions(&output(&folder, &format!("predict model.pl {NEW}"))), EXPECTED);
    let query = output(&folder, "-g \"read_all(task), model_sql('model.pl', Q), write(Q)\"");
    assert!(query.contains("> 9") && query == output(&folder, "export model.pl --sql"));
}

#[test]
fn tables_that_do_not_fit_are_refused() {
    let (folder, predict) = (learnt("tree"), &format!("predict model.pl {NEW}"));
    refused(&folder, "predict model.pl new/guests.csv", &["needs the table visits"]);
    refused(&folder, "predict model.pl new", &["new is a folder"]);
    refused(&folder, "import new --target left -o other", &["new is a folder"]);
    refused(&folder, &format!("test model.pl {NEW}"), &["no column left"]);
    refused(&folder, &format!("explain model.pl 7 {NEW}"), &["no row of people has the id 7"]);
    folder.write("new/visits.csv", "size,person_id\nbig,007\nsmall,900\n");
    refused(&folder, predict, &["line 2", "\"big\" in column size is not a number"]);
    let lenient = output(&folder, &format!("{predict} --missing big --missing small"));
    let mut model = Model::open(folder.path().join("model.pl")).unwrap();
    model.set_reading(ReadOptions {
        missing: vec!["big".into(), "small".into()],
        ..ReadOptions::default()
    });
    let [guests, visits] = ["new/guests.csv", "new/visits.csv"].map(|it| folder.path().join(it));
    assert_eq!(model.predict(&Tables::from_files([guests, visits])).unwrap().to_csv(), lenient);
    folder.write("people.csv", folder.read("people.csv").replacen("here", "away", 1));
    refused(
        &folder,
        "test model.pl people.csv visits.csv",
        &["line 2", "neither \"gone\" nor \"here\""],
    );
    let trains = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/trains/trains");
    assert_eq!(folder.run(&["learn", trains, "-o", "trains.pl"]).status, 0);
    refused(&folder, "export trains.pl --sql", &["not made by hornbeam import"]);
    refused(&folder, "predict trains.pl people.csv", &["hornbeam import"]);
}

#[test]
fn a_category_that_is_new_gets_a_warning() {
    let warning = run(&learnt("tree"), &format!("predict model.pl {NEW}")).stderr;
    let pieces = ["in 1 row(s), guests.city", "\"Paris\"", "line 4"];
    let holds = |piece: &&str| warning.to_lowercase().contains(&piece.to_lowercase());
    assert!(pieces.iter().all(holds), "{warning}");
}

#[test]
fn every_front_takes_new_tables_and_gives_their_keys_and_classes() {
    let folder = learnt("tree");
    let rows = &json(&folder, &format!("predict model.pl {NEW}"))["predictions"];
    assert_eq!([&rows[0]["arguments"]["id"], &rows[0]["prediction"]], ["007", "gone"]);
    let goal = "predict_model('model.pl', ['new/guests.csv', 'new/visits.csv'], [P|_]), print(P)";
    for start in ["true", "read_all(task)"] {
        assert_eq!(
            output(&folder, &format!("-g \"{start}, {goal}\"")),
            "prediction(people_left('007'),gone,[gone-1.0,here-0.0])"
        );
    }
}

#[test]
fn a_theory_with_the_class_in_its_heads_gives_that_class() {
    let row =
        |at: usize| format!("{at},{},{}", ["red", "blue"][at % 2], ["a", "b", "c", "b"][at % 4]);
    let folder = Folder::new(&[
        ("t.csv", &table("id,colour,kind", 40, row)),
        ("new.csv", "id,colour\n77,blue\n"),
    ]);
    output(&folder, "import t.csv --target kind -o task");
    output(&folder, "learn task --learner aleph-tree -o model.pl");
    let table = output(&folder, "predict model.pl new.csv");
    assert!(table.starts_with("id,kind,prediction,p_pos,p_neg\n77,b,pos,"), "{table}");
    assert!(output(&folder, "explain model.pl 77 new.csv").starts_with("t_kind(77,b): pos"));
}

#[test]
fn a_composite_key_has_a_column_for_each_part() {
    let row =
        |at: usize| format!("{},{},{},{}", at / 3, at % 3, at % 4, ["a", "b", "c", "c"][at % 4]);
    let folder = Folder::new(&[("t.csv", &table("shop_id,till_id,n,kind", 40, row))]);
    output(&folder, "import t.csv --target kind -o task");
    output(&folder, "learn task -o model.pl");
    assert!(
        output(&folder, "predict model.pl t.csv")
            .starts_with("shop_id,till_id,prediction,p_a,p_b,p_c\n0,1,b,")
    );
    for key in ["0,2", "[0,2]"] {
        let why = output(&folder, &format!("explain model.pl {key} t.csv"));
        assert!(why.starts_with("t.kind for shop_id,till_id 0,2: c"), "{why}");
    }
}

#[test]
fn a_target_table_with_no_key_is_predicted_by_row() {
    let row = |at: usize| format!("{},{}", ["red", "blue", "green"][at % 3], at % 3 / 2);
    let folder = Folder::new(&[
        ("t.csv", &table("colour,ripe", 30, row)),
        ("new.csv", "colour,ripe\ngreen,1\nred,0\ngreen,1\n"),
    ]);
    let report = output(&folder, "import t.csv --target ripe -o task");
    assert!(report.contains("20 of class 0, 10 of class 1 (positive)"), "{report}");
    output(&folder, "learn task -o model.pl");
    let found = predictions(&output(&folder, "predict model.pl new.csv"));
    assert_eq!(found, ["row prediction", "1 1", "2 0", "3 1"]);
    folder.write("new.txt", folder.read("new.csv"));
    assert_eq!(predictions(&output(&folder, "predict model.pl new.txt")), found);
    assert_eq!(json(&folder, "test model.pl new.csv")["accuracy"], 1.0);
}

#[test]
fn a_parent_keeps_its_name_when_its_rows_are_reordered() {
    let line = |at: usize| format!("s{},l{}", at % 2, at % 3);
    let label = |at: usize| if at % 6 == 1 { "yes" } else { "no" };
    let batch = |at: usize| format!("{at},{},{}", line(at), label(at));
    let folder = Folder::new(&[
        ("batches.csv", &table("id,site_id,line_id,bad", 60, batch)),
        ("lines.csv", &table("site_id,line_id,crew", 6, |at| line(at) + ",3")),
        ("new/lines.csv", &table("site_id,line_id,crew", 6, |at| line(7 - at) + ",3")),
    ]);
    output(&folder, "import batches.csv lines.csv --target bad -o task");
    let modes = folder.read("task.b") + ":- modeb(1, batches_lines(+batches, #lines)).\n";
    folder.write("task.b", modes);
    output(&folder, "learn task -o model.pl");
    assert_eq!(json(&folder, "test model.pl batches.csv new/lines.csv")["accuracy"], 1.0);
}

#[test]
fn learn_tests_on_tables_or_says_which_is_missing() {
    let folder = learnt("tree");
    let line = "learn task --learner tree --test people.csv";
    refused(&folder, line, &["needs the table visits"]);
    // Other visits must change the score.
    folder.write("small/visits.csv", "person_id,size\n001,2.5\n");
    let result = json(&folder, &format!("{line} --test small/visits.csv"));
    let saved = json(&folder, "test model.pl people.csv small/visits.csv");
    assert_eq!(result["test"], saved["test"]);
    assert_ne!(saved["accuracy"], 1.0);
}

#[test]
fn reports_say_which_value_is_positive() {
    let (folder, legend) = (learnt("weighted"), r#"pos (+) is "gone", and neg (-) is "here""#);
    for line in [
        "learn task --prolog",
        "learn task --learner tree --prolog",
        "test model.pl --prolog",
        "explain model.pl 002 --prolog",
    ] {
        assert!(output(&folder, line).contains(legend), "{line}");
    }
    assert!(output(&folder, "export model.pl").contains(&legend.replace('"', "&quot;")));
    for line in ["learn task", "test model.pl"] {
        assert_eq!(json(&folder, line)["positive"], "gone");
    }
}
