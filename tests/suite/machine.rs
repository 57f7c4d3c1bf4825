//! The machine's limits, memory, tables and analysis, as the learners use them.

use std::ops::ControlFlow;

use hornbeam::Engine;
use hornbeam::internals::engine::{Definition, Limits, Machine, Reach, Stop};
use hornbeam::internals::syntax::parse;
use hornbeam::internals::term::{Atom, Cell, Functor, Value};

fn engine(program: &str) -> Engine {
    let mut engine = Engine::new();
    engine.consult_text(program).unwrap();
    engine
}

fn goal(machine: &mut Machine, text: &str) -> Cell {
    let term = parse(text, machine.program().ops()).unwrap();
    machine.heap_mut().put(&term)
}

fn prove(machine: &mut Machine, text: &str, limits: Limits) -> Result<bool, Stop> {
    let goal = goal(machine, text);
    machine.succeeds(goal, limits)
}

fn budget(inferences: u64) -> Limits {
    Limits { inferences: Some(inferences), depth: None }
}

const COUNT: &str = "count(0) :- !. count(N) :- M is N - 1, count(M).";

#[test]
fn a_budget_is_exact_and_leaves_out_the_work_of_the_answer() {
    let mut engine = engine(COUNT);
    let machine = engine.machine();
    assert!(prove(machine, "count(9999)", budget(10_000)).unwrap());
    assert!(matches!(prove(machine, "count(10000)", budget(10_000)), Err(Stop::Exhausted)));
    let (outer, mut answers) = (goal(machine, "between(1, 5, _), count(10)"), 0);
    let answer = |machine: &mut Machine| {
        answers += usize::from(prove(machine, "count(1000)", Limits::default()).unwrap());
        ControlFlow::Continue(())
    };
    machine.solve(outer, budget(100), answer).unwrap();
    assert_eq!(answers, 5);
}

#[test]
fn levels_can_be_read_and_reset() {
    let mut engine = engine(&format!("{COUNT} left(N) :- '$depth_left'(N)."));
    let mut holds =
        |text, depth| prove(engine.machine(), text, Limits { inferences: None, depth }).unwrap();
    assert!(holds("count(3)", Some(5)) && !holds("count(3)", Some(3)));
    assert!(holds("left(4)", Some(5)) && holds("left(0)", Some(1)) && !holds("left(_)", None));
    assert!(holds("'$with_depth'(9, count(7)), left(0)", Some(2)));
    assert!(holds("\\+ '$with_depth'(3, count(7)), count(7)", None));
}

#[test]
fn an_error_names_the_clause_that_it_arose_in() {
    let mut engine =
        engine("a :- b(1), true.\nb(0).\nb(X) :- atom_length(X, a).\nc :- member(_, [1]), d.");
    for (text, name, line) in [("a", "b", 3), ("findall(x, c, _)", "c", 4)] {
        let Err(Stop::Thrown(thrown)) = prove(engine.machine(), text, Limits::default()) else {
            panic!()
        };
        let place = (thrown.predicate.unwrap().name.as_str(), thrown.location.unwrap().line);
        assert_eq!(place, (name, line));
    }
}

#[test]
fn ground_facts_are_a_table_until_a_rule_arrives() {
    let mut engine = engine(":- dynamic(e/2). e(a, 1). e(b, f(2)). e(a, f(2)).");
    let functor = Functor::new(Atom::new("e"), 2);
    let before = engine.machine().program().clone();
    let Definition::Table(table) = before.definition(functor) else { panic!() };
    let (a, f) = (Value::from(Atom::new("a")), table.column(1)[1]);
    assert_eq!(table.index(&[]).rows(&[]), [0, 1, 2]);
    assert_eq!(table.index(&[0]).rows(&[a]), [0, 2]);
    assert_eq!(table.index(&[1, 0]).rows(&[f, a]), [2]);
    assert!(table.index(&[1]).rows(&[a]).is_empty());
    assert!(engine.holds("assertz((e(c, X) :- e(a, X))), e(c, 1)").unwrap());
    assert!(matches!(engine.machine().program().definition(functor), Definition::Clauses(_)));
    engine.machine().program_mut().adopt(&before, functor);
    assert!(!engine.holds("e(c, _)").unwrap());
}

#[test]
fn a_table_that_keeps_growing_between_calls_becomes_clauses() {
    let mut engine = Engine::new();
    for number in 0..100 {
        engine.add_fact("n", [number]).unwrap();
        assert!(
            engine.holds(&format!("findall(N, n(N), All), numlist(0, {number}, All)")).unwrap()
        );
    }
    let definition = engine.machine().program().definition(Functor::new(Atom::new("n"), 1));
    assert!(matches!(definition, Definition::Clauses(_)));
}

