//! Sends examples down many trees, and decides no test twice for one example.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Query, Tree};
use crate::cover::node::{Bindings, Reader};
use crate::cover::{Fault, bits};

/// What is known of one test.
struct Answers {
    decided: Vec<u64>,
    passed: Vec<u64>,
}

/// Routes the same examples down any number of trees with one target.
pub struct Router<'a> {
    reader: &'a mut Reader,
    /// The number of the reader's examples.
    total: usize,
    answers: HashMap<Query, Answers>,
}

impl Router<'_> {
    /// A router for a reader's examples, which are this many.
    pub fn new(reader: &mut Reader, total: usize) -> Router<'_> {
        Router { reader, total, answers: HashMap::default() }
    }

    /// Gives `reached` each leaf that some examples reach, with those examples.
    pub fn route(
        &mut self,
        tree: &Tree,
        mut reached: impl FnMut(usize, &[u64]),
    ) -> Result<(), Box<Fault>> {
        let (mut all, queries) = (bits::range(0..self.total), tree.queries());
        let rooted = self.passing(&tree.target.root, &all)?;
        bits::subtract(&mut all, &rooted);
        // No test holds of an example that the root does not.
        let mut waiting = vec![(tree.nodes.len() - 1, all), (0, rooted)];
        while let Some((at, mut examples)) = waiting.pop() {
            match &tree.nodes[at].split {
                _ if bits::is_empty(&examples) => {}
                Some(split) => {
                    let passed = self.passing(&queries[at], &examples)?;
                    bits::subtract(&mut examples, &passed);
                    waiting.extend([(split.branches[1], examples), (split.branches[0], passed)]);
                }
                None => reached(at, &examples),
            }
        }
        Ok(())
    }

    /// Only the examples that reach a test are tried on it, as in plain proof.
    fn passing(
        &mut self,
        query: &[Arc<crate::cover::Literal>],
        within: &[u64],
    ) -> Result<Vec<u64>, Box<Fault>> {
        self.reader.prover().check_interrupt()?;
        let none = || bits::empty(self.total);
        let answers = self.answers.entry(query.to_vec());
        let answers = answers.or_insert_with(|| Answers { decided: none(), passed: none() });
        let mut open = within.to_vec();
        bits::subtract(&mut open, &answers.decided);
        if !bits::is_empty(&open) {
            let examples = bits::members(&open).map(|example| example as u32).collect();
            let passed = Bindings::new(self.reader, examples).extend(query, self.reader)?;
            passed.examples().iter().for_each(|&it| bits::insert(&mut answers.passed, it as usize));
            bits::unite(&mut answers.decided, &open);
        }
        let mut passed = within.to_vec();
        bits::intersect(&mut passed, &answers.passed);
        Ok(passed)
    }
}
