//! Models as files.

use super::tree::Audience;
use super::{Layout, Leaves, Model, Theory, Tree};
use crate::syntax::{self, Ops};
use crate::task::Task;
use crate::task::ace::models::Models;
use crate::task::language::Notation;
use crate::term::{Functor, Stored};

/// The version of the model file's format.
const FORMAT: u32 = 1;

/// A model as a file.
pub fn model_file(model: &Model, task: &Task) -> String {
    match model {
        Model::Rules(rules) => theory_file(&rules.theory, task),
        Model::Tree(tree) => tree_file(tree, "tree", task),
        Model::List(tree) => tree_file(tree, "list", task),
        Model::Ensemble(it) => it.members.iter().map(|it| tree_file(it, "member", task)).collect(),
    }
}

/// A theory as a Prolog program that any system can load after the background.
fn theory_file(theory: &Theory, task: &Task) -> String {
    // The reader may not have the task's operators.
    let layout = Layout { ops: Ops::default(), width: task.settings.print };
    let defined = |target: &_| {
        theory.rules.iter().any(|rule| rule.clause.head().template.predicate == *target)
    };
    let undefined: String =
        task.targets().into_iter().filter(|target| !defined(target)).map(declare).collect();
    format!("{}{undefined}{}", header("rules", task), layout.rules(theory))
}

/// A tree's program, or that of a list of rules, as a file of the same form.
fn tree_file(tree: &Tree, kind: &str, task: &Task) -> String {
    // A model need not have facts for every predicate that the others do.
    let locals = task.background.fork().state::<Models>().predicates().collect::<Vec<_>>();
    let is_models = tree.target.notation == Notation::Models;
    let declared: String = locals.into_iter().filter(|_| is_models).map(declare).collect();
    format!(
        "{}{declared}{}",
        header(kind, task),
        tree.program_for(Leaves::Predictions, Audience::Prolog)
    )
}

fn header(kind: &str, task: &Task) -> String {
    let depth = task.settings.depth.map(|depth| format!(", depth({depth})")).unwrap_or_default();
    format!(
        "% Learnt by Hornbeam. Load it after the background knowledge.\n\
         hornbeam_model([format({FORMAT}), kind({kind}){depth}]).\n\n"
    )
}

fn declare(predicate: Functor) -> String {
    let name = Stored::build(|_| predicate.name.into());
    format!(":- dynamic(({})/{}).\n", syntax::writeq(name.term(), &Ops::default()), predicate.arity)
}
