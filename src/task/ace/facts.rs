//! The facts of a settings file, sorted into settings, declarations and the user's own clauses.

use std::path::Path;

use foldhash::HashSet;

use super::{error, find_all, report_failure};
use crate::atom;
use crate::builtins::{brief, describe, divert_clauses, warn_of_singletons};
use crate::engine::{Machine, Stop, clause_parts};
use crate::syntax::{Fixity, Location, OpKind};
use crate::task::settings::declared;
use crate::task::{Finding, Flaw, declare, sources};
use crate::term::{Atom, Cell, Stored, Term};

/// The facts that declare something other than a setting.
const DECLARATIONS: &[&str] = &[
    "aggcondition",
    "auto_lookahead",
    "constraint",
    "euclid",
    "execute",
    "leave_out",
    "load",
    "lookahead",
    "predict",
    "rmode",
    "root",
    "to_be_discretized",
    "type",
    "typed_language",
    "warmode",
];

/// Settings that we have one value of, and whether any other would change what is learnt.
const FIXED: &[(&str, &str, bool)] = &[
    ("default_min", "1", true),
    ("prune_rules", "false", true),
    ("roulette_wheel_selection", "no", true),
    ("sampling_strategy", "none", false),
    ("single_query_generation", "no", true),
    ("tilde_test_eval_model", "std", true),
];

/// Settings for ACE's internals and its other algorithms, which its users' files often have.
const IDLE: &[&str] = &[
    "combination_rule",
    "minfreq",
    "query_batch_size",
    "report_timings",
    "resume",
    "talking",
    "tilde_rst_optimization",
    "use_packs",
];

/// The values of `output_options` that have an effect.
const OUTPUTS: &[&str] = &["c45", "c45_probab", "prolog", "prolog_probab"];

#[derive(Clone, Default)]
pub struct SettingsFacts(Vec<(Stored, Location)>);

/// Runs a settings file's directives, and gives its clauses.
pub fn read(m: &mut Machine, path: &Path) -> Result<SettingsFacts, Stop> {
    let (colon, signs) = (Atom::new(":"), ["+-", "+\\", "-\\", "+-\\"].map(Atom::new));
    let ops = m.program_mut().ops_mut();
    let before = ops.get(colon, Fixity::Infix);
    // So that `5: +X < Y` and `1*10*C: Goal` group as they look.
    ops.add(990, OpKind::Xfy, colon);
    signs.into_iter().for_each(|sign| ops.add(200, OpKind::Fy, sign));
    divert_clauses(m, Some(keep));
    // A variable that occurs once is usual in an rmode.
    let warned = warn_of_singletons(m, false);
    let ended = sources::consult_part(m, path);
    warn_of_singletons(m, warned);
    let ops = m.program_mut().ops_mut();
    ops.add(before.map_or(0, |op| op.priority), OpKind::Xfy, colon);
    signs.into_iter().for_each(|sign| ops.add(0, OpKind::Fy, sign));
    ended.map(|()| std::mem::take(m.state::<SettingsFacts>()))
}

fn keep(m: &mut Machine, clause: Cell, location: Location) {
    let clause = Stored::new(m.term(clause));
    m.state::<SettingsFacts>().0.push((clause, location));
}

