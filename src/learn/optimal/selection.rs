//! Chooses the cheapest set of rules, given what each covers: weighted set cover, with errors.

use std::cmp::Reverse;

use itertools::Itertools;

use super::cost::{Cost, Objective, count_outside, members, outside};
use super::limits::{Meter, Searched};
use crate::cover::{BitSet, Bits};

/// The rules that local search looks at. They are those that gain most on their own.
const SHORTLIST: usize = 10_000;
/// It takes out each pair of rules, as well as each one, from a program of at most so many.
const MOST_FOR_PAIRS: usize = 12;
/// Allows for rounding in a bound.
const EPSILON: f64 = 1e-6;

/// A rule's size and cover.
pub type Column<'a> = (usize, &'a Bits);

pub struct Selection<'a> {
    objective: Objective,
    columns: &'a [Column<'a>],
    meter: &'a mut Meter,
    /// The best set so far.
    pub chosen: Vec<usize>,
    cost: Cost,
}

/// A column in a branch, with the positives that it would add.
struct Candidate {
    column: usize,
    size: f64,
    adds: Vec<u32>,
}

struct DualSolution {
    /// A price for each positive, such that no candidate's positives cost more than its size.
    prices: Vec<f64>,
    /// What is left of each candidate's size.
    slack: Vec<f64>,
    /// The candidates that cover each positive.
    covering: Vec<Vec<usize>>,
}

