//! A temporary folder in which to run the `hornbeam` command.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

pub struct Folder(tempfile::TempDir);

/// How a run of the command ended.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// A folder with these files, each a name and its text.
    pub fn new(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::Builder::new().prefix("données et ").tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// The command, with this folder as its working and home directory.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hornbeam"));
        command.args(args).current_dir(self.path()).env("HOME", self.path());
        command
    }

    /// Runs the command after a shell has run `setup`, which may set its limits.
    #[cfg(unix)]
    pub fn in_shell(&self, setup: &str, args: &[&str]) -> std::process::Output {
        let script = format!("{setup}; exec \"$0\" \"$@\"");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_hornbeam")]).args(args);
        command.current_dir(self.path()).output().unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &[&str], input: &str) -> Run {
        let mut command = self.command(args);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// What a goal writes once a file is loaded. Nothing may go wrong.
    #[track_caller]
    pub fn output(&self, file: &str, goal: &str) -> String {
        let run = self.run(&[file, "-g", goal]);
        assert!(run.status == 0 && run.stderr.is_empty(), "{run:?}");
        run.stdout
    }
}
