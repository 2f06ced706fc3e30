//! The `check` command.

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::flags::tolerance::ToleranceFlags;
use crate::model::image::Version;
use crate::model::{CheckItem, CheckOptions, Purpose};
use crate::output::{Document, views};

/// Tell whether state would come back after a restart or an upgrade, and from where
///
/// Exits 3 if anything is unsafe, and 6 if anything could not be told or looked at.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops check orders
  kubectl streamops check orders --deep
  kubectl streamops check -A --for restart
  kubectl streamops check flink -A --operator-version 1.15")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// What to check for [default: both, and the worse verdict wins]
    #[arg(long = "for", value_name = "EVENT")]
    purpose: Option<Purpose>,

    /// Follow HA metadata to every state file, with your own storage credentials
    #[arg(long, switch = false)]
    deep: bool,

    /// Also check what an upgrade of the operator to this release would break
    #[arg(long, value_name = "VERSION")]
    operator_version: Option<Version>,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    source: SourceFlags,

    #[command(flatten)]
    storage: StorageFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<CheckItem> {
    let scope = args.set.scope_to_read()?;
    let mut driver = context.reader(&args.source, &args.storage).await?;
    driver.tolerance = args.tolerance.into();
    let options = CheckOptions {
        purpose: args.purpose,
        deep: args.deep,
        operator_version: args.operator_version,
    };
    let checks = driver.check(&scope, &options).await?;
    if checks.items.is_empty() && checks.skipped.is_empty() {
        return Err(driver.empty_set(&scope));
    }
    let exit = Exit::of_checks(&checks.items, &checks.skipped);
    let ui = &context.ui;
    ui.show(
        &mut Document::new(checks.items).skipping(checks.skipped),
        |items| match items {
            [only] if scope.name.is_some() => views::check_detail(ui, only),
            _ => views::check_table(ui, items, scope.all_namespaces),
        },
    );
    Ok(exit.into())
}
