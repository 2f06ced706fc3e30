//! Lays the help out as kubectl does: examples first, then the few flags that matter most. `help
//! COMMAND` has the others, and `options` those of the connection.

use clap::{Arg, ArgAction, Command, CommandFactory};

use super::flags::connection::is_of_connection;
use super::parser::Cli;

const FOOTER: &str = "`kubectl streamops help COMMAND` shows all of a command's flags, and\n\
                      `kubectl streamops options` those of the connection.";

/// Words that people know from kubectl and Flink, each with what does that here.
const SYNONYMS: [(&[&str], &str); 9] = [
    (&["undo", "revert"], "kubectl streamops rollback NAME"),
    (
        &["get", "list", "ls", "describe"],
        "kubectl streamops status [NAME]",
    ),
    (
        &["logs", "log", "events"],
        "kubectl streamops status NAME, which quotes a failing pod's log; or kubectl logs POD",
    ),
    (
        &["scale"],
        "kubectl streamops upgrade NAME --set spec.job.parallelism=N",
    ),
    (
        &["pause", "stop", "cancel"],
        "kubectl streamops suspend NAME",
    ),
    (&["start", "unpause"], "kubectl streamops resume NAME"),
    (&["apply", "deploy"], "kubectl streamops upgrade -f FILE"),
    (
        &["set", "edit", "patch"],
        "kubectl streamops upgrade NAME --image IMAGE, or --set spec.PATH=VALUE",
    ),
    (
        &["rollout"],
        "kubectl streamops status, history, rollback or restart, without `rollout`",
    ),
];

/// The command line, with its help.
pub fn command() -> Command {
    let help = Arg::new("help")
        .short('h')
        .long("help")
        .global(true)
        .action(ArgAction::HelpShort)
        .display_order(usize::MAX)
        .help_heading(None)
        .help("Print help");
    let leave_to_options = |flag: Arg| {
        let is_rare = is_of_connection(&flag) && flag.is_hide_short_help_set();
        flag.hide_long_help(is_rare)
    };
    let root = Cli::command().mut_args(leave_to_options);
    laid_out(root.disable_help_flag(true).arg(help))
}

fn laid_out(command: Command) -> Command {
    let about = command.get_long_about().or(command.get_about());
    let about = about.cloned().unwrap_or_default();
    // A template is not wrapped, but what stands before the help is.
    command
        .before_help(about)
        .help_template(format!(
            "{{before-help}}{{usage-heading}} {{usage}}{{after-help}}\n\n{{all-args}}\n\n{FOOTER}"
        ))
        .mut_subcommands(laid_out)
}

/// What to run in place of a command that the plugin does not have.
pub fn in_place_of(word: &str) -> Option<&'static str> {
    let synonym = SYNONYMS.iter().find(|(words, _)| words.contains(&word));
    synonym.map(|(_, command)| *command)
}
