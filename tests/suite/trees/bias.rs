//! Each form of bias, on data that only the test which it allows can separate.

use super::{clauses, learn, sign, task};
use crate::folder::Folder;

/// Example `n` is positive if it is even. The expected clause is that of the first leaf.
struct Case {
    bias: &'static str,
    /// The facts of a positive and of a negative, with `K` for the key.
    facts: [&'static str; 2],
    /// Empty if no test separates them.
    body: &'static str,
}

const TYPES: &str = "typed_language(yes). type(p(k,x)). type(q(k,x,n)). type(r(x,x)). type(m(x)).
                     type(n < n). type(aggresult > aggresult). type(X = X). type(s(k,n)).";

const CASES: &[Case] = &[
    Case { bias: "rmode(p(+,#)).", facts: ["p(K,b).", "p(K,a)."], body: "p(A,a)" },
    Case { bias: "rmode(p(+k,#[b,a])).", facts: ["p(K,b).", "p(K,a)."], body: "p(A,b)" },
    Case { bias: "rmode(0: p(+K,#)).", facts: ["p(K,b).", "p(K,a)."], body: "" },
    Case { bias: "warmode(p(+k,b)).", facts: ["p(K,b).", "p(K,a)."], body: "p(A,b)" },
    Case {
        bias: "rmode((p(+K,-X), p(K,\\Y))).",
        facts: ["p(K,a). p(K,b).", "p(K,a)."],
        body: "p(A,B),p(A,C),C\\==B",
    },
    Case {
        bias: "rmode((p(+K,X), r(X,+Y))).",
        facts: ["p(K,a). r(a,a).", "p(K,b). r(b,a)."],
        body: "p(A,B),r(B,B)",
    },
    Case {
        bias: "rmode((p(+K,X), r(X,+Y))). constraint(r(X,Y), X \\== Y).",
        facts: ["p(K,a). r(a,a).", "p(K,b). r(b,a)."],
        body: "",
    },
    Case {
        bias: "rmode(p(+K,#)). constraint(p(_,C), C \\== a).",
        facts: ["p(K,b).", "p(K,a)."],
        body: "p(A,b)",
    },
    Case {
        bias: "root((t(K,_), s(K,_))). rmode(p(+K,a)). rmode(p(+K,b)).
               constraint(p(K,a), not_occurs(s(K,_))). constraint(p(K,b), user(Q, Q = s(K,_))).",
        facts: ["s(K,1). p(K,b).", "s(K,1). p(K,a)."],
        body: "s(A,B),p(A,b)",
    },
    Case { bias: "rmode((s(+K,Y), Y < #Y)).", facts: ["s(K,3).", "s(K,7)."], body: "s(A,B),B<7" },
    Case {
        bias: "rmode(q(+K,#1,#1)).",
        facts: ["q(K,a,1). q(K,b,2).", "q(K,a,2). q(K,b,1)."],
        body: "q(A,a,1)",
    },
    Case {
        bias: "rmode(q(+K,#(1,[b]),#1)).",
        facts: ["q(K,a,1). q(K,b,2).", "q(K,a,2). q(K,b,1)."],
        body: "q(A,b,1)",
    },
    Case {
        bias: "rmode(1: #(C: cut(C), (s(+K,Y), Y < C))). cut(2). cut(5).",
        facts: ["s(K,3).", "s(K,7)."],
        body: "s(A,B),B<5",
    },
    Case {
        bias: "rmode(#((X,N): member(X-N,[a-9,b-2]), q(+K,X,N))).",
        facts: ["q(K,b,2).", "q(K,b,9)."],
        body: "q(A,b,2)",
    },
    // The first example is negative, and only its first answer is kept.
    Case {
        bias: "rmode(#(1*1*C: p(_,C), p(+K,C))).",
        facts: ["p(K,a).", "p(K,a). p(K,b)."],
        body: "",
    },
    Case {
        bias: "rmode(#(1*2*C: p(_,C), p(+K,C))).",
        facts: ["p(K,a).", "p(K,a). p(K,b)."],
        body: "p(A,b)",
    },
    Case {
        bias: "rmode(#(p(_,C):[vars=[C],models=inf,min=4], p(+K,C))).",
        facts: ["p(K,b).", "p(K,a)."],
        body: "p(A,a)",
    },
    Case {
        bias: "rmode(#([p(_,C):[vars=[C],models=inf,min=5]], p(+K,C))).",
        facts: ["p(K,b).", "p(K,a)."],
        body: "",
    },
    Case {
        bias: "rmode(p(+K,C)) :- member(C, [c,b]).",
        facts: ["p(K,b).", "p(K,a)."],
        body: "p(A,b)",
    },
    Case { bias: "rmode(p(+K,-X)). rmode(m(+X)).", facts: ["p(K,a). m(a).", "p(K,b)."], body: "" },
    Case {
        bias: "rmode(p(+K,-X)). lookahead(p(_,X), m(X)).",
        facts: ["p(K,a). m(a).", "p(K,b)."],
        body: "p(A,B),m(B)",
    },
    Case {
        bias: "rmode(p(+K,-X)). rmode(m(+X)). auto_lookahead(p(_,X),[X]).",
        facts: ["p(K,a). m(a).", "p(K,b)."],
        body: "p(A,B),m(B)",
    },
    Case {
        bias: "rmode(p(+K,-X)). rmode(m(+X)). exhaustive_lookahead(1).",
        facts: ["p(K,a). m(a).", "p(K,b)."],
        body: "p(A,B),m(B)",
    },
    Case {
        bias: "rmode(p(+K,-X)). lookahead(p(_,X), r(X,-Y)). lookahead(r(_,Y), m(Y)). max_lookahead(2).",
        facts: ["p(K,a). r(a,c). m(c).", "p(K,b). r(b,d)."],
        body: "p(A,B),r(B,C),m(C)",
    },
    Case {
        bias: "rmode((p(+K,X), \\+ r(X,-Y))).",
        facts: ["p(K,a).", "p(K,b). r(b,c)."],
        body: "p(A,B),\\+r(B,C)",
    },
    Case {
        bias: "rmode((aggregate(count_dist, q(+K,-X,-N), -N, R), R > #[0,1])).",
        facts: ["q(K,a,1). q(K,a,2).", "q(K,a,1). q(K,b,1)."],
        body: "aggregate(count_dist,q(A,B,C),C,D),D>1",
    },
    Case {
        bias: "aggcondition([min,max,avg,sum], s(+K,-N), N, ['>'], [4]).",
        facts: ["s(K,1). s(K,9).", "s(K,1). s(K,5)."],
        body: "aggregate(avg,s(A,B),B,C),C>4",
    },
    Case {
        bias: "aggcondition([mode], s(+K,-N), N, ['>'], [4]).",
        facts: ["s(K,1). s(K,9). s(K,9).", "s(K,1). s(K,1). s(K,9)."],
        body: "aggregate(mode,s(A,B),B,C),C>4",
    },
    Case {
        bias: "aggcondition([count_class], p(+K,-X), X, ['>'], [[1]]). rmode(agg:m(+X)).
               aggregate_lookahead(yes). aggregate_refiners(yes).",
        facts: ["p(K,aK). p(K,bK). m(aK). m(bK).", "p(K,aK). p(K,bK). m(aK)."],
        body: "aggregate(count,(p(A,B),m(B)),B,C),C>1",
    },
    Case {
        bias: "aggcondition([count], p(+K,-X), X, ['>'], [1]). rmode(+X = #[a]).
               aggregate_lookahead(yes).",
        facts: ["p(K,a). p(K,a).", "p(K,a). p(K,b)."],
        body: "aggregate(count,(p(A,B),B=a),B,C),C>1",
    },
    Case {
        bias: "to_be_discretized(s(_,N), 1, [N]).
               aggcondition([max], s(+K,-N), N, ['>'], (C: threshold(s(_,M),[M],C))).",
        facts: ["s(K,8).", "s(K,3)."],
        body: "aggregate(max,s(A,B),B,C),C>5.5",
    },
];

/// The body of the first clause, up to its cut.
fn first_body(folder: &Folder) -> String {
    let report = learn(folder, &["t.s"]);
    let body = clauses(&report)[0].split_once(" :- ").map_or("", |(_, body)| body);
    body.trim_end_matches(", !.").into()
}

#[test]
fn each_form_allows_its_tests() {
    for Case { bias, facts, body } in CASES {
        let folder = task(&format!("predict(t(+k,-c)). {TYPES}\n{bias}"), "", 8, |n| {
            format!(
                "t({n},{}). {}",
                sign(n % 2 == 0),
                facts[n as usize % 2].replace('K', &n.to_string())
            )
        });
        assert_eq!(first_body(&folder), *body, "{bias}");
    }
}

#[test]
fn an_aggregate_is_refined_only_below_itself() {
    let bias = "predict(t(+,-)). aggcondition([count], p(+K,-X), X, ['>'], [1]). rmode(agg:m(+X)). aggregate_refiners(yes).";
    let folder = task(bias, "m(a).", 12, |n| {
        let facts = ["p(K,a). p(K,a).", "p(K,a). p(K,b).", "p(K,a)."][n as usize % 3];
        format!(
            "t({n},{}). {}",
            ["x", "y", "z"][n as usize % 3],
            facts.replace('K', &n.to_string())
        )
    });
    assert_eq!(clauses(&learn(&folder, &["t.s"])).len(), 2);
    assert_eq!(
        clauses(&learn(&folder, &["t.s", "--set=aggregate_refinement=yes"]))[0],
        "t(A,[x]) :- aggregate(count,p(A,B),B,C),C>1,aggregate(count,(p(A,D),m(D)),D,E),E>1, !."
    );
}

#[test]
fn thresholds_follow_the_classes_or_the_frequencies() {
    let bias =
        "predict(t(+,-)). to_be_discretized(s(_,_,N), 1, [N]). to_be_discretized(s(_,N,_), 1, [N]).
                rmode(#(C: threshold(s(_,N,_),[N],C), (s(+K,X,_), X < C))). pruning(none).";
    let folder =
        task(bias, "", 20, |n| format!("t(e{n},{}). s(e{n},{n},{}).", sign(n <= 7), 100 * n));
    assert_eq!(first_body(&folder), "s(A,B,C),B<7.5");
    folder.write("t.s", format!("{bias} discretize(equal_freq)."));
    assert_eq!(first_body(&folder), "s(A,B,C),B<10.5");
}

#[test]
fn the_settings_may_use_an_operator_of_the_background() {
    let facts = |n| format!("t({n},{0}). {n} buys {0}.", sign(n > 3));
    let folder =
        task("predict(t(+,-)). rmode(+K buys #[pos]).", ":- op(700, xfx, buys).", 6, facts);
    assert_eq!(first_body(&folder), "buys(A,pos)");
}

#[test]
fn background_rules_run_inside_each_model() {
    let bias = "load(models). rmode(heavy(-X)). rmode(\\+ part(+X,#[0])).";
    let folder =
        task(bias, "heavy(X) :- findall(W, part(X,W), Ws), sum_list(Ws, S), S > 5.", 8, |n| {
            let rule = if n == 2 {
                "part(a,W) :- W is 2 + 2."
            } else {
                ["part(a,4).", "part(b,1)."][n as usize % 2]
            };
            format!("begin(model(m{n})). {}. part(a,2). {rule} end(model(m{n})).", sign(n % 2 == 0))
        });
    let report = learn(&folder, &["t.s", "--test", "t"]);
    assert_eq!(clauses(&report), ["class([pos]) :- heavy(A), !.", "class([neg])."]);
    assert_eq!(report["test"]["matrix"], serde_json::json!([[4, 0], [0, 4]]));
}

#[test]
fn modes_need_no_lookahead_and_no_list_of_constants() {
    let mut background = String::from(
        ":- modeh(1, t(+k)). :- modeb(*, p(+k,-x)). :- modeb(*, s(+x,-n)). :- modeb(1, lteq(+n,#n)).
         :- determination(t/1, p/2). :- determination(t/1, s/2). :- determination(t/1, lteq/2).
         lteq(X, Y) :- X =< Y.\n",
    );
    background.extend((1..=20).map(|n| format!("p({n},x{n}). s(x{n},{}).\n", 3 * n)));
    let examples = |range: std::ops::RangeInclusive<i32>| {
        range.map(|n| format!("t({n}).\n")).collect::<String>()
    };
    let folder =
        Folder::new(&[("t.b", &background), ("t.f", &examples(1..=8)), ("t.n", &examples(9..=20))]);
    let report = learn(&folder, &["t.b", "--learner=tree"]);
    assert_eq!(clauses(&report), ["t(A) :- p(A,B),s(B,C),lteq(C,24), !.", "t(A) :- fail."]);
}

#[test]
fn modes_join_on_outputs_and_predict_an_argument() {
    let mut background = String::from(
        ":- modeh(1, t(+p,+p,#c)). :- modeb(*, parent(+p,-p)). :- determination(t/3, parent/2).\n",
    );
    background.extend((0..20).map(|n| format!("parent({n},{}).\n", n + 1)));
    let examples: String =
        (0..9).map(|n| format!("t({n},{},grand). t({n},{},far).\n", n + 2, n + 5)).collect();
    let folder = Folder::new(&[("t.b", &background), ("t.f", &examples), ("t.n", "")]);
    let report = learn(&folder, &["t.b", "--learner=tree"]);
    assert_eq!(
        clauses(&report),
        ["t(A,B,C) :- parent(A,D),parent(D,B), !, C=grand.", "t(A,B,C) :- C=far."]
    );
}

/// An Aleph task on `t/N` whose determinations follow from its body modes.
fn aleph_task(head: &str, modes: &[&str], facts: &str, examples: [String; 2]) -> Folder {
    let arity = |mode: &str| mode.split(',').count();
    let declare = |mode: &&str| {
        let (name, target) = (mode.split('(').next().unwrap(), arity(head));
        format!(":- modeb(*, {mode}). :- determination(t/{target}, {name}/{}).\n", arity(mode))
    };
    let modes: String = modes.iter().map(declare).collect();
    let background = format!(":- modeh(1, {head}).\n{modes}{facts}");
    Folder::new(&[("t.b", &background), ("t.f", &examples[0]), ("t.n", &examples[1])])
}

#[test]
fn a_mode_without_inputs_can_join_two_variables() {
    let facts: String =
        (0..20).map(|n| format!("step(e{n},{n}). next({n},{}).\n", n + 1)).collect();
    let examples = [1, 3].map(|by| (0..18).map(|n| format!("t(e{n},{}).\n", n + by)).collect());
    let folder = aleph_task("t(+e,-n)", &["step(+e,-n)", "next(-n,-n)"], &facts, examples);
    let report = learn(&folder, &["t.b", "--learner=tree"]);
    assert_eq!(clauses(&report)[0], "t(A,B) :- step(A,C),next(C,B), !.");
}

#[test]
fn a_crowded_node_keeps_its_chains_and_leaves_out_its_joins() {
    let is_red = |place: usize| (place * place / 7).is_multiple_of(2);
    let fact = |n: usize| {
        let colour = if is_red(n) { "red" } else { "blue" };
        format!("ahead({n},{},{},{}). paint({n},{colour}).\n", n + 1, n + 2, n + 3)
    };
    let examples = [true, false].map(|sign| {
        (0..60).filter(|n| is_red(n + 2) == sign).map(|n| format!("t({n}).\n")).collect()
    });
    let (modes, facts) =
        (["ahead(+p,-p,-p,-p)", "paint(+p,#c)"], String::from_iter((0..70).map(fact)));
    let folder = aleph_task("t(+p)", &modes, &facts, examples);
    let [all, few] = ["--set=max_tests=inf", "--set=max_tests=10"].map(|most| {
        let report = learn(&folder, &["t.b", "--learner=tree", most]);
        assert!(clauses(&report)[0].starts_with("t(A) :- ahead(A,B,C,D),paint(C,"), "{report:#}");
        assert_eq!(report["train"]["accuracy"], 1.0);
        report["nodes"].as_u64().unwrap()
    });
    assert!(2 * few < all, "{few} of {all} tests were scored");
}

#[test]
fn a_family_too_large_for_a_node_is_not_left_out_whole() {
    let row = |n: i32| format!("row({n},{n}{}).\n", ",0".repeat(29));
    let facts = String::from_iter((0..20).map(row)) + "lteq(X, Y) :- X =< Y.";
    let modes = [&format!("row(+k{})", ",-n".repeat(30)), "lteq(+n,#n)"];
    let examples = [0..8, 8..20].map(|range| range.map(|n| format!("t({n}).\n")).collect());
    let folder = aleph_task("t(+k)", &modes, &facts, examples);
    let report = learn(&folder, &["t.b", "--learner=tree", "--set=max_tests=20"]);
    assert!(clauses(&report)[0].ends_with("lteq(B,7), !."), "{report:#}");
    let run = folder.run(&["learn", "t.b", "--learner=aleph-tree"]);
    assert!(
        run.status == 2 && run.stderr.contains("set dependent, or use --learner tree"),
        "{run:?}"
    );
}

#[test]
fn a_rule_gets_some_of_its_thresholds_but_all_of_its_values() {
    // Calling `msort/2` keeps either rule from being read as a comparison.
    let rules = "above(X, X). above(X, C) :- number(C), msort([C, X], [C, X]).
        tenth(X, C) :- msort([X], [Y]), C is Y // 10.";
    let tree = |mode: &str, is_positive: fn(&i32) -> bool| {
        let examples = [true, false].map(|sign| {
            (0..200).filter(|n| is_positive(n) == sign).map(|n| format!("t({n}).\n")).collect()
        });
        let folder = aleph_task("t(+n)", &[mode], rules, examples);
        learn(&folder, &["t.b", "--learner=tree", "--set=constants=4"])
    };
    // The four are 25, 75, 125 and 175, and the nodes below draw theirs again.
    let report = tree("above(+n,#n)", |&n| n >= 70);
    assert_eq!(clauses(&report)[0], "t(A) :- above(A,75), !.");
    assert!(report["train"]["accuracy"].as_f64().unwrap() >= 0.99);
    assert_eq!(clauses(&tree("tenth(+n,#t)", |n| n / 10 == 3))[0], "t(A) :- tenth(A,3), !.");
}
