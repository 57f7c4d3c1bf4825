//! Holds the counts of all refinements at once to proving each alone on the machine.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::builtins::consult_text;
use crate::cover::{Clause, ProofResult};
use crate::engine::Limits;
use crate::model::ProofContext;
use crate::task::Task;

const BIAS: &str = "
    :- set(clauselength, 6), set(i, 3), set(newvars, 5), set(constants, 40).
    :- modeh(1, t(+graph, +node)).
    :- modeb(*, edge(+graph, -node, -node)), modeb(*, edge(+graph, +node, -node)).
    :- modeb(*, near(+graph, +node, -node)), modeb(*, weight(+graph, +node, #colour, -weight)).
    :- modeb(1, +weight =< #weight), modeb(1, anything(+node, -node)).
    :- determination(t/2, edge/3), determination(t/2, near/3), determination(t/2, weight/4).
    :- determination(t/2, (=<)/2), determination(t/2, anything/2).
    near(G, A, C) :- edge(G, A, B), edge(G, B, C), A \\== C.
    anything(n0, _).
    anything(n1, n2).
";

/// Tables about one or two objects, of two types, and with lanes for more than one word.
const GRID_BIAS: &str = "
    :- set(clauselength, 6), set(i, 3), set(newvars, 4), set(constants, 40).
    :- modeh(1, t(+graph, +other)).
    :- modeb(*, edge(+graph, -node, -node)), modeb(*, weight(+graph, +node, c0, -weight)).
    :- modeb(*, weight(+graph, -node, #colour, #weight)), modeb(*, tie(#tag, -node, +graph, +node)).
    :- determination(t/2, edge/3), determination(t/2, weight/4), determination(t/2, tie/4).
";

fn random_task(rng: &mut ChaCha8Rng, bias: &str, memory: usize) -> Task {
    let mut text = format!("{bias} :- set(cache_memory, {memory}).\n");
    for graph in 0..14 {
        let nodes = rng.random_range(2..7);
        for (a, b) in (0..nodes * nodes).map(|pair| (pair / nodes, pair % nodes)) {
            if rng.random_bool(0.35) {
                _ = writeln!(text, "edge(g{graph}, n{a}, n{b}).");
            }
            for tag in (0..36).filter(|_| rng.random_bool(0.1)) {
                _ = writeln!(text, "tie({tag}, n{a}, g{graph}, n{b}).");
            }
            if rng.random_bool(0.25) {
                _ = writeln!(
                    text,
                    "weight(g{graph}, n{a}, c{}, {}).",
                    b % 2,
                    rng.random_range(0..15) * 6 + b
                );
            }
        }
        let (class, node) = (["pos", "neg"][graph % 2], rng.random_range(0..nodes));
        _ = writeln!(text, ":- begin_in_{class}.\nt(g{graph}, n{node}).\n:- end_in_{class}.");
    }
    let mut machine = crate::commands::machine();
    consult_text(&mut machine, Path::new("task"), text.as_bytes()).unwrap();
    Task::declared_on(&mut machine)
}

/// The proofs of a clause's body for each example in scope.
fn proofs(task: &Task, scope: &ActiveExamples, clause: &Clause, is_ground: bool) -> Vec<usize> {
    let (mut machine, examples) = (task.background.fork(), task.examples.all());
    let count = |example: usize| {
        machine.scope(|machine| {
            let goals = Clause::put_goals(machine.heap_mut(), &clause.literals);
            let example = machine.heap_mut().put(&examples[example]);
            assert!(machine.unify(goals[0], example));
            // A literal that binds nothing counts once, however many proofs it has.
            let mut bound: Vec<u32> = clause.head().vars().collect();
            let body = clause.body().iter().zip(&goals[1..]).map(|(literal, &goal)| {
                let is_test = is_ground && literal.vars().all(|var| bound.contains(&var));
                bound.extend(literal.vars());
                if is_test {
                    machine.heap_mut().compound(crate::atom!("once"), &[goal])
                } else {
                    goal
                }
            });
            let (body, mut count) = (body.collect::<Vec<_>>(), 0);
            let body = machine.heap_mut().conjunction(&body);
            let each = |_: &mut _| {
                count += 1;
                ControlFlow::Continue(())
            };
            machine.solve(body, Limits::default(), each).unwrap();
            count
        })
    };
    scope.set.members().map(count).collect()
}

/// The score test, from its definition.
fn trend(models: &[usize], positives: usize) -> [f32; 2] {
    let mean = |models: &[usize]| models.iter().sum::<usize>() as f32 / models.len() as f32;
    let middle = (mean(&models[..positives]) + mean(&models[positives..])) / 2.0;
    let logs: Vec<f32> =
        models.iter().map(|&z| 2.0 * (z as f32 - middle) / (z as f32 + middle)).collect();
    let (centre, share) =
        (logs.iter().sum::<f32>() / logs.len() as f32, positives as f32 / logs.len() as f32);
    let squares: f32 = logs.iter().map(|log| (log - centre).powi(2)).sum();
    [logs[..positives].iter().map(|log| log - centre).sum(), share * (1.0 - share) * squares]
}

/// Walks down the refinements at random, and counts those that it checks: unlisted,
/// listed, and from a grid.
struct Walk<'a>(&'a Task, ChaCha8Rng, &'a [AtomicUsize; 3]);

impl ClauseSearch for Walk<'_> {
    const LIMITS: &'static str = "one walk";

    fn search(
        &mut self,
        pool: &mut RefinerPool<'_>,
        scope: &ActiveExamples,
        _: &mut BestClause,
    ) -> ProofResult<Vec<ClauseDraft>> {
        let (Walk(task, rng, checked), vocabulary) = (self, pool.vocabulary());
        let mut draft = ClauseDraft::root(vocabulary);
        loop {
            let mut children = Vec::new();
            pool.refiner().refine(scope, &draft, ExtraStats::Trend, |shape, slots, tally| {
                children.push((draft.with(vocabulary, shape, slots), *tally));
            })?;
            let grid_counter = pool.refiner().grid_counter.as_mut();
            let is_of_grid = grid_counter
                .is_some_and(|it| it.count(vocabulary, scope, &draft, ExtraStats::Trend).is_some());
            for (child, tally) in children.sample(rng, 40) {
                let clause = child.clause(vocabulary, &scope.head);
                let models = proofs(task, scope, &clause, tally.is_listed);
                let classes: [_; 2] = models.split_at(scope.totals[0]).into();
                let covered =
                    classes.map(|models| models.iter().filter(|&&count| count > 0).count());
                assert_eq!([tally.positives, tally.negatives], covered, "{clause:?}");
                let seen = |count: usize| if tally.is_listed { count } else { count.min(1) };
                let models: Vec<usize> = models.iter().copied().map(seen).collect();
                let classes: [_; 2] = models.split_at(scope.totals[0]).into();
                assert_eq!(tally.models, classes.map(|models| models.iter().sum::<usize>() as f32));
                let [slope, variance] = trend(&models, scope.totals[0]);
                assert!(
                    (tally.trend - slope).abs() < 1e-3 && (tally.variance - variance).abs() < 1e-3
                );
                checked[usize::from(tally.is_listed) + usize::from(is_of_grid)]
                    .fetch_add(1, Relaxed);
                assert!(child.goals.len() < 2 || child.key(vocabulary) != draft.key(vocabulary));
            }
            let opens = rng.random_bool(0.6);
            children.shuffle(rng);
            children.sort_by_key(|(child, _)| child.ends_with_new_variables(vocabulary) == opens);
            let Some((next, _)) = children.pop() else { return Ok(Vec::new()) };
            let reversed = ClauseDraft::root(vocabulary).fill(vocabulary, next.goals.iter().rev());
            if reversed.goals.len() == next.goals.len() {
                assert_eq!(reversed.key(vocabulary), next.key(vocabulary));
            }
            draft = next;
        }
    }
}

#[test]
fn tallies_agree_with_proving_each_refinement() {
    let (mut rng, checked) = (ChaCha8Rng::seed_from_u64(1), [0; 3].map(AtomicUsize::new));
    for seed in 0..45 {
        let bias = if seed < 30 { BIAS } else { GRID_BIAS };
        let task = random_task(&mut rng, bias, if seed % 3 == 0 { 0 } else { 100 });
        let walk = |_: &Task| Walk(&task, ChaCha8Rng::seed_from_u64(seed), &checked);
        covering::induce(&task, walk, &mut ProofContext::new(&task), &mut |_| {}).unwrap();
    }
    assert!(checked.iter().all(|count| count.load(Relaxed) > 200), "{checked:?}");
}
