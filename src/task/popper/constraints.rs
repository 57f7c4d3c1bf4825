//! What a bias forbids of a rule.
//!
//! A search can prune only as far as it knows how the constraints behave, so they are sorted by
//! that. Two common kinds become plain limits.

use foldhash::HashSet;
use itertools::Itertools;

use super::derive::{Facts, stratify};
use super::syntax::{Atomic, Checked, Comparison, Condition, Predicate, Statement, Term};
use crate::term::{Atom, Functor};

/// The predicates that describe a rule, whose first argument is the rule's number.
const OF_RULE: [Predicate; 8] = [
    ("clause", 1),
    ("head_literal", 4),
    ("body_literal", 4),
    ("clause_var", 2),
    ("head_var", 2),
    ("body_var", 2),
    ("var_type", 3),
    ("body_size", 2),
];
/// Those that describe its tuples of arguments.
const OF_TUPLES: [Predicate; 3] = [("vars", 2), ("var_member", 2), ("var_pos", 3)];
const RECURSIVE: Predicate = ("recursive", 0);
const BAD_BODY: Predicate = ("bad_body", 2);

/// A rule, as constraints see it. Its variables are numbered from 0, the head's first.
pub struct RuleView {
    /// The predicate and the variables of the head, and then of each body literal.
    pub literals: Vec<(Functor, Vec<usize>)>,
    /// The type of each variable, if there are types.
    pub types: Vec<Atom>,
}

/// The constraints of a bias.
#[derive(Clone, Default, Debug)]
pub struct Constraints {
    /// The most variables that a rule for the target may have of some types.
    pub most_of_type: Vec<(Atom, usize)>,
    /// The head variables that the body must hold.
    pub required: Vec<usize>,
    /// Those that every extension of a rule breaks too.
    inherited: Vec<Statement>,
    others: Vec<Statement>,
    /// The facts that do not depend on the rule.
    facts: Facts,
    /// The rules that derive the other facts.
    strata: Vec<Vec<Statement>>,
    /// Whether they can tell apart two numberings of a rule's own variables.
    reads_numbers: bool,
}

/// What a bias declares of the target's head, which decides what some constraints amount to.
pub(super) struct HeadDeclaration<'a> {
    pub arity: usize,
    pub types: &'a [Atom],
    /// Whether there are invented heads too.
    pub has_others: bool,
    /// Whether a program's rules are searched together, so that they have different numbers.
    pub has_several_rules: bool,
}

impl Constraints {
    /// Derives the facts that do not depend on a rule, and keeps the rules that do.
    pub(super) fn of_rules(rules: &[Statement]) -> Checked<Constraints> {
        let mut constraints = Constraints::default();
        for stratum in stratify(rules)? {
            let mut atoms = stratum.iter().flat_map(Statement::atoms);
            if atoms.any(|atom| constraints.varies(atom.predicate())) {
                constraints.strata.push(stratum.clone());
            } else {
                constraints.facts.derive(std::slice::from_ref(&stratum), &Facts::default())?;
            }
        }
        Ok(constraints)
    }

    pub(super) fn facts(&self) -> &Facts {
        &self.facts
    }

    /// The rules for a predicate, if it depends on the rule that is tested.
    pub(super) fn rules_for(&self, predicate: Predicate) -> impl Iterator<Item = &Statement> {
        let has_head =
            move |it: &&Statement| it.head.as_ref().map(Atomic::predicate) == Some(predicate);
        self.strata.iter().flatten().filter(has_head)
    }

    fn varies(&self, predicate: Predicate) -> bool {
        OF_RULE.contains(&predicate)
            || OF_TUPLES.contains(&predicate)
            || predicate == RECURSIVE
            || self.rules_for(predicate).next().is_some()
    }

    /// A statement, and the rules that it needs for each rule that is tested.
    fn needed<'a>(&'a self, statement: &'a Statement) -> Vec<&'a Statement> {
        let (mut all, mut seen, mut next) = (vec![statement], HashSet::default(), 0);
        while let Some(&statement) = all.get(next) {
            let predicates = statement.atoms().map(Atomic::predicate).filter(|&it| seen.insert(it));
            all.extend(predicates.flat_map(|it| self.rules_for(it)));
            next += 1;
        }
        all
    }

