//! Why a model says what it does of one example.

mod findings;
mod points;
mod proof;
mod text;

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::router::EnsembleRouter;
use super::rules::laplace;
use super::{
    ClauseLayout, Dataset, Error, Model, ModelWords, PredictionTable, Predictor, RuleSet, Tree,
    number, sentence,
};
use crate::cover::node::NodeJoiner;
use crate::cover::{Literal, ProofResult, Prover};
use crate::measure::ColumnStore;
use crate::tables::SignLabels;
use crate::task::language::Target;
use crate::term::{Stored, Term, Value};
use findings::{Finding, FindingReader, key_name, key_text};
pub use proof::ProofTree;
use proof::{PartialProof, attempt, proofs};

/// The most rules, or tests of an ensemble, that are given.
const MOST_REASONS: usize = 10;

/// A prediction, with its reasons.
#[derive(Clone, PartialEq, Debug)]
pub struct Explanation {
    /// The example and what is predicted of it, as the one row of a table.
    pub prediction: PredictionTable,
    /// What is predicted of which row, if the model is explained in the words of its tables.
    pub subject: Option<String>,
    /// A sentence that leads up to the reasons.
    pub summary: String,
    /// The rules or the tests on the path; of an ensemble, the tests that count most.
    pub reasons: Vec<ExplainedTest>,
    /// The number of further rules or tests.
    pub omitted: usize,
    /// Of an ensemble, the score of the average example, and what the omitted tests add.
    pub rest: Option<[Vec<f64>; 2]>,
}

/// A rule or a test, and how the example fares on it.
#[derive(Clone, PartialEq, Debug, Default, Serialize)]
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
    /// What is so of the example, in the words of its tables. Of a test that fails, that is the opposite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub says: Option<String>,
    /// The same in parts, with their values and rows. These take the place of a proof.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

impl ExplainedTest {
    fn new(
        text: String,
        attempt: &PartialProof,
        prover: &mut Prover,
    ) -> ProofResult<ExplainedTest> {
        let failed = attempt.failed.as_ref().map(|goal| proof::text(prover, goal.term()));
        let proof = proofs(prover, &attempt.proved)?;
        Ok(ExplainedTest {
            text,
            holds: failed.is_none(),
            proof,
            failed,
            ..ExplainedTest::default()
        })
    }

    fn of_findings(text: String, holds: bool, findings: Vec<Finding>) -> ExplainedTest {
        let says = Some(sentence(&findings.iter().map(|it| it.says.clone()).collect_vec()));
        ExplainedTest { text, holds, says, findings, ..ExplainedTest::default() }
    }

    /// The same, with the words for a test that had to be proved.
    fn saying(self, phrases: Option<Vec<String>>) -> ExplainedTest {
        let not = if self.holds { "" } else { "it is not so that " };
        ExplainedTest { says: phrases.map(|it| format!("{not}{}", sentence(&it))), ..self }
    }
}

impl Predictor {
    /// Explains the prediction for an example that may leave out its label, or be just its one key.
    ///
    /// A model over tables is explained in their words.
    pub fn explain(&mut self, example: Term<'_>) -> Result<Explanation, Error> {
        let words = ModelWords::of(&self.model, self.task.background.program());
        self.explain_in(example, words.as_ref())
    }

    /// The same, but always by goals and their proofs.
    pub fn explain_in_prolog(&mut self, example: Term<'_>) -> Result<Explanation, Error> {
        let mut explained = self.explain_in(example, None)?;
        if let Model::Ensemble(_) = self.model
            && let Some(legend) = SignLabels::of(self.task.background.program())
        {
            explained.summary = format!("{legend} {}", explained.summary);
        }
        Ok(explained)
    }

    fn explain_in(
        &mut self,
        example: Term<'_>,
        words: Option<&ModelWords>,
    ) -> Result<Explanation, Error> {
        let example = self.named(&[Stored::new(example)])?.remove(0);
        self.warn_of_unknown_name(&example);
        let others = self.replace_examples(vec![example.clone()]);
        let explained = self.explain_only(&example, words);
        self.task.examples = others;
        explained
    }

