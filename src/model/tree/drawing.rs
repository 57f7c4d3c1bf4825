//! A tree as a picture: a row for each node, so that long tests and deep trees stay readable.

use svg::Document;
use svg::node::element::{Group, Path, Rectangle, Text};

use super::layout::{LeafDisplay, name};
use super::{NodeStatistics, Tree};

const ROW: f64 = 34.0;
const BOX_HEIGHT: f64 = 24.0;
const INDENT: f64 = 56.0;
const MARGIN: f64 = 16.0;
const PADDING: f64 = 8.0;
/// The width of a character in the monospace font, at its size.
const CHARACTER: f64 = 7.9;
const BAR: f64 = 80.0;
/// Okabe and Ito's colours, which people with any colour vision can tell apart.
const COLOURS: [&str; 7] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"];

fn colour(class: usize) -> &'static str {
    COLOURS[class % COLOURS.len()]
}

fn rectangle([x, y]: [f64; 2], [width, height]: [f64; 2], fill: &str) -> Rectangle {
    let placed = Rectangle::new().set("x", x).set("y", y);
    placed.set("width", width).set("height", height).set("fill", fill)
}

/// XML cannot hold control characters, even escaped.
fn text([x, y]: [f64; 2], text: &str) -> Text {
    let is_legal = |c: char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text.replace(|c| !is_legal(c), "\u{fffd}");
    Text::new(text).set("x", x).set("y", y + BOX_HEIGHT / 2.0 + 4.5)
}

fn width(text: &str) -> f64 {
    (unicode_width::UnicodeWidthStr::width(text) as f64 * CHARACTER + 2.0 * PADDING).ceil()
}

impl Tree {
    /// The tree as an SVG document.
    pub fn to_svg(&self) -> String {
        let (top, tests) = self.labels();
        let mut picture = Group::new().add(text([MARGIN, MARGIN], &top));
        let mut right = MARGIN + width(&top);
        for (class, &value) in self.classes.iter().enumerate().take(COLOURS.len()) {
            let swatch = rectangle([right + PADDING, MARGIN + 6.0], [12.0, 12.0], colour(class));
            picture = picture.add(swatch).add(text([right + 3.0 * PADDING, MARGIN], &name(value)));
            right += PADDING + width(&name(value));
        }
        let (mut depths, y) = (vec![0.0; self.nodes.len()], |at| MARGIN + (at + 1) as f64 * ROW);
        for (at, node) in self.nodes.iter().enumerate() {
            let x = MARGIN + depths[at] * INDENT;
            let (label, fill) = match node.split {
                Some(_) => (format!("{} ?", tests[at]), "#eef1f5"),
                None => (self.leaf_text(&node.summary, LeafDisplay::Predictions), "white"),
            };
            let frame = rectangle([x, y(at)], [width(&label), BOX_HEIGHT], fill);
            picture = picture.add(frame.set("rx", 4).set("stroke", "#556"));
            picture = picture.add(text([x + PADDING, y(at)], &label));
            right = right.max(x + width(&label) + PADDING + BAR);
            let Some(split) = &node.split else {
                picture =
                    picture.add(self.bar([x + width(&label) + PADDING, y(at)], &node.summary));
                continue;
            };
            for (child, answer) in split.branches.into_iter().zip(["yes", "no"]) {
                depths[child] = depths[at] + 1.0;
                let (from, to) = (y(at) + BOX_HEIGHT, y(child) + BOX_HEIGHT / 2.0);
                let elbow = format!("M{},{from}V{to}H{}", x + 12.0, x + INDENT);
                picture = picture
                    .add(Path::new().set("d", elbow).set("fill", "none").set("stroke", "#556"));
                picture =
                    picture.add(text([x + 20.0, y(child) - 10.0], answer).set("font-size", 11));
            }
        }
        let size = [right + MARGIN, y(self.nodes.len()) + MARGIN];
        let document = Document::new().set("width", size[0]).set("height", size[1]);
        let document = document.set("viewBox", (0, 0, size[0], size[1]));
        let picture = picture.set("font-family", "monospace").set("font-size", 13);
        format!("{}\n", document.add(rectangle([0.0, 0.0], size, "white")).add(picture))
    }

    /// The shares of the classes in a leaf.
    fn bar(&self, [mut x, y]: [f64; 2], leaf: &NodeStatistics) -> Group {
        let mut bar = Group::new();
        for class in (0..self.classes.len()).filter(|&class| leaf.values[class] > 0.0) {
            let length = (100.0 * BAR * leaf.values[class] / leaf.weight).round() / 100.0;
            bar = bar.add(rectangle([x, y + 6.0], [length, 12.0], colour(class)));
            x += length;
        }
        bar
    }
}
