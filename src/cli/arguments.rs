//! The command line's grammar.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::host_flags::{self, HostFlags};

/// A Prolog engine with inductive logic programming built in.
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
    Learn(super::learn::LearnCommand),
    Import(super::import::ImportCommand),
    Check(super::check::CheckCommand),
    Cv(super::cv::CvCommand),
    Compare(super::compare::CompareCommand),
    Test(super::models::TestCommand),
    Predict(super::models::PredictCommand),
    Explain(super::models::ExplainCommand),
    Verify(super::models::VerifyCommand),
    Export(super::export::ExportCommand),
    Features(super::features::FeaturesCommand),
    Generate(super::generate::GenerateCommand),
    PhaseMap(super::phase_map::PhaseMapCommand),
    New(super::new::NewCommand),
    Completions(super::completions::CompletionsCommand),
}

const EXAMPLES: &str = "\
Examples:
  hornbeam new                  Write a commented task to start from
  hornbeam learn trains         Learn from trains.b, trains.f and trains.n
  hornbeam learn loans.s        Learn a tree from loans.s, loans.kb and loans.bg
  hornbeam loans.s              Run the execute lines of loans.s
  hornbeam family.pl            Consult a file and ask queries
  hornbeam queens.pl -g main    Run a goal and exit

Exit status: 0 on success, 1 when a goal fails, 2 on bad input or an uncaught error.";
