//! The folders in which the shards of a sweep keep their journals.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::journal::{CsvRow, ResumableCsv};
use crate::evaluate::Shard;

const PREFIX: &str = "shard-";
const BETWEEN: &str = "-of-";

/// The folder of one shard, within that of the sweep.
pub fn folder(sweep: &Path, shard: Shard) -> PathBuf {
    sweep.join(format!("{PREFIX}{shard}").replace('/', BETWEEN))
}

/// The rows of every shard's journal with this name.
pub fn rows<R: CsvRow>(sweep: &Path, name: &str) -> anyhow::Result<Vec<R>> {
    let failure = || format!("cannot merge {}", sweep.display());
    let shard = |entry: std::fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix(PREFIX)?.replace(BETWEEN, "/").parse().ok()
    };
    let entries = std::fs::read_dir(sweep).with_context(failure)?;
    let shards: Vec<Shard> = entries.flatten().filter_map(shard).collect();
    Shard::check_complete(&shards).map_err(|reason| anyhow!(reason)).with_context(failure)?;
    let mut rows = Vec::new();
    for shard in shards {
        rows.extend(ResumableCsv::open(folder(sweep, shard).join(name))?.rows);
    }
    Ok(rows)
}
