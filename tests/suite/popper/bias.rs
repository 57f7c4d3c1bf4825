//! Reading Popper's three files.

use super::{json, program, task};

const BIAS: &str = "head_pred(f,1).\nbody_pred(p,1).\nbody_pred(q,1).\nbody_pred(e,2).\n";
/// `p` alone fits. So does an edge to a `q`.
const FACTS: &str = "p(a). p(b). q(x). e(a,x). e(b,x). e(c,y). e(d,y).";
const EXAMPLES: &str = "pos(f(a)).\nneg(f(c)).\npos(f(b)).\nneg(f(d)).\n";

#[test]
fn constraints_forbid_rules() {
    let (longer, padded) = (["f(A):-e(A,B),q(B)."], ["f(A):-p(A),e(A,B)."]);
    let cases: [(&str, &[&str]); 8] = [
        ("%* a\n comment *% unknown(fact).", &["f(A):-p(A)."]),
        (":- body_literal(_,p,_,_).", &longer),
        (":- body_size(C,1).", &padded),
        (":- clause(C), #count{V : clause_var(C,V)} < 2, body_literal(C,p,1,(0,)).", &padded),
        (
            "uses(C) :- body_literal(C,e,_,_), body_literal(C,q,_,_). :- clause(C), not uses(C).",
            &longer,
        ),
        ("bad_body(p,Vars) :- vars(_,Vars), Vars = (V,), V == 0.", &longer),
        (":- body_literal(_,p,_,_). max_body(1).", &[]),
        (":- body_literal(_,p,_,_). max_vars(1).", &[]),
    ];
    for (more, expected) in cases {
        assert_eq!(
            program(&task(&format!("{BIAS}{more}"), FACTS, EXAMPLES), &[]),
            expected,
            "{more}"
        );
    }
}

#[test]
fn rules_derive_declarations() {
    let bias = "head_pred(f,1). type(f,(node,)). body_pred(e,2). type(e,(node,end,)).
        constant(q,end). body_pred(P,1) :- constant(P,_). type(P,(T,)) :- constant(P,T).
        :- clause(C), #count{V : var_type(C,V,node)} != 1.";
    assert_eq!(program(&task(bias, FACTS, EXAMPLES), &[]), ["f(A):-e(A,B),q(B)."]);
}

#[test]
fn any_other_construct_is_an_error_that_names_its_line() {
    let cases = [
        ("{ body_pred(r,1) }.", "not `{`"),
        ("#show type/2.", "#show"),
        ("size(1..3).", "`..`"),
        (":- #sum{V : body_var(_,V)} > 2.", "#sum"),
        (":- var_in_literal(_,_,_,_).", "var_in_literal/4 is not defined"),
        ("a :- not a.", "depends on itself"),
        ("n(0). n(X+1) :- n(X).", "without end"),
        ("body_pred(P,1).", "variable P"),
        ("head_pred(g,1).", "one head_pred"),
        ("max_vars(99).", "max_vars cannot be 99"),
        ("direction(f,(up,)).", "in or out"),
        ("type(f,node).", "must be a tuple"),
        ("%* open", "not closed"),
    ];
    for (line, words) in cases {
        let run = task(&format!("{BIAS}{line}\n"), FACTS, EXAMPLES).run(&["learn", "t"]);
        let is_named = run.stderr.contains("bias.pl:5:") && run.stderr.contains(words);
        assert!(run.status == 2 && is_named, "{line}: {run:?}");
    }
}

#[test]
fn examples_may_come_from_rules() {
    let examples = "#!/usr/bin/env swipl\npos(f(X)) :- member(X, [a,b]).\nneg(f(c)).\n";
    let result = json(&task(BIAS, FACTS, examples), &["learn", "t"]);
    assert_eq!(result["clauses"][0]["positives"], 2, "{result}");
}

#[test]
fn the_other_commands_and_learners_take_the_folder() {
    let folder = task(BIAS, &format!("p(g). {FACTS}"), EXAMPLES);
    folder.write("held.pl", "pos(f(g)).\npos(f(h)).\nneg(f(i)).\nneg(f(j)).\n");
    assert_eq!(folder.run(&["check", "t"]).status, 0);
    assert_eq!(json(&folder, &["cv", "t", "--folds", "2"])["accuracy"], 1.0);
    for learner in ["optimal", "rules", "foil", "tree"] {
        let result =
            json(&folder, &["learn", "t", "--learner", learner, "--test", "held.pl", "-o", "m.pl"]);
        assert_eq!(result["train"]["accuracy"], 1.0, "{learner}");
        assert_eq!(result["test"]["accuracy"], 0.75, "{learner}");
        assert_eq!(
            json(&folder, &["test", "m.pl", "held.pl"])["test"]["accuracy"],
            0.75,
            "{learner}"
        );
    }
}

#[test]
fn a_constraint_may_name_the_base_rule_or_the_recursive_one() {
    let bias = "head_pred(f,1). body_pred(e,2). body_pred(q,1). enable_recursion. max_vars(2).";
    let facts = "q(x). e(a,x). e(b,a). e(c,b). e(d,y).";
    let examples = "pos(f(a)). pos(f(b)). pos(f(c)). neg(f(d)). neg(f(y)).";
    let learnt = |more: &str| program(&task(&format!("{bias} {more}"), facts, examples), &[]);
    let recursive = ["f(A):-q(A).", "f(A):-e(A,B),f(B)."];
    assert_eq!(learnt(":- body_literal(0,e,_,_). :- body_literal(1,q,_,_)."), recursive);
    assert!(learnt(":- body_literal(0,e,_,_). :- body_literal(1,e,_,_).").is_empty());
}
