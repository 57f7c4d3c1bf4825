//! `theta_subsumes/2` and `reduce_clause/2` (Plotkin 1970).

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::{ConstraintNetwork, CspSolver};
use crate::builtins::args;
use crate::engine::{Builtins, Interrupt, Machine, Stop};
use crate::term::{Atom, Cell, Functor, Term, Var};

/// The most numbers in the tables of one comparison.
const MOST_ENTRIES: usize = 1 << 26;

pub fn register(table: &mut Builtins) {
    table.pure("theta_subsumes", 2, theta_subsumes).help(
        "theta_subsumes(+General, +Specific): Some substitution makes General a subset of Specific.",
    );
    table.pure("reduce_clause", 2, reduce_clause).help(
        "reduce_clause(+Clause, -Reduced): Reduced is Clause without its redundant literals.",
    );
}

/// How literals were written.
#[derive(Clone, Copy, PartialEq)]
enum ClauseSyntax {
    /// `Head :- SplitBody`, or a fact.
    Clause,
    /// `:- SplitBody`
    Denial,
    List,
    Conjunction,
}

struct LiteralSet<'a> {
    form: ClauseSyntax,
    terms: Vec<Term<'a>>,
}

impl<'a> LiteralSet<'a> {
    fn read(term: Term<'a>) -> Result<LiteralSet<'a>, Stop> {
        if term.is_cyclic() {
            return Err(Stop::representation_error("acyclic_term"));
        }
        let body = |body: Term<'a>| {
            body.conjuncts().into_iter().filter(|goal| goal.as_atom() != Some(Atom::TRUE))
        };
        let (form, terms) = if let Some([head, rest]) = term.matching(Atom::NECK) {
            (ClauseSyntax::Clause, std::iter::once(head).chain(body(rest)).collect())
        } else if let Some([rest]) = term.matching(Atom::NECK) {
            (ClauseSyntax::Denial, body(rest).collect())
        } else if term.matching::<2>(Atom::COMMA).is_some() {
            (ClauseSyntax::Conjunction, body(term).collect())
        } else if term.cell() == Cell::NIL || term.matching::<2>(Atom::DOT).is_some() {
            (ClauseSyntax::List, args::list(term)?)
        } else {
            (ClauseSyntax::Clause, vec![term])
        };
        match terms.iter().find(|literal| literal.functor().is_none()) {
            Some(&other) => Err(Stop::expected("callable", other)),
            None => Ok(LiteralSet { form, terms }),
        }
    }

    /// Whether a head differs from the literals of a body.
    fn is_signed(&self) -> bool {
        matches!(self.form, ClauseSyntax::Clause | ClauseSyntax::Denial)
    }

    /// Each literal, with what one that it matches must share with it.
    fn keyed(&self, signed: bool) -> impl Iterator<Item = ((bool, Option<Functor>), Term<'a>)> {
        let has_head = signed && self.form == ClauseSyntax::Clause;
        self.terms.iter().enumerate().map(move |(at, &t)| ((has_head && at == 0, t.functor()), t))
    }
}

/// The ways to map one clause into another. Values are numbers in `terms`.
struct SubsumptionCsp<'a> {
    network: ConstraintNetwork<u32>,
    /// The variables of the general clause, in order.
    vars: IndexSet<Var>,
    terms: BTreeMap<Term<'a>, u32>,
}

impl<'a> SubsumptionCsp<'a> {
    fn new(
        general: &LiteralSet<'a>,
        specific: &LiteralSet<'a>,
        interrupt: &Interrupt,
    ) -> Result<SubsumptionCsp<'a>, Stop> {
        let signed = general.is_signed() && specific.is_signed();
        let mut targets: HashMap<_, Vec<Term<'a>>> = HashMap::default();
        specific.keyed(signed).for_each(|(key, term)| targets.entry(key).or_default().push(term));
        let (mut network, mut vars, mut terms) =
            (ConstraintNetwork::default(), IndexSet::new(), BTreeMap::new());
        // Finding a subterm by its cell is much quicker than by comparison.
        let mut numbers: HashMap<Cell, u32> = HashMap::default();
        let mut number = |term: Term<'a>| {
            *numbers.entry(term.cell()).or_insert_with(|| {
                let next = terms.len() as u32;
                *terms.entry(term).or_insert(next)
            })
        };
        let (mut bindings, mut waiting, mut entries) = (IndexMap::default(), Vec::new(), 0);
        for (key, literal) in general.keyed(signed) {
            let (mut tuples, mut count) = (Vec::new(), 0);
            for &target in targets.get(&key).into_iter().flatten() {
                if instantiates(literal, target, &mut bindings, &mut waiting) {
                    tuples.extend(bindings.values().map(|&term| number(term)));
                    count += 1;
                }
            }
            let own = literal.variables().into_iter().map(|var| vars.insert_full(var).0);
            if !network.constrain(&own.collect::<Vec<_>>(), &tuples, count) {
                break;
            }
            entries += tuples.len();
            if entries > MOST_ENTRIES {
                return Err(Stop::resource_error("memory"));
            }
            if interrupt.is_raised() {
                return Err(Stop::Interrupted);
            }
        }
        Ok(SubsumptionCsp { network, vars, terms })
    }
}

