//! Nothing of a test fold reaches its training.

use hornbeam::Learner;
use hornbeam::internals::evaluate::TrainTestSplit;
use hornbeam::internals::model::Model;
use serde_json::Value;

use super::{column, engine, examples, json, lines, run, task, train};
use crate::folder::Folder;
use crate::trees::sign;

const ONE_MODE: &str = ":- modeh(1, t(+n)), modeb(1, clue(+n)), determination(t/1, clue/1).";

/// An Aleph task whose positives are the odd numbers to 20.
fn odd(background: &str) -> Folder {
    let [positives, negatives] = [1, 2].map(|first| examples((first..=20).step_by(2)));
    Folder::new(&[("t.b", background), ("t.f", &positives), ("t.n", &negatives)])
}

fn recall(folder: &Folder, options: &str) -> Value {
    json(folder, &format!("cv t --folds 2 {options}"))["recall"].take()
}

/// The model from the examples with these numbers, counted from 0.
fn model(folder: &Folder, learner: Learner, training: &[u32], all: u32) -> Model {
    let test = (0..all).filter(|example| !training.contains(example)).collect();
    let split = TrainTestSplit { train: training.iter().copied().collect(), test };
    train(&task(&mut engine(folder, "t")), learner, &[split.clone(), split])[1].learnt.model.clone()
}

