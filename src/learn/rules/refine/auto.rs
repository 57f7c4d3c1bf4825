//! Refinement from the modes alone. Constants come from the predicates named as their types.

use std::ops::ControlFlow;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::agenda::{Agenda, Origin};
use super::pool::{Id, Pool, Step, with};
use super::subsume::Bound;
use crate::atom;
use crate::cover::{Arg, Clause, Fault, Literal, Prover};
use crate::learn::rules::bottom::Bottom;
use crate::learn::rules::language::{Form, Place, Type};
use crate::learn::rules::problem::{Problem, Seed};
use crate::task::{Role, refusal};
use crate::term::{Atom, Functor, Heap, Stored, Value};

/// More members of a type, or refinements of a clause, than this are refused.
const MOST_CHOICES: usize = 1_000_000;

/// The variables of a clause: each with its type and whether it is bound, and then the next free.
type Variables = (SmallVec<[(u32, Type, bool); 8]>, u32);

/// A mode, and each way to fill its `#` places.
struct Pattern<'p> {
    form: &'p Form,
    constants: Vec<Vec<Value>>,
    is_lazy: bool,
}

/// The literals that the modes allow for one target.
pub struct Modes<'p> {
    pub heads: Vec<Id>,
    bodies: Vec<Pattern<'p>>,
    /// What can follow any clause that has these variables.
    known: HashMap<Variables, Rc<[Id]>>,
}

