//! Goals that give values, for constants or for discretisation, and how they find their example.
//!
//! In the models format such a goal runs inside the example's model. In the key format it must
//! have a variable for the key: one of the key's type or, lacking types, one that holds keys.

use std::ops::ControlFlow;

use foldhash::HashSet;

use super::models;
use super::types::TypeDeclarations;
use crate::atom;
use crate::engine::{Limits, Machine};
use crate::task::kinds::count;
use crate::task::language::{ConstantQuery, HeadNotation, Target};
use crate::term::{Atom, Cell, Stored, Term, Value};

/// The answers that are looked at to see which variable holds keys.
const SAMPLE: usize = 200;
const SAMPLE_BUDGET: u64 = 1_000_000;

/// A generator as it is written.
pub struct GeneratorSpec {
    pub vars: Vec<Cell>,
    pub goal: Cell,
    /// The most examples to run it in, unless it runs on the background alone.
    pub examples: Option<usize>,
    pub answers: usize,
    pub least: usize,
}

impl GeneratorSpec {
    /// A goal that runs in every example, for all its answers.
    pub fn everywhere(vars: Vec<Cell>, goal: Cell) -> GeneratorSpec {
        GeneratorSpec { vars, goal, examples: Some(usize::MAX), answers: usize::MAX, least: 1 }
    }

    /// Reads `V:Goal`, `N*M*V:Goal` or `Goal:Options`.
    pub fn read(term: Term<'_>) -> Result<GeneratorSpec, String> {
        const FORMS: &str = "a generator is V:Goal, N*M*V:Goal or Goal:[vars=[V],...]";
        let [left, right] = term.matching(Atom::new(":")).ok_or(FORMS)?;
        let mut written =
            GeneratorSpec { examples: None, ..GeneratorSpec::everywhere(Vec::new(), right.cell()) };
        let vars = if let Some(options) = right.as_list() {
            written.goal = left.cell();
            written.options(&options)?.ok_or(FORMS)?
        } else if let Some([limits, vars]) = left.matching(Atom::STAR) {
            let [examples, answers] = limits.matching(Atom::STAR).ok_or(FORMS)?;
            let limit = |term| count::<1>(term).map_err(|kind| format!("N and M are each {kind}"));
            (written.examples, written.answers) = (Some(limit(examples)?), limit(answers)?);
            vars
        } else {
            left
        };
        written.vars = vars.variables().into_iter().map(|var| var.cell()).collect();
        if written.vars.is_empty() { Err(FORMS.into()) } else { Ok(written) }
    }

    /// Applies the options, and gives the value of `vars`.
    fn options<'a>(&mut self, options: &[Term<'a>]) -> Result<Option<Term<'a>>, String> {
        let mut vars = None;
        for option in options {
            let [name, value] = option.matching(Atom::new("=")).ok_or("an option is Name=Value")?;
            let name = name.as_atom().map_or("", Atom::as_str);
            let limit = || count::<1>(value).map_err(|kind| format!("the option {name} is {kind}"));
            match name {
                "vars" => vars = Some(value),
                "models" if value.as_atom() == Some(atom!("no")) => self.examples = None,
                "models" => self.examples = Some(limit()?),
                "subst" => self.answers = limit()?,
                "min" => self.least = limit()?,
                // Generating once only saves time: constants that a node lacks split nothing new.
                "preprocessing" => {}
                _ => {
                    return Err("the options are vars, models, subst, min and preprocessing".into());
                }
            }
        }
        Ok(vars)
    }
}

/// What is needed to tie a goal to the examples.
pub struct KeyFinder<'a> {
    pub target: &'a Target,
    pub types: &'a TypeDeclarations,
    pub examples: &'a [Stored],
}

impl KeyFinder<'_> {
    pub fn source(&self, m: &mut Machine, written: GeneratorSpec) -> ConstantQuery {
        let GeneratorSpec { vars, mut goal, examples, answers, least } = written;
        let mut inputs: Vec<Option<Cell>> = self.target.inputs().map(|_| None).collect();
        if examples.is_some() && self.target.notation == HeadNotation::Models {
            let model = m.heap_mut().var();
            (inputs[0], goal) = (Some(model), models::inside(m.heap_mut(), model, goal));
        } else if examples.is_some() {
            let mut taken = vars.clone();
            for (input, place) in inputs.iter_mut().zip(self.target.inputs()) {
                *input = self.key(m, goal, place, &taken);
                taken.extend(*input);
            }
        }
        let (is_keyed, heap) = (inputs.iter().any(Option::is_some), m.heap_mut());
        let inputs: Vec<Cell> =
            inputs.into_iter().map(|it| it.unwrap_or_else(|| heap.var())).collect();
        let parts = [heap.list(&inputs), heap.list(&vars), goal];
        let term = heap.compound(atom!("source"), &parts);
        let (term, examples) = (Stored::new(heap.term(term)), examples.unwrap_or(1));
        ConstantQuery { term, is_keyed, examples, answers, least, location: None }
    }

    /// The variable of a goal that stands for one input of the target.
    fn key(&self, m: &mut Machine, goal: Cell, place: usize, taken: &[Cell]) -> Option<Cell> {
        let kind = self.target.variables.iter().find(|it| it.number as usize == place)?.kind;
        let (mut is_typed, mut free) = (false, Vec::new());
        for goal in m.term(goal).conjuncts() {
            let declared = goal.functor().and_then(|predicate| self.types.of(predicate).first());
            let mut kinds = declared.into_iter().flat_map(|it| it.term().args()).map(Value::of);
            is_typed |= declared.is_some() && kind.is_some();
            let args = goal.args().map(|arg| (arg, kinds.next().flatten()));
            let vars =
                args.filter(|(arg, _)| arg.as_var().is_some() && !taken.contains(&arg.cell()));
            free.extend(vars.map(|(var, kind)| (var.cell(), kind)));
        }
        if is_typed {
            return free.into_iter().find(|var| var.1 == kind).map(|var| var.0);
        }
        let key = |example: &Stored| Value::of(example.term().args().nth(place)?);
        let keys: HashSet<Value> = self.examples.iter().filter_map(key).collect();
        let (mut hits, mut answers) = (vec![0; free.len()], 0);
        // A goal that cannot run yet, such as `threshold/3`, reads no example.
        _ = m.solve(goal, Limits { inferences: Some(SAMPLE_BUDGET), depth: None }, |m| {
            for (hits, &(var, _)) in hits.iter_mut().zip(&free) {
                *hits += usize::from(Value::of(m.term(var)).is_some_and(|it| keys.contains(&it)));
            }
            answers += 1;
            if answers < SAMPLE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        hits.iter().position(|hits| 2 * hits > answers).map(|at| free[at].0)
    }
}
