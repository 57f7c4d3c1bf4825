//! The training counts in a model's file, and the checksum that ties them to its header and clauses.

use std::hash::Hasher;

use fnv::FnvHasher;
use indexmap::IndexSet;

use super::SavedModel;
use crate::model::{Dataset, Error, Model, NodeStatistics, Predictor, ProofContext, RuleSet, Tree};
use crate::task::Task;
use crate::term::{Term, View};

/// The counts of a theory or of one tree: a row for each rule or leaf.
///
/// A rule's row is its positives and negatives, and a last row has those of no rule. A leaf's is
/// its weight; then in a lone tree the weight of each class, or each number's squared deviations.
pub type RuleOrLeafCounts = Vec<Vec<f64>>;

/// The counts that a model holds.
pub fn of(model: &Model) -> Vec<RuleOrLeafCounts> {
    let Model::Rules(rules) = model else {
        let row = |leaf| row(model, leaf);
        return model.trees().iter().map(|tree| tree.leaves().map(row).collect()).collect();
    };
    let pairs = rules.covers.iter().chain([&rules.uncovered]);
    vec![pairs.map(|&(positives, negatives)| vec![positives as f64, negatives as f64]).collect()]
}

fn row(model: &Model, leaf: &NodeStatistics) -> Vec<f64> {
    let rest = match model {
        Model::Tree(tree) | Model::List(tree) if tree.classes.is_empty() => &leaf.squares[..],
        Model::Tree(tree) | Model::List(tree) => &leaf.values[..tree.classes.len()],
        _ => &[],
    };
    [&[leaf.weight], rest].concat()
}

/// Gives a model other counts, and says whether they fit it.
pub fn replace(model: &mut Model, counts: &[RuleOrLeafCounts]) -> bool {
    let shape = |all: &[RuleOrLeafCounts]| -> Vec<Vec<usize>> {
        all.iter().map(|rows| rows.iter().map(Vec::len).collect()).collect()
    };
    if shape(counts) != shape(&of(model)) || counts.iter().flatten().flatten().any(|&it| it < 0.0) {
        return false;
    }
    if let Model::Rules(rules) = model {
        rules.covers = counts[0].iter().map(|row| (row[0] as usize, row[1] as usize)).collect();
        rules.uncovered = rules.covers.pop().unwrap_or_default();
    }
    for (tree, rows) in model.trees_mut().iter_mut().zip(counts) {
        let leaves = tree.nodes.iter_mut().filter(|node| node.split.is_none());
        for (leaf, row) in leaves.map(|node| &mut node.summary).zip(rows) {
            leaf.weight = row[0];
            let rest = if tree.classes.is_empty() { &mut leaf.squares } else { &mut leaf.values };
            *rest = row[1..].into();
        }
        tree.sum_up();
    }
    true
}

impl SavedModel {
    /// Counts a task's examples in each rule or leaf, in place of the counts that it has.
    pub fn recount(&mut self, task: Task) -> Result<(), Error> {
        let Predictor { model, task, mut proving, .. } = Predictor::new(self.clone(), task)?;
        let counts = match (&model, model.target()) {
            (Model::Rules(RuleSet { theory, .. }), _) => {
                let training = theory.assess(&task, &task.examples, &mut proving)?;
                of(&Model::Rules(RuleSet::new(theory.clone(), &training)))
            }
            (_, target) => {
                let target = target.expect("only a theory has no target");
                let data = Dataset::new(&task, target, &model.classes())?;
                leaves(&model, &data, &task, &mut proving)?
            }
        };
        replace(&mut self.model, &counts);
        Ok(())
    }
}

fn leaves(
    model: &Model,
    data: &Dataset,
    task: &Task,
    proving: &mut ProofContext,
) -> Result<Vec<RuleOrLeafCounts>, Error> {
    let Some(Tree { target, .. }) = model.trees().first() else { return Ok(Vec::new()) };
    proving.run(&task.background, |prover| {
        let mut reader = data.reader(target, prover, task.settings.cache_bytes());
        let rows = |tree: &Tree| {
            let mut reaching = vec![Vec::new(); tree.nodes.len()];
            let routed = tree.route(&data.all(), &mut reader)?;
            routed.into_iter().for_each(|(example, leaf)| reaching[leaf].push(example));
            let leaves = tree.nodes.iter().zip(reaching).filter(|(node, _)| node.split.is_none());
            Ok(leaves
                .map(|(_, it)| row(model, &NodeStatistics::of(&it, &data.labels, |_| 1.0)))
                .collect())
        };
        model.trees().iter().map(rows).collect()
    })
}

/// The options of a header that a checksum covers: all but where and how its task is stored.
pub fn checked<'a>(options: impl IntoIterator<Item = Term<'a>>) -> impl Iterator<Item = Term<'a>> {
    options.into_iter().filter(|it| !matches!(it.name_and_arity().0, "task" | "encoding"))
}

/// FNV-1a of some terms, on which neither layout nor the names of variables have any effect.
pub fn checksum<'a>(terms: impl IntoIterator<Item = Term<'a>>) -> String {
    let mut hasher = FnvHasher::default();
    for term in terms {
        let mut vars = IndexSet::new();
        for part in term.subterms() {
            let mut feed = |kind: u8, number: u64, text: &str| {
                hasher.write(&[kind]);
                hasher.write(&number.to_le_bytes());
                hasher.write(text.as_bytes());
            };
            match part.view() {
                View::Var(var) => feed(b'v', vars.insert_full(var).0 as u64, ""),
                View::Int(int) => feed(b'i', int as u64, ""),
                View::Big(big) => feed(b'b', 0, &big.get().to_string()),
                View::Float(float) => feed(b'f', float.to_bits(), ""),
                View::String(text) => feed(b's', 0, text),
                View::Atom(name) => feed(b'a', 0, name.as_str()),
                View::Compound(it) => feed(b'a', it.arity() as u64, it.name().as_str()),
            }
        }
    }
    format!("{:016x}", hasher.finish())
}
