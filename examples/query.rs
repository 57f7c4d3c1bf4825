//! Adds facts from Rust values, consults rules and reads the answers to a query.

use hornbeam::{Datum, Engine, Error};

const RULES: &str = "
    :- table route/3.
    route(From, To, Km) :- road(From, To, Km).
    route(From, To, Km) :- route(From, Via, A), road(Via, To, B), Km is A + B, Km < 500.
";

fn main() -> Result<(), Error> {
    let mut engine = Engine::new();
    engine.consult_text(RULES)?;
    for (from, to, km) in [("Ghent", "Brussels", 57), ("Brussels", "Leuven", 30)] {
        engine.add_fact("road", [Datum::from(from), to.into(), km.into()])?;
    }
    for answer in engine.query_with("route(From, To, Km)", &[("From", "Ghent".into())])? {
        let answer = answer?;
        println!("{}: {} km", answer["To"].as_text()?, answer["Km"].as_integer()?);
    }
    Ok(())
}
