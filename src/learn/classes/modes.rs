//! Rmodes as Aleph's modes.
//!
//! A mode has one literal and no list of constants. So an rmode gives a mode for each choice of its
//! listed constants, and a conjunction becomes a predicate of its own, which is unfolded in the
//! rules that use it. Limits, constraints and `\` narrow only a tree's search, and are dropped.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::atom;
use crate::cover::node::{Constants, Goals, LOCAL, List};
use crate::cover::{Arg, Clause, Fault, Literal, Template};
use crate::engine::Machine;
use crate::learn::tree::{Oracle, enclosed};
use crate::model::Dataset;
use crate::syntax::Location;
use crate::task::language::*;
use crate::task::{Bias, Examples, Mode, Task, refusal};
use crate::term::{Atom, Cell, Functor, Stored, Value};

/// The most modes that one rmode's constants may multiply out to.
const MOST_MODES: usize = 100_000;

/// What a variable of an rmode becomes in a mode.
#[derive(Clone, Copy)]
enum Place {
    Marked(Atom, Type),
    Fixed(Value),
    /// It belongs to a negation or an aggregate.
    Hidden,
}

pub struct Modes {
    target: Arc<Target>,
    bias: Arc<Bias>,
    background: Machine,
    /// The clause of each predicate that stands for a conjunction.
    conjunctions: HashMap<Template, Clause>,
}

struct Builder<'a> {
    modes: Modes,
    oracle: Oracle,
    examples: &'a [u32],
    /// Every type. An untyped variable is tried with each.
    kinds: IndexSet<Value>,
    key: Type,
    /// Where the rmode at hand was declared.
    location: Option<Location>,
}

impl Modes {
    pub fn new(task: &Task, language: &Language, data: &Dataset) -> Result<Modes, Box<Fault>> {
        let (target, examples) = (&language.target, &data.all());
        let oracle = Oracle::new(task, language, (data, examples))?;
        let named = |kind: &Type| if let Type::Named(kind) = *kind { Some(kind) } else { None };
        let types = language.all_rmodes().flat_map(|rmode| rmode.typings.iter().flatten());
        let mut kinds: IndexSet<Value> = types.filter_map(named).collect();
        kinds.extend(target.variables.iter().filter_map(|typed| typed.1));
        if kinds.is_empty() {
            kinds.insert(atom!("any").into());
        }
        let kind = |var: u32| match target.variables.iter().find(|typed| typed.0 == var) {
            Some(typed) => typed.1.unwrap_or(kinds[0]),
            None => atom!("$model").into(),
        };
        let place = |var: u32| {
            let sign =
                if (var as usize) < target.head.args.len() { Atom::PLUS } else { Atom::MINUS };
            Place::Marked(sign, Type::Named(kind(var)))
        };
        let last = target.variables.iter().map(|typed| typed.0).chain(target.head.vars()).max();
        let places: Vec<Place> = (0..=last.unwrap_or(0)).map(place).collect();
        let args: Vec<Arg> = target.inputs().map(|place| Arg::Var(place as u32)).collect();
        let template = Template::flat(Functor::new(atom!("$example"), args.len()));
        let head = mode(&Literal { template, args: args.into() }, &places, kinds[0]);
        let bias = Arc::new(Bias { head_modes: [head].into(), ..Bias::default() });
        let (background, conjunctions) = (task.background.fork(), HashMap::default());
        let modes = Modes { target: target.clone(), bias, background, conjunctions };
        let key = Type::Named(kind(0));
        let mut builder = Builder { modes, oracle, examples, kinds, key, location: None };
        target.root.iter().for_each(|literal| builder.declare(literal, &places));
        let mut seen = IndexSet::new();
        for rmode in
            language.all_rmodes().filter(|it| !it.is_condition && seen.insert(Arc::as_ptr(it)))
        {
            rmode.typings.iter().try_for_each(|types| builder.rmode(rmode, types))?;
        }
        Ok(builder.modes)
    }

    /// The task of telling some examples' keys from others.
    pub fn task(&self, task: &Task, examples: Examples) -> Task {
        let (background, bias) = (self.background.fork(), self.bias.clone());
        let mut task = Task { background, bias, examples, settings: task.settings.clone() };
        task.targets().into_iter().for_each(|target| task.background.program_mut().declare(target));
        task
    }

