//! Where a learner's events go: to the trace, the record and the observer.

use crate::evaluate::{JobNotice, Observer};
use crate::learn::tree::{Tilde, aleph::AlephTree};
use crate::learn::{Algorithm, Event, Watcher};
use crate::report::{Tracer, record::Recorder};
use crate::task::Task;

/// Runs a learner, with a trace if the task asks for one and otherwise with notices of progress.
pub fn watched<T>(
    task: &Task,
    algorithm: &dyn Algorithm,
    observer: &mut Observer<'_>,
    learn: impl FnOnce(&mut Watcher<'_>) -> T,
) -> T {
    let total = task.examples.positives.len();
    let is_tree = algorithm.is(&Tilde) || algorithm.is(&AlephTree::UNADVISED);
    let mut progress = |done: usize, size: usize| {
        let share = 100 * done / total.max(1);
        // Only a learner that covers positives really counts them.
        let text = match algorithm.covers_positives() {
            true => format_args!("{done}/{total} positives, rules: {size}"),
            false if is_tree => format_args!("{share}%, leaves: {size}"),
            false => format_args!("{share}%"),
        };
        observer(JobNotice::Progress { text, done, total });
    };
    let mut tracer = (task.settings.verbosity > 0).then(|| Tracer::new(task));
    let mut recorder = Recorder::new(task);
    if tracer.is_none() {
        progress(0, 0);
    }
    learn(&mut |event| {
        match (&mut tracer, &event) {
            (Some(tracer), _) => tracer.show(&event),
            (None, &Event::Progress { left, rules }) => progress(total - left, rules),
            (None, _) => {}
        }
        recorder.iter_mut().for_each(|recorder| recorder.note(&event));
    })
}
