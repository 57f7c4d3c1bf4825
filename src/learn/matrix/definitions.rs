//! Named features, as a Prolog file that gives the same columns for any examples.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::atom;
use crate::cover::node::{Aggregate, AggregateFn, AggregateValues, LOCAL, columns};
use crate::cover::{Arg, Clause, Literal};
use crate::learn::features::{call, holds, obstacle, predicate};
use crate::learn::measures::{Budget, Feature, FeaturePool, FeatureSource};
use crate::learn::{Algorithm, OnMeasures, ensemble, tree};
use crate::measure::{self, GoalBuilder, MeasureReader, Precision, Ramp, words};
use crate::model::{self, ClauseLayout, Error, OutputCell, ProofContext};
use crate::syntax::Ops;
use crate::tables::Schema;
use crate::task::language::Target;
use crate::task::{Task, ace};
use crate::term::{Atom, Stored, Term};
use foldhash::HashMap;

type AggregateColumns = HashMap<Aggregate, AggregateValues>;

/// The most characters in a feature's name, before the number that makes it unique.
const LONGEST_NAME: usize = 60;

/// A feature's values.
pub(super) enum FeatureColumn {
    /// That of each example, or NaN.
    Dense(Vec<f64>),
    /// Those of the examples that have answers, and that of the rest.
    Sparse(AggregateValues, f64),
}

/// Features by name.
pub struct FeatureDefinitions {
    /// What the examples look like.
    pub target: Arc<Target>,
    /// The features, in the order of their columns.
    pub named: IndexMap<String, Feature>,
    /// The tables that measures are of.
    schema: Option<Schema>,
    /// The examples that were searched, and the columns that the search proved on them.
    searched: Option<(Arc<Vec<Stored>>, AggregateColumns)>,
}

impl FeatureDefinitions {
    /// The first line of their file.
    pub const HEADER: &str = "% feature(Name, Example, Value). It fails where a value is missing.";

    /// None yet, for a task's examples.
    pub fn empty(task: &Task) -> Result<FeatureDefinitions, Error> {
        let target = task.language().map_err(Error::Task)?.target.clone();
        let schema = Schema::of(task.background.program())?;
        Ok(FeatureDefinitions { target, named: IndexMap::new(), schema, searched: None })
    }

    /// The features of a task, after at most this many rules that predict its labels.
    ///
    /// Only those rules depend on the labels. An interrupt is cleared, and gives the features so
    /// far, with a warning.
    pub fn find(
        task: &Task,
        rules: usize,
        proving: &mut ProofContext,
    ) -> Result<FeatureDefinitions, Error> {
        let language = task.language().map_err(Error::Task)?;
        if let Some(reason) = obstacle(task, &language, proving) {
            return Err(Error::Task(reason));
        }
        let mut found = FeatureDefinitions::empty(task)?;
        let mut is_interrupted = false;
        if rules > 0 {
            let mut task = task.fork();
            let settings = &mut task.settings;
            (settings.head_constants, settings.ensemble.max_rules) = (false, Some(rules));
            settings.ensemble.rule_cost /= 10.0;
            let learnt = OnMeasures(ensemble::EnsembleLearner::Weighted).learn(
                &task,
                proving,
                &mut |_| {},
            )?;
            is_interrupted = learnt.interrupted;
            for split in learnt.model.trees().iter().flat_map(|tree| tree.splits()) {
                let goals = split.test.iter().map(|goal| Literal::clone(goal)).collect_vec();
                found.add(format!("rule_{}", name(&goals)), Feature::Proved(holds(&goals)));
            }
        }
        if !is_interrupted {
            found.search(task, proving)?;
        }
        if task.background.interrupt().take() || is_interrupted {
            let message = "the search was stopped, so these are the features so far";
            proving.warn(predicate(), || message.into());
        }
        Ok(found)
    }

