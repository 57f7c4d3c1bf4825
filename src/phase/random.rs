//! The paper's random concepts and examples, and the covering test between them.

use foldhash::HashSet;
use rand::RngExt;
use rand::seq::{SliceRandom, index};
use rand_chacha::ChaCha8Rng;

use crate::cover::Clause;
use crate::cover::matcher::{ConstraintNetwork, CspSolver};
use crate::engine::{Interrupt, Stop};

/// The sizes that place a covering test on the plane.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PhasePoint {
    /// n: the variables of the concept.
    pub variables: usize,
    /// m: the literals of the concept, each on a relation of its own.
    pub literals: usize,
    /// L: the constants of an example.
    pub constants: usize,
    /// N: the pairs in each relation of an example.
    pub pairs: usize,
}

impl PhasePoint {
    const MOST_CONSTANTS: usize = 10_000;
    const MOST_PAIRS: usize = 100_000;

    /// Says why no concept or example has these sizes, if none has.
    pub fn check(self) -> Result<(), String> {
        let PhasePoint { variables: n, literals: m, constants: l, pairs } = self;
        let within = |name: &str, value: usize, least: usize, most: usize, why: &str| {
            let message = || format!("{name} is {value}, but must be from {least} to {most}{why}");
            (least..=most).contains(&value).then_some(()).ok_or_else(message)
        };
        within("n", n, 2, Clause::MOST_LITERALS, "")?;
        within("m", m, n - 1, Clause::MOST_LITERALS - 1, &format!(", to connect {n} variables"))?;
        within("L", l, 2, PhasePoint::MOST_CONSTANTS, "")?;
        within("N", pairs, 1, PhasePoint::MOST_PAIRS.min(l * l), &format!(" when L is {l}"))
    }

    /// A generator of its own for each point, seed and purpose.
    pub(super) fn rng(self, seed: u64, stream: u64) -> ChaCha8Rng {
        let sizes = [self.variables, self.literals, self.constants].map(|size| size as u64);
        let words = [seed, sizes[0] << 32 | sizes[1], sizes[2], self.pairs as u64];
        let bytes = words.map(u64::to_le_bytes);
        let key = bytes.as_flattened().try_into().expect("four words are a key");
        let mut rng: ChaCha8Rng = rand::SeedableRng::from_seed(key);
        rng.set_stream(stream);
        rng
    }
}

/// Two constants, by number.
pub type ConstantPair = [u16; 2];

/// The pairs of each relation.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct RandomExample(pub Vec<Vec<ConstantPair>>);

/// A relation on two variables.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BinaryLiteral {
    /// The relation, counted from 0.
    pub relation: usize,
    /// Its arguments, counted from 0.
    pub vars: [usize; 2],
}

/// A conjunction with one literal on each relation.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Concept {
    point: PhasePoint,
    /// The first n - 1 chain the variables together, and the rest join any two.
    pub links: Vec<BinaryLiteral>,
}

impl RandomExample {
    /// An example whose relations are drawn uniformly.
    pub fn random(point: PhasePoint, rng: &mut ChaCha8Rng) -> RandomExample {
        let PhasePoint { literals, constants, pairs, .. } = point;
        let pair = |cell: usize| [(cell / constants) as u16, (cell % constants) as u16];
        let relation = |_| index::sample(rng, constants.pow(2), pairs).iter().map(pair).collect();
        RandomExample((0..literals).map(relation).collect())
    }
}

impl Concept {
    /// A random concept. A relation's number says nothing of its place in it.
    pub fn random(point: PhasePoint, rng: &mut ChaCha8Rng) -> Concept {
        let mut relations: Vec<usize> = (0..point.literals).collect();
        relations.shuffle(rng);
        let link = |(at, relation): (usize, usize)| {
            let vars = match at + 1 < point.variables {
                true => [at, at + 1],
                false => {
                    index::sample_array(rng, point.variables).expect("there are two variables")
                }
            };
            BinaryLiteral { relation, vars }
        };
        Concept { point, links: relations.into_iter().enumerate().map(link).collect() }
    }

