//! Any settings file is loaded or refused, and one that is loaded can be learnt from.

#![no_main]

use hornbeam::internals::builtins::collect_diagnostics;
use hornbeam::internals::learn::{Algorithm, tree::Tilde};
use hornbeam::internals::model::ProofContext;
use hornbeam::internals::task::{self, Task};
use hornbeam_fuzz::{run, write};

const KEYS: &[u8] = b"
    loan(a, approve). loan(b, approve). loan(c, refuse). loan(d, review). loan(e, refuse).
    account(a, 1, current, 900). account(b, 2, savings, 700). account(c, 3, current, 5).
    account(c, 4, savings, 20.5). account(d, 5, current, 70). missed(3). missed(5).";

const MODELS: &[u8] = b"
    begin(model(1)). pos. worn(gear). size(3). end(model(1)).
    begin(model(2)). pos. worn(gear). worn(chain). size(4). end(model(2)).
    begin(model(3)). neg. worn(wheel). size(9). end(model(3)).
    begin(model(4)). neg. size(7.5). end(model(4)).";

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    write("a.kb", if text.starts_with(b"load(models)") { MODELS } else { KEYS });
    let settings = write("a.s", text);
    run(|m| {
        let (loaded, diagnostics) = collect_diagnostics(m, |m| task::load(m, &settings));
        let mut task = Task::declared_on(m);
        task.settings.threads = Some(1);
        let is_faulty = loaded.is_err() || diagnostics.iter().any(|it| it.is_error());
        if !is_faulty && !task.examples.positives.is_empty() {
            _ = Tilde.learn(&task, &mut ProofContext::new(&task), &mut |_| {});
        }
    });
});
