//! Turns a conjunction with signs and `#` in it into the steps of an [`Rmode`].

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::models;
use crate::atom;
use crate::cover::node::{ConstantList, ConstantSource};
use crate::cover::{Arg, Literal, Template};
use crate::task::language::{ConstantGenerator, ConstantQuery, RmodeStep};
use crate::task::{PlaceRole, PlaceType, VariableSigns};
use crate::term::{Atom, Cell, Term, Value};

const FUNCTIONS: [&str; 7] = ["count", "count_dist", "min", "max", "avg", "sum", "mode"];

/// The most goals in one conjunction, and the deepest that they nest.
const MOST_GOALS: usize = 50;

/// The signs on a place, and what they are written on.
pub fn signs(term: Term<'_>) -> Option<(VariableSigns, Option<Term<'_>>)> {
    let (name, on) = (term.functor()?.name.as_str(), term.args().next());
    let is_sign = ["+", "-", "\\", "+-", "+\\", "-\\", "+-\\"].contains(&name);
    let is_name = |on: Term<'_>| on.as_var().is_some() || on.as_atom().is_some();
    let signs = VariableSigns {
        old: name.contains('+'),
        new: name.contains('-'),
        distinct: name.contains('\\'),
    };
    (is_sign && term.args().len() <= 1 && on.is_none_or(is_name)).then_some((signs, on))
}

fn is_marker(term: Term<'_>) -> bool {
    signs(term).is_some() || term.functor().is_some_and(|functor| functor.name == atom!("#"))
}

/// Constants that are generated together, and so wait for the last goal that has any of them.
struct PendingConstants {
    vars: Vec<u32>,
    generator: ConstantGenerator,
}

/// Compiles an rmode into its steps.
#[derive(Default)]
pub struct RmodeCompiler {
    pub steps: Vec<RmodeStep>,
    /// The type of each variable, as far as a `warmode` gives it.
    pub types: Vec<PlaceType>,
    /// The role of each variable that has been met in a place.
    pub roles: Vec<Option<PlaceRole>>,
    /// Whether `+name` gives a type, as it does in a `warmode`.
    pub names_types: bool,
    numbers: HashMap<Cell, u32>,
    /// The variables that the goal at hand is the first to have.
    unfilled: Vec<usize>,
    /// By group, or for `#Y` alone by the variable that it fills.
    groups: IndexMap<Result<i64, u32>, PendingConstants>,
    sources: Vec<PendingConstants>,
    goals: usize,
}

impl RmodeCompiler {
    fn fresh(&mut self) -> u32 {
        self.types.push(PlaceType::Any);
        self.roles.push(None);
        self.types.len() as u32 - 1
    }

    fn assign(&mut self, var: u32, role: PlaceRole) {
        self.roles[var as usize] = Some(role);
        self.unfilled.push(var as usize);
    }

    /// Adds the step that makes a goal, after one that fills its new variables.
    fn push_goal(&mut self, step: RmodeStep) {
        if !self.unfilled.is_empty() {
            self.steps.push(RmodeStep::Fill(std::mem::take(&mut self.unfilled)));
        }
        self.steps.push(step);
    }

    /// The number of a Prolog variable.
    pub fn number(&mut self, var: Term<'_>) -> u32 {
        self.numbers.get(&var.cell()).copied().unwrap_or_else(|| {
            let number = self.fresh();
            self.numbers.insert(var.cell(), number);
            number
        })
    }

    /// The literals of a pattern, whose variables later goals may share.
    pub fn pattern(&mut self, conjunction: Term<'_>) -> Result<Vec<Literal>, String> {
        self.conjunction(conjunction)?;
        let mut literals = Vec::new();
        for step in std::mem::take(&mut self.steps) {
            match step {
                RmodeStep::Add(literal) => literals.push(literal),
                RmodeStep::Fill(_) => {}
                _ => return Err("a pattern holds only plain literals".into()),
            }
        }
        self.roles.fill(Some(PlaceRole::Input));
        // A later goal takes the model from the query, as any other does.
        self.numbers.remove(&models::key().into());
        Ok(literals)
    }

