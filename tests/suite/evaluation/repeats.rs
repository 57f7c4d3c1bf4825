//! Examples that repeat others under new keys.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{json, run};
use crate::folder::Folder;

const ADVICE: &str = "--hold-out repeats";

/// Draws a number below another.
type Draw<'a> = &'a mut dyn FnMut(u32) -> u32;

/// Rows with random labels, each of them `copies` times.
fn rows(seed: u64, count: usize, copies: usize, row: fn(Draw<'_>) -> String) -> Vec<[String; 2]> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let draw = &mut |below| random.random_range(0..below);
    let rows =
        (0..count).map(|_| [row(draw), ["yes", "no"][draw(2) as usize].into()]).collect_vec();
    std::iter::repeat_n(rows, copies).flatten().collect()
}

/// The task `t`, imported from a table of those rows.
fn imported(rows: &[[String; 2]]) -> Folder {
    let names = (0..rows[0][0].split(',').count()).map(|at| format!("c{at}")).join(",");
    let lines = rows.iter().zip(1..).map(|([row, label], id)| format!("{id},{row},{label}\n"));
    let folder = Folder::new(&[("t.csv", &format!("id,{names},y\n{}", lines.format("")))]);
    json(&folder, "import t.csv --target y -o t");
    folder
}

#[track_caller]
fn warns(folder: &Folder, line: &str) -> bool {
    let run = run(folder, line);
    assert_eq!(run.status, 0, "{line}: {run:?}");
    run.stderr.contains(ADVICE)
}

fn measurements(draw: Draw<'_>) -> String {
    format!("{},{}.5,k{}", draw(80), draw(9000), draw(3))
}

#[test]
fn every_front_warns_of_repeated_rows_and_holding_them_out_ends_the_gain() {
    let folder = imported(&rows(1, 100, 5, measurements));
    for line in [
        "cv t --learner tree",
        "compare t --learner tree --sample-size 250",
        "-g 'read_all(t), cv([learner(tree)])'",
        "-g 'read_all(t), nfold(tilde, 3)'",
    ] {
        assert!(warns(&folder, line), "{line}");
    }
    let shard = |it| run(&folder, &format!("cv t --learner tree --shard {it}/2")).stdout;
    folder.write("shards", shard(1) + &shard(2));
    assert!(warns(&folder, "cv --merge shards") && warns(&folder, "-g 'merge_shards([shards])'"));

    let [mixed, apart] = ["", ADVICE].map(|it| json(&folder, &format!("cv t --learner tree {it}")));
    assert!(mixed["warnings"][0].as_str().unwrap().contains(ADVICE), "{mixed}");
    assert!(mixed["accuracy"].as_f64() > Some(0.75), "{mixed}");
    assert!(apart["accuracy"].as_f64() < Some(0.65) && apart["warnings"][0].is_null(), "{apart}");
}

#[test]
fn auto_warns_once_and_its_estimate_gains_nothing_from_repeats() {
    let folder = imported(&rows(1, 60, 3, measurements));
    for line in [
        "learn t --learner auto --set auto_time=2",
        "cv t --learner auto --set auto_time=2 --folds 2",
    ] {
        let said = run(&folder, line).stderr;
        assert_eq!(said.matches("repeat a training example").count(), 1, "{line}: {said}");
    }
    let report = json(&folder, "learn t --learner auto --set auto_time=2");
    assert!(report["auto"]["estimate"]["accuracy"].as_f64().unwrap() < 0.7, "{report}");
}

#[test]
fn a_few_measured_rows_that_recur_often_are_no_category() {
    let whole = |draw: Draw<'_>| format!("{},{},k{}", draw(80), draw(9000), draw(3));
    let coded = |draw: Draw<'_>| {
        let shop = draw(20);
        format!("{},s{shop},r{},c{}", 100 + 7 * shop, shop / 3, shop % 7)
    };
    let line = "cv t --learner tree";
    assert!(warns(&imported(&rows(1, 20, 25, measurements)), line));
    assert!(warns(&imported(&rows(1, 20, 25, whole)), line));
    assert!(!warns(&imported(&rows(1, 500, 1, coded)), line));
}

#[test]
fn repeats_are_found_among_categories_and_in_part_of_a_table() {
    let categories = |draw: Draw<'_>| (0..8).map(|_| format!("k{}", draw(5))).join(",");
    let bits = |draw: Draw<'_>| (0..20).map(|_| format!("k{}", draw(2))).join(",");
    let amount = |draw: Draw<'_>| format!("{},k{},k{}", draw(90000), draw(3), draw(4));
    let part = [rows(1, 300, 1, measurements), rows(2, 40, 2, measurements)].concat();
    let tables = [rows(1, 150, 3, categories), rows(1, 150, 2, bits), rows(1, 60, 8, amount), part];
    for table in tables {
        assert!(warns(&imported(&table), "cv t --learner tree"), "{:?}", table[0]);
    }
}

