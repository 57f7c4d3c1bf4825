//! Per-thread state for joining a literal to a node's bindings.

use std::sync::Arc;

use by_address::ByAddress;
use dashmap::DashMap;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use itertools::Itertools;
use smallvec::SmallVec;

use super::column::RankedTable;
use super::comparison::{Comparison, ValueKinds, is_relative};
use super::profile::ProfileBuilder;
use super::table::{BindingTable, SourceRows, VarValues};
use super::test_cache::TestCache;
use super::{ConstantSource, LOCAL};
use crate::cover::guard::Guard;
use crate::cover::relation::{CallSignature, JoinedAnswers, Undecided, pattern};
use crate::cover::{AnswersNeeded, Arg, CallLevel, Coverer, Literal, Prover, Relation, Template};
use crate::engine::{Definition, Table};
use crate::term::{Cell, Stored, Value};

/// Roughly the bytes that a row takes while it is being joined.
const ROW_BYTES: usize = 64;

/// Reads the background for the nodes of trees. What it caches does not depend on any label.
pub struct NodeJoiner {
    pub(super) coverer: Coverer,
    /// A variable for each argument of the examples.
    pub(super) head: Arc<Literal>,
    /// Those arguments, unless only plain proof will do.
    pub(super) keys: Option<Arc<RankedTable>>,
    stores: Arc<DashMap<ByAddress<Arc<Table>>, Arc<RankedTable>, RandomState>>,
    memory: usize,
    guards: HashMap<Template, Option<Guard>>,
    comparisons: HashMap<(Template, usize, ValueKinds, ValueKinds), Option<Comparison>>,
    functions: HashMap<(Template, Vec<usize>), bool>,
    tests: TestCache,
    pub(super) scratch: ProfileBuilder,
}

/// A literal, ready to be called on the rows of a table.
struct RowCall<'a> {
    relation: Arc<Relation>,
    /// The inputs, with the constants among them filled in.
    key: Vec<Value>,
    varying: SmallVec<[(usize, VarValues<'a>); 4]>,
    outputs: SmallVec<[u32; 8]>,
}

impl RowCall<'_> {
    #[inline]
    fn load(&mut self, row: usize) {
        self.varying.iter().for_each(|&(input, cells)| self.key[input] = cells.at(row));
    }
}

impl NodeJoiner {
    /// A reader of examples that all match `head`, whose arguments are distinct variables.
    pub fn new(
        prover: Prover,
        head: Literal,
        examples: Arc<[Stored]>,
        memory: usize,
    ) -> NodeJoiner {
        let values = |example: &Stored| example.term().args().map(Value::of).collect();
        let rows: Option<Vec<SmallVec<[Value; 2]>>> = examples.iter().map(values).collect();
        let rows = rows.filter(|_| !prover.policy.impure);
        NodeJoiner {
            keys: rows.map(|rows| RankedTable::new(Arc::new(Table::of(head.args.len(), &rows)))),
            coverer: Coverer::new(prover, examples, memory),
            head: Arc::new(head),
            stores: Arc::default(),
            memory,
            guards: HashMap::default(),
            comparisons: HashMap::default(),
            functions: HashMap::default(),
            tests: TestCache::default(),
            scratch: ProfileBuilder::default(),
        }
    }

    /// A reader for another thread, on the same caches.
    pub fn fork(&self) -> NodeJoiner {
        NodeJoiner {
            coverer: self.coverer.fork(),
            head: self.head.clone(),
            keys: self.keys.clone(),
            stores: self.stores.clone(),
            memory: self.memory,
            guards: self.guards.clone(),
            comparisons: self.comparisons.clone(),
            functions: self.functions.clone(),
            tests: TestCache::default(),
            scratch: ProfileBuilder::default(),
        }
    }

    /// The plain prover.
    pub fn prover(&mut self) -> &mut Prover {
        self.coverer.prover()
    }