    /// Takes in the constraints. `defined` are the predicates that the file has rules for.
    pub(super) fn add(
        &mut self,
        constraints: Vec<Statement>,
        defined: &HashSet<Predicate>,
        head: &HeadDeclaration<'_>,
    ) -> Checked<()> {
        let bans = self.rules_for(BAD_BODY).flat_map(|it| self.needed(it)).collect_vec();
        for statement in
            bans.iter().copied().chain(constraints.iter().flat_map(|it| self.needed(it)))
        {
            self.check(statement, defined, head)?;
        }
        let reads_rule = |it: &&&Statement| {
            it.atoms().any(|it| OF_RULE.contains(&it.predicate()) || it.predicate() == RECURSIVE)
        };
        if let Some(rule) = bans.iter().find(reads_rule) {
            return Err(rule.error("bad_body/2 may read only tuples; write this as a constraint"));
        }
        for constraint in constraints {
            let needed = self.needed(&constraint);
            let reads_numbers = needed.iter().any(|it| reads_numbers(it, head.arity));
            // Part of a recursive rule has another number than the whole.
            let is_numbered = head.has_several_rules && needed.iter().any(|it| names_a_rule(it));
            if let Some(limit) = type_limit(&constraint, head) {
                self.most_of_type.push(limit);
            } else if let Some(var) = required_var(&constraint, head) {
                self.required.push(var);
            } else if !(reads_numbers || is_numbered)
                && needed.iter().flat_map(|it| &it.body).all(|it| self.is_monotone(it))
            {
                self.inherited.push(constraint);
            } else {
                self.reads_numbers |= reads_numbers;
                self.others.push(constraint);
            }
        }
        Ok(())
    }

    fn check(
        &self,
        statement: &Statement,
        defined: &HashSet<Predicate>,
        head: &HeadDeclaration<'_>,
    ) -> Checked<()> {
        let is_known = |it: &Predicate| {
            self.varies(*it) || defined.contains(it) || super::bias::DECLARATIONS.contains(it)
        };
        if let Some((name, arity)) =
            statement.atoms().map(Atomic::predicate).find(|it| !is_known(it))
        {
            let known =
                OF_RULE.iter().chain(&OF_TUPLES).map(|(name, arity)| format!("{name}/{arity}"));
            return Err(statement.error(format!(
                "{name}/{arity} is not defined; a constraint sees a rule through {} and recursive/0",
                known.format(", ")
            )));
        }
        let is_fine = match rule_terms(statement)[..] {
            [] | [Term::Var(_)] => true,
            [Term::Int(0 | 1)] if !head.has_others => true,
            _ => !head.has_several_rules,
        };
        let message = "a constraint tests one rule at a time: any rule, as a variable, or if nothing is \
                       invented, a base rule as 0 or a recursive one as 1";
        if is_fine { Ok(()) } else { Err(statement.error(message)) }
    }

    /// Whether a condition that holds of a rule holds of its extensions.
    fn is_monotone(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Holds(atom) => atom.name != "body_size",
            Condition::Count(_, inner, bounds)
                if bounds.iter().all(|it| it.0.0[2] && !it.0.0[0]) =>
            {
                inner.iter().all(|it| self.is_monotone(it))
            }
            _ => !condition.atoms().any(|atom| self.varies(atom.predicate())),
        }
    }

    /// Whether some constraint is broken by every extension of a rule that breaks it.
    pub fn has_inherited(&self) -> bool {
        !self.inherited.is_empty()
    }

    /// Whether some constraint may forbid a rule and allow an extension of it.
    pub fn has_others(&self) -> bool {
        !self.others.is_empty()
    }

    /// Whether it can matter how a rule's own variables are numbered.
    pub fn reads_numbers(&self) -> bool {
        self.reads_numbers
    }

    /// Whether `bad_body/2` has any facts or rules.
    pub fn has_bans(&self) -> bool {
        self.varies(BAD_BODY) || self.facts.of(BAD_BODY).next().is_some()
    }

    /// The names of the predicates that `bad_body/2` bans from having these arguments.
    pub fn banned_with(&self, vars: &[usize]) -> Vec<Atom> {
        let mut facts = Facts::default();
        describe_tuple(vars, &mut facts);
        // Rules that have no end are found when a whole rule is tested.
        _ = facts.derive(&self.strata, &self.facts);
        let bans = facts.of(BAD_BODY).chain(self.facts.of(BAD_BODY));
        bans.filter(|it| it.0[1] == tuple(vars)).map(|it| Atom::new(&it.0[0].to_string())).collect()
    }

    /// Whether a rule breaks none of the inherited constraints nor, if it `is_whole`, any other.
    pub fn allow(&self, rule: &RuleView, is_whole: bool) -> bool {
        let mut facts = describe(rule);
        let mut all = self.inherited.iter().chain(self.others.iter().filter(|_| is_whole));
        facts.derive(&self.strata, &self.facts).is_ok()
            && !all.any(|it| facts.satisfy(it, &self.facts))
    }
}

/// What stands for a rule in a statement.
fn rule_terms(statement: &Statement) -> Vec<&Term> {
    let of_rule = statement.atoms().filter(|atom| OF_RULE.contains(&atom.predicate()));
    of_rule.map(|atom| &atom.args[0]).filter(|it| **it != Term::Anything).unique().collect()
}

fn names_a_rule(statement: &Statement) -> bool {
    rule_terms(statement).iter().any(|it| matches!(it, Term::Int(_)))
}

fn number(number: usize) -> Term {
    Term::Int(number as i64)
}

