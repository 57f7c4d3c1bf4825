//! The flags that scripts give SWI-Prolog and YAP, so that they can start Hornbeam instead.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::task::TaskFormat;
use crate::task::format::{has_extension, is_stem_of};

/// Flags that tune those systems, and mean nothing here.
const WITHOUT_EFFECT: &[&str] = &[
    "-O",
    "--nosignals",
    "--no-signals",
    "--no-tty",
    "--nodebug",
    "--no-debug",
    "--no-packs",
    "--no-threads",
    "--on-error",
    "--on-warning",
    "--table-space",
    "--table_space",
];

#[derive(clap::Args)]
#[command(next_help_heading = "As in SWI-Prolog and YAP")]
pub struct HostFlags {
    /// Print no banner and no notes
    #[arg(short, long)]
    pub quiet: bool,

    /// Run this goal in place of the toplevel
    #[arg(short, short_alias = 'z', value_name = "GOAL", allow_hyphen_values = true)]
    pub toplevel: Option<String>,

    /// Consult this file first, unless it is `none`
    #[arg(short = 'f', value_name = "FILE")]
    init_file: Option<PathBuf>,

    /// Consult this file, whatever its name; may be repeated
    #[arg(short, value_name = "FILE")]
    scripts: Vec<PathBuf>,

    /// Consult this file, and open the toplevel even after -g; may be repeated
    #[arg(short, value_name = "FILE")]
    pub loaded: Vec<PathBuf>,

    /// Consult this file, and exit
    #[arg(short = 'L', value_name = "FILE")]
    pub batch: Option<PathBuf>,

    /// Set a Prolog flag; may be repeated
    #[arg(short = 'D', value_name = "FLAG=VALUE")]
    pub defined: Vec<String>,

    /// Set the flag stack_limit, such as 4g or 512m
    #[arg(long, alias = "stack_limit", value_name = "SIZE", value_parser = bytes)]
    pub stack_limit: Option<usize>,

    /// The program's own arguments, which it finds in the flag argv
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

impl HostFlags {
    /// Whether the command was written for a system whose toplevel follows the goals of `-g`.
    pub fn are_given(&self) -> bool {
        self.quiet || self.init_file.is_some() || !self.scripts.is_empty()
    }

    /// The files to consult, in order, and the program's arguments, given the words with no flag.
    pub fn files_and_argv(&self, words: &[PathBuf]) -> (Vec<PathBuf>, Vec<String>) {
        let named = self.scripts.iter().chain(&self.loaded).chain(&self.batch);
        let is_first_a_file = named.clone().next().is_none();
        let is_file =
            |&(at, word): &(usize, &PathBuf)| at == 0 && is_first_a_file || is_source(word);
        let (files, rest) = words.split_at(words.iter().enumerate().take_while(is_file).count());
        let init_file = self.init_file.iter().filter(|&file| file != Path::new("none"));
        let rest = rest.iter().map(|word| word.to_string_lossy().into_owned());
        (
            init_file.chain(named).chain(files).cloned().collect(),
            rest.chain(self.arguments.iter().cloned()).collect(),
        )
    }
}

fn is_source(word: &Path) -> bool {
    let is_named = |extension| has_extension(word, extension) || is_stem_of(word, extension);
    ["pl", "yap", "pro", "prolog"].into_iter().any(is_named) || TaskFormat::of_file(word).is_some()
}

fn bytes(size: &str) -> Result<usize, &'static str> {
    let size = size.to_ascii_lowercase();
    let units = ['b', 'k', 'm', 'g'].into_iter().zip([0, 10, 20, 30]);
    let mut split = units.filter_map(|(unit, shift)| Some((size.strip_suffix(unit)?, shift)));
    let (digits, shift) = split.next().unwrap_or((&size, 0));
    let bytes = digits.parse::<usize>().ok().and_then(|count| count.checked_mul(1 << shift));
    bytes.filter(|&bytes| bytes > 0).ok_or("expected a size, such as 4g or 512m")
}

/// The command line with the flags of a `#!` line apart. The kernel passes them as one word.
fn with_script_flags_split(mut words: Vec<OsString>) -> Vec<OsString> {
    let mut start = [0; 2];
    if let [_, flags, script, ..] = &words[..]
        && let Some(flags) = flags.to_str().filter(|flags| flags.starts_with('-'))
        && Path::new(script).is_file()
        && File::open(script).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"#!"
    {
        let flags: Vec<OsString> = flags.split_whitespace().map(OsString::from).collect();
        words.splice(1..2, flags);
    }
    words
}

/// The command line without what clap cannot read: the sizes of stacks, such as `-s50000` and
/// `-G8g`, the flags without effect, and YAP's `-L -- FILE`.
pub fn normalised(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words = with_script_flags_split(words.collect()).into_iter().peekable();
    let mut kept = Vec::<OsString>::new();
    let is_sized = |flag: &str| ["-s", "-h", "-t", "-G", "-L", "-T", "-A"].contains(&flag);
    let is_size = |word: &OsString| word.to_str().is_some_and(|size| bytes(size).is_ok());
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        let (flag, size) = text.split_at_checked(2).unwrap_or_default();
        match text {
            "--" => {
                let script = words.next_if(|_| kept.last().is_some_and(|last| last == "-L"));
                return kept.into_iter().chain(script).chain([word]).chain(words).collect();
            }
            _ if is_sized(flag) && (size == "0" || bytes(size).is_ok()) => {}
            _ if is_sized(text) && words.next_if(is_size).is_some() => {}
            _ if WITHOUT_EFFECT.contains(&text.split('=').next().unwrap_or(text)) => {}
            _ => kept.push(word),
        }
    }
    kept
}
