//! What a new user meets first: `hornbeam new`, completions and help.

use walkdir::WalkDir;

use crate::folder::Folder;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

/// The subcommands that `--help` lists.
fn subcommands(folder: &Folder) -> Vec<String> {
    let help = folder.run(&["--help"]).stdout;
    let lists = help
        .split(
            "

",
        )
        .filter(|part| part.starts_with("Commands"));
    let names =
        lists.flat_map(|list| list.lines().skip(1)).filter_map(|it| it.split_whitespace().next());
    let names: Vec<String> = names.filter(|&it| it != "help").map(String::from).collect();
    assert!(["learn", "generate"].iter().all(|&it| names.contains(&it.into())), "{help}");
    names
}

#[test]
fn the_starter_task_learns_by_the_command_that_is_suggested() {
    for args in [&["new"][..], &["new", "my plats/épicé.v2"]] {
        let folder = Folder::new(&[]);
        let written = folder.run(args).stdout;
        let words = shlex::split(written.split_once("Next: hornbeam").unwrap().1).unwrap();
        let run = folder.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
        let rule = "spicy(A):-contains(A,B),kind(B,chilli).";
        assert!(run.stdout.replace([' ', '\n'], "").contains(rule), "{run:?}");
        assert!(run.status == 0 && run.stderr.is_empty(), "{run:?}");
    }
}

#[test]
fn new_writes_over_nothing() {
    let folder = Folder::new(&[("t.n", "mine")]);
    let run = folder.run(&["new", "t"]);
    assert!(run.status == 2 && run.stderr.contains("t.n exists"), "{run:?}");
    assert!(folder.read("t.n") == "mine" && !folder.path().join("t.b").exists());
}

#[test]
fn every_example_is_built_in() {
    let folder = Folder::new(&[]);
    assert_eq!(folder.run(&["new", "--example", "all"]).status, 0);
    for entry in WalkDir::new(EXAMPLES).min_depth(2).into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(EXAMPLES).unwrap().display();
        if entry.file_type().is_file() {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            assert_eq!(folder.read(&format!("examples/{name}")), text);
        }
    }
    assert_eq!(folder.run(&["new", "--example", "loans", "one"]).status, 0);
    assert_eq!(std::fs::read_dir(folder.path().join("one")).unwrap().count(), 1);
    assert_eq!(folder.run(&["learn", "one/loans/loans.s"]).status, 0);
}

#[test]
fn every_subcommand_has_an_example_and_completions() {
    let folder = Folder::new(&[]);
    let scripts = ["bash", "zsh", "fish", "powershell"].map(|it| folder.run(&["completions", it]));
    for name in subcommands(&folder) {
        let help = folder.run(&[&name, "--help"]).stdout;
        let examples = help.split_once("\nExample").map_or("", |parts| parts.1);
        assert!(examples.contains(&format!("hornbeam {name}")), "{help}");
        assert!(scripts.iter().all(|script| script.stdout.contains(&name)), "{name}");
    }
}
