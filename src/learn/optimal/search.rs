//! What all the searches of one run share: the language, the examples and the best program so far.

use std::rc::Rc;

use itertools::Itertools;

use super::background::Background;
use super::bias;
use super::body::{Body, Goal, MOST_ARGS, PredicateId, Rule, VarSet};
use super::cost::{Cost, Objective};
use super::interpreter::{Interpreter, ProofLimits};
use super::language::{Head, Language, Predicate};
use super::limits::{Meter, Searched};
use super::relations::{Args, Relations, UNBOUND};
use crate::cover::{BitSet, Bits, Clause};
use crate::learn::{Event, Watcher};
use crate::task::Task;
use crate::term::{Stored, Term, Value, View};

/// The most calls in the proof of one example.
const MOST_CALLS: u64 = 200_000;
/// Recursion may go this deep, and as much deeper as the data is large.
const LEAST_DEPTH: usize = 50;
/// It never goes deeper than this, since each level takes some of the Rust stack.
const MOST_DEPTH: usize = 5000;

/// The examples that have one head.
pub struct HeadExamples {
    pub members: BitSet,
    /// The arguments of each, by its number in a cover.
    pub args: Vec<Args>,
}

/// A program, and how it does.
#[derive(Default)]
pub struct Best {
    pub clauses: Vec<Clause>,
    pub cost: Cost,
    pub errors: usize,
}

pub struct Search<'a, 'w> {
    pub language: Language,
    pub interpreter: Interpreter,
    pub objective: Objective,
    /// For each head of the language.
    pub examples: Vec<Rc<HeadExamples>>,
    pub best: Best,
    /// The rules for the invented predicates that are being tried, which each program then has too.
    pub invented: Vec<Rule>,
    /// For each predicate, whether it is a rule that fails when its arguments are unbound.
    pub is_guarded: Vec<bool>,
    /// The bodies and the recursive programs that were tested.
    pub tested: usize,
    /// Whether the setting `constants` left some out.
    pub lacks_constants: bool,
    /// The positives, then the negatives, but for those that the background proves by itself.
    atoms: Vec<&'a Stored>,
    watcher: &'a mut Watcher<'w>,
}

