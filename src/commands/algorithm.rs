//! The algorithms that `induce/1`, `nfold/2` and `loofl/2` take, under ACE's names and ours.

use crate::api::Learner;
use crate::atom;
use crate::builtins::brief;
use crate::engine::{Machine, Stop};
use crate::options::Choice;
use crate::task::settings::{SettingError, TestSampleSize};
use crate::task::{Settings, refusal};
use crate::term::{Cell, Term};

/// Whether the argument of `induce/1` names an algorithm, and is no list of clauses.
pub fn is_algorithm(term: Term<'_>) -> bool {
    term.functor().is_some() && term.as_list().is_none() && term.skip_list().0 == 0
}

/// The learner that a term names. The settings are changed as the term says.
pub fn read(m: &Machine, algorithm: Cell, settings: &mut Settings) -> Result<Learner, Stop> {
    let (term, text) = (m.term(algorithm), brief(m.program(), m.term(algorithm)));
    let name = term.name_and_arity().0;
    let is_tilde = |term: Term<'_>| term.as_atom() == Some(atom!("tilde"));
    let (learner, trees) = match (name, &Vec::from_iter(term.args())[..]) {
        ("tilde", []) => return Ok(Learner::Tree),
        (_, [])
            if let Ok(learner) = Learner::named(name)
                && learner != Learner::AlephTree =>
        {
            return Ok(learner);
        }
        ("bagging", &[base, trees]) if is_tilde(base) => {
            // Bagging alone tries every test.
            settings.tree.query_sample_probability.get_or_insert(TestSampleSize::Fraction(1.0));
            (Learner::Forest, trees)
        }
        ("boosting", &[base, trees]) if is_tilde(base) => (Learner::Boost, trees),
        _ => {
            return Err(refusal(format!(
                "{text} is not an algorithm that Hornbeam has: expected tilde, bagging(tilde,N), \
                 boosting(tilde,N), or a learner such as foil, forest or auto"
            )));
        }
    };
    match settings.set(atom!("trees"), trees) {
        Err(SettingError::Expected(kind)) => {
            Err(refusal(format!("the trees in {text} must be {kind}")))
        }
        _ => Ok(learner),
    }
}
