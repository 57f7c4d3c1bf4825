//! `hornbeam check TASK`

use std::path::PathBuf;

use anyhow::bail;

use super::FAILURE;
use super::options::{TASK, TaskOptions};
use super::output::print_result;
use crate::api::Learner;
use crate::builtins::{self, collect_diagnostics, report};
use crate::check::{self, Finding};
use crate::engine::Machine;
use crate::task::Task;

/// Find the slips in a task's modes, settings and examples
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hornbeam check examples/trains/trains

Exit status: 0 with no errors, 1 with errors, 2 if there is no task to check.")]
pub struct CheckCommand {
    #[arg(help = TASK)]
    task: PathBuf,

    /// Exit with status 1 for warnings too
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    options: TaskOptions,
}

impl CheckCommand {
    /// Checks and reports. Gives the exit status.
    pub fn run(&self, m: &mut Machine) -> i32 {
        let mut has_failed = false;
        let status = self.options.run(m, &mut |m| {
            let _watchdog = super::watchdog::Watchdog::prompt(m);
            builtins::send_output_to_stderr(m);
            let findings = self.findings(m)?;
            has_failed = findings.iter().any(|finding| finding.is_error || self.strict);
            let text = if self.options.json {
                format!("{:#}\n", crate::report::findings::json(&findings))
            } else {
                crate::report::findings::text(&findings)
            };
            print_result(m, &text)
        });
        if status == 0 && has_failed { FAILURE } else { status }
    }

    fn findings(&self, m: &mut Machine) -> anyhow::Result<Vec<Finding>> {
        let (loaded, mut diagnostics) =
            collect_diagnostics(m, |m| self.options.load(m, &self.task));
        if loaded.is_err() || builtins::loaded_files(m).is_empty() {
            diagnostics.into_iter().for_each(|diagnostic| report(m, diagnostic));
            loaded?;
            bail!("there is no task to check");
        }
        let task = Task::declared_on(m);
        let noticed = &task.bias.origins.noticed;
        diagnostics.retain(|diagnostic| noticed.iter().all(|it| it.as_warning() != *diagnostic));
        // A part of the task is missing, and most faults in the rest would follow from that.
        let is_broken = diagnostics.iter().any(|it| it.is_error()) && !self.options.keep_going;
        let found = if is_broken {
            check::noticed(&task)
        } else {
            check::check(&task, Learner::usual_for(&task).algorithm())?
        };
        Ok(diagnostics.into_iter().map(Finding::from).chain(found).collect())
    }
}
