//! CSV files as spreadsheets save them: any delimiter, with titles, blank rows and totals.

use std::cmp::Reverse;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord};
use itertools::Itertools;
use rayon::prelude::*;

use super::{ReadTables, file};
use crate::tables::numbers::{self, Decimal};
use crate::tables::table::{BLANKS, Column, Table, TableOrigin};
use crate::tables::{Error, ReadOptions, Result, dates, names};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The rows that decide the delimiter and the header.
const SAMPLE: usize = 60;
/// The header is among this many rows that are not blank.
const MOST_TITLES: usize = 20;
/// About how many cells are read before their columns take them in, each on its own thread.
const BATCH_CELLS: usize = 1 << 16;
/// How many more lines an error about a row of the wrong length names.
const MOST_MISFITS: usize = 10;
const TOTALS: [&str; 6] = ["total", "totals", "grandtotal", "sum", "summe", "gesamt"];

/// A file's text, and how far its lines have been counted.
struct CsvText<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    counted: usize,
    line: u32,
}

impl CsvText<'_> {
    /// The line of the first character from an offset on, which is not before the last one.
    ///
    /// The reader's own count misses blank lines, and those that end in a carriage return.
    fn line_at(&mut self, offset: usize) -> u32 {
        let bytes = self.bytes;
        let start = offset + bytes[offset..].iter().take_while(|it| b"\r\n".contains(it)).count();
        let ends = memchr::memchr2_iter(b'\n', b'\r', &bytes[self.counted..start]);
        let is_last = |at: &usize| !bytes[self.counted + at..].starts_with(b"\r\n");
        self.line += ends.filter(is_last).count() as u32;
        self.counted = start;
        self.line
    }

    fn fault(&self, line: u32, what: &str) -> Error {
        Error(format!("{}, line {line}: {what}", self.path.display()))
    }
}

fn reader(bytes: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(bytes)
}

fn cells(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(|cell| cell.trim_matches(BLANKS))
}

fn filled(record: &StringRecord) -> impl Iterator<Item = &str> {
    cells(record).filter(|cell| !cell.is_empty())
}

fn is_amount(cell: &str) -> bool {
    [Decimal::Point, Decimal::Comma].iter().any(|&mark| numbers::parse(cell, mark).is_some())
        || dates::is_date(cell)
}

/// The first rows that are not blank.
fn sample(bytes: &[u8], delimiter: u8) -> Vec<StringRecord> {
    let records = reader(bytes, delimiter).into_records().map_while(Result::ok);
    records.filter(|record| filled(record).next().is_some()).take(SAMPLE).collect()
}

/// How many rows have the commonest number of cells above one, and that number.
fn regularity(rows: &[StringRecord]) -> (usize, usize) {
    let widths = rows.iter().map(StringRecord::len).filter(|&width| width > 1).counts();
    widths.into_iter().map(|(width, count)| (count, width)).max().unwrap_or((0, 1))
}

/// The place of the header: the fullest early row of names that are not among the data below.
fn header(rows: &[StringRecord]) -> Option<usize> {
    let usual = regularity(rows).1;
    let width = |at: usize| match filled(&rows[at]).count() {
        // A data frame's index has no name.
        count if count + 1 == usual && cells(&rows[at]).next() == Some("") => usual,
        count => count,
    };
    let most = (0..rows.len().min(MOST_TITLES)).map(width).max()?;
    let wide = (0..rows.len().min(MOST_TITLES))
        .filter(|&at| 2 * width(at) > most.min(usual) || width(at) > 1 && rows[at].len() == usual);
    let is_data = |at: usize| {
        let recurs = |(column, cell): (usize, &str)| {
            !cell.is_empty() && rows[at + 1..].iter().any(|row| row.get(column) == Some(cell))
        };
        filled(&rows[at]).any(is_amount) || rows[at].iter().enumerate().any(recurs)
    };
    let is_full = |&at: &usize| 2 * width(at) > most.min(usual);
    // Rows of details may have dates in them, but the header comes before any full row of data.
    let above = wide.clone().take_while(|&at| width(at) < most.min(usual) || !is_data(at));
    let named = above.filter(|&at| !is_data(at)).min_by_key(|&at| Reverse(width(at).min(usual)));
    named.filter(is_full).or(wide.clone().find(is_full)).or(Some(0))
}

/// Whether the last row sums up the others.
fn is_total(record: &StringRecord, columns: &[Column]) -> bool {
    let mut words =
        cells(record).zip(columns).filter(|(cell, _)| !cell.is_empty() && !is_amount(cell));
    words.next().is_some_and(|(cell, column)| {
        TOTALS.contains(&&*names::compact(cell)) && !column.texts.contains(cell)
    }) && words.next().is_none()
}

