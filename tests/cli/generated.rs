//! Files that are made from the command line's definition. `STREAMOPS_REGENERATE=1 cargo test
//! generated` rewrites them.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, Command, CommandFactory};
use kubectl_streamops::cli::Cli;

#[track_caller]
pub fn assert_current(file: &str, wanted: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("STREAMOPS_REGENERATE").is_some() {
        std::fs::write(&path, wanted).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).is_ok_and(|text| text == wanted);
    assert!(
        is_current,
        "{file} is out of date; run STREAMOPS_REGENERATE=1 cargo test --test cli generated"
    );
}

#[test]
fn the_command_reference_is_current() {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut page = "# Commands\n\n<!-- Generated from the help text: see tests/cli/generated.rs. \
                    -->\n\n"
        .to_owned();
    writeln!(
        page,
        "{}\n\n| Command | Does |\n|---|---|",
        description(&root)
    )
    .unwrap();
    for command in verbs(&root) {
        let (name, about) = (name(command), command.get_about().unwrap());
        writeln!(
            page,
            "| [`{name}`](#{}) | {about} |",
            name.replace(' ', "-")
        )
        .unwrap();
    }
    page += "\nA boolean flag also takes `=true` or `=false`. Every command takes the \
             [output](#output-flags) and\n";
    page += "[connection](#connection-flags) flags.\n";
    for command in verbs(&root) {
        let usage = command.clone().render_usage().to_string();
        let usage = usage.trim_start_matches("Usage: ");
        write!(
            page,
            "\n## {}\n\n{}\n\n```text\n{usage}\n```\n",
            name(command),
            description(command)
        )
        .unwrap();
        page += &table(
            command
                .get_arguments()
                .filter(|argument| !argument.is_global_set()),
        );
        let examples = command
            .get_after_help()
            .unwrap_or_else(|| panic!("{} has no examples", name(command)));
        let examples: Vec<_> = examples
            .to_string()
            .lines()
            .skip(1)
            .map(|line| line.trim().to_owned())
            .collect();
        write!(page, "\n```sh\n{}\n```\n", examples.join("\n")).unwrap();
    }
    for heading in ["Output", "Connection"] {
        let flags = root
            .get_arguments()
            .filter(|flag| flag.get_help_heading() == Some(heading));
        write!(page, "\n## {heading} flags\n{}", table(flags)).unwrap();
    }
    assert_current("docs/reference/commands.md", &page);
}

/// The commands that do something, as opposed to those that only group others.
fn verbs(command: &Command) -> Vec<&Command> {
    let visible = command
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    visible
        .flat_map(|command| {
            if command.has_subcommands() {
                verbs(command)
            } else {
                vec![command]
            }
        })
        .collect()
}

fn name(command: &Command) -> &str {
    command
        .get_bin_name()
        .unwrap()
        .trim_start_matches("kubectl streamops ")
}

fn description(command: &Command) -> String {
    let text = command
        .get_long_about()
        .or(command.get_about())
        .unwrap()
        .to_string();
    text.split("\n\n")
        .map(|paragraph| sentence(paragraph.trim()))
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let rows: String = arguments
        .filter(|argument| !argument.is_hide_set() && argument.get_id() != "help")
        .map(row)
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| Argument | Meaning |\n|---|---|\n{rows}")
    }
}

fn row(argument: &Arg) -> String {
    let value = argument
        .get_value_names()
        .map_or("", |names| names[0].as_str());
    let short = argument
        .get_short()
        .map(|short| format!("-{short}, "))
        .unwrap_or_default();
    let spelling = match argument.get_long() {
        None => value.to_owned(),
        Some(long) if value == "BOOL" || !argument.get_action().takes_values() => {
            format!("{short}--{long}")
        }
        Some(long) if argument.is_require_equals_set() => format!("{short}--{long}[={value}]"),
        Some(long) => format!("{short}--{long} {value}"),
    };
    let help = argument
        .get_long_help()
        .or(argument.get_help())
        .unwrap_or_else(|| panic!("{spelling} has no help"));
    let mut notes = vec![sentence(
        &help.to_string().replace("\n\n", ". ").replace('\n', " "),
    )];
    let values = argument.get_possible_values();
    if !values.is_empty() && !argument.is_hide_possible_values_set() {
        let names: Vec<_> = values
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        notes.push(format!("One of {}.", names.join(", ")));
    }
    if let Some(default) = argument.get_default_values().first()
        && !argument.is_hide_default_value_set()
    {
        notes.push(format!("Default: `{}`.", default.display()));
    }
    notes.extend(
        argument
            .get_env()
            .map(|name| format!("Also set by `{}`.", name.display())),
    );
    format!(
        "| `{spelling}` | {} |\n",
        notes.join(" ").replace('|', "\\|")
    )
}
