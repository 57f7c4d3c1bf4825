//! `hornbeam new [STEM]`

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::builder::PossibleValuesParser;
use include_dir::{Dir, File, include_dir};

use super::output::{print_result, save};
use crate::engine::Machine;
use crate::task::TaskFormat;
use crate::task::format::has_extension;

static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/examples");

/// Write a commented starter task, or the examples of the manual
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hornbeam new dishes              Write dishes.b, dishes.f and dishes.n
  hornbeam new --example trains    Write the folder examples/trains
  hornbeam new --example all       Write every example")]
pub struct NewCommand {
    /// The stem of the task's files [default: starter], or the folder for examples [default: examples]
    #[arg(value_name = "NAME")]
    name: Option<PathBuf>,

    /// Write this example instead
    #[arg(long, value_name = "EXAMPLE", value_parser = example_names())]
    example: Option<String>,
}

fn example_names() -> PossibleValuesParser {
    PossibleValuesParser::new(EXAMPLES.dirs().filter_map(|it| it.path().to_str()).chain(["all"]))
}

fn files_in(folder: &'static Dir<'_>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files_in)).collect()
}

impl NewCommand {
    pub fn run(&self, m: &mut Machine) -> anyhow::Result<()> {
        let (example, default) =
            self.example.as_deref().map_or(("starter", "starter"), |it| (it, "examples"));
        let name = self.name.as_deref().unwrap_or(Path::new(default));
        let is_whole = self.example.is_none() && has_extension(name, "b");
        let name = &if is_whole { name.with_extension("") } else { name.to_owned() };
        let place = |file: &File<'_>| match self.example {
            Some(_) => name.join(file.path()),
            None => name.with_added_extension(file.path().extension().unwrap_or_default()),
        };
        let folders = EXAMPLES.dirs().filter(|it| example == "all" || it.path() == example);
        let files: Vec<_> = folders.flat_map(files_in).map(|file| (place(file), file)).collect();
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            bail!("{} exists, so nothing was written; give another name", path.display());
        }
        let mut report = String::new();
        for (path, file) in &files {
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            folder.with_context(|| format!("cannot make the folder for {}", path.display()))?;
            save(path, file.contents_utf8().expect("the examples are text"))?;
            report += &format!("Wrote {}\n", path.display());
        }
        let is_task = |path: &&PathBuf| TaskFormat::of_main_file(path).is_some();
        if let Some(task) = files.iter().map(|(path, _)| path).rfind(is_task) {
            let task = task.to_string_lossy();
            report += &format!("Next: hornbeam learn {}\n", shlex::try_quote(&task)?);
        }
        print_result(m, &report)
    }
}
