//! Times the programs in `benches/prolog` on Hornbeam and on `swipl -O`.
//!
//! `cargo bench --bench engine [-- NAME...]` prints the least processor time of three runs of each
//! on each system, without start-up or loading, and fails if the two give different results.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const RUNS: usize = 3;
const SIZES: [u32; 2] = [10_000, 1_000_000];

struct Benchmark {
    name: String,
    file: PathBuf,
    /// Binds `R` to the result.
    goal: String,
}

impl Benchmark {
    /// The seconds that one run took, and its result.
    fn time(&self, mut system: Command) -> Result<(f64, String)> {
        let clock = |variable| format!("statistics(process_cputime, {variable})");
        let goal = format!(
            "{}, {}, {}, T is B - A, write(T), nl, print(R), nl, halt",
            clock("A"),
            self.goal,
            clock("B")
        );
        let output = system.args(["-g", &goal]).arg(&self.file).output();
        let output = output.with_context(|| format!("cannot run {:?}", system.get_program()))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout)?;
        let (seconds, result) = text.split_once('\n').context("no time was printed")?;
        Ok((seconds.parse()?, result.to_string()))
    }

    /// Prints a row, and gives how many times faster Hornbeam is.
    fn compare(&self) -> Result<f64> {
        let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..RUNS {
            let mut swipl = Command::new("swipl");
            swipl.arg("-O");
            let hornbeam = self.time(Command::new(env!("CARGO_BIN_EXE_hornbeam")))?;
            let swipl = self.time(swipl)?;
            ensure!(hornbeam.1 == swipl.1, "{}: {} against {}", self.name, hornbeam.1, swipl.1);
            (ours, theirs) = (ours.min(hornbeam.0), theirs.min(swipl.0));
        }
        let ratio = theirs / ours;
        println!("| {} | {:.0} | {:.0} | {ratio:.1} |", self.name, ours * 1e3, theirs * 1e3);
        Ok(ratio)
    }
}

fn programs(folder: &Path) -> Result<Vec<Benchmark>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let benchmark = |file: PathBuf| {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Benchmark { name, file, goal: "run(R)".into() }
    };
    Ok(files.into_iter().map(benchmark).collect())
}

fn operations(file: &Path) -> Result<Vec<Benchmark>> {
    let text = fs::read_to_string(file)?;
    let cases =
        text.lines().filter_map(|line| Some(line.strip_prefix("case(")?.split_once(',')?.0));
    let sized = |case| {
        SIZES.map(|size| Benchmark {
            name: format!("{case} {size}"),
            file: file.into(),
            goal: format!("run({case}, {size}, R)"),
        })
    };
    Ok(cases.flat_map(sized).collect())
}

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/prolog");
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let groups = [
        ("classic", programs(&folder.join("classic"))?),
        ("libraries", programs(&folder.join("libraries"))?),
        ("constraints", programs(&folder.join("constraints"))?),
        ("operations", operations(&folder.join("operations.pl"))?),
    ];
    for (group, mut benchmarks) in groups {
        let is_wanted =
            |name: &str| wanted.iter().any(|word| word == group || name.starts_with(word));
        benchmarks.retain(|benchmark| wanted.is_empty() || is_wanted(&benchmark.name));
        if !benchmarks.is_empty() {
            println!("| {group} | Hornbeam, ms | swipl -O, ms | Ratio |\n|---|--:|--:|--:|");
            let ratios = benchmarks.iter().map(Benchmark::compare).collect::<Result<Vec<_>>>()?;
            let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
            println!("| geometric mean | | | {:.1} |\n", mean.exp());
        }
    }
    Ok(())
}
