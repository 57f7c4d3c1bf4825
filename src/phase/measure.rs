//! What is measured at one point of the plane: the covering test, and how a learner does.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Concept, PhasePoint, RandomExample, RandomProblem};
use crate::cover::matcher::{CspSolver, subsumes};
use crate::engine::{Interrupt, Machine, Stop};
use crate::learn::{Algorithm, Deadline};
use crate::model::{Error, ProofContext, RuleSet, Theory};
use crate::syntax::{self, Ops};

/// Declares a row of a CSV file that begins with a point and a seed. `csv` cannot flatten a struct.
macro_rules! row {
    ($(#[$attribute:meta])* $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[allow(missing_docs)]
        pub struct $name {
            pub n: usize,
            #[serde(rename = "N")]
            pub pairs: usize,
            pub m: usize,
            #[serde(rename = "L")]
            pub constants: usize,
            pub seed: u64,
            $($fields)*
        }

        impl $name {
            /// Where it was measured.
            pub fn point(&self) -> PhasePoint {
                let $name { n: variables, m: literals, constants, pairs, .. } = *self;
                PhasePoint { variables, literals, constants, pairs }
            }
        }
    };
}

row! {
    /// Random covering tests at one point: the paper's Figure 1.
    #[derive(Copy)]
    CoverStats {
        /// The tests, each of a new concept on a new example.
        pub trials: usize,
        /// The share that succeeded.
        pub probability: f64,
        /// The mean number of values that the matcher checked before it found a model or failed.
        pub checks: f64,
    }
}

/// Where a point lies.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    /// Nearly every test succeeds.
    Yes,
    /// Between the two.
    Transition,
    /// Nearly every test fails.
    No,
}

impl CoverStats {
    /// Runs `trials` covering tests.
    pub fn measure(
        point: PhasePoint,
        trials: usize,
        seed: u64,
        stop: &Interrupt,
    ) -> Result<CoverStats, Stop> {
        let trial = |number: usize| {
            // Problems take their streams from 0 up.
            let mut rng = point.rng(seed, !(number as u64));
            let network =
                Concept::random(point, &mut rng).network(&RandomExample::random(point, &mut rng));
            let mut search = CspSolver::new(&network, stop);
            let holds = search.holds()?;
            match stop.is_raised() {
                true => Err(Stop::Interrupted),
                false => Ok([holds.into(), search.checks()]),
            }
        };
        let add = |a: [usize; 2], b: [usize; 2]| Ok([a[0] + b[0], a[1] + b[1]]);
        let sums = (0..trials).into_par_iter().map(trial).try_reduce(|| [0; 2], add)?;
        let [probability, checks] = sums.map(|sum| sum as f64 / trials as f64);
        let PhasePoint { variables: n, literals: m, constants, pairs } = point;
        Ok(CoverStats { n, pairs, m, constants, seed, trials, probability, checks })
    }

    /// The region that its probability puts it in.
    pub fn region(&self) -> Region {
        match self.probability {
            0.9.. => Region::Yes,
            ..=0.1 => Region::No,
            _ => Region::Transition,
        }
    }
}

/// The paper's three kinds of problem.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Difficulty {
    /// The learner found the concept, or the concept less one literal.
    Easy,
    /// It found something else that is right on more than 80% of the test set.
    Manageable,
    /// It did not.
    Hard,
}

impl Difficulty {
    const SOLVED: f64 = 0.8;

    fn of(
        theory: &Theory,
        test: f64,
        concept: &Concept,
        stop: &Interrupt,
    ) -> Result<Difficulty, Stop> {
        let truth = syntax::parse(&concept.text(), &Ops::default()).expect("a concept is a clause");
        Ok(match &theory.rules[..] {
            _ if test <= Difficulty::SOLVED => Difficulty::Hard,
            [rule]
                if rule.clause.body().len() + 1 >= concept.links.len()
                    && subsumes(rule.clause.to_stored().term(), truth.term(), stop)? =>
            {
                Difficulty::Easy
            }
            _ => Difficulty::Manageable,
        })
    }
}

row! {
    /// A learner on one problem: a row of the paper's Table 1.
    Competence {
        /// The time limit and the settings that the learner was given.
        pub options: String,
        pub region: Region,
        /// K: the clauses learnt.
        pub clauses: usize,
        /// The literals in the mean body.
        pub mean_literals: f64,
        /// The accuracy on the training set.
        pub train: f64,
        /// The accuracy on the test set.
        pub test: f64,
        /// The time that learning took.
        pub seconds: f64,
        pub timed_out: bool,
        pub category: Difficulty,
        /// The literals in each body, with spaces between.
        pub lengths: String,
    }
}

/// A learner with its time limit and settings.
pub struct LearnerSetup {
    /// The learner.
    pub learner: &'static dyn Algorithm,
    /// The time that it has for each problem.
    pub time_limit: Option<Duration>,
    /// The time limit and the settings as text, which is recorded with each result.
    pub options: String,
}

impl Competence {
    /// Makes the problem at the point of `cover`, and learns it on a fork of `machine`.
    pub fn measure(
        cover: &CoverStats,
        contestant: &LearnerSetup,
        machine: &Machine,
    ) -> Result<Competence, Error> {
        let (CoverStats { n, pairs, m, constants, seed, .. }, stop) = (*cover, machine.interrupt());
        let interrupted = |_| Error::Interrupted;
        let problem = RandomProblem::new(cover.point(), RandomProblem::EACH_CLASS, seed, stop)
            .map_err(interrupted)?;
        let (task, test) = problem.load(&mut machine.fork()).map_err(interrupted)?;
        let (mut proving, started) = (ProofContext::new(&task), Instant::now());
        let deadline = contestant.time_limit.map(|limit| Deadline::start(stop.clone(), limit));
        let learnt = contestant.learner.learn(&task, &mut proving, &mut |_| {})?;
        let (seconds, timed_out) = (started.elapsed(), deadline.is_some_and(|it| it.has_passed()));
        let Some(RuleSet { theory, .. }) = learnt.rules() else {
            return Err(Error::Task("a tree has no clauses to place on the plane".into()));
        };
        match (timed_out, learnt.interrupted) {
            (true, _) => stop.clear(),
            (false, true) => return Err(Error::Interrupted),
            (false, false) => {}
        }
        let test = theory.assess(&task, &test, &mut proving)?;
        let [train, test] =
            [learnt.training.accuracy(), test.confusion.accuracy()].map(Option::unwrap_or_default);
        let lengths: Vec<usize> =
            theory.rules.iter().map(|rule| rule.clause.body().len()).collect();
        let mean = lengths.iter().sum::<usize>() as f64 / lengths.len().max(1) as f64;
        Ok(Competence {
            n,
            pairs,
            m,
            constants,
            seed,
            options: contestant.options.clone(),
            region: cover.region(),
            clauses: lengths.len(),
            mean_literals: (mean * 100.0).round() / 100.0,
            train,
            test,
            seconds: seconds.as_millis() as f64 / 1000.0,
            timed_out,
            category: Difficulty::of(theory, test, &problem.concept, stop).map_err(interrupted)?,
            lengths: lengths.iter().map(usize::to_string).collect::<Vec<_>>().join(" "),
        })
    }
}
