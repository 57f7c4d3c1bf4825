//! Rust closures as predicates.

use super::{Datum, Engine, Error};
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Heap};

impl Engine {
    /// Defines a predicate whose first `I` arguments are inputs and whose last `O` are outputs.
    ///
    /// `answers` gives an `Option` of the outputs if there is at most one answer, and otherwise any
    /// iterator, which is drawn on backtracking. It must depend on nothing but its inputs, as
    /// learners cache and reorder its calls. An input that is unbound is an instantiation error.
    ///
    /// ```
    /// let mut engine = hornbeam::Engine::new();
    /// engine.register("divisor", |[n]| {
    ///     let n = n.as_integer()?;
    ///     Ok((1..=n).filter(move |d| n % d == 0).map(|d| [d.into()]))
    /// })?;
    /// assert!(engine.holds("findall(D, divisor(6, D), [1, 2, 3, 6])")?);
    /// # Ok::<(), hornbeam::Error>(())
    /// ```
    pub fn register<const I: usize, const O: usize, A>(
        &mut self,
        name: &str,
        answers: impl Fn([Datum; I]) -> Result<A, Error> + Send + Sync + 'static,
    ) -> Result<(), Error>
    where
        A: IntoIterator<Item = [Datum; O], IntoIter: Send + 'static>,
    {
        let mut table = Builtins::default();
        table.pure(name, I + O, move |machine, args| call(machine, args, &answers));
        self.define(table)
    }

    /// Like [`Engine::register`], for a closure that has effects or reads changing state.
    ///
    /// A task that can call it is learnt on one thread. Literals that reach it are proved afresh
    /// each time, and the others are still cached.
    pub fn register_impure<const I: usize, const O: usize, A>(
        &mut self,
        name: &str,
        answers: impl Fn([Datum; I]) -> Result<A, Error> + Send + Sync + 'static,
    ) -> Result<(), Error>
    where
        A: IntoIterator<Item = [Datum; O], IntoIter: Send + 'static>,
    {
        let mut table = Builtins::default();
        table.effect(name, I + O, move |machine, args| call(machine, args, &answers));
        self.define(table)
    }

    fn define(&mut self, table: Builtins) -> Result<(), Error> {
        self.machine.program_mut().define(table).map_err(|stop| Error::of(&self.machine, stop))
    }
}

fn call<const I: usize, const O: usize, A>(
    machine: &mut Machine,
    args: &[Cell],
    answers: &impl Fn([Datum; I]) -> Result<A, Error>,
) -> Result<bool, Stop>
where
    A: IntoIterator<Item = [Datum; O], IntoIter: Send + 'static>,
{
    let inputs: [Datum; I] = std::array::from_fn(|at| Datum::of(machine.term(args[at])));
    if inputs.iter().any(Datum::is_variable) {
        return Err(Stop::instantiation_error());
    }
    let answers = answers(inputs)?.into_iter();
    let outputs = machine.heap_mut().compound(Atom::MINUS, &args[I..]);
    machine.unify_lazily(outputs, answers, |heap: &mut Heap, answer| {
        let values = answer.map(|value| value.put(heap));
        heap.compound(Atom::MINUS, &values)
    })
}
