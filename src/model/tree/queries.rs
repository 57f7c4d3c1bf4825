//! A node's test as a question that stands by itself.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;

use super::Tree;
use super::layout::GoalWriter;
use crate::cover::node::LOCAL;
use crate::cover::{Arg, Literal, connected};
use crate::task::ace::models;
use crate::task::language::{HeadNotation, Target};
use crate::term::{Cell, Heap};

/// A conjunction that shares only the head's variables with anything else.
pub type NodeQuery = Vec<Arc<Literal>>;

impl Tree {
    /// For each node, its test after the literals above that it depends on. A leaf's is empty.
    ///
    /// Variables are numbered as they appear, so equal tests in any trees of a target are equal.
    pub fn queries(&self) -> Vec<NodeQuery> {
        let of_head: Vec<u32> = self.target.head.vars().collect();
        let mut queries = vec![NodeQuery::new(); self.nodes.len()];
        let mut above = self.target.root.clone();
        let mut waiting = vec![(0, self.target.root.len())];
        while let Some((at, old)) = waiting.pop() {
            let Some(split) = &self.nodes[at].split else { continue };
            above.truncate(old);
            above.extend(split.test.iter().cloned());
            let shared = |at: usize| above[at].vars().filter(|&var| var < LOCAL);
            let groups = connected(&Vec::from_iter(0..above.len()), shared, &of_head);
            let linked = groups.into_iter().filter(|group| group.iter().any(|&at| at >= old));
            let linked = linked.flatten().sorted().map(|at| &*above[at]);
            queries[at] = renumbered(linked, of_head.len() as u32);
            waiting.extend([(split.branches[1], old), (split.branches[0], above.len())]);
        }
        queries
    }
}

fn renumbered<'a>(literals: impl Iterator<Item = &'a Literal>, in_head: u32) -> NodeQuery {
    let mut shared = IndexSet::new();
    let renumber = |literal: &Literal| {
        let mut local = IndexSet::new();
        Arc::new(literal.map_vars(|var| match var {
            LOCAL.. => Arg::Var(LOCAL + local.insert_full(var).0 as u32),
            _ if var < in_head => Arg::Var(var),
            _ => Arg::Var(in_head + shared.insert_full(var).0 as u32),
        }))
    };
    literals.map(renumber).collect()
}

/// The head and a query as the user would write them. The models format has no head.
pub fn query_text(target: &Target, query: &[Arc<Literal>]) -> (Option<String>, String) {
    let (mut heap, mut namer) = (Heap::default(), GoalWriter::new());
    let (mut vars, mut goals) = (Default::default(), Vec::<Cell>::new());
    let head = target.head.put(&mut heap, &mut vars);
    for literal in query {
        let goal = literal.put(&mut heap, &mut vars);
        vars.retain(|&var, _| var < LOCAL);
        goals.push(models::unkeyed(&mut heap, goal));
    }
    let head = (target.notation != HeadNotation::Models).then(|| namer.write(&heap, &[head]));
    (head, goals.iter().map(|&goal| namer.write(&heap, &[goal])).join(", "))
}
