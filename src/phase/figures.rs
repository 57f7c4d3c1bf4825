//! The paper's figures, as SVG. All have m across and L upwards.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{Competence, CoverStats, Difficulty};

const SIZE: (u32, u32) = (720, 540);
const LEGEND_WIDTH: u32 = 170;
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(30, 30, 30);
const BLUE: RGBColor = RGBColor(0, 114, 178);
const GREEN: RGBColor = RGBColor(0, 158, 115);
const RED: RGBColor = RGBColor(213, 94, 0);
const PURPLE: RGBColor = RGBColor(204, 121, 167);
const ORANGE: RGBColor = RGBColor(230, 159, 0);

type PlotResult = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
/// A place on the plane.
type Coordinates = (f64, f64);

/// The values of m, or of L, that a figure shows.
struct Axis(Vec<f64>);

impl Axis {
    fn new(values: impl Iterator<Item = usize>) -> Axis {
        Axis(BTreeSet::from_iter(values).into_iter().map(|value| value as f64).collect())
    }

    /// The interval that is nearer to a value than to its neighbours.
    fn cell(&self, value: f64) -> Range<f64> {
        let below = self.0.iter().rev().find(|&&other| other < value).map(|other| value - other);
        let above = self.0.iter().find(|&&other| other > value).map(|other| other - value);
        value - below.or(above).unwrap_or(1.0) / 2.0..value + above.or(below).unwrap_or(1.0) / 2.0
    }

    fn range(&self) -> Range<f64> {
        let cell = |value: Option<&f64>| self.cell(value.copied().unwrap_or(0.0));
        cell(self.0.first()).start..cell(self.0.last()).end
    }
}

struct Figure {
    title: String,
    axes: [Axis; 2],
    legend: Vec<(String, RGBColor)>,
}

impl Figure {
    fn new(title: String, places: impl Iterator<Item = (usize, usize)> + Clone) -> Figure {
        let axes = [Axis::new(places.clone().map(|it| it.0)), Axis::new(places.map(|it| it.1))];
        Figure { title, axes, legend: Vec::new() }
    }

    fn draw(&self, series: &dyn Fn(&mut Chart<'_, '_>) -> PlotResult) -> String {
        let mut text = String::new();
        let mut drawn = || -> PlotResult {
            let page = SVGBackend::with_string(&mut text, SIZE).into_drawing_area();
            page.fill(&WHITE)?;
            let page = page.titled(&self.title, (FONT, 20))?;
            let (plot, side) = page.split_horizontally(SIZE.0 - LEGEND_WIDTH);
            let mut builder = ChartBuilder::on(&plot);
            builder.margin(12).x_label_area_size(45).y_label_area_size(55);
            let mut chart =
                builder.build_cartesian_2d(self.axes[0].range(), self.axes[1].range())?;
            let whole =
                |value: &f64| if value.fract() == 0.0 { value.to_string() } else { String::new() };
            let mut mesh = chart.configure_mesh();
            mesh.disable_mesh()
                .label_style((FONT, 16))
                .x_label_formatter(&whole)
                .y_label_formatter(&whole);
            mesh.x_desc("literals, m").y_desc("constants, L").draw()?;
            series(&mut chart)?;
            for ((label, colour), top) in self.legend.iter().zip((16..).step_by(24)) {
                side.draw(&Rectangle::new([(0, top), (16, top + 16)], colour.filled()))?;
                side.draw(&Text::new(label.as_str(), (24, top + 2), (FONT, 16)))?;
            }
            page.present()
        };
        drawn().expect("drawing into a string cannot fail");
        text
    }
}

/// Where the probability of cover falls through one half, for each L.
fn crossover(covers: &[CoverStats]) -> Vec<Coordinates> {
    let mut covers = covers.to_vec();
    covers.sort_by_key(|cover| (cover.constants, cover.m));
    let crossing = |row: &[CoverStats]| {
        let [a, b] =
            row.array_windows().find(|[a, b]| a.probability >= 0.5 && b.probability < 0.5)?;
        let share = (a.probability - 0.5) / (a.probability - b.probability);
        Some((a.m as f64 + share * (b.m as f64 - a.m as f64), a.constants as f64))
    };
    covers.chunk_by(|a, b| a.constants == b.constants).filter_map(crossing).collect()
}

fn draw_crossover(
    chart: &mut Chart<'_, '_>,
    covers: &[CoverStats],
    colour: RGBColor,
) -> PlotResult {
    chart.draw_series([PathElement::new(crossover(covers), colour.stroke_width(2))]).map(drop)
}

fn places(covers: &[CoverStats]) -> impl Iterator<Item = (usize, usize)> + Clone {
    covers.iter().map(|cover| (cover.m, cover.constants))
}

fn titled(title: &str, covers: &[CoverStats]) -> String {
    let sizes = covers.first().map(|cover| format!(", n = {}, N = {}", cover.n, cover.pairs));
    format!("{title}{}", sizes.unwrap_or_default())
}

fn crossover_key() -> (String, RGBColor) {
    ("P(cover) = 0.5".into(), INK)
}

