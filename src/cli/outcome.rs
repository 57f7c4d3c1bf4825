//! What `hornbeam learn` has learnt, in each form that it can give.

use std::time::Instant;

use serde_json::{Value as Json, json};

use crate::check;
use crate::commands::{Run, ensemble_report, list_report, tree_report, watched};
use crate::evaluate;
use crate::learn::{Combined, Learnt, Method, Note, score_in_time, tree};
use crate::model::{
    Error, Layout, Leaves, Model, Predictions, Proving, Summary, Tree, class_name, clause_lines,
    query_text,
};
use crate::task::Task;
use crate::task::settings::WhyNot;
use crate::task::tables::Legend;
use crate::term::Value;

/// A tested model.
pub struct Outcome {
    pub model: Model,
    pub is_interrupted: bool,
    /// Whether `auto` gave it unfinished, to keep within its time.
    pub is_cut_short: bool,
    /// Whether an interrupt left no time to test it.
    pub is_untested: bool,
    is_scored: bool,
    pub learning: Learning,
    test: Option<Predictions>,
    notes: Vec<Note>,
}

/// How a model came about.
pub enum Learning {
    Rules(Box<Run>),
    Tree(tree::Learnt),
    List(tree::Learnt),
    Ensemble(Combined),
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
        let mut learnt = watched(task, method.learner, |watcher| {
            evaluate::learn(task, method, proving, watcher)
        })?;
        let (model, is_interrupted, mut notes) = (learnt.model(), learnt.is_interrupted(), vec![]);
        let (is_cut_short, is_scored) = (learnt.is_cut_short(), learnt.training().examples() > 0);
        let predict =
            |test| score_in_time(test, &mut { is_interrupted }, |it| model.predict(it, proving));
        let test = test.map(predict).transpose()?;
        let (is_untested, test) = (matches!(test, Some(None)), test.flatten());
        let learning = loop {
            match learnt {
                Learnt::Noted(inner, note) => {
                    notes.insert(0, note);
                    learnt = *inner;
                }
                Learnt::Tree(learnt) => break Learning::Tree(learnt),
                Learnt::List(learnt) => break Learning::List(learnt),
                Learnt::Ensemble(learnt) => break Learning::Ensemble(learnt),
                Learnt::Rules(learnt) => {
                    notes.extend(task.settings.ties.then(|| check::ties(task, &learnt)));
                    let confusion = test.as_ref().and_then(|test| test.score().confusion());
                    break Learning::Rules(Box::new(Run::new(task, learnt, confusion, started)));
                }
            }
        };
        Ok(Outcome {
            model,
            is_interrupted,
            is_cut_short,
            is_untested,
            is_scored,
            learning,
            test,
            notes,
        })
    }

    pub fn report(&self, task: &Task) -> String {
        let test = self.test.as_ref().map(Predictions::score);
        let report = match &self.learning {
            Learning::Rules(run) => run.report(),
            Learning::Tree(learnt) => tree_report(learnt, test.as_ref(), &task.settings),
            Learning::List(learnt) => list_report(learnt, test.as_ref()),
            Learning::Ensemble(learnt) => ensemble_report(learnt, test.as_ref()),
        };
        let report = Legend::above(report, task.background.program());
        self.notes.iter().fold(report, |report, note| format!("{report}\n{}", note.text))
    }

    pub fn drawing(&self) -> Option<String> {
        if let Model::Tree(tree) = &self.model { Some(tree.to_svg()) } else { None }
    }

    pub fn to_json(&self, task: &Task) -> Json {
        let mut result = match &self.learning {
            Learning::Rules(run) => theory(run, task),
            Learning::Tree(learnt) | Learning::List(learnt) => tree(learnt, task),
            Learning::Ensemble(learnt) => ensemble(learnt, clause_lines(&self.model, task)),
        };
        if !self.is_scored {
            result["train"] = Json::Null;
        }
        result["test"] = json!(self.test.as_ref().map(Predictions::figures));
        if let Some(legend) = Legend::of(task.background.program()) {
            result["positive"] = json!(legend.positive);
        }
        self.notes.iter().for_each(|note| result[note.key] = note.json.clone());
        result
    }
}

fn theory(run: &Run, task: &Task) -> Json {
    let layout =
        Layout { ops: task.background.program().ops().clone(), width: task.settings.print };
    let (theory, training) = (&run.learnt.theory, &run.learnt.training);
    let clauses = theory.rules.iter().zip(&training.covers).map(|(rule, (positives, negatives))| {
        let [positives, negatives] = [positives, negatives].map(|it| training.is_known().then_some(it));
        json!({"number": rule.number, "text": layout.line(&rule.clause), "positives": positives, "negatives": negatives})
    });
    let mut result = json!({
        "clauses": clauses.collect::<Json>(),
        "train": training.confusion.to_json(),
        "nodes": run.learnt.nodes,
    });
    if task.settings.why_not == Some(WhyNot::Full) {
        result["why_not"] = check::why_not_json(task, &run.learnt);
    }
    result
}

fn tree(learnt: &tree::Learnt, task: &Task) -> Json {
    let tree = &learnt.tree;
    let clauses = tree.clauses(Leaves::Predictions).into_iter().zip(tree.leaves());
    json!({
        "clauses": clauses.map(|(text, it)| leaf(tree, text, it, task)).collect::<Json>(),
        "classes": names(&tree.classes),
        "error_estimate": tree.estimated_errors(task.settings.confidence_level),
        "train": learnt.training.to_json(),
        "nodes": learnt.nodes,
    })
}

fn ensemble(
    Combined { ensemble, training, ranking, nodes, .. }: &Combined,
    clauses: Vec<String>,
) -> Json {
    let mut rules = ensemble.weighted_rules().into_iter();
    let clause = |text| match rules.next() {
        Some(it) => {
            json!({"text": text, "body": it.body, "weights": it.weights, "examples": it.examples})
        }
        None => json!({"text": text}),
    };
    let ranked = ranking.iter();
    let ranked = ranked
        .map(|it| json!({"test": query_text(&ensemble.target, &it.test).1, "share": it.share}));
    json!({
        "clauses": clauses.into_iter().map(clause).collect::<Json>(),
        "members": ensemble.members.len(),
        "classes": names(&ensemble.classes),
        "ranking": ranked.collect::<Json>(),
        "train": training.to_json(),
        "nodes": nodes,
    })
}

fn names(classes: &[Value]) -> Vec<String> {
    classes.iter().map(|&class| class_name(class)).collect()
}

fn leaf(tree: &Tree, text: String, leaf: &Summary, task: &Task) -> Json {
    let mut clause = json!({"text": text, "examples": leaf.weight});
    if tree.classes.is_empty() {
        clause["prediction"] = json!(leaf.values);
    } else {
        clause["class"] = json!(class_name(tree.classes[leaf.class]));
        clause["counts"] = json!(leaf.values);
        clause["probabilities"] = json!(tree.probabilities(leaf, &task.settings.m_estimate));
    }
    clause
}
