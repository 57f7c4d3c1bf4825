//! The facts and the background rules behind a goal that holds.

use std::ops::ControlFlow;

use foldhash::HashMap;
use serde::Serialize;

use crate::atom;
use crate::builtins::brief;
use crate::cover::{
    Arg, CallAssumption, CallLevel, Literal, ProofError, ProofResult, Prover, Template,
};
use crate::engine::{Definition, Machine, Stop};
use crate::task::ace::models;
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term};

/// The most rules that are opened up under one goal.
const MOST_RULES: usize = 30;
/// The most answers that are shown of an aggregate, or tried for a proof that goes in no circle.
const MOST_ANSWERS: usize = 8;

/// A goal that holds, and why.
#[derive(Clone, PartialEq, Debug, Serialize)]
pub struct ProofTree {
    /// The goal, as it was proved.
    pub goal: String,
    /// The goals in the body of its rule, or the answers of an aggregate. A fact has none.
    pub because: Vec<ProofTree>,
    /// Whether there are more of those than are given.
    pub abridged: bool,
}

/// How far the proof of a conjunction gets.
pub struct PartialProof {
    /// The goals of the longest start of it that can be proved, as they were.
    pub proved: Vec<Stored>,
    /// The next goal, with the values that those give it. No other values help.
    pub failed: Option<Stored>,
}

/// Tries a clause on an example. Nothing if the head does not match.
pub fn attempt(
    prover: &mut Prover,
    literals: &[&Literal],
    example: &Stored,
) -> ProofResult<Option<PartialProof>> {
    let mut prove = |length: usize| {
        let mut found = None;
        prover.each_proof(&literals[..length], [example], |machine, goals| {
            let proved = goals[1..].iter().map(|&goal| Stored::new(machine.term(goal))).collect();
            let failed = literals.get(length).map(|next| instance(machine, literals, goals, next));
            found = Some(PartialProof { proved, failed });
            true
        })?;
        Ok::<_, Box<ProofError>>(found)
    };
    if let Some(whole) = prove(literals.len())? {
        return Ok(Some(whole));
    }
    let mut longest = None;
    for length in 1..literals.len() {
        let Some(longer) = prove(length)? else { break };
        longest = Some(longer);
    }
    Ok(longest)
}

/// A literal, with the values that the goals of others give its variables.
fn instance(machine: &Machine, literals: &[&Literal], goals: &[Cell], next: &Literal) -> Stored {
    Stored::build(|heap| {
        let mut vars = HashMap::default();
        for (literal, &goal) in literals.iter().zip(goals) {
            let places = literal.template.match_places(machine.term(goal)).unwrap_or_default();
            for (&arg, value) in literal.args.iter().zip(places) {
                if let Arg::Var(var) = arg {
                    vars.entry(var).or_insert_with(|| heap.copy(value));
                }
            }
        }
        next.put(heap, &mut vars)
    })
}

/// A goal as the user would write it.
pub fn text(prover: &Prover, goal: Term<'_>) -> String {
    let mut heap = Heap::default();
    let goal = heap.copy(goal);
    let goal = models::unkeyed(&mut heap, goal);
    brief(prover.machine.program(), heap.term(goal))
}

/// The proofs of goals that are known to hold.
pub fn proofs(prover: &mut Prover, goals: &[Stored]) -> ProofResult<Vec<ProofTree>> {
    let mut proofs = Vec::new();
    for goal in goals {
        let mut opener = ProofTreeBuilder { prover, above: Vec::new(), left: MOST_RULES };
        match opener.node(goal.term())? {
            Some(proof) => proofs.push(proof),
            None => proofs.extend(opener.body(goal.term())?),
        }
    }
    Ok(proofs)
}

struct ProofTreeBuilder<'p> {
    prover: &'p mut Prover,
    /// The goals whose rules are open.
    above: Vec<Stored>,
    left: usize,
}

/// Whether a goal says nothing about the data, and so is left out of an explanation.
fn is_bookkeeping(goal: Term<'_>) -> bool {
    match goal.name_and_arity() {
        ("\\+" | "not", 1) => goal.args().all(|it| it.name_and_arity().0 == "var"),
        ("true" | "!", 0) | ("var" | "nonvar" | "number" | "integer" | "float", 1) => true,
        (name, _) => name.starts_with('$'),
    }
}

