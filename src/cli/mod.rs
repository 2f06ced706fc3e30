//! The command line: it turns flags into requests, and results into exit codes. No command knows a
//! kind.

mod commands;
mod complete;
mod context;
mod exit;
mod flags;
mod help;
mod input;
mod manifests;
mod parser;
mod signals;
mod usage;
mod write;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches};

use self::commands::{
    check, completion, diff, dump, export, history, inspect, jobs, migrate, options, record,
    rehearse, restore, restore_points, rollback, status, upgrade, version, wait,
};
use self::context::Context;
use self::parser::Command;
use crate::model::{Failure, FailureReason};
use crate::output::Format;
pub use exit::Exit;
pub use flags::codes::finding_codes;
pub use parser::Cli;

/// Runs the plugin with these arguments, the program's name first.
pub fn main(arguments: Vec<OsString>) -> Exit {
    if let Some(words) = complete::requested(&arguments) {
        return complete::answer(&words);
    }
    let matches = help::command().try_get_matches_from(&arguments);
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => return usage::show_usage(&error),
    };
    let context = Context::new(cli.output, cli.no_headers, cli.connection, &arguments);
    let runtime = match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
    {
        Ok(runtime) => runtime,
        Err(error) => return context.fail(&Failure::new(FailureReason::Other, error)),
    };
    let exit = runtime.block_on(Box::pin(run(cli.command, &context)));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    context.finish(exit)
}

async fn run(command: Command, context: &Context) -> Exit {
    let is_release = matches!(&command, Command::Check(args) if args.is_of_release());
    if context.ui.format == Format::Markdown && !is_release {
        return context.fail(&Failure::usage("-o markdown goes with `check -f`"));
    }
    match command {
        Command::Status(args) => context.answer(status::run(args, context)).await,
        Command::History(args) => context.answer(history::run(args, context)).await,
        Command::Diff(args) => context.answer(diff::run(args, context)).await,
        Command::Check(args) => context.answer(check::run(args, context)).await,
        Command::Wait(args) => context.answer(wait::run(args, context)).await,
        Command::RestorePoints(args) => context.answer(restore_points::run(args, context)).await,
        Command::Export(args) => context.answer(export::run(args, context)).await,
        Command::Dump(args) => context.answer(dump::run(args, context)).await,
        Command::Rollback(args) => context.answer(rollback::run(args, context)).await,
        Command::Inspect(args) => context.answer(inspect::run(args, context)).await,
        Command::Rehearse(args) => context.answer(rehearse::run(args, context)).await,
        Command::Upgrade(args) => context.answer(upgrade::run(args, context)).await,
        Command::Restore(args) => context.answer(restore::run(args, context)).await,
        Command::Savepoint(args) => context.answer(jobs::savepoint(args, context)).await,
        Command::Suspend(args) => context.answer(jobs::suspend(args, context)).await,
        Command::Resume(args) => context.answer(jobs::resume(args, context)).await,
        Command::Restart(args) => context.answer(jobs::restart(args, context)).await,
        Command::Record(args) => context.answer(record::run(args, context)).await,
        Command::Migrate(args) => context.answer(migrate::run(args, context)).await,
        Command::Completion(args) => completion::run(args, context),
        Command::Options(args) => options::run(args, &Cli::command(), context),
        Command::Version(args) => version::run(args, context),
    }
}
