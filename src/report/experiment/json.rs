//! An experiment's results as JSON.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::evaluate::{CvResults, LearnerSummary, Metrics, SplitGroup, SplitResult};

impl CvResults {
    /// What `--json` prints. A figure that is undefined is `null`.
    pub fn to_json(&self) -> Json {
        if self.is_shard() {
            return json!(self);
        }
        let (stage, summaries) = (self.last_stage(), self.summaries(self.last_stage()));
        let mut result = if self.plan.is_comparison {
            let test = |[first, second]: [&LearnerSummary<'_>; 2]| {
                let mut test = json!(first.against(second, stage));
                (test["first"], test["second"]) = (json!(first.name), json!(second.name));
                test
            };
            json!({
                "learners": summaries.iter().map(|it| summary_json(it, stage)).collect::<Json>(),
                "tests": summaries.iter().array_combinations().map(test).collect::<Json>(),
            })
        } else {
            summary_json(&summaries[0], stage)
        };
        if self.plan.stages.len() > 1 {
            (result["curve"], result["enough"]) = self.curve_json();
        }
        result["protocol"] = json!(stage.description);
        result["positive"] = json!(self.plan.positive);
        result["warnings"] = json!(self.plan.warnings);
        result["cut_short"] = json!(self.cut_short);
        result["stopped"] = json!(self.stopped);
        result
    }
}

fn summary_json(summary: &LearnerSummary<'_>, stage: &SplitGroup) -> Json {
    let joined = |parts: [Json; 2]| {
        let fields = parts
            .into_iter()
            .filter_map(|it| if let Json::Object(it) = it { Some(it) } else { None });
        Json::Object(fields.flatten().collect())
    };
    let fold = |(run, figures): &(&SplitResult, Metrics)| {
        let ((repeat, fold), test) = (stage.place(run), run.predictions.outputs.examples());
        let SplitResult { train, size, seconds, .. } = run;
        let own = json!({"repeat": repeat, "fold": fold, "train": train, "test": test, "size": size, "seconds": seconds});
        joined([own, json!(figures)])
    };
    let counts = summary.pooled.as_ref().map_or(json!({"examples": 0}), |it| it.score().to_json());
    let mut result = joined([counts, json!(summary.figures)]);
    let [seconds, seconds_sd] = summary.seconds();
    result["learner"] = json!(summary.name);
    result["sd"] = json!(summary.spread());
    result["size"] = json!(summary.size());
    (result["seconds"], result["seconds_sd"]) = (json!(seconds), json!(seconds_sd));
    result["folds"] = summary.runs.iter().map(fold).collect();
    result
}
