//! Holds compiled code, indexing and the collector to a plain interpreter, on random programs.

mod reference;

use std::ops::ControlFlow;

use hornbeam::internals::builtins;
use hornbeam::internals::engine::{End, Limits, Machine, Program};
use hornbeam::internals::syntax::parse;
use hornbeam::internals::term::{Atom, Stored};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reference::{Exit, Interpreter, Tree, VARIABLES, node};

/// The arity of each predicate. One calls only later ones, so every search ends.
const ARITIES: [usize; 5] = [3, 5, 2, 3, 1];

struct Generator(ChaCha8Rng);

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    fn pick(&mut self, names: &[&'static str]) -> &'static str {
        names.choose(&mut self.0).unwrap()
    }

    fn term(&mut self, depth: usize, ground: bool) -> Tree {
        match self.below(if depth == 0 { 9 } else { 12 }) {
            0..7 if !ground => Tree::Var(self.below(VARIABLES)),
            0..8 => Tree::Int(self.below(3) as i64),
            8 => node(self.pick(&["a", "[]"]), []),
            9 => node("f", [self.term(depth - 1, ground)]),
            _ => node(self.pick(&[".", ".", "+"]), [0; 2].map(|_| self.term(depth - 1, ground))),
        }
    }

    fn literal(&mut self, predicate: usize, ground: bool) -> Tree {
        let args = Vec::from_iter((0..ARITIES[predicate]).map(|_| self.term(2, ground)));
        node(&format!("p{predicate}"), args)
    }

    fn control(&mut self, name: &str, arity: usize, caller: usize, depth: usize) -> Tree {
        node(name, Vec::from_iter((0..arity).map(|_| self.goal(caller, depth - 1))))
    }

    fn goal(&mut self, caller: usize, depth: usize) -> Tree {
        match if depth == 0 { usize::MAX } else { self.below(16) } {
            0..6 => self.control(",", 2, caller, depth),
            6 => self.control(";", 2, caller, depth),
            7..10 => {
                let arrow = self.pick(&["->", "->", "*->"]);
                node(";", [self.control(arrow, 2, caller, depth), self.goal(caller, depth - 1)])
            }
            10 => self.control("->", 2, caller, depth),
            11 => self.control("\\+", 1, caller, depth),
            12 => self.control("call", 1, caller, depth),
            _ => self.simple_goal(caller),
        }
    }

    fn simple_goal(&mut self, caller: usize) -> Tree {
        let (var, number) = (Tree::Var(self.below(VARIABLES)), Tree::Int(self.below(3) as i64));
        match self.below(16) {
            0..6 if caller + 1 < ARITIES.len() => {
                let callee = caller + 1 + self.below(ARITIES.len() - caller - 1);
                self.literal(callee, false)
            }
            0..9 => node("=", [var, self.term(2, false)]),
            9 => node(self.pick(&["=", "\\=", "=="]), [self.term(1, false), self.term(1, false)]),
            10 => node(self.pick(&["var", "integer"]), [var]),
            11 | 12 => {
                let sum = node(self.pick(&["+", "-"]), [var.clone(), number]);
                let goal = node(self.pick(&["is", "is", "<"]), [self.term(0, false), sum]);
                node(";", [node("->", [node("integer", [var]), goal]), node("true", [])])
            }
            _ => node(
                self.pick(&["!", "!", "true", "fail", "garbage_collect", "garbage_collect"]),
                [],
            ),
        }
    }

    fn program(&mut self) -> Vec<(Tree, Tree)> {
        let mut clauses = Vec::new();
        for predicate in 0..ARITIES.len() {
            // Long predicates are indexed in other ways than short ones.
            let (count, facts) = match self.below(16) {
                0 if predicate > 1 => (40, Some(true)),
                1 if predicate > 1 => (140, Some(false)),
                _ => (2 + self.below(4), None),
            };
            for _ in 0..count {
                let head = self.literal(predicate, facts == Some(true));
                let depth = self.below(5);
                clauses.push((
                    head,
                    facts.map_or_else(|| self.goal(predicate, depth), |_| node("true", [])),
                ));
            }
        }
        clauses
    }
}

/// The instances of the query, and whether an error ended them.
type Outcome = (Vec<Stored>, bool);

fn read(program: &Program, tree: &Tree) -> Stored {
    parse(&tree.to_string(), program.ops()).unwrap()
}

fn expected(program: &Program, clauses: &[(Tree, Tree)], query: &Tree) -> Option<Outcome> {
    let mut answers = Vec::new();
    let mut interpreter = Interpreter { clauses, bindings: Default::default(), calls: 0 };
    let ending = interpreter.solve(query, 0, &mut |interpreter| {
        answers.push(read(program, &interpreter.resolve(query)));
        if answers.len() > 300 { Err(Exit::Undecided) } else { Ok(()) }
    });
    (!matches!(ending, Err(Exit::Undecided))).then_some((answers, ending.is_err()))
}

/// Makes every binding of a term's variables wake a goal that changes no answer. The goal collects
/// garbage and leaves a choice point, so the clause that it interrupts must be saved exactly.
const WATCH: &str = "
    watched(Goal) :- watch(Goal), Goal.
    watch(Term) :- term_variables(Term, Vars), maplist(watch_variable, Vars).
    watch_variable(Var) :- attvar(Var), !.
    watch_variable(Var) :- freeze(Var, (garbage_collect, watch(Var) ; fail)).";

fn actual(machine: &mut Machine, query: &Tree, depth: Option<u32>, caller: &str) -> Outcome {
    let (query, mut answers) = (read(machine.program(), query), Vec::new());
    let goal = machine.heap_mut().put(&query);
    let call = machine.heap_mut().compound(Atom::new(caller), &[goal]);
    let ending = machine.solve(call, Limits { inferences: None, depth }, |machine| {
        answers.push(Stored::new(machine.term(goal)));
        ControlFlow::Continue(())
    });
    (answers, ending.is_err())
}

#[test]
fn the_machine_agrees_with_a_plain_interpreter() {
    compare_with_interpreter("call", 400);
}

#[test]
fn woken_goals_leave_the_clauses_that_they_interrupt_as_they_were() {
    compare_with_interpreter("watched", 100);
}

fn compare_with_interpreter(caller: &str, seeds: u64) {
    let mut loaded = Machine::new(Program::new(builtins::table()));
    crate::cases::load(&mut loaded, WATCH);
    let library = loaded.program().clone();
    let seeds = std::env::var("PROGRAMS").map_or(seeds, |count| count.parse().unwrap());
    let mut answers = 0;
    for seed in 0..seeds {
        let mut generator = Generator(ChaCha8Rng::seed_from_u64(seed));
        let clauses = generator.program();
        let rules =
            Vec::from_iter(clauses.iter().cloned().map(|(head, body)| node(":-", [head, body])));
        let (mut consulted, mut asserted) =
            (Machine::new(library.clone()), Machine::new(library.clone()));
        for rule in rules.iter().map(|rule| read(&library, rule)) {
            consulted.program_mut().add_clause(rule.term(), None).unwrap();
            let rule = asserted.heap_mut().put(&rule);
            asserted.assert(rule, End::Back).unwrap();
        }
        for query in (0..12).map(|number| generator.literal(number % 3, false)) {
            let Some(expected) = expected(&library, &clauses, &query) else { continue };
            answers += expected.0.len();
            for (dynamic, depth) in
                [(false, None), (true, None), (false, Some(99)), (true, Some(99))]
            {
                let machine = if dynamic { &mut asserted } else { &mut consulted };
                let text =
                    || Vec::from_iter(rules.iter().map(|rule| format!("{rule}."))).join("\n");
                let agrees = actual(machine, &query, depth, caller) == expected;
                assert!(
                    agrees,
                    "seed {seed}, dynamic {dynamic}, depth {depth:?}: {query}\n{}",
                    text()
                );
            }
        }
    }
    assert!(answers as u64 > 10 * seeds, "the programs seldom succeed: {answers} answers");
}
