//! `check`, why a positive got no rule, derived negatives, and tasks with several targets.

mod causes;
mod faults;
mod negatives;
mod targets;
mod why_not;

use std::fmt::Write;

use serde_json::Value as Json;

use crate::folder::Folder;

const MODES: &str = "\
:- modeh(1, churn(+customer)).
:- modeb(*, order(+customer, -order)).
:- modeb(1, late(+order)).
:- modeb(1, size(+order, #size)).
:- modeb(1, region(+customer, #region)).
:- determination(churn/1, order/2).
:- determination(churn/1, late/1).
:- determination(churn/1, size/2).
:- determination(churn/1, region/2).
";

const RMODES: &str = "\
predict(status(+customer, -class)).
typed_language(yes).
type(order(customer, order)). type(late(order)).
type(size(order, size)). type(region(customer, region)).
rmode(order(+C, -O)).
rmode(late(+O)).
rmode(size(+O, #)).
rmode(region(+C, #)).
";

/// The same 60 customers as the Aleph task `t` and the ACE task `a`.
///
/// Every third has a large order that is late, and churns. The others' late orders are small.
fn customers() -> Folder {
    let [mut facts, mut positives, mut negatives, mut labels] = <[String; 4]>::default();
    for n in 1..=60 {
        let (churns, region) = (n % 3 == 0, ["north", "east", "south", "west"][n % 4]);
        _ = write!(facts, "region(c{n}, {region}). email(c{n}, 'c{n}@example.org'). ");
        _ = write!(
            facts,
            "order(c{n}, a{n}). size(a{n}, small). order(c{n}, b{n}). size(b{n}, large). "
        );
        _ = write!(
            facts,
            "late({}{n}). account(c{n}, {}). ",
            if churns { "b" } else { "a" },
            7001 + 13 * n
        );
        _ = write!(
            facts,
            "reason(c{n}, {}). ",
            if churns { ["price", "moved"][n % 2] } else { "none" }
        );
        _ = write!(facts, "idle_days(c{n}, {}). ", if churns { 100 + n } else { n });
        _ = writeln!(facts, "{}", if churns { format!("closed(c{n}).") } else { String::new() });
        _ = writeln!(if churns { &mut positives } else { &mut negatives }, "churn(c{n}).");
        _ = writeln!(labels, "status(c{n}, {}).", if churns { "gone" } else { "here" });
    }
    let folder = Folder::new(&[("facts.pl", &facts), ("t.f", &positives), ("t.n", &negatives)]);
    folder.write("t.b", format!("{MODES}:- [facts].\n"));
    [("a.s", RMODES), ("a.bg", ":- [facts].\n"), ("a.kb", &labels)]
        .into_iter()
        .for_each(|(name, text)| folder.write(name, text));
    folder
}

impl Folder {
    #[track_caller]
    fn replace(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from}");
        self.write(name, text.replacen(from, to, 1));
    }

    fn append(&self, name: &str, more: &str) {
        self.write(name, self.read(name) + more + "\n");
    }

    /// What `learn --json` prints.
    #[track_caller]
    fn learnt(&self, args: &[&str]) -> Json {
        let run = self.run(&[&["learn", "--json"], args].concat());
        assert_eq!(run.status, 0, "{run:?}");
        serde_json::from_str(&run.stdout).unwrap()
    }
}

fn texts(clauses: &Json) -> Vec<&str> {
    clauses.as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()).collect()
}
