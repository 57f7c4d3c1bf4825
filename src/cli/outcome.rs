//! What `hornbeam learn` has learnt, in each form that it can give.

use std::time::Instant;

use serde_json::{Value as Json, json};

use crate::commands::{Run, list_report, tree_report, watched};
use crate::learn::{self, Learnt, Method, tree};
use crate::model::{self, Confusion, Error, Errors, Layout, Leaves, Proving, Score, Summary, Tree};
use crate::syntax::{self, Ops, WriteOptions};
use crate::task::Task;
use crate::term::Value;

/// A tested model.
pub enum Outcome {
    Rules(Box<Run>),
    Tree(tree::Learnt, Option<Score>),
    List(tree::Learnt, Option<Score>),
}

impl Outcome {
    /// Learns from one task, and tests on another that differs in its examples and their facts.
    pub fn new(
        task: &Task,
        method: Method,
        test: Option<&Task>,
        proving: &mut Proving,
    ) -> Result<Outcome, Error> {
        let started = Instant::now();
        let learnt = watched(task, |watcher| learn::learn(task, method, proving, watcher))?;
        let mut score =
            |learnt: &tree::Learnt| test.map(|it| learnt.tree.assess(it, proving)).transpose();
        Ok(match learnt {
            Learnt::Tree(learnt) => score(&learnt).map(|test| Outcome::Tree(learnt, test))?,
            Learnt::List(learnt) => score(&learnt).map(|test| Outcome::List(learnt, test))?,
            Learnt::Rules(learnt) => {
                let examples = test.map(|test| &test.examples);
                Outcome::Rules(Box::new(Run::tested(task, learnt, examples, proving, started)?))
            }
        })
    }

    pub fn is_interrupted(&self) -> bool {
        match self {
            Outcome::Rules(run) => run.learnt.interrupted,
            Outcome::Tree(learnt, _) | Outcome::List(learnt, _) => learnt.interrupted,
        }
    }

    pub fn report(&self, task: &Task) -> String {
        match self {
            Outcome::Rules(run) => run.report(),
            Outcome::Tree(learnt, test) => tree_report(learnt, test.as_ref(), &task.settings),
            Outcome::List(learnt, test) => list_report(learnt, test.as_ref()),
        }
    }

    pub fn model_file(&self, task: &Task) -> String {
        match self {
            Outcome::Rules(run) => model::theory_file(&run.learnt.theory, task),
            Outcome::Tree(learnt, _) => model::tree_file(&learnt.tree, "tree", task),
            Outcome::List(learnt, _) => model::tree_file(&learnt.tree, "list", task),
        }
    }

    pub fn drawing(&self) -> Option<String> {
        if let Outcome::Tree(learnt, _) = self { Some(learnt.tree.to_svg()) } else { None }
    }

    pub fn to_json(&self, task: &Task) -> Json {
        let (learnt, test) = match self {
            Outcome::Rules(run) => return theory(run, task),
            Outcome::Tree(learnt, test) | Outcome::List(learnt, test) => (learnt, test),
        };
        let tree = &learnt.tree;
        let clauses = tree.clauses(Leaves::Predictions).into_iter().zip(tree.leaves());
        json!({
            "clauses": clauses.map(|(text, it)| leaf(tree, text, it, task)).collect::<Json>(),
            "classes": names(&tree.classes),
            "error_estimate": tree.estimated_errors(task.settings.confidence_level),
            "train": score(&learnt.training),
            "test": test.as_ref().map(score),
            "nodes": learnt.nodes,
        })
    }
}

fn theory(run: &Run, task: &Task) -> Json {
    let layout =
        Layout { ops: task.background.program().ops().clone(), width: task.settings.print };
    let (theory, training) = (&run.learnt.theory, &run.learnt.training);
    let clauses = theory.rules.iter().zip(&training.covers).map(|(rule, (positives, negatives))| {
        json!({"number": rule.number, "text": layout.line(&rule.clause), "positives": positives, "negatives": negatives})
    });
    json!({
        "clauses": clauses.collect::<Json>(),
        "train": confusion(training.confusion),
        "test": run.test.map(confusion),
        "nodes": run.learnt.nodes,
    })
}

fn confusion(confusion: Confusion) -> Json {
    let mut scores = json!(confusion);
    scores["accuracy"] = json!(confusion.accuracy());
    scores["commission"] = json!(confusion.commission());
    scores["omission"] = json!(confusion.omission());
    scores
}

fn names(classes: &[Value]) -> Vec<String> {
    let (ops, options) = (Ops::default(), WriteOptions::plain());
    classes.iter().map(|class| syntax::write(class.term(), &ops, &options)).collect()
}

fn leaf(tree: &Tree, text: String, leaf: &Summary, task: &Task) -> Json {
    let mut clause = json!({"text": text, "examples": leaf.weight});
    if tree.classes.is_empty() {
        clause["prediction"] = json!(leaf.values);
    } else {
        clause["class"] = json!(names(&tree.classes[leaf.class..=leaf.class])[0]);
        clause["counts"] = json!(leaf.values);
        clause["probabilities"] = json!(tree.probabilities(leaf, &task.settings.m_estimate));
    }
    clause
}

fn score(score: &Score) -> Json {
    let mut figures = match score {
        Score::Classes(matrix) => {
            let positive = matrix.positive().map(|class| confusion(matrix.against_rest(class)));
            let mut figures = positive.unwrap_or_else(|| json!({"accuracy": matrix.accuracy()}));
            figures["classes"] = json!(names(&matrix.classes));
            figures["matrix"] = json!(matrix.counts);
            figures
        }
        Score::Numbers(targets) if targets.len() == 1 => json!(Errors::of(&targets[0])),
        Score::Numbers(targets) => {
            json!({"targets": targets.iter().map(|pairs| Errors::of(pairs)).collect::<Vec<_>>()})
        }
    };
    figures["examples"] = json!(score.examples());
    figures
}
