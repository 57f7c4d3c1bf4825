//! Tabling: SLG resolution for definite programs (Chen and Warren 1996), with local scheduling.
//!
//! The first call of each variant runs its clauses only to fill a table. A call of a table that is
//! still being filled is suspended, by copying its continuation, and resumed for each answer.
//! Tables that depend on each other form a component, whose oldest call, the leader, resumes them
//! until nothing is new. Only then does that call give answers.

mod moded;

use std::sync::LazyLock;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Machine;
use super::continuation::Continuation;
use super::pc::Pc;
use super::run::NextPc;
use super::unwind::{ChoiceGuard, GuardedResource};
use crate::atom;
use crate::engine::Stop;
use crate::engine::code::{CodeRef, DepthMode, Instr, Slot};
use crate::engine::program::Namespace;
use crate::engine::store::AnswerTable;
use crate::term::{Atom, Cell, Functor, Stored, Value};
use moded::ModedAnswers;

/// The clauses of a tabled call return to the last instruction, in a frame that holds the number
/// of the table and the variables of the call.
static ADD_ANSWER: LazyLock<[Instr; 3]> = LazyLock::new(|| {
    static SLOTS: LazyLock<Vec<Slot>> = LazyLock::new(|| vec![0, 1]);
    [Instr::Allocate(2), Instr::Live(CodeRef::of_static(&SLOTS)), Instr::AddAnswer]
});

/// The alternative of a call that is reading a complete table.
static NEXT_ANSWER: [Instr; 1] = [Instr::Retry];

fn add_answer() -> Pc {
    Pc::of(&*ADD_ANSWER).plus(2)
}

#[derive(Default)]
struct Subgoal {
    answers: AnswerTable,
    /// Which answers still count, if the predicate has modes.
    moded: Option<Box<ModedAnswers>>,
    /// Its place in `TablingState::incomplete`, until it is complete.
    position: Option<usize>,
    /// Whether an exception ended it with answers missing.
    abandoned: bool,
    /// The consumers that have had every answer so far.
    waiting: Vec<usize>,
}

/// A suspended call.
struct Consumer {
    subgoal: usize,
    /// The answers that it has had.
    consumed: usize,
    continuation: Continuation,
}

/// Where a component starts in the lists of `TablingState`.
#[derive(Clone, Copy)]
struct SubgoalScc {
    incomplete: usize,
    consumers: usize,
    ready: usize,
}

#[derive(Default)]
pub(super) struct TablingState {
    variants: HashMap<Stored, usize>,
    subgoals: Vec<Subgoal>,
    /// The subgoals being filled, oldest first.
    incomplete: Vec<usize>,
    components: Vec<SubgoalScc>,
    consumers: Vec<Consumer>,
    /// The consumers that may have answers to take.
    ready: Vec<usize>,
    /// The predicates of which a call has been repeated, as a variant, inside itself.
    looping: SmallVec<[Functor; 2]>,
    bytes: usize,
    /// Whether the tables are to be dropped once none is being filled.
    stale: bool,
}

impl TablingState {
    pub fn is_empty(&self) -> bool {
        self.variants.is_empty()
    }

    /// Whether suspended calls may be holding addresses of code.
    pub fn is_filling(&self) -> bool {
        !self.incomplete.is_empty()
    }

    fn begin(&mut self, variant: Stored, modes: Option<Value>) -> usize {
        let (number, position) = (self.subgoals.len(), self.incomplete.len());
        self.bytes += size_of::<(Subgoal, Stored)>() + variant.size() * size_of::<Cell>();
        self.variants.insert(variant, number);
        let moded = modes.map(|modes| Box::new(ModedAnswers::new(modes)));
        self.subgoals.push(Subgoal { position: Some(position), moded, ..Subgoal::default() });
        self.incomplete.push(number);
        let (consumers, ready) = (self.consumers.len(), self.ready.len());
        self.components.push(SubgoalScc { incomplete: position, consumers, ready });
        number
    }

    /// The component that a subgoal leads, if it still does.
    fn led_by(&self, subgoal: usize) -> Option<SubgoalScc> {
        let position = self.subgoals[subgoal].position;
        self.components.last().copied().filter(|component| Some(component.incomplete) == position)
    }

    /// Joins the components from the one with this position on.
    fn merge(&mut self, position: usize) {
        while self.components.pop_if(|component| component.incomplete > position).is_some() {}
    }

