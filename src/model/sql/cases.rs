//! Rules and trees as `CASE` expressions.

use std::sync::Arc;

use itertools::Itertools;

use super::class_literal;
use super::conditions::{Translator, all};
use super::goals::unwritable;
use crate::cover::Literal;
use crate::model::{Error, Split, Theory, Tree, signs};

/// Older versions of SQLite parse only so deep. Below this, each leaf repeats its path instead.
const MOST_NESTED: usize = 6;

/// The class of the first rule that holds. With signs that is the positive one, if any holds.
pub fn theory(theory: &Theory, translator: &mut Translator<'_>) -> Result<String, Error> {
    let [positive, negative] = signs().map(|sign| class_literal(translator.schema, sign));
    let mut whens = String::new();
    for clause in theory.rules.iter().map(|rule| &rule.clause) {
        if clause.head().args.len() != 1 || translator.schema.target.signs.is_none() {
            return Err(unwritable(
                "rules with the class in their heads; use --learner tree or rules",
            ));
        }
        let condition = all(translator.rule(clause.head(), clause.body().iter())?);
        whens += &format!("\n    WHEN {condition} THEN {positive}");
    }
    Ok(if whens.is_empty() { negative } else { format!("CASE{whens}\n    ELSE {negative}\n  END") })
}

/// Gives the conditions for a node's query.
pub type Test<'a> = &'a mut dyn FnMut(&[Arc<Literal>]) -> Result<Vec<String>, Error>;

/// The expression whose value is `leaf` of the node that the example reaches.
pub fn tree(tree: &Tree, leaf: &dyn Fn(usize) -> String, test: Test<'_>) -> Result<String, Error> {
    let (nodes, mut conditions) = (tree.nodes.iter(), Vec::new());
    for (node, query) in nodes.zip(tree.queries()) {
        conditions.push(if node.split.is_some() { test(&query)? } else { Vec::new() });
    }
    Ok(Cases { tree, leaf, conditions }.case(0, 1, &[]))
}

struct Cases<'a> {
    tree: &'a Tree,
    leaf: &'a dyn Fn(usize) -> String,
    conditions: Vec<Vec<String>>,
}

impl Cases<'_> {
    /// The conditions that are known, and then those of a node that are new.
    fn after(&self, known: &[String], at: usize) -> Vec<String> {
        known.iter().chain(&self.conditions[at]).unique().cloned().collect()
    }

    fn case(&self, mut at: usize, depth: usize, known: &[String]) -> String {
        let (mut whens, indent) = (String::new(), "  ".repeat(depth));
        let mut when = |passed: &[String], then: String| {
            let new = all(passed[known.len()..].iter().cloned());
            whens += &format!("\n{indent}  WHEN {new} THEN {then}");
        };
        while let Some(Split { branches: [yes, no], .. }) = self.tree.nodes[at].split {
            let mut waiting = vec![(yes, self.after(known, at))];
            // Of the leaves that repeat their paths, the first that holds decides.
            while let Some((at, passed)) = waiting.pop() {
                match self.tree.nodes[at].split {
                    Some(Split { branches: [yes, no], .. }) if depth >= MOST_NESTED => {
                        let further = self.after(&passed, at);
                        waiting.extend([(no, passed), (yes, further)]);
                    }
                    _ => when(&passed, self.case(at, depth + 1, &passed)),
                }
            }
            at = no;
        }
        match (self.leaf)(at) {
            otherwise if whens.is_empty() => otherwise,
            otherwise => format!("CASE{whens}\n{indent}  ELSE {otherwise}\n{indent}END"),
        }
    }
}
