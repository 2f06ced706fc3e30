//! The `export` command.

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::model::ExportItem;
use crate::output::Document;
use crate::planning::export::ExportOptions;

/// Print a manifest that starts a suspended Flink job from the state at which it stopped
///
/// The manifest has no namespace, so it can be applied in any, or in another cluster. A job that
/// still runs is refused (exit 3), and then nothing is printed.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops suspend orders
  kubectl streamops export orders > orders.yaml && kubectl apply -n new -f orders.yaml
  kubectl streamops export flink -l team=payments --show-secrets > payments.yaml")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,
    /// Print the credentials that the spec holds, without which it is refused
    #[arg(long, switch = false)]
    show_secrets: bool,
    /// For a job that stopped in last-state mode, read its checkpoint's path from storage
    #[arg(long, switch = false)]
    deep: bool,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    storage: StorageFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<ExportItem> {
    let scope = args.set.scope_to_read()?;
    let options = ExportOptions {
        deep: args.deep,
        show_secrets: args.show_secrets,
        again: context.again.clone(),
    };
    let driver = context.reader(&args.source, &args.storage).await?;
    let mut found = driver.export(&scope, &options).await?;
    let mut exit = Exit::of_skipped(&found.skipped);
    // A pipe into kubectl does not see the exit code, so a set is printed whole or not at all.
    if found.items.iter().any(|item| item.manifest.is_none()) {
        found.items.iter_mut().for_each(|item| item.manifest = None);
        exit = Exit::Refused;
    }
    context
        .ui
        .show_manifests(Document::new(found.items).skipping(found.skipped));
    Ok(exit.into())
}