    /// Ends the subgoals from this position on.
    fn end(&mut self, position: usize, abandoned: bool) {
        for number in self.incomplete.drain(position..) {
            let subgoal = &mut self.subgoals[number];
            (subgoal.position, subgoal.abandoned, subgoal.waiting) = (None, abandoned, Vec::new());
            subgoal.answers.complete();
        }
        self.merge(position);
        if let Some(component) = self.components.pop_if(|last| last.incomplete == position) {
            self.consumers.truncate(component.consumers);
            self.ready.truncate(component.ready);
        }
    }

    /// Gives up a subgoal that is being filled, and all that it started.
    pub fn abandon(&mut self, subgoal: usize) {
        if let Some(position) = self.subgoals[subgoal].position {
            self.end(position, true);
        }
    }
}

impl Machine {
    /// Forgets the answers of tabled predicates, as soon as no table is being filled.
    #[inline]
    pub fn abolish_tables(&mut self) {
        self.tables.stale |= !self.tables.is_empty();
    }

    /// The calls that are waiting for answers from tables that are not complete.
    pub(crate) fn suspended_calls(&self) -> usize {
        self.tables.consumers.len()
    }

    /// The tabled predicates that would have looped for ever without their tables.
    pub fn looping_predicates(&self) -> &[Functor] {
        &self.tables.looping
    }

    #[cold]
    fn drop_tables(&mut self) {
        let mut alternatives = self.memory.choices.iter().map(|choice| choice.alternative);
        if alternatives.any(|alternative| alternative == Pc::of(&NEXT_ANSWER)) {
            (self.tables.variants, self.tables.stale) = Default::default();
        } else {
            self.tables = TablingState::default();
        }
    }

    /// Calls a tabled predicate.
    #[inline(never)]
    pub(super) fn tabled(&mut self, functor: Functor) -> NextPc {
        if self.tables.stale && !self.tables.is_filling() {
            self.drop_tables();
        }
        let modes = self.program.user_predicate(functor).and_then(|predicate| predicate.modes);
        let outputs = modes.map(|modes| self.free_outputs(modes)).unwrap_or_default();
        let mut goal = self.goal_in_registers(functor);
        let variant = Stored::new(self.term(goal));
        let mut variables: Vec<Cell> =
            self.term(goal).variable_list().iter().map(|v| v.cell()).collect();
        if variables.len() > Functor::MAX_ARITY {
            return Err(Stop::representation_error("max_arity"));
        }
        variables.retain(|&var| outputs.iter().all(|output| output.free != var));
        variables.extend(outputs.iter().map(|output| output.free));
        // The clauses bind `found`, and the answers bind `result`.
        let mut found = self.heap_mut().compound(atom!("answer"), &variables);
        let mut result = found;
        if modes.is_some() {
            variables.truncate(variables.len() - outputs.len());
            variables.extend(outputs.iter().map(|output| output.given));
            result = self.heap_mut().compound(atom!("answer"), &variables);
        }
        let known = self.tables.variants.get(&variant).copied();
        if let Some(subgoal) = known.filter(|&known| !self.tables.subgoals[known].abandoned) {
            let TablingState { subgoals, looping, .. } = &mut self.tables;
            if subgoals[subgoal].position.is_some() && !looping.contains(&functor) {
                looping.push(functor);
            }
            return Ok(self.read_table(subgoal, result)?.then_some(self.memory.continuation));
        }
        if self.has_attributes(goal) {
            // The table serves other calls too, so this one's constraints only filter its answers.
            let both = self.heap_mut().list(&[goal, found]);
            let copy = self.copy_plainly(both);
            let (copies, _) = self.term(copy).chain(Atom::DOT);
            (goal, found) = (copies[0].cell(), copies[1].cell());
        }
        let subgoal = self.tables.begin(variant, modes);
        self.guards
            .push(ChoiceGuard { height: self.height(), resource: GuardedResource::Table(subgoal) });
        self.retry(complete, &[Cell::word(subgoal), result]);
        self.memory.allocate(2);
        self.memory.set_y(0, Cell::word(subgoal));
        self.memory.set_y(1, found);
        self.memory.continuation = add_answer();
        self.memory.set_x(0, goal);
        self.check_table_space()?;
        self.call_goal(DepthMode::Plain, Namespace::Untabled, 0)
    }

    /// Gives the answers of a complete table, or suspends the call and fails.
    fn read_table(&mut self, subgoal: usize, result: Cell) -> Result<bool, Stop> {
        let Some(position) = self.tables.subgoals[subgoal].position else {
            return next_answer(self, &[Cell::word(subgoal), result, Cell::word(0)]);
        };
        let continuation = self
            .memory
            .capture(add_answer(), result)
            .ok_or_else(|| Stop::permission_error("call", "incomplete_table", self.term(result)))?;
        let tables = &mut self.tables;
        tables.merge(position);
        tables.ready.push(tables.consumers.len());
        tables.consumers.push(Consumer { subgoal, consumed: 0, continuation });
        Ok(false)
    }