    /// Says that the answers of a goal fill these variables.
    pub fn generate(&mut self, vars: &[Term<'_>], source: ConstantQuery) {
        let vars = vars.iter().map(|&var| self.number(var)).collect();
        self.sources.push(PendingConstants {
            vars,
            generator: ConstantGenerator::Answers(Arc::new(source)),
        });
    }

    /// Adds the steps of a whole conjunction.
    pub fn finish(&mut self, conjunction: Term<'_>) -> Result<(), String> {
        self.conjunction(conjunction)?;
        let pending = std::mem::take(&mut self.groups).into_values();
        for PendingConstants { vars, generator } in pending.chain(std::mem::take(&mut self.sources))
        {
            let mut needed = vars.clone();
            if let ConstantGenerator::Together(parts) = &generator {
                needed.extend(parts.iter().map(|&(var, _)| var));
            }
            if !needed.iter().all(|&var| self.roles[var as usize].is_some()) {
                return Err("a variable that constants are generated for is in no literal".into());
            }
            let mentions = |step: &RmodeStep| match step {
                RmodeStep::Add(literal) => literal.vars().collect(),
                RmodeStep::Aggregate { result, .. } => result.var().into_iter().collect(),
                _ => Vec::new(),
            };
            let first = |var| self.steps.iter().position(|step| mentions(step).contains(var));
            let after = needed.iter().filter_map(first).max().map_or(self.steps.len(), |at| at + 1);
            self.steps.insert(after, RmodeStep::Generate(vars, generator));
        }
        Ok(())
    }

    fn conjunction(&mut self, conjunction: Term<'_>) -> Result<(), String> {
        conjunction.conjuncts().into_iter().try_for_each(|goal| self.goal(goal))
    }

    fn goal(&mut self, goal: Term<'_>) -> Result<(), String> {
        self.goals += 1;
        if self.goals > MOST_GOALS {
            return Err(format!("it has more than {MOST_GOALS} goals"));
        }
        let mut afterwards = Vec::new();
        if let Some([negated]) = goal.matching(Atom::new("\\+")).or(goal.matching(atom!("not"))) {
            self.steps.push(RmodeStep::Open);
            self.conjunction(negated)?;
            self.steps.push(RmodeStep::Negate);
        } else if let Some([function, query, over, result]) = goal.matching(atom!("aggregate")) {
            let function = function.as_atom().filter(|name| FUNCTIONS.contains(&name.as_str()));
            let expected = || format!("an aggregate's function is one of {}", FUNCTIONS.join(", "));
            let function = function.ok_or_else(expected)?.into();
            self.steps.push(RmodeStep::Open);
            self.conjunction(query)?;
            let (over, before) = (self.place(over, &mut afterwards)?, self.unfilled.len());
            let result = self.place(result, &mut afterwards)?;
            // A new variable for the result belongs outside, so the aggregate's own step makes it.
            if let [var] = self.unfilled[before..]
                && self.roles[var] != Some(PlaceRole::Constant)
            {
                self.roles[var] = Some(PlaceRole::Input);
                self.unfilled.pop();
            }
            self.push_goal(RmodeStep::Aggregate { function, over, result });
        } else {
            let is_fixed = |term: Term<'_>| {
                let is_special =
                    |it: Term<'_>| is_marker(it) || it.as_atom() == Some(models::key());
                term.is_ground() && !term.subterms().any(is_special)
            };
            let (template, places) = Template::split(goal, |it| is_marker(it) || is_fixed(it))
                .filter(|_| !is_marker(goal))
                .ok_or("expected a literal, or a conjunction of them")?;
            let args = places.into_iter().map(|place| self.place(place, &mut afterwards));
            let literal = Literal { template, args: args.collect::<Result<_, _>>()? };
            self.push_goal(RmodeStep::Add(literal));
        }
        self.steps.extend(afterwards);
        Ok(())
    }

    /// What fills a place. Steps that must follow its literal go in `afterwards`.
    fn place(&mut self, term: Term<'_>, afterwards: &mut Vec<RmodeStep>) -> Result<Arg, String> {
        let (var, signs) = match signs(term) {
            Some((signs, Some(on))) if on.as_var().is_some() => (self.number(on), signs),
            Some((signs, on)) => {
                let var = self.fresh();
                let name = on.and_then(Value::of).filter(|_| self.names_types);
                self.types[var as usize] = name.map_or(PlaceType::Any, PlaceType::Named);
                (var, signs)
            }
            None if is_marker(term) => return self.constant(term, afterwards).map(Arg::Var),
            None => match Value::of(term).filter(|_| term.as_atom() != Some(models::key())) {
                Some(value) => return Ok(Arg::Const(value)),
                None => (self.number(term), VariableSigns::NEW),
            },
        };
        if self.roles[var as usize].is_none() {
            let role = match signs {
                _ if self.sources.iter().any(|it| it.vars.contains(&var)) => PlaceRole::Constant,
                _ if term.as_atom() == Some(models::key()) => PlaceRole::Key,
                VariableSigns::OLD => PlaceRole::Input,
                VariableSigns::NEW => PlaceRole::Output,
                _ => PlaceRole::Signed(signs),
            };
            self.assign(var, role);
        }
        Ok(Arg::Var(var))
    }

    /// The variable for `#`, `#[a,b]` or `#Y`, in a group or not.
    fn constant(&mut self, term: Term<'_>, afterwards: &mut Vec<RmodeStep>) -> Result<u32, String> {
        const FORMS: &str = "a constant is #, #[a,b], #Y, #1, #(1,[a,b]) or #(1,Y)";
        let (group, from) = match term.args().collect::<Vec<_>>()[..] {
            [] => (None, None),
            [group] if group.as_int().is_some() => (group.as_int(), None),
            [from] => (None, Some(from)),
            [group, from] => (Some(group.as_int().ok_or(FORMS)?), Some(from)),
            _ => return Err(FORMS.into()),
        };
        let var = self.fresh();
        self.assign(var, PlaceRole::Constant);
        let (source, list) = match from {
            Some(from) if from.as_var().is_some() => (self.number(from), None),
            // A warmode may name the type of its constant.
            Some(from) if from.as_atom().is_some() && from.cell() != Cell::NIL => (var, None),
            Some(from) => (var, Some(list(from).ok_or(FORMS)?)),
            None => (var, None),
        };
        if group.is_none() && source == var {
            let constants = list.map_or(ConstantSource::Observed, ConstantSource::Listed);
            afterwards.push(RmodeStep::Generate(vec![var], ConstantGenerator::Each(constants)));
            return Ok(var);
        }
        let empty = || PendingConstants {
            vars: Vec::new(),
            generator: ConstantGenerator::Together(Vec::new()),
        };
        let pending = self.groups.entry(group.ok_or(var)).or_insert_with(empty);
        pending.vars.push(var);
        if let ConstantGenerator::Together(parts) = &mut pending.generator {
            parts.push((source, list));
        }
        Ok(var)
    }
}

fn list(term: Term<'_>) -> Option<Arc<ConstantList>> {
    let values: Option<Vec<Value>> = term.as_list()?.into_iter().map(Value::of).collect();
    Some(Arc::new(ConstantList::new(&values?)))
}
