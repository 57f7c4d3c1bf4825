//! The learners. They know nothing of files or terminals: they take a task and return values.

pub mod ensemble;
pub mod features;
pub mod flat;
pub mod linear;
pub mod loss;
pub mod rules;
pub mod tree;

mod beam;
mod classes;
mod deadline;
mod each;
mod entropy;
mod foil;
mod genetic;
mod refine;

pub(crate) use classes::as_modes;
pub use deadline::{Deadline, LAST_FIT, score_in_time};
pub use each::learn_each;

use crate::model::{Ensemble, Error, Model, Proving, Ranked, Rules, Score};
use crate::task::Task;
use rules::{CoverLoop, Watcher};

/// A way to learn.
#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
pub enum Learner {
    /// Rules by inverse entailment, as Aleph learns them
    Rules,
    /// A first-order decision tree, as Tilde learns it
    Tree,
    /// Rules by greedy information gain, as FOIL learns them
    Foil,
    /// Rules by beam search, which also finds long clauses whose parts cover every example
    Beam,
    /// Rules by a genetic search with niches
    Genetic,
    /// A tree as Aleph's induce_tree learns it, with a rule for each leaf
    AlephTree,
    /// A random forest of first-order trees
    Forest,
    /// Gradient-boosted first-order trees
    Boost,
    /// A few rules that tolerate noise, chosen from a large pool by description length
    Mdl,
    /// Weighted rules: a sparse linear model over such a pool
    Weighted,
    /// The learner and the settings that do best in cross-validation within the training examples
    Auto,
}

impl Learner {
    /// Whether it adds rules until the positives are covered.
    pub fn covers_positives(self) -> bool {
        matches!(self, Learner::Rules | Learner::Foil | Learner::Beam | Learner::Genetic)
    }

    /// What it is among the learners that share a catalogue of tests, if it is one of them.
    pub fn kind(self) -> Option<ensemble::Kind> {
        match self {
            Learner::Forest => Some(ensemble::Kind::Forest),
            Learner::Boost => Some(ensemble::Kind::Boost),
            Learner::Mdl => Some(ensemble::Kind::Mdl),
            Learner::Weighted => Some(ensemble::Kind::Weighted),
            _ => None,
        }
    }

    /// The learner for a task when none is named.
    pub fn usual_for(task: &Task) -> Learner {
        if task.settings.readable { Learner::Auto } else { Learner::native_to(task) }
    }

    /// The learner that a task's files were written for.
    pub fn native_to(task: &Task) -> Learner {
        match task.settings.tree_type {
            _ if task.is_labelled() => Learner::Tree,
            Some(_) => Learner::AlephTree,
            None => Learner::Rules,
        }
    }
}

/// Its name on the command line.
impl std::fmt::Display for Learner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).expect("none is hidden").get_name())
    }
}

/// A learner, with the choices that a task's files cannot make.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Method {
    /// The learner.
    pub learner: Learner,
    /// How [`Learner::Rules`] gathers clauses into a theory.
    pub cover_loop: CoverLoop,
}

impl From<Learner> for Method {
    fn from(learner: Learner) -> Method {
        Method { learner, cover_loop: CoverLoop::Induce }
    }
}

/// A model, and how it came about.
pub enum Learnt {
    /// A theory: an example is positive if any rule covers it.
    Rules(rules::Learnt),
    /// A tree.
    Tree(tree::Learnt),
    /// Rules for each of several classes, as a tree in which every yes branch is a leaf.
    List(tree::Learnt),
    /// A forest, boosted trees or weighted rules.
    Ensemble(Combined),
    /// Any of those, with something more that its learner has to say.
    Noted(Box<Learnt>, Note),
}

/// An ensemble, and how it came about.
pub struct Combined {
    /// The ensemble.
    pub ensemble: Ensemble,
    /// How it does on the examples that it was learnt from.
    pub training: Score,
    /// The tests that matter most, in that order, if the learner ranks them.
    pub ranking: Vec<Ranked>,
    /// The tests that were scored.
    pub nodes: usize,
    /// Whether the machine's interrupt ended learning early. It has been cleared.
    pub interrupted: bool,
}

