//! Abductive learning, after Moyle's Alecto (2002).
//!
//! A seed is explained by assuming atoms of the abducible predicates. Those are generalised in
//! turn, and their clauses are scored by the examples that then follow from the background.

use indexmap::IndexSet;

use super::RunningJob;
use crate::atom;
use crate::cover::{Clause, ProofError, ProofResult};
use crate::engine::{Definition, clause_parts};
use crate::learn::hooks::continue_if;
use crate::learn::rules::operators::KnownCovers;
use crate::learn::rules::worker::JobResult;
use crate::learn::{ClauseLabel, PooledClause, PooledLiteral, Seed};
use crate::task::settings::ProofStrategy;
use crate::task::{Settings, refusal};
use crate::term::{Cell, Functor, Heap, Stored};

/// Each explanation takes searches of its own, so more than this would never be got through.
const MOST_EXPLANATIONS: usize = 100_000;

impl RunningJob<'_, '_, '_> {
    /// The best clauses that come of any explanation of the seed.
    pub(super) fn abduce(&mut self, seed: Seed<'_>) -> ProofResult<JobResult> {
        let given = self.worker.problem.settings;
        let settings = given.with(|it| it.proof_strategy = ProofStrategy::Sld);
        let (mut outcome, mut atoms) = (JobResult::default(), IndexSet::new());
        for explanation in self.explanations(seed)? {
            let before = self.worker.coverer.prover().machine.program().clone();
            let result = self.generalise_all(&explanation, &mut atoms, &settings);
            let program = self.worker.coverer.prover().machine.program_mut();
            program.adopt(&before, Functor::new(atom!("$learnt"), 2));
            outcome.merge(result?);
        }
        Ok(outcome)
    }

    /// Each explanation, as a list of atoms.
    fn explanations(&mut self, seed: Seed<'_>) -> ProofResult<IndexSet<Stored>> {
        let (problem, prover) = (self.worker.problem, self.worker.coverer.prover());
        let (abducible, program) = (&problem.bias.traits.abducible, prover.machine.program());
        let leads_on = |clause: &Stored| {
            let reach = program.reach(clause_parts(clause.term()).1);
            reach.predicates.iter().any(|called| abducible.contains(called))
        };
        let opened: Vec<Functor> = (program.predicates())
            .filter(|&known| !known.name.as_str().starts_with('$'))
            .filter(|&known| !matches!(program.definition(known), Definition::Table(_)))
            .filter(|&known| program.clauses(known).iter().any(leads_on))
            .collect();
        let list = |heap: &mut Heap, predicates: &mut dyn Iterator<Item = &Functor>| {
            let items: Vec<Cell> = predicates.map(|&predicate| heap.indicator(predicate)).collect();
            heap.list(&items)
        };
        let mut explanations = IndexSet::new();
        prover.scope(|prover| {
            let heap = prover.machine.heap_mut();
            let args = [
                heap.put(seed.atom),
                list(heap, &mut abducible.iter()),
                list(heap, &mut opened.iter()),
                heap.int(problem.settings.rules.max_abducibles.min(Clause::MOST_LITERALS) as i64),
                heap.var(),
            ];
            let goal = heap.compound(atom!("$explanation"), &args);
            prover.ask_each(goal, 20, |machine| {
                explanations.insert(Stored::new(machine.term(args[4])));
                continue_if(explanations.len() <= MOST_EXPLANATIONS)
            })
        })?;
        if explanations.len() > MOST_EXPLANATIONS {
            let reason =
                format!("it has over {MOST_EXPLANATIONS} explanations (lower max_abducibles)");
            return Err(Box::new(ProofError { goal: seed.atom.clone(), stop: refusal(reason) }));
        }
        Ok(explanations)
    }

    /// Generalises each atom that the earlier ones' clauses leave, and scores the clauses together.
    fn generalise_all(
        &mut self,
        explanation: &Stored,
        numbered: &mut IndexSet<Stored>,
        settings: &Settings,
    ) -> ProofResult<JobResult> {
        let (problem, mut total, mut clauses) =
            (self.worker.problem, JobResult::default(), Vec::<Clause>::new());
        'atoms: for atom in
            explanation.term().as_list().unwrap_or_default().into_iter().map(Stored::new)
        {
            let prover = self.worker.coverer.prover();
            for clause in &clauses {
                if prover.covers(&clause.literals.iter().collect::<Vec<_>>(), &atom)? {
                    continue 'atoms;
                }
            }
            clauses.last().map_or(Ok(()), |clause| prover.assume_clause(clause))?;
            let number = problem.examples + numbered.insert_full(atom.clone()).0;
            let seed = Seed { atom: &atom, number };
            let outcome = self.generalise(seed, settings)?;
            clauses.push(outcome.best(problem, seed).clause);
            total.merge(JobResult { found: None, ..outcome });
        }
        let last = clauses.pop().expect("an explanation has an atom");
        let (clauselength, watcher) = (last.literals.len(), self.watcher.take());
        let settings = settings.with(|it| (it.clauselength, it.good) = (clauselength, false));
        let judged = self.with_tester(&settings, self.job.to_beat, |tester, _| {
            let literals = last
                .literals
                .iter()
                .map(|literal| tester.pool.add(PooledLiteral::bare(literal.clone())));
            tester.evaluate(&literals.collect::<PooledClause>(), KnownCovers::default()).map(drop)
        });
        self.watcher = watcher;
        total.found = judged?.found;
        if let Some(found) = &mut total.found {
            let more: usize = clauses.iter().map(|clause| clause.literals.len()).sum();
            found.label = ClauseLabel { length: found.label.length + more, ..found.label };
            found.lemmas = clauses;
        }
        Ok(total)
    }
}
