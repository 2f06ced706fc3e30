//! The `rollback` command.

use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::TargetArgs;
use crate::cli::write::WriteFlags;
use crate::model::{Failure, ResultItem, RevisionRef, RollbackOptions, UpgradeMode};
use crate::planning::request::WriteRequest;

/// Go back to the previous good version
///
/// A rollback reverts the program and keeps the state: the live upgrade mode, nonces, restore path
/// and autoscaler values stay as they are. The plan says where the state will come from before
/// anything is written.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops rollback orders
  kubectl streamops rollback orders --to-revision 3 --dry-run
  kubectl streamops rollback orders --with-state
  kubectl streamops rollback pravega/pravega --yes -m 'bad image'")]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,

    /// The revision to go back to, by number or id [default: the previous good one]
    #[arg(long, value_name = "REVISION")]
    to_revision: Option<RevisionRef>,

    /// Take the state back too, to the savepoint from before the bad release
    #[arg(long, switch = false)]
    with_state: bool,

    /// With --with-state: the savepoint or retained checkpoint to go back to, where history does
    /// not know it
    #[arg(long, value_name = "PATH")]
    from: Option<String>,

    /// Use this upgrade mode from now on, instead of the live one
    #[arg(long, value_name = "MODE")]
    upgrade_mode: Option<UpgradeMode>,

    /// Drop the state of operators that the old program does not have
    #[arg(long, switch = false)]
    allow_non_restored_state: bool,

    #[command(flatten)]
    write: WriteFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<ResultItem> {
    let scope = args.target.scope()?;
    if args.from.is_some() && !args.with_state {
        return Err(Failure::usage(
            "--from rewinds the state, so it needs --with-state",
        ));
    }
    let options = RollbackOptions {
        with_state: args.with_state,
        from: args.from,
        upgrade_mode: args.upgrade_mode,
        allow_non_restored_state: args.allow_non_restored_state,
    };
    let request = WriteRequest::Rollback {
        to: args.to_revision,
        options,
    };
    let writer = args
        .write
        .connect(context, None, &StorageFlags::default())
        .await?;
    writer
        .write_even_deleted(&scope, request, "rolled back")
        .await
}
