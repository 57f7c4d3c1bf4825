//! The files that an ACE application's commands write, in `tilde/` beside it.

use crate::atom;
use crate::builtins::{self, report};
use crate::engine::Machine;
use crate::model::{Error, Model, ModelOutputs, ProofContext};
use crate::syntax::{self, Diagnostic, Ops};
use crate::task::ace::models::Interpretations;
use crate::task::language::HeadNotation;
use crate::task::{Declarations, ExampleSubset, Task};
use crate::term::{Atom, Cell, Stored};

/// Whether the task is an application.
pub(super) fn is_open(m: &mut Machine) -> bool {
    m.state::<Declarations>().application.is_some()
}

/// Writes `tilde/APP.EXTENSION` beside an application. Other tasks have no output files.
pub(super) fn write(m: &mut Machine, extension: &str, text: &str) {
    let Some(application) = m.state::<Declarations>().application.clone() else { return };
    let name = application.stem.file_name();
    let name = format!("tilde/{}.{extension}", name.unwrap_or_default().display());
    let path = application.stem.with_file_name(&name);
    // As in ACE, a run replaces the outputs of the last.
    let written = builtins::output_path(m, "tilde", "")
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| builtins::output_path(m, &name, ""))
        .and_then(|path| builtins::replace_file(&path, text));
    if let Err(error) = written {
        report(m, Diagnostic::error(None, format!("cannot write {}: {error}", path.display())));
    }
}

const SETS: [&str; 2] = ["training", "testing"];

/// What a model says of each of the [`SETS`] whose predictions the task wants.
pub(super) struct SplitOutputs([Option<(ExampleSubset, ModelOutputs)>; 2]);

impl SplitOutputs {
    pub fn of(
        task: &Task,
        model: &Model,
        sets: [&ExampleSubset; 2],
        proving: &mut ProofContext,
    ) -> Result<SplitOutputs, Error> {
        let mut outputs = |at: usize| {
            let is_wanted = task.settings.write_predictions.contains(&Atom::new(SETS[at]));
            if !is_wanted || sets[at].is_empty() {
                return Ok(None);
            }
            let some = Task { examples: task.examples.select(sets[at]), ..task.fork() };
            model.outputs(&some, proving).map(|outputs| Some((sets[at].clone(), outputs)))
        };
        Ok(SplitOutputs([outputs(0)?, outputs(1)?]))
    }
}

/// Writes `prediction(Example, Predicted).` for each example in the sets that the task names.
pub(super) fn predictions(m: &mut Machine, task: &Task, runs: &[SplitOutputs]) {
    let Some(language) = task.bias.language.as_ref().filter(|_| is_open(m)) else { return };
    let (wanted, models) =
        (&task.settings.write_predictions, m.state::<Interpretations>().names.clone());
    let line = |outputs: &ModelOutputs, at: usize, example: u32| {
        let fact = Stored::build(|heap| {
            let mut example = heap.put(&task.examples.positives[example as usize]);
            if language.target.notation == HeadNotation::Models {
                let mut args = heap.term(example).arg_cells();
                let number = args[0].as_small_int().expect("models are numbered");
                args[0] = heap.put(&models[number as usize - 1].0);
                example = heap.compound(atom!("model"), &args);
            }
            let mut predicted: Vec<Cell> =
                outputs.row(at).iter().map(|&it| Cell::float(it)).collect();
            for (cell, &class) in predicted.iter_mut().zip(&outputs.classes) {
                let args = [heap.value(class), *cell];
                *cell = heap.compound(Atom::new(":"), &args);
            }
            if !outputs.classes.is_empty() && !wanted.contains(&atom!("distribution")) {
                predicted = vec![heap.value(outputs.classes[outputs.chosen[at]])];
            }
            let args = [example, heap.list(&predicted)];
            heap.compound(atom!("prediction"), &args)
        });
        syntax::writeq(fact.term(), &Ops::default()) + ".\n"
    };
    for (set, name) in SETS.into_iter().enumerate().filter(|it| wanted.contains(&Atom::new(it.1))) {
        let lines = runs.iter().flat_map(|run| &run.0[set]).flat_map(|(examples, outputs)| {
            examples.iter().enumerate().map(|(at, example)| line(outputs, at, example))
        });
        write(m, &format!("predictions.{name}"), &lines.collect::<String>());
    }
}
