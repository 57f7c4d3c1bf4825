//! Holds the coverage engine to plain proof, on random programs and clauses.
//!
//! Set `WORLDS` to try more programs than the usual 60.

use std::fmt::Write;
use std::sync::Arc;

use hornbeam::internals::cover::{
    BitSet, Clause, Coverer, ExampleSlice, Intersection, Literal, ProofPolicy, Prover,
};
use hornbeam::internals::engine::{Machine, Program};
use hornbeam::internals::term::Stored;
use hornbeam::internals::{builtins, syntax};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::cases::load;

/// Rules of every kind that the engine treats apart.
const RULES: &str = "
    less(X, Y) :- X < Y.
    at_most(X, Y) :- var(Y), !, Y = X.
    at_most(X, Y) :- X =< Y.
    at_least(X, Y) :- number(X), number(Y), X >= Y.
    same(X, X).
    differs(X, Y) :- X \\= Y.
    link(X, Y) :- edge(X, Y) ; edge(Y, X).
    corner(X, Y) :- wide(X, _, Y, _, _).
    path(X, Y) :- edge(X, Z), next(Z, Y), X \\== Y.
    first(X, Y) :- edge(X, Y), !.
    apart(X, Y) :- X \\== Y, edge(X, Y).
    lonely(X) :- \\+ edge(X, _).
    double(X, Y) :- integer(X), Y is X * 2 mod 7.
    boxed(X, box(X)).
    loose(X, _) :- mark(X).
    reach(X, Y) :- next(X, Y).
    reach(X, Y) :- next(X, Z), X @< Z, reach(Z, Y).
";

const TABLES: [(&str, usize); 5] =
    [("mark", 1), ("edge", 2), ("next", 2), ("triple", 3), ("wide", 5)];

const DEFINED: [(&str, usize); 15] = [
    ("less", 2),
    ("at_most", 2),
    ("at_least", 2),
    ("same", 2),
    ("differs", 2),
    ("link", 2),
    ("corner", 2),
    ("path", 2),
    ("first", 2),
    ("apart", 2),
    ("lonely", 1),
    ("double", 2),
    ("boxed", 2),
    ("loose", 2),
    ("reach", 2),
];

struct World {
    rng: ChaCha8Rng,
    /// Whether there are values that arithmetic rejects.
    is_mixed: bool,
}

impl World {
    fn value(&mut self) -> String {
        match self.rng.random_range(0..10) {
            0 if self.is_mixed => ["a", "box(1)", "2.0"].choose(&mut self.rng).unwrap().to_string(),
            _ => self.rng.random_range(0..9).to_string(),
        }
    }

    fn facts(&mut self) -> String {
        let mut text = String::new();
        for (name, arity) in TABLES {
            let is_function = name == "next";
            let rows = if is_function { 7 } else { self.rng.random_range(1..12 * arity * arity) };
            for row in 0..rows.min(4 << (2 * arity - 2)) {
                let mut args: Vec<String> = (0..arity).map(|_| self.value()).collect();
                if is_function {
                    args[0] = row.to_string();
                }
                writeln!(text, "{name}({}).", args.join(", ")).unwrap();
            }
        }
        text
    }

    fn example(&mut self, may_be_open: bool) -> String {
        let is_open = may_be_open && self.rng.random_bool(0.05);
        format!("t({}, {})", self.value(), if is_open { "_".into() } else { self.value() })
    }

    fn clause(&mut self) -> String {
        let head = ["t(V0, V1)", "t(V0, V1)", "t(V0, V1)", "t(V0, V0)", "t(V0, 3)"];
        let (head, mut vars) = (head.choose(&mut self.rng).unwrap(), 2);
        let length = self.rng.random_range(3..7);
        let mut literal = || {
            let choices = if self.rng.random_bool(0.6) { &TABLES[..] } else { &DEFINED[..] };
            let &(name, arity) = choices.choose(&mut self.rng).unwrap();
            let is_test = ["less", "at_most", "at_least", "differs"].contains(&name);
            let arg = |place: usize| match self.rng.random_range(0..10) {
                0..3 if place > 0 && is_test => self.value(),
                0 => self.value(),
                1..7 if place > 0 && !is_test => {
                    vars += 1;
                    format!("V{}", vars - 1)
                }
                _ => format!("V{}", self.rng.random_range(0..vars)),
            };
            format!("{name}({})", (0..arity).map(arg).collect::<Vec<_>>().join(", "))
        };
        let body: Vec<String> = (0..length).map(|_| literal()).collect();
        format!("{head} :- {}", body.join(", "))
    }
}

fn policy(depth: Option<u32>) -> ProofPolicy {
    ProofPolicy {
        hardest: None,
        depth,
        budget: 100_000,
        spent_fails: false,
        patient: false,
        targets: Vec::new(),
        tabled: Vec::new(),
        shallow: Vec::new(),
        open: Vec::new(),
        impure: false,
        sampling: None,
    }
}

