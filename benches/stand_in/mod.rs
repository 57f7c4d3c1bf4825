//! Writes the synthetic stand-in for the Sisyphus database, with `../shared/tools/make_sisyphus.py`.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

/// The seeds on the command line, or else the first so many.
pub fn seeds(usual: u32) -> Vec<String> {
    let seeds: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if seeds.is_empty() { (1..=usual).map(|seed| seed.to_string()).collect() } else { seeds }
}

pub fn generate(seed: &str, folder: &Path, train: u32, test: u32) -> Result<()> {
    let tool = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/tools/make_sisyphus.py");
    let sizes = [format!("--train={train}"), format!("--test={test}")];
    let output = Command::new("python3").arg(tool).arg(seed).arg(folder).args(sizes).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
