//! Evaluates a stratified answer set program from the bottom up. It has one model, so no solver is needed.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexMap;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use super::syntax::{Atomic, Checked, Comparison, Condition, Predicate, Statement, Term};
use crate::syntax::Location;

/// A predicate with more facts than this is taken to have no end.
const MOST_FACTS: usize = 100_000;
/// The same for the rounds of recursive rules.
const MOST_ROUNDS: usize = 200;
/// The same for the subterms of one derived fact.
const MOST_SUBTERMS: usize = 1000;

/// Ground facts, each with the statement that gave it.
#[derive(Clone, Default, Debug)]
pub struct Facts(HashMap<Predicate, IndexMap<Vec<Term>, Option<Location>>>);

impl Facts {
    /// Adds a fact, and says whether it is new.
    pub fn add(&mut self, name: &'static str, args: Vec<Term>, at: Option<Location>) -> bool {
        let facts = self.0.entry((name, args.len())).or_default();
        let before = facts.len();
        facts.entry(args).or_insert(at);
        facts.len() > before
    }

    /// The facts of a predicate, in the order that they were derived.
    pub fn of(&self, predicate: Predicate) -> impl Iterator<Item = (&[Term], Option<Location>)> {
        self.0.get(&predicate).into_iter().flatten().map(|(args, &at)| (&args[..], at))
    }

