//! Consulting files, and opening them as streams.

use std::fmt::Write;

use hornbeam::internals::builtins;
use hornbeam::internals::engine::{Limits, Machine, Program, Stop};
use hornbeam::internals::syntax::{self, Diagnostic};

use crate::folder::Folder;

fn machine() -> Machine {
    Machine::new(Program::new(builtins::table()))
}

fn consult(m: &mut Machine, folder: &Folder, name: &str) -> Vec<Diagnostic> {
    let (outcome, diagnostics) =
        builtins::collect_diagnostics(m, |m| builtins::consult(m, &folder.path().join(name)));
    outcome.unwrap();
    diagnostics
}

fn prove(m: &mut Machine, goal: &str) -> Result<bool, Stop> {
    let goal = syntax::parse(goal, m.program().ops()).unwrap();
    let goal = m.heap_mut().put(&goal);
    m.succeeds(goal, Limits::default())
}

#[test]
fn files_are_found_beside_the_loading_file_and_share_predicates() {
    let folder = Folder::new(&[
        ("data/main.pl", "p(0). :- [a, b], ensure_loaded(a). q. p(4). :- include(more/c). p(6)."),
        (
            "data/a.pl",
            ":- use_module(library(lists)), use_module('/far/away/aleph.pl'). p(1). p(2).",
        ),
        ("data/b.yap", "p(3)."),
        ("data/more/c", "p(5)."),
    ]);
    assert_eq!(folder.output("data/main", "forall(p(X), write(X))"), "0123456");
}

#[test]
fn consulting_again_replaces_only_that_files_clauses() {
    let folder = Folder::new(&[
        ("a.pl", "p(1). p(f(_)). p(X) :- q(X). q(2). gone."),
        ("b.pl", "p(1). p(3)."),
    ]);
    let mut m = machine();
    for name in ["a.pl", "b.pl", "a.pl", "a.pl"] {
        assert_eq!(consult(&mut m, &folder, name), []);
    }
    assert!(prove(&mut m, "findall(X, p(X), [1, 3, 1, f(_), 2])").unwrap());
    folder.write("a.pl", "p(7).");
    consult(&mut m, &folder, "a.pl");
    assert!(prove(&mut m, r"findall(X, p(X), [1, 3, 7]), \+ current_predicate(gone/0)").unwrap());
}

#[test]
fn consulting_again_keeps_the_modes_of_a_table() {
    let folder = Folder::new(&[("a.pl", ":- table d(_, min). d(a, 2)."), ("b.pl", "d(a, 1).")]);
    assert_eq!(
        folder.output("a.pl", "[b, b], forall(d(a, N), writeln(N)), listing(d)"),
        "1\n:- table d(index,min).\n\nd(a, 2).\nd(a, 1).\n\n"
    );
}

#[test]
fn every_problem_is_reported_and_the_rest_is_loaded() {
    let text = "ok(1).\nbad(1 2).\n:- [missing, other].\natom(x).\n3.\n:- X is foo + 1, print(X).\n\
                :- repeat, fail.\n:- fail.\n:- undefined.\n:- set_prolog_flag(foreign, on).\n\
                :- [a].\n:- endif.\nok(37_6).\n:- if(true).\nok(3)";
    let folder = Folder::new(&[("a.pl", text), ("other.pl", "ok(2).")]);
    let mut m = machine();
    builtins::set_directive_budget(&mut m, Some(10_000));
    let diagnostics = consult(&mut m, &folder, "a.pl");
    let expected = [
        (2, true, "syntax error"),
        (3, true, "cannot find the file missing"),
        (4, true, "cannot change atom/1"),
        (5, true, "expected callable, found 3"),
        (6, true, "foo is not a number"),
        (7, true, "repeat,fail: it did not end"),
        (8, false, "fail failed"),
        (9, false, "unknown predicate undefined/0"),
        (10, false, "foreign"),
        (11, false, "already being loaded"),
        (12, true, "has no `:- if`"),
        (15, true, "lacks its final dot"),
        (14, true, "has no `:- endif`"),
        (13, false, "'37_6'"),
    ];
    assert_eq!(diagnostics.len(), expected.len(), "{diagnostics:#?}");
    for (found, (line, is_error, words)) in diagnostics.iter().zip(expected) {
        let place = (found.location.unwrap().line, found.is_error());
        assert!(place == (line, is_error) && found.message.contains(words), "{found}");
    }
    assert!(prove(&mut m, "findall(X, ok(X), [1, 2, '37_6'])").unwrap());
    assert_eq!(builtins::load_errors(&mut m), 9);
    folder.write("a.pl", "ok(1).");
    consult(&mut m, &folder, "a.pl");
    assert_eq!(builtins::load_errors(&mut m), 0);
}