fn name(term: Term<'_>) -> &'static str {
    match term.name_and_arity().0 {
        // ACE's manual has both spellings.
        "query_sampling_probability" => "query_sample_probability",
        name => name,
    }
}

fn is_setting(term: Term<'_>) -> bool {
    term.args().len() == 1 && declared().any(|setting| setting.name == name(term))
}

impl SettingsFacts {
    /// The facts with any of these names, in order.
    pub fn named(&self, names: &[&str]) -> impl Iterator<Item = (Term<'_>, Location)> {
        let facts = self.0.iter().map(|(fact, location)| (fact.term(), *location));
        facts.filter(|&(fact, _)| names.contains(&name(fact)))
    }

    /// The argument of each fact `name(Argument)`.
    pub fn arguments(&self, name: &str) -> impl Iterator<Item = (Term<'_>, Location)> + use<'_> {
        let name = Atom::new(name);
        self.0.iter().filter_map(move |(fact, at)| Some((fact.term().matching::<1>(name)?[0], *at)))
    }

    /// Where a setting was last given.
    pub fn location(&self, name: &str) -> Option<Location> {
        self.arguments(name).last().map(|(_, location)| location)
    }

    /// Whether `load/1` says that the knowledge base is in the models format.
    pub fn is_models(&self, m: &mut Machine) -> bool {
        let Some((format, location)) = self.arguments("load").last() else { return false };
        let is_models = matches!(name(format), "models" | "examples");
        if !is_models && name(format) != "key" {
            let format = brief(m.program(), format);
            error(m, location, format!("load cannot be {format}: expected key or models"));
        }
        is_models
    }

    /// Applies the settings, and gives them and the declarations, those made by rules included.
    pub fn understand(self, m: &mut Machine) -> Result<SettingsFacts, Stop> {
        let (mut ours, mut warned) = (Vec::new(), HashSet::default());
        let called = self.called();
        for (clause, location) in self.0 {
            let head = clause_parts(clause.term()).0;
            let is_known = DECLARATIONS.contains(&name(head))
                || FIXED.iter().any(|fixed| fixed.0 == name(head))
                || is_setting(head)
                || head.matching::<2>(atom!("set")).is_some();
            if is_known && head.args().len() > 0 {
                ours.push((clause, location));
                continue;
            }
            let is_fact = head.cell() == clause.term().cell();
            if is_fact && !called.contains(name(head)) && warned.insert(name(head)) {
                let setting =
                    head.functor().map_or(brief(m.program(), head), |it| it.name.to_string());
                let message = format!("Hornbeam does not act on the setting {setting}");
                if IDLE.contains(&setting.as_str()) {
                    idle(m, location, message);
                } else {
                    let finding =
                        declare::unknown_setting(&setting, DECLARATIONS, Some(location), message);
                    declare::notice(m, finding);
                }
            }
            sources::note_defined(m, head.functor());
            let added = m.program_mut().add_clause(clause.term(), Some(location));
            report_failure(m, location, added);
        }
        let mut facts = Vec::new();
        for (clause, location) in ours {
            let clause = m.heap_mut().put(&clause);
            let instances = match m.term(clause).matching(Atom::NECK).map(|it| it.map(Term::cell)) {
                Some([head, body]) => find_all(m, Some(location), head, body)?,
                None => vec![Stored::new(m.term(clause))],
            };
            facts.extend(instances.into_iter().map(|fact| (fact, location)));
        }
        facts.retain(|(fact, location)| {
            let fault = declare::check_depth(fact.term()).err().map(|stop| describe(m, &stop));
            fault.map(|message| error(m, *location, message)).is_none()
        });
        facts.iter().for_each(|(fact, location)| apply(m, fact.term(), *location, &mut warned));
        Ok(SettingsFacts(facts))
    }

    /// The names inside the clauses. A fact with one of them is the user's helper, not a setting.
    fn called(&self) -> HashSet<&'static str> {
        let inside = self.0.iter().flat_map(|(clause, _)| clause.term().subterms().skip(1));
        inside.filter(|term| term.as_compound().is_some()).map(name).collect()
    }
}

fn idle(m: &mut Machine, location: Location, message: String) {
    declare::notice(m, Finding::warning(Flaw::IdleSetting, Some(location), message));
}

fn apply(m: &mut Machine, fact: Term<'_>, location: Location, warned: &mut HashSet<&'static str>) {
    let (setting, value) = match (fact.matching(atom!("set")), fact.args().next()) {
        (Some([setting, value]), _) => (name(setting), value),
        (_, Some(value)) if !DECLARATIONS.contains(&name(fact)) => (name(fact), value),
        _ => return,
    };
    let text = brief(m.program(), value);
    match FIXED.iter().find(|fixed| fixed.0 == setting) {
        Some(&(_, only, _)) if text.trim_end_matches(".0") == only => {}
        Some(&(_, only, true)) => {
            let message = format!("{setting} cannot be {text}: Hornbeam supports only {only}");
            error(m, location, message);
        }
        Some(&(_, only, false)) if warned.insert(setting) => {
            let message =
                format!("Hornbeam does not act on the setting {setting}: it is always {only}");
            idle(m, location, message);
        }
        Some(_) => {}
        None => {
            let args = [Atom::new(setting).into(), m.heap_mut().copy(value)];
            let set = declare::set(m, &args);
            report_failure(m, location, set);
        }
    }
    let outputs = value.as_list().filter(|_| setting == "output_options").unwrap_or_default();
    let unknown: Vec<_> =
        outputs.into_iter().map(name).filter(|it| !OUTPUTS.contains(it)).collect();
    if !unknown.is_empty() && warned.insert(setting) {
        let unknown = unknown.join(", ");
        idle(m, location, format!("Hornbeam does not act on the output_options {unknown}"));
    }
}
