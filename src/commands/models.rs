//! Builtins that save a model, and that use a saved one on the task that has been read.

use std::path::Path;

use super::induce::{output_name, path, paths};
use super::session::{self, LearnerSession};
use crate::atom;
use crate::builtins::{report, save_text, writable_path, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::model::sql::Dialect;
use crate::model::{
    Error, ExampleSource, Model, PredictionTable, Predictor, RuleSet, SavedModel, model_file,
};
use crate::options::Parse;
use crate::tables::{Schema, holds_tables};
use crate::task::{refusal, sources};
use crate::term::{Atom, Cell, Heap, Stored, Term};

pub fn register(table: &mut Builtins) {
    table
        .effect("save_model", 1, save_model)
        .help("save_model(+File): Saves the theory or the model that was learnt last.");
    for arity in [1, 2] {
        table.effect("test_model", arity, test_model).help(
            "test_model(+File), test_model(+File, +Files): Prints a saved model's scores on the task's examples, or on those in other files.",
        );
        table.effect("verify_model", arity, verify_model).help(
            "verify_model(+File), verify_model(+File, +Files): Scryer Prolog gets the same predictions from a saved model.",
        );
        table.effect("model_sql", arity + 1, model_sql).help(
            "model_sql(+File, -Query), model_sql(+File, +Dialect, -Query): The query for a saved model over imported tables, as a string. Dialect is sqlite, which is the default, postgresql or duckdb.",
        );
    }
    table.effect("model_accuracy", 3, model_accuracy).help(
        "model_accuracy(+File, +Files, -Accuracy): A saved model's accuracy on the examples in Files; with [], on the task's.",
    );
    table.effect("predict_model", 3, predict_model).help(
        "predict_model(+File, +Examples, -Predictions): For a list of examples, a file of them or a list of tables, each prediction(Example, Label, [Class-Probability, ...]).",
    );
    table
        .effect("explain_model", 2, explain_model)
        .help("explain_model(+File, +Example): Prints the reasons for a saved model's prediction.");
    table
        .effect("export_model", 2, export_model)
        .help("export_model(+File, +Page): Writes an HTML report on a saved model.");
}

/// Makes a model the one that `save_model/1` saves.
pub fn keep_model(m: &mut Machine, model: Model) {
    m.state::<LearnerSession>().model = Some(model.into());
}

fn save(m: &mut Machine, name: Cell, text: &str) -> Result<bool, Stop> {
    let name = output_name(m, name)?;
    save_text(m, &name, text).map(|()| true)
}

fn save_model(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let task = session::declared(m)?;
    let LearnerSession { model, theory, is_finished, .. } = m.state::<LearnerSession>().clone();
    let model = match model {
        Some(model) => model,
        None if theory.rules.is_empty() && !is_finished => {
            return Err(refusal("nothing has been learnt yet"));
        }
        None => {
            let training =
                session::proving(m, &task, |it| theory.assess(&task, &task.examples, it))?;
            Model::Rules(RuleSet::new(theory, &training)).into()
        }
    };
    let name = sources::file_name(m.term(args[0]))?;
    let file = writable_path(m, &name).unwrap_or(name.into());
    save(m, args[0], &model_file(&model, &task, Some(&file)))
}

fn open(path: &Path) -> Result<SavedModel, Stop> {
    SavedModel::open(path).map_err(|problem| {
        let place = problem.location.map(|at| format!("{at}: ")).unwrap_or_default();
        refusal(place + &problem.message)
    })
}

/// Runs `work` on the model in a file, and on the examples in some others.
fn using<T>(
    m: &mut Machine,
    file: Cell,
    files: Option<&Cell>,
    is_unlabelled: bool,
    work: impl FnOnce(&mut Predictor) -> Result<T, Error>,
) -> Result<T, Stop> {
    let saved = open(&path(m, file)?)?;
    let paths = paths(m, files.copied().unwrap_or(Cell::NIL))?;
    let mut task = session::declared(m)?;
    if !saved.schema.is_empty() && m.program().clause_count(Schema::functor()) == 0 {
        saved.load_alone(&mut task.background)?;
    }
    let source = ExampleSource { paths: &paths, is_unlabelled, keep_going: false };
    Ok(Predictor::using(saved, &task, source, &mut |problem| report(m, problem), work)?)
}

fn test_model(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let text =
        using(m, args[0], args.get(1), false, |it| it.test().and_then(|all| it.performance(&all)))?;
    write_output(m, &text).map(|()| true)
}

fn model_accuracy(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let accuracy = using(m, args[0], args.get(1), false, Predictor::test)?.score().accuracy();
    let accuracy = accuracy.ok_or_else(|| refusal("a model of numbers has no accuracy"))?;
    Ok(m.unify(args[2], Cell::float(accuracy)))
}

fn predict_model(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let first = m.term(args[1]).args().next().map(Term::cell);
    let names_tables = first.is_some_and(|it| path(m, it).is_ok_and(|it| holds_tables(&it)));
    let table = match m.term(args[1]).as_list().filter(|_| !names_tables) {
        Some(examples) => {
            let examples: Vec<Stored> = examples.into_iter().map(Stored::new).collect();
            using(m, args[0], None, true, |it| it.predict_each(&examples))?
        }
        None => using(m, args[0], args.get(1), true, Predictor::predict)?,
    };
    let rows = 0..table.examples.len();
    Ok(m.unify_with(args[2], |heap| heap.list_of(rows, |heap, at| row(heap, &table, at))))
}

/// A label of several numbers is a list of them.
fn row(
    heap: &mut Heap,
    PredictionTable { examples, outputs, .. }: &PredictionTable,
    at: usize,
) -> Cell {
    let values: Vec<Cell> = outputs.row(at).iter().copied().map(Cell::float).collect();
    let label = match (outputs.chosen.get(at), &values[..]) {
        (Some(&class), _) => heap.value(outputs.classes[class]),
        (None, &[number]) => number,
        (None, _) => heap.list(&values),
    };
    let pair = |(&class, probability)| {
        let class = heap.value(class);
        heap.compound(Atom::MINUS, &[class, probability])
    };
    let pairs: Vec<Cell> = outputs.classes.iter().zip(values).map(pair).collect();
    let args = [heap.put(&examples[at]), label, heap.list(&pairs)];
    heap.compound(atom!("prediction"), &args)
}

fn explain_model(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let example = Stored::new(m.term(args[1]));
    let explanation = using(m, args[0], None, true, |it| it.explain(example.term()))?;
    write_output(m, &explanation.to_string()).map(|()| true)
}

fn verify_model(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let verdict = using(m, args[0], args.get(1), true, Predictor::verify)?;
    write_output(m, &verdict.to_string()).map(|()| verdict.differences.is_empty())
}

fn model_sql(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let dialect = match *args {
        [_, name, _] => {
            let name = m.term(name);
            let name = name.as_atom().ok_or_else(|| Stop::expected("atom", name))?;
            Dialect::parse(name.as_str())
                .map_err(|why| refusal(format!("{name} is no dialect: {why}")))?
        }
        _ => Dialect::Sqlite,
    };
    let query = using(m, args[0], None, true, |it| it.sql(dialect))?;
    Ok(m.unify_with(args[args.len() - 1], |heap| heap.string(&query)))
}

fn export_model(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (file, page) = (path(m, args[0])?, path(m, args[1])?);
    if same_file::is_same_file(&file, page).unwrap_or(false) {
        return Err(refusal("the model and its report need a file each"));
    }
    let title = open(&file)?.title();
    let text = using(m, args[0], None, false, |it| it.html(&title))?;
    save(m, args[1], &text)
}
