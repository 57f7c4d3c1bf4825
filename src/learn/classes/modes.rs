//! The modes with which the rule learners read an ACE task's rmodes.
//!
//! A mode has one literal and no list of constants. So an rmode gives a mode for each choice of its
//! listed constants, and a conjunction becomes a predicate of its own, which is unfolded in the
//! rules that use it. Limits, constraints and `\` narrow only a tree's search, and are dropped.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::atom;
use crate::cover::node::{ConstantList, ConstantSource, Goals, LOCAL};
use crate::cover::{Arg, Clause, Literal, ProofError, ProofResult, Template};
use crate::engine::Machine;
use crate::learn::tree::{BiasProver, enclosed};
use crate::model::Dataset;
use crate::syntax::Location;
use crate::task::language::*;
use crate::task::{Bias, Examples, Mode, Place, PlaceRole, Task, VariableSigns, refusal};
use crate::term::{Atom, Cell, Functor, Stored, Value};

/// The most modes that one rmode's constants may multiply out to.
const MOST_MODES: usize = 100_000;

/// Some variables, and the tuples of constants that may fill them.
struct ListedConstants {
    vars: Vec<u32>,
    tuples: Vec<Vec<Value>>,
}

pub struct TranslatedRmodes {
    target: Arc<Target>,
    bias: Arc<Bias>,
    background: Machine,
    /// The clause of each predicate that stands for a conjunction.
    conjunctions: HashMap<Template, Clause>,
}

struct RmodeTranslator<'a> {
    modes: TranslatedRmodes,
    oracle: BiasProver,
    examples: &'a [u32],
    /// Every type. An untyped variable is tried with each.
    kinds: IndexSet<Value>,
    /// The place that names the model in ACE's models format.
    key: Place,
    /// Where the rmode at hand was declared.
    location: Option<Location>,
}

