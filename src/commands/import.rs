//! `import/3` and `import/4`: tables become a task.

use std::path::{Path, PathBuf};

use clap::{Args, FromArgMatches};

use super::induce::path;
use crate::builtins::{args, report, writable_path, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{self, Diagnostic, Encoding, WriteOptions};
use crate::task::tables::{self, Options, Report};
use crate::task::{aleph, refusal};
use crate::term::{Atom, Cell, Term};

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

/// Imports tables in the machine's encoding, unless the options name one, and reports the notes.
pub fn import(
    m: &mut Machine,
    files: &[PathBuf],
    stem: &Path,
    options: &Options,
) -> Result<Report, tables::Error> {
    let mut options = options.clone();
    options.reading.encoding.get_or_insert(*m.state::<Encoding>());
    let imported = tables::import(files, stem, &options, m.program())?;
    imported.notes.iter().for_each(|note| report(m, Diagnostic::warning(None, note.clone())));
    Ok(imported)
}

fn builtin(m: &mut Machine, given: &[Cell]) -> Result<bool, Stop> {
    let files = m.term(given[0]).as_list().map(|files| files.iter().map(|it| it.cell()).collect());
    let files: Vec<Cell> = files.unwrap_or(vec![given[0]]);
    let files: Vec<PathBuf> = files.into_iter().map(|it| path(m, it)).collect::<Result<_, _>>()?;
    // A directive may ask for this, so each file must be one that the program may write.
    let names = tables::outputs(Path::new(&aleph::file_name(m.term(given[2]))?));
    let [stem, rest @ ..] = names.map(|name| {
        let path = writable_path(m, &name.to_string_lossy());
        path.map_err(|error| refusal(format!("cannot write {}: {error}", name.display())))
    });
    let (stem, listed) = (stem?, given.get(3).copied().unwrap_or(Cell::NIL));
    rest.into_iter().try_for_each(|path| path.map(drop))?;
    let options = options(m, m.term(given[1]), &args::list(m.term(listed))?)?;
    let imported = import(m, &files, &stem, &options).map_err(|error| refusal(error.0))?;
    write_output(m, &imported.to_string()).map(|()| true)
}

/// Reads `name(Value)` as the command line reads `--name=VALUE`.
fn options(m: &Machine, target: Term<'_>, listed: &[Term<'_>]) -> Result<Options, Stop> {
    let text = |term: Term<'_>| {
        let sides = term.matching::<2>(Atom::new("=")).map_or(vec![term], Vec::from);
        let side = |side| syntax::write(side, m.program().ops(), &WriteOptions::plain());
        sides.into_iter().map(side).collect::<Vec<_>>().join("=")
    };
    let mut words = vec![format!("--target={}", text(target))];
    for &option in listed {
        let name = option.functor().ok_or_else(|| Stop::expected("callable", option))?.name;
        let values: String = option.args().map(|value| format!("={}", text(value))).collect();
        words.push(format!("--{}{values}", name.as_str().replace('_', "-")));
    }
    let encoding = clap::Arg::new("encoding").long("encoding").value_parser(str::parse::<Encoding>);
    let command = clap::Command::new("import").no_binary_name(true).disable_help_flag(true);
    let read = Options::augment_args(command.arg(encoding)).try_get_matches_from(words).and_then(
        |matches| {
            let mut options = Options::from_arg_matches(&matches)?;
            options.reading.encoding = matches.get_one("encoding").copied();
            Ok(options)
        },
    );
    read.map_err(|error| {
        let message = error.to_string();
        refusal(message.lines().next().unwrap_or("").trim_start_matches("error: "))
    })
}
