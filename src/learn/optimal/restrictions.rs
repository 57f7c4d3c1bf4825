//! Applies the constraints and the `bad_body/2` of a Popper bias to the search's rules.
//!
//! Both may read the numbers of variables. A rule is allowed if some numbering of its own is.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::body::{Body, Goal, PredicateId};
use super::language::{Head, Language};
use crate::task::popper::{Constraints, RuleView};
use crate::term::Atom;

/// The most tuples of variables that `bad_body/2` is asked about.
const MOST_TUPLES: usize = 200_000;
/// The most verdicts that are kept.
const MOST_VERDICTS: usize = 200_000;

#[derive(Default)]
pub struct Restrictions {
    constraints: Constraints,
    /// The literals that `bad_body/2` bans.
    banned: HashSet<Goal>,
    /// Whether a ban can depend on the numbers of a rule's own variables.
    bans_by_number: bool,
    verdicts: RefCell<HashMap<(PredicateId, Body, bool), bool>>,
}

impl Restrictions {
    pub fn new(
        constraints: &Constraints,
        language: &Language,
        invents: bool,
    ) -> Result<Restrictions, String> {
        let mut new = Restrictions { constraints: constraints.clone(), ..Restrictions::default() };
        if !constraints.has_bans() {
            return Ok(new);
        }
        let (head, callable) = &language.heads[0];
        let by_arity = callable
            .iter()
            .chain([&head.predicate])
            .into_group_map_by(|&&it| language.predicates[it].arity());
        // For each literal up to the names of its own variables, whether the first such is banned.
        let mut seen = HashMap::default();
        for (arity, predicates) in by_arity {
            let tuples = (0..language.max_vars.max(head.arity)).permutations(arity);
            if tuples.size_hint().0 > MOST_TUPLES {
                return Err("bad_body/2 has too many tuples to look at; lower max_vars".into());
            }
            for vars in tuples {
                let names = constraints.banned_with(&vars);
                for &&predicate in &predicates {
                    let goal = Goal::new(predicate, vars.iter().copied());
                    let is_banned =
                        names.contains(&language.predicates[predicate].template.predicate.name);
                    new.banned.extend(is_banned.then_some(goal));
                    let form = goal.renamed(|var| var.min(if invents { 0 } else { head.arity }));
                    new.bans_by_number |= *seen.entry(form).or_insert(is_banned) != is_banned;
                }
            }
        }
        Ok(new)
    }

    /// Whether no rule may have a literal.
    pub fn bans(&self, goal: Goal) -> bool {
        !self.bans_by_number && !self.banned.is_empty() && self.banned.contains(&goal)
    }

    /// Whether an allowed rule stays so when it loses a literal.
    pub fn allow_shorter(&self) -> bool {
        !self.constraints.has_others() && !self.bans_by_number
    }

    /// Whether nothing is asked of a body but that it have no banned literal.
    pub fn are_local(&self) -> bool {
        self.allow_shorter() && !self.constraints.has_inherited()
    }

    /// Whether some literals are banned.
    pub fn have_bans(&self) -> bool {
        !self.banned.is_empty()
    }

    /// Whether a body is allowed, if it `is_whole`, or else may be part of one that is.
    pub fn allow(&self, language: &Language, head: &Head, goals: &[Goal], is_whole: bool) -> bool {
        if self.are_local() || !is_whole && !self.constraints.has_inherited() {
            return true;
        }
        let mut verdicts = self.verdicts.borrow_mut();
        if verdicts.len() > MOST_VERDICTS {
            verdicts.clear();
        }
        let key = (head.predicate, Body::from_slice(goals), is_whole);
        *verdicts.entry(key).or_insert_with(|| {
            let own = head.arity..language.variables(head, goals).count;
            let by_number = is_whole && (self.bans_by_number || self.constraints.reads_numbers());
            let numberings = own.clone().permutations(own.len());
            numberings.take(if by_number { usize::MAX } else { 1 }).any(|names| {
                let name = |var: usize| var.checked_sub(head.arity).map_or(var, |own| names[own]);
                let goals: Body = goals.iter().map(|goal| goal.renamed(name)).collect();
                !(is_whole && goals.iter().any(|goal| self.banned.contains(goal)))
                    && self.constraints.allow(&view(language, head, &goals), is_whole)
            })
        })
    }
}

fn view(language: &Language, head: &Head, goals: &[Goal]) -> RuleView {
    let literal = |goal: &Goal| {
        (language.predicates[goal.predicate()].template.predicate, goal.vars().collect())
    };
    let variables = language.variables(head, goals);
    let name = |&kind: &usize| language.types[kind].term().as_atom().filter(|&it| it != Atom::NIL);
    RuleView {
        literals: [Goal::new(head.predicate, 0..head.arity)]
            .iter()
            .chain(goals)
            .map(literal)
            .collect(),
        types: variables.types[..variables.count].iter().filter_map(name).collect(),
    }
}