/// Whether the text of a record ends inside quotes, so that it has swallowed the rest of the file.
fn is_unclosed(text: &[u8], delimiter: u8) -> bool {
    reader(&[text, b"\nend"].concat(), delimiter).into_byte_records().count() == 1
}

/// Whether some lines, were it not for their quotes, have numbers and dates in the same places.
fn are_rows(text: &str, delimiter: u8) -> bool {
    let amounts = |line: &str| {
        let cells = line.split(char::from(delimiter)).map(|cell| cell.trim_matches('"').trim());
        cells.map(is_amount).collect_vec()
    };
    let shape = text.lines().filter(|line| !line.is_empty()).map(amounts).all_equal_value();
    shape.is_ok_and(|it| it.contains(&true))
}

pub fn table(path: &Path, reading: &ReadOptions, found: &mut ReadTables) -> Result<Table> {
    let bytes = file::text(path, reading.encoding.unwrap_or_default())
        .map_err(|error| Error(format!("cannot read {}: {error}", path.display())))?;
    let mut text = CsvText { path, bytes: &bytes, counted: 0, line: 1 };
    if let Err(error) = str::from_utf8(&bytes) {
        let line = text.line_at(error.valid_up_to());
        let guess = if bytes.contains(&0) { "utf-16" } else { "latin1" };
        let what = format!("the text is not UTF-8; name its encoding, as in --encoding {guess}");
        return Err(text.fault(line, &what));
    }
    let (delimiter, start) = layout(&bytes, reading).ok_or_else(|| {
        Error(format!("{} is empty; expected a row of column names", path.display()))
    })?;
    let mut rows = RowReader {
        reader: reader(&bytes[start..], delimiter),
        delimiter,
        start,
        last: start,
        text,
    };
    let mut table = Table {
        name: file::table_name(path),
        path: path.into(),
        source: TableOrigin::Delimited(delimiter),
        ..Table::default()
    };
    let read = rows.fill(&mut table, reading, found);
    if is_unclosed(&bytes[rows.last..], delimiter) {
        // What the quote swallowed was a row of the wrong length, too.
        let place = rows.text.fault(rows.text.line, "").0;
        found.faults.retain(|it| !it.0.starts_with(&place));
        return Err(rows.text.fault(rows.text.line, "a quote opens here and is never closed"));
    }
    read.map(|()| table)
}

/// The names of a file's columns, as far as its start shows them with no options.
pub fn glance(path: &Path) -> Vec<String> {
    let mut start = Vec::new();
    _ = file::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let (delimiter, at) = layout(start.as_bytes(), &ReadOptions::default()).unwrap_or((b',', 0));
    let rows = sample(&start.as_bytes()[at..], delimiter);
    rows.iter().take(1).flat_map(filled).map(String::from).collect()
}

/// The delimiter, and the offset of the header.
fn layout(bytes: &[u8], reading: &ReadOptions) -> Option<(u8, usize)> {
    let stated = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes) {
        [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => Some(*delimiter),
        _ => None,
    };
    let likeliest =
        || DELIMITERS.into_iter().min_by_key(|&it| Reverse(regularity(&sample(bytes, it))));
    let delimiter = reading.delimiter.map(|it| it.0).or(stated).or_else(likeliest)?;
    let rows = sample(bytes, delimiter);
    let rows = rows.get(usize::from(stated.is_some())..)?;
    Some((delimiter, rows[header(rows)?].position()?.byte() as usize))
}

struct RowReader<'a> {
    reader: csv::Reader<&'a [u8]>,
    delimiter: u8,
    /// The offsets of the header, and of the last row that was read.
    start: usize,
    last: usize,
    text: CsvText<'a>,
}

