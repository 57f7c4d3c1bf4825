//! The text of a table's file, which is unzipped if its name ends in `.gz`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::syntax::Encoding;

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// A file's name without its `.gz`.
pub fn unzipped_name(path: &Path) -> &Path {
    path.file_stem().filter(|_| has_extension(path, "gz")).map_or(path, Path::new)
}

pub fn table_name(path: &Path) -> String {
    unzipped_name(path).file_stem().unwrap_or_default().to_string_lossy().into()
}

pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    Ok(if has_extension(path, "gz") { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// A file's text, as [`Encoding::read`] gives it.
pub fn text(path: &Path, encoding: Encoding) -> io::Result<Vec<u8>> {
    if !has_extension(path, "gz") {
        return encoding.read(path);
    }
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes)?;
    match bytes.starts_with(super::SQLITE_HEADER) {
        true => Err(io::Error::other("it is a zipped database; unzip it")),
        false => encoding.decode(bytes),
    }
}
