//! Named features, as a Prolog file that gives the same columns for any examples.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::goals::{definition, holds};
use super::{discover, obstacle, predicate};
use crate::atom;
use crate::cover::node::{Aggregate, AggregateFn, AggregateValues, columns};
use crate::cover::{Arg, Clause, Literal};
use crate::learn::{Algorithm, ensemble, tree};
use crate::model::{ClauseLayout, Error, OutputCell, ProofContext};
use crate::syntax::Ops;
use crate::task::language::Target;
use crate::task::{Task, ace};
use crate::term::{Stored, Term};

/// The most characters in a feature's name, before the number that makes it unique.
const LONGEST_NAME: usize = 60;

/// Features by name.
pub struct FeatureDefinitions {
    /// What the examples look like.
    pub target: Arc<Target>,
    /// The features, in the order of their columns.
    pub named: IndexMap<String, Aggregate>,
    /// The examples that were searched, and the columns on them of the features that follow the rules.
    searched: Option<(Arc<Vec<Stored>>, Vec<AggregateValues>)>,
}

impl FeatureDefinitions {
    /// The first line of their file.
    pub const HEADER: &str = "% feature(Name, Example, Value). It fails where a value is missing.";

    /// None yet, for a task's examples.
    pub fn empty(task: &Task) -> Result<FeatureDefinitions, Error> {
        let target = task.language().map_err(Error::Task)?.target.clone();
        Ok(FeatureDefinitions { target, named: IndexMap::new(), searched: None })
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
            let learnt = ensemble::EnsembleLearner::Weighted.learn(&task, proving, &mut |_| {})?;
            is_interrupted = learnt.interrupted;
            for split in learnt.model.trees().iter().flat_map(|tree| tree.splits()) {
                let goals = split.test.iter().map(|goal| Literal::clone(goal)).collect_vec();
                found.add(format!("rule_{}", words(&goals)), holds(&goals));
            }
        }
        let table = match is_interrupted {
            true => Default::default(),
            false => discover(task, &language, &tree::dataset(task)?.all(), proving)?,
        };
        if task.background.interrupt().take() || is_interrupted {
            let message = "the search was stopped, so these are the features so far";
            proving.warn(predicate(), || message.into());
        }
        found.searched = Some((task.examples.positives.clone(), table.columns));
        for feature in table.features {
            found.add(format!("{}_{}", feature.function.name(), words(&feature.goals)), feature);
        }
        Ok(found)
    }

    fn add(&mut self, name: String, feature: Aggregate) {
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
        let feature = match (value, clause.body()) {
            (Some(value), [only])
                if let Some((it, result)) = Aggregate::of(only)
                    && result == Arg::Var(value) =>
            {
                it
            }
            (Some(_), goals @ [_, ..]) => {
                Aggregate { function: AggregateFn::Max, goals: goals.into(), over: value }
            }
            _ => return Err(format!("{name} needs a body that gives its value")),
        };
        match self.named.insert(name.into(), feature) {
            Some(_) => Err(format!("{name} is defined twice")),
            None => Ok(true),
        }
    }

    /// Each name, with its clause.
    pub fn clauses(&self) -> impl Iterator<Item = (&str, String)> {
        let layout = ClauseLayout { ops: Ops::default(), width: 1 };
        let each = self.named.iter();
        each.map(move |(name, it)| {
            (name.as_str(), layout.line(&definition(it, name, &self.target)))
        })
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
    ) -> Result<Vec<AggregateValues>, Error> {
        let mut background = task.background.fork();
        ace::define(background.program_mut(), ace::AGGREGATE);
        let known = self.searched.take().filter(|it| Arc::ptr_eq(&it.0, &task.examples.positives));
        let known = known.map(|it| it.1).unwrap_or_default();
        let features = self.named.values().take(self.named.len() - known.len()).cloned();
        let (features, all) = (features.collect_vec(), Vec::from_iter(0..keys.len() as u32));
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
        let found = found.into_iter().zip(self.named.keys());
        found
            .map(|(it, name)| it.ok_or_else(|| unfit(name)))
            .chain(known.into_iter().map(Ok))
            .collect()
    }
}

/// The predicates and the constants of some goals, in letters that any program takes in a name.
fn words(goals: &[Literal]) -> String {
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
