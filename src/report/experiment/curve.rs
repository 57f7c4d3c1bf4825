//! Learning curves: how the score grows with the sample, and how many examples are enough.

use itertools::Itertools;
use plotters::chart::SeriesLabelPosition::{LowerRight, UpperRight};
use plotters::prelude::*;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::table;
use crate::evaluate::{CvResults, LearnerSummary};

/// The accuracy that counts as good. Riguzzi asks how many examples it takes to reach it.
const GOOD: f64 = 0.9;
/// A curve has levelled off within this much of its best accuracy.
const NEAR_ACCURACY: f64 = 0.01;
/// The same for its least RMSE, as a share of that.
const NEAR_ERROR: f64 = 0.05;

const SIZE: (u32, u32) = (720, 480);
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// One learner's summary at each size of sample, from the smallest up.
struct LearningCurve<'r> {
    name: &'r str,
    points: Vec<(usize, LearnerSummary<'r>)>,
}

/// A row of the CSV file.
#[derive(Serialize)]
struct CurvePoint<'r> {
    learner: &'r str,
    examples: usize,
    samples: usize,
    accuracy: Option<f64>,
    rmse: Option<f64>,
    sd: Option<f64>,
    auc: Option<f64>,
    seconds: Option<f64>,
}

/// The smallest samples that will do.
#[derive(Serialize)]
struct SufficientSampleSizes<'r> {
    learner: &'r str,
    /// The first size with a good accuracy.
    reaches_90: Option<usize>,
    /// The first that is near the best, unless that is the last.
    levels_off: Option<usize>,
}

impl<'r> LearningCurve<'r> {
    fn rows(&self) -> impl Iterator<Item = CurvePoint<'r>> {
        self.points.iter().map(|(examples, summary)| CurvePoint {
            learner: self.name,
            examples: *examples,
            samples: summary.runs.len(),
            accuracy: summary.figures.accuracy,
            rmse: summary.figures.rmse,
            sd: summary.spread(),
            auc: summary.figures.auc,
            seconds: summary.seconds()[0],
        })
    }

    fn enough(&self) -> SufficientSampleSizes<'r> {
        let scored = || self.points.iter().filter(|(_, summary)| !summary.runs.is_empty());
        let best = scored().map(|(_, summary)| summary.merit()).fold(f64::NEG_INFINITY, f64::max);
        let is_near = |(_, summary): &&(usize, LearnerSummary<'_>)| {
            let slack = summary.figures.accuracy.map_or(-best * NEAR_ERROR, |_| NEAR_ACCURACY);
            summary.merit() >= best - slack
        };
        let good = scored().find(|(_, summary)| summary.figures.accuracy >= Some(GOOD));
        let level = scored().dropping_back(1).find(is_near);
        SufficientSampleSizes {
            learner: self.name,
            reaches_90: good.map(|it| it.0),
            levels_off: level.map(|it| it.0),
        }
    }

    /// Each size, with its score less a standard deviation, its score, and its score plus one.
    fn bars(&self, scale: f64) -> Vec<(f64, [f64; 3])> {
        let bar = |(size, summary): &(usize, LearnerSummary<'_>)| {
            let (score, spread) = (summary.figures.score()?, summary.spread().unwrap_or(0.0));
            Some((*size as f64, [score - spread, score, score + spread].map(|it| it * scale)))
        };
        self.points.iter().filter_map(bar).collect()
    }
}

impl CvResults {
    /// What the text of [`CvResults::curve_svg`] starts with.
    pub const SVG_START: &str = "<!-- A learning curve from Hornbeam -->\n";

