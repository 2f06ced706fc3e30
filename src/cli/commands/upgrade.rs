//! The `upgrade` command.

use std::path::PathBuf;

use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::manifests;
use crate::cli::write::{WaveFlags, WriteFlags};
use crate::driver::Batch;
use crate::model::{Failure, ResultItem, Target, VersionChange};
use crate::planning::assignment::Assignment;
use crate::planning::request::{Changes, WriteRequest};

/// Check a change, record it, make it and follow it
///
/// The plan predicts what the operator will do and where the state will come from, and what the
/// operator would reject is refused before it is written. With -f, only each manifest's spec is
/// applied.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops upgrade orders --image shop/orders:1.8 --rollback-on-failure
  kubectl streamops upgrade orders --set spec.job.parallelism=8 --savepoint
  kubectl streamops upgrade -f orders.yaml --stable-for 2m --yes
  kubectl streamops upgrade flink -l team=payments --to-version 1.8 --max-in-flight 10")]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// The image to run, or for a session job the jar's URI
    #[arg(long, value_name = "IMAGE", group = "change", conflicts_with = "to_version", value_parser = word)]
    image: Option<String>,

    /// The version to run: the image's tag, or spec.version
    #[arg(long, value_name = "VERSION", group = "change", value_parser = word)]
    to_version: Option<String>,

    /// Set a field, as in spec.job.parallelism=4; null removes it (repeatable)
    #[arg(long = "set", value_name = "spec.PATH=VALUE", group = "change")]
    assignments: Vec<Assignment>,

    /// Take the spec from these manifests (repeatable; a file, a folder, or - for stdin)
    #[arg(short, long, value_name = "FILE", group = "change")]
    filename: Vec<PathBuf>,

    /// If it fails or times out, go back where that is safe. Going back does not make it a success
    #[arg(long, switch = false)]
    rollback_on_failure: bool,

    /// First run the program's main() in a pod of its own, and refuse if the state does not fit it
    #[arg(long, switch = false)]
    rehearse: bool,

    /// Take a savepoint first
    #[arg(long, switch = false)]
    savepoint: bool,

    #[command(flatten)]
    write: WriteFlags,

    #[command(flatten)]
    waves: WaveFlags,
}

/// Refuses what an unset variable in a pipeline gives: `--image repo:` or `--to-version ""`.
pub fn word(typed: &str) -> Result<String, &'static str> {
    let whole = !typed.is_empty()
        && !typed.contains(|c: char| c.is_whitespace() || c.is_control())
        && !typed.ends_with([':', '@']);
    if whole {
        Ok(typed.to_owned())
    } else {
        Err("it is empty, cut short or holds white space")
    }
}

pub async fn run(args: Args, context: &Context) -> Answer<ResultItem> {
    if args.rollback_on_failure && !args.write.wait {
        return Err(Failure::usage(
            "--rollback-on-failure does not go with --wait=false",
        ));
    }
    let changes = Changes {
        manifest: None,
        version: args
            .image
            .map(VersionChange::Image)
            .or(args.to_version.map(VersionChange::Version)),
        assignments: args.assignments,
        savepoint_first: args.savepoint,
        rollback_on_failure: args.rollback_on_failure,
    };
    let scope = if args.filename.is_empty() {
        Some(args.set.scope_to_write()?)
    } else if args.set.is_empty() {
        None
    } else {
        return Err(Failure::usage(
            "with -f, the manifests say what to upgrade; leave the name, -l, --all and -A out",
        ));
    };
    let mut writer = args
        .write
        .connect(context, Some(args.waves), &StorageFlags::default())
        .await?;
    writer.options.rehearse = args.rehearse;
    if let Some(scope) = scope {
        return writer
            .write(&scope, WriteRequest::Upgrade(changes), "upgraded")
            .await;
    }
    let manifests = manifests::read(&args.filename).await?;
    let tasks = manifests
        .find(&writer.driver, context)
        .await?
        .into_iter()
        .map(|(live, document)| {
            (
                Target::of(&live),
                Some(live),
                WriteRequest::Upgrade(Changes {
                    manifest: Some(document),
                    ..changes.clone()
                }),
            )
        });
    let batch = Batch {
        tasks: tasks.collect(),
        selected: false,
        skipped: manifests.skipped,
    };
    writer.write_batch(batch, "upgraded").await.map(Into::into)
}