    /// The covering test as a constraint problem.
    pub fn network(&self, example: &RandomExample) -> ConstraintNetwork<u16> {
        self.network_of(self.links.iter(), example)
    }

    fn network_of<'a>(
        &self,
        links: impl Iterator<Item = &'a BinaryLiteral>,
        example: &RandomExample,
    ) -> ConstraintNetwork<u16> {
        let constants: Vec<u16> = (0..self.point.constants as u16).collect();
        let mut network = ConstraintNetwork::default();
        for var in 0..self.point.variables {
            network.constrain(&[var], &constants, constants.len());
        }
        for link in links {
            let pairs = &example.0[link.relation];
            network.constrain(&link.vars, pairs.as_flattened(), pairs.len());
        }
        network
    }

    /// One of the concept's models in an example.
    pub(super) fn model(
        &self,
        example: &RandomExample,
        rng: &mut ChaCha8Rng,
        interrupt: &Interrupt,
    ) -> Result<Option<Vec<u16>>, Stop> {
        CspSolver::new(&self.network(example), interrupt).random_model(rng)
    }

    /// Forces a random model into an example, each missing pair in place of a random one.
    pub(super) fn plant(&self, example: &mut RandomExample, rng: &mut ChaCha8Rng) {
        let constant = |_| rng.random_range(0..self.point.constants) as u16;
        let model: Vec<u16> = (0..self.point.variables).map(constant).collect();
        for link in &self.links {
            let (pairs, pair) = (&mut example.0[link.relation], link.vars.map(|var| model[var]));
            if !pairs.contains(&pair) {
                let replaced = rng.random_range(0..pairs.len());
                pairs[replaced] = pair;
            }
        }
    }

    /// Takes a random pair from a random model until none is left. Then fills each relation again
    /// with random pairs that make no model, as far as there are such pairs.
    pub(super) fn refute(
        &self,
        example: &mut RandomExample,
        rng: &mut ChaCha8Rng,
        interrupt: &Interrupt,
    ) -> Result<(), Stop> {
        while let Some(model) = self.model(example, rng, interrupt)? {
            let link = self.links[rng.random_range(0..self.links.len())];
            example.0[link.relation].retain(|&pair| pair != link.vars.map(|var| model[var]));
        }
        let PhasePoint { constants, pairs: size, .. } = self.point;
        let mut short = self.links.clone();
        short.retain(|link| example.0[link.relation].len() < size);
        short.shuffle(rng);
        for link in short {
            let others =
                self.network_of(self.links.iter().filter(|&&other| other != link), example);
            let (mut search, pairs) =
                (CspSolver::new(&others, interrupt), &mut example.0[link.relation]);
            let mut tried: HashSet<ConstantPair> = pairs.iter().copied().collect();
            while pairs.len() < size && tried.len() < constants.pow(2) {
                let pair = [(); 2].map(|()| rng.random_range(0..constants) as u16);
                let allows =
                    |var, value| (0..2).all(|at| var != link.vars[at] || value == pair[at]);
                if tried.insert(pair) && !search.holds_with(allows)? {
                    pairs.push(pair);
                }
            }
        }
        Ok(())
    }

    /// Cuts each relation of an example to its size in `like`, but keeps `model`.
    pub(super) fn thin(
        &self,
        example: &mut RandomExample,
        model: &[u16],
        like: &RandomExample,
        rng: &mut ChaCha8Rng,
    ) {
        for link in &self.links {
            let (pairs, kept) = (&mut example.0[link.relation], link.vars.map(|var| model[var]));
            pairs.shuffle(rng);
            pairs.sort_by_key(|&pair| pair != kept);
            pairs.truncate(like.0[link.relation].len().max(1));
        }
    }

    /// The concept as a clause for `target/1`.
    pub fn text(&self) -> String {
        let literal = |link: &BinaryLiteral| {
            format!("r{}(E, X{}, X{})", link.relation + 1, link.vars[0] + 1, link.vars[1] + 1)
        };
        format!("target(E) :- {}.", self.links.iter().map(literal).collect::<Vec<_>>().join(", "))
    }
}
