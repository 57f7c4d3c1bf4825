//! The builtins that build a theory by hand, a clause at a time.

use itertools::Either::{self, Left, Right};

use super::discover;
use super::session::{self, LearnerSession};
use crate::builtins::{args, write_output};
use crate::cover::{BitSet, Clause};
use crate::engine::{Builtins, Machine, Stop};
use crate::learn::rules::{self, InitialTheory};
use crate::learn::{Event, Hypothesis, SaturatedSeed};
use crate::model::Rule;
use crate::report::printer::TheoryPrinter;
use crate::report::{Tracer, record};
use crate::task::settings::{ConstructBottom, Search};
use crate::task::{Declarations, Sign, Task, aleph, refusal};
use crate::term::{Cell, Stored};

pub fn register(table: &mut Builtins) {
    table.effect("sat", 1, sat).help(
        "sat(+Example): Builds the bottom clause of an atom, or of the positive with this number.",
    );
    table
        .effect("sat", 2, sat)
        .help("sat(+Sign, +Number): Like sat/1, for a pos or a neg example, counted from 1.");
    table
        .effect("reduce", 0, |m, args| reduce(m, args, false))
        .help("reduce: Searches for the best clause for the example saturated, and makes it the hypothesis.");
    table
        .effect("reduce", 1, |m, args| reduce(m, args, false))
        .help("reduce(-Clause): Like reduce/0, and gives the clause.");
    table.effect("$reduce_to_any", 0, |m, args| reduce(m, args, true));
    table.effect("addhyp", 0, addhyp).help("addhyp: Adds the hypothesis to the theory.");
    table.effect("rmhyp", 0, rmhyp).help("rmhyp: Forgets the hypothesis.");
    table
        .effect("sphyp", 0, sphyp)
        .help("sphyp: Learns exceptions to the hypothesis, until it covers no negatives.");
    table.effect("addgcws", 0, addgcws).help("addgcws: Adds what sphyp/0 made to the theory.");
    table
        .effect("addgcws", 1, addgcws)
        .help("addgcws(-Clauses): Like addgcws/0, and gives the clauses.");
    table
        .effect("pp_dclause", 1, print_clause)
        .help("pp_dclause(+Clause): Prints it as a theory's rules are.");
    table.effect("$set_hypothesis", 1, set_hypothesis);
    table.effect("$add_example", 3, add_example);
    table.effect("$add_clause", 1, |m, args| {
        let clause = Stored::new(m.term(args[0]));
        m.program_mut().add_clause(clause.term(), None).map(|()| true)
    });
}

pub fn current(m: &mut Machine) -> Result<Hypothesis, Stop> {
    let hypothesis = m.state::<Option<Hypothesis>>().clone();
    hypothesis.ok_or_else(|| {
        refusal("there is no hypothesis: call sat/1 and reduce/0, or rdhyp/0, first")
    })
}

/// The place among the positives of the example that `sat` names, or else the example itself.
fn named_seed(m: &Machine, task: &Task, args: &[Cell]) -> Result<Either<usize, Stored>, Stop> {
    let (named, positives) = (m.term(args[args.len() - 1]), &task.examples.positives);
    let (sign, kind) = match args {
        [_] if named.functor().is_some() => {
            let example = Stored::new(named);
            return Ok(positives.iter().position(|it| *it == example).map_or(Right(example), Left));
        }
        [sign, _] => match args::atom(m.term(*sign))?.as_str() {
            "pos" => (Sign::Positive, "positive"),
            "neg" => (Sign::Negative, "negative"),
            _ => return Err(Stop::domain_error("pos_or_neg", m.term(*sign))),
        },
        _ => (Sign::Positive, "positive"),
    };
    let (number, examples) = (args::natural(named)?, task.examples.signed(sign));
    let count = examples.len();
    let at = number.checked_sub(1).filter(|&at| at < count).ok_or_else(|| {
        refusal(format!("there is no {kind} example {number}: the task has {count}"))
    })?;
    Ok(if sign == Sign::Positive { Left(at) } else { Right(examples[at].clone()) })
}

