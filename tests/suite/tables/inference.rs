//! The keys, joins and types that are found, and the options that correct them.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{json, label, output, refused, table};
use crate::folder::Folder;

pub fn joins(report: &Value) -> Vec<String> {
    let join =
        |it: &Value| format!("{}={}", it["from"].as_str().unwrap(), it["to"].as_str().unwrap());
    report["joins"].as_array().unwrap().iter().map(join).collect()
}

pub fn types(report: &Value, table: usize) -> String {
    let columns = report["tables"][table]["columns"].as_array().unwrap();
    columns.iter().map(|column| column["type"].as_str().unwrap()).join(" ")
}

fn people() -> String {
    table("id,age,left", 40, |at| format!("{at},{},{}", 20 + at * 7 % 19, label(at)))
}

#[test]
fn a_flag_named_like_a_key_is_kept_and_unknown_amounts_count_as_empty() {
    let row = |at: usize| {
        let dose = if at.is_multiple_of(8) { "NA".into() } else { format!("{}.5", at % 13) };
        format!("{at},{},{dose},{}", ["y", "n"][at % 2], label(at))
    };
    let folder = Folder::new(&[
        ("t.csv", &table("id,comorbid,dose,left", 40, row)),
        ("u.csv", "id,dose\n1,2\n"),
    ]);
    let report = json(&folder, "import t.csv --target left -o task");
    assert_eq!(types(&report, 0), "identifier category number category");
    assert_eq!(report["tables"][0]["columns"][2]["empty"], 5);
    refused(&folder, "import t.csv u.csv --target dose -o task", &["t and u have such a column"]);
}

#[test]
fn joins_are_found_by_names_and_values() {
    let folder = Folder::new(&[
        (
            "staff.csv",
            &table("id,manager_id,Dept,age,left", 40, |at| {
                let manager =
                    if at > 1 { (at / 4 + 1).min(at - 1).to_string() } else { String::new() };
                format!("{at},{manager},D{},{},{}", at % 12, 20 + at % 19, label(at))
            }),
        ),
        ("units.csv", &table("code,floor", 12, |at| format!("D{},{}", at - 1, at % 3))),
        ("projects.csv", &table("ProjectID,budget", 30, |at| format!("{at},{}", at * at))),
        (
            "work.csv",
            &table("staff_id,proj_id", 60, |at| format!("{},{}", at % 40 + 1, at % 29 + 1)),
        ),
        (
            "days.csv",
            &table("staff_id,day,hours", 80, |at| {
                format!("{},{},{}", (at - 1) / 2 + 1, at % 2, at % 9)
            }),
        ),
        (
            "calls.csv",
            &table("staff_id,day,minutes", 99, |at| {
                format!("{},{},{}", at % 40 + 1, at % 2, at % 7 + 10)
            }),
        ),
        ("weather.csv", &table("id,rain", 9, |at| format!("{at},{}", at % 4))),
    ]);
    let line = "import staff.csv units.csv projects.csv work.csv days.csv calls.csv weather.csv --target staff.left -o task";
    let report = json(&folder, line);
    let expected = [
        "staff.manager_id=staff.id",
        "staff.Dept=units.code",
        "work.staff_id=staff.id",
        "work.proj_id=projects.ProjectID",
        "days.staff_id=staff.id",
        "calls.staff_id=staff.id",
        "calls.staff_id,day=days.staff_id,day",
    ];
    assert_eq!(joins(&report), expected);
    let keys = report["tables"].as_array().unwrap().iter().map(|it| &it["key"]).collect_vec();
    assert_eq!(
        json!(keys),
        json!([["id"], ["code"], ["ProjectID"], ["staff_id", "proj_id"], ["staff_id", "day"], []])
    );
    assert!(report["notes"][0].as_str().unwrap().starts_with("weather is left out"));
    let goal =
        "staff_manager(9, M), work_staff(W, 2), work_proj(W, P), projects_budget(P, B), print(M-B)";
    assert_eq!(folder.output("task.b", goal), "3-4");
    let corrected = json(
        &folder,
        &format!(
            "{line} --no-join staff.manager_id --join weather.id=days.hours --ignore calls --key work"
        ),
    );
    assert_eq!(joins(&corrected)[3..], ["days.staff_id=staff.id", "days.hours=weather.id"]);
    assert_eq!(corrected["tables"][3]["key"], json!([]));
    refused(
        &folder,
        &format!("{line} --join work.staff_id=calls.staff_id"),
        &["no value twice", "calls.csv, line 42"],
    );
    refused(&folder, &format!("{line} --type staff.aeg=number"), &["no column aeg", "Dept, age"]);
}

