//! Made-up tables with every kind of time, and random measures over them.

use hornbeam::internals::cover::node::AggregateFn;
use hornbeam::internals::measure::{
    Attribute, Comparison, Condition, Constraint, Hop, Measure, Path, Reading, Summary, TableTest,
    Threshold, Window,
};
use hornbeam::internals::tables::{ColumnKind, Schema, constant};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::folder::Folder;

/// The options that import the tables as dated or not, with known labels or not.
pub const IMPORTS: [&str; 4] = [
    "--as-of cases.date --time invoices.placed",
    "--as-of cases.date --time invoices.placed --known-labels --horizon 3d",
    "--as-of none",
    "--as-of none --known-labels",
];
pub const FILES: &str = "cases.csv customers.csv invoices.csv lines.csv products.csv notes.csv";

/// The name, the header and the rows of each table.
pub type DatedTables = Vec<(&'static str, &'static str, Vec<Vec<String>>)>;

/// Days are few, so that many times tie, and now and then a cell is empty or a parent is missing.
///
/// A case tends to be `yes` if its customer had a refund in the ten days before.
pub fn tables(seed: u64, cases: usize) -> DatedTables {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let date = |day: u32| format!("2024-03-{day:02}");
    let some = |random: &mut ChaCha8Rng, text: String| {
        if random.random_bool(0.94) { text } else { String::new() }
    };
    let day = |random: &mut ChaCha8Rng, days| {
        let day = random.random_range(days);
        (day, some(random, date(day)))
    };
    let word = |random: &mut ChaCha8Rng, words: &[&str]| {
        let word = words.choose(random).unwrap().to_string();
        some(random, word)
    };
    let amount =
        |random: &mut ChaCha8Rng| word(random, &["0.1", "0.2", "-0.3", "1", "2", "2.5", "7"]);
    let key = |random: &mut ChaCha8Rng, kind: &str, count: usize| {
        let key = format!("{kind}{}", random.random_range(0..count + 1));
        some(random, key)
    };
    let (people, bills, goods) = (cases / 4, 2 * cases, 6);
    let customer = |at| {
        vec![
            format!("c{at}"),
            date(random.random_range(1..9)),
            word(random, &["north", "south"]),
            amount(random),
        ]
    };
    let customers = (0..people).map(customer).collect();
    let product = |at| {
        vec![
            format!("p{at}"),
            date(random.random_range(1..14)),
            word(random, &["tea", "jam"]),
            amount(random),
        ]
    };
    let products = (0..goods).map(product).collect();
    let mut refunds = Vec::new();
    let invoice = |at| {
        let (customer, (placed, text), kind) = (
            key(random, "c", people),
            day(random, 1..29),
            word(random, &["sale", "sale", "refund"]),
        );
        refunds.extend((kind == "refund").then(|| (customer.clone(), placed)));
        vec![format!("i{at}"), customer, text, day(random, placed..32).1, kind, amount(random)]
    };
    let invoices = (0..bills).map(invoice).collect();
    let line = |_| {
        vec![
            format!("i{}", random.random_range(0..bills + 1)),
            format!("p{}", random.random_range(0..goods)),
            amount(random),
        ]
    };
    let lines = (0..2 * bills).map(line).collect();
    let case = |at| {
        let (customer, (now, text)) = (key(random, "c", people), day(random, 5..29));
        let is_due = refunds.iter().any(|it| it.0 == customer && it.1 < now && now <= it.1 + 10);
        let label = if is_due == random.random_bool(0.9) { "yes" } else { "no" };
        vec![
            format!("k{at}"),
            customer,
            text,
            day(random, 1..29).1,
            amount(random),
            some(random, label.into()),
        ]
    };
    let rows = (0..cases).map(case).collect();
    let notes = (0..cases).map(|_| vec![key(random, "k", cases), amount(random)]).collect();
    vec![
        ("cases", "id,customer_id,date,closed,score,y", rows),
        ("customers", "id,joined,region,income", customers),
        ("invoices", "id,customer_id,placed,paid,kind,total", invoices),
        ("lines", "invoice_id,product_id,price", lines),
        ("products", "id,launched,sort,weight", products),
        ("notes", "case_id,size", notes),
    ]
}

/// Writes the tables as CSV files, whose names start with `place`.
pub fn write(folder: &Folder, place: &str, tables: &DatedTables) {
    for (name, header, rows) in tables {
        let rows = rows.iter().map(|row| row.join(",") + "\n").join("");
        folder.write(&format!("{place}{name}.csv"), format!("{header}\n{rows}"));
    }
}

