//! Files as people save them, and outputs that cannot be written.

use std::process::Stdio;

use crate::folder::Folder;

const FILES: [(&str, &str); 6] = [
    (
        "t.b",
        ":- modeh(1, t(+x)).\n:- modeb(1, p(+x, #y)).\n:- determination(t/1, p/2).\n% é\np(zoë, 'Crème').\np(2, 'Crème').\np(3, thé).\n",
    ),
    ("t.f", "t(zoë).\nt(2).\n"),
    ("t.n", "t(3).\n"),
    ("a.s", "predict(c(+,-)).\nrmode(q(+X, #)).\n% é\n"),
    ("a.kb", "c(zoë, sí).\nc(2, sí).\nc(3, no).\nc(4, no).\n"),
    ("a.bg", "q(zoë, 'Crème').\nq(2, 'Crème').\n"),
];

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

/// The clauses of both tasks, once every file has been saved in this way.
fn clauses(save: fn(&str) -> Vec<u8>, options: &[&str]) -> [String; 2] {
    let folder = Folder::new(&[]);
    FILES.iter().for_each(|(name, text)| folder.write(&format!("à b/{name}"), save(text)));
    ["à b/t", "à b/a.s"].map(|task| {
        let run = folder.run(&[&["learn", task, "--json"], options].concat());
        assert!(run.status == 0 && run.stderr.is_empty(), "{run:?}");
        serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["clauses"].to_string()
    })
}

