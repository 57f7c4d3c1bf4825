//! `hornbeam phase-map FOLDER`

mod journal;
mod shards;

use std::fmt::Write;
use std::io::Write as _;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use indexmap::IndexSet;

use super::generate::PhasePlaneOptions;
use super::options::{assignment, override_settings};
use super::output::{print_result, save};
use crate::api::Learner;
use crate::engine::Machine;
use crate::evaluate::Shard;
use crate::model::Error;
use crate::options::Parse;
use crate::phase::{
    Competence, CoverStats, Difficulty, LearnerSetup, PhasePoint, RandomProblem, figures,
};
use journal::{CsvRow, ResumableCsv};

/// The most points in one sweep.
const MOST_POINTS: usize = 100_000;

/// Map the phase transition of the covering test, and what learners make of it
#[derive(clap::Args)]
#[command(after_help = "Run it again on the same folder to resume, or to add points.\n\n\
    Examples:\n  hornbeam phase-map maps -n 10 -m 10:50\n  \
    hornbeam phase-map maps -m 5:30:5 -L 13:40:3 --learner foil\n  \
    parallel hornbeam phase-map maps --shard {}/4 ::: 1 2 3 4 && hornbeam phase-map maps --merge")]
pub struct PhaseMapCommand {
    /// The folder for the CSV and SVG files
    folder: PathBuf,

    /// The literals of the concept: numbers and ranges FIRST:LAST[:STEP], with commas between
    #[arg(short = 'm', long, value_name = "LIST", default_value = "5:30", value_parser = list)]
    literals: NumberList,

    /// The constants of an example, in the same form
    #[arg(short = 'L', long, value_name = "LIST", default_value = "11:40", value_parser = list)]
    constants: NumberList,

    /// Take this point in place of the grid; may be repeated
    #[arg(long = "point", value_name = "m,L", value_parser = point, conflicts_with_all = ["literals", "constants"])]
    points: Vec<(usize, usize)>,

    #[command(flatten)]
    plane: PhasePlaneOptions,

    /// The random covering tests at each point
    #[arg(long, value_name = "COUNT", default_value = "100")]
    trials: NonZeroUsize,

    /// Also give a problem at each point to this learner; may be repeated
    #[arg(long = "learner", value_name = "LEARNER", value_parser = super::flags::choice::<Learner>())]
    learners: Vec<Learner>,

    /// Stop a learner after this many seconds on one problem
    #[arg(long, value_name = "SECONDS", value_parser = Duration::parse, requires = "learners")]
    time_limit: Option<Duration>,

    /// Change a learner's setting; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment, requires = "learners")]
    settings: Vec<(String, String)>,

    /// Work on this many threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,

    /// Measure only the Ith of N parts of the points, into a folder of its own within FOLDER
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Make the map from what every --shard measured under the same options
    #[arg(long, conflicts_with = "shard")]
    merge: bool,
}

#[derive(Clone)]
struct NumberList(Vec<usize>);

fn list(text: &str) -> anyhow::Result<NumberList> {
    let range = |item: &str| {
        let numbers = item.split(':').map(|number| number.trim().parse::<u16>().map(usize::from));
        match numbers.collect::<Result<Vec<_>, _>>().as_deref() {
            Ok(&[only]) => Ok((only..=only).step_by(1)),
            Ok(&[first, last]) if first <= last => Ok((first..=last).step_by(1)),
            Ok(&[first, last, step]) if first <= last && step > 0 => {
                Ok((first..=last).step_by(step))
            }
            _ => Err(anyhow!("expected numbers or rising ranges, such as 8 or 5:30 or 5:30:5,32")),
        }
    };
    let ranges: Vec<_> = text.split(',').map(range).collect::<Result<_, _>>()?;
    Ok(NumberList(ranges.into_iter().flatten().collect()))
}

fn point(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once(',').and_then(|(m, l)| m.trim().parse().ok().zip(l.trim().parse().ok()));
    numbers.ok_or("expected m,L, such as 10,16")
}

