//! Interrupts each learner at many moments, and counts the work that it does afterwards.
//!
//! Work is counted in allocations, which every phase makes whether or not it looks at the
//! interrupt. The count is the whole process's, so this test is a program of its own.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use hornbeam::internals::cover::BitSet;
use hornbeam::internals::engine::Interrupt;
use hornbeam::internals::learn::linear::{BinaryFeature, ElasticNet, Penalty};
use hornbeam::internals::learn::loss::Loss;
use hornbeam::internals::learn::{Algorithm, Learnt};
use hornbeam::internals::model::{Error, Labels, ProofContext};
use hornbeam::internals::task::Task;
use hornbeam::{Datum, Engine, Learner, Sign};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tracking_allocator::{AllocationGroupId, AllocationRegistry, AllocationTracker, Allocator};

#[global_allocator]
static ALLOCATOR: Allocator<std::alloc::System> = Allocator::system();

static WORK: AtomicUsize = AtomicUsize::new(0);
/// The count at which the interrupt is raised.
static MOMENT: AtomicUsize = AtomicUsize::new(usize::MAX);
static INTERRUPT: OnceLock<Interrupt> = OnceLock::new();

struct Counter;

impl AllocationTracker for Counter {
    fn allocated(&self, _: usize, _: usize, _: usize, _: AllocationGroupId) {
        if WORK.fetch_add(1, SeqCst) == MOMENT.load(SeqCst) {
            INTERRUPT.get_or_init(Interrupt::default).raise();
        }
    }

    fn deallocated(
        &self,
        _: usize,
        _: usize,
        _: usize,
        _: AllocationGroupId,
        _: AllocationGroupId,
    ) {
    }
}

