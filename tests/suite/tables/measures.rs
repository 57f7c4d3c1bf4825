//! The sorted index gives what plain proof does, for any table test.

use std::sync::Arc;

use hornbeam::Engine;
use hornbeam::internals::measure::{self, GoalBuilder, MeasureReader, Precision, Ramp};
use hornbeam::internals::model::{self, Dataset, LinearTerm, ProofContext, query_text};
use hornbeam::internals::task::{self, Task, ace};
use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::{dated, output};
use crate::folder::Folder;

#[test]
fn the_index_agrees_with_plain_proof() {
    for (seed, options) in (0..).zip(dated::IMPORTS.iter().cycle().take(8)) {
        let (folder, mut engine) = (Folder::new(&[]), Engine::new());
        dated::write(&folder, "", &dated::tables(seed, 40));
        output(&folder, &format!("import {} --target cases.y -o t {options}", dated::FILES));
        task::load(engine.machine(), &folder.path().join("t")).unwrap();
        let mut task = Task::declared_on(engine.machine());
        ace::define_aggregate(task.background.program_mut());
        let target = task.language().unwrap().target.clone();
        let store = model::column_store(&task, &target, |_, _| true).unwrap();
        let (schema, keys) = (&store.schema, Dataset::keys(&task, &target).unwrap());
        let (random, all) =
            (&mut ChaCha8Rng::seed_from_u64(seed), Vec::from_iter(0..keys.len() as u32));
        let (mut indexed, mut varied, reader) =
            (0, 0, MeasureReader::new(&store, &all, usize::MAX / 1024));
        for round in 0..150 {
            let (test, mut next) = (dated::test(schema, random), 1);
            let mut builder = GoalBuilder::new(schema, &mut next);
            let value = (round % 2 == 0).then(|| builder.measure(&test.measure));
            value.is_none().then(|| builder.test(&test));
            let (mut goals, ramp) =
                (builder.finish(), Ramp { low: Some(0.1), high: Some(30.0), centre: 0.5 });
            goals.extend(value.map(|value| GoalBuilder::ramp(&ramp, value, next).into()));
            let text = format!("{options}: {}", query_text(&target, &goals).1);
            let parsed = measure::parse(schema, goals.iter().map(Arc::as_ref), value.map(|_| next));
            assert!(parsed.is_some(), "{text}");
            let Some(quick) = model::decide(&store, &[parsed], &Default::default()).remove(0)
            else {
                continue;
            };
            let plain = ProofContext::new(&task).run(&task.background, |prover| {
                let reader = &mut model::reader(&keys, &target, prover, 1 << 20);
                let holds = reader.answers(goals.iter().map(Arc::as_ref), None, &all, true)?;
                let term = LinearTerm { goals: goals.clone(), value: next, weights: Vec::new() };
                Ok((
                    holds.iter().map(|it| it.0 as usize).collect_vec(),
                    term.prove(reader, all.len())?,
                ))
            });
            let (holds, plain) = plain.unwrap();
            assert_eq!(quick.holds.members().collect_vec(), holds, "{text}");
            if value.is_some() {
                let rough = reader.columns(&[&test.measure], Precision::Quick).remove(0).unwrap();
                for &at in &holds {
                    assert_eq!(quick.values[at], plain.values[at], "{text}");
                    let is_near = (ramp.at(rough[at]) - plain.values[at]).abs() < 1e-9;
                    assert!(is_near, "{text}");
                }
            }
            (indexed, varied) =
                (indexed + 1, varied + usize::from(!holds.is_empty() && holds.len() < all.len()));
        }
        assert!(indexed > 110 && varied > 50, "{options}: {indexed} and {varied}");
    }
}
