//! A task and an algorithm, with the examples that `leave_out` keeps from every model.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{algorithm, session};
use crate::builtins::describe;
use crate::engine::{Machine, Stop};
use crate::learn::{Learner, tree};
use crate::model::Dataset;
use crate::task::{Declarations, Subset, Task, ace, refusal};
use crate::term::Cell;

pub struct Trial {
    pub task: Task,
    pub learner: Learner,
    pub data: Dataset,
    /// The examples that are not left out.
    pub kept: Subset,
}

impl Trial {
    /// Without an algorithm, it is Tilde.
    pub fn new(m: &mut Machine, algorithm: Option<Cell>) -> Result<Trial, Stop> {
        let mut task = session::task(m)?;
        let learner = algorithm.map(|it| algorithm::read(m, it, &mut task.settings)).transpose()?;
        let data = session::proving(m, &task, |_| tree::dataset(&task))?;
        let application = m.state::<Declarations>().application.clone();
        let left_out = match application.as_ref().and_then(|it| it.leave_out.as_ref()) {
            Some((query, location)) => {
                ace::subset(m, &task, ace::Subset::LeftOut(query)).map_err(|stop| match stop {
                    Stop::Thrown(_) | Stop::Exhausted => refusal(format!(
                        "{location}: leave_out cannot be run: {}",
                        describe(m, &stop)
                    )),
                    _ => stop,
                })?
            }
            None => vec![false; data.keys.len()],
        };
        let kept = data.all().into_iter().filter(|&at| !left_out[at as usize]).collect();
        Ok(Trial { task, learner: learner.unwrap_or(Learner::Tree), data, kept })
    }

    /// The examples to learn from, and those that are left out or in the `random_test_set`.
    pub fn random_split(&self) -> (Subset, Subset) {
        let mut random = ChaCha8Rng::seed_from_u64(!self.task.seed());
        let share = self.task.settings.random_test_set;
        let is_trained = |&at: &u32| !random.random_bool(share) && self.kept.contains(at);
        let (trained, others): (Vec<u32>, Vec<u32>) =
            self.data.all().into_iter().partition(is_trained);
        (trained.into_iter().collect(), others.into_iter().collect())
    }
}
