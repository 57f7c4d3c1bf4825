//! `dif/2`. A variable's attribute is the list of the `dif(A, B)` that watch it, newest first.

use indexmap::IndexSet;

use crate::atom;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    table.solver(atom!("dif"), check);
    table
        .pure("dif", 2, |m, args| {
            let constraint = m.heap_mut().compound(atom!("dif"), args);
            Ok(impose(m, constraint))
        })
        .help("dif(?A, ?B): A and B differ, now and after any later binding.");
}

fn check(m: &mut Machine, mut watchers: Cell, _: Cell) -> Result<bool, Stop> {
    while let Some([constraint, rest]) = m.term(watchers).matching(Atom::DOT) {
        watchers = rest.cell();
        if !impose(m, constraint.cell()) {
            return Ok(false);
        }
    }
    Ok(true)
}

#[inline]
fn sides(m: &Machine, constraint: Cell) -> [Cell; 2] {
    let sides = m.term(constraint).as_compound().expect("it is a dif/2").cells();
    [sides[0], sides[1]]
}

/// Makes the sides stay different, and says whether they still can.
///
/// The terms become identical only after the first binding that would unify them, so it is enough
/// to watch the two sides of that.
fn impose(m: &mut Machine, constraint: Cell) -> bool {
    let [left, right] = sides(m, constraint);
    let Some(first) = m.unifier(left, right, |bindings| bindings.next()) else { return true };
    first.into_iter().flatten().for_each(|side| watch(m, side, constraint));
    first.is_some()
}

fn watch(m: &mut Machine, side: Cell, constraint: Cell) {
    if m.term(side).as_var().is_none() {
        return;
    }
    let watchers = m.term(side).attribute(atom!("dif")).unwrap_or(Cell::NIL);
    if m.term(watchers).matching(Atom::DOT).is_none_or(|[newest, _]| newest.cell() != constraint) {
        let longer = m.heap_mut().list_with_tail(&[constraint], watchers);
        m.put_attribute(side, atom!("dif"), longer);
    }
}

/// The `dif/2` goals that still wait on these variables.
pub(super) fn residual_goals(m: &mut Machine, variables: &[Cell]) -> Vec<Cell> {
    let mut found = IndexSet::<Cell>::new();
    for watchers in variables.iter().filter_map(|&var| m.term(var).attribute(atom!("dif"))) {
        found.extend(m.term(watchers).chain(Atom::DOT).0.iter().rev().map(|it| it.cell()));
    }
    let is_open = |&constraint: &Cell| {
        let [left, right] = sides(m, constraint);
        m.unifier(left, right, |_| ()).is_some()
    };
    found.into_iter().filter(is_open).collect()
}
