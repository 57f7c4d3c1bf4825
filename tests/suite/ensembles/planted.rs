//! Concepts that are known, under noise.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::LEARNERS;
use crate::folder::Folder;
use crate::trees::{clauses, learn, sign, task};

const BIAS: &str = "
    :- modeh(1, t(+client)). :- modeb(*, order(+client, #colour, -size)).
    :- modeb(1, gteq(+size, #size)). :- modeb(1, region(+client, #region)).
    :- determination(t/1, order/3). :- determination(t/1, gteq/2). :- determination(t/1, region/2).
    :- discontiguous(order/3). :- discontiguous(region/2).
    gteq(X, Y) :- X >= Y.
";

/// A client is positive with one order that is both red and large, or in region 0. So many of the
/// training labels are then tossed for. Those in `clean` are not.
fn clients(noise: f64) -> Folder {
    let (mut random, mut facts) = (ChaCha8Rng::seed_from_u64(1), BIAS.to_owned());
    let mut files: [String; 4] = Default::default();
    for client in 0..900 {
        let region = random.random_range(0..6);
        writeln!(facts, "region({client}, {region}).").unwrap();
        let mut is_positive = region == 0;
        for _ in 0..3 {
            let (colour, size) =
                (["red", "tan", "blue"][random.random_range(0..3)], random.random_range(0..10));
            writeln!(facts, "order({client}, {colour}, {size}).").unwrap();
            is_positive |= colour == "red" && size >= 6;
        }
        if client < 600 && random.random_bool(noise) {
            is_positive = random.random();
        }
        writeln!(files[client / 600 * 2 + usize::from(!is_positive)], "t({client}).").unwrap();
    }
    let folder = Folder::new(&[("t.b", &facts)]);
    let names = ["t.f", "t.n", "clean.f", "clean.n"];
    names.into_iter().zip(files).for_each(|(name, text)| folder.write(name, text));
    folder
}

fn accuracy(report: &Value, set: &str) -> f64 {
    report[set]["accuracy"].as_f64().unwrap()
}

#[test]
fn every_learner_sees_through_noise() {
    let folder = clients(0.15);
    let planted = ["order(A,red,B), gteq(B,6)", "region(A,0)"];
    for learner in LEARNERS {
        let report =
            learn(&folder, &["t.b", "--learner", learner, "--test=clean", "--set=max_rules=3"]);
        assert!(accuracy(&report, "test") > 0.96, "{learner}: {report:#}");
        let (list, key) = match learner {
            "mdl" => ("clauses", "text"),
            "weighted" => ("clauses", "body"),
            _ => ("ranking", "test"),
        };
        let texts = report[list].as_array().unwrap().iter().map(|it| it[key].as_str().unwrap());
        let texts: Vec<&str> =
            texts.map(|it| it.trim_start_matches("t(A) :- ").trim_end_matches('.')).collect();
        assert_eq!(texts[..2], planted, "{learner}");
        assert!(learner != "mdl" || texts.len() == 2, "{texts:?}");
    }
}

#[test]
fn labels_that_say_nothing_give_next_to_no_model() {
    let folder = clients(1.0);
    let run = |learner| learn(&folder, &["t.b", "--learner", learner]);
    assert!(clauses(&run("mdl")).len() <= 1);
    assert!(run("boost")["members"].as_u64().unwrap() <= 20);
}

#[test]
fn weights_and_cutoffs_trade_one_error_for_the_other() {
    let folder = clients(0.7);
    let recall = |learner: &str, setting: &str| {
        let args = ["t.b", "--learner", learner, "--set=trees=20", "--set", setting];
        1.0 - learn(&folder, &args)["train"]["omission"].as_f64().unwrap()
    };
    for learner in LEARNERS {
        let usual = recall(learner, "class_weights=[]");
        assert!(recall(learner, "class_weights=[pos-5]") > usual + 0.1, "{learner}");
        assert!(recall(learner, "class_weights=[neg-9]") < usual - 0.1, "{learner}");
        if learner != "mdl" {
            assert!(recall(learner, "cutoff=0.3") > usual + 0.1, "{learner}");
            assert_eq!(recall(learner, "cutoff=neg-0"), 0.0, "{learner}");
        }
    }
}

#[test]
fn a_list_names_its_classes_and_leaves_one_to_the_default() {
    let folder = task(
        "predict(t(+,-)). rmode(by(+K,#)).",
        "by(N, D) :- member(D, [2,3,5]), N mod D =:= 0.",
        300,
        |n| {
            let class = if n % 6 == 0 {
                "both"
            } else if n % 2 == 0 {
                "even"
            } else {
                "odd"
            };
            format!("t({n},{}).", if n % 37 == 0 { "even" } else { class })
        },
    );
    assert_eq!(
        clauses(&learn(&folder, &["t.s", "--learner=mdl"])),
        ["t(A,[both]) :- by(A,2),by(A,3), !.", "t(A,[even]) :- by(A,2), !.", "t(A,[odd])."]
    );
}

#[test]
fn weighted_rules_recover_a_sum() {
    let settings = "predict(t(+,-)). tilde_mode(regression). rmode(by(+K,#)).";
    let folder = task(settings, "by(N, D) :- member(D, [2,3,5,7]), N mod D =:= 0.", 420, |n| {
        let holds = |divisor: i32| f64::from(n % divisor == 0);
        format!(
            "t({n},{:.1}).",
            10.0 + 4.0 * holds(2) - 7.0 * holds(3) + f64::from(n % 11 - 5) / 10.0
        )
    });
    let report = learn(&folder, &["t.s", "--learner=weighted"]);
    let rules = report["clauses"].as_array().unwrap();
    assert_eq!(rules.len(), 2, "{report:#}");
    for (rule, (body, weight)) in rules.iter().zip([("by(A,3)", -7.0), ("by(A,2)", 4.0)]) {
        assert_eq!(rule["body"], body);
        assert!((rule["weights"][0].as_f64().unwrap() - weight).abs() < 0.1, "{rule}");
    }
}

#[test]
fn a_test_may_join_the_variables_of_two_others() {
    let settings =
        "predict(t(+k,-c)). typed_language(yes). type(a(k,x)). type(b(k,y)). type(in(x,y)).
        rmode(a(+K,-X)). rmode(b(+K,-Y)). rmode(in(+X,+Y)).";
    let folder = task(settings, "in(X, X).", 120, |n| {
        let (x, y) = (n % 2, n / 2 % 2);
        let facts = [(n % 5 > 0, format!("a({n},{x}). ")), (n % 3 > 0, format!("b({n},{y})."))];
        let class = sign(facts.iter().all(|fact| fact.0) && x == y);
        format!(
            "t({n},{class}). {}",
            facts.map(|(has, fact)| if has { fact } else { String::new() }).concat()
        )
    });
    for learner in LEARNERS {
        assert_eq!(
            accuracy(&learn(&folder, &["t.s", "--learner", learner]), "train"),
            1.0,
            "{learner}"
        );
    }
}

#[test]
fn identifiers_can_be_kept_out_of_tests() {
    let bias = ":- modeh(1, t(+drug, +drug)). :- modeb(1, +drug = #name). :- modeb(1, like(+drug, #drug)).
        :- modeb(1, parity(+drug, #bit)). :- determination(t/2, (=)/2). :- determination(t/2, like/2).
        :- determination(t/2, parity/2). like(X, X). parity(X, B) :- B is X mod 2.";
    let pairs = |is_positive: bool| {
        let pairs = (0..100).filter(|pair| [1, 2, 3, 5, 7].contains(&(pair / 10)) == is_positive);
        pairs.map(|pair| format!("t({},{}).\n", pair / 10, pair % 10)).collect::<String>()
    };
    let folder = Folder::new(&[("t.b", bias), ("t.f", &pairs(true)), ("t.n", &pairs(false))]);
    for learner in ["tree", "boost", "mdl"] {
        let run = |setting| {
            accuracy(&learn(&folder, &["t.b", "--learner", learner, "--set", setting]), "train")
        };
        assert_eq!(run("head_constants=true"), 1.0, "{learner}");
        // Parity is wrong about 2 and 9.
        assert!(run("head_constants=false") < 0.9, "{learner}");
    }
}

#[test]
fn many_classes_get_a_rule_each() {
    let folder =
        task("predict(t(+,-)). rmode(kind(+K,#)).", "kind(N, K) :- K is N mod 9.", 360, |n| {
            format!("t({n},c{}).", if n % 23 == 0 { n / 23 % 9 } else { n % 9 })
        });
    // Every error is one of the labels that were changed, and each of those is an error.
    let changed = (1..=360).filter(|n| n % 23 == 0 && n / 23 % 9 != n % 9).count();
    for learner in ["mdl", "weighted"] {
        let report = learn(&folder, &["t.s", "--learner", learner]);
        assert_eq!(accuracy(&report, "train"), (360 - changed) as f64 / 360.0, "{learner}");
        assert!(learner != "mdl" || clauses(&report).len() == 9, "{report:#}");
    }
}

/// Everyone has a role, so only one of some kind splits the examples. Yet any kind of role with a
/// large policy makes a positive. `other` writes the policy of a role that is not the main one.
fn roles(more: &str, other: fn(i32) -> String) -> Folder {
    let settings = "predict(t(+k,-c)). typed_language(yes).
        type(role(k,kind,policy)). type(kind == kind). type(large(policy)).
        rmode(role(+K,-R,-P)). lookahead(role(_,R,_), R == main). rmode(large(+P)). ";
    task(&[settings, more].concat(), "large(P) :- P mod 3 =:= 0.", 300, |n| {
        let is_large = n % 15 < 7 || n % 15 > 13;
        let policy = 3 * n + i32::from(!is_large);
        let role =
            if n % 15 < 10 { format!("main,{policy}") } else { format!("other,{}", other(policy)) };
        format!("t({n},{}). role({n},{role}).", sign(is_large))
    })
}

#[test]
fn a_test_loses_the_step_that_only_led_to_it_unless_it_needs_it() {
    let free = roles("", |policy| policy.to_string());
    let constrained =
        roles("constraint(large(_), occurs(_ == main)).", |policy| policy.to_string());
    let guarded = roles("", |_| "unknown".into());
    let fit = |folder, learner| accuracy(&learn(folder, &["t.s", "--learner", learner]), "train");
    for learner in LEARNERS {
        assert_eq!(fit(&free, learner), 1.0, "{learner}");
        assert_eq!(fit(&constrained, learner), 14.0 / 15.0, "{learner}");
    }
    // Rule sets also refine the bare role, and so meet the error in a test that the bias allows.
    for learner in ["boost", "forest"] {
        assert_eq!(fit(&guarded, learner), 14.0 / 15.0, "{learner}");
    }
}
