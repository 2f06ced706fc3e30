//! The `history` command.

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::targets::TargetArgs;
use crate::model::{RevisionItem, RevisionRef};
use crate::output::{Document, views};

/// Show which versions ran, when, by whom, why, and how each ended
///
/// History merges this plugin's records with what the operator, the workloads and Helm remember, so
/// it is useful on a resource that the plugin never touched. A * marks the revision that the live
/// spec asks for.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops history orders
  kubectl streamops history flinkdeployment/orders --revision 3")]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,

    /// Show one revision with its spec, by number or id
    #[arg(long, value_name = "REVISION")]
    revision: Option<RevisionRef>,

    #[command(flatten)]
    source: SourceFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<RevisionItem> {
    let scope = args.target.scope()?;
    let driver = context
        .reader(&args.source, &StorageFlags::default())
        .await?;
    let history = driver.history(&scope, args.revision.as_ref()).await?;
    let ui = &context.ui;
    ui.show(
        &mut Document::new(history.items).skipping(history.skipped),
        |items| match items {
            [only] if args.revision.is_some() => views::revision_detail(ui, only),
            _ => views::history_table(ui, items),
        },
    );
    Ok(Exit::Done.into())
}
