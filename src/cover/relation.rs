//! A background predicate under one pattern of inputs, as a function from inputs to answers.
//!
//! Facts are read through an index. Rules run on the machine, once for each distinct input.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dashmap::DashMap;
use foldhash::fast::RandomState;
use smallvec::SmallVec;

use super::cache::MemoryMeter;
use super::facts::{IndexedFacts, MatchingRows};
use super::guard::Guard;

use super::{CallAssumption, CallLevel, Literal, Prover, Template};
use crate::engine::{Definition, Machine, Table};
use crate::term::{Cell, Value};

/// A call with more answers than this is left to plain proof, which stops at the first proof.
const MOST_ANSWERS: usize = 1 << 20;

/// The fast path cannot tell, so plain proof must.
#[derive(Clone, Copy, Debug)]
pub struct Undecided;

/// How many of a call's answers matter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AnswersNeeded {
    /// Only whether there is one.
    Existence,
    /// The first few.
    First(usize),
    /// All.
    All,
    /// All, in any order and with or without repeats.
    Distinct,
    /// All, but only this many outputs of each. The others may stay unbound.
    Leading(usize),
}

/// For each place, nothing if it is an input, or else the number of the output that it gives.
pub(super) type IoPattern = SmallVec<[Option<u16>; 8]>;

/// The pattern of a literal whose outputs are these variables, in order.
pub(super) fn pattern(literal: &Literal, outputs: &[u32]) -> IoPattern {
    let output = |var| outputs.iter().position(|&known| known == var).map(|at| at as u16);
    literal.args.iter().map(|arg| output(arg.var()?)).collect()
}

/// Everything that a call's answers depend on, other than its inputs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CallSignature {
    pub template: Template,
    pub pattern: IoPattern,
    pub need: AnswersNeeded,
    pub level: CallLevel,
}

/// A predicate under one pattern of inputs.
pub struct Relation {
    pub(super) signature: CallSignature,
    /// The number of distinct outputs.
    pub(super) width: usize,
    source: AnswerSource,
}

enum AnswerSource {
    Facts(IndexedFacts),
    Rules(MemoTable),
}

struct MemoTable {
    /// What the rules amount to, if they only compare their inputs.
    guard: Option<Guard>,
    answers: DashMap<SmallVec<[Value; 3]>, Result<RuleAnswers, Undecided>, RandomState>,
    /// Set once a call has not ended, so that no other call spends a budget too.
    endless: AtomicBool,
    meter: Arc<MemoryMeter>,
}

#[derive(Clone)]
struct RuleAnswers {
    len: usize,
    values: Option<Arc<[Value]>>,
}

/// The answers to one call, in Prolog's order, repeats included.
pub struct CallAnswers<'a>(AnswerRows<'a>);

enum AnswerRows<'a> {
    Rows(&'a IndexedFacts, MatchingRows<'a>),
    Computed(usize, RuleAnswers),
}

/// The answers to all the calls of a join, end to end.
#[derive(Default)]
pub(super) struct JoinedAnswers {
    /// For facts, the row of the table that gave each.
    pub rows: Vec<u32>,
    /// For rules, the outputs of each.
    pub values: Vec<Value>,
}

impl CallAnswers<'_> {
    /// The number of answers.
    #[inline]
    pub fn count(&self) -> usize {
        match &self.0 {
            AnswerRows::Rows(_, rows) => rows.len(),
            AnswerRows::Computed(_, computed) => computed.len,
        }
    }

    /// The value of an output in an answer.
    #[inline]
    pub fn output(&self, answer: usize, output: usize) -> Value {
        match &self.0 {
            AnswerRows::Rows(facts, rows) => {
                facts.table.column(facts.columns[output])[rows[answer] as usize]
            }
            AnswerRows::Computed(width, computed) => {
                computed.values.as_deref().unwrap_or(&[])[answer * width + output]
            }
        }
    }
}

impl Relation {
    /// `view` is the table that stands for the predicate, if one does.
    pub(super) fn new(
        signature: CallSignature,
        view: Option<Arc<Table>>,
        prover: &Prover,
        meter: &Arc<MemoryMeter>,
    ) -> Relation {
        let (program, pattern) = (prover.machine.program(), &signature.pattern);
        let width = pattern.iter().flatten().max().map_or(0, |&last| usize::from(last) + 1);
        let is_callable = prover.policy.depth_at(signature.level) != Some(0);
        let table = match program.definition(signature.template.predicate) {
            Definition::Table(table) if is_callable => Some(table.clone()),
            _ => view,
        };
        let source = match table {
            Some(table) if signature.template.is_flat() => {
                AnswerSource::Facts(IndexedFacts::new(table, pattern))
            }
            _ => {
                let inline = || Guard::inline(prover, signature.template, signature.level);
                AnswerSource::Rules(MemoTable {
                    guard: (width == 0).then(inline).flatten(),
                    answers: DashMap::default(),
                    endless: false.into(),
                    meter: meter.clone(),
                })
            }
        };
        Relation { signature, width, source }
    }