#[test]
fn reach_follows_meta_calls() {
    let mut engine = engine(
        ":- dynamic(d/1). quiet(X) :- d(X). loud(X) :- write(X). any(N) :- G =.. [N], G. dice(X) :- X is random(6).
         no(G) :- G, !, fail. no(_). each(_, []). each(G, [X|Xs]) :- call(G, X), each(G, Xs).
         none(G) :- no(each(G, _)). grow(G) :- G, grow(call(G, x)).",
    );
    let program = engine.machine().program();
    let reach = |text| program.reach(parse(text, program.ops()).unwrap().term());
    let kind = |Reach { effects, unknown_calls, .. }| (effects, unknown_calls);
    let through = [
        "\\+ not(G(_))",
        "forall(true, G(_))",
        "setof(X, Y^G(X-Y), _)",
        "maplist(G, _)",
        "call(G, _)",
        "foldl([X, _, _]>>G(X), _, _, _)",
        "aggregate_all(count, G(_), _)",
        "catch(true, _, G(_))",
        "no(G(_))",
        "no(true), none(G)",
    ];
    for pattern in through {
        let reach =
            |name| program.reach(parse(&pattern.replace('G', name), program.ops()).unwrap().term());
        assert_eq!(kind(reach("quiet")), (false, false), "{pattern}");
        assert!(reach("quiet").predicates.contains(&Functor::new(Atom::new("d"), 1)), "{pattern}");
        assert_eq!(kind(reach("loud")), (true, false), "{pattern}");
        assert_eq!(kind(reach("dice")), (true, false), "{pattern}");
        assert_eq!(kind(reach("any")), (false, true), "{pattern}");
    }
    assert_eq!(kind(reach("maplist(_, _)")), (false, true));
    assert_eq!(kind(reach("apply(_, _)")), (false, true));
    assert_eq!(kind(reach("grow(quiet)")), (false, true));
}

/// An engine whose stacks may use 4 MB.
fn small(program: &str) -> Engine {
    let mut engine = engine(program);
    engine.machine().set_stack_limit(4 << 20);
    engine
}

#[test]
fn long_loops_run_in_constant_space() {
    let mut engine = small(
        ":- dynamic(rule/1).
        loop(0, _, _) :- !.
        loop(N, Step, Old) :- call(Step, N, Old, New), M is N - 1, loop(M, Step, New).
        garbage(N, _, f(N, L, \"text\")) :- length(L, 9).
        guarded(N, _, X) :- catch(( N > 5, X = a -> true ; X = b ), _, true).
        global(N, _, _) :- b_setval(v, f(N)), nb_setval(w, g(N)), nb_getval(w, _).
        changed(N, T, T) :- setarg(1, T, f(N)).
        wide(N, _, X) :- X is N << 200.
        gathered(N, _, L) :- ( N mod 20000 =:= 0 -> findall(I, between(1, 60000, I), L) ; true ).
        different(N, _, _) :- dif(X, N), X = a.",
    );
    for step in ["garbage", "guarded", "global", "changed", "wide", "gathered", "different"] {
        assert!(engine.holds(&format!("loop(300000, {step}, t(_))")).unwrap(), "{step}");
    }
}

#[test]
fn runaway_growth_is_an_error_that_can_be_caught() {
    let mut engine = small(
        "deep :- deep, deep. wide(X) :- wide(f(X)). open :- ( true ; true ), open.
        :- table(n/1). n(0). n(N) :- n(M), N is M + 1.
        nested :- call_with_time_limit(99, nested).",
    );
    let goals = [
        "deep",
        "wide(_)",
        "open",
        "findall(x, repeat, _)",
        "n(_)",
        "nested",
        "length(_, 99999999999)",
    ];
    for goal in goals {
        let caught = format!("catch(({goal}, fail), error(resource_error(_), _), true)");
        assert!(engine.holds(&caught).unwrap(), "{goal}");
    }
}

#[test]
fn running_code_outlives_its_clause() {
    let mut engine = engine(
        "churn :- forall(between(1, 10000, I), (assertz((r :- f(I))), r, r, retract((r :- _)))).
        f(_).",
    );
    let goal = "assertz((s(N) :- (N = 1 ; N = 2 ; N = 3), (N = 2 -> retractall(s(_)), churn ; true), N > 0)),
        s(1), findall(N, s(N), [1, 2, 3])";
    assert!(engine.holds(goal).unwrap());
}

#[test]
fn a_changed_program_has_new_tables() {
    let mut engine = engine(":- table(p/1). p(X) :- q(X). q(1).");
    assert!(engine.holds("findall(X, p(X), [1])").unwrap());
    engine.add_fact("q", [2]).unwrap();
    assert!(engine.holds("setof(X, p(X), [1, 2])").unwrap());
}

#[test]
fn deep_terms_and_long_clauses_need_no_rust_stack() {
    let mut engine = engine(
        "nest(0, T, T) :- !. nest(N, T, R) :- M is N - 1, nest(M, T + 1, R).
        body(0, G, G) :- !. body(N, G, B) :- M is N - 1, body(M, (G, atom(a)), B).",
    );
    let goals = [
        "nest(200000, 0, T), copy_term(T, U), T = U, T == U, ground(T), 200000 is T, garbage_collect",
        "nest(50000, X, T), assertz((big(X, V) :- V is T)), big(1, 50001), big(2, 50002)",
        "length(L, 50000), assertz((long(L) :- is_list(L))), long(_), long(_)",
        "body(20000, true, B), B, assertz((many :- B)), many, many",
        "numlist(1, 200000, L), findall(L, true, [M]), msort(M, L), assertz(kept(L)), kept(M)",
    ];
    for goal in goals {
        assert!(engine.holds(&format!("\\+ \\+ ({goal})")).unwrap(), "{goal}");
    }
}

#[test]
fn every_library_predicate_can_be_read_and_has_help() {
    let program = Engine::new().machine().program().clone();
    let names = program.builtins().map(|functor| functor.name.as_str());
    let explained: Vec<&str> = program
        .builtins()
        .filter(|&f| program.help(f).is_some())
        .map(|f| f.name.as_str())
        .collect();
    let unexplained: Vec<&str> = names.filter(|name| !explained.contains(name)).collect();
    assert_eq!(unexplained, [""; 0]);
    assert!(program.meta_declaration(Functor::new(Atom::new("findall"), 3)).is_some());
}
