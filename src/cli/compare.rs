//! `hornbeam compare TASK...`

use std::path::{Path, PathBuf};

use anyhow::ensure;
use itertools::Itertools;

use super::cv::EvaluationOptions;
use super::options::{assignment, override_settings};
use crate::api::Learner;
use crate::engine::Machine;
use crate::evaluate::{self, ComparedLearner};
use crate::options::Parse;
use crate::task::Task;
use crate::task::settings::{TildeMode, declared};

/// The most learners and settings in one comparison.
const MOST_LEARNERS: usize = 200;

/// Compare learners or settings on the same folds or samples, with a paired t-test
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hornbeam compare examples/trains/trains --learner rules --learner tree\n  \
    hornbeam compare amine --learner tree --learner 'rules noise=5 minpos=2'\n  \
    hornbeam compare amine --vary noise=0,5,20 --repeats 3\n  \
    hornbeam compare sisyphus.b sisyphus.s --samples 5 --sample-size 360\n  \
    hornbeam compare sisyphus --curve curve"
)]
pub struct CompareCommand {
    /// A task, as for learn; or several that have the same examples
    #[arg(required_unless_present = "merge")]
    task: Vec<PathBuf>,

    /// A learner, perhaps with settings of its own, such as 'rules noise=5'; may be repeated
    /// [default: rules and tree; with --vary or several tasks, each task's usual learner]
    #[arg(long = "learner", value_name = "LEARNER", value_parser = entries, conflicts_with = "merge")]
    learners: Vec<LearnerList>,

    /// Try each learner with each of these values of a setting; may be repeated
    #[arg(long, value_name = "NAME=VALUE,...", value_parser = assignment, conflicts_with = "merge")]
    vary: Vec<(String, String)>,

    #[command(flatten)]
    evaluation: EvaluationOptions,
}

type SettingOverrides = Vec<(String, String)>;

/// What one `--learner` names.
#[derive(Clone)]
struct LearnerList(Vec<(Learner, SettingOverrides)>);

/// `LEARNER NAME=VALUE...`, or several of those with commas between.
fn entries(text: &str) -> anyhow::Result<LearnerList> {
    let entry = |text: &str| {
        let mut words = text.split_whitespace();
        let learner = Learner::parse(words.next().unwrap_or("")).map_err(anyhow::Error::msg)?;
        Ok((learner, words.map(assignment).try_collect().map_err(anyhow::Error::msg)?))
    };
    items(text).map(entry).try_collect().map(LearnerList)
}

/// The parts of a text between the commas that are in no brackets.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_between = move |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        c == ',' && depth == 0
    };
    text.split(is_between).map(str::trim)
}

impl CompareCommand {
    /// Compares and reports. Gives the exit status.
    pub fn run(&self, m: &mut Machine) -> i32 {
        let load = |m: &mut Machine| {
            self.task.iter().map(|path| self.contestants(m.fork(), path)).flatten_ok().collect()
        };
        self.evaluation.run(m, &load, evaluate::compare)
    }

    /// Each learner with each choice of the settings that vary, on one task.
    fn contestants(&self, mut m: Machine, path: &Path) -> anyhow::Result<Vec<ComparedLearner>> {
        let values = |(name, values): &(String, String)| {
            items(values).map(|value| (name.clone(), value.to_owned())).collect_vec()
        };
        self.evaluation.choice.apply(&mut m)?;
        self.evaluation.options.load(&mut m, path)?;
        let choices = self.vary.iter().map(values).multi_cartesian_product();
        let learners = self.learners(&Task::declared_on(&mut m));
        let all =
            learners.into_iter().cartesian_product(choices).take(MOST_LEARNERS + 1).collect_vec();
        ensure!(all.len() <= MOST_LEARNERS, "a comparison has at most {MOST_LEARNERS} learners");
        let contestant =
            |((learner, own), varied): ((Learner, SettingOverrides), SettingOverrides)| {
                let (mut m, settings) = (m.fork(), [own, varied].concat());
                for (name, _) in &settings {
                    let is_known = declared().any(|setting| setting.name == name);
                    ensure!(is_known, "there is no setting {name} to compare by");
                }
                override_settings(&mut m, settings.iter().cloned())?;
                let marks = settings.iter().map(|(name, value)| format!("{name}={value}"));
                let task = (self.task.len() > 1).then(|| format!("on {}", path.display()));
                Ok(ComparedLearner::new(
                    Task::declared_on(&mut m),
                    learner.algorithm(),
                    marks.chain(task),
                ))
            };
        all.into_iter().map(contestant).collect()
    }

    fn learners(&self, task: &Task) -> Vec<(Learner, SettingOverrides)> {
        let is_open = self.task.len() == 1 && self.vary.is_empty();
        let usual = match Learner::usual_for(task) {
            _ if !self.learners.is_empty() => {
                return self.learners.iter().flat_map(|entries| entries.0.clone()).collect();
            }
            Learner::Rules | Learner::Tree
                if is_open && task.settings.tilde_mode == TildeMode::Classify =>
            {
                vec![Learner::Rules, Learner::Tree]
            }
            usual => vec![usual],
        };
        usual.into_iter().map(|learner| (learner, Vec::new())).collect()
    }
}
