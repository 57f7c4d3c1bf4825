//! Rules for a task with classes: a theory for each class against the rest.
//!
//! The rules of all classes then make one list, the surest first, which ends with a default.
//! A list is a tree in which every yes branch is a leaf, and is printed and run as one.

mod modes;

use std::sync::Arc;
use std::time::Instant;

use super::rules;
use super::tree::{self, Learnt};
use crate::cover::node::Goals;
use crate::model::{Dataset, Error, Labels, Node, Proving, Split, Summary, Tree};
use crate::task::language::Target;
use crate::task::{Examples, Task};
use modes::Modes;

/// A rule for one class.
struct Rule {
    class: usize,
    body: Goals,
    /// The Laplace estimate of its accuracy.
    sureness: f64,
}

/// Learns a list of rules. `learn` gives the theory for a task with two signs.
pub fn induce(
    task: &Task,
    proving: &mut Proving,
    mut learn: impl FnMut(&Task, &mut Proving) -> Result<rules::Learnt, Error>,
) -> Result<Learnt, Error> {
    let (started, language) = (Instant::now(), task.language().map_err(Error::Task)?);
    let data = tree::dataset(task)?;
    let Labels::Classes { names, of } = &data.labels else {
        return Err(Error::Task(
            "rules predict classes; for regression use the learner tree".into(),
        ));
    };
    let modes = proving.run(&task.background, |_| Modes::new(task, &language, &data))?;
    let (mut rules, mut nodes, mut interrupted) = (Vec::new(), 0, false);
    for class in (0..names.len()).filter(|class| of.contains(class)) {
        let signed = |is_positive: bool| {
            let keys = data.keys.iter().zip(of).filter(|&(_, &it)| (it == class) == is_positive);
            Arc::new(keys.map(|(key, _)| key.clone()).collect())
        };
        let mut examples = Examples::default();
        (examples.positives, examples.negatives) = (signed(true), signed(false));
        let learnt = learn(&modes.task(task, examples), proving)?;
        // A rule with no body only repeats one example.
        let found = learnt.theory.rules.iter().zip(&learnt.training.covers);
        rules.extend(found.filter(|(rule, _)| !rule.clause.body().is_empty()).map(
            |(rule, &(p, n))| {
                let sureness = (p + 1) as f64 / (p + n + 2) as f64;
                Rule { class, body: modes.body(&rule.clause), sureness }
            },
        ));
        (nodes, interrupted) = (nodes + learnt.nodes, learnt.interrupted);
        if interrupted {
            break;
        }
    }
    rules.sort_by(|a, b| b.sureness.total_cmp(&a.sureness));
    let target = Arc::new(Target { root: Vec::new(), ..Target::clone(&language.target) });
    let mut tree = Tree { target, classes: names.clone(), nodes: chain(&rules) };
    let trained = proving.run(&task.background, |prover| {
        let memory = task.settings.cache_bytes();
        tree.route(&data.all(), &mut data.reader(&language.target, prover, memory))
    })?;
    summarise(&mut tree, &trained, &data);
    let (training, time) = (tree.score(&trained, &data.labels), started.elapsed());
    Ok(Learnt { tree, training, trained, held_out: Vec::new(), nodes, interrupted, time })
}

/// The task with modes in place of its rmodes, and every example's key as a positive.
pub fn as_modes(task: &Task) -> Result<Task, Error> {
    let (language, data) = (task.language().map_err(Error::Task)?, tree::dataset(task)?);
    let modes = Proving::new(task).run(&task.background, |_| Modes::new(task, &language, &data))?;
    let mut examples = Examples::default();
    examples.positives = Arc::new(data.keys.to_vec());
    Ok(modes.task(task, examples))
}

fn chain(rules: &[Rule]) -> Vec<Node> {
    let leaf = |class| Node { summary: Summary { class, ..Summary::default() }, split: None };
    let link = |(at, rule): (usize, &Rule)| {
        let split = Split { test: rule.body.clone(), branches: [2 * at + 1, 2 * at + 2] };
        [Node { split: Some(split), ..leaf(0) }, leaf(rule.class)]
    };
    rules.iter().enumerate().flat_map(link).chain([leaf(0)]).collect()
}

/// Counts the examples at each node. The default is the commonest class of those that reach it.
fn summarise(tree: &mut Tree, routed: &[(u32, usize)], data: &Dataset) {
    let (last, overall) = (tree.nodes.len() - 1, Summary::of(&data.all(), &data.labels, |_| 1.0));
    for (at, node) in tree.nodes.iter_mut().enumerate() {
        let reaches = |leaf: usize| if node.split.is_some() { leaf > at } else { leaf == at };
        let examples: Vec<u32> = routed.iter().filter(|it| reaches(it.1)).map(|it| it.0).collect();
        let summary = Summary::of(&examples, &data.labels, |_| 1.0);
        let class = match at == last {
            true if examples.is_empty() => overall.class,
            true => summary.class,
            false => node.summary.class,
        };
        node.summary = Summary { class, ..summary };
    }
}
