//! Examples that repeat others under new keys, so that a model is tested on what it learnt from.
//!
//! Equal rows also arise by chance, where there are few attributes. So each distinct row is followed
//! through its attributes, the most varied first, until no other row agrees with it. Agreement
//! up to that attribute is put down to chance, since distinct rows show it. The probability that the
//! other attributes agree too comes from a Markov chain over them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashSet;
use itertools::{Itertools, izip};
use smallvec::smallvec;

use super::cases::{numbered, unlabelled};
use super::descriptions::{ExampleHashes, HashedAttribute, NumericAttribute, describe};
use super::entities::NOTABLE;
use super::{EvaluationSet, TrainTestSplit, dated};
use crate::task::{Task, Timeline};
use crate::term::Stored;

/// A repeat is unexpected if its chance is below this.
const UNLIKELY: f64 = 0.2;
/// How many times as many unexpected repeats as chance would give are worth a warning.
const FAR_MORE: f64 = 4.0;
/// The fewest distinct rows that they must be of.
const FEWEST_ROWS: usize = 8;
/// The attributes, at most, from which a chance is worked out.
const MOST_ATTRIBUTES: usize = 64;

/// A task's examples, as rows without their keys.
struct DistinctRows {
    /// The row of each example. Equal rows have one number.
    of: Vec<u32>,
    /// For each row, the number that the attributes give to one of its examples.
    owners: Vec<u32>,
    attributes: Vec<HashedAttribute>,
    numeric: Vec<NumericAttribute>,
}

#[derive(Clone)]
struct RowProbability {
    /// The chance that another example would equal a row.
    of_repeat: f64,
    /// That of the whole row, under the Markov chain.
    log_likelihood: f64,
}

impl DistinctRows {
    fn new(task: &Task, cases: &EvaluationSet) -> DistinctRows {
        let keys =
            task.examples.iter().map(|example| unlabelled(&cases.heads, example)).collect_vec();
        let distinct: Vec<Cow<'_, Stored>> = keys.iter().unique().cloned().collect();
        let ExampleHashes { wholes, attributes, numeric } = describe(task, &cases.heads, &distinct);
        let rows = numbered(wholes.iter()).collect_vec();
        let owners = (0..rows.len() as u32).unique_by(|&owner| rows[owner as usize]).collect();
        let of = numbered(keys.iter()).map(|owner| rows[owner as usize]).collect();
        DistinctRows { of, owners, attributes, numeric }
    }

    /// Whether measurements tell most rows apart. One column of whole numbers may be a category's code.
    fn are_measured(&self) -> bool {
        let is_varied = |it: &&NumericAttribute| {
            2 * self.attributes[it.at].values().unique().count() > self.owners.len()
        };
        let varied = self.numeric.iter().filter(is_varied).collect_vec();
        varied.len() > 1 || varied.iter().any(|it| it.has_floats)
    }

    /// How likely each row is.
    fn chances(&self) -> Vec<RowProbability> {
        let count = self.owners.len();
        let variety = |it: &&HashedAttribute| Reverse((it.values().unique().count(), it.len()));
        let (mut chances, mut agreeing) = (
            vec![RowProbability { of_repeat: 1.0, log_likelihood: 0.0 }; count],
            GroupedRows::of(vec![(); count]),
        );
        let mut previous = GroupedRows::of(vec![(); count]);
        for attribute in self.attributes.iter().sorted_by_cached_key(variety).take(MOST_ATTRIBUTES)
        {
            let values = GroupedRows::of(self.owners.iter().map(|owner| attribute.get(owner)));
            let pairs = GroupedRows::of(izip!(&previous.of, &values.of));
            for (row, chance) in chances.iter_mut().enumerate() {
                let step = match previous.size(row) {
                    1.0 => values.size(row) / count as f64,
                    alike => pairs.size(row) / alike,
                };
                chance.of_repeat *= if agreeing.size(row) == 1.0 { step } else { 1.0 };
                chance.log_likelihood += step.ln();
            }
            (agreeing, previous) = (GroupedRows::of(izip!(&agreeing.of, &values.of)), values);
        }
        chances
    }
}

/// Rows, grouped by a key.
struct GroupedRows {
    of: Vec<u32>,
    sizes: Vec<u32>,
}