#[test]
fn rows_that_are_equal_by_chance_get_no_warning() {
    let kinds: [fn(Draw<'_>) -> String; 7] = [
        measurements,
        |draw| (0..3).map(|_| format!("k{}", draw(3))).join(","),
        |draw| (0..6).map(|_| format!("k{}", draw(4))).join(","),
        |draw| format!("{},k{}", draw(70), draw(2)),
        // Rare flags.
        |draw| (0..20).map(|_| format!("k{}", draw(20) / 19)).join(","),
        // A town decides its region and its climate.
        |draw| {
            let town = draw(40).min(draw(40));
            format!("t{town},r{},c{},k{}", town / 4, town % 7, draw(3))
        },
        // Two categories, with a column for each value.
        |draw| {
            let chosen = [draw(6), 6 + draw(8)];
            (0..14).map(|it| u8::from(chosen.contains(&it))).join(",")
        },
    ];
    for ((seed, kind), count) in (0..).zip(kinds).cartesian_product([40, 200, 1500]) {
        let table = rows(seed, count, 1, kind);
        let line = "cv t --learner tree --folds 3";
        assert!(!warns(&imported(&table), line), "{count} like {:?}", table[0]);
    }
}

#[test]
fn examples_with_the_same_facts_are_found_in_each_format() {
    let parts = |draw: Draw<'_>| (0..3).map(|_| format!("k{}, {}", draw(6), draw(30))).join(";");
    for (count, copies) in [(40, 3), (120, 1)] {
        let [mut facts, mut models, mut labels, mut positives, mut negatives]: [String; 5] =
            Default::default();
        for (id, [parts, label]) in rows(3, count, copies, parts).iter().enumerate() {
            models += &format!("begin(model(m{id})). {label}.\n");
            for (at, part) in parts.split(';').enumerate() {
                facts += &format!("has(e{id}, p{id}_{at}). part(p{id}_{at}, {part}).\n");
                models += &format!("part({part}).\n");
            }
            models += &format!("end(model(m{id})).\n");
            labels += &format!("t(e{id}, {label}).\n");
            *(if label == "yes" { &mut positives } else { &mut negatives }) +=
                &format!("t(e{id}).\n");
        }
        let facts = format!(":- discontiguous(has/2), discontiguous(part/3).\n{facts}");
        let modes = ":- modeh(1, t(+e)), modeb(*, has(+e, -p)), modeb(1, part(+p, #k, #n)).
            :- determination(t/1, has/2), determination(t/1, part/3).";
        let folder = Folder::new(&[
            ("t.b", &format!("{modes}\n{facts}")),
            ("t.f", &positives),
            ("t.n", &negatives),
            ("key.s", "predict(t(+e, -label)). rmode((has(+E, -P), part(P, #, _)))."),
            ("key.bg", &facts),
            ("key.kb", &labels),
            ("models.s", "load(models). classes([yes, no]). rmode(part(#, _))."),
            ("models.kb", &models),
        ]);
        for task in ["t", "key.s", "models.s"] {
            assert_eq!(warns(&folder, &format!("cv {task} --folds 3")), copies > 1, "{task}");
        }
    }
}

/// Each example is a tree of 12 nodes. They have 30 sets of colours, so only the edges tell most apart.
#[test]
fn the_same_parts_linked_in_another_way_are_no_repeat() {
    let parents = |draw: Draw<'_>| (1..12).map(&mut *draw).join(",");
    for (count, copies) in [(90, 1), (30, 3)] {
        let (mut labels, mut facts) = (String::new(), [String::new(), String::new()]);
        for (id, [parents, label]) in rows(4, count, copies, parents).iter().enumerate() {
            labels += &format!("t(e{id}, {label}).\n");
            for (at, parent) in (1..).zip(parents.split(',')) {
                facts[0] += &format!("node(e{id}, n{id}_{at}, c{}).\n", (id % 30 + 1) * at % 31);
                facts[1] += &format!("edge(e{id}, n{id}_{at}, n{id}_{parent}).\n");
            }
        }
        let bias = "predict(t(+e, -label)). rmode(node(+E, -N, #)). rmode(edge(+E, +N, -M)).";
        let folder = Folder::new(&[("t.s", bias), ("t.bg", &facts.concat()), ("t.kb", &labels)]);
        assert_eq!(warns(&folder, "cv t.s --folds 3 --set minimal_cases=20"), copies > 1);
    }
}

#[test]
fn small_structures_that_recur_by_chance_get_no_warning() {
    let scene = |draw: Draw<'_>| {
        let shapes =
            (0..2 + draw(5)).map(|at| format!("shape(o{at}, s{}).", draw(3))).collect_vec();
        let inside =
            (1..shapes.len()).filter(|_| draw(2) == 0).map(|at| format!("in(o{at}, o{}).", at - 1));
        shapes.iter().cloned().chain(inside).join(" ")
    };
    for (count, copies) in [(400, 1), (200, 2)] {
        let models =
            rows(5, count, copies, scene).into_iter().enumerate().map(|(id, [facts, label])| {
                format!("begin(model({id})). {label}. {facts} end(model({id})).\n")
            });
        let bias = "load(models). classes([yes, no]). rmode(shape(-A, #)). rmode(in(+A, -B)).";
        let folder = Folder::new(&[("t.s", bias), ("t.kb", &models.collect::<String>())]);
        assert_eq!(warns(&folder, "cv t.s --set minimal_cases=100"), copies > 1);
    }
}
