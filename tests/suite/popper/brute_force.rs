//! Holds `optimal` to an enumeration of every program, on small seeded tasks.
//!
//! `OPTIMAL_SEEDS=5000 cargo test --test suite brute_force` tries more of them.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{json, task};

const ENTITIES: usize = 4;
/// Without noise, a positive that is left out costs more than any size.
const UNCOVERED: usize = 1000;

/// A set of tuples, a bit for each.
type Tuples = u16;
/// A predicate's number, and variables.
type Literal = (usize, Vec<usize>);
/// The size of the smallest rule or program that has each cover.
type Sizes = BTreeMap<Tuples, usize>;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Kind {
    Plain,
    Recursive,
    Inventing,
}

#[derive(Clone, Debug)]
struct Predicate {
    /// Whether each argument is an input.
    inputs: Vec<bool>,
    facts: Tuples,
}

#[derive(Debug)]
struct Problem {
    kind: Kind,
    /// Its facts are the positives.
    head: Predicate,
    negatives: Tuples,
    body: Vec<Predicate>,
    max_vars: usize,
    max_body: usize,
    is_directed: bool,
    is_datalog: bool,
    is_noisy: bool,
    /// How often each example is listed, so that rules pay under noise.
    copies: usize,
}

fn tuples(arity: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..arity).map(|_| 0..ENTITIES).multi_cartesian_product()
}

fn bit(tuple: impl IntoIterator<Item = usize>) -> Tuples {
    1 << tuple.into_iter().fold(0, |number, entity| number * ENTITIES + entity)
}

fn keep_least(sizes: &mut Sizes, cover: Tuples, size: usize) {
    sizes.entry(cover).and_modify(|it| *it = size.min(*it)).or_insert(size);
}

/// The tuples that a body gives a head.
fn cover(arity: usize, body: &[Literal], predicates: &[Predicate]) -> Tuples {
    let vars = body.iter().flat_map(|it| &it.1).map(|var| var + 1).fold(arity, usize::max);
    let value = |all: usize, var: usize| all / ENTITIES.pow(var as u32) % ENTITIES;
    let holds = |&all: &usize| {
        body.iter().all(|(it, vars)| {
            predicates[*it].facts & bit(vars.iter().map(|&var| value(all, var))) != 0
        })
    };
    let models = (0..ENTITIES.pow(vars as u32)).filter(holds);
    models.fold(0, |set, all| set | bit((0..arity).map(|var| value(all, var))))
}

impl Problem {
    fn new(kind: Kind, seed: u64) -> Problem {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let is_directed = kind != Kind::Inventing && random.random_bool(0.4);
        let mut predicate = |arity: usize, density: f64| Predicate {
            inputs: (0..arity).map(|_| is_directed && random.random_bool(0.5)).collect(),
            facts: tuples(arity).filter(|_| random.random_bool(density)).map(bit).sum(),
        };
        let density = if kind == Kind::Plain { [0.2, 0.35][seed as usize % 2] } else { 0.2 };
        let body = vec![predicate(2, density), predicate(2, density), predicate(1, 0.4)];
        let arity = if seed % 5 == 4 { 1 } else { 2 };
        let (mut head, known) = (predicate(arity, 0.4), predicate(arity, 0.8).facts);
        let (max_vars, max_body) = match kind {
            Kind::Plain => [(4, 3), (3, 5), (3, 3)][seed as usize % 3],
            _ => (3, 2),
        };
        if kind != Kind::Plain && arity == 2 {
            // The ends of some paths, which long programs fit.
            let (mut paths, step) = (body.clone(), [(0, vec![0, 2]), (3, vec![2, 1])]);
            paths.push(body[1].clone());
            for _ in 0..3 {
                let old = if kind == Kind::Recursive { paths[3].facts } else { 0 };
                paths[3].facts = old | cover(2, &step, &paths);
            }
            head.facts = paths[3].facts;
        }
        let negatives = known & !head.facts;
        head.facts = (head.facts & known).max(1);
        let is_datalog = kind != Kind::Plain || random.random_bool(0.7);
        let (is_noisy, copies) = (random.random_bool(0.3), random.random_range(2..6));
        Problem {
            kind,
            head,
            negatives,
            body,
            max_vars,
            max_body,
            is_directed,
            is_datalog,
            is_noisy,
            copies,
        }
    }

