//! The report on a model as JSON.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::check;
use crate::learn::Learnt;
use crate::model::{
    ClauseLayout, Ensemble, LeafDisplay, Model, ModelWords, NodeStatistics, Predictions, RuleSet,
    Tree, class_name, clause_lines, query_text, sentence, signs,
};
use crate::tables::SignLabels;
use crate::task::Task;
use crate::task::settings::WhyNot;
use crate::term::Value;

/// The model, its scores and its notes.
pub fn json(learnt: &Learnt, task: &Task) -> Json {
    let mut result = match &learnt.model {
        Model::Rules(rules) => theory(rules, learnt, task),
        Model::Tree(it) | Model::List(it) => tree(it, learnt, task),
        Model::Ensemble(it) => ensemble(it, learnt, task),
    };
    if !learnt.is_scored() {
        result["train"] = Json::Null;
    }
    result["nodes"] = json!(learnt.nodes);
    result["test"] = json!(learnt.test.as_ref().map(Predictions::figures));
    result["cut_short"] = json!(learnt.cut_short);
    result["stopped"] = json!(learnt.stopped());
    result["seconds"] = json!(learnt.time.as_secs_f64());
    if let Some(legend) = SignLabels::of(task.background.program()) {
        result["positive"] = json!(legend.positive);
    }
    if let Some(words) = ModelWords::of(&learnt.model, task.background.program()) {
        let said = |list: &mut Json, all: Vec<String>| {
            let items = list.as_array_mut().into_iter().flatten();
            items.zip(all).for_each(|(item, says)| item["says"] = json!(says));
        };
        said(&mut result["clauses"], words.clauses(&learnt.model));
        if let Model::Ensemble(Ensemble { target, .. }) = &learnt.model {
            let tests = learnt.ranking.iter().map(|it| sentence(&words.query(target, &it.test)));
            said(&mut result["ranking"], tests.collect());
        }
        name_classes(&mut result, &words);
    }
    learnt.notes.iter().for_each(|note| result[note.key] = note.json.clone());
    result
}

/// Puts the target's own values in place of the signs, wherever a report names a class.
pub(super) fn name_classes(report: &mut Json, words: &ModelWords) {
    for (key, value) in report.as_object_mut().into_iter().flatten() {
        let is_named = matches!(key.as_str(), "class" | "classes");
        let items = match value {
            Json::Array(items) => &mut items[..],
            value => std::slice::from_mut(value),
        };
        for item in items {
            match signs().into_iter().find(|&sign| is_named && *item == class_name(sign)) {
                Some(sign) => *item = json!(words.class(sign)),
                None => name_classes(item, words),
            }
        }
    }
}

fn theory(RuleSet { theory, covers, .. }: &RuleSet, learnt: &Learnt, task: &Task) -> Json {
    let layout = ClauseLayout::of(task);
    let clauses = theory.rules.iter().zip(covers).map(|(rule, (positives, negatives))| {
        let [positives, negatives] = [positives, negatives].map(|it| learnt.is_scored().then_some(it));
        json!({"number": rule.number, "text": layout.line(&rule.clause), "positives": positives, "negatives": negatives})
    });
    let training = learnt.training.confusion().map(|confusion| confusion.to_json());
    let mut result = json!({"clauses": clauses.collect::<Json>(), "train": training});
    if task.settings.rules.why_not == Some(WhyNot::Full) {
        result["why_not"] = check::why_not_json(task, learnt);
    }
    result
}

fn tree(tree: &Tree, learnt: &Learnt, task: &Task) -> Json {
    let clauses = tree.clauses(LeafDisplay::Predictions).into_iter().zip(tree.leaves());
    json!({
        "clauses": clauses.map(|(text, it)| leaf(tree, text, it, task)).collect::<Json>(),
        "classes": names(&tree.classes),
        "error_estimate": tree.estimated_errors(task.settings.tree.confidence_level),
        "train": learnt.training.to_json(),
    })
}

fn ensemble(ensemble: &Ensemble, learnt: &Learnt, task: &Task) -> Json {
    let rules = ensemble.weighted_rules().into_iter().map(|it| {
        json!({"body": query_text(&ensemble.target, &it.query).1, "weights": it.weights, "examples": it.examples})
    });
    let mut clauses = clause_lines(&learnt.model, task)
        .into_iter()
        .map(|text| json!({"text": text}))
        .collect_vec();
    let words = ModelWords::of(&learnt.model, task.background.program());
    let terms = ensemble.terms.iter().map(|term| {
        let weights = ensemble.shown(&term.weights);
        let step = words.as_ref().map_or(1.0, |it| it.line(ensemble, term).step);
        json!({"linear": true, "points": weights.iter().map(|it| it * step).collect_vec(), "weights": weights})
    });
    let (leaves, lines) =
        clauses.split_at_mut(ensemble.members.iter().map(|it| ensemble.written_leaves(it)).sum());
    for (clause, mut more) in leaves.iter_mut().zip(rules).chain(lines.iter_mut().zip(terms)) {
        more["text"] = clause["text"].take();
        *clause = more;
    }
    let ranked = learnt.ranking.iter();
    let ranked = ranked
        .map(|it| json!({"test": query_text(&ensemble.target, &it.test).1, "share": it.share}));
    json!({
        "clauses": clauses,
        "members": ensemble.members.len(),
        "classes": names(&ensemble.classes),
        "ranking": ranked.collect::<Json>(),
        "train": learnt.training.to_json(),
    })
}

fn names(classes: &[Value]) -> Vec<String> {
    classes.iter().map(|&class| class_name(class)).collect()
}

fn leaf(tree: &Tree, text: String, leaf: &NodeStatistics, task: &Task) -> Json {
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