/// Adds a seed that is no positive to a task's positives, as one that counts in no score.
fn add_other_seed(m: &mut Machine, task: &mut Task) -> InitialTheory {
    let mut start = m.state::<LearnerSession>().start();
    if let Some(example) = m.state::<LearnerSession>().other_seed.clone() {
        let count = task.examples.positives.len();
        task.examples.add(&mut task.background, example, Sign::Positive, None);
        let covered = std::mem::replace(&mut start.covered, BitSet::range(count..count + 1));
        start.covered.unite(&covered);
    }
    start
}

fn sat(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut task = session::task(m)?;
    let named = named_seed(m, &task, args)?;
    let seed = named.clone().left_or(task.examples.positives.len());
    let session = m.state::<LearnerSession>();
    (session.seed, session.other_seed) = (None, named.right());
    let start = add_other_seed(m, &mut task);
    if seed == task.examples.positives.len() {
        return Err(Stop::expected("example", m.term(args[0])));
    }
    let (mut tracer, example) = (Tracer::new(&task), task.examples.positives[seed].clone());
    write_output(m, &tracer.seed(seed, &example))?;
    let mut bottom = None;
    if task.settings.rules.construct_bottom == ConstructBottom::Saturation {
        let built = session::proving(m, &task, |proving| {
            rules::bottom_clause(&task, seed, &start, proving, &mut |event| tracer.show(&event))
        })?;
        write_output(m, &tracer.bottom(bottom.insert(built)))?;
    }
    m.state::<LearnerSession>().seed = Some(seed);
    *m.state() = Some(SaturatedSeed { example, bottom });
    Ok(true)
}

fn reduce(m: &mut Machine, args: &[Cell], any_will_do: bool) -> Result<bool, Stop> {
    let mut task = session::task(m)?;
    if task.settings.rules.search == Search::Constraints {
        return discover::induce_constraints(m, args);
    }
    let start = add_other_seed(m, &mut task);
    let seed =
        m.state::<LearnerSession>().seed.filter(|&seed| seed < task.examples.positives.len());
    let seed =
        seed.ok_or_else(|| refusal("there is no bottom clause to reduce: call sat/1 first"))?;
    // The search is watched even if it is not traced, so that an interrupt leaves its best clause.
    let is_traced = task.settings.verbosity > 0;
    let (mut tracer, mut so_far, mut is_searching) = (Tracer::new(&task), None, false);
    let (mut recorder, mut noted) = (record::Recorder::new(&task), Vec::new());
    let saturates = task.settings.rules.construct_bottom == ConstructBottom::Saturation;
    let mut watcher = |event: Event<'_>| {
        // sat/1 has shown the seed and its bottom clause.
        let is_shown = is_traced && is_searching;
        is_searching |= !saturates || matches!(event, Event::Saturated(_) | Event::Searched(..));
        match event {
            Event::Acceptable(found) if found.is_best => {
                so_far = Some(found.hypothesis.clone());
                noted.push(found.clone());
            }
            Event::Searched(_, best, nodes) => {
                let settled =
                    Event::Settled { seed, noted: &std::mem::take(&mut noted), best, nodes };
                recorder.iter_mut().for_each(|recorder| recorder.note(&settled));
            }
            _ => {}
        }
        if is_shown || is_traced && matches!(event, Event::Searched(..)) {
            tracer.show(&event);
        }
    };
    let reduced = session::proving(m, &task, |proving| {
        rules::reduce(&task, seed, any_will_do, &start, proving, &mut watcher)
    });
    (*m.state(), m.state::<LearnerSession>().lemmas) = (so_far, Vec::new());
    let rules::ReducedClause { best, lemmas, good } = reduced?;
    if !is_traced {
        write_output(m, &format!("[best clause]\n{}", tracer.printer.scored(&best)))?;
    }
    if task.settings.rules.search == Search::AssociationRules {
        write_output(m, &tracer.printer.good(&good))?;
    }
    record::good_clauses(&task, &good);
    record::closing(&task, String::new);
    session::keep_good(m, &task, good);
    session::advance_random(m);
    let clause = best.clause.to_stored();
    (*m.state(), m.state::<LearnerSession>().lemmas) = (Some(best), lemmas);
    Ok(args.first().is_none_or(|&result| m.unify_stored(result, &clause)))
}