impl GroupedRows {
    fn of(keys: impl IntoIterator<Item: Hash + Eq>) -> GroupedRows {
        let of = numbered(keys.into_iter()).collect_vec();
        let mut sizes = vec![0; of.len()];
        of.iter().for_each(|&group| sizes[group as usize] += 1);
        GroupedRows { of, sizes }
    }

    /// That of a row's group.
    fn size(&self, row: usize) -> f64 {
        self.sizes[self.of[row] as usize].into()
    }
}

impl EvaluationSet {
    /// The same cases, where a unit is the examples that are equal but for their keys.
    pub(super) fn by_rows(self, task: &Task) -> EvaluationSet {
        EvaluationSet {
            units: DistinctRows::new(task, &self).of.into_iter().map(|it| smallvec![it]).collect(),
            ..self
        }
    }

    /// A warning, if test examples repeat training examples far more often than chance would.
    pub fn repeats(&self, task: &Task, splits: &[TrainTestSplit]) -> Option<String> {
        let advice = "For the accuracy on new examples, remove the duplicate rows, or use --hold-out repeats";
        Some(format!("{}. {advice}", self.describe_repeats(task, splits)?))
    }

    /// That warning, without its advice.
    pub(super) fn describe_repeats(
        &self,
        task: &Task,
        splits: &[TrainTestSplit],
    ) -> Option<String> {
        // Later examples that repeat earlier ones will do so when the model is used, too.
        let is_forward = |it: &Timeline| dated::learns_from_the_future(it, splits).is_none();
        if self.timeline.as_deref().is_some_and(is_forward) {
            return None;
        }
        let rows = DistinctRows::new(task, self);
        let row = |example: u32| rows.of[example as usize] as usize;
        let (mut tested, mut repeated) = (Vec::new(), Vec::new());
        for split in splits.iter().filter(|_| rows.owners.len() < rows.of.len()) {
            let mut learnt = vec![None; rows.owners.len()];
            split.train.iter().for_each(|example| learnt[row(example)] = Some(example));
            tested.extend(split.test.iter());
            repeated.extend(split.test.iter().filter_map(|it| Some([it, learnt[row(it)]?])));
        }
        let is_notable = |count: usize| count > 0 && count as f64 >= NOTABLE * tested.len() as f64;
        let chances = is_notable(repeated.len()).then(|| rows.chances())?;
        let unexpected =
            repeated.iter().filter(|it| chances[row(it[0])].of_repeat < UNLIKELY).collect_vec();
        let expected: f64 =
            tested.iter().map(|&it| chances[row(it)].of_repeat).filter(|&it| it < UNLIKELY).sum();
        let examples: HashSet<u32> = unexpected.iter().map(|it| it[0]).collect();
        let distinct = examples.iter().map(|&it| row(it)).unique().count();
        // A few rows, each of which recurs very often, are the values of a category, unless measured.
        let is_category =
            distinct < FEWEST_ROWS || distinct * distinct < examples.len() && !rows.are_measured();
        // Chance repeats the likeliest rows, such as small structures. Copying repeats any.
        let mut likelihoods = chances.iter().map(|it| it.log_likelihood).collect_vec();
        let rare = *likelihoods.select_nth_unstable_by(chances.len() / 3, f64::total_cmp).1;
        let is_rare = |example: u32| chances[row(example)].log_likelihood <= rare;
        let share = repeated.len() as f64 / tested.len() as f64;
        let share_of_rare = repeated.iter().filter(|it| is_rare(it[0])).count() as f64
            / tested.iter().filter(|&&it| is_rare(it)).count() as f64;
        let is_chance =
            (unexpected.len() as f64) < FAR_MORE * expected || share_of_rare < share / 2.0;
        (is_notable(unexpected.len()) && !is_category && !is_chance).then(|| {
            let [copy, original] = unexpected[0].map(|at| {
                let example =
                    task.examples.iter().nth(at as usize).expect("a split is of the examples");
                task.brief(example.term())
            });
            format!(
                "{:.0}% of the test examples repeat a training example but for their keys, far \
                 more than chance would give: {copy} has the same facts as {original}. A model \
                 can score well by remembering them",
                100.0 * share
            )
        })
    }
}
