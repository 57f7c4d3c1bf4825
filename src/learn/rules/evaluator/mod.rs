//! Evaluates one candidate clause: it is counted, scored, perhaps made the best, and kept for
//! refinement or discarded.

mod candidate;
mod count;
mod criteria;

pub use candidate::{CandidateClause, CandidateStatus, FoundClause, RetainedClause};
pub use criteria::exceeds_language;

use super::covers::{CoverStore, LazyCover};
use super::loops::SearchGoal;
use super::worker::SearchWorker;
use crate::cover::{Coverer, PartId, ProofResult};
use crate::learn::{
    AcceptableClause, ClauseLabel, ClauseScore, ClauseScorer, Event, Hypothesis, RuleProblem,
    UserHooks, Watcher,
};
use crate::task::settings::{Evalfn, Refine};
use crate::task::{Settings, Sign};
use count::CoverSource;

pub struct ClauseEvaluator<'a> {
    pub problem: &'a RuleProblem<'a>,
    pub settings: &'a Settings,
    pub coverer: &'a mut Coverer,
    pub hooks: &'a mut UserHooks,
    watcher: Option<&'a mut Watcher<'a>>,
    /// Whether the watcher is told of every candidate, and not only of each new best.
    is_traced: bool,
    pub covers: CoverStore,
    pub scorer: ClauseScorer,
    /// The label to beat, and the clause that has it if this search found one.
    pub best: ClauseLabel,
    pub found: Option<FoundClause>,
    pub nodes: usize,
    pub noted: Vec<AcceptableClause>,
    /// Whether acceptable clauses that do not win are of interest.
    notes_good: bool,
    aim: SearchGoal,
    /// Given if moves may generalise, so that a poor clause can lead to a good one. Then a clause
    /// is discarded only if it can rise neither above this score nor above the best.
    pub floor: Option<f64>,
    /// Whether nothing better can be found, or is wanted.
    is_perfect: bool,
    /// Whether a clause's language needs checking at all.
    is_restricted: bool,
    /// Whether no example is proved, because the user's cost ignores them.
    pub ignores_examples: bool,
}

impl<'a> ClauseEvaluator<'a> {
    pub fn new(
        SearchWorker { problem, coverer, hooks, .. }: &'a mut SearchWorker<'_>,
        settings: &'a Settings,
        aim: SearchGoal,
        to_beat: Option<ClauseLabel>,
        watcher: Option<&'a mut Watcher<'_>>,
    ) -> ClauseEvaluator<'a> {
        let (scorer, is_traced) = (problem.scorer, watcher.is_some() && problem.is_traced());
        let given = settings.rules.best.map(|[positives, negatives, length]| ClauseLabel {
            positives,
            negatives,
            length,
            score: scorer.score(positives, negatives, length).value,
        });
        let mut evaluator = ClauseEvaluator {
            is_restricted: hooks.prunes
                || settings.rules.language < usize::MAX
                || settings.rules.newvars < usize::MAX,
            ignores_examples: settings.rules.evalfn == Evalfn::User && hooks.cost_ignores_counts(),
            covers: CoverStore::new(problem.positives.len(), problem.examples),
            best: scorer.fact(),
            found: None,
            nodes: 0,
            noted: Vec::new(),
            notes_good: settings.rules.good || is_traced,
            aim,
            is_traced,
            floor: (settings.rules.refine == Refine::User).then_some(f64::NEG_INFINITY),
            is_perfect: false,
            problem,
            settings,
            coverer,
            hooks,
            watcher: watcher.map(|watcher| watcher as &mut Watcher<'a>),
            scorer,
        };
        if let Some(label) = to_beat.or(given) {
            evaluator.set_best(label);
        }
        evaluator.tell(Event::Searching(evaluator.best));
        evaluator
    }

