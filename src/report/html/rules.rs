//! A model's rules as HTML, in Prolog or in the tables' words.

use indexmap::IndexMap;
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};

use super::{figure, labelled_table};
use crate::engine::Program;
use crate::model::{
    ClauseLayout, Ensemble, EnsembleKind, LeafDisplay, Model, ModelWords, NodeQuery, RuleCovers,
    RuleSet, Tree, laplace, query_text, sentence,
};
use crate::report::words::{ModelListing, RuleTable};
use crate::syntax::Ops;
use crate::tables::SignLabels;

/// The tests of an ensemble that are listed.
const MOST_TESTS: usize = 30;

pub fn introduction(model: &Model, program: &Program) -> Markup {
    html! {
        p { (summary(model)) }
        @if let Some(legend) = SignLabels::of(program) { p { (legend.to_string()) } }
    }
}

pub fn in_prolog(model: &Model) -> Markup {
    match model {
        Model::Rules(it) => rules(it),
        Model::Tree(tree) => html! {
            h2 { "Tree" }
            div.wide { (PreEscaped(tree.to_svg())) }
            (leaves(tree))
        },
        Model::List(tree) => leaves(tree),
        Model::Ensemble(it) if it.family == EnsembleKind::Weighted => weighted(it),
        Model::Ensemble(it) => {
            tests(it, |query| html! { code { (query_text(&it.target, query).1) } })
        }
    }
}

pub fn in_words(model: &Model, covers: &RuleCovers, words: &ModelWords) -> Markup {
    let ModelListing { introduction, tables, outline } = ModelListing::new(model, covers, words);
    html! {
        p { (introduction.join(" ")) }
        @if let Some(outline) = outline {
            pre.wide { (outline) }
        } @else {
            @for RuleTable { title, heading, rows } in tables {
                @if let Some(title) = title { h2 { (title.trim_end_matches(':')) } }
                table.rules {
                    tr { @for (at, name) in heading.iter().enumerate() { th.number[at + 1 < heading.len()] { (name) } } }
                    @for (figures, phrases) in rows {
                        tr {
                            @for (figure, name) in figures.iter().zip(&heading) { td.number data-name=(name) { (figure) } }
                            td { (sentence(&phrases)) }
                        }
                    }
                }
            }
        }
        @if let Model::Ensemble(it) = model {
            @if it.family != EnsembleKind::Weighted {
                (tests(it, |query| html! { (sentence(&words.query(&it.target, query))) }))
            }
        }
    }
}

/// What each rule asks, in the order of [`Model::contributions`].
pub fn rule_labels(model: &Model, words: Option<&ModelWords>) -> Vec<Markup> {
    let texts = match (model, words) {
        (Model::Ensemble(it), _) => {
            let queries = it.members.iter().map(|member| member.queries().swap_remove(0));
            let tests = queries.map(|query| match words {
                Some(words) => sentence(&words.query(&it.target, &query)),
                None => query_text(&it.target, &query).1,
            });
            let term =
                |term| words.map_or_else(|| it.term_text(term), |words| words.line(it, term).says);
            tests.chain(it.terms.iter().map(term)).collect()
        }
        (_, Some(words)) => words.clauses(model),
        (Model::Rules(it), None) => rule_lines(it).collect(),
        (Model::Tree(it) | Model::List(it), None) => it.clauses(LeafDisplay::Predictions),
    };
    texts
        .iter()
        .map(|text| html! { @if words.is_some() { (text) } @else { code { (text) } } })
        .collect()
}

fn rule_lines(rules: &RuleSet) -> impl Iterator<Item = String> {
    let layout = ClauseLayout { ops: Ops::default(), width: usize::MAX };
    rules.theory.rules.iter().map(move |rule| layout.line(&rule.clause))
}

fn summary(model: &Model) -> String {
    let (size, trees) = (model.size(), model.trees().len());
    let what = match model {
        Model::Rules(_) => format!("A theory of {size} rule(s)"),
        Model::Tree(_) => format!("A decision tree with {size} leaves"),
        Model::List(_) => format!("A list of {size} rule(s)"),
        Model::Ensemble(ensemble) => match ensemble.family {
            EnsembleKind::Forest => format!("A forest of {trees} trees with {size} leaves"),
            EnsembleKind::Boost => format!("{trees} boosted trees with {size} leaves"),
            EnsembleKind::Weighted => format!("{size} weighted rule(s)"),
        },
    };
    let head = model.target().and_then(|target| query_text(target, &[]).0);
    let head = head.map(|it| format!(" for {it}")).unwrap_or_default();
    format!("{what}{head}, learnt by Hornbeam.")
}

