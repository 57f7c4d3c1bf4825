//! The builtins that learn forests, boosted trees and rule sets that tolerate noise.

use std::time::Instant;

use super::ace_outputs::{self as files, Predicted};
use super::models::keep_model;
use super::tilde::{self, check_finished, list_report, scores, tree_report};
use super::trial::Trial;
use super::{Run, session, watched};
use crate::builtins::write_output;
use crate::engine::{Builtins, Machine, Stop};
use crate::evaluate;
use crate::learn::{Combined, Learner, Learnt, score_in_time};
use crate::model::{Model, Score};
use crate::task::{Subset, Task};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    table
        .effect("forest", 0, |m, _| named(m, "forest", &[]))
        .help("forest: Learns a random forest, and prints the tests that matter.");
    table
        .effect("boost", 0, |m, _| named(m, "boost", &[]))
        .help("boost: Learns boosted trees, and prints the tests that matter.");
    table
        .effect("mdl", 0, |m, _| named(m, "mdl", &[]))
        .help("mdl: Learns a few rules, chosen by description length, and prints them.");
    table
        .effect("weighted", 0, |m, _| named(m, "weighted", &[]))
        .help("weighted: Learns weighted rules, and prints them.");
    table
        .effect("auto", 0, |m, _| named(m, "auto", &[]))
        .help("auto: Learns the model that does best in cross-validation, and says which that is.");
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

/// The report on an ensemble: its rules or the tests that matter, and its scores.
pub fn ensemble_report(learnt: &Combined, test: Option<&Score>) -> String {
    let Combined { ensemble, training, ranking, .. } = learnt;
    format!("{}\n{}", ensemble.listing(ranking), scores(training, test))
}

/// The report on a model whose learning began at `started`.
pub(super) fn report(
    task: &Task,
    learnt: Learnt,
    test: Option<&Score>,
    started: Instant,
) -> String {
    match learnt {
        Learnt::Tree(learnt) => tree_report(&learnt, test, &task.settings),
        Learnt::List(learnt) => list_report(&learnt, test),
        Learnt::Ensemble(learnt) => ensemble_report(&learnt, test),
        Learnt::Rules(learnt) => {
            Run::new(task, learnt, test.and_then(Score::confusion), started).report()
        }
        Learnt::Noted(learnt, note) => report(task, *learnt, test, started) + "\n" + &note.text,
    }
}

/// `induce(Algorithm)`
pub(super) fn induce(m: &mut Machine, algorithm: Cell) -> Result<bool, Stop> {
    let (trial, started) = (Trial::new(m, Some(algorithm))?, Instant::now());
    let Trial { task, learner, .. } = &trial;
    if *learner == Learner::Tree {
        return tilde::learn(m, &trial, &[]);
    }
    let (kept, held_out) = trial.random_split();
    let test_examples = session::test_examples(m)?;
    let (learnt, test, predicted) = session::proving(m, task, |proving| {
        let (training, method) = (task.narrowed(&kept), (*learner).into());
        let mut learnt =
            watched(task, *learner, |it| evaluate::learn(&training, method, proving, it))?;
        let examples = test_examples.unwrap_or_else(|| task.examples.select(&held_out));
        let (model, tested) = (learnt.model(), Task { examples, ..task.fork() });
        let is_tested = !Subset::all(&tested).is_empty();
        let mut is_interrupted = learnt.is_interrupted();
        let test = |it: &Task| is_tested.then(|| model.predict(it, proving)).transpose();
        let test = score_in_time(&tested, &mut is_interrupted, test)?.flatten();
        let predict = |it: &Task| Predicted::of(it, &model, [&kept, &held_out], proving);
        let predicted = score_in_time(task, &mut is_interrupted, predict)?;
        learnt.set_interrupted(is_interrupted);
        Ok((learnt, test.map(|it| it.score()), predicted))
    })?;
    match learnt.model() {
        Model::Rules(rules) => session::keep_theory(m, task, rules.theory)?,
        model => keep_model(m, model),
    }
    let is_interrupted = learnt.is_interrupted();
    let text = report(task, learnt, test.as_ref(), started);
    write_output(m, &text)?;
    files::write(m, "out", &text);
    predicted.into_iter().for_each(|it| files::predictions(m, task, &[it]));
    check_finished(m, is_interrupted).map(|()| true)
}
