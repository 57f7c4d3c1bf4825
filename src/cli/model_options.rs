//! What every command on a saved model takes: the model, its task and other examples.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};

use super::flags::Flags;
use super::options::TaskOptions;
use super::output::check_outputs;
use crate::builtins::report;
use crate::engine::Machine;
use crate::model::{ExampleSource, Predictor, SavedModel, data};
use crate::syntax::Encoding;
use crate::tables;
use crate::task::{Task, format, import, sources};

/// The help for labelled examples.
pub const LABELLED: &str = "CSV files or a database; another task; or the stem of other examples (STEM.f and STEM.n, or \
    STEM.kb), and Prolog files with their facts [default: the task's own examples]";
/// The help for examples that need no labels.
pub const UNLABELLED: &str = "CSV files or a database, Prolog files of new examples and their facts, a knowledge base, a \
    stem or another task [default: the task's own examples]";

#[derive(clap::Args)]
pub struct ModelOptions {
    /// A file that `hornbeam learn -o` has saved
    pub model: PathBuf,

    /// Take the background from this task [default: the one that the model was learnt from]
    #[arg(long)]
    task: Option<PathBuf>,

    /// More examples, as in `hornbeam learn --test`
    #[arg(long, value_name = "STEM")]
    test: Option<PathBuf>,

    #[command(flatten)]
    pub options: TaskOptions,

    #[command(flatten)]
    reading: Flags<tables::ReadOptions>,
}

/// What a command runs a model on.
#[derive(Clone, Copy)]
pub struct ModelInputs<'a> {
    /// The paths that follow the model, of which the first may be a task.
    pub files: &'a [PathBuf],
    /// Whether the examples need no labels.
    pub is_unlabelled: bool,
    /// Whether there need be any examples.
    pub has_examples: bool,
    /// The file that is to be written, which must be none of those that are read.
    pub output: Option<&'a Path>,
}

impl<'a> ModelInputs<'a> {
    /// One on the examples in some files, which need no labels.
    pub fn unlabelled(files: &'a [PathBuf]) -> ModelInputs<'a> {
        ModelInputs { files, is_unlabelled: true, has_examples: true, output: None }
    }

    /// One on labelled examples.
    pub fn labelled(files: &'a [PathBuf]) -> ModelInputs<'a> {
        ModelInputs { is_unlabelled: false, ..ModelInputs::unlabelled(files) }
    }
}

impl ModelOptions {
    /// Reads the model's file.
    pub fn saved(&self, m: &mut Machine) -> anyhow::Result<SavedModel> {
        SavedModel::open(&self.model).or_else(|problem| {
            if problem.location.is_none() {
                bail!(problem.message);
            }
            report(m, *problem);
            bail!("{} cannot be used as a model", self.model.display())
        })
    }

    /// Whether the user has named any task or examples.
    pub fn names_any(&self, job: &ModelInputs<'_>) -> bool {
        self.task.is_some() || self.test.is_some() || !job.files.is_empty()
    }

    /// Loads the task and the examples, and gives `work` the model on them.
    pub fn using(
        &self,
        m: &mut Machine,
        mut saved: SavedModel,
        job: ModelInputs<'_>,
        work: &mut dyn FnMut(&mut Predictor) -> anyhow::Result<String>,
    ) -> anyhow::Result<String> {
        let (mut options, mut paths) = (self.options.clone(), job.files.to_vec());
        let first = paths.first().filter(|it| self.task.is_none() && format::is_task(it)).is_some();
        let named = self.task.clone().or_else(|| first.then(|| paths.remove(0)));
        paths.extend(self.test.clone());
        let has_tables = paths.iter().any(|path| data::is_tables(path, !saved.schema.is_empty()));
        // With tables, --encoding is theirs.
        if named.is_none() && (has_tables || options.files.encoding == Encoding::default()) {
            options.files.encoding = saved.encoding;
        }
        saved.settings.retain(|(name, _)| options.settings.iter().all(|it| it.0 != name.as_str()));
        let needs_labels = !job.is_unlabelled && saved.reads_training_labels(m.program());
        match named {
            Some(task) => options.load(m, &like_own(task, &saved))?,
            None if (has_tables || !job.has_examples) && saved.stands_alone() && !needs_labels => {
                options.load_with(m, &self.model, &mut |m| saved.load_alone(m))?
            }
            None => {
                let task = saved.own_task().map_err(|it| anyhow!("{it}; name one with --task"))?;
                options.load(m, task)?
            }
        }
        let encoding = Some(self.options.files.encoding);
        *m.state() = tables::ReadOptions { encoding, ..(*self.reading).clone() };
        let own: Vec<PathBuf> = saved.task.iter().flat_map(|it| import::outputs(it)).collect();
        let (training, ModelInputs { is_unlabelled, output, .. }) = (Task::declared_on(m), job);
        let source = ExampleSource { paths: &paths, is_unlabelled, keep_going: options.keep_going };
        let checked = |predictor: &mut Predictor| {
            let read = sources::input_files(&mut predictor.task.background);
            let inputs = [read, own, paths.clone(), vec![self.model.clone()]].concat();
            let program = predictor.task.background.program();
            Ok(check_outputs(output, &inputs, program).and_then(|()| work(predictor)))
        };
        Predictor::using(saved, &training, source, &mut |problem| report(m, problem), checked)?
    }
}

/// A stem may have an Aleph task and an ACE one: it means that of the model's kind.
fn like_own(task: PathBuf, saved: &SavedModel) -> PathBuf {
    let extension = saved.task.as_deref().and_then(Path::extension);
    extension.map(|it| task.with_added_extension(it)).filter(|it| it.is_file()).unwrap_or(task)
}
