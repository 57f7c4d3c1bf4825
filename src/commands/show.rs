//! `show/1`

use indexmap::IndexSet;

use super::session::{self, LearnerSession};
use crate::api::Learner;
use crate::atom;
use crate::builtins::{args, brief, write_output};
use crate::cover::{BitSet, Clause};
use crate::engine::{Builtins, Limits, Machine, Stop};
use crate::learn::rules;
use crate::learn::{ClauseLabel, Hypothesis, SaturatedSeed};
use crate::model::{ClauseLayout, ProofContext};
use crate::report::{self, printer::TheoryPrinter};
use crate::syntax::{Ops, portray_clause, writeq};
use crate::task::settings::GROUPS;
use crate::task::{Bias, Declarations, Mode, Settings, Sign, Task, refusal};
use crate::term::{Atom, Cell, Functor, Stored};

const SHOWN: &str = "bottom, constraints, determinations, features, gcws, good, hypothesis, modes, \
    modehs, modebs, neg, pos, posleft, rand, search, settings, sizes, theory, test_neg, test_pos, \
    train_neg, train_pos or Name/Arity";

pub fn register(table: &mut Builtins) {
    table
        .effect("show", 1, show)
        .help("show(+What): Prints part of the task or the results, such as theory, bottom, modes or settings.");
}

fn show(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let Declarations { bias, settings, examples, .. } = m.state::<Declarations>().clone();
    let (mut printer, ops) = (TheoryPrinter::on(m, &settings), m.program().ops().clone());
    let what = match m.term(args[0]).matching::<2>(Atom::SLASH) {
        Some(_) => "/",
        None => args::atom(m.term(args[0]))?.as_str(),
    };
    let titled = |title: &str, lines: String| format!("\n[{title}]\n{lines}");
    let mut clauses = |clauses: &mut dyn Iterator<Item = &Clause>| -> String {
        clauses.map(|clause| printer.clause(&clause.literals)).collect()
    };
    let text = match what {
        "hypothesis" if settings.portray_hypothesis => return portray(m, args[0]),
        "search" if settings.portray_search => return portray(m, args[0]),
        "search" => {
            return Err(refusal("show(search) needs portray_search, and aleph_portray(search)"));
        }
        "train_pos" | "train_neg" | "test_pos" | "test_neg" if settings.portray_examples => {
            return portray(m, args[0]);
        }
        "/" => definition(m, &printer.layout, args::indicator(m.term(args[0]))?),
        "bottom" => {
            let bottom = m.state::<Option<SaturatedSeed>>().iter().flat_map(|seed| &seed.bottom);
            titled("bottom clause", bottom.map(|bottom| printer.bottom(bottom)).collect())
        }
        "hypothesis" => {
            let best = m.state::<Option<Hypothesis>>().iter();
            format!("[hypothesis]\n{}", clauses(&mut best.map(|best| &best.clause)))
        }
        "gcws" => titled("gcws hypothesis", clauses(&mut m.state::<LearnerSession>().gcws.iter())),
        "good" => printer.good(&m.state::<LearnerSession>().good),
        "features" => features(&printer, m.state()),
        "constraints" => constraints(m, &mut printer),
        "modes" => all_modes(&bias, &ops),
        "modehs" => titled(what, modes("modeh", &bias.head_modes, &ops)),
        "modebs" => titled(what, modes("modeb", &bias.body_modes, &ops)),
        "determinations" => {
            let line = |target, callee| format!("determination({target},{callee}).\n");
            let lines = bias.determinations.iter().flat_map(|(target, allowed)| {
                allowed.iter().map(move |callee| line(target, callee))
            });
            titled(what, lines.collect())
        }
        "pos" => titled("positives", listed(&printer.layout, examples.positives.iter())),
        "neg" => titled("negatives", listed(&printer.layout, examples.negatives.iter())),
        "posleft" => {
            let mut left = BitSet::range(0..examples.positives.len());
            left.subtract(&m.state::<LearnerSession>().covered);
            let left = left.members().map(|at| &examples.positives[at]);
            titled("positives left", listed(&printer.layout, left))
        }
        "train_pos" | "train_neg" | "test_pos" | "test_neg" => {
            let set = if what.starts_with("test") {
                session::test_examples(m)?.unwrap_or_default()
            } else {
                examples
            };
            let sign = if what.ends_with("pos") { Sign::Positive } else { Sign::Negative };
            listed(&printer.layout, set.signed(sign))
        }
        "rand" => {
            let random = match m.state::<LearnerSession>().random.clone() {
                Some(random) => random.examples,
                None => {
                    let task = session::declared(m)?;
                    session::proving(m, &task, |proving| rules::random_examples(&task, proving))?
                }
            };
            titled("random", listed(&printer.layout, random.iter()))
        }
        "sizes" => {
            let [neg, pos] = [examples.negatives.len(), examples.positives.len()];
            titled(what, format!("size(neg,{neg}).\nsize(pos,{pos}).\n"))
        }
        "settings" => {
            titled(what, report::printer::settings(relevant_settings(m, &settings), &ops))
        }
        "theory" => theory(m, &mut printer)?,
        _ => {
            let what = brief(m.program(), m.term(args[0]));
            return Err(refusal(format!("show/1 cannot show {what}: expected {SHOWN}")));
        }
    };
    write_output(m, &text).map(|()| true)
}