    /// The answers for these inputs.
    #[inline]
    pub fn call(
        &self,
        inputs: &[Value],
        prover: &mut Prover,
    ) -> Result<CallAnswers<'_>, Undecided> {
        Ok(CallAnswers(match &self.source {
            AnswerSource::Facts(facts) => AnswerRows::Rows(facts, facts.rows(inputs, self.most())),
            AnswerSource::Rules(memo) => {
                AnswerRows::Computed(self.read(), self.run(memo, inputs, prover)?)
            }
        }))
    }

    /// One step of a join: appends the answers for these inputs, and counts them.
    #[inline]
    pub(super) fn join(
        &self,
        inputs: &[Value],
        prover: &mut Prover,
        joined: &mut JoinedAnswers,
    ) -> Result<usize, Undecided> {
        Ok(match &self.source {
            AnswerSource::Facts(facts) => {
                let rows = facts.rows(inputs, self.most());
                joined.rows.extend_from_slice(&rows);
                rows.len()
            }
            AnswerSource::Rules(memo) => {
                let RuleAnswers { len, values } = self.run(memo, inputs, prover)?;
                joined.values.extend_from_slice(values.as_deref().unwrap_or_default());
                len
            }
        })
    }

    /// The table that it reads, unless it runs rules.
    pub(super) fn facts(&self) -> Option<&IndexedFacts> {
        if let AnswerSource::Facts(facts) = &self.source { Some(facts) } else { None }
    }

    /// What its rules amount to, if they only compare their inputs.
    pub(super) fn guard(&self) -> Option<&Guard> {
        if let AnswerSource::Rules(memo) = &self.source { memo.guard.as_ref() } else { None }
    }

    /// Roughly the nanoseconds that a call takes.
    #[inline]
    pub(super) fn cost(&self) -> usize {
        match &self.source {
            AnswerSource::Facts(_) => 15,
            AnswerSource::Rules(MemoTable { guard: Some(_), .. }) => 8,
            AnswerSource::Rules(_) => 100,
        }
    }

    #[inline]
    fn most(&self) -> usize {
        match self.signature.need {
            AnswersNeeded::Existence => 1,
            AnswersNeeded::First(count) => count,
            AnswersNeeded::All | AnswersNeeded::Distinct | AnswersNeeded::Leading(_) => usize::MAX,
        }
    }

    /// The number of outputs that an answer holds.
    #[inline]
    fn read(&self) -> usize {
        match self.signature.need {
            AnswersNeeded::Existence => 0,
            AnswersNeeded::Leading(count) => count,
            _ => self.width,
        }
    }

    #[inline]
    fn run(
        &self,
        memo: &MemoTable,
        inputs: &[Value],
        prover: &mut Prover,
    ) -> Result<RuleAnswers, Undecided> {
        // A guard does not say how many times a call succeeds, and no caller minds.
        match memo.guard.as_ref().and_then(|guard| guard.test(inputs)) {
            Some(holds) => Ok(RuleAnswers { len: holds.into(), values: None }),
            None => self.recall(memo, inputs, prover),
        }
    }

    fn recall(
        &self,
        memo: &MemoTable,
        inputs: &[Value],
        prover: &mut Prover,
    ) -> Result<RuleAnswers, Undecided> {
        if let Some(known) = memo.answers.get(inputs) {
            return known.clone();
        }
        if memo.endless.load(Relaxed) {
            return Err(Undecided);
        }
        let computed = prover.scope(|prover| self.compute(memo, inputs, prover));
        if !memo.meter.is_full() {
            let values = computed.as_ref().map_or(0, |computed| computed.len * self.width);
            memo.meter.charge(100 + size_of::<Value>() * (inputs.len() + values));
            memo.answers.insert(inputs.into(), computed.clone());
        }
        computed
    }

    fn compute(
        &self,
        memo: &MemoTable,
        inputs: &[Value],
        prover: &mut Prover,
    ) -> Result<RuleAnswers, Undecided> {
        let CallSignature { template, ref pattern, level, .. } = self.signature;
        let heap = prover.machine.heap_mut();
        let outputs: SmallVec<[Cell; 8]> = (0..self.width).map(|_| heap.var()).collect();
        let mut inputs = inputs.iter();
        let place = |place: &Option<u16>| match *place {
            Some(output) => outputs[usize::from(output)],
            None => heap.value(*inputs.next().expect("a value for each input")),
        };
        let places: SmallVec<[Cell; 8]> = pattern.iter().map(place).collect();
        let goal = template.fill(heap, &places);

        let read = &outputs[..self.read()];
        let (mut len, mut values, mut ground) = (0, Vec::new(), true);
        let collect = |machine: &mut Machine| {
            len += 1;
            values.extend(read.iter().map_while(|&output| Value::of(machine.term(output))));
            ground = values.len() == len * read.len();
            let more = ground && len < self.most() && len < MOST_ANSWERS;
            if more { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let ended = prover.call(template, goal, level, CallAssumption::Nothing).solve(
            &mut prover.machine,
            &prover.policy,
            collect,
        );
        if len == MOST_ANSWERS || ended.as_ref().is_err_and(|fault| fault.is_endless()) {
            memo.endless.store(true, Relaxed);
        }
        let sure = ended.is_ok() && ground && len < MOST_ANSWERS;
        sure.then(|| RuleAnswers { len, values: (!values.is_empty()).then(|| values.into()) })
            .ok_or(Undecided)
    }
}
