//! What the bias needs to know of a node's query, and a test that is being built to refine it.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::cover::node::{ConstantSource, Goals, LOCAL};
use crate::cover::{Arg, Literal};
use crate::task::language::{Language, TypedVar};
use crate::term::Value;

/// A draft numbers its new variables from here, so that its goals are the same at every node.
pub const FRESH: u32 = LOCAL / 4;
/// And the places for its constants from here.
pub const RESERVED: u32 = LOCAL / 2;

/// The choices that made a refinement. Tilde generates refinements in the order of these.
pub type GenerationOrder = SmallVec<[u32; 10]>;

/// The constant for a draft's open slot and its place among the others, if the draft has a slot.
pub type SlotConstant = Option<(Value, usize)>;

/// Whether an argument is one of a draft's new variables.
pub fn is_new(arg: Arg) -> bool {
    arg.var().is_some_and(|var| (FRESH..RESERVED).contains(&var))
}

/// What refinement needs to know of the tests above a node.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct QueryState {
    /// The variables that a test may use, oldest first.
    pub variables: Vec<TypedVar>,
    /// The number that the next new variable gets.
    pub next: u32,
    /// How often it has used each rmode.
    pub uses: Vec<usize>,
    /// The aggregates in it that have one goal, as [`TestDraft::aggregates`] has them.
    pub aggregates: Vec<(Value, Literal)>,
}

/// A place that is left open, so that all its constants are scored together.
#[derive(Clone)]
pub struct ConstantSlot {
    pub var: u32,
    pub constants: ConstantSource,
}

/// A candidate test, whose last constant may still be open.
#[derive(Clone, Default)]
pub struct TestDraft {
    pub goals: Goals,
    pub slot: Option<ConstantSlot>,
    pub rank: GenerationOrder,
    /// The rmode that it began with.
    pub rmode: usize,
    /// About how many drafts are made of the same rmodes, times a factor for each lookahead.
    pub breadth: usize,
    /// The goal at which each lookahead after that began.
    pub lookaheads: SmallVec<[u16; 4]>,
    /// The new variables that later literals may use, oldest first.
    pub variables: Arc<Vec<TypedVar>>,
    /// Variables that had no type until a literal here gave them one.
    pub retyped: Vec<TypedVar>,
    /// The number of new variables, local ones included.
    pub fresh: u32,
    /// For each reserved place, its position in the rank and its constant if it has one yet.
    pub reserved: SmallVec<[(usize, Option<Value>); 2]>,
    /// The function and the goal of each aggregate, with `FRESH` for every new variable.
    pub aggregates: Vec<(Value, Literal)>,
}

impl QueryState {
    pub fn new(language: &Language) -> QueryState {
        let target = &language.target;
        QueryState {
            variables: target.variables.clone(),
            next: target.places().len() as u32,
            uses: vec![0; language.rmodes.len()],
            aggregates: Vec::new(),
        }
    }

    /// The variables that a draft's next goal may use, oldest first.
    pub fn variables_with(&self, draft: &TestDraft) -> impl Iterator<Item = TypedVar> {
        let all = self.variables.iter().copied().chain(draft.variables.iter().copied());
        all.map(|var| var.retyped(draft.retyped.iter().copied()))
    }

    /// The test that a draft with no open slot makes, and the query with it added.
    pub fn accept(&self, draft: &TestDraft) -> (Goals, QueryState) {
        let number = |var: u32| match var {
            LOCAL.. => var + self.next,
            FRESH.. => var - FRESH + self.next,
            _ => var,
        };
        let renumber = |literal: &Literal| literal.map_vars(|var| Arg::Var(number(var)));
        let mut query = QueryState {
            variables: self
                .variables_with(draft)
                .map(|var| TypedVar { number: number(var.number), ..var })
                .collect(),
            next: self.next + draft.fresh,
            uses: self.uses.clone(),
            aggregates: [&self.aggregates[..], &draft.aggregates].concat(),
        };
        query.uses[draft.rmode] += 1;
        (draft.goals.iter().map(|goal| Arc::new(renumber(goal))).collect(), query)
    }
}

impl TestDraft {
    /// Whether its last goal is the first to have a new variable.
    pub fn ends_by_binding(&self, arg: Arg) -> bool {
        is_new(arg) && self.goals.iter().rev().skip(1).all(|goal| !goal.args.contains(&arg))
    }

    pub fn new_variable(&mut self, kind: Option<Value>) -> u32 {
        Arc::make_mut(&mut self.variables).push(TypedVar { number: FRESH + self.fresh, kind });
        self.fresh += 1;
        FRESH + self.fresh - 1
    }

    pub fn reserve(&mut self) -> u32 {
        self.reserved.push((self.rank.len(), None));
        self.rank.push(0);
        RESERVED + self.reserved.len() as u32 - 1
    }

    /// The constant in a reserved place that has been filled. Anything else is itself.
    #[inline]
    pub fn resolve(&self, arg: Arg) -> Arg {
        let place =
            arg.var().and_then(|var| self.reserved.get(var.checked_sub(RESERVED)? as usize));
        place.and_then(|place| place.1).map_or(arg, Arg::Const)
    }

    pub fn open(&mut self, var: u32, constants: ConstantSource) {
        // The ranks of observed values cannot be compared between drafts, so they break ties last.
        if let ConstantSource::Observed = constants {
            self.reserved[(var - RESERVED) as usize].0 = self.rank.len();
            self.rank.push(0);
        }
        self.slot = Some(ConstantSlot { var, constants });
    }

    /// The rank with a reserved place's constant in it.
    fn rank_with(&self, var: u32, rank: usize) -> GenerationOrder {
        let mut whole = self.rank.clone();
        whole[self.reserved[(var - RESERVED) as usize].0] = rank as u32;
        whole
    }

    /// The rank that it has once its slot is filled.
    pub fn closed_rank(&self, filling: SlotConstant) -> GenerationOrder {
        match self.slot.as_ref().zip(filling) {
            Some((slot, (_, rank))) => self.rank_with(slot.var, rank),
            None => self.rank.clone(),
        }
    }

    /// The draft with its slot filled.
    pub fn closed(&self, filling: SlotConstant) -> Cow<'_, TestDraft> {
        match self.slot.as_ref().zip(filling) {
            Some((slot, (constant, rank))) => Cow::Owned(self.filled(slot.var, constant, rank)),
            None => Cow::Borrowed(self),
        }
    }

    /// The draft with a constant in a reserved place.
    pub fn filled(&self, var: u32, constant: Value, rank: usize) -> TestDraft {
        let mut draft = TestDraft {
            goals: Literal::fill_all(&self.goals, var, constant),
            rank: self.rank_with(var, rank),
            slot: None,
            ..self.clone()
        };
        draft.reserved[(var - RESERVED) as usize].1 = Some(constant);
        draft
    }
}
