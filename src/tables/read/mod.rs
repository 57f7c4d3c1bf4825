//! Reading tables from files and from memory.

mod delimited;
mod file;
mod sqlite;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::input::{TableInput, Tables};
use super::table::{Column, Table, cleaned};
use super::{Error, ReadOptions, Result, Schema, names};
use crate::engine::Program;

const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";

/// What a file holds, as far as its first bytes tell.
#[derive(PartialEq)]
enum FileType {
    Database,
    Workbook,
    Folder,
    Text,
}

fn content(path: &Path) -> FileType {
    let mut start = Vec::new();
    // Looking into a pipe would empty it. A file that cannot be read is left for its reader to report.
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(16).read_to_end(&mut start));
    }
    match &start[..] {
        SQLITE_HEADER => FileType::Database,
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => FileType::Workbook,
        _ if path.is_dir() => FileType::Folder,
        _ => FileType::Text,
    }
}

/// Whether a file is a SQLite database, or is named as CSV files are.
pub fn holds_tables(path: &Path) -> bool {
    let is_named = |name| file::has_extension(file::unzipped_name(path), name);
    is_named("csv") || is_named("tsv") || content(path) == FileType::Database
}

/// Whether a file may hold tables for a program: it is a database, or it is like one of the tables
/// of the program's schema.
///
/// A task does not record those files, since they may move, and new ones may lack some columns.
pub fn is_source(path: &Path, program: &Program) -> bool {
    if !path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
        return false;
    }
    if content(path) == FileType::Database {
        return true;
    }
    let Ok(Some(schema)) = Schema::of(program) else { return false };
    let (name, header) = (file::table_name(path), delimited::glance(path));
    schema.tables.iter().any(|table| {
        let is_named = names::compact(&table.name) == names::compact(&name);
        let fields: HashMap<_, _> =
            table.fields.iter().map(|it| names::compact(&it.name)).zip(0..).collect();
        let shared = header.iter().filter_map(|it| fields.get(&names::compact(it))).collect_vec();
        match header.len() {
            // It may need the delimiter that the import was given.
            0 | 1 if is_named => holds_tables(path),
            0 => false,
            all if all == shared.len() => true,
            // Predictions have the key too.
            _ if shared.iter().all(|at| table.key.contains(at)) => false,
            all => is_named || 2 * shared.len() > all,
        }
    })
}

/// A table from memory, without its `missing` texts.
fn checked(table: &Table, missing: &[String]) -> Result<Table> {
    let Table { name, columns, .. } = table;
    if let Some(Column { name: twice, .. }) = columns.iter().duplicates_by(|it| &it.name).next() {
        return Err(Error(format!("the table {name} has two columns named {twice}")));
    }
    if let Some(odd) = columns.iter().find(|column| column.rows() != table.rows()) {
        let [first, odd] = [&columns[0], odd].map(|it| format!("{} has {}", it.name, it.rows()));
        return Err(Error(format!("the columns of {name} need as many rows each: {first}, {odd}")));
    }
    let emptied = |column: &Column| match missing.iter().any(|it| column.texts.contains(&**it)) {
        true => column.rewritten(&column.distinct().collect_vec(), missing),
        false => column.clone(),
    };
    let Table { path, lines, .. } = table;
    let (name, path, lines) = (name.clone(), path.clone(), lines.clone());
    Ok(Table {
        name,
        path,
        lines,
        is_partial: table.is_partial,
        columns: columns.iter().map(emptied).collect(),
        ..Table::default()
    })
}

/// Tables, with what is worth saying about them, and the faults that have kept tables or rows out.
#[derive(Default)]
pub struct ReadTables {
    pub tables: Vec<Table>,
    pub notes: Vec<String>,
    pub faults: Vec<Error>,
}

/// The tables that are given, and what is worth saying about them.
pub fn tables(given: &Tables, reading: &ReadOptions) -> Result<(Vec<Table>, Vec<String>)> {
    let ReadTables { tables, notes, faults } = readable(given, reading);
    Error::of_all(faults).map(|()| (tables, notes))
}

/// As much of them as can be read.
pub fn readable(given: &Tables, reading: &ReadOptions) -> ReadTables {
    let missing = reading.missing.iter().map(|text| cleaned(text).into()).collect();
    let reading = &ReadOptions { missing, ..reading.clone() };
    let read = |input: &TableInput| {
        let mut read = ReadTables::default();
        match tables_in(input, reading, &mut read) {
            Ok(tables) => read.tables = tables,
            Err(error) => read.faults.push(error),
        }
        read
    };
    let mut all = ReadTables::default();
    for ReadTables { tables, notes, faults } in given.0.par_iter().map(read).collect::<Vec<_>>() {
        all.notes.extend(notes);
        all.faults.extend(faults);
        for table in tables {
            let Table { name, path, .. } = &table;
            match all.tables.iter().any(|it| it.name.to_lowercase() == name.to_lowercase()) {
                true => all.faults.push(Error(format!(
                    "{} holds a second table named {name}; rename a file, or make them one",
                    path.display()
                ))),
                false => all.tables.push(table),
            }
        }
    }
    all
}

fn tables_in(
    input: &TableInput,
    reading: &ReadOptions,
    read: &mut ReadTables,
) -> Result<Vec<Table>> {
    let path = match input {
        TableInput::File(path) => path,
        TableInput::Memory(table) => return Ok(vec![checked(table, &reading.missing)?]),
    };
    let refuse = |what: &str| Err(Error(format!("{} is {what}", path.display())));
    match content(path) {
        FileType::Database => sqlite::tables(path, reading),
        FileType::Text => Ok(vec![delimited::table(path, reading, read)?]),
        FileType::Workbook => refuse("a workbook or an archive; save it as CSV"),
        FileType::Folder => refuse("a folder; name the files in it"),
    }
}
