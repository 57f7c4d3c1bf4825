//! Saved models: their format, and the commands that use them.

mod commands;
mod format;
mod fronts;
mod page;
mod random;

use std::path::{Path, PathBuf};

use hornbeam::internals::model::{ModelOutputs, PredictionTable};
use hornbeam::internals::syntax::{self, Ops};
use hornbeam::{Engine, Model};

use crate::folder::Folder;

/// Files of format 1 as the first release wrote them. They must never be written again.
const SAMPLES: [&str; 7] = ["rules", "tree", "list", "regression", "forest", "boost", "weighted"];

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models")
}

/// A copy of the samples and their tasks.
fn folder() -> Folder {
    let folder = Folder::new(&[]);
    for file in samples().read_dir().unwrap().map(Result::unwrap) {
        folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    folder
}

/// Checks that one example's goal, whose label is `L`, gives what was predicted.
#[track_caller]
fn assert_proves(
    engine: &mut Engine,
    goal: &str,
    outputs: &ModelOutputs,
    at: usize,
    context: &str,
) {
    let answer = engine.query(goal).unwrap().next().map(Result::unwrap);
    let label = match answer {
        Some(answer) if goal.contains('L') => answer["L"].to_string(),
        Some(_) => "pos".into(),
        None => "neg".into(),
    };
    if let Some(&class) = outputs.chosen.get(at) {
        let class = syntax::writeq(outputs.classes[class].term(), &Ops::default());
        assert_eq!(label, class, "{goal} in\n{context}");
    } else {
        assert_eq!(label.parse::<f64>().unwrap(), outputs.row(at)[0], "{goal} in\n{context}");
    }
}

/// Checks a sample's predictions against those of its file, consulted after a background.
#[track_caller]
fn assert_runs_as_a_program(path: &Path) -> PredictionTable {
    let (table, text) = (
        Model::open(path).unwrap().predict(&[]).unwrap().into_table(),
        std::fs::read_to_string(path).unwrap(),
    );
    let beside = |name| std::fs::read_to_string(path.with_file_name(name)).unwrap();
    for (at, example) in table.examples.iter().enumerate() {
        let name = example.term().args().next().unwrap().as_atom().unwrap();
        let (background, goal) = match example.term().functor().unwrap().name.as_str() {
            "loyal" => (beside("orders.pl"), format!("loyal({name})")),
            "grade" => (beside("orders.pl"), format!("grade({name}, [L])")),
            _ => {
                let models = beside("spending.kb");
                let own = models.lines().nth(at).unwrap();
                (format!("{}{own}", beside("spending.bg")), "class([L])".into())
            }
        };
        let mut engine = Engine::new();
        engine.consult_text(&background).unwrap();
        engine.consult_text(&text).unwrap();
        assert_proves(&mut engine, &goal, &table.outputs, at, &text);
    }
    table
}
