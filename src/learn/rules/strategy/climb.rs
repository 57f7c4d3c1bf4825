//! Randomised local search, over clauses or over theories: GSAT, Walksat (Selman, Kautz and Cohen
//! 1994), Metropolis, and rapid restarts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use foldhash::HashSet;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::cover::ProofResult;
use crate::learn::rules::open_list::rank;
use crate::learn::{ClauseScore, Event};
use crate::task::Settings;
use crate::task::settings::{RlsType, Search};

/// How good a point is.
#[derive(Clone, Copy)]
pub struct PointScore {
    pub score: f64,
    /// Whether it, or some specialisation of it, could beat the best so far.
    pub is_promising: bool,
}

/// What is searched. It keeps the best point that it is asked to evaluate.
pub trait LocalSearchSpace {
    type Point: Clone + Eq + Hash;

    fn start(&mut self, random: &mut ChaCha8Rng) -> ProofResult<Option<Self::Point>>;
    fn neighbours(
        &mut self,
        point: &Self::Point,
        random: &mut ChaCha8Rng,
    ) -> ProofResult<Vec<Self::Point>>;
    /// A point that cannot rise above `floor` may be given any score that is not above it.
    fn evaluate(&mut self, point: &Self::Point, floor: f64) -> ProofResult<PointScore>;
    /// Whether a point has been found that is good enough for rapid restarts to stop at.
    fn is_satisfied(&self) -> bool;
    fn is_over(&mut self) -> ProofResult<bool>;
    fn tell(&mut self, event: Event<'_>);
}

/// One start, and the moves from it.
struct LocalSearchRun<'a, L: LocalSearchSpace> {
    space: &'a mut L,
    settings: &'a Settings,
    random: &'a mut ChaCha8Rng,
    visited: HashSet<L::Point>,
    evaluated: usize,
}

/// Searches from each of `tries` random starts, and evaluates at most `nodes` points from each.
pub fn climb(
    space: &mut impl LocalSearchSpace,
    settings: &Settings,
    random: &mut ChaCha8Rng,
) -> ProofResult<()> {
    let kind = if settings.rules.search == Search::MarkovChain {
        RlsType::Anneal
    } else {
        settings.rules.rls_type
    };
    for number in 1..=settings.rules.tries {
        if space.is_over()? || kind == RlsType::Rrr && space.is_satisfied() {
            break;
        }
        space.tell(Event::Note("restart", Some(&number)));
        let Some(start) = space.start(random)? else { break };
        let score = space.evaluate(&start, f64::NEG_INFINITY)?.score;
        let mut attempt =
            LocalSearchRun { space, settings, random, visited: HashSet::default(), evaluated: 1 };
        match kind {
            _ if settings.rules.moves == 0 => {}
            RlsType::Gsat => attempt.hill_climb(start, 0.0)?,
            RlsType::Wsat => attempt.hill_climb(start, settings.rules.walk)?,
            RlsType::Anneal => attempt.anneal(start, score)?,
            RlsType::Rrr => attempt.best_first(start)?,
        }
    }
    Ok(())
}

impl<L: LocalSearchSpace> LocalSearchRun<'_, L> {
    fn may_move(&mut self, number: usize) -> ProofResult<bool> {
        let may = number <= self.settings.rules.moves
            && self.evaluated < self.settings.rules.nodes
            && !self.space.is_over()?;
        if may {
            self.space.tell(Event::Note("move", Some(&number)));
        }
        Ok(may)
    }

    /// The neighbours not yet visited, as many as may still be evaluated.
    fn ahead(&mut self, point: L::Point) -> ProofResult<Vec<L::Point>> {
        let mut neighbours = self.space.neighbours(&point, self.random)?;
        self.visited.insert(point);
        neighbours.retain(|neighbour| !self.visited.contains(neighbour));
        neighbours.truncate(self.settings.rules.nodes - self.evaluated);
        self.evaluated += neighbours.len();
        Ok(neighbours)
    }

    /// Moves to the best neighbour or, with the chance `walk`, to any that is promising.
    fn hill_climb(&mut self, mut point: L::Point, walk: f64) -> ProofResult<()> {
        let mut number = 1;
        while self.may_move(number)? {
            let (mut best, mut floor, mut promising) = (None, f64::NEG_INFINITY, Vec::new());
            let neighbours = self.ahead(point)?;
            for neighbour in &neighbours {
                let scored = self.space.evaluate(neighbour, floor)?;
                promising.extend(scored.is_promising.then_some(neighbour));
                if scored.score > floor {
                    (best, floor) = (Some(neighbour), scored.score);
                }
            }
            if self.random.random_bool(walk) {
                self.space.tell(Event::Note("random walk", None));
                best = promising.choose(self.random).copied().or(best);
            }
            let Some(best) = best else { break };
            (point, number) = (best.clone(), number + 1);
        }
        Ok(())
    }

    /// Tries one neighbour at a time, and moves down with a chance that decays with the drop.
    fn anneal(&mut self, mut point: L::Point, mut score: f64) -> ProofResult<()> {
        let mut number = 1;
        while self.may_move(number)? {
            let mut untried = self.space.neighbours(&point, self.random)?;
            loop {
                if untried.is_empty() || self.evaluated >= self.settings.rules.nodes {
                    return Ok(());
                }
                let next = untried.swap_remove(self.random.random_range(0..untried.len()));
                let floor =
                    score + self.settings.rules.temperature * self.random.random::<f64>().ln();
                let scored = self.space.evaluate(&next, floor)?;
                self.evaluated += 1;
                if scored.score > floor {
                    (point, score, number) = (next, scored.score, number + 1);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Expands the best point met so far, until one satisfies.
    fn best_first(&mut self, start: L::Point) -> ProofResult<()> {
        let (mut points, mut number) = (vec![start], 1);
        let mut open = BinaryHeap::from([(0, Reverse(0))]);
        while let Some((_, Reverse(at))) = open.pop() {
            if self.space.is_satisfied() || !self.may_move(number)? {
                break;
            }
            for neighbour in self.ahead(points[at].clone())? {
                let value = self.space.evaluate(&neighbour, f64::NEG_INFINITY)?.score;
                if self.space.is_satisfied() {
                    break;
                }
                open.push((rank(ClauseScore { value, is_integer: false }), Reverse(points.len())));
                self.visited.insert(neighbour.clone());
                points.push(neighbour);
            }
            number += 1;
        }
        Ok(())
    }
}
