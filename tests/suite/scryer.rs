//! `scryer/1`, and Scryer Prolog as an oracle for our own engine.

use hornbeam::internals::builtins;
use hornbeam::internals::engine::{Limits, Machine, Program};
use hornbeam::internals::syntax::{self, Reader};
use hornbeam::internals::term::Atom;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::cases::load;
use crate::folder::Folder;

#[test]
fn constraints_are_solved_on_the_consulted_program() {
    let program = "
        :- use_module(library(clpz)).
        side(1).
        triple(T) :- T = [A, B, C], T ins 1..15, A * A + B * B #= C * C, A #< B, label(T), side(A).
        side(3). member(_, _) :- fail. side(5).
        loop :- loop.
        outcome(Goal) :- catch((Goal, print(Goal)), error(Error, _), print(Error)), nl.
        main :- findall(T, scryer(triple(T)), All), print(All), nl,
            \\+ scryer(member(_, [a])),
            outcome(scryer(once((X #> 1, X #< 3)))),
            \\+ catch(scryer(_ #> 1), error(domain_error(_, _), _), fail),
            outcome(scryer(C = f(C))),
            outcome(scryer((atom_chars(ab, _), _ = [a|b]))),
            outcome(scryer(open(f, write, _))),
            outcome(scryer((G = halt, G))),
            outcome(scryer(call(findall, _, halt, _))),
            set_prolog_flag(scryer_inferences, 10000), outcome(scryer(loop)),
            outcome(scryer(atom_length('é b', _))).";
    let expected = "[[3,4,5],[5,12,13]]\nscryer(once((2#>1,2#<3)))\n\
        representation_error(acyclic_term)\nscryer((atom_chars(ab,[a,b]),[a|b]=[a|b]))\n\
        permission_error(run_in_scryer,procedure,open/3)\ninstantiation_error\ninstantiation_error\n\
        resource_error(scryer_inferences)\nscryer(atom_length('é b',3))\n";
    assert_eq!(Folder::new(&[("a.pl", program)]).output("a.pl", "main"), expected);
}

/// Writes programs that end: a predicate calls only those before it.
struct Generator(ChaCha8Rng);

const PREDICATES: usize = 4;

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.0).unwrap()
    }

    fn variable(&mut self) -> &'static str {
        self.pick(&["A", "B", "C", "D"])
    }

    fn term(&mut self, depth: u32) -> String {
        match self.0.random_range(0..if depth == 0 { 5 } else { 7 }) {
            0..3 => self.variable().into(),
            3..5 => self.pick(&["a", "b", "[]", "0", "1", "2", "-3"]).into(),
            5 => format!("f({}, {})", self.term(depth - 1), self.term(depth - 1)),
            _ => format!("[{}|{}]", self.term(depth - 1), self.term(depth - 1)),
        }
    }

    fn goal(&mut self, below: usize, depth: u32) -> String {
        let kind = self.0.random_range(0..if depth == 0 { 8 } else { 18 });
        let [x, y] = [self.term(1), self.term(1)];
        let [p, q, r] =
            [(); 3].map(|()| if kind < 8 { String::new() } else { self.goal(below, depth - 1) });
        match kind {
            0..3 if below > 0 => format!("p{}({x}, {y})", self.0.random_range(0..below)),
            0..4 => format!("unify_with_occurs_check({x}, {y})"),
            4 => self.pick(&["!", "!", "true", "fail", "throw(oops)"]).into(),
            5 => format!("{}({x})", self.pick(&["var", "nonvar", "atom", "integer", "compound"])),
            6 => format!("{}({x}, {y})", self.pick(&["==", "\\=="])),
            7 => {
                let [a, b, c] = [(); 3].map(|()| self.variable());
                let (function, test) =
                    (self.pick(&["+", "-", "*"]), self.pick(&["<", ">=", "=:="]));
                format!("(integer({a}) -> {b} is {a} {function} 2, {b} {test} 1 ; integer({c}))")
            }
            8..11 => format!("({p}, {q})"),
            11..13 => format!("({p} ; {q})"),
            13 => format!("(call({p}) -> {q} ; {r})"),
            14 => format!("\\+ {p}"),
            15 => format!("{}({p})", self.pick(&["once", "call"])),
            16 => format!("catch({p}, oops, {q})"),
            _ => format!("(findall({x}, {p}, L{depth}), unify_with_occurs_check(L{depth}, {y}))"),
        }
    }

    /// No variable repeats in a head, so calls never make a cyclic term.
    fn program(&mut self) -> String {
        let mut text = String::new();
        for predicate in 0..PREDICATES {
            for _ in 0..self.0.random_range(1..5) {
                let first = self.pick(&["A", "A", "a", "1", "[]", "f(A, C)", "[A|C]"]);
                let second = self.pick(&["B", "B", "b", "2", "f(B, D)", "[B|D]"]);
                text +=
                    &format!("p{predicate}({first}, {second}) :- {}.\n", self.goal(predicate, 2));
            }
        }
        text
    }
}

#[test]
fn generated_programs_have_the_same_answers_on_both_engines() {
    let mut base = Machine::new(Program::new(builtins::table()));
    load(&mut base, ":- scryer(true).");
    let mut answered = 0;
    for seed in 0..300 {
        let (program, mut machine) =
            (Generator(ChaCha8Rng::seed_from_u64(seed)).program(), base.fork());
        load(&mut machine, &program);
        for predicate in 0..PREDICATES {
            let all = format!("catch(findall(X-Y, p{predicate}(X, Y), All), oops, All = oops)");
            let [ours, theirs] = [all.clone(), format!("scryer({all})")].map(|goal| {
                let (text, ops) = (format!("All = All, {goal}"), machine.program().ops().clone());
                let mut reader = Reader::new(text.as_bytes(), Atom::new("query"));
                let goal = reader.read_only(machine.heap_mut(), &ops).unwrap();
                assert!(machine.once(goal, Limits::default()).unwrap());
                syntax::portray_clause(
                    machine.term(reader.variables().next().unwrap().1.cell),
                    &ops,
                )
            });
            assert_eq!(ours, theirs, "p{predicate} of seed {seed}:\n{program}");
            answered += usize::from(ours.contains('-'));
        }
    }
    assert!(answered > 300, "only {answered} queries had answers");
}

/// Texts with each character that a reader or a writer may treat apart, alone and in a word.
fn odd_texts() -> Vec<String> {
    let spaces = ('\0'..='\u{3000}').filter(|c| c.is_whitespace() || c.is_control());
    let others =
        "'\"`\\%.|,_éÉßǅⅰ℘²٣€·東😀\u{ad}\u{301}\u{200b}\u{200d}\u{202e}\u{feff}\u{e000}\u{10ffff}";
    let forms = |c| [format!("{c}"), format!("{c}a"), format!("a{c}"), format!("a long{c}word")];
    let texts = spaces.chain(others.chars()).flat_map(forms);
    texts.chain(["...", "", "[]", "{}", "/*", "0'a"].map(String::from)).collect()
}

fn escaped(text: &str) -> String {
    text.chars().map(|c| format!("\\x{:x}\\", c as u32)).collect()
}

#[test]
fn any_text_comes_back_from_scryer() {
    let fact = |text: &String| format!("text('{0}', \"{0}\").\n", escaped(text));
    let program = odd_texts().iter().map(fact).collect::<String>()
        + "is_intact(Atom, String) :- atom_codes(Atom, Codes), atom_chars(Atom, Chars), Term =.. [Atom, x],
            scryer((text(Atom, Chars1), atom_codes(Atom, Codes1), Copy = f(Atom, Term, String))),
            Copy == f(Atom, Term, Chars), Codes1 == Codes, Chars1 == Chars.
        main :- forall((text(Atom, String), \\+ catch(is_intact(Atom, String), _, fail)), (print(Atom), nl)).";
    assert_eq!(Folder::new(&[("a.pl", &program)]).output("a.pl", "main"), "");
}

#[test]
fn a_model_with_any_text_is_verified() {
    let texts = odd_texts();
    let example = |(at, text): (usize, &String)| {
        let class = ["'a\\x3000\\b'", "\"é\\xa0\\\""][at % 2];
        format!("kind({at}, {class}). name({at}, '{}').\n", escaped(text))
    };
    let facts: String = texts.iter().enumerate().map(example).collect();
    let bias = "predict(kind(+, -)). rmode(name(+X, #)).";
    let folder = Folder::new(&[("t.s", bias), ("t.kb", &(facts.clone() + &facts))]);
    assert_eq!(folder.run(&["learn", "t.s", "--learner", "foil", "-o", "m.pl"]).status, 0);
    assert!(folder.read("m.pl").matches("name(").count() > 100);
    let run = folder.run(&["verify", "m.pl"]);
    assert!(run.status == 0 && run.stdout.contains("the same prediction"), "{run:?}");
}
