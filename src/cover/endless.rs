//! Ways to make a background goal end without changing what it means.
//!
//! Left recursion, a symmetric rule and a walk round a cyclic graph all end once they are tabled.
//! Tabling drops repeated answers, so a recursion gets it only if a call is seen to repeat itself,
//! or if it is a learnt one whose rules overlap.

use std::ops::ControlFlow;

use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};

use super::ProofPolicy;
use super::plain::SLOW_BUDGETS;
use crate::engine::{Definition, Limits, Machine, Program, Stop, clause_parts};
use crate::term::{Atom, Cell, Functor, Stored, Term};

/// The inferences after which a call is examined for loops, so that it need not spend its budget.
const SUSPECT: u64 = 100_000;
/// The inferences in which a call that needs tables is seen to repeat itself.
const GLANCE: u64 = 5_000;

impl ProofPolicy {
    /// Whether a goal can be run twice, and reaches a recursion that could be tabled.
    pub(super) fn may_loop(&self, program: &Program, goal: Term<'_>) -> bool {
        let reach = program.reach(goal);
        !(self.impure || reach.effects || reach.unknown_calls)
            && cycles(program, goal).iter().any(|cycle| self.may_table(program, cycle))
    }

    /// Solves a goal that [may loop](ProofPolicy::may_loop), but gives up early if it needs tables.
    pub(super) fn solve_unless_looping(
        &self,
        machine: &mut Machine,
        goal: Cell,
        limits: Limits,
        mut answer: impl FnMut(&mut Machine) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        let mut given = 0;
        if limits.inferences > Some(SUSPECT) {
            let ended = machine.solve(goal, Limits { inferences: Some(SUSPECT), ..limits }, |it| {
                given += 1;
                answer(it)
            });
            if !matches!(ended, Err(Stop::Exhausted)) || self.needs_tables(machine, goal) {
                return ended;
            }
        }
        let mut repeats = 0..given;
        machine.solve(goal, limits, |it| match repeats.next() {
            Some(_) => ControlFlow::Continue(()),
            None => answer(it),
        })
    }

    /// Whether tables make a goal end soon. A generator repeats itself too, but gains nothing by them.
    #[cold]
    fn needs_tables(&self, machine: &Machine, goal: Cell) -> bool {
        let (program, goal) = (machine.program(), Stored::new(machine.term(goal)));
        cycles(program, goal.term()).iter().filter(|it| self.may_table(program, it)).any(|cycle| {
            let (ends, trial) = self.trial(machine, &goal, cycle, GLANCE);
            self.is_needed(cycle, ends, &trial)
                && (ends || self.trial(machine, &goal, cycle, 2 * SUSPECT).0)
        })
    }

    /// Whether a trial shows that the tables of some predicates are needed.
    fn is_needed(&self, cycle: &[Functor], ends: bool, trial: &Machine) -> bool {
        trial.looping_predicates().iter().any(|it| cycle.contains(it))
            || ends && cycle.iter().all(|it| self.targets.contains(it))
    }

    /// Tables more predicates, if that makes `goal` end, and gives them.
    pub fn table_for(&mut self, background: &Machine, goal: &Stored) -> Vec<Functor> {
        let program = background.program();
        let (mut left, mut chosen) = (cycles(program, goal.term()), Vec::new());
        left.retain(|cycle| self.may_table(program, cycle));
        loop {
            let mut looping = None;
            for (at, cycle) in left.iter().enumerate() {
                let tabled = [&chosen[..], cycle].concat();
                let (ends, machine) = self.trial(background, goal, &tabled, self.budget);
                match self.is_needed(cycle, ends, &machine) {
                    true if ends => {
                        self.tabled.extend(&tabled);
                        return tabled;
                    }
                    true => looping = looping.or(Some(at)),
                    false => {}
                }
            }
            let Some(at) = looping else { return Vec::new() };
            chosen.extend(left.remove(at));
        }
    }

    /// Gives calls a larger budget, if that is all that `goal` lacks, and says whether it did.
    pub fn wait_for(&mut self, background: &Machine, goal: &Stored) -> bool {
        let budget = self.budget.saturating_mul(SLOW_BUDGETS);
        let helps = !self.patient && self.trial(background, goal, &[], budget).0;
        self.patient |= helps;
        helps
    }

    /// Whether a goal gives all its answers within a budget with more tables, and the machine after.
    fn trial(
        &self,
        background: &Machine,
        goal: &Stored,
        tabled: &[Functor],
        budget: u64,
    ) -> (bool, Machine) {
        let mut machine = background.fork();
        self.tabled.iter().chain(tabled).for_each(|&it| machine.program_mut().declare_tabled(it));
        let goal = machine.heap_mut().put(goal);
        let limits = Limits { inferences: Some(budget), depth: None };
        (machine.solve(goal, limits, |_| ControlFlow::Continue(())).is_ok(), machine)
    }

    /// Whether predicates that call each other have the same answers whenever they are asked.
    fn may_table(&self, program: &Program, cycle: &[Functor]) -> bool {
        let reach = program.reach_of(cycle[0]);
        let varies =
            |it: &Functor| self.open.contains(it) || self.impure && program.is_dynamic(*it);
        !(reach.effects || reach.unknown_calls || reach.predicates.iter().any(varies))
            && cycle.iter().all(|&predicate| {
                !program.is_tabled(predicate)
                    && !self.tabled.contains(&predicate)
                    && bodies(program, predicate).all(|body| is_monotonic(body, cycle))
            })
    }
}

fn bodies(program: &Program, predicate: Functor) -> impl Iterator<Item = Term<'_>> {
    let clauses = match program.definition(predicate) {
        Definition::Clauses(clauses) => Some(clauses.terms()),
        _ => None,
    };
    clauses.into_iter().flatten().map(|clause| clause_parts(clause).1)
}

/// The sets of predicates that `goal` can reach and that call each other.
fn cycles(program: &Program, goal: Term<'_>) -> Vec<Vec<Functor>> {
    let reached = program.reach(goal).predicates;
    let mut calls = IndexSet::new();
    for (from, &predicate) in reached.iter().enumerate() {
        let named = bodies(program, predicate).flat_map(Term::subterms).filter_map(Term::functor);
        let called = named.filter_map(|functor| reached.get_index_of(&functor));
        calls.extend(called.map(|to| (NodeIndex::new(from), NodeIndex::new(to))));
    }
    let mut sets =
        petgraph::algo::kosaraju_scc(&DiGraph::<(), ()>::from_edges(calls.iter().copied()));
    sets.retain(|set| set.len() > 1 || calls.contains(&(set[0], set[0])));
    sets.iter().map(|set| set.iter().map(|node| reached[node.index()]).collect()).collect()
}

/// Whether no cut, negation or condition in a body depends on a recursive call's answers so far.
fn is_monotonic(body: Term<'_>, cycle: &[Functor]) -> bool {
    let is_recursive = |goal: Term<'_>| goal.functor().is_some_and(|it| cycle.contains(&it));
    let (mut goals, mut has_recursed) = (vec![body], false);
    while let Some(goal) = goals.pop() {
        if let Some([first, second]) = goal.matching(Atom::COMMA).or(goal.matching(Atom::SEMICOLON))
        {
            goals.extend([second, first]);
        } else if let Some([condition, then]) = goal.matching(Atom::ARROW)
            && !condition.subterms().any(is_recursive)
        {
            goals.push(then);
        } else if is_recursive(goal) {
            has_recursed = true;
        } else if goal.subterms().any(is_recursive)
            || has_recursed && goal.as_atom() == Some(Atom::CUT)
        {
            return false;
        }
    }
    true
}