    fn explain_only(
        &mut self,
        example: &Stored,
        words: Option<&ModelWords>,
    ) -> Result<Explanation, Error> {
        let (prediction, stand_ins) = (self.predict()?, self.stand_ins());
        let Predictor { model, task, proving, .. } = self;
        let key = example.term().args().next().and_then(Value::of);
        let subject = words.zip(key).map(|(words, key)| {
            let name = key_name(&words.schema, words.schema.target.table);
            format!("{} for {name} {}", words.target(), key_text(key, &stand_ins))
        });
        let (summary, reasons, omitted, rest) = Default::default();
        let blank = Explanation { prediction, subject, summary, reasons, omitted, rest };
        let store = model.column_store(task);
        let findings = words
            .zip(store.as_ref())
            .map(|(words, store)| FindingReader::new(words, store, &stand_ins));
        let explainer = Explainer { blank, example, words, store: store.as_ref(), findings };
        let mut explained = match &*model {
            Model::Rules(rules) => {
                let machine = rules.theory.machine(task)?;
                proving.run(&machine, |mut prover| explainer.by_rules(rules, &mut prover))?
            }
            model => {
                let target = model.target().expect("only a theory has no target");
                let (keys, memory) = (Dataset::keys(task, target)?, task.settings.cache_bytes());
                proving.run(&task.background, |prover| {
                    let reader = &mut super::dataset::reader(&keys, target, prover, memory);
                    match model {
                        Model::Ensemble(ensemble) => explainer.by_ensemble(ensemble, reader),
                        _ => explainer.by_path(&model.trees()[0], reader),
                    }
                })?
            }
        };
        if let Some(as_of) = explainer.findings.as_ref().and_then(FindingReader::as_of) {
            explained.summary += &format!(" Only what was known before {as_of} counts.");
        }
        Ok(explained)
    }
}

/// What it takes to explain one example.
struct Explainer<'a> {
    /// Its prediction, with no reasons yet.
    blank: Explanation,
    example: &'a Stored,
    words: Option<&'a ModelWords>,
    store: Option<&'a ColumnStore>,
    findings: Option<FindingReader<'a>>,
}

