//! How many proofs a body has.
//!
//! Literals that no unbound variable connects are counted apart, and their counts multiplied. That
//! holds again once each literal has bound its variables, so a body is counted as a tree.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::cover::{
    AnswersNeeded, Arg, Clause, Coverer, Literal, ProofResult, Prover, Relation, connected,
};
use crate::term::{Stored, Value};

pub struct ProofCounter {
    pub coverer: Coverer,
    /// The head, which has no arguments.
    head: Stored,
    /// For each connected body, its count and the number above which counting stopped.
    known: HashMap<Clause, (usize, usize)>,
}

/// A literal, and the groups that those after it fall into.
struct JoinTree {
    relation: Arc<Relation>,
    inputs: SmallVec<[Arg; 4]>,
    outputs: SmallVec<[u32; 4]>,
    branches: Vec<JoinTree>,
}

impl ProofCounter {
    pub fn new(prover: Prover, head: Stored, memory: usize) -> ProofCounter {
        ProofCounter {
            coverer: Coverer::new(prover, [].into(), memory),
            head,
            known: HashMap::default(),
        }
    }

    /// The proofs of a clause's body, or any number above `most` if they are above.
    pub fn proofs(&mut self, clause: &[&Literal], most: usize) -> ProofResult<usize> {
        let policy = self.coverer.prover().policy();
        if policy.impure || policy.depth.is_some() {
            return self.plainly(clause, most);
        }
        let mut product = 1_usize;
        for group in connected(&clause[1..], Literal::vars, &[]) {
            let literals = [clause[0]].into_iter().chain(group).cloned().collect();
            let part = Clause { literals }.renumbered();
            let count =
                match self.known.get(&part).filter(|&&(count, cap)| count <= cap || count > most) {
                    Some(&(count, _)) => count,
                    None => {
                        let count = self.count(&part.literals.iter().collect::<Vec<_>>(), most)?;
                        self.known.insert(part, (count, most));
                        count
                    }
                };
            product = product.saturating_mul(count);
            if product == 0 {
                break;
            }
        }
        Ok(product)
    }

    fn count(&mut self, clause: &[&Literal], most: usize) -> ProofResult<usize> {
        self.coverer.make_room();
        let mut values = vec![Value::NIL; clause.iter().map(|literal| literal.args.len()).sum()];
        let plan = JoinTree::new(&mut self.coverer, &clause[1..], &[]);
        match plan.and_then(|plan| plan.count(&mut values, self.coverer.prover(), most)) {
            Some(count) => Ok(count),
            None => self.plainly(clause, most),
        }
    }

    fn plainly(&mut self, clause: &[&Literal], most: usize) -> ProofResult<usize> {
        let mut count = 0;
        self.coverer.prover().each_proof(clause, [&self.head], |_, _| {
            count += 1;
            count > most
        })?;
        Ok(count)
    }
}

impl JoinTree {
    /// `None` if only plain proof will do.
    fn new(coverer: &mut Coverer, literals: &[&Literal], bound: &[u32]) -> Option<JoinTree> {
        let is_input = |arg: &Arg| arg.var().is_none_or(|var| bound.contains(&var));
        let (first, mut outputs) = (literals[0], SmallVec::<[u32; 4]>::new());
        for var in first.vars().filter(|var| !bound.contains(var)) {
            outputs.push((!outputs.contains(&var)).then_some(var)?);
        }
        let given: SmallVec<[bool; 8]> = first.args.iter().map(is_input).collect();
        let (relation, bound) = (
            coverer.relation(first.template, &given, AnswersNeeded::All)?,
            [bound, &outputs].concat(),
        );
        let branches = connected(&literals[1..], Literal::vars, &bound)
            .into_iter()
            .map(|group| JoinTree::new(coverer, &group, &bound));
        let inputs = first.args.iter().copied().filter(is_input).collect();
        Some(JoinTree { relation, inputs, outputs, branches: branches.collect::<Option<_>>()? })
    }

    fn count(&self, values: &mut [Value], prover: &mut Prover, most: usize) -> Option<usize> {
        let value = |arg: &Arg| match *arg {
            Arg::Var(var) => values[var as usize],
            Arg::Const(value) => value,
        };
        let key: SmallVec<[Value; 4]> = self.inputs.iter().map(value).collect();
        let (answers, mut sum) = (self.relation.call(&key, prover).ok()?, 0_usize);
        if self.branches.is_empty() {
            return Some(answers.count());
        }
        prover.check_interrupt().ok()?;
        for answer in 0..answers.count() {
            for (output, &var) in self.outputs.iter().enumerate() {
                values[var as usize] = answers.output(answer, output);
            }
            let mut product = 1_usize;
            for branch in &self.branches {
                if product > 0 {
                    product = product.saturating_mul(branch.count(values, prover, most)?);
                }
            }
            sum = sum.saturating_add(product);
            if sum > most {
                break;
            }
        }
        Some(sum)
    }
}
