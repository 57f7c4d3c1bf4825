//! Line editing for the toplevel: history, completion and queries of several lines.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Helper};

use crate::engine::Program;
use crate::syntax::{ClauseEnd, chars};

/// The names of the predicates that can be called.
struct PredicateCompleter(BTreeSet<&'static str>);

impl Helper for PredicateCompleter {}
impl Highlighter for PredicateCompleter {}

impl Hinter for PredicateCompleter {
    type Hint = String;
}

impl Completer for PredicateCompleter {
    type Candidate = &'static str;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<&'static str>)> {
        let start = line[..at].trim_end_matches(chars::is_alphanumeric).len();
        let word = &line[start..at];
        let matching =
            self.0.iter().copied().filter(|name| !word.is_empty() && name.starts_with(word));
        Ok((start, matching.collect()))
    }
}

impl Validator for PredicateCompleter {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let text = format!("{}\n", context.input());
        // An empty line gives up on an unfinished query, so that its error is shown.
        let is_done = text.trim().is_empty()
            || text.ends_with("\n\n")
            || ClauseEnd::default().find(text.as_bytes()).is_some();
        Ok(if is_done { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

/// Reads queries from a terminal.
pub struct LineEditor {
    editor: rustyline::Editor<PredicateCompleter, FileHistory>,
    history: Option<PathBuf>,
}

impl LineEditor {
    pub fn new() -> rustyline::Result<LineEditor> {
        let config =
            Config::builder().completion_type(CompletionType::List).max_history_size(1000)?;
        let mut editor = rustyline::Editor::with_config(config.auto_add_history(true).build())?;
        let history = std::env::home_dir().map(|home| home.join(".hornbeam_history"));
        // The toplevel works as well without a history file.
        _ = history.as_ref().map(|file| editor.load_history(file));
        Ok(LineEditor { editor, history })
    }

    /// The next text typed, which is empty after Ctrl-C, or `None` at the end of input.
    pub fn read(&mut self, program: &Program, prompt: &str) -> Option<String> {
        let functors = program.predicates().chain(program.builtins());
        self.editor.set_helper(Some(PredicateCompleter(
            functors.map(|functor| functor.name.as_str()).collect(),
        )));
        let typed = self.editor.readline(prompt);
        _ = self.history.as_ref().map(|file| self.editor.append_history(file));
        match typed {
            Ok(text) => Some(text),
            Err(ReadlineError::Interrupted) => Some(String::new()),
            Err(_) => None,
        }
    }
}
