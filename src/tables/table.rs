//! A table of text, with each column's distinct values stored once.

use std::path::PathBuf;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use smallvec::SmallVec;

use super::{Error, Result, ValueType, names, numbers};

/// What is trimmed from a cell, here and in exported SQL.
pub const BLANKS: [char; 5] = [' ', '\t', '\n', '\r', '\u{a0}'];

/// How many of a column's texts show what it is like.
const SAMPLE: usize = 500;

/// The code of an empty cell.
const EMPTY: u32 = u32::MAX;

/// A cell's text without what programs add to it: blanks, and `.0` after a whole number.
pub fn cleaned(text: &str) -> &str {
    let text = text.trim_matches(BLANKS);
    let is_whole = |digits: &&str| {
        digits.ends_with(|c: char| c.is_ascii_digit())
            && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-'))
    };
    text.strip_suffix(".0").filter(is_whole).unwrap_or(text)
}

#[derive(Clone, Default)]
pub struct Column {
    pub name: String,
    /// The distinct texts, as they first appear. A text's place here is its *code*.
    pub texts: IndexSet<Box<str>, RandomState>,
    /// The number of cells with each code.
    pub counts: Vec<u32>,
    cells: Vec<u32>,
    /// Whether each code is of a database's floating-point number. It ends at the last that is.
    reals: Vec<bool>,
    /// The first row whose cell is a BLOB, or text that is not UTF-8.
    pub undecoded: Option<usize>,
    /// The number of BLOBs.
    pub blobs: usize,
    /// Whether a join to it ignores the case of ASCII letters, as SQLite's `NOCASE` does.
    pub ignores_case: bool,
    /// What it is known to hold, if it came with a type.
    pub value_type: Option<ValueType>,
}

impl Column {
    pub fn named(name: &str) -> Column {
        Column { name: name.into(), ..Column::default() }
    }

    /// A column of empty cells.
    pub fn blank(rows: usize) -> Column {
        Column { cells: vec![EMPTY; rows], ..Column::default() }
    }

    /// Appends a cell. One that says `missing` is empty.
    pub fn push(&mut self, text: &str, missing: &[String]) {
        let text = cleaned(text);
        if text.is_empty() || missing.iter().any(|it| it == text) {
            return self.cells.push(EMPTY);
        }
        let code = self.texts.get_index_of(text).unwrap_or_else(|| {
            self.counts.push(0);
            self.texts.insert_full(text.into()).0
        });
        self.counts[code] += 1;
        self.cells.push(code as u32);
    }

    pub fn rows(&self) -> usize {
        self.cells.len()
    }

    /// The same cells, with another text for each code. One that says `missing` is empty.
    pub fn rewritten(&self, texts: &[impl AsRef<str>], missing: &[String]) -> Column {
        let mut column = self.emptied();
        for code in (0..self.rows()).map(|row| self.code(row)) {
            column.push(code.map_or("", |code| texts[code].as_ref()), missing);
            if code.is_some_and(|code| self.is_real(code)) {
                column.mark_real();
            }
        }
        column
    }

    /// A column like this one, with no rows.
    pub fn emptied(&self) -> Column {
        let Column { ignores_case, value_type, .. } = *self;
        Column { ignores_case, value_type, ..Column::named(&self.name) }
    }

    /// Appends some cells of another column.
    pub fn extend(&mut self, other: &Column, rows: impl IntoIterator<Item = u32>) {
        for code in rows.into_iter().map(|row| other.code(row as usize)) {
            self.push(code.map_or("", |code| &other.texts[code]), &[]);
            if code.is_some_and(|code| other.is_real(code)) {
                self.mark_real();
            }
        }
    }

    /// Records that the last cell was a floating-point number, and no text.
    pub fn mark_real(&mut self) {
        if let Some(code) = self.code(self.cells.len() - 1) {
            self.reals.resize(self.texts.len(), false);
            self.reals[code] = true;
        }
    }

    pub fn is_real(&self, code: usize) -> bool {
        self.reals.get(code) == Some(&true)
    }

