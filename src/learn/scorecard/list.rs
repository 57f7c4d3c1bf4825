//! Plain rules, of which the first that holds decides.
//!
//! A rule grows until nothing tells its examples apart, and then loses the cuts that it can do
//! without. So where the classes follow from logical rules and noise, those rules come back.

use itertools::Itertools;

use super::Scorecard;
use super::histogram::Residuals;
use super::search::{Effort, ShapeSearch};
use super::shape::{Cut, Shape, ValueReader, covered};
use super::thresholds::tuned;
use crate::learn::loss::Loss;
use crate::model::Labels;

/// If a rule of this many cuts can still be split, the classes follow no short rules.
const MOST_CUTS: usize = 5;
/// With more classes than this, the search for each rule's class takes too long.
const MOST_CLASSES: usize = 10;
/// The features whose cuts are tried exactly.
const SHORTLIST: usize = 5;

pub struct RuleList<'a> {
    rules: Vec<Vec<Cut>>,
    loss: &'a Loss<'a>,
    training: &'a [u32],
    /// What it takes to name the rules, in nats.
    pub cost: f64,
}

/// The examples in the first set and not in the second, both in order.
fn without(examples: &[u32], others: &[u32]) -> Vec<u32> {
    let mut others = others.iter().peekable();
    examples.iter().copied().filter(|it| others.next_if_eq(&it).is_none()).collect()
}

impl<'a> RuleList<'a> {
    /// What the rules may describe: either of two classes, or any of a few.
    pub fn described(loss: &Loss<'_>) -> Vec<Option<usize>> {
        match loss.labels.classes().len() {
            2 => vec![Some(0), Some(1)],
            3..=MOST_CLASSES => vec![None],
            _ => Vec::new(),
        }
    }