    /// The most rows in a table, given a bound on the average for an example.
    pub(super) fn most_rows(&self, examples: usize, each: usize) -> usize {
        // Among a few examples the average says little, and any table is quick to make.
        ((examples + 100) * each).min(self.memory / ROW_BYTES).min(u32::MAX as usize)
    }

    /// Whether a call does nothing but compare its two places.
    pub fn only_compares(&mut self, template: Template) -> bool {
        let prover = self.coverer.prover();
        let inline = || {
            let binary = Some(template).filter(|it| it.places() == 2)?;
            Guard::inline(prover, binary, CallLevel::InBody).filter(is_relative)
        };
        self.guards.entry(template).or_insert_with(inline).is_some()
    }

    /// If a call does nothing but compare its two places, whether it holds of unequal numbers.
    pub fn orders(&mut self, template: Template) -> Option<bool> {
        self.only_compares(template);
        let guard = self.guards.get(&template)?.as_ref()?;
        let ints = [1, 2].map(|int| Stored::build(|heap| heap.int(int)));
        let floats = [1.0, 2.0].map(|float| Stored::build(|_| Cell::float(float)));
        let holds = |pair: &[Stored; 2]| {
            let [a, b] = pair.each_ref().map(|it| Value::of(it.term()).expect("it is a number"));
            [[a, b], [b, a]].iter().any(|places| guard.test(places) == Some(true))
        };
        Some(holds(&ints) || holds(&floats))
    }

    /// The comparison that such a test makes of some values with the constants for `slot`.
    /// With no test, the constant is an argument of a fact, so it must be identical.
    pub(super) fn comparison(
        &mut self,
        test: Option<&Arc<Literal>>,
        slot: u32,
        values: ValueKinds,
        constants: &ConstantSource,
    ) -> Option<Comparison> {
        let Some(test) = test else { return Some(Comparison::Identical) };
        let guard = self.guards.get(&test.template)?.as_ref()?;
        let place = usize::from(test.args[1] == Arg::Var(slot));
        let constants = constants.list().map_or(values, |list| list.kinds);
        let known = self.comparisons.entry((test.template, place, values, constants));
        *known.or_insert_with(|| Comparison::of(guard, place, values, constants))
    }

    /// Whether a literal reads a table, so that binding an argument only filters its answers.
    pub fn is_tabular(&mut self, literal: &Literal) -> bool {
        let relation =
            self.relation(literal, &unbound(literal, |_| false), AnswersNeeded::Distinct);
        relation.is_ok_and(|relation| relation.facts().is_some())
    }

    /// The facts that a call reads, if each of its places is a column of them.
    pub fn table(&mut self, template: Template) -> Option<Arc<Table>> {
        match self.prover().machine.program().definition(template.predicate) {
            Definition::Table(table) if template.is_flat() => Some(table.clone()),
            _ => None,
        }
    }

    /// Whether a call reads a table in which no two rows agree on these columns.
    pub fn is_function(&mut self, template: Template, inputs: Vec<usize>) -> bool {
        let Some(table) = self.table(template) else { return false };
        *self.functions.entry((template, inputs)).or_insert_with_key(|(_, inputs)| {
            let key = |row| Vec::from_iter(inputs.iter().map(|&at| table.column(at)[row]));
            (0..table.len()).map(key).all_unique()
        })
    }

    fn relation(
        &mut self,
        literal: &Literal,
        outputs: &[u32],
        need: AnswersNeeded,
    ) -> Result<Arc<Relation>, Undecided> {
        let (template, pattern) = (literal.template, pattern(literal, outputs));
        let signature = CallSignature { template, pattern, need, level: CallLevel::InBody };
        self.coverer.relation_for(signature).ok_or(Undecided)
    }

