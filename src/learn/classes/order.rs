//! Puts rules into the order in which they make the fewest errors.
//!
//! Each rule in turn moves to its best place, or leaves if no place gains anything, until a pass
//! improves nothing. So an exception comes before the broad rule that would hide it, and every
//! rule that stays decides some example rightly.

use std::cmp::Reverse;

use itertools::Itertools;

use super::ClassRule;

/// A decision list.
pub struct DecisionList<'a> {
    pool: &'a [ClassRule],
    /// Each example's class, and the rules that cover it.
    labels: &'a [usize],
    covering: Vec<Vec<usize>>,
    /// The rules in use, and each one's place among those.
    order: Vec<usize>,
    places: Vec<Option<usize>>,
    default: Option<usize>,
}

impl<'a> DecisionList<'a> {
    /// The best list that moving one rule at a time finds.
    pub fn best(pool: &'a [ClassRule], labels: &'a [usize]) -> DecisionList<'a> {
        let mut covering = vec![Vec::new(); labels.len()];
        for (at, rule) in pool.iter().enumerate() {
            rule.cover.iter().for_each(|&example| covering[example as usize].push(at));
        }
        let (order, places) = (Vec::new(), vec![None; pool.len()]);
        let mut list = DecisionList { pool, labels, covering, order, places, default: None };
        // A default from the start would keep out the rules of its class, which others may need above them.
        list.improve();
        let left = (0..labels.len()).filter(|&example| list.decider(example).is_none());
        let commonest = left.counts_by(|it| labels[it]).into_iter().max_by_key(|it| (it.1, it.0));
        list.default = commonest.map(|it| it.0).or(list.rules().last().map(|rule| rule.class));
        list.improve();
        list
    }

    /// Its rules, in order.
    pub fn rules(&self) -> impl Iterator<Item = &'a ClassRule> {
        self.order.iter().map(|&rule| &self.pool[rule])
    }

    /// The place of the first rule that covers an example.
    pub fn decider(&self, example: usize) -> Option<usize> {
        self.covering[example].iter().filter_map(|&rule| self.places[rule]).min()
    }

    /// Its errors and its literals, so that to memorise an example gains nothing.
    pub fn cost(&self) -> usize {
        self.errors() + self.rules().map(|rule| rule.body.len()).sum::<usize>()
    }

    fn errors(&self) -> usize {
        (0..self.labels.len()).filter(|&it| !self.is_right(it, self.decider(it))).count()
    }

    fn is_right(&self, example: usize, decider: Option<usize>) -> bool {
        let class = decider.map(|place| self.pool[self.order[place]].class);
        class.or(self.default) == Some(self.labels[example])
    }

    fn improve(&mut self) {
        let hits = |ClassRule { cover, class, .. }: &ClassRule| {
            cover.iter().filter(|&&it| self.labels[it as usize] == *class).count()
        };
        let mut turns = Vec::from_iter(0..self.pool.len());
        // Small rules do not get in where a large one does their work.
        turns.sort_by_cached_key(|&at| (Reverse(hits(&self.pool[at])), self.pool[at].cover.len()));
        loop {
            let before = (self.errors(), self.order.len());
            turns.iter().for_each(|&rule| self.place(rule));
            if (self.errors(), self.order.len()) >= before {
                return;
            }
        }
    }

    /// Of equal places it takes the last, so a rule hides another only to put errors right.
    fn place(&mut self, rule: usize) {
        if let Some(place) = self.places[rule].take() {
            self.order.remove(place);
            self.renumber(place);
        }
        let (ClassRule { class, cover, .. }, end) = (&self.pool[rule], self.order.len());
        let mut gains = vec![0; end + 1];
        for example in cover.iter().map(|&it| it as usize) {
            let decider = self.decider(example);
            gains[decider.unwrap_or(end)] += i64::from(self.labels[example] == *class)
                - i64::from(self.is_right(example, decider));
        }
        (0..end).rev().for_each(|place| gains[place] += gains[place + 1]);
        if let Some(place) = gains.iter().position_max().filter(|&place| gains[place] > 0) {
            self.order.insert(place, rule);
            self.renumber(place);
        }
    }

    fn renumber(&mut self, from: usize) {
        (from..self.order.len()).for_each(|place| self.places[self.order[place]] = Some(place));
    }
}
