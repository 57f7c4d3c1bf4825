//! `element/3` and `tuples_in/2`, which keep only the values that some item or row supports.

use itertools::Itertools;

use super::bound::Bound;
use super::domain::Domain;
use super::propagator::{Kind, Propagator, Status};
use super::store::{Event, Outcome, Store, items, require, written_bound};
use crate::builtins::args;
use crate::engine::Stop;
use crate::term::{Cell, Term};

pub fn post_element(store: &mut Store<'_>, index: Cell, list: Cell, value: Cell) -> Outcome {
    let mut operands = args::cells(store.m.term(list))?;
    let list = store.m.heap_mut().list(&operands);
    operands.extend([index, value]);
    store.post(Kind::Element, [index, list, value], Event::Domain, &operands)
}

pub fn propagate_element(
    store: &mut Store<'_>,
    [index, list, value]: [Cell; 3],
) -> Outcome<Status> {
    let (indices, values) = (store.domain(index)?, store.domain(value)?);
    let (mut possible, mut supported) = (Vec::new(), Vec::new());
    let numbered = (1..).map(Bound::Small).zip(items(store.m.term(list)));
    for (number, item) in numbered.filter(|(number, _)| indices.contains(number)) {
        let common = store.domain(item.cell())?.intersection(&values);
        if !common.is_empty() {
            possible.push((number, item.cell()));
            supported.extend_from_slice(common.intervals());
        }
    }
    store.restrict(index, &Domain::of_values(possible.iter().map(|it| it.0.clone())))?;
    if let [(_, item)] = possible[..] {
        return store.equate(item, value).map(|()| Status::Entailed);
    }
    store.restrict(value, &supported.into_iter().collect()).map(|()| Status::Open)
}

pub fn post_tables(store: &mut Store<'_>, tuples: Cell, relation: Cell) -> Outcome {
    let lists = |it| args::list(store.m.term(it))?.into_iter().map(args::cells).try_collect();
    let (tuples, rows): (Vec<Vec<Cell>>, Vec<Vec<Cell>>) = (lists(tuples)?, lists(relation)?);
    let mut cells = rows.iter().flatten().map(|&cell| store.m.term(cell));
    if let Some(culprit) = cells.find(|&term| Bound::integer(term).is_none()) {
        return Err(Stop::expected("integer", culprit).into());
    }
    let rows = rows.iter().map(|row| (row.len(), store.m.heap_mut().list(row))).collect_vec();
    for tuple in tuples {
        let heap = store.m.heap_mut();
        let fitting = rows.iter().filter(|row| row.0 == tuple.len()).map(|row| row.1).collect_vec();
        let args = [heap.list(&tuple), heap.list(&fitting), Cell::NIL];
        store.post(Kind::Table, args, Event::Domain, &tuple)?;
    }
    Ok(())
}

/// The arguments are the operands, and the rows that they may still be.
pub fn propagate_table(store: &mut Store<'_>, it: Propagator, args: [Cell; 3]) -> Outcome<Status> {
    let operands = items(store.m.term(args[0])).map(Term::cell).collect_vec();
    let domains: Vec<Domain> = operands.iter().map(|&it| store.domain(it)).try_collect()?;
    let fits =
        |row: &Term<'_>| items(*row).zip(&domains).all(|(a, b)| b.contains(&written_bound(a)));
    let (rows, dropped): (Vec<_>, Vec<_>) = items(store.m.term(args[1])).partition(fits);
    require(!rows.is_empty())?;
    let mut columns = vec![Vec::new(); operands.len()];
    for &row in &rows {
        columns.iter_mut().zip(items(row)).for_each(|(column, it)| column.push(written_bound(it)));
    }
    let rows = rows.into_iter().map(Term::cell).collect_vec();
    if !dropped.is_empty() {
        let list = store.m.heap_mut().list(&rows);
        it.remember(store.m, list);
    }
    for (operand, column) in operands.into_iter().zip(columns) {
        store.restrict(operand, &Domain::of_values(column))?;
    }
    Ok(Status::entailed_if(rows.len() == 1))
}
