//! Sums and means, to the last bit as `aggregate/4` has them. SQLite's own depend on its version
//! and on the order of the rows.

/// The sum of the column `v`. `values` is a `FROM` clause.
pub fn sum(values: &str) -> String {
    format!("coalesce({}, 0.0)", total_of(values, false))
}

/// Its mean, which is NULL if it is empty.
pub fn mean(values: &str) -> String {
    total_of(values, true)
}

fn total_of(values: &str, is_mean: bool) -> String {
    let (total, scale) = (total("v", "s", "", is_mean), scale("v", " OVER ()"));
    format!("(SELECT {total}\n      FROM (SELECT v, {scale} AS s\n      {values}))")
}

/// How many units make 1 in a sum of `v`. `rows` follows each call of an aggregate function.
pub fn scale(v: &str, rows: &str) -> String {
    let digits = format!("substr(printf('%.11e', max(max(abs({v})){rows}, 1e-280)), 15)");
    let most_places = format!("iif(min({v} = CAST({v} AS INTEGER)){rows}, 0, 300)");
    format!("CAST('1e' || min(14 - {digits}, {most_places}) AS REAL)")
}

/// The sum or the mean of `v`, by way of whole units of which `s` make 1.
///
/// The units' high and low bits are added apart, so that neither total is rounded or overflows.
pub fn total(v: &str, s: &str, rows: &str, is_mean: bool) -> String {
    let units = format!("CAST({v} * {s} + iif({v} < 0, -0.5, 0.5) AS INTEGER)");
    let divisor = if is_mean { format!("(count({v}){rows} * {s})") } else { s.into() };
    format!(
        "(total({units} >> 26){rows} * {0} + total({units} & {1}){rows}) / {divisor}",
        1 << 26,
        (1 << 26) - 1
    )
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::test_runner::{RngSeed, TestRunner};
    use rusqlite::{Connection, params_from_iter};

    use super::*;
    use crate::cover::node::AggregateFn;
    use crate::term::{Cell, Value};
    use crate::{Engine, task};

    /// What the learners, Prolog and SQL give, each in another order.
    fn results(function: AggregateFn, values: &[f64], mut engine: Engine) -> [f64; 3] {
        let answers = values.iter().map(|&it| (0, Value::of_immediate(Cell::float(it))));
        let quick = function.column(&answers.collect_vec()).unwrap().values[0];
        let goal =
            format!("msort({values:?}, L), aggregate({}, member(X, L), X, R)", function.name());
        let plain = engine.query(&goal).unwrap().next().unwrap().unwrap()["R"].as_float().unwrap();
        let rows = format!(
            "FROM (SELECT column1 AS v FROM (VALUES {}))",
            vec!["(?)"; values.len()].join(", ")
        );
        let sql = format!(
            "SELECT {}",
            if function == AggregateFn::Sum { sum(&rows) } else { mean(&rows) }
        );
        let database = Connection::open_in_memory().unwrap();
        let found =
            database.query_row(&sql, params_from_iter(values.iter().rev()), |row| row.get(0));
        [quick, plain, found.unwrap()]
    }

    #[test]
    fn every_way_of_adding_gives_one_float() {
        let mut engine = Engine::new();
        engine.consult_text(task::ace::AGGREGATE).unwrap();
        let both = |values: &[f64]| {
            [AggregateFn::Sum, AggregateFn::Mean].map(|it| results(it, values, engine.clone()))
        };
        assert_eq!(both(&[0.1, 0.2, -0.3]), [[0.0; 3]; 2]);
        assert_eq!(both(&[9.9; 10_000]), [[99_000.0; 3], [9.9; 3]]);
        let config = ProptestConfig {
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..Default::default()
        };
        let digits =
            prop::collection::vec(prop_oneof![-11..11i64, -99_999_999..99_999_999i64], 1..40);
        let checked =
            TestRunner::new(config).run(&(digits, 0..8, -30..30), |(digits, places, size)| {
                let decimal = |digits: i64| format!("{digits}e-{places}").parse::<f64>().unwrap();
                let decimals = digits.iter().copied().map(decimal).collect_vec();
                let total = digits.iter().sum();
                let mean = total as f64 / (digits.len() as f64 * 10f64.powi(places));
                let [sums, means] = both(&decimals);
                prop_assert_eq!(sums, [decimal(total); 3]);
                prop_assert!(
                    means.iter().all_equal() && (means[0] - mean).abs() <= mean.abs() * 1e-15
                );
                let long = decimals.iter().map(|it| it / 7.0 * 10f64.powi(size)).collect_vec();
                let found = both(&long);
                prop_assert!(found.iter().all(|it| it.iter().all_equal()), "{found:?}");
                let error = (found[0][0] - long.iter().sum::<f64>()).abs();
                prop_assert!(error <= long.iter().map(|it| it.abs()).sum::<f64>() * 1e-12);
                Ok(())
            });
        checked.unwrap();
    }
}