    /// Adds the features that need no labels to be found, the simplest first.
    fn search(&mut self, task: &Task, proving: &mut ProofContext) -> Result<(), Error> {
        let all = tree::dataset(task)?.all();
        let source = FeatureSource::new(task, &all, proving)?;
        let mut features =
            source.proved.features.iter().cloned().map(Feature::Proved).collect_vec();
        if source.store.is_some() {
            let (most, interrupt) = (task.settings.auto.max_features, task.background.interrupt());
            let budget = if most < usize::MAX { Budget::of_seeds(most) } else { Budget::BROAD };
            let seed = || FeaturePool::seeded(&source, &all, budget, interrupt);
            let seeds = task.settings.thread_pool().install(seed).features.into_iter();
            features = seeds.sorted_by_key(|it| it.level).map(|it| it.feature).take(most).collect();
        }
        for feature in features {
            let name = match (&feature, &self.schema) {
                (Feature::Proved(it), _) => format!("{}_{}", it.function.name(), name(&it.goals)),
                (Feature::Table(it), schema) => {
                    words::name(it, schema.as_ref().expect("it has tables"))
                }
            };
            self.add(name, feature);
        }
        let proved = source.proved.features.into_iter().zip(source.proved.columns);
        self.searched = Some((task.examples.positives.clone(), proved.collect()));
        Ok(())
    }

    fn add(&mut self, name: String, feature: Feature) {
        let numbered = format!("{name}_{}", self.named.len() + 1);
        self.named.insert(if self.named.contains_key(&name) { numbered } else { name }, feature);
    }