/// The answers of the predicate that is named as a type, if there is one.
pub fn members_of(prover: &mut Prover, kind: Value) -> Result<Option<Vec<Value>>, Box<Fault>> {
    let predicate = kind.term().as_atom().map(|name| Functor::new(name, 1));
    let Some(predicate) =
        predicate.filter(|&known| prover.machine.program().is_user_defined(known))
    else {
        return Ok(None);
    };
    let mut members = IndexSet::new();
    prover.scope(|prover| {
        let member = prover.machine.heap_mut().var();
        let goal = prover.machine.heap_mut().compound(predicate.name, &[member]);
        prover.ask_each(goal, 1, |machine| {
            members.extend(Value::of(machine.term(member)));
            if members.len() > MOST_CHOICES {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    })?;
    if members.len() > MOST_CHOICES {
        return Err(too_many(Stored::build(|heap| heap.skeleton(predicate))));
    }
    Ok(Some(members.into_iter().collect()))
}

pub fn undefined_type(kind: Value, need: &str) -> Box<Fault> {
    let goal = Stored::build(|heap| match kind.term().as_atom() {
        Some(name) => heap.skeleton(Functor::new(name, 1)),
        None => heap.value(kind),
    });
    let reason =
        format!("a type needs a predicate of its name that gives its members, because {need}");
    Box::new(Fault { goal, stop: refusal(reason) })
}

fn too_many(goal: Stored) -> Box<Fault> {
    let reason = format!("the modes and types allow over {MOST_CHOICES} literals at one step");
    Box::new(Fault { goal, stop: refusal(reason) })
}

/// Each way to take one item from each list, the first varying fastest.
fn product<T: Clone>(lists: Vec<Vec<T>>) -> impl Iterator<Item = Vec<T>> {
    lists.into_iter().rev().multi_cartesian_product().update(|tuple| tuple.reverse())
}

impl<'p> Pattern<'p> {
    /// A type with no predicate has the constants that the bottom clause has, if there is one.
    fn new(
        (problem, prover): (&Problem<'_>, &mut Prover),
        form: &'p Form,
        bottom: Option<&Bottom>,
    ) -> Result<Pattern<'p>, Box<Fault>> {
        let is_lazy = problem.bias.traits.lazy.contains(&form.template.predicate);
        let mut members = Vec::new();
        for (place, kind) in form.marked(Role::Constant) {
            let kind = problem.language.types[kind];
            let seen = |bottom: &Bottom| {
                let literals =
                    bottom.clause.literals.iter().filter(|seen| seen.template == form.template);
                literals.filter_map(|seen| seen.args[place].constant()).unique().collect()
            };
            let values = if is_lazy { Some(vec![Value::NIL]) } else { members_of(prover, kind)? };
            let need = "its constants come from there when there is no bottom clause";
            members.push(values.or(bottom.map(seen)).ok_or_else(|| undefined_type(kind, need))?);
        }
        let constants: Vec<_> = product(members).take(MOST_CHOICES + 1).collect();
        match constants.len() > MOST_CHOICES {
            true => Err(too_many(Stored::build(|heap| heap.skeleton(form.template.predicate)))),
            false => Ok(Pattern { form, constants, is_lazy }),
        }
    }

    /// The literal with these in its places. `None` is a new variable, numbered from `next`.
    fn step(
        &self,
        constants: &[Value],
        inputs: &[Option<u32>],
        outputs: &[Option<u32>],
        mut next: u32,
    ) -> Step {
        let (mut constants, mut inputs, mut outputs) =
            (constants.iter(), inputs.iter(), outputs.iter());
        let mut step = Step::bare(Literal { template: self.form.template, args: SmallVec::new() });
        let mut var = |old: Option<&Option<u32>>| {
            old.copied().flatten().unwrap_or_else(|| {
                next += 1;
                next - 1
            })
        };
        for &place in &self.form.places {
            step.literal.args.push(match place {
                Place::Fixed(value) => Arg::Const(value),
                Place::Free => Arg::Var(var(None)),
                Place::Marked(Role::Constant, _) => {
                    Arg::Const(*constants.next().expect("one for each"))
                }
                Place::Marked(role, kind) => {
                    let (chosen, roles) = match role {
                        Role::Input => (inputs.next(), &mut step.roles.inputs),
                        _ => (outputs.next(), &mut step.roles.outputs),
                    };
                    let var = var(chosen);
                    roles.push(var);
                    step.kinds.push((var, kind));
                    Arg::Var(var)
                }
            });
        }
        Step { awaits: self.is_lazy, ..step }
    }
}

impl<'p> Modes<'p> {
    pub fn new(
        (problem, prover): (&'p Problem<'p>, &mut Prover),
        pool: &Pool,
        target: Functor,
        bottom: Option<&Bottom>,
    ) -> Result<Modes<'p>, Box<Fault>> {
        let language = &problem.language;
        let of_target = |form: &&Form| form.template.predicate == target;
        let declared = &language.heads[..language.head_modes];
        let forms =
            if declared.iter().any(|form| of_target(&form)) { declared } else { &language.heads };
        let mut heads = Vec::new();
        for form in forms.iter().filter(of_target) {
            let pattern = Pattern::new((problem, prover), form, bottom)?;
            for constants in &pattern.constants {
                let mut head = pattern.step(constants, &[], &[], 0);
                // To the rest of the clause, the head gives its inputs and takes its outputs.
                std::mem::swap(&mut head.roles.inputs, &mut head.roles.outputs);
                heads.push(pool.add(head));
            }
        }
        let bodies = language.bodies.get(&target).into_iter().flatten();
        let bodies = bodies.map(|form| Pattern::new((problem, prover), form, bottom));
        let (heads, known) = (heads.into_iter().unique().collect(), HashMap::default());
        Ok(Modes { heads, bodies: bodies.collect::<Result<_, _>>()?, known })
    }

    /// The literals that can follow a clause, less those that it has or has the negation of.
    pub fn additions(&mut self, pool: &Pool, draft: &[Id]) -> Result<Vec<Id>, Box<Fault>> {
        let literals = pool.literals(draft);
        let typed = draft.iter().flat_map(|&id| &pool[id].kinds).unique();
        let next =
            literals.iter().flat_map(|literal| literal.vars()).max().map_or(0, |var| var + 1);
        let variables =
            (typed.map(|&(var, kind)| (var, kind, pool.binds(draft, var))).collect(), next);
        if !self.known.contains_key(&variables) {
            let all = self.all_after(pool, &variables)?;
            self.known.insert(variables.clone(), all.into());
        }
        let is_new = |id: &Id| {
            let new = &pool[*id].literal;
            !literals.iter().any(|old| *old == new || negates(old, new) || negates(new, old))
        };
        Ok(self.known[&variables].iter().copied().filter(is_new).collect())
    }

    fn all_after(&self, pool: &Pool, (vars, next): &Variables) -> Result<Vec<Id>, Box<Fault>> {
        let mut all = Vec::new();
        for pattern in &self.bodies {
            let choices = |role: Role| {
                let is_input = role == Role::Input;
                let choices = |(_, wanted): (usize, Type)| {
                    let fits = vars
                        .iter()
                        .filter(|&&(_, kind, bound)| kind == wanted && (bound || !is_input));
                    fits.map(|&(var, ..)| Some(var)).chain((!is_input).then_some(None)).collect()
                };
                product(pattern.form.marked(role).map(choices).collect())
            };
            for constants in &pattern.constants {
                for inputs in choices(Role::Input) {
                    for outputs in choices(Role::Output) {
                        all.push(pool.add(pattern.step(constants, &inputs, &outputs, *next)));
                        if all.len() > MOST_CHOICES {
                            let predicate = pattern.form.template.predicate;
                            return Err(too_many(Stored::build(|heap| heap.skeleton(predicate))));
                        }
                    }
                }
            }
        }
        Ok(all)
    }
}

fn negates(negation: &Literal, literal: &Literal) -> bool {
    let Functor { name, arity } = negation.template.predicate;
    arity == 1
        && (name == atom!("not") || name == Atom::NEGATION)
        && negation.args == literal.args
        && {
            let mut heap = Heap::default();
            let goals = Clause::put_goals(&mut heap, [negation, literal]);
            heap.term(goals[0]).args().next() == Some(heap.term(goals[1]))
        }
}

pub fn search(
    agenda: Agenda<'_, '_, '_, '_, '_>,
    bound: &Bound<'_>,
    seed: Seed<'_>,
    bottom: Option<&Bottom>,
) -> Result<(), Box<Fault>> {
    let (judge, pool) = (&mut *agenda.trial.judge, agenda.trial.pool);
    let target = seed.atom.term().functor().expect("an example is callable");
    let lookahead = judge.settings.lookahead;
    let mut modes = Modes::new((judge.problem, judge.coverer.prover()), pool, target, bottom)?;
    agenda.run(|agenda, node| {
        let draft = node.map(|node| agenda.nodes[node].draft.clone()).unwrap_or_default();
        node.map_or(Ok(()), |node| agenda.resume(node))?;
        let origin = Origin { parent: node, ..Origin::default() };
        extend(agenda, (&mut modes, bound), (&draft, origin), lookahead)
    })
}

/// Offers each clause that has from one to `more` literals after these.
fn extend(
    agenda: &mut Agenda<'_, '_, '_, '_, '_>,
    (modes, bound): (&mut Modes<'_>, &Bound<'_>),
    (draft, origin): (&[Id], Origin),
    more: usize,
) -> Result<(), Box<Fault>> {
    let (pool, longest) = (agenda.trial.pool, agenda.trial.judge.settings.clauselength);
    let additions =
        if draft.is_empty() { modes.heads.clone() } else { modes.additions(pool, draft)? };
    for next in additions {
        let longer = with(draft, next);
        if agenda.trial.is_done() {
            break;
        } else if pool.length(&longer) > longest || !bound.admits(agenda.trial, &longer)? {
            continue;
        }
        for version in agenda.trial.versions(draft, next)? {
            let longer = with(draft, version);
            agenda.offer(&longer, origin)?;
            let has_room = pool.length(&longer) < longest && longer.len() < Clause::MOST_LITERALS;
            if more > 1 && has_room && !agenda.trial.is_over()? {
                extend(agenda, (modes, bound), (&longer, origin), more - 1)?;
            }
        }
    }
    Ok(())
}