impl<'a> Selection<'a> {
    pub fn new(
        objective: Objective,
        columns: &'a [Column<'a>],
        chosen: Vec<usize>,
        meter: &'a mut Meter,
    ) -> Selection<'a> {
        let mut selection = Selection { objective, columns, meter, chosen, cost: 0 };
        selection.cost = selection.cost_of(&selection.chosen);
        selection
    }

    fn cover_of(&self, set: &[usize]) -> BitSet {
        let mut cover = self.objective.none();
        set.iter().for_each(|&column| cover.unite(self.columns[column].1));
        cover
    }

    fn cost_of(&self, set: &[usize]) -> Cost {
        self.objective.cost(set.iter().map(|&it| self.columns[it].0).sum(), &self.cover_of(set))
    }

    /// What a column would save, if it were added to rules with this cover.
    #[inline]
    fn gain(&self, column: usize, covered: &Bits) -> isize {
        let (size, cover) = self.columns[column];
        let (own, old) = (self.objective.split(cover), self.objective.split(covered));
        let wrong = if self.objective.is_noisy { count_outside(own.1, old.1) } else { 0 };
        (count_outside(own.0, old.0) * self.objective.miss()) as isize - (size + wrong) as isize
    }

    /// Takes out a rule or two and fills the gap greedily, for as long as that helps.
    pub fn improve(&mut self) -> Searched {
        let none = self.objective.none();
        let gains = (0..self.columns.len()).map(|it| (Reverse(self.gain(it, &none)), it));
        let shortlist = gains.k_smallest(SHORTLIST).map(|it| it.1).collect_vec();
        loop {
            let (before, chosen) = (self.cost, self.chosen.clone());
            let most =
                if self.objective.is_noisy && chosen.len() <= MOST_FOR_PAIRS { 2 } else { 1 };
            let gaps = (0..=most).flat_map(|count| chosen.iter().copied().combinations(count));
            for gap in [chosen.clone()].into_iter().chain(gaps) {
                let kept = self.chosen.iter().copied().filter(|it| !gap.contains(it)).collect();
                let barred = if gap.len() == chosen.len() { &[] } else { &gap[..] };
                let set = self.refilled(kept, barred, &shortlist)?;
                let cost = self.cost_of(&set);
                if cost < self.cost {
                    (self.chosen, self.cost) = (set, cost);
                }
            }
            if self.cost == before {
                return Ok(());
            }
        }
    }

    /// Adds the best column while one saves anything, then drops those that no longer do.
    fn refilled(
        &mut self,
        mut set: Vec<usize>,
        mut barred: &[usize],
        shortlist: &[usize],
    ) -> Searched<Vec<usize>> {
        let mut covered = self.cover_of(&set);
        loop {
            self.meter.spend(shortlist.len() * (1 + covered.words().len() / 4))?;
            let allowed = shortlist.iter().filter(|it| !barred.contains(it));
            match allowed.map(|&it| (self.gain(it, &covered), Reverse(it))).max() {
                Some((1.., Reverse(column))) => {
                    set.push(column);
                    covered.unite(self.columns[column].1);
                }
                _ if barred.is_empty() => break,
                _ => {}
            }
            barred = &[];
        }
        for at in (0..set.len()).rev() {
            self.meter.spend(set.len())?;
            let column = set.remove(at);
            if self.gain(column, &self.cover_of(&set)) > 0 {
                set.insert(at, column);
            }
        }
        Ok(set)
    }

    /// Finds the cheapest set by branch and bound, if any costs less than `bound`.
    pub fn optimise(&mut self, bound: Cost) -> Searched {
        let all = (0..self.columns.len()).collect_vec();
        self.branch(&mut Vec::new(), 0, &self.objective.none(), &all, bound)
    }

    fn branch(
        &mut self,
        set: &mut Vec<usize>,
        size: usize,
        covered: &Bits,
        columns: &[usize],
        bound: Cost,
    ) -> Searched {
        let (objective, cost) = (self.objective, self.objective.cost(size, covered));
        if cost < self.cost {
            (self.chosen, self.cost) = (set.clone(), cost);
        }
        let mut candidates = Vec::new();
        for &column in columns {
            let (size, cover) = self.columns[column];
            let new = outside(objective.split(cover).0, covered.words());
            let adds = members(new).map(|it| it as u32).collect_vec();
            self.meter.spend(5 + adds.len())?;
            if adds.len() * objective.miss() > size {
                candidates.push(Candidate { column, size: size as f64, adds });
            }
        }
        // Each pass branches on one positive, and goes on with the case that no rule covers it.
        loop {
            let DualSolution { prices, slack, covering } = self.prices(&candidates)?;
            let saved = prices.iter().zip(&covering).filter(|it| !it.1.is_empty());
            let least = cost as f64 - saved.map(|it| objective.miss() as f64 - it.0).sum::<f64>();
            let is_open = |it: &Self, at: usize| {
                least + slack[at] < it.cost.min(bound) as f64 - 1.0 + EPSILON * 100.0
            };
            let choices = covering.iter().filter(|it| !it.is_empty());
            let Some(choices) =
                choices.min_by_key(|all| all.iter().filter(|&&it| is_open(self, it)).count())
            else {
                return Ok(());
            };
            let mut is_left = vec![true; candidates.len()];
            for &at in choices.iter().sorted_by(|&&a, &&b| slack[a].total_cmp(&slack[b])) {
                is_left[at] = false;
                if is_open(self, at) {
                    let rest = (0..candidates.len()).filter(|&it| is_left[it] && is_open(self, it));
                    let rest = rest.map(|it| candidates[it].column).collect_vec();
                    let (column, mut more) = (candidates[at].column, covered.to_owned());
                    more.unite(self.columns[column].1);
                    set.push(column);
                    self.branch(set, size + self.columns[column].0, &more, &rest, bound)?;
                    set.pop();
                }
            }
            let mut at = 0..;
            candidates.retain(|_| at.next().is_some_and(|at| is_left[at] && is_open(self, at)));
        }
    }

    /// The sum of these prices is a lower bound (Balas and Ho 1980).
    fn prices(&mut self, candidates: &[Candidate]) -> Searched<DualSolution> {
        let (miss, positives) = (self.objective.miss() as f64, self.objective.positives);
        let (mut prices, mut covering) = (vec![miss; positives], vec![Vec::new(); positives]);
        self.meter.spend(positives)?;
        for (at, Candidate { size, adds, .. }) in candidates.iter().enumerate() {
            self.meter.spend(adds.len())?;
            for example in adds.iter().map(|&it| it as usize) {
                prices[example] = prices[example].min(size / adds.len() as f64);
                covering[example].push(at);
            }
        }
        let left =
            |it: &Candidate| it.size - it.adds.iter().map(|&it| prices[it as usize]).sum::<f64>();
        let mut slack = candidates.iter().map(left).collect_vec();
        for example in (0..positives).sorted_by_key(|&it| covering[it].len()) {
            let rise =
                covering[example].iter().fold(miss - prices[example], |it, &at| it.min(slack[at]));
            if rise > EPSILON {
                prices[example] += rise;
                covering[example].iter().for_each(|&at| slack[at] -= rise);
            }
        }
        Ok(DualSolution { prices, slack, covering })
    }
}
