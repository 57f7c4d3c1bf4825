//! The bias as a refinement operator sees it: which conjunctions may be added to a query.
//!
//! ACE's declarations say this directly (`ace`), and Aleph's modes imply it (`implied`).

use std::sync::Arc;

use crate::cover::node::{Constants, List};
use crate::cover::{Arg, Literal};
use crate::syntax::Location;
use crate::term::{Stored, Value};

/// The tests that a tree may make, and what it predicts.
#[derive(Clone, Debug)]
pub struct Language {
    /// What is predicted.
    pub target: Arc<Target>,
    /// The refinements, in the order that they are tried.
    pub rmodes: Vec<Arc<Rmode>>,
    /// The refinements that are tried together with others.
    pub lookaheads: Vec<Lookahead>,
    /// How many lookaheads may follow each other, unless a setting says.
    pub depth: usize,
    /// The refinements that are ruled out.
    pub constraints: Vec<Constraint>,
    /// The numbers that get thresholds before learning.
    pub discretized: Vec<Discretized>,
}

/// The atom at the top of a tree.
#[derive(Clone, PartialEq, Debug)]
pub struct Target {
    /// It has variable number `n` in place `n`.
    pub head: Literal,
    /// The places that hold the label. With none, the label is an example's sign.
    pub predicted: Vec<usize>,
    /// Goals that begin every query.
    pub root: Vec<Arc<Literal>>,
    /// The variables of the head and the root that tests may use, oldest first.
    pub variables: Vec<Typed>,
    /// How a prediction is written.
    pub notation: Notation,
}

/// How a clause's head holds its prediction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Notation {
    /// `machine(A,fix)`, as in Aleph.
    Bare,
    /// `machine(A,[fix])`, as in ACE's key format.
    Key,
    /// `class([fix])`, as in ACE's models format.
    Models,
}

/// A variable, with its type unless it fits any.
pub type Typed = (u32, Option<Value>);

/// A family of conjunctions, as the steps that build one. Its variables are numbered from 0.
#[derive(Clone, Debug)]
pub struct Rmode {
    /// The most times that a query may use it.
    pub limit: usize,
    /// The steps.
    pub steps: Vec<Step>,
    /// The type of each variable, under each way to apply the type declarations.
    pub typings: Vec<Vec<Type>>,
    /// Whether it may only be added inside an aggregate.
    pub is_condition: bool,
    /// Whether lookaheads may follow it.
    pub looks_ahead: bool,
    /// Where it was declared.
    pub location: Option<Location>,
}

/// What a variable of an rmode may stand for.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Type {
    /// Any variable.
    Any,
    /// One of this type.
    Named(Value),
    /// One of the same type as this other variable of the rmode.
    Like(u32),
}

/// The signs on a variable.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Signs {
    /// `+`: a variable that is already there.
    pub old: bool,
    /// `-`: a new one.
    pub new: bool,
    /// `\`: a new one that differs from the others of its type.
    pub distinct: bool,
}

impl Signs {
    /// `+`
    pub const OLD: Signs = Signs { old: true, new: false, distinct: false };
    /// `-`
    pub const NEW: Signs = Signs { old: false, new: true, distinct: false };
}

/// One step in building a conjunction.
#[derive(Clone, Debug)]
pub enum Step {
    /// Decides which variable of the query one of the rmode's is.
    Choose(u32, Signs),
    /// Makes a variable the first of the head, which names the model in ACE's models format.
    Key(u32),
    /// Leaves a variable to be filled by a constant.
    Reserve(u32),
    /// Adds a literal.
    Add(Literal),
    /// Fills reserved variables.
    Generate(Vec<u32>, Generator),
    /// Begins goals whose new variables are local to them.
    Open,
    /// Makes those goals a negation.
    Negate,
    /// Makes those goals the query of an aggregate.
    Aggregate {
        /// The name of the function.
        function: Value,
        /// What it is applied to.
        over: Arg,
        /// Its result.
        result: Arg,
    },
}

/// Where constants come from.
#[derive(Clone, Debug)]
pub enum Generator {
    /// A list or the data, for one variable.
    Each(Constants),
    /// The values that these variables take together in the data, each perhaps kept to a list.
    Together(Vec<(u32, Option<Arc<List>>)>),
    /// The answers of a goal.
    Answers(Arc<Source>),
}

