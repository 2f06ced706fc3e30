//! `savepoint`, `suspend`, `resume` and `restart`, which differ only in their words.

use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::write::{WaveFlags, WriteFlags};
use crate::model::{Request, ResultItem};
use crate::planning::request::WriteRequest;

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
/// The savepoint is followed to its end and recorded. Deleting its FlinkStateSnapshot does not
/// delete its files.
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
/// Each job's spec, status and HA metadata go into its record, with the path that it will resume
/// from.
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
    async fn run(self, context: &Context, request: WriteRequest, done: &str) -> Answer<ResultItem> {
        let scope = self.set.scope_to_write()?;
        self.write
            .connect(context, Some(self.waves), &StorageFlags::default())
            .await?
            .write(&scope, request, done)
            .await
    }
}

pub async fn savepoint(args: SavepointArgs, context: &Context) -> Answer<ResultItem> {
    args.job
        .run(
            context,
            WriteRequest::Plain(Request::Savepoint),
            "savepoint taken",
        )
        .await
}

pub async fn suspend(args: SuspendArgs, context: &Context) -> Answer<ResultItem> {
    args.job
        .run(context, WriteRequest::Plain(Request::Suspend), "suspended")
        .await
}

pub async fn resume(args: ResumeArgs, context: &Context) -> Answer<ResultItem> {
    let is_named = args.job.set.scope_to_write()?.name.is_some();
    let request = if args.include_foreign || is_named {
        WriteRequest::Plain(Request::Resume)
    } else {
        WriteRequest::ResumeOurs
    };
    args.job.run(context, request, "resumed").await
}

pub async fn restart(args: RestartArgs, context: &Context) -> Answer<ResultItem> {
    args.job
        .run(context, WriteRequest::Plain(Request::Restart), "restarted")
        .await
}
