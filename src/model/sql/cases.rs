//! Trees as `CASE` expressions.

use std::sync::Arc;

use itertools::Itertools;

use super::conditions::all;
use crate::cover::Literal;
use crate::model::{Error, Tree, TreeSplit};

/// Older versions of SQLite parse only so deep. Below this, each leaf repeats its path instead.
const MOST_NESTED: usize = 6;

/// Gives the conditions for a node's query.
pub type TestToSql<'a> = &'a mut dyn FnMut(&[Arc<Literal>]) -> Result<Vec<String>, Error>;

/// The expression whose value is `leaf` of the node that the example reaches.
pub fn tree(
    tree: &Tree,
    leaf: &dyn Fn(usize) -> String,
    test: TestToSql<'_>,
) -> Result<String, Error> {
    let (nodes, mut conditions) = (tree.nodes.iter(), Vec::new());
    for (node, query) in nodes.zip(tree.queries()) {
        conditions.push(if node.split.is_some() { test(&query)? } else { Vec::new() });
    }
    Ok(SqlCaseWriter { tree, leaf, conditions }.case(0, 1, &[]))
}

struct SqlCaseWriter<'a> {
    tree: &'a Tree,
    leaf: &'a dyn Fn(usize) -> String,
    conditions: Vec<Vec<String>>,
}

impl SqlCaseWriter<'_> {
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
        while let Some(TreeSplit { branches: [yes, no], .. }) = self.tree.nodes[at].split {
            let mut waiting = vec![(yes, self.after(known, at))];
            // Of the leaves that repeat their paths, the first that holds decides.
            while let Some((at, passed)) = waiting.pop() {
                match self.tree.nodes[at].split {
                    Some(TreeSplit { branches: [yes, no], .. }) if depth >= MOST_NESTED => {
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
