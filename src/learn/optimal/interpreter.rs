//! Proves candidate rules on numbered terms, without compiling them.

use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;

use super::body::{Goal, MOST_ARGS, MOST_VARS, PredicateId, Rule, VarSet, first};
use super::language::Predicate;
use super::limits::Searched;
use super::relations::{Args, Relations, Rows, UNBOUND, ValueId};
use crate::cover::bits::ones;

/// The value of each variable of a rule.
pub type Bindings = [ValueId; MOST_VARS];

/// How a search for proofs ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// A proof was taken.
    Stopped,
    /// None was, and only other values for these variables could change that.
    Failed(VarSet),
    /// A goal raised an error, or did not end.
    Unknown,
}

/// When a proof is taken not to end.
#[derive(Clone, Copy, Default)]
pub struct ProofLimits {
    /// The calls in one proof.
    pub calls: u64,
    /// The nesting of recursive calls.
    pub depth: usize,
    /// The subterms in an argument of a recursive call.
    pub term_size: usize,
}

/// The rules that are being tried for a predicate.
#[derive(Default)]
struct Definition {
    rules: Option<Rc<[Rule]>>,
    is_tabled: bool,
    calls: IndexMap<Args, Call, RandomState>,
    /// The calls that are under way.
    open: usize,
    /// A tabled predicate is proved in rounds, until they find no new answer or meet no cycle.
    round: u32,
    has_cycle: bool,
    has_grown: bool,
}

#[derive(Default)]
struct Call {
    answers: Rows,
    round: u32,
    is_open: bool,
}

pub struct Interpreter {
    pub relations: Relations,
    pub limits: ProofLimits,
    definitions: Vec<Definition>,
    calls_left: u64,
    /// Whether a failure skips the choices that cannot mend it. Plain proof does not, and may meet
    /// an error among them.
    pub backjumps: bool,
}

impl Interpreter {
    pub fn new(relations: Relations) -> Interpreter {
        let limits = ProofLimits::default();
        Interpreter { relations, limits, definitions: Vec::new(), calls_left: 0, backjumps: false }
    }

    /// Adds the language's next predicate.
    pub fn add(&mut self, predicate: &Predicate) {
        self.relations.add(predicate);
        let is_tabled =
            self.relations.background.machine.program().is_tabled(predicate.template.predicate);
        self.definitions.push(Definition { is_tabled, ..Definition::default() });
    }