    /// A rule's body as a test on the target's variables.
    pub fn body(&self, rule: &Clause) -> Goals {
        let (mut args, mut goals) = (HashMap::<u32, Arg>::default(), Vec::new());
        for (place, &arg) in self.target.inputs().zip(&rule.head().args) {
            let place = Arg::Var(place as u32);
            let first = arg.var().map_or(arg, |var| *args.entry(var).or_insert(place));
            goals.extend((first != place).then(|| Literal::builtin("=", [place, first])));
        }
        let mut next = self.target.head.args.len() as u32..;
        let mut fresh = |base: u32| Arg::Var(base + next.next().expect("numbers do not run out"));
        for literal in rule.body() {
            let literal = literal.map_vars(|var| *args.entry(var).or_insert_with(|| fresh(0)));
            let Some(clause) = self.conjunctions.get(&literal.template) else {
                goals.push(literal);
                continue;
            };
            let mut inner: HashMap<u32, Arg> = clause.head().vars().zip(literal.args).collect();
            let mut arg = |var| *inner.entry(var).or_insert_with(|| fresh(LOCAL));
            goals.extend(clause.body().iter().map(|goal| goal.map_vars(&mut arg)));
        }
        goals.into_iter().map(Arc::new).collect()
    }
}

fn mode(literal: &Literal, places: &[Place], untyped: Value) -> Mode {
    let pattern = Stored::build(|heap| {
        let place = |arg: &Arg| match arg.var().map(|var| places[var as usize]) {
            Some(Place::Marked(sign, kind)) => {
                let kind = heap.value(if let Type::Named(kind) = kind { kind } else { untyped });
                heap.compound(sign, &[kind])
            }
            Some(Place::Fixed(value)) => heap.value(value),
            _ if let Arg::Const(value) = *arg => heap.value(value),
            _ => heap.var(),
        };
        let places: Vec<Cell> = literal.args.iter().map(place).collect();
        literal.template.fill(heap, &places)
    });
    Mode { recall: None, pattern }
}

