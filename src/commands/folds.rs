//! ACE's commands for cross-validation.

use super::ace_experiment::AceExperiment;
use super::ace_outputs::{self as files, SplitOutputs};
use super::{observed, session};
use crate::api::watched;
use crate::builtins::{args, brief, warn, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::evaluate::{EvaluationSet, TestedModel, TrainTestSplit, train_each};
use crate::learn::Learnt;
use crate::model::{Model, PredictionScore, number, pooled_performance};
use crate::report;
use crate::task::{ace, refusal};
use crate::term::{Cell, Value};

pub fn register(table: &mut Builtins) {
    table.effect("nfold", 2, nfold).help(
        "nfold(+Algorithm, +N): Cross-validates tilde, bagging(tilde,T), boosting(tilde,T), forest, boost, mdl, weighted or auto on N stratified folds.",
    );
    table
        .effect("nfold", 3, nfold)
        .help("nfold(+Algorithm, +N, +Seed): Like nfold/2, on the folds of a seed.");
    for name in ["loofl", "leave_one_out_from_list"] {
        table.effect(name, 2, loofl).help(
            "loofl(+Algorithm, +Folds): Like nfold/2, holding out the examples of each testid in turn.",
        );
    }
}

fn nfold(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (experiment, count) =
        (AceExperiment::new(m, Some(args[0]))?, args::natural(m.term(args[1]))?);
    let seed = args.get(2).map(|&seed| args::natural(m.term(seed))).transpose()?;
    let seed = seed.map_or(experiment.task.seed(), |it| it as u64);
    let cases = EvaluationSet::of(&experiment.task, experiment.learner.algorithm())?;
    let folds = cases.folds(&experiment.kept, count, seed)?;
    let names: Vec<String> = (1..=count).map(|fold| fold.to_string()).collect();
    cross_validate(m, &experiment, &folds, "uB", &names)
}

fn loofl(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let listed = m.term(args[1]).as_list().and_then(|it| it.into_iter().map(Value::of).collect());
    let listed: Vec<Value> =
        listed.filter(|listed: &Vec<_>| !listed.is_empty()).ok_or_else(|| {
            refusal("loofl needs a list of the constants that testid gives to examples")
        })?;
    let (experiment, mut folds, mut names) =
        (AceExperiment::new(m, Some(args[0]))?, Vec::new(), Vec::new());
    for constant in listed {
        let fold = ace::subset(m, &experiment.task, ace::HoldOutQuery::Fold(constant))?;
        let name = brief(m.program(), constant.term());
        if !fold.contains(&true) {
            return Err(refusal(format!("no example has the testid {name}")));
        }
        let [train, test] =
            [false, true].map(|is_in| experiment.kept.filter(|at| fold[at as usize] == is_in));
        folds.push(TrainTestSplit { train, test });
        names.push(name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_"));
    }
    cross_validate(m, &experiment, &folds, "uL", &names)
}

/// Prints a summary. The report on each fold goes in a file.
fn cross_validate(
    m: &mut Machine,
    AceExperiment { task, learner, .. }: &AceExperiment,
    folds: &[TrainTestSplit],
    kind: &str,
    names: &[String],
) -> Result<bool, Stop> {
    let (algorithm, mut runs) = (learner.algorithm(), Vec::<TestedModel>::new());
    let (cases, mut user) = (EvaluationSet::of(task, algorithm)?, m.fork());
    warn(m, cases.repeats(task, folds));
    let predicted: Vec<SplitOutputs> = session::proving(m, task, |proving| {
        observed(&mut user, |observer| {
            watched(task, algorithm, observer, |watcher| {
                train_each(task, &cases, algorithm, folds, proving, watcher, &mut |run| {
                    runs.push(run)
                })
            })
        })?;
        let predicted = |(run, fold): (&TestedModel, &TrainTestSplit)| {
            SplitOutputs::of(task, &run.learnt.model, [&fold.train, &fold.test], proving)
        };
        runs.iter().zip(folds).map(predicted).collect()
    })?;
    let mean =
        |of: fn(&TestedModel) -> f64| number(runs.iter().map(of).sum::<f64>() / runs.len() as f64);
    let pooled = |set, of: fn(&TestedModel) -> PredictionScore| {
        pooled_performance(set, &Vec::from_iter(runs.iter().map(of)))
    };
    let text = format!(
        "Folds: {}\nAverage induction time: {}\nAverage complexity: {} nodes\n\n{}{}",
        runs.len(),
        mean(|run| run.learnt.time.as_millis() as f64 / 1e3),
        mean(|run| nodes(&run.learnt.model) as f64),
        pooled("Training", |run| run.learnt.training.clone()),
        pooled("Testing", |run| run.predictions.score()),
    );
    for (TestedModel { learnt, predictions, .. }, name) in runs.into_iter().zip(names) {
        if files::is_open(m) {
            let text = report::prolog(&Learnt { test: Some(predictions), ..learnt }, task);
            files::write(m, &format!("{kind}{name}"), &text);
        }
    }
    write_output(m, &text)?;
    files::write(m, &format!("summary.{kind}"), &text);
    files::predictions(m, task, &predicted);
    Ok(true)
}

/// The tests of its trees, or its rules.
fn nodes(model: &Model) -> usize {
    match model {
        Model::Rules(_) => model.size(),
        _ => model.trees().iter().map(|tree| tree.splits().count()).sum(),
    }
}