/// An addition to the report on a model.
#[derive(Clone, Debug)]
pub struct Note {
    /// Whole lines, which end the report.
    pub text: String,
    /// The key that it has in the report as JSON.
    pub key: &'static str,
    /// Its value there.
    pub json: serde_json::Value,
}

impl Learnt {
    /// The model alone, to predict with or to save.
    pub fn model(&self) -> Model {
        match self {
            Learnt::Rules(it) => Model::Rules(Rules::new(it.theory.clone(), &it.training)),
            Learnt::Tree(it) => Model::Tree(it.tree.clone()),
            Learnt::List(it) => Model::List(it.tree.clone()),
            Learnt::Ensemble(it) => Model::Ensemble(it.ensemble.clone().rounded()),
            Learnt::Noted(learnt, _) => learnt.model(),
        }
    }

    /// How it does on the examples that it was learnt from.
    pub fn training(&self) -> Score {
        match self {
            Learnt::Rules(it) => it.training.confusion.into(),
            Learnt::Tree(it) | Learnt::List(it) => it.training.clone(),
            Learnt::Ensemble(it) => it.training.clone(),
            Learnt::Noted(learnt, _) => learnt.training(),
        }
    }

    /// Whether `auto` gave it unfinished, to keep within its time.
    pub fn is_cut_short(&self) -> bool {
        matches!(self, Learnt::Noted(_, note) if note.json["cut_short"] == true)
    }

    /// Says whether an interrupt ended learning early.
    pub fn set_interrupted(&mut self, is_interrupted: bool) {
        match self {
            Learnt::Rules(it) => it.interrupted = is_interrupted,
            Learnt::Tree(it) | Learnt::List(it) => it.interrupted = is_interrupted,
            Learnt::Ensemble(it) => it.interrupted = is_interrupted,
            Learnt::Noted(learnt, _) => learnt.set_interrupted(is_interrupted),
        }
    }

    /// Whether the machine's interrupt ended learning early. It has been cleared.
    pub fn is_interrupted(&self) -> bool {
        match self {
            Learnt::Rules(it) => it.interrupted,
            Learnt::Tree(it) | Learnt::List(it) => it.interrupted,
            Learnt::Ensemble(it) => it.interrupted,
            Learnt::Noted(learnt, _) => learnt.is_interrupted(),
        }
    }
}

/// Learns a model. Raising the background machine's interrupt gives the model so far.
pub fn learn(
    task: &Task,
    method: Method,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    Ok(match method.learner {
        Learner::Auto => return Err(Error::Task("auto is run by evaluate::learn".into())),
        Learner::Forest => ensemble::induce(task, ensemble::Kind::Forest, proving, watcher)?,
        Learner::Boost => ensemble::induce(task, ensemble::Kind::Boost, proving, watcher)?,
        Learner::Mdl => ensemble::induce(task, ensemble::Kind::Mdl, proving, watcher)?,
        Learner::Weighted => ensemble::induce(task, ensemble::Kind::Weighted, proving, watcher)?,
        Learner::Tree => Learnt::Tree(tree::induce(task, proving, watcher)?),
        Learner::AlephTree if task.bias.language.is_some() => {
            return Err(Error::Task("aleph-tree needs an Aleph task: use --learner tree".into()));
        }
        Learner::AlephTree => Learnt::Rules(tree::aleph::induce(task, None, proving, watcher)?),
        _ if task.is_labelled() => {
            Learnt::List(classes::induce(task, proving, |class, proving| {
                match learn(class, method, proving, watcher)? {
                    Learnt::Rules(learnt) => Ok(learnt),
                    _ => unreachable!("the other learners give a theory for two signs"),
                }
            })?)
        }
        Learner::Rules => Learnt::Rules(rules::induce(task, method.cover_loop, proving, watcher)?),
        Learner::Foil => Learnt::Rules(refine::induce(task, || foil::Foil, proving, watcher)?),
        Learner::Beam => {
            Learnt::Rules(refine::induce(task, beam::Beam::default, proving, watcher)?)
        }
        Learner::Genetic => Learnt::Rules(refine::induce(
            task,
            || genetic::Genetic::new(task.seed()),
            proving,
            watcher,
        )?),
    })
}
