//! What a theory predicts when the label is an argument: its first answer.
//!
//! That a theory covers `colour(a, red)` is worth little if it covers `colour(a, blue)` too.

use itertools::Itertools;

use super::cases::relabelled;
use crate::atom;
use crate::cover::Clause;
use crate::model::{Error, Labels, ModelOutputs, NodeStatistics, ProofContext, Theory};
use crate::task::Task;
use crate::task::language::Target;
use crate::term::{Atom, Functor, Heap, Stored, Term, Value, View};

/// The theory's answer for each positive, and the places of those that have none. For them, the
/// commonest or the mean of the `training` labels stands in.
pub fn outputs(
    theory: &Theory,
    task: &Task,
    target: &Target,
    labels: &Labels,
    training: &[u32],
    proving: &mut ProofContext,
) -> Result<(ModelOutputs, Vec<usize>), Error> {
    let (mut theory, template, place) = (theory.clone(), target.head.template, target.predicted[0]);
    theory.rules.iter_mut().for_each(|rule| keep_distribution(&mut rule.clause));
    let goal = |example: &Stored| relabelled(example, target, Heap::var);
    let goals: Vec<Stored> = task.examples.positives.iter().map(goal).collect();
    let answers = theory.answers(task, &goals, proving)?;
    let default = NodeStatistics::of(training, labels, |_| 1.0);
    let answers = answers.iter().map(|it| Some(template.match_places(it.as_ref()?.term())?[place]));
    let (classes, prior) = match labels {
        Labels::Classes { names, .. } => {
            (names.clone(), default.values.iter().map(|it| it / default.weight).collect())
        }
        Labels::Numbers { .. } => (Vec::new(), vec![default.values[0]]),
    };
    let row = |answer| match classes.is_empty() {
        true => mean(answer).map(|it| vec![it]),
        false => probabilities(answer, &classes),
    };
    let rows: Vec<Option<Vec<f64>>> = answers.map(|answer| answer.and_then(row)).collect();
    let filled = || rows.iter().map(|row| row.as_ref().unwrap_or(&prior));
    let likeliest = |row: &Vec<f64>| row.iter().position_max_by(|a, b| a.total_cmp(b));
    let chosen = filled().filter(|_| !classes.is_empty()).filter_map(likeliest).collect();
    let (width, values) = (prior.len(), filled().flatten().copied().collect());
    let unanswered = rows.iter().positions(Option::is_none).collect();
    Ok((ModelOutputs { classes, chosen, width, values }, unanswered))
}

/// Makes a leaf of Aleph's tree answer with its distribution, and not with a draw from it.
fn keep_distribution(clause: &mut Clause) {
    let random = Functor::new(atom!("random"), 2);
    if clause.body().last().is_some_and(|last| last.template.predicate == random) {
        let kept = Stored::build(|heap| {
            let mut goals = Clause::put_goals(heap, &clause.literals);
            let last = goals.pop().expect("it has a body");
            let args = heap.term(last).arg_cells();
            goals.push(heap.compound(Atom::EQUALS, &args));
            Clause::join(heap, &goals)
        });
        *clause = Clause::of(kept.term()).expect("its goals are callable");
    }
}

fn mean(answer: Term<'_>) -> Option<f64> {
    match answer.matching(atom!("normal")).map_or(answer, |[mean, _]| mean).view() {
        View::Int(int) => Some(int as f64),
        View::Float(float) => float.is_finite().then_some(float),
        _ => None,
    }
}

/// Those of a class, or of a list `[Probability-Class, ...]`.
fn probabilities(answer: Term<'_>, classes: &[Value]) -> Option<Vec<f64>> {
    let place = |class| classes.iter().position(|&it| Some(it) == Value::find(class));
    let mut row = vec![0.0; classes.len()];
    if let Some(class) = place(answer) {
        row[class] = 1.0;
        return Some(row);
    }
    for pair in answer.as_list().filter(|pairs| !pairs.is_empty())? {
        let [probability, class] = pair.matching(Atom::MINUS)?;
        row[place(class)?] = mean(probability)?;
    }
    Some(row)
}
