//! `splitvars`: a variable repeated within a literal becomes several, which equalities join.

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::BottomLiteral;
use crate::cover::{Arg, Literal, ProofError, ProofResult};
use crate::learn::{InOutVars, Seed};
use crate::task::refusal;

/// Each choice of copies is a literal, so a few repeats can make any number.
const MOST_LITERALS: usize = 1_000_000;

struct VariableSplitter {
    split: Vec<BottomLiteral>,
    vars: u32,
    /// For each variable, its copies, newest first, each with the layer that made it.
    copies: HashMap<u32, Vec<(u32, usize)>>,
}

pub fn split(
    entries: Vec<BottomLiteral>,
    vars: &mut usize,
    seed: Seed<'_>,
) -> ProofResult<Vec<BottomLiteral>> {
    let mut layers: Vec<Option<usize>> = vec![None; *vars];
    let mut splitter =
        VariableSplitter { split: Vec::new(), vars: *vars as u32, copies: HashMap::default() };
    for (at, entry) in entries.into_iter().enumerate() {
        let inputs: &[u32] = if at == 0 { &[] } else { &entry.roles.inputs };
        let deepest = inputs.iter().filter_map(|&var| layers[var as usize]).max();
        let layer = if at == 0 { 0 } else { deepest.unwrap_or(0) + 1 };
        entry.roles.outputs.iter().for_each(|&var| _ = layers[var as usize].get_or_insert(layer));
        let choices: Vec<Vec<u32>> =
            inputs.iter().map(|&var| splitter.choices(var, layer)).collect();
        let mut shared = None;
        for chosen in choices.into_iter().multi_cartesian_product() {
            splitter.add(&entry, at == 0, layer, &chosen, &mut shared);
            if splitter.split.len() > MOST_LITERALS {
                let stop = refusal("the bottom clause is too large (turn off splitvars)");
                return Err(Box::new(ProofError { goal: seed.atom.clone(), stop }));
            }
        }
    }
    *vars = splitter.vars as usize;
    Ok(splitter.split)
}

impl VariableSplitter {
    fn choices(&self, var: u32, layer: usize) -> Vec<u32> {
        let copies = self.copies.get(&var).into_iter().flatten();
        copies.filter(|(_, made)| *made < layer).map(|&(copy, _)| copy).chain([var]).collect()
    }

    /// Adds a literal with these inputs. All its versions have the same `outputs`.
    fn add(
        &mut self,
        entry: &BottomLiteral,
        is_head: bool,
        layer: usize,
        inputs: &[u32],
        outputs: &mut Option<SmallVec<[u32; 4]>>,
    ) {
        let (old, is_first) = (&entry.roles, outputs.is_none());
        let taken: &[u32] = if is_head { &[] } else { &old.inputs };
        let outputs = outputs.get_or_insert_with(|| {
            let mut fresh = |var| {
                self.copies.entry(var).or_default().insert(0, (self.vars, layer));
                self.vars += 1;
                self.vars - 1
            };
            let count =
                |var| taken.iter().chain(&old.outputs).filter(|&&other| other == var).count();
            old.outputs.iter().map(|&var| if count(var) > 1 { fresh(var) } else { var }).collect()
        });
        let mut new = entry.clone();
        let mut renamings: Vec<(u32, u32)> = (taken.iter().zip(inputs))
            .chain(old.outputs.iter().zip(outputs.iter()))
            .map(|(&from, &to)| (from, to))
            .collect();
        for arg in &mut new.literal.args {
            if let Some(at) = renamings.iter().position(|&(from, _)| Some(from) == arg.var()) {
                *arg = Arg::Var(renamings.remove(at).1);
            }
        }
        new.roles.outputs = outputs.clone();
        if !is_head {
            new.roles.inputs = inputs.into();
        }
        self.split.push(new);
        for &var in old.outputs.iter().unique().filter(|_| is_first) {
            let made = old.outputs.iter().zip(outputs.iter()).rev();
            let made = made.filter(|&(&from, &to)| from == var && to != var).map(|(_, &to)| to);
            let all: Vec<u32> = made.chain([var]).collect();
            for [&left, &right] in all.iter().array_combinations() {
                self.equate(left, right, is_head && right == var);
            }
        }
    }

    fn equate(&mut self, left: u32, right: u32, binds_right: bool) {
        let literal = Literal::builtin("=", [Arg::Var(left), Arg::Var(right)]);
        let roles = match binds_right {
            true => InOutVars { inputs: smallvec![left], outputs: smallvec![right] },
            false => InOutVars { inputs: smallvec![left, right], outputs: SmallVec::new() },
        };
        self.split.push(BottomLiteral { literal, roles, rank: None, distance: 0 });
    }
}