/// Shades each cell by a value from 0 to 1, which `label` puts in words.
fn heat_map(
    title: &str,
    covers: &[CoverStats],
    value: &dyn Fn(&CoverStats) -> f64,
    label: &dyn Fn(f64) -> String,
) -> String {
    let shade = |value: f64| {
        let mix = |full: u8| (240.0 + (f64::from(full) - 240.0) * value) as u8;
        RGBColor(mix(BLUE.0), mix(BLUE.1), mix(BLUE.2))
    };
    let mut figure = Figure::new(titled(title, covers), places(covers));
    figure.legend.extend([1.0, 0.75, 0.5, 0.25, 0.0].map(|value| (label(value), shade(value))));
    figure.legend.push(crossover_key());
    figure.draw(&|chart| {
        chart.draw_series(covers.iter().map(|cover| {
            let (x, y) =
                (figure.axes[0].cell(cover.m as f64), figure.axes[1].cell(cover.constants as f64));
            Rectangle::new([(x.start, y.start), (x.end, y.end)], shade(value(cover)).filled())
        }))?;
        draw_crossover(chart, covers, INK)
    })
}

/// Figure 1(a): the probability that a random concept covers a random example.
pub fn probability(covers: &[CoverStats]) -> String {
    heat_map("Probability of cover", covers, &|cover| cover.probability, &|value| value.to_string())
}

/// Figure 1(b): the cost of the mean covering test.
pub fn cost(covers: &[CoverStats]) -> String {
    let most = covers.iter().map(|cover| cover.checks).fold(1.0, f64::max);
    let label = |value: f64| format!("{:.0}", value * most);
    heat_map("Values checked in a covering test", covers, &|cover| cover.checks / most, &label)
}

/// Figure 1(c): the transition for each n and N that has been measured.
pub fn transitions(covers: &[CoverStats]) -> String {
    let mut planes: BTreeMap<_, BTreeMap<_, CoverStats>> = BTreeMap::new();
    for cover in covers {
        let plane = planes.entry((cover.n, cover.pairs)).or_default();
        plane.insert((cover.m, cover.constants), *cover);
    }
    let colours = || [BLUE, RED, GREEN, INK, PURPLE, ORANGE].into_iter().cycle();
    let mut figure = Figure::new("Where the probability of cover is 0.5".into(), places(covers));
    let labels = planes.keys().map(|(n, pairs)| format!("n = {n}, N = {pairs}"));
    figure.legend.extend(labels.zip(colours()));
    figure.draw(&|chart| {
        planes.values().zip(colours()).try_for_each(|(plane, colour)| {
            draw_crossover(chart, &Vec::from_iter(plane.values().copied()), colour)
        })
    })
}

/// Figure 2(a): the problems that a learner solved, and those that it did not.
pub fn competence(learner: &str, results: &[Competence], covers: &[CoverStats]) -> String {
    let kinds = [
        (Difficulty::Easy, "easy", GREEN),
        (Difficulty::Manageable, "manageable", BLUE),
        (Difficulty::Hard, "hard", RED),
    ];
    let of_kind = |kind| results.iter().filter(move |result| result.category == kind);
    let mut figure =
        Figure::new(titled(&format!("Competence of {learner}"), covers), places(covers));
    figure.legend.extend(
        kinds.map(|(kind, name, colour)| (format!("{name}: {}", of_kind(kind).count()), colour)),
    );
    figure.legend.push(crossover_key());
    figure.draw(&|chart| {
        draw_crossover(chart, covers, INK)?;
        kinds.into_iter().try_for_each(|(kind, _, colour)| {
            let places = of_kind(kind).map(|result| (result.m as f64, result.constants as f64));
            match kind {
                Difficulty::Hard => {
                    chart.draw_series(places.map(|at| Cross::new(at, 5, colour.stroke_width(2))))
                }
                _ => chart.draw_series(places.map(|at| Circle::new(at, 5, colour.filled()))),
            }
            .map(drop)
        })
    })
}

/// Figure 2(b): where a learner's clauses lie. The area of a disc is in proportion to their number.
pub fn clauses(learner: &str, results: &[Competence], covers: &[CoverStats]) -> String {
    const LARGEST: f64 = 12.0;
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for result in results {
        let lengths = result.lengths.split_whitespace().filter_map(|length| length.parse().ok());
        lengths.for_each(|length| *counts.entry((length, result.constants)).or_default() += 1);
    }
    let most = counts.values().copied().max().unwrap_or(1);
    let title = titled(&format!("Clauses learnt by {learner}"), covers);
    let mut figure = Figure::new(title, places(covers).chain(counts.keys().copied()));
    figure.legend.extend([(format!("1 to {most} clauses"), BLUE), crossover_key()]);
    figure.draw(&|chart| {
        chart.draw_series(counts.iter().map(|(&(m, constants), &count)| {
            let radius = LARGEST * (count as f64 / most as f64).sqrt();
            Circle::new((m as f64, constants as f64), radius.max(2.0), BLUE.mix(0.6).filled())
        }))?;
        draw_crossover(chart, covers, INK)
    })
}
