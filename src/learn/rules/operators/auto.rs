//! Refinement from the modes alone. Constants come from the predicates named as their types.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::branch_and_bound::{BranchAndBound, ClauseOrigin};
use super::subsume::SeedBound;
use crate::atom;
use crate::cover::{Arg, Clause, Literal, ProofResult, Prover};
use crate::learn::refine::{
    Assignment, Enumerator, MOST_LITERALS, Policy, members_of, too_many, undefined_type,
};
use crate::learn::rules::bottom::BottomClause;
use crate::learn::{LiteralId, LiteralInterner, PooledLiteral, RuleProblem, Seed, with};
use crate::task::language::TypedVar;
use crate::task::{Mode, Place, PlaceRole, PlaceType};
use crate::term::{Atom, Functor, Heap, Value};

/// The variables of a clause.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct ClauseVariables {
    /// Each typed one, and whether a literal binds it.
    typed: SmallVec<[(TypedVar, bool); 8]>,
    /// The number of the next.
    next: u32,
}

/// A mode, and the constants for each of its places.
struct ModeConstants<'p> {
    mode: &'p Mode,
    constants: Vec<Vec<Value>>,
    is_lazy: bool,
}

/// The literals that the modes allow for one target.
pub struct ModeOperator<'p> {
    pub heads: Vec<LiteralId>,
    bodies: Vec<ModeConstants<'p>>,
    /// What can follow any clause that has these variables.
    known: HashMap<ClauseVariables, Rc<[LiteralId]>>,
}

impl<'p> ModeConstants<'p> {
    /// A type with no predicate has the constants that the bottom clause has, if there is one.
    fn new(
        problem: &RuleProblem<'_>,
        prover: &mut Prover,
        mode: &'p Mode,
        bottom: Option<&BottomClause>,
    ) -> ProofResult<ModeConstants<'p>> {
        let is_lazy = problem.bias.traits.lazy.contains(&mode.predicate());
        let mut constants = vec![Vec::new(); mode.places.len()];
        for (place, kind) in mode.marked(PlaceRole::Constant) {
            let seen = |bottom: &BottomClause| {
                let literals =
                    bottom.clause.literals.iter().filter(|seen| seen.template == mode.template);
                literals.filter_map(|seen| seen.args[place].constant()).unique().collect()
            };
            let values = if is_lazy { Some(vec![Value::NIL]) } else { members_of(prover, kind)? };
            let need = "its constants come from there when there is no bottom clause";
            constants[place] =
                values.or(bottom.map(seen)).ok_or_else(|| undefined_type(kind, need))?;
        }
        Ok(ModeConstants { mode, constants, is_lazy })
    }

    /// Adds to `all` each literal that can follow a clause's variables or, with none, be its head.
    fn add_literals(
        &self,
        after: Option<&ClauseVariables>,
        pool: &LiteralInterner,
        all: &mut Vec<LiteralId>,
    ) -> ProofResult<()> {
        let (is_head, none) = (after.is_none(), ClauseVariables::default());
        let (variables, mut places) = (after.unwrap_or(&none), self.mode.places.clone());
        if is_head {
            self.mode.marked(PlaceRole::Input).for_each(|(at, _)| places[at] = Place::Free);
        }
        let usable = |role| {
            let typed = variables.typed.iter();
            typed
                .filter(move |&&(_, is_bound)| is_bound || role == PlaceRole::Output)
                .map(|it| it.0)
        };
        let mut ways = Enumerator::new(Policy::ALEPH, &places, 0..places.len(), usable);
        (ways.next, ways.constants) = (variables.next, &self.constants);
        let ids = ways.map(|way| pool.add(self.pooled(way, variables.next, is_head)));
        all.extend(ids.take(MOST_LITERALS + 1 - all.len()));
        if all.len() > MOST_LITERALS { Err(too_many(self.mode.predicate())) } else { Ok(()) }
    }

    /// The literal for one way. Its new variables are numbered from `next`, from left to right.
    fn pooled(&self, way: &[Assignment], next: u32, is_head: bool) -> PooledLiteral {
        let mut args: SmallVec<[Arg; 4]> = smallvec::smallvec![Arg::Var(0); way.len()];
        way.iter().for_each(|it| args[it.place] = it.arg().expect("every constant is listed"));
        let mut fresh = next..;
        let mut number = |var| if var < next { var } else { fresh.next().expect("numbers last") };
        let literal = Literal { template: self.mode.template, args };
        let mut pooled = PooledLiteral::bare(literal.map_vars(|var| Arg::Var(number(var))));
        for (place, arg) in self.mode.places.iter().zip(&pooled.literal.args) {
            if let (&Place::Marked(role, PlaceType::Named(kind)), &Arg::Var(number)) = (place, arg)
            {
                // To the rest of the clause, the head gives its inputs and takes its outputs.
                let is_taken = (role == PlaceRole::Input) != is_head;
                let vars =
                    if is_taken { &mut pooled.roles.inputs } else { &mut pooled.roles.outputs };
                vars.push(number);
                pooled.kinds.push((number, kind));
            }
        }
        PooledLiteral { awaits: self.is_lazy, ..pooled }
    }
}

