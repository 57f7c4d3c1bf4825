//! Spy points and the tracer, also inside a learner.

use crate::folder::{Folder, Run};

const BACKGROUND: &str = ":- modeh(1, heavy(+box)).\n:- modeb(1, big(+box)).\n\
    :- determination(heavy/1, big/1).\n\
    big(B) :- size(B, S), S > 5.\nsize(a, 9). size(b, 7). size(c, 1).\n";

fn boxes() -> Folder {
    Folder::new(&[("t.b", BACKGROUND), ("t.f", "heavy(a). heavy(b)."), ("t.n", "heavy(c).")])
}

fn ask(queries: &str) -> Run {
    boxes().run_with_input(&[], &format!("read_all(t). {queries}"))
}

fn ports(run: &Run) -> Vec<String> {
    let lines = run.stderr.lines().filter_map(|line| line.trim().split_once(": ("));
    lines.map(|(port, rest)| format!("{port} {}", rest.split_once(") ").unwrap().1)).collect()
}

#[test]
fn a_spy_point_shows_its_predicate_alone_until_it_is_removed() {
    let run = ask("spy(big/1). big(a). nodebug. big(b). debug. big(c). nospy(big). big(b).");
    assert_eq!(ports(&run), ["Call big(a)", "Exit big(a)", "Call big(c)", "Fail big(c)"]);
    assert!(ask("spy(bgi/1).").stderr.contains("bgi/1 has a spy point, but no clauses"));
}

#[test]
fn spy_points_fire_inside_sat_and_reduce() {
    for settings in ["true", "set(depth, 5)"] {
        let run = ask(&format!("{settings}. spy(size/2). sat(1)."));
        assert!(ports(&run).contains(&"Exit size(a, 9)".into()), "{run:?}");
        let run = ask(&format!("{settings}. sat(1). spy(big). reduce."));
        assert!(ports(&run).contains(&"Fail big(c)".into()), "{run:?}");
        assert!(run.stdout.contains("[pos cover = 2 neg cover = 0]"), "{run:?}");
    }
}

#[test]
fn trace_goes_inside_sat() {
    let run = ask("trace, sat(2).");
    assert!(ports(&run).contains(&"Call 7>5".into()), "{run:?}");
}

#[test]
fn debugging_changes_no_theory() {
    for settings in ["true", "set(depth, 1)", "set(depth, 2)", "set(depth, 3)"] {
        let learn = |debug| {
            let report = ask(&format!(":- {settings}, {debug}, induce, nodebug.")).stdout;
            report.split_once("[time taken]").expect("a report").0.to_owned()
        };
        assert_eq!(learn("spy(size)"), learn("true"), "{settings}");
        assert_eq!(learn("trace"), learn("true"), "{settings}");
    }
}

#[test]
fn abort_ends_one_query_and_is_not_caught() {
    let run = ask(":- catch(abort, _, write(caught)). :- write(next).");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (2, "true.\n\nnext", "error: aborted\n"));
}

#[test]
fn leash_takes_ports_only() {
    assert_eq!(ask("leash(-all), leash(+call), leash([call, fail]), leash(half).").status, 0);
    assert!(ask("leash(cal).").stderr.contains("cal"));
}

#[test]
fn make_forgets_deleted_modes() {
    let folder = boxes();
    folder.write("modes.pl", ":- modeb(1, size(+box, #n)).\n:- determination(heavy/1, size/2).\n");
    let goal = "read_all(t), [modes], modes(size/2, _), sleep(0.02), \
        tell('modes.pl'), writeq((:- modeb(2, size(+box, -n)))), write('.'), told, make, \
        findall(M, modes(size/2, M), [modeb(2, _)]), findall(P, determinations(_, P), [big/1])";
    assert_eq!(folder.run(&["-g", goal]).status, 0);
}

#[test]
fn the_settings_shown_are_those_of_the_learner_and_any_that_were_changed() {
    let shown = ask("set(trees, 7), set(ftest, 0.5), show(settings).").stdout;
    for (line, is_shown) in
        [("nodes=", true), ("trees=7", true), ("ftest=", true), ("pruning=", false)]
    {
        assert_eq!(shown.contains(line), is_shown, "{line}");
    }
}
