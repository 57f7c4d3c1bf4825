//! `hornbeam features TASK`

use std::path::PathBuf;

use super::flags::Flags;
use super::options::{TASK, TaskOptions};
use super::output::{check_outputs, print_result, save};
use crate::api::{FeatureOptions, Learner};
use crate::builtins::report;
use crate::check;
use crate::engine::Machine;
use crate::task::{Task, sources};

/// Turn a task's examples into a CSV table, with a Prolog definition for each column
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hornbeam features examples/trains/trains -o table\n  \
    hornbeam features trains --using table.pl --examples held_out -o new")]
pub struct FeaturesCommand {
    #[arg(help = TASK)]
    task: PathBuf,

    /// Write the table in STEM.csv and the definitions in STEM.pl [default: print the table]
    #[arg(short, long, value_name = "STEM")]
    output: Option<PathBuf>,

    #[command(flatten)]
    flattening: Flags<FeatureOptions>,

    #[command(flatten)]
    options: TaskOptions,
}

impl FeaturesCommand {
    /// Writes or prints the table. Gives the exit status.
    pub fn run(&self, m: &mut Machine) -> i32 {
        let FeaturesCommand { task, output, flattening, options } = self;
        options.run(m, &mut |m| {
            options.load(m, task)?;
            let files = output.as_ref().map_or(Ok(Vec::new()), |stem| flattening.files(stem))?;
            let mut inputs = [sources::input_files(m), flattening.examples.clone()].concat();
            inputs.extend(flattening.using.clone());
            check_outputs(files.iter().map(|it| &it.0), &inputs, m.program())?;
            let task = Task::declared_on(m);
            if flattening.using.is_none() {
                let warnings = check::warnings(&task, Learner::Boost.algorithm());
                warnings.into_iter().for_each(|it| report(m, it));
            }
            let sheet = flattening.sheet(m, task)?;
            files.iter().try_for_each(|(path, text)| save(path, &text(&sheet)))?;
            let (features, examples) = (sheet.definitions.named.len(), sheet.examples.len());
            let size = format!("{features} features of {examples} examples");
            let text = match files.first() {
                _ if options.json => format!("{:#}\n", sheet.to_json(files.is_empty())),
                Some((path, _)) => format!("{size} are in {}\n", path.display()),
                None => sheet.to_csv(),
            };
            print_result(m, &text)
        })
    }
}
