//! What the settings and declarations do to a bottom clause between saturation and search.

mod negatives;
mod split;
mod useless;

use std::sync::Arc;

use foldhash::HashSet;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::bottom::BottomClause;
use super::worker::SearchWorker;
use crate::cover::{Arg, Literal, ProofError, ProofResult};
use crate::learn::{Event, InOutVars, RuleProblem, Seed, hooks};
use crate::task::PlaceRole;

/// A bottom clause that is ready to be searched.
pub struct TrimmedBottom {
    pub bottom: Arc<BottomClause>,
    /// For each literal, how many more it takes to reach an output of the head. Empty if unknown.
    pub distances: Vec<usize>,
}

/// A literal of the bottom clause.
#[derive(Clone)]
struct BottomLiteral {
    literal: Literal,
    roles: InOutVars,
    /// Its place in scan order, if the bottom clause gave one.
    rank: Option<usize>,
    distance: usize,
}

/// Whether a bottom clause is searched just as saturation made it.
pub fn is_untrimmed(problem: &RuleProblem<'_>) -> bool {
    let settings = problem.settings;
    !(splits_bottom(problem)
        || settings.rules.check_redundant
        || settings.rules.check_useless
            && problem.heads.iter().any(|mode| mode.has(PlaceRole::Output))
        || settings.rules.permute_bottom
        || settings.rules.nreduce_bottom)
        && problem.bias.traits.commutative.is_empty()
}

/// Progol splits variables as it refines, and Aleph beforehand.
fn splits_bottom(problem: &RuleProblem<'_>) -> bool {
    problem.settings.rules.splitvars && !problem.settings.rules.progol
}

