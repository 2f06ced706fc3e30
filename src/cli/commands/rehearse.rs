//! The `rehearse` command.

use std::path::PathBuf;
use std::time::Duration;

use super::upgrade::word;
use crate::cli::context::{Answer, Context, FIELD_MANAGER};
use crate::cli::flags::codes::{finding_code, standing_acceptances};
use crate::cli::flags::duration::parse_duration;
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::SetArgs;
use crate::cli::flags::tolerance::ToleranceFlags;
use crate::cli::{Exit, manifests};
use crate::driver::{Driver, Found};
use crate::model::{Failure, Object, RehearsalItem, RevisionRef, RollbackOptions, VersionChange};
use crate::output::{Document, views};
use crate::planning::assignment::Assignment;
use crate::planning::options::{DryRun, WriteOptions};
use crate::planning::request::{Changes, WriteRequest};

/// Find out whether a release can take a Flink job's state, without touching the job
///
/// A short-lived pod from the new image runs the program's main() up to where it submits its job,
/// and the job's graph is held against the state. Whatever else main() does really happens. Exit 3
/// means that the release would fail or drop state, and exit 6 that it could not be tried.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops rehearse orders --image shop/orders:1.8
  kubectl streamops rehearse orders --to-revision 3 --from s3://state/savepoints/savepoint-1a2b3c
  kubectl streamops rehearse -f orders.yaml --yes
  kubectl streamops rehearse orders --image shop/orders:1.8 --dry-run   # print the pod")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// The image to try, or for a session job the jar's URI
    #[arg(long, value_name = "IMAGE", conflicts_with = "to_version", value_parser = word)]
    image: Option<String>,

    /// The version to try: the image's tag
    #[arg(long, value_name = "VERSION", value_parser = word)]
    to_version: Option<String>,

    /// Try it with this field set, as in spec.job.parallelism=4 (repeatable)
    #[arg(long = "set", value_name = "spec.PATH=VALUE")]
    assignments: Vec<Assignment>,

    /// Try the specs in these manifests (repeatable; a file, a folder, or - for stdin)
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,

    /// Try a rollback to this revision
    #[arg(long, value_name = "REVISION", conflicts_with_all = ["image", "to_version", "assignments", "filename"])]
    to_revision: Option<RevisionRef>,

    /// Try it with this savepoint or checkpoint [default: the state that it would be given]
    #[arg(long, value_name = "PATH", value_parser = word)]
    from: Option<String>,

    /// Print the pods, and run nothing
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    #[arg(
        default_value = "none",
        hide_default_value = true,
        hide_possible_values = true
    )]
    dry_run: DryRun,

    /// Do not ask before main() is run
    #[arg(short, long, switch = false)]
    yes: bool,

    /// Do not count the blocker with this code (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = finding_code)]
    accept: Vec<String>,

    /// Give up on a probe after this long, which is also the most
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_duration, hide_short_help = true)]
    timeout: Duration,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    storage: StorageFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<RehearsalItem> {
    let (ui, is_dry_run) = (&context.ui, args.dry_run != DryRun::None);
    if ui.format.is_for_git() {
        return Err(Failure::usage(
            "-o patch and -o manifest go with --dry-run on a write",
        ));
    }
    if !args.filename.is_empty() && !args.set.is_empty() {
        return Err(Failure::usage(
            "with -f, the manifests say what to rehearse; leave the name, -l, --all and -A out",
        ));
    }
    if !is_dry_run && !args.yes && !ui.can_ask() {
        return Err(Failure::usage(
            "a rehearsal runs the job's main(), and there is no terminal to confirm at: pass \
             --yes, or see the pod with --dry-run",
        ));
    }
    let options = WriteOptions {
        dry_run: args.dry_run,
        yes: args.yes,
        accept: [args.accept.clone(), standing_acceptances()?].concat(),
        timeout: args.timeout,
        ..WriteOptions::preview(jiff::Timestamp::now())
    };
    let mut driver = context.writer(FIELD_MANAGER, &args.storage).await?;
    let found = requests(&args, &driver, context).await?;
    driver.tolerance = args.tolerance.into();

    let mut items = Vec::new();
    for (live, request) in &found.items {
        let from = args.from.as_deref();
        items.push(
            driver
                .rehearse_request(live, request, from, &options)
                .await?,
        );
    }
    let exit = match Exit::of_verdicts(items.iter().map(|item| item.verdict), &found.skipped) {
        Exit::Unknown if is_dry_run => Exit::Done,
        exit => exit,
    };
    // The pods are all that a dry run has to show, unless the plan is refused.
    if !is_dry_run || !ui.format.is_for_people() || exit != Exit::Done {
        ui.show(&mut Document::new(items).skipping(found.skipped), |items| {
            let details = items.iter().map(|item| views::rehearsal_detail(ui, item));
            details.collect::<Vec<_>>().join(&String::new())
        });
    }
    Ok(exit.into())
}

/// Each resource, with the write that would deploy its release.
async fn requests(
    args: &Args,
    driver: &Driver<'_>,
    context: &Context,
) -> Result<Found<(Object, WriteRequest)>, Failure> {
    let upgrade = |manifest| {
        let image = args.image.clone().map(VersionChange::Image);
        WriteRequest::Upgrade(Changes {
            manifest,
            version: image.or(args.to_version.clone().map(VersionChange::Version)),
            assignments: args.assignments.clone(),
            ..Changes::default()
        })
    };
    if !args.filename.is_empty() {
        let manifests = manifests::read(&args.filename).await?;
        let pairs = manifests.find(driver, context).await?.into_iter();
        // A release holds other kinds too, and those are no gap in the answer.
        context.ui.show_skipped(&manifests.skipped);
        return Ok(Found {
            items: pairs.map(|(live, it)| (live, upgrade(Some(it)))).collect(),
            skipped: Vec::new(),
        });
    }
    let request = match &args.to_revision {
        Some(revision) => WriteRequest::Rollback {
            to: Some(revision.clone()),
            options: RollbackOptions::default(),
        },
        None => upgrade(None),
    };
    let found = driver.targets(&args.set.scope_to_write()?).await?;
    Ok(Found {
        items: found
            .items
            .into_iter()
            .map(|live| (live, request.clone()))
            .collect(),
        skipped: found.skipped,
    })
}
