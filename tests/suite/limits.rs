//! Input at and past the limits of `docs/reference/limits.md`.

use crate::folder::Folder;

const SHARED: &str = "shared(0, 1) :- !. shared(N, T + T) :- M is N - 1, shared(M, T).";

fn task(background: &str) -> Folder {
    let bias = ":- modeh(1, t(+x)). :- modeb(1, p(+x)). :- determination(t/1, p/1). p(1). p(2).";
    Folder::new(&[
        ("t.b", &format!("{bias}\n{background}")),
        ("t.f", "t(1). t(2)."),
        ("t.n", "t(3)."),
    ])
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inner + &close.repeat(depth)
}

#[test]
fn deep_terms_and_long_clauses_are_learnt_from() {
    let chain: Vec<String> = (0..3000).map(|n| format!("e(X{n}, X{})", n + 1)).collect();
    let background = format!(
        "p({}). p(X0) :- {}. e(1, 1). p(X) :- {}.",
        nested("s(", "_", ")", 50_000),
        chain.join(", "),
        nested("\\+ ", "X = 1", "", 1000),
    );
    let run = task(&background).run(&["learn", "t"]);
    assert!(run.stdout.contains("p(A)") && run.stderr.is_empty(), "{run:?}");
}

#[test]
fn what_is_past_a_limit_is_refused_with_its_place() {
    let pairs: Vec<String> = (0..11_000).map(|n| format!("p(X{n}, X{})", n + 1)).collect();
    let small = ":- set_prolog_flag(stack_limit, 1000000),";
    for (background, limit) in [
        (format!("q :- {}.", nested("\\+ ", "q", "", 2002)), "may nest 2000 deep"),
        (format!("q :- {}.", pairs.join(", ")), "goals times its variables"),
        (
            ":- length(L, 21), foldl([_, G, (G, G)]>>true, L, a, B), assertz((q :- B)).".into(),
            "1000000 goals",
        ),
        (format!(":- modeb(1, p({})).", nested("s(", "+x", ")", 1001)), "may nest 1000 deep"),
        (format!("n({}).", "7".repeat(10_000_001)), "10000000 digits"),
        (":- _ is 9 ** (9 ** 9).".into(), "an integer may have"),
        (":- X is 1 << 5000000, _ is gcd(X + 1, X + 3).".into(), "gcd and lcm"),
        (format!("{SHARED} :- shared(60, T), _ is T."), "expected expression"),
        (format!("{small} repeat, assertz(q(_)), fail."), "the clauses of q/1 may take"),
        (format!("{small} between(1, inf, N), atom_concat(a, N, _), fail."), "atoms may take"),
        (format!("d(A) :- atom_concat(A, A, B), d(B). {small} d(a)."), "a text may take"),
        (format!("r :- r, r. {small} r."), "out of stack"),
    ] {
        let run = task(&background).run(&["learn", "t"]);
        let is_named = run.stderr.starts_with("error: t.b:2:") && run.stderr.contains(limit);
        assert!(run.status == 2 && is_named, "{limit}: {run:?}");
    }
}

#[test]
fn a_background_goal_past_a_limit_is_not_called_endless() {
    let run = task("p(_) :- 9 ** (9 ** 9) > 0.").run(&["learn", "t"]);
    assert!(run.stderr.starts_with("error: past a limit: an integer"), "{run:?}");
}

#[test]
fn a_declaration_of_an_application_has_a_limit_too() {
    let settings = format!("predict(c(+,-)).\nrmode(p({})).", nested("s(", "+X", ")", 1001));
    let run = Folder::new(&[("a.s", &settings), ("a.kb", "c(1, y). p(1).")]).run(&["learn", "a.s"]);
    assert!(run.stderr.contains("a.s:2:1: past a limit"), "{run:?}");
}

#[test]
fn a_term_that_is_vast_by_sharing_is_written_abridged() {
    let output = Folder::new(&[("a.pl", SHARED)]).output("a.pl", "shared(60, T), write(T)");
    assert!(output.contains("...") && output.len() < 1000, "{output}");
}

#[test]
fn a_class_may_have_a_long_name() {
    let examples =
        format!("c(1, {0}). c(2, {0}). c(3, n). c(4, n). p(1). p(2).", "y".repeat(70_000));
    let folder = Folder::new(&[("a.s", "predict(c(+,-)). rmode(p(+X))."), ("a.kb", &examples)]);
    assert_eq!(folder.run(&["learn", "a.s"]).status, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_memory_lowers_the_limits() {
    let output = task("r :- r, r. :- r.").in_shell("ulimit -v 500000", &["learn", "t"]);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && stderr.contains("out of stack"), "{output:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_too_large_for_memory_is_refused() {
    let folder = task(":- [facts].");
    std::fs::File::create(folder.path().join("facts.pl")).unwrap().set_len(100 << 20).unwrap();
    for args in [&["learn", "t"][..], &["facts.pl", "-g", "true"]] {
        let output = folder.in_shell("ulimit -v 500000", args);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && stderr.contains("larger than 61 MB"),
            "{stderr}"
        );
    }
}
