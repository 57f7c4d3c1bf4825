//! Sums and means, to the last bit as `aggregate/4` has them. A database's own depend on its
//! version and on the order of the rows.

use super::Dialect;

/// The sum of the column `v`. `values` is a `FROM` clause.
pub fn sum(dialect: Dialect, values: &str) -> String {
    format!("coalesce({}, 0.0)", total_of(dialect, values, false))
}

/// Its mean, which is NULL if it is empty.
pub fn mean(dialect: Dialect, values: &str) -> String {
    total_of(dialect, values, true)
}

fn total_of(dialect: Dialect, values: &str, is_mean: bool) -> String {
    let (total, scale) = (total(dialect, "v", "s", "", is_mean), scale(dialect, "v", " OVER ()"));
    format!("(SELECT {total}\n      FROM (SELECT v, {scale} AS s\n      {values}) AS scaled)")
}

/// How many units make 1 in a sum of `v`. `rows` follows each call of an aggregate function.
pub fn scale(dialect: Dialect, v: &str, rows: &str) -> String {
    if dialect != Dialect::Sqlite {
        let [least, almost_one, ten] = [1e-280, 0.9999999999995, 10.0].map(|it| dialect.float(it));
        let largest = format!("greatest(max(abs({v})){rows}, {least})");
        let digits = format!("floor((ln({largest}) - ln({almost_one})) / ln({ten}))");
        let most_places = format!("CASE WHEN bool_and({v} = trunc({v})){rows} THEN 0 ELSE 300 END");
        return format!(
            "CAST('1e' || CAST(least(14 - {digits}, {most_places}) AS integer) AS float8)"
        );
    }
    let digits = format!("substr(printf('%.11e', max(max(abs({v})){rows}, 1e-280)), 15)");
    let most_places = format!("iif(min({v} = CAST({v} AS INTEGER)){rows}, 0, 300)");
    format!("CAST('1e' || min(14 - {digits}, {most_places}) AS REAL)")
}

/// The sum or the mean of `v`, by way of whole units of which `s` make 1.
///
/// SQLite adds the units' high and low bits apart, so that neither total is rounded or overflows.
pub fn total(dialect: Dialect, v: &str, s: &str, rows: &str, is_mean: bool) -> String {
    let divisor =
        if is_mean { format!("(count({v}){rows} * max({s}))") } else { format!("max({s})") };
    if dialect != Dialect::Sqlite {
        // DuckDB casts the rows that a filter leaves out too, and rounds a long integer twice.
        let cast = if dialect == Dialect::Duckdb { "TRY_CAST" } else { "CAST" };
        let units =
            format!("{cast}(trunc({v} * {s} + sign({v}) * {}) AS bigint)", dialect.float(0.5));
        return format!("CAST(CAST(sum({units}){rows} AS text) AS float8) / {divisor}");
    }
    let units = format!("CAST({v} * {s} + iif({v} < 0, -0.5, 0.5) AS INTEGER)");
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
            if function == AggregateFn::Sum {
                sum(Dialect::Sqlite, &rows)
            } else {
                mean(Dialect::Sqlite, &rows)
            }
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
