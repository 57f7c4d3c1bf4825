//! Options that the library declares, as flags of the command line.

use std::ops::Deref;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::options::{DeclaredOption, Occurs, OptionSet, Parse, Vocabulary};

/// A flag for each option of a set.
#[derive(Clone)]
pub struct Flags<T>(T);

impl<T> Deref for Flags<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Reads one of the names of a choice, which help and completions then list.
pub fn choice<T: Parse + Clone + Send + Sync + 'static>() -> impl TypedValueParser<Value = T> {
    names(T::vocabulary()).try_map(|name| T::parse(&name))
}

fn names(vocabulary: Vocabulary) -> PossibleValuesParser {
    PossibleValuesParser::new(
        vocabulary
            .iter()
            .map(|&(names, help)| PossibleValue::new(names[0]).aliases(&names[1..]).help(help)),
    )
}

fn flag<T: OptionSet + Default>(option: &'static DeclaredOption) -> Arg {
    let DeclaredOption { name, value, help, occurs, excludes, vocabulary } = *option;
    let flag = Arg::new(name).long(name).help(help).conflicts_with_all(excludes);
    let Some(value) = value else {
        return flag.action(ArgAction::Set).num_args(0).default_missing_value("");
    };
    let flag = match vocabulary() {
        listed if !listed.is_empty() => flag.value_parser(names(listed)),
        _ => flag.value_parser(move |text: &str| {
            T::default().store(name, text).map(|()| text.to_owned())
        }),
    };
    let flag = match value.strip_suffix("...") {
        Some(each) if each.ends_with(',') => flag.value_name(value).value_delimiter(','),
        Some(each) => flag.value_name(each).num_args(1..),
        // A cell of a table may be -1 or -.
        None => flag.value_name(value).allow_hyphen_values(matches!(value, "TEXT" | "CLASS")),
    };
    let action = if occurs == Occurs::Repeated { ArgAction::Append } else { ArgAction::Set };
    flag.action(action).required(occurs == Occurs::Required)
}

impl<T: OptionSet + Default + 'static> clap::Args for Flags<T> {
    fn augment_args(command: Command) -> Command {
        command.args(T::default().declared().iter().map(flag::<T>))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: OptionSet + Default> clap::FromArgMatches for Flags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Flags(T::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for DeclaredOption { name, .. } in self.0.declared() {
            for text in matches.get_many::<String>(name).into_iter().flatten() {
                self.0.store(name, text).expect("the flag's parser has taken it");
            }
        }
        Ok(())
    }
}
