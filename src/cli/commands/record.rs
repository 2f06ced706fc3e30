//! The `record` command.

use std::num::NonZeroUsize;

use crate::cli::Exit;
use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::targets::SetArgs;
use crate::cli::write::{WaveFlags, WriteFlags};
use crate::model::{Failure, ResultItem};

/// Note in history the version that Argo CD, Flux, Helm or kubectl deployed, and how it ended
///
/// It writes only records, and adds nothing when nothing changed. The exit code is that of `wait`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl apply -f orders.yaml && kubectl streamops record orders --yes -m \"$GIT_COMMIT\"
  kubectl streamops record --all -A --yes --wait=false")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    #[command(flatten)]
    write: WriteFlags,

    /// Follow this many at a time
    #[arg(
        long,
        value_name = "COUNT",
        default_value = "16",
        help_heading = "Over a set"
    )]
    max_in_flight: NonZeroUsize,

    /// Begin no more once this many have failed [default: record them all]
    #[arg(long, value_name = "COUNT", help_heading = "Over a set")]
    max_failures: Option<usize>,
}

pub async fn run(args: Args, context: &Context) -> Answer<ResultItem> {
    if context.ui.format.is_for_git() {
        return Err(Failure::usage(
            "`record` changes no spec, so there is no patch or manifest to print",
        ));
    }
    let scope = args.set.scope_to_write()?;
    let waves = WaveFlags {
        max_in_flight: args.max_in_flight,
        max_failures: args.max_failures.unwrap_or(usize::MAX),
    };
    let writer = args
        .write
        .connect(context, Some(waves), &StorageFlags::default())
        .await?;
    if writer.options.require_proof {
        return Err(Failure::usage(
            "`record` does not know what state the job was to start from, so --require-proof \
             cannot be met",
        ));
    }
    let store = writer
        .options
        .store
        .ok_or_else(|| Failure::usage("`record` has nothing to do with --no-record"))?;
    let targets = writer.driver.targets(&scope).await?;
    let results = writer
        .driver
        .record(&targets.items, &writer.options, store)
        .await;
    let unseen = Exit::of_skipped(&targets.skipped);
    Ok(writer
        .report(results, targets.skipped, "recorded", false)
        .min(unseen)
        .into())
}
