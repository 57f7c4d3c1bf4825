//! The command line's grammar.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::host_flags::{self, HostFlags};

/// Learns rules that you can read from relational data, and runs Prolog.
///
/// With no subcommand, consults the files, then runs the goals or opens the toplevel.
#[derive(Parser)]
#[command(name = "hornbeam", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct CommandLine {
    /// Prolog files to consult, or an ACE task's .s file
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Run this goal once the files are loaded, then exit; may be repeated
    #[arg(short, long = "goal", value_name = "GOAL", allow_hyphen_values = true)]
    pub goals: Vec<String>,

    #[command(flatten)]
    pub file_options: super::options::FileOptions,

    #[command(flatten)]
    pub host: HostFlags,

    #[command(subcommand)]
    pub command: Option<Command>,
}

impl CommandLine {
    /// Reads the words of a command line. If they are wrong, says so and exits.
    pub fn read(words: Vec<std::ffi::OsString>) -> CommandLine {
        match words.get(1).and_then(|first| first.to_str()) {
            Some(first) if Command::has_subcommand(first) => CommandLine::parse_from(words),
            _ => CommandLine::parse_from(host_flags::normalised(words.into_iter())),
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    New(super::new::NewCommand),
    Import(super::import::ImportCommand),
    Check(super::check::CheckCommand),
    Learn(super::learn::LearnCommand),
    Cv(super::cv::CvCommand),
    Compare(super::compare::CompareCommand),
    Test(super::models::TestCommand),
    Predict(super::models::PredictCommand),
    Explain(super::models::ExplainCommand),
    Verify(super::models::VerifyCommand),
    Export(super::export::ExportCommand),
    Features(super::features::FeaturesCommand),
    Completions(super::completions::CompletionsCommand),
    #[command(hide = true)]
    Generate(super::generate::GenerateCommand),
    #[command(hide = true)]
    PhaseMap(super::phase_map::PhaseMapCommand),
}

const EXAMPLES: &str = "\
Commands for research on the phase transition:
  generate     Write a random learning problem as an Aleph task
  phase-map    Map the cost of covering tests, and what learners make of it

From tables:
  hornbeam import customers.csv orders.csv --target customers.churned -o churn
  hornbeam learn churn -o model.pl

From Prolog:
  hornbeam learn trains         Learn from the files of Aleph, ACE, Progol or Popper
  hornbeam family.pl            Consult a file and ask queries
  hornbeam queens.pl -g main    Run a goal and exit

Exit status: 0 on success, 1 when a goal fails, 2 on bad input or an uncaught error.";