/// Boxes of items under a noisy rule. With more than two classes, the label is an argument.
fn task(classes: i64, settings: &str) -> Task {
    let (mut engine, mut random) = (Engine::new(), ChaCha8Rng::seed_from_u64(1));
    let (head, arity) = if classes == 2 { ("t(+box)", 1) } else { ("t(+box, -class)", 2) };
    let mut text = format!(
        ":- modeh(1, {head}), modeb(*, has(+box, -item)), modeb(1, size(+box, #size)).
         :- modeb(1, colour(+item, #colour)), modeb(1, shape(+item, #shape)).
         :- forall(member(P, [has/2, size/2, colour/2, shape/2]), determination(t/{arity}, P)).
         :- set(threads, 1), set(auto_time, inf), {settings}.
         :- discontiguous(has/2), discontiguous(size/2), discontiguous(colour/2), discontiguous(shape/2).\n"
    );
    let mut examples = Vec::new();
    for at in 0..60_i64 {
        let (size, mut is_red) = (random.random_range(0..6), false);
        text += &format!("size({at}, {size}).\n");
        for item in (0..3).map(|item| format!("i{at}_{item}")) {
            let [colour, shape] = [(); 2].map(|()| random.random_range(0..4));
            text +=
                &format!("has({at}, {item}). colour({item}, {colour}). shape({item}, {shape}).\n");
            is_red |= colour == 0 && shape < 2;
        }
        let noise = i64::from(random.random_bool(0.1));
        examples.push((at, (size / 2 * 2 + i64::from(is_red) + noise) % classes));
    }
    engine.consult_text(&text).unwrap();
    for (at, class) in examples {
        let sign = if classes == 2 && class == 0 { Sign::Negative } else { Sign::Positive };
        let args = [at.into(), Datum::from(format!("c{class}").as_str())];
        engine.add_example(sign, "t", args.into_iter().take(arity)).unwrap();
    }
    let mut task = hornbeam::internals::commands::task(engine.machine()).unwrap();
    task.background.set_interrupt(INTERRUPT.get_or_init(Interrupt::default).clone());
    task
}

/// What comes of a run that is interrupted after so much work, and all the work that it took.
fn run(task: &Task, method: &dyn Algorithm, moment: usize) -> (Result<Learnt, Error>, usize) {
    let mut proving = ProofContext::new(task);
    WORK.store(0, SeqCst);
    MOMENT.store(moment, SeqCst);
    let learnt = method.learn(task, &mut proving, &mut |_| {});
    MOMENT.store(usize::MAX, SeqCst);
    (learnt, WORK.load(SeqCst))
}

/// Checks one learner. After an interrupt it may do this share of the work of a whole run.
fn check(task: &Task, learner: Learner, share: f64, name: &str) {
    let (method, mut random) = (learner.into(), ChaCha8Rng::seed_from_u64(2));
    let (_, whole) = run(task, method, usize::MAX);
    // One moment falls in each of some equal parts. `auto` runs many learners, and so takes long.
    let parts = if learner == Learner::Auto { 3 } else { 12 };
    let (part, mut has_model) = (whole / parts, false);
    let spread = (0..parts).map(|at| at * part + random.random_range(0..part));
    // The closing phases are short, and have the most to lose.
    let last = (0..parts / 2).map(|at| whole - (whole >> (4 + at)));
    let mut moments = Vec::from_iter(spread.chain(last));
    moments.sort_unstable();
    for moment in moments {
        let (learnt, work) = run(task, method, moment);
        let is_pending = task.background.interrupt().take();
        let Some(after) = work.checked_sub(moment + 1) else { continue };
        let when = format!("{name}, interrupted at {moment} of {whole}");
        assert!(after as f64 <= share * whole as f64, "{when}, went on for {after}");
        let learnt = match learnt {
            Err(Error::Interrupted) if !has_model && moment < part => continue,
            learnt => learnt.unwrap_or_else(|error| panic!("{when}, gave no model: {error}")),
        };
        has_model = true;
        // One that comes after the last look is left for the caller.
        assert!(learnt.interrupted != is_pending, "{when}, mislaid the interrupt");
        assert!(!is_pending || after < whole / 100, "{when}, is not marked");
        let predicted = learnt.model.predict(task, &mut ProofContext::new(task)).unwrap().score();
        let training = learnt.training.clone();
        if training.examples() == predicted.examples() {
            assert_eq!(training.accuracy(), predicted.accuracy(), "{when}");
        }
    }
}

/// One fit is too small a part of a short run for `check` to notice, but long with many classes.
fn check_linear_fit() {
    let names =
        (0..30).map(|it| hornbeam::internals::term::Atom::new(&format!("c{it}")).into()).collect();
    let labels = Labels::Classes { names, of: (0..120).map(|it| it % 30).collect() };
    let (loss, examples) = (Loss::plain(&labels), Vec::from_iter(0..120));
    let cover = |class: usize| BitSet::from_flags((0..120).map(|it| it % 30 <= class));
    let covers = Vec::from_iter((0..30).map(cover));
    let columns = Vec::from_iter(covers.iter().map(|cover| BinaryFeature { cover, cost: 1.0 }));
    let [whole, after] = [false, true].map(|is_raised| {
        let mut solver = ElasticNet::new(&columns, &loss, &examples);
        if is_raised {
            solver.interrupt.raise();
        }
        WORK.store(0, SeqCst);
        solver.solve(Penalty { l1: 0.0, l2: 0.01 });
        WORK.load(SeqCst)
    });
    assert!(3 * after < whole, "an interrupted fit went on for {after} of {whole}");
}

#[test]
fn every_learner_stops_soon_with_a_usable_model() {
    use Learner::*;
    AllocationRegistry::set_global_tracker(Counter).unwrap();
    AllocationRegistry::enable_tracking();
    check_linear_fit();
    // The last figure allows for scoring the model, which is much of a short run.
    let cases = [
        (Rules, 2, "true", 0.3),
        (Rules, 2, "set(ties, true), set(why_not, full), set(prune_rules, true)", 0.15),
        (Rules, 2, "set(search, heuristic), set(refine, auto), set(nodes, 50)", 0.12),
        (Rules, 2, "set(search, rls), set(tries, 3)", 0.2),
        (Rules, 2, "set(search, ibs), set(samplesize, 2)", 0.2),
        (Rules, 6, "true", 0.3),
        (Foil, 2, "set(why_not, brief)", 0.06),
        (Beam, 2, "set(beam_widest, 64)", 0.2),
        (Genetic, 2, "set(genetic_generations, 10)", 0.04),
        (Tree, 6, "set(pruning, none), set(stopping_criterion, mincases)", 0.3),
        (AlephTree, 6, "set(prune_tree, true), set(lookahead, 2)", 0.45),
        (Forest, 2, "set(trees, 30)", 0.06),
        (Boost, 6, "set(trees, 30)", 0.16),
        (Mdl, 2, "true", 0.13),
        (Mdl, 6, "true", 0.05),
        (Weighted, 2, "true", 0.1),
        (Weighted, 6, "true", 0.04),
        (Auto, 2, "set(trees, 10)", 0.08),
        (Auto, 2, "set(readable, true), set(max_rules, 3)", 0.03),
    ];
    for (learner, classes, settings, share) in cases {
        let name = format!("{learner} on {classes} classes with {settings}");
        check(&task(classes, settings), learner, share, &name);
    }
}
