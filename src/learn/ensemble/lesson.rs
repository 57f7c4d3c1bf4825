//! What one model is learnt from.

use super::Aims;
use crate::engine::Interrupt;
use crate::learn::loss::Loss;
use crate::model::{Error, Labels};
use crate::task::language::Target;
use crate::task::{Settings, Task};

/// Is told how many members there are so far, and about how many there will be at most.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);

pub struct Lesson<'l> {
    pub loss: Loss<'l>,
    /// The training examples, in order.
    pub examples: &'l [u32],
    pub settings: &'l Settings,
    pub aims: Aims,
    pub target: &'l Target,
    /// Whether rules are to be clauses for the target, which hold of its positives.
    pub is_theory: bool,
    pub seed: u64,
    pub progress: Progress<'l>,
    pub interrupt: &'l Interrupt,
}

impl<'l> Lesson<'l> {
    pub fn new(
        task: &'l Task,
        (target, labels): (&'l Target, &'l Labels),
        examples: &'l [u32],
        progress: Progress<'l>,
    ) -> Result<Lesson<'l>, Error> {
        let aims = Aims::new(task, labels, examples)?;
        Ok(Lesson {
            loss: Loss { labels, class_weights: aims.class_weights.clone() },
            examples,
            settings: &task.settings,
            aims,
            target,
            is_theory: task.bias.language.is_none() && target.predicted.is_empty(),
            seed: task.seed(),
            progress,
            interrupt: task.background.interrupt(),
        })
    }
}
