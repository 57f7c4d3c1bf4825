//! Rule bodies in a compact form, and the one numbering of their variables that stands for all.

use smallvec::SmallVec;

use crate::cover::bits::ones;

/// The most variables in a rule.
pub const MOST_VARS: usize = 16;
/// The most variables in a literal.
pub const MOST_ARGS: usize = 8;

/// A set of a rule's variables, or of a literal's arguments, as bits.
pub type VarSet = u16;
/// A predicate's place in the language.
pub type PredicateId = usize;

/// The set of the numbers below `count`.
pub fn first(count: usize) -> VarSet {
    ((1u32 << count) - 1) as VarSet
}

/// A predicate, with a variable for each argument.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Goal(u64);

impl Goal {
    /// The most predicates that goals can tell apart.
    pub const MOST_PREDICATES: usize = 1 << 28;

    pub fn new(predicate: PredicateId, vars: impl IntoIterator<Item = usize>) -> Goal {
        vars.into_iter().fold(Goal((predicate as u64) << 36), Goal::with)
    }

    /// The goal with one more argument.
    pub fn with(self, var: usize) -> Goal {
        Goal(self.0 + (1 << 32) + ((var as u64) << (4 * self.arity())))
    }

    pub fn predicate(self) -> PredicateId {
        (self.0 >> 36) as usize
    }

    pub fn arity(self) -> usize {
        (self.0 >> 32) as usize & 15
    }

    pub fn var(self, place: usize) -> usize {
        (self.0 >> (4 * place)) as usize & 15
    }

    pub fn vars(self) -> impl Iterator<Item = usize> + Clone {
        (0..self.arity()).map(move |place| self.var(place))
    }

    pub fn var_set(self) -> VarSet {
        self.vars().fold(0, |set, var| set | 1 << var)
    }

    /// The variables in some of its places.
    pub fn vars_at(self, places: VarSet) -> VarSet {
        ones((places & first(self.arity())).into()).fold(0, |set, at| set | 1 << self.var(at))
    }

    /// The places that hold some variables.
    pub fn places_of(self, vars: VarSet) -> VarSet {
        (0..self.arity()).fold(0, |set, at| set | (vars >> self.var(at) & 1) << at)
    }

    pub fn renamed(self, name: impl Fn(usize) -> usize) -> Goal {
        let vars = (0..self.arity()).fold(0, |all, at| all | name(self.var(at)) << (4 * at));
        Goal(self.0 >> 32 << 32 | vars as u64)
    }
}

/// A conjunction. The head's variables are numbered first, and the others are the body's *own*.
pub type Body = SmallVec<[Goal; 6]>;

/// A rule, with its goals in the order that they run.
#[derive(Clone, Debug)]
pub struct Rule {
    pub head: PredicateId,
    pub goals: Body,
}

impl Rule {
    /// The number of literals, the head included.
    pub fn size(&self) -> usize {
        self.goals.len() + 1
    }

    pub fn is_recursive(&self) -> bool {
        self.goals.iter().any(|goal| goal.predicate() == self.head)
    }
}

pub fn var_set(goals: &[Goal]) -> VarSet {
    goals.iter().fold(0, |set, goal| set | goal.var_set())
}

/// The goals but one.
pub fn without(goals: &[Goal], at: usize) -> Body {
    goals[..at].iter().chain(&goals[at + 1..]).copied().collect()
}

/// Whether a chain of shared variables leads from `start` to each goal. Only `links` join goals.
pub fn is_linked(goals: &[Goal], mut start: VarSet, links: VarSet) -> bool {
    loop {
        let reached = goals.iter().map(|goal| goal.var_set()).filter(|vars| vars & start != 0);
        let (count, vars) = reached.fold((0, start), |(n, all), it| (n + 1, all | it & links));
        if count == goals.len() || vars == start {
            return count == goals.len();
        }
        start = vars;
    }
}

/// The form that a body shares with all that differ only in order and in their own variables' names.
pub fn canonical(goals: &[Goal], head_arity: usize) -> Body {
    let mut colours = [0; MOST_VARS];
    (0..head_arity).for_each(|var| colours[var] = var as u64 + 1);
    least_numbering(goals, head_arity, var_set(goals) & !first(head_arity), colours)
}

fn mix(a: u64, b: u64) -> u64 {
    let mixed = (a.rotate_left(23) ^ b).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ mixed >> 29
}

/// Colours each own variable by where it occurs, and numbers them by colour (McKay 1981).
fn least_numbering(
    goals: &[Goal],
    head_arity: usize,
    own: VarSet,
    mut colours: [u64; MOST_VARS],
) -> Body {
    let mut order: SmallVec<[usize; MOST_VARS]> = ones(own.into()).collect();
    let mut tie = None;
    for _ in 0..if order.len() > 1 { 2 } else { 0 } {
        let before = colours;
        for goal in goals {
            let colour =
                goal.vars().fold(goal.predicate() as u64 + 1, |it, var| mix(it, before[var]));
            for (place, var) in goal.vars().enumerate().filter(|it| it.1 >= head_arity) {
                colours[var] = colours[var].wrapping_add(mix(colour, place as u64));
            }
        }
        order.sort_unstable_by_key(|&var| colours[var]);
        tie = order.windows(2).find(|it| colours[it[0]] == colours[it[1]]).map(|it| colours[it[0]]);
        if tie.is_none() {
            break;
        }
    }
    if let Some(tie) = tie {
        let singled_out = order.iter().filter(|&&var| colours[var] == tie).map(|&var| {
            let mut colours = colours;
            colours[var] = mix(tie, u64::MAX);
            least_numbering(goals, head_arity, own, colours)
        });
        return singled_out.min().expect("two variables are tied");
    }
    let mut names: [usize; MOST_VARS] = std::array::from_fn(|var| var);
    order.iter().zip(head_arity..).for_each(|(&var, name)| names[var] = name);
    let mut body: Body = goals.iter().map(|goal| goal.renamed(|var| names[var])).collect();
    body.sort_unstable();
    body
}

#[test]
fn renamed_and_shuffled_bodies_have_one_form() {
    use rand::{RngExt, SeedableRng, seq::SliceRandom};

    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for _ in 0..2000 {
        let goal =
            |_| Goal::new(random.random_range(0..2), [0; 2].map(|_| random.random_range(0..6)));
        let body: Body = (0..5).map(goal).collect();
        let mut names = [0, 1, 2, 3, 4, 5];
        names[1..].shuffle(&mut random);
        let mut other: Body = body.iter().map(|goal| goal.renamed(|var| names[var])).collect();
        other.shuffle(&mut random);
        assert_eq!(canonical(&body, 1), canonical(&other, 1));
    }
}
