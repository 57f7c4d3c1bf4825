//! Branch and bound over the literals of a bottom clause, in Aleph's order.
//!
//! Expanding a clause makes one batch of candidates. *Children* add a dependent of its last
//! literal. *Siblings* add the last literal of a clause retained later in its own batch.
//!
//! Breadth-first search usually runs out of nodes before it expands any of its longest clauses,
//! which are most of them. So a clause that does not win is *postponed*: it is counted in full
//! only when clauses of its length are about to be expanded.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use smallvec::SmallVec;

use super::bottom::{BottomClause, HEAD};
use super::covers::{LazyCover, StoredCover};
use super::evaluator::{CandidateClause, CandidateStatus, ClauseEvaluator, RetainedClause};
use super::open_list::OpenList;
use crate::cover::{BitSet, Bits, PartId, PreparedLiteral, ProofResult, SplitBody};
use crate::learn::ClauseLabel;
use crate::task::settings;
use crate::term::{Atom, Functor};

/// A clause that is retained or postponed, or was postponed and then discarded.
struct SearchNode {
    parent: u32,
    literal: u32,
    extension: PartId,
    length: u32,
    positives: u32,
    /// The node after the last one of its batch.
    batch_end: u32,
    /// Absent unless it is retained.
    cover: Option<LazyCover>,
}

/// A node whose counts are not known.
struct PostponedNode {
    node: u32,
    sibling: Option<u32>,
    /// The best labels when its batch began and when it was made, as positions in `bests`.
    bests: [u32; 2],
}

/// What is worked out for a bottom literal once it is first used.
#[derive(Default)]
struct LiteralCache<'b> {
    prepared: OnceCell<PreparedLiteral<'b>>,
    dependents: OnceCell<Box<[u32]>>,
}

/// The sets of one expansion. A member is marked with `stamp`, so a new stamp empties them all.
struct ExpansionMarks {
    stamp: u32,
    /// The literals that cannot be siblings: those in the clause, and dependents of its last.
    taken: Vec<u32>,
    /// The variables that the body outputs.
    output: Vec<u32>,
    /// Those, and the head's inputs.
    bound: Vec<u32>,
}

struct BottomSearch<'s, 'b, 'j> {
    bottom: &'b BottomClause,
    uses: &'s [LiteralCache<'b>],
    evaluator: &'s mut ClauseEvaluator<'j>,
    nodes: Vec<SearchNode>,
    open: OpenList,
    body: SplitBody<'b>,
    marks: ExpansionMarks,
    /// The nodes whose literals are in the body.
    path: Vec<u32>,
    may_postpone: bool,
    /// Nodes of one length, in order.
    postponed: Vec<PostponedNode>,
    /// Each label that has been the best, and how many had been when this batch began.
    bests: Vec<ClauseLabel>,
    batch_best: u32,
}

/// Searches until a stopping rule holds, and leaves the result with the evaluator.
pub fn search(
    bottom: &BottomClause,
    evaluator: &mut ClauseEvaluator<'_>,
    in_play: &Bits,
    cancelled: &AtomicBool,
) -> ProofResult<()> {
    let (settings, literals) = (evaluator.settings, bottom.clause.literals.len());
    let uses: Vec<LiteralCache<'_>> =
        std::iter::repeat_with(LiteralCache::default).take(literals).collect();
    let marks = ExpansionMarks {
        stamp: 0,
        taken: vec![0; literals],
        output: vec![0; bottom.vars()],
        bound: vec![0; bottom.vars()],
    };
    let (body, open) =
        (evaluator.coverer.body(bottom.clause.head()), OpenList::new(settings.rules.search));
    let mut search = BottomSearch {
        bottom,
        uses: &uses,
        may_postpone: evaluator.may_postpone()
            && settings.rules.search == settings::Search::BreadthFirst
            && settings.rules.openlist == usize::MAX,
        postponed: Vec::new(),
        bests: vec![evaluator.best],
        batch_best: 0,
        evaluator,
        nodes: Vec::new(),
        open,
        body,
        marks,
        path: Vec::new(),
    };
    let started = settings.rules.searchtime.is_finite().then(Instant::now);
    let mut best = search.evaluator.best;
    search.try_head(in_play)?;
    loop {
        search.open.truncate(settings.rules.openlist);
        let BottomSearch { evaluator, nodes, open, postponed, .. } = &mut search;
        if std::mem::replace(&mut best, evaluator.best) != evaluator.best {
            let is_outdone = |node: &SearchNode| {
                evaluator.is_outdone(node.positives as usize, node.length as usize)
            };
            open.retain(|node| !is_outdone(&nodes[node as usize]));
        }
        evaluator.coverer.prover().check_interrupt()?;
        let timed_out = started
            .is_some_and(|started| started.elapsed().as_secs_f64() >= settings.rules.searchtime);
        if evaluator.is_done() || timed_out || cancelled.load(Relaxed) {
            return Ok(());
        }
        let length = |node: u32| nodes[node as usize].length;
        let is_due = |first: &PostponedNode| {
            open.peek().is_none_or(|next| {
                length(next) >= length(first.node) || nodes[next as usize].batch_end > first.node
            })
        };
        if postponed.first().is_some_and(is_due) {
            search.evaluate_postponed(cancelled)?;
        } else if let Some(node) = open.pop() {
            search.expand(node)?;
        } else {
            return Ok(());
        }
    }
}