#[test]
fn every_way_of_saving_gives_the_same_model() {
    let clean = clauses(|text| text.into(), &[]);
    assert!(clean.iter().all(|clauses| clauses.contains("'Crème'")), "{clean:?}");
    let windows = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into();
    assert_eq!(clauses(windows, &[]), clean);
    let comments = |text: &str| [b"% \xe9\0\xff\n/* \xc3 */", text.as_bytes(), b"% \xe9"].concat();
    assert_eq!(clauses(comments, &[]), clean);
    assert_eq!(clauses(latin1, &["--encoding", "latin1"]), clean);
    let wide = |text: &str| {
        [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect()
    };
    assert_eq!(clauses(wide, &["--encoding", "utf-16"]), clean);
}

#[test]
fn text_in_another_encoding_is_refused_with_its_line() {
    let folder = Folder::new(&FILES);
    folder.write("t.b", latin1(FILES[0].1));
    let run = folder.run(&["learn", "t"]);
    let is_explained = run.stderr.starts_with("error: t.b:5:") && run.stderr.contains("--encoding");
    assert!(run.status == 2 && is_explained, "{run:?}");
    folder.write("x.pl", b"a.\nb('\x81').");
    assert!(folder.run(&["x.pl", "--encoding", "sjis"]).stderr.contains("line 2 is not Shift_JIS"));
}

#[test]
fn a_stream_has_the_encoding_of_its_option_or_of_the_command() {
    let folder = Folder::new(&[]);
    folder.write("data", latin1("thé."));
    let goal = |options| format!("open(data, read, S, [{options}]), read(S, X), write(X)");
    assert_eq!(folder.run(&["-g", &goal("encoding(iso_latin_1)")]).stdout, "thé");
    assert_eq!(folder.run(&["-g", &goal(""), "--encoding", "latin1"]).stdout, "thé");
    let goal = "read_file_to_terms(data, [X], [encoding(iso_latin_1)]), write(X)";
    assert_eq!(folder.run(&["-g", goal]).stdout, "thé");
}

#[test]
fn a_stream_in_another_encoding_is_refused_with_its_line() {
    let folder = Folder::new(&[]);
    folder.write("data", latin1("a\nthé\n"));
    for read in ["read_line_to_string(S, _)", "read_string(S, _, _)", "get_char(S, _)"] {
        let goal = format!("open(data, read, S), between(1, 9, _), {read}, fail");
        let stderr = folder.run(&["-g", &goal]).stderr;
        assert!(
            stderr.starts_with("error: data:2:3: ") && stderr.contains("--encoding"),
            "{stderr}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_standard_output_is_reported() {
    let output = Folder::new(&[]).in_shell("exec >/dev/full", &["-g", "write(a)"]);
    let is_explained = output.stderr.starts_with(b"error: cannot write: No space");
    assert!(output.status.code() == Some(2) && is_explained, "{output:?}");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::new(&FILES);
    folder.write("loud.pl", ":- forall(between(1, 50000, N), (write(N), nl)).");
    for args in [
        &["learn", "t"][..],
        &["learn", "t", "--json"],
        &["learn", "loud.pl"],
        &["-g", "repeat, write(x), fail"],
        &["learn", "t", "-o", "model"],
        &["test", "model"],
        &["cv", "a.s", "--folds", "2"],
        &["check", "t"],
        &["completions", "bash"],
        &["new"],
        &["--help"],
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(args).stdin(Stdio::null()).stdout(closed).output().unwrap();
        let is_quiet = output.stderr.is_empty() && matches!(output.status.code(), Some(0 | 141));
        assert!(is_quiet, "{args:?}: {output:?}");
    }
}

/// With no room for a file, a write fails or, unless the signal is ignored, kills the process.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_while_saving_leaves_the_earlier_model() {
    let folder = Folder::new(&FILES);
    for (trap, is_killed) in [("trap '' XFSZ", false), (":", true)] {
        for args in
            [&["learn", "t", "-o", "model"][..], &["-g", "read_all(t), induce, write_rules(model)"]]
        {
            folder.write("model", "earlier");
            let output = folder.in_shell(&format!("{trap}; ulimit -c 0; ulimit -f 0"), args);
            assert_eq!(output.status.code(), (!is_killed).then_some(2), "{output:?}");
            assert_eq!(folder.read("model"), "earlier");
        }
    }
}

/// A command and two builtins, each of which writes `Crème` in the file `out`.
#[cfg(unix)]
const WRITERS: [&[&str]; 3] = [
    &["learn", "t", "-o", "out"],
    &["-g", "read_all(t), induce, write_rules(out)"],
    &["-g", "tell(out), writeq(p(a, 'Crème')), nl, told, write(done)"],
];

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    for (args, earlier) in itertools::iproduct!(WRITERS, [None, Some(0o600), Some(0o664)]) {
        let folder = Folder::new(&FILES);
        let [out, link, real] = ["out", "sub/link", "sub/real"].map(|it| folder.path().join(it));
        folder.write("sub/real", "earlier");
        match earlier {
            Some(mode) => std::fs::set_permissions(&real, PermissionsExt::from_mode(mode)).unwrap(),
            None => std::fs::remove_file(&real).unwrap(),
        }
        symlink("sub/link", &out).and(symlink("real", &link)).unwrap();
        assert!(folder.in_shell("umask 027", args).status.success());
        assert!(out.is_symlink() && link.is_symlink() && folder.read("sub/real").contains("Crème"));
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, earlier.unwrap_or(0o640));
    }
    for (args, target) in itertools::iproduct!(WRITERS, ["out", "nowhere/real"]) {
        let folder = Folder::new(&FILES);
        symlink(target, folder.path().join("out")).unwrap();
        assert!(folder.run(args).status == 2 && folder.path().join("out").is_symlink());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_descriptor_keeps_what_it_holds() {
    let names = [("stdout", 1), ("stderr", 2), ("fd/1", 1), ("fd/5", 5), ("../proc/self/fd/5", 5)];
    for (args, (name, number)) in itertools::iproduct!(WRITERS, names) {
        let folder = Folder::new(&FILES);
        folder.write("all", "earlier\n");
        let output = folder.in_shell(&format!("ln -s /dev/{name} out; exec {number}>>all"), args);
        let all = folder.read("all");
        assert!(output.status.success(), "{output:?}");
        assert!(all.starts_with("earlier\n") && all.contains("Crème"), "{name} {args:?}: {all}");
    }
    let folder = Folder::new(&FILES);
    folder.in_shell("exec >all", &["learn", "t", "-o", "/dev/stdout"]);
    let all = folder.read("all");
    assert!(all.starts_with("% Learnt") && all.contains("Accuracy"), "{all}");
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_written_to() {
    for args in WRITERS {
        let folder = Folder::new(&FILES);
        let output = folder.in_shell("mkfifo out; (cat out >&2 &)", args);
        assert!(String::from_utf8_lossy(&output.stderr).contains("Crème"), "{output:?}");
        assert!(output.status.success() && !folder.path().join("out").is_file());
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_keeps_the_earlier_model() {
    use std::io::{BufRead, BufReader};
    use std::process::Command;

    let background = ":- modeh(1, t(+n)), modeb(1, slow(+n)), determination(t/1, slow/1).
        slow(_) :- writeln(learning), flush_output, sleep(0.1).";
    let negatives: String = (1..1000).map(|it| format!("t({it}).\n")).collect();
    let folder = Folder::new(&[
        ("t.b", background),
        ("t.f", "t(0)."),
        ("t.n", &negatives),
        ("m.pl", "earlier"),
    ]);
    let mut command = folder.command(&["learn", "t", "-o", "m.pl"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "learning");
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    lines.for_each(drop);
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.read("m.pl"), "earlier");
    assert!(folder.read("m.pl.partial").contains("hornbeam_model"));
}

#[test]
fn relative_names_start_from_the_working_directory() {
    let script = "
        :- working_directory(Old, data), assertz(home(Old)), consult(facts), consult(beside).
        :- use_module(library(dcg/basics)), use_module(library(pure_input)).
        :- phrase_from_file((integer(N), blanks), 'n.txt'), fact(F), beside(B), print(N-F-B), nl.
        :- tell('out.txt'), write(new), told, expand_file_name('*.{txt,csv}', L), print(L), nl.
        main :- home(Old), working_directory(Data, Old), sub_atom(Data, _, _, 0, '/data/'),
            expand_file_name('d?ta/[f-n]*', L), expand_file_name('none*', []),
            expand_file_name(none, [none]), print(L), nl,
            catch(working_directory(_, none), error(E, _), print(E)).";
    let folder = Folder::new(&[
        ("script.pl", script),
        ("beside.pl", "beside(b)."),
        ("data/facts.pl", "fact(f)."),
        ("data/n.txt", "42\n"),
        ("data/.hidden.txt", ""),
    ]);
    assert_eq!(
        folder.output("script.pl", "main"),
        "42-f-b\n['n.txt','out.txt']\n['data/facts.pl','data/n.txt']\nexistence_error(directory,none)"
    );
    assert_eq!(folder.read("data/out.txt"), "new");
}
