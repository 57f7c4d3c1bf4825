//! What Scryer's libraries offer, as `offered.pl` lists it.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::atom;
use crate::builtins::args;
use crate::syntax::{Op, OpKind, Ops, Reader};
use crate::term::{Atom, Functor, Heap, Term};

/// A predicate of Scryer's.
pub struct ScryerPredicate {
    pub library: Atom,
    /// For each argument that is a goal, how many arguments it will be given.
    pub goals: Vec<Option<usize>>,
}

#[derive(Default)]
pub struct ScryerLibraries {
    pub predicates: HashMap<Functor, ScryerPredicate>,
    /// Each library's operators.
    pub operators: HashMap<Atom, Vec<(Atom, Op)>>,
}

pub static OFFERED: LazyLock<ScryerLibraries> = LazyLock::new(|| {
    let (mut offered, mut heap) = (ScryerLibraries::default(), Heap::default());
    let mut reader = Reader::new(include_bytes!("offered.pl"), atom!("offered.pl"));
    while let Some(entry) = reader.read(&mut heap, &Ops::default()) {
        entry
            .ok()
            .and_then(|entry| offered.add(heap.term(entry)))
            .expect("offered.pl is well formed");
    }
    offered
});

impl ScryerLibraries {
    fn add(&mut self, entry: Term<'_>) -> Option<()> {
        let [library, items] = entry.matching(Atom::MINUS)?;
        let library = library.as_atom()?;
        let operators = self.operators.entry(library).or_default();
        for item in items.as_list()? {
            if let Some([priority, kind, name]) = item.matching(atom!("op")) {
                let kind = OpKind::named(kind.as_atom()?.as_str())?;
                operators.push((name.as_atom()?, Op { priority: priority.as_int()? as u16, kind }));
            } else if let Ok(functor) = args::indicator(item) {
                self.predicates.insert(functor, ScryerPredicate { library, goals: Vec::new() });
            } else {
                let goals = item.args().map(|kind| args::natural(kind).ok()).collect();
                self.predicates.insert(item.functor()?, ScryerPredicate { library, goals });
            }
        }
        Some(())
    }
}