impl ProofTreeBuilder<'_> {
    /// `build` gives a term and a goal. These are the term's instances in the goal's first answers.
    ///
    /// An explanation calls goals in ways that no proof did, so an error there is no answer.
    fn answers(
        &mut self,
        build: impl FnOnce(&mut Heap) -> [Cell; 2],
        most: usize,
    ) -> ProofResult<Vec<Stored>> {
        let mut found = Vec::new();
        let ended = self.prover.scope(|prover| {
            let [shown, goal] = build(prover.machine.heap_mut());
            let goal = prover.machine.heap_mut().compound(Atom::CALL, &[goal]);
            let template = Template::flat(Functor::new(Atom::CALL, 1));
            let call = prover.call(template, goal, CallLevel::Alone, CallAssumption::Nothing);
            prover.solve(call, |machine| {
                found.push(Stored::new(machine.term(shown)));
                if found.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        match ended {
            Err(fault) if matches!(fault.stop, Stop::Interrupted | Stop::Halt(_)) => Err(fault),
            _ => Ok(found),
        }
    }

    fn instances(&mut self, goal: Term<'_>, most: usize) -> ProofResult<Vec<Stored>> {
        self.answers(|heap| [heap.copy(goal); 2], most)
    }

    /// The proofs of the goals in a body, along the branches that were taken.
    fn body(&mut self, body: Term<'_>) -> ProofResult<Vec<ProofTree>> {
        let (mut proofs, mut waiting) = (Vec::new(), vec![Stored::new(body)]);
        while let Some(goal) = waiting.pop() {
            let (goal, args) = (goal.term(), goal.term().args().collect::<Vec<_>>());
            match goal.name_and_arity() {
                ("," | "->", 2) | ("once" | "call", 1) => {
                    waiting.extend(args.into_iter().rev().map(Stored::new))
                }
                (";", 2) => {
                    let taken = self.instances(args[0], 1)?.pop();
                    waiting.push(taken.unwrap_or_else(|| Stored::new(args[1])));
                }
                _ if is_bookkeeping(goal) => {}
                _ => proofs.extend(self.node(goal)?),
            }
        }
        Ok(proofs)
    }

    /// Nothing if the goal only joins others.
    fn node(&mut self, goal: Term<'_>) -> ProofResult<Option<ProofTree>> {
        let mut proof =
            ProofTree { goal: text(self.prover, goal), because: Vec::new(), abridged: false };
        let has_rules =
            |it| matches!(self.prover.machine.program().definition(it), Definition::Clauses(_));
        let twice = goal.matching(Atom::NEGATION).and_then(|[it]| it.matching(Atom::NEGATION));
        let bodies = match (goal.name_and_arity(), twice) {
            (("," | ";" | "->", 2) | ("once" | "call", 1) | ("!", 0), _) => return Ok(None),
            _ if self.left == 0 => {
                proof.abridged = goal.functor().is_some_and(has_rules);
                Vec::new()
            }
            (_, Some([inner])) => self.instances(inner, 1)?,
            (("aggregate", 4), _) => {
                let query = goal.args().nth(1).unwrap_or(goal);
                let mut answers = self.instances(query, MOST_ANSWERS + 1)?;
                proof.abridged = answers.drain(MOST_ANSWERS.min(answers.len())..).len() > 0;
                answers
            }
            _ if goal.functor().is_some_and(has_rules) => self.rule(goal)?.into_iter().collect(),
            _ => Vec::new(),
        };
        self.left -= usize::from(!bodies.is_empty());
        self.above.push(Stored::new(goal));
        for body in bodies {
            proof.because.extend(self.body(body.term())?);
        }
        self.above.pop();
        // In the models format, a goal leads to itself with its model named.
        Ok(Some(match &proof.because[..] {
            [same] if same.goal == proof.goal => same.clone(),
            _ => proof,
        }))
    }

    /// The body of the clause that proves a goal, as it is proved.
    fn rule(&mut self, goal: Term<'_>) -> ProofResult<Option<Stored>> {
        let build = |heap: &mut Heap| {
            let (head, body) = (heap.copy(goal), heap.var());
            let goals =
                [heap.compound(atom!("clause"), &[head, body]), heap.compound(Atom::CALL, &[body])];
            [body, heap.conjunction(&goals)]
        };
        let (own, above) = (Stored::new(goal), self.above.clone());
        let is_circular = |it: Term<'_>| {
            it.name_and_arity().0 == "$with_depth"
                || Stored::new(it) == own
                || above.contains(&Stored::new(it))
        };
        let is_sound = |body: &Stored| !body.term().conjuncts().into_iter().any(is_circular);
        match self.answers(build, 1)?.pop() {
            Some(first) if !is_sound(&first) => {
                Ok(self.answers(build, MOST_ANSWERS)?.into_iter().find(is_sound))
            }
            first => Ok(first),
        }
    }
}
