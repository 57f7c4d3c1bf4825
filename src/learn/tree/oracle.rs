//! Answers the Prolog goals inside a bias: constant generators and constraints.

use std::ops::ControlFlow;
use std::sync::Arc;

use by_address::ByAddress;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;

use super::discretize::thresholds;
use crate::atom;
use crate::builtins::describe;
use crate::cover::node::ConstantList;
use crate::cover::{Arg, Literal, ProofError, ProofResult};
use crate::engine::{Machine, Stop};
use crate::model::Dataset;
use crate::syntax::Location;
use crate::task::ace::{self, models};
use crate::task::language::{ConstantQuery, Language, RefinementConstraint};
use crate::task::{Task, refusal, sources};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value};

const HELPERS: &str = include_str!("../../../prolog/ace_bias.pl");

/// Constants for several places at once.
pub struct ConstantTuples {
    /// Each tuple.
    pub all: Vec<Vec<Value>>,
    /// The same, if they are for one place.
    pub list: Option<Arc<ConstantList>>,
}

impl ConstantTuples {
    pub fn new(all: Vec<Vec<Value>>) -> ConstantTuples {
        let is_single = all.first().is_some_and(|tuple| tuple.len() == 1);
        ConstantTuples { list: is_single.then(|| Arc::new(ConstantList::new(&all.concat()))), all }
    }
}

/// A query, compared by its address.
type QueryId = ByAddress<Arc<ConstantQuery>>;

/// Per-thread state for running the Prolog goals of a bias.
pub struct BiasProver {
    machine: Machine,
    keys: Arc<[Stored]>,
    /// The constants of each source that reads no example.
    fixed: HashMap<QueryId, Arc<ConstantTuples>>,
    answers: HashMap<(QueryId, u32), Arc<[Vec<Value>]>>,
}

impl BiasProver {
    /// An oracle whose thresholds come from some of a data set's examples.
    pub fn new(
        task: &Task,
        language: &Language,
        data: &Dataset,
        examples: &[u32],
    ) -> ProofResult<BiasProver> {
        let (machine, (fixed, answers)) = (task.background.fork(), Default::default());
        let mut oracle = BiasProver { machine, keys: data.keys.clone(), fixed, answers };
        let sources: Vec<&Arc<ConstantQuery>> = language.constant_queries().collect();
        if sources.is_empty() && language.constraints.is_empty() {
            return Ok(oracle);
        }
        let program = oracle.machine.program_mut();
        ace::define(program, HELPERS);
        program.declare(Functor::new(atom!("$discretized"), 2));
        for declared in &language.discretized {
            let thresholds =
                thresholds(&mut oracle, declared, &task.settings, &data.labels, examples)?;
            let fact = Stored::build(|heap| {
                let thresholds: Vec<Cell> = thresholds.into_iter().map(Cell::float).collect();
                let args = [heap.put(&declared.name), heap.list(&thresholds)];
                heap.compound(atom!("$discretized"), &args)
            });
            oracle.machine.program_mut().add_clause(fact.term(), None).expect("the name is ours");
        }
        for source in sources.into_iter().filter(|source| !source.is_keyed) {
            let all = oracle.solve(source, None, source.examples.saturating_mul(source.answers))?;
            let all = all.into_iter().unique().collect();
            oracle.fixed.insert(ByAddress(source.clone()), Arc::new(ConstantTuples::new(all)));
        }
        Ok(oracle)
    }

    /// An oracle for another thread.
    pub fn fork(&self) -> BiasProver {
        let (fixed, answers) = (self.fixed.clone(), HashMap::default());
        BiasProver { machine: self.machine.fork(), keys: self.keys.clone(), fixed, answers }
    }

    /// The constants that a source gives in these examples.
    pub fn constants(
        &mut self,
        source: &Arc<ConstantQuery>,
        examples: &[u32],
    ) -> ProofResult<Arc<ConstantTuples>> {
        if let Some(fixed) = self.fixed.get(&ByAddress(source.clone())) {
            return Ok(fixed.clone());
        }
        // For each tuple, the examples that give it and the last of them.
        let mut met = IndexMap::<Vec<Value>, (usize, Option<u32>), RandomState>::default();
        for &example in examples.iter().take(source.examples) {
            let key = (ByAddress(source.clone()), example);
            if !self.answers.contains_key(&key) {
                let answers = self.solve(source, Some(example), source.answers)?;
                self.answers.insert(key.clone(), answers.into());
            }
            for tuple in self.answers[&key].iter() {
                let at = met
                    .get_index_of(tuple)
                    .unwrap_or_else(|| met.insert_full(tuple.clone(), (0, None)).0);
                let (count, last) = &mut met[at];
                *count += usize::from(last.replace(example) != Some(example));
            }
        }
        let common = met.into_iter().filter(|(_, (count, _))| *count >= source.least);
        Ok(Arc::new(ConstantTuples::new(common.map(|(tuple, _)| tuple).collect())))
    }