    /// Every legal body.
    fn bodies(&self, head: &Predicate, predicates: &[Predicate]) -> Vec<Vec<Literal>> {
        let literals = predicates.iter().enumerate().flat_map(|(at, it)| {
            (0..self.max_vars).permutations(it.inputs.len()).map(move |vars| (at, vars))
        });
        let (literals, arity) = (literals.collect_vec(), head.inputs.len());
        let reaches_all =
            |body: &[Literal],
             mut known: Vec<usize>,
             is_ready: &dyn Fn(&Literal, &[usize]) -> bool| {
                for literal in body.iter().cycle().take(body.len().pow(2)) {
                    if is_ready(literal, &known) {
                        known.extend(&literal.1);
                    }
                }
                body.iter().all(|it| is_ready(it, &known))
            };
        let is_legal = |body: &Vec<Literal>| {
            (!self.is_datalog || (0..arity).all(|var| body.iter().any(|it| it.1.contains(&var))))
                && reaches_all(body, (0..arity).collect(), &|it, known| {
                    it.1.iter().any(|var| known.contains(var))
                })
                && reaches_all(
                    body,
                    head.inputs.iter().positions(|&it| it).collect(),
                    &|it, known| {
                        it.1.iter()
                            .zip(&predicates[it.0].inputs)
                            .all(|(var, is_input)| !is_input || known.contains(var))
                    },
                )
        };
        (1..=self.max_body)
            .flat_map(|size| literals.iter().cloned().combinations(size))
            .filter(is_legal)
            .collect()
    }

    fn cost(&self, size: usize, missed: usize, wrong: usize) -> usize {
        size + if self.is_noisy { missed + wrong } else { UNCOVERED * (missed + 1000 * wrong) }
    }

    /// The least cost of any set of rules, given each one's cover and size.
    fn least_union(&self, rules: impl Iterator<Item = (Tuples, usize)>) -> usize {
        let (mut smallest, mut unions) = (Sizes::new(), Sizes::from([(0, 0)]));
        let allowed = rules.filter(|it| self.is_noisy || it.0 & self.negatives == 0);
        allowed.for_each(|(cover, size)| {
            keep_least(&mut smallest, cover & (self.head.facts | self.negatives), size)
        });
        for (cover, size) in smallest {
            unions
                .clone()
                .into_iter()
                .for_each(|(old, sum)| keep_least(&mut unions, old | cover, sum + size));
        }
        let count = |set: Tuples| set.count_ones() as usize * self.copies;
        let cost = |(cover, size): (Tuples, usize)| {
            self.cost(size, count(self.head.facts & !cover), count(self.negatives & cover))
        };
        unions.into_iter().map(cost).min().unwrap()
    }

    fn least_cost(&self) -> usize {
        let (arity, bases) = (self.head.inputs.len(), self.bodies(&self.head, &self.body));
        let with = |extra: Predicate| [&self.body[..], &[extra]].concat();
        let least_plain = |bodies: &[Vec<Literal>], predicates: &[Predicate]| {
            self.least_union(bodies.iter().map(|it| (cover(arity, it, predicates), it.len() + 1)))
        };
        let mut costs = vec![least_plain(&bases, &self.body)];
        if self.kind == Kind::Recursive {
            let bases = bases
                .iter()
                .map(|it| (cover(arity, it, &self.body), it.len() + 1))
                .unique()
                .collect_vec();
            for step in self
                .bodies(&self.head, &with(self.head.clone()))
                .iter()
                .filter(|it| self.is_step(it))
            {
                let closure = |&(mut facts, size): &(Tuples, usize)| loop {
                    match cover(arity, step, &with(Predicate { facts, ..self.head.clone() }))
                        & !facts
                    {
                        0 => break (facts, size),
                        new => facts |= new,
                    }
                };
                costs.push(step.len() + 1 + self.least_union(bases.iter().map(closure)));
            }
        }
        for own in (1..=2).filter(|_| self.kind == Kind::Inventing) {
            let invented = Predicate { inputs: vec![false; own], facts: 0 };
            let (definitions, callers) = (
                self.bodies(&invented, &self.body),
                self.bodies(&self.head, &with(invented.clone())),
            );
            for facts in definitions
                .iter()
                .filter(|it| it.len() == 2)
                .map(|it| cover(own, it, &self.body))
                .unique()
            {
                costs.push(
                    3 + least_plain(&callers, &with(Predicate { facts, ..invented.clone() })),
                );
            }
        }
        costs.into_iter().min().unwrap()
    }

