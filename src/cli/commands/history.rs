//! The `history` command.

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::moment::Moment;
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::model::{Failure, FailureReason, RevisionItem, RevisionRef};
use crate::output::{Document, views};

/// Show which versions ran, when, by whom, why, and how each ended
///
/// History merges this plugin's records with what the operator, the workloads and Helm remember, so
/// it is useful on a resource that the plugin never touched. A * marks the revision that the live
/// spec asks for. Over a set it is one timeline, oldest first.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops history orders
  kubectl streamops history flinkdeployment/orders --revision 3
  kubectl streamops history -A --since 2h
  kubectl streamops history -A --deleted")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// Show one revision with its spec, by number or id
    #[arg(long, value_name = "REVISION", conflicts_with_all = ["since", "deleted"])]
    revision: Option<RevisionRef>,
    /// Only what has come since this time: RFC 3339, or an age such as 2h
    #[arg(long, value_name = "TIME")]
    since: Option<Moment>,
    /// List the resources that are gone and can be restored, each with its last revision
    #[arg(long, switch = false)]
    deleted: bool,

    #[command(flatten)]
    source: SourceFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<RevisionItem> {
    let mut scope = args.set.scope_to_read()?;
    let driver = context
        .reader(&args.source, &StorageFlags::default())
        .await?;
    // Clusters are often called `pravega` or `risingwave`, and here a name comes before a kind.
    if scope.name.is_none()
        && let Some(named) = args.set.as_lone_name()
    {
        let found = driver.find_even_deleted(&named).await;
        let is_absent = found.is_err_and(|failure| failure.reason == FailureReason::NotFound);
        if !is_absent || args.revision.is_some() {
            scope = named;
        }
    }
    let is_recent = |item: &RevisionItem| {
        let since = args.since.as_ref();
        since.is_none_or(|since| item.time >= Some(since.resolve(driver.cluster.now())))
    };
    let is_one = scope.name.is_some() && !args.deleted;
    let mut history = if is_one {
        driver.history(&scope, args.revision.as_ref()).await?
    } else if args.revision.is_some() {
        return Err(Failure::usage("--revision is about one resource; name it"));
    } else if args.deleted {
        driver.deleted(&scope).await?
    } else {
        driver.timeline(&scope, is_recent).await?
    };
    history.items.retain(is_recent);

    let ui = &context.ui;
    if history.items.is_empty() && !ui.format.is_document() {
        let what = if args.deleted {
            "deleted resources with records"
        } else {
            "revisions"
        };
        ui.note(&format!("No {what} found {}.", driver.place(&scope)));
    }
    ui.show(
        &mut Document::new(history.items).skipping(history.skipped),
        |items| match items {
            [only] if args.revision.is_some() => views::revision_detail(ui, only),
            _ if is_one => views::history_table(ui, items),
            _ => views::timeline_table(ui, items, scope.all_namespaces),
        },
    );
    Ok(Exit::Done.into())
}
