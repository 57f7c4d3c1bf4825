//! Learns the rule for leap years from Rust values, with Rust closures as the background.

use hornbeam::{Engine, Error, Learner, Sign};

const BIAS: &str = "
    :- modeh(1, leap(+year)).
    :- modeb(*, multiple(+year, #divisor)).
    :- modeb(*, no_multiple(+year, #divisor)).
    :- determination(leap/1, multiple/2).
    :- determination(leap/1, no_multiple/2).
";

fn main() -> Result<(), Error> {
    let mut engine = Engine::new();
    for (name, divides) in [("multiple", true), ("no_multiple", false)] {
        engine.register(name, move |[year]| {
            let year = year.as_integer()?;
            let fits = move |divisor: &i64| (year % divisor == 0) == divides;
            Ok([2, 3, 4, 10, 100, 400].into_iter().filter(fits).map(|divisor| [divisor.into()]))
        })?;
    }
    engine.consult_text(BIAS)?;
    engine.set("clauselength", 3)?;
    for year in 1590..=2010 {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        engine.add_example(
            if is_leap { Sign::Positive } else { Sign::Negative },
            "leap",
            [year],
        )?;
    }
    let model = engine.learn(Learner::Rules)?;
    println!("{model}");
    println!("2100 is a leap year: {}", model.engine()?.holds("leap(2100)")?);
    Ok(())
}
