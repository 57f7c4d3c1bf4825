//! Every file of the corpus is read without an error, and what is written of it reads back.

use std::fs;
use std::path::{Path, PathBuf};

use hornbeam::internals::syntax::{self, OpKind, Ops, Reader, SyntaxError};
use hornbeam::internals::term::{Atom, Heap, Stored};

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path())
}

fn prolog_files(directory: &Path) -> Vec<PathBuf> {
    let kinds = ["b", "f", "n", "pl", "yap", "bk", "s", "kb", "bg"];
    let is_prolog =
        |path: &PathBuf| kinds.iter().any(|kind| path.extension() == Some(kind.as_ref()));
    let files = |path: PathBuf| if path.is_dir() { prolog_files(&path) } else { vec![path] };
    entries(directory).flat_map(files).filter(is_prolog).collect()
}

fn errors(path: &Path) -> Vec<SyntaxError> {
    let (mut ops, mut heap, mut errors) = (Ops::default(), Heap::default(), Vec::new());
    for name in ["#", "*", "+-"] {
        ops.add(500, OpKind::Fy, Atom::new(name));
    }
    let text = fs::read(path).unwrap();
    let mut reader = Reader::new(&text, Atom::new(&path.display().to_string()));
    while let Some(clause) = reader.read(&mut heap, &ops) {
        match clause.map(|cell| heap.term(cell)) {
            Ok(term) => {
                let written = syntax::writeq(term, &ops);
                assert!(syntax::parse(&written, &ops) == Ok(Stored::new(term)), "{written}");
            }
            Err(error) => errors.push(error),
        }
        heap.truncate(0);
    }
    errors
}

#[test]
fn only_the_truncated_task_has_syntax_errors() {
    // Popper's tasks are partly in ASP, and partly use the operators of library(clpfd).
    let mut files = prolog_files(Path::new("../shared/corpus"));
    files.retain(|path| !path.starts_with("../shared/corpus/popper"));
    let (truncated, others): (Vec<_>, Vec<_>) = files
        .iter()
        .flat_map(|path| errors(path))
        .map(|error| error.to_string())
        .partition(|error| error.contains("poker-truncated"));
    assert_eq!(others, Vec::<String>::new());
    assert!(!truncated.is_empty());
}
