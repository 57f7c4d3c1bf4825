//! Times every job through the command line, its builtin and Rust, on two sizes of made-up tables.
//!
//! `cargo bench --bench fronts [-- CLIENTS...]`

#[path = "../tests/suite/tables/made_up.rs"]
mod made_up;

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use hornbeam::{Datum, Engine, ImportOptions, Learner, Model, Protocol, Tables};
use itertools::Itertools;

/// A job's arguments, its goal, and the same in Rust. Each begins with loading.
type Job = (String, String, Box<dyn Fn() -> Result<()>>);

fn loaded() -> Result<Engine> {
    let mut engine = Engine::new();
    engine.load_task("task")?;
    Ok(engine)
}

fn job<T>(args: &str, goal: &str, rust: impl Fn() -> Result<T> + 'static) -> Job {
    (args.into(), goal.into(), Box::new(move || rust().map(drop)))
}

fn learning(name: &str, goal: &str) -> Job {
    let learner: Learner = name.parse().expect("it is a learner");
    let goal = format!("read_all(task), {goal}");
    job(&format!("learn task --learner {name}"), &goal, move || Ok(loaded()?.learn(learner)?))
}

fn jobs(files: &[String], key: &str) -> Vec<Job> {
    let (tables, fresh, example) = (files.to_vec(), files.to_vec(), Datum::from(key));
    let import = move || {
        let options = ImportOptions {
            target: "clients.left".into(),
            force: true,
            ..ImportOptions::default()
        };
        Ok(Engine::new().import(&tables, "task", &options)?)
    };
    let (model, quoted) =
        (|| Model::open("model.pl"), files.iter().map(|it| format!("'{it}'")).join(","));
    let with_task = |args: &str, goal: &str, rust: fn() -> Result<()>| {
        job(args, &format!("read_all(task), {goal}"), rust)
    };
    vec![
        job(
            &format!("import {} --target clients.left --force -o task", files.join(" ")),
            &format!("import([{quoted}], 'clients.left', task, [force])"),
            import,
        ),
        with_task("check task", "check", || Ok(loaded()?.check().map(drop)?)),
        learning("rules", "induce"),
        with_task("learn task --learner tree -o model.pl", "tilde, save_model('copy.pl')", || {
            Ok(loaded()?.learn(Learner::Tree)?.save("model.pl")?)
        }),
        learning("foil", "induce(foil)"),
        learning("beam", "induce(beam)"),
        learning("genetic", "induce(genetic)"),
        learning("forest", "forest"),
        learning("boost", "boost"),
        learning("mdl", "mdl"),
        learning("weighted", "weighted"),
        learning("auto", "auto"),
        with_task("cv task --learner tree", "cv([learner(tree)])", || {
            Ok(loaded()?.cross_validate(Learner::Tree, &Protocol::default()).map(drop)?)
        }),
        with_task("features task -o table", "feature_table(table)", || {
            Ok(std::fs::write("table.csv", loaded()?.features(&Default::default())?.to_csv())?)
        }),
        with_task("test model.pl", "test_model('model.pl')", || {
            Ok(Model::open("model.pl")?.test(&[]).map(drop)?)
        }),
        with_task(
            "predict model.pl",
            "findall(E, example(_, _, E), Es), predict_model('model.pl', Es, _)",
            || Ok(Model::open("model.pl")?.predict(&[]).map(drop)?),
        ),
        job(
            &format!("predict model.pl {}", files.join(" ")),
            &format!("predict_model('model.pl', [{quoted}], _)"),
            move || Ok(model()?.predict(&Tables::from_files(&fresh))?.to_csv()),
        ),
        job(
            &format!("explain model.pl {key}"),
            &format!("read_all(task), explain_model('model.pl', '{key}')"),
            move || Ok(model()?.explain(&example, &[])?),
        ),
        with_task("export model.pl --sql", "model_sql('model.pl', _)", || {
            Ok(Model::open("model.pl")?.to_sql().map(drop)?)
        }),
    ]
}

fn run<'a>(args: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let output = Command::new(env!("CARGO_BIN_EXE_hornbeam")).args(args).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// The seconds that a job takes. Why it failed goes to the standard error.
fn seconds(job: impl FnOnce() -> Result<()>) -> String {
    let started = Instant::now();
    match job().inspect_err(|error| eprintln!("{error:#}")) {
        Ok(()) => format!("{:.3}", started.elapsed().as_secs_f64()),
        Err(_) => "failed".into(),
    }
}

fn main() -> Result<()> {
    let sizes = std::env::args().skip(1).filter(|arg| arg != "--bench").map(|arg| arg.parse());
    let sizes: Vec<usize> = sizes.try_collect()?;
    println!("| Clients | Job | Command | Builtin | Rust |\n|--:|---|--:|--:|--:|");
    for clients in if sizes.is_empty() { vec![500, 5000] } else { sizes } {
        let (folder, tables) = (tempfile::tempdir()?, made_up::tables(clients, 0.05, 77));
        std::env::set_current_dir(folder.path())?;
        tables.iter().try_for_each(|(name, text)| std::fs::write(name, text))?;
        let files = tables.iter().map(|table| table.0.to_string()).collect_vec();
        let first = tables.iter().find(|table| table.0.starts_with("clients")).map(|it| &it.1);
        let key = first.and_then(|text| text.lines().nth(1)?.split(',').next()).unwrap_or_default();
        for (args, goal, rust) in jobs(&files, key) {
            let command = seconds(|| run(args.split(' ')));
            let builtin = seconds(|| run(["-g", &goal]));
            println!("| {clients} | `{args}` | {command} | {builtin} | {} |", seconds(rust));
        }
    }
    Ok(())
}
