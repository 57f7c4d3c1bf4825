//! Times covering tests at the phase transition: the coverage engine against plain proof.
//!
//! `cargo bench --bench matcher` finds the transition for each n and L, and tests concepts there on
//! as many positives as negatives. Plain proof is given the concept as it is generated, with its
//! chain of variables first, and again with each literal as early as its variables allow. It is
//! stopped after a while, so its time is then a lower bound.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use cpu_time::ThreadTime;
use hornbeam::internals::cover::{BitSet, Clause, Coverer};
use hornbeam::internals::engine::Interrupt;
use hornbeam::internals::learn::Deadline;
use hornbeam::internals::model::ProofContext;
use hornbeam::internals::phase::{Concept, CoverStats, PhasePoint, RandomProblem};
use hornbeam::internals::task::Task;
use hornbeam::internals::{commands, syntax};

/// Each n and L.
const PLANES: [(usize, usize); 4] = [(10, 16), (10, 22), (14, 16), (14, 22)];
const CONCEPTS: u64 = 3;
const EACH_CLASS: usize = 10;
/// How long plain proof has for the tests of one concept.
const PATIENCE: Duration = Duration::from_secs(4);

/// The point at which the probability of cover is nearest to one half.
fn transition(variables: usize, constants: usize) -> Result<PhasePoint> {
    let mut covers = Vec::new();
    for literals in variables.. {
        let point = PhasePoint { variables, literals, constants, pairs: 100 };
        let cover = CoverStats::measure(point, 60, 0, &Interrupt::default())
            .map_err(|_| anyhow!("stopped"))?;
        covers.push(((cover.probability - 0.5).abs(), point));
        if cover.probability < 0.5 {
            break;
        }
    }
    Ok(covers.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).context("no point")?.1)
}

/// The processor time of some tests, their number, and whether that is all that were wanted.
#[derive(Default, Clone, Copy)]
struct Timing {
    seconds: f64,
    tests: usize,
    is_cut_short: bool,
}

impl Timing {
    fn add(&mut self, task: &Task, concept: &Concept, is_plain: bool) -> Result<()> {
        let text = syntax::parse(&concept.text(), task.background.program().ops());
        let clause =
            Clause::of(text.map_err(|_| anyhow!("unreadable"))?.term()).context("no clause")?;
        let (examples, literals) = (task.examples.all(), Vec::from_iter(&clause.literals));
        let tested = ProofContext::new(task).run(&task.background, |prover| {
            let mut coverer = Coverer::new(prover, examples.clone(), task.settings.cache_bytes());
            let (_deadline, started) =
                (Deadline::start(task.background.interrupt().clone(), PATIENCE), ThreadTime::now());
            let mut is_right = true;
            if is_plain {
                for example in (0..EACH_CLASS).flat_map(|at| [at, EACH_CLASS + at]) {
                    self.tests += 1;
                    let Ok(holds) = coverer.prover().covers(&literals, &examples[example]) else {
                        self.is_cut_short = true;
                        break;
                    };
                    is_right &= holds == (example < EACH_CLASS);
                }
            } else {
                let cover = coverer.cover(&clause, &BitSet::range(0..examples.len()))?;
                self.tests += examples.len();
                is_right = cover.members().eq(0..EACH_CLASS);
            }
            self.seconds += started.elapsed().as_secs_f64();
            Ok(is_right)
        });
        task.background.interrupt().clear();
        ensure!(tested?, "a wrong answer for {}", concept.text());
        Ok(())
    }

    fn each(self) -> f64 {
        self.seconds / self.tests as f64
    }
}

fn main() -> Result<()> {
    println!(" n   L   m  first use     engine  plain, chain first       plain, tests early");
    for (variables, constants) in PLANES {
        let (point, mut timings) = (transition(variables, constants)?, [Timing::default(); 4]);
        for seed in 0..CONCEPTS {
            let problem = RandomProblem::new(point, EACH_CLASS, seed, &Interrupt::default());
            let problem = problem.map_err(|_| anyhow!("stopped"))?;
            let task = problem.load(&mut commands::machine()).map_err(|_| anyhow!("unloadable"))?.0;
            let mut early = problem.concept.clone();
            early.links.sort_by_key(|link| link.vars[0].max(link.vars[1]));
            // The first use of a table builds its indexes, which plain proof then has too.
            let runs = [
                (&problem.concept, false),
                (&problem.concept, false),
                (&problem.concept, true),
                (&early, true),
            ];
            for (timing, (concept, is_plain)) in timings.iter_mut().zip(runs) {
                timing.add(&task, concept, is_plain)?;
            }
        }
        let [first, engine, plain @ ..] = timings;
        let plain = plain.map(|plain| {
            let sign = if plain.is_cut_short { '>' } else { ' ' };
            format!(
                "{sign}{:7.1} ms {sign}{:7.0}x",
                plain.each() * 1e3,
                plain.each() / engine.each()
            )
        });
        let [first, engine] = [first, engine].map(|timing| timing.each() * 1e6);
        println!(
            "{variables:2} {constants:3} {:3} {first:7.0} µs {engine:7.0} µs  {}",
            point.literals,
            plain.join("    ")
        );
    }
    Ok(())
}