impl<'p> ModeOperator<'p> {
    pub fn new(
        problem: &'p RuleProblem<'p>,
        prover: &mut Prover,
        pool: &LiteralInterner,
        target: Functor,
        bottom: Option<&BottomClause>,
    ) -> ProofResult<ModeOperator<'p>> {
        let of_target = |mode: &&Mode| mode.predicate() == target;
        let mut modes = problem.bias.head_modes.iter().filter(of_target).collect_vec();
        if modes.is_empty() {
            modes.extend(problem.heads.iter().copied().filter(of_target));
        }
        let (mut heads, mut compile) =
            (Vec::new(), |mode| ModeConstants::new(problem, prover, mode, bottom));
        for mode in modes {
            compile(mode)?.add_literals(None, pool, &mut heads)?;
        }
        let bodies = problem.bodies.get(&target).into_iter().flatten().copied().map(compile);
        let (heads, known) = (heads.into_iter().unique().collect(), HashMap::default());
        Ok(ModeOperator { heads, bodies: bodies.collect::<Result<_, _>>()?, known })
    }

    /// The literals that can follow a clause, less those that it has or has the negation of.
    pub fn additions(
        &mut self,
        pool: &LiteralInterner,
        clause: &[LiteralId],
    ) -> ProofResult<Vec<LiteralId>> {
        let literals = pool.literals(clause);
        let typed = clause.iter().flat_map(|&id| &pool[id].kinds).unique();
        let next =
            literals.iter().flat_map(|literal| literal.vars()).max().map_or(0, |var| var + 1);
        let typed = typed.map(|&(number, kind)| {
            (TypedVar { number, kind: Some(kind) }, pool.binds(clause, number))
        });
        let variables = ClauseVariables { typed: typed.collect(), next };
        if !self.known.contains_key(&variables) {
            let mut all = Vec::new();
            self.bodies
                .iter()
                .try_for_each(|it| it.add_literals(Some(&variables), pool, &mut all))?;
            self.known.insert(variables.clone(), all.into());
        }
        let is_new = |id: &LiteralId| {
            let new = &pool[*id].literal;
            !literals.iter().any(|old| *old == new || negates(old, new) || negates(new, old))
        };
        Ok(self.known[&variables].iter().copied().filter(is_new).collect())
    }
}

fn negates(negation: &Literal, literal: &Literal) -> bool {
    let Functor { name, arity } = negation.template.predicate;
    arity == 1
        && (name == atom!("not") || name == Atom::NEGATION)
        && negation.args == literal.args
        && {
            let mut heap = Heap::default();
            let goals = Clause::put_goals(&mut heap, [negation, literal]);
            heap.term(goals[0]).args().next() == Some(heap.term(goals[1]))
        }
}

pub fn run(
    search: BranchAndBound<'_, '_>,
    bound: &SeedBound<'_>,
    seed: Seed<'_>,
    bottom: Option<&BottomClause>,
) -> ProofResult<()> {
    let (evaluator, pool) = (&mut search.tester.evaluator, search.tester.pool);
    let target = seed.atom.term().functor().expect("an example is callable");
    let lookahead = evaluator.settings.lookahead;
    let mut modes =
        ModeOperator::new(evaluator.problem, evaluator.coverer.prover(), pool, target, bottom)?;
    search.run(|search, node| {
        let clause = node.map(|node| search.nodes[node].clause.clone()).unwrap_or_default();
        node.map_or(Ok(()), |node| search.resume(node))?;
        let origin = ClauseOrigin { parent: node, ..ClauseOrigin::default() };
        extend(search, &mut modes, bound, &clause, origin, lookahead)
    })
}

/// Offers each clause that has from one to `more` literals after these.
fn extend(
    search: &mut BranchAndBound<'_, '_>,
    modes: &mut ModeOperator<'_>,
    bound: &SeedBound<'_>,
    clause: &[LiteralId],
    origin: ClauseOrigin,
    more: usize,
) -> ProofResult<()> {
    let (pool, longest) = (search.tester.pool, search.tester.evaluator.settings.rules.clauselength);
    let additions =
        if clause.is_empty() { modes.heads.clone() } else { modes.additions(pool, clause)? };
    for next in additions {
        let longer = with(clause, next);
        if search.tester.is_done() {
            break;
        } else if pool.length(&longer) > longest || !bound.admits(search.tester, &longer)? {
            continue;
        }
        for version in search.tester.versions(clause, next)? {
            let longer = with(clause, version);
            search.offer(&longer, origin)?;
            let has_room = pool.length(&longer) < longest && longer.len() < Clause::MOST_LITERALS;
            if more > 1 && has_room && !search.tester.is_over()? {
                extend(search, modes, bound, &longer, origin, more - 1)?;
            }
        }
    }
    Ok(())
}