impl PhaseMapCommand {
    pub fn run(&self, m: &mut Machine) -> anyhow::Result<()> {
        let points = self.points()?.into_iter().enumerate();
        let own = points.filter(|&(at, _)| self.shard.is_none_or(|shard| shard.has(at)));
        let points: Vec<PhasePoint> = own.map(|(_, point)| point).collect();
        let gives_rules = |it: &Learner| it.algorithm().covers_positives() || *it == Learner::Mdl;
        if let Some(other) = self.learners.iter().find(|it| !gives_rules(it)) {
            bail!("{other} gives no theory to map: use rules, foil, beam, genetic or mdl");
        }
        let threads = self.threads.map(|threads| ("threads".to_owned(), threads.to_string()));
        override_settings(m, self.settings.iter().cloned().chain(threads))?;
        m.random().seed(self.plane.seed);
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build_global()?;
        let folder = self.own_folder();
        if !self.merge {
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
        }
        let covers = self.map_cover(m, &points)?;
        self.learners.iter().try_for_each(|&learner| self.map_learner(m, learner, &covers))
    }

    fn own_folder(&self) -> PathBuf {
        self.shard.map_or(self.folder.clone(), |shard| shards::folder(&self.folder, shard))
    }

    /// A journal, which under `--merge` takes its new rows from the shards' journals.
    fn journal<R: CsvRow>(&self, name: &str) -> anyhow::Result<ResumableCsv<R>> {
        let mut journal = ResumableCsv::open(self.own_folder().join(name))?;
        journal.shards = self.merge.then(|| shards::rows(&self.folder, name)).transpose()?;
        Ok(journal)
    }

    /// The points asked for, less those at which there is no concept or no example.
    fn points(&self) -> anyhow::Result<Vec<PhasePoint>> {
        let (NumberList(literals), NumberList(constants)) = (&self.literals, &self.constants);
        ensure!(
            literals.len() * constants.len() <= MOST_POINTS,
            "a sweep has at most {MOST_POINTS} points"
        );
        let places: IndexSet<_> = match self.points.is_empty() {
            true => literals.iter().flat_map(|&m| constants.iter().map(move |&l| (m, l))).collect(),
            false => self.points.iter().copied().collect(),
        };
        let (mut points, mut reasons) = (Vec::new(), Vec::new());
        for point in places.into_iter().map(|(m, l)| self.plane.point(m, l)) {
            let each = if self.learners.is_empty() { 1 } else { RandomProblem::EACH_CLASS };
            RandomProblem::check(point, each)
                .map_or_else(|reason| reasons.push(reason), |()| points.push(point));
        }
        if let Some(reason) = reasons.first() {
            ensure!(!points.is_empty(), "{reason}");
            _ = writeln!(
                std::io::stderr(),
                "{} point(s) are left out. At the first, {reason}.",
                reasons.len()
            );
        }
        Ok(points)
    }

    fn map_cover(&self, m: &mut Machine, points: &[PhasePoint]) -> anyhow::Result<Vec<CoverStats>> {
        let (seed, trials) = (self.plane.seed, self.trials.get());
        let mut journal = self.journal::<CoverStats>("cover.csv")?;
        let covers =
            sweep("covering tests", points.iter().copied(), &mut journal, |journal, point| {
                let is_it =
                    |row: &CoverStats| (row.point(), row.seed, row.trials) == (point, seed, trials);
                let measure = || CoverStats::measure(point, trials, seed, m.interrupt());
                journal.find_or(point, is_it, || Ok(measure().map_err(|_| Error::Interrupted)?))
            })?;
        if let Some(shard) = self.shard {
            return print_result(m, &format!("Shard {shard} has {} point(s).\n", covers.len()))
                .map(|()| covers);
        }
        let sizes = self.plane.name();
        self.write(&format!("probability-{sizes}.svg"), &figures::probability(&covers))?;
        self.write(&format!("cost-{sizes}.svg"), &figures::cost(&covers))?;
        self.write("transition.svg", &figures::transitions(&journal.rows))?;
        let peak = covers.iter().max_by(|a, b| a.checks.total_cmp(&b.checks));
        let CoverStats { m: literals, constants, probability, checks, .. } =
            peak.expect("there is a point");
        let summary = format!(
            "{} point(s). Matching is hardest at m = {literals}, L = {constants}: \
             {checks:.0} checks a test, and P(cover) = {probability:.2}.\n",
            covers.len()
        );
        print_result(m, &summary)?;
        Ok(covers)
    }

