//! The acceptable clauses that searches have met, and the features that they make.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::{AcceptableClause, ClauseLabel, RuleProblem};
use crate::cover::Clause;
use crate::task::Settings;
use crate::task::settings::Search;
use crate::term::Stored;

/// Clauses in the order found, each once, with the label that it had then.
#[derive(Clone, Default)]
pub struct GoodClauses {
    /// The clauses.
    pub clauses: IndexMap<Clause, ClauseLabel, RandomState>,
    /// Those with a body, without the `dependent` argument, up to `max_features` of them.
    pub features: IndexMap<Clause, ClauseLabel, RandomState>,
}

impl GoodClauses {
    /// Takes in a clause.
    pub fn add(&mut self, clause: Clause, label: ClauseLabel, settings: &Settings) {
        if let Some(feature) =
            feature(&clause, settings).filter(|_| self.features.len() < settings.auto.max_features)
        {
            self.features.entry(feature).or_insert(label);
        }
        self.clauses.entry(clause.renumbered()).or_insert(label);
    }

    pub(super) fn extend(&mut self, noted: Vec<AcceptableClause>, settings: &Settings) {
        let is_wanted = settings.rules.good || settings.rules.search == Search::AssociationRules;
        for AcceptableClause { hypothesis, .. } in noted.into_iter().filter(|_| is_wanted) {
            let label = hypothesis.label.expect("an acceptable clause has been counted");
            self.add(hypothesis.clause, label, settings);
        }
    }
}

/// Counts the features that one search makes, so that it can stop at `max_features`.
#[derive(Default)]
pub struct FeatureQuota {
    seen: usize,
    features: IndexSet<Clause>,
}

impl FeatureQuota {
    pub fn is_reached(&mut self, noted: &[AcceptableClause], problem: &RuleProblem<'_>) -> bool {
        if problem.most_features < usize::MAX {
            let new = noted[std::mem::replace(&mut self.seen, noted.len())..].iter();
            self.features
                .extend(new.filter_map(|new| feature(&new.hypothesis.clause, problem.settings)));
        }
        self.features.len() >= problem.most_features
    }
}

fn feature(clause: &Clause, settings: &Settings) -> Option<Clause> {
    clause.body().first()?;
    let Some(dependent) = settings.dependent else {
        return Some(clause.clone().renumbered());
    };
    let blinded = Stored::build(|heap| {
        let mut goals = Clause::put_goals(heap, &clause.literals);
        let mut args: Vec<_> = heap.term(goals[0]).args().map(|arg| arg.cell()).collect();
        args.iter_mut().skip(dependent - 1).take(1).for_each(|arg| *arg = heap.var());
        goals[0] = heap.compound(clause.head().template.predicate.name, &args);
        Clause::join(heap, &goals)
    });
    Clause::of(blinded.term())
}
