//! Rules for a task with classes, as one list in which the first rule that holds decides.
//!
//! A theory for each class against the rest fills a pool of rules, which are put in `order`. A class
//! may be simple only once others are out of the way, so the examples of the broad rules are then
//! set aside, and the pool is filled again for as long as that gives a better list.
//! A list is a tree in which every yes branch is a leaf, and is printed and run as one.

mod modes;
mod order;

use std::sync::Arc;

use itertools::Itertools;

use super::deadline::work_budget;
use super::{Learnt, score_in_time, tree};
use crate::cover::node::{Goals, NodeBindings};
use crate::cover::{BitSet, Bits};
use crate::model::{
    Dataset, Error, Labels, Model, NodeStatistics, ProofContext, Tree, TreeNode, TreeSplit,
};
use crate::task::language::Target;
use crate::task::{Examples, Task};
use modes::TranslatedRmodes;
use order::DecisionList;

/// All the rounds together learn from at most this many times the examples of the first.
const MOST_WORK: usize = 5;

/// A rule for one class.
struct ClassRule {
    class: usize,
    body: Goals,
    /// The examples that it holds of, among all.
    cover: Vec<u32>,
}

/// Learns a theory or, if the examples have classes, a list. `learn` gives the theory for two signs.
pub fn rules_for(
    task: &Task,
    proving: &mut ProofContext,
    mut learn: impl FnMut(&Task, &mut ProofContext) -> Result<Learnt, Error>,
) -> Result<Learnt, Error> {
    if !task.is_labelled() {
        return learn(task, proving);
    }
    let language = task.language().map_err(Error::Task)?;
    let data = tree::dataset(task)?;
    let Labels::Classes { names, of } = &data.labels else {
        return Err(Error::Task(
            "rules predict classes; for regression use the learner tree".into(),
        ));
    };
    let modes = proving.run(&task.background, |_| TranslatedRmodes::new(task, &language, &data))?;
    let (mut pool, mut nodes, mut exhausted) = (Vec::new(), 0, None);
    // Most lists take about two rounds.
    let search_work = (work_budget(task) / 1_000_000).div_ceil(2 * names.len() as u64) as usize;
    // Adds the rules for a class, and says whether an interrupt cut them short.
    let mut add_rules =
        |pool: &mut Vec<ClassRule>, class: usize, left: &Bits| -> Result<bool, Error> {
            let signed = |is_positive: bool| {
                let examples = left.members().filter(|&it| (of[it] == class) == is_positive);
                Arc::new(examples.map(|it| data.keys[it].clone()).collect())
            };
            let mut examples = Examples::default();
            (examples.positives, examples.negatives) = (signed(true), signed(false));
            let mut of_class = modes.task(task, examples);
            of_class.settings.search_work = Some(search_work);
            let learnt = learn(&of_class, proving)?;
            nodes += learnt.nodes;
            exhausted = exhausted.max(learnt.exhausted);
            // A rule with no body only repeats one example.
            let found = learnt.rules().into_iter().flat_map(|it| &it.theory.rules);
            let found = found.filter(|rule| !rule.clause.body().is_empty());
            let covered = |task: &Task| {
                proving.run(&task.background, |prover| {
                    let mut reader =
                        data.reader(&language.target, prover, task.settings.cache_bytes());
                    let all = NodeBindings::new(&reader, data.all());
                    let covering = found.clone().map(|rule| modes.body(&rule.clause)).map(|body| {
                        let cover = all.extend(&body, &mut reader)?.examples().to_vec();
                        Ok(ClassRule { class, body, cover })
                    });
                    covering.collect::<Result<Vec<ClassRule>, _>>()
                })
            };
            let mut is_interrupted = learnt.interrupted;
            pool.extend(score_in_time(task, &mut is_interrupted, covered)?.into_iter().flatten());
            Ok(is_interrupted)
        };
    let (mut left, mut interrupted) = (BitSet::range(0..of.len()), false);
    // The cost of the best list, and how much of the pool it was made from.
    let (mut least, mut used, mut work) = (usize::MAX, 0, 0);
    let most_work = MOST_WORK * of.len() * of.iter().unique().count();
    while !interrupted {
        let classes = left.members().map(|it| of[it]).unique().sorted().collect_vec();
        work += classes.len() * left.count();
        if classes.len() < 2 || work > most_work {
            break;
        }
        for &class in &classes {
            interrupted = match add_rules(&mut pool, class, &left) {
                Err(Error::Interrupted) => true,
                added => added?,
            };
            if interrupted {
                task.background.interrupt().clear();
                break;
            }
        }
        let cost = DecisionList::best(&pool, of).cost();
        if cost >= least {
            break;
        }
        let is_smaller = set_aside(&pool[used..], of, &mut left);
        (least, used) = (cost, pool.len());
        if !is_smaller {
            break;
        }
    }
    let list = DecisionList::best(&pool[..used], of);
    let target = Arc::new(Target { root: Vec::new(), ..Target::clone(&language.target) });
    let mut tree = Tree { target, classes: names.clone(), nodes: chain(list.rules()) };
    let leaf = |at| list.decider(at).map_or(tree.nodes.len() - 1, |place| 2 * place + 1);
    let trained = (0..of.len()).map(|at| (at as u32, leaf(at))).collect_vec();
    summarise(&mut tree, &trained, &data);
    let training = tree.score(&trained, &data.labels);
    let exhausted = exhausted.filter(|_| !interrupted);
    Ok(Learnt { nodes, interrupted, exhausted, ..Learnt::new(Model::List(tree), training) })
}

