//! The answers to a query, as an iterator.

use std::ops::Index;
use std::sync::{Arc, Weak};

use super::{Datum, Engine, Error};
use crate::atom;
use crate::builtins::double_quotes;
use crate::engine::{Machine, Query};
use crate::syntax::Reader;
use crate::term::{Atom, Cell, Heap, Stored};

/// The values of a query's named variables in one solution. Index it with a name.
#[derive(Clone, Debug)]
pub struct Answer {
    names: Arc<[String]>,
    values: Vec<Datum>,
}

impl Answer {
    /// The value of a variable, if the query has one of this name.
    pub fn get(&self, name: &str) -> Option<&Datum> {
        self.iter().find(|binding| binding.0 == name).map(|binding| binding.1)
    }

    /// The names and values, in the order of the query.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Datum)> {
        self.names.iter().map(String::as_str).zip(&self.values)
    }
}

impl Index<&str> for Answer {
    type Output = Datum;

    fn index(&self, name: &str) -> &Datum {
        self.get(name).unwrap_or_else(|| panic!("the query has no variable {name}"))
    }
}

/// A running query. An error is its last item, and dropping it discards the remaining answers.
pub struct Answers<'e> {
    pub(super) engine: &'e mut Engine,
    pub(super) cursor: Cursor,
}

/// A query from [`Engine::open`]. It does not borrow its engine, which can do other work meanwhile.
pub struct Cursor(Option<Arc<()>>);

/// What an engine keeps of a query.
pub(super) struct OpenQuery {
    cursor: Weak<()>,
    query: Query,
    names: Arc<[String]>,
    variables: Vec<Cell>,
}

/// A list of the goal and its named variables, and their names.
fn read(machine: &Machine, text: &str) -> Result<(Stored, Arc<[String]>), Error> {
    let mut reader = Reader::new(text.as_bytes(), atom!("query"));
    reader.set_double_quotes(double_quotes(machine.program()));
    let mut heap = Heap::default();
    let goal = reader.read_only(&mut heap, machine.program().ops());
    let mut parts = vec![goal.map_err(|error| Error::Source(vec![error.diagnostic()]))?];
    parts.extend(reader.variables().map(|(_, variable)| variable.cell));
    let parts = heap.list(&parts);
    Ok((Stored::new(heap.term(parts)), reader.variables().map(|(name, _)| name.into()).collect()))
}

impl Engine {
    /// Like [`Engine::query_with`], for a caller that cannot keep a borrow, or that nests queries.
    pub fn open(&mut self, goal: &str, values: &[(&str, Datum)]) -> Result<Cursor, Error> {
        self.close_dropped();
        let (parts, names) = read(&self.machine, goal)?;
        let place = |(name, _): &(&str, Datum)| {
            let found = names.iter().position(|known| known == name);
            found.ok_or_else(|| Error::Argument(format!("the query has no variable {name}")))
        };
        let places = values.iter().map(place).collect::<Result<Vec<usize>, Error>>()?;
        let mut variables = Vec::new();
        let query = self.machine.open_built(self.limits, |machine| {
            let parts = machine.heap_mut().put(&parts);
            let (parts, _) = machine.term(parts).chain(Atom::DOT);
            let goal = parts[0].cell();
            variables.extend(parts[1..].iter().map(|variable| variable.cell()));
            let bound = places.into_iter().zip(values).all(|(place, (_, value))| {
                machine.unify_with(variables[place], |heap| value.put(heap))
            });
            if bound { goal } else { Atom::FAIL.into() }
        });
        let cursor = Arc::new(());
        self.open.push(OpenQuery { cursor: Arc::downgrade(&cursor), query, names, variables });
        Ok(Cursor(Some(cursor)))
    }

    /// The next answer of a query. Queries nest, so this closes any that were opened after it.
    pub fn advance(&mut self, cursor: &mut Cursor) -> Option<Result<Answer, Error>> {
        let handle = cursor.0.take()?;
        let is_own = |it: &OpenQuery| it.cursor.as_ptr() == Arc::as_ptr(&handle);
        let Some(place) = self.open.iter().rposition(is_own) else {
            let fault = "this query was closed when an older one went on, as queries must nest";
            return Some(Err(Error::Argument(fault.into())));
        };
        self.close_from(place + 1);
        let OpenQuery { query, names, variables, .. } = &mut self.open[place];
        let outcome = self.machine.next_answer(query);
        if let Ok(true) = outcome {
            cursor.0 = Some(handle);
            let values = variables.iter().map(|&it| Datum::of(self.machine.term(it))).collect();
            return Some(Ok(Answer { names: names.clone(), values }));
        }
        let closed = self.machine.close(self.open.pop()?.query);
        outcome.and(closed).err().map(|stop| Err(Error::of(&self.machine, stop)))
    }

    /// Discards a query's remaining answers, as soon as no later query is open.
    pub fn close(&mut self, cursor: &mut Cursor) {
        cursor.0 = None;
        self.close_dropped();
    }

    fn close_dropped(&mut self) {
        let newest = self.open.iter().rposition(|it| it.cursor.strong_count() > 0);
        self.close_from(newest.map_or(0, |place| place + 1));
    }

    fn close_from(&mut self, place: usize) {
        // Only a cleanup handler can fail here, and there is no one left to tell.
        self.open.drain(place..).rev().for_each(|it| _ = self.machine.close(it.query));
    }
}

impl Iterator for Answers<'_> {
    type Item = Result<Answer, Error>;

    fn next(&mut self) -> Option<Result<Answer, Error>> {
        self.engine.advance(&mut self.cursor)
    }
}

impl Drop for Answers<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.engine.close(&mut self.cursor);
        }
    }
}
