//! `hornbeam export MODEL`

use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use itertools::Itertools;
use serde_json::json;

use super::flags::choice;
use super::model_options::{LABELLED, ModelInputs, ModelOptions};
use super::output::{check_outputs, print_result, save};
use crate::builtins::warn;
use crate::engine::Machine;
use crate::model::sql::{self, Dialect};
use crate::report::html_report;

/// Write a saved model as an HTML report, or as SQL
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hornbeam export model.pl --html report.html\n  hornbeam export model.pl --sql\n  hornbeam export model.pl --dialect postgresql -o model.sql"
)]
pub struct ExportCommand {
    #[command(flatten)]
    model: ModelOptions,

    #[arg(value_name = "EXAMPLES", help = LABELLED)]
    files: Vec<PathBuf>,

    /// Write one page with the model and its scores; the default, unless --output ends in .sql
    #[arg(long, value_name = "FILE", value_parser = destination)]
    html: Option<Option<PathBuf>>,

    /// Write a query that makes the predictions of a model over imported tables
    #[arg(long, value_name = "FILE", value_parser = destination, conflicts_with_all = ["html", "files"])]
    sql: Option<Option<PathBuf>>,

    /// The database that the query is for; implies --sql [default: sqlite]
    #[arg(long, value_parser = choice::<Dialect>(), conflicts_with_all = ["html", "files"])]
    dialect: Option<Dialect>,

    /// Write in this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The file after `--html` or `--sql` is optional, so one that was meant to be read may land there.
fn destination(name: &str) -> Result<PathBuf, &'static str> {
    const READ: [&str; 9] = ["csv", "tsv", "pl", "b", "f", "n", "s", "kb", "bg"];
    match READ.iter().any(|extension| has_extension(name.as_ref(), extension)) {
        true => Err("that is named like an input, so nothing is written over it; \
                     put the model and the examples before this option"),
        false => Ok(name.into()),
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

impl ExportCommand {
    pub fn run(&self, m: &mut Machine) -> i32 {
        self.model.options.run(m, &mut |m| {
            let named = self.html.iter().chain(&self.sql).flatten().chain(&self.output);
            let output = named
                .at_most_one()
                .map_err(|_| anyhow!("name one file to write in"))?
                .map(PathBuf::as_path);
            let is_implied =
                self.html.is_none() && output.is_some_and(|it| has_extension(it, "sql"));
            let (format, text) = match self.sql.is_some() || self.dialect.is_some() || is_implied {
                true => ("sql", self.query(m, output)?),
                false => ("html", self.page(m, output)?),
            };
            output.map_or(Ok(()), |path| save(path, &text))?;
            let shown = match (self.model.options.json, output) {
                (true, Some(path)) => {
                    format!("{:#}\n", json!({"format": format, "file": path.to_string_lossy()}))
                }
                (true, None) => format!("{:#}\n", json!({"format": format, "text": text})),
                (false, Some(_)) => String::new(),
                (false, None) => text,
            };
            print_result(m, &shown)
        })
    }

    fn query(&self, m: &mut Machine, output: Option<&Path>) -> anyhow::Result<String> {
        let saved = self.model.saved(m)?;
        ensure!(!saved.schema.is_empty(), sql::NOT_IMPORTED);
        let job = ModelInputs { has_examples: false, output, ..ModelInputs::unlabelled(&[]) };
        let dialect = self.dialect.unwrap_or_default();
        self.model.using(m, saved, job, &mut |predictor| Ok(predictor.sql(dialect)?))
    }

    fn page(&self, m: &mut Machine, output: Option<&Path>) -> anyhow::Result<String> {
        let saved = self.model.saved(m)?;
        let job = ModelInputs { output, ..ModelInputs::labelled(&self.files) };
        let title = saved.title();
        match saved.own_task() {
            Err(why) if !self.model.names_any(&job) => {
                saved.impose_schema(m.program_mut());
                let inputs = std::slice::from_ref(&saved.path);
                check_outputs(output, inputs, m.program())?;
                warn(m, [format!("{why}, so the report has no scores")]);
                Ok(html_report(&saved.model, &title, m.program()))
            }
            _ => self.model.using(m, saved, job, &mut |predictor| Ok(predictor.html(&title)?)),
        }
    }
}