    fn call<'a>(
        &mut self,
        table: &'a BindingTable,
        literal: &Literal,
        need: AnswersNeeded,
    ) -> Result<RowCall<'a>, Undecided> {
        let unbound = unbound(literal, |var| table.has(var));
        let outputs: SmallVec<_> = unbound.iter().copied().filter(|&var| var < LOCAL).collect();
        let (mut key, mut varying) = (Vec::new(), SmallVec::new());
        let is_input = |arg: &&Arg| arg.var().is_none_or(|var| !unbound.contains(&var));
        for &arg in literal.args.iter().filter(is_input) {
            varying.extend(arg.var().and_then(|var| Some((key.len(), table.cells(var)?))));
            key.push(arg.constant().unwrap_or(Value::NIL));
        }
        let need = match need {
            AnswersNeeded::Distinct if outputs.is_empty() => AnswersNeeded::Existence,
            AnswersNeeded::Distinct if literal.vars().any(|var| var >= LOCAL) => {
                AnswersNeeded::Leading(outputs.len())
            }
            need => need,
        };
        Ok(RowCall { relation: self.relation(literal, &unbound, need)?, key, varying, outputs })
    }

    /// The examples that have a row on which a literal succeeds.
    pub(super) fn witnesses(
        &mut self,
        table: &BindingTable,
        literal: &Literal,
    ) -> Result<Vec<u32>, Undecided> {
        let mut call = self.call(table, literal, AnswersNeeded::Existence)?;
        let (varying, NodeJoiner { coverer, tests, .. }) = (call.varying.clone(), self);
        let mut holds = |row: usize| {
            call.load(row);
            Ok(call.relation.call(&call.key, coverer.prover())?.count() > 0)
        };
        tests.begin();
        match varying[..] {
            [(_, a)] => table.witnesses(|row| tests.holds([a.at(row).bits(), 0], || holds(row))),
            [(_, a), (_, b)] => table
                .witnesses(|row| tests.holds([a, b].map(|it| it.at(row).bits()), || holds(row))),
            _ => table.witnesses(holds),
        }
    }

    /// A row for each answer of a literal on each row of a table, unless there are over `most`.
    pub(super) fn join(
        &mut self,
        table: &BindingTable,
        literal: &Literal,
        most: usize,
    ) -> Result<BindingTable, Undecided> {
        table.join(literal, AnswersNeeded::Distinct, most, self)?.ok_or(Undecided)
    }
}

impl BindingTable {
    /// The rows once a literal is added, with those of its answers that are needed. `None` if there
    /// are more than `most`, and a doubt if a call goes wrong or leaves a variable unbound.
    pub fn join(
        &self,
        literal: &Literal,
        need: AnswersNeeded,
        most: usize,
        reader: &mut NodeJoiner,
    ) -> Result<Option<BindingTable>, Undecided> {
        let mut call = reader.call(self, literal, need)?;
        let (mut parents, mut answers) = (Vec::new(), JoinedAnswers::default());
        for row in 0..self.len() {
            call.load(row);
            let count = call.relation.join(&call.key, reader.prover(), &mut answers)?;
            parents.resize(parents.len() + count, row as u32);
            if parents.len() + answers.values.len() > most {
                return Ok(None);
            }
        }
        let (mut joined, width) = (self.pick(&parents), call.outputs.len());
        let vars = call.outputs.iter().copied();
        let source = match call.relation.facts() {
            _ if width == 0 => return Ok(Some(joined)),
            Some(facts) => {
                let known = reader.stores.entry(ByAddress(facts.table.clone()));
                let store = known.or_insert_with(|| RankedTable::new(facts.table.clone())).clone();
                let columns = vars.zip(facts.columns.iter().copied()).collect();
                SourceRows { store, columns, rows: answers.rows }
            }
            None => {
                let store =
                    RankedTable::new(Arc::new(Table::of(width, answers.values.chunks(width))));
                let rows = (0..parents.len() as u32).collect();
                SourceRows { store, columns: vars.zip(0..).collect(), rows }
            }
        };
        joined.0.push(source);
        Ok(Some(joined))
    }
}

/// The variables of a literal that are not bound, with the local ones last.
fn unbound(literal: &Literal, is_bound: impl Fn(u32) -> bool) -> SmallVec<[u32; 6]> {
    let mut vars = literal.distinct_vars();
    vars.retain(|var| !is_bound(*var));
    vars.sort_by_key(|&var| var >= LOCAL);
    vars
}
