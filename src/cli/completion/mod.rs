//! Tab completion: static scripts for the shells, and live answers for kubectl.

mod candidates;
mod line;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, ValueEnum};

use super::context::Context;
use super::{Cli, Exit};

/// kubectl looks on PATH for a program of this name, and runs it with the words typed so far.
const SHIM_NAME: &str = "kubectl_complete-streamops";

/// Print a script for tab completion
///
/// `kubectl` prints the script that completes `kubectl streamops` in any shell where kubectl's own completion works,
/// with live names, namespaces, contexts, revisions and finding codes. The others complete the commands and flags of
/// `kubectl-streamops`, run by that name.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops completion kubectl > ~/.local/bin/kubectl_complete-streamops
  chmod +x ~/.local/bin/kubectl_complete-streamops
  source <(kubectl-streamops completion bash)")]
pub struct Args {
    /// What the script is for
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Kubectl,
    Bash,
    Zsh,
    Fish,
    Powershell,
}

pub fn run(args: Args, context: &Context) -> Exit {
    // Made ahead of time, since a shell may run this at every start. A test keeps them current.
    context.ui.emit(match args.shell {
        Shell::Kubectl => include_str!("../../../completions/kubectl_complete-streamops"),
        Shell::Bash => include_str!("../../../completions/kubectl-streamops.bash"),
        Shell::Zsh => include_str!("../../../completions/_kubectl-streamops"),
        Shell::Fish => include_str!("../../../completions/kubectl-streamops.fish"),
        Shell::Powershell => include_str!("../../../completions/kubectl-streamops.ps1"),
    });
    Exit::Done
}

/// The words to complete, if we were run by the shim, or under its name (a link, or a copy on Windows).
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

/// Answers in kubectl's protocol. It always succeeds, since kubectl discards the answer of a program that fails.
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