    /// Counts some work, and fails if the search must end.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Searched {
        self.relations.background.cutoff.map_or_else(|| self.relations.meter.spend(work), Err)
    }

    /// Gives a head or an invented predicate these rules, in place of any others.
    pub fn define(&mut self, predicate: PredicateId, rules: Rc<[Rule]>) {
        self.definitions[predicate].rules = Some(rules);
        self.forget_calls(predicate);
    }

    pub fn forget_calls(&mut self, predicate: PredicateId) {
        self.definitions[predicate].calls.clear();
        self.relations.values_mut(predicate).clear();
    }

    /// The calls that have been made of a predicate since they were last forgotten.
    pub fn calls(&self, predicate: PredicateId) -> impl Iterator<Item = &Args> {
        self.definitions[predicate].calls.keys()
    }

    /// Whether a body holds for some arguments of its head, unless that cannot be told.
    #[inline]
    pub fn holds(&mut self, goals: &[Goal], head: &Args) -> Option<bool> {
        match self.each_proof(goals, head, self.limits.calls, &mut |_, _| true) {
            Outcome::Unknown => None,
            outcome => Some(outcome == Outcome::Stopped),
        }
    }

    /// Gives `take` each proof of a body until it takes one, within so many calls.
    #[inline]
    pub fn each_proof(
        &mut self,
        goals: &[Goal],
        head: &Args,
        calls: u64,
        take: &mut impl FnMut(&mut Interpreter, &mut Bindings) -> bool,
    ) -> Outcome {
        self.calls_left = calls;
        let outcome = self.solve(goals, &mut bindings(head), take);
        self.relations.meter.work += 2 + calls - self.calls_left;
        outcome
    }

    /// Whether a goal holds, from within a proof.
    pub fn test(&mut self, goal: Goal, bindings: &mut Bindings) -> bool {
        self.solve(&[goal], bindings, &mut |_, _| true) == Outcome::Stopped
    }

    fn solve(
        &mut self,
        goals: &[Goal],
        bindings: &mut Bindings,
        take: &mut impl FnMut(&mut Interpreter, &mut Bindings) -> bool,
    ) -> Outcome {
        let Some((&goal, rest)) = goals.split_first() else {
            return if take(self, bindings) {
                Outcome::Stopped
            } else {
                Outcome::Failed(VarSet::MAX)
            };
        };
        if self.calls_left == 0 {
            return Outcome::Unknown;
        }
        self.calls_left -= 1;
        let (predicate, arity) = (goal.predicate(), goal.arity());
        let (mut args, mut bound, mut old, mut new) = ([UNBOUND; MOST_ARGS], 0, 0, 0);
        for (place, arg) in args.iter_mut().enumerate().take(arity) {
            let var = goal.var(place);
            *arg = bindings[var];
            if *arg == UNBOUND {
                new |= 1 << var;
            } else {
                (bound, old) = (bound | 1 << place, old | 1 << var);
            }
        }
        let rows = match self.definitions[predicate].rules {
            None => self.relations.call(predicate, &args, bound),
            Some(_) => self.call_rules(predicate, &args, arity),
        };
        let Some(Rows { start, count }) = rows else { return Outcome::Unknown };
        let (mut causes, unbound): (VarSet, _) = (old, first(arity) & !bound);
        for row in 0..count as usize {
            let values = &self.relations.values(predicate)[start as usize + row * arity..];
            // A variable that the goal holds twice is bound by its first place.
            let matches = ones(unbound.into()).all(|place| {
                let value = &mut bindings[goal.var(place)];
                let before = std::mem::replace(value, values[place]);
                before == UNBOUND || before == values[place]
            });
            let outcome =
                if matches { self.solve(rest, bindings, take) } else { Outcome::Failed(new) };
            ones(new.into()).for_each(|var| bindings[var] = UNBOUND);
            match outcome {
                Outcome::Failed(vars) if new != 0 && (vars & new != 0 || !self.backjumps) => {
                    causes |= vars
                }
                outcome => return outcome,
            }
        }
        Outcome::Failed(causes & !new)
    }

    fn call_rules(&mut self, predicate: PredicateId, args: &Args, arity: usize) -> Option<Rows> {
        let definition = &mut self.definitions[predicate];
        if definition.open > 0 {
            return self.answers(predicate, args, arity);
        }
        loop {
            let definition = &mut self.definitions[predicate];
            definition.round += u32::from(definition.is_tabled);
            (definition.has_cycle, definition.has_grown) = (false, false);
            let answers = self.answers(predicate, args, arity)?;
            let definition = &self.definitions[predicate];
            let is_proved = answers.count > 0 && !args[..arity].contains(&UNBOUND);
            if is_proved || !(definition.has_cycle && definition.has_grown) {
                return Some(answers);
            }
        }
    }

    /// All the answers of a predicate's rules, or the first if nothing is unbound.
    fn answers(&mut self, predicate: PredicateId, args: &Args, arity: usize) -> Option<Rows> {
        let is_large =
            |&arg: &ValueId| arg != UNBOUND && self.relations.size(arg) > self.limits.term_size;
        let definition = &mut self.definitions[predicate];
        if definition.open > 0
            && (definition.open > self.limits.depth || args[..arity].iter().any(is_large))
        {
            return None;
        }
        let entry = definition.calls.entry(*args);
        let (at, round) = (entry.index(), definition.round + 1);
        let call = entry.or_default();
        if call.round == round {
            definition.has_cycle |= call.is_open;
            return (!call.is_open || definition.is_tabled).then_some(call.answers);
        }
        let known = call.answers;
        (call.round, call.is_open) = (round, true);
        definition.open += 1;
        let rules = definition.rules.clone()?;
        let (is_test, mut found) =
            (!args[..arity].contains(&UNBOUND), SmallVec::<[Args; 2]>::new());
        let mut take = |_: &mut Interpreter, bindings: &mut Bindings| {
            let mut answer = [UNBOUND; MOST_ARGS];
            answer[..arity].copy_from_slice(&bindings[..arity]);
            found.push(answer);
            is_test
        };
        let mut outcomes =
            rules.iter().map(|rule| self.solve(&rule.goals, &mut bindings(args), &mut take));
        let last = outcomes.find(|outcome| !matches!(outcome, Outcome::Failed(_)));
        let definition = &mut self.definitions[predicate];
        definition.open -= 1;
        self.relations.meter.work += 8;
        let call = &mut definition.calls[at];
        call.is_open = false;
        if last == Some(Outcome::Unknown) || found.iter().any(|it| it[..arity].contains(&UNBOUND)) {
            call.round = 0;
            return None;
        }
        found.sort_unstable();
        found.dedup();
        if found.len() > known.count as usize {
            let values = self.relations.values_mut(predicate);
            call.answers = Rows { start: values.len() as u32, count: found.len() as u32 };
            found.iter().for_each(|answer| values.extend_from_slice(&answer[..arity]));
            definition.has_grown = true;
        }
        Some(call.answers)
    }
}

#[inline]
fn bindings(head: &Args) -> Bindings {
    let mut bindings = [UNBOUND; MOST_VARS];
    bindings[..MOST_ARGS].copy_from_slice(head);
    bindings
}