    /// Whether the search must end.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.nodes >= self.settings.rules.nodes || self.is_perfect
    }

    /// Counts a node and evaluates it.
    #[inline]
    pub fn evaluate(
        &mut self,
        candidate: &CandidateClause<'_>,
    ) -> ProofResult<Option<RetainedClause>> {
        self.nodes += 1;
        if self.is_traced {
            self.tell(Event::Candidate(&candidate.literals()));
        }
        let is_last = self.is_last(candidate);
        // A clause that will not be refined matters only if it wins, so most need no proof.
        let is_lost = is_last && !self.problem.impure && self.cannot_win(candidate);
        // The trace says why a clause is ruled out, even one that could not have won.
        let is_checked = self.is_restricted && (self.is_traced || !is_lost);
        if is_checked && self.is_forbidden(candidate)? || is_lost {
            return Ok(None);
        }
        let most = if is_last { self.tolerance(candidate) } else { usize::MAX };
        let Some((counting, extension)) = self.counting(candidate, most) else {
            return Ok(None);
        };
        let counts = if is_last {
            self.count_lazily(candidate, counting, most)?
        } else {
            self.count_exactly(candidate, counting)?
        };
        let Some((positives, negatives)) = counts else { return Ok(None) };
        self.score_counted(candidate, counting, extension, positives, negatives)
    }

    /// Whether nothing needs a candidate's counts, or for the side effects of its proof.
    pub fn may_postpone(&self) -> bool {
        !self.notes_good && !self.problem.impure
    }

    /// Like [`ClauseEvaluator::evaluate`], but stops counting once the candidate is known not to win.
    #[inline]
    pub fn evaluate_or_postpone(
        &mut self,
        candidate: &CandidateClause<'_>,
    ) -> ProofResult<CandidateStatus> {
        let fate = |retained: Option<RetainedClause>| {
            retained.map_or(CandidateStatus::Discarded, CandidateStatus::Retained)
        };
        if self.is_last(candidate) {
            return self.evaluate(candidate).map(fate);
        }
        self.nodes += 1;
        if self.is_restricted && self.is_forbidden(candidate)? {
            return Ok(CandidateStatus::Discarded);
        }
        if self.cannot_win(candidate) {
            return Ok(CandidateStatus::Postponed(PartId::UNSOUGHT));
        }
        let most = self.tolerance(candidate);
        let Some((counting, extension)) = self.counting(candidate, most) else {
            return Ok(CandidateStatus::Postponed(PartId::UNSOUGHT));
        };
        let negatives = self.count(counting, Sign::Negative, most)?;
        if negatives > most {
            return Ok(CandidateStatus::Postponed(extension));
        }
        let positives = self.count(counting, Sign::Positive, usize::MAX)?;
        if self.is_discarded(candidate, positives) {
            return Ok(CandidateStatus::Discarded);
        }
        self.score_counted(candidate, counting, extension, positives, negatives).map(fate)
    }

    /// Whether a postponed candidate is retained, given the best label when it was made.
    pub fn evaluate_postponed(
        &mut self,
        candidate: &CandidateClause<'_>,
        best: ClauseLabel,
    ) -> ProofResult<Option<RetainedClause>> {
        let Some((counting, extension)) = self.counting(candidate, usize::MAX) else {
            return Ok(None);
        };
        let now = std::mem::replace(&mut self.best, best);
        let counts = self.count_exactly(candidate, counting);
        self.best = now;
        let Some((positives, negatives)) = counts? else { return Ok(None) };
        self.score_counted(candidate, counting, extension, positives, negatives)
    }

    /// Scores a candidate that has been counted in full.
    #[inline]
    fn score_counted(
        &mut self,
        candidate: &CandidateClause<'_>,
        counting: CoverSource<'_>,
        extension: PartId,
        positives: usize,
        negatives: usize,
    ) -> ProofResult<Option<RetainedClause>> {
        let is_last = self.is_last(candidate);
        if candidate.next.is_none() {
            self.scorer.head = Some((positives, negatives));
        }
        if self.is_traced {
            self.tell_violation(candidate)?;
            self.tell(Event::Counted(positives, negatives));
        }
        let score = self.score(candidate, [positives, negatives, candidate.length])?;
        let label =
            ClauseLabel { positives, negatives, length: candidate.length, score: score.value };
        let wins = label.score > self.best.score && self.is_acceptable(candidate, label)?;
        if self.notes_good && !wins && self.is_acceptable(candidate, label)? {
            self.note(candidate, label, false);
        }
        if is_last && !wins {
            return Ok(None);
        }
        let cover = self.cover(counting);
        if wins {
            self.improve(candidate, label, cover);
        }
        Ok((!is_last).then_some(RetainedClause { positives, score, cover, extension }))
    }

    #[inline]
    fn score(
        &mut self,
        candidate: &CandidateClause<'_>,
        counts: [usize; 3],
    ) -> ProofResult<ClauseScore> {
        if self.settings.rules.evalfn != Evalfn::User {
            return Ok(self.scorer.score(counts[0], counts[1], counts[2]));
        }
        match self.hooks.known_score(counts) {
            Some(score) => Ok(score),
            None => self.hooks.score(self.coverer.prover(), &candidate.literals(), counts),
        }
    }

    fn improve(&mut self, candidate: &CandidateClause<'_>, label: ClauseLabel, cover: LazyCover) {
        self.note(candidate, label, true);
        if self.aim == SearchGoal::AllWinners {
            return;
        }
        let built = self.covers.build(cover, self.coverer);
        let covered = self.covers.positives(built).to_owned();
        self.found =
            Some(FoundClause { clause: candidate.clause(), label, covered, lemmas: Vec::new() });
        self.set_best(label);
        self.is_perfect |= matches!(self.aim, SearchGoal::Score(enough) if label.score >= enough);
    }

    fn tell_violation(&mut self, candidate: &CandidateClause<'_>) -> ProofResult<()> {
        if self.hooks.has_constraints()
            && self.hooks.breaks_constraint(self.coverer.prover(), &candidate.literals())?
        {
            self.tell(Event::Note("constraint violated", None));
        }
        Ok(())
    }

    #[cold]
    fn note(&mut self, candidate: &CandidateClause<'_>, label: ClauseLabel, is_best: bool) {
        let is_kept = self.settings.rules.good
            || is_best && (self.settings.record || self.aim == SearchGoal::AllWinners);
        if is_kept || self.is_traced || is_best && self.watcher.is_some() {
            let hypothesis = Hypothesis { clause: candidate.clause(), label: Some(label) };
            let noted = AcceptableClause { hypothesis, node: self.nodes, is_best };
            self.tell(Event::Acceptable(&noted));
            self.noted.extend(is_kept.then_some(noted));
        }
    }

    fn set_best(&mut self, label: ClauseLabel) {
        let may_stop = !self.settings.rules.explore
            && self.scorer.inflation.is_none()
            && !matches!(self.settings.rules.evalfn, Evalfn::User | Evalfn::PosOnly);
        self.is_perfect =
            may_stop && label.negatives == 0 && label.positives == self.problem.training[1].count();
        self.best = label;
    }

    #[inline]
    pub fn tell(&mut self, event: Event<'_>) {
        if let Some(watcher) = &mut self.watcher {
            watcher(event);
        }
    }
}
