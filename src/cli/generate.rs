//! `hornbeam generate STEM`

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};

use crate::builtins::replace_file;
use crate::engine::Machine;
use crate::model::Error;
use crate::phase::{PhasePoint, RandomProblem, Set};
use crate::syntax;
use crate::task::Sign;
use crate::task::format::has_extension;
use crate::term::{Atom, Value};

/// Write a random learning problem as an Aleph task, and print its concept
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hornbeam generate hard -m 10 -L 16 --seed 1\n  \
                        hornbeam learn hard --learner beam")]
pub struct GenerateCommand {
    /// Write STEM.b, STEM.f and STEM.n, and the test set as STEM_test.f and STEM_test.n
    stem: PathBuf,

    /// The literals of the concept
    #[arg(short = 'm', long, value_name = "m")]
    literals: usize,

    /// The constants of an example
    #[arg(short = 'L', long, value_name = "L")]
    constants: usize,

    #[command(flatten)]
    plane: PhasePlaneOptions,

    /// The examples of each class, for training and again for testing
    #[arg(long, value_name = "COUNT", default_value_t = RandomProblem::EACH_CLASS as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    examples: u32,

    /// Write over files that exist
    #[arg(long)]
    force: bool,
}

/// What stays the same across the plane of m and L.
#[derive(clap::Args)]
pub struct PhasePlaneOptions {
    /// The variables of the concept
    #[arg(short = 'n', long, value_name = "n", default_value_t = 4)]
    variables: usize,

    /// The pairs in each relation of an example
    #[arg(short = 'N', long, value_name = "N", default_value_t = 100)]
    pairs: usize,

    /// Seed the random numbers
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    pub seed: u64,
}

impl PhasePlaneOptions {
    /// What tells its files from those of other planes.
    pub fn name(&self) -> String {
        format!("n{}-N{}", self.variables, self.pairs)
    }

    pub fn point(&self, literals: usize, constants: usize) -> PhasePoint {
        PhasePoint { variables: self.variables, literals, constants, pairs: self.pairs }
    }
}

impl GenerateCommand {
    pub fn run(&self, m: &mut Machine) -> anyhow::Result<()> {
        let point = self.plane.point(self.literals, self.constants);
        let each = self.examples as usize;
        RandomProblem::check(point, each).map_err(|reason| anyhow!(reason))?;
        let is_whole = has_extension(&self.stem, "b");
        let stem = if is_whole { self.stem.with_extension("") } else { self.stem.clone() };
        let name = stem.file_name().and_then(|name| name.to_str());
        let name = name.filter(|name| stem.to_string_lossy().ends_with(name));
        let name =
            name.with_context(|| format!("{} is no stem for a task's files", stem.display()))?;
        let names = [".b", ".f", ".n", "_test.f", "_test.n"].map(|end| format!("{name}{end}"));
        let paths = names.each_ref().map(|name| stem.with_file_name(name));
        for path in paths.iter().filter(|_| !self.force) {
            ensure!(!path.exists(), "{} exists; --force writes over it", path.display());
        }
        let problem = RandomProblem::new(point, each, self.plane.seed, m.interrupt())
            .map_err(|_| Error::Interrupted)?;
        let quoted =
            |name: &str| syntax::writeq(Value::from(Atom::new(name)).term(), m.program().ops());
        let (positives, negatives) = (quoted(&names[3]), quoted(&names[4]));
        let tests = format!(":- set(test_pos, {positives}).\n:- set(test_neg, {negatives}).\n");
        let texts = [
            tests + &problem.background(),
            problem.atoms(Set::Training, Sign::Positive),
            problem.atoms(Set::Training, Sign::Negative),
            problem.atoms(Set::Test, Sign::Positive),
            problem.atoms(Set::Test, Sign::Negative),
        ];
        for (path, text) in paths.iter().zip(texts) {
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            let written = folder.and_then(|()| replace_file(path, &text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        super::output::print_result(m, &(problem.concept.text() + "\n"))
    }
}
