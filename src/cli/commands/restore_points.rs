//! The `restore-points` command.

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::TargetArgs;
use crate::model::{Finding, RestorePointItem};
use crate::output::{Document, views};

/// List every known restore point of a Flink job, newest first
///
/// They come from HA metadata, the status, FlinkStateSnapshots and this plugin's records, earlier
/// job IDs included.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops restore-points orders
  kubectl streamops restore-points orders --deep")]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,

    /// Also list the checkpoint and savepoint directories, with your own storage credentials
    #[arg(long, switch = false)]
    deep: bool,

    #[command(flatten)]
    source: SourceFlags,

    #[command(flatten)]
    storage: StorageFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<RestorePointItem> {
    let scope = args.target.scope()?;
    let driver = context.reader(&args.source, &args.storage).await?;
    let (points, findings) = driver.restore_points(&scope, args.deep).await?;
    let ui = &context.ui;
    if points.items.is_empty() && !ui.format.is_document() {
        ui.note("No restore points are known.");
    }
    let exit = if args.deep && findings.iter().any(Finding::blocks) {
        Exit::Unknown
    } else {
        Exit::Done
    };
    let mut document = Document::new(points.items).skipping(points.skipped);
    document.findings = findings;
    ui.show(&mut document, |items| views::restore_point_table(ui, items));
    Ok(exit.into())
}
