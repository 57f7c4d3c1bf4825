//! The typed places of examples and of background literals, from modes or from rmodes.

use smallvec::SmallVec;

use crate::cover::{Arg, Literal, Template};
use crate::task::language::{Rmode, Signs, Step, Target, Type};
use crate::task::{Marker, Mode, Role, Task};
use crate::term::{Stored, Term, Value};

/// An atom, with what is declared of each place.
#[derive(Clone)]
pub struct Shape {
    pub template: Template,
    pub markers: Vec<Option<Marker>>,
    /// What is written in each place that has one value only.
    pub fixed: Vec<Option<Value>>,
}

impl Shape {
    /// Those of the examples. A place that holds the label is marked as a constant.
    pub fn heads(task: &Task, target: Option<&Target>) -> Vec<Shape> {
        let Some(target) = target else {
            return task.bias.head_modes.iter().map(Shape::of_mode).collect();
        };
        let marker = |place: usize| {
            let role = if target.predicted.contains(&place) { Role::Constant } else { Role::Input };
            let typed = target.variables.iter().find(|typed| typed.0 as usize == place);
            Some(Marker { role, kind: typed.and_then(|typed| typed.1).unwrap_or(Value::NIL) })
        };
        let markers = (0..target.head.args.len()).map(marker).collect();
        vec![Shape { template: target.head.template, markers, fixed: Vec::new() }]
    }

    /// Those of the literals that a model may use.
    pub fn bodies(task: &Task) -> Vec<Shape> {
        let rmodes = task.bias.language.iter().flat_map(|language| &language.rmodes);
        let literals = rmodes.filter_map(|it| Shape::of_rmode(it, it.literals().next()?));
        task.bias.body_modes.iter().map(Shape::of_mode).chain(literals).collect()
    }

    fn of_mode(mode: &Mode) -> Shape {
        let (template, places) =
            Template::split(mode.pattern.term(), |it| Marker::of(it).is_some())
                .expect("a mode is callable");
        let fixed = |&place: &Term<'_>| Value::of(place).filter(|_| Marker::of(place).is_none());
        let fixed = places.iter().map(fixed).collect();
        Shape { template, markers: places.into_iter().map(Marker::of).collect(), fixed }
    }

    fn of_rmode(rmode: &Rmode, literal: &Literal) -> Option<Shape> {
        let types = rmode.typings.first()?;
        let marker = |arg: &Arg| {
            let var = arg.var()?;
            let Type::Named(kind) = *types.get(var as usize)? else { return None };
            let role = rmode.steps.iter().find_map(|step| match *step {
                Step::Choose(it, Signs::OLD) if it == var => Some(Role::Input),
                Step::Reserve(it) if it == var => Some(Role::Constant),
                _ => None,
            });
            Some(Marker { role: role.unwrap_or(Role::Output), kind })
        };
        let (markers, fixed) = literal.args.iter().map(|arg| (marker(arg), arg.constant())).unzip();
        Some(Shape { template: literal.template, markers, fixed })
    }

    /// The places that have a role, each with its type.
    pub fn marked(&self, role: Role) -> impl Iterator<Item = (usize, Value)> {
        let marked = self.markers.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)));
        marked.filter(move |(_, it)| it.role == role).map(|(at, it)| (at, it.kind))
    }

    /// The first shape that fits an example, and the terms in its places.
    pub fn fitting<'s, 'e>(
        shapes: &'s [Shape],
        example: &'e Stored,
    ) -> Option<(&'s Shape, SmallVec<[Term<'e>; 4]>)> {
        shapes.iter().find_map(|shape| Some((shape, shape.template.match_places(example.term())?)))
    }
}
