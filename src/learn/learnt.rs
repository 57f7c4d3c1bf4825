//! What every learner gives.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{SearchFindings, score_in_time};
use crate::model::{
    CutShortProofs, Error, Model, PredictionScore, Predictions, ProofContext, RuleSet,
    TestImportance, Theory, TheoryCoverage,
};
use crate::syntax::Diagnostic;
use crate::task::{Examples, Task};

/// A model, how it came about, and how well it does.
pub struct Learnt {
    /// The model.
    pub model: Model,
    /// How it does on the examples that it was learnt from. After an interrupt it may count none.
    pub training: PredictionScore,
    /// The clauses or the tests that were scored.
    pub nodes: usize,
    /// Whether the machine's interrupt ended learning early. It has been cleared.
    pub interrupted: bool,
    /// Whether it was for lack of time that work was left undone.
    pub timed_out: bool,
    /// The limit on work or memory that ended it, if one did.
    pub exhausted: Option<Stopped>,
    /// How long learning took.
    pub time: Duration,
    /// An ensemble's tests that matter most, in that order.
    pub ranking: Vec<TestImportance>,
    /// The examples outside its training set, each with its leaf, if a tree's learner has routed them.
    pub held_out: Vec<(u32, usize)>,
    /// What the searches for a theory found besides its rules.
    pub search: SearchFindings,
    /// Additions to its report.
    pub notes: Vec<ReportNote>,
    /// Its predictions for test examples. This and the rest are filled in by `api::fit`.
    pub test: Option<Predictions>,
    /// Whether an interrupt left no time for those predictions.
    pub is_untested: bool,
    /// The proofs that were cut short.
    pub cut_short: Vec<CutShortProofs>,
    /// Warnings about the model, which belong after its report.
    pub advice: Vec<Diagnostic>,
}

impl Learnt {
    /// A finished model, of which nothing else is known.
    pub fn new(model: Model, training: PredictionScore) -> Learnt {
        Learnt {
            model: match model {
                Model::Ensemble(ensemble) => Model::Ensemble(ensemble.rounded()),
                model => model,
            },
            training,
            nodes: 0,
            interrupted: false,
            timed_out: false,
            exhausted: None,
            time: Duration::ZERO,
            ranking: Vec::new(),
            held_out: Vec::new(),
            search: SearchFindings::default(),
            notes: Vec::new(),
            test: None,
            is_untested: false,
            cut_short: Vec::new(),
            advice: Vec::new(),
        }
    }

    /// A theory, which has no scores until it is assessed.
    pub fn of_theory(theory: Theory) -> Learnt {
        let blank = TheoryCoverage::unknown(&theory);
        Learnt::new(Model::Rules(RuleSet::new(theory, &blank)), blank.confusion.into())
    }

    /// Scores a theory on its training examples. An interrupt leaves that only a little time.
    pub(super) fn assess_theory(
        &mut self,
        task: &Task,
        examples: &Examples,
        proving: &mut ProofContext,
    ) -> Result<(), Error> {
        let Model::Rules(RuleSet { theory, .. }) = &self.model else {
            unreachable!("the learner of any other model scores it");
        };
        let assess = |task: &Task| theory.assess(task, examples, proving);
        let training = score_in_time(task, &mut self.interrupted, assess)?;
        let training = training.unwrap_or_else(|| TheoryCoverage::unknown(theory));
        self.set_assessment(training);
        Ok(())
    }

    /// Records what a theory makes of its training examples.
    pub(super) fn set_assessment(&mut self, training: TheoryCoverage) {
        if let Model::Rules(rules) = &mut self.model {
            *rules = RuleSet::new(std::mem::take(&mut rules.theory), &training);
        }
        (self.training, self.search.covered) = (training.confusion.into(), training.covered);
    }

    /// The model, if it is a theory.
    pub fn rules(&self) -> Option<&RuleSet> {
        if let Model::Rules(rules) = &self.model { Some(rules) } else { None }
    }

    /// Whether there was time to score it on its training examples.
    pub fn is_scored(&self) -> bool {
        self.training.examples() > 0
    }

    /// Why the job ended.
    pub fn stopped(&self) -> Stopped {
        match self.interrupted || self.is_untested {
            _ if self.timed_out => Stopped::TimeLimit,
            _ if let Some(limit) = self.exhausted => limit,
            true => Stopped::Interrupted,
            false => Stopped::Finished,
        }
    }
}

/// Why a job ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stopped {
    /// All its work was done.
    Finished,
    /// A search needed more work than `search_work` allows.
    WorkLimit,
    /// A search needed more memory than `cache_memory` allows.
    MemoryLimit,
    /// The time limit passed.
    TimeLimit,
    /// The engine's interrupt was raised.
    Interrupted,
}

impl Stopped {
    /// The cause in words, unless the job is finished.
    pub fn cause(self) -> Option<&'static str> {
        match self {
            Stopped::Finished => None,
            Stopped::WorkLimit => Some("the search did all the work that search_work allows"),
            Stopped::MemoryLimit => Some("the search filled the memory that cache_memory allows"),
            Stopped::TimeLimit => Some("the time limit passed"),
            Stopped::Interrupted => Some("learning was interrupted"),
        }
    }
}

/// An addition to the report on a model.
#[derive(Clone, Debug)]
pub struct ReportNote {
    /// Whole lines, which end the report.
    pub text: String,
    /// The key that it has in the report as JSON.
    pub key: &'static str,
    /// Its value there.
    pub json: serde_json::Value,
}