#[test]
fn values_alone_join_only_what_is_no_amount() {
    let folder = Folder::new(&[
        ("people.csv", &people()),
        ("konten.csv", &table("konto_nr,owner", 80, |at| format!("{},{}", 5000 + at, at % 40 + 1))),
        (
            "moves.csv",
            &table("nr,src,hours", 160, |at| {
                format!("{at},{},{}", 5001 + at % 80, at * 7 % 40 + 1)
            }),
        ),
        (
            "friends.csv",
            &table("a,b,score", 99, |at| format!("{},{},{0}", at % 40 + 1, at * 3 % 39 + 1)),
        ),
    ]);
    let report =
        json(&folder, "import people.csv konten.csv moves.csv friends.csv --target left -o task");
    let expected = [
        "konten.owner=people.id",
        "moves.src=konten.konto_nr",
        "friends.a=people.id",
        "friends.b=people.id",
    ];
    assert_eq!(joins(&report), expected);
}

#[test]
fn a_database_declares_its_keys() {
    let folder = Folder::new(&[]);
    let database = rusqlite::Connection::open(folder.path().join("data.bin")).unwrap();
    let script = "CREATE TABLE seat(hall, nr, price REAL, sold, PRIMARY KEY (nr, hall)) WITHOUT ROWID;
        CREATE TABLE scan(a, b, gate TEXT, photo BLOB, FOREIGN KEY (b, a) REFERENCES SEAT);
        CREATE VIEW again AS SELECT * FROM seat;
        INSERT INTO seat VALUES ('x', 1, 1.125, 1), ('x', 2, NULL, 0), ('y', 1, 3.0, NULL);
        INSERT INTO scan VALUES ('x', 2, '007', x'ff'), ('x', 2, '', x'fe'), (NULL, 1, '007', x'fd');";
    database.execute_batch(script).unwrap();
    let report = json(&folder, "import data.bin --target seat.sold -o task --decimal comma");
    assert_eq!(joins(&report), ["scan.b,a=seat.nr,hall"]);
    assert_eq!(
        (&report["joins"][0]["reason"], &report["target"]["unlabelled"]),
        (&json!("declared"), &json!(1))
    );
    assert_eq!(
        [folder.read("task.f"), folder.read("task.n")],
        ["seat_sold([1,x]).\n", "seat_sold([2,x]).\n"]
    );
    let goal = "forall((seat_price(S, P) ; scan_seat(R, S), scan_gate(R, P)), print(S-P))";
    assert_eq!(folder.output("task.b", goal), "[1,x]-1.125[1,y]-3[2,x]-'007'");
}

