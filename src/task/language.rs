//! The bias as a refinement operator sees it: which conjunctions may be added to a query.
//!
//! ACE's declarations say this directly (`ace`), and Aleph's modes imply it (`implied`).

use std::sync::Arc;

use super::mode::{fits, literal, marked};
use super::{Mode, Place, PlaceRole, VariableSigns};
use crate::cover::node::{ConstantList, ConstantSource};
use crate::cover::{Arg, Literal, Template};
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
    pub constraints: Vec<RefinementConstraint>,
    /// The numbers that get thresholds before learning.
    pub discretized: Vec<DiscretizedVariable>,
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
    pub variables: Vec<TypedVar>,
    /// How a prediction is written.
    pub notation: HeadNotation,
}

/// How a clause's head holds its prediction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HeadNotation {
    /// `machine(A,fix)`, as in Aleph.
    Bare,
    /// `machine(A,[fix])`, as in ACE's key format.
    Key,
    /// `class([fix])`, as in ACE's models format.
    Models,
}

/// A variable of a clause.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TypedVar {
    /// Its number.
    pub number: u32,
    /// Its type, unless it fits any.
    pub kind: Option<Value>,
}

impl TypedVar {
    /// The variable with the type that it has among some others, if it has none of its own.
    #[inline]
    pub fn retyped(self, others: impl IntoIterator<Item = TypedVar>) -> TypedVar {
        match self.kind {
            Some(_) => self,
            None => others.into_iter().find(|it| it.number == self.number).unwrap_or(self),
        }
    }
}

/// A family of conjunctions, as the steps that build one. Its variables are numbered from 0.
#[derive(Clone, Debug)]
pub struct Rmode {
    /// The most times that a query may use it.
    pub limit: usize,
    /// The steps.
    pub steps: Vec<RmodeStep>,
    /// What may fill each variable, under each way to apply the type declarations. One that a
    /// lookahead's pattern or an aggregate gives is an input.
    pub places: Vec<Vec<Place>>,
    /// Whether it may only be added inside an aggregate.
    pub is_condition: bool,
    /// Whether lookaheads may follow it.
    pub looks_ahead: bool,
    /// Where it was declared.
    pub location: Option<Location>,
}

/// One step in building a conjunction.
#[derive(Clone, Debug)]
pub enum RmodeStep {
    /// Decides what some variables stand for. Those for constants are only reserved.
    Fill(Vec<usize>),
    /// Adds a literal.
    Add(Literal),
    /// Fills reserved variables.
    Generate(Vec<u32>, ConstantGenerator),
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
pub enum ConstantGenerator {
    /// A list or the data, for one variable.
    Each(ConstantSource),
    /// The values that these variables take together in the data, each perhaps kept to a list.
    Together(Vec<(u32, Option<Arc<ConstantList>>)>),
    /// The answers of a goal.
    Answers(Arc<ConstantQuery>),
}

/// A goal that gives values, perhaps within each example.
#[derive(Debug)]
pub struct ConstantQuery {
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
pub struct RefinementConstraint {
    /// Consecutive literals.
    pub pattern: Vec<Literal>,
    /// `Variables-Goal`, with a list of the pattern's variables in order.
    pub test: Stored,
    /// Where it was declared.
    pub location: Option<Location>,
}

/// A number whose range is to be cut.
#[derive(Clone, Debug)]
pub struct DiscretizedVariable {
    /// `Goal-Variables`, by which `threshold/3` asks for it.
    pub name: Stored,
    /// Its values.
    pub source: Arc<ConstantQuery>,
    /// The most thresholds, unless the setting `discretization` decides.
    pub bounds: Option<usize>,
}

impl Rmode {
    /// An rmode that may be used anywhere, and any number of times.
    pub fn new(steps: Vec<RmodeStep>, places: Vec<Vec<Place>>) -> Rmode {
        Rmode {
            steps,
            places,
            limit: usize::MAX,
            is_condition: false,
            looks_ahead: true,
            location: None,
        }
    }

