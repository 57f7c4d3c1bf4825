//! `hornbeam FILE -g GOAL`, and the toplevel through a pipe and on a terminal.

use std::io::Read;
use std::process::Stdio;

use crate::folder::Folder;

fn family() -> Folder {
    Folder::new(&[(
        "family.pl",
        "parent(ann, bob).\nparent(bob, cy).\nloop :- loop.\nbad :- parnet(_, _).\n",
    )])
}

#[test]
fn the_exit_status_says_what_happened() {
    let folder = family();
    for (args, status) in [
        (&["family.pl", "-g", "parent(ann, _)", "-g", "true."][..], 0),
        (&["family.pl", "-g", "parent(cy, _)", "-g", "halt(7)"], 1),
        (&["family.pl", "-g", "halt(7)"], 7),
        (&["family.pl", "-g", "bad"], 2),
        (&["family.pl", "-g", "parent(("], 2),
        (&["missing.pl", "-g", "halt"], 2),
    ] {
        assert_eq!(folder.run(args).status, status, "{args:?}");
    }
}

#[test]
fn an_unknown_predicate_is_placed_and_a_name_suggested() {
    assert_eq!(
        family().run(&["family.pl", "-g", "bad"]).stderr,
        "error: unknown predicate parnet/2 (in bad/0 at family.pl:4:1); did you mean parent/2?\n"
    );
}

#[test]
fn an_error_says_what_to_do() {
    let folder = family();
    for (goal, words) in [
        ("shell(ls)", "runs no commands"),
        ("use_module(library(bounds))", "there is no library(bounds); library(clpfd)"),
        ("label([])", "add `:- use_module(library(clpfd)).`"),
        ("_ is 1 rdiv 2", "no rational numbers"),
        ("'3.5' > 1", "'3.5' is not a number: its quotes make it an atom"),
        ("37_6 > 1", "digits joined by _"),
        ("_ is (?) + 1", "error: ? is not a number\n"),
        ("_ is mean(1)", "mean/1 is not an arithmetic function"),
        ("assertz(parent(a, b))", "add `:- dynamic parent/2.`"),
        ("assertz(open(a, b, c))", "part of standard Prolog"),
        ("assertz((a, b))", "a comma in place of"),
        ("length(a, _)", "error: length/2: type error"),
    ] {
        let stderr = folder.run(&["family.pl", "-g", goal]).stderr;
        assert!(stderr.contains(words), "{goal}: {stderr}");
    }
}

#[test]
fn a_mistaken_command_line_is_put_right() {
    let folder = Folder::new(&[("trains.b", ""), ("tests.pl", "")]);
    for (args, words) in [
        (&["lern", "trains"][..], "did you mean `hornbeam learn`?"),
        (&["trains"], "did you mean `hornbeam learn trains`?"),
        (&["--allow-writes", "learn", "trains"], "must come before every option"),
    ] {
        let run = folder.run(args);
        assert!(run.status == 2 && run.stderr.contains(words), "{run:?}");
    }
    assert_eq!(folder.output("tests", "true"), "");
}

#[test]
fn queries_come_from_a_pipe() {
    let input = "parent(X,\n  Y).\n;\n;\nmember(X, [1, 2]).\nX = f(_, _A, _A, \"s\"), Y = Z. fail.\n\
                 foo(.\nwrite(hi), read(T).\nterm.\ndif(X, a).\n[user].\nq(1).\nend_of_file.\nq(X).";
    let run = family().run_with_input(&["family.pl"], input);
    let expected = "X = ann,\nY = bob ;\nX = bob,\nY = cy.\n\nX = 1.\n\n\
                    X = f(_, _A, _A, \"s\"),\nY = Z.\n\nfalse.\n\nhi\nT = term.\n\ndif(X, a).\n\n\
                    true.\n\nX = 1.\n\n";
    assert_eq!((run.status, &*run.stdout), (2, expected));
    assert!(run.stderr.starts_with("error: stdin:7:5: syntax error"), "{run:?}");
}

#[test]
fn a_query_is_warned_of_digits_that_are_an_atom() {
    let run = family().run_with_input(&[], "X = 1_000.");
    assert!(run.stdout == "X = '1_000'.\n\n" && run.stderr.contains("read as atoms"), "{run:?}");
}

