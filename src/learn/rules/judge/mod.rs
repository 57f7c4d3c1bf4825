//! What becomes of one candidate clause: it is counted, scored, perhaps made the best, and kept
//! for refinement or discarded.

use smallvec::SmallVec;

use super::covers::{Built, Cover, Covers, Test};
use super::hooks::Hooks;
use super::loops::Job;
use super::problem::Problem;
use super::score::{Label, Score, Scorer};
use super::{Event, Hypothesis, Watcher};
use crate::cover::{Body, Clause, Coverer, Extension, Fault, Literal, Prepared, bits};
use crate::task::settings::{Evalfn, Refine, Search};
use crate::task::{Settings, Sign};

/// A clause to be judged.
pub struct Candidate<'a, 'b> {
    pub body: &'a Body<'b>,
    /// The literal that it adds to the body. The bare head has none.
    pub next: Option<&'a Prepared<'b>>,
    /// What that makes, if it has been looked up.
    pub extension: Extension,
    pub length: usize,
    /// It is tested on the examples that these share.
    pub inherits: [Built; 2],
    /// At least as many positives as they share.
    pub most_positives: usize,
    /// Whether it is taken to cover all of those, without proof.
    pub inherits_all: bool,
    /// Whether it binds every output of its head.
    pub is_complete: bool,
}

impl<'b> Candidate<'_, 'b> {
    fn literals(&self) -> SmallVec<[&'b Literal; 8]> {
        self.body.literals().iter().copied().chain(self.next.map(|next| next.literal)).collect()
    }
}

/// A candidate that is worth refining.
pub struct Retained {
    pub positives: usize,
    pub score: Score,
    pub cover: Cover,
    pub extension: Extension,
}

/// What becomes of a candidate whose counts are not needed yet.
pub enum Fate {
    Discarded,
    Retained(Retained),
    /// It is not the best. Whether it is retained is left to [`Judge::settle`].
    Postponed(Extension),
}

/// The best clause of a search.
#[derive(Clone)]
pub struct Found {
    pub clause: Clause,
    pub label: Label,
    /// The positives in play that it covers, and under `posonly` the random examples too.
    pub covered: Vec<u64>,
    /// Clauses that join the theory before it, because it was scored with their help.
    pub lemmas: Vec<Clause>,
}

/// An acceptable clause, kept for `record` or `good`.
#[derive(Clone)]
pub struct Noted {
    /// The clause and its label.
    pub hypothesis: Hypothesis,
    /// The number of the node that it was.
    pub node: usize,
    /// Whether it was the best so far.
    pub is_best: bool,
}

/// How a candidate's cover is being found.
#[derive(Clone, Copy)]
enum Counting<'a, 'b> {
    /// From sets that are at hand.
    Known(Cover),
    Testing([Built; 2], Test<'a, 'b>),
}

pub struct Judge<'a, 'w> {
    pub problem: &'a Problem<'a>,
    pub settings: &'a Settings,
    pub coverer: &'a mut Coverer,
    pub hooks: &'a mut Hooks,
    watcher: Option<&'a mut Watcher<'w>>,
    pub covers: Covers,
    pub scorer: Scorer,
    /// The label to beat, and the clause that has it if this search found one.
    pub best: Label,
    pub found: Option<Found>,
    pub nodes: usize,
    pub noted: Vec<Noted>,
    /// Whether acceptable clauses that do not win are of interest.
    notes_good: bool,
    /// Whether a clause that wins is only noted, so that those which equal it win too.
    lists_winners: bool,
    /// Given if moves may generalise, so that a poor clause can lead to a good one. Then a clause
    /// is discarded only if it can rise neither above this score nor above the best.
    pub floor: Option<f64>,
    /// Whether nothing better can be found.
    is_perfect: bool,
    /// Whether a clause's language needs checking at all.
    is_restricted: bool,
    /// Whether no example is proved, because the user's cost ignores them.
    ignores_examples: bool,
}

