//! Why a model says what it does of one example.

mod proof;
mod text;

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::rules::laplace;
use super::tree::name;
use super::{
    ClauseLayout, Dataset, Ensemble, EnsembleKind, Error, LinkFunction, Model, NodeQuery,
    PredictionTable, Predictor, RuleSet, Tree, number, query_text,
};
use crate::cover::node::NodeJoiner;
use crate::cover::{Literal, ProofResult, Prover};
use crate::tables::SignLabels;
use crate::term::{Stored, Term};
pub use proof::ProofTree;
use proof::{PartialProof, attempt, proofs};

/// The most rules, or tests of an ensemble, that are given.
const MOST_REASONS: usize = 10;

/// A prediction, with its reasons.
#[derive(Clone, PartialEq, Debug)]
pub struct Explanation {
    /// The example and what is predicted of it, as the one row of a table.
    pub prediction: PredictionTable,
    /// A sentence that leads up to the reasons.
    pub summary: String,
    /// The rules or the tests on the path; of an ensemble, the tests that count most.
    pub reasons: Vec<ExplainedTest>,
    /// The number of further rules or tests.
    pub omitted: usize,
    /// Of an ensemble, the score before any test, and what the omitted tests add.
    pub rest: Option<[Vec<f64>; 2]>,
}

/// A rule or a test, and how the example fares on it.
#[derive(Clone, PartialEq, Debug, Serialize)]
pub struct ExplainedTest {
    /// The clause or the test.
    pub text: String,
    /// Whether it holds.
    pub holds: bool,
    /// Its goals as they were proved. If it fails, those before the one that does.
    pub proof: Vec<ProofTree>,
    /// The goal that fails, however those before it are proved.
    pub failed: Option<String>,
    /// What it adds to an ensemble's score.
    pub contribution: Option<Vec<f64>>,
}

impl ExplainedTest {
    fn new(
        text: String,
        attempt: &PartialProof,
        prover: &mut Prover,
    ) -> ProofResult<ExplainedTest> {
        let failed = attempt.failed.as_ref().map(|goal| proof::text(prover, goal.term()));
        let proof = proofs(prover, &attempt.proved)?;
        Ok(ExplainedTest { text, holds: failed.is_none(), proof, failed, contribution: None })
    }
}

impl Predictor {
    /// Explains the prediction for an example that may leave out its label, or be just its one key.
    pub fn explain(&mut self, example: Term<'_>) -> Result<Explanation, Error> {
        let example = self.named(&[Stored::new(example)])?.remove(0);
        self.warn_of_unknown_name(&example);
        let others = self.replace_examples(vec![example.clone()]);
        let explained = self.explain_only(&example);
        self.task.examples = others;
        let mut explained = explained?;
        if let Model::Ensemble(_) = self.model
            && let Some(legend) = SignLabels::of(self.task.background.program())
        {
            explained.summary = format!("{legend} {}", explained.summary);
        }
        Ok(explained)
    }

    fn explain_only(&mut self, example: &Stored) -> Result<Explanation, Error> {
        let (prediction, (summary, reasons, omitted, rest)) = (self.predict()?, Default::default());
        let blank = Explanation { prediction, summary, reasons, omitted, rest };
        let Predictor { model, task, proving, .. } = self;
        let target = match &*model {
            Model::Rules(rules) => {
                let machine = rules.theory.machine(task)?;
                return proving
                    .run(&machine, |mut it| blank.clone().by_rules(rules, example, &mut it));
            }
            Model::Tree(tree) | Model::List(tree) => &tree.target,
            Model::Ensemble(ensemble) => &ensemble.target,
        };
        let keys = Dataset::keys(task, target)?;
        proving.run(&task.background, |prover| {
            let reader =
                &mut super::dataset::reader(&keys, target, prover, task.settings.cache_bytes());
            match &*model {
                Model::Ensemble(ensemble) => blank.clone().by_ensemble(ensemble, example, reader),
                _ => blank.clone().by_path(&model.trees()[0], example, reader),
            }
        })
    }
}

