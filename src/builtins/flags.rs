//! Prolog flags (ISO 7.11 and 8.17), and the environment.

use super::args;
use crate::atom;
use crate::engine::{Builtins, Machine, Program, Stop};
use crate::syntax::TextKind;
use crate::term::{Atom, Cell, Functor, Heap, Term, Value};

pub(super) fn register(table: &mut Builtins) {
    table.effect("set_prolog_flag", 2, set_prolog_flag).help(
        "set_prolog_flag(+Flag, +Value): Sets double_quotes, unknown, stack_limit or another.",
    );
    table
        .pure("current_prolog_flag", 2, current_prolog_flag)
        .help("current_prolog_flag(?Flag, ?Value): Each flag and its value.");
    table
        .effect("create_prolog_flag", 3, create_prolog_flag)
        .help("create_prolog_flag(+Flag, +Value, +Options): Makes a flag of your own.");
    table
        .pure("getenv", 2, getenv)
        .help("getenv(+Name, -Value): The environment has a variable with this name and value.");
}

fn getenv(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let value = std::env::var_os(&*super::text::atomic_text(m.term(args[0]))?);
    Ok(value.is_some_and(|value| m.unify(args[1], Atom::new(&value.to_string_lossy()).into())))
}

#[derive(Clone, Copy)]
enum FlagDomain {
    Fixed(&'static str),
    FixedNumber(i64),
    /// The legal values, the default first.
    Choice(&'static [&'static str]),
    /// A positive integer, with its default.
    Limit(i64),
    /// A list, which starts empty.
    List,
}

const FLAGS: &[(&str, FlagDomain)] = &[
    ("bounded", FlagDomain::Fixed("false")),
    ("max_integer", FlagDomain::FixedNumber(i64::MAX)),
    ("min_integer", FlagDomain::FixedNumber(i64::MIN)),
    ("integer_rounding_function", FlagDomain::Fixed("toward_zero")),
    ("max_arity", FlagDomain::FixedNumber(Functor::MAX_ARITY as i64)),
    ("char_conversion", FlagDomain::Choice(&["off", "on", "false", "true"])),
    ("debug", FlagDomain::Choice(&["off", "on", "false", "true"])),
    ("unknown", FlagDomain::Choice(&["error", "fail", "warning"])),
    ("double_quotes", FlagDomain::Choice(&["string", "codes", "chars", "atom"])),
    // The machine keeps this one.
    ("stack_limit", FlagDomain::Limit(0)),
    #[cfg(feature = "scryer")]
    ("scryer_inferences", FlagDomain::Limit(super::scryer::INFERENCES)),
    // Programs test the dialect to choose between SWI-Prolog's libraries and YAP's.
    ("dialect", FlagDomain::Fixed("swi")),
    ("hornbeam_version", FlagDomain::Fixed(env!("CARGO_PKG_VERSION"))),
    ("argv", FlagDomain::List),
    ("verbose", FlagDomain::Choice(&["normal", "silent"])),
    ("optimise", FlagDomain::Choice(&["true", "false"])),
];

pub(super) fn text_kind_named(name: Atom) -> Option<TextKind> {
    match name.as_str() {
        "string" => Some(TextKind::String),
        "codes" => Some(TextKind::Codes),
        "chars" => Some(TextKind::Chars),
        "atom" => Some(TextKind::Atom),
        _ => None,
    }
}

pub(super) fn text_kind(term: Term<'_>) -> Option<TextKind> {
    term.as_atom().and_then(text_kind_named)
}

/// What text in double quotes reads as in this program.
pub fn double_quotes(program: &Program) -> TextKind {
    let flag = program.flag(atom!("double_quotes"));
    flag.and_then(|value| text_kind(value.term())).unwrap_or_default()
}

/// Sets the flags `argv` and `verbose`.
pub fn set_command_line(m: &mut Machine, argv: &[String], is_quiet: bool) {
    let list = m.heap_mut().list_of(argv, |_, word| Atom::new(word).into());
    let list = Value::of(m.term(list)).expect("a list of atoms is ground");
    m.program_mut().set_flag(atom!("argv"), list);
    if is_quiet {
        m.program_mut().set_flag(atom!("verbose"), atom!("silent").into());
    }
}

/// Whether banners and notes are left out.
pub fn is_quiet(program: &Program) -> bool {
    program.flag(atom!("verbose")) == Some(atom!("silent").into())
}

fn name_and_value(m: &Machine, args: &[Cell]) -> Result<(Atom, Value, Option<FlagDomain>), Stop> {
    let value = Value::of(m.term(args[1])).ok_or_else(Stop::instantiation_error)?;
    let name = args::atom(m.term(args[0]))?;
    Ok((name, value, FLAGS.iter().find(|flag| flag.0 == name.as_str()).map(|flag| flag.1)))
}

fn set_prolog_flag(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (name, value, flag) = name_and_value(m, args)?;
    let word = value.term().as_atom().map_or("", Atom::as_str);
    match flag {
        Some(FlagDomain::Choice(words)) if words.contains(&word) => {
            m.program_mut().set_flag(name, value)
        }
        Some(FlagDomain::Limit(_)) if let Some(limit @ 1..) = value.term().as_int() => {
            match name.as_str() {
                "stack_limit" => m.set_stack_limit(limit as usize),
                _ => m.program_mut().set_flag(name, value),
            }
        }
        Some(FlagDomain::List) if value.term().as_list().is_some() => {
            m.program_mut().set_flag(name, value)
        }
        Some(FlagDomain::Choice(_) | FlagDomain::Limit(_) | FlagDomain::List) => {
            let culprit = m.heap_mut().compound(Atom::PLUS, &args[..2]);
            return Err(Stop::domain_error("flag_value", m.term(culprit)));
        }
        Some(_) => return Err(Stop::permission_error("modify", "flag", m.term(args[0]))),
        None if m.program().flag(name).is_some() => m.program_mut().set_flag(name, value),
        None => return Err(Stop::domain_error("prolog_flag", m.term(args[0]))),
    }
    Ok(true)
}

fn create_prolog_flag(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (name, value, None) = name_and_value(m, args)? else { return set_prolog_flag(m, args) };
    m.program_mut().set_flag(name, value);
    Ok(true)
}

fn current_prolog_flag(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let wanted = m.term(args[0]);
    if wanted.as_var().is_none() && wanted.as_atom().is_none() {
        return Err(Stop::type_error("atom", wanted));
    }
    let (program, stack_limit) = (m.program().clone(), m.stack_limit());
    let default = |flag, heap: &mut Heap| match flag {
        FlagDomain::Fixed(word) => Atom::new(word).into(),
        FlagDomain::List => Cell::NIL,
        FlagDomain::Choice(words) => Atom::new(words[0]).into(),
        FlagDomain::FixedNumber(value) | FlagDomain::Limit(value) => heap.int(value),
    };
    let heap = m.heap_mut();
    let mut values: indexmap::IndexMap<Atom, Cell> =
        FLAGS.iter().map(|&(name, flag)| (Atom::new(name), default(flag, heap))).collect();
    values.insert(atom!("stack_limit"), heap.int(stack_limit as i64));
    values.extend(program.flags().map(|(name, value)| (name, heap.value(value))));
    let rows: Vec<_> = values.into_iter().map(|(name, value)| [name.into(), value]).collect();
    m.unify_rows(args, &rows)
}
