//! Progol's refinement operator (Muggleton 1995).
//!
//! A clause takes the literals of the bottom clause in order. With `splitvars`, a variable of the
//! head or an output may be a new copy of the bottom clause's, and an input may be any bound copy.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::branch_and_bound::{BranchAndBound, ClauseOrigin};
use crate::cover::{Arg, Literal, ProofResult};
use crate::learn::rules::bottom::{BottomClause, HEAD};
use crate::learn::{InOutVars, LiteralId, LiteralInterner, PooledLiteral, RuleProblem, with};
use crate::task::{Mode, PlaceRole};
use crate::term::Stored;

/// The most versions of one literal. Their number is exponential in its repeated variables.
const MOST_VERSIONS: usize = 1000;

type Args = SmallVec<[Arg; 4]>;

struct ProgolOperator<'b> {
    bottom: &'b BottomClause,
    splits: bool,
    /// For each literal, the role of each of its places that is an input or an output.
    roles: Vec<Vec<Option<PlaceRole>>>,
    /// For each variable, the one of the bottom clause that it is a copy of.
    originals: Vec<u32>,
    /// The variable for each later copy.
    copies: HashMap<(u32, usize), u32>,
    /// For each output of the head, the fewest literals that lead to it from each variable.
    distances: HashMap<u32, Vec<usize>>,
}

pub fn run(search: BranchAndBound<'_, '_>, bottom: &BottomClause) -> ProofResult<()> {
    let (evaluator, pool) = (&mut search.tester.evaluator, search.tester.pool);
    let (problem, target) = (evaluator.problem, bottom.clause.head().template.predicate);
    let is_own = |&at: &usize| {
        let example: &Stored = &evaluator.coverer.examples()[at];
        example.term().functor() == Some(target)
    };
    let [all, positives] =
        problem.training.each_ref().map(|it| it.members().filter(is_own).count());
    (evaluator.scorer.positives, evaluator.scorer.sample) = (positives, all - positives);
    let mut operator = ProgolOperator::new(problem, bottom, evaluator.settings.rules.splitvars);
    // For each node, the last literal of the bottom clause that it has.
    let mut lasts: Vec<usize> = Vec::new();
    search.run(|search, parent| {
        let (clause, literals) = match parent {
            Some(node) => {
                search.resume(node)?;
                (search.nodes[node].clause.clone(), lasts[node] + 1..bottom.roles.len())
            }
            None => (SmallVec::new(), 0..1),
        };
        // Progol's `nodes` counts the clauses that are refined, and not their refinements.
        let refined = search.tester.evaluator.nodes;
        for literal in literals {
            for version in operator.versions(pool, &clause, literal) {
                let longer = with(&clause, version);
                let Some(distance) = operator.distance(pool, &longer) else { continue };
                let is_kept =
                    search.offer(&longer, ClauseOrigin { parent, sibling: None, distance })?;
                lasts.extend(is_kept.then_some(literal));
                search.tester.evaluator.nodes = refined;
            }
            if search.tester.is_over()? {
                break;
            }
        }
        search.tester.evaluator.nodes += usize::from(parent.is_some());
        Ok(())
    })
}

impl<'b> ProgolOperator<'b> {
    fn new(problem: &RuleProblem<'_>, bottom: &'b BottomClause, splits: bool) -> Self {
        let bodies = &problem.bodies[&bottom.clause.head().template.predicate];
        let roles = bottom.clause.literals.iter().zip(&bottom.roles).zip(0..).map(
            |((literal, vars), at)| match at {
                HEAD => place_roles(&problem.heads, literal, &vars.outputs, &vars.inputs),
                _ => place_roles(bodies, literal, &vars.inputs, &vars.outputs),
            },
        );
        let wanted = bottom.roles[HEAD as usize].inputs.iter();
        ProgolOperator {
            bottom,
            splits,
            roles: roles.collect(),
            originals: (0..bottom.vars() as u32).collect(),
            copies: HashMap::default(),
            distances: wanted.map(|&var| (var, distances_to(bottom, var))).collect(),
        }
    }

