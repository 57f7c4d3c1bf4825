//! What a learner tells whoever is watching it.

use std::fmt::Display;

use super::{ClauseLabel, Hypothesis};
use crate::cover::{Clause, Literal};
use crate::term::Stored;

/// A step of learning. Unless the task sets `verbosity`, a cover loop sends only the last three.
pub enum Event<'a> {
    /// An atom is about to be saturated. Positives are counted from 0, and abduced atoms after them.
    Seed(usize, &'a Stored),
    /// Its bottom clause.
    Saturated(&'a Clause),
    /// A search begins, with this label to beat.
    Searching(ClauseLabel),
    /// A clause is counted as a node. The head comes first.
    Candidate(&'a [&'a Literal]),
    /// The positives and negatives that it covers.
    Counted(usize, usize),
    /// It is acceptable.
    Acceptable(&'a AcceptableClause),
    /// A search has ended with this clause, after this many nodes. The name is that of a strategy
    /// that is made of several searches, and otherwise empty.
    Searched(&'a str, &'a Hypothesis, usize),
    /// Something else has happened: its name, and perhaps a value.
    Note(&'a str, Option<&'a dyn Display>),
    /// What became of a seed, if the task sets `record`.
    Settled {
        /// The seed, counted from 0.
        seed: usize,
        /// The acceptable clauses that were kept.
        noted: &'a [AcceptableClause],
        /// The result.
        best: &'a Hypothesis,
        /// The clauses that were tried.
        nodes: usize,
    },
    /// A seed has been dealt with.
    Progress {
        /// The positives still to be dealt with.
        left: usize,
        /// The rules so far.
        rules: usize,
    },
    /// One of several models is finished.
    Finished,
}

/// An acceptable clause, kept for `record` or `good`.
#[derive(Clone)]
pub struct AcceptableClause {
    /// The clause and its label.
    pub hypothesis: Hypothesis,
    /// The number of the node that it was.
    pub node: usize,
    /// Whether it was the best so far.
    pub is_best: bool,
}

/// Receives events, on any of the learner's threads.
pub type Watcher<'w> = dyn FnMut(Event<'_>) + Send + 'w;
