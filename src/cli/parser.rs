//! The commands and global flags, as clap parses them.

use clap::{Parser, Subcommand};

use super::commands::{
    check, completion, diff, dump, export, history, inspect, jobs, migrate, options, record,
    rehearse, restore, restore_points, rollback, status, upgrade, version, wait,
};
use super::flags::connection::ConnectionFlags;
use super::flags::switch::Switch;
use crate::output::Format;

/// History, upgrade and rollback for Flink, Pravega, BookKeeper and RisingWave.
///
/// It never loses state, and never reports a success that it did not see. A TARGET is KIND/NAME,
/// KIND NAME, or a bare NAME; a SET is a TARGET, several KIND/NAME, or [KIND] with -l SELECTOR or --all.
#[derive(Parser)]
#[command(
    name = "kubectl-streamops",
    bin_name = "kubectl streamops",
    version,
    args_override_self = true
)]
#[command(max_term_width = 100, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,

    /// wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest; with check -f
    /// also markdown
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "table",
        hide_default_value = true,
        help_heading = "Output"
    )]
    pub(super) output: Format,

    /// Leave the header out of tables
    #[arg(
        long,
        global = true,
        help_heading = "Output",
        hide_short_help = true,
        switch = false
    )]
    pub(super) no_headers: bool,

    #[command(flatten)]
    pub(super) connection: ConnectionFlags,
}

const EXAMPLES: &str = "\
Examples:
  kubectl streamops status -A         # what needs attention?
  kubectl streamops history orders    # what ran, and how did it end?
  kubectl streamops rollback orders   # go back to the last good version
  kubectl streamops check flink -A    # would every job's state come back?";

#[derive(Subcommand)]
pub enum Command {
    Status(status::Args),
    History(history::Args),
    Diff(diff::Args),
    Check(check::Args),
    Wait(wait::Args),
    RestorePoints(restore_points::Args),
    Inspect(inspect::Args),
    Export(export::Args),
    Dump(dump::Args),
    Rollback(rollback::Args),
    Rehearse(rehearse::Args),
    Upgrade(upgrade::Args),
    Restore(restore::Args),
    Savepoint(jobs::SavepointArgs),
    Suspend(jobs::SuspendArgs),
    Resume(jobs::ResumeArgs),
    Restart(jobs::RestartArgs),
    Record(record::Args),
    Migrate(migrate::Args),
    Completion(completion::Args),
    Options(options::Args),
    Version(version::Args),
}
