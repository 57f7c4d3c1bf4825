//! Predicting on new keys leaves the atom table and the pool of values as they were.
//!
//! Both belong to the process, so this test has a binary to itself.

use hornbeam::internals::term::{Atom, Value};
use hornbeam::{Engine, ImportOptions, Learner, Tables};

const SUMMING: &str = "
    accounts_risky(A) :- accounts_city(A, 'Oslo').
    accounts_risky(A) :-
        aggregate(sum, (payments_accounts(B, A), payments_amount(B, C)), C, D), D >= 50.";

/// Accounts with a composite key, and their payments. Each batch has its own keys, and a new city.
fn tables(batch: i32) -> Tables {
    let (accounts, payments) = (0..40, 0..120);
    let is_big = |payment: i32| payment % 11 == 0;
    let branch = |account: i32| format!("branch {batch}-{}", account % 40 / 8);
    let number = |account: i32| 100 * batch + account % 8;
    let city = |account: i32| match account % 3 {
        0 => "Oslo".into(),
        1 => "Rome".into(),
        _ => format!("City {batch}"),
    };
    let is_risky = |account: i32| account % 3 == 0 || (0..3).any(|it| is_big(account + 40 * it));
    let mut tables = Tables::new();
    tables
        .add_column("accounts", "branch", accounts.clone().map(branch))
        .add_column("accounts", "number", accounts.clone().map(number))
        .add_column("accounts", "city", accounts.clone().map(city))
        .add_column("accounts", "risky", accounts.map(is_risky))
        .add_column("payments", "id", payments.clone().map(|it| format!("p{batch}-{it}")))
        .add_column("payments", "branch", payments.clone().map(branch))
        .add_column("payments", "number", payments.clone().map(number))
        .add_column("payments", "amount", payments.map(|it| it % 7 + 50 * i32::from(is_big(it))));
    tables
}

#[test]
fn new_keys_and_categories_are_not_kept() {
    let options = ImportOptions {
        target: "accounts.risky".into(),
        keys: vec!["accounts.branch,number".into(), "payments.id".into()],
        joins: vec!["payments.branch,number=accounts.branch,number".into()],
        ..ImportOptions::default()
    };
    let mut engine = Engine::new();
    engine.load_tables(&tables(0), &options).unwrap();
    let [rules, tree, boost] =
        [Learner::Rules, Learner::Tree, Learner::Boost].map(|it| engine.learn(it).unwrap());
    let (text, aggregate) = (rules.to_string(), include_str!("../prolog/ace_aggregate.pl"));
    let header = text.split("\n\n").next().unwrap();
    let summing = format!("{header}\n{SUMMING}\n{aggregate}\nhornbeam_end(x).").parse().unwrap();
    for (round, model) in (1..).zip([rules, tree, boost, summing]) {
        let text = model.to_string();
        assert!(text.contains("accounts_city(") && text.contains("payments_amount("), "{text}");
        let run = |batch: i32| {
            let predictions = model.predict(&tables(batch)).unwrap();
            assert_eq!(predictions.key(9), [format!("branch {batch}-1"), format!("{batch}01")]);
            let example = format!("accounts_risky(['branch {batch}-1',{batch}01])");
            assert_eq!(predictions.to_json()["predictions"][9]["example"], example);
            assert!(model.test(&tables(batch)).unwrap().to_json()["accuracy"].as_f64() > Some(0.8));
        };
        run(100 * round);
        let (atoms, pool) = (Atom::bytes(), Value::pool_size());
        (1..4).for_each(|batch| run(100 * round + batch));
        assert_eq!((Atom::bytes(), Value::pool_size()), (atoms, pool), "{text}");
    }
    // Tables to learn from do keep their names, so both counts can see it.
    let (atoms, pool) = (Atom::bytes(), Value::pool_size());
    engine.load_tables(&tables(999), &options).unwrap();
    assert!(Atom::bytes() > atoms && Value::pool_size() > pool);
}
