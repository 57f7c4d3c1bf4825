//! Scripts that were written to run Aleph on SWI-Prolog or YAP.

use crate::folder::Folder;

const PETS: &str = ":- modeh(1, pet(+a)).\n:- modeb(1, cat(+a)).\n:- modeb(1, dog(+a)).\n\
    :- determination(pet/1, cat/1).\n:- determination(pet/1, dog/1).\n\
    cat(c1). cat(c2). cat(c3). dog(d1). dog(d2). dog(wolf).\n";

fn pets() -> Folder {
    Folder::new(&[
        ("pets.b", &format!("{PETS}:- set(noise, 1).")),
        ("pets.f", "pet(c1). pet(c2). pet(d1). pet(c3). pet(d2). pet(d1)."),
        ("pets.n", "pet(eel). pet(wolf). pet(ant)."),
        ("args.pl", "main(Arguments) :- print(Arguments), nl."),
    ])
}

#[track_caller]
fn holds_after_learning(goal: &str) {
    let run = pets().run(&["-g", &format!("read_all(pets), {goal}")]);
    assert_eq!(run.status, 0, "{run:?}");
}

#[test]
fn a_copy_of_aleph_is_known_under_any_name() {
    let folder = pets();
    let commands = "read_all(_) :- gc.\ninduce:- gc.\n";
    folder.write("Aleph6.pl", commands);
    folder.write("lib/learner.pl", format!(":- dynamic '$aleph_global'/2.\n{commands}"));
    folder.write("own.pl", "% Not Aleph.\nread_all(_).\ninduce :- write(own).\n");
    let learn = "read_all(pets), induce";
    for args in [
        &["Aleph6.pl", "-g", learn][..],
        &["-l", "lib/learner", "-g", learn],
        &["-g", "consult(lib/learner)", "-g", learn],
        &["Aleph6.pl", "-g", "consult(tools(aleph))", "-g", learn],
    ] {
        let run = folder.run(args);
        assert!(run.status == 0 && run.stdout.contains("cat(A)"), "{run:?}");
        assert!(run.stderr.contains("is Aleph, so the built-in learner is used"), "{run:?}");
    }
    assert!(!folder.run(&["-q", "Aleph6.pl"]).stderr.contains("Aleph"));
    assert_eq!(folder.output("own.pl", learn), "own");
}

#[test]
fn the_flags_of_other_systems_load_files_and_pass_arguments() {
    let folder = pets();
    folder.write(
        "script",
        "#!/usr/bin/yap -L --\n#\n# .\n:- current_prolog_flag(argv, A), print(A), nl.\n",
    );
    for (args, printed) in [
        (&["-q", "-f", "none", "-s", "args.pl", "-g", "main", "-t", "halt", "a"][..], "[a]\n"),
        (&["-G8g", "--stack-limit=2g", "-t", "main", "args.pl", "3", "x.pl"], "['3','x.pl']\n"),
        (&["args.pl", "-g", "main", "--", "-g", "-s5"], "['-g','-s5']\n"),
        (&["-s50000", "-h", "200000", "-L", "script"], "[]\n"),
        (&["-L --", "script", "-x"], "['-x']\n"),
        (&["-L -s5000 -h20000", "script", "a"], "[a]\n"),
        (&["-q -t halt -s", "script"], "[]\n"),
        (&["-f", "args.pl", "-g", "getenv('HOME', _), \\+ getenv('no such', _), main"], "[]\n"),
    ] {
        let run = folder.run(args);
        assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, printed, ""), "{args:?}");
    }
    assert_eq!(folder.run(&["-t", "fail"]).status, 1);
    assert_eq!(folder.run(&["args.pl", "missing.pl", "-g", "main"]).status, 2);
}