fn tuple(vars: &[usize]) -> Term {
    Term::Compound("", vars.iter().copied().map(number).collect())
}

fn describe_tuple(vars: &[usize], facts: &mut Facts) {
    facts.add("vars", vec![number(vars.len()), tuple(vars)], None);
    for (place, &var) in vars.iter().enumerate() {
        facts.add("var_member", vec![number(var), tuple(vars)], None);
        facts.add("var_pos", vec![number(var), tuple(vars), number(place)], None);
    }
}

fn describe(RuleView { literals, types }: &RuleView) -> Facts {
    let mut facts = Facts::default();
    literals.iter().for_each(|(_, vars)| describe_tuple(vars, &mut facts));
    let is_recursive = literals[1..].iter().any(|it| it.0 == literals[0].0);
    if is_recursive {
        facts.add("recursive", Vec::new(), None);
    }
    let rule = [number(is_recursive.into())];
    let mut add = |name, args: &[Term]| _ = facts.add(name, [&rule, args].concat(), None);
    add("clause", &[]);
    add("body_size", &[number(literals.len() - 1)]);
    for (at, (predicate, vars)) in literals.iter().enumerate() {
        let [literal, its_var] =
            if at == 0 { ["head_literal", "head_var"] } else { ["body_literal", "body_var"] };
        add(literal, &[Term::symbol(predicate.name.as_str()), number(vars.len()), tuple(vars)]);
        for &var in vars {
            [its_var, "clause_var"].into_iter().for_each(|name| add(name, &[number(var)]));
        }
    }
    for (var, kind) in types.iter().enumerate() {
        add("var_type", &[number(var), Term::symbol(kind.as_str())]);
    }
    facts
}

/// Whether a statement may order variables, compute with them, or name one outside the head.
fn reads_numbers(statement: &Statement, arity: usize) -> bool {
    let is_own = |term: &Term| {
        term.has(&mut |it| match *it {
            Term::Int(number) => number >= arity as i64,
            _ => matches!(it, Term::Arithmetic(..)),
        })
    };
    let is_counted = |term: &Term| {
        statement.body.iter().any(|it| match it {
            Condition::Count(_, _, bounds) => bounds.iter().any(|bound| bound.1 == *term),
            Condition::Holds(atom) => atom.name == "body_size" && atom.args.last() == Some(term),
            _ => false,
        })
    };
    statement.body.iter().flat_map(Condition::flattened).any(|condition| match condition {
        Condition::Holds(Atomic { name, args }) => match (*name, &args[..]) {
            ("head_literal" | "body_literal" | "vars", [.., vars]) => is_own(vars),
            ("body_size", _) => false,
            _ => args.iter().any(is_own),
        },
        Condition::Compare(left, _, right) if is_counted(left) || is_counted(right) => false,
        Condition::Compare(left, how, right) => {
            how.0[0] != how.0[2] || is_own(left) || is_own(right)
        }
        _ => false,
    })
}

/// Reads `:- clause(C), #count{V : var_type(C,V,Type)} != N`, if the head has N such variables, or `> N`.
fn type_limit(constraint: &Statement, head: &HeadDeclaration<'_>) -> Option<(Atom, usize)> {
    let [Condition::Holds(clause), Condition::Count(tuple, inner, bounds)] = &constraint.body[..]
    else {
        return None;
    };
    let (("clause", [rule @ Term::Var(_)]), [var @ Term::Var(_)], &[(how, Term::Int(count))]) =
        ((clause.name, &clause.args[..]), &tuple[..], &bounds[..])
    else {
        return None;
    };
    let mut kinds = Vec::new();
    for condition in inner {
        let Condition::Holds(atom) = condition else { return None };
        match (atom.name, &atom.args[..]) {
            (_, [its_rule, its_var, ..]) if its_rule != rule || its_var != var || var == rule => {
                return None;
            }
            ("clause_var", [_, _]) => {}
            ("var_type", [_, _, Term::Compound(kind, args)]) if args.is_empty() => {
                kinds.push(*kind)
            }
            _ => return None,
        }
    }
    let (kind, count) =
        (Atom::new(kinds.into_iter().exactly_one().ok()?), usize::try_from(count).ok()?);
    let in_head = head.types.iter().filter(|&&it| it == kind).count();
    let is_limit = how == Comparison::GREATER && in_head <= count
        || how == Comparison::UNEQUAL && in_head == count;
    (is_limit && !head.has_others).then_some((kind, count))
}

/// Reads `:- not body_var(_,N)`, for a variable of the head.
fn required_var(constraint: &Statement, head: &HeadDeclaration<'_>) -> Option<usize> {
    let [Condition::Not(inner)] = &constraint.body[..] else { return None };
    let Condition::Holds(Atomic { name: "body_var", args }) = &**inner else { return None };
    let [Term::Anything, Term::Int(var)] = args[..] else { return None };
    usize::try_from(var).ok().filter(|&var| var < head.arity && !head.has_others)
}