#[test]
fn directives_of_other_systems_are_obeyed_and_define_nothing() {
    let text = ":- source.\n:- encoding(utf8).\n:- public p/1.\n:- thread_local q/1.\n\
                :- \\+ q(_), catch(source, _, write(undefined)).\n:- unknown(_, fail).";
    assert_eq!(Folder::new(&[("a.pl", text)]).output("a.pl", "\\+ missing"), "undefined");
}

#[test]
fn a_large_file_keeps_its_order_comments_and_line_numbers() {
    let facts = |range: std::ops::Range<u32>| {
        range.fold(String::new(), |mut text, n| {
            writeln!(text, "p({n}, name_{n}).").unwrap();
            text
        })
    };
    let parts = [facts(0..20_000), facts(0..20_000), facts(20_001..40_000), facts(0..20_000)];
    let [first, commented, second, skipped] = parts;
    let text = format!(
        "{first}/*\n{commented}*/\np(20000, X) :- X = rule.\n{second}:- if(fail).\n{skipped}:- endif.\np(1 2).\n"
    );
    let mut m = machine();
    let diagnostics = consult(&mut m, &Folder::new(&[("big.pl", &text)]), "big.pl");
    let lines: Vec<_> =
        diagnostics.iter().map(|found| found.location.unwrap().line as usize).collect();
    assert_eq!(lines, [text.lines().count()]);
    assert!(prove(&mut m, "findall(N, p(N, _), All), numlist(0, 39999, All)").unwrap());
}

#[test]
fn initialization_runs_after_the_load() {
    let text = "#!/usr/bin/env hornbeam\n:- initialization(p).\n:- initialization(main, main).\n\
                :- write(first).\np :- write(' second').\nmain :- write(' third').";
    assert_eq!(Folder::new(&[("a.pl", text)]).run(&["a.pl"]).stdout, "first second third");
}

