//! `hornbeam import FILE... --target TABLE.COLUMN -o STEM`

use std::path::PathBuf;

use super::flags::Flags;
use super::options::FileOptions;
use super::output::print_result;
use super::watchdog::Watchdog;
use crate::api::import;
use crate::engine::Machine;
use crate::tables;

/// Turn CSV files or a SQLite database into a task
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    hornbeam import examples/shop/*.csv --target customers.churned -o churn")]
pub struct ImportCommand {
    /// CSV files, each a table named after its file, or SQLite databases
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Write the task to STEM.b, STEM.f, STEM.n and STEM.facts.pl
    #[arg(short, long, value_name = "STEM")]
    output: PathBuf,

    #[command(flatten)]
    options: Flags<tables::ImportOptions>,

    #[command(flatten)]
    reading: Flags<tables::ReadOptions>,

    #[command(flatten)]
    text: FileOptions,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl ImportCommand {
    pub fn run(&self, m: &mut Machine) -> anyhow::Result<()> {
        self.text.apply(m);
        let _watchdog = Watchdog::prompt(m);
        let options =
            tables::ImportOptions { reading: (*self.reading).clone(), ..(*self.options).clone() };
        let report = import(m, &self.files, &self.output, &options)?;
        let text = if self.json { format!("{:#}\n", report.to_json()) } else { report.to_string() };
        print_result(m, &text)
    }
}
