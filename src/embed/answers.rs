//! The answers to a query, as an iterator.

use std::ops::Index;
use std::sync::Arc;

use super::{Datum, Error};
use crate::atom;
use crate::builtins::double_quotes;
use crate::engine::{Limits, Machine, Query};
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
    machine: &'e mut Machine,
    query: Option<Query>,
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

impl<'e> Answers<'e> {
    pub(super) fn new(
        machine: &'e mut Machine,
        text: &str,
        values: &[(&str, Datum)],
        limits: Limits,
    ) -> Result<Answers<'e>, Error> {
        let (parts, names) = read(machine, text)?;
        let place = |(name, _): &(&str, Datum)| {
            let found = names.iter().position(|known| known == name);
            found.ok_or_else(|| Error::Argument(format!("the query has no variable {name}")))
        };
        let places = values.iter().map(place).collect::<Result<Vec<usize>, Error>>()?;
        let mut variables = Vec::new();
        let query = machine.open_built(limits, |machine| {
            let parts = machine.heap_mut().put(&parts);
            let (parts, _) = machine.term(parts).chain(Atom::DOT);
            let goal = parts[0].cell();
            variables.extend(parts[1..].iter().map(|variable| variable.cell()));
            let bound = places.into_iter().zip(values).all(|(place, (_, value))| {
                machine.unify_with(variables[place], |heap| value.put(heap))
            });
            if bound { goal } else { Atom::FAIL.into() }
        });
        Ok(Answers { machine, query: Some(query), names, variables })
    }
}

impl Iterator for Answers<'_> {
    type Item = Result<Answer, Error>;

    fn next(&mut self) -> Option<Result<Answer, Error>> {
        let outcome = self.machine.next_answer(self.query.as_mut()?);
        if let Ok(true) = outcome {
            let values =
                self.variables.iter().map(|&cell| Datum::of(self.machine.term(cell))).collect();
            return Some(Ok(Answer { names: self.names.clone(), values }));
        }
        let closed = self.machine.close(self.query.take()?);
        outcome.and(closed).err().map(|stop| Err(Error::of(self.machine, stop)))
    }
}

impl Drop for Answers<'_> {
    fn drop(&mut self) {
        // Only a cleanup handler can fail here, and there is no one left to tell.
        if let Some(query) = self.query.take().filter(|_| !std::thread::panicking()) {
            _ = self.machine.close(query);
        }
    }
}
