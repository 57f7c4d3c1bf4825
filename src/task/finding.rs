//! Faults in a task, and where its declarations were written.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::Mode;
use crate::syntax::{Diagnostic, Location, Severity};
use crate::term::Functor;

/// What is wrong with a task.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// A file, a clause or a directive that could not be used.
    Loading,
    /// A name that is no setting.
    UnknownSetting,
    /// One of ACE's settings that does nothing here. A check does not list it.
    IdleSetting,
    /// A declaration without `:-`, which makes it a fact.
    NotADirective,
    /// A name with a hyphen, which Prolog reads as a subtraction.
    HyphenatedName,
    /// A body mode that no determination allows.
    NoDetermination,
    /// A determination that no mode serves, or a target with no body mode.
    NoMode,
    /// A predicate that is defined with another number of arguments.
    WrongArity,
    /// A predicate that is not defined.
    UndefinedPredicate,
    /// A sign on something that is no type.
    MalformedMode,
    /// A predicate of a typed language that has no type declaration.
    NoType,
    /// A type that is needed, and that no literal outputs.
    UnproducedType,
    /// A mode whose inputs lie deeper than `i`.
    BeyondDepth,
    /// A mode that has no answer on any example.
    NeverSucceeds,
    /// A mode that always succeeds, with outputs that nothing takes.
    UnusedOutput,
    /// A recall of 1 on a mode with several answers.
    LowRecall,
    /// A mode whose call raises an error, or does not end.
    RaisesError,
    /// Modes that give an example a huge bottom clause.
    LargeBottom,
    /// An example with a variable for an argument.
    VariableInExample,
    /// A fact with a variable for an argument, among many that have none.
    VariableInFact,
    /// An example that occurs more than once.
    RepeatedExample,
    /// An example with more than one class.
    BothClasses,
    /// Measurements that would each be learnt as a class.
    NumbersAsClasses,
    /// An example that no head mode fits.
    NoHeadMode,
    /// No positive examples.
    NoPositives,
    /// No negative examples, where the learner needs them.
    NoNegatives,
    /// A constant that names an example.
    IdentifierConstant,
    /// A predicate that gives the label away.
    LabelLeak,
    /// A mode or a rule that reads the facts behind an as-of or known labels.
    ReadsHiddenRows,
}

impl Flaw {
    /// Its name for programs, such as `wrong_arity`.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().expect("a variant without fields is a string").into()
    }
}

/// One fault, with its place and a likely fix.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Finding {
    /// Its kind.
    pub flaw: Flaw,
    /// Whether it is certainly a mistake, or only likely to be.
    pub is_error: bool,
    /// Where it is, if it was read from a file.
    pub location: Option<Location>,
    /// What is wrong.
    pub message: String,
    /// What is likely to put it right.
    pub fix: Option<String>,
}

impl Finding {
    /// Something that is likely to be a mistake.
    pub fn warning(flaw: Flaw, location: Option<Location>, message: impl Into<String>) -> Finding {
        Finding { flaw, is_error: false, location, message: message.into(), fix: None }
    }

    /// Something that cannot be what was meant.
    pub fn error(flaw: Flaw, location: Option<Location>, message: impl Into<String>) -> Finding {
        Finding { is_error: true, ..Finding::warning(flaw, location, message) }
    }

    /// The same, with a likely fix.
    pub fn fixed_by(self, fix: impl Into<String>) -> Finding {
        Finding { fix: Some(fix.into()), ..self }
    }

    /// `error` or `warning`.
    pub fn severity(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }

    /// As a check prints it.
    pub fn diagnostic(&self) -> Diagnostic {
        let mut diagnostic = self.as_warning();
        diagnostic.severity = if self.is_error { Severity::Error } else { Severity::Warning };
        diagnostic
    }

    /// As it is printed where work goes on in spite of it.
    pub fn as_warning(&self) -> Diagnostic {
        let fix = self.fix.as_ref().map(|fix| format!("; {fix}")).unwrap_or_default();
        Diagnostic::warning(self.location, format!("{}{fix}", self.message))
    }
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Finding {
        let is_error = diagnostic.is_error();
        Finding {
            is_error,
            ..Finding::warning(Flaw::Loading, diagnostic.location, diagnostic.message)
        }
    }
}

/// What reading a task's files has shown, besides the task.
#[derive(Clone, Default, Debug)]
pub struct SourceInfo {
    /// Where each mode was first declared.
    pub modes: HashMap<Mode, Location>,
    /// Where each determination was, by its target and the predicate that it allows.
    pub determinations: HashMap<[Functor; 2], Location>,
    /// The faults that have been warned of already.
    pub noticed: IndexSet<Finding>,
}
