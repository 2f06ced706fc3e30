//! The `migrate` command.

use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::write::{WaveFlags, WriteFlags};
use crate::model::{Failure, MigrationStage, Request, ResultItem};
use crate::planning::request::WriteRequest;

/// Carry out a one-off migration that an operator upgrade needs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops migrate meta risingwave")]
pub struct Args {
    #[command(subcommand)]
    migration: Migration,
}

#[derive(clap::Subcommand)]
enum Migration {
    Meta(MetaArgs),
}

/// Move RisingWave's meta from its Deployment to a StatefulSet, never running two at once
///
/// Run it with --prepare before upgrading the operator from v0.2.4, and bare afterwards. The bare
/// command also mends a cluster whose operator was upgraded first. Killed at any step, it finishes
/// on a rerun. It does not go with --wait=false.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops migrate meta --all -A --prepare   # then upgrade the operator
  kubectl streamops migrate meta risingwave
  kubectl streamops migrate meta risingwave --abort")]
struct MetaArgs {
    #[command(flatten)]
    set: SetArgs,

    /// Only pause the cluster, so that the new operator starts no second meta
    #[arg(long, switch = false)]
    prepare: bool,

    /// Undo a migration that has not finished
    #[arg(long, switch = false)]
    abort: bool,

    #[command(flatten)]
    write: WriteFlags,

    #[command(flatten)]
    waves: WaveFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<ResultItem> {
    let Migration::Meta(mut args) = args.migration;
    // Flux removes what any field manager has added whose name begins with `kubectl`.
    args.write
        .field_manager
        .get_or_insert("streamops".to_owned());
    let (stage, done) = match (args.prepare, args.abort) {
        (true, true) => return Err(Failure::usage("--prepare does not go with --abort")),
        (true, false) => (MigrationStage::Prepare, "prepared"),
        (false, true) => (MigrationStage::Abort, "migration aborted"),
        (false, false) => (MigrationStage::Finish, "migrated"),
    };
    if !args.write.wait {
        return Err(Failure::usage(
            "a migration has steps to take to its end, so it does not go with --wait=false",
        ));
    }
    let scope = args.set.scope_to_write()?;
    let writer = args
        .write
        .connect(context, Some(args.waves), &StorageFlags::default())
        .await?;
    writer
        .write(
            &scope,
            WriteRequest::Plain(Request::MigrateMeta(stage)),
            done,
        )
        .await
}