    /// The first ground answers of a source, in one example or on the background alone.
    pub fn solve(
        &mut self,
        source: &ConstantQuery,
        example: Option<u32>,
        most: usize,
    ) -> ProofResult<Vec<Vec<Value>>> {
        let (keys, mut found) = (&self.keys, Vec::new());
        self.machine.scope(|machine| {
            let term = machine.heap_mut().put(&source.term);
            let parts =
                machine.term(term).matching(atom!("source")).expect("a source has three parts");
            let [inputs, values, goal] = parts.map(Term::cell);
            if let Some(example) = example {
                let key = machine.heap_mut().put(&keys[example as usize]);
                let key: Vec<Cell> = machine.term(key).args().map(Term::cell).collect();
                let key = machine.heap_mut().list(&key);
                machine.unify(inputs, key);
            }
            let mut answers = 0;
            let ended = machine.solve(goal, sources::DIRECTIVE_LIMITS, |machine| {
                answers += 1;
                let values = machine.term(values).as_list().into_iter().flatten();
                found.extend(values.map(Value::of).collect::<Option<Vec<_>>>());
                let wants_more = found.len() < most && answers <= ace::MOST_ANSWERS;
                if wants_more { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            let ended = ended.and_then(|()| ace::check_answers(answers));
            ended.map_err(|stop| {
                blamed(machine, "the generator", source.location, fault(machine, goal, stop))
            })
        })?;
        Ok(found)
    }

    /// Whether a constraint's test holds, given what its pattern's variables stand for.
    ///
    /// The query's variables are ground terms to it, so that it cannot bind them.
    pub fn allows(
        &mut self,
        constraint: &RefinementConstraint,
        args: &[Option<Arg>],
        query: &[Arc<Literal>],
    ) -> ProofResult<bool> {
        self.machine.scope(|machine| {
            let heap = machine.heap_mut();
            let literal = |literal: &Arc<Literal>| {
                let places: Vec<Cell> = literal.args.iter().map(|&arg| frozen(heap, arg)).collect();
                let goal = literal.template.fill(heap, &places);
                models::unkeyed(heap, goal)
            };
            let query: Vec<Cell> = query.iter().map(literal).collect();
            let test = heap.put(&constraint.test);
            let [vars, test] = heap.term(test).matching(Atom::MINUS).expect("Variables-Goal");
            let (vars, test): (Vec<Cell>, _) =
                (vars.chain(Atom::DOT).0.into_iter().map(Term::cell).collect(), test.cell());
            let parts = [atom!("$query").into(), heap.list(&query)];
            let goals = [heap.compound(atom!("b_setval"), &parts), test];
            let goal = heap.conjunction(&goals);
            for (var, arg) in
                vars.into_iter().zip(args).filter_map(|(var, arg)| Some((var, (*arg)?)))
            {
                let arg = frozen(machine.heap_mut(), arg);
                machine.unify(var, arg);
            }
            let holds = machine.succeeds(goal, sources::DIRECTIVE_LIMITS);
            holds.map_err(|stop| {
                blamed(machine, "the constraint", constraint.location, fault(machine, test, stop))
            })
        })
    }
}

fn frozen(heap: &mut Heap, arg: Arg) -> Cell {
    match arg {
        Arg::Const(value) => heap.value(value),
        Arg::Var(var) => {
            let number = heap.int(var.into());
            heap.compound(Atom::NUMBERED_VAR, &[number])
        }
    }
}

fn fault(machine: &Machine, goal: Cell, stop: Stop) -> Box<ProofError> {
    Box::new(ProofError { goal: Stored::new(machine.term(goal)), stop })
}

/// An error or a spent budget, as the fault of a declaration.
pub fn blamed(
    machine: &Machine,
    what: &str,
    location: Option<Location>,
    mut fault: Box<ProofError>,
) -> Box<ProofError> {
    if let (Some(location), Stop::Thrown(_) | Stop::Exhausted) = (location, &fault.stop) {
        fault.stop = refusal(format!(
            "{location}: {what} cannot be run: {}",
            describe(machine, &fault.stop)
        ));
    }
    fault
}
