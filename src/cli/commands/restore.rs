//! The `restore` command.

use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::switch::Switch;
use crate::cli::flags::targets::TargetArgs;
use crate::cli::write::WriteFlags;
use crate::driver::{Driver, Scope};
use crate::model::{Failure, FailureReason, Request, ResultItem};
use crate::output::views;
use crate::planning::request::WriteRequest;

/// Start a Flink job from a savepoint or retained checkpoint
///
/// This is the manual recovery that the operator asks for when HA metadata is gone. The path is
/// validated where your storage credentials reach it, and the resource and its HA metadata are
/// saved first. A deleted resource is brought back from history.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops restore orders              # pick from a list
  kubectl streamops restore orders --from latest
  kubectl streamops restore orders --from s3://state/orders/savepoints/savepoint-1a2b3c")]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,

    /// A path, or `latest` for the newest known restore point [default: ask]
    #[arg(long, value_name = "PATH", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    from: Option<String>,

    /// Drop the state of operators that the program does not have
    #[arg(long, switch = false)]
    allow_non_restored_state: bool,

    /// First run the program's main() in a pod of its own, and refuse if the state does not fit it
    #[arg(long, switch = false)]
    rehearse: bool,

    #[command(flatten)]
    storage: StorageFlags,

    #[command(flatten)]
    write: WriteFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<ResultItem> {
    let scope = args.target.scope()?;
    if args.from.is_none() && !context.ui.can_ask() {
        return Err(Failure::usage(
            "there is no terminal to pick a restore point at: pass --from PATH or --from latest; \
             `restore-points` lists them",
        ));
    }
    let mut writer = args.write.connect(context, None, &args.storage).await?;
    writer.options.rehearse = args.rehearse;

    let from = match args.from {
        Some(from) => from,
        None => {
            let picked = pick(&writer.driver, &scope).await?;
            writer.options.again = writer.options.again.args(["--from", &picked]);
            picked
        }
    };
    let from = if from == "latest" { None } else { Some(from) };
    let request = WriteRequest::Plain(Request::Restore {
        from,
        allow_non_restored_state: args.allow_non_restored_state,
    });
    writer.write_even_deleted(&scope, request, "restored").await
}

async fn pick(driver: &Driver<'_>, scope: &Scope) -> Result<String, Failure> {
    let (mut points, _) = driver.restore_points(scope, true).await?;
    points.items.retain(|item| item.point.path.is_some());
    if points.items.is_empty() {
        return Err(Failure::new(
            FailureReason::NotFound,
            "no restore point is known; find one in the job's storage and pass --from PATH",
        ));
    }
    let choices: Vec<_> = points
        .items
        .iter()
        .map(|item| views::restore_point_choice(driver.ui, item))
        .collect();
    let picked = driver
        .ui
        .pick("Restore from", &choices)?
        .and_then(|index| points.items.get(index)?.point.path.clone());
    picked.ok_or_else(|| {
        Failure::new(
            FailureReason::Interrupted,
            "nothing was picked, and nothing was changed",
        )
    })
}
