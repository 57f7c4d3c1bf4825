//! Tasks with no negatives, and the negatives that are derived for them.

use serde_json::Value as Json;

use super::{customers, texts};
use crate::folder::Folder;

fn negatives(learnt: &Json) -> u64 {
    let count = |key: &str| learnt["train"][key].as_u64().unwrap();
    count("true_negatives") + count("false_positives")
}

fn animals() -> Folder {
    Folder::new(&[
        (
            "t.b",
            ":- modeh(1, class(+animal, #class)). :- modeb(1, covering(+animal, #covering)).
             :- determination(class/2, covering/2).
             covering(cat, fur). covering(dog, fur). covering(hen, feathers).
             covering(owl, feathers). covering(cod, scales). covering(ray, scales).
             covering(yak, fur).\n",
        ),
        (
            "t.f",
            "class(cat, mammal). class(dog, mammal). class(hen, bird). class(owl, bird).\n\
             class(cod, fish). class(ray, fish).\n",
        ),
    ])
}

#[test]
fn with_no_negatives_the_ways_out_are_offered() {
    let folder = animals();
    for learner in ["rules", "foil"] {
        let said = folder.run(&["learn", "t", "--learner", learner]).stderr;
        let offers = ["no negative examples", "evalfn=posonly", "closed-world", "one-answer"];
        assert!(offers.iter().all(|it| said.contains(it)), "{said}");
    }
    // A tree predicts the class, and posonly draws its own.
    for option in [["--learner", "tree"], ["--set", "evalfn=posonly"]] {
        assert!(
            !folder.run(&[&["learn", "t"], &option[..]].concat()).stderr.contains("closed-world")
        );
    }
}

#[test]
fn a_closed_world_has_the_entities_of_the_background() {
    let folder = customers();
    let given = folder.learnt(&["t"]);
    std::fs::remove_file(folder.path().join("t.n")).unwrap();
    let derived = folder.learnt(&["t", "--negatives", "closed-world"]);
    assert_eq!((&derived["clauses"], &derived["train"]), (&given["clauses"], &given["train"]));
    assert_eq!(folder.run(&["learn", "t", "--negatives", "closed-world"]).stderr, "");
    folder.append("t.b", "customer(c1). customer(c2). customer(c3).");
    assert_eq!(negatives(&folder.learnt(&["t", "--negatives", "closed-world"])), 2);
}

#[test]
fn one_answer_says_nothing_of_inputs_without_one() {
    let folder = animals();
    let learnt = folder.learnt(&["t", "--negatives", "one-answer"]);
    assert_eq!(negatives(&learnt), 6 * 2);
    assert_eq!(texts(&learnt["clauses"])[0], "class(A,mammal) :- covering(A,fur).");
    assert_eq!(negatives(&folder.learnt(&["t", "--negatives", "closed-world"])), 7 * 3 - 6);
    folder.write("t.n", "class(cat, bird). class(yak, bird).");
    assert_eq!(negatives(&folder.learnt(&["t", "--set", "derive_negatives=one_answer"])), 13);
    let goal = "read_all(t), set(derive_negatives, one_answer), induce(Rules), length(Rules, 3)";
    assert_eq!(folder.run(&["-g", goal]).status, 0);
}

#[test]
fn an_assumption_that_cannot_hold_is_refused() {
    let refuses = |folder: &Folder, task, how, words| {
        let run = folder.run(&["learn", task, "--negatives", how]);
        assert!(run.status == 2 && run.stderr.contains(words), "{run:?}");
    };
    let folder = animals();
    folder.append("t.f", "class(owl, fish).");
    refuses(
        &folder,
        "t",
        "one-answer",
        "t.f:3:1: derive_negatives is one_answer, but class(owl,bird)",
    );
    folder.append("t.b", "animal(A) :- between(1, 2000, A). class(C) :- between(1, 2000, C).");
    refuses(&folder, "t", "closed-world", "negatives of class/2, and the limit is 1000000");
    folder.write("t.f", "class(cat, mammal).");
    refuses(&folder, "t", "one-answer", "derive_negatives gives none");
    refuses(&customers(), "t", "one-answer", "churn/1 has no argument besides its answer");
    refuses(&customers(), "a.s", "closed-world", "is for Aleph's tasks");
}
