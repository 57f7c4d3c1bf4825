//! A model's examples as users write and see them.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::data::ExampleFormat;
use super::{Error, Model, Predictor};
use crate::atom;
use crate::builtins::brief;
use crate::engine::Definition;
use crate::tables::Schema;
use crate::task::ace::models::Interpretations;
use crate::task::language::{HeadNotation, Target};
use crate::task::{Examples, Task};
use crate::term::{Cell, Functor, Heap, Stored, Term, Value};

impl Model {
    /// The predicates that it defines.
    pub fn predicates(&self) -> IndexSet<Functor> {
        let rules = if let Model::Rules(it) = self { &it.theory.rules[..] } else { &[] };
        let heads = rules.iter().map(|rule| rule.clause.head());
        heads.chain(self.target().map(|it| &it.head)).map(|it| it.template.predicate).collect()
    }

    /// What its examples look like in the files that go with a task.
    pub fn form(&self, task: &Task, is_unlabelled: bool) -> ExampleFormat {
        let (mut predicates, mut labels) = (self.predicates(), Vec::new());
        match self.target() {
            Some(target) if target.head.template.is_flat() => labels = target.predicted.clone(),
            Some(_) => {}
            None => {
                predicates = Some(task.targets()).filter(|it| !it.is_empty()).unwrap_or(predicates);
                // A model over tables may run without the task that says so.
                let schema = Schema::of(task.background.program()).ok().flatten();
                let imported = schema.filter(|it| it.target.signs.is_none()).map(|_| 2);
                labels.extend(task.settings.dependent.or(imported).map(|argument| argument - 1));
            }
        }
        labels.retain(|&at| predicates.iter().all(|it| at < it.arity as usize));
        ExampleFormat { predicates, labels, is_unlabelled, called: None }
    }

    /// Refuses a task, or other examples for it, that are about something else.
    pub(super) fn check_subject(&self, training: &Task, other: Option<&Task>) -> Result<(), Error> {
        let (own, targets) = (self.predicates(), training.targets());
        let unfit =
            |what| Err(Error::Task(format!("the model is of {}, {what}", own.iter().join(", "))));
        if !own.is_empty() && !targets.is_empty() && own.is_disjoint(&targets) {
            return unfit(format!("but the task is of {}", targets.iter().join(", ")));
        }
        let is_known = |it: Functor| own.is_empty() || own.contains(&it) || targets.contains(&it);
        let examples = other.map(|other| other.examples.all()).unwrap_or_default();
        let foreign =
            examples.iter().map(Stored::term).find(|it| !it.functor().is_some_and(is_known));
        let text = foreign.map(|example| training.brief(example));
        text.map_or(Ok(()), |example| unfit(format!("so it cannot judge {example}")))
    }
}

/// An example with a variable for each label.
pub(super) fn unlabelled(target: &Target, heap: &mut Heap, example: Term<'_>) -> Vec<Cell> {
    let example = heap.copy(example);
    let places = target.head.template.match_places(heap.term(example)).unwrap_or_default();
    let mut places: Vec<Cell> = places.into_iter().map(Term::cell).collect();
    target.predicted.iter().for_each(|&at| places[at] = heap.var());
    places
}

impl Predictor {
    /// The examples that it says something of, in order.
    pub fn examples(&self) -> impl Iterator<Item = &Stored> {
        let is_sign = self.model.predicts_sign();
        let examples = &self.task.examples;
        examples.positives.iter().chain(examples.negatives.iter().filter(move |_| is_sign))
    }

    /// Refuses to go on with no examples.
    pub fn check_examples(&self) -> Result<(), Error> {
        let wanted = || self.model.form(&self.task, false).predicates.iter().join(" or ");
        let none = || Error::Task(format!("there are no examples of {}", wanted()));
        self.examples().next().map(drop).ok_or_else(none)
    }

    /// Makes these the examples, which [`Predictor::named`] gave, and gives the old ones.
    pub(super) fn replace_examples(&mut self, positives: Vec<Stored>) -> Examples {
        let mut examples = Examples::default();
        examples.positives = positives.into();
        std::mem::replace(&mut self.task.examples, examples)
    }

    pub(super) fn namer(&self) -> impl Fn(&Stored) -> Stored + use<> {
        namer(self.model.target(), &self.task)
    }