/// Saturates a seed and runs the passes that the task asks for. `None` if no mode matches it.
pub fn bottom(
    SearchWorker { problem, coverer, hooks, bottoms }: &mut SearchWorker<'_>,
    seed: Seed<'_>,
    random: &mut ChaCha8Rng,
    tell: &mut dyn FnMut(Event<'_>),
) -> ProofResult<Option<TrimmedBottom>> {
    hooks.show_seed(coverer.prover(), seed.atom, None);
    let Some(bottom) = bottoms.saturate(problem, coverer, seed)? else { return Ok(None) };
    hooks.show_seed(coverer.prover(), seed.atom, Some(&bottom.clause));
    if bottom.repeats > 0 {
        let made = bottom.repeats + bottom.clause.literals.len();
        tell(Event::Note("repeated literals", Some(&format_args!("{}/{made}", bottom.repeats))));
    }
    if is_untrimmed(problem) {
        return Ok(Some(TrimmedBottom { bottom, distances: Vec::new() }));
    }
    let (settings, mut vars, had_repeats) = (problem.settings, bottom.vars(), bottom.repeats > 0);
    let mut entries = entries(Arc::unwrap_or_clone(bottom));
    if splits_bottom(problem) {
        entries = split::split(entries, &mut vars, seed)?;
    }
    let mut remove = |name: &str, entries: &mut Vec<BottomLiteral>, kept: Vec<bool>| {
        let (before, mut kept) = (entries.len(), kept.into_iter().skip(1));
        let body: Vec<BottomLiteral> =
            entries.drain(1..).filter(|_| kept.next() == Some(true)).collect();
        entries.extend(body);
        tell(Event::Note(name, Some(&format_args!("{}/{before}", before - entries.len()))));
    };
    if !problem.bias.traits.commutative.is_empty() {
        let kept = first_of_each_order(problem, &entries, had_repeats);
        remove("commutative literals", &mut entries, kept);
    }
    if settings.rules.check_redundant {
        let is_kept = |entry: &BottomLiteral| {
            Ok::<_, Box<ProofError>>(!hooks::is_redundant(
                coverer.prover(),
                &[&entry.literal],
                true,
            )?)
        };
        let kept = entries.iter().map(is_kept).collect::<Result<_, _>>()?;
        remove("redundant literals", &mut entries, kept);
    }
    let measures = settings.rules.check_useless && !entries[0].roles.inputs.is_empty();
    if measures {
        let kept = useless::measure(&mut entries, vars);
        remove("useless literals", &mut entries, kept);
    }
    if settings.rules.permute_bottom {
        entries = shuffled(entries, vars, random);
    }
    if settings.rules.nreduce_bottom {
        let kept = negatives::needed(problem, coverer, &entries, vars)?;
        remove("negative-based removal", &mut entries, kept);
    }
    let trimmed = finish(entries, vars, measures);
    hooks.show_seed(coverer.prover(), seed.atom, Some(&trimmed.bottom.clause));
    Ok(Some(trimmed))
}

fn entries(BottomClause { clause, roles, scan, .. }: BottomClause) -> Vec<BottomLiteral> {
    let entry = |(literal, roles)| BottomLiteral { literal, roles, rank: None, distance: 0 };
    let mut entries: Vec<BottomLiteral> =
        clause.literals.into_iter().zip(roles).map(entry).collect();
    scan.into_iter().zip(0..).for_each(|(at, rank)| entries[at as usize].rank = Some(rank));
    entries
}

fn finish(entries: Vec<BottomLiteral>, vars: usize, measured: bool) -> TrimmedBottom {
    let distances = entries.iter().filter(|_| measured).map(|entry| entry.distance).collect();
    let scan = scan_order(&entries).into_iter().map(|at| at as u32).collect();
    let literals = entries.into_iter().map(|entry| (entry.literal, entry.roles));
    TrimmedBottom { bottom: Arc::new(BottomClause::new(literals, scan, vars)), distances }
}

fn scan_order(entries: &[BottomLiteral]) -> Vec<usize> {
    let mut order: Vec<usize> =
        (0..entries.len()).filter(|&at| entries[at].rank.is_some()).collect();
    order.sort_by_key(|&at| entries[at].rank);
    order
}

/// Marks the literals to keep: of those that differ only in the order of their inputs, one.
///
/// Aleph scans backwards if it has removed repeats, which decides the one.
fn first_of_each_order(
    problem: &RuleProblem<'_>,
    entries: &[BottomLiteral],
    backwards: bool,
) -> Vec<bool> {
    let (mut kept, mut seen) = (vec![true; entries.len()], HashSet::default());
    let mut order = scan_order(entries);
    if backwards {
        order.reverse();
    }
    for at in order {
        let BottomLiteral { literal, roles, .. } = &entries[at];
        if problem.bias.traits.commutative.contains(&literal.template.predicate) {
            let mut inputs = roles.inputs.clone();
            inputs.sort();
            let is_input = |arg: &Arg| arg.var().is_some_and(|var| inputs.contains(&var));
            let others: SmallVec<[_; 4]> =
                literal.args.iter().map(|arg| (!is_input(arg)).then_some(*arg)).collect();
            kept[at] = seen.insert((literal.template, others, inputs));
        }
    }
    kept
}

/// The literals in a random order in which each comes after some source of each of its inputs.
fn shuffled(
    entries: Vec<BottomLiteral>,
    vars: usize,
    random: &mut ChaCha8Rng,
) -> Vec<BottomLiteral> {
    let (mut takers, mut missing) = (vec![Vec::new(); vars], vec![0; entries.len()]);
    for (at, entry) in entries.iter().enumerate().skip(1) {
        entry.roles.inputs.iter().for_each(|&var| takers[var as usize].push(at));
        missing[at] = entry.roles.inputs.len();
    }
    let mut ready: Vec<usize> = (1..entries.len()).filter(|&at| missing[at] == 0).collect();
    let (mut order, mut next) = (Vec::new(), Some(0));
    while let Some(at) = next {
        let mut entry = entries[at].clone();
        for &var in &entry.roles.outputs {
            for taker in std::mem::take(&mut takers[var as usize]) {
                missing[taker] -= 1;
                ready.extend((missing[taker] == 0).then_some(taker));
            }
        }
        entry.rank = entry.rank.and(Some(order.len()));
        order.push(entry);
        next = (!ready.is_empty()).then(|| ready.swap_remove(random.random_range(0..ready.len())));
    }
    order
}
