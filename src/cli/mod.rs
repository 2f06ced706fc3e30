//! The command line: flags, and one file for each verb. No verb knows a kind.

mod check;
mod completion;
mod context;
mod diff;
mod dump;
mod exit;
mod history;
mod jobs;
mod manifests;
mod migrate;
mod record;
mod restore;
mod restore_points;
mod rollback;
mod status;
mod targets;
mod tolerance;
mod upgrade;
mod usage;
mod version;
mod wait;
mod write;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use self::context::Context;
pub use self::exit::Exit;
use crate::cluster::connect::ConnectionFlags;
use crate::model::{Code, Switch};
use crate::output::Format;

/// History, upgrade and rollback for Flink, Pravega, BookKeeper and RisingWave.
///
/// It never loses state, and never reports a success that it did not see. A TARGET is KIND/NAME, KIND NAME, or a bare
/// NAME; a SET is a TARGET, or [KIND] with -l SELECTOR or --all.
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
    command: Command,

    /// wide, json, yaml, name or jsonpath=TEMPLATE; with --dry-run also patch or manifest
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "table",
        hide_default_value = true,
        help_heading = "Output"
    )]
    output: Format,

    /// Leave the header out of tables
    #[arg(long, global = true, help_heading = "Output", switch = false)]
    no_headers: bool,

    #[command(flatten)]
    connection: ConnectionFlags,
}

const EXAMPLES: &str = "\
Examples:
  kubectl streamops status -A         # what needs attention?
  kubectl streamops history orders    # what ran, and how did it end?
  kubectl streamops rollback orders   # go back to the last good version
  kubectl streamops check flink -A    # would every job's state come back?";

#[derive(Subcommand)]
enum Command {
    Status(status::Args),
    History(history::Args),
    Diff(diff::Args),
    Check(check::Args),
    Wait(wait::Args),
    RestorePoints(restore_points::Args),
    Dump(dump::Args),
    Rollback(rollback::Args),
    Upgrade(upgrade::Args),
    Restore(restore::Args),
    Savepoint(jobs::SavepointArgs),
    Suspend(jobs::SuspendArgs),
    Resume(jobs::ResumeArgs),
    Restart(jobs::RestartArgs),
    Record(record::Args),
    Migrate(migrate::Args),
    Completion(completion::Args),
    Version(version::Args),
}

/// Every finding code, by name.
pub fn finding_codes() -> Vec<Code> {
    let of_systems = crate::systems::SYSTEMS
        .iter()
        .flat_map(|system| system.codes());
    let mut codes: Vec<_> = crate::model::codes::ALL
        .iter()
        .chain(crate::ownership::codes::ALL)
        .copied()
        .chain(of_systems)
        .collect();
    codes.sort_by_key(|code| code.name);
    // Pravega and BookKeeper share theirs.
    codes.dedup();
    codes
}

pub fn main(arguments: Vec<OsString>) -> Exit {
    if let Some(words) = completion::requested(&arguments) {
        return completion::answer(&words);
    }
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => return usage::show_usage(&error),
    };
    let context = Context::new(cli.output, cli.no_headers, cli.connection, &arguments);
    let runtime = match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
    {
        Ok(runtime) => runtime,
        Err(error) => {
            return context.fail(&crate::model::Failure::new(
                crate::model::FailureReason::Other,
                error,
            ));
        }
    };
    let exit = runtime.block_on(Box::pin(run(cli.command, &context)));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    context.finish(exit)
}

async fn run(command: Command, context: &Context) -> Exit {
    match command {
        Command::Status(args) => context.answer(status::run(args, context)).await,
        Command::History(args) => context.answer(history::run(args, context)).await,
        Command::Diff(args) => context.answer(diff::run(args, context)).await,
        Command::Check(args) => context.answer(check::run(args, context)).await,
        Command::Wait(args) => context.answer(wait::run(args, context)).await,
        Command::RestorePoints(args) => context.answer(restore_points::run(args, context)).await,
        Command::Dump(args) => context.answer(dump::run(args, context)).await,
        Command::Rollback(args) => context.answer(rollback::run(args, context)).await,
        Command::Upgrade(args) => context.answer(upgrade::run(args, context)).await,
        Command::Restore(args) => context.answer(restore::run(args, context)).await,
        Command::Savepoint(args) => context.answer(jobs::savepoint(args, context)).await,
        Command::Suspend(args) => context.answer(jobs::suspend(args, context)).await,
        Command::Resume(args) => context.answer(jobs::resume(args, context)).await,
        Command::Restart(args) => context.answer(jobs::restart(args, context)).await,
        Command::Record(args) => context.answer(record::run(args, context)).await,
        Command::Migrate(args) => context.answer(migrate::run(args, context)).await,
        Command::Completion(args) => completion::run(args, context),
        Command::Version(args) => version::run(args, context),
    }
}
