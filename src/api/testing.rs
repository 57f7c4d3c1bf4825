//! The options of `cv` and `compare`, and the files that those jobs read and write.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::stem::{self, OutputFileKind, RenderFn};
use crate::builtins::warn;
use crate::engine::Machine;
use crate::evaluate::{CvResults, Protocol, Resampling, Shard};
use crate::model::Error;
use crate::options::options;

const USUAL_SAMPLES: usize = 5;

options! {
    /// How learners are tested.
    pub struct TestingOptions {
        /// Deal the examples into this many stratified folds, or split a dated task this many times [default: 10]
        folds: Option<usize> = "folds"("K") excludes NOT_FOLDS;
        /// Deal the folds this many times [default: 1]
        repeats: Option<NonZeroUsize> = "repeats"("N") excludes NOT_FOLDS;
        /// Hold out whole entities: those of a type such as drug, those in arguments such as 1,2, or
        /// those that a predicate such as owner/2 gives; or repeats, for rows that differ only in their keys
        hold_out: Option<String> = "hold-out"("ENTITY") excludes NOT_FOLDS;
        /// Take the examples and their folds from PREFIX1.f, PREFIX1.n, PREFIX2.f..., or PREFIX1.kb...
        fold_files: Option<PathBuf> = "fold-files"("PREFIX") excludes ["samples", "sample-size", "curve"];
        /// Learn from this many random samples of each size, and test each on the rest [default: 5]
        samples: Option<NonZeroUsize> = "samples"("N");
        /// The examples in a sample; several sizes make a learning curve [default: doubling sizes]
        sample_size: Vec<usize> = "sample-size"("N,...");
        /// Write the learning curve to STEM.csv and STEM.svg
        curve: Option<PathBuf> = "curve"("STEM");
        /// In a dated task, test the examples from this date on, and learn from earlier ones
        split_at: Option<String> = "split-at"("DATE") excludes ["shuffle", "fold-files"];
        /// In a dated task, how long after its as-of a label is known, such as 30d [default: the task's]
        horizon: Option<String> = "horizon"("DURATION");
        /// Split a dated task at random, although models then learn from the future
        shuffle: bool = "shuffle";
        /// Score this class against all the others
        positive: Option<String> = "positive"("CLASS");
        /// Do only the Ith of N parts of the work, and print it as JSON for --merge
        shard: Option<Shard> = "shard"("I/N");
    }
}

const NOT_FOLDS: [&str; 4] = ["fold-files", "samples", "sample-size", "curve"];

impl TestingOptions {
    /// The protocol that the options ask for.
    pub(crate) fn protocol(&self, seed: u64, time_limit: Option<Duration>) -> Protocol {
        let TestingOptions {
            folds,
            repeats,
            hold_out,
            samples,
            sample_size: sizes,
            positive,
            shard,
            horizon,
            split_at,
            shuffle,
            ..
        } = self.clone();
        let resampling = match &self.fold_files {
            Some(prefix) => Resampling::Files(prefix.clone()),
            None if samples.is_some() || !sizes.is_empty() || self.curve.is_some() => {
                Resampling::Samples { count: samples.map_or(USUAL_SAMPLES, usize::from), sizes }
            }
            None => Resampling::Folds {
                count: folds,
                repeats: repeats.map_or(1, usize::from),
                hold_out,
            },
        };
        Protocol { resampling, horizon, split_at, shuffle, positive, seed, shard, time_limit }
    }

    /// The files of the learning curve. A shard has only a part of it, and writes none.
    pub(crate) fn curve_files(&self) -> Result<Vec<(PathBuf, RenderFn<CvResults>)>, Error> {
        let kinds: [OutputFileKind<CvResults>; 2] = [
            ("csv", "learner,examples,", CvResults::curve_csv),
            ("svg", CvResults::SVG_START, CvResults::curve_svg),
        ];
        let stem = self.curve.as_ref().filter(|_| self.shard.is_none());
        stem.map_or(Ok(Vec::new()), |stem| stem::files(stem, &kinds))
    }
}

/// Merges the shards in some files, where `-` is the standard input, and repeats their warnings.
pub fn merge_files(m: &mut Machine, files: &[PathBuf]) -> Result<CvResults, Error> {
    let mut shards = Vec::new();
    for file in files {
        let text = match file.as_os_str() == "-" {
            true => std::io::read_to_string(std::io::stdin()),
            false => std::fs::read_to_string(file),
        };
        let unread =
            |reason: String| Error::Task(format!("cannot merge {}: {reason}", file.display()));
        let text = text.map_err(|error| unread(error.to_string()))?;
        shards.extend(CvResults::read(&text).map_err(|error| unread(error.to_string()))?);
    }
    CvResults::merge(shards).inspect(|results| warn(m, results.plan.warnings.clone()))
}
