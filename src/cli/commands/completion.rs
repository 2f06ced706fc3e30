//! `completion`: prints the script that a shell needs.

use clap::ValueEnum;

use crate::cli::context::Context;
use crate::cli::exit::Exit;

/// Print a script for tab completion
///
/// `kubectl` prints the script that completes `kubectl streamops` in any shell where kubectl's own
/// completion works, with live names, namespaces, contexts, revisions and finding codes. The others
/// do the same for `kubectl-streamops`, run by that name.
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
    context.ui.emit(match args.shell {
        Shell::Kubectl => include_str!("../../../completions/kubectl_complete-streamops"),
        Shell::Bash => include_str!("../../../completions/kubectl-streamops.bash"),
        Shell::Zsh => include_str!("../../../completions/_kubectl-streamops"),
        Shell::Fish => include_str!("../../../completions/kubectl-streamops.fish"),
        Shell::Powershell => include_str!("../../../completions/kubectl-streamops.ps1"),
    });
    Exit::Done
}
