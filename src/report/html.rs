//! A model and its scores as one HTML page, which loads nothing and runs nothing.

use indexmap::IndexMap;
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::words::{ModelListing, RuleTable};
use crate::engine::Program;
use crate::model::{
    ClauseLayout, ConfusionMatrix, Ensemble, EnsembleKind, Error, LeafDisplay, Model, ModelWords,
    NodeQuery, PredictionScore, Predictions, Predictor, RegressionErrors, RuleCovers, RuleSet,
    Tree, class_name, laplace, query_text, sentence,
};
use crate::syntax::Ops;
use crate::tables::SignLabels;

/// The tests of an ensemble that are listed.
const MOST_TESTS: usize = 30;
/// A matrix of more classes than this is not shown.
const MOST_CLASSES: usize = 50;

impl Predictor {
    /// The page for the model, with its scores if there are any examples.
    pub fn html(&mut self, title: &str) -> Result<String, Error> {
        let has_examples = !self.is_training || self.examples().next().is_some();
        let tested = has_examples.then(|| self.test()).transpose()?;
        let program = self.task.background.program();
        let is_counted = has_examples && ModelWords::of(&self.model, program).is_some();
        let covers =
            is_counted.then(|| self.model.covers(&self.task, &mut self.proving)).transpose()?;
        Ok(page(&self.model, title, program, tested.as_ref().map(|it| (self.set(), it)), covers))
    }
}

/// The page for a model alone. If the program has a schema, it is in the words of those tables.
pub fn html_report(model: &Model, title: &str, program: &Program) -> String {
    page(model, title, program, None, None)
}

/// The same, with its predictions for a set of examples that has a name, and with their covers.
fn page(
    model: &Model,
    title: &str,
    program: &Program,
    tested: Option<(&str, &Predictions)>,
    covers: Option<RuleCovers>,
) -> String {
    let words = ModelWords::of(model, program);
    let scores = tested.map(|(set, predictions)| scores(set, predictions, words.as_ref()));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("html.css"))) }
            }
            body {
                h1 { (title) }
                @if let Some(words) = &words {
                    (in_words(model, &covers.unwrap_or_else(|| model.training_covers()), words))
                    (scores.unwrap_or_default())
                    details { summary { "The model in Prolog" } (introduction(model, program)) (in_prolog(model)) }
                } @else {
                    (introduction(model, program))
                    (scores.unwrap_or_default())
                    (in_prolog(model))
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn introduction(model: &Model, program: &Program) -> Markup {
    html! {
        p { (summary(model)) }
        @if let Some(legend) = SignLabels::of(program) { p { (legend.to_string()) } }
    }
}

pub(super) fn in_prolog(model: &Model) -> Markup {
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

pub(super) fn in_words(model: &Model, covers: &RuleCovers, words: &ModelWords) -> Markup {
    let ModelListing { introduction, tables, outline } = ModelListing::new(model, covers, words);
    html! {
        p { (introduction.join(" ")) }
        @if let Some(outline) = outline {
            pre.wide { (outline) }
        } @else {
            @for RuleTable { title, heading, rows } in tables {
                @if let Some(title) = title { h2 { (title.trim_end_matches(':')) } }
                table {
                    tr { @for (at, name) in heading.iter().enumerate() { th.number[at + 1 < heading.len()] { (name) } } }
                    @for (figures, phrases) in rows {
                        tr { @for figure in figures { td.number { (figure) } } td { (sentence(&phrases)) } }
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

/// Three decimals say little of a very small or a very large number.
fn figure(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-3..1e9).contains(&value.abs());
    if is_plain { format!("{value:.3}") } else { format!("{value:.3e}") }
}

fn figures(values: &[f64]) -> String {
    values.iter().copied().map(figure).join(", ")
}

/// A table whose first column is code, and whose others are figures.
fn table(names: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Markup {
    let coded = |mut row: Vec<String>| (html! { code { (row.remove(0)) } }, row);
    labelled_table(names, rows.into_iter().map(coded))
}

fn labelled_table(names: &[&str], rows: impl Iterator<Item = (Markup, Vec<String>)>) -> Markup {
    html! {
        table {
            tr { th { (names[0]) } @for name in &names[1..] { th.number { (name) } } }
            @for (label, cells) in rows {
                tr { td { (label) } @for cell in cells { td.number { (cell) } } }
            }
        }
    }
}

fn scores(set: &str, predictions: &Predictions, words: Option<&ModelWords>) -> Markup {
    let score = predictions.score();
    let rates = score
        .confusion()
        .map(|it| [("Commission rate", it.commission()), ("Omission rate", it.omission())]);
    let rows: Vec<(&str, Vec<Option<f64>>)> = match &score {
        PredictionScore::Classes(matrix) => {
            let all = [
                ("Accuracy", matrix.accuracy()),
                ("Commonest class", matrix.majority()),
                ("AUC", predictions.auc()),
            ];
            all.into_iter()
                .chain(matrix.ranking.map(|it| ("Average precision", Some(it.average_precision))))
                .chain(rates.into_iter().flatten())
                .map(|(name, it)| (name, vec![it]))
                .collect()
        }
        PredictionScore::Numbers(targets) => {
            let row = |of: fn(RegressionErrors) -> Option<f64>| {
                targets.iter().map(|it| of(RegressionErrors::of(it))).collect()
            };
            vec![
                ("R²", row(|it| it.r2)),
                ("Root mean squared error", row(|it| it.rmse)),
                ("Mean absolute error", row(|it| it.mae)),
                ("Relative error", row(|it| it.relative_error)),
                ("Pearson correlation", row(|it| it.pearson)),
            ]
        }
    };
    html! {
        h2 { "On " (score.examples()) " " (set) " examples" }
        @if set == "training" {
            p {
                "The model was learnt from these examples, so it may do worse on new ones. "
                code { "hornbeam cv" } " estimates how well, and " code { "hornbeam export" } " takes test examples."
            }
        }
        table {
            @for (name, values) in rows {
                tr {
                    th { (name) }
                    @for value in values { td.number { (value.map_or("undefined".into(), figure)) } }
                }
            }
        }
        @if rates.is_some() {
            p {
                "The commission rate is the share of the negative examples that are predicted positive, "
                "and the omission rate the share of the positive ones that are missed."
                @if let Some([positive, _]) = words.and_then(|it| it.schema.target.signs.as_ref()) {
                    " The positive class is \"" (positive) "\"."
                }
            }
        }
        @if let PredictionScore::Classes(it) = &score { @if it.classes.len() <= MOST_CLASSES { (matrix(it, words)) } }
    }
}

fn matrix(matrix: &ConfusionMatrix, words: Option<&ModelWords>) -> Markup {
    let names = matrix
        .classes
        .iter()
        .map(|&class| words.map_or_else(|| class_name(class), |it| it.class(class)))
        .collect_vec();
    html! {
        div.wide { table {
            tr { th { "True class" } @for name in &names { th.number { "Predicted " (name) } } }
            @for (actual, row) in matrix.counts.iter().enumerate() {
                tr {
                    th { (names[actual]) }
                    @for (predicted, count) in row.iter().enumerate() {
                        td.number.right[predicted == actual] { (count) }
                    }
                }
            }
        } }
    }
}

fn rules(rules: &RuleSet) -> Markup {
    let layout = ClauseLayout { ops: Ops::default(), width: usize::MAX };
    let clauses = rules.theory.rules.iter().map(|rule| layout.line(&rule.clause));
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
