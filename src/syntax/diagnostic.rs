//! Places in source files, and messages about them.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::term::Atom;

/// A place in a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    pub(crate) file: Atom,
    /// The line, from 1.
    pub line: u32,
    /// The character in the line, from 1.
    pub column: u32,
}

impl Location {
    /// The file's path, as the user would write it.
    pub fn file(&self) -> &'static str {
        self.file.as_str()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl serde::Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Severity {
    /// Part of the input was lost or could not be used.
    Error,
    /// The input was used, but may not mean what its author intended.
    Warning,
}

/// The source line of a message, cut to a readable width.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct SourceExcerpt {
    text: String,
    /// The byte of `text` that the message points at.
    at: usize,
}

impl SourceExcerpt {
    /// The bytes kept on each side of the place.
    const REACH: usize = 60;

    pub(super) fn new(source: &[u8], offset: usize) -> SourceExcerpt {
        let in_line = |byte: &&u8| !matches!(byte, b'\n' | b'\r');
        let (before, after) = source.split_at(offset);
        let back = before.iter().rev().take(Self::REACH).take_while(in_line).count();
        let ahead = after.iter().take(Self::REACH).take_while(in_line).count();
        let cut = |kept| if kept == Self::REACH { "..." } else { "" };
        let before = cut(back).to_owned() + &String::from_utf8_lossy(&before[offset - back..]);
        let text = before.clone() + &String::from_utf8_lossy(&after[..ahead]) + cut(ahead);
        SourceExcerpt { text, at: before.len() }
    }
}

/// An error or a warning for the user.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Diagnostic {
    /// Whether it is an error.
    pub severity: Severity,
    /// Where it arose.
    pub location: Option<Location>,
    /// What is wrong, in a sentence without a capital or a full stop.
    pub message: String,
    pub(super) excerpt: Option<SourceExcerpt>,
}

impl Diagnostic {
    /// An error.
    pub fn error(location: Option<Location>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, location, message: message.into(), excerpt: None }
    }

    /// A warning.
    pub fn warning(location: Option<Location>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(location, message) }
    }

    /// Whether it is an error.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (level, word) =
            if self.is_error() { (Level::ERROR, "error") } else { (Level::WARNING, "warning") };
        let Some(location) = self.location else { return write!(f, "{word}: {}", self.message) };
        let title = format!("{location}: {}", self.message);
        let Some(SourceExcerpt { text, at }) = &self.excerpt else {
            return write!(f, "{word}: {title}");
        };
        let snippet = Snippet::source(text)
            .line_start(location.line as usize)
            .annotation(AnnotationKind::Primary.span(*at..*at));
        f.write_str(&Renderer::plain().render(&[level.primary_title(title).element(snippet)]))
    }
}
