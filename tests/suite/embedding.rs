//! The Rust interface.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hornbeam::{Datum, Engine, Error, Learner, Limits, Sign};

/// The values of `X` in the answers to a goal.
fn values(engine: &mut Engine, goal: &str) -> Vec<String> {
    engine.query(goal).unwrap().map(|answer| answer.unwrap()["X"].to_string()).collect()
}

#[test]
fn the_manual_quotes_the_examples() {
    let manual = include_str!("../../docs/guides/embedding.md");
    for example in [
        include_str!("../../examples/query.rs"),
        include_str!("../../examples/predicates.rs"),
        include_str!("../../examples/learn.rs"),
        include_str!("../../examples/tables.rs"),
    ] {
        assert!(manual.contains(example.split_once("\n\n").unwrap().1));
    }
}

#[test]
fn values_go_in_and_come_back() {
    let mut engine = Engine::new();
    let pair = Datum::compound("-", [Datum::string("s"), 1.5.into()]).unwrap();
    let items = vec![Datum::from("it's"), u64::MAX.into(), true.into(), pair];
    engine.add_fact("holds", [items.clone()]).unwrap();
    assert_eq!(values(&mut engine, "holds(X)"), [r#"['it\'s',18446744073709551615,true,"s"-1.5]"#]);
    let answer = engine.query("holds(X)").unwrap().next().unwrap().unwrap();
    assert_eq!(answer["X"].as_list().unwrap(), items);
    assert!(matches!(answer["X"].as_integer(), Err(Error::Type { expected: "integer", .. })));
}

#[test]
fn data_is_never_read_as_prolog() {
    let mut engine = Engine::new();
    let text = "a'), halt, ('";
    let mut answers = engine.query_with("atom_length(Text, N)", &[("Text", text.into())]).unwrap();
    assert_eq!(answers.next().unwrap().unwrap()["N"], text.len().into());
    drop(answers);
    assert!(engine.query_with("true", &[("Missing", 1.into())]).is_err());
}

#[test]
fn texts_add_up_and_clones_are_independent() {
    let mut engine = Engine::new();
    engine.consult_text("p(1).").unwrap();
    let mut other = engine.clone();
    engine.consult_text("p(2).").unwrap();
    let there = std::thread::spawn(move || {
        other.add_fact("p", [3]).unwrap();
        values(&mut other, "p(X)")
    });
    assert_eq!(there.join().unwrap(), ["1", "3"]);
    assert_eq!(values(&mut engine, "p(X)"), ["1", "2"]);
}

#[test]
fn errors_name_their_cause_and_leave_the_engine_usable() {
    let mut engine = Engine::new();
    let Err(Error::Source(errors)) = engine.consult_text("a(.\nb :- c(1).\nd e.") else { panic!() };
    assert_eq!(errors.iter().map(|error| error.location.unwrap().line).collect::<Vec<_>>(), [1, 3]);
    let message = engine.holds("b").unwrap_err().to_string();
    assert!(message.contains("c/1") && message.contains("b/0"), "{message}");
    assert!(matches!(engine.holds("f("), Err(Error::Source(_))));
    assert!(matches!(engine.consult("no such file.pl"), Err(Error::Source(_))));
    assert!(matches!(engine.holds("halt(3)"), Err(Error::Halted(3))));
    assert!(engine.add_fact("atom", ["a"]).is_err());
    engine.set_limits(Limits { inferences: Some(1000), depth: None });
    assert!(matches!(engine.holds("catch((repeat, fail), _, true)"), Err(Error::Exhausted)));
    assert!(engine.holds("true").unwrap());
}

#[test]
fn another_thread_can_interrupt() {
    let mut engine = Engine::new();
    let interrupt = engine.interrupt();
    std::thread::spawn(move || interrupt.raise());
    assert!(matches!(engine.holds("repeat, fail"), Err(Error::Interrupted)));
}

#[test]
fn closures_are_drawn_lazily_and_dropped_when_cut() {
    let (mut engine, drawn) = (Engine::new(), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&drawn);
    let naturals = move |[]: [Datum; 0]| {
        let counter = Arc::clone(&counter);
        Ok(std::iter::repeat_with(move || [counter.fetch_add(1, Ordering::Relaxed).into()]))
    };
    engine.register_impure("natural", naturals).unwrap();
    assert_eq!(values(&mut engine, "natural(X), X >= 2, !"), ["2"]);
    assert_eq!((drawn.load(Ordering::Relaxed), Arc::strong_count(&drawn)), (4, 2));
}

#[test]
fn a_closure_raises_prolog_errors() {
    let mut engine = Engine::new();
    let half = |[n]: [Datum; 1]| match n.as_integer()? {
        n if n < 0 => Err(Error::Predicate("negative".into())),
        n => Ok((n % 2 == 0).then(|| [(n / 2).into()])),
    };
    engine.register("half", half).unwrap();
    assert_eq!(values(&mut engine, "member(N, [3, 4]), half(N, X)"), ["2"]);
    let errors = values(&mut engine, "member(N, [a, _, -1]), catch(half(N, _), error(X, _), true)");
    assert_eq!(errors, ["type_error(integer,a)", "instantiation_error", "system_error"]);
    assert!(engine.register("atom", |[_]| Ok(Some([]))).is_err());
}

#[test]
fn queries_leave_nothing_on_the_stacks() {
    let mut engine = Engine::new();
    let before = engine.machine().stack_bytes();
    assert!(engine.holds("member(X, [f(a), g(b)])").unwrap());
    assert!(!engine.holds("f(X) = g(X)").unwrap());
    assert_eq!(engine.machine().stack_bytes(), before);
}

/// A task whose target is the even squares, which only a registered predicate can tell.
fn squares() -> Engine {
    let mut engine = Engine::new();
    let root = |[n]: [Datum; 1]| {
        let n = n.as_integer()?;
        Ok((n.isqrt().pow(2) == n).then(|| [n.isqrt().into()]))
    };
    engine.register("root", root).unwrap();
    engine.register("even", |[n]| Ok((n.as_integer()? % 2 == 0).then_some([]))).unwrap();
    let bias = ":- modeh(1, t(+n)), modeb(1, root(+n, -r)), modeb(1, even(+n)).
        :- determination(t/1, root/2), determination(t/1, even/1).";
    engine.consult_text(bias).unwrap();
    for n in 1..=400i64 {
        let sign =
            if n % 2 == 0 && n.isqrt().pow(2) == n { Sign::Positive } else { Sign::Negative };
        engine.add_example(sign, "t", [n]).unwrap();
    }
    engine
}

#[test]
fn every_learner_can_use_registered_predicates() {
    let mut engine = squares();
    for learner in [Learner::Rules, Learner::Tree, Learner::Foil, Learner::Beam, Learner::Genetic] {
        let model = engine.learn(learner).unwrap();
        assert_eq!(model.accuracy(), Some(1.0), "{model}");
        let found = values(&mut model.engine().unwrap(), "between(401, 700, X), t(X)");
        assert_eq!(found, ["484", "576", "676"], "{model}");
    }
    assert!(engine.holds("t(4)").is_err());
}

#[test]
fn a_task_is_read_from_files_and_its_faults_are_errors() {
    let mut engine = Engine::new();
    assert!(engine.learn(Learner::Rules).is_err());
    engine.load_task(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/trains/trains")).unwrap();
    assert_eq!(engine.learn(Learner::Rules).unwrap().accuracy(), Some(1.0));
    assert!(engine.set("clauselength", "long").is_err() && engine.set("no_such", 1).is_err());
    assert!(engine.add_example(Sign::Positive, "[]", [0; 0]).is_err());
    assert!(matches!(engine.load_task("no such task"), Err(Error::Source(_))));
}

#[test]
fn a_tabled_background_may_recurse_on_the_left() {
    let mut engine = Engine::new();
    let task = ":- table above/2. above(X, Z) :- above(X, Y), on(Y, Z). above(X, Y) :- on(X, Y).
        on(X, Y) :- between(2, 40, X), Y is X - 1. marked(20).
        :- modeh(1, t(+b)), modeb(*, above(+b, -b)), modeb(1, marked(+b)).
        :- determination(t/1, above/2), determination(t/1, marked/1).";
    engine.consult_text(task).unwrap();
    for n in 1..=40 {
        engine.add_example(if n > 20 { Sign::Positive } else { Sign::Negative }, "t", [n]).unwrap();
    }
    let model = engine.learn(Learner::Rules).unwrap();
    assert!(model.to_string().contains("t(A) :-\n   above(A,B), marked(B).\n"), "{model}");
    let program = engine.machine().program();
    let reach = program
        .reach(hornbeam::internals::syntax::parse("above(_, _)", program.ops()).unwrap().term());
    assert!(!reach.effects && model.warnings.is_empty());
}

#[test]
fn cursors_nest_and_leave_the_engine_free() {
    let mut engine = Engine::new();
    let next = |engine: &mut Engine, cursor: &mut hornbeam::Cursor| {
        engine.advance(cursor).map(|answer| answer.map(|it| it["X"].as_integer().unwrap()))
    };
    let mut outer = engine.open("between(1, 3, X)", &[]).unwrap();
    assert!(matches!(next(&mut engine, &mut outer), Some(Ok(1))));
    engine.consult_text("n(7). n(8).").unwrap();
    let mut inner = engine.open("n(X)", &[]).unwrap();
    assert!(matches!(next(&mut engine, &mut inner), Some(Ok(7))));
    assert!(matches!(next(&mut engine, &mut outer), Some(Ok(2))));
    assert!(matches!(next(&mut engine, &mut inner), Some(Err(Error::Argument(_)))));
    let mut last = engine.open("n(X)", &[]).unwrap();
    engine.close(&mut outer);
    assert!(matches!(next(&mut engine, &mut last), Some(Ok(7))));
    assert!(next(&mut engine, &mut outer).is_none());
}
