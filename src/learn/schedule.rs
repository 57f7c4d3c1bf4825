//! The order in which to learn targets that call each other.
//!
//! A target comes after those that it calls. Targets that call each other are first searched in
//! turn for the rules that work already. Then each is learnt while the positives of those after
//! it stand in for their rules, so the last is judged by the real theory.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::cover::BitSet;
use crate::task::Task;
use crate::term::Functor;

/// One pass over the positives of a target.
pub struct TargetPass {
    pub target: Functor,
    pub seeds: BitSet,
    /// Whether a seed that gets no rule waits for a later stage.
    pub is_tentative: bool,
    /// The positives of other targets that count as facts meanwhile.
    pub assumed: BitSet,
}

/// The stages. There are none unless one target calls another, and then seeds keep their order.
pub fn stages(task: &Task) -> Vec<TargetPass> {
    let (targets, positives) = (task.example_predicates(), &task.examples.positives);
    if targets.len() < 2 || !task.settings.rules.updateback {
        return Vec::new();
    }
    let seeds = |of: &[Functor]| {
        let predicates = positives.iter().map(|it| it.term().functor());
        BitSet::from_flags(predicates.map(|it| it.is_some_and(|it| of.contains(&it))))
    };
    let needs: IndexMap<_, _> =
        targets.iter().map(|&it| (it, needed(task, it, &targets))).collect();
    if needs.values().all(|needed| needed.len() == 1) {
        return Vec::new();
    }
    let (mut stages, mut waiting) = (Vec::new(), targets);
    let is_ready = |target: &&Functor, waiting: &IndexSet<Functor>| {
        needs[*target].intersection(waiting).all(|other| needs[other].contains(*target))
    };
    while let Some(next) = waiting.iter().find(|it| is_ready(it, &waiting)) {
        let cycle = needs[next].intersection(&waiting).copied();
        let cycle =
            cycle.sorted_by_key(|it| task.bias.determinations.get_index_of(it)).collect_vec();
        let stage = |at: usize, is_tentative: bool| TargetPass {
            target: cycle[at],
            seeds: seeds(&cycle[at..=at]),
            is_tentative,
            assumed: seeds(if is_tentative { &[] } else { &cycle[at + 1..] }),
        };
        if cycle.len() > 1 {
            // A chain among them gains a link in each pass.
            stages.extend((0..cycle.len().pow(2)).map(|turn| stage(turn % cycle.len(), true)));
        }
        stages.extend((0..cycle.len()).map(|at| stage(at, false)));
        waiting.retain(|it| !cycle.contains(it));
    }
    stages
}

/// A target, and the targets that its rules may call, through any others and the background.
fn needed(task: &Task, target: Functor, targets: &IndexSet<Functor>) -> IndexSet<Functor> {
    let (program, mut needed, mut done) = (task.background.program(), IndexSet::from([target]), 0);
    while let Some(&caller) = needed.get_index(done) {
        done += 1;
        for mode in task.bias.modes_for(caller) {
            let reached = program.reach(mode.pattern.term()).predicates;
            needed.extend(targets.iter().filter(|it| reached.contains(*it)));
        }
    }
    needed
}
