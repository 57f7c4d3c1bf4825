//! The examples that a search looks at, and what each weighs.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;

use crate::learn::loss::Loss;
use crate::learn::measures::FeatureSource;
use crate::model::Labels;
use crate::task::Timeline;

/// A search sees at least and at most this many examples, and as many as have this many rows.
const SEARCHED: [usize; 2] = [3000, 20_000];
const SEARCHED_ROWS: usize = 2_000_000;
/// The latest example weighs this many times as much as the earliest.
const RECENCY: f64 = 4.0;
/// With fewer examples than this, less of the earliest can be spared.
const AMPLE: f64 = 5000.0;

/// The loss with more weight on the latest of a dated task's examples, which new ones are most like.
pub fn recent<'l>(loss: &Loss<'l>, timeline: Option<&Timeline>, examples: &[u32]) -> Loss<'l> {
    let weights = |timeline: &Timeline| {
        let as_ofs = examples.iter().map(|&it| timeline.as_ofs[it as usize]).collect_vec();
        let sorted = as_ofs.iter().copied().sorted_unstable_by(f64::total_cmp).collect_vec();
        let rank =
            |as_of: f64| sorted.partition_point(|&it| it < as_of) as f64 / sorted.len() as f64;
        let ratio = RECENCY.powf((examples.len() as f64 / AMPLE).min(1.0));
        let weights = as_ofs.iter().map(|&it| ratio.powf(rank(it))).collect_vec();
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        weights.into_iter().map(|it| it / mean).collect()
    };
    Loss { example_weights: timeline.map(weights), ..loss.clone() }
}

/// All of some examples, or a sample that keeps what it can of rare classes.
pub struct SearchSample {
    /// Their places among those, in order.
    pub places: Vec<u32>,
    /// The share of each class that is in it, unless those are all alike.
    pub rates: Option<Vec<f64>>,
    labels: Labels,
}

impl SearchSample {
    /// A sample of the examples that have these labels.
    pub fn new(labels: &Labels, source: &FeatureSource, seed: u64) -> SearchSample {
        let (count, rows) =
            (labels.examples(), source.store.as_ref().map_or(1, |it| it.rows().max(1)));
        let most = (SEARCHED_ROWS as f64 * count as f64 / rows as f64) as usize;
        let most = most.clamp(SEARCHED[0], SEARCHED[1]);
        let (all, random) = (0..count as u32, &mut ChaCha8Rng::seed_from_u64(seed));
        let (mut places, mut rates) = (Vec::new(), Vec::new());
        match labels {
            Labels::Classes { names, of } if count > most => {
                for class in 0..names.len() {
                    let own = all.clone().filter(|&it| of[it as usize] == class).collect_vec();
                    let taken =
                        (own.len() * most / count).max(most / (5 * names.len())).min(own.len());
                    rates.push(taken.max(1) as f64 / own.len().max(1) as f64);
                    places.extend(own.into_iter().sample(random, taken));
                }
            }
            _ => places = all.sample(random, most.min(count)),
        }
        places.sort_unstable();
        SearchSample {
            labels: labels.select(&places),
            rates: Some(rates).filter(|it| !it.is_empty()),
            places,
        }
    }

    /// Its own of some items, of which each example has one.
    pub fn select<T: Copy>(&self, items: &[T]) -> Vec<T> {
        self.places.iter().map(|&at| items[at as usize]).collect()
    }

    /// A loss on all the examples, as it is on the sample.
    pub fn loss(&self, whole: &Loss<'_>) -> Loss<'_> {
        let example_weights = whole.example_weights.as_deref().map(|it| self.select(it));
        Loss { labels: &self.labels, class_weights: whole.class_weights.clone(), example_weights }
    }
}
