//! The `diff` command.

use std::path::PathBuf;

use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets;
use crate::cli::{Exit, manifests};
use crate::driver::{Found, Scope};
use crate::model::{DiffItem, RevisionRef};
use crate::output::{Document, views};
use crate::planning::diff::DiffRange;
use crate::planning::request::Changes;

/// Show what changed between two revisions, or would with a manifest, and what restart that causes
///
/// By default it compares the previous revision with the current one. Secrets are masked.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops diff orders
  kubectl streamops diff orders --from-revision 2 --to-revision 5
  kubectl streamops diff -f orders.yaml --exit-code")]
pub struct Args {
    /// KIND/NAME, KIND NAME, or a NAME that only one supported resource has
    #[arg(value_name = "TARGET", num_args = 1..=2, required_unless_present = "filename")]
    words: Vec<String>,

    /// Look for it in every namespace
    #[arg(short = 'A', long, switch = false)]
    all_namespaces: bool,

    /// The older side [default: the revision before the newer side]
    #[arg(long, value_name = "REVISION")]
    from_revision: Option<RevisionRef>,

    /// The newer side [default: the current revision]
    #[arg(long, value_name = "REVISION")]
    to_revision: Option<RevisionRef>,

    /// Compare the live resources with these manifests (repeatable; a file, a folder, or - for
    /// stdin)
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["words", "all_namespaces", "from_revision", "to_revision"])]
    filename: Vec<PathBuf>,

    /// Exit 3 when there is a difference, and 6 when some history could not be read
    #[arg(long, switch = false)]
    exit_code: bool,

    #[command(flatten)]
    source: SourceFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<DiffItem> {
    let diffs = if args.filename.is_empty() {
        let scope = Scope {
            all_namespaces: args.all_namespaces,
            ..targets::named(&args.words)?
        };
        let range = DiffRange {
            from: args.from_revision,
            to: args.to_revision,
        };
        context
            .reader(&args.source, &StorageFlags::default())
            .await?
            .diff_revisions(&scope, &range)
            .await?
    } else {
        let manifests = manifests::read(&args.filename).await?;
        let driver = context
            .reader(&args.source, &StorageFlags::default())
            .await?;
        let mut items = Vec::new();
        for (live, document) in manifests.find(&driver, context).await? {
            let changes = Changes {
                manifest: Some(document),
                ..Changes::default()
            };
            items.push(driver.diff_upgrade(&live, changes).await?);
        }
        Found {
            items,
            skipped: manifests.skipped,
        }
    };
    let differs = diffs.items.iter().any(|item| !item.changes.is_empty());
    // Without all of history, two revisions may only seem to be one.
    let is_in_doubt = args.filename.is_empty() && !diffs.skipped.is_empty();
    let ui = &context.ui;
    ui.show(
        &mut Document::new(diffs.items).skipping(diffs.skipped),
        |items| {
            items
                .iter()
                .map(|item| views::diff_detail(ui, item))
                .collect::<Vec<_>>()
                .join(&String::new())
        },
    );
    let exit = if args.exit_code && differs {
        Exit::Refused
    } else if args.exit_code && is_in_doubt {
        Exit::Unknown
    } else {
        Exit::Done
    };
    Ok(exit.into())
}