    /// Whether a body is one that Popper allows of a recursive rule.
    fn is_step(&self, body: &[Literal]) -> bool {
        let Ok((_, call)) = body.iter().filter(|it| it.0 == self.body.len()).exactly_one() else {
            return false;
        };
        let is_new =
            |(at, &var): (usize, &usize)| var != at && (self.head.inputs[at] || !self.is_directed);
        body.len() > 1
            && call.iter().any(|&var| var >= call.len())
            && call.iter().enumerate().any(is_new)
            && !matches!(call[..], [1, _] | [_, 0])
    }

    /// The cost of the program that `optimal` learns, scored by plain proof.
    fn learnt_cost(&self) -> usize {
        let mut bias = format!("max_vars({}). max_body({}).\n", self.max_vars, self.max_body);
        bias += ["", "enable_recursion. max_clauses(1).\n", "enable_pi.\n"][self.kind as usize];
        bias += if self.is_datalog { "" } else { "non_datalog.\n" };
        let arity = self.head.inputs.len();
        let mut background = if self.kind == Kind::Recursive {
            format!(":- table f/{arity}.\n")
        } else {
            String::new()
        };
        let atoms = |name: &str, arity, set: Tuples| {
            let members = tuples(arity).filter(|it| set & bit(it.clone()) != 0);
            members.map(|it| format!("{name}({})", it.iter().join(","))).collect_vec()
        };
        for (name, it) in ["p", "q", "r"].into_iter().zip(&self.body).chain([("f", &self.head)]) {
            let arity = it.inputs.len();
            bias +=
                &format!("{}_pred({name},{arity}).\n", if name == "f" { "head" } else { "body" });
            if self.is_directed {
                let directions = it.inputs.iter().map(|&it| if it { "in," } else { "out," });
                bias += &format!("direction({name},({})).\n", directions.format(""));
            }
            if name != "f" {
                background.extend(atoms(name, arity, it.facts).into_iter().map(|it| it + ".\n"));
                background += &if it.facts == 0 {
                    format!(":- dynamic({name}/{arity}).\n")
                } else {
                    String::new()
                };
            }
        }
        let signed = |sign, set| {
            atoms("f", arity, set)
                .iter()
                .map(|it| format!("{sign}({it}).\n"))
                .join("")
                .repeat(self.copies)
        };
        let folder = task(
            &bias,
            &background,
            &(signed("pos", self.head.facts) + &signed("neg", self.negatives)),
        );
        let result = json(&folder, &["learn", "t", "--set", &format!("noisy={}", self.is_noisy)]);
        assert_eq!(result["stopped"], "finished", "{self:?}");
        let number =
            |it: &serde_json::Value| it.as_u64().unwrap_or_else(|| panic!("{result}")) as usize;
        let [missed, wrong] =
            ["false_negatives", "false_positives"].map(|it| number(&result["train"][it]));
        self.cost(number(&result["optimal"]["size"]), missed, wrong)
    }
}

fn agrees(kind: Kind, usual: u64) {
    let seeds = std::env::var("OPTIMAL_SEEDS").map_or(usual, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let problem = Problem::new(kind, seed);
        assert_eq!(problem.learnt_cost(), problem.least_cost(), "seed {seed}: {problem:?}");
    }
}

#[test]
fn no_set_of_rules_costs_less() {
    agrees(Kind::Plain, 30);
}

#[test]
fn no_recursive_program_costs_less() {
    agrees(Kind::Recursive, 15);
}

#[test]
fn no_program_with_an_invented_predicate_costs_less() {
    agrees(Kind::Inventing, 8);
}
