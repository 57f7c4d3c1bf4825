//! Cross-validation, comparisons and shards.

mod commands;
mod comparing;
mod dated;
mod folds;
mod leaks;
mod repeats;
mod shards;
mod sharing;

use hornbeam::internals::evaluate::{EvaluationSet, TestedModel, TrainTestSplit, train_each};
use hornbeam::internals::model::ProofContext;
use hornbeam::internals::task::Task;
use hornbeam::{Engine, Learner};
use serde_json::Value;

use crate::folder::Folder;

/// The arguments in a line, which is split as a shell would.
fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

fn run(folder: &Folder, line: &str) -> crate::folder::Run {
    folder.run(&words(line).iter().map(String::as_str).collect::<Vec<_>>())
}

/// What a command prints with `--json`. It must succeed.
#[track_caller]
fn json(folder: &Folder, line: &str) -> Value {
    let run = run(folder, &format!("{line} --json"));
    assert_eq!(run.status, 0, "{run:?}");
    serde_json::from_str(&run.stdout).unwrap()
}

#[track_caller]
fn assert_refused(folder: &Folder, line: &str, reason: &str) {
    let run = run(folder, line);
    assert!(
        run.status == 2 && run.stdout.is_empty() && run.stderr.contains(reason),
        "{line}: {run:?}"
    );
}

/// One figure of each fold.
fn column(result: &Value, key: &str) -> Vec<f64> {
    result["folds"].as_array().unwrap().iter().map(|fold| fold[key].as_f64().unwrap()).collect()
}

/// A result without its times.
fn timeless(mut result: Value) -> Value {
    match &mut result {
        Value::Array(items) => items.iter_mut().for_each(|it| *it = timeless(it.take())),
        Value::Object(fields) => {
            fields.retain(|key, _| !key.starts_with("seconds"));
            fields.values_mut().for_each(|it| *it = timeless(it.take()));
        }
        _ => {}
    }
    result
}

fn lines(numbers: impl IntoIterator<Item = i32>, line: impl Fn(i32) -> String) -> String {
    numbers.into_iter().map(|number| line(number) + "\n").collect()
}

/// The examples `t(N).`
fn examples(numbers: impl IntoIterator<Item = i32>) -> String {
    lines(numbers, |number| format!("t({number})."))
}

/// The numbers to 60, as an Aleph task `t` and as ACE tasks `classes` and `numbers`.
///
/// Positives are the multiples of 3, but for 3 and 30. The class is the remainder, with a class
/// `odd` for those two, and the number is ten times the remainder.
fn remainders() -> Folder {
    let facts = lines(1..=60, |it| format!("rest({it}, {}). parity({it}, {}).", it % 3, it % 2));
    let facts = format!(":- discontiguous(rest/2), discontiguous(parity/2).\n{facts}");
    let modes = "
        :- modeh(1, t(+n)), modeb(1, rest(+n, #r)), modeb(1, parity(+n, #p)).
        :- determination(t/1, rest/2), determination(t/1, parity/2), set(noise, 2).";
    let rmodes = "predict(t(+n, -label)). rmode(rest(+N, #)). rmode(parity(+N, #)).";
    let is_positive = |it: &i32| it % 3 == 0 && ![3, 30].contains(it);
    let class = |it| if it == 3 || it == 30 { "odd".into() } else { format!("r{}", it % 3) };
    Folder::new(&[
        ("t.b", &format!("{modes}\n{facts}")),
        ("t.f", &examples((1..=60).filter(is_positive))),
        ("t.n", &examples((1..=60).filter(|it| !is_positive(it)))),
        ("classes.s", rmodes),
        ("classes.bg", &facts),
        ("classes.kb", &lines(1..=60, |it| format!("t({it}, {}).", class(it)))),
        ("numbers.s", &format!("{rmodes} tilde_mode(regression).")),
        ("numbers.bg", &facts),
        ("numbers.kb", &lines(1..=60, |it| format!("t({it}, {}).", it % 3 * 10))),
    ])
}

/// A task `t` that compares each pair of 12 drugs.
fn pairs() -> Folder {
    let pairs = |order: fn(i32, i32) -> bool| {
        lines(0..12, |a| lines((0..12).filter(|&b| order(a, b)), |b| format!("t(d{a}, d{b}).")))
    };
    let background = "
        :- modeh(1, t(+drug, +drug)), modeb(1, large(+drug)), modeb(1, small(+drug)).
        :- determination(t/2, large/1), determination(t/2, small/1).
        large(D) :- member(D, [d6, d7, d8, d9, d10, d11]).
        small(D) :- \\+ large(D).";
    Folder::new(&[
        ("t.b", background),
        ("t.f", &pairs(|a, b| a > b)),
        ("t.n", &pairs(|a, b| a < b)),
    ])
}

fn engine(folder: &Folder, name: &str) -> Engine {
    let mut engine = Engine::new();
    engine.load_task(folder.path().join(name)).unwrap();
    engine
}

fn task(engine: &mut Engine) -> Task {
    hornbeam::internals::commands::task(engine.machine()).unwrap()
}

fn train(task: &Task, learner: Learner, splits: &[TrainTestSplit]) -> Vec<TestedModel> {
    let (cases, mut all) = (EvaluationSet::of(task, learner.into()).unwrap(), Vec::new());
    let (proving, take) = (&mut ProofContext::new(task), &mut |trained| all.push(trained));
    train_each(task, &cases, learner.into(), splits, proving, &mut |_| {}, take).unwrap();
    all
}
