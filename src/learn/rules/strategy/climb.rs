//! Randomised local search, over clauses or over theories: GSAT, Walksat (Selman, Kautz and Cohen
//! 1994), Metropolis, and rapid restarts.

use std::collections::BinaryHeap;
use std::hash::Hash;

use foldhash::HashSet;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::cover::Fault;
use crate::learn::rules::open_list::rank;
use crate::learn::{Event, Score};
use crate::task::Settings;
use crate::task::settings::{RlsType, Search};

/// How good a point is.
#[derive(Clone, Copy)]
pub struct Height {
    pub score: f64,
    /// Whether it, or some specialisation of it, could beat the best so far.
    pub is_promising: bool,
}

/// What is searched. It keeps the best point that it is asked to weigh.
pub trait Landscape {
    type Point: Clone + Eq + Hash;

    fn start(&mut self, random: &mut ChaCha8Rng) -> Result<Option<Self::Point>, Box<Fault>>;
    fn neighbours(
        &mut self,
        point: &Self::Point,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Self::Point>, Box<Fault>>;
    /// A point that cannot rise above `floor` may be given any score that is not above it.
    fn weigh(&mut self, point: &Self::Point, floor: f64) -> Result<Height, Box<Fault>>;
    /// Whether a point has been weighed that is good enough for rapid restarts to stop at.
    fn is_satisfied(&self) -> bool;
    fn is_over(&mut self) -> Result<bool, Box<Fault>>;
    fn tell(&mut self, event: Event<'_>);
}

/// One start, and the moves from it.
struct Try<'a, L: Landscape> {
    land: &'a mut L,
    settings: &'a Settings,
    random: &'a mut ChaCha8Rng,
    visited: HashSet<L::Point>,
    weighed: usize,
}

/// Searches from each of `tries` random starts, and weighs at most `nodes` points from each.
pub fn climb(
    land: &mut impl Landscape,
    settings: &Settings,
    random: &mut ChaCha8Rng,
) -> Result<(), Box<Fault>> {
    let kind =
        if settings.search == Search::MarkovChain { RlsType::Anneal } else { settings.rls_type };
    for number in 1..=settings.tries {
        if land.is_over()? || kind == RlsType::Rrr && land.is_satisfied() {
            break;
        }
        land.tell(Event::Note("restart", Some(&number)));
        let Some(start) = land.start(random)? else { break };
        let score = land.weigh(&start, f64::NEG_INFINITY)?.score;
        let mut attempt = Try { land, settings, random, visited: HashSet::default(), weighed: 1 };
        match kind {
            _ if settings.moves == 0 => {}
            RlsType::Gsat => attempt.ascend(start, 0.0)?,
            RlsType::Wsat => attempt.ascend(start, settings.walk)?,
            RlsType::Anneal => attempt.anneal(start, score)?,
            RlsType::Rrr => attempt.radiate(start)?,
        }
    }
    Ok(())
}

impl<L: Landscape> Try<'_, L> {
    fn may_move(&mut self, number: usize) -> Result<bool, Box<Fault>> {
        let may = number <= self.settings.moves
            && self.weighed < self.settings.nodes
            && !self.land.is_over()?;
        if may {
            self.land.tell(Event::Note("move", Some(&number)));
        }
        Ok(may)
    }

    /// The neighbours not yet visited, as many as may still be weighed.
    fn ahead(&mut self, point: L::Point) -> Result<Vec<L::Point>, Box<Fault>> {
        let mut neighbours = self.land.neighbours(&point, self.random)?;
        self.visited.insert(point);
        neighbours.retain(|neighbour| !self.visited.contains(neighbour));
        neighbours.truncate(self.settings.nodes - self.weighed);
        self.weighed += neighbours.len();
        Ok(neighbours)
    }

    /// Moves to the best neighbour or, with the chance `walk`, to any that is promising.
    fn ascend(&mut self, mut point: L::Point, walk: f64) -> Result<(), Box<Fault>> {
        let mut number = 1;
        while self.may_move(number)? {
            let (mut best, mut floor, mut promising) = (None, f64::NEG_INFINITY, Vec::new());
            let neighbours = self.ahead(point)?;
            for neighbour in &neighbours {
                let height = self.land.weigh(neighbour, floor)?;
                promising.extend(height.is_promising.then_some(neighbour));
                if height.score > floor {
                    (best, floor) = (Some(neighbour), height.score);
                }
            }
            if self.random.random_bool(walk) {
                self.land.tell(Event::Note("random walk", None));
                best = promising.choose(self.random).copied().or(best);
            }
            let Some(best) = best else { break };
            (point, number) = (best.clone(), number + 1);
        }
        Ok(())
    }

    /// Tries one neighbour at a time, and moves down with a chance that decays with the drop.
    fn anneal(&mut self, mut point: L::Point, mut score: f64) -> Result<(), Box<Fault>> {
        let mut number = 1;
        while self.may_move(number)? {
            let mut untried = self.land.neighbours(&point, self.random)?;
            loop {
                if untried.is_empty() || self.weighed >= self.settings.nodes {
                    return Ok(());
                }
                let next = untried.swap_remove(self.random.random_range(0..untried.len()));
                let floor = score + self.settings.temperature * self.random.random::<f64>().ln();
                let height = self.land.weigh(&next, floor)?;
                self.weighed += 1;
                if height.score > floor {
                    (point, score, number) = (next, height.score, number + 1);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Expands the best point met so far, until one satisfies.
    fn radiate(&mut self, start: L::Point) -> Result<(), Box<Fault>> {
        let (mut points, mut number) = (vec![start], 1);
        let mut open = BinaryHeap::from([(0, std::cmp::Reverse(0))]);
        while let Some((_, std::cmp::Reverse(at))) = open.pop() {
            if self.land.is_satisfied() || !self.may_move(number)? {
                break;
            }
            for neighbour in self.ahead(points[at].clone())? {
                let value = self.land.weigh(&neighbour, f64::NEG_INFINITY)?.score;
                if self.land.is_satisfied() {
                    break;
                }
                open.push((
                    rank(Score { value, is_integer: false }),
                    std::cmp::Reverse(points.len()),
                ));
                self.visited.insert(neighbour.clone());
                points.push(neighbour);
            }
            number += 1;
        }
        Ok(())
    }
}