/// A goal that gives values, perhaps within each example.
#[derive(Debug)]
pub struct Source {
    /// `source(Inputs, Values, Goal)`, where the first two are lists and `Inputs` is the example's.
    pub term: Stored,
    /// Whether the goal depends on the example.
    pub is_keyed: bool,
    /// The most examples to run it in.
    pub examples: usize,
    /// The most answers to keep from each.
    pub answers: usize,
    /// The fewest examples that must give an answer for it to count.
    pub least: usize,
    /// Where it was declared.
    pub location: Option<Location>,
}

/// An rmode that may follow any refinement in which a pattern occurs.
#[derive(Clone, Debug)]
pub struct Lookahead {
    /// Consecutive literals.
    pub pattern: Arc<[Literal]>,
    /// Variables of the pattern, each with the variable of the rmode that it becomes.
    pub links: Vec<(u32, u32)>,
    /// What follows.
    pub rmode: Arc<Rmode>,
}

/// A goal that must hold of any refinement in which a pattern occurs.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// Consecutive literals.
    pub pattern: Vec<Literal>,
    /// `Variables-Goal`, with a list of the pattern's variables in order.
    pub test: Stored,
    /// Where it was declared.
    pub location: Option<Location>,
}

/// A number whose range is to be cut.
#[derive(Clone, Debug)]
pub struct Discretized {
    /// `Goal-Variables`, by which `threshold/3` asks for it.
    pub name: Stored,
    /// Its values.
    pub source: Arc<Source>,
    /// The most thresholds, unless the setting `discretization` decides.
    pub bounds: Option<usize>,
}

impl Rmode {
    /// The literals that it adds.
    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.steps.iter().filter_map(|step| if let Step::Add(it) = step { Some(it) } else { None })
    }

    /// The variables that may be old ones.
    pub fn inputs(&self) -> impl Iterator<Item = u32> {
        self.steps.iter().filter_map(|step| match *step {
            Step::Choose(var, signs) if signs.old => Some(var),
            _ => None,
        })
    }

    /// Whether it adds an aggregate.
    pub fn aggregates(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Aggregate { .. }))
    }
}

impl Lookahead {
    /// A lookahead to each input of each rmode that a variable of the pattern fits.
    pub fn automatic(
        pattern: &Arc<[Literal]>,
        (var, kind): (u32, Type),
        rmodes: &[Arc<Rmode>],
    ) -> Vec<Lookahead> {
        let fits = |rmode: &Rmode, input: u32| {
            rmode.typings.iter().any(|types| match (types[input as usize], kind) {
                (Type::Named(a), Type::Named(b)) => a == b,
                _ => true,
            })
        };
        let usable = rmodes.iter().filter(|rmode| !rmode.is_condition);
        let inputs = usable.flat_map(|rmode| rmode.inputs().map(move |input| (rmode, input)));
        let lookahead = |(rmode, input): (&Arc<Rmode>, u32)| Lookahead {
            pattern: pattern.clone(),
            links: vec![(var, input)],
            rmode: rmode.clone(),
        };
        inputs.filter(|&(rmode, input)| fits(rmode, input)).map(lookahead).collect()
    }
}

impl Language {
    /// Every rmode, those of lookaheads included.
    pub fn all_rmodes(&self) -> impl Iterator<Item = &Arc<Rmode>> {
        self.rmodes.iter().chain(self.lookaheads.iter().map(|lookahead| &lookahead.rmode))
    }

    /// Every literal that a test may hold.
    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        let root = self.target.root.iter().map(Arc::as_ref);
        self.all_rmodes().flat_map(|rmode| rmode.literals()).chain(root)
    }
}

impl Target {
    /// The target of a model whose tests each have their own copy of the root.
    pub fn rootless(&self) -> Arc<Target> {
        let is_in_head = |typed: &Typed| (typed.0 as usize) < self.head.args.len();
        let variables = self.variables.iter().copied().filter(is_in_head).collect();
        Arc::new(Target { root: Vec::new(), variables, ..self.clone() })
    }

    /// The places that are not predicted.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.head.args.len()).filter(|place| !self.predicted.contains(place))
    }
}
