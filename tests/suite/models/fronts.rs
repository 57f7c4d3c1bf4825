//! Saved models from Prolog and from Rust, and the figures that they give.

use hornbeam::internals::model::{Labels, ModelOutputs, Predictions, signs};
use hornbeam::{Engine, Learner, Model};

use super::folder;

#[test]
fn builtins_save_and_use_models() {
    let folder = folder();
    folder.write("new.pl", "loyal(n1). order(n1, tea, 70).");
    let run = |goal: &str| folder.run(&["-g", goal]);
    let learnt = run("read_all(shop), induce, save_model('m.pl'), export_model('m.pl', 'm.html')");
    assert_eq!(learnt.status, 0, "{learnt:?}");
    assert_eq!(folder.run(&["learn", "shop", "-o", "same.pl"]).status, 0);
    assert_eq!(folder.read("m.pl"), folder.read("same.pl"));
    assert_eq!(folder.read("m.html"), folder.run(&["export", "m.pl"]).stdout);
    for (goal, command) in [
        ("test_model('m.pl')", &["test", "m.pl"][..]),
        ("explain_model('m.pl', ada)", &["explain", "m.pl", "ada"]),
    ] {
        assert_eq!(run(&format!("read_all(shop), {goal}")).stdout, folder.run(command).stdout);
    }
    let goal = "read_all(shop), predict_model('m.pl', 'new.pl', [prediction(E, C, [pos-P, neg-_])]), \
                P > 0.5, \\+ order(n1, _, _), print(E-C)";
    assert_eq!(run(goal).stdout, "loyal(n1)-pos");
    let goal = "read_ace(grades), tilde(_), save_model('t.pl'), model_accuracy('t.pl', [], A), print(A), \
                grade(ada, G), predict_model('t.pl', [ada], [prediction(_, G, _)])";
    let tree = run(goal);
    assert_eq!((tree.status, &*tree.stdout), (0, "1.0"), "{tree:?}");
    assert!(run("read_all(shop), save_model('m.pl')").stderr.contains("nothing has been learnt"));
    assert!(run("read_all(shop), induce, save_model('shop.f')").stderr.contains("own files"));
}

#[test]
fn rust_saves_and_uses_models() {
    let (folder, mut engine) = (folder(), Engine::new());
    engine.load_task(folder.path().join("grades")).unwrap();
    let (model, path) = (engine.learn(Learner::Tree).unwrap(), folder.path().join("m.pl"));
    model.save(&path).unwrap();
    assert!(model.save(folder.path().join("grades.kb")).is_err());
    let parsed = engine.parse_model(&model.to_string()).unwrap();
    for saved in [&Model::open(&path).unwrap(), &parsed, &model] {
        assert_eq!(saved.test(&[]).unwrap().to_json()["accuracy"].as_f64(), model.accuracy());
        assert!(saved.to_html(&[]).unwrap().to_string().contains("<svg"));
    }
    engine.consult_text("order(n1, tea, 70).").unwrap();
    let saved = engine.open_model(&path).unwrap();
    assert_eq!(saved.predict_each(&["n1".into()]).unwrap().class(0).unwrap(), "gold");
    let why = saved.explain(&"n1".into(), &[]).unwrap().to_json();
    assert_eq!(why["reasons"][0]["proof"][0]["goal"], "order(n1,tea,70)");
}

fn predictions(scored: &[(f64, usize)]) -> Predictions {
    let values = scored.iter().flat_map(|it| [it.0, 1.0 - it.0]).collect();
    let chosen = scored.iter().map(|it| usize::from(it.0 < 0.5)).collect();
    let truth =
        Labels::Classes { names: signs().into(), of: scored.iter().map(|it| it.1).collect() };
    Predictions::new(ModelOutputs { classes: signs().into(), chosen, width: 2, values }, truth)
}

#[test]
fn auc_is_the_share_of_pairs_in_the_right_order() {
    // Of four pairs, three are in order; then two are, and one is tied.
    assert_eq!(predictions(&[(0.1, 1), (0.4, 1), (0.35, 0), (0.8, 0)]).auc(), Some(0.75));
    assert_eq!(predictions(&[(0.4, 1), (0.6, 1), (0.4, 0), (0.8, 0)]).auc(), Some(0.625));
    assert_eq!(predictions(&[(0.4, 0), (0.8, 0)]).auc(), None);
}
