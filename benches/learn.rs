//! Times `hornbeam learn` on every task under a folder.
//!
//! `cargo bench --bench learn -- FOLDER [OPTION...]` passes the options to `learn`, and prints a
//! row a task: the quickest of up to five runs, loading included. A task is a `.b` file, a `.s`
//! file, or a `.pl` file that holds its own examples. Without a folder it times `examples`.

mod timing;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

fn row(task: &Path, options: &[OsString]) -> Result<String> {
    let timing::Run { cost, report: Some(report), .. } = timing::quickest(task, options)? else {
        return Ok("| | | | refused".into());
    };
    let clauses = report["clauses"].as_array().map_or(0, Vec::len);
    Ok(format!("{cost} | {clauses} | {}", report["stopped"].as_str().unwrap_or_default()))
}

fn is_task(path: &Path) -> bool {
    let has_examples = |text: Vec<u8>| memchr::memmem::find(&text, b"begin_in_pos").is_some();
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("b" | "s") => true,
        Some("pl") => std::fs::read(path).is_ok_and(has_examples),
        _ => false,
    }
}

fn main() -> Result<()> {
    let mut args = std::env::args_os().skip(1).filter(|arg| arg != "--bench");
    let (folder, options) = (args.next().unwrap_or("examples".into()), Vec::from_iter(args));
    println!("| Task | Seconds | Processor seconds | Peak MB | Clauses | Stopped |");
    println!("|---|---|---|---|---|---|");
    for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
        let path = entry?.into_path();
        if is_task(&path) {
            println!("| {} | {} |", path.strip_prefix(&folder)?.display(), row(&path, &options)?);
        }
    }
    Ok(())
}
