//! What the learner's builtins remember between calls.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rand::Rng;

use super::observed;
use crate::api::watched;
use crate::builtins::{brief, collect_diagnostics, load_errors, report};
use crate::cover::BitSet;
use crate::cover::Clause;
use crate::engine::{Machine, Program, Stop};
use crate::learn::rules::{InitialTheory, InverseEntailment};
use crate::learn::{
    ClauseLabel, GoodClauses, Hypothesis, PosOnlySample, SaturatedSeed, Watcher, derive_negatives,
};
use crate::model::{Error, Model, ProofContext, Theory};
use crate::task::{Examples, Task, aleph, refusal, sources};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Value};

#[derive(Clone, Default)]
pub struct LearnerSession {
    /// The positive that was saturated last, counted from 0.
    pub seed: Option<usize>,
    /// What was saturated last, if it is not a positive. It then counts as one more.
    pub other_seed: Option<Stored>,
    pub theory: Theory,
    /// The tree or the ensemble that was learnt after it, if any was.
    pub model: Option<Arc<Model>>,
    /// The positives that the theory has dealt with.
    pub covered: BitSet,
    /// Whether a loop has run to its end, so that the next starts afresh.
    pub is_finished: bool,
    /// The clauses that join the theory along with the hypothesis.
    pub lemmas: Vec<Clause>,
    /// What `sphyp/0` made of the hypothesis.
    pub gcws: Vec<Clause>,
    pub good: Arc<GoodClauses>,
    /// The features that `feature/2` declared, by their names.
    pub features: IndexMap<Stored, Clause>,
    pub constraints: Arc<Vec<Hypothesis>>,
    pub random: Option<PosOnlySample>,
    /// The program before the theory joined it, and the predicates that this changed.
    before: Option<(Program, IndexSet<Functor>)>,
    /// The program just after that.
    after: Option<Program>,
    /// Each rule as `'$aleph_global'/2` gives it, once that has been asked.
    pub rule_facts: Option<Arc<[Stored]>>,
    /// The errors in the examples that were read last.
    pub example_errors: usize,
}

impl LearnerSession {
    /// What the next search builds on.
    pub fn start(&self) -> InitialTheory {
        match self.is_finished {
            true => InitialTheory::default(),
            false => InitialTheory { theory: self.theory.clone(), covered: self.covered.clone() },
        }
    }

    /// Each feature with its name. Those that were found are numbered around those declared.
    pub fn all_features(&self) -> Vec<(Stored, Clause, Option<ClauseLabel>)> {
        let declared =
            self.features.iter().map(|(name, clause)| (name.clone(), clause.clone(), None));
        let numbers = (1..).map(|number| Stored::build(|heap| heap.int(number)));
        let numbers = numbers.filter(|number| !self.features.contains_key(number));
        let found = self.good.features.iter().zip(numbers);
        let found = found.map(|((clause, &label), name)| (name, clause.clone(), Some(label)));
        declared.chain(found).collect()
    }
}

/// Starts a new session on the task that `load` reads. It is an error if any of that is faulty.
pub fn read_task(
    m: &mut Machine,
    load: &dyn Fn(&mut Machine) -> Result<(), Stop>,
) -> Result<(), Stop> {
    restart(m);
    let (ended, errors) = counting_errors(m, load);
    ended?;
    m.state::<LearnerSession>().example_errors = errors.saturating_sub(load_errors(m));
    match errors {
        0 => Ok(()),
        _ => Err(refusal(format!("the task has {errors} error(s), listed above"))),
    }
}

/// Forgets all that has been learnt.
pub fn restart(m: &mut Machine) {
    forget_theory(m);
    *m.state::<LearnerSession>() = LearnerSession::default();
    *m.state::<Option<Hypothesis>>() = None;
    *m.state::<Option<SaturatedSeed>>() = None;
}

/// Takes the theory out of the program again.
pub fn forget_theory(m: &mut Machine) {
    let session = m.state::<LearnerSession>();
    (session.theory, session.after, session.rule_facts) = (Theory::default(), None, None);
    if let Some((before, changed)) = m.state::<LearnerSession>().before.take() {
        changed.into_iter().for_each(|predicate| m.program_mut().adopt(&before, predicate));
    }
}

/// Makes a theory the session's in place of the last, and lets queries call it.
pub fn keep_theory(m: &mut Machine, task: &Task, theory: Theory) -> Result<(), Stop> {
    forget_theory(m);
    let mut changed = task.targets();
    changed.extend(theory.rules.iter().map(|rule| rule.clause.head().template.predicate));
    m.state::<LearnerSession>().before = Some((m.program().clone(), changed.clone()));
    changed.into_iter().for_each(|target| m.program_mut().declare_dynamic(target));
    if task.settings.rules.updateback {
        theory.add_to(m.program_mut())?;
    }
    m.state::<LearnerSession>().theory = theory;
    m.state::<LearnerSession>().model = None;
    m.state::<LearnerSession>().after = Some(m.program().clone());
    Ok(())
}

