//! The default learner of imported tasks finds what was planted, and nothing else.

use std::fmt::Write;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::{json, output, table};
use crate::folder::Folder;

/// What the target of a customer may depend on.
struct Customer {
    age: u32,
    is_basic: bool,
    /// Whether one order was both late and of 400 or more.
    is_let_down: bool,
    /// A number from 0 to 1 that no table has.
    chance: f64,
}

/// The task of customers with about `orders` orders each, beside some tables that say nothing.
fn shop(customers: usize, orders: u32, others: usize, target: fn(&Customer) -> String) -> Folder {
    let (folder, mut random) = (Folder::new(&[]), ChaCha8Rng::seed_from_u64(1));
    let mut parents = String::from("customer_id,age,plan,y\n");
    let mut children = String::from("customer_id,amount,status\n");
    for id in 0..customers {
        let (count, has_late) = (random.random_range(1..2 * orders), random.random_bool(0.4));
        let (mut is_let_down, mut is_borderline) = (false, false);
        for at in 0..count {
            let (amount, is_late) = (10 * random.random_range(1..100), has_late && at == 0);
            // Some lie on each side of the threshold, or another would fit as well.
            let amount = if is_late && id < 30 { [390, 400][id % 2] } else { amount };
            let status = if is_late { "late" } else { ["paid", "open"][random.random_range(0..2)] };
            is_let_down |= is_late && amount >= 400;
            is_borderline |= is_late && (390..=400).contains(&amount);
            _ = writeln!(children, "c{id},{amount},{status}");
        }
        let (age, is_basic) = (random.random_range(18..80), random.random_bool(0.4));
        // One flipped label beside the threshold would make another threshold fit better.
        let chance = Some(random.random()).filter(|_| !is_borderline).unwrap_or(0.5);
        let y = target(&Customer { age, is_basic, is_let_down, chance });
        _ = writeln!(parents, "c{id},{age},{},{y}", if is_basic { "basic" } else { "plus" });
    }
    folder.write("customers.csv", parents);
    folder.write("orders.csv", children);
    let mut files = String::from("customers.csv orders.csv");
    for other in 0..others {
        let mut row =
            || format!("c{},{}", random.random_range(0..customers), random.random_range(0..50));
        let rows = (0..2 * customers).map(|_| row()).join("\n");
        folder.write(&format!("side{other}.csv"), format!("customer_id,size\n{rows}\n"));
        _ = write!(files, " side{other}.csv");
    }
    output(&folder, &format!("import {files} --target customers.y -o task"));
    folder
}

fn yes_or_no(is_yes: bool) -> String {
    if is_yes { "yes" } else { "no" }.into()
}

fn planted(it: &Customer) -> String {
    yes_or_no((it.is_let_down || it.is_basic && it.age < 35) != (it.chance < 0.05))
}

/// The phrases of each clause that has some.
fn sayings(learnt: &Value) -> Vec<String> {
    let all = learnt["clauses"].as_array().unwrap().iter().map(|it| it["says"].as_str().unwrap());
    let phrases =
        all.filter(|it| it.contains("customers.") || it.contains("orders") || it.contains("side"));
    phrases.map(|it| it.split(", and ").sorted().join(" & ")).sorted().collect()
}

#[test]
fn planted_rules_come_back_as_they_are() {
    for (customers, orders, others) in [(1000, 3, 0), (800, 3, 12), (500, 60, 0)] {
        let learnt = json(&shop(customers, orders, others, planted), "learn task");
        let expected = [
            "customers.age is below 35 & customers.plan is \"basic\"",
            "has orders with status \"late\" and amount at least 400",
        ];
        assert_eq!(sayings(&learnt), expected, "{customers}, {orders}, {others}");
    }
}

#[test]
fn noise_gives_no_rule() {
    let classes = shop(600, 3, 4, |it| yes_or_no(it.chance < 0.4));
    let numbers = shop(600, 3, 4, |it| format!("{:.2}", it.chance.powi(-1).min(50.0)));
    for folder in [classes, numbers] {
        assert_eq!(sayings(&json(&folder, "learn task")), [""; 0]);
    }
}