    /// Notes a solution of a tabled call. The machine then backtracks.
    #[inline(never)]
    pub(super) fn add_answer(&mut self) -> Result<(), Stop> {
        let (subgoal, mut result) = (self.memory.y(0).payload(), self.memory.y(1));
        let is_moded = self.tables.subgoals[subgoal].moded.is_some();
        if is_moded {
            let Some(better) = self.improve(subgoal, result)? else { return Ok(()) };
            result = better;
        }
        let result = self.memory.heap.term(result);
        self.scratch.truncate(0);
        self.scratch.cells.extend(result.args().map(|arg| arg.cell()));
        if !self.scratch.cells.iter().all(|cell| cell.is_immediate()) {
            self.scratch.truncate(0);
            match self.memory.has_attributes(result.cell()) {
                true => self.scratch.copy_attributed(result),
                false => self.scratch.copy(result),
            };
        }
        let TablingState { subgoals, ready, bytes, .. } = &mut self.tables;
        let subgoal = &mut subgoals[subgoal];
        if is_moded {
            subgoal.answers.push(&self.scratch.cells);
        }
        if is_moded || subgoal.position.is_some() && subgoal.answers.insert(&self.scratch.cells) {
            *bytes += (self.scratch.len() + 2) * size_of::<Cell>();
            ready.append(&mut subgoal.waiting);
        }
        self.scratch.truncate(0);
        self.check_table_space()
    }

    fn check_table_space(&mut self) -> Result<(), Stop> {
        // Answers are found by offsets of 32 bits.
        if self.tables.bytes > self.stack_limit.min(size_of::<Cell>() << 31) {
            self.tables.stale = true;
            return Err(Stop::resource_error("table_space"));
        }
        Ok(())
    }

    /// Unifies the variables of a call with an answer: their values, or a copy of `result`.
    #[inline]
    fn unify_answer(&mut self, subgoal: usize, number: usize, result: Cell) -> bool {
        let Subgoal { answers, moded, .. } = &self.tables.subgoals[subgoal];
        if moded.as_ref().is_some_and(|moded| moded.is_superseded(number)) {
            return false;
        }
        let (memory, answer) = (&mut self.memory, answers.get(number));
        if answer.len() == memory.heap.term(result).args().len() {
            let places = result.payload() + 1..;
            return places.zip(answer).all(|(at, &value)| memory.unify_const(memory.at(at), value));
        }
        let copy = memory.heap.append(answer, Cell::new(result.tag(), 0));
        memory.unify(result, copy)
    }
}

/// Runs when the clauses of a subgoal, or a consumer that it resumed, have no more solutions.
fn complete(machine: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let (subgoal, tables) = (state[0].payload(), &mut machine.tables);
    if let Some(component) = tables.led_by(subgoal) {
        if tables.ready.len() > component.ready
            && let Some(consumer) = tables.ready.pop()
        {
            machine.retry(complete, state);
            let (continuation, height) =
                (&machine.tables.consumers[consumer].continuation, machine.height());
            let result = machine.memory.reinstate(continuation, height + 1);
            return consume(machine, &[Cell::word(consumer), result]);
        }
        tables.end(component.incomplete, false);
    }
    machine.guards.pop();
    machine.read_table(subgoal, state[1])
}

/// Gives a resumed consumer its next answer, or leaves it waiting for one.
fn consume(machine: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let Consumer { subgoal, consumed, .. } = &mut machine.tables.consumers[state[0].payload()];
    let (subgoal, number) = (*subgoal, *consumed);
    let table = &mut machine.tables.subgoals[subgoal];
    if number == table.answers.len() {
        table.waiting.push(state[0].payload());
        return Ok(false);
    }
    *consumed += 1;
    machine.retry(consume, state);
    Ok(machine.unify_answer(subgoal, number, state[1]))
}

fn next_answer(machine: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let (subgoal, number) = (state[0].payload(), state[2].payload());
    let count = machine.tables.subgoals[subgoal].answers.len();
    if number + 1 < count {
        let state = [state[0], state[1], Cell::word(number + 1)];
        machine.memory.push_builtin(Pc::of(&NEXT_ANSWER), next_answer, &state);
    }
    Ok(number < count && machine.unify_answer(subgoal, number, state[1]))
}
