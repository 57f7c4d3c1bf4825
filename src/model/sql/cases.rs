//! Rules and trees as `CASE` expressions.

use std::sync::Arc;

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
        let condition = translator.rule(clause.head(), clause.body().iter())?;
        whens += &format!("\n    WHEN {condition} THEN {positive}");
    }
    Ok(if whens.is_empty() { negative } else { format!("CASE{whens}\n    ELSE {negative}\n  END") })
}

/// Gives the condition for a node's query.
pub type Test<'a> = &'a mut dyn FnMut(&[Arc<Literal>]) -> Result<String, Error>;

/// The expression whose value is `leaf` of the node that the example reaches.
pub fn tree(tree: &Tree, leaf: &dyn Fn(usize) -> String, test: Test<'_>) -> Result<String, Error> {
    let (nodes, mut conditions) = (tree.nodes.iter(), Vec::new());
    for (node, query) in nodes.zip(tree.queries()) {
        conditions.push(if node.split.is_some() { test(&query)? } else { String::new() });
    }
    Ok(Cases { tree, leaf, conditions }.case(0, 1))
}

struct Cases<'a> {
    tree: &'a Tree,
    leaf: &'a dyn Fn(usize) -> String,
    conditions: Vec<String>,
}

impl Cases<'_> {
    fn case(&self, mut at: usize, depth: usize) -> String {
        let (mut whens, indent) = (Vec::new(), "  ".repeat(depth));
        while let Some(Split { branches: [yes, no], .. }) = self.tree.nodes[at].split {
            let condition = self.conditions[at].clone();
            match depth < MOST_NESTED {
                true => whens.push((condition, self.case(yes, depth + 1))),
                false => whens.extend(self.paths(yes, condition)),
            }
            at = no;
        }
        let when = |(condition, then): &(String, String)| {
            format!("\n{indent}  WHEN {condition} THEN {then}")
        };
        match (whens.iter().map(when).collect::<String>(), (self.leaf)(at)) {
            (whens, otherwise) if whens.is_empty() => otherwise,
            (whens, otherwise) => format!("CASE{whens}\n{indent}  ELSE {otherwise}\n{indent}END"),
        }
    }

    /// Each leaf below a node, with the conditions of its yes branches. The first that holds decides.
    fn paths(&self, top: usize, condition: String) -> Vec<(String, String)> {
        let (mut waiting, mut paths) = (vec![(top, condition)], Vec::new());
        while let Some((at, above)) = waiting.pop() {
            match self.tree.nodes[at].split {
                Some(Split { branches: [yes, no], .. }) => {
                    let passed = all([above.clone(), self.conditions[at].clone()]);
                    waiting.extend([(no, above), (yes, passed)]);
                }
                None => paths.push((above, (self.leaf)(at))),
            }
        }
        paths
    }
}
