//! How the seed bounds the clauses that do not come from its bottom clause.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::tester::RefinementTester;
use crate::cover::{Arg, Literal, ProofResult, Template};
use crate::engine::Machine;
use crate::learn::rules::bottom::BottomClause;
use crate::learn::{LiteralId, PooledLiteral, Seed};
use crate::task::Settings;
use crate::task::settings::ConstructBottom;
use crate::term::{Atom, Cell, Functor, Heap, Stored};

/// What a clause must satisfy to be counted as a node.
pub enum SeedBound<'a> {
    None,
    /// It holds of the seed, with no two literals, or variables of one type, made the same.
    Seed(&'a Stored),
    /// It subsumes the bottom clause, with no two literals or variables made the same.
    Bottom(Box<IndexedBottom>),
}

/// A template, and perhaps a place with its argument.
type LiteralKey = (Template, Option<(usize, Arg)>);

/// A bottom clause, indexed for matching.
pub struct IndexedBottom {
    literals: Vec<Literal>,
    /// The body literals that fit each key.
    index: HashMap<LiteralKey, Vec<usize>>,
}

/// The same literal, split into template and places as it would be if read from a term.
fn normalised(literal: &Literal) -> Literal {
    if literal.template.is_flat() {
        return literal.clone();
    }
    let (mut heap, mut vars) = (Heap::default(), HashMap::default());
    let goal = literal.put(&mut heap, &mut vars);
    let numbers: HashMap<_, _> = vars.into_iter().map(|(number, cell)| (cell, number)).collect();
    Literal::of(heap.term(goal), |var| numbers[&var.cell()]).expect("a literal is callable")
}

fn is_control(predicate: Functor) -> bool {
    [Atom::TRUE, Atom::CUT].contains(&predicate.name) && predicate.arity == 0
}

impl<'a> SeedBound<'a> {
    pub fn new(
        settings: &Settings,
        seed: Seed<'a>,
        bottom: Option<&BottomClause>,
    ) -> SeedBound<'a> {
        match (settings.rules.construct_bottom, bottom) {
            (ConstructBottom::Never, _) => SeedBound::None,
            (_, None) => SeedBound::Seed(seed.atom),
            (_, Some(bottom)) => SeedBound::Bottom(Box::new(IndexedBottom::new(bottom))),
        }
    }

    pub fn admits(
        &self,
        tester: &mut RefinementTester<'_>,
        clause: &[LiteralId],
    ) -> ProofResult<bool> {
        let (pool, problem) = (tester.pool, tester.evaluator.problem);
        // The constants of a lazy literal need not be those that the seed would give it.
        let is_lazy = |pooled: &PooledLiteral| {
            problem.bias.traits.lazy.contains(&pooled.literal.template.predicate)
        };
        let steps = clause.iter().map(|&id| &pool[id]);
        let steps = steps.filter(|pooled| !is_control(pooled.literal.template.predicate));
        match self {
            SeedBound::None => Ok(true),
            SeedBound::Seed(seed) => {
                let steps: SmallVec<[_; 8]> = steps.take_while(|pooled| !pooled.awaits).collect();
                let literals: SmallVec<[_; 8]> =
                    steps.iter().map(|pooled| &pooled.literal).collect();
                let is_apart = |machine: &Machine, goals: &[Cell]| is_apart(&steps, machine, goals);
                Ok(tester.evaluator.coverer.prover().each_proof(&literals, [*seed], is_apart)? > 0)
            }
            SeedBound::Bottom(target) => {
                let patterns: SmallVec<[_; 8]> =
                    steps.map(|pooled| (normalised(&pooled.literal), is_lazy(pooled))).collect();
                Ok(target.embeds(&patterns, &mut SmallVec::new(), &mut SmallVec::new()))
            }
        }
    }
}

/// Whether a proof keeps the body's literals apart, and its variables of each type.
fn is_apart(steps: &[&PooledLiteral], machine: &Machine, goals: &[Cell]) -> bool {
    let mut seen: SmallVec<[_; 8]> = SmallVec::new();
    steps.iter().zip(goals).enumerate().all(|(at, (pooled, &goal))| {
        let (goal, literal) = (machine.term(goal), &pooled.literal);
        let places = literal.template.match_places(goal).expect("a goal fills its template");
        let mut is_new = |&(var, kind): &(u32, _)| {
            let place = literal.args.iter().position(|arg| arg.var() == Some(var));
            let value = (kind, places[place.expect("a typed variable is in its literal")]);
            seen.push((var, value));
            at == 0
                || seen.iter().find(|(_, old)| *old == value).is_some_and(|(old, _)| *old == var)
                || seen[..seen.len() - 1].iter().any(|(old, _)| *old == var)
        };
        pooled.kinds.iter().all(&mut is_new)
            && goals[..at].iter().skip(1).all(|&old| machine.term(old) != goal)
    })
}

impl IndexedBottom {
    fn new(bottom: &BottomClause) -> IndexedBottom {
        let literals: Vec<Literal> = bottom.clause.literals.iter().map(normalised).collect();
        let mut index = HashMap::<_, Vec<usize>>::default();
        for (at, literal) in literals.iter().enumerate().skip(1) {
            for key in literal.args.iter().copied().enumerate().map(Some).chain([None]) {
                index.entry((literal.template, key)).or_default().push(at);
            }
        }
        IndexedBottom { literals, index }
    }

    /// Whether each pattern from `used.len()` on matches a literal of its own, the head the head.
    fn embeds(
        &self,
        patterns: &[(Literal, bool)],
        used: &mut SmallVec<[usize; 8]>,
        bindings: &mut SmallVec<[(u32, Arg); 16]>,
    ) -> bool {
        let Some((pattern, ignores_constants)) = patterns.get(used.len()) else { return true };
        let image = |arg: Arg, bindings: &[(u32, Arg)]| match arg {
            Arg::Const(_) => Some(arg).filter(|_| !ignores_constants),
            Arg::Var(var) => bindings.iter().find(|(known, _)| *known == var).map(|&(_, arg)| arg),
        };
        let keys = pattern.args.iter().enumerate();
        let keys = keys.filter_map(|(place, &arg)| Some((place, image(arg, bindings)?)));
        let matching = |key| self.index.get(&(pattern.template, key)).map_or(&[][..], |all| all);
        let candidates = match used.is_empty() {
            true => &[0][..usize::from(self.literals[0].template == pattern.template)],
            false => keys
                .map(Some)
                .chain([None])
                .map(matching)
                .min_by_key(|all| all.len())
                .unwrap_or(&[]),
        };
        let mark = bindings.len();
        candidates.iter().any(|&at| {
            bindings.truncate(mark);
            let fits = !used.contains(&at)
                && pattern.args.iter().zip(&self.literals[at].args).all(|(&ours, &theirs)| {
                    let known = image(ours, bindings);
                    let is_taken = || bindings.iter().any(|&(_, old)| old == theirs);
                    if known.is_none()
                        && at > 0
                        && ours.var().and(theirs.var()).is_some()
                        && is_taken()
                    {
                        return false;
                    }
                    bindings
                        .extend(ours.var().filter(|_| known.is_none()).map(|var| (var, theirs)));
                    known.is_none_or(|known| known == theirs)
                });
            fits && {
                used.push(at);
                let is_whole = self.embeds(patterns, used, bindings);
                used.pop();
                is_whole
            }
        })
    }
}
