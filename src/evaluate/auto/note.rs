//! What `auto` says of its choice.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::InnerCv;
use super::candidate::AutoCandidate;
use super::choice::{Selection, summed};
use super::trial::CandidateTrial;
use crate::evaluate::estimate::Estimate;
use crate::learn::{Learnt, ReportNote};
use crate::model::{Labels, class_name, signs};

const KEY: &str = "auto";

/// The note on a learner that was not chosen among others.
pub fn unchosen(candidate: AutoCandidate, reason: &str) -> ReportNote {
    let name = candidate.to_string();
    let text = format!("\nauto used {name}, and has no estimate: {reason}.\n");
    let json = json!({"chosen": [{"name": name, "share": 1.0}], "estimate": null});
    ReportNote { text, key: KEY, json }
}

/// A model of the one learner that was considered, whose own note has its estimate.
pub fn only_choice(mut learnt: Learnt, name: &str) -> Learnt {
    let estimate = learnt.notes.first().map(|it| it.json.clone());
    let json = json!({"chosen": [{"name": name, "share": 1.0}], "estimate": estimate, "cut_short": learnt.interrupted});
    learnt.notes.push(ReportNote { text: String::new(), key: KEY, json });
    learnt
}

/// A model with its note, which ends by saying what the lack of time has cost, if anything.
pub fn attached(learnt: Learnt, mut note: ReportNote, shortfall: Option<&str>) -> Learnt {
    note.text.extend(shortfall.map(|it| format!("{it}\n")));
    note.json["cut_short"] = json!(shortfall.is_some());
    Learnt { timed_out: shortfall.is_some(), notes: vec![note], ..learnt }
}

impl InnerCv<'_> {
    /// The name of the figure that is reported, and the same as a key.
    fn measure(&self) -> (&'static str, &'static str) {
        match (self.loss.labels, &self.loss.class_weights) {
            (Labels::Numbers { .. }, _) => ("RMSE", "rmse"),
            (_, Some(_)) => ("weighted accuracy", "weighted_accuracy"),
            (_, None) => ("accuracy", "accuracy"),
        }
    }

    /// What some errors come to, and its standard error.
    fn figure(&self, errors: &[f64]) -> (f64, f64) {
        let all: f64 = self.entries.iter().map(|it| self.loss.weight(it.1 as usize)).sum();
        let (sum, spread) = summed(errors.iter().copied());
        let spread = spread / all;
        match self.loss.labels {
            Labels::Classes { .. } => (1.0 - sum / all, spread),
            Labels::Numbers { .. } if sum == 0.0 => (0.0, 0.0),
            Labels::Numbers { width, .. } => {
                let rmse = (sum / all / *width as f64).sqrt();
                (rmse, rmse * spread / (2.0 * sum / all))
            }
        }
    }

    fn shown(&self, figure: f64) -> String {
        match self.loss.labels {
            Labels::Classes { .. } => format!("{:.1}%", 100.0 * figure),
            // Four digits, since the standard error leaves the rest open.
            Labels::Numbers { .. } => {
                crate::model::number(format!("{figure:.3e}").parse().unwrap_or(figure))
            }
        }
    }

    /// What the scores of all the entries say of new examples, besides their accuracy.
    fn expected(&self, scores: &[f64]) -> Option<Estimate> {
        let (tests, width) =
            (self.splits.iter().map(|it| self.places(&it.test)).collect_vec(), self.loss.width());
        let mut rows = scores.iter().copied();
        let folds = tests
            .iter()
            .map(|it| (&it[..], rows.by_ref().take(it.len() * width).collect()))
            .collect_vec();
        let is_whole =
            scores.len() == self.entries.len() * width && self.loss.labels.classes().len() <= 2;
        is_whole.then(|| Estimate::of(&folds, self.loss, &self.empty, None))?
    }

    pub fn note(
        &self,
        trials: &[CandidateTrial],
        Selection { parts, never_predicted, .. }: &Selection,
    ) -> ReportNote {
        let ((measure, key), all) = (self.measure(), (0..self.entries.len()).collect_vec());
        let features = self.table.as_ref().map_or(0, |table| table.width());
        let folds = match self.splits.len() {
            1 => "one inner fold".into(),
            count => format!("{count} inner folds"),
        };
        let mut text = format!(
            "\nauto tried these on {folds}, with {features} features ({measure}, share in the model):\n"
        );
        let (mut tried, mut chosen) = (Vec::<Json>::new(), Vec::<Json>::new());
        for (at, trial) in trials.iter().enumerate() {
            let part = parts.iter().find(|part| part.trial == at);
            let stage = part.map(|it| it.stage).or(trial.best(&all).map(|it| it.0));
            let name = stage.map_or(trial.candidate.to_string(), |it| trial.candidate.at_stage(it));
            let figure = stage.map(|stage| self.figure(&trial.stages[stage].errors).0);
            let share = part.map(|part| format!("{:.0}%", 100.0 * part.share)).unwrap_or_default();
            let fault = trial.fault.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            let shown = figure.map_or("-".into(), |figure| self.shown(figure));
            text += &format!("  {shown:>8} {share:>5}  {name}{fault}\n");
            chosen.extend(part.map(|part| json!({"name": name, "share": part.share})));
            let seconds = trial.time.as_secs_f64();
            tried
                .push(json!({"name": name, key: figure, "seconds": seconds, "error": trial.fault}));
        }
        let schema = self.features.source.store.as_ref().map(|it| &it.schema);
        let never_predicted = never_predicted.map(|at| self.empty.classes[at]);
        let never_predicted = never_predicted
            .map(|class| class_name(schema.map_or(class, |it| it.class(class, signs()))));
        if let Some(class) = &never_predicted {
            text += &format!(
                "Predicting {class} was not clearly more accurate than never doing so, so the model only gives \
                 its probability. To predict it, set cutoff or class_weights.\n"
            );
        }
        let (errors, scores) = self.estimate(trials).unzip();
        let estimate = errors.map(|errors| self.figure(&errors));
        if let Some((figure, spread)) = estimate {
            let (figure, spread) = (self.shown(figure), self.shown(spread));
            text += &format!(
                "Estimated {measure} on new examples: {figure}, with a standard error of {spread}.\n"
            );
        }
        let mut estimate =
            estimate.map(|(figure, spread)| json!({key: figure, "standard_error": spread}));
        if let Some((json, more)) = estimate.as_mut().zip(scores.and_then(|it| self.expected(&it)))
        {
            text += &more.sentence();
            more.figures().for_each(|(key, figure)| json[key] = json!(figure));
        }
        let json = json!({
            "chosen": chosen, "estimate": estimate, "tried": tried, "never_predicted": never_predicted,
            "folds": self.splits.len(), "features": features,
        });
        ReportNote { text, key: KEY, json }
    }
}