impl<'s, 'b> BottomSearch<'s, 'b, '_> {
    fn try_head(&mut self, in_play: &Bits) -> ProofResult<()> {
        if self.evaluator.is_done() {
            return Ok(());
        }
        let mut examples = match self.evaluator.ignores_examples {
            true => BitSet::range(0..self.evaluator.coverer.examples().len()),
            false => self.evaluator.coverer.head_cover(&self.body)?,
        };
        examples.intersect(&self.evaluator.problem.training[0]);
        let (cover, roles) =
            (self.evaluator.covers.add(&examples, in_play), &self.bottom.roles[HEAD as usize]);
        let candidate = CandidateClause {
            body: &self.body,
            next: None,
            extension: PartId::PLAIN,
            length: 1,
            inherits: [cover; 2],
            most_positives: in_play.count(),
            inherits_all: true,
            is_complete: roles.inputs.iter().all(|var| roles.outputs.contains(var)),
        };
        if let Some(retained) = self.evaluator.evaluate(&candidate)? {
            self.add(HEAD, HEAD, 1, retained.extension);
            self.retain(HEAD, retained, true);
        }
        Ok(())
    }

    fn expand(&mut self, node: u32) -> ProofResult<()> {
        let SearchNode { literal: last, batch_end, .. } = self.nodes[node as usize];
        let uses = &self.uses[last as usize];
        let dependents = uses.dependents.get_or_init(|| self.bottom.dependents(last));
        if dependents.is_empty() && batch_end <= node + 1 {
            return Ok(());
        }
        self.enter(node);
        let (first, stamp) = (self.nodes.len(), self.marks.stamp);
        self.batch_best = self.note_best();
        for &literal in dependents {
            let in_clause =
                std::mem::replace(&mut self.marks.taken[literal as usize], stamp) == stamp;
            let is_bound = |&var: &u32| self.marks.bound[var as usize] == stamp;
            if !in_clause && self.bottom.roles[literal as usize].inputs.iter().all(is_bound) {
                self.try_literal(node, literal, None)?;
            }
        }
        for sibling in node + 1..batch_end {
            let SearchNode { literal, cover, .. } = self.nodes[sibling as usize];
            if cover.is_some() && self.marks.taken[literal as usize] != stamp {
                self.try_literal(node, literal, Some(sibling))?;
            }
        }
        let batch_end = self.nodes.len() as u32;
        self.nodes[first..].iter_mut().for_each(|node| node.batch_end = batch_end);
        Ok(())
    }

    /// Makes the body and the marks those of a node's clause.
    fn enter(&mut self, mut node: u32) {
        self.marks.stamp += 1;
        let ExpansionMarks { stamp, taken, output, bound } = &mut self.marks;
        let roles = &self.bottom.roles;
        roles[HEAD as usize].outputs.iter().for_each(|&var| bound[var as usize] = *stamp);
        let mut path = SmallVec::<[u32; 16]>::new();
        while node != HEAD {
            path.push(node);
            let SearchNode { parent, literal, .. } = self.nodes[node as usize];
            taken[literal as usize] = *stamp;
            for &var in &roles[literal as usize].outputs {
                (output[var as usize], bound[var as usize]) = (*stamp, *stamp);
            }
            node = parent;
        }
        let shared = self.path.iter().zip(path.iter().rev()).take_while(|(a, b)| a == b).count();
        self.path.truncate(shared);
        self.body.truncate(shared);
        for &node in path.iter().rev().skip(shared) {
            let next = self.prepared(self.nodes[node as usize].literal);
            let extension = &mut self.nodes[node as usize].extension;
            if *extension == PartId::UNSOUGHT {
                *extension = self.evaluator.coverer.extend(&self.body, next);
            }
            self.evaluator.coverer.push(&mut self.body, next, *extension);
            self.path.push(node);
        }
    }

    #[inline]
    fn try_literal(&mut self, parent: u32, literal: u32, sibling: Option<u32>) -> ProofResult<()> {
        if self.evaluator.is_done() {
            return Ok(());
        }
        let length = self.length_with(parent, literal);
        let may_wait = self.may_postpone && length > self.nodes[parent as usize].length;
        let fate =
            self.with_candidate(parent, literal, sibling, |evaluator, candidate| match may_wait {
                true => evaluator.evaluate_or_postpone(&candidate),
                false => Ok(evaluator
                    .evaluate(&candidate)?
                    .map_or(CandidateStatus::Discarded, CandidateStatus::Retained)),
            })?;
        match fate {
            CandidateStatus::Discarded => {}
            CandidateStatus::Retained(retained) => {
                let node = self.add(parent, literal, length, retained.extension);
                self.retain(node, retained, true);
            }
            CandidateStatus::Postponed(extension) => {
                let node = self.add(parent, literal, length, extension);
                let bests = [self.batch_best, self.note_best()];
                self.postponed.push(PostponedNode { node, sibling, bests });
            }
        }
        Ok(())
    }

    /// Counts each postponed node, and retains or prunes it as if it had never been postponed.
    fn evaluate_postponed(&mut self, cancelled: &AtomicBool) -> ProofResult<()> {
        let (mut entered, now) = (None, self.note_best());
        for PostponedNode { node, sibling, bests } in std::mem::take(&mut self.postponed) {
            let SearchNode { parent, literal, extension, length, .. } = self.nodes[node as usize];
            if entered.replace(parent) != Some(parent) {
                self.evaluator.coverer.prover().check_interrupt()?;
                if cancelled.load(Relaxed) {
                    break;
                }
                self.enter(parent);
            }
            let best = self.bests[bests[1] as usize];
            let retained =
                self.with_candidate(parent, literal, sibling, |evaluator, candidate| {
                    evaluator.evaluate_postponed(&CandidateClause { extension, ..candidate }, best)
                })?;
            if let Some(retained) = retained {
                let is_pruned = bests[0] != now
                    && self.evaluator.is_outdone(retained.positives, length as usize);
                self.retain(node, retained, !is_pruned);
            }
        }
        Ok(())
    }

    /// The position of the best label in `bests`.
    #[inline]
    fn note_best(&mut self) -> u32 {
        if self.bests.last() != Some(&self.evaluator.best) {
            self.bests.push(self.evaluator.best);
        }
        self.bests.len() as u32 - 1
    }

    #[inline]
    fn length_with(&self, parent: u32, literal: u32) -> u32 {
        let predicate = self.bottom.clause.literals[literal as usize].template.predicate;
        self.nodes[parent as usize].length + u32::from(predicate != Functor::new(Atom::EQUALS, 2))
    }

    /// Calls `act` with the candidate that adds a literal to the node last entered.
    #[inline]
    fn with_candidate<T>(
        &mut self,
        parent: u32,
        literal: u32,
        sibling: Option<u32>,
        act: impl FnOnce(&mut ClauseEvaluator<'_>, CandidateClause<'_>) -> T,
    ) -> T {
        let (next, other) = (self.prepared(literal), sibling.unwrap_or(parent));
        let inherits = [self.built_cover(parent), self.built_cover(other)];
        let (ExpansionMarks { stamp, output, bound, .. }, roles) =
            (&self.marks, &self.bottom.roles);
        let will_be_bound = |var: &u32| {
            bound[*var as usize] == *stamp || roles[literal as usize].outputs.contains(var)
        };
        let positives = |node: u32| self.nodes[node as usize].positives as usize;
        let candidate = CandidateClause {
            body: &self.body,
            next: Some(next),
            extension: PartId::UNSOUGHT,
            length: self.length_with(parent, literal) as usize,
            inherits,
            most_positives: positives(parent).min(positives(other)),
            inherits_all: sibling.is_some()
                && next.vars().iter().all(|&var| output[var as usize] != *stamp),
            is_complete: roles[HEAD as usize].inputs.iter().all(will_be_bound),
        };
        act(self.evaluator, candidate)
    }

    #[inline]
    fn add(&mut self, parent: u32, literal: u32, length: u32, extension: PartId) -> u32 {
        let (positives, batch_end, cover) = (0, 0, None);
        self.nodes.push(SearchNode {
            parent,
            literal,
            extension,
            length,
            positives,
            batch_end,
            cover,
        });
        self.nodes.len() as u32 - 1
    }

    #[inline]
    fn retain(&mut self, number: u32, retained: RetainedClause, is_open: bool) {
        let node = &mut self.nodes[number as usize];
        (node.positives, node.cover) = (retained.positives as u32, Some(retained.cover));
        node.extension = retained.extension;
        if is_open {
            self.open.push(number, retained.score, node.length as usize);
        }
    }

    #[inline]
    fn prepared(&mut self, literal: u32) -> &'s PreparedLiteral<'b> {
        let (uses, literals): (&'s [LiteralCache<'b>], _) =
            (self.uses, &self.bottom.clause.literals);
        uses[literal as usize]
            .prepared
            .get_or_init(|| self.evaluator.coverer.prepare(&literals[literal as usize]))
    }

    #[inline]
    fn built_cover(&mut self, node: u32) -> StoredCover {
        let cover = self.nodes[node as usize].cover.as_mut().expect("the node is retained");
        let built = self.evaluator.covers.build(*cover, self.evaluator.coverer);
        *cover = built.into();
        built
    }
}
