//! Why a positive got no rule: the best clause that a setting kept out.
//!
//! The seed's search is run again with settings loosened. A change is reported only with a clause
//! that the same search has found under exactly that change.

use std::time::{Duration, Instant};

use super::loops::{SearchGoal, SearchJob};
use super::replay::{PastSearch, SearchReplayer};
use super::worker::SearchWorker;
use crate::cover::BitSet;
use crate::learn::{
    Learnt, RejectedClause, RuleProblem, SearchLimit, SettingChange, UncoveredPositive,
};
use crate::model::ProofContext;
use crate::task::settings::{Evalfn, Search, WhyNot};
use crate::task::{Settings, Task};

/// The failed searches that a run keeps, of which later rules may explain many.
pub const MOST_FAILED: usize = 256;
/// A search under the changes that one clause needs can find another, which needs less.
const MOST_ROUNDS: usize = 3;
/// A search of the default size is never cut short for the sake of the budget.
const FEWEST_NODES: usize = 5000;

/// The work that explaining may still take.
struct WhyNotBudget {
    nodes: usize,
    /// The most nodes that are left once there is a clause to show.
    nodes_for_better: usize,
    ends: Instant,
    /// The most examples that are looked into.
    seeds: usize,
    /// Whether a search has been left out, or has ended before it tried every clause.
    is_short: bool,
}

struct WhyNotSearch<'r, 'a, 'p> {
    replayer: &'r mut SearchReplayer<'a, 'p>,
    budget: WhyNotBudget,
    /// Whether it was this learner whose searches failed, so that `nodes` means the same.
    is_own: bool,
}

/// Looks into failed searches, at a cost in proportion to a run of these nodes and this time.
pub fn why_not(
    replayer: &mut SearchReplayer<'_, '_>,
    failed: &[PastSearch],
    nodes: usize,
    time: Duration,
    is_own: bool,
) -> Vec<UncoveredPositive> {
    let effort = replayer.problem.settings.rules.why_not;
    let ([nodes, nodes_for_better], time, seeds) = match effort {
        Some(WhyNot::Full) => ([10_000_000; 2], Duration::from_secs(30), 10),
        // More searches would repeat the background's side effects.
        Some(WhyNot::Brief) if !replayer.problem.impure => {
            replayer.most_steps = 100_000;
            (
                [(nodes / 20).max(20_000), (nodes / 100).max(3_000)],
                (time / 10).max(Duration::from_secs(1)),
                3,
            )
        }
        _ => return Vec::new(),
    };
    let budget = WhyNotBudget {
        nodes,
        nodes_for_better,
        ends: Instant::now() + time,
        seeds,
        is_short: false,
    };
    let (mut search, mut found) =
        (WhyNotSearch { replayer, budget, is_own }, Vec::<UncoveredPositive>::new());
    for past in failed {
        let mut shown = found.iter().filter_map(|it| it.rejected.first());
        if shown.any(|it| it.covered.contains(past.job.seed)) {
            continue;
        }
        let unexplained = search.explain(past);
        let is_enough = effort != Some(WhyNot::Full) && !unexplained.rejected.is_empty();
        found.push(unexplained);
        search.budget.seeds -= 1;
        if is_enough || search.budget.seeds == 0 || search.is_spent() {
            break;
        }
    }
    found
}

/// Looks into the positives that the rules of another learner leave uncovered.
pub fn why_not_covered(
    task: &Task,
    learnt: &Learnt,
    time: Duration,
    proving: &mut ProofContext,
) -> Vec<UncoveredPositive> {
    let mut left = BitSet::range(0..task.examples.positives.len());
    left.subtract(&learnt.search.covered);
    let is_wanted = task.settings.rules.why_not.is_some_and(|it| it != WhyNot::Off)
        && !learnt.interrupted
        && !left.is_clear();
    let Some(problem) = is_wanted.then(|| RuleProblem::new(task, proving).ok()).flatten() else {
        return Vec::new();
    };
    let rules = &learnt.rules().expect("it is a theory").theory.rules;
    let past = |seed| PastSearch {
        job: SearchJob::new(seed, left.clone()),
        rules: rules.len(),
        nodes: 0,
        label: None,
    };
    let failed: Vec<PastSearch> = left.members().take(MOST_FAILED).map(past).collect();
    let found = proving.search(&task.background, |prover| {
        let mut worker = SearchWorker::new(&problem, task, prover)?;
        worker.assume(rules)?;
        Ok(why_not(&mut SearchReplayer::new(task, rules, worker, None), &failed, 0, time, false))
    });
    found.unwrap_or_default()
}