fn path(schema: &Schema, random: &mut ChaCha8Rng) -> Path {
    let mut path = Path::default();
    for _ in 0..random.random_range(0..5) {
        let hops = (0..schema.joins.len())
            .cartesian_product([true, false])
            .map(|(join, is_down)| Hop { join, is_down });
        let starts_here =
            |hop: &Hop| Hop { is_down: !hop.is_down, ..*hop }.end(schema) == path.table(schema);
        let goes_back =
            |hop: &Hop| !hop.is_down && path.0.last().is_some_and(|it| it.join == hop.join);
        let hops = hops.filter(|it| starts_here(it) && !goes_back(it)).collect_vec();
        path.0.extend(hops.choose(random).copied());
    }
    while path.0.last().is_some_and(|hop| !hop.is_down) {
        path.0.pop();
    }
    path
}

fn attribute(schema: &Schema, path: &Path, random: &mut ChaCha8Rng) -> Attribute {
    let depth = random.random_range((path.ascent() + 1).min(path.0.len())..=path.0.len());
    let mut attribute = Attribute { depth, ups: Default::default(), reading: Reading::Key };
    let is_on_path =
        |join| path.0[depth.saturating_sub(1)..].iter().take(2).any(|it| it.join == join);
    let ups = schema.joins.iter().positions(|it| it.child.table == path.table_at(depth, schema));
    let ups = ups.filter(|&join| !is_on_path(join)).collect_vec();
    attribute.ups.extend(ups.choose(random).copied().filter(|_| random.random_bool(0.4)));
    let table = attribute.table(path, schema);
    let fields = &schema.tables[table].fields;
    let is_own_label = |at| schema.is_target(table, at) && depth == 0;
    let tested = (0..fields.len())
        .filter(|&at| fields[at].predicate.is_some() && !is_own_label(at))
        .collect_vec();
    let dates = tested
        .iter()
        .copied()
        .filter(|&at| matches!(fields[at].kind, ColumnKind::Date(_)))
        .collect_vec();
    let at = *tested.choose(random).unwrap();
    attribute.reading = match random.random_range(0..8) {
        0 if !attribute.ups.is_empty() => Reading::Key,
        1 if let [first, second] = dates[..] => Reading::Gap(second, first),
        _ if schema.is_time(table, at) => Reading::Age(at),
        _ => Reading::Value(at),
    };
    attribute
}

fn compared(random: &mut ChaCha8Rng) -> (Comparison, Threshold) {
    (
        Comparison::ALL.choose(random).unwrap().0,
        Threshold::of(*[0.0, 0.3, 1.0, 2.0, 6.0].choose(random).unwrap()),
    )
}

fn summary(schema: &Schema, random: &mut ChaCha8Rng) -> Summary {
    use AggregateFn::*;
    let path = path(schema, random);
    let window = match random.random_range(0..4) {
        _ if path.clock(schema).is_none() => Window::All,
        0 => Window::Within(Threshold::of(random.random_range(1..12).into())),
        1 => Window::Last(random.random_range(1..4)),
        _ => Window::All,
    };
    let count = random.random_range(0..3).max(usize::from(path.0.is_empty()));
    let condition = |_| {
        let attribute = attribute(schema, &path, random);
        let constraint =
            match (attribute.reading, &schema.tables[attribute.table(&path, schema)].fields) {
                _ if random.random_bool(0.1) => Constraint::Present,
                (Reading::Key, _) => {
                    Constraint::Is(constant(["p1", "c1", "i1", "k1"].choose(random).unwrap()))
                }
                (Reading::Value(at), fields)
                    if let ColumnKind::Category(all) = &fields[at].kind =>
                {
                    Constraint::Is(constant(all.names().collect_vec().choose(random).unwrap()))
                }
                _ => {
                    let (comparison, threshold) = compared(random);
                    Constraint::Compare(comparison, threshold)
                }
            };
        Condition { attribute, constraint }
    };
    let conditions = (0..count).map(condition).collect();
    let over = attribute(schema, &path, random);
    let functions: &[_] = if over.is_category(&path, schema) {
        &[Count, Distinct]
    } else {
        &[Count, Distinct, Min, Max, Mean, Sum]
    };
    let function = *functions.choose(random).unwrap();
    match function {
        Max if path.0.is_empty() => Summary::own(over),
        _ => Summary {
            path,
            window,
            conditions,
            function,
            over: (function != Count).then_some(over),
        },
    }
}

/// Any measure over the tables.
pub fn measure(schema: &Schema, random: &mut ChaCha8Rng) -> Measure {
    match random.random_range(0..6) {
        0 => Measure::Ratio(summary(schema, random), summary(schema, random)),
        1 => Measure::Difference(summary(schema, random), summary(schema, random)),
        _ => Measure::Of(summary(schema, random)),
    }
}

/// Any test over the tables.
pub fn test(schema: &Schema, random: &mut ChaCha8Rng) -> TableTest {
    let (measure, (comparison, threshold)) = (measure(schema, random), compared(random));
    let test = TableTest { measure, comparison, threshold };
    if random.random() { test.simplified() } else { test }
}
