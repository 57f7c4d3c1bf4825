//! The rules that a program may have, and the literals that may extend a body.

use itertools::Itertools;

use super::body::{self, Body, Goal, MOST_VARS, PredicateId, Rule, VarSet, first};
use super::restrictions::Restrictions;
use crate::cover::bits::ones;
use crate::cover::{Arg, Clause, Literal, Template};
use crate::term::Value;

pub type TypeId = usize;

/// One form of literal. A mode with constants gives one for each choice of them.
#[derive(Clone, PartialEq, Debug)]
pub struct Predicate {
    pub template: Template,
    /// The constant in each place of that. The other places are its arguments.
    pub constants: Vec<Option<Value>>,
    /// The type of each argument.
    pub types: Vec<TypeId>,
    /// The arguments that must be bound when it is called.
    pub inputs: VarSet,
}

impl Predicate {
    pub fn arity(&self) -> usize {
        self.types.len()
    }

    /// What fills each place of its template, given what fills its arguments.
    pub fn places<T>(
        &self,
        constant: impl Fn(Value) -> T,
        args: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        let mut args = args.into_iter();
        let place = |it: &Option<Value>| it.map(&constant).or_else(|| args.next());
        self.constants.iter().filter_map(place).collect()
    }
}

/// Numbers of own variables, a byte each: of all types, and then of each type that has a limit.
#[derive(Clone, Copy, Default)]
pub struct VarCounts(u128);

impl VarCounts {
    /// The most types that can have a limit.
    pub const MOST_LIMITS: usize = 15;

    pub fn plus(self, other: VarCounts) -> VarCounts {
        VarCounts(self.0 + other.0)
    }

    /// Whether no count is above the other's.
    pub fn is_within(self, most: VarCounts) -> bool {
        const HIGH_BITS: u128 = u128::MAX / 255 * 128;
        ((most.0 | HIGH_BITS) - self.0) & HIGH_BITS == HIGH_BITS
    }

    pub fn total(self) -> usize {
        self.0 as u8 as usize
    }
}

/// What a head asks of its bodies.
#[derive(Clone, Copy)]
pub struct Head {
    pub predicate: PredicateId,
    pub arity: usize,
    /// The variables that are bound when a rule is called.
    pub inputs: VarSet,
    /// Those that a body must hold.
    pub required: VarSet,
    pub most_vars: VarCounts,
}

impl Head {
    pub fn vars(&self) -> VarSet {
        first(self.arity)
    }
}

/// The variables of a rule.
#[derive(Clone, Copy)]
pub struct Variables {
    pub types: [TypeId; MOST_VARS],
    pub count: usize,
    pub own: VarCounts,
}

/// Which variables a new literal must hold.
#[derive(Clone, Copy)]
pub struct Attachment {
    /// One of these, anywhere. `None` lets it stand apart.
    pub any_of: Option<VarSet>,
    /// One of these as an output, unless there are none.
    pub output_of: VarSet,
    /// Only these as inputs.
    pub inputs_in: VarSet,
}

pub struct Language {
    pub predicates: Vec<Predicate>,
    /// The heads that examples have, each with the background predicates that it may call.
    pub heads: Vec<(Head, Vec<PredicateId>)>,
    /// The name of each type.
    pub types: Vec<Value>,
    pub max_vars: usize,
    pub max_body: usize,
    pub max_clauses: usize,
    pub is_directed: bool,
    /// Whether the one head, and invented ones, may call themselves.
    pub is_recursive: bool,
    /// Whether these are Popper's rules: no literal holds a variable twice, and no body is empty.
    pub is_popper: bool,
    /// The most variables of some types, the head's included.
    pub type_limits: Vec<(TypeId, usize)>,
    pub restrictions: Restrictions,
}

impl Language {
    /// A predicate as a head, whose bodies must hold the variables in `required`.
    pub fn head(&self, predicate: PredicateId, required: VarSet) -> Head {
        let declared = &self.predicates[predicate];
        let arity = declared.arity();
        let left = |&(kind, most): &(TypeId, usize)| {
            most.min(MOST_VARS)
                .saturating_sub(declared.types.iter().filter(|&&it| it == kind).count())
        };
        let counts = [self.max_vars.saturating_sub(arity)]
            .into_iter()
            .chain(self.type_limits.iter().map(left));
        let most_vars =
            VarCounts(counts.enumerate().map(|(at, it)| (it as u128) << (8 * at)).sum());
        let inputs = if self.is_directed { declared.inputs } else { first(arity) };
        Head { predicate, arity, inputs, required, most_vars }
    }

    fn one_of(&self, kind: TypeId) -> VarCounts {
        let limits = (1..).zip(&self.type_limits).filter(|it| it.1.0 == kind);
        VarCounts(limits.fold(1, |counts, (at, _)| counts | 1 << (8 * at)))
    }

    pub fn variables(&self, head: &Head, goals: &[Goal]) -> Variables {
        let (mut types, mut count) = ([0; MOST_VARS], head.arity);
        types[..count].copy_from_slice(&self.predicates[head.predicate].types);
        for goal in goals {
            for (var, &kind) in goal.vars().zip(&self.predicates[goal.predicate()].types) {
                (types[var], count) = (kind, count.max(var + 1));
            }
        }
        let own = types[head.arity..count].iter().map(|&kind| self.one_of(kind));
        Variables { types, count, own: own.fold(VarCounts::default(), VarCounts::plus) }
    }