#[test]
fn identifiers_and_free_text_are_not_tested() {
    let header = ",id,name,shop_id,card,zip,remark,stars,children,left";
    let row = |at: usize| {
        let (remark, children) = (
            ["it came a day too late", "all was well with the parcel"][at % 2],
            ["0", "1", "2", "3+"][at % 4],
        );
        format!(
            "{at},{at:03},Name {at},{},4{at:015},0{}00,{remark},{},{children},{}",
            at % 3,
            at % 5,
            at % 6,
            label(at)
        )
    };
    let folder = Folder::new(&[("t.csv", &table(header, 60, row))]);
    let report = json(&folder, "import t.csv --target left -o task");
    let expected = "identifier identifier identifier category identifier category text number category category";
    assert_eq!(types(&report, 0), expected);
    assert!(folder.read("task.facts.pl").contains("t_zip('001', '0100').\n"));
    let report = json(
        &folder,
        "import t.csv --target left -o task --type shop_id=identifier --ignore t.zip",
    );
    assert!(
        types(&report, 0)
            .starts_with("identifier identifier identifier identifier identifier ignored")
    );
}

#[test]
fn the_target_stays_out_of_the_background() {
    let flag = |at| usize::from(label(at) == "yes");
    let boss = |at: usize| at / 3 + 1;
    let row = |at| {
        format!(
            "{at},{},{},{},{},{},{}",
            boss(at),
            label(boss(at)),
            flag(at),
            flag(at) + 1,
            at % 2,
            label(at)
        )
    };
    let folder = Folder::new(&[
        ("people.csv", &table("id,boss_id,boss_gone,flag,state_id,odd,left", 60, row)),
        ("states.csv", "id,word\n1,here\n2,gone\n"),
        ("labels.csv", "left,weight\nyes,5\nno,1\n"),
        (
            "visits.csv",
            &table("person_id,status,size", 120, |at| {
                format!("{},{},{}", at % 60 + 1, ["in", "out"][flag(at % 60 + 1)], at % 7)
            }),
        ),
    ]);
    let report = json(
        &folder,
        "import people.csv states.csv labels.csv visits.csv --target people.left -o task",
    );
    assert_eq!(
        [0, 1].map(|at| types(&report, at)),
        ["identifier identifier copy copy copy number category", "identifier copy number"]
    );
    let facts = folder.read("task.facts.pl");
    let predicates = facts.lines().map(|line| line.split('(').next().unwrap()).dedup().join(" ");
    assert_eq!(
        predicates,
        "people_odd visits_size people_boss people_people_boss_count visits_person people_visits_count"
    );

    let row = |at: usize| {
        format!(
            "{at},{},{:.2},{}",
            at * 13 % 50,
            (at * 13 % 50) as f64 / 1.09,
            at * 13 % 50 + at % 9
        )
    };
    folder.write("sales.csv", table("id,price,euros,guess", 40, row));
    assert_eq!(
        types(&json(&folder, "import sales.csv --target price -o sales"), 0),
        "identifier number copy number"
    );
}

#[test]
fn a_lookup_table_spells_out_a_category() {
    let folder = Folder::new(&[
        (
            "people.csv",
            &table("id,region_id,left", 60, |at| format!("{at},{},{}", at % 3 + 1, label(at))),
        ),
        ("regions.csv", "id,name\n1,north\n2,south\n3,east\n"),
    ]);
    let report = json(&folder, "import people.csv regions.csv --target people.left -o task");
    assert_eq!(types(&report, 1), "identifier category");
    // A category that groups the rows does not tell north from east.
    folder.write("regions.csv", "id,name,coast\n1,north,yes\n2,south,no\n3,east,yes\n");
    let report = json(&folder, "import people.csv regions.csv --target people.left -o task");
    assert_eq!(types(&report, 1), "identifier category category");
}

#[test]
fn modes_do_not_lead_back_through_a_crowded_parent() {
    let person = |at| format!("{at},{},{}", at % 3 + 1, label(at));
    let visit = |at| format!("{},{},{}", at % 120 + 1, at % 7 % 3 + 1, at % 13);
    let folder = Folder::new(&[
        ("people.csv", &table("id,region_id,left", 120, person)),
        ("visits.csv", &table("people_id,region_id,size", 300, visit)),
        ("rain.csv", &table("region_id,depth", 300, |at| format!("{},{}", at % 3 + 1, at % 17))),
        ("regions.csv", "id,name\n1,north\n2,south\n3,east\n"),
    ]);
    json(&folder, "import people.csv visits.csv rain.csv regions.csv --target people.left -o t");
    let bias = folder.read("t.b");
    for (mode, is_there) in [
        ("visits_people(-visits, +people)", true),
        ("visits_region(+visits, -regions)", true),
        ("rain_region(-rain, +regions)", true),
        ("regions_visits_count(+regions", true),
        ("visits_region(-visits, +regions)", false),
        ("people_region(-people, +regions)", false),
    ] {
        assert_eq!(bias.contains(mode), is_there, "{mode}");
    }
}

