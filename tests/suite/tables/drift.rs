//! Tables that are far from those that a model learnt from get a warning.

use hornbeam::Model;

use super::{output, run, table};
use crate::folder::Folder;

const PEOPLE: usize = 300;
const WARNING: &str = "in the training tables, so predictions may be wrong";

fn person(at: usize) -> String {
    let is_gone = at % 7 > 4 || at % 4 == 3 || at.is_multiple_of(5);
    format!("{at},{},{},{},{is_gone}", 20 + at % 7, at % 5 + 101, 1 + at % 2)
}

fn people(rows: usize, row: impl Fn(usize) -> String) -> String {
    table("id,age,shop_id,spare,gone", rows, row)
}

/// Up to three orders for each person, so many times over.
fn orders(times: usize) -> String {
    let rows = (1..=PEOPLE).map(|at| format!("{at},5\n").repeat(at % 4 * times));
    format!("person_id,size\n{}", rows.collect::<String>())
}

/// The model reads ages, the numbers of orders and the shops' sizes.
fn learnt() -> Folder {
    let folder = Folder::new(&[
        ("people.csv", &people(PEOPLE, person)),
        ("orders.csv", &orders(1)),
        ("shops.csv", "id,size\n101,1\n102,5\n103,5\n104,5\n105,5\n"),
    ]);
    output(&folder, "import people.csv orders.csv shops.csv --target gone -o t");
    output(&folder, "learn t --learner tree -o m.pl");
    folder
}

/// The warnings when one file has another text.
fn warnings(folder: &Folder, name: &str, text: &str) -> String {
    let old = folder.read(name);
    folder.write(name, text);
    let run = run(folder, "predict m.pl people.csv orders.csv shops.csv");
    assert_eq!(run.status, 0, "{}", run.stderr);
    folder.write(name, old);
    run.stderr.lines().filter(|line| line.contains(WARNING)).collect()
}

#[test]
fn what_the_model_reads_is_compared_with_what_it_learnt_from() {
    let folder = learnt();
    let changed = |age: &str| people(PEOPLE, |at| format!("{at},{age},{},1,true", at % 5 + 101));
    for (name, text, piece) in [
        ("orders.csv", orders(0), " 0% of the rows of people have rows in orders, against 75%"),
        ("orders.csv", orders(10), "is 20, against 2"),
        (
            "shops.csv",
            "id,size\n101,1\n".into(),
            "20% of the rows of people have a match in shops.id",
        ),
        ("people.csv", changed("NA"), " 0% of the rows of people have a value in people.age"),
        ("people.csv", changed("280"), "people.age is 280, against 23"),
        ("people.csv", changed("0.25"), "people.age is 0.25, against 23"),
    ] {
        let said = warnings(&folder, name, &text);
        assert!(said.contains(piece) && said.matches(WARNING).count() == 1, "{piece}: {said}");
    }
}

#[test]
fn small_batches_and_unused_columns_raise_no_alarm() {
    let folder = learnt();
    let unused = people(PEOPLE, |at| format!("{at},{},101,,true", 20 + at % 7));
    let newcomers = people(5, |at| person(1000 + at));
    for text in
        [1, 20, 45, PEOPLE].map(|rows| people(rows, person)).iter().chain([&unused, &newcomers])
    {
        assert_eq!(warnings(&folder, "people.csv", text), "");
    }
}

#[test]
fn a_table_with_no_rows_is_noticed_in_a_small_batch() {
    let folder = learnt();
    folder.write("orders.csv", orders(0));
    for rows in [1, 2, 5, 19] {
        let said = warnings(&folder, "people.csv", &people(rows, person));
        assert_eq!(said.contains("have rows in orders"), rows > 2, "{rows}: {said}");
    }
}

#[test]
fn every_front_warns_and_a_model_with_no_summaries_still_runs() {
    let folder = learnt();
    folder.write("new/orders.csv", orders(0));
    let files = ["people.csv", "new/orders.csv", "shops.csv"];
    for command in ["test m.pl", "explain m.pl 3", "export m.pl"] {
        assert!(
            run(&folder, &format!("{command} {}", files.join(" "))).stderr.contains(WARNING),
            "{command}"
        );
    }
    let learn = "learn t --learner tree --test people.csv --test shops.csv --test new/orders.csv";
    assert!(run(&folder, learn).stderr.contains(WARNING));
    folder.write("new/orders.csv", orders(1).replace(",5\n", ",\n"));
    assert!(!run(&folder, learn).stderr.contains(WARNING));
    folder.write("new/orders.csv", orders(0));
    let goal = format!("predict_model('m.pl', ['{}'], _)", files.join("','"));
    assert!(folder.run(&["-g", &goal]).stderr.contains(WARNING));
    let model = Model::open(folder.path().join("m.pl")).unwrap();
    let paths = files.map(|it| folder.path().join(it));
    let found = model.predict(&paths.each_ref().map(|it| it.as_path())).unwrap();
    assert!(found.warnings.iter().any(|it| it.message.contains(WARNING)));

    folder.write("new/orders.csv", orders(10));
    output(&folder, &format!("import {} --target gone -o more", files.join(" ")));
    assert!(run(&folder, "test m.pl --task more").stderr.contains(WARNING));

    let bias = folder.read("t.b");
    folder.write("t.b", &bias[..bias.find("hornbeam_schema(summary(").unwrap()]);
    output(&folder, "learn t --learner tree -o m.pl");
    assert_eq!(warnings(&folder, "orders.csv", &orders(0)), "");
}
