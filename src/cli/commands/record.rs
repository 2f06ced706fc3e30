//! The `record` command.

use std::num::NonZeroUsize;

use crate::cli::Exit;
use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::write::{WaveFlags, WriteFlags};
use crate::model::{Failure, ResultItem};
use crate::output::{Document, views};
use crate::planning::options::DryRun;

/// Note in history the version that Argo CD, Flux, Helm or kubectl deployed, and how it ended
///
/// It writes only records, and adds nothing when nothing changed. The exit code is that of `wait`.
/// After a loss of state that you can do without, --accept state-lost ends the alarm.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl apply -f orders.yaml && kubectl streamops record orders --yes -m \"$GIT_COMMIT\"
  kubectl streamops record --all -A --yes --wait=false
  kubectl streamops record --all --watch --yes")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// Keep recording each change as it comes, and post an Event on a failure or a loss of state
    #[arg(short, long, switch = false)]
    watch: bool,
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
    let scope = args.set.scope_to_record()?;
    let waves = WaveFlags {
        max_in_flight: args.max_in_flight,
        max_failures: args.max_failures.unwrap_or(usize::MAX),
        skip_blocked: false,
    };
    let writer = args
        .write
        .connect(context, Some(waves), &StorageFlags::default())
        .await?;
    let store = writer
        .options
        .store
        .ok_or_else(|| Failure::usage("`record` has nothing to do with --no-record"))?;
    if args.watch {
        let (options, ui) = (&writer.options, &context.ui);
        let is_for_one_run = options.dry_run != DryRun::None
            || !options.wait
            || options.require_proof
            || options.if_current.is_some();
        if is_for_one_run {
            return Err(Failure::usage(
                "--watch does not go with --dry-run, --wait=false, --require-proof or --if-current",
            ));
        }
        ui.begin_stream();
        let show = |result| {
            ui.show(&mut Document::new(vec![result]), |items| {
                views::record_log(ui, items)
            });
        };
        writer
            .driver
            .record_changes(&scope, options, store, show)
            .await?;
        return Ok(Exit::Done.into());
    }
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
