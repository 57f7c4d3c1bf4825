//! Writing terms (ISO 8.14.2).

use super::OptionTerm;
use super::characters::with_stream;
use super::table::{self, StreamDirection, capture_output};
use crate::atom;
use crate::builtins::args;
use crate::engine::{Builtins, Definition, Limits, Machine, Stop};
use crate::syntax::{self, WriteOptions, chars};
use crate::term::{Atom, Cell, Functor, Term};

pub(super) fn register(table: &mut Builtins) {
    type TermToText = fn(&mut Machine, Cell) -> Result<String, Stop>;
    let styles: [(&str, TermToText, &str); 6] = [
        (
            "write",
            |m, term| Ok(text_of(m, term, &WriteOptions::plain())),
            "write([+Stream,] @Term): Writes it with operators and without quotes.",
        ),
        (
            "writeln",
            |m, term| Ok(text_of(m, term, &WriteOptions::plain()) + "\n"),
            "writeln([+Stream,] @Term): write/1, then nl/0.",
        ),
        (
            "writeq",
            |m, term| Ok(text_of(m, term, &WriteOptions::quoted())),
            "writeq([+Stream,] @Term): Writes it so that it reads back.",
        ),
        (
            "print",
            printed,
            "print([+Stream,] @Term): Calls portray/1 if that succeeds, and else writeq/1.",
        ),
        (
            "write_canonical",
            |m, term| Ok(canonical(m, term)),
            "write_canonical([+Stream,] @Term): Writes it quoted, without operators.",
        ),
        (
            "portray_clause",
            |m, term| Ok(syntax::portray_clause(m.term(term), m.program().ops())),
            "portray_clause([+Stream,] @Clause): Writes it as listing/1 does.",
        ),
    ];
    for (name, style, help) in styles {
        with_stream(table, name, 1, help, move |m, stream, args| {
            let found = table::select(m, stream, StreamDirection::Output, Some(false))?;
            let text = style(m, args[0])?;
            found.write(m, text.as_bytes())
        });
    }
    let help = "write_term([+Stream,] @Term, +Options): Takes quoted, ignore_ops, numbervars, max_depth...";
    with_stream(table, "write_term", 2, help, |m, stream, args| {
        let found = table::select(m, stream, StreamDirection::Output, Some(false))?;
        let text = with_options(m, args[0], args[1])?;
        found.write(m, text.as_bytes())
    });
}

pub(in crate::builtins) fn text_of(m: &Machine, term: Cell, options: &WriteOptions) -> String {
    syntax::write(m.term(term), m.program().ops(), options)
}

pub(super) fn canonical(m: &Machine, term: Cell) -> String {
    let variable_names = syntax::name_variables(m.term(term));
    let options =
        WriteOptions { quoted: true, ignore_ops: true, variable_names, ..Default::default() };
    text_of(m, term, &options)
}

pub(super) fn printed(m: &mut Machine, term: Cell) -> Result<String, Stop> {
    let hook = m.program().definition(Functor::new(atom!("portray"), 1));
    if !matches!(hook, Definition::Undefined) && m.term(term).as_var().is_none() {
        let goal = m.heap_mut().compound(atom!("portray"), &[term]);
        let (outcome, text) = capture_output(m, |m| m.succeeds(goal, Limits::default()));
        if outcome? {
            return Ok(text);
        }
    }
    Ok(text_of(m, term, &WriteOptions::quoted()))
}

pub(super) fn with_options(m: &Machine, term: Cell, list: Cell) -> Result<String, Stop> {
    let (mut options, mut dot, mut newline) = (WriteOptions::default(), false, false);
    for setting in OptionTerm::all(m.term(list), "write_option")? {
        let count = |most| {
            let count = setting.value.as_int().filter(|n| (0..=most).contains(n));
            count.ok_or_else(|| setting.invalid())
        };
        match setting.name {
            "quoted" => options.quoted = setting.flag()?,
            "ignore_ops" => options.ignore_ops = setting.flag()?,
            "numbervars" => options.numbervars = setting.flag()?,
            "priority" => options.priority = count(1200)? as u16,
            "max_depth" if count(i64::MAX)? > 0 => options.max_depth = count(i64::MAX)? as usize,
            "spacing" => {
                options.spacing = setting.one_of(&["standard", "next_argument"])? != "standard"
            }
            "variable_names" => name_variables(setting, &mut options)?,
            "fullstop" => dot = setting.flag()?,
            "nl" => newline = setting.flag()?,
            "max_depth" | "portray" | "cycles" | "module" | "attributes" => {}
            _ => return Err(setting.unknown()),
        }
    }
    let mut text = text_of(m, term, &options);
    if dot {
        text += if text.ends_with(chars::is_symbol) { " ." } else { "." };
    }
    text.extend(newline.then_some('\n').or(dot.then_some(' ')));
    Ok(text)
}

fn name_variables(setting: OptionTerm<'_>, options: &mut WriteOptions) -> Result<(), Stop> {
    let is_unbound = |term: Term<'_>| term.as_var().is_some();
    for pair in args::list(setting.value)? {
        match pair.matching(Atom::EQUALS) {
            Some([name, value]) if let Some(name) = name.as_atom() => {
                if let Some(var) = value.as_var() {
                    options.variable_names.entry(var).or_insert_with(|| name.to_string());
                }
            }
            Some([name, _]) if is_unbound(name) => return Err(Stop::instantiation_error()),
            _ if is_unbound(pair) => return Err(Stop::instantiation_error()),
            _ => return Err(setting.unknown()),
        }
    }
    Ok(())
}
