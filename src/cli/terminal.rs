//! What the library needs of a terminal: a progress bar, and keys for the tracer.

use std::fmt;
use std::io::{IsTerminal, stderr, stdin};
use std::time::Duration;

use console::{Key, Term};
use indicatif::{ProgressFinish, ProgressStyle};

use crate::builtins::KeyReader;
use crate::commands::{ProgressBar, ProgressBarFactory};
use crate::engine::Machine;

/// Lets a machine use the terminal, if there is one.
pub fn attach(m: &mut Machine) {
    if stderr().is_terminal() {
        *m.state() = ProgressBarFactory(Some(progress_bar));
        *m.state() = KeyReader(stdin().is_terminal().then_some(read_key));
    }
}

/// Ctrl-C and a closed terminal read as `a`, which aborts.
fn read_key() -> char {
    match Term::stderr().read_key_raw() {
        Ok(Key::Char(key)) => key,
        Ok(Key::CtrlC) | Err(_) => 'a',
        Ok(_) => '\n',
    }
}

fn progress_bar() -> Box<dyn ProgressBar> {
    Box::new(bar("{spinner} [{bar:30}] {msg} ({elapsed})", 1))
}

/// A bar that ticks by itself, and goes away when it is dropped.
pub fn bar(template: &str, length: usize) -> indicatif::ProgressBar {
    let style = ProgressStyle::with_template(template);
    let bar = indicatif::ProgressBar::new(length as u64).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is well formed").progress_chars("=> "));
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

impl ProgressBar for indicatif::ProgressBar {
    fn show(&self, text: fmt::Arguments<'_>, done: usize, total: usize) {
        self.set_message(text.to_string());
        self.set_length(total as u64);
        self.set_position(done as u64);
    }

    fn hidden(&self, print: &mut dyn FnMut()) {
        self.suspend(print);
    }
}