    /// Adds all that follows by the rules of each stratum, from these facts and those `given`.
    pub fn derive(&mut self, strata: &[Vec<Statement>], given: &Facts) -> Checked<()> {
        for rules in strata {
            for round in 0.. {
                let mut has_grown = false;
                for rule in rules {
                    let head = rule.head.as_ref().expect("a stratum holds no constraints");
                    let mut found = Vec::new();
                    Query::new(rule, [self, given]).solve(&rule.body, &mut |query| {
                        found.extend(query.values(&head.args));
                        found.len() > MOST_FACTS
                    });
                    let is_large = |args: &Vec<Term>| {
                        let mut seen = 0..MOST_SUBTERMS;
                        args.iter().any(|it| it.has(&mut |_| seen.next().is_none()))
                    };
                    if round > MOST_ROUNDS || found.len() > MOST_FACTS || found.iter().any(is_large)
                    {
                        return Err(rule.error(format!(
                            "this rule derives facts without end, or past the limits of {MOST_ROUNDS} rounds, {MOST_FACTS} facts and {MOST_SUBTERMS} subterms in a fact"
                        )));
                    }
                    for args in found {
                        has_grown |= self.add(head.name, args, Some(rule.location));
                    }
                }
                if !has_grown {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Whether a statement's body holds of these facts and those `given`.
    pub fn satisfy(&self, statement: &Statement, given: &Facts) -> bool {
        Query::new(statement, [self, given]).solve(&statement.body, &mut |_| true)
    }
}

/// Groups rules so that each group needs only itself and those before it.
pub fn stratify(rules: &[Statement]) -> Checked<Vec<Vec<Statement>>> {
    let head = |rule: &Statement| rule.head.as_ref().map(Atomic::predicate);
    let (mut graph, mut nodes) = (DiGraph::<Predicate, ()>::default(), HashMap::default());
    for rule in rules {
        let mut node = |it: Predicate| *nodes.entry(it).or_insert_with(|| graph.add_node(it));
        let from = node(head(rule).expect("it is no constraint"));
        let needed: Vec<_> = rule.atoms().map(|atom| node(atom.predicate())).collect();
        needed.into_iter().for_each(|to| _ = graph.add_edge(from, to, ()));
    }
    let stratum = |group: Vec<_>| {
        let is_member = |it: Predicate| group.contains(&nodes[&it]);
        let own: Vec<Statement> =
            rules.iter().filter(|it| head(it).is_some_and(is_member)).cloned().collect();
        let is_circular = |condition: &Condition| {
            !matches!(condition, Condition::Holds(_))
                && condition.atoms().any(|atom| is_member(atom.predicate()))
        };
        match own.iter().find(|rule| rule.body.iter().any(is_circular)) {
            Some(rule) => Err(rule.error("this rule depends on itself through not or #count")),
            None => Ok(own),
        }
    };
    tarjan_scc(&graph).into_iter().map(stratum).collect()
}

type Vars = BTreeSet<usize>;

fn vars<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Vars {
    let mut all = Vars::new();
    for term in terms {
        term.has(&mut |it| {
            all.extend(if let Term::Var(var) = it { Some(*var) } else { None });
            false
        });
    }
    all
}

/// The variables of some terms that matching cannot bind, because they are in arithmetic.
fn computed<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Vars {
    let inside = |term: &Term| match term {
        Term::Compound(_, args) => computed(args),
        Term::Arithmetic(..) => vars([term]),
        _ => Vars::new(),
    };
    terms.into_iter().flat_map(inside).collect()
}

/// Orders a statement's body so that each condition has the values that it needs.
pub fn schedule(mut statement: Statement) -> Checked<Statement> {
    let head = vars(statement.head.iter().flat_map(|it| &it.args));
    let outside = statement.body.iter().flat_map(Condition::flattened_outside_counts);
    let global = &vars(outside) | &head;
    let mut bound = Vars::new();
    let unbound = order(&mut statement.body, &mut bound, &global).err();
    let is_anonymous = |it: &Term| it.has(&mut |it| *it == Term::Anything);
    let name = match unbound.or(head.difference(&bound).next().copied()) {
        Some(var) => &statement.variables[var],
        None if statement.head.iter().flat_map(|it| &it.args).any(is_anonymous) => "_",
        None => return Ok(statement),
    };
    Err(statement.error(format!("nothing gives the variable {name} a value")))
}

impl Condition {
    /// Its terms, without those between the braces of a count.
    fn flattened_outside_counts(&self) -> Vec<&Term> {
        match self {
            Condition::Not(inner) => inner.flattened_outside_counts(),
            Condition::Count(_, _, bounds) => bounds.iter().map(|it| &it.1).collect(),
            _ => self.terms(),
        }
    }

    fn all_vars(&self) -> Vars {
        vars(self.flattened().into_iter().flat_map(Condition::terms))
    }

    /// A variable that it needs and that is not bound.
    fn lacks(&self, bound: &Vars, global: &Vars) -> Option<usize> {
        let first = |needed: Vars| needed.difference(bound).next().copied();
        match self {
            Condition::Holds(atom) => first(computed(&atom.args)),
            Condition::Not(_) => first(&self.all_vars() & global),
            Condition::Compare(left, Comparison::EQUAL, right) => {
                let from = |known, other| first(&vars([known]) | &computed([other]));
                from(left, right).and(from(right, left))
            }
            Condition::Compare(..) => first(self.all_vars()),
            Condition::Count(tuple, inner, bounds) => {
                let inside = inner.iter().flat_map(Condition::all_vars).chain(vars(tuple));
                let tested = bounds.iter().filter(|it| it.0 != Comparison::EQUAL);
                let inside = inside.filter(|it| global.contains(it));
                first(inside.chain(vars(tested.map(|it| &it.1))).collect())
            }
        }
    }

    fn order_inside(&mut self, bound: &Vars) -> Result<(), usize> {
        match self {
            Condition::Not(inner) => inner.order_inside(bound),
            Condition::Count(tuple, inner, _) => {
                let (mut bound, all) = (bound.clone(), inner.iter().flat_map(Condition::all_vars));
                let all = all.collect();
                order(inner, &mut bound, &all)?;
                vars(&*tuple).difference(&bound).next().map_or(Ok(()), |&var| Err(var))
            }
            _ => Ok(()),
        }
    }
}

/// Fails with a variable that nothing binds.
fn order(body: &mut [Condition], bound: &mut Vars, global: &Vars) -> Result<(), usize> {
    for at in 0..body.len() {
        let Some(next) = body[at..].iter().position(|it| it.lacks(bound, global).is_none()) else {
            return body[at].lacks(bound, global).map_or(Ok(()), Err);
        };
        body[at..=at + next].rotate_right(1);
        body[at].order_inside(bound)?;
        bound.extend(vars(body[at].flattened_outside_counts()));
    }
    Ok(())
}

/// The search for the ways in which a body holds.
struct Query<'a> {
    facts: [&'a Facts; 2],
    bindings: Vec<Option<Term>>,
    /// The variables that are bound, oldest first.
    trail: Vec<usize>,
}

/// Takes a solution, and says whether to stop.
type Found<'f, 'a> = dyn FnMut(&mut Query<'a>) -> bool + 'f;

impl<'a> Query<'a> {
    fn new(statement: &Statement, facts: [&'a Facts; 2]) -> Query<'a> {
        Query { facts, bindings: vec![None; statement.variables.len()], trail: Vec::new() }
    }

    fn value(&self, term: &Term) -> Option<Term> {
        match term {
            Term::Int(_) => Some(term.clone()),
            Term::Compound(name, args) => Some(Term::Compound(name, self.values(args)?)),
            Term::Var(var) => self.bindings[*var].clone(),
            Term::Anything => None,
            Term::Arithmetic(operator, args) => match (operator, &self.values(&args[..])?[..]) {
                ('+', &[Term::Int(a), Term::Int(b)]) => a.checked_add(b).map(Term::Int),
                ('-', &[Term::Int(a), Term::Int(b)]) => a.checked_sub(b).map(Term::Int),
                ('*', &[Term::Int(a), Term::Int(b)]) => a.checked_mul(b).map(Term::Int),
                _ => None,
            },
        }
    }

    fn values(&self, terms: &[Term]) -> Option<Vec<Term>> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    fn matches(&mut self, pattern: &Term, value: &Term) -> bool {
        match (pattern, value) {
            (Term::Anything, _) => true,
            (&Term::Var(var), _) if let Some(known) = &self.bindings[var] => known == value,
            (&Term::Var(var), _) => {
                self.bindings[var] = Some(value.clone());
                self.trail.push(var);
                true
            }
            (Term::Compound(name, args), Term::Compound(other, values)) => {
                name == other && args.len() == values.len() && self.all_match(args, values)
            }
            _ => self.value(pattern).as_ref() == Some(value),
        }
    }

    fn all_match(&mut self, patterns: &[Term], values: &[Term]) -> bool {
        patterns.iter().zip(values).all(|(pattern, value)| self.matches(pattern, value))
    }

    fn compares(&mut self, value: &Term, how: Comparison, other: &Term) -> bool {
        match how {
            Comparison::EQUAL => self.matches(other, value),
            _ => self.value(other).is_some_and(|other| how.holds(value.cmp(&other))),
        }
    }

    /// Solves the rest of a body if a test passes, and undoes what the test bound.
    fn after(
        &mut self,
        test: impl FnOnce(&mut Self) -> bool,
        rest: &[Condition],
        found: &mut Found<'_, 'a>,
    ) -> bool {
        let mark = self.trail.len();
        let stops = test(self) && self.solve(rest, found);
        self.trail.drain(mark..).for_each(|var| self.bindings[var] = None);
        stops
    }

    /// Gives each solution to `found`, and says whether that stopped.
    fn solve(&mut self, body: &[Condition], found: &mut Found<'_, 'a>) -> bool {
        let Some((first, rest)) = body.split_first() else { return found(self) };
        match first {
            Condition::Holds(atom) => {
                let mut facts = self.facts.into_iter().flat_map(|it| it.of(atom.predicate()));
                facts.any(|(args, _)| self.after(|it| it.all_match(&atom.args, args), rest, found))
            }
            Condition::Not(inner) => {
                !self.solve(std::slice::from_ref(inner), &mut |_| true) && self.solve(rest, found)
            }
            &Condition::Compare(ref left, how, ref right) => {
                let test = |it: &mut Self| match it.value(left) {
                    Some(left) => it.compares(&left, how, right),
                    None if how != Comparison::EQUAL => false,
                    None => it.value(right).is_some_and(|right| it.matches(left, &right)),
                };
                self.after(test, rest, found)
            }
            Condition::Count(tuple, conditions, bounds) => {
                let mut tuples = BTreeSet::new();
                self.solve(conditions, &mut |query| {
                    tuples.extend(query.values(tuple));
                    false
                });
                let count = Term::Int(tuples.len() as i64);
                let test =
                    |it: &mut Self| bounds.iter().all(|(how, to)| it.compares(&count, *how, to));
                self.after(test, rest, found)
            }
        }
    }
}
