//! What each test and each linear term of an ensemble adds to one example's score.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{ExplainedTest, Explainer, Explanation, MOST_REASONS, steps};
use crate::cover::ProofResult;
use crate::cover::node::NodeJoiner;
use crate::measure::Measure;
use crate::model::tree::name;
use crate::model::{Ensemble, LinkFunction, NodeQuery, query_text};

/// What moves the score by less than this share of the largest reason is no reason.
const NEGLIGIBLE: f64 = 0.002;

/// Something that adds to the scores.
#[derive(PartialEq, Eq, Hash)]
enum Cause {
    /// A test, and whether it holds.
    Test(NodeQuery, bool),
    /// The first of the linear terms that read one number.
    Term(usize),
}

fn add(sums: &mut [f64], more: impl IntoIterator<Item = f64>) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Explainer<'_> {
    /// A test contributes the change in a tree's mean score along the branch taken (Saabas's method),
    /// summed over the trees that make it. So a rule that most examples pass counts where it fails.
    /// A linear term is 0 at the usual value of its number.
    pub(super) fn by_ensemble(
        &self,
        ensemble: &Ensemble,
        reader: &mut NodeJoiner,
    ) -> ProofResult<Explanation> {
        let (mut start, mut added) = (ensemble.base.clone(), IndexMap::<Cause, Vec<f64>>::new());
        let zeros = vec![0.0; start.len()];
        for (member, leaf) in ensemble.members.iter().zip(self.leaves(&ensemble.members, reader)?) {
            let (queries, values) =
                (member.queries(), |at: usize| &member.nodes[at].summary.values);
            add(&mut start, values(0).iter().copied());
            for [at, next] in steps(member, leaf) {
                let sums = added.entry(Cause::Test(queries[at].clone(), next == at + 1));
                add(
                    sums.or_insert_with(|| zeros.clone()),
                    values(next).iter().zip(values(at)).map(|(a, b)| a - b),
                );
            }
        }
        let parsed = ensemble
            .terms
            .iter()
            .map(|term| term.parsed(&self.words?.schema).filter(|it| it.tests.is_empty())?.value);
        let parsed = parsed.collect_vec();
        let ramps =
            parsed.iter().flatten().map(|(measure, ramp)| (measure, *ramp)).into_group_map();
        let lines = parsed.iter().map(|it| {
            let (measure, ramp) = it.as_ref()?;
            Some((self.findings.as_ref()?.line(measure, &ramps[measure])?, measure, ramp))
        });
        let (lines, mut firsts) = (lines.collect_vec(), IndexMap::<&Measure, usize>::new());
        for (at, (term, line)) in ensemble.terms.iter().zip(&lines).enumerate() {
            let (first, value) = match line {
                Some((found, measure, ramp)) => {
                    (*firsts.entry(measure).or_insert(at), found.value.map(|it| ramp.at(it)))
                }
                None => (at, term.prove(reader, 1)?.values.pop().filter(|it| !it.is_nan())),
            };
            let sums = added.entry(Cause::Term(first)).or_insert_with(|| zeros.clone());
            add(sums, term.weights.iter().map(|weight| weight * value.unwrap_or(0.0)));
        }

        let (class, unit) = self.focus(ensemble);
        let shown = |scores: &[f64]| match (class, ensemble.link) {
            (None, _) => ensemble.shown(scores),
            (Some(class), LinkFunction::Identity) => vec![scores[class]],
            (Some(class), LinkFunction::Softmax) => {
                vec![scores[class] - scores.iter().sum::<f64>() / scores.len() as f64]
            }
        };
        let size = |scores: &[f64]| scores.iter().map(|it| it.abs()).sum::<f64>();
        let added = added
            .into_iter()
            .map(|(cause, sums)| (cause, shown(&sums)))
            .filter(|it| size(&it.1) > 0.0);
        let added = added.sorted_by(|a, b| size(&b.1).total_cmp(&size(&a.1))).collect_vec();
        let least = added.first().map_or(0.0, |it| NEGLIGIBLE * size(&it.1));
        let (mut why, mut others) = (self.blank.clone(), shown(&zeros));
        for (cause, sums) in added {
            if why.reasons.len() == MOST_REASONS || size(&sums) < least {
                add(&mut others, sums);
                why.omitted += 1;
                continue;
            }
            let target = &ensemble.target;
            let reason = match cause {
                Cause::Test(query, _) => {
                    self.query(query_text(target, &query).1, target, &query, reader.prover())?
                }
                Cause::Term(at) => {
                    let goals = &ensemble.terms[at].goals;
                    let text = query_text(target, goals).1;
                    match &lines[at] {
                        Some((found, ..)) => {
                            ExplainedTest::of_findings(text, true, vec![found.clone()])
                        }
                        None => self.proved(text, target, goals, reader.prover())?,
                    }
                }
            };
            // A test that holds and its opposite that fails are one reason.
            let is_same = |it: &&mut ExplainedTest| it.says.is_some() && it.says == reason.says;
            match why.reasons.iter_mut().find(is_same).and_then(|it| it.contribution.as_mut()) {
                Some(earlier) => add(earlier, sums),
                None => why.reasons.push(ExplainedTest { contribution: Some(sums), ..reason }),
            }
        }
        let moved = |it: &ExplainedTest| it.contribution.as_deref().map_or(0.0, size);
        why.reasons.sort_by(|a, b| moved(b).total_cmp(&moved(a)));
        why.summary = match why.reasons.is_empty() {
            true => {
                format!("Nothing sets it apart from the average example. The points are {unit}.")
            }
            false => format!(
                "These set it apart from the average example. With its points, they add up to {unit}."
            ),
        };
        why.rest = Some([shown(&start), others]);
        Ok(why)
    }

    /// The class whose score is followed, unless the scores are shown as they are; and what that is.
    fn focus(&self, ensemble: &Ensemble) -> (Option<usize>, String) {
        let named = |class: usize| match self.words {
            Some(words) => format!("{:?}", words.class(ensemble.classes[class])),
            None => name(ensemble.classes[class]),
        };
        match (ensemble.favoured(), self.blank.prediction.outputs.chosen.first(), ensemble.link) {
            (Some(class), ..) => {
                (None, format!("the log odds of {0}, so a plus counts towards {0}", named(class)))
            }
            (_, None, _) => (None, ensemble.unit()),
            (_, Some(&class), LinkFunction::Identity) => {
                (Some(class), format!("the probability of {}", named(class)))
            }
            (_, Some(&class), LinkFunction::Softmax) => (
                Some(class),
                format!("the log probability of {}, less the mean of all", named(class)),
            ),
        }
    }
}