impl WhyNotSearch<'_, '_, '_> {
    fn is_spent(&self) -> bool {
        self.budget.nodes == 0
            || Instant::now() >= self.budget.ends
            || self.replayer.task.background.interrupt().is_raised()
    }

    fn explain(&mut self, past: &PastSearch) -> UncoveredPositive {
        let given = self.replayer.problem.settings;
        let searches = given.rules.resample.saturating_mul(1 + past.job.other_seeds.len());
        let ran_out = past.nodes >= given.rules.nodes.saturating_mul(searches);
        self.budget.is_short = !is_exhaustive(self.replayer.problem);
        let mut rejected = Vec::from_iter((!self.is_own).then(|| self.admit(past, &[])).flatten());
        if rejected.is_empty() {
            rejected =
                self.alone_or_together(past, &SearchLimit::ON_COVER, &[&SearchLimit::ON_COVER]);
            if !rejected.is_empty() {
                self.budget.nodes = self.budget.nodes.min(self.budget.nodes_for_better);
            }
            let nodes = self.is_own.then_some(SearchLimit::Nodes);
            let wider: Vec<SearchLimit> = SearchLimit::ON_FORM.into_iter().chain(nodes).collect();
            let deeper = [&wider[..], &[SearchLimit::Depth]].concat();
            // Shortest first, a search that has run out gains nothing from more clauses to try.
            let is_useless = |&limit: &SearchLimit| match limit {
                SearchLimit::Nodes => !ran_out,
                SearchLimit::Length | SearchLimit::Depth => {
                    ran_out && given.rules.search == Search::BreadthFirst
                }
                _ => false,
            };
            let alone: Vec<SearchLimit> =
                deeper.iter().copied().filter(|it| !is_useless(it)).collect();
            rejected.extend(self.alone_or_together(past, &alone, &[&wider, &deeper]));
        }
        if rejected.is_empty() && self.replayer.is_recursive() {
            rejected.extend(self.admit(past, &[SearchLimit::ProofDepth]));
        }
        let merit = |it: &RejectedClause| (it.label.score, std::cmp::Reverse(it.label.negatives));
        rejected.sort_by(|a, b| merit(b).partial_cmp(&merit(a)).expect("scores are numbers"));
        let example = self.replayer.problem.positives[past.job.seed].clone();
        UncoveredPositive { example, rejected, ran_out, is_settled: !self.budget.is_short }
    }

    /// What each limit keeps out alone. If that is nothing, what the first of some groups does.
    fn alone_or_together(
        &mut self,
        past: &PastSearch,
        limits: &[SearchLimit],
        groups: &[&[SearchLimit]],
    ) -> Vec<RejectedClause> {
        let given = self.replayer.problem.settings;
        let binds = |limit: &&SearchLimit| limit.loosened(given, usize::MAX).is_some();
        let mut rejected: Vec<RejectedClause> =
            limits.iter().filter(binds).filter_map(|&it| self.admit(past, &[it])).collect();
        if rejected.is_empty() {
            let mut groups = groups.iter().filter(|it| it.iter().filter(binds).count() > 1);
            rejected.extend(groups.find_map(|group| self.admit(past, group)));
        }
        rejected
    }

    /// The best clause once some limits are loosened, with the least changes that admit it.
    fn admit(&mut self, past: &PastSearch, limits: &[SearchLimit]) -> Option<RejectedClause> {
        let (problem, given) = (self.replayer.problem, self.replayer.problem.settings);
        let most_nodes = self.budget.nodes / if self.budget.seeds > 3 { 10 } else { 1 };
        let loosened: Vec<SettingChange> =
            limits.iter().filter_map(|limit| limit.loosened(given, most_nodes)).collect();
        if self.is_spent() || loosened.is_empty() && !limits.is_empty() {
            self.budget.is_short = true;
            return None;
        }
        let settings = changed(given, &loosened);
        // With errors allowed, the top score may go to a clause that is hardly better than none.
        let left = past.job.in_play.count() as f64;
        let prior = left / (left + (problem.examples - problem.positives.len()) as f64);
        let floors = match settings.rules.noise > given.rules.noise
            || settings.rules.minacc < given.rules.minacc
        {
            true => &[prior.midpoint(1.0), prior.next_up()][..],
            false => &[0.0],
        };
        let nodes = settings.rules.nodes.min(self.budget.nodes.max(FEWEST_NODES));
        let (best, mut changes) = floors.iter().find_map(|&floor| {
            let minacc = settings.rules.minacc.max(floor);
            self.search(
                past,
                SearchGoal::Best,
                settings.with(|it| (it.minacc, it.nodes) = (minacc, nodes)),
                limits,
            )
        })?;
        // Finding as good a clause confirms the changes. A full search goes on, for a better one.
        let is_full = given.rules.why_not == Some(WhyNot::Full);
        let aim = if is_full { SearchGoal::Best } else { SearchGoal::Score(best.label.score) };
        let mut admitted = None;
        for _ in 0..MOST_ROUNDS {
            let Some((rejected, needed)) = self.search(past, aim, changed(given, &changes), limits)
            else {
                break;
            };
            let is_least = needed == changes;
            admitted = Some(RejectedClause {
                changes: std::mem::replace(&mut changes, needed),
                ..rejected
            });
            if is_least {
                break;
            }
        }
        admitted
    }

    /// The clause that a search finds, and the changes to the task's settings that it needs.
    ///
    /// A goal that only this search reaches may raise an error, which is no fault of the run.
    fn search(
        &mut self,
        past: &PastSearch,
        aim: SearchGoal,
        settings: Settings,
        limits: &[SearchLimit],
    ) -> Option<(RejectedClause, Vec<SettingChange>)> {
        let left = self.budget.ends.saturating_duration_since(Instant::now()).as_secs_f64();
        let settings = Settings {
            record: true,
            ..settings.with(|it| it.searchtime = it.searchtime.min(left))
        };
        // Another seed's clause would say nothing about this seed.
        let job = SearchJob { aim, other_seeds: Vec::new(), ..past.job.clone() };
        let outcome = self.replayer.search(&job, past.rules, &settings).ok();
        let nodes = outcome.as_ref().map_or(0, |it| it.nodes);
        self.budget.nodes = self.budget.nodes.saturating_sub(nodes);
        let is_late = Instant::now() >= self.budget.ends;
        self.budget.is_short |= outcome.is_none() || is_late || nodes >= settings.rules.nodes;
        let outcome = outcome?;
        let (found, node) = (outcome.found?, outcome.noted.iter().rfind(|it| it.is_best)?.node);
        let (clause, label, given) = (found.clause, found.label, self.replayer.problem.settings);
        let needed = limits.iter().filter_map(|it| it.needed(given, &clause, label, node));
        let needed = needed.collect();
        Some((
            RejectedClause { clause, label, changes: Vec::new(), covered: found.covered },
            needed,
        ))
    }
}

/// Whether only the limits that can be loosened keep a search from trying every clause.
fn is_exhaustive(RuleProblem { settings, hooks, .. }: &RuleProblem<'_>) -> bool {
    use Search::*;
    matches!(settings.rules.search, BreadthFirst | DepthFirst | Heuristic | IterativeDeepening)
        && settings.rules.openlist == usize::MAX
        && settings.depth.is_none()
        && settings.rules.searchtime.is_infinite()
        && settings.prooftime.is_infinite()
        && !(settings.rules.subsample || hooks.prunes || hooks.has_constraints())
        && !matches!(settings.rules.evalfn, Evalfn::User | Evalfn::Spread)
}

fn changed(given: &Settings, changes: &[SettingChange]) -> Settings {
    let mut settings = given.clone();
    changes.iter().for_each(|change| change.apply(&mut settings));
    settings
}
