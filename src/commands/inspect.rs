//! The builtins that look at and test what has been declared and learnt.

use super::induce::{output_name, paths};
use super::session::{self, LearnerSession, counting_errors};
use super::{aleph_state, hypothesis, show};
use crate::atom;
use crate::builtins::{args, write_output};
use crate::cover::{BitSet, Clause};
use crate::engine::{Builtins, Machine, Stop};
use crate::learn::{Hypothesis, SaturatedSeed};
use crate::model::{ClauseLayout, Rule};
use crate::report::printer::TheoryPrinter;
use crate::syntax::writeq;
use crate::task::{Declarations, Examples, Sign, aleph, refusal};
use crate::term::{Atom, Cell, Heap};

pub fn register(table: &mut Builtins) {
    table
        .pure("bottom", 1, bottom)
        .help("bottom(-Clause): Clause is the bottom clause that sat/1 built.");
    table
        .pure("hypothesis", 3, hypothesis)
        .help("hypothesis(-Head, -Body, -Label): The clause being tried, or the last found.");
    table
        .effect("covers", 0, |m, args| covers(m, args, Sign::Positive))
        .help("covers: Lists the positives that the hypothesis covers.");
    table
        .effect("covers", 1, |m, args| covers(m, args, Sign::Positive))
        .help("covers(-Count): Counts the positives that the hypothesis covers.");
    table
        .effect("coversn", 0, |m, args| covers(m, args, Sign::Negative))
        .help("coversn: Lists the negatives that the hypothesis covers.");
    table
        .effect("coversn", 1, |m, args| covers(m, args, Sign::Negative))
        .help("coversn(-Count): Counts the negatives that the hypothesis covers.");
    table
        .pure("example_saturated", 1, example_saturated)
        .help("example_saturated(-Example): The seed of the current or the last search.");
    table
        .pure("example", 3, example)
        .help("example(?Number, ?Sign, ?Atom): A training example; Sign is pos or neg.");
    table.pure("$positives_left", 1, positives_left);
    table.pure("$theory", 1, |m, args| {
        let theory = m.state::<LearnerSession>().theory.clone();
        Ok(session::give_clauses(m, args, theory.rules.iter().map(|rule| &rule.clause)))
    });
    table.effect("$features_text", 1, features_text);
    table.effect("test", 4, test).help("test(+Files, +Flag, -Covered, -Total): Tests the theory on examples; Flag is show or noshow.");
    table.effect("$rules_text", 1, rules_text);
    table.effect("$not_an_input", 1, |m, args| output_name(m, args[0]).map(|_| true));
}

fn layout(m: &mut Machine) -> ClauseLayout {
    ClauseLayout { ops: m.program().ops().clone(), width: m.state::<Declarations>().settings.print }
}

fn bottom(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let saturated = m.state::<Option<SaturatedSeed>>().as_ref();
    let bottom = saturated.and_then(|seed| seed.bottom.as_ref()).map(Clause::to_stored);
    Ok(bottom.is_some_and(|bottom| m.unify_stored(args[0], &bottom)))
}

fn example_saturated(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let example = m.state::<Option<SaturatedSeed>>().as_ref().map(|seed| seed.example.clone());
    Ok(example.is_some_and(|example| m.unify_stored(args[0], &example)))
}

fn example(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (number, wanted) = (m.term(args[0]).as_int(), m.term(args[1]).as_atom());
    let (declared, heap) = m.state_and_heap::<Declarations>();
    let mut rows = Vec::new();
    for (sign, label) in [(Sign::Positive, atom!("pos")), (Sign::Negative, atom!("neg"))] {
        let atoms = declared.examples.signed(sign).iter().enumerate();
        let (skipped, taken) = match (wanted.is_none_or(|wanted: Atom| wanted == label), number) {
            (true, None) => (0, usize::MAX),
            (true, Some(number @ 1..)) => (number as usize - 1, 1),
            _ => (0, 0),
        };
        for (at, atom) in atoms.skip(skipped).take(taken) {
            rows.push([heap.int(at as i64 + 1), label.into(), heap.put(atom)]);
        }
    }
    m.unify_rows(args, &rows)
}

/// The numbers of the positives that the next search counts.
fn positives_left(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut left = BitSet::range(0..m.state::<Declarations>().examples.positives.len());
    left.subtract(&m.state::<LearnerSession>().start().covered);
    let numbers = left.members().map(|at| at as i64 + 1);
    Ok(m.unify_with(args[0], |heap| heap.list_of(numbers, Heap::int)))
}

fn hypothesis(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (Some(Hypothesis { clause, label }), heap) = m.state_and_heap::<Option<Hypothesis>>()
    else {
        return Ok(false);
    };
    let goals = Clause::put_goals(heap, &clause.literals);
    let body = heap.conjunction(&goals[1..]);
    let label = label.map(|label| {
        let [p, n, l] =
            [label.positives, label.negatives, label.length].map(|count| heap.int(count as i64));
        let score = aleph_state::score_term(heap, label.score);
        heap.list(&[p, n, l, score])
    });
    Ok(m.unify(args[0], goals[0])
        && m.unify(args[1], body)
        && label.is_none_or(|label| m.unify(args[2], label)))
}

fn covers(m: &mut Machine, args: &[Cell], sign: Sign) -> Result<bool, Stop> {
    let clause = hypothesis::current(m)?.clause;
    let (task, mut theory) = (session::declared(m)?, m.state::<LearnerSession>().theory.clone());
    theory.rules.push(Rule { number: 0, clause });
    let examples = task.examples.signed(sign);
    let covered =
        session::proving(m, &task, |proving| theory.last_rule_covers(&task, examples, proving))?;
    let count = covered.count();
    if let [result] = args {
        return Ok(m.unify_with(*result, |heap| heap.int(count as i64)));
    }
    let atoms = show::listed(&layout(m), covered.members().map(|at| &examples[at]));
    write_output(m, &format!("{atoms}[examples covered] [{count}]\n")).map(|()| true)
}

fn test(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let paths = paths(m, args[0])?;
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        return Err(refusal(format!("there is no file {}", missing.display())));
    }
    // Read as negatives, examples keep their variables, as a query does.
    let mut examples = Examples::default();
    let ((), errors) = counting_errors(m, |m| {
        paths.iter().for_each(|path| aleph::read(m, &mut examples, path, Sign::Negative, true))
    });
    if errors > 0 {
        return Err(refusal("the test examples cannot all be read"));
    }
    let (task, theory) = session::tested(m)?;
    let covered =
        session::proving(m, &task, |proving| theory.assess(&task, &examples, proving))?.covered;
    if args::atom(m.term(args[1]))? == atom!("show") {
        let ops = m.program().ops().clone();
        let verdict = |at| if covered.contains(at) { "covered" } else { "not covered" };
        let lines = examples
            .iter()
            .enumerate()
            .map(|(at, atom)| format!("[{}] {}\n", verdict(at), writeq(atom.term(), &ops)));
        write_output(m, &lines.collect::<String>())?;
    }
    let [covered, total] =
        [covered.count(), examples.negatives.len()].map(|count| m.heap_mut().int(count as i64));
    Ok(m.unify(args[2], covered) && m.unify(args[3], total))
}

fn rules_text(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let text = layout(m).rules(&m.state::<LearnerSession>().theory);
    Ok(m.unify_with(args[0], |heap| heap.string(&text)))
}

fn features_text(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let settings = m.state::<Declarations>().settings.clone();
    let text = show::feature_lines(&TheoryPrinter::on(m, &settings), m.state(), Some(":- "));
    Ok(m.unify_with(args[0], |heap| heap.string(&text)))
}
