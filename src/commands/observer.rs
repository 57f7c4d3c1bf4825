//! Shows a job's messages and progress to the user of a machine.

use std::fmt;

use crate::builtins::report;
use crate::engine::Machine;
use crate::evaluate::{JobNotice, Observer};

/// A display of how far a job has come. It goes away when it is dropped.
pub trait ProgressBar: Send {
    /// Shows a text, and the share of the work that is done.
    fn show(&self, text: fmt::Arguments<'_>, done: usize, total: usize);

    /// Takes it off the screen while something is printed.
    fn hidden(&self, print: &mut dyn FnMut());
}

/// Makes progress bars. Only a front with a terminal has any.
#[derive(Clone, Default)]
pub struct ProgressBarFactory(pub Option<fn() -> Box<dyn ProgressBar>>);

/// Runs a job with a progress bar, and reports its messages.
pub fn observed<T>(m: &mut Machine, job: impl FnOnce(&mut Observer<'_>) -> T) -> T {
    let (new_bar, mut bar) = (m.state::<ProgressBarFactory>().0, None::<Box<dyn ProgressBar>>);
    job(&mut |notice| match (notice, &bar) {
        (JobNotice::Message(message), Some(bar)) => bar.hidden(&mut || report(m, message.clone())),
        (JobNotice::Message(message), None) => report(m, message),
        (JobNotice::Progress { text, done, total }, _) => {
            if let Some(new_bar) = new_bar {
                bar.get_or_insert_with(new_bar).show(text, done, total);
            }
        }
    })
}
