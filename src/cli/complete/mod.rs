//! Answers a shell that asks what could come next on a command line.

mod candidates;
mod line;

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

use super::context::Context;
use super::{Cli, Exit};

/// kubectl looks on PATH for a program of this name, and runs it with the words typed so far.
const SHIM_NAME: &str = "kubectl_complete-streamops";

/// The words to complete, if we were run with `__complete` or under the shim's name (a link, or a
/// copy on Windows).
pub fn requested(arguments: &[OsString]) -> Option<Vec<String>> {
    let words = match arguments {
        [program, words @ ..]
            if Path::new(program)
                .file_stem()
                .is_some_and(|name| name == SHIM_NAME) =>
        {
            words
        }
        [_, first, words @ ..] if first == "__complete" => words,
        _ => return None,
    };
    Some(
        words
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect(),
    )
}

/// Answers in kubectl's protocol. It always succeeds, since kubectl discards the answer of a
/// program that fails.
pub fn answer(words: &[String]) -> Exit {
    let mut command = Cli::command();
    command.build();
    let line = line::Line::read(&command, words);
    let Some(connection) = line.connection() else {
        return Exit::Done;
    };
    let context = Context::new(crate::output::Format::Table, false, connection, &[]);
    context
        .ui
        .emit(&candidates::find(&line, &context).to_string());
    Exit::Done
}
