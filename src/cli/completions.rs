//! `hornbeam completions SHELL`

use clap::CommandFactory;
use clap_complete::Shell;

use super::arguments::CommandLine;
use super::output::print_result;
use crate::engine::Machine;

/// Print the script with which a shell completes Hornbeam's commands and options
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hornbeam completions bash > ~/.local/share/bash-completion/completions/hornbeam
  hornbeam completions zsh > ~/.zfunc/_hornbeam
  hornbeam completions fish > ~/.config/fish/completions/hornbeam.fish")]
pub struct CompletionsCommand {
    /// The shell
    shell: Shell,
}

impl CompletionsCommand {
    pub fn run(&self, m: &mut Machine) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "hornbeam", &mut script);
        print_result(m, &String::from_utf8(script)?)
    }
}