/// The nodes from the root to a leaf, each with the next.
fn steps(tree: &Tree, leaf: usize) -> Vec<[usize; 2]> {
    let (mut steps, mut at) = (Vec::new(), 0);
    while let Some([yes, no]) = tree.nodes[at].split.as_ref().map(|split| split.branches) {
        at = steps.push_mut([at, if leaf < no { yes } else { no }])[1];
    }
    steps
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

impl Explainer<'_> {
    /// The leaf that the example reaches in each of some trees.
    fn leaves(&self, trees: &[Tree], reader: &mut NodeJoiner) -> ProofResult<Vec<usize>> {
        if self.store.is_none() {
            return trees.iter().map(|tree| Ok(tree.route(&[0], reader)?[0].1)).collect();
        }
        let members = trees.iter().map(|tree| (tree, tree.queries())).collect_vec();
        let (mut router, mut leaves) = (EnsembleRouter::new(reader, 1), Vec::new());
        router.decide_on_index(self.store, members.iter().flat_map(|it| &it.1), &[]);
        members.iter().try_for_each(|member| router.route(member, |leaf, _| leaves.push(leaf)))?;
        Ok(leaves)
    }

    /// Some goals as a reason, if the tables' index can tell how they fare.
    fn found(&self, text: &str, goals: &[Arc<Literal>]) -> Option<ExplainedTest> {
        let (holds, findings) = self.findings.as_ref()?.goals(goals)?;
        Some(ExplainedTest::of_findings(text.into(), holds, findings))
    }

    fn proved(
        &self,
        text: String,
        target: &Target,
        query: &[Arc<Literal>],
        prover: &mut Prover,
    ) -> ProofResult<ExplainedTest> {
        let found = try_query(&target.head, query, self.example, prover)?;
        Ok(ExplainedTest::new(text, &found, prover)?
            .saying(self.words.map(|it| it.query(target, query))))
    }

    /// A test of a tree as a reason.
    fn query(
        &self,
        text: String,
        target: &Target,
        query: &[Arc<Literal>],
        prover: &mut Prover,
    ) -> ProofResult<ExplainedTest> {
        self.found(&text, query).map_or_else(|| self.proved(text, target, query, prover), Ok)
    }

    /// The rules that cover it, the surest first; or else those that come nearest.
    fn by_rules(&self, rules: &RuleSet, prover: &mut Prover) -> ProofResult<Explanation> {
        let (mut why, example) = (self.blank.clone(), self.example);
        let (is_positive, mut tried) = (why.prediction.outputs.chosen[0] == 0, Vec::new());
        for (rule, &covers) in rules.theory.rules.iter().zip(&rules.covers) {
            let found = attempt(prover, &rule.clause.literals.iter().collect_vec(), example)?;
            let found = found.filter(|found| !is_positive || found.failed.is_none());
            tried.extend(found.map(|found| (rule, laplace(covers), found)));
        }
        match is_positive {
            true => tried.sort_by(|a, b| b.1.total_cmp(&a.1)),
            false => tried.sort_by_key(|it| Reverse(it.2.proved.len())),
        }
        why.omitted = tried.len().saturating_sub(MOST_REASONS);
        let layout =
            ClauseLayout { ops: prover.machine.program().ops().clone(), width: usize::MAX };
        for (rule, _, found) in tried.iter().take(MOST_REASONS) {
            let (text, body) =
                (layout.line(&rule.clause), self.words.and_then(|it| it.body(&rule.clause)));
            why.reasons.push(match body.and_then(|body| self.found(&text, &body)) {
                Some(reason) => reason,
                None => ExplainedTest::new(text, found, prover)?
                    .saying(self.words.map(|it| it.rule(&rule.clause))),
            });
        }
        why.summary = match (is_positive, tried.len()) {
            (true, 0) => {
                let whole = PartialProof { proved: vec![example.clone()], failed: None };
                let text = proof::text(prover, example.term());
                why.reasons.push(ExplainedTest::new(text, &whole, prover)?);
                "The background proves it, with no rule of the model.".into()
            }
            (true, 1) => "This rule covers it.".into(),
            (true, count) => format!("{count} rules cover it, the surest first."),
            (false, 0) => "No rule has a head that matches it.".into(),
            (false, _) if tried.iter().any(|it| it.2.failed.is_none()) => {
                "A cut or a failure after it keeps the rules that hold from proving it.".into()
            }
            (false, _) if self.words.is_some() => {
                "No rule covers it. This is why each fails.".into()
            }
            (false, _) => "No rule covers it. Those that get furthest come first.".into(),
        };
        Ok(why)
    }

    /// The tests on the way to its leaf.
    fn by_path(&self, tree: &Tree, reader: &mut NodeJoiner) -> ProofResult<Explanation> {
        let leaf = self.leaves(std::slice::from_ref(tree), reader)?[0];
        let (steps, (top, labels), queries) = (steps(tree, leaf), tree.labels(), tree.queries());
        let (head, prover, mut why) = (&tree.target.head, reader.prover(), self.blank.clone());
        let weight = tree.nodes[leaf].summary.weight;
        let weight = if weight.fract() == 0.0 { weight.to_string() } else { number(weight) };
        if self.words.is_some() {
            for &[at, _] in &steps {
                why.reasons.push(self.query(
                    labels[at].clone(),
                    &tree.target,
                    &queries[at],
                    prover,
                )?);
            }
            why.summary = match steps.is_empty() {
                true => "The model has no tests.".into(),
                false => format!(
                    "The prediction is from {weight} training example(s) that are like it in these ways."
                ),
            };
            return Ok(why);
        }
        // The tests that hold are proved together, since a later one may need other values.
        let test =
            |at: usize| tree.nodes[at].split.iter().flat_map(|split| split.test.iter().cloned());
        let passed =
            steps.iter().filter(|[at, next]| *next == at + 1).flat_map(|&[at, _]| test(at));
        let mut proved =
            try_query(head, &passed.collect_vec(), self.example, prover)?.proved.into_iter();
        for [at, next] in steps {
            let found = match next == at + 1 {
                true => PartialProof {
                    proved: proved.by_ref().take(test(at).count()).collect(),
                    failed: None,
                },
                false => try_query(head, &queries[at], self.example, prover)?,
            };
            why.reasons.push(ExplainedTest::new(labels[at].clone(), &found, prover)?);
        }
        let top = if top.is_empty() { top } else { format!(" from {top}") };
        why.summary =
            format!("This is its path{top}, to a leaf with {weight} training example(s).");
        Ok(why)
    }
}
