//! The builtins that declare a task: `set/2`, `modeh/2`, `determination/2` and their like.

use std::sync::Arc;

use indexmap::IndexMap;

use super::kinds::count;
use super::settings::{SettingError, declared};
use super::{Bias, Examples, Finding, Flaw, Mode, Settings};
use crate::atom;
use crate::builtins::{
    args, before_reloading, brief, loading_location, permit_file, report, typing_errors,
};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::Location;
use crate::term::{Atom, Cell, Stored, Term};

/// What has been declared on a machine.
#[derive(Clone, Default)]
pub struct Declarations {
    /// The modes and determinations.
    pub bias: Arc<Bias>,
    /// The settings.
    pub settings: Settings,
    /// The training examples.
    pub examples: Examples,
    /// What else an ACE task has.
    pub application: Option<Arc<super::ace::AceApplication>>,
    /// Whether the task, and so any file of further examples, is in Progol's syntax.
    pub is_progol: bool,
    /// Settings that `set/2` cannot change.
    overrides: IndexMap<Atom, Stored>,
}

impl Declarations {
    /// Forgets everything but the overriding settings.
    pub(super) fn clear(&mut self) {
        *self = Declarations {
            overrides: std::mem::take(&mut self.overrides),
            ..Declarations::default()
        };
        for (&name, value) in &self.overrides {
            // Each was checked when it was given.
            _ = self.settings.set(name, value.term());
        }
    }
}

/// Adds the declaration builtins.
pub fn register(table: &mut Builtins) {
    table.effect("set", 2, set).help("set(+Name, +Value): Changes a setting of the learner.");
    table.effect("aleph_set", 2, set).help("aleph_set(+Name, +Value): The same as set/2.");
    table.effect("noset", 1, noset).help("noset(+Name): Gives a setting its default.");
    table.pure("setting", 2, setting).help("setting(?Name, ?Value): A setting has this value.");
    table
        .pure("aleph_setting", 2, setting)
        .help("aleph_setting(?Name, ?Value): The same as setting/2.");
    table
        .effect("modeh", 2, |m, args| declare_mode(m, args, true, false))
        .help("modeh(+Recall, +Mode): Declares a form that a clause's head may have.");
    table
        .effect("modeb", 2, |m, args| declare_mode(m, args, false, true))
        .help("modeb(+Recall, +Mode): Declares a form that a body literal may have.");
    table
        .effect("mode", 2, |m, args| declare_mode(m, args, true, true))
        .help("mode(+Recall, +Mode): Both modeh/2 and modeb/2.");
    table
        .effect("determination", 2, determination)
        .help("determination(+Target/Arity, +Name/Arity): Lets clauses for Target call Name.");
    table.topics(|_| super::reference::topics());
    super::traits::register(table);
    super::aleph::register(table);
    super::ace::register(table);
    super::progol::register(table);
}

/// The exception for a learner's command that cannot go on, with a sentence that says why.
pub fn refusal(reason: impl AsRef<str>) -> Stop {
    Stop::error(|heap| {
        let reason = heap.string(reason.as_ref());
        heap.compound(atom!("learning_error"), &[reason])
    })
}

/// Whether [`refusal`] made this.
pub fn is_refusal(stop: &Stop) -> bool {
    stop.formal().is_some_and(|formal| formal.matching::<1>(atom!("learning_error")).is_some())
}

/// Sets a value that wins over any `set/2`, before or after.
pub fn override_setting(m: &mut Machine, name: Atom, value: Term<'_>) -> Result<(), Stop> {
    let value = m.heap_mut().copy(value);
    m.state::<Declarations>().overrides.shift_remove(&name);
    set(m, &[name.into(), value])?;
    let declared = m.state::<Declarations>();
    let stored = declared.settings.values().find(|&(known, _)| known == name);
    declared.overrides.extend(stored.map(|(_, value)| (name, value.clone())));
    Ok(())
}

pub(super) fn set(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (name, value) = (args::atom(m.term(args[0]))?, Stored::new(m.term(args[1])));
    let mut outcome = store(m, name, value.term());
    if let (Err(SettingError::Expected(_)), Some(_)) = (&outcome, value.term().as_compound())
        && let Ok(number) = m.evaluate(args[1])
    {
        let number = Stored::build(|heap| number.put(heap));
        outcome = store(m, name, number.term()).or(outcome);
    }
    match outcome {
        Ok(()) if name.as_str().ends_with("file") => {
            super::kinds::file(value.term()).iter().for_each(|file| permit_file(m, file));
        }
        Ok(()) => {}
        Err(SettingError::Unknown) => {
            let message = format!("there is no setting {name} that Hornbeam acts on");
            let finding = unknown_setting(name.as_str(), &[], loading_location(m), message);
            notice(m, finding);
        }
        Err(SettingError::Expected(kind)) => {
            return Err(refusal(format!(
                "{name} cannot be {}: expected {kind}",
                brief(m.program(), value.term())
            )));
        }
    }
    // Some values of `search` are shorthand for a score too.
    match value.term().as_atom().filter(|_| name == atom!("search")).map(Atom::as_str) {
        Some("ida") => set(m, &[atom!("evalfn").into(), atom!("coverage").into()]),
        Some("compression" | "posonly" | "user") => set(m, &[atom!("evalfn").into(), args[1]]),
        _ => Ok(true),
    }
}

