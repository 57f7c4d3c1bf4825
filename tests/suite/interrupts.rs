//! What is left of a run when scoring its model is slow, and the settings that size memory.
//!
//! `tests/interrupts.rs` has the test of the learners' own phases.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use hornbeam::internals::learn::{Algorithm, Event};
use hornbeam::internals::model::ProofContext;
use hornbeam::{Datum, Engine, Learner, Sign};
use serde_json::Value;

use crate::folder::{Folder, Run};

/// Once a learner has found something, it is interrupted, and each call to the background takes
/// 10 ms. So however fast the machine is, more than 200 calls mean more than 2 s.
fn stops_scoring(learner: Learner, head: &str) {
    let (is_late, calls) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicU32::new(0)));
    let (mut engine, is_slow, count) = (Engine::new(), is_late.clone(), calls.clone());
    let tick = move |[_]: [Datum; 1]| {
        if is_slow.load(SeqCst) {
            count.fetch_add(1, SeqCst);
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(Some([]))
    };
    engine.register_impure("tick", tick).unwrap();
    let arity = head.split(',').count();
    let background = format!(
        ":- modeh(1, {head}), modeb(1, small(+n)), determination(t/{arity}, small/1).
         small(N) :- tick(N), N < 200."
    );
    engine.consult_text(&background).unwrap();
    for number in 0..400_i64 {
        let sign = if arity == 2 || number < 200 { Sign::Positive } else { Sign::Negative };
        let args = [number.into(), Datum::from(if number < 200 { "low" } else { "high" })];
        engine.add_example(sign, "t", args.into_iter().take(arity)).unwrap();
    }
    let (task, interrupt) =
        (hornbeam::internals::commands::task(engine.machine()).unwrap(), engine.interrupt());
    let mut watcher = |event: Event<'_>| {
        if matches!(event, Event::Progress { rules: 1.., .. }) && !is_late.swap(true, SeqCst) {
            interrupt.raise();
        }
    };
    let learnt =
        <&dyn Algorithm>::from(learner).learn(&task, &mut ProofContext::new(&task), &mut watcher);
    let (learnt, calls) = (learnt.unwrap(), calls.load(SeqCst));
    assert!(calls <= 200, "{learner} made {calls} calls");
    assert!(learnt.interrupted && learnt.model.literals().next().is_some(), "{learner}");
    assert_eq!(learnt.training.examples(), 0, "{learner}");
}

#[test]
fn a_slow_training_score_is_given_up_and_the_model_kept() {
    std::thread::scope(|scope| {
        for learner in [Learner::Rules, Learner::Foil, Learner::Mdl, Learner::Tree] {
            scope.spawn(move || stops_scoring(learner, "t(+n)"));
        }
        scope.spawn(|| stops_scoring(Learner::AlephTree, "t(+n, -class)"));
    });
}

/// A task whose one test does not end on 9, or wherever `endless` holds.
fn task(endless: &str) -> Folder {
    let background = format!(
        ":- modeh(1, t(+n)), modeb(1, p(+n)), determination(t/1, p/1), set(inferences, inf).
         p(N) :- (N = 9 ; {endless}), !, repeat, fail.
         p(N) :- N < 4."
    );
    let (positives, negatives) = ("t(1). t(2). t(3).", "t(4). t(5). t(6).");
    Folder::new(&[("t.b", &background), ("t.f", positives), ("t.n", negatives), ("u.f", "t(9).")])
}

fn learn(folder: &Folder, options: &str) -> Run {
    let run = folder.run(&Vec::from_iter(["learn", "t"].into_iter().chain(options.split(' '))));
    assert_eq!(run.status, 0, "{run:?}");
    run
}

#[test]
fn a_time_limit_during_the_test_keeps_the_finished_model() {
    let folder = task("fail");
    let run = learn(&folder, "--test u --time-limit 2 --json -o m.pl");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&report["stopped"], &report["test"]), (&"time-limit".into(), &Value::Null));
    assert_eq!(report["train"]["accuracy"], 1.0);
    assert!(run.stderr.contains("before the test set was scored"), "{run:?}");
    assert!(folder.read("m.pl").contains("p(A)"));
}

#[test]
fn a_report_gives_no_figure_that_was_not_worked_out() {
    // Only scoring calls the background's own clause for the target.
    let folder = task("fail");
    folder.write("t.b", folder.read("t.b") + "\nt(4) :- repeat, fail.");
    let report = learn(&folder, "--time-limit 2").stdout;
    assert!(report.contains("[Rule 1]\nt(A)"), "{report}");
    assert!(report.contains("[Training set summary] [not worked out in time]"), "{report}");
    let report = learn(&folder, "--time-limit 2 --json").stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(report["train"].is_null() && report["clauses"][0]["positives"].is_null(), "{report}");
}

#[test]
fn auto_says_when_its_time_cut_the_model_short() {
    for limit in ["--time-limit=2", "--set=auto_time=0.1"] {
        let run = learn(&task("true"), &format!("--learner auto --json {limit}"));
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(report["stopped"], "time-limit", "{run:?}");
    }
}

#[test]
fn a_setting_that_sizes_memory_has_a_limit() {
    let folder = task("fail");
    for name in ["beam_width", "beam_widest", "gsamplesize", "trees"] {
        let run = folder.run(&["learn", "t", &format!("--set={name}=4000000000")]);
        assert!(run.status == 2 && run.stderr.contains("a whole number from 1 to"), "{run:?}");
    }
    learn(&folder, "--set=nodes=4000000000 --set=clauselength=4000000000 --threads=4000000000");
}