    /// Whether it holds BLOBs and nothing else.
    pub fn is_binary(&self) -> bool {
        self.blobs > 0 && self.blobs >= self.filled()
    }

    pub fn code(&self, row: usize) -> Option<usize> {
        Some(self.cells[row]).filter(|&code| code != EMPTY).map(|code| code as usize)
    }

    pub fn text(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| &*self.texts[code])
    }

    /// The distinct texts, in the order of their codes.
    pub fn distinct(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.texts.iter().map(|text| &**text)
    }

    /// Some of the distinct texts, evenly spread, without `NA` and its like.
    pub fn sample(&self) -> Vec<&str> {
        let codes = (0..self.texts.len()).step_by(self.texts.len().div_ceil(SAMPLE).max(1));
        codes.map(|code| &*self.texts[code]).filter(|text| !numbers::is_unknown(text)).collect()
    }

    /// The number of cells that are not empty.
    pub fn filled(&self) -> usize {
        self.counts.iter().map(|&count| count as usize).sum()
    }

    /// Whether every row has a text of its own.
    pub fn is_unique(&self) -> bool {
        self.texts.len() == self.cells.len()
    }

    pub fn first_row(&self, code: usize) -> usize {
        self.cells.iter().position(|&it| it as usize == code).expect("each code is in a cell")
    }
}

/// What a table was read from.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum TableOrigin {
    Delimited(u8),
    /// A database, or columns in memory.
    #[default]
    Database,
}

/// A foreign key that a database declares. With no `targets` it refers to the primary key.
#[derive(Clone)]
pub struct ForeignKey {
    pub columns: Vec<String>,
    pub table: String,
    pub targets: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Table {
    pub name: String,
    pub path: PathBuf,
    pub source: TableOrigin,
    pub columns: Vec<Column>,
    /// Each row's line in its file, or its number in its database table.
    pub lines: Vec<u32>,
    /// The primary key that is declared.
    pub primary: Vec<usize>,
    pub references: Vec<ForeignKey>,
    /// Whether it has only some of its rows, as a fold does, so that others may refer to the rest.
    pub is_partial: bool,
}

type Codes = SmallVec<[u32; 4]>;

/// For each row of a table, the row of another that it refers to.
pub type Links = Vec<Option<u32>>;

impl Table {
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn find(&self, column: &str) -> Option<usize> {
        names::find(column, self.columns.iter().map(|column| &*column.name))
    }

    /// Some of its rows, which keep their places in messages.
    pub fn selected(&self, rows: &[u32]) -> Table {
        let cells = |column: &Column| {
            let mut selected = column.emptied();
            selected.extend(column, rows.iter().copied());
            selected
        };
        Table {
            name: self.name.clone(),
            path: self.path.clone(),
            source: self.source,
            columns: self.columns.iter().map(cells).collect(),
            lines: rows.iter().map(|&row| self.lines[row as usize]).collect(),
            ..Table::default()
        }
    }

    /// `table.column`, or `table.first,second`, as options name them.
    pub fn label(&self, columns: &[usize]) -> String {
        format!("{}.{}", self.name, columns.iter().map(|&at| &self.columns[at].name).join(","))
    }

    /// Where a row is, for a message.
    pub fn place(&self, row: usize) -> String {
        let (path, line) = (self.path.display(), self.lines[row]);
        match self.source {
            TableOrigin::Delimited(_) => format!("{path}, line {line}"),
            TableOrigin::Database => format!("{path}, row {line} of {}", self.name),
        }
    }

    /// An error about the first cell that has a code.
    pub fn fault(&self, column: usize, code: usize, what: &str) -> Error {
        let Column { name, texts, .. } = &self.columns[column];
        let place = self.place(self.columns[column].first_row(code));
        Error(format!("{place}: {} in column {name} {what}", names::quoted(&texts[code])))
    }

    /// Checks that a column which is used has only numbers and text.
    pub fn check_text(&self, at: usize) -> Result<()> {
        let Column { name, undecoded, blobs, .. } = &self.columns[at];
        let Some(row) = *undecoded else { return Ok(()) };
        let what = match blobs {
            0 => "text that is not UTF-8; convert it to UTF-8",
            _ => "a BLOB; store it as text, as hex() or CAST gives it",
        };
        let (place, label) = (self.place(row), names::for_shell(&self.label(&[at])));
        Err(Error(format!("{place}: column {name} has {what}, or import with --ignore {label}")))
    }

