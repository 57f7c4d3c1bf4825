//! `import/3` and `import/4`: tables become a task.

use std::path::Path;

use super::induce::paths;
use crate::api::import;
use crate::builtins::{args, writable_path, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::options::options;
use crate::syntax::Encoding;
use crate::tables::{ImportOptions, ReadOptions};
use crate::task::import::outputs;
use crate::task::{refusal, sources};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    table.effect("import", 3, builtin).help(
        "import(+Files, +Target, +Stem): Turns CSV files or SQLite databases into the task \
         Stem.b, which predicts Target, such as 'customers.churned'.",
    );
    table.effect("import", 4, builtin).help(
        "import(+Files, +Target, +Stem, +Options): The same, with the options of hornbeam import, \
         such as [force, date_order(dmy), type('customers.zip'=category)].",
    );
}

fn builtin(m: &mut Machine, given: &[Cell]) -> Result<bool, Stop> {
    let files = paths(m, given[0])?;
    // A directive may ask for this, so each file must be one that the program may write.
    let names = outputs(Path::new(&sources::file_name(m.term(given[2]))?));
    let [stem, rest @ ..] = names.map(|name| {
        let path = writable_path(m, &name.to_string_lossy());
        path.map_err(|error| refusal(format!("cannot write {}: {error}", name.display())))
    });
    let (stem, listed) = (stem?, given.get(3).copied().unwrap_or(Cell::NIL));
    rest.into_iter().try_for_each(|path| path.map(drop))?;
    let target = m.heap_mut().compound(Atom::new("target"), &given[1..2]);
    let listed = [vec![m.term(target)], args::list(m.term(listed))?].concat();
    let (mut options, mut reading, mut own) =
        <(ImportOptions, ReadOptions, EncodingOption)>::default();
    super::options::read(m, &listed, &mut [&mut options, &mut reading, &mut own])?;
    options.reading = ReadOptions { encoding: own.encoding, ..reading };
    let imported = import(m, &files, &stem, &options).map_err(|error| refusal(error.0))?;
    write_output(m, &imported.to_string()).map(|()| true)
}

options! {
    /// What only the builtin takes, since it has no other way to name an encoding.
    struct EncodingOption {
        /// The encoding of the CSV files
        encoding: Option<Encoding> = "encoding"("NAME");
    }
}
