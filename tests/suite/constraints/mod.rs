//! Holds `library(clpfd)` to enumeration and to Scryer's `clpz`, on random problems.

use hornbeam::internals::builtins;
use hornbeam::internals::engine::{Limits, Machine, Program};
use hornbeam::internals::syntax::parse;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::cases::load;
use crate::folder::Folder;

const RELATIONS: [&str; 7] = ["#=", "#=", "#\\=", "#<", "#=<", "#>", "#>="];

struct Generator {
    random: ChaCha8Rng,
    /// The functions of two arguments, besides the sum, the difference and the product.
    functions: &'static [&'static str],
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn integer(&mut self) -> String {
        format!("({})", self.random.random_range(-3..=4))
    }

    fn operand(&mut self) -> String {
        if self.random.random_bool(0.25) {
            self.integer()
        } else {
            self.pick(&["A", "B", "C"]).into()
        }
    }

    fn list(&mut self, length: usize, item: fn(&mut Self) -> String) -> String {
        format!("[{}]", (0..length).map(|_| item(self)).join(", "))
    }

    fn domain(&mut self) -> String {
        let low = self.random.random_range(-4..=1);
        let high = low + self.random.random_range(1..=4);
        match self.random.random_bool(0.3) {
            true => format!("({low})..({high}) \\/ {}", self.integer()),
            false => format!("({low})..({high})"),
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        let name = match self.random.random_range(0..if depth == 0 { 1 } else { 8 }) {
            0..2 => return self.operand(),
            2 => {
                return format!(
                    "{}({})",
                    self.pick(&["abs", "abs", "-"]),
                    self.expression(depth - 1)
                );
            }
            3..6 => self.pick(&["+", "-", "*"]),
            _ => self.pick(self.functions),
        };
        // A tower of powers is too large to work out.
        let right = self.expression(if matches!(name, "^" | "<<" | ">>") { 0 } else { depth - 1 });
        format!("{name}({}, {right})", self.expression(depth - 1))
    }

    fn formula(&mut self, depth: u32) -> String {
        match self.random.random_range(0..if depth == 0 { 6 } else { 10 }) {
            0 => format!("({} in {})", self.operand(), self.domain()),
            1..6 => {
                format!("{}({}, {})", self.pick(&RELATIONS), self.expression(2), self.expression(1))
            }
            6 => format!("#\\({})", self.formula(depth - 1)),
            _ => {
                let name = self.pick(&["#/\\", "#\\/", "#\\", "#==>", "#<==", "#<==>"]);
                format!("{name}({}, {})", self.formula(depth - 1), self.formula(depth - 1))
            }
        }
    }

    fn constraint(&mut self) -> String {
        let [x, y] = [self.operand(), self.operand()];
        let [xs, ys] = [(); 2].map(|()| self.list(3, Self::operand));
        match self.random.random_range(0..20) {
            0 => format!("all_different([A, B, {x}])"),
            1 | 2 => format!("all_distinct([A, B, C, {}])", self.integer()),
            3 => format!("element({x}, {xs}, {y})"),
            4 => format!("sum({xs}, {}, {x})", self.pick(&RELATIONS)),
            5 => format!("tuples_in([[A, B]], {})", self.list(12, |it| it.list(2, Self::integer))),
            6 => format!("lex_chain([{xs}, {ys}])"),
            7 => format!("{} = {x}", self.pick(&["A", "B"])),
            _ => self.formula(2),
        }
    }

    /// The first two arguments of the checks in `oracle.pl`.
    fn problem(&mut self) -> String {
        let count = self.random.random_range(1..=3);
        let (domains, constraints) =
            (self.list(3, Self::domain), self.list(count, Self::constraint));
        let options = [
            self.pick(&["leftmost", "ff", "ffc", "min", "max", "min(A - B)", "max(C * A)"]),
            self.pick(&["up", "down"]),
            self.pick(&["step", "enum", "bisect"]),
        ];
        format!("problem([A, B, C], {domains}, {constraints}), [{}]", options.join(", "))
    }
}

