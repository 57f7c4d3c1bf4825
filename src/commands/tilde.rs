//! The builtins that learn trees, and the report that they share with `hornbeam learn`.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::models::keep_model;
use super::session;
use super::{ace as files, watched};
use crate::atom;
use crate::builtins::{args, brief, describe, report, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::evaluate::{Cases, Split, Trained, train_each};
use crate::learn::rules::CoverLoop;
use crate::learn::tree::{self, Learnt};
use crate::learn::{self, Learner, Method};
use crate::model::{Dataset, Leaves, Model, Score, number, performance};
use crate::syntax::{self, Diagnostic, Ops};
use crate::task::{Declarations, Settings, Subset, Task, ace, refusal};
use crate::term::{Cell, Term, Value};

pub fn register(table: &mut Builtins) {
    table
        .effect("tilde", 0, tilde)
        .help("tilde: Learns a tree, and prints it. So does induce(tilde).");
    table.effect("tilde", 1, tilde).help(
        "tilde(-Tree): Learns tree(Root, Node), where a node is inode(Test, Yes, No) or leaf(Prediction, Examples).",
    );
    table
        .effect("nfold", 2, nfold)
        .help("nfold(tilde, +N): Cross-validates trees on N stratified folds.");
    table
        .effect("nfold", 3, nfold)
        .help("nfold(tilde, +N, +Seed): Like nfold/2, on the folds of a seed.");
    for name in ["loofl", "leave_one_out_from_list"] {
        table.effect(name, 2, loofl).help(
            "loofl(tilde, +Folds): Cross-validates trees, holding out the examples of each testid in turn.",
        );
    }
}

/// Tilde's report on a tree: its size and scores, its outline and its program.
pub fn tree_report(learnt: &Learnt, test: Option<&Score>, settings: &Settings) -> String {
    let Learnt { tree, training, time, .. } = learnt;
    let literals: usize = tree.splits().map(|split| split.test.len()).sum();
    let mut text =
        format!("Average induction time: {}\n\nModel:\n", number(time.as_millis() as f64 / 1e3));
    _ = writeln!(text, "    Complexity: {}.0 nodes, {literals}.0 literals", tree.splits().count());
    if let Some(errors) = tree.estimated_errors(settings.confidence_level) {
        let relative = number(errors / tree.nodes[0].summary.weight);
        _ = writeln!(text, "    C4.5 error estimate: {}, relative: {relative}", number(errors));
    }
    let leaves = |option| match settings.output_options.contains(&option) {
        true => Leaves::Probabilities(&settings.m_estimate),
        false => Leaves::Predictions,
    };
    format!(
        "{text}{}\n\nCompact notation of tree:\n\n{}\nEquivalent prolog program:\n\n{}",
        scores(training, test),
        tree.outline(leaves(atom!("c45_probab"))),
        tree.program(leaves(atom!("prolog_probab"))),
    )
}

/// The report on rules that were learnt a class at a time.
pub fn list_report(learnt: &Learnt, test: Option<&Score>) -> String {
    let (scores, program) =
        (scores(&learnt.training, test), learnt.tree.program(Leaves::Predictions));
    format!("Rules, of which the first that holds decides:\n\n{program}\n{scores}")
}

fn scores(training: &Score, test: Option<&Score>) -> String {
    performance("Training", Some(training)) + &performance("Testing", test)
}

/// Refuses ACE's other algorithms.
fn check_algorithm(m: &Machine, algorithm: Cell) -> Result<(), Stop> {
    if m.term(algorithm).as_atom() == Some(atom!("tilde")) {
        return Ok(());
    }
    let name = brief(m.program(), m.term(algorithm));
    Err(refusal(format!("{name} is not an algorithm that Hornbeam has: expected tilde")))
}

/// Whether the argument of `induce/1` names one of ACE's algorithms, and is no list of clauses.
pub(super) fn is_algorithm(term: Term<'_>) -> bool {
    term.functor().is_some() && term.as_list().is_none() && term.skip_list().0 == 0
}

/// `induce(Algorithm)`
pub(super) fn induce(m: &mut Machine, algorithm: Cell) -> Result<bool, Stop> {
    check_algorithm(m, algorithm)?;
    tilde(m, &[])
}

/// `induce/0` and its like on an ACE task: rules for each class.
pub(super) fn induce_list(
    m: &mut Machine,
    cover_loop: CoverLoop,
    args: &[Cell],
) -> Result<bool, Stop> {
    let (task, method) = (session::task(m)?, Method { cover_loop, ..Learner::Rules.into() });
    let learnt = session::proving(m, &task, |proving| {
        watched(&task, |watcher| learn::learn(&task, method, proving, watcher))
    })?;
    let learn::Learnt::List(learnt) = learnt else { unreachable!("an ACE task has classes") };
    keep_model(m, Model::List(learnt.tree.clone()));
    write_output(m, &list_report(&learnt, None))?;
    check_finished(m, &learnt)?;
    let clauses = learnt.tree.clauses(Leaves::Predictions).into_iter().map(|text| {
        let clause = syntax::parse(&text, &Ops::default()).expect("a program can be read");
        m.heap_mut().put(&clause)
    });
    let clauses: Vec<Cell> = clauses.collect();
    Ok(args.first().is_none_or(|&list| m.unify_with(list, |heap| heap.list(&clauses))))
}

/// A task, with the examples that `leave_out` keeps from every tree.
pub(super) struct Trial {
    pub task: Task,
    pub data: Dataset,
    left_out: Vec<bool>,
}

impl Trial {
    fn new(m: &mut Machine) -> Result<Trial, Stop> {
        let task = session::task(m)?;
        let data = session::proving(m, &task, |_| tree::dataset(&task))?;
        let application = m.state::<Declarations>().application.clone();
        let left_out = match application.as_ref().and_then(|it| it.leave_out.as_ref()) {
            Some((query, location)) => {
                ace::subset(m, &task, ace::Subset::LeftOut(query)).map_err(|stop| match stop {
                    Stop::Thrown(_) | Stop::Exhausted => refusal(format!(
                        "{location}: leave_out cannot be run: {}",
                        describe(m, &stop)
                    )),
                    _ => stop,
                })?
            }
            None => vec![false; data.keys.len()],
        };
        Ok(Trial { task, data, left_out })
    }

    /// The examples that are not left out, and that are in a fold or else are not.
    fn among(&self, fold: &[bool], is_in: bool) -> Subset {
        let is_kept = |&at: &u32| fold[at as usize] == is_in && !self.left_out[at as usize];
        self.data.all().into_iter().filter(is_kept).collect()
    }

    /// A tree from the examples that are neither in a fold nor left out.
    fn learn(&self, m: &mut Machine, fold: &[bool]) -> Result<Learnt, Stop> {
        let (Trial { task, data, .. }, kept) = (self, self.among(fold, false));
        let held_out = [data.all().into_iter().filter(|&at| !kept.contains(at)).collect()];
        let trees = session::proving(m, task, |proving| {
            watched(task, |watcher| tree::induce_each(task, data, &held_out, proving, watcher))
        });
        Ok(trees?.swap_remove(0))
    }

    /// How a tree does on the examples that it was not shown.
    fn test(&self, learnt: &Learnt) -> Score {
        learnt.tree.score(&learnt.held_out, &self.data.labels)
    }
}

fn tilde(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let trial = Trial::new(m)?;
    let (task, mut random) = (&trial.task, ChaCha8Rng::seed_from_u64(!trial.task.seed()));
    let fold = trial.left_out.iter().map(|_| random.random_bool(task.settings.random_test_set));
    let learnt = trial.learn(m, &Vec::from_iter(fold))?;
    keep_model(m, Model::Tree(learnt.tree.clone()));
    if args.is_empty() {
        let test = match session::test_examples(m)? {
            Some(examples) => {
                let tested = Task { examples, ..task.fork() };
                session::proving(m, task, |proving| learnt.tree.assess(&tested, proving))?
            }
            None => trial.test(&learnt),
        };
        let text = tree_report(&learnt, Some(&test), &task.settings);
        write_output(m, &text)?;
        files::write(m, "out", &text);
        files::predictions(m, &trial, std::slice::from_ref(&learnt));
    }
    check_finished(m, &learnt)?;
    Ok(args.first().is_none_or(|&tree| m.unify_stored(tree, &learnt.tree.to_term())))
}

fn check_finished(m: &mut Machine, learnt: &Learnt) -> Result<(), Stop> {
    if !learnt.interrupted {
        return Ok(());
    }
    report(m, Diagnostic::warning(None, "learning was interrupted, so the model is unfinished"));
    Err(Stop::Interrupted)
}

fn nfold(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    check_algorithm(m, args[0])?;
    let (count, trial) = (args::natural(m.term(args[1]))?, Trial::new(m)?);
    let seed = args.get(2).map(|&seed| args::natural(m.term(seed))).transpose()?;
    let (seed, kept) =
        (seed.map_or(trial.task.seed(), |it| it as u64), trial.among(&trial.left_out, false));
    let folds = Cases::of(&trial.task, Learner::Tree)?.folds(&kept, count, seed)?;
    let names: Vec<String> = (1..=count).map(|fold| fold.to_string()).collect();
    cross_validate(m, &trial, &folds, "uB", &names)
}

fn loofl(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    check_algorithm(m, args[0])?;
    let listed = m.term(args[1]).as_list().and_then(|it| it.into_iter().map(Value::of).collect());
    let listed: Vec<Value> =
        listed.filter(|listed: &Vec<_>| !listed.is_empty()).ok_or_else(|| {
            refusal("loofl needs a list of the constants that testid gives to examples")
        })?;
    let (trial, mut folds, mut names) = (Trial::new(m)?, Vec::new(), Vec::new());
    for constant in listed {
        let fold = ace::subset(m, &trial.task, ace::Subset::Fold(constant))?;
        let name = brief(m.program(), constant.term());
        if !fold.contains(&true) {
            return Err(refusal(format!("no example has the testid {name}")));
        }
        folds.push(Split { train: trial.among(&fold, false), test: trial.among(&fold, true) });
        names.push(name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_"));
    }
    cross_validate(m, &trial, &folds, "uL", &names)
}

/// Prints a summary. The report on each fold goes in a file.
fn cross_validate(
    m: &mut Machine,
    trial: &Trial,
    folds: &[Split],
    kind: &str,
    names: &[String],
) -> Result<bool, Stop> {
    let (task, mut runs) = (&trial.task, Vec::new());
    let take = &mut |Trained { learnt, .. }| {
        let learn::Learnt::Tree(learnt) = learnt else { unreachable!("the learner is for trees") };
        runs.push(learnt);
    };
    let (cases, method) = (Cases::of(task, Learner::Tree)?, Learner::Tree.into());
    session::proving(m, task, |proving| {
        watched(task, |watcher| train_each((task, &cases), method, folds, proving, watcher, take))
    })?;
    let (mut training, mut test) = (Vec::new(), Vec::new());
    for ((learnt, fold), name) in runs.iter_mut().zip(folds).zip(names) {
        learnt.held_out.retain(|&(at, _)| fold.test.contains(at));
        training.push(learnt.training.clone());
        test.push(trial.test(learnt));
        files::write(
            m,
            &format!("{kind}{name}"),
            &tree_report(learnt, test.last(), &trial.task.settings),
        );
    }
    let mean =
        |of: fn(&Learnt) -> f64| number(runs.iter().map(of).sum::<f64>() / runs.len() as f64);
    let [training, test] = [training, test].map(|scores| scores.into_iter().reduce(Score::pool));
    let text = format!(
        "Folds: {}\nAverage induction time: {}\nAverage complexity: {} nodes\n\n{}{}",
        runs.len(),
        mean(|learnt| learnt.time.as_millis() as f64 / 1e3),
        mean(|learnt| learnt.tree.splits().count() as f64),
        performance("Training", training.as_ref()),
        performance("Testing", test.as_ref()),
    );
    write_output(m, &text)?;
    files::write(m, &format!("summary.{kind}"), &text);
    files::predictions(m, trial, &runs);
    Ok(true)
}
