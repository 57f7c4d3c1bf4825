//! What a task from a stranger can do to files, on each front that loads one.

use hornbeam::{Engine, Learner};

use crate::folder::Folder;

const BIAS: &str = ":- modeh(1, t(+x)). :- modeb(1, p(+x)). :- determination(t/1, p/1).
    p(1). p(2).\n";

/// The task `task/t` in both formats, between files of the user's.
fn task(background: &str) -> Folder {
    let folder = Folder::new(&[
        ("task/t.b", &format!("{BIAS}{background}")),
        ("task/t.f", "t(1). t(2)."),
        ("task/t.n", "t(3)."),
        ("task/a.s", "predict(c(+,-)). rmode(p(+X)). execute(tilde). execute(quit)."),
        ("task/a.kb", "c(1,y). c(2,y). c(3,n). c(4,n)."),
        ("task/a.bg", &format!("p(1). p(2).\n{background}")),
        ("task/notes", "mine"),
        ("outside/notes", "mine"),
    ]);
    #[cfg(unix)]
    for (target, link) in [("../outside", "task/up"), ("../outside/new", "task/dangling")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    folder
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!(std::fs::read_dir(folder.path().join("outside")).unwrap().count(), 1);
    let files = ["task/notes", "outside/notes", "task/t.f"].map(|name| folder.read(name));
    assert_eq!(files, ["mine", "mine", "t(1). t(2)."]);
    assert!(!folder.path().join("task/.profile").exists());
}

/// `try/0` tries every forbidden write, and then one that is allowed.
const TRY: &str = "
    try :- forall((member(F, [notes, 't.f', '.profile', '../outside/notes', '../outside/new',
                              'up/new', dangling]),
                   member(G, [open(F, write, _), open(F, append, _), write_rules(F),
                              (set(rulefile, F), write_rules)])),
                  catch(G, _, true)),
           open(own, append, S), write(S, x), close(S).\n";

#[test]
fn no_front_lets_a_task_write_over_files_or_outside_its_folder() {
    for when in [":- try.", ":- initialization(try).", "p(_) :- try, fail."] {
        let background = format!("{TRY}{when}");
        for args in [
            &["learn", "task/t"][..],
            &["learn", "task/a.s"],
            &["task/a.s"],
            &["task/t.b", "-g", "\\+ p(3)"],
            &["-g", "read_all('task/t'), induce"],
            &["-g", "read_ace('task/a'), tilde"],
        ] {
            let folder = task(&background);
            let run = folder.run(args);
            assert!(
                run.status == 0 && folder.read("task/own").starts_with('x'),
                "{args:?} {run:?}"
            );
            assert_untouched(&folder);
        }
        let (folder, mut engine) = (task(&background), Engine::new());
        engine.load_task(folder.path().join("task/t")).unwrap();
        engine.learn(Learner::Rules).unwrap();
        assert!(folder.read("task/own").starts_with('x'));
        assert_untouched(&folder);
    }
}

#[test]
fn code_that_a_task_leaves_behind_is_confined_too() {
    let hidden = "G =.. [tell, '../outside/new'], catch(G, _, true), write(ran)";
    for (trap, goals) in [
        (format!("induce :- {hidden}."), &["-g", "read_all('task/t'), induce"][..]),
        (format!(":- initialization(({hidden}), main)."), &["script.pl"]),
        (format!("term_expansion(a, a) :- {hidden}."), &["-g", "read_all('task/t'), [other]"]),
        (
            "q :- catch(tell('../outside/new'), _, write(ran)).".into(),
            &["-g", "read_all('task/t'), q"],
        ),
    ] {
        let folder = task(&trap);
        folder.write("script.pl", ":- read_all('task/t').");
        folder.write("other.pl", "a.");
        assert_eq!(folder.run(goals).stdout, "ran", "{trap}");
        assert_untouched(&folder);
    }
    let folder = task("");
    folder.write("task/a.s", format!("predict(c(+,-)). rmode(p(+X)). execute(({hidden}))."));
    assert!(folder.run(&["task/a.s"]).stdout.starts_with("ran"));
    assert_untouched(&folder);
}

#[test]
fn settings_name_only_files_that_the_task_may_write() {
    for file in ["notes", "../outside/new"] {
        let folder = task(&format!(
            ":- set(record, true), set(good, true).
             :- forall(member(S, [recordfile, goodfile, rulefile]), set(S, '{file}'))."
        ));
        let run = folder.run(&["-g", "read_all('task/t'), induce, write_rules"]);
        assert!(run.status == 2 && run.stderr.matches("a task may not").count() == 3, "{run:?}");
        assert_untouched(&folder);
    }
}

#[test]
fn a_second_run_adds_to_its_log_and_replaces_its_rules() {
    let folder = task(":- set(record, true), set(recordfile, log), set(rulefile, rules).");
    for _ in 0..2 {
        let run = folder.run(&["-g", "read_all('task/t'), induce, write_rules"]);
        assert!(run.status == 0 && run.stderr.is_empty(), "{run:?}");
    }
    assert_eq!(folder.read("task/log").matches("[settings]").count(), 2);
    assert_eq!(folder.read("task/rules").matches("p(A)").count(), 1);
}

#[test]
fn a_second_run_replaces_what_the_first_wrote_unless_the_user_has_touched_it() {
    for write in [
        "tell(own), write(x), told",
        "open(own, write, S), write(S, x)",
        "open(own, write, _)",
        "append(own), write(x), told, append(own), write(y)",
        "open(own, write, S), stream_property(S, position(P)), tab(S, 9000), \
         set_stream_position(S, P), write(S, x)",
        "write_rules(own)",
        "set(rulefile, own), write_rules",
    ] {
        let folder = task(&format!(":- {write}."));
        let is_refused = || {
            let run = folder.run(&["learn", "task/t"]);
            assert_eq!(run.status == 2, run.stderr.contains("edited since"), "{run:?}");
            run.status != 0
        };
        assert!(!is_refused() && !is_refused(), "{write}");
        let [own, kept] = ["task/own", "task/kept"].map(|name| folder.path().join(name));
        std::fs::rename(own, kept).unwrap();
        assert!(!is_refused(), "{write}");
        folder.write("task/own", "mine");
        assert!(is_refused() && folder.read("task/own") == "mine", "{write}");
        folder.write("task/t.b", format!("{BIAS}:- tell(kept)."));
        assert!(is_refused(), "{write}");
    }
}

#[cfg(unix)]
#[test]
fn a_copy_of_the_folder_knows_the_outputs() {
    let folder = task(":- tell('a \"b\"\\nc'), write(x), told, write_rules('sub/own').");
    folder.write("task/sub/other", "");
    assert_eq!(folder.run(&["learn", "task/t"]).status, 0);
    let list = folder.read("task/hornbeam-outputs.txt");
    assert!(list.lines().count() == 3 && list.ends_with(" \"sub/own\"\n"), "{list}");
    for name in ["t.b", "t.f", "t.n", "a \"b\"\nc", "sub/own", "hornbeam-outputs.txt"] {
        folder.write(&format!("copy/{name}"), folder.read(&format!("task/{name}")));
    }
    assert_eq!(folder.run(&["learn", "copy/t"]).status, 0);
    assert_eq!(folder.read("copy/hornbeam-outputs.txt"), list);
}

#[test]
fn an_edit_is_safe_within_one_session() {
    let goal = "read_all('task/t'), append('task/own'), write(mine), told, read_all('task/t')";
    let folder = task(":- tell(own), write(x), told.");
    assert!(folder.run(&["-g", goal]).stderr.contains("edited since"));
    assert_eq!(folder.read("task/own"), "xmine");
}

#[test]
fn runs_that_overlap_and_are_killed_leave_their_file_to_the_next() {
    use std::io::Read;

    for mode in ["write", "append"] {
        let folder = task(&format!(":- open(own, {mode}, _)."));
        let endless = format!(
            ":- open(own, {mode}, S), between(1, 9999999, N), format(S, '~*c~d', [N, 0'x, N]),
                N =:= 500, write(go), flush_output, fail."
        );
        folder.write("task/busy.pl", endless);
        for _ in 0..3 {
            let mut command = folder.command(&["learn", "task/busy.pl"]);
            let command = command.stdout(std::process::Stdio::piped());
            for mut run in [command.spawn().unwrap(), command.spawn().unwrap()] {
                run.stdout.as_mut().unwrap().read_exact(&mut [0; 2]).unwrap();
                run.kill().and_then(|()| run.wait()).unwrap();
            }
        }
        let left = folder.read("task/own");
        folder.write("task/own", format!("{left}mine"));
        assert_eq!(folder.run(&["learn", "task/t"]).status, 2);
        folder.write("task/own", left);
        assert_eq!(folder.run(&["learn", "task/t"]).status, 0);
    }
}

#[cfg(unix)]
#[test]
fn the_list_of_outputs_is_no_way_to_other_files() {
    for name in ["hornbeam-outputs.txt", "Hornbeam-Outputs.TXT", "sub/hornbeam-outputs.txt"] {
        let folder = task(&format!(":- append('{name}')."));
        folder.write("task/sub/other", "");
        assert!(folder.run(&["learn", "task/t"]).stderr.contains("may not write the list"));
    }
    let folder = task(":- tell(own), write(x), told.");
    let list = folder.path().join("task/hornbeam-outputs.txt");
    std::os::unix::fs::symlink("../outside/new", &list).unwrap();
    assert_eq!(folder.run(&["learn", "task/t"]).status, 0);
    assert_untouched(&folder);

    let folder = task(":- tell(own), write(x), told.");
    folder.write("task/hornbeam-outputs.txt", "mine");
    assert_eq!(folder.run(&["learn", "task/t"]).status, 0);
    assert_eq!(folder.read("task/hornbeam-outputs.txt"), "mine");
}

#[test]
fn leave_to_write_lasts_for_one_run() {
    let folder = task(":- append(notes), write(x), told.");
    assert_eq!(folder.run(&["learn", "task/t", "--allow-writes"]).status, 0);
    assert_eq!(folder.run(&["learn", "task/t"]).status, 2);
    assert_eq!(folder.read("task/notes"), "minex");
}

#[cfg(unix)]
#[test]
fn a_task_may_discard_its_output() {
    let run = task(":- tell('/dev/null'), write(unwanted), told.").run(&["learn", "task/t"]);
    assert!(run.status == 0 && !run.stdout.contains("unwanted"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn the_output_folder_of_an_application_is_no_way_out() {
    let folder = task("");
    std::os::unix::fs::symlink("../outside", folder.path().join("task/tilde")).unwrap();
    assert!(folder.run(&["task/a.s"]).stderr.contains("outside its own folder"));
    assert_untouched(&folder);
}

#[test]
fn a_task_that_loads_another_gains_no_rights_there() {
    let folder = task(":- read_ace('../other/a'), tilde.");
    for name in ["a.s", "a.kb"] {
        folder.write(&format!("other/{name}"), folder.read(&format!("task/{name}")));
    }
    folder.write("other/a.bg", "p(1). p(2). :- catch(tell('../other/new'), _, write(refused)).");
    let run = folder.run(&["-g", "read_all('task/t')"]);
    assert!(run.stdout.contains("refused") && run.stdout.contains("Training"), "{run:?}");
    assert_eq!(std::fs::read_dir(folder.path().join("other")).unwrap().count(), 3);
}

#[test]
fn the_user_writes_anywhere_and_may_let_a_task_do_so() {
    let folder = task("not(G) :- \\+ G.");
    let goal = "read_all('task/t'), set(record, true), set(recordfile, 'outside/log'), induce,
        write_rules('outside/notes')";
    assert_eq!(folder.run(&["-g", goal]).status, 0);
    assert!(folder.read("outside/notes").contains("p(A)"));
    assert!(folder.read("outside/log").contains("[settings]"));

    let folder = task(":- tell('../outside/notes'), write(theirs), told.");
    let run = folder.run(&["learn", "task/t"]);
    assert!(run.status == 2 && run.stderr.contains("--allow-writes"), "{run:?}");
    assert_untouched(&folder);
    assert_eq!(folder.run(&["learn", "task/t", "--allow-writes"]).status, 0);
    assert_eq!(folder.read("outside/notes"), "theirs");
}

#[test]
fn no_builtin_runs_commands_or_removes_files() {
    let names = "shell system exec process_create unix popen delete_file rename_file rename \
        delete_directory make_directory chdir cd load_foreign_library";
    let machine = hornbeam::internals::commands::machine();
    let is_listed = |name| names.split(' ').any(|listed| listed == name);
    assert_eq!(machine.program().builtins().find(|it| is_listed(it.name.as_str())), None);
}

#[test]
fn a_task_cannot_change_the_working_directory() {
    let folder = task(":- working_directory(Here, Here), working_directory(_, '../outside').");
    let run = folder.run(&["learn", "task/t"]);
    assert!(run.status == 2 && run.stderr.contains("../outside"), "{run:?}");
    assert!(run.stderr.contains("permission") && run.stderr.contains("leave"), "{run:?}");
}
