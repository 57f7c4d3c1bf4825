//! Learns from tables in memory, and predicts new rows.

use hornbeam::{Engine, Error, ImportOptions, Learner, Model, Tables};

fn main() -> Result<(), Error> {
    let is_late = |order: i32| order % 7 == 0;
    let churned = (0..60).map(|customer| is_late(customer) || is_late(customer + 60));
    let mut tables = Tables::new();
    tables
        .add_column("customers", "id", (0..60).map(|customer| format!("c{customer}")))
        .add_column("customers", "churned", churned)
        .add_column("orders", "customer_id", (0..120).map(|order| format!("c{}", order % 60)))
        .add_column("orders", "days", (0..120).map(|order| order % 5 + 9 * is_late(order) as i32));

    let mut engine = Engine::new();
    let options = ImportOptions { target: "customers.churned".into(), ..Default::default() };
    println!("{}", engine.load_tables(&tables, &options)?);
    let text = engine.learn(Learner::Tree)?.to_string();

    let model: Model = text.parse()?;
    let mut new = Tables::new();
    new.add_column("customers", "id", ["ann", "bob"])
        .add_column("orders", "customer_id", ["ann", "bob", "bob"])
        .add_column("orders", "days", [Some(12), Some(2), None]);
    print!("{}", model.predict(&new)?.to_csv());
    Ok(())
}
