//! The examples that each rule of a model covers, and what their labels are like.

use itertools::Itertools;

use super::router::EnsembleRouter;
use super::{Dataset, EnsembleKind, Error, Model, NodeStatistics, ProofContext, RuleSet};
use crate::task::Task;

/// Some examples, as a model's rules sort them.
pub struct RuleCovers {
    /// All of them. An ensemble's own counts have no labels, and so no values.
    pub all: NodeStatistics,
    /// Those of each leaf, of each weighted rule, or of each rule of a theory and then of none.
    pub each: Vec<NodeStatistics>,
}

fn signed((positives, negatives): (usize, usize)) -> NodeStatistics {
    let values = vec![positives as f64, negatives as f64];
    NodeStatistics { weight: values[0] + values[1], values, ..NodeStatistics::default() }
}

impl RuleCovers {
    fn of_theory(rules: &RuleSet, all: (usize, usize)) -> RuleCovers {
        let each = rules.covers.iter().chain([&rules.uncovered]);
        RuleCovers { all: signed(all), each: each.copied().map(signed).collect() }
    }
}

impl Model {
    /// Its training examples, as far as it has counted them.
    pub fn training_covers(&self) -> RuleCovers {
        let unlabelled =
            |it: &NodeStatistics| NodeStatistics { weight: it.weight, ..NodeStatistics::default() };
        match self {
            Model::Rules(rules) => RuleCovers::of_theory(rules, (0, 0)),
            Model::Tree(tree) | Model::List(tree) => RuleCovers {
                all: tree.nodes[0].summary.clone(),
                each: tree.leaves().cloned().collect(),
            },
            Model::Ensemble(ensemble) => {
                let each = ensemble.members.iter().filter_map(|it| it.leaves().next());
                RuleCovers { all: NodeStatistics::default(), each: each.map(unlabelled).collect() }
            }
        }
    }

    /// A task's examples. The trees of a forest or of boosting are not counted.
    pub fn covers(&self, task: &Task, proving: &mut ProofContext) -> Result<RuleCovers, Error> {
        let task = &Task { background: self.background(task), ..task.fork() };
        let (target, trees) = match self {
            Model::Rules(RuleSet { theory, .. }) => {
                let counted =
                    RuleSet::new(theory.clone(), &theory.assess(task, &task.examples, proving)?);
                let all = (task.examples.positives.len(), task.examples.negatives.len());
                return Ok(RuleCovers::of_theory(&counted, all));
            }
            Model::Ensemble(it) if it.family != EnsembleKind::Weighted => (&it.target, &[][..]),
            Model::Ensemble(it) => (&it.target, self.trees()),
            Model::Tree(tree) | Model::List(tree) => (&tree.target, self.trees()),
        };
        let data = Dataset::new(task, target, &self.classes())?;
        let statistics = |examples: &[u32]| NodeStatistics::of(examples, &data.labels, |_| 1.0);
        let members = trees.iter().map(|tree| (tree, tree.queries())).collect_vec();
        let store = trees.first().and_then(|_| self.column_store(task));
        let counted = if matches!(self, Model::Ensemble(_)) { 1 } else { usize::MAX };
        let each = proving.run(&task.background, |prover| {
            let reader = &mut data.reader(target, prover, task.settings.cache_bytes());
            let (mut router, mut each) = (EnsembleRouter::new(reader, data.keys.len()), Vec::new());
            router.decide_on_index(store.as_ref(), members.iter().flat_map(|it| &it.1), &[]);
            for member in &members {
                let mut reaching = vec![Vec::new(); member.0.nodes.len()];
                router.route(member, |leaf, it| {
                    reaching[leaf].extend(it.members().map(|at| at as u32))
                })?;
                let leaves = member.0.nodes.iter().zip(reaching).filter(|it| it.0.split.is_none());
                each.extend(leaves.take(counted).map(|it| statistics(&it.1)));
            }
            Ok(each)
        })?;
        Ok(RuleCovers { all: statistics(&data.all()), each })
    }
}
