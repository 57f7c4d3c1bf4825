//! Three made-up tables with a planted rule. The benchmark of imports uses them too.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const KINDS: [&str; 5] = ["boat", "car", "home", "life", "travel"];

/// The text of `clients.csv`, `policies.csv` and `claims.csv`, with about 6 rows a client in all.
///
/// A client leaves if aged up to 30 in the north, or if a car policy has had a claim of 700 or more.
/// Then this share of the labels is flipped.
pub fn tables(clients: usize, noise: f64, seed: u64) -> [(&'static str, String); 3] {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut people = String::from("client_id,name,region,age,since,left\n");
    let mut policies = String::from("policy_id,client_id,kind,premium\n");
    let mut claims = String::from("policy_id,filed,amount\n");
    let mut policy = 0;
    let date = |random: &mut ChaCha8Rng, years| {
        let [year, month, day] = [years, 1..13, 1..29].map(|range| random.random_range(range));
        format!("{year}-{month:02}-{day:02}")
    };
    for client in 1..=clients {
        let region = *["north", "south", "east"].choose(&mut random).unwrap();
        let age = random.random_bool(0.97).then(|| random.random_range(18..70));
        let mut left = region == "north" && age.is_some_and(|age| age <= 30);
        for _ in 0..random.random_range(0..=4) {
            policy += 1;
            let (kind, premium) =
                (*KINDS.choose(&mut random).unwrap(), random.random_range(50..900));
            _ = writeln!(policies, "{policy},C{client:06},{kind},{premium}");
            for _ in 0..random.random_range(0..=3) {
                let amount = f64::from(random.random_range(100..200_000)) / 100.0;
                left |= kind == "car" && amount >= 700.0;
                _ = writeln!(claims, "{policy},{},{amount:.2}", date(&mut random, 2015..2025));
            }
        }
        let left = if left != random.random_bool(noise) { "yes" } else { "no" };
        let (age, since) =
            (age.map(|age| age.to_string()).unwrap_or_default(), date(&mut random, 2005..2015));
        _ = writeln!(people, "C{client:06},Client {client},{region},{age},{since},{left}");
    }
    [("clients.csv", people), ("policies.csv", policies), ("claims.csv", claims)]
}