/// The nodes from the root to the leaf that a reader's one example reaches, each with the next.
fn path(tree: &Tree, reader: &mut NodeJoiner) -> ProofResult<(Vec<[usize; 2]>, usize)> {
    let (leaf, mut steps, mut at) = (tree.route(&[0], reader)?[0].1, Vec::new(), 0);
    while let Some([yes, no]) = tree.nodes[at].split.as_ref().map(|split| split.branches) {
        at = steps.push_mut([at, if leaf < no { yes } else { no }])[1];
    }
    Ok((steps, leaf))
}

fn try_query(
    head: &Literal,
    query: &[Arc<Literal>],
    example: &Stored,
    prover: &mut Prover,
) -> ProofResult<PartialProof> {
    let literals = [head].into_iter().chain(query.iter().map(Arc::as_ref)).collect_vec();
    Ok(attempt(prover, &literals, example)?.expect("the example has the target's form"))
}

impl Explanation {
    /// The rules that cover it, the surest first; or else those that come nearest.
    fn by_rules(
        mut self,
        rules: &RuleSet,
        example: &Stored,
        prover: &mut Prover,
    ) -> ProofResult<Self> {
        let (is_positive, mut tried) = (self.prediction.outputs.chosen[0] == 0, Vec::new());
        for (rule, &covers) in rules.theory.rules.iter().zip(&rules.covers) {
            let found = attempt(prover, &rule.clause.literals.iter().collect_vec(), example)?;
            let found = found.filter(|found| !is_positive || found.failed.is_none());
            tried.extend(found.map(|found| (rule, laplace(covers), found)));
        }
        match is_positive {
            true => tried.sort_by(|a, b| b.1.total_cmp(&a.1)),
            false => tried.sort_by_key(|it| Reverse(it.2.proved.len())),
        }
        self.omitted = tried.len().saturating_sub(MOST_REASONS);
        let layout =
            ClauseLayout { ops: prover.machine.program().ops().clone(), width: usize::MAX };
        for (rule, _, found) in tried.iter().take(MOST_REASONS) {
            self.reasons.push(ExplainedTest::new(layout.line(&rule.clause), found, prover)?);
        }
        self.summary = match (is_positive, tried.len()) {
            (true, 0) => {
                let whole = PartialProof { proved: vec![example.clone()], failed: None };
                let text = proof::text(prover, example.term());
                self.reasons.push(ExplainedTest::new(text, &whole, prover)?);
                "The background proves it, with no rule of the model.".into()
            }
            (true, 1) => "This rule covers it.".into(),
            (true, count) => format!("{count} rules cover it, the surest first."),
            (false, 0) => "No rule has a head that matches it.".into(),
            (false, _) if tried.iter().any(|it| it.2.failed.is_none()) => {
                "A cut or a failure after it keeps the rules that hold from proving it.".into()
            }
            (false, _) => "No rule covers it. Those that get furthest come first.".into(),
        };
        Ok(self)
    }

    /// The tests that hold are proved together, since a later one may need other values.
    fn by_path(
        mut self,
        tree: &Tree,
        example: &Stored,
        reader: &mut NodeJoiner,
    ) -> ProofResult<Self> {
        let ((steps, leaf), (top, labels), queries) =
            (path(tree, reader)?, tree.labels(), tree.queries());
        let (head, prover) = (&tree.target.head, reader.prover());
        let test =
            |at: usize| tree.nodes[at].split.iter().flat_map(|split| split.test.iter().cloned());
        let passed =
            steps.iter().filter(|[at, next]| *next == at + 1).flat_map(|&[at, _]| test(at));
        let mut proved =
            try_query(head, &passed.collect_vec(), example, prover)?.proved.into_iter();
        for [at, next] in steps {
            let found = match next == at + 1 {
                true => PartialProof {
                    proved: proved.by_ref().take(test(at).count()).collect(),
                    failed: None,
                },
                false => try_query(head, &queries[at], example, prover)?,
            };
            self.reasons.push(ExplainedTest::new(labels[at].clone(), &found, prover)?);
        }
        let top = if top.is_empty() { top } else { format!(" from {top}") };
        let weight = tree.nodes[leaf].summary.weight;
        let weight = if weight.fract() == 0.0 { weight.to_string() } else { number(weight) };
        self.summary =
            format!("This is its path{top}, to a leaf with {weight} training example(s).");
        Ok(self)
    }