    /// The examples that some terms name. Each may leave out the label, or be just the one input.
    pub(super) fn named(&self, terms: &[Stored]) -> Result<Vec<Stored>, Error> {
        let form = self.model.form(&self.task, true);
        let models = self.task.background.fork().state::<Interpretations>().names.clone();
        let models = models.iter().map(|(name, _)| name).zip(1..).collect();
        let examples = terms.iter().map(|term| self.example(term.term(), &form, &models));
        let examples: Vec<Stored> = examples.try_collect()?;
        self.check_rows(&examples).map(|()| examples)
    }

    /// Warns if an example's one input is a name that nothing mentions, since that is often a slip.
    pub(super) fn warn_of_unknown_name(&mut self, example: &Stored) {
        let inputs = example.term().args().filter(|arg| arg.as_var().is_none());
        let Some(name) = inputs.exactly_one().ok().and_then(Term::as_atom) else { return };
        let program = self.task.background.program();
        let mentions = |it: &Stored| it.term().subterms().any(|it| it.as_atom() == Some(name));
        let is_about = |predicate: Functor| match program.definition(predicate) {
            Definition::Table(table) => {
                (0..predicate.arity as usize).any(|at| table.column(at).contains(&name.into()))
            }
            _ => program.clauses(predicate).iter().any(mentions),
        };
        if !self.examples().any(mentions) && !program.predicates().any(is_about) {
            let name = brief(program, Value::from(name).term());
            let message =
                format!("no fact mentions {name}; if it is new, name the file with its facts");
            self.proving.warn(example.term().functor().expect("it has an input"), || message);
        }
    }

    /// `models` has the number of each name in ACE's models format.
    fn example(
        &self,
        term: Term<'_>,
        form: &ExampleFormat,
        models: &HashMap<&Stored, i64>,
    ) -> Result<Stored, Error> {
        let program = self.task.background.program();
        let fault = |why: String| Err(Error::Task(format!("{} {why}", brief(program, term))));
        let Some(&predicate) = form.predicates.first() else {
            return fault("is no example: neither the model nor the task has a target".into());
        };
        let applied = |first: &dyn Fn(&mut Heap) -> Cell| {
            let short = Stored::build(|heap| {
                let first = first(heap);
                heap.compound(predicate.name, &[first])
            });
            form.completed(short.term())
        };
        let example = if self.model.target().is_some_and(|it| it.notation == HeadNotation::Models) {
            let name = Stored::new(term.matching(atom!("model")).map_or(term, |[name]| name));
            let Some(&number) = models.get(&name) else {
                return fault("is not the name of any model in the knowledge base".into());
            };
            applied(&|heap| heap.int(number))
        } else {
            let is_input = term.as_compound().is_none() || term.as_list().is_some();
            form.completed(term).or_else(|| applied(&|heap| heap.copy(term)).filter(|_| is_input))
        };
        let Some(example) = example else {
            return fault(format!("is not an example of {predicate}"));
        };
        let inputs = example.term().args().enumerate().filter(|it| !form.labels.contains(&it.0));
        // A variable that is repeated, as in `daughter(A,A)`, says something.
        let variables: Option<Vec<_>> = inputs.map(|(_, arg)| arg.as_var()).collect();
        if variables.is_some_and(|it| !it.is_empty() && it.iter().all_unique()) {
            return fault(
                "names no example: a name that begins with a capital needs quotes".into(),
            );
        }
        Ok(example)
    }
}

/// Gives an example as the user would write it, without its label: a model is `model(Name)`.
pub fn namer(target: Option<&Arc<Target>>, task: &Task) -> impl Fn(&Stored) -> Stored + use<> {
    let target = target.filter(|it| !it.predicted.is_empty()).cloned();
    let models = task.background.fork().state::<Interpretations>().names.clone();
    move |example| {
        let Some(target) = &target else { return example.clone() };
        Stored::build(|heap| {
            let places = unlabelled(target, heap, example.term());
            let number =
                places[0].as_small_int().filter(|_| target.notation == HeadNotation::Models);
            let Some(number) = number else { return target.head.template.fill(heap, &places) };
            let name = heap.put(&models[number as usize - 1].0);
            heap.compound(atom!("model"), &[name])
        })
    }
}
