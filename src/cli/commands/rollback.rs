//! The `rollback` command.

use crate::cli::context::{Answer, Context};
use crate::cli::flags::moment::Moment;
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::write::{WaveFlags, WriteFlags};
use crate::model::{Failure, ResultItem, RevisionRef, RollbackOptions, UpgradeMode};
use crate::planning::request::WriteRequest;

const DONE: &str = "rolled back";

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
  kubectl streamops rollback flink -l team=payments --to-time 2h
  kubectl streamops rollback pravega/pravega --yes -m 'bad image'")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// The revision to go back to, by number or id [default: the previous good one]
    #[arg(long, value_name = "REVISION")]
    to_revision: Option<RevisionRef>,

    /// Go back to what ran at this time: RFC 3339, or an age such as 2h
    #[arg(long, value_name = "TIME", conflicts_with = "to_revision")]
    to_time: Option<Moment>,
    /// Take the state back too, to the savepoint from before the bad release
    #[arg(long, switch = false)]
    with_state: bool,

    /// With --with-state: the savepoint or retained checkpoint to go back to, where history does
    /// not know it
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    from: Option<String>,

    /// Use this upgrade mode from now on, instead of the live one
    #[arg(long, value_name = "MODE", hide_short_help = true)]
    upgrade_mode: Option<UpgradeMode>,

    /// Drop the state of operators that the old program does not have
    #[arg(long, switch = false, hide_short_help = true)]
    allow_non_restored_state: bool,

    /// First run the program's main() in a pod of its own, and refuse if the state does not fit it
    #[arg(long, switch = false)]
    rehearse: bool,

    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    waves: WaveFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<ResultItem> {
    let scope = args.set.scope_to_write()?;
    if scope.name.is_none() && (args.to_revision.is_some() || args.from.is_some()) {
        return Err(Failure::usage(
            "--to-revision and --from are about one resource; for a set, use --to-time",
        ));
    }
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
    let mut writer = args
        .write
        .connect(context, Some(args.waves), &StorageFlags::default())
        .await?;
    writer.options.rehearse = args.rehearse;
    if let Some(moment) = args.to_time {
        // The reply to this read tells the server's time.
        let found = writer.driver.targets(&scope).await?;
        let request = WriteRequest::RollbackToTime {
            time: moment.resolve(writer.driver.cluster.now()),
            typed: moment.typed,
            options,
        };
        return writer.write_found(&scope, found, request, DONE).await;
    }
    let request = WriteRequest::Rollback {
        to: args.to_revision,
        options,
    };
    if scope.name.is_some() {
        writer.write_even_deleted(&scope, request, DONE).await
    } else {
        writer.write(&scope, request, DONE).await
    }
}