/// Set `PROBLEMS` to try more.
fn check(agreement: &str, problems: u64, functions: &'static [&'static str]) {
    let mut machine = Machine::new(Program::new(builtins::table()));
    load(&mut machine, include_str!("oracle.pl"));
    let problems = std::env::var("PROBLEMS").map_or(problems, |count| count.parse().unwrap());
    let (mut solvable, mut faults) = (0, Vec::new());
    for seed in 0..problems {
        let problem = Generator { random: ChaCha8Rng::seed_from_u64(seed), functions }.problem();
        let text = format!("{agreement}({problem}, Count)");
        let goal = parse(&text, machine.program().ops()).unwrap();
        machine.scope(|m| {
            let goal = m.heap_mut().put(&goal);
            match m.once(goal, Limits { inferences: Some(10_000_000), depth: None }) {
                Ok(true) => {
                    solvable += u64::from(m.term(goal).args().last().unwrap().as_int() > Some(0))
                }
                Ok(false) => faults.push(format!("seed {seed}: {text}")),
                Err(stop) => {
                    faults.push(format!("seed {seed}: {text}: {}", builtins::describe(m, &stop)))
                }
            }
        });
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(solvable > problems / 3, "only {solvable} problems have solutions");
}

#[test]
fn the_solutions_are_those_of_enumeration() {
    let functions = &["//", "div", "mod", "rem", "min", "max", "^", "/", "/\\", "xor", "<<", ">>"];
    check("agrees_with_enumeration", 250, functions);
}

#[cfg(feature = "scryer")]
#[test]
fn the_solutions_are_those_of_scryer() {
    check("agrees_with_scryer", 40, &["//", "div", "mod", "rem", "min", "max"]);
}

#[test]
fn constraints_are_pure() {
    let mut machine = Machine::new(Program::new(builtins::table()));
    load(&mut machine, ":- use_module(library(clpfd)).");
    let goals = "X #= Y + 1, X #< 3 #<==> B, sum(L, #=, X), labeling([min(X)], L), chain(L, #<), \
        lex_chain(L), global_cardinality(L, P), circuit(L), zcompare(O, X, Y), disjoint2(L), \
        serialized(L, P), freeze(X, true), when(ground(X), true)";
    let reach = machine.program().reach(parse(goals, machine.program().ops()).unwrap().term());
    assert!(!reach.effects && !reach.unknown_calls, "{reach:?}");
}

#[test]
fn a_background_with_constraints_gives_the_theory_of_one_with_arithmetic() {
    let theory = |rules: &str| {
        let background = format!(
            ":- modeh(1, near(+n, +n)). :- modeb(1, next(+n, -n)). :- modeb(1, below(+n, +n)).
             :- determination(near/2, next/2). :- determination(near/2, below/2).\n{rules}"
        );
        let examples = |sign: bool| {
            let pairs = (0..6).cartesian_product(0..6).filter(|(a, b)| (a + 1 < *b) == sign);
            pairs.map(|(a, b)| format!("near({a}, {b}).\n")).join("")
        };
        let (positives, negatives) = (examples(true), examples(false));
        let folder = Folder::new(&[("t.b", &background), ("t.f", &positives), ("t.n", &negatives)]);
        let run = folder.run(&["learn", "t", "--json"]);
        let report: serde_json::Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
        assert_eq!(report["train"]["accuracy"], 1.0);
        report["clauses"].clone()
    };
    assert_eq!(
        theory(":- use_module(library(clpfd)). next(X, Y) :- Y #= X + 1. below(X, Y) :- X #< Y."),
        theory("next(X, Y) :- Y is X + 1. below(X, Y) :- X < Y.")
    );
}

#[test]
fn the_toplevel_shows_the_constraints_that_are_left() {
    let queries = "use_module(library(clpfd)).\nX #> 3, freeze(Y, nl).\n";
    let run = Folder::new(&[]).run_with_input(&[], queries);
    assert!(run.stdout.contains("freeze(Y, nl),\nX in 4..sup."), "{run:?}");
}
