//! The learners that users can name. A new one implements [`Algorithm`], and gets a line here.

use std::fmt;

use crate::evaluate::{Auto, ScorecardLearner};
use crate::learn::ensemble::EnsembleLearner;
use crate::learn::{self, Algorithm, OnMeasures, beam, foil, genetic, rules, tree};
use crate::options::{Choice, choices};
use crate::tables::Schema;
use crate::task::Task;

macro_rules! learners {
    ($($variant:ident = $name:literal: $algorithm:expr, $help:literal;)+) => {
        choices! {
            /// A way to learn.
            #[non_exhaustive]
            Learner { $(#[doc = $help] $variant = $name,)+ }
        }

        impl Learner {
            pub(crate) fn algorithm(self) -> &'static dyn Algorithm {
                match self {
                    $(Learner::$variant => &$algorithm,)+
                }
            }
        }
    };
}

learners! {
    Rules = "rules": OnMeasures(rules::InverseEntailment), "Rules by inverse entailment, as Aleph learns them";
    Tree = "tree": OnMeasures(tree::Tilde), "A first-order decision tree, as Tilde learns it";
    Foil = "foil": OnMeasures(foil::LEARNER), "Rules by greedy information gain, as FOIL learns them";
    Beam = "beam": OnMeasures(beam::LEARNER), "Rules by beam search, which also finds long clauses whose parts cover every example";
    Genetic = "genetic": OnMeasures(genetic::LEARNER), "Rules by a genetic search with niches";
    Optimal = "optimal": learn::optimal::Optimal, "The smallest program that fits, with recursion and invented predicates, as Popper learns it";
    AlephTree = "aleph-tree": tree::aleph::AlephTree::UNADVISED, "A tree as Aleph's induce_tree learns it, with a rule for each leaf";
    Forest = "forest": OnMeasures(EnsembleLearner::Forest), "A random forest of first-order trees";
    Boost = "boost": OnMeasures(EnsembleLearner::Boost), "Gradient-boosted first-order trees";
    Mdl = "mdl": OnMeasures(EnsembleLearner::Mdl), "A few rules that tolerate noise, chosen from a large pool by description length";
    Weighted = "weighted": OnMeasures(EnsembleLearner::Weighted), "Weighted rules: a sparse linear model over such a pool";
    Scorecard = "scorecard": ScorecardLearner, "About ten rules, plain or with points that add up; made for tables";
    Auto = "auto": Auto, "The learner and the settings that do best in cross-validation within the training examples";
}

impl Learner {
    /// Every learner.
    pub fn all() -> impl Iterator<Item = Learner> {
        Learner::ALL.iter().map(|it| it.value)
    }

    /// The learner for a task when none is named.
    pub(crate) fn usual_for(task: &Task) -> Learner {
        let native = || Learner::named(learn::native_to(task).name()).expect("it is listed above");
        match task.background.program().clause_count(Schema::functor()) {
            1.. if task.settings.tree_type.is_none() => Learner::Scorecard,
            _ if task.settings.auto.readable => Learner::Auto,
            _ if task.settings.optimal.noisy => Learner::Optimal,
            _ => native(),
        }
    }
}

/// Its name, as `hornbeam learn` takes it.
impl fmt::Display for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[test]
fn each_learner_is_listed_under_its_own_name() {
    Learner::all().for_each(|learner| assert_eq!(learner.name(), learner.algorithm().name()));
}