/// Takes away the examples of each rule that gains half of its class, or a quarter as much as the
/// best rule does. Smaller rules may be accidents. Says whether there was such a rule.
fn set_aside(rules: &[ClassRule], labels: &[usize], left: &mut Bits) -> bool {
    let sizes = left.members().counts_by(|it| labels[it]);
    let gain = |rule: &ClassRule| {
        let cover = rule.cover.iter().map(|&it| it as usize).filter(|&it| left.contains(it));
        let gain: isize = cover.map(|it| if labels[it] == rule.class { 1 } else { -1 }).sum();
        gain.max(0) as usize
    };
    let gains = rules.iter().map(gain).collect_vec();
    let best = gains.iter().copied().max().unwrap_or(0);
    for (rule, gain) in rules.iter().zip(gains) {
        if 4 * gain >= best || 2 * gain >= sizes[&rule.class] {
            rule.cover.iter().for_each(|&it| left.remove(it as usize));
        }
    }
    best > 0
}

/// The task with modes in place of its rmodes, and every example's key as a positive.
pub fn as_modes(task: &Task) -> Result<Task, Error> {
    let (language, data) = (task.language().map_err(Error::Task)?, tree::dataset(task)?);
    let modes = ProofContext::new(task)
        .run(&task.background, |_| TranslatedRmodes::new(task, &language, &data))?;
    let mut examples = Examples::default();
    examples.positives = Arc::new(data.keys.to_vec());
    Ok(modes.task(task, examples))
}

fn chain<'a>(rules: impl Iterator<Item = &'a ClassRule>) -> Vec<TreeNode> {
    let leaf = |class| TreeNode {
        summary: NodeStatistics { class, ..NodeStatistics::default() },
        split: None,
    };
    let link = |(at, rule): (usize, &ClassRule)| {
        let split = TreeSplit { test: rule.body.clone(), branches: [2 * at + 1, 2 * at + 2] };
        [TreeNode { split: Some(split), ..leaf(0) }, leaf(rule.class)]
    };
    rules.enumerate().flat_map(link).chain([leaf(0)]).collect()
}

/// Counts the examples at each node. The default is the commonest class of those that reach it.
fn summarise(tree: &mut Tree, routed: &[(u32, usize)], data: &Dataset) {
    let (last, overall) =
        (tree.nodes.len() - 1, NodeStatistics::of(&data.all(), &data.labels, |_| 1.0));
    for (at, node) in tree.nodes.iter_mut().enumerate() {
        let reaches = |leaf: usize| if node.split.is_some() { leaf > at } else { leaf == at };
        let examples: Vec<u32> = routed.iter().filter(|it| reaches(it.1)).map(|it| it.0).collect();
        let summary = NodeStatistics::of(&examples, &data.labels, |_| 1.0);
        let class = match at == last {
            true if examples.is_empty() => overall.class,
            true => summary.class,
            false => node.summary.class,
        };
        node.summary = NodeStatistics { class, ..summary };
    }
}