/// Whether `term` is an instance of `pattern`. Variables are bound from left to right.
fn instantiates<'a>(
    pattern: Term<'a>,
    term: Term<'a>,
    bindings: &mut IndexMap<Var, Term<'a>, foldhash::fast::RandomState>,
    waiting: &mut Vec<(Term<'a>, Term<'a>)>,
) -> bool {
    bindings.clear();
    waiting.clear();
    waiting.push((pattern, term));
    while let Some((pattern, term)) = waiting.pop() {
        let agrees = match (pattern.as_var(), pattern.as_compound()) {
            (Some(var), _) => *bindings.entry(var).or_insert(term) == term,
            (_, Some(compound)) if term.functor() == Some(compound.functor()) => {
                waiting.extend(compound.args().zip(term.args()).rev());
                true
            }
            (_, Some(_)) => false,
            (None, None) => pattern == term,
        };
        if !agrees {
            return false;
        }
    }
    true
}

/// Whether some substitution makes the literals of one clause a subset of another's.
pub fn subsumes<'a>(
    general: Term<'a>,
    specific: Term<'a>,
    interrupt: &Interrupt,
) -> Result<bool, Stop> {
    let mapping =
        SubsumptionCsp::new(&LiteralSet::read(general)?, &LiteralSet::read(specific)?, interrupt)?;
    CspSolver::new(&mapping.network, interrupt).holds()
}

/// `theta_subsumes(+General, +Specific)` is semidet. It binds nothing.
fn theta_subsumes(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    subsumes(m.term(args[0]), m.term(args[1]), m.interrupt())
}

/// `reduce_clause(+Clause, -Reduced)` is det. Earlier literals are kept in preference to later.
fn reduce_clause(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let clause = LiteralSet::read(m.term(args[0]))?;
    let (form, kept) = (clause.form, essential(&clause, m.interrupt())?);
    Ok(m.unify_with(args[1], |heap| match form {
        ClauseSyntax::Clause => crate::cover::Clause::join(heap, &kept),
        ClauseSyntax::List => heap.list(&kept),
        ClauseSyntax::Conjunction => heap.conjunction(&kept),
        ClauseSyntax::Denial => {
            let body = heap.conjunction(&kept);
            heap.compound(Atom::NECK, &[body])
        }
    }))
}

/// A clause without repeats is reduced unless it maps into itself without one of its variables.
fn essential<'a>(clause: &LiteralSet<'a>, interrupt: &Interrupt) -> Result<Vec<Cell>, Stop> {
    let SubsumptionCsp { network, vars, terms } = SubsumptionCsp::new(clause, clause, interrupt)?;
    let mut holders: HashMap<Var, BTreeSet<u32>> = HashMap::default();
    for (term, &number) in &terms {
        term.variables()
            .into_iter()
            .for_each(|var| _ = holders.entry(var).or_default().insert(number));
    }
    let (mut search, mut dropped) = (CspSolver::new(&network, interrupt), IndexSet::new());
    for var in vars.iter().rev() {
        if search.try_keeping(|_, value| !holders[var].contains(&value))? {
            dropped.insert(*var);
        }
    }
    // The result is the clause under a substitution that leaves the other variables alone. Each
    // literal stands where the first that maps to it stood, so inputs are still bound in time.
    let named: HashMap<u32, Var> =
        terms.iter().filter_map(|(term, &number)| Some((number, term.as_var()?))).collect();
    search.try_keeping(|var, value| {
        dropped.contains(&vars[var]) || named.get(&value) == Some(&vars[var])
    })?;
    let model = search.random_model(&mut ChaCha8Rng::seed_from_u64(0))?;
    let model = model.expect("a clause maps on to its reduction, and leaves that alone");
    let (mut bindings, mut waiting) = (IndexMap::default(), Vec::new());
    let images = clause.keyed(true).filter_map(|(key, literal)| {
        clause.keyed(true).enumerate().find(|&(_, (its_key, target))| {
            let agrees = |(var, term): (&Var, &Term<'a>)| {
                terms.get(term) == vars.get_index_of(var).map(|at| &model[at])
            };
            key == its_key
                && instantiates(literal, target, &mut bindings, &mut waiting)
                && bindings.iter().all(agrees)
        })
    });
    let kept: IndexMap<usize, Cell> = images.map(|(at, (_, target))| (at, target.cell())).collect();
    Ok(kept.into_values().collect())
}