#[test]
fn a_cyclic_answer_is_cut_short() {
    let run = family().run_with_input(&[], "X = f(X, X, X, X, X, X, X, X), Y = [a|Y].");
    assert!(run.stdout.contains("Y = [a, a") && run.stdout.len() < 1000, "{run:?}");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = family();
    let mut command = folder.command(&["-g", "repeat, writeln(more), fail"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[cfg(unix)]
mod terminal {
    use rexpect::session::{Options, PtySession, spawn_with_options};

    use super::{Folder, family};

    struct Terminal(PtySession);

    impl Terminal {
        fn open(folder: &Folder) -> Terminal {
            let mut command = folder.command(&["family.pl"]);
            command.env("TERM", "xterm");
            let options = Options::new().timeout_ms(Some(60_000)).strip_ansi_escape_codes(false);
            Terminal(spawn_with_options(command, options).unwrap())
        }

        /// Presses keys, and waits for a text.
        #[track_caller]
        fn press(&mut self, keys: &str, expected: &str) {
            self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
            self.0.exp_string(expected).unwrap();
        }

        /// Does so at the next prompt.
        #[track_caller]
        fn ask(&mut self, keys: &str, expected: &str) {
            self.press("", "?- ");
            self.press(keys, expected);
        }
    }

    #[test]
    fn answers_are_asked_for_one_key_at_a_time() {
        let folder = family();
        let mut terminal = Terminal::open(&folder);
        terminal.ask("between(1, 9, N),\rM is N * N.\r", "M = 1");
        terminal.press(";", "M = 4");
        terminal.press("\r", ".\r\n");
        terminal.ask("pare\t(bob, C).\r", "C = cy.");
        terminal.ask("help(atom_length).\r", "Counts its characters");
        terminal.ask("halt.\r", "\n");
        terminal.0.exp_eof().unwrap();
    }

    #[test]
    fn ctrl_c_returns_to_the_prompt() {
        let folder = family();
        let mut terminal = Terminal::open(&folder);
        for _ in 0..2 {
            terminal.ask("X is 6 * 7, print(X), nl, loop.\r", "42");
            terminal.press("\x03", "interrupted");
        }
        terminal.ask("X is 6 * 8, print(X), nl, read(_).\r", "48");
        terminal.press("\x03", "interrupted");
        terminal.ask("half typed\x03", "\n");
        terminal.ask("parent(ann, C).\r", "C = bob.");
    }

    #[test]
    fn the_tracer_waits_at_each_port() {
        let folder = family();
        let mut terminal = Terminal::open(&folder);
        terminal.ask("trace.\r", "[trace]");
        terminal.ask("parent(_, C), C == cy.\r", "Call: (1) parent(");
        for port in ["Exit: (1) parent(ann, bob)", "Call", "Fail", "Redo", "Exit: (1) parent(bob"] {
            terminal.press("", " ? ");
            terminal.press("c", port);
        }
        terminal.press("n", "C = cy.");
        terminal.ask("parnet(ann, C).\r", "did you mean parent/2?");
    }

    #[test]
    fn the_tracer_leaps_between_spy_points_and_waits_where_it_is_leashed() {
        let folder = family();
        let mut terminal = Terminal::open(&folder);
        terminal.ask("leash(call), spy(parent).\r", "[debug]");
        terminal.ask("parent(ann, B), atom(B), parent(B, _), loop.\r", " ? ");
        terminal.press("l", "Exit: (1) parent(ann, bob)\r\n   Call: (1) parent(bob");
        terminal.press("", " ? ");
        terminal.press("a", "aborted");
    }

    #[test]
    fn make_reloads_and_history_outlasts_the_session() {
        let folder = family();
        let mut terminal = Terminal::open(&folder);
        terminal.ask("true.\r", "true.\r\n\r\n");
        folder.write("family.pl", "parent(ann, dee).");
        terminal.ask("make, findall(C, parent(_, C), L).\r", "L = [dee].");
        terminal.ask("\x04", "\n");
        terminal.0.exp_eof().unwrap();
        Terminal::open(&folder).ask("\x1b[A\r", "L = [dee].");
    }
}
