//! A chosen list as a model: a theory for two signs, and otherwise a tree of one branch.

use std::sync::Arc;

use super::list::{DecisionList, RuleListGap, WeightedClasses, decided};
use super::pool::RulePool;
use crate::cover::{BitSet, Clause};
use crate::learn::Learnt;
use crate::model::{Model, NodeStatistics, Rule, Theory, Tree, TreeNode, TreeSplit};

/// The rules as clauses, those that cover most first.
pub fn theory(pool: &RulePool<'_>, mut list: DecisionList) -> Theory {
    let (train, target) = (pool.train, pool.train.target);
    list.sort_by_key(|&(rule, _)| std::cmp::Reverse(pool.cover(rule).count()));
    let rule = |((rule, _), number): ((usize, usize), usize)| {
        let body = train.goals(&pool.rules[rule].tests, &mut (target.head.args.len() as u32));
        let literals =
            [target.head.clone()].into_iter().chain(body.into_iter().map(Arc::unwrap_or_clone));
        Rule { number, clause: Clause { literals: literals.collect() }.renumbered() }
    };
    Theory { rules: list.into_iter().zip(1..).map(rule).collect() }
}

/// The rules as a tree in which every yes branch is a leaf.
pub fn chain(pool: &RulePool<'_>, classes: &WeightedClasses<'_>, list: &DecisionList) -> Learnt {
    let (train, decided) = (pool.train, decided(pool, list));
    let (target, loss) = (train.target, train.loss);
    let summary = |sets: &[BitSet], class: usize| {
        let examples: Vec<u32> = sets.iter().flat_map(|it| it.list()).collect();
        NodeStatistics { class, ..NodeStatistics::of(&examples, loss.labels, |_| 1.0) }
    };
    let (default, mut nodes, mut trained) =
        (RuleListGap::new(pool, classes, list, 0).default, vec![], vec![]);
    for (at, examples) in decided.iter().enumerate() {
        if let Some(&(rule, _)) = list.get(at) {
            let test = train.goals(&pool.rules[rule].tests, &mut (target.head.args.len() as u32));
            let split = TreeSplit { test, branches: [nodes.len() + 1, nodes.len() + 2] };
            nodes.push(TreeNode { summary: summary(&decided[at..], default), split: Some(split) });
        }
        trained.extend(examples.members().map(|example| (example as u32, nodes.len())));
        let class = list.get(at).map_or(default, |rule| rule.1);
        nodes.push(TreeNode { summary: summary(&decided[at..=at], class), split: None });
    }
    trained.sort_unstable();
    let tree = Tree { target: target.rootless(), classes: loss.labels.classes().to_vec(), nodes };
    let training = tree.score(&trained, loss.labels);
    Learnt::new(Model::List(tree), training)
}
