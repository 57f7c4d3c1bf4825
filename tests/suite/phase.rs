//! `hornbeam generate` and `hornbeam phase-map`, and learning in the blind spot.

use std::collections::BTreeSet;

use hornbeam::internals::cover::matcher::CspSolver;
use hornbeam::internals::engine::Interrupt;
use hornbeam::internals::phase::{CoverStats, PhasePoint, RandomProblem};
use hornbeam::internals::task::Sign;

use crate::folder::Folder;
use crate::refinement::learn;

#[test]
fn the_concept_classifies_the_files_by_plain_proof() {
    // In the YES region, at the transition and in the NO region.
    for constants in ["5", "9", "20"] {
        let folder = Folder::new(&[]);
        let sizes = ["-m", "6", "-L", constants, "-N", "20", "--examples", "12"];
        let run = folder.run(&[&["generate", "it's/a b"], &sizes[..]].concat());
        let mut program = run.stdout + &folder.read("it's/a b.b");
        for (file, holds) in [(".f", ""), ("_test.f", ""), (".n", "\\+"), ("_test.n", "\\+")] {
            let atoms = folder.read(&format!("it's/a b{file}"));
            assert_eq!(atoms.lines().count(), 12);
            program.extend(atoms.lines().map(|atom| format!(":- {holds} {atom}\n")));
        }
        folder.write("check.pl", program);
        assert_eq!(
            folder.output("check.pl", "setting(newvars, N), setting(clauselength, M), print(N-M)"),
            "4-7"
        );
        assert!(learn(&folder, "it's/a b", "foil", &[])["test"]["accuracy"].is_number());
    }
}

#[test]
fn nothing_but_the_concept_tells_the_classes_apart() {
    let stop = Interrupt::default();
    let mut firsts = BTreeSet::new();
    for (seed, constants) in [5, 5, 7, 9, 20, 20].into_iter().enumerate() {
        let point = PhasePoint { variables: 4, literals: 6, constants, pairs: 20 };
        let problem = RandomProblem::new(point, 25, seed as u64, &stop).unwrap();
        let sizes = [Sign::Positive, Sign::Negative].map(|sign| {
            let signed = problem.examples.iter().filter(|example| example.1 == sign);
            let sizes = signed.map(|(.., example)| Vec::from_iter(example.0.iter().map(Vec::len)));
            BTreeSet::from_iter(sizes)
        });
        assert_eq!(sizes[0], sizes[1]);
        assert!(constants < 9 || sizes[0] == BTreeSet::from([vec![20; 6]]));
        for (_, sign, example) in &problem.examples {
            let holds = CspSolver::new(&problem.concept.network(example), &stop).holds().unwrap();
            assert_eq!(holds, *sign == Sign::Positive);
            assert!(example.0.iter().all(|pairs| pairs.is_sorted_by(|a, b| a < b)));
        }
        let changes = problem.examples.array_windows().filter(|[a, b]| a.1 != b.1).count();
        assert!((30..70).contains(&changes), "the class changes {changes} times in 100 examples");
        firsts.insert(problem.concept.links[0].relation);
    }
    assert!(firsts.len() > 2);
}

