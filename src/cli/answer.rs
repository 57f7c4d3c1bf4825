//! The text of an answer to a query.

use indexmap::IndexMap;

use crate::builtins::residual_goals;
use crate::engine::Machine;
use crate::syntax::{self, WriteOptions, chars, variable_name};
use crate::term::{Cell, Term, Var};

/// `X = 1,\nY = f(Z)`, or `true`. Variables whose names start with `_` are not shown.
pub fn text(m: &mut Machine, variables: &[(&str, Cell)], max_depth: usize) -> String {
    let all: Vec<Cell> = variables.iter().map(|variable| variable.1).collect();
    let all = m.heap_mut().list(&all);
    // A program's own `attribute_goals//1` may raise an error, and the bindings are still an answer.
    let constraints = residual_goals(m, all).unwrap_or_default();
    let mut options =
        WriteOptions { spacing: true, priority: 699, max_depth, ..WriteOptions::quoted() };
    let mut bindings = Vec::new();
    let (shown, hidden): (Vec<_>, Vec<_>) =
        variables.iter().partition(|(name, _)| !name.starts_with('_'));
    for &(name, cell) in shown.into_iter().chain(hidden) {
        match m.term(cell).as_var() {
            Some(var) if !options.variable_names.contains_key(&var) => {
                options.variable_names.insert(var, name.into());
            }
            _ if name.starts_with('_') => {}
            _ => bindings.push((name, m.term(cell))),
        }
    }
    let constraints = constraints.iter().map(|&goal| m.term(goal));
    name_the_rest(
        bindings.iter().map(|binding| binding.1).chain(constraints.clone()),
        &mut options,
    );
    let write = |term| syntax::write(term, m.program().ops(), &options);
    let binding = |&(name, value): &(&str, _)| match write(value) {
        other if Term::as_var(value).is_some() => format!("{other} = {name}"),
        value => format!("{name} = {value}"),
    };
    let as_goal = WriteOptions { priority: 999, ..options.clone() };
    let constraints = constraints.map(|goal| syntax::write(goal, m.program().ops(), &as_goal));
    let lines: Vec<String> = bindings.iter().map(binding).chain(constraints).collect();
    let text = if lines.is_empty() { "true".into() } else { lines.join(",\n") };
    if text.ends_with(chars::is_symbol) { text + " " } else { text }
}

/// Names the variables that the query did not: `_` if they appear once, else `_A`, `_B`...
fn name_the_rest<'a>(terms: impl Iterator<Item = Term<'a>>, options: &mut WriteOptions) {
    let mut repeated: IndexMap<Var, bool> = IndexMap::new();
    for var in terms.flat_map(Term::subterms).filter_map(Term::as_var) {
        repeated.entry(var).and_modify(|again| *again = true).or_insert(false);
    }
    let taken: Vec<String> = options.variable_names.values().cloned().collect();
    let mut fresh = (0..)
        .map(|number| format!("_{}", variable_name(number)))
        .filter(|name| !taken.contains(name));
    for (var, again) in repeated {
        let name = || again.then(|| fresh.next()).flatten().unwrap_or("_".into());
        options.variable_names.entry(var).or_insert_with(name);
    }
}