    fn curves(&self) -> Vec<LearningCurve<'_>> {
        let mut curves = self
            .plan
            .names
            .iter()
            .map(|name| LearningCurve { name, points: Vec::new() })
            .collect_vec();
        for (stage, size) in self.plan.stages.iter().filter_map(|it| Some((it, it.size?))) {
            let pairs = curves.iter_mut().zip(self.summaries(stage));
            pairs.for_each(|(curve, summary)| curve.points.push((size, summary)));
        }
        curves
    }

    /// Whether they are of samples, and so make a learning curve.
    pub fn has_curve(&self) -> bool {
        !self.is_shard() && self.last_stage().size.is_some()
    }

    pub(super) fn curve_report(&self) -> String {
        let curves = self.curves();
        let heading = ["Examples"].into_iter().chain(curves.iter().map(|curve| curve.name));
        let row = |(at, (size, _)): (usize, &(usize, LearnerSummary<'_>))| {
            let scores = curves.iter().map(|curve| self.score_and_spread(&curve.points[at].1));
            [size.to_string()].into_iter().chain(scores).collect()
        };
        let rows = curves[0].points.iter().enumerate().map(row);
        let verdict = |SufficientSampleSizes { learner, reaches_90, levels_off }| {
            let good = match reaches_90 {
                _ if self.plan.is_numeric => String::new(),
                Some(size) => format!("reaches 90% with {size} examples, and "),
                None => "does not reach 90%, and ".into(),
            };
            let level = levels_off.map(|size| format!("gains little beyond {size}"));
            format!("{learner} {good}{}.\n", level.unwrap_or("has not levelled off".into()))
        };
        format!(
            "{} by the size of the sample\n\n{}\n{}",
            self.measure(),
            table([heading.map(String::from).collect()].into_iter().chain(rows)),
            curves.iter().map(LearningCurve::enough).map(verdict).join("")
        )
    }

    /// The points, and what is enough for each learner.
    pub(super) fn curve_json(&self) -> (Json, Json) {
        let curves = self.curves();
        let points = curves.iter().flat_map(LearningCurve::rows).collect_vec();
        (json!(points), json!(curves.iter().map(LearningCurve::enough).collect_vec()))
    }

    /// The learning curve as CSV: a row for each learner and size.
    pub fn curve_csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for point in self.curves().iter().flat_map(LearningCurve::rows) {
            writer.serialize(point).expect("a point is a flat record");
        }
        let bytes = writer.into_inner().expect("writing into memory cannot fail");
        String::from_utf8(bytes).expect("it was made of text")
    }

    /// The learning curve as SVG, with bars of one standard deviation.
    pub fn curve_svg(&self) -> String {
        let (is_numeric, curves, mut text) = (self.plan.is_numeric, self.curves(), String::new());
        let bars =
            curves.iter().map(|it| it.bars(if is_numeric { 1.0 } else { 100.0 })).collect_vec();
        let sizes = curves[0].points.iter().map(|point| point.0 as f64).collect_vec();
        let across =
            sizes.first().map_or(1.0, |it| it / 1.2)..sizes.last().map_or(2.0, |it| it * 1.2);
        let (low, high) =
            bars.iter().flatten().flat_map(|bar| bar.1).minmax().into_option().unwrap_or_default();
        let margin = if high > low { (high - low) / 20.0 } else { 1.0 };
        let drawn = || -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
            let page = SVGBackend::with_string(&mut text, SIZE).into_drawing_area();
            page.fill(&WHITE)?;
            let mut builder = ChartBuilder::on(&page);
            builder.caption("Learning curve", (FONT, 20)).margin(16);
            let mut chart =
                builder.x_label_area_size(45).y_label_area_size(65).build_cartesian_2d(
                    across.log_scale().with_key_points(sizes),
                    low - margin..high + margin,
                )?;
            let (mut mesh, whole) = (chart.configure_mesh(), |size: &f64| format!("{size:.0}"));
            mesh.light_line_style(WHITE).label_style((FONT, 16)).x_label_formatter(&whole);
            mesh.x_desc("training examples");
            mesh.y_desc(if is_numeric { "RMSE" } else { "accuracy (%)" }).draw()?;
            for ((curve, bars), colour) in curves.iter().zip(&bars).zip(COLOURS.into_iter().cycle())
            {
                let line = bars.iter().map(|bar| (bar.0, bar.1[1]));
                let style = colour.stroke_width(2);
                chart
                    .draw_series([PathElement::new(line.collect_vec(), style)])?
                    .label(curve.name)
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
                for &(size, [low, score, high]) in bars {
                    chart.draw_series([PathElement::new([(size, low), (size, high)], colour)])?;
                    chart.draw_series([Circle::new((size, score), 4, colour.filled())])?;
                }
            }
            let mut legend = chart.configure_series_labels();
            legend.position(if is_numeric { UpperRight } else { LowerRight });
            legend.label_font((FONT, 16)).background_style(WHITE.mix(0.8)).draw()?;
            page.present()
        };
        drawn().expect("drawing into a string cannot fail");
        CvResults::SVG_START.to_owned() + &text
    }
}