    /// A test contributes the change in a tree's mean score along the branch taken (Saabas's
    /// method), summed over the trees that make it. A weighted rule contributes its weight.
    fn by_ensemble(
        mut self,
        ensemble: &Ensemble,
        example: &Stored,
        reader: &mut NodeJoiner,
    ) -> ProofResult<Self> {
        let (mut start, mut added) =
            (ensemble.base.clone(), IndexMap::<(NodeQuery, bool), Vec<f64>>::new());
        let is_weighted = ensemble.family == EnsembleKind::Weighted;
        for member in &ensemble.members {
            let queries = member.queries();
            let values = |at: usize| {
                let at = if is_weighted && at == 0 { member.nodes.len() - 1 } else { at };
                &member.nodes[at].summary.values
            };
            start.iter_mut().zip(values(0)).for_each(|(score, value)| *score += value);
            for [at, next] in path(member, reader)?.0 {
                let sums = added.entry((queries[at].clone(), next == at + 1));
                let sums = sums.or_insert_with(|| vec![0.0; start.len()]).iter_mut();
                sums.zip(values(next).iter().zip(values(at)))
                    .for_each(|(sum, (a, b))| *sum += a - b);
            }
        }
        let (class, unit) = self.focus(ensemble);
        let shown = |scores: &[f64]| match (class, ensemble.link) {
            (None, _) => ensemble.shown(scores),
            (Some(class), LinkFunction::Identity) => vec![scores[class]],
            (Some(class), LinkFunction::Softmax) => {
                vec![scores[class] - scores.iter().sum::<f64>() / scores.len() as f64]
            }
        };
        let size = |scores: &[f64]| scores.iter().map(|it| it.abs()).sum::<f64>();
        let added = added
            .into_iter()
            .map(|((query, _), sums)| (query, shown(&sums)))
            .filter(|it| size(&it.1) > 0.0 || is_weighted);
        let mut others = vec![0.0; shown(&start).len()];
        for (query, sums) in added.sorted_by(|a, b| size(&b.1).total_cmp(&size(&a.1))) {
            if self.reasons.len() == MOST_REASONS {
                others.iter_mut().zip(sums).for_each(|(other, sum)| *other += sum);
                self.omitted += 1;
                continue;
            }
            let found = try_query(&ensemble.target.head, &query, example, reader.prover())?;
            let reason = ExplainedTest::new(
                query_text(&ensemble.target, &query).1,
                &found,
                reader.prover(),
            )?;
            self.reasons.push(ExplainedTest { contribution: Some(sums), ..reason });
        }
        self.summary = format!("These add up to {unit}, the largest first.");
        self.rest = Some([shown(&start), others]);
        Ok(self)
    }

    /// The class whose score is followed, unless the scores are shown as they are; and what that is.
    fn focus(&self, ensemble: &Ensemble) -> (Option<usize>, String) {
        let class =
            self.prediction.outputs.chosen.first().filter(|_| ensemble.favoured().is_none());
        let unit = class.map(|&class| match (ensemble.link, name(ensemble.classes[class])) {
            (LinkFunction::Identity, class) => format!("the probability of {class}"),
            (LinkFunction::Softmax, class) => {
                format!("the log probability of {class}, less the mean of all")
            }
        });
        (class.copied(), unit.unwrap_or_else(|| ensemble.unit()))
    }
}
