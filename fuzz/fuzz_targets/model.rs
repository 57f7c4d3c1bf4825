//! Any model file is read or refused, and one that is read can be tested on the task of its sample.

#![no_main]

use std::path::Path;

use hornbeam::Engine;
use hornbeam::internals::model::SavedModel;
use hornbeam_fuzz::{run, write};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/models");

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Err(problem) = SavedModel::parse(text, Path::new("model.pl")) {
        return drop(problem.to_string());
    }
    let is_named = |task: &&str| text.windows(task.len()).any(|word| word == task.as_bytes());
    let task = ["grades.s", "spending.s"].into_iter().find(is_named).unwrap_or("shop.b");
    run(|m| {
        let mut engine = Engine::from(m.fork());
        if engine.load_task(Path::new(SAMPLES).join(task)).is_ok()
            && let Ok(model) = engine.open_model(write("model.pl", text))
        {
            _ = model.to_html(&[]);
        }
    });
});