/// Warns of a fault that reading a task has shown, and keeps it for a check to list.
pub(super) fn notice(m: &mut Machine, finding: Finding) {
    report(m, finding.as_warning());
    Arc::make_mut(&mut m.state::<Declarations>().bias).origins.noticed.insert(finding);
}

/// A name that is no setting. It is an error if it is close to one, or to one of the `others`.
pub(super) fn unknown_setting(
    name: &str,
    others: &[&'static str],
    location: Option<Location>,
    message: String,
) -> Finding {
    let known = declared().map(|setting| setting.name).chain(others.iter().copied());
    let close = known.filter_map(|known| Some((typing_errors(name, known)?, known)));
    let finding = Finding::warning(Flaw::UnknownSetting, location, message);
    match close.min() {
        Some((0, _)) => finding.fixed_by("give it one argument"),
        Some((_, meant)) => {
            Finding { is_error: true, ..finding }.fixed_by(format!("did you mean {meant}?"))
        }
        None => finding.fixed_by("help(settings) lists those that it does"),
    }
}

fn store(m: &mut Machine, name: Atom, value: Term<'_>) -> Result<(), SettingError> {
    let declared = m.state::<Declarations>();
    if declared.overrides.contains_key(&name) { Ok(()) } else { declared.settings.set(name, value) }
}

fn noset(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let name = args::atom(m.term(args[0]))?;
    let declared = m.state::<Declarations>();
    if !declared.overrides.contains_key(&name) {
        declared.settings.reset(name);
    }
    Ok(true)
}

fn setting(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let wanted = m.term(args[0]).as_atom();
    let (declared, heap) = m.state_and_heap::<Declarations>();
    let values =
        declared.settings.values().filter(|&(name, _)| wanted.is_none_or(|wanted| wanted == name));
    let rows: Vec<_> = values.map(|(name, value)| [name.into(), heap.put(value)]).collect();
    m.unify_rows(args, &rows)
}

/// The bias, and where the directive that adds to it was read.
fn bias_to_extend(m: &mut Machine) -> (Option<Location>, &mut Bias) {
    before_reloading(m, |m, file| Arc::make_mut(&mut m.state::<Declarations>().bias).forget(file));
    (loading_location(m), Arc::make_mut(&mut m.state::<Declarations>().bias))
}

fn declare_mode(m: &mut Machine, args: &[Cell], head: bool, body: bool) -> Result<bool, Stop> {
    let (recall, pattern) = (m.term(args[0]), m.term(args[1]));
    let recall = match count::<0>(recall) {
        _ if recall.as_atom() == Some(Atom::STAR) => None,
        Ok(count) => (count < usize::MAX).then_some(count),
        Err(_) => {
            return Err(refusal(format!(
                "a mode's recall is * or a whole number, not {}",
                brief(m.program(), recall)
            )));
        }
    };
    pattern.functor().ok_or_else(|| Stop::expected("callable", pattern))?;
    check_depth(pattern)?;
    let mode = Mode::new(recall, Stored::new(pattern));
    let (location, bias) = bias_to_extend(m);
    location.inspect(|&at| _ = bias.origins.modes.entry(mode.clone()).or_insert(at));
    bias.head_modes.extend(head.then(|| mode.clone()));
    bias.body_modes.extend(body.then_some(mode));
    Ok(true)
}

/// Refuses a mode, or another declaration, that would take quadratic time to understand.
pub(super) fn check_depth(declaration: Term<'_>) -> Result<(), Stop> {
    const MOST_DEPTH: usize = 1000;
    match declaration.is_boundless() || declaration.is_deeper_than(MOST_DEPTH) {
        true => Err(Stop::past_limit(&format!("a declaration may nest {MOST_DEPTH} deep"))),
        false => Ok(()),
    }
}

fn determination(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let predicate = |term: Term<'_>| match term.matching::<2>(Atom::MINUS) {
        Some(_) => Err(refusal(format!(
            "{} has a hyphen in its name, which Prolog reads as a minus; write _ wherever it occurs",
            brief(m.program(), term)
        ))),
        None => args::indicator(term),
    };
    let (target, callee) = (predicate(m.term(args[0]))?, predicate(m.term(args[1]))?);
    let (location, bias) = bias_to_extend(m);
    bias.determinations.entry(target).or_default().insert(callee);
    location.inspect(|&at| _ = bias.origins.determinations.entry([target, callee]).or_insert(at));
    Ok(true)
}