fn figures(values: &[f64]) -> String {
    values.iter().copied().map(figure).join(", ")
}

/// A table whose first column is code, and whose others are figures.
fn table(names: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Markup {
    let coded = |mut row: Vec<String>| (html! { code { (row.remove(0)) } }, row);
    labelled_table(names, rows.into_iter().map(coded))
}

fn rules(rules: &RuleSet) -> Markup {
    let clauses = rule_lines(rules);
    let all =
        clauses.chain(["(no rule)".into()]).zip(rules.covers.iter().chain([&rules.uncovered]));
    let rows = all.map(|(text, &covers)| {
        let probability = if covers == (0, 0) { String::new() } else { figure(laplace(covers)) };
        vec![text, covers.0.to_string(), covers.1.to_string(), probability]
    });
    html! {
        h2 { "Rules" }
        p { "An example is positive if any rule covers it. The counts are of training examples." }
        (table(&["Rule", "Positives", "Negatives", "Probability"], rows))
    }
}

fn leaves(tree: &Tree) -> Markup {
    let rows = tree.clauses(LeafDisplay::Predictions).into_iter().zip(tree.leaves()).map(
        |(text, leaf)| {
            let last = match tree.classes.is_empty() {
                true => figures(&leaf.values),
                false if leaf.weight > 0.0 => figure(leaf.values[leaf.class] / leaf.weight),
                false => String::new(),
            };
            vec![text, leaf.weight.to_string(), last]
        },
    );
    let last = if tree.classes.is_empty() { "Prediction" } else { "Share of its class" };
    html! {
        h2 { "Clauses" }
        p { "The first clause that holds decides." }
        (table(&["Clause", "Training examples", last], rows))
    }
}

fn weighted(ensemble: &Ensemble) -> Markup {
    let base = vec!["(always)".into(), figures(&ensemble.shown(&ensemble.base)), String::new()];
    let rules = ensemble.weighted_rules().into_iter();
    let rows = rules.map(|it| {
        vec![
            query_text(&ensemble.target, &it.query).1,
            figures(&it.weights),
            it.examples.to_string(),
        ]
    });
    let terms = ensemble.terms.iter().map(|it| {
        vec![ensemble.term_text(it), figures(&ensemble.shown(&it.weights)), String::new()]
    });
    html! {
        h2 { "Rules" }
        p { "The weights of those that hold add up to " (ensemble.unit()) "." }
        (table(&["Conditions", "Weight", "Training examples"], [base].into_iter().chain(rows).chain(terms)))
    }
}

fn tests(ensemble: &Ensemble, shown: impl Fn(&NodeQuery) -> Markup) -> Markup {
    let mut moved = IndexMap::<NodeQuery, (usize, f64)>::new();
    for member in &ensemble.members {
        for (node, query) in member.nodes.iter().zip(member.queries()) {
            let Some(split) = &node.split else { continue };
            let (uses, sum) = moved.entry(query).or_default();
            for branch in split.branches.map(|at| &member.nodes[at].summary) {
                let change =
                    branch.values.iter().zip(&node.summary.values).map(|(a, b)| (a - b).abs());
                *sum += branch.weight * change.sum::<f64>();
            }
            *uses += 1;
        }
    }
    let total: f64 = moved.values().map(|it| it.1).sum::<f64>().max(f64::MIN_POSITIVE);
    moved.sort_by(|_, a, _, b| b.1.total_cmp(&a.1));
    let rows = moved.iter().take(MOST_TESTS).map(|(query, (uses, sum))| {
        (shown(query), vec![format!("{:.1}%", 100.0 * sum / total), uses.to_string()])
    });
    html! {
        h2 { "The tests that move the scores most" }
        p { "Each has a share of all that the tests add to or take from the training examples' scores." }
        (labelled_table(&["Test", "Share", "Times used"], rows))
    }
}