#[test]
fn piped_queries_follow_goals_only_in_a_script_for_another_system() {
    let folder = pets();
    folder.write("input", ":- write(piped).");
    for (args, printed) in [
        (&["-g", "write(goal)"][..], "goal"),
        (&["-q", "-g", "write(goal)"], "goalpiped"),
        (&["-q", "-g", "write(goal)", "-t", "halt"], "goal"),
        (&["-g", "true"], "piped"),
        (&["-L", "args.pl"], ""),
    ] {
        let input = std::fs::File::open(folder.path().join("input")).unwrap();
        let output = folder.command(args).stdin(input).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), printed, "{args:?}");
    }
}

#[test]
fn a_piped_run_says_whether_a_goal_raised_an_error() {
    let folder = pets();
    let script = |stem| format!(":- consult(aleph).\n:- read_all({stem}).\n:- induce.\n:- halt.\n");
    let run = folder.run_with_input(&[], &script("pets"));
    assert!(run.status == 0 && run.stdout.contains("cat(A)"), "{run:?}");
    assert_eq!(folder.run_with_input(&[], &script("pest")).status, 2);
    assert_eq!(folder.run_with_input(&[], "fail.").status, 0);
}

#[test]
fn a_script_in_another_folder_finds_files_in_the_working_directory() {
    let folder = pets();
    folder.write("bin/run.pl", ":- [args], read_all(pets), test('pets.n', noshow, 0, 3).");
    assert_eq!(folder.output("bin/run.pl", "main([])"), "[]\n");
}

#[test]
fn the_last_rule_is_listed_first() {
    holds_after_learning("induce([(_ :- dog(_)), (_ :- cat(_))])");
}

#[test]
fn a_script_may_change_the_rules_and_test_them() {
    holds_after_learning(
        "induce([_, Cats]), test('pets.f', noshow, 6, 6), retractall(pet(_)), assertz(Cats), \
         pet(c1), \\+ pet(d1), test('pets.f', noshow, 3, 6)",
    );
}

#[test]
fn the_theory_and_the_bias_are_read_as_aleph_keeps_them() {
    holds_after_learning(
        "induce, '$aleph_global'(rules, rules([2, 1])), \
         '$aleph_global'(theory, theory(1, [3,0,2,3]/1, (_ :- cat(_)), [1-2, 4-4], [])), \
         '$aleph_global'(theory, theory(2, [3,1,2,2]/3, (_ :- dog(_)), [3-3, 5-6], [2-2])), \
         '$aleph_global'(noise, set(noise, 1)), '$aleph_global'(size, size(neg, 3)), \
         findall(M, modes(cat/1, M), [modeb(1, cat(+a))]), \
         findall(P, determinations(pet/1, P), [cat/1, dog/1]), \
         reset, \\+ modes(_, _), \\+ example(_, _, _), \\+ '$aleph_global'(theory, _), cat(c1)",
    );
}

#[test]
fn any_atom_can_be_saturated() {
    holds_after_learning(
        "sat(pos, 1), bottom((_ :- cat(_))), sat(neg, 2), bottom((_ :- dog(_))), \
         reduce, hypothesis(_, dog(_), [3, 1|_]), sat(pet(c3)), reduce((_ :- cat(_)))",
    );
}

#[test]
fn check_redundant_needs_no_hook() {
    holds_after_learning("set(check_redundant, true), induce([_, _])");
}

#[test]
fn all_gives_each_solution_once_or_fails() {
    holds_after_learning("all(X, member(X, [b, a, b]), [b, a]), \\+ all(_, fail, _)");
}

#[test]
fn flags_may_be_defined_and_the_pack_writes_with_a_module() {
    let folder = pets();
    let goal = "current_prolog_flag(double_quotes, codes), read_all(pets), induce, \
        aleph:write_rules('r.pl', aleph)";
    let run = folder.run(&["-D", "encoding=utf8", "-Ddouble_quotes=codes", "-g", goal]);
    assert!(run.status == 0 && run.stderr.contains("-D encoding=utf8 is skipped"), "{run:?}");
    assert!(folder.read("r.pl").contains("cat(A)"));
}
