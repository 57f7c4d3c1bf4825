//! Options that users give as text. Each is declared once, and every front reads it from there.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

/// One value of a [`Choice`].
pub struct Alternative<T> {
    /// The value.
    pub value: T,
    /// What users call it. With no name, they cannot choose it.
    pub names: &'static [&'static str],
    /// What it means.
    pub help: &'static str,
}

/// An enum whose values have names.
pub trait Choice: Copy + PartialEq + 'static {
    /// Every value.
    const ALL: &[Alternative<Self>];

    /// The value with a name, or else what was expected.
    fn named(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|it| it.names.contains(&name)).map(|it| it.value);
        found.ok_or_else(|| {
            format!("one of {}", Self::ALL.iter().flat_map(|it| it.names).join(", "))
        })
    }

    /// Its usual name.
    fn name(self) -> &'static str {
        let own = Self::ALL.iter().find(|it| it.value == self);
        own.and_then(|it| it.names.first()).unwrap_or(&"")
    }
}

/// Declares a [`Choice`], whose first variant is its default.
macro_rules! choices {
    ($(#[$attribute:meta])* $type:ident {
        $($(#[doc = $help:literal])* $variant:ident $(= $($name:literal)|+)?,)+
    }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $type {
            $($(#[doc = $help])* $variant,)+
        }

        impl Default for $type {
            fn default() -> $type {
                [$($type::$variant),+][0]
            }
        }

        impl $crate::options::Choice for $type {
            const ALL: &[$crate::options::Alternative<$type>] = &[$($crate::options::Alternative {
                value: $type::$variant,
                names: &[$($($name),+)?],
                help: concat!($($help),*).trim_ascii(),
            },)+];
        }
    };
}

/// The names and the meaning of each value that an option may have. The first name is the usual one.
pub type Vocabulary = Vec<(&'static [&'static str], &'static str)>;

/// The value of an option.
pub trait Parse: Sized {
    /// Reads it, or says what was expected.
    fn parse(text: &str) -> Result<Self, String>;

    /// Its values, if they can be listed.
    fn vocabulary() -> Vocabulary {
        Vec::new()
    }
}

impl<T: Choice> Parse for T {
    fn parse(text: &str) -> Result<T, String> {
        T::named(text).map_err(|names| format!("expected {names}"))
    }

    fn vocabulary() -> Vocabulary {
        T::ALL.iter().filter(|it| !it.names.is_empty()).map(|it| (it.names, it.help)).collect()
    }
}

/// Makes the values of options from types that have `FromStr`.
macro_rules! parsed_from_str {
    ($($type:ty),+) => {$(
        impl $crate::options::Parse for $type {
            fn parse(text: &str) -> Result<$type, String> {
                text.parse::<$type>().map_err(|error| error.to_string())
            }
        }
    )+};
}

parsed_from_str!(String, PathBuf, u64, usize, NonZeroUsize);

impl Parse for Duration {
    fn parse(text: &str) -> Result<Duration, String> {
        let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        time.ok_or_else(|| "expected a number of seconds, such as 90 or 0.5".into())
    }
}

/// How often an option is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occurs {
    /// At most once.
    Optional,
    /// Once.
    Required,
    /// Any number of times.
    Repeated,
}

/// The field that an option fills.
pub trait OptionField {
    /// The type of one value.
    type Value: Parse;
    /// How often the option is given.
    const OCCURS: Occurs = Occurs::Optional;

    /// Takes one value.
    fn add(&mut self, value: Self::Value);
}

/// An option with no value.
impl OptionField for bool {
    type Value = String;

    fn add(&mut self, _: String) {
        *self = true;
    }
}

impl OptionField for String {
    type Value = String;
    const OCCURS: Occurs = Occurs::Required;

    fn add(&mut self, value: String) {
        *self = value;
    }
}

impl<T: Parse> OptionField for Option<T> {
    type Value = T;

    fn add(&mut self, value: T) {
        *self = Some(value);
    }
}

impl<T: Parse> OptionField for Vec<T> {
    type Value = T;
    const OCCURS: Occurs = Occurs::Repeated;

    fn add(&mut self, value: T) {
        self.push(value);
    }
}

/// What is declared of an option.
pub struct DeclaredOption {
    /// Its name, with hyphens between words.
    pub name: &'static str,
    /// What its value is called, if it takes one. That ends in `...` if it takes several at once.
    pub value: Option<&'static str>,
    /// What it does.
    pub help: &'static str,
    /// How often it is given.
    pub occurs: Occurs,
    /// The options that it cannot be used with.
    pub excludes: &'static [&'static str],
    /// Its values, if they can be listed.
    pub vocabulary: fn() -> Vocabulary,
}

/// A struct whose fields are options.
pub trait OptionSet {
    /// Its options.
    fn declared(&self) -> &'static [DeclaredOption];

    /// Gives one of them a value, or says what was expected.
    fn store(&mut self, name: &str, text: &str) -> Result<(), String>;
}

/// Declares an [`OptionSet`]. Fields after `..` are no options.
macro_rules! options {
    ($(#[$attribute:meta])* $visibility:vis struct $type:ident {
        $($(#[doc = $help:literal])+ $field:ident: $kind:ty
            = $name:literal $(($value:literal))? $(excludes $excludes:expr)?;)+
        $(.. $($(#[$other_attribute:meta])* $other:ident: $other_kind:ty;)+)?
    }) => {
        $(#[$attribute])*
        #[derive(Clone, Default, Debug)]
        $visibility struct $type {
            $($(#[doc = $help])+ pub $field: $kind,)+
            $($($(#[$other_attribute])* pub $other: $other_kind,)+)?
        }

        const _: () = {
            use $crate::options::{DeclaredOption, OptionField, OptionSet, Parse};

            static DECLARED: &[DeclaredOption] = &[$(DeclaredOption {
                name: $name,
                value: [$(Some($value),)? None][0],
                help: concat!($($help),+).trim_ascii(),
                occurs: <$kind>::OCCURS,
                excludes: [$(&$excludes as &[&str],)? &[]][0],
                vocabulary: <$kind as OptionField>::Value::vocabulary,
            },)+];

            impl OptionSet for $type {
                fn declared(&self) -> &'static [DeclaredOption] {
                    DECLARED
                }

                fn store(&mut self, name: &str, text: &str) -> Result<(), String> {
                    match name {
                        $($name => Parse::parse(text).map(|value| self.$field.add(value)),)+
                        _ => Err("there is no such option".into()),
                    }
                }
            }
        };
    };
}

pub(crate) use {choices, options, parsed_from_str};