impl<'a, 'w> Search<'a, 'w> {
    pub fn new(task: &'a Task, watcher: &'a mut Watcher<'w>) -> Result<Search<'a, 'w>, String> {
        if let Some(example) = task.examples.iter().find(|it| !it.term().is_ground()) {
            return Err(format!(
                "the learner optimal needs examples with no variables, unlike {}; --learner rules takes such examples",
                task.brief(example.term())
            ));
        }
        let mut background = Background::new(task);
        let (language, lacks_constants) = bias::language(task, &mut background)?;
        let mut open = |examples: &'a [Stored]| {
            let has_clauses = |it: &Stored| {
                it.term().functor().is_some_and(|it| task.background.program().clause_count(it) > 0)
            };
            let mut is_given =
                |it: &&Stored| has_clauses(it) && background.proved(&[], [*it]) == Some(vec![true]);
            examples.iter().filter(|it| !is_given(it)).collect_vec()
        };
        let (positives, negatives) =
            (open(&task.examples.positives), open(&task.examples.negatives));
        let is_noisy = task.settings.optimal.noisy;
        let objective =
            Objective { positives: positives.len(), negatives: negatives.len(), is_noisy };
        let mut search = Search {
            language,
            interpreter: Interpreter::new(Relations::new(background, Meter::new(task))),
            objective,
            examples: Vec::new(),
            best: Best {
                clauses: Vec::new(),
                cost: objective.cost(0, &objective.none()),
                errors: positives.len(),
            },
            invented: Vec::new(),
            is_guarded: Vec::new(),
            tested: 0,
            lacks_constants,
            atoms: [positives, negatives].concat(),
            watcher,
        };
        std::mem::take(&mut search.language.predicates)
            .into_iter()
            .for_each(|it| _ = search.add(it));
        search.set_up();
        Ok(search)
    }

    /// Adds a predicate to the language.
    pub fn add(&mut self, predicate: Predicate) -> PredicateId {
        self.interpreter.add(&predicate);
        self.is_guarded.push(false);
        self.language.predicates.push(predicate);
        self.language.predicates.len() - 1
    }

    fn set_up(&mut self) {
        let (language, relations) = (&mut self.language, &mut self.interpreter.relations);
        let may_replace = language.restrictions.are_local() && !language.restrictions.have_bans();
        let mut facts = 0;
        for (head, callable) in &mut language.heads {
            let mut kept: Vec<PredicateId> = Vec::new();
            for &id in &*callable {
                let Predicate { template, constants, .. } = &language.predicates[id];
                self.is_guarded[id] = !language.is_directed
                    && relations.facts(id).is_none()
                    && relations.background.fails_unbound(*template, constants);
                facts += relations.facts(id).unwrap_or(0);
                if !(may_replace && kept.iter().any(|&it| relations.are_alike(it, id))) {
                    kept.push(id);
                }
            }
            *callable = kept;
            let examples = head_examples(
                &language.predicates[head.predicate],
                &self.atoms,
                &self.objective,
                relations,
            );
            self.examples.push(examples.into());
        }
        let extent = |term: Term<'_>| match term.view() {
            View::Int(number) => number.unsigned_abs().min(MOST_DEPTH as u64) as usize,
            _ => 0,
        };
        let examples = self.atoms.iter().map(|it| it.term());
        let size = examples.clone().map(|it| it.subterms().count()).max().unwrap_or(0);
        let number = examples.flat_map(Term::subterms).map(extent).max().unwrap_or(0);
        self.interpreter.limits = ProofLimits {
            calls: MOST_CALLS,
            depth: MOST_DEPTH.min(LEAST_DEPTH + size + number + facts),
            term_size: LEAST_DEPTH + 2 * size,
        };
    }

    pub fn meter(&mut self) -> &mut Meter {
        &mut self.interpreter.relations.meter
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Searched {
        self.interpreter.spend(work)
    }

    /// What the target's rules must cost less than, for their program to be the best.
    #[inline]
    pub fn bound(&self) -> Cost {
        self.best.cost.saturating_sub(self.invented.iter().map(Rule::size).sum())
    }

    /// A body in the order to prove it, given the variables that are bound.
    pub fn ordered(&mut self, head: &Head, goals: &[Goal], bound: VarSet) -> Body {
        let relations = &mut self.interpreter.relations;
        self.language
            .ordered(head, goals, bound, |predicate, bound| relations.fan_out(predicate, bound))
    }

    pub fn rule(&mut self, head: &Head, goals: &[Goal]) -> Rule {
        Rule { head: head.predicate, goals: self.ordered(head, goals, head.inputs) }
    }

    /// Takes some rules for the target as the best program, if they are.
    ///
    /// The interpreter remembers answers, so a program may end there that does not in Prolog. One
    /// with recursion or invention is therefore run on the machine first.
    pub fn offer(&mut self, rules: &[Rule], cover: &Bits) {
        let cost = self.objective.cost(rules.iter().map(Rule::size).sum(), cover);
        if cost >= self.bound() {
            return;
        }
        let all = rules.iter().chain(&self.invented);
        let clauses = all.map(|rule| self.language.clause(rule)).collect_vec();
        let (missed, wrong) = self.objective.errors(cover);
        if !self.invented.is_empty() || rules.iter().any(Rule::is_recursive) {
            let proved =
                self.interpreter.relations.background.proved(&clauses, self.atoms.iter().copied());
            let is_as_good = |proved: Vec<bool>| {
                let (positives, negatives) = proved.split_at(self.objective.positives);
                positives.iter().filter(|&&it| !it).count() <= missed
                    && negatives.iter().filter(|&&it| it).count() <= wrong
            };
            if !proved.is_some_and(is_as_good) {
                return;
            }
        }
        (self.watcher)(Event::Progress { left: missed, rules: clauses.len() });
        self.best =
            Best { clauses, cost: cost + self.best.cost - self.bound(), errors: missed + wrong };
    }
}

fn head_examples(
    head: &Predicate,
    atoms: &[&Stored],
    objective: &Objective,
    relations: &mut Relations,
) -> HeadExamples {
    let mut members = objective.none();
    let mut args = vec![[UNBOUND; MOST_ARGS]; members.capacity()];
    for (at, atom) in (0..objective.positives).chain(objective.first_negative()..).zip(atoms) {
        let Some(places) = head.template.match_places(atom.term()) else { continue };
        let places = places.into_iter().filter_map(Value::of).zip(&head.constants).collect_vec();
        if places.iter().all(|(value, constant)| constant.is_none_or(|it| it == *value)) {
            members.insert(at);
            let values = places.iter().filter(|it| it.1.is_none());
            args[at].iter_mut().zip(values).for_each(|(arg, it)| *arg = relations.number(it.0));
        }
    }
    HeadExamples { members, args }
}