/// The task and the theory to test. Once a script has changed the rules, the program's stand.
pub fn tested(m: &mut Machine) -> Result<(Task, Theory), Stop> {
    let (task, LearnerSession { theory, after, .. }) =
        (declared(m)?, m.state::<LearnerSession>().clone());
    let is_kept =
        |after: Program| task.targets().iter().all(|&it| after.agrees_with(m.program(), it));
    Ok(match after.is_none_or(is_kept) {
        true => (task, theory),
        false => (Task::declared_on(m), Theory::default()),
    })
}

/// Adds a run's good clauses to the session's.
pub fn keep_good(m: &mut Machine, task: &Task, good: GoodClauses) {
    let kept = Arc::make_mut(&mut m.state::<LearnerSession>().good);
    if kept.clauses.is_empty() {
        return *kept = good;
    }
    good.clauses.into_iter().for_each(|(clause, label)| kept.add(clause, label, &task.settings));
}

/// Advances the random generator, so that a random search that is run again tries something new.
pub fn advance_random(m: &mut Machine) {
    m.random().generator().next_u64();
}

/// Unifies the argument, if the builtin has one, with a list of clauses.
pub fn give_clauses<'a>(
    m: &mut Machine,
    args: &[Cell],
    clauses: impl IntoIterator<Item = &'a Clause>,
) -> bool {
    let list = |heap: &mut Heap| heap.list_of(clauses, |heap, it| heap.put(&it.to_stored()));
    args.first().is_none_or(|&result| m.unify_with(result, list))
}

/// Runs `read`, prints what it reports, and counts the errors.
pub fn counting_errors<T>(m: &mut Machine, read: impl FnOnce(&mut Machine) -> T) -> (T, usize) {
    let (result, diagnostics) = collect_diagnostics(m, read);
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    diagnostics.into_iter().for_each(|diagnostic| report(m, diagnostic));
    (result, errors)
}

/// The examples in the files that `test_pos` and `test_neg` name, if they name any.
pub fn test_examples(m: &mut Machine) -> Result<Option<Examples>, Stop> {
    match counting_errors(m, aleph::test_examples) {
        (examples, 0) => Ok(examples),
        _ => Err(refusal("the test examples cannot all be read")),
    }
}

/// The task as declared now, which must have been read, or have been given examples.
pub fn task(m: &mut Machine) -> Result<Task, Stop> {
    let task = declared(m)?;
    if !task.examples.positives.is_empty() || sources::main_file(m).is_some() {
        return Ok(task);
    }
    let file = task.bias.origins.modes.values().map(|at| at.file.as_str()).min();
    Err(refusal(match file.map(|file| file.strip_suffix(".b")) {
        Some(Some(stem)) => format!(
            "no task is loaded: consulting {stem}.b reads no examples; read_all({}) reads them too",
            brief(m.program(), Value::from(Atom::new(stem)).term())
        ),
        Some(None) => "the task has no positive examples: list them between :- begin_in_pos. and :- end_in_pos., or read a task's files with read_all(Stem)".into(),
        None => "no task is loaded: read_all(Stem) reads Stem.b, Stem.f and Stem.n, and read_ace(Stem) reads ACE's files".into(),
    }))
}

/// What has been declared, even if it is no whole task. Its background is without the theory.
pub fn declared(m: &mut Machine) -> Result<Task, Stop> {
    let errors = load_errors(m) + m.state::<LearnerSession>().example_errors;
    if errors > 0 {
        return Err(refusal(format!(
            "loading gave {errors} error(s), so part of the task is missing; correct them and load it again"
        )));
    }
    let mut background = m.fork();
    forget_theory(&mut background);
    derive_negatives(&mut background)?;
    Ok(Task::declared_on(&mut background))
}

/// Runs a learner's function, reports its warnings, and turns its error into an exception.
pub fn proving<T>(
    m: &mut Machine,
    task: &Task,
    work: impl FnOnce(&mut ProofContext) -> Result<T, Error>,
) -> Result<T, Stop> {
    let mut proving = ProofContext::debuggable(task);
    let result = work(&mut proving);
    proving.into_warnings().into_iter().for_each(|warning| report(m, warning));
    Ok(result?)
}

/// Likewise, for one of Aleph's searches, which shows its trace or its progress.
pub fn searching<T>(
    m: &mut Machine,
    task: &Task,
    work: impl FnOnce(&mut ProofContext, &mut Watcher<'_>) -> Result<T, Error>,
) -> Result<T, Stop> {
    let mut user = m.fork();
    proving(m, task, |proving| {
        observed(&mut user, |observer| {
            watched(task, &InverseEntailment, observer, |it| work(proving, it))
        })
    })
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        match error {
            Error::Task(reason) => refusal(reason),
            Error::Interrupted => Stop::Interrupted,
            Error::Halt(status) => Stop::Halt(status),
        }
    }
}