#[test]
fn generate_repeats_and_loses_no_file() {
    let folder = Folder::new(&[("mine.n", "precious")]);
    let generate = |stem, more: &[&str]| {
        folder.run(&[&["generate", stem, "-m", "4", "-L", "12", "--examples", "3"], more].concat())
    };
    let refused = generate("mine", &[]);
    assert!(refused.status == 2 && refused.stderr.contains("mine.n exists"), "{refused:?}");
    assert!(folder.read("mine.n") == "precious" && !folder.path().join("mine.b").exists());
    let texts = ["1", "1", "2"].map(|seed| {
        assert_eq!(generate("mine", &["--force", "--seed", seed]).status, 0);
        folder.read("mine.b")
    });
    assert!(texts[0] == texts[1] && texts[0] != texts[2]);
    for (more, cause) in
        [(["-N", "145"], "N is 145"), (["-n", "6"], "m is 4"), (["-n", "1"], "n is 1")]
    {
        let run = generate("other", &more);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn the_transition_lies_where_one_model_is_expected() {
    // L^n (N / L^2)^m is 1 at m = 29.5, for n = 10, L = 16 and N = 100.
    let at = |literals| {
        let point = PhasePoint { variables: 10, literals, constants: 16, pairs: 100 };
        CoverStats::measure(point, 60, 0, &Interrupt::default()).unwrap()
    };
    let [yes, critical, no] = [18, 29, 60].map(at);
    assert!(yes.probability > 0.95 && no.probability < 0.05, "{yes:?} {no:?}");
    assert!((0.1..0.9).contains(&critical.probability), "{critical:?}");
    assert!(critical.checks > yes.checks.max(no.checks), "{critical:?} {yes:?} {no:?}");
}

#[test]
fn a_sweep_resumes_from_its_files() {
    let folder = Folder::new(&[]);
    let sweep = |literals| {
        let run = folder.run(&[
            "phase-map",
            "map",
            "-m",
            literals,
            "-L",
            "14",
            "-N",
            "20",
            "--learner",
            "beam",
        ]);
        assert_eq!(run.status, 0, "{run:?}");
        run.stdout
    };
    assert!(sweep("2:3").contains("beam solves 1 of 1"));
    // A row that is there is not measured again.
    let first =
        folder.read("map/beam.csv").replace(",easy,", ",hard,").replace(",manageable,", ",hard,");
    folder.write("map/beam.csv", format!("\u{feff}{}", first.replace('\n', "\r\n")));
    assert!(sweep("3:4").contains("beam solves 1 of 2"));
    assert!(folder.read("map/beam.csv").starts_with(&first));
    assert_eq!(folder.read("map/cover.csv").lines().count(), 3);
    assert!(folder.read("map/beam-competence-n4-N20.svg").contains("hard: 1"));
    for name in ["probability-n4-N20", "cost-n4-N20", "transition", "beam-clauses-n4-N20"] {
        assert!(folder.read(&format!("map/{name}.svg")).trim_end().ends_with("</svg>"));
    }

    folder.write("mine/cover.csv", "name,age\nAda,36\n");
    let run = folder.run(&["phase-map", "mine"]);
    assert!(run.status == 2 && run.stderr.contains("cannot resume from"), "{run:?}");
    assert_eq!(folder.read("mine/cover.csv"), "name,age\nAda,36\n");
}

/// The paper's FOIL solves the short concepts, and those far into the NO region.
#[test]
fn foil_learns_outside_the_blind_spot() {
    for [m, constants] in [["5", "27"], ["15", "27"]] {
        let folder = Folder::new(&[]);
        folder.run(&["generate", "p", "-m", m, "-L", constants, "--seed", "100"]);
        let result = learn(&folder, "p", "foil", &[]);
        assert_eq!(result["clauses"].as_array().unwrap().len(), 1, "{result}");
        assert!(result["test"]["accuracy"].as_f64().unwrap() > 0.95, "{result}");
    }
}

#[test]
fn beam_learns_where_foil_guesses() {
    let folder = Folder::new(&[]);
    assert_eq!(folder.run(&["generate", "p", "-m", "21", "-L", "18"]).status, 0);
    let accuracy =
        |learner| learn(&folder, "p", learner, &[])["test"]["accuracy"].as_f64().unwrap();
    assert!(accuracy("beam") > 0.9 && accuracy("foil") < 0.7);
}

#[test]
fn a_search_that_spends_its_work_says_so_and_does_not_depend_on_threads() {
    let folder = Folder::new(&[]);
    assert_eq!(folder.run(&["generate", "p", "-m", "8", "-L", "18", "--seed", "1"]).status, 0);
    for learner in ["foil", "genetic"] {
        let learn = |threads| {
            folder.run(&[
                "learn",
                "p",
                "--learner",
                learner,
                "--set",
                "search_work=1",
                "--threads",
                threads,
            ])
        };
        let (one, two) = (learn("1"), learn("2"));
        assert!(one.status == 0 && one.stderr.contains("search_work"), "{one:?}");
        let theory = |text: &str| text.split("[time taken").next().unwrap().to_owned();
        assert_eq!(theory(&one.stdout), theory(&two.stdout));
    }
}
