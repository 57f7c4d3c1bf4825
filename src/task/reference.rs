//! The settings' help and their reference page, from their declarations.

use itertools::Itertools;

use super::settings::{GROUPS, SettingGroup, SettingSpec, WITHOUT_EFFECT, declared};

const NO_EFFECT: &str = "Accepted, with no effect: it tuned or reported Aleph's internals.";

/// The name of each setting, with its text for `help/1`.
pub(super) fn topics() -> Vec<(String, String)> {
    let declared = declared().map(|setting @ SettingSpec { name, default, help, .. }| {
        let default =
            default.map_or("It starts unset".into(), |value| format!("The default is {value}"));
        (*name, format!("{help} Value is {}. {default}.", setting.kind()))
    });
    let others = WITHOUT_EFFECT.iter().map(|&name| (name, NO_EFFECT.into()));
    let topic = |(name, text): (&str, String)| (name.into(), format!("set({name}, Value): {text}"));
    let group = |SettingGroup { title, readers, settings }: &SettingGroup| {
        let lines = settings.chunks(6).map(|line| line.iter().map(|it| it.name).join(", "));
        format!("\n{title}. {readers}\n  {}", lines.format(",\n  "))
    };
    let overview = "settings: set(Name, Value) changes one, and help(Name) explains it.".to_owned();
    declared
        .chain(others)
        .map(topic)
        .chain([("settings".into(), overview + &GROUPS.iter().map(group).join(""))])
        .collect()
}

/// The reference page, in Markdown.
#[cfg(feature = "internals")]
pub fn page() -> String {
    use std::fmt::Write;

    let mut page = String::from(
        "# Settings\n\n\
         Change a setting with `:- set(Name, Value).` in a task, or with `--set NAME=VALUE`, which wins.\n\
         `help(Name)` shows its entry. An illegal value is an error. An unknown name gives a warning,\n\
         and `setting/2` still returns its value.\n\n\
         This page is made from `src/task/settings.rs`: `UPDATE=1 cargo test --test suite settings_page`.\n",
    );
    for SettingGroup { title, readers, settings } in GROUPS {
        _ = write!(
            page,
            "\n## {title}\n\n{readers}\n\n| Setting | Values | Default | Meaning |\n|---|---|---|---|\n"
        );
        for setting @ SettingSpec { name, default, help, .. } in *settings {
            let default = default.map_or("unset".into(), |value| format!("`{value}`"));
            _ = writeln!(page, "| `{name}` | {} | {default} | {help} |", setting.kind());
        }
    }
    let names: Vec<String> = WITHOUT_EFFECT.iter().map(|name| format!("`{name}`")).collect();
    page + "\n## Without effect\n\nThese tuned or reported Aleph's internals. They take any value, and change nothing:\n\n"
        + &names.join(", ")
        + ".\n"
}
