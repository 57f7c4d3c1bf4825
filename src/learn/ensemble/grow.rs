//! Grows one member of an ensemble, always at the leaf that gains most.

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;

use super::Outcome;
use super::gain::{Criterion, Pulls, Site};
use super::stock::{Choice, Path, Stock};
use crate::cover::{Clause, bits};
use crate::learn::tree::ROOM_FOR_A_TEST;
use crate::task::settings::Share;

/// The limits on a tree.
#[derive(Clone, Copy)]
pub struct Shape {
    pub leaves: usize,
    pub depth: usize,
    pub criterion: Criterion,
    /// The tests that a node draws.
    pub share: Share,
}

/// A node of a tree. Its branches come after it.
#[derive(Clone, Default)]
pub struct Twig {
    /// Its test, and its branches for yes and no.
    pub fork: Option<(Choice, [usize; 2])>,
    /// What a leaf adds to each score.
    pub values: Vec<f64>,
    /// The examples that a leaf was learnt from.
    pub examples: usize,
}

/// A leaf that may yet be split.
struct Bud {
    twig: usize,
    depth: usize,
    /// The sampled examples that reach it.
    reach: Vec<u64>,
    path: Path,
}

/// Grows a tree. `values` gives those of a leaf, from its sampled examples.
pub fn grow(
    stock: &mut Stock<'_>,
    (pulls, shape): (&Pulls, Shape),
    random: &mut ChaCha8Rng,
    values: impl Fn(&[u32]) -> Vec<f64>,
) -> Outcome<Vec<Twig>> {
    stock.catalogue.check_interrupt()?;
    let (reach, path) = (pulls.sample.clone(), Path::default());
    let mut fresh = vec![(Bud { twig: 0, depth: 0, reach, path }, None::<Choice>)];
    let (mut twigs, mut buds) = (vec![Twig::default()], Vec::<(Bud, Choice)>::new());
    let mut leaves = Vec::new();
    loop {
        let is_full = twigs.len().div_ceil(2) >= shape.leaves;
        for (mut bud, held) in fresh.drain(..) {
            let is_open = !is_full && bud.depth < shape.depth;
            let Some(site) =
                is_open.then(|| Site::new(pulls, &bud.reach, shape.criterion)).flatten()
            else {
                leaves.push(bud);
                continue;
            };
            if let Some(Choice { test, is_convincing, .. }) = held {
                bud.path = stock.follow(&bud.path, &test, is_convincing)?;
            }
            let best = stock.best((&site, &bud.path), 1, Some((shape.share, random)))?.pop();
            match best.filter(|choice| has_room(stock, &bud.path, choice)) {
                Some(choice) => buds.push((bud, choice)),
                None => leaves.push(bud),
            }
        }
        let best = buds.iter().position_max_by(|a, b| a.1.gain.total_cmp(&b.1.gain));
        let Some(best) = best.filter(|_| !is_full) else { break };
        let (Bud { twig, depth, mut reach, path }, choice) = buds.swap_remove(best);
        let (mut passed, yes, depth) = (reach.clone(), twigs.len(), depth + 1);
        bits::intersect(&mut passed, &choice.test.cover);
        bits::subtract(&mut reach, &passed);
        twigs[twig].fork = Some((choice.clone(), [yes, yes + 1]));
        twigs.resize(yes + 2, Twig::default());
        fresh.push((Bud { twig: yes, depth, reach: passed, path: path.clone() }, Some(choice)));
        fresh.push((Bud { twig: yes + 1, depth, reach, path }, None));
    }
    for Bud { twig, reach, .. } in leaves.into_iter().chain(buds.into_iter().map(|it| it.0)) {
        let examples = bits::list(&reach);
        twigs[twig] = Twig { fork: None, values: values(&examples), examples: examples.len() };
    }
    Ok(twigs)
}

/// Whether the clause of the yes branch would be short enough to prove.
fn has_room(stock: &Stock<'_>, path: &Path, choice: &Choice) -> bool {
    let root = stock.catalogue.language().target.root.len();
    let tests = path.tests.iter().chain([&choice.test]);
    let literals: usize = tests.map(|test| root + test.conjunction.goals().count()).sum();
    literals <= Clause::MOST_LITERALS - ROOM_FOR_A_TEST
}

/// Adds to the scores of some examples the values of the leaves that they reach.
pub fn add_scores(twigs: &[Twig], examples: &[u64], scores: &mut [f64]) {
    let mut waiting = vec![(0, examples.to_vec())];
    while let Some((at, mut reach)) = waiting.pop() {
        let Twig { fork, values, .. } = &twigs[at];
        if let Some((choice, [yes, no])) = fork {
            let mut passed = reach.clone();
            bits::intersect(&mut passed, &choice.test.cover);
            bits::subtract(&mut reach, &passed);
            waiting.extend([(*yes, passed), (*no, reach)]);
            continue;
        }
        for example in bits::members(&reach) {
            let scores = scores[example * values.len()..].iter_mut();
            scores.zip(values).for_each(|(score, value)| *score += value);
        }
    }
}

/// The tests of a tree.
pub fn choices(twigs: &[Twig]) -> impl Iterator<Item = &Choice> {
    twigs.iter().filter_map(|twig| Some(&twig.fork.as_ref()?.0))
}
