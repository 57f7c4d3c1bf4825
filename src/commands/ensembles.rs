//! The builtins that learn forests, boosted trees, rule sets that tolerate noise and smallest programs.

use super::ace_experiment::AceExperiment;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    let learners = [
        ("forest", "forest: Learns a random forest, and prints the tests that matter."),
        ("boost", "boost: Learns boosted trees, and prints the tests that matter."),
        ("mdl", "mdl: Learns a few rules, chosen by description length, and prints them."),
        ("weighted", "weighted: Learns weighted rules, and prints them."),
        ("optimal", "optimal: Learns the smallest program that fits, and prints it."),
        (
            "auto",
            "auto: Learns the model that does best in cross-validation, and says which that is.",
        ),
    ];
    for (name, help) in learners {
        table.effect(name, 0, move |m, _| named(m, name, &[])).help(help);
    }
    table.effect("bagging", 2, |m, args| named(m, "bagging", args)).help(
        "bagging(tilde, +N): Learns a forest of N trees, which try every test unless query_sample_probability is set.",
    );
    table
        .effect("boosting", 2, |m, args| named(m, "boosting", args))
        .help("boosting(tilde, +N): Learns N boosted trees.");
}

fn named(m: &mut Machine, name: &str, args: &[Cell]) -> Result<bool, Stop> {
    let algorithm = m.heap_mut().compound(Atom::new(name), args);
    induce(m, algorithm)
}

/// `induce(Algorithm)`
pub(super) fn induce(m: &mut Machine, algorithm: Cell) -> Result<bool, Stop> {
    AceExperiment::new(m, Some(algorithm))?.learn(m, true).map(|_| true)
}
