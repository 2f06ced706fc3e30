//! `savepoint`, `suspend`, `resume` and `restart`, which differ only in their words.

use super::Switch;
use super::context::{Answer, Context};
use super::targets::SetArgs;
use super::write::{WaveFlags, WriteFlags};
use crate::model::{Request, ResultItem};
use crate::rollout::Wish;
use crate::storage::StorageFlags;

pub const SAVED: &str = "savepoint taken";

#[derive(clap::Args)]
struct JobArgs {
    #[command(flatten)]
    set: SetArgs,

    #[command(flatten)]
    write: WriteFlags,

    #[command(flatten)]
    waves: WaveFlags,
}

/// Take a savepoint of Flink jobs, and print its path
///
/// The savepoint is followed to its end and recorded. Deleting its FlinkStateSnapshot does not delete its files.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops savepoint orders
  kubectl streamops savepoint flink --all -A --yes --request-id before-maintenance")]
pub struct SavepointArgs {
    #[command(flatten)]
    job: JobArgs,
}

/// Stop Flink jobs, keeping their state
///
/// Each job's spec, status and HA metadata go into its record, with the path that it will resume from.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops suspend orders
  kubectl streamops suspend -l team=payments --max-in-flight 10 --yes")]
pub struct SuspendArgs {
    #[command(flatten)]
    job: JobArgs,
}

/// Start suspended Flink jobs from their state
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops resume orders
  kubectl streamops resume -l team=payments --yes")]
pub struct ResumeArgs {
    /// Over a set, also start the jobs that `suspend` did not stop
    #[arg(long, switch = false)]
    include_foreign: bool,

    #[command(flatten)]
    job: JobArgs,
}

/// Restart Flink jobs or session clusters, keeping their state
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops restart orders
  kubectl streamops restart --all --yes --request-id \"$CI_PIPELINE_ID\"")]
pub struct RestartArgs {
    #[command(flatten)]
    job: JobArgs,
}

impl JobArgs {
    async fn run(self, context: &Context, wish: Wish, done: &str) -> Answer<ResultItem> {
        let scope = self.set.scope_to_write()?;
        self.write
            .connect(context, Some(self.waves), &StorageFlags::default())
            .await?
            .write(&scope, wish, done)
            .await
    }
}

pub async fn savepoint(args: SavepointArgs, context: &Context) -> Answer<ResultItem> {
    args.job
        .run(context, Wish::Plain(Request::Savepoint), SAVED)
        .await
}

pub async fn suspend(args: SuspendArgs, context: &Context) -> Answer<ResultItem> {
    args.job
        .run(context, Wish::Plain(Request::Suspend), "suspended")
        .await
}

pub async fn resume(args: ResumeArgs, context: &Context) -> Answer<ResultItem> {
    let any = args.include_foreign || args.job.set.scope_to_write()?.name.is_some();
    args.job
        .run(
            context,
            if any {
                Wish::Plain(Request::Resume)
            } else {
                Wish::ResumeOurs
            },
            "resumed",
        )
        .await
}

pub async fn restart(args: RestartArgs, context: &Context) -> Answer<ResultItem> {
    args.job
        .run(context, Wish::Plain(Request::Restart), "restarted")
        .await
}