#[test]
fn thresholds_on_many_values_cover_what_plain_proof_covers() {
    let rules = "le(X, Y) :- X =< Y.  same(X, X).  before(X, Y) :- X @< Y.
        above(X, Y) :- float(X), float(Y), X >= Y.  above(X, X) :- integer(X).
        near(X, Y) :- number(X), X > Y, X =\\= 7, X < 30.5.";
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut value = || match rng.random_range(0..40) {
        0 => {
            ["none", "0.0", "-0.0", "0", "9007199254740993", "f(1)"][rng.random_range(0..6)].into()
        }
        1..20 => rng.random_range(-40..40).to_string(),
        _ => format!("{:.1}", f64::from(rng.random_range(-80..80)) / 2.0),
    };
    let mut machine = Machine::new(Program::new(builtins::table()));
    let facts: String = (0..900).map(|at| format!("v({}, {}).\n", at % 600, value())).collect();
    load(&mut machine, &(facts + rules));
    let parse = |text: &str| syntax::parse(text, machine.program().ops()).unwrap();
    let examples: Arc<[Stored]> = (0..600).map(|at| parse(&format!("t({at})"))).collect();
    let mut plain = Prover::new(machine.fork(), policy(None)).unwrap();
    let mut coverer = Coverer::new(plain.fork(), examples.clone(), 1 << 30);
    for round in 0..400 {
        let test = ["le", "same", "before", "above", "near"][round % 5];
        let text = format!("t(A) :- v(A, B), {test}(B, {})", value());
        let clause = Clause::of(parse(&text).term()).unwrap();
        let expected = plainly(&mut plain, &Vec::from_iter(&clause.literals), &examples);
        let sound = BitSet::from_flags(expected.iter().map(Option::is_some));
        let covers = BitSet::from_flags(expected.iter().map(|&found| found == Some(true)));
        assert_eq!(coverer.cover(&clause, &sound).unwrap(), covers, "{text}");
    }
}

/// What plain proof says of each example. `None` where it meets an error.
fn plainly(prover: &mut Prover, literals: &[&Literal], examples: &[Stored]) -> Vec<Option<bool>> {
    examples.iter().map(|example| prover.covers(literals, example).ok()).collect()
}

#[test]
fn every_strategy_covers_what_plain_proof_covers() {
    let program = Program::new(builtins::table());
    let (mut covered, mut in_bulk, mut probed) = (0, 0, 0);
    let worlds = std::env::var("WORLDS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..worlds {
        let mut world = World { rng: ChaCha8Rng::seed_from_u64(seed), is_mixed: seed % 4 == 0 };
        let mut machine = Machine::new(program.clone());
        load(&mut machine, &(world.facts() + RULES));
        let parse = |text: &str| syntax::parse(text, machine.program().ops()).unwrap();
        let examples: Arc<[Stored]> = (0..[100, 100, 100, 100, 100, 100, 100, 1100]
            [seed as usize % 8])
            .map(|_| parse(&world.example(seed % 7 == 3)))
            .collect();
        let policy = policy([None, None, None, Some(2), Some(3)][seed as usize % 5]);
        let mut plain = Prover::new(machine.fork(), policy).unwrap();
        let memory = [1 << 30, 1 << 30, 1 << 30, 1 << 30, 20_000, 0][seed as usize / 5 % 6];
        let mut coverer = Coverer::new(plain.fork(), examples.clone(), memory);
        for _ in 0..40 {
            let text = world.clause();
            let clause = Clause::of(parse(&text).term()).unwrap();
            let literals: Vec<&Literal> = clause.literals.iter().collect();

            // A literal at a time, as a search does, on the examples that raise no error.
            coverer.make_room();
            let mut body = coverer.body(clause.head());
            let mut cover = coverer.head_cover(&body).unwrap();
            for length in 1..literals.len() {
                let expected = plainly(&mut plain, &literals[..=length], &examples);
                let set =
                    |wanted| BitSet::from_flags(expected.iter().map(|&found| found == wanted));
                cover.subtract(&set(None));
                let mut covers = set(Some(true));
                covers.intersect(&cover);
                let next = coverer.prepare(literals[length]);
                for _ in 0..2 {
                    let most = world.rng.random_range(0..3);
                    let some = BitSet::from_words(cover.words().iter().map(|_| world.rng.random()));
                    let shared = || Intersection { first_word: 0, sets: [&cover, &some] };
                    if coverer.extend_unless(&body, &next, shared, most).is_none() {
                        let count = covers.count_common(&some, &some, usize::MAX);
                        assert!(count > most, "seed {seed}, probing {text}");
                        probed += 1;
                    }
                }
                let extension = coverer.extend(&body, &next);
                let count =
                    coverer.restrict(&body, &next, extension, ExampleSlice::whole(&mut cover));
                assert_eq!(cover, covers, "seed {seed}, {length} literals of {text}");
                assert_eq!(count.unwrap(), covers.count());
                covered += usize::from(length > 2 && !cover.is_clear());
                in_bulk += usize::from(coverer.known(&body, &next, extension).is_some());
                coverer.push(&mut body, &next, extension);
            }

            let expected = plainly(&mut plain, &literals, &examples);
            let sound = BitSet::from_flags(expected.iter().map(Option::is_some));
            let covers = BitSet::from_flags(expected.iter().map(|&found| found == Some(true)));
            assert_eq!(coverer.cover(&clause, &sound).unwrap(), covers, "seed {seed}, {text}");
        }
    }
    assert!(covered > 500 && in_bulk > 1000 && probed > 200, "{covered}, {in_bulk}, {probed}");
}