impl<'a, 'w> Judge<'a, 'w> {
    pub fn new(
        (problem, settings): (&'a Problem<'a>, &'a Settings),
        (coverer, hooks): (&'a mut Coverer, &'a mut Hooks),
        job: &Job,
        watcher: Option<&'a mut Watcher<'w>>,
    ) -> Judge<'a, 'w> {
        let scorer = problem.scorer;
        let given = settings.best.map(|[positives, negatives, length]| Label {
            positives,
            negatives,
            length,
            score: scorer.score(positives, negatives, length).value,
        });
        let mut judge = Judge {
            is_restricted: hooks.prunes
                || settings.language < usize::MAX
                || settings.newvars < usize::MAX,
            ignores_examples: settings.evalfn == Evalfn::User && hooks.cost_ignores_counts(),
            covers: Covers::new(problem.positives.len(), problem.examples),
            best: scorer.fact(),
            found: None,
            nodes: 0,
            noted: Vec::new(),
            notes_good: settings.good || watcher.is_some(),
            lists_winners: job.lists_winners,
            floor: (settings.refine == Refine::User).then_some(f64::NEG_INFINITY),
            is_perfect: false,
            problem,
            settings,
            coverer,
            hooks,
            watcher,
            scorer,
        };
        if let Some(label) = job.to_beat.or(given) {
            judge.set_best(label);
        }
        let best = judge.best;
        judge.tell(Event::Searching(best));
        judge
    }

    /// Whether the search must end.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.nodes >= self.settings.nodes || self.is_perfect
    }

    /// Whether examples are never proved, so that every clause covers all of them.
    pub fn ignores_examples(&self) -> bool {
        self.ignores_examples
    }

