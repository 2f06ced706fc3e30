//! The `options` command.

use crate::cli::Exit;
use crate::cli::context::Context;

/// List the flags that choose and reach the cluster, which every command takes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops options")]
pub struct Args {}

pub fn run(_: Args, list: &str, context: &Context) -> Exit {
    context.ui.emit(list);
    Exit::Done
}
