//! Rules that only rearrange tables, such as `edge(A, B) :- arc(A, B) ; arc(B, A).`
//!
//! Such a *view* has the same answers whichever of its arguments are bound, so it can be run once,
//! with none bound, and read as a table. Only the order and the repeats of its answers are lost.

use std::ops::ControlFlow;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::{CallAssumption, CallLevel, Prover, Template};
use crate::engine::{Definition, Program, Table};
use crate::term::{Atom, Cell, Functor, Term, Value, Var};

/// Views are small, and the bound ends the walk through a recursive rule.
const MOST_GOALS: usize = 200;
/// A view is kept only if it has at most this many answers for each fact that it reads.
const MOST_GROWTH: usize = 4;
/// The inferences that finding one answer may take.
const INFERENCES_AN_ANSWER: u64 = 8;

/// The facts that a table has or a view reads. `None` for any other predicate.
pub(super) fn extent(program: &Program, predicate: Functor) -> Option<usize> {
    let mut walk = ViewChecker { program, goals_left: MOST_GOALS, facts: 0 };
    walk.is_relation(predicate).then_some(walk.facts)
}

/// A view's distinct answers, unless there are too many or one is in doubt.
pub(super) fn materialise(
    prover: &mut Prover,
    predicate: Functor,
    level: CallLevel,
) -> Option<Table> {
    let most = extent(prover.machine.program(), predicate)? * MOST_GROWTH;
    let template = Template::flat(predicate);
    let mut rows = IndexSet::<SmallVec<[Value; 6]>, RandomState>::default();
    let mut sure = true;
    let ended = prover.scope(|prover| {
        let (head, goal) = query(prover, predicate);
        let call = prover.call(template, goal, level, CallAssumption::Nothing);
        let mut answers = 0;
        call.within(most as u64 * INFERENCES_AN_ANSWER).solve(
            &mut prover.machine,
            &prover.policy,
            |machine| {
                let row: Option<_> = machine.term(head).args().map(Value::of).collect();
                answers += 1;
                sure = row.is_some() && answers <= most;
                rows.extend(row);
                if sure { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        )
    });
    (sure && ended.is_ok()).then(|| Table::of(predicate.arity as usize, &rows))
}

/// A view's head, and a goal that gives its answers.
///
/// A join is written for the arguments that its callers bind. With none bound it starts better
/// from the table that links the others, and goes on to the one with most variables bound.
fn query(prover: &mut Prover, predicate: Functor) -> (Cell, Cell) {
    let general = prover.machine.heap_mut().skeleton(predicate);
    let ([clause], None) = (&prover.machine.program().clauses(predicate)[..], prover.policy.depth)
    else {
        return (general, general);
    };
    let clause = prover.machine.heap_mut().put(clause);
    let machine = &prover.machine;
    let is_relation =
        |goal: &Term<'_>| goal.functor().and_then(|its| extent(machine.program(), its)).is_some();
    let join =
        machine.term(clause).matching(Atom::NECK).map(|[head, body]| (head, body.conjuncts()));
    let Some((head, mut goals)) =
        join.filter(|(_, goals)| goals.len() <= MOST_GOALS && goals.iter().all(is_relation))
    else {
        return (general, general);
    };
    let uses: Vec<Var> = goals.iter().flat_map(|goal| goal.variables()).collect();
    let (head, mut bound, mut order) = (head.cell(), HashSet::default(), Vec::new());
    let is_link = |var: &&Var| uses.iter().filter(|other| other == var).count() > 1;
    while let Some(next) = (0..goals.len()).rev().max_by_key(|&at| {
        let vars = goals[at].variables();
        (
            vars.iter().filter(|&var| bound.contains(var)).count(),
            vars.iter().filter(is_link).count(),
        )
    }) {
        bound.extend(goals[next].variables());
        order.push(goals.remove(next).cell());
    }
    (head, prover.machine.heap_mut().conjunction(&order))
}

struct ViewChecker<'a> {
    program: &'a Program,
    goals_left: usize,
    facts: usize,
}

impl ViewChecker<'_> {
    fn is_relation(&mut self, predicate: Functor) -> bool {
        let program = self.program;
        if let Definition::Table(table) = program.definition(predicate) {
            self.facts += table.len();
            return true;
        }
        matches!(program.definition(predicate), Definition::Clauses(_))
            && !program.is_tabled(predicate)
            && program.clause_count(predicate) <= self.goals_left
            && program.clauses(predicate).iter().all(|clause| self.clause(clause.term()))
    }

    fn clause(&mut self, clause: Term<'_>) -> bool {
        let Some([head, body]) = clause.matching(Atom::NECK) else {
            return clause.is_ground();
        };
        let mut unbound = head.variables().into_iter().collect();
        body.subterms().all(|term| term.as_atom() != Some(Atom::CUT))
            && self.body(body, &mut unbound)
            && unbound.is_empty()
    }

    /// Whether each of the head's variables is bound by a relation before any other goal sees it.
    fn body(&mut self, body: Term<'_>, unbound: &mut HashSet<Var>) -> bool {
        body.conjuncts().into_iter().all(|goal| {
            let vars = goal.variables();
            if !vars.iter().any(|var| unbound.contains(var)) {
                return true;
            }
            let Some(left) = self.goals_left.checked_sub(1) else {
                return false;
            };
            self.goals_left = left;
            if let Some([either, or]) = goal.matching(Atom::SEMICOLON) {
                let mut also = unbound.clone();
                let both = self.body(either, unbound) && self.body(or, &mut also);
                unbound.extend(also);
                return both;
            }
            unbound.retain(|var| !vars.contains(var));
            goal.functor().is_some_and(|predicate| self.is_relation(predicate))
        })
    }
}