/// The settings, but for those of other learners than the task's that have their defaults.
fn relevant_settings<'a>(m: &mut Machine, settings: &'a Settings) -> Vec<(Atom, &'a Stored)> {
    let titles: &[&str] = match Learner::usual_for(&Task::declared_on(m)) {
        Learner::Rules => &["General", "Rules"],
        Learner::Tree => &["General", "Trees"],
        Learner::AlephTree => &["General", "Rules", "Trees"],
        _ => &["General", "Trees", "Ensembles", "Features and auto"],
    };
    let others = GROUPS.iter().filter(|group| !titles.contains(&group.title));
    let others: Vec<&str> = others.flat_map(|group| group.settings).map(|it| it.name).collect();
    let defaults = Settings::default();
    let is_relevant = |setting: &(Atom, &Stored)| {
        !others.contains(&setting.0.as_str()) || !defaults.values().any(|it| it == *setting)
    };
    settings.values().filter(is_relevant).collect()
}

fn portray(m: &mut Machine, what: Cell) -> Result<bool, Stop> {
    let goal = m.heap_mut().compound(atom!("$portray"), &[what]);
    m.succeeds(goal, Limits::default()).map(|_| true)
}

fn theory(m: &mut Machine, printer: &mut TheoryPrinter) -> Result<String, Stop> {
    let (task, test) = (session::declared(m)?, session::test_examples(m)?);
    let LearnerSession { theory, random, .. } = m.state::<LearnerSession>().clone();
    session::proving(m, &task, |proving| {
        let training = theory.assess(&task, &task.examples, proving)?;
        let test = test.map(|examples| theory.assess(&task, &examples, proving)).transpose()?;
        let matrices = report::matrices(&task, training.confusion, test.map(|test| test.confusion));
        Ok(printer.theory(&theory, &training.covers, random.as_ref()) + &matrices)
    })
}

fn definition(m: &Machine, layout: &ClauseLayout, predicate: Functor) -> String {
    let text = |clause: &Stored| match Clause::of(clause.term()) {
        Some(clause) => layout.clause(&clause.literals),
        None => portray_clause(clause.term(), &layout.ops),
    };
    let clauses: String = m.program().clauses(predicate).iter().map(text).collect();
    format!("\n[definition] [{predicate}]\n{clauses}")
}

/// The constraints that were found, then the user's.
pub fn constraints(m: &mut Machine, printer: &mut TheoryPrinter) -> String {
    let found: String =
        m.state::<LearnerSession>().constraints.iter().map(|found| printer.scored(found)).collect();
    let [_, _, plain, packed] = ProofContext::hooks();
    let heading = if found.is_empty() { "" } else { "\n[constraints]\n" };
    let more =
        (m.program().clause_count(packed) > 0).then(|| definition(m, &printer.layout, packed));
    format!("{heading}{found}{}{}", definition(m, &printer.layout, plain), more.unwrap_or_default())
}

pub fn features(printer: &TheoryPrinter, session: &LearnerSession) -> String {
    format!("[features from good clauses]\n{}", feature_lines(printer, session, None))
}

/// Each feature as `feature(Name, Clause).`, after its covers or else a `prefix`.
pub fn feature_lines(
    printer: &TheoryPrinter,
    session: &LearnerSession,
    prefix: Option<&str>,
) -> String {
    let line = |(name, clause, label): (Stored, Clause, Option<ClauseLabel>)| {
        let counts = || label.map(|label| printer.counts(label)).unwrap_or_default();
        let name = writeq(name.term(), &printer.layout.ops);
        format!(
            "{}feature({name},({})).\n",
            prefix.map_or_else(counts, String::from),
            printer.layout.term(&clause)
        )
    };
    session.all_features().into_iter().map(line).collect()
}

pub fn all_modes(bias: &Bias, ops: &Ops) -> String {
    let all: IndexSet<&Mode> = bias.modes().collect();
    format!("\n[modes]\n{}", modes("mode", all, ops))
}

pub fn modes<'a>(name: &str, modes: impl IntoIterator<Item = &'a Mode>, ops: &Ops) -> String {
    let line = |mode: &Mode| {
        let recall = mode.recall.map_or("*".into(), |recall| recall.to_string());
        format!("{name}({recall},{}).\n", writeq(mode.pattern.term(), ops))
    };
    modes.into_iter().map(line).collect()
}

pub fn listed<'a>(layout: &ClauseLayout, atoms: impl IntoIterator<Item = &'a Stored>) -> String {
    atoms.into_iter().map(|atom| layout.line(&Clause::fact(atom.term())) + "\n").collect()
}