    /// Takes in a clause of a file of definitions, or says what is wrong with it.
    ///
    /// A body that is not one aggregate gives the greatest of its values. Other clauses are left.
    pub fn read(&mut self, term: Term<'_>) -> Result<bool, String> {
        let (head, _) = crate::engine::clause_parts(term);
        let Some([name, example, _]) = head.matching(atom!("feature")) else { return Ok(false) };
        let name = name.as_atom().ok_or("a feature's name must be an atom")?.as_str();
        let places = self.target.head.template.match_places(example);
        let is_general = |it: &[Term<'_>]| it.iter().all(|place| place.as_var().is_some());
        if !places.is_some_and(|it| is_general(&it) && it.iter().map(|it| it.cell()).all_unique()) {
            let predicate = self.target.head.template.predicate;
            return Err(format!(
                "the example of {name} must be {predicate}, with a variable in each place"
            ));
        }
        // Variables are numbered as they appear, so the example's are as in the target.
        let clause = Clause::of(term).ok_or(format!("a goal of {name} is not callable"))?;
        let value = clause.head().args.last().and_then(|arg| arg.var());
        let parsed =
            self.schema.as_ref().zip(value).and_then(|(schema, value)| {
                measure::parse(schema, clause.body().iter(), Some(value))
            });
        let measure = parsed.filter(|it| it.tests.is_empty()).and_then(|it| it.value);
        let feature = match (value, clause.body()) {
            _ if let Some((measure, Ramp::UNCHANGED)) = measure => Feature::Table(measure),
            (Some(value), [only])
                if let Some((it, result)) = Aggregate::of(only)
                    && result == Arg::Var(value) =>
            {
                Feature::Proved(it)
            }
            (Some(_), goals @ [_, ..]) => Feature::Proved(greatest(goals.into(), value)),
            _ => return Err(format!("{name} needs a body that gives its value")),
        };
        match self.named.insert(name.into(), feature) {
            Some(_) => Err(format!("{name} is defined twice")),
            None => Ok(true),
        }
    }

    /// `feature(Name, Example, Value) :- Body`.
    fn clause(&self, name: &str, feature: &Feature) -> Clause {
        let first = self.target.head.args.len() as u32;
        let (body, value) = match feature {
            Feature::Proved(aggregate) => (vec![Arc::new(call(aggregate, first))].into(), first),
            Feature::Table(measure) => {
                let next = &mut { first };
                let mut goals =
                    GoalBuilder::new(self.schema.as_ref().expect("it has tables"), next);
                let value = goals.measure(measure);
                (goals.finish(), value)
            }
        };
        let clause = Stored::build(|heap| {
            let mut vars = HashMap::default();
            let mut goals = vec![self.target.head.put(heap, &mut vars)];
            for goal in &body {
                vars.retain(|&var, _| var < LOCAL);
                goals.push(goal.put(heap, &mut vars));
            }
            goals[0] =
                heap.compound(atom!("feature"), &[Atom::new(name).into(), goals[0], vars[&value]]);
            Clause::join(heap, &goals)
        });
        Clause::of(clause.term()).expect("its goals are callable")
    }

    /// Each name, with its clause.
    pub fn clauses(&self) -> impl Iterator<Item = (&str, String)> {
        let layout = ClauseLayout { ops: Ops::default(), width: 1 };
        let each = self.named.iter();
        each.map(move |(name, it)| (name.as_str(), layout.line(&self.clause(name, it))))
    }

    /// The file, which any Prolog can load after the background.
    pub fn to_prolog(&self) -> String {
        let clauses: String = self.clauses().map(|(_, clause)| clause + "\n").collect();
        format!("{}\n{clauses}\n{}", FeatureDefinitions::HEADER, ace::AGGREGATE)
    }

    /// The column of each on a task's examples, which have these keys.
    pub(super) fn columns(
        &mut self,
        task: &Task,
        keys: &Arc<[Stored]>,
        proving: &mut ProofContext,
    ) -> Result<Vec<FeatureColumn>, Error> {
        let mut background = task.background.fork();
        ace::define(background.program_mut(), ace::AGGREGATE);
        let known = self.searched.take().filter(|it| Arc::ptr_eq(&it.0, &task.examples.positives));
        let (mut known, all) =
            (known.map(|it| it.1).unwrap_or_default(), Vec::from_iter(0..keys.len() as u32));
        let measures = self.named.values().filter_map(Feature::measure).collect_vec();
        let store = (!measures.is_empty())
            .then(|| model::column_store(task, &self.target, |_, _| true))
            .flatten();
        let read = |store| {
            task.settings.thread_pool().install(|| {
                MeasureReader::new(store, &all, MeasureReader::MOST_TUPLES)
                    .columns(&measures, Precision::Exact)
            })
        };
        let mut measured = store.iter().flat_map(read);
        let column = |(name, feature): (&String, &Feature)| match feature {
            Feature::Proved(it) => known
                .remove(it)
                .map(|column| FeatureColumn::Sparse(column, it.function.of_nothing()))
                .ok_or_else(|| it.clone()),
            Feature::Table(_) => {
                measured.next().flatten().map(FeatureColumn::Dense).ok_or_else(|| {
                    let clause = self.clause(name, feature);
                    greatest(
                        clause.body().into(),
                        clause.head().args.last().and_then(|it| it.var()),
                    )
                })
            }
        };
        // What neither the search nor the index has given is left to be proved.
        let given = self.named.iter().map(column).collect_vec();
        let features = given.iter().filter_map(|it| it.as_ref().err().cloned()).collect_vec();
        let found = proving.run(&background, |prover| {
            let reader =
                &mut crate::model::reader(keys, &self.target, prover, task.settings.cache_bytes());
            let quick = columns(&features, &all, reader, task.settings.thread_count());
            let sure = |(column, feature): (Option<AggregateValues>, &Aggregate)| match column {
                None => feature.prove(&all, reader),
                column => Ok(column),
            };
            quick.into_iter().zip(&features).map(sure).collect::<Result<Vec<_>, _>>()
        })?;
        let unfit =
            |name| Error::Task(format!("the feature {name} has a value that is not a number"));
        let mut found = found.into_iter();
        let filled = |(column, name): (Result<FeatureColumn, Aggregate>, _)| {
            column.or_else(|it| {
                Ok(FeatureColumn::Sparse(
                    found.next().flatten().ok_or_else(|| unfit(name))?,
                    it.function.of_nothing(),
                ))
            })
        };
        given.into_iter().zip(self.named.keys()).map(filled).collect()
    }
}

/// The feature that is the greatest value which some goals give a variable.
fn greatest(goals: Vec<Literal>, over: Option<u32>) -> Aggregate {
    Aggregate { function: AggregateFn::Max, goals, over }
}

/// The predicates and the constants of some goals, in letters that any program takes in a name.
fn name(goals: &[Literal]) -> String {
    let mut parts = Vec::new();
    for goal in goals {
        let constants = goal.args.iter().filter_map(|arg| arg.constant());
        let stored = goal.template.predicate;
        let name = match ace::models::written(stored).unwrap_or(stored).name.as_str() {
            "=" => "eq",
            "\\==" => "other",
            "\\+" => "test",
            ">=" => "ge",
            ">" => "gt",
            "=<" => "le",
            "<" => "lt",
            name => name,
        };
        parts.push(name.to_owned());
        parts.extend(constants.map(|constant| OutputCell::of(constant.term()).text().to_owned()));
    }
    let words = parts.iter().flat_map(|part| part.split(|it: char| !it.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).join("_").chars().take(LONGEST_NAME).collect()
}