    /// The forms in which a literal of the bottom clause can follow a clause, the least split first.
    fn versions(
        &mut self,
        pool: &LiteralInterner,
        clause: &[LiteralId],
        at: usize,
    ) -> Vec<LiteralId> {
        let (literal, is_head) = (&self.bottom.clause.literals[at], clause.is_empty());
        let old: SmallVec<[u32; 16]> =
            clause.iter().flat_map(|&id| pool[id].literal.vars()).collect();
        let mut versions = vec![Args::new()];
        for (place, &arg) in literal.args.iter().enumerate() {
            let role = self.roles[at][place];
            let is_input = role == Some(PlaceRole::Input) && !is_head;
            let extended = versions.into_iter().flat_map(|args| {
                let choices = match arg.var().filter(|_| role.is_some()) {
                    Some(var) => {
                        let present =
                            old.iter().copied().chain(args.iter().filter_map(|it| it.var()));
                        let mut vars = self.copies_among(var, present);
                        if is_input {
                            vars.retain(|var| pool.binds(clause, *var));
                        } else if self.splits || vars.is_empty() {
                            vars.push(self.copy(var, vars.len()));
                        }
                        vars.into_iter().map(Arg::Var).collect()
                    }
                    None => Args::from_slice(&[arg]),
                };
                choices
                    .into_iter()
                    .map(move |arg| args.iter().copied().chain([arg]).collect::<Args>())
            });
            versions = extended.take(MOST_VERSIONS).collect();
        }
        let pooled = |args: Args| {
            let vars = |role| {
                let places = args.iter().zip(&self.roles[at]).filter(|it| *it.1 == Some(role));
                places.filter_map(|(arg, _)| arg.var()).collect()
            };
            let mut roles =
                InOutVars { inputs: vars(PlaceRole::Input), outputs: vars(PlaceRole::Output) };
            if is_head {
                std::mem::swap(&mut roles.inputs, &mut roles.outputs);
            }
            let literal = Literal { template: literal.template, args };
            pool.add(PooledLiteral { roles, ..PooledLiteral::bare(literal) })
        };
        versions.into_iter().map(pooled).filter(|id| !clause.contains(id)).collect()
    }

    fn copies_among(&self, original: u32, vars: impl Iterator<Item = u32>) -> SmallVec<[u32; 4]> {
        vars.filter(|&var| self.originals[var as usize] == original).unique().collect()
    }

    /// The copy of a variable that comes after so many others.
    fn copy(&mut self, original: u32, others: usize) -> u32 {
        if others == 0 {
            return original;
        }
        *self.copies.entry((original, others)).or_insert_with(|| {
            self.originals.push(original);
            self.originals.len() as u32 - 1
        })
    }

    /// The fewest further literals that can bind the outputs of a clause's head, if any can.
    fn distance(&self, pool: &LiteralInterner, clause: &[LiteralId]) -> Option<usize> {
        let original = |var: u32| self.originals[var as usize];
        let mut unbound =
            pool[clause[0]].roles.inputs.iter().filter(|&&it| !pool.binds(clause, it));
        unbound.try_fold(0, |most, &output| {
            let bound = clause.iter().flat_map(|&id| &pool[id].roles.outputs);
            let sources = bound.map(|&var| original(var) as usize).chain([self.bottom.vars()]);
            let least = sources.map(|var| self.distances[&original(output)][var]).min();
            least.filter(|&it| it < usize::MAX).map(|least| least.max(most))
        })
    }
}

/// The role of each place of a literal, by the mode that gave it these inputs and outputs.
fn place_roles(
    modes: &[&Mode],
    literal: &Literal,
    inputs: &[u32],
    outputs: &[u32],
) -> Vec<Option<PlaceRole>> {
    let gave = |mode: &&&Mode| {
        let has = |role, vars: &[u32]| {
            mode.marked(role)
                .map(|(at, _)| literal.args[at])
                .eq(vars.iter().map(|&it| Arg::Var(it)))
        };
        mode.template == literal.template
            && has(PlaceRole::Input, inputs)
            && has(PlaceRole::Output, outputs)
    };
    let mode = modes.iter().find(gave);
    let role = |(at, arg): (usize, &Arg)| {
        let (is_input, is_output) = (inputs.contains(&arg.var()?), outputs.contains(&arg.var()?));
        match mode {
            Some(mode) if is_input && is_output => mode.places[at].role(),
            _ if is_input => Some(PlaceRole::Input),
            _ => is_output.then_some(PlaceRole::Output),
        }
    };
    literal.args.iter().enumerate().map(role).collect()
}

/// The fewest literals that output `wanted` from each variable, and last from no variable at all.
fn distances_to(bottom: &BottomClause, wanted: u32) -> Vec<usize> {
    let mut distances = vec![usize::MAX; bottom.vars() + 1];
    for distance in 1.. {
        let is_reached = |&var: &u32| {
            if distance == 1 { var == wanted } else { distances[var as usize] == distance - 1 }
        };
        let sources = bottom.roles[1..].iter().filter(|it| it.outputs.iter().any(is_reached));
        let inputs = sources.flat_map(|it| {
            let none = it.inputs.is_empty().then_some(bottom.vars());
            it.inputs.iter().map(|&var| var as usize).chain(none)
        });
        let new = inputs.filter(|&var| distances[var] == usize::MAX).collect_vec();
        if new.is_empty() {
            break;
        }
        new.into_iter().for_each(|var| distances[var] = distance);
    }
    distances
}