    /// Counts a node and judges it.
    #[inline]
    pub fn judge(&mut self, candidate: &Candidate<'_, '_>) -> Result<Option<Retained>, Box<Fault>> {
        self.nodes += 1;
        if self.watcher.is_some() {
            self.tell(Event::Candidate(&candidate.literals()));
            // The trace says why a clause is ruled out, even one that could not have won.
            if self.is_restricted
                && self.is_last(candidate)
                && !self.problem.impure
                && self.cannot_win(candidate)
            {
                return self.is_forbidden(candidate).map(|_| None);
            }
        }
        let is_last = self.is_last(candidate);
        // A clause that will not be refined matters only if it wins, so most need no proof.
        if is_last && !self.problem.impure && self.cannot_win(candidate)
            || self.is_restricted && self.is_forbidden(candidate)?
        {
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
        counts.map_or(Ok(None), |counts| self.weigh(candidate, (counting, extension), counts))
    }

    /// Whether no one is waiting for a candidate's counts, or for the side effects of its proof.
    pub fn may_postpone(&self) -> bool {
        !self.notes_good && !self.problem.impure
    }

    /// Like [`Judge::judge`], but stops counting once the candidate is known not to win.
    #[inline]
    pub fn glance(&mut self, candidate: &Candidate<'_, '_>) -> Result<Fate, Box<Fault>> {
        let fate = |retained: Option<Retained>| retained.map_or(Fate::Discarded, Fate::Retained);
        if self.is_last(candidate) {
            return self.judge(candidate).map(fate);
        }
        self.nodes += 1;
        if self.is_restricted && self.is_forbidden(candidate)? {
            return Ok(Fate::Discarded);
        }
        if self.cannot_win(candidate) {
            return Ok(Fate::Postponed(Extension::UNSOUGHT));
        }
        let most = self.tolerance(candidate);
        let Some((counting, extension)) = self.counting(candidate, most) else {
            return Ok(Fate::Postponed(Extension::UNSOUGHT));
        };
        let negatives = self.count(counting, Sign::Negative, most)?;
        if negatives > most {
            return Ok(Fate::Postponed(extension));
        }
        let positives = self.count(counting, Sign::Positive, usize::MAX)?;
        if self.is_discarded(candidate, positives) {
            return Ok(Fate::Discarded);
        }
        self.weigh(candidate, (counting, extension), (positives, negatives)).map(fate)
    }

    /// Whether a postponed candidate is retained, given the best label when it was made.
    pub fn settle(
        &mut self,
        candidate: &Candidate<'_, '_>,
        best: Label,
    ) -> Result<Option<Retained>, Box<Fault>> {
        let Some((counting, extension)) = self.counting(candidate, usize::MAX) else {
            return Ok(None);
        };
        let now = std::mem::replace(&mut self.best, best);
        let counts = self.count_exactly(candidate, counting);
        self.best = now;
        counts?.map_or(Ok(None), |counts| self.weigh(candidate, (counting, extension), counts))
    }

    #[inline]
    fn is_last(&self, candidate: &Candidate<'_, '_>) -> bool {
        candidate.length >= self.settings.clauselength
            || candidate.body.literals().len() >= Clause::MOST_LITERALS
    }

    #[inline]
    fn cannot_win(&self, candidate: &Candidate<'_, '_>) -> bool {
        !candidate.is_complete || self.is_hopeless(candidate.most_positives, candidate.length)
    }

    /// At least as many negatives as the candidate can cover and still win.
    #[inline]
    fn tolerance(&self, candidate: &Candidate<'_, '_>) -> usize {
        let Settings { noise, minacc, evalfn, .. } = *self.settings;
        let mut most = noise as f64;
        if noise > 0 && self.may_postpone() {
            let positives = candidate.most_positives as f64;
            most = most.min(positives / minacc.max(0.0) - positives + 1.0);
            if matches!(evalfn, Evalfn::Coverage | Evalfn::Compression) {
                most = most.min(positives - self.best.score);
            }
        }
        most as usize
    }

    /// Scores a candidate that has been counted in full.
    #[inline]
    fn weigh(
        &mut self,
        candidate: &Candidate<'_, '_>,
        (counting, extension): (Counting<'_, '_>, Extension),
        (positives, negatives): (usize, usize),
    ) -> Result<Option<Retained>, Box<Fault>> {
        let is_last = self.is_last(candidate);
        if candidate.next.is_none() {
            self.scorer.head = Some((positives, negatives));
        }
        if self.watcher.is_some() {
            self.tell_counts(candidate, (positives, negatives))?;
        }
        let score = self.score(candidate, [positives, negatives, candidate.length])?;
        let label = Label { positives, negatives, length: candidate.length, score: score.value };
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
        Ok((!is_last).then_some(Retained { positives, score, cover, extension }))
    }

    /// How to count a candidate. Nothing if it is already seen to cover more than `most` negatives.
    #[inline]
    fn counting<'c, 'b>(
        &mut self,
        candidate: &Candidate<'c, 'b>,
        most: usize,
    ) -> Option<(Counting<'c, 'b>, Extension)> {
        let (body, parents) = (candidate.body, candidate.inherits);
        let Some(next) = candidate.next else {
            return Some((Counting::Known(Cover { parents, part: None }), Extension::PLAIN));
        };
        if candidate.inherits_all || self.ignores_examples {
            return Some((Counting::Known(Cover { parents, part: None }), Extension::UNSOUGHT));
        }
        let negatives = || self.covers.negatives(parents);
        let extension = match candidate.extension {
            Extension::UNSOUGHT => self.coverer.extend_unless(body, next, negatives, most)?,
            known => known,
        };
        Some(match self.coverer.known(body, next, extension) {
            None => (Counting::Testing(parents, Test { body, next, extension }), extension),
            part => (Counting::Known(Cover { parents, part }), extension),
        })
    }

    #[inline]
    fn count(
        &mut self,
        counting: Counting<'_, '_>,
        sign: Sign,
        most: usize,
    ) -> Result<usize, Box<Fault>> {
        match counting {
            Counting::Known(cover) => Ok(self.covers.count(cover, sign, most, self.coverer)),
            Counting::Testing(parents, test) => {
                self.covers.test(parents, test, (sign, most), self.coverer)
            }
        }
    }

    /// Negatives first: one more than `noise` is enough to reject a clause that cannot be refined.
    #[inline]
    fn count_lazily(
        &mut self,
        candidate: &Candidate<'_, '_>,
        counting: Counting<'_, '_>,
        most: usize,
    ) -> Result<Option<(usize, usize)>, Box<Fault>> {
        let negatives = self.count(counting, Sign::Negative, most)?;
        if negatives > most {
            return Ok(None);
        }
        let positives = self.count(counting, Sign::Positive, usize::MAX)?;
        Ok((!self.is_discarded(candidate, positives)).then_some((positives, negatives)))
    }

    #[inline]
    fn count_exactly(
        &mut self,
        candidate: &Candidate<'_, '_>,
        counting: Counting<'_, '_>,
    ) -> Result<Option<(usize, usize)>, Box<Fault>> {
        let positives = self.count(counting, Sign::Positive, usize::MAX)?;
        if self.is_discarded(candidate, positives) {
            return Ok(None);
        }
        Ok(Some((positives, self.count(counting, Sign::Negative, usize::MAX)?)))
    }

    fn inherits_any(&self, candidate: &Candidate<'_, '_>, sign: Sign) -> bool {
        let inherited = Cover { parents: candidate.inherits, part: None };
        candidate.next.is_none() && sign == Sign::Positive
            || self.covers.count(inherited, sign, 0, self.coverer) > 0
    }

    /// Whether a clause with these positives can be neither acceptable nor better than the best.
    #[inline]
    pub fn is_hopeless(&self, positives: usize, length: usize) -> bool {
        !self.has_support(positives)
            || !self.settings.explore && self.scorer.bound(positives, length) <= self.best.score
    }

    /// Whether a clause on the open list is to leave it, once there is a new best.
    #[inline]
    pub fn is_outdone(&self, positives: usize, length: usize) -> bool {
        !self.settings.explore
            && self.scorer.prunes_open_list()
            && self.scorer.bound(positives, length) <= self.best.score
    }

    #[inline]
    fn has_support(&self, positives: usize) -> bool {
        let share = |(head, _): (usize, usize)| positives as f64 / head as f64;
        let too_few = self.settings.minposfrac > 0.0
            && self.scorer.head.is_some_and(|head| share(head) < self.settings.minposfrac);
        positives >= self.settings.minpos && !too_few
    }

    #[inline]
    fn is_discarded(&self, candidate: &Candidate<'_, '_>, positives: usize) -> bool {
        let (best, length) = (self.best, candidate.length);
        if let Some(floor) = self.floor {
            return floor > f64::NEG_INFINITY
                && self.scorer.bound(positives, length) <= floor.min(best.score);
        }
        if self.is_hopeless(positives, length)
            && (positives > 0 || self.inherits_any(candidate, Sign::Positive))
        {
            return true;
        }
        match (self.settings.evalfn, self.settings.search) {
            (Evalfn::Compression, _) => positives < length,
            (Evalfn::Coverage, Search::BreadthFirst) => {
                (best.positives, best.negatives, best.length) == (positives, 0, length + 1)
                    && self.inherits_any(candidate, Sign::Negative)
            }
            _ => false,
        }
    }

    /// Whether `prune/1`, `language` or `newvars` rules a clause out.
    fn is_forbidden(&mut self, candidate: &Candidate<'_, '_>) -> Result<bool, Box<Fault>> {
        let literals = candidate.literals();
        let reason =
            if self.hooks.prunes && self.hooks.is_pruned(self.coverer.prover(), &literals)? {
                "pruned"
            } else if exceeds_language(&literals, self.settings.language) {
                "outside language bound"
            } else if candidate.body.local_vars_with(candidate.next) > self.settings.newvars {
                "outside newvars bound"
            } else {
                return Ok(false);
            };
        self.tell(Event::Note(reason, None));
        Ok(true)
    }

    #[inline]
    fn score(
        &mut self,
        candidate: &Candidate<'_, '_>,
        counts: [usize; 3],
    ) -> Result<Score, Box<Fault>> {
        if self.settings.evalfn != Evalfn::User {
            return Ok(self.scorer.score(counts[0], counts[1], counts[2]));
        }
        match self.hooks.known_score(counts) {
            Some(score) => Ok(score),
            None => self.hooks.score(self.coverer.prover(), &candidate.literals(), counts),
        }
    }

    fn is_acceptable(
        &mut self,
        candidate: &Candidate<'_, '_>,
        label: Label,
    ) -> Result<bool, Box<Fault>> {
        let Label { positives, negatives, score, .. } = label;
        // A clause that covers nothing has an accuracy of NaN, which fails here.
        let meets_settings = negatives <= self.settings.noise
            && self.has_support(positives)
            && score >= self.settings.minscore
            && positives as f64 / (positives + negatives) as f64 >= self.settings.minacc;
        Ok(meets_settings
            && candidate.is_complete
            && !self.hooks.breaks_constraint(self.coverer.prover(), &candidate.literals())?)
    }

    /// The cover of the candidate that has just been counted in full.
    #[inline]
    fn cover(&mut self, counting: Counting<'_, '_>) -> Cover {
        match counting {
            Counting::Known(cover) => cover,
            Counting::Testing(parents, test) => {
                match self.coverer.known(test.body, test.next, test.extension) {
                    None => self.covers.keep_tested().into(),
                    part => Cover { parents, part },
                }
            }
        }
    }

    fn improve(&mut self, candidate: &Candidate<'_, '_>, label: Label, cover: Cover) {
        self.note(candidate, label, true);
        if self.lists_winners {
            return;
        }
        let clause = Clause { literals: candidate.literals().into_iter().cloned().collect() };
        let built = self.covers.build(cover, self.coverer);
        let covered = self.covers.positives(built).to_vec();
        self.found = Some(Found { clause, label, covered, lemmas: Vec::new() });
        self.set_best(label);
    }

    #[cold]
    fn tell_counts(
        &mut self,
        candidate: &Candidate<'_, '_>,
        (positives, negatives): (usize, usize),
    ) -> Result<(), Box<Fault>> {
        if self.hooks.breaks_constraint(self.coverer.prover(), &candidate.literals())? {
            self.tell(Event::Note("constraint violated", None));
        }
        self.tell(Event::Counted(positives, negatives));
        Ok(())
    }

    #[cold]
    fn note(&mut self, candidate: &Candidate<'_, '_>, label: Label, is_best: bool) {
        let is_kept = self.settings.good || is_best && (self.settings.record || self.lists_winners);
        if is_kept || self.watcher.is_some() {
            let clause = Clause { literals: candidate.literals().into_iter().cloned().collect() };
            let hypothesis = Hypothesis { clause, label: Some(label) };
            let noted = Noted { hypothesis, node: self.nodes, is_best };
            self.tell(Event::Acceptable(&noted));
            self.noted.extend(is_kept.then_some(noted));
        }
    }

    fn set_best(&mut self, label: Label) {
        let may_stop = !self.settings.explore
            && !matches!(self.settings.evalfn, Evalfn::User | Evalfn::PosOnly);
        self.is_perfect = may_stop
            && label.negatives == 0
            && label.positives == bits::count(&self.problem.training[1]);
        self.best = label;
    }

    #[inline]
    pub fn tell(&mut self, event: Event<'_>) {
        if let Some(watcher) = &mut self.watcher {
            watcher(event);
        }
    }
}

/// Whether some predicate occurs more than `most` times.
pub fn exceeds_language(literals: &[&Literal], most: usize) -> bool {
    let predicates = || literals.iter().map(|literal| literal.template.predicate);
    let occurrences = |predicate| predicates().filter(|&other| other == predicate).count();
    literals.len() > most && predicates().any(|predicate| occurrences(predicate) > most)
}
