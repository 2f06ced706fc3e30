//! The `check` command.

use std::path::PathBuf;

use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::codes::{finding_code, standing_acceptances};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::flags::tolerance::ToleranceFlags;
use crate::cli::{Exit, manifests};
use crate::model::image::Version;
use crate::model::{CheckItem, CheckOptions, Failure, Purpose};
use crate::output::{Document, Format, views};
use crate::planning::options::WriteOptions;

/// Tell whether state would come back after a restart or an upgrade, and from where
///
/// With -f it tells what deploying those manifests would do, and with -l or --all too, what would
/// become of the live resources that they leave out. Exits 3 if anything is unsafe, and 6 if anything could not be told or looked at.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops check orders
  kubectl streamops check orders --deep
  kubectl streamops check -A --for restart
  kubectl streamops check --node worker-3
  helm template shop ./chart | kubectl streamops check -f - -l app.kubernetes.io/instance=shop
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

    /// Check what a drain of this node would restart, in every namespace unless -n is given
    #[arg(long, value_name = "NODE", conflicts_with = "purpose", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    node: Option<String>,
    /// Check a deploy of these manifests (repeatable; a file, a folder, or - for stdin)
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["purpose", "node", "operator_version"])]
    filename: Vec<PathBuf>,
    /// With -f: let the blocker with this code pass (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = finding_code, requires = "filename")]
    accept: Vec<String>,
    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    source: SourceFlags,

    #[command(flatten)]
    storage: StorageFlags,
}

impl Args {
    pub fn is_of_release(&self) -> bool {
        !self.filename.is_empty()
    }
}

pub async fn run(args: Args, context: &Context) -> Answer<CheckItem> {
    if args.is_of_release() {
        return of_release(args, context).await;
    }
    let mut scope = args.set.scope_to_read()?;
    let is_drain = args.node.is_some();
    scope.all_namespaces |=
        is_drain && scope.is_selection() && context.connection.namespace.is_none();
    let mut driver = context.reader(&args.source, &args.storage).await?;
    driver.tolerance = args.tolerance.into();
    let options = CheckOptions {
        purpose: if is_drain {
            Some(Purpose::Restart)
        } else {
            args.purpose
        },
        deep: args.deep,
        operator_version: args.operator_version,
        node: args.node,
    };
    let checks = driver.check(&scope, &options).await?;
    if checks.items.is_empty() && checks.skipped.is_empty() {
        if !is_drain {
            return Err(driver.empty_set(&scope));
        }
        context
            .ui
            .note("None of the resources has a pod on this node.");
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

async fn of_release(args: Args, context: &Context) -> Answer<CheckItem> {
    if args.deep || !(args.set.is_empty() || args.set.selects()) {
        return Err(Failure::usage(
            "with -f, the manifests say what to check; leave out names and --deep, and add -l or \
             --all to find what they would delete",
        ));
    }
    if args
        .filename
        .iter()
        .chain(&args.source.from_dump)
        .filter(|path| *path == "-")
        .count()
        > 1
    {
        return Err(Failure::usage(
            "only one of -f and --from-dump can read stdin",
        ));
    }
    let pruned = if args.set.selects() {
        Some(args.set.scope_to_read()?)
    } else {
        None
    };
    // A release may well have lost its last job.
    let manifests = match pruned {
        Some(_) => manifests::read_any(&args.filename).await?,
        None => manifests::read(&args.filename).await?,
    };
    let mut driver = context.reader(&args.source, &args.storage).await?;
    driver.tolerance = args.tolerance.into();
    let options = WriteOptions {
        accept: [args.accept, standing_acceptances()?].concat(),
        ..WriteOptions::preview(driver.cluster.now())
    };
    let wanted = manifests.objects(&driver, context)?;
    let mut checks = driver
        .check_release(&wanted, pruned.as_ref(), &options)
        .await?;
    if checks.items.is_empty()
        && checks.skipped.is_empty()
        && let Some(scope) = &pruned
    {
        return Err(driver.empty_set(scope));
    }
    checks.skipped.extend(manifests.foreign.iter().cloned());
    let exit = Exit::of_checks(&checks.items, &checks.skipped);

    let (ui, unchecked) = (&context.ui, checks.skipped.clone());
    let mut others = manifests.skipped;
    others.retain(|other| !manifests.foreign.contains(other));
    // A chart has many objects of other kinds, so only a document names each.
    if ui.format.is_document() {
        checks.skipped.extend(others);
    } else if !others.is_empty() {
        ui.note(&format!(
            "Objects of other kinds, which are not checked: {}.",
            others.len()
        ));
    }
    ui.show(
        &mut Document::new(checks.items).skipping(checks.skipped),
        |items| {
            if ui.format == Format::Markdown {
                views::release_comment(ui, items, &unchecked)
            } else {
                views::release_report(ui, items)
            }
        },
    );
    Ok(exit.into())
}
