//! Whether a model over tables depends on how their keys and categories are spelt.

use itertools::Itertools;

use super::Model;
use crate::atom;
use crate::cover::Clause;
use crate::engine::{Definition, Program};
use crate::syntax;
use crate::tables::{Constants, Schema};
use crate::task::ace;
use crate::term::{Functor, Stored, Term};

/// The builtins that neither read the text of an atom nor put atoms in order.
const SPELLING_BLIND: &str = r"true fail false ! var nonvar number integer float is = \= == \== < > =< >= =:= =\= once not forall findall member memberchk length throw";

impl Model {
    /// The constants that it can meet outside its tables, if it only ever compares names for
    /// equality. Then it predicts the same whatever the other names are.
    pub(super) fn constants(&self, program: &Program) -> Option<Constants> {
        let (schema, mut program) = (Schema::of(program).ok()??, program.clone());
        program.abolish_all(schema.stored_relations().map(|(predicate, _)| predicate));
        if ace::has_our_aggregate(&program) {
            // It sorts only to count distinct values, except for `mode`, which is refused below.
            let rule = syntax::parse("aggregate(_, Query, _, _) :- Query", &Default::default());
            program.abolish(ace::aggregate());
            program.add_clause(rule.ok()?.term(), None).ok()?;
        }
        let rules = if let Model::Rules(it) = self { &it.theory.rules[..] } else { &[] };
        let literals = rules.iter().map(|rule| rule.clause.head()).chain(self.literals());
        let goals = Stored::build(|heap| {
            let goals = Clause::put_goals(heap, literals.unique());
            heap.conjunction(&goals)
        });
        let reach = program.reach(goals.term());
        let is_blind = |&predicate: &Functor| match program.definition(predicate) {
            Definition::Native => {
                !program.is_user_defined(predicate)
                    && SPELLING_BLIND.split(' ').contains(&predicate.name.as_str())
            }
            _ => !program.is_tabled(predicate),
        };
        if reach.unknown_calls || !reach.predicates.iter().all(is_blind) {
            return None;
        }
        let clauses = reach.predicates.iter().flat_map(|&it| program.clauses(it)).collect_vec();
        let terms = || clauses.iter().chain([&goals]).flat_map(|it| it.term().subterms());
        let has_atom = |name| terms().any(|it| it.as_atom() == Some(name));
        if reach.predicates.contains(&ace::aggregate()) && has_atom(atom!("mode")) {
            return None;
        }
        // The rules that hide rows have lists of their own, but never look into a key.
        let visibility = ace::our_clauses(&schema.visibility_rules());
        let others = clauses.iter().filter(|it| !visibility.contains(it)).chain([&goals]);
        let mut others = others.flat_map(|it| it.term().subterms());
        let recorded = program.clauses(Schema::functor());
        let all = terms().chain(recorded.iter().flat_map(|it| it.term().subterms()));
        Some(Constants {
            atoms: all.filter_map(Term::as_atom).map(|atom| atom.as_str()).collect(),
            has_lists: others.any(|it| it.functor() == Some(Functor::CONS)),
        })
    }
}
