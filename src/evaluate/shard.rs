//! Parts of an experiment that run apart, and their merging.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::alignment::AlignedLearner;
use super::protocol::MOST_SPLITS;
use super::{ComparedLearner, CvResults, SplitGroup, SplitResult, TrainTestSplit};
use crate::learn::Stopped;
use crate::model::Error;
use crate::syntax::{Ops, writeq};
use crate::task::sources;
use crate::term::Stored;

/// Settings that may differ between machines, and change no result.
const LOCAL_SETTINGS: [&str; 4] = ["threads", "cache_memory", "train_pos", "train_neg"];

/// One of several equal parts of some work. It reads and prints as `I/N`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// Whether a piece of the work, counted from 0, is this shard's.
    pub fn has(self, piece: usize) -> bool {
        piece % self.count == self.number - 1
    }

    /// Says what is wrong, unless these are all the shards of some work, once each.
    pub fn check_complete(shards: &[Shard]) -> Result<(), String> {
        let first = shards.first().ok_or("there are no shards to merge")?;
        if let Some(other) = shards.iter().find(|shard| shard.count != first.count) {
            return Err(format!("shards {first} and {other} are not parts of the same work"));
        }
        if let Some(twice) = shards.iter().duplicates().next() {
            return Err(format!("shard {twice} is there twice"));
        }
        let missing = (1..=first.count).map(|number| Shard { number, ..*first });
        match missing.filter(|shard| !shards.contains(shard)).take(10).join(", ") {
            missing if missing.is_empty() => Ok(()),
            missing => {
                Err(format!("{} shard(s) are missing: {missing}", first.count - shards.len()))
            }
        }
    }
}

crate::options::parsed_from_str!(Shard);

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text.split('/').map(|number| number.trim().parse().ok()).collect_tuple();
        match numbers {
            Some((Some(number), Some(count))) if (1..=count).contains(&number) => {
                Ok(Shard { number, count })
            }
            _ => Err("expected I/N with I from 1 to N, such as 2/8"),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Shard, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

/// A shard, and what it must have in common with the others.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub(super) struct ShardFingerprint {
    pub shard: Shard,
    /// A hash of each thing that results depend on.
    digests: BTreeMap<String, String>,
}

impl ShardFingerprint {
    pub fn new(
        shard: Shard,
        learners: &[AlignedLearner],
        splits: &[TrainTestSplit],
    ) -> ShardFingerprint {
        let contestants = learners.iter().map(|learner| &learner.contestant);
        let ops = Ops::default();
        // A term's own hash depends on the order in which its atoms were first read.
        let text = |term: &Stored| writeq(term.term(), &ops);
        let settings = |ComparedLearner { task, .. }: &ComparedLearner| {
            let shared =
                task.settings.values().filter(|it| !LOCAL_SETTINGS.contains(&it.0.as_str()));
            shared.map(|(name, value)| (name.as_str(), text(value))).sorted().collect_vec()
        };
        let files =
            contestants.clone().flat_map(|it| sources::input_files(&mut it.task.background.fork()));
        let digests = [
            ("version of Hornbeam", digest([env!("CARGO_PKG_VERSION")])),
            ("learners", digest(contestants.clone().map(|it| (&it.name, it.algorithm.name())))),
            ("seed", digest(contestants.clone().map(|it| it.task.seed()))),
            ("settings", digest(contestants.clone().map(settings))),
            ("examples", digest(contestants.flat_map(|it| it.task.examples.iter()).map(text))),
            ("task's files", digest(files.unique().map(|path| std::fs::read(path).ok()))),
            ("splits", digest(splits)),
        ];
        ShardFingerprint { shard, digests: digests.map(|(what, hash)| (what.into(), hash)).into() }
    }
}

fn digest(items: impl IntoIterator<Item: Hash>) -> String {
    let mut hasher = DefaultHasher::new();
    items.into_iter().for_each(|item| item.hash(&mut hasher));
    format!("{:016x}", hasher.finish())
}

impl CvResults {
    /// Whether these are the results of one shard, which print as JSON for [`CvResults::read`].
    pub fn is_shard(&self) -> bool {
        self.part.is_some()
    }

    /// The shards in a text, which follow each other as they were printed.
    pub fn read(text: &str) -> Result<Vec<CvResults>, Error> {
        let shards = serde_json::Deserializer::from_str(text).into_iter().try_collect();
        shards.map_err(|error| Error::Task(format!("expected what --shard prints: {error}")))
    }

    /// The results that one run would have given, from all its shards in any order.
    pub fn merge(shards: Vec<CvResults>) -> Result<CvResults, Error> {
        let parts: Option<Vec<&ShardFingerprint>> =
            shards.iter().map(|shard| shard.part.as_ref()).collect();
        let parts = parts.ok_or_else(|| Error::Task("only shards can be merged".into()))?;
        for (shard, part) in shards.iter().zip(&parts) {
            let differ = |(what, hash): &(&String, &String)| part.digests.get(*what) != Some(hash);
            let mut causes =
                parts[0].digests.iter().filter(differ).map(|it| &it.0[..]).collect_vec();
            causes.extend((causes.is_empty() && shard.plan != shards[0].plan).then_some("options"));
            if !causes.is_empty() {
                let (first, other, causes) = (parts[0].shard, part.shard, causes.join(", "));
                return Err(Error::Task(format!("shards {first} and {other} differ in: {causes}")));
            }
            if !shard.is_sound() {
                return Err(Error::Task(format!("shard {} has been changed", part.shard)));
            }
        }
        Shard::check_complete(&parts.iter().map(|part| part.shard).collect_vec())
            .map_err(Error::Task)?;
        let plan = shards[0].plan.clone();
        let stopped = shards.iter().map(|shard| shard.stopped).fold(Stopped::Finished, Ord::max);
        let cut_short = shards.iter().flat_map(|shard| shard.cut_short.clone()).collect();
        let runs = shards.into_iter().flat_map(|shard| shard.runs);
        let runs = runs.sorted_by_key(|run| (run.contestant, run.split)).collect_vec();
        if plan.is_numeric && !runs.iter().map(|run| run.predictions.outputs.width).all_equal() {
            return Err(Error::Task("the shards predict different things".into()));
        }
        Ok(CvResults { plan, part: None, stopped, cut_short, runs })
    }

    /// Whether it has the runs that its plan says, or some of them if it stopped early.
    fn is_sound(&self) -> bool {
        let (plan, runs) = (&self.plan, self.runs.iter().map(|run| (run.contestant, run.split)));
        let mut due = self.due();
        let is_valid = |stage: &SplitGroup| stage.round > 0 && stage.splits.end <= MOST_SPLITS;
        let is_numeric = |run: &SplitResult| run.predictions.outputs.classes.is_empty();
        !plan.names.is_empty()
            && !plan.stages.is_empty()
            && plan.stages.iter().all(is_valid)
            && self.runs.iter().all(|run| is_numeric(run) == plan.is_numeric)
            && match self.stopped {
                Stopped::Finished => runs.eq(due),
                _ => runs.into_iter().all(|run| due.contains(&run)),
            }
    }
}
