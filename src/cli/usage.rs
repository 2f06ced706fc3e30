//! Prints clap's help and errors.

use clap::error::{ContextKind, ContextValue};

use super::flags::switch::without_bool_values;
use super::{Exit, help};
use crate::output::{Format, Stream, Ui, text};
use crate::secrets::mask;

/// Help, the version, or what is wrong with the command line.
pub fn show_usage(error: &clap::Error) -> Exit {
    let (stream, exit) = if error.use_stderr() {
        (Stream::Err, Exit::Usage)
    } else {
        (Stream::Out, Exit::Done)
    };
    let help = match error.get(ContextKind::InvalidSubcommand) {
        Some(ContextValue::String(word)) if let Some(command) = help::in_place_of(word) => {
            format!("error: there is no command '{word}'; use {command}").into()
        }
        _ => error.render(),
    };
    let lines: Vec<_> = if error.use_stderr() {
        // clap quotes the offending word, which may hold a secret or an escape sequence.
        let fold = |line: &str| match text::printable(&mask::scrub(line)) {
            line if line.starts_with("error:") => stream.fold("", &line, 2),
            line => vec![line.into_owned()],
        };
        without_bool_values(&help.to_string())
            .lines()
            .flat_map(fold)
            .collect()
    } else {
        let help = if stream.has_colour() {
            help.ansi().to_string()
        } else {
            help.to_string()
        };
        without_bool_values(&help)
            .lines()
            .map(|line| line.trim_end().to_owned())
            .collect()
    };
    Ui::new(Format::Table, false, Vec::new()).print(stream, &lines);
    exit
}