#[test]
fn a_reference_to_the_targets_own_table_is_no_entity_to_hold_out() {
    let person = |at| format!("{at},{},{},{}", at / 3 + 1, at % 7, label(at));
    let folder = Folder::new(&[("staff.csv", &table("id,manager_id,grade,left", 90, person))]);
    json(&folder, "import staff.csv --target left -o t");
    assert!(folder.read("t.b").contains("staff_manager(+staff, -staff)"));
    assert_eq!(super::run(&folder, "cv t --folds 2 --learner tree").stderr, "");
}

#[test]
fn broken_keys_are_named() {
    let line = "import people.csv visits.csv --target people.left -o task";
    let visits = |key: &str| format!("person_id,size\n1,5\n2,6\n{key},7\n");
    let folder =
        Folder::new(&[("people.csv", &(people() + "7,30,no\n")), ("visits.csv", &visits("3"))]);
    refused(&folder, line, &["people.csv, line 42", "\"7\"", "line 8", "--key"]);
    folder.write("people.csv", people());
    folder.write("visits.csv", visits("007"));
    refused(&folder, line, &["visits.csv, line 4", "\"007\"", "leading zeros"]);
    folder.write("visits.csv", visits("99"));
    assert!(
        super::run(&folder, line).stderr.contains("1 row(s), visits.person_id is not in people.id")
    );
    folder.write("visits.csv", visits("3.0"));
    output(&folder, line);
    assert!(folder.read("task.facts.pl").contains("visits_person(3, 3)."));
}

#[test]
fn targets_that_teach_nothing_are_refused() {
    let row = |at: usize| {
        format!("{at},same,,2024-01-{:02},{},{}", at % 28 + 1, ["a", "b", "NA"][at % 3], label(at))
    };
    let folder = Folder::new(&[("t.csv", &table("id,one,none,day,open,left", 30, row))]);
    let line = |column: &str| format!("import t.csv -o task --target t.{column}");
    refused(&folder, &line("one"), &["always \"same\""]);
    refused(&folder, &line("none"), &["is empty"]);
    refused(&folder, &line("day"), &["type date"]);
    refused(&folder, &line("open"), &["line 3", "--missing NA"]);
    refused(&folder, &line("left --positive maybe"), &["\"no\" and \"yes\""]);
    assert_eq!(
        json(&folder, &line("open --missing NA"))["target"]["classes"],
        json!({"a": 10, "b": 10})
    );
    assert_eq!(json(&folder, &line("left --positive no"))["target"]["positive"], "no");
}

#[test]
fn long_answers_that_recur_are_a_category_and_a_table_without_rows_is_left_out() {
    let answers = ["I would buy it again soon", "I would not buy it again"];
    let row = |at: usize| format!("{at},{},{}", answers[at % 2], label(at));
    let folder =
        Folder::new(&[("t.csv", &table("id,answer,left", 40, row)), ("u.csv", "t_id,amount\n")]);
    let line = "import t.csv u.csv --target left -o task";
    let report = json(&folder, line);
    assert_eq!(types(&report, 0), "identifier category category");
    assert_eq!(report["tables"].as_array().unwrap().len(), 1);
    let run = super::run(&folder, &format!("{line}2"));
    assert!((run.stdout + &run.stderr).contains("u is left out, as it has no rows"));
}