impl TranslatedRmodes {
    pub fn new(task: &Task, language: &Language, data: &Dataset) -> ProofResult<TranslatedRmodes> {
        let (target, examples) = (&language.target, &data.all());
        let oracle = BiasProver::new(task, language, data, examples)?;
        let places = language.all_rmodes().flat_map(|rmode| rmode.places.iter().flatten());
        let mut kinds: IndexSet<Value> = places.filter_map(|place| place.kind()).collect();
        kinds.extend(target.variables.iter().filter_map(|var| var.kind));
        if kinds.is_empty() {
            kinds.insert(atom!("any").into());
        }
        let typed = |(var, place): (u32, Place)| {
            let kind = match target.variables.iter().any(|it| it.number == var) {
                true => place.kind().unwrap_or(kinds[0]),
                false => atom!("$model").into(),
            };
            Place::new(
                if target.is_in_head(var) { PlaceRole::Input } else { PlaceRole::Output },
                Some(kind),
            )
        };
        let places: Vec<Place> = (0..).zip(target.places()).map(typed).collect();
        let args: Vec<Arg> = target.inputs().map(|place| Arg::Var(place as u32)).collect();
        let template = Template::flat(Functor::new(atom!("$example"), args.len()));
        let head = Mode::of(&Literal { template, args: args.into() }, &places, None);
        let bias = Arc::new(Bias { head_modes: [head].into(), ..Bias::default() });
        let (background, conjunctions) = (task.background.fork(), HashMap::default());
        let modes = TranslatedRmodes { target: target.clone(), bias, background, conjunctions };
        let key = places[0];
        let mut builder = RmodeTranslator { modes, oracle, examples, kinds, key, location: None };
        target.root.iter().for_each(|literal| builder.declare(literal, &places));
        for rmode in
            language.all_rmodes().filter(|it| !it.is_condition).unique_by(|it| Arc::as_ptr(it))
        {
            rmode.places.iter().try_for_each(|places| builder.rmode(rmode, places.clone()))?;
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

impl RmodeTranslator<'_> {
    fn declare(&mut self, literal: &Literal, places: &[Place]) {
        let bias = Arc::make_mut(&mut self.modes.bias);
        let (target, predicate) = (bias.head_modes[0].predicate(), literal.template.predicate);
        bias.determinations.entry(target).or_default().insert(predicate);
        let is_untyped =
            |var| matches!(places[var as usize], Place::Marked(_, it) if it.name().is_none());
        let tried = if literal.vars().any(is_untyped) { self.kinds.len() } else { 1 };
        for mode in self.kinds.iter().take(tried).map(|&it| Mode::of(literal, places, Some(it))) {
            self.location.inspect(|&at| _ = bias.origins.modes.entry(mode.clone()).or_insert(at));
            bias.body_modes.insert(mode);
        }
    }

    /// What a variable becomes in a mode. A new one inside a negation or an aggregate is local.
    fn place(&self, place: Place, is_enclosed: bool) -> Place {
        match place.role() {
            Some(PlaceRole::Key) => self.key,
            Some(PlaceRole::Constant) => {
                Place::new(PlaceRole::Constant, Some(atom!("$constant").into()))
            }
            Some(PlaceRole::Input) => place,
            _ if !is_enclosed => place.with_role(PlaceRole::Output),
            Some(PlaceRole::Signed(VariableSigns { old: true, .. })) => {
                place.with_role(PlaceRole::Input)
            }
            _ => Place::Free,
        }
    }

    fn rmode(&mut self, rmode: &Rmode, mut places: Vec<Place>) -> ProofResult<()> {
        self.location = rmode.location;
        let (mut goals, mut open, mut choices) = (Vec::new(), Vec::new(), Vec::new());
        for step in &rmode.steps {
            match *step {
                RmodeStep::Fill(ref vars) => vars
                    .iter()
                    .for_each(|&var| places[var] = self.place(places[var], !open.is_empty())),
                RmodeStep::Add(ref literal) => goals.push(literal.clone()),
                RmodeStep::Generate(ref vars, ref generator) => {
                    choices.extend(self.choices(vars, generator, &goals)?)
                }
                RmodeStep::Open => open.push(goals.len()),
                RmodeStep::Negate | RmodeStep::Aggregate { .. } => {
                    let inner = goals.split_off(open.pop().expect("goals are opened first"));
                    goals.push(enclosed(&inner, step, |arg| arg));
                    if let RmodeStep::Aggregate { result: Arg::Var(var), .. } = *step
                        && let Place::Marked(role @ PlaceRole::Input, _) = &mut places[var as usize]
                    {
                        *role = PlaceRole::Output;
                    }
                }
            }
        }
        let literal = self.literal(goals, &places);
        let count = choices.iter().fold(1usize, |count, it| count.saturating_mul(it.tuples.len()));
        if count > MOST_MODES {
            let stop = refusal(format!(
                "its constants make {count} modes for rules, and the limit is {MOST_MODES}"
            ));
            let goal = Mode::of(&literal, &places, Some(self.kinds[0])).pattern;
            return Err(Box::new(ProofError { goal, stop }));
        }
        for tuples in choices.iter().map(|it| &it.tuples).multi_cartesian_product() {
            let pairs = choices.iter().flat_map(|it| &it.vars).zip(tuples.into_iter().flatten());
            pairs.for_each(|(&var, &value)| places[var as usize] = Place::Fixed(value));
            self.declare(&literal, &places);
        }
        Ok(())
    }

    /// The constants that saturation cannot find for itself.
    fn choices(
        &mut self,
        vars: &[u32],
        generator: &ConstantGenerator,
        goals: &[Literal],
    ) -> ProofResult<Vec<ListedConstants>> {
        let mut choices = Vec::new();
        let mut add =
            |vars: &[u32], tuples| choices.push(ListedConstants { vars: vars.into(), tuples });
        let singles = |list: &ConstantList| list.iter().map(|it| vec![it]).collect();
        match generator {
            ConstantGenerator::Each(ConstantSource::Observed) => {}
            ConstantGenerator::Each(ConstantSource::Listed(list)) => add(vars, singles(list)),
            ConstantGenerator::Answers(source) => {
                add(vars, self.oracle.constants(source, self.examples)?.all.clone())
            }
            ConstantGenerator::Together(parts) => {
                for (&var, (from, list)) in vars.iter().zip(parts) {
                    match (list, goals.iter().find(|goal| goal.vars().contains(from))) {
                        (Some(list), _) => add(&[var], singles(list)),
                        (_, Some(goal)) if *from != var => add(&[var], self.values(goal, *from)?),
                        _ => {}
                    }
                }
            }
        }
        Ok(choices)
    }

    /// The values of a variable in all the answers of a goal.
    fn values(&mut self, goal: &Literal, var: u32) -> ProofResult<Vec<Vec<Value>>> {
        let term = Stored::build(|heap| {
            let mut cells = HashMap::default();
            let goal = goal.put(heap, &mut cells);
            let parts = [Cell::NIL, heap.list(&[cells[&var]]), goal];
            heap.compound(atom!("source"), &parts)
        });
        let source = ConstantQuery {
            term,
            is_keyed: false,
            examples: 1,
            answers: usize::MAX,
            least: 1,
            location: None,
        };
        Ok(self.oracle.solve(&source, None, usize::MAX)?.into_iter().unique().collect())
    }

    /// One literal that stands for some goals, and has each variable once.
    fn literal(&mut self, mut goals: Vec<Literal>, places: &[Place]) -> Literal {
        let is_shown = |&var: &u32| places[var as usize] != Place::Free;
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
