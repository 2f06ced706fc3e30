//! The `status` command.

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::flags::tolerance::ToleranceFlags;
use crate::driver::Found;
use crate::model::StatusItem;
use crate::output::{Document, Stream, Ui, views};

/// Show what state resources are in, why, and what to run next
///
/// One target is shown in detail, with its components and findings. Several are a table, worst
/// first. The exit code is 0 whenever there is an answer; `wait` is the gate.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops status orders
  kubectl streamops status flink -A
  kubectl streamops status pravega/pravega -w")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// Keep showing it as it changes
    #[arg(short, long, switch = false)]
    watch: bool,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    source: SourceFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<StatusItem> {
    let scope = args.set.scope_to_read()?;
    let mut driver = context
        .reader(&args.source, &StorageFlags::default())
        .await?;
    driver.tolerance = args.tolerance.into();
    let ui = &context.ui;
    let redraws = args.watch && Stream::Out.width().is_some();
    let none_found = format!("No resources found {}.", driver.place(&scope));
    let mut log = views::StatusLog::default();
    let mut show = |found: Found<StatusItem>| {
        if found.items.is_empty() && !ui.format.is_document() && !redraws {
            ui.note(&none_found);
        }
        ui.show_frame(
            &mut Document::new(found.items).skipping(found.skipped),
            args.watch,
            |items| match items {
                _ if args.watch && !redraws => log.news(ui, items, scope.all_namespaces),
                [only] if scope.name.is_some() => views::status_detail(ui, only),
                [] => vec![Ui::plain(&none_found)],
                _ => views::status_table(ui, items, scope.all_namespaces),
            },
        );
    };
    if args.watch {
        driver.watch_status(&scope, show).await?;
    } else {
        show(driver.status(&scope).await?);
    }
    Ok(Exit::Done.into())
}
