//! `hornbeam test | predict | explain | verify MODEL`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::anyhow;
use serde_json::{Value as Json, json};

use super::FAILURE;
use super::model_options::{LABELLED, ModelInputs, ModelOptions, UNLABELLED};
use super::output::{print_result, save};
use crate::engine::Machine;
use crate::model::Predictor;
use crate::syntax;

/// Score a saved model on labelled examples
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hornbeam test model.pl\n  hornbeam test model.pl held_out")]
pub struct TestCommand {
    #[command(flatten)]
    model: ModelOptions,

    #[arg(value_name = "EXAMPLES", help = LABELLED)]
    files: Vec<PathBuf>,

    /// Score a model over tables in Aleph's or Tilde's layout, and not in the tables' words
    #[arg(long)]
    prolog: bool,
}

/// Label examples with a saved model, as CSV with probabilities
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hornbeam predict model.pl new.pl -o predictions.csv")]
pub struct PredictCommand {
    #[command(flatten)]
    model: ModelOptions,

    #[arg(value_name = "EXAMPLES", help = UNLABELLED)]
    files: Vec<PathBuf>,

    /// Write the predictions in this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Show the reasons for one prediction, and the facts behind them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hornbeam explain model.pl 'eastbound(east1)'")]
pub struct ExplainCommand {
    #[command(flatten)]
    model: ModelOptions,

    /// The example as a Prolog term, with or without its label; or its one key
    #[arg(allow_negative_numbers = true)]
    example: String,

    /// Another task, or files with the example's facts
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Explain a model over tables by goals and their proofs, and not in the tables' words
    #[arg(long)]
    prolog: bool,
}

/// Check that Scryer Prolog gets the same predictions from a saved model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hornbeam verify model.pl\n\nExit status: 1 if they differ.")]
pub struct VerifyCommand {
    #[command(flatten)]
    model: ModelOptions,

    #[arg(value_name = "EXAMPLES", help = UNLABELLED)]
    files: Vec<PathBuf>,
}

/// A result, in the form that is asked for.
enum TextOrJson {
    Text(String),
    Json(Json),
}

impl ModelOptions {
    /// Prints or saves what `work` gives, and gives the exit status.
    fn run(
        &self,
        m: &mut Machine,
        job: ModelInputs<'_>,
        work: &mut dyn FnMut(&mut Predictor, bool) -> anyhow::Result<TextOrJson>,
    ) -> i32 {
        self.options.run(m, &mut |m| {
            let _watchdog = super::watchdog::Watchdog::prompt(m);
            let (started, saved, output) = (Instant::now(), self.saved(m)?, job.output);
            let text = self.using(m, saved, job, &mut |predictor| {
                Ok(match work(predictor, self.options.json)? {
                    TextOrJson::Text(text) => text,
                    TextOrJson::Json(mut result) => {
                        result["kind"] = json!(predictor.model.kind());
                        result["cut_short"] = json!(predictor.proving.cut_short());
                        result["seconds"] = json!(started.elapsed().as_secs_f64());
                        format!("{result:#}\n")
                    }
                })
            })?;
            output.map_or_else(|| print_result(m, &text), |path| save(path, &text))
        })
    }
}

impl TestCommand {
    pub fn run(&self, m: &mut Machine) -> i32 {
        self.model.run(m, ModelInputs::labelled(&self.files), &mut |predictor, is_json| {
            let predictions = predictor.test()?;
            Ok(match is_json {
                true => TextOrJson::Json(predictor.performance_json(&predictions)),
                false if self.prolog => {
                    TextOrJson::Text(predictor.prolog_performance(&predictions))
                }
                false => TextOrJson::Text(predictor.performance(&predictions)?),
            })
        })
    }
}

impl PredictCommand {
    pub fn run(&self, m: &mut Machine) -> i32 {
        let job =
            ModelInputs { output: self.output.as_deref(), ..ModelInputs::unlabelled(&self.files) };
        self.model.run(m, job, &mut |predictor, is_json| {
            let table = predictor.predict()?;
            Ok(if is_json {
                TextOrJson::Json(table.to_json())
            } else {
                TextOrJson::Text(table.to_csv())
            })
        })
    }
}

impl ExplainCommand {
    pub fn run(&self, m: &mut Machine) -> i32 {
        self.model.run(m, ModelInputs::unlabelled(&self.files), &mut |predictor, is_json| {
            let ops = predictor.task.background.program().ops();
            let example =
                predictor.key(&self.example)?.map_or_else(|| syntax::parse(&self.example, ops), Ok);
            let example = example.map_err(|it| {
                anyhow!("the example {} is no Prolog term: {}", self.example, it.problem)
            })?;
            let explain =
                if self.prolog { Predictor::explain_in_prolog } else { Predictor::explain };
            let why = explain(predictor, example.term())?;
            Ok(if is_json {
                TextOrJson::Json(why.to_json())
            } else {
                TextOrJson::Text(why.to_string())
            })
        })
    }
}

impl VerifyCommand {
    pub fn run(&self, m: &mut Machine) -> i32 {
        let mut agrees = true;
        let status =
            self.model.run(m, ModelInputs::unlabelled(&self.files), &mut |predictor, is_json| {
                let verdict = predictor.verify()?;
                agrees = verdict.differences.is_empty();
                Ok(if is_json {
                    TextOrJson::Json(json!(verdict))
                } else {
                    TextOrJson::Text(verdict.to_string())
                })
            });
        if agrees { status } else { status.max(FAILURE) }
    }
}