    pub fn inputs(&self, goal: Goal) -> VarSet {
        goal.vars_at(self.predicates[goal.predicate()].inputs)
    }

    /// The variables that are bound once every goal that can run has run, and whether all can.
    pub fn run_from(&self, goals: &[Goal], mut bound: VarSet) -> (VarSet, bool) {
        loop {
            let ready = goals.iter().filter(|&&goal| self.inputs(goal) & !bound == 0);
            let (count, vars) = ready.fold((0, bound), |(n, all), it| (n + 1, all | it.var_set()));
            if count == goals.len() || vars == bound {
                return (vars, count == goals.len());
            }
            bound = vars;
        }
    }

    /// Whether a linked body makes a rule.
    pub fn allows(&self, head: &Head, goals: &[Goal]) -> bool {
        head.required & !body::var_set(goals) == 0
            && self.run_from(goals, head.inputs).1
            && self.restrictions.allow(self, head, goals, true)
    }

    /// The literals that may be added to a body.
    pub fn refinements(
        &self,
        head: &Head,
        goals: &[Goal],
        callable: &[PredicateId],
        attachment: Attachment,
    ) -> Vec<Goal> {
        let mut filler = PlaceFiller {
            language: self,
            head,
            attachment,
            variables: self.variables(head, goals),
            found: Vec::new(),
        };
        callable.iter().for_each(|&predicate| filler.fill(Goal::new(predicate, []), 0));
        filler.found.retain(|goal| !goals.contains(goal) && !self.restrictions.bans(*goal));
        filler.found
    }

    pub fn clause(&self, rule: &Rule) -> Clause {
        let head = Goal::new(rule.head, 0..self.predicates[rule.head].arity());
        let literal = |goal: &Goal| {
            let predicate = &self.predicates[goal.predicate()];
            let args = predicate.places(Arg::Const, goal.vars().map(|var| Arg::Var(var as u32)));
            Literal { template: predicate.template, args: args.into() }
        };
        Clause { literals: [head].iter().chain(&rule.goals).map(literal).collect_vec() }
            .renumbered()
    }

    /// The goals in an order that binds each input first, given the variables in `bound`.
    ///
    /// Of those that can run, a recursive call is last, and otherwise the one with the fewest answers
    /// is first. `fan_out` estimates those, given the places that are bound.
    pub fn ordered(
        &self,
        head: &Head,
        goals: &[Goal],
        mut bound: VarSet,
        mut fan_out: impl FnMut(PredicateId, VarSet) -> usize,
    ) -> Body {
        let mut goals = Body::from_slice(goals);
        for at in 0..goals.len().saturating_sub(1) {
            let mut cost = |&next: &usize| match goals[next] {
                goal if self.inputs(goal) & !bound != 0 => usize::MAX,
                goal if goal.predicate() == head.predicate => usize::MAX - 1,
                goal => fan_out(goal.predicate(), goal.places_of(bound | head.vars())),
            };
            // Of equals, one whose first places are bound comes first, so a chain reads in order.
            let reading = |next: usize| goals[next].places_of(bound | head.vars()).wrapping_sub(1);
            let next = (at..goals.len()).min_by_key(|it| (cost(it), reading(*it)));
            let next = next.expect("a goal is left");
            goals[at..=next].rotate_right(1);
            bound |= goals[at].var_set();
        }
        goals
    }
}

/// Lists the ways to give a predicate's arguments old and new variables.
struct PlaceFiller<'a> {
    language: &'a Language,
    head: &'a Head,
    attachment: Attachment,
    variables: Variables,
    found: Vec<Goal>,
}

impl PlaceFiller<'_> {
    fn fill(&mut self, goal: Goal, used: VarSet) {
        let (predicate, place) = (&self.language.predicates[goal.predicate()], goal.arity());
        let Attachment { any_of, output_of, inputs_in } = self.attachment;
        let Some(&kind) = predicate.types.get(place) else {
            if any_of.is_none_or(|vars| used & vars != 0)
                && (output_of == 0 || goal.vars_at(!predicate.inputs) & output_of != 0)
            {
                self.found.push(goal);
            }
            return;
        };
        let Variables { count, own, .. } = self.variables;
        let mut allowed = if predicate.inputs >> place & 1 == 1 { inputs_in } else { VarSet::MAX };
        if self.language.is_popper {
            allowed &= !used;
        }
        for var in ones((allowed & first(count)).into()) {
            if self.variables.types[var] == kind {
                self.fill(goal.with(var), used | 1 << var);
            }
        }
        let more = own.plus(self.language.one_of(kind));
        if more.is_within(self.head.most_vars) && allowed >> count & 1 == 1 {
            (self.variables.types[count], self.variables.count, self.variables.own) =
                (kind, count + 1, more);
            self.fill(goal.with(count), used | 1 << count);
            (self.variables.count, self.variables.own) = (count, own);
        }
    }
}