fn addhyp(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    let (clause, lemmas) =
        (current(m)?.clause, std::mem::take(&mut m.state::<LearnerSession>().lemmas));
    add_to_theory(m, [lemmas, vec![clause]].concat()).map(|()| true)
}

fn rmhyp(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    (*m.state::<Option<Hypothesis>>(), m.state::<LearnerSession>().lemmas) = (None, Vec::new());
    Ok(true)
}

/// Adds the clauses that the theory does not have, and deals with the positives that it then covers.
fn add_to_theory(m: &mut Machine, clauses: Vec<Clause>) -> Result<(), Stop> {
    let (task, mut theory) = (session::declared(m)?, m.state::<LearnerSession>().theory.clone());
    for clause in clauses.into_iter().map(Clause::renumbered) {
        if theory.rules.iter().all(|rule| rule.clause.clone().renumbered() != clause) {
            let number = theory.rules.last().map_or(1, |rule| rule.number + 1);
            theory.rules.push(Rule { number, clause });
        }
    }
    let training =
        session::proving(m, &task, |proving| theory.assess(&task, &task.examples, proving))?;
    session::keep_theory(m, &task, theory)?;
    let mut covered = BitSet::range(0..task.examples.positives.len());
    covered.intersect(&training.covered);
    let session = m.state::<LearnerSession>();
    (session.covered, session.random) = (covered, None);
    write_output(m, &format!("[atoms left] [{}]\n", training.confusion.false_negatives))
}

fn sphyp(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    let (clause, task, start) =
        (current(m)?.clause, session::task(m)?, m.state::<LearnerSession>().theory.clone());
    // The rules that a loop ended with hold the hypothesis itself, which must not cover for it.
    let is_other = |rule: &Rule| rule.clause != clause;
    let theory = crate::model::Theory { rules: start.rules.into_iter().filter(is_other).collect() };
    m.state::<LearnerSession>().gcws = session::searching(m, &task, |_, watcher| {
        rules::specialise(&task, &theory, &clause, watcher)
    })?;
    Ok(true)
}

fn addgcws(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let clauses = m.state::<LearnerSession>().gcws.clone();
    if clauses.is_empty() {
        return Err(refusal("there is nothing to add: call sphyp/0 first"));
    }
    add_to_theory(m, clauses.clone())?;
    Ok(session::give_clauses(m, args, &clauses))
}

fn set_hypothesis(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let clause = clause_of(m, args[0])?;
    write_output(m, "[hypothesis]\n")?;
    print_clause(m, args)?;
    (*m.state(), m.state::<LearnerSession>().lemmas) =
        (Some(Hypothesis { clause, label: None }), Vec::new());
    Ok(true)
}

fn print_clause(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (clause, settings) = (clause_of(m, args[0])?, m.state::<Declarations>().settings.clone());
    write_output(m, &TheoryPrinter::on(m, &settings).clause(&clause.literals)).map(|()| true)
}

/// The clause that a user has given.
pub fn clause_of(m: &Machine, term: Cell) -> Result<Clause, Stop> {
    let term = m.term(term);
    let clause = (!term.is_cyclic()).then(|| Clause::of(term)).flatten();
    match clause.ok_or_else(|| Stop::expected("clause", term))? {
        clause if clause.literals.len() <= Clause::MOST_LITERALS => Ok(clause),
        _ => Err(refusal(format!("a clause can have at most {} literals", Clause::MOST_LITERALS))),
    }
}

/// `'$add_example'(+Sign, +Example, -Number)` fails if the term is no example.
fn add_example(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let is_positive = args::atom(m.term(args[0]))?.as_str() == "pos";
    let sign = if is_positive { Sign::Positive } else { Sign::Negative };
    let example = Stored::new(m.term(args[1]));
    let before = m.state::<Declarations>().examples.clone();
    let mut number = before.signed(sign).iter().position(|known| *known == example);
    if number.is_none() {
        aleph::add_example(m, args[1], sign, None);
        let count = before.signed(sign).len();
        number = (m.state::<Declarations>().examples.signed(sign).len() > count).then_some(count);
    }
    Ok(number.is_some_and(|at| m.unify_with(args[2], |heap| heap.int(at as i64 + 1))))
}