#[test]
fn a_number_gets_its_line_and_its_rule() {
    let target = |it: &Customer| {
        format!("{:.1}", f64::from(2 * it.age + 100 * u32::from(it.is_let_down)) + 20.0 * it.chance)
    };
    let learnt = json(&shop(1000, 3, 2, target), "learn task");
    let said = sayings(&learnt);
    assert_eq!(said.len(), 2, "{said:?}");
    assert!(said[0].contains("of customers.age"), "{said:?}");
    assert_eq!(said[1], "has orders with status \"late\" and amount at least 400");
    // The noise is even over 20, so its mean error is 5.
    let error = learnt["estimate"]["mae"].as_f64().unwrap();
    assert!((4.5..5.6).contains(&error), "{error}");
}

#[test]
fn many_classes_get_rules() {
    let target = |it: &Customer| {
        ["old", "young", "cross"][if it.is_let_down { 2 } else { usize::from(it.age < 40) }].into()
    };
    let learnt = json(&shop(600, 3, 0, target), "learn task");
    assert_eq!(sayings(&learnt).len(), 2, "{:?}", sayings(&learnt));
    assert_eq!(learnt["train"]["accuracy"], 1.0);
}

#[test]
fn a_line_of_a_dated_task_stops_at_the_greatest_value_that_it_learnt_from() {
    let row = |at: usize| {
        format!("{at},{},{},{}", 2000 + at / 20, at * 7 % 50, 3 * (at * 7 % 50) + at % 3)
    };
    let folder = Folder::new(&[
        ("cases.csv", &table("id,year,points,y", 300, row)),
        ("new/cases.csv", "id,year,points\n901,2020,20\n902,2020,5000\n"),
    ]);
    output(&folder, "import cases.csv --target y --as-of cases.year -o task");
    output(&folder, "learn task -o model.pl");
    let predicted = output(&folder, "predict model.pl new/cases.csv");
    let number = |line: &str| line.split(',').nth(1).unwrap().parse::<f64>().unwrap();
    let [usual, far] = predicted.lines().skip(1).map(number).collect_array().unwrap();
    assert!((usual - 61.0).abs() < 1.0 && (far - 148.0).abs() < 10.0, "{predicted}");
}

#[test]
fn the_model_does_not_depend_on_the_threads() {
    let folder = shop(400, 4, 2, planted);
    for learner in ["scorecard", "auto"] {
        let [one, two] = [1, 2].map(|threads| {
            json(&folder, &format!("learn task --learner {learner} --threads {threads}"))["clauses"].clone()
        });
        assert_eq!(one, two, "{learner}");
    }
}

#[test]
fn other_learners_draw_on_the_same_tests() {
    let folder = shop(500, 30, 0, planted);
    for learner in ["tree", "mdl", "foil", "weighted", "auto --readable"] {
        let said = sayings(&json(&folder, &format!("learn task --learner {learner}"))).join("\n");
        assert!(said.contains("\"late\"") && !said.contains("aggregate("), "{learner}: {said}");
    }
    let estimate = &json(&folder, "learn task --learner auto")["auto"]["estimate"];
    assert!(estimate["auc"].as_f64().unwrap() > 0.88, "{estimate}");
}

#[test]
fn no_term_is_said_twice() {
    // The log odds are so steep that one term, held back by its ridge, falls short of them.
    let target = |it: &Customer| {
        let log_odds = 0.3 * (f64::from(it.age) - 50.0) + if it.is_basic { 5.0 } else { -3.0 };
        yes_or_no(it.chance < 1.0 / (1.0 + (-log_odds).exp()))
    };
    let said = sayings(&json(&shop(300, 3, 0, target), "learn task --set cutoff=0.5"));
    assert!(said.len() >= 2 && said.iter().all_unique(), "{said:?}");
}
