//! A task and an algorithm, with the examples that `leave_out` keeps from every model.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::ace_outputs::{self, SplitOutputs};
use super::induce::conclude;
use super::models::keep_model;
use super::{algorithm, observed, session};
use crate::api::{self, Learner};
use crate::builtins::{describe, write_output};
use crate::engine::{Machine, Stop};
use crate::learn::{score_in_time, tree};
use crate::model::{Dataset, Model};
use crate::report;
use crate::task::{Declarations, ExampleSubset, Task, ace, refusal};
use crate::term::Cell;

pub struct AceExperiment {
    pub task: Task,
    pub learner: Learner,
    pub data: Dataset,
    /// The examples that are not left out.
    pub kept: ExampleSubset,
}

impl AceExperiment {
    /// Without an algorithm, it is Tilde.
    pub fn new(m: &mut Machine, algorithm: Option<Cell>) -> Result<AceExperiment, Stop> {
        let mut task = session::task(m)?;
        let learner = algorithm.map(|it| algorithm::read(m, it, &mut task.settings)).transpose()?;
        let data = session::proving(m, &task, |_| tree::dataset(&task))?;
        let application = m.state::<Declarations>().application.clone();
        let left_out = match application.as_ref().and_then(|it| it.leave_out.as_ref()) {
            Some((query, location)) => ace::subset(m, &task, ace::HoldOutQuery::LeftOut(query))
                .map_err(|stop| match stop {
                    Stop::Thrown(_) | Stop::Exhausted => refusal(format!(
                        "{location}: leave_out cannot be run: {}",
                        describe(m, &stop)
                    )),
                    _ => stop,
                })?,
            None => vec![false; data.keys.len()],
        };
        let kept = data.all().into_iter().filter(|&at| !left_out[at as usize]).collect();
        Ok(AceExperiment { task, learner: learner.unwrap_or(Learner::Tree), data, kept })
    }

    /// Learns a model and makes it the session's. If it is shown, it is also tested and written out.
    pub fn learn(&self, m: &mut Machine, is_shown: bool) -> Result<Model, Stop> {
        let (task, (trained, held_out)) = (&self.task, self.random_split());
        let examples =
            session::test_examples(m)?.unwrap_or_else(|| task.examples.select(&held_out));
        let (training, test) = (task.narrowed(&trained), Task { examples, ..task.fork() });
        let test = Some(&test).filter(|test| is_shown && !ExampleSubset::all(test).is_empty());
        let mut learnt =
            observed(m, |observer| api::fit(&training, self.learner.algorithm(), test, observer))?;
        match learnt.rules() {
            Some(rules) => session::keep_theory(m, task, rules.theory.clone())?,
            None => keep_model(m, learnt.model.clone()),
        }
        if is_shown {
            let text = report::prolog(&learnt, task);
            write_output(m, &text)?;
            ace_outputs::write(m, "out", &text);
            let predicted = session::proving(m, task, |proving| {
                let predict =
                    |it: &Task| SplitOutputs::of(it, &learnt.model, [&trained, &held_out], proving);
                score_in_time(task, &mut learnt.interrupted, predict)
            })?;
            predicted.into_iter().for_each(|it| ace_outputs::predictions(m, task, &[it]));
        }
        conclude(m, &learnt).map(|()| learnt.model)
    }

    /// The examples to learn from, and those that are left out or in the `random_test_set`.
    fn random_split(&self) -> (ExampleSubset, ExampleSubset) {
        let mut random = ChaCha8Rng::seed_from_u64(!self.task.seed());
        let share = self.task.settings.random_test_set;
        let is_trained = |&at: &u32| !random.random_bool(share) && self.kept.contains(at);
        let (trained, others): (Vec<u32>, Vec<u32>) =
            self.data.all().into_iter().partition(is_trained);
        (trained.into_iter().collect(), others.into_iter().collect())
    }
}
