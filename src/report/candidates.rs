//! The text of a search's candidates, of which a trace has millions.
//!
//! A candidate mostly differs from the last in its last literal alone, and that literal has mostly
//! been written before. So the rest of the text is kept, and each literal's is remembered.

use foldhash::HashMap;

use crate::cover::{Arg, Literal};
use crate::model::ClauseLayout;

/// The literals whose texts are remembered at a time.
const MOST_GOALS: usize = 1 << 16;

#[derive(Default)]
pub struct CandidateTexts {
    /// The last clause.
    text: String,
    /// Its variables, by first appearance.
    vars: Vec<u32>,
    /// Its literals but the last, each with the lengths of `text` and `vars` after it.
    prefix: Vec<(Literal, [usize; 2])>,
    /// By literals whose variables have the numbers of their names.
    goals: HashMap<Literal, String>,
}

impl CandidateTexts {
    /// What [`ClauseLayout::clause`] gives. The layout must be the same in every call.
    pub fn text(&mut self, layout: &ClauseLayout, literals: &[&Literal]) -> &str {
        let CandidateTexts { text, vars, prefix, goals } = self;
        let shared = prefix.iter().zip(literals).take_while(|((old, _), new)| old == **new).count();
        prefix.truncate(shared);
        let [written, named] = prefix.last().map_or([0; 2], |&(_, lengths)| lengths);
        text.truncate(written);
        vars.truncate(named);
        if goals.len() > MOST_GOALS {
            goals.clear();
        }
        for (at, &literal) in literals.iter().enumerate().skip(shared) {
            let renamed = literal.map_vars(|var| {
                let known = vars.iter().position(|&known| known == var).unwrap_or(vars.len());
                if known == vars.len() {
                    vars.push(var);
                }
                Arg::Var(known as u32)
            });
            text.push_str(layout.joint(at));
            text.push_str(goals.entry(renamed).or_insert_with_key(|literal| layout.goal(literal)));
            if at + 1 < literals.len() {
                prefix.push((literal.clone(), [text.len(), vars.len()]));
            }
        }
        text.push_str(ClauseLayout::stop(text));
        text.push('\n');
        text
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::cover::Clause;
    use crate::syntax::{self, Ops};

    #[test]
    fn each_text_is_that_of_the_layout() {
        let goals = "t(A), p(A,B), p(B,A), p(C,C), B = 'a b', C is D + -1, \\+ q([B|E]), E = (+), \
                     w(F,G,H,I,J,K,L,M,N,O,P,Q,R,S,T,U,V,W,X,Y,Z,A1,B1,C1), go, D = *&";
        let layout = ClauseLayout { ops: Ops::default(), width: 2 };
        let pool = syntax::parse(&format!("h(A) :- {goals}"), &layout.ops).unwrap();
        let pool = Clause::of(pool.term()).unwrap().literals;
        let (mut random, mut candidates) =
            (ChaCha8Rng::seed_from_u64(1), CandidateTexts::default());
        let mut clause: Vec<&Literal> = Vec::new();
        for _ in 0..2000 {
            clause.truncate(random.random_range(0..=clause.len() + 2));
            let more = random.random_range(usize::from(clause.is_empty())..3);
            clause.extend((0..more).map(|_| pool.choose(&mut random).unwrap()));
            assert_eq!(candidates.text(&layout, &clause), layout.clause(clause.iter().copied()));
        }
    }
}
