//! The answers of a query as a join tree for each of its independent parts (Yannakakis 1981).
//!
//! The tables that hold a variable are connected, and every row of every table belongs to some
//! answer of the whole query. So a table is the query's answers on its variables, and two literals
//! on the same variable cost the sum of their rows, not the product.

use std::sync::Arc;

use foldhash::HashSet;

use super::table::BindingTable;
use crate::cover::relation::Undecided;

#[derive(Clone)]
struct JoinTreeNode {
    table: Arc<BindingTable>,
    /// An earlier vertex.
    parent: Option<usize>,
}

#[derive(Clone)]
pub struct JoinForest {
    /// A row for each example.
    pub head: Arc<BindingTable>,
    vertices: Vec<JoinTreeNode>,
}

impl JoinForest {
    pub fn new(head: BindingTable) -> Self {
        Self { head: Arc::new(head), vertices: Vec::new() }
    }

    /// The rows of these examples, which are in order.
    pub fn select(&self, examples: &[u32]) -> Self {
        let select = |table: &BindingTable| Arc::new(table.select(examples));
        let vertex = |it: &JoinTreeNode| JoinTreeNode { table: select(&it.table), ..*it };
        Self { head: select(&self.head), vertices: self.vertices.iter().map(vertex).collect() }
    }

    fn root(&self, mut at: usize) -> usize {
        while let Some(parent) = self.vertices[at].parent {
            at = parent;
        }
        at
    }

    /// The vertex that has all of `vars`, which are not the head's.
    fn home(&self, vars: &[u32]) -> Option<usize> {
        self.vertices.iter().position(|vertex| vars.iter().all(|&var| vertex.table.has(var)))
    }

    /// A table that has `vars`, and perhaps others.
    pub fn table_with(&self, vars: &[u32], most: usize) -> Result<Arc<BindingTable>, Undecided> {
        match self.home(vars) {
            _ if vars.is_empty() => Ok(self.head.clone()),
            Some(at) => Ok(self.vertices[at].table.clone()),
            None => {
                let mut scratch = self.clone();
                let at = scratch.gather(vars, most)?;
                Ok(scratch.vertices.swap_remove(at).table)
            }
        }
    }

    /// Carries `vars` up their trees, linked if need be, until one table has them all.
    fn gather(&mut self, vars: &[u32], most: usize) -> Result<usize, Undecided> {
        if let Some(at) = self.home(vars) {
            return Ok(at);
        }
        let homes: Vec<usize> =
            vars.iter().map(|&var| self.home(&[var])).collect::<Option<_>>().ok_or(Undecided)?;
        let roots: Vec<usize> = homes.iter().map(|&home| self.root(home)).collect();
        let first = *roots.iter().min().expect("some variable is wanted");
        for &root in roots.iter().filter(|&&root| root != first) {
            self.vertices[root].parent = Some(first);
        }
        for at in (0..self.vertices.len()).rev() {
            let JoinTreeNode { table, parent: Some(parent) } = self.vertices[at].clone() else {
                continue;
            };
            let above = &self.vertices[parent].table;
            if vars.iter().any(|&var| table.has(var) && !above.has(var)) {
                let passed: Vec<u32> =
                    table.vars().filter(|&var| vars.contains(&var) || above.has(var)).collect();
                let joined = above.natural_join(&table.project(&passed), most)?;
                let is_complete = vars.iter().all(|&var| joined.has(var));
                self.vertices[parent].table = Arc::new(joined);
                if is_complete {
                    return Ok(parent);
                }
            }
        }
        unreachable!("the root of a tree is passed every variable below it")
    }

    /// Adds a literal on `inputs`. `apply` joins it with their distinct values.
    ///
    /// Examples that are left with no answer are dropped.
    pub fn extend(
        &mut self,
        inputs: &[u32],
        most: usize,
        apply: impl FnOnce(&BindingTable) -> Result<BindingTable, Undecided>,
    ) -> Result<(), Undecided> {
        let parent = if inputs.is_empty() { None } else { Some(self.gather(inputs, most)?) };
        let table = match parent {
            Some(parent) => apply(&self.vertices[parent].table.project(inputs))?,
            None => apply(&self.head)?,
        };
        let examples: Vec<u32> = table.runs().map(|(example, _)| example).collect();
        let is_test = table.vars().count() == inputs.len();
        self.vertices.push(JoinTreeNode { table: Arc::new(table), parent });
        if examples.len() < self.head.len() {
            *self = self.select(&examples);
        }
        self.reduce();
        if is_test {
            self.vertices.pop();
        }
        Ok(())
    }

    /// Drops the rows that the last table leaves without an answer: up to its root, then down.
    fn reduce(&mut self) {
        let (mut at, mut shrunk) = (self.vertices.len() - 1, vec![false; self.vertices.len()]);
        let mut on_path = shrunk.clone();
        while let Some(parent) = self.vertices[at].parent {
            on_path[at] = true;
            if !self.semijoin(parent, at) {
                break;
            }
            (shrunk[parent], at) = (true, parent);
        }
        for at in 0..self.vertices.len() {
            if let Some(parent) = self.vertices[at].parent.filter(|&p| shrunk[p] && !on_path[at]) {
                shrunk[at] = self.semijoin(at, parent);
            }
        }
    }

    fn semijoin(&mut self, at: usize, by: usize) -> bool {
        let fewer = self.vertices[at].table.semijoin(&self.vertices[by].table);
        fewer.map(|fewer| self.vertices[at].table = Arc::new(fewer)).is_some()
    }

    /// The examples that have fewer rows in a later forest, if it has the same tables for `vars`.
    pub fn changed(&self, later: &Self, vars: &HashSet<u32>) -> Option<Vec<u32>> {
        let (mut changed, mut found) = (Vec::new(), HashSet::default());
        for (JoinTreeNode { table: before, .. }, JoinTreeNode { table: after, .. }) in
            self.vertices.iter().zip(&later.vertices)
        {
            if !before.vars().eq(after.vars()) {
                return None;
            }
            found.extend(before.vars());
            let mut runs = before.runs();
            let shrunk = after.runs().filter(|(example, run)| {
                runs.find(|earlier| earlier.0 == *example)
                    .is_none_or(|(_, earlier)| earlier.len() != run.len())
            });
            changed.extend(shrunk.map(|(example, _)| example));
        }
        changed.sort_unstable();
        changed.dedup();
        vars.is_subset(&found).then_some(changed)
    }

    /// Forgets the trees that have any of `vars`.
    pub fn forget(&mut self, vars: &[u32]) {
        let roots: Vec<usize> =
            vars.iter().filter_map(|&var| self.home(&[var])).map(|at| self.root(at)).collect();
        let is_kept = |&at: &usize| !roots.contains(&self.root(at));
        let kept: Vec<usize> = (0..self.vertices.len()).filter(is_kept).collect();
        let moved = |&at: &usize| {
            let JoinTreeNode { table, parent } = self.vertices[at].clone();
            let parent = parent.map(|parent| kept.partition_point(|&at| at < parent));
            JoinTreeNode { table, parent }
        };
        self.vertices = kept.iter().map(moved).collect();
    }
}
