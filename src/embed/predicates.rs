//! Rust closures as predicates.

use super::{Datum, Engine, Error, datum};
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Heap};

/// What a predicate takes and gives, for [`Engine::register_dynamic`].
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The number of its first arguments, which must be bound.
    pub inputs: usize,
    /// The number of the others.
    pub outputs: usize,
    /// Whether its answers depend on nothing but its inputs.
    pub is_pure: bool,
}

/// The outputs of each answer of such a predicate.
pub type Outputs = Box<dyn Iterator<Item = Result<Vec<Datum>, Error>> + Send>;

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
        self.register_dynamic(
            name,
            Signature { inputs: I, outputs: O, is_pure: true },
            move |inputs| sized(&answers, inputs),
        )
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
        self.register_dynamic(
            name,
            Signature { inputs: I, outputs: O, is_pure: false },
            move |inputs| sized(&answers, inputs),
        )
    }

    /// Like those, for a predicate whose arity is not known until the program runs, or whose later
    /// answers may be errors. An answer with the wrong number of outputs is one too.
    pub fn register_dynamic(
        &mut self,
        name: &str,
        signature: Signature,
        answers: impl Fn(Vec<Datum>) -> Result<Outputs, Error> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let arity = signature.inputs.saturating_add(signature.outputs);
        datum::check_arity(arity)?;
        let body = move |machine: &mut Machine, args: &[Cell]| {
            let (inputs, outputs) = args.split_at(signature.inputs);
            call(machine, inputs, outputs, &answers)
        };
        let mut table = Builtins::default();
        match signature.is_pure {
            true => _ = table.pure(name, arity, body),
            false => _ = table.effect(name, arity, body),
        }
        self.machine.program_mut().define(table).map_err(|stop| Error::of(&self.machine, stop))
    }
}

fn sized<const I: usize, const O: usize, A>(
    answers: impl Fn([Datum; I]) -> Result<A, Error>,
    inputs: Vec<Datum>,
) -> Result<Outputs, Error>
where
    A: IntoIterator<Item = [Datum; O], IntoIter: Send + 'static>,
{
    let answers = answers(inputs.try_into().expect("the signature counts the inputs"))?;
    Ok(Box::new(answers.into_iter().map(|outputs| Ok(outputs.into()))))
}

fn call(
    machine: &mut Machine,
    inputs: &[Cell],
    outputs: &[Cell],
    answers: &dyn Fn(Vec<Datum>) -> Result<Outputs, Error>,
) -> Result<bool, Stop> {
    let inputs: Vec<Datum> = inputs.iter().map(|&it| Datum::of(machine.term(it))).collect();
    if inputs.iter().any(Datum::is_variable) {
        return Err(Stop::instantiation_error());
    }
    let (answers, wanted) = (answers(inputs)?, outputs.len());
    let outputs = machine.heap_mut().compound(Atom::MINUS, outputs);
    machine.try_unify_lazily(outputs, answers, move |heap: &mut Heap, answer| {
        let values: Vec<Cell> = answer?.iter().map(|value| value.put(heap)).collect();
        if values.len() != wanted {
            let fault = format!("expected {wanted} outputs in an answer, found {}", values.len());
            return Err(Error::Predicate(fault).into());
        }
        Ok(heap.compound(Atom::MINUS, &values))
    })
}