    fn map_learner(
        &self,
        m: &mut Machine,
        learner: Learner,
        covers: &[CoverStats],
    ) -> anyhow::Result<()> {
        let name = learner.to_string();
        let limit = self.time_limit.map_or(f64::INFINITY, |limit| limit.as_secs_f64());
        let settings =
            self.settings.iter().map(|(name, value)| format!(" {name}={}", value.trim()));
        let options = format!("time-limit={limit}{}", String::from_iter(settings));
        let setup =
            LearnerSetup { learner: learner.algorithm(), time_limit: self.time_limit, options };
        let mut journal = self.journal::<Competence>(&format!("{name}.csv"))?;
        let results = sweep(&name, covers.iter(), &mut journal, |journal, cover| {
            let wanted = (cover.point(), cover.seed, &setup.options);
            let is_it = |row: &Competence| (row.point(), row.seed, &row.options) == wanted;
            journal.find_or(cover.point(), is_it, || Ok(Competence::measure(cover, &setup, m)?))
        })?;
        if self.shard.is_some() {
            return Ok(());
        }
        // Earlier sweeps of this plane may place the transition more finely.
        let sizes_of = |row: &CoverStats| (row.n, row.pairs, row.seed, row.trials);
        let mut plane = ResumableCsv::<CoverStats>::open(self.folder.join("cover.csv"))?.rows;
        plane.retain(|row| sizes_of(row) == sizes_of(&covers[0]));
        let sizes = self.plane.name();
        let write =
            |what: &str, svg: String| self.write(&format!("{name}-{what}-{sizes}.svg"), &svg);
        write("competence", figures::competence(&name, &results, &plane))?;
        write("clauses", figures::clauses(&name, &results, &plane))?;
        print_result(m, &table(&name, &results))
    }

    fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        save(&self.folder.join(name), text)
    }
}

/// A row for each item, with a progress bar. The journal is saved however that ends.
fn sweep<T, R: CsvRow>(
    name: &str,
    items: impl ExactSizeIterator<Item = T>,
    journal: &mut ResumableCsv<R>,
    mut row: impl FnMut(&mut ResumableCsv<R>, T) -> anyhow::Result<R>,
) -> anyhow::Result<Vec<R>> {
    let template = "{spinner} {msg} [{bar:30}] {pos}/{len} points ({elapsed})";
    let bar = super::terminal::bar(template, items.len()).with_message(name.to_owned());
    let rows = bar.wrap_iter(items).map(|item| row(journal, item)).collect();
    journal.save()?;
    rows
}

/// The paper's Table 1.
fn table(learner: &str, results: &[Competence]) -> String {
    let mut text = format!(
        "\n{learner}\n  m   L  region       K  literals  train   test  seconds  category\n"
    );
    for result in results {
        let Competence { m, constants, clauses, mean_literals, seconds, .. } = result;
        let [region, category] = [format!("{:?}", result.region), format!("{:?}", result.category)]
            .map(|name| name.to_lowercase());
        let [train, test] = [result.train, result.test].map(|share| 100.0 * share);
        _ = writeln!(
            text,
            "{m:3} {constants:3}  {region:10} {clauses:3} {mean_literals:9.2} {train:6.1} {test:6.1} {seconds:8.2}  {category}"
        );
    }
    let solved = results.iter().filter(|result| result.category != Difficulty::Hard).count();
    text + &format!("{learner} solves {solved} of {}.\n", results.len())
}