impl RowReader<'_> {
    /// Reads the next row that is not blank, and gives its line.
    fn next(&mut self, record: &mut StringRecord) -> Option<u32> {
        while self.reader.read_record(record).expect("the text is UTF-8, and in memory") {
            if filled(record).next().is_some() {
                self.last = self.start + record.position()?.byte() as usize;
                return Some(self.text.line_at(self.last));
            }
        }
        None
    }

    /// What is wrong with a row, given the header's line and its least and most cells.
    fn misfit(
        &self,
        row: &StringRecord,
        header: u32,
        width: RangeInclusive<usize>,
    ) -> Option<String> {
        let (needed, width) = width.into_inner();
        if row.len() < needed || cells(row).skip(width).any(|cell| !cell.is_empty()) {
            return Some(miscount(row.len(), header, needed));
        }
        // Between two stray quotes, whole rows become one cell, and the count still fits.
        let has_rows = |cell: &str| {
            let count = |byte| memchr::memchr_iter(byte, cell.as_bytes()).count();
            width > 3 && count(b'\n') > 0 && count(self.delimiter) == count(b'\n') * (width - 1)
        };
        let text = || {
            let end = self.start + self.reader.position().byte() as usize;
            String::from_utf8_lossy(&self.text.bytes[self.last..end])
        };
        // An address of two lines may have as many commas by chance, but is quoted as it should be,
        // and its lines are not like each other.
        let is_stray = |cell: &str| {
            !text().contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
                || are_rows(&text(), self.delimiter)
        };
        (row.as_slice().contains('\n') && row.iter().any(|cell| has_rows(cell) && is_stray(cell)))
            .then(|| "a quote opens here and is closed only in a later row".into())
    }

    fn fill(
        &mut self,
        table: &mut Table,
        reading: &ReadOptions,
        ReadTables { notes, faults, .. }: &mut ReadTables,
    ) -> Result<()> {
        let mut header = StringRecord::new();
        let first = self.next(&mut header).expect("the header is not blank");
        table.columns = columns(&header).map_err(|what| self.text.fault(first, &what))?;
        let needed = cells(&header).positions(|name| !name.is_empty()).last().unwrap_or(0) + 1;
        let path = self.text.path.display();
        let mut batch = vec![StringRecord::new(); (BATCH_CELLS / header.len()).max(2)];
        let (mut held, mut footer, mut misfits) = (0, None, Vec::new());
        while let Some(line) = self.next(&mut batch[held]) {
            if batch[held].len() == 1 && needed > 1 {
                footer = footer.or(Some(line));
                continue;
            }
            misfits.extend(footer.take().map(|line| (line, miscount(1, first, needed))));
            if let Some(what) = self.misfit(&batch[held], first, needed..=header.len()) {
                misfits.push((line, if misfits.is_empty() { what } else { String::new() }));
                continue;
            }
            table.lines.push(line);
            held += 1;
            // The last row is held back, as it may be one of totals.
            if held == batch.len() {
                append(&mut table.columns, &batch[..held - 1], reading);
                batch.swap(0, held - 1);
                held = 1;
            }
        }
        if let Some(((line, what), others)) = misfits.split_first() {
            let lines = others.iter().take(MOST_MISFITS).map(|it| it.0).join(", ");
            let others = match others.len() {
                0 => String::new(),
                1..=MOST_MISFITS => format!("; look at line(s) {lines} too"),
                count => format!("; look at lines {lines} and {} more too", count - MOST_MISFITS),
            };
            let fault = self.text.fault(*line, &format!("{what}{others}"));
            // With so many rows gone, what the rest are like says little.
            if misfits.len() > table.lines.len() {
                return Err(fault);
            }
            faults.push(fault);
        }
        if let Some((last, others)) = batch[..held].split_last() {
            append(&mut table.columns, others, reading);
            match table.lines.pop_if(|_| is_total(last, &table.columns)) {
                Some(line) => {
                    notes.push(format!("{path}, line {line}: the row of totals is left out"))
                }
                None => append(&mut table.columns, std::slice::from_ref(last), reading),
            }
        }
        notes.extend(
            footer.map(|line| format!("{path}, line {line}: the text below the table is left out")),
        );
        let mut unnamed = cells(&header).map(str::is_empty);
        table.columns.retain(|column| unnamed.next() == Some(false) || !column.texts.is_empty());
        Ok(())
    }
}

fn miscount(found: usize, header: u32, needed: usize) -> String {
    format!(
        "there are {found} cell(s), but the header on line {header} has {needed}; \
         put quotes round a cell that holds the delimiter, or give --delimiter"
    )
}

fn append(columns: &mut [Column], rows: &[StringRecord], reading: &ReadOptions) {
    columns.par_iter_mut().enumerate().for_each(|(at, column)| {
        rows.iter().for_each(|row| column.push(row.get(at).unwrap_or(""), &reading.missing));
    });
}

fn columns(header: &StringRecord) -> Result<Vec<Column>, String> {
    if let Some(cell) = cells(header).next().filter(|cell| is_amount(cell)) {
        return Err(format!("expected the names of the columns, not {}", names::quoted(cell)));
    }
    let name = |(at, name): (usize, &str)| match name {
        "" => format!("unnamed {}", at + 1),
        _ => name.into(),
    };
    let names: Vec<String> = cells(header).enumerate().map(name).collect();
    match names.iter().duplicates().next() {
        Some(name) => Err(format!("two columns are named {}; rename one", names::quoted(name))),
        None => Ok(names.iter().map(|name| Column::named(name)).collect()),
    }
}
