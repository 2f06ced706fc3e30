//! The `options` command.

use clap::Command;

use crate::cli::Exit;
use crate::cli::context::Context;
use crate::cli::flags::connection::is_of_connection;
use crate::cli::flags::switch::without_bool_values;

/// List the flags that choose and reach the cluster, which every command takes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops options")]
pub struct Args {}

/// `root` is the whole command line, which has the flags.
pub fn run(_: Args, root: &Command, context: &Context) -> Exit {
    let flags = root.get_arguments().filter(|flag| is_of_connection(flag));
    let list = Command::new("options")
        .args(flags.map(|flag| flag.clone().hide_short_help(false)))
        .disable_help_flag(true)
        .max_term_width(100)
        .help_template("Every command takes these flags.\n\n{all-args}")
        .render_help();
    context.ui.emit(&without_bool_values(&list.to_string()));
    Exit::Done
}
