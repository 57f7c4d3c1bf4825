//! Why a proof stopped, and the error terms of ISO 13211-1 section 7.12.

use crate::atom;
use crate::syntax::Location;
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term};

/// An end to a proof other than success or failure.
#[derive(Clone, Debug)]
pub enum Stop {
    /// An exception.
    Thrown(Box<Thrown>),
    /// The budget of inferences was spent. `catch/3` does not see this.
    Exhausted,
    /// The machine's [`Interrupt`](super::Interrupt) was raised. Nor does it see this.
    Interrupted,
    /// `halt/1` was called with this status.
    Halt(i32),
}

/// An exception, and where it arose.
#[derive(Clone, Debug)]
pub struct Thrown {
    /// The term thrown.
    pub ball: Stored,
    /// The innermost user predicate that was running, when known.
    pub predicate: Option<Functor>,
    /// Where the running clause of that predicate was read, when known.
    pub location: Option<Location>,
    /// Whether the ball is `error(_, Context)` that does not yet name the builtin raising it.
    pub(super) anonymous: bool,
}

impl Stop {
    /// Throws any term.
    pub fn throw(ball: Stored) -> Stop {
        Stop::Thrown(Box::new(Thrown { ball, predicate: None, location: None, anonymous: false }))
    }

    /// `error(Formal, _)`. The machine fills in `context(Name/Arity, _)` for a builtin.
    #[cold]
    pub fn error(formal: impl FnOnce(&mut Heap) -> Cell) -> Stop {
        let ball = Stored::build(|heap| {
            let args = [formal(heap), heap.var()];
            heap.compound(atom!("error"), &args)
        });
        Stop::Thrown(Box::new(Thrown { ball, predicate: None, location: None, anonymous: true }))
    }

    /// `error(name(words..., Culprit), _)`.
    fn standard(name: &str, words: &[&str], culprit: Option<Term<'_>>) -> Stop {
        Stop::error(|heap| {
            let mut args: Vec<Cell> = words.iter().map(|word| Atom::new(word).into()).collect();
            args.extend(culprit.map(|term| heap.copy(term)));
            heap.compound(Atom::new(name), &args)
        })
    }

    /// An argument is unbound.
    pub fn instantiation_error() -> Stop {
        Stop::standard("instantiation_error", &[], None)
    }

    /// An argument should be unbound.
    pub fn uninstantiation_error(culprit: Term<'_>) -> Stop {
        Stop::standard("uninstantiation_error", &[], Some(culprit))
    }

    /// `type_error(Expected, Culprit)`.
    pub fn type_error(expected: &str, culprit: Term<'_>) -> Stop {
        Stop::standard("type_error", &[expected], Some(culprit))
    }

    /// An instantiation error if the culprit is a variable, and otherwise a type error.
    pub fn expected(expected: &str, culprit: Term<'_>) -> Stop {
        match culprit.as_var() {
            Some(_) => Stop::instantiation_error(),
            None => Stop::type_error(expected, culprit),
        }
    }

    /// `domain_error(Domain, Culprit)`.
    pub fn domain_error(domain: &str, culprit: Term<'_>) -> Stop {
        Stop::standard("domain_error", &[domain], Some(culprit))
    }

    /// `existence_error(Kind, Culprit)`.
    pub fn existence_error(kind: &str, culprit: Term<'_>) -> Stop {
        Stop::standard("existence_error", &[kind], Some(culprit))
    }

    /// `existence_error(procedure, Name/Arity)`.
    pub fn unknown_procedure(functor: Functor) -> Stop {
        Stop::existence_error("procedure", Stored::indicator(functor).term())
    }

    /// `permission_error(Action, Kind, Culprit)`.
    pub fn permission_error(action: &str, kind: &str, culprit: Term<'_>) -> Stop {
        Stop::standard("permission_error", &[action, kind], Some(culprit))
    }

    /// A permission error whose culprit is a predicate.
    pub fn procedure_error(action: &str, kind: &str, functor: Functor) -> Stop {
        Stop::permission_error(action, kind, Stored::indicator(functor).term())
    }

    /// The predicate is static, or one of the standard's.
    pub fn static_procedure(functor: Functor) -> Stop {
        Stop::procedure_error("modify", "static_procedure", functor)
    }

    /// `representation_error(Limit)`.
    pub fn representation_error(limit: &str) -> Stop {
        Stop::standard("representation_error", &[limit], None)
    }

    /// `evaluation_error(Cause)`.
    pub fn evaluation_error(cause: &str) -> Stop {
        Stop::standard("evaluation_error", &[cause], None)
    }

    /// `resource_error(Resource)`.
    pub fn resource_error(resource: &str) -> Stop {
        Stop::standard("resource_error", &[resource], None)
    }

    /// `resource_error(limit(Sentence))`, where the sentence states a limit.
    pub fn past_limit(sentence: &str) -> Stop {
        Stop::error(|heap| {
            let sentence = heap.string(sentence);
            let limit = heap.compound(atom!("limit"), &[sentence]);
            heap.compound(atom!("resource_error"), &[limit])
        })
    }

    /// The first argument of an `error/2` exception.
    pub fn formal(&self) -> Option<Term<'_>> {
        let Stop::Thrown(thrown) = self else { return None };
        thrown.ball.term().matching(atom!("error")).map(|[formal, _]| formal)
    }

    /// Whether [`Stop::past_limit`] made this.
    pub fn is_past_limit(&self) -> bool {
        let resource = self.formal().and_then(|formal| formal.matching(atom!("resource_error")));
        resource.is_some_and(|[resource]| resource.matching::<1>(atom!("limit")).is_some())
    }

    /// `syntax_error(Cause)`.
    pub fn syntax_error(cause: &str) -> Stop {
        Stop::standard("syntax_error", &[cause], None)
    }

    /// `type_error(evaluable, Name/Arity)`.
    pub(super) fn not_evaluable(functor: Functor) -> Stop {
        Stop::type_error("evaluable", Stored::indicator(functor).term())
    }

    /// Names `builtin` as the context of an error that has none yet.
    #[cold]
    pub fn raised_by(mut self, builtin: Functor) -> Stop {
        if let Stop::Thrown(thrown) = &mut self
            && std::mem::take(&mut thrown.anonymous)
            && let Some([formal, _]) = thrown.ball.term().matching(atom!("error"))
        {
            thrown.ball = Stored::build(|heap| {
                let context = [heap.indicator(builtin), heap.var()];
                let args = [heap.copy(formal), heap.compound(atom!("context"), &context)];
                heap.compound(atom!("error"), &args)
            });
        }
        self
    }
}
