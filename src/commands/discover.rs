//! The builtins that find something other than a theory: features, constraints and modes.

use std::sync::Arc;

use super::session::{self, LearnerSession};
use super::{hypothesis, show};
use crate::atom;
use crate::builtins::{report, warn, write_output};
use crate::cover::Clause;
use crate::engine::{Builtins, Machine, Stop};
use crate::learn::{self, Algorithm, GoodClauses, rules};
use crate::report::{printer::TheoryPrinter, record};
use crate::syntax::Diagnostic;
use crate::task::settings::CoverLoop;
use crate::task::{Declarations, Mode};
use crate::term::{Atom, Cell, Heap, Stored};

pub fn register(table: &mut Builtins) {
    table.effect("induce_features", 0, induce_features).help(
        "induce_features: Makes a feature of each acceptable clause that induce_cover/0 meets.",
    );
    table
        .effect("induce_features", 1, induce_features)
        .help("induce_features(-Clauses): Like induce_features/0, and gives the features.");
    table
        .effect("induce_constraints", 0, induce_constraints)
        .help("induce_constraints: Finds the clauses for false that hold in the background.");
    table.effect("induce_constraints", 1, induce_constraints).help(
        "induce_constraints(-Clauses): Like induce_constraints/0, and gives the constraints.",
    );
    table
        .effect("induce_modes", 0, induce_modes)
        .help("induce_modes: Declares modes and types that fit the data and the determinations.");
    table
        .effect("induce_modes", 1, induce_modes)
        .help("induce_modes(-Modes): Like induce_modes/0, and gives each mode(Recall, Mode).");
    table.effect("good_clauses", 1, good_clauses).help(
        "good_clauses(-Clauses): The acceptable clauses met while the setting good was true.",
    );
    table
        .pure("features", 2, features)
        .help("features(?Name, ?Clause): A feature holds of the examples that Clause covers.");
    table
        .effect("feature", 2, feature)
        .help("feature(?Name, ?Clause): Declares a feature if both are given and the name is new; otherwise features/2.");
}

fn interrupted(m: &mut Machine) -> Stop {
    warn(m, ["the search was interrupted, so these are the results so far".into()]);
    Stop::Interrupted
}

fn induce_features(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut task = session::task(m)?;
    task.settings.rules.cover_loop = CoverLoop::InduceFeatures;
    let learnt = session::searching(m, &task, |proving, watcher| {
        rules::InverseEntailment.learn(&task, proving, watcher)
    })?;
    let good = Arc::new(learnt.search.good.clone());
    m.state::<LearnerSession>().good = good.clone();
    let text = show::features(&TheoryPrinter::new(&task), m.state());
    record::good_clauses(&task, &good);
    record::closing(&task, || text.clone());
    session::advance_random(m);
    write_output(m, &text)?;
    if learnt.interrupted {
        return Err(interrupted(m));
    }
    Ok(session::give_clauses(m, args, good.features.keys()))
}

pub fn induce_constraints(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let task = session::declared(m)?;
    let result = session::searching(m, &task, |proving, watcher| {
        rules::induce_constraints(&task, proving, watcher)
    })?;
    if task.settings.rules.goodfile.is_some() {
        let labelled = result.found.iter().filter_map(|it| Some((it.clause.clone(), it.label?)));
        record::good_clauses(
            &task,
            &GoodClauses { clauses: labelled.collect(), ..GoodClauses::default() },
        );
    }
    let found = Arc::new(result.found);
    m.state::<LearnerSession>().constraints = found.clone();
    let text = show::constraints(m, &mut TheoryPrinter::new(&task));
    let text = format!("{text}[total clauses constructed] [{}]\n", result.nodes);
    record::closing(&task, || text.clone());
    write_output(m, &text)?;
    if result.interrupted {
        return Err(interrupted(m));
    }
    Ok(session::give_clauses(m, args, found.iter().map(|found| &found.clause)))
}

fn induce_modes(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let task = session::declared(m)?;
    let found = session::proving(m, &task, |proving| learn::induce_modes(&task, proving))?;
    for predicate in &found.skipped {
        let warning = format!(
            "{predicate} gives no values when it is called with no inputs, so it has no mode"
        );
        report(m, Diagnostic::warning(task.background.program().location(*predicate), warning));
    }
    let ops = task.background.program().ops();
    let lines = show::modes("modeh", [&found.head], ops) + &show::modes("mode", &found.body, ops);
    let bias = Arc::make_mut(&mut m.state::<Declarations>().bias);
    bias.head_modes.insert(found.head.clone());
    bias.body_modes.extend(found.body.iter().cloned());
    let text =
        format!("[found modes]\n{}{}", lines.replace(".\n", "\n"), show::all_modes(bias, ops));
    write_output(m, &text)?;
    let put = |heap: &mut Heap, mode: &Mode| {
        let recall = mode.recall.map_or(Atom::STAR.into(), |recall| heap.int(recall as i64));
        let pattern = heap.put(&mode.pattern);
        heap.compound(atom!("mode"), &[recall, pattern])
    };
    let modes = [&found.head].into_iter().chain(&found.body);
    Ok(args.first().is_none_or(|&result| m.unify_with(result, |heap| heap.list_of(modes, put))))
}

fn good_clauses(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let good = m.state::<LearnerSession>().good.clone();
    Ok(session::give_clauses(m, args, good.clauses.keys()))
}

fn features(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (session, heap) = m.state_and_heap::<LearnerSession>();
    let pair = |(name, clause, _): (Stored, Clause, _)| {
        let goals = Clause::put_goals(heap, &clause.literals);
        let body = heap.conjunction(&goals[1..]);
        [heap.put(&name), heap.compound(Atom::NECK, &[goals[0], body])]
    };
    let pairs: Vec<_> = session.all_features().into_iter().map(pair).collect();
    m.unify_rows(args, &pairs)
}

fn feature(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let name = Stored::new(m.term(args[0]));
    let is_given = name.term().is_ground() && m.term(args[1]).matching::<2>(Atom::NECK).is_some();
    let clause = hypothesis::clause_of(m, args[1]).ok().filter(|_| is_given);
    let session = m.state::<LearnerSession>();
    match clause.filter(|_| session.all_features().iter().all(|known| known.0 != name)) {
        Some(clause) => Ok(session.features.insert(name, clause).is_none()),
        None => features(m, args),
    }
}