    /// The rmode of one literal, whose constants are any that the data gives.
    pub fn of(template: Template, places: Vec<Place>) -> Rmode {
        let literal = literal(template, &places);
        let vars = literal.vars().map(|var| var as usize).collect();
        let mut steps = vec![RmodeStep::Fill(vars), RmodeStep::Add(literal)];
        for (var, _) in marked(&places, PlaceRole::Constant) {
            steps.push(RmodeStep::Generate(
                vec![var as u32],
                ConstantGenerator::Each(ConstantSource::Observed),
            ));
        }
        Rmode::new(steps, vec![places])
    }

    /// The literals that it adds.
    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.steps
            .iter()
            .filter_map(|step| if let RmodeStep::Add(it) = step { Some(it) } else { None })
    }

    /// The variables that its steps fill, in order, each with its role.
    pub fn filled(&self) -> impl Iterator<Item = (usize, PlaceRole)> {
        let vars = self.steps.iter().flat_map(|step| match step {
            RmodeStep::Fill(vars) => &vars[..],
            _ => &[],
        });
        vars.filter_map(|&var| Some((var, self.places[0][var].role()?)))
    }

    /// The variables that may be old ones.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        let may_be_old = |role| {
            matches!(role, PlaceRole::Input | PlaceRole::Signed(VariableSigns { old: true, .. }))
        };
        self.filled().filter(move |&(_, role)| may_be_old(role)).map(|(var, _)| var)
    }

    /// Whether it adds an aggregate.
    pub fn aggregates(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, RmodeStep::Aggregate { .. }))
    }
}

impl Lookahead {
    /// A lookahead to each input of each rmode that a variable of the pattern fits.
    pub fn automatic(
        pattern: &Arc<[Literal]>,
        var: TypedVar,
        rmodes: &[Arc<Rmode>],
    ) -> Vec<Lookahead> {
        let mut found = Vec::new();
        for rmode in rmodes.iter().filter(|rmode| !rmode.is_condition) {
            let fits =
                |&input: &usize| rmode.places.iter().any(|it| fits(it[input].kind(), var.kind));
            found.extend(rmode.inputs().filter(fits).map(|input| Lookahead {
                pattern: pattern.clone(),
                links: vec![(var.number, input as u32)],
                rmode: rmode.clone(),
            }));
        }
        found
    }
}

impl Language {
    /// Every rmode, those of lookaheads included.
    pub fn all_rmodes(&self) -> impl Iterator<Item = &Arc<Rmode>> {
        self.rmodes.iter().chain(self.lookaheads.iter().map(|lookahead| &lookahead.rmode))
    }

    /// The goals that give constants to rmodes.
    pub fn constant_queries(&self) -> impl Iterator<Item = &Arc<ConstantQuery>> {
        self.all_rmodes().flat_map(|rmode| &rmode.steps).filter_map(|step| match step {
            RmodeStep::Generate(_, ConstantGenerator::Answers(query)) => Some(query),
            _ => None,
        })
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
        let variables =
            self.variables.iter().copied().filter(|it| self.is_in_head(it.number)).collect();
        Arc::new(Target { root: Vec::new(), variables, ..self.clone() })
    }

    /// Whether a variable is one of the head's.
    pub fn is_in_head(&self, var: u32) -> bool {
        (var as usize) < self.head.args.len()
    }

    /// The type of a variable of the head or the root, if it has one.
    pub fn kind(&self, var: u32) -> Option<Value> {
        self.variables.iter().find(|it| it.number == var)?.kind
    }

    /// Each variable of the head and the root, as a place. A label is a constant.
    pub fn places(&self) -> Vec<Place> {
        let role = |var: u32| match self.is_in_head(var) {
            true if self.predicted.contains(&(var as usize)) => PlaceRole::Constant,
            true => PlaceRole::Input,
            false => PlaceRole::Output,
        };
        let vars = self.root.iter().flat_map(|literal| literal.vars()).chain(self.head.vars());
        let count = vars.max().map_or(0, |last| last + 1);
        (0..count).map(|var| Place::new(role(var), self.kind(var))).collect()
    }

    /// The mode of the examples. A place with no type has the type `[]`.
    pub fn mode(&self) -> Mode {
        Mode::of(&self.head, &self.places(), Some(Value::NIL))
    }

    /// The places that are not predicted.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.head.args.len()).filter(|place| !self.predicted.contains(place))
    }
}
