//! Rows of cells as text in columns.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

/// The first column is to the left, and the others are to the right.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    aligned(&rows.into_iter().collect_vec(), 0).map(|line| line + "\n").collect()
}

/// Figures, which are to the right, and then a text of any length.
pub fn left_aligned_last(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows = rows.into_iter().collect_vec();
    let last = rows.first().map_or(0, |row| row.len() - 1);
    aligned(&rows, last).map(|line| format!("  {}\n", line.trim_end())).collect()
}

fn aligned(rows: &[Vec<String>], left: usize) -> impl Iterator<Item = String> {
    let width =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.width()).max();
    let widths = (0..).map_while(width).collect_vec();
    let cell = move |(column, text): (usize, &String)| {
        let gap = " ".repeat(widths[column] - text.width());
        if column == left { format!("{text}{gap}") } else { gap + text }
    };
    rows.iter().map(move |row| row.iter().enumerate().map(&cell).join("  "))
}