const COUNTER: &str = "
    :- module(counter, [next/1, all/1, twice/1, op(200, xf, up), words//0]).
    :- meta_predicate twice(0).
    :- dynamic count/1.
    :- initialization(helper).
    next(N) :- retract(count(M)), N is M + 1, Fact = count(N), assertz(Fact).
    all(L) :- Step = helper, maplist(Step, [1], A), maplist([X, Y]>>helper(X, Y), [2], B),
        findall(Z, (Goal = helper(3, Z), Goal), C), append([A, B, C], L).
    twice(Goal) :- Goal, call(Goal).
    words --> word, word.
    word --> [w].
    helper :- assertz(count(10)).
    helper(X, module(X)).
    member(_, _) :- fail.
";

/// The expected texts are SWI-Prolog 9's.
#[test]
fn a_module_keeps_what_it_does_not_export() {
    let main = "helper(X, user(X)). count(0). word --> [u].
        :- use_module(counter).
        helper :- write(h).
        main :- next(A), next(B), count(C), all(L), twice(helper), phrase(words, W), phrase(word, U),
            findall(X, helper(4, X), Own), counter:helper(5, Theirs), member(M, [m]),
            print([A, B, C, L, W, U, Own, Theirs, M, 1 up]).";
    let folder = Folder::new(&[("main.pl", main), ("counter.pl", COUNTER)]);
    let expected =
        "hh[11,12,0,[module(1),module(2),module(3)],[w,w],[u],[user(4)],module(5),m,1 up]";
    assert_eq!(folder.output("main.pl", "main"), expected);
    assert_eq!(folder.output("main.pl", "counter:helper(1, X), print(X)"), "module(1)");
    assert_eq!(
        folder.output("main.pl", "consult(main), findall(W, phrase(words, W), L), print(L)"),
        "[[w,w]]"
    );
}

#[test]
fn streams_write_append_and_go_back() {
    let program = "main :-
        open('out.txt', write, Out, [alias(log)]), writeq(log, 'é a'), write(Out, '.\\n'), close(log),
        open('out.txt', append, More), format(More, 'b.', []), close(More),
        open('out.txt', read, In, [eof_action(error)]), stream_property(In, position(Start)),
        read(In, A), read(In, B), read(In, C), catch(read(In, _), error(permission_error(_, D, _), _), true),
        set_stream_position(In, Start), get_char(In, E), close(In),
        open('out.txt', read, Bytes, [type(binary)]), get_byte(Bytes, _), peek_byte(Bytes, F),
        tell('told.txt'), print([A, B, C, D, E, F]), told,
        open('left open.txt', write, Left), write(Left, kept).";
    let folder = Folder::new(&[("a.pl", program)]);
    assert_eq!(folder.output("a.pl", "main"), "");
    assert_eq!(folder.read("told.txt"), r"['é a',b,end_of_file,past_end_of_stream,'\'',195]");
    assert_eq!(folder.read("left open.txt"), "kept");
}

#[test]
fn goals_made_at_run_time_reach_the_right_module() {
    let module = ":- module(m, [run/1, twice/2]). :- meta_predicate run(0), twice(1, -).
        who(m). run(G) :- inner(G). inner(G) :- G. twice(G, X-Y) :- call(G, X), call(who, Y).";
    let main = ":- use_module(m). who(user).
        main :- forall(member(G, [m:who(_), run(who(_)), twice(who, _), maplist(m:who, [_])]),
                       (G, print(G), nl)), M = m, M:who(X), print(X).";
    let output = Folder::new(&[("m.pl", module), ("main.pl", main)]).output("main.pl", "main");
    assert_eq!(output, "m:who(m)\nrun(who(user))\ntwice(who,user-m)\nmaplist(m:who,[m])\nm");
}

#[test]
fn exports_of_one_name_stay_apart() {
    let folder = Folder::new(&[
        ("a.pl", ":- module(a, [pa/1, same/1]). pa(X) :- same(X). same(a)."),
        ("b.pl", ":- module(b, [pb/1, same/1]). pb(X) :- same(X). same(b)."),
        (
            "some.pl",
            ":- use_module(a, [pa/1]), use_module(b, [pb/1, same/1 as other]). same(user).",
        ),
        ("first.pl", "same(user). :- use_module(a), use_module(b). other(b)."),
        ("later.pl", ":- use_module(a, [pa/1]). :- use_module(a)."),
        ("clash.pl", ":- use_module(a).\nsame(user)."),
    ]);
    let all = "forall(member(P, [pa, pb, same, other]), (findall(X, call(P, X), L), print(L)))";
    for file in ["some.pl", "first.pl"] {
        assert_eq!(folder.output(file, all), "[a][b][user][b]");
    }
    assert_eq!(folder.output("later.pl", "same(X), print(X)"), "a");
    let run = folder.run(&["clash.pl", "-g", "true"]);
    assert!(
        run.stderr.contains("clash.pl:2:1") && run.stderr.contains("same/1 belongs to a module")
    );
}