    fn codes(&self, columns: &[usize], row: usize) -> Option<Codes> {
        columns.iter().map(|&at| self.columns[at].code(row).map(|code| code as u32)).collect()
    }

    /// The row that has each combination of codes. It is an error if two share one.
    fn index(&self, columns: &[usize]) -> Result<HashMap<Codes, u32>> {
        let mut index = HashMap::default();
        for row in 0..self.rows() {
            let earlier = self.codes(columns, row).and_then(|it| index.insert(it, row as u32));
            if let Some(earlier) = earlier {
                let text = columns.iter().filter_map(|&at| self.columns[at].text(row)).join(", ");
                return Err(Error(format!(
                    "{}: {} in {} is repeated from {}",
                    self.place(row),
                    names::quoted(&text),
                    self.label(columns),
                    self.place(earlier as usize),
                )));
            }
        }
        Ok(index)
    }

    /// Checks that no two rows have the same texts in these columns. Rows with none are let be.
    pub fn check_distinct(&self, columns: &[usize]) -> Result<()> {
        match columns {
            &[only] if self.columns[only].is_unique() => Ok(()),
            _ => self.index(columns).map(drop),
        }
    }

    /// Checks that these columns name every row.
    pub fn check_key(&self, columns: &[usize]) -> Result<()> {
        for &at in columns {
            if let Some(row) = self.columns[at].cells.iter().position(|&code| code == EMPTY) {
                return Err(Error(format!("{}: {} is empty", self.place(row), self.label(&[at]))));
            }
        }
        self.check_distinct(columns)
    }

    /// Follows some columns to the rows of `parent` that have the same texts in `targets`.
    pub fn links(&self, columns: &[usize], parent: &Table, targets: &[usize]) -> Result<Links> {
        if targets.iter().any(|&at| parent.columns[at].ignores_case) {
            let lowered = |table: &Table, columns: &[usize]| {
                let column = |(&at, &target): (&usize, &usize)| {
                    let (column, is_lowered) =
                        (&table.columns[at], parent.columns[target].ignores_case);
                    let text =
                        |it: &str| if is_lowered { it.to_ascii_lowercase() } else { it.into() };
                    let texts = column.distinct().map(text).collect_vec();
                    Column { ignores_case: false, ..column.rewritten(&texts, &[]) }
                };
                let Table { name, path, source, lines, .. } = table;
                let (name, path, lines) = (name.clone(), path.clone(), lines.clone());
                let columns = columns.iter().zip(targets).map(column).collect();
                Table { name, path, source: *source, lines, columns, ..Table::default() }
            };
            let all = (0..targets.len()).collect_vec();
            return lowered(self, columns).links(&all, &lowered(parent, targets), &all);
        }
        let translate = |(&own, &theirs): (&usize, &usize)| -> Links {
            let known = &parent.columns[theirs].texts;
            let code = |text| known.get_index_of(text).map(|code| code as u32);
            self.columns[own].distinct().map(code).collect()
        };
        let translated: Vec<Links> = columns.iter().zip(targets).map(translate).collect();
        let code = |row, at: usize| translated[at][self.columns[columns[at]].code(row)?];
        if matches!(targets, &[only] if parent.columns[only].is_unique()) {
            // In a unique column, a text's code is its row.
            return Ok((0..self.rows()).map(|row| code(row, 0)).collect());
        }
        let index = parent.index(targets)?;
        let codes = |row| (0..columns.len()).map(|at| code(row, at)).collect::<Option<Codes>>();
        Ok((0..self.rows()).map(|row| index.get(&codes(row)?).copied()).collect())
    }

    /// The rows that refer to something, but to no row.
    pub fn orphans(&self, columns: &[usize], links: &Links) -> impl Iterator<Item = usize> {
        (0..self.rows()).filter(|&row| links[row].is_none() && self.codes(columns, row).is_some())
    }
}