impl Builder<'_> {
    fn declare(&mut self, literal: &Literal, places: &[Place]) {
        let bias = Arc::make_mut(&mut self.modes.bias);
        let (target, predicate) = (bias.head_modes[0].predicate(), literal.template.predicate);
        bias.determinations.entry(target).or_default().insert(predicate);
        let is_untyped =
            |var| matches!(places[var as usize], Place::Marked(_, Type::Any | Type::Like(_)));
        let tried = if literal.vars().any(is_untyped) { self.kinds.len() } else { 1 };
        for mode in self.kinds.iter().take(tried).map(|&it| mode(literal, places, it)) {
            self.location.inspect(|&at| _ = bias.origins.modes.entry(mode.clone()).or_insert(at));
            bias.body_modes.insert(mode);
        }
    }

    fn rmode(&mut self, rmode: &Rmode, types: &[Type]) -> Result<(), Box<Fault>> {
        self.location = rmode.location;
        // What no step chooses is given by a lookahead's pattern.
        let mut places: Vec<Place> =
            types.iter().map(|&it| Place::Marked(Atom::PLUS, it)).collect();
        let (mut goals, mut open, mut choices) = (Vec::new(), Vec::new(), Vec::new());
        for step in &rmode.steps {
            match *step {
                Step::Choose(_, Signs::OLD) => {}
                Step::Choose(var, signs) if !open.is_empty() && !signs.old => {
                    places[var as usize] = Place::Hidden
                }
                Step::Choose(var, _) if open.is_empty() => {
                    places[var as usize] = Place::Marked(Atom::MINUS, types[var as usize]);
                }
                Step::Choose(..) => {}
                Step::Key(var) => places[var as usize] = Place::Marked(Atom::PLUS, self.key),
                Step::Reserve(var) => {
                    places[var as usize] =
                        Place::Marked(atom!("#"), Type::Named(atom!("$constant").into()));
                }
                Step::Add(ref literal) => goals.push(literal.clone()),
                Step::Generate(ref vars, ref generator) => {
                    choices.extend(self.choices(vars, generator, &goals)?)
                }
                Step::Open => open.push(goals.len()),
                Step::Negate | Step::Aggregate { .. } => {
                    let inner = goals.split_off(open.pop().expect("goals are opened first"));
                    goals.push(enclosed(&inner, step, |arg| arg));
                    if let Step::Aggregate { result: Arg::Var(var), .. } = *step
                        && let Place::Marked(sign @ Atom::PLUS, _) = &mut places[var as usize]
                    {
                        *sign = Atom::MINUS;
                    }
                }
            }
        }
        let literal = self.literal(goals, &places);
        let count = choices.iter().fold(1usize, |count, it| count.saturating_mul(it.1.len()));
        if count > MOST_MODES {
            let stop = refusal(format!(
                "its constants make {count} modes for rules, and the limit is {MOST_MODES}"
            ));
            return Err(Box::new(Fault {
                goal: mode(&literal, &places, self.kinds[0]).pattern,
                stop,
            }));
        }
        for mut choice in 0..count {
            for (vars, tuples) in choices.iter().rev() {
                let pairs = vars.iter().zip(&tuples[choice % tuples.len()]);
                pairs.for_each(|(&var, &value)| places[var as usize] = Place::Fixed(value));
                choice /= tuples.len();
            }
            self.declare(&literal, &places);
        }
        Ok(())
    }

    /// The constants that saturation cannot find for itself: variables, and tuples for them.
    fn choices(
        &mut self,
        vars: &[u32],
        generator: &Generator,
        goals: &[Literal],
    ) -> Result<Vec<Choice>, Box<Fault>> {
        let listed = |var: u32, list: &List| (vec![var], list.iter().map(|it| vec![it]).collect());
        Ok(match generator {
            Generator::Each(Constants::Observed) => Vec::new(),
            Generator::Each(Constants::Listed(list)) => vec![listed(vars[0], list)],
            Generator::Answers(source) => {
                vec![(vars.into(), self.oracle.constants(source, self.examples)?.all.clone())]
            }
            Generator::Together(parts) => {
                let mut choices = Vec::new();
                for (&var, (from, list)) in vars.iter().zip(parts) {
                    let first = goals.iter().find(|goal| goal.vars().any(|it| it == *from));
                    match (list, first) {
                        (Some(list), _) => choices.push(listed(var, list)),
                        (_, Some(goal)) if *from != var => {
                            choices.push((vec![var], self.values(goal, *from)?))
                        }
                        _ => {}
                    }
                }
                choices
            }
        })
    }

    /// The values of a variable in all the answers of a goal.
    fn values(&mut self, goal: &Literal, var: u32) -> Result<Vec<Vec<Value>>, Box<Fault>> {
        let term = Stored::build(|heap| {
            let mut cells = HashMap::default();
            let goal = goal.put(heap, &mut cells);
            let parts = [Cell::NIL, heap.list(&[cells[&var]]), goal];
            heap.compound(atom!("source"), &parts)
        });
        let source = Source {
            term,
            is_keyed: false,
            examples: 1,
            answers: usize::MAX,
            least: 1,
            location: None,
        };
        Ok(self
            .oracle
            .solve(&source, None, usize::MAX)?
            .into_iter()
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect())
    }

    /// One literal that stands for some goals, and has each variable once.
    fn literal(&mut self, mut goals: Vec<Literal>, places: &[Place]) -> Literal {
        let is_shown = |&var: &u32| !matches!(places[var as usize], Place::Hidden);
        let vars: IndexSet<u32> = goals.iter().flat_map(Literal::vars).filter(is_shown).collect();
        if let [goal] = &goals[..]
            && goal.vars().count() == vars.len()
        {
            return goals.swap_remove(0);
        }
        let name = Atom::new(&format!("$test{}", self.modes.conjunctions.len()));
        let template = Template::flat(Functor::new(name, vars.len()));
        let head = Literal { template, args: vars.into_iter().map(Arg::Var).collect() };
        let clause = Clause { literals: [vec![head.clone()], goals].concat() };
        self.modes
            .background
            .program_mut()
            .add_clause(clause.to_stored().term(), None)
            .expect("the name is ours");
        self.modes.conjunctions.insert(template, clause);
        head
    }
}

type Choice = (Vec<u32>, Vec<Vec<Value>>);
