//! The search for programs that define predicates of their own, by size.
//!
//! Each choice of definitions joins the background for a while, and the other searches look for the
//! target's rules with what is left of the size.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::body::{PredicateId, Rule, first};
use super::language::Predicate;
use super::limits::Searched;
use super::plain::PlainSearch;
use super::recursion::RecursiveSearch;
use super::rules::{AllRules, each_set};
use super::search::Search;
use crate::cover::Template;
use crate::term::{Atom, Functor};

/// A definition of one rule with one literal only renames. So does such a rule for the target.
const LEAST_SIZE: usize = 3;

#[derive(Default)]
pub struct InventionSearch {
    /// The size up to which all programs have been tried.
    size: usize,
    /// The predicates that may be invented first, second and so on: one for each signature.
    signatures: Vec<Rc<[PredicateId]>>,
    /// The bases and the steps for the last of some predicates, which may call the others.
    rules: HashMap<Vec<PredicateId>, [AllRules; 2]>,
}

impl InventionSearch {
    pub fn size(&self) -> usize {
        self.size.max(2 * LEAST_SIZE - 1)
    }

    pub fn is_done(&self, search: &Search<'_, '_>) -> bool {
        let language = &search.language;
        let rules = language.max_clauses * (1 + usize::from(language.is_recursive));
        self.size() + 1 >= search.bound() || self.size >= rules * (language.max_body + 1)
    }

    pub fn step(&mut self, search: &mut Search<'_, '_>) -> Searched {
        let size = self.size() + 1;
        for defined in LEAST_SIZE..=size - LEAST_SIZE {
            let ended = self.define(&mut Vec::new(), defined, size, search);
            search.invented.clear();
            if ended? {
                break;
            }
        }
        self.size = size;
        Ok(())
    }

    /// Tries more definitions of `left` literals in all, and says whether a program of `size` is found.
    fn define(
        &mut self,
        defined: &mut Vec<PredicateId>,
        left: usize,
        size: usize,
        search: &mut Search<'_, '_>,
    ) -> Searched<bool> {
        if left == 0 {
            return complete(defined, size, search).map(|()| search.best.cost <= size);
        }
        let (before, most) =
            (search.invented.len(), search.language.max_clauses - 1 - search.invented.len());
        let sizes =
            (LEAST_SIZE..=left).filter(|&it| it == left || most > 1 && it + LEAST_SIZE <= left);
        for (own, &predicate) in
            sizes.cartesian_product(self.signatures(defined.len(), search).iter())
        {
            defined.push(predicate);
            let rules = self.rules(defined, own, search)?;
            let is_found = each_set(&rules, own, most, &mut |rules| {
                if rules.iter().all(Rule::is_recursive) {
                    return search.spend(1).map(|()| false);
                }
                let rules: Rc<[Rule]> =
                    rules.iter().sorted_by_key(|it| it.is_recursive()).cloned().collect();
                search.invented.extend_from_slice(&rules);
                search.interpreter.define(predicate, rules);
                let is_found = self.define(defined, left - own, size, search);
                search.invented.truncate(before);
                is_found
            })?;
            defined.pop();
            if is_found {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The rules for the last of some predicates, by size.
    fn rules(
        &mut self,
        defined: &[PredicateId],
        size: usize,
        search: &mut Search<'_, '_>,
    ) -> Searched<Vec<Rc<[Rule]>>> {
        let (language, (&predicate, earlier)) =
            (&search.language, defined.split_last().expect("there is one"));
        let [bases, steps] = self.rules.entry(defined.to_vec()).or_insert_with(|| {
            let head = language.head(predicate, first(language.predicates[predicate].arity()));
            let callable =
                background(search).into_iter().chain(earlier.iter().copied()).collect_vec();
            [false, true].map(|is_recursive| AllRules::new(head, &callable, is_recursive))
        });
        let mut rules = bases.up_to(size, search)?.to_vec();
        if search.language.is_recursive {
            for (rules, steps) in rules.iter_mut().zip(steps.up_to(size - 2, search)?) {
                *rules = rules.iter().chain(steps.iter()).cloned().collect();
            }
        }
        Ok(rules)
    }

    /// The predicates that may be invented after so many others.
    fn signatures(&mut self, number: usize, search: &mut Search<'_, '_>) -> Rc<[PredicateId]> {
        if let Some(known) = self.signatures.get(number) {
            return known.clone();
        }
        let (language, program) =
            (&search.language, search.interpreter.relations.background.machine.program());
        let declared =
            background(search).into_iter().chain(language.heads.iter().map(|it| it.0.predicate));
        let declared = declared.map(|it| &language.predicates[it]).collect_vec();
        let names = (1..).map(|number| Atom::new(&format!("inv{number}")));
        let name = names
            .filter(|&it| program.predicates_named(it).next().is_none())
            .nth(number)
            .expect("names have no end");
        let directions = if language.is_directed { &[true, false][..] } else { &[false] };
        let types = declared.iter().flat_map(|it| &it.types).copied().unique().collect_vec();
        let places = directions.iter().copied().cartesian_product(types).collect_vec();
        let mut all = Vec::new();
        for arity in
            1..=declared.iter().map(|it| it.arity()).max().unwrap_or(0).min(language.max_vars)
        {
            // The order of arguments makes no difference, unless a constraint reads it.
            let signatures = match language.restrictions.allow_shorter() {
                true => places.iter().combinations_with_replacement(arity).collect_vec(),
                false => (0..arity).map(|_| &places).multi_cartesian_product().collect(),
            };
            all.extend(signatures.into_iter().map(|places| Predicate {
                template: Template::flat(Functor::new(name, arity)),
                constants: vec![None; arity],
                types: places.iter().map(|it| it.1).collect(),
                inputs: places.iter().rev().fold(0, |set, it| set << 1 | u16::from(it.0)),
            }));
        }
        self.signatures.push(all.into_iter().map(|predicate| search.add(predicate)).collect());
        self.signatures[number].clone()
    }
}

fn background(search: &Search<'_, '_>) -> Vec<PredicateId> {
    search.language.heads.iter().flat_map(|it| &it.1).copied().unique().collect()
}

/// Looks for the target's rules, in a program of at most `size` that has the present definitions.
fn complete(invented: &[PredicateId], size: usize, search: &mut Search<'_, '_>) -> Searched {
    let left = size - search.invented.iter().map(Rule::size).sum::<usize>();
    let (held, mut plain) = (search.meter().search_bytes, PlainSearch::new(search, invented));
    search.spend(200)?;
    while plain.size() < left && !plain.is_done() {
        plain.step(search)?;
    }
    plain.choose(search, None)?;
    if search.language.is_recursive {
        let mut recursive = RecursiveSearch::new(search, invented);
        while recursive.size() < left && !recursive.is_done(search) {
            recursive.step(search)?;
        }
    }
    search.meter().search_bytes = held;
    Ok(())
}