#[test]
fn thresholds_come_from_the_training_examples() {
    let settings = "
        predict(t(+n, -label)). to_be_discretized(size(_, S), 1, [S]).
        rmode(#(C: threshold(size(_, S), [S], C), (size(+N, X), X < C))).";
    let facts = |it| format!("t({it}, {}). size({it}, {}).", sign(it <= 4), 10 * it);
    let folder = crate::trees::task(settings, "", 12, facts);
    for learner in [Learner::Tree, Learner::Rules] {
        // The classes meet at 45, but the sizes from 40 to 80 are held out.
        let model = model(&folder, learner, &[0, 1, 2, 8, 9, 10, 11], 12);
        let clauses =
            model.trees()[0].clauses(hornbeam::internals::model::LeafDisplay::Predictions).concat();
        assert!(clauses.contains("60.0") && !clauses.contains("45.0"), "{clauses}");
    }
}

#[test]
fn no_model_depends_on_the_labels_or_the_values_of_held_out_examples() {
    // An aggregate/4 of its own leaves auto without features, so it takes `boost`. There are
    // more sizes than an ensemble keeps thresholds, so it must choose among them.
    let bias = "
        :- modeh(1, t(+n, -y)), modeb(1, size(+n, -s)), modeb(1, above(+s, #s)).
        :- determination(t/2, size/2), determination(t/2, above/2).
        :- set(tilde_mode, regression), set(trees, 10), set(auto_time, 1000).
        above(S, T) :- S >= T.
        aggregate(a, b, c, d).";
    let folders = [1, 1000].map(|factor| {
        let value = move |it: i32| if it < 400 { it } else { it * factor };
        let sizes = lines(0..500, |it| format!("size({it}, {}).", value(it) * 7 % 4999));
        let examples = lines(0..500, |it| format!("t({it}, {}).", value(it) / 3));
        Folder::new(&[("t.b", &format!("{bias}\n{sizes}")), ("t.f", &examples)])
    });
    use Learner::{Auto, Boost, Forest, Tree, Weighted};
    for learner in [Tree, Forest, Boost, Weighted, Auto] {
        let [one, other] =
            folders.each_ref().map(|it| model(it, learner, &Vec::from_iter(0..400), 500));
        assert!(one.size() > 1 && one == other, "{learner}");
    }
}

#[test]
fn lazy_constants_come_from_the_training_examples() {
    let background = "
        :- modeh(1, t(+n)), modeb(1, from(+n, #n)), determination(t/1, from/2).
        :- lazy_evaluate(from/2).
        from([Positives, _], Least) :- !, min_list(Positives, Least).
        from(N, Least) :- ( var(Least) -> Least = N ; N >= Least ).";
    let folder = Folder::new(&[
        ("t.b", background),
        ("t1.f", &examples(5..=7)),
        ("t1.n", &examples(1..=2)),
        ("t2.f", &examples(8..=9)),
        ("t2.n", &examples(3..=4)),
    ]);
    assert_eq!(column(&json(&folder, "cv t --fold-files t"), "recall"), [0.0, 1.0]);
}

#[test]
fn recursion_looks_up_only_the_training_positives() {
    let background = "
        :- modeh(1, t(+n)), modeb(1, before(+n, -n)), modeb(1, t(+n)).
        :- determination(t/1, before/2), determination(t/1, t/1).
        before(N, M) :- N > 2, M is N - 2.";
    let is_recursive = |training: &[u32]| {
        let training = [training, &Vec::from_iter(10..20)].concat();
        let model = model(&odd(background), Learner::Rules, &training, 20);
        model.literals().any(|literal| literal.template.predicate.name.as_str() == "t")
    };
    assert!(is_recursive(&[0, 1, 2, 3, 4]));
    assert!(!is_recursive(&[0, 2, 4, 6, 8]), "each one's predecessor is held out");
}

#[test]
fn the_background_cannot_ask_for_held_out_examples() {
    let folder = odd(&format!("{ONE_MODE}\nclue(N) :- example(_, pos, t(N))."));
    for learner in ["rules", "tree", "foil"] {
        assert_eq!(recall(&folder, &format!("--learner {learner}")), 0.0, "{learner}");
    }
}

#[test]
fn examples_in_the_background_are_hidden() {
    let folder = odd(&format!("{ONE_MODE}\nclue(0).\n{}", examples((1..=20).step_by(2))));
    assert_eq!(recall(&folder, ""), 0.0);
}

#[test]
fn labels_in_a_knowledge_base_are_hidden() {
    let facts = |it| format!("t({it}, {}).", sign(it % 2 == 1));
    let task = |background| {
        crate::trees::task("predict(t(+n, -l)). rmode(clue(+N)).", background, 20, facts)
    };
    let folder = task("clue(N) :- t(N, pos).");
    assert_eq!(recall(&folder, ""), 0.0);
    assert!(folder.output("t.s", "nfold(tilde, 2)").contains("Accuracy: 0.5 "));
    // The rest of a held-out fact is still there.
    assert_eq!(recall(&task("clue(N) :- t(N, _), N mod 2 =:= 1."), ""), 1.0);
}

#[test]
fn numbers_in_a_knowledge_base_are_hidden() {
    let settings = "predict(t(+n, -y)). tilde_mode(regression). rmode(clue(+N)).";
    let facts = |it| format!("t({it}, {}).", it % 2 * 10);
    let folder = crate::trees::task(settings, "clue(N) :- t(N, Y), Y > 5.", 20, facts);
    assert_eq!(json(&folder, "cv t --folds 2")["mae"], 5.0);
}

#[test]
fn repeated_examples_stay_together() {
    let folder = odd(&format!("{ONE_MODE}\nclue(0)."));
    folder.write("t.f", folder.read("t.f").repeat(3));
    assert_eq!(recall(&folder, ""), 0.0, "a theory of facts knows no new example");
    for (name, numbers) in [("t1.f", 1..=4), ("t2.f", 3..=6), ("t1.n", 7..=8), ("t2.n", 9..=10)] {
        folder.write(name, examples(numbers));
    }
    let result = json(&folder, "cv t --fold-files t");
    assert_eq!((column(&result, "train"), &result["recall"]), (vec![4.0, 4.0], &0.0.into()));
    assert!(
        run(&folder, "cv t --fold-files t").stderr.contains("2 example(s) are in several folds")
    );
}

#[test]
fn the_wrong_answers_to_an_input_stay_with_the_right_one() {
    let wrong = |it| lines(1..=3, |other| format!("t({it}, {}).", (it + other) % 4));
    let folder = Folder::new(&[
        ("t.b", ":- modeh(1, t(+n, #colour))."),
        ("t.f", &lines(0..9, |it| format!("t({it}, {}).", it % 4))),
        ("t.n", &lines(0..9, wrong)),
    ]);
    assert_eq!(column(&json(&folder, "cv t"), "test"), [4.0; 9]);
}

#[test]
fn the_files_of_test_pos_are_not_used() {
    let folder = odd(&format!("{ONE_MODE}\nclue(N) :- N mod 2 =:= 1."));
    let plain = super::timeless(json(&folder, "cv t"));
    folder.write("held.f", examples((2..=40).step_by(2)));
    assert_eq!(super::timeless(json(&folder, "cv t --set test_pos=held.f")), plain);
}