    pub fn of(rules: Vec<Vec<Cut>>, loss: &'a Loss<'a>, training: &'a [u32]) -> RuleList<'a> {
        RuleList { rules, loss, training, cost: 0.0 }
    }

    /// At most so many rules for a class, or for any, unless it takes more or longer ones.
    pub fn learn(
        search: &mut ShapeSearch<'_, '_>,
        loss: &'a Loss<'a>,
        training: &'a [u32],
        class: Option<usize>,
        most: usize,
    ) -> Option<RuleList<'a>> {
        let (mut list, mut left) = (RuleList::of(Vec::new(), loss, training), training.to_vec());
        loop {
            let classes = class.map_or(0..loss.labels.classes().len(), |it| it..it + 1);
            let firsts =
                classes.filter_map(|class| Some((class, list.best_cut(search, &left, class)?)));
            let Some((class, (_, first))) = firsts.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
                break;
            };
            let mut cuts = vec![first];
            loop {
                let within = covered(&cuts, &left, &mut |it| search.values(it));
                let Some((_, cut)) = list.best_cut(search, &within, class) else { break };
                cuts.push(cut);
                cuts = list.pruned(cuts, &left, class, search);
                if cuts.len() > MOST_CUTS
                    || covered(&cuts, &left, &mut |it| search.values(it)) == within
                {
                    return None;
                }
                list.cost += 1.0;
                if list.cost > (most * MOST_CUTS) as f64 {
                    return None;
                }
            }
            left = without(&left, &covered(&cuts, &left, &mut |it| search.values(it)));
            list.rules.push(cuts);
            if list.rules.len() > most || search.interrupt.is_raised() {
                return None;
            }
        }
        list.cost = list.rules.iter().map(|it| search.cost(&Shape::Rule(it.clone()))).sum();
        list.rules.iter_mut().flatten().for_each(|cut| *cut = search.freed(*cut, training));
        list.tune(&mut |it| search.values(it));
        (!list.rules.is_empty()).then_some(list)
    }

    fn is_of(&self, example: u32, class: usize) -> bool {
        matches!(self.loss.labels, Labels::Classes { of, .. } if of[example as usize] == class)
    }

    /// The share of some examples that are of a class, kept from 0 and 1, and their loss under it.
    fn rate(&self, examples: &[u32], class: usize) -> (f64, f64) {
        let (hits, all) = (
            examples.iter().filter(|&&it| self.is_of(it, class)).count() as f64,
            examples.len() as f64,
        );
        let rate = (hits + 0.5) / (all + 1.0);
        (rate, -hits * rate.ln() - (all - hits) * (1.0 - rate).ln())
    }

    /// What it gains to tell a part of some examples from the rest, if the class is commoner there.
    fn gain(&self, part: &[u32], all: &[u32], class: usize) -> f64 {
        let [inside, outside, whole] =
            [part, &without(all, part), all].map(|it| self.rate(it, class));
        if inside.0 > outside.0 { whole.1 - inside.1 - outside.1 } else { 0.0 }
    }

    /// Some cuts, with the thresholds that best tell a class from the other examples.
    fn tuned(
        &self,
        cuts: &[Cut],
        examples: &[u32],
        class: usize,
        read: ValueReader<'_>,
    ) -> Vec<Cut> {
        let part = covered(cuts, examples, read);
        let [inside, outside] = [&part, &without(examples, &part)].map(|it| self.rate(it, class).0);
        let changes = [((1.0 - outside) / (1.0 - inside)).ln(), (outside / inside).ln()];
        tuned(cuts, examples, &|it| changes[usize::from(self.is_of(it, class))], read)
    }

    /// The cut that best picks a class out of some examples, with its net gain, if any is worth its cost.
    fn best_cut(
        &self,
        search: &mut ShapeSearch<'_, '_>,
        examples: &[u32],
        class: usize,
    ) -> Option<(f64, Cut)> {
        let (rate, loss) = self.rate(examples, class);
        if loss < 3.0 {
            return None;
        }
        let slopes = examples
            .iter()
            .map(|&it| [rate - f64::from(self.is_of(it, class)), rate * (1.0 - rate)]);
        let scores = search.scores(
            &Residuals::new(examples, slopes),
            self.loss.width() + class,
            Effort::Thorough,
        );
        let cuts = scores.iter().take(SHORTLIST).flat_map(|it| it.steps.iter().flatten());
        let net = |&(_, cut): &(f64, Cut)| {
            let read = &mut |it| search.values(it);
            if self.gain(&covered(&[cut], examples, read), examples, class) == 0.0 {
                return None;
            }
            let cuts = self.tuned(&[cut], examples, class, read);
            let gain = self.gain(&covered(&cuts, examples, read), examples, class);
            let cost =
                search.cost(&Shape::Rule(cuts.clone())) + search.tuning_cost(cut, examples.len());
            Some((gain - cost - 1.0, cuts[0]))
        };
        cuts.filter_map(net).filter(|it| it.0 > 0.0).min_by(|a, b| b.0.total_cmp(&a.0))
    }

    /// A rule without the cuts that only leave out examples like its own.
    fn pruned(
        &self,
        mut cuts: Vec<Cut>,
        examples: &[u32],
        class: usize,
        search: &mut ShapeSearch<'_, '_>,
    ) -> Vec<Cut> {
        for at in (0..cuts.len() - 1).rev() {
            let (fewer, read) =
                ([&cuts[..at], &cuts[at + 1..]].concat(), &mut |it| search.values(it));
            let gain =
                self.gain(&covered(&cuts, examples, read), &covered(&fewer, examples, read), class);
            if gain < search.cut_cost(cuts[at]) + 1.0 {
                cuts = fewer;
            }
        }
        self.tuned(&cuts, examples, class, &mut |it| search.values(it))
    }

    /// Moves each rule's thresholds to where they suit the whole list.
    pub fn tune(&mut self, read: ValueReader<'_>) {
        let (mut left, width) = (self.training.to_vec(), self.loss.width());
        for at in 0..self.rules.len() {
            let mut later = self.scorecard(read);
            let own = later.rules.drain(..=at).next_back().expect("it is there").1;
            let others = later.scores(self.loss.examples(), read);
            let change = |it: u32| {
                self.loss.of(it as usize, &own)
                    - self.loss.of(it as usize, &others[it as usize * width..][..width])
            };
            self.rules[at] = tuned(&self.rules[at], &left, &change, read);
            left = without(&left, &covered(&self.rules[at], &left, read));
        }
    }

    /// The rules, each with the scores of the training examples that it decides.
    pub fn scorecard(&self, read: ValueReader<'_>) -> Scorecard {
        let mut left = self.training.to_vec();
        let rule = |cuts: &Vec<Cut>| {
            let own = covered(cuts, &left, read);
            left = without(&left, &own);
            (cuts.clone(), self.loss.base(&own))
        };
        let rules = self.rules.iter().map(rule).collect_vec();
        Scorecard { base: self.loss.base(&left), terms: Vec::new(), rules }
    }
}
