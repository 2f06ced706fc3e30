//! The `wait` command.

use std::time::Duration;

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::duration::parse_duration;
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::targets::SetArgs;
use crate::cli::flags::tolerance::ToleranceFlags;
use crate::cli::write::{Wording, show_results};
use crate::model::{Failure, ResultItem};
use crate::planning::wait::{Goal, WaitCondition};

/// Wait until the live spec runs, whoever changed it: the gate for CI
///
/// It never passes on a status that describes an earlier spec, and fails as soon as the outcome is
/// certain (exit 4). A timeout is exit 5.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl apply -f orders.yaml && kubectl streamops wait orders
  kubectl streamops wait flink -l team=payments --stable-for 2m
  kubectl streamops wait orders --for checkpoint
  kubectl streamops wait orders --for suspended")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// The state to wait for
    #[arg(long = "for", value_name = "STATE", default_value = "ready")]
    goal: Goal,

    /// Pass only once it has been so for this long, without a restart
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    stable_for: Option<Duration>,

    /// Give up after this long; 0 looks once
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = parse_duration)]
    timeout: Duration,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    source: SourceFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<ResultItem> {
    if args
        .stable_for
        .is_some_and(|stable_for| !stable_for.is_zero() && stable_for >= args.timeout)
    {
        return Err(Failure::usage(
            "--stable-for must be shorter than --timeout, or the wait could never pass",
        ));
    }
    let scope = args.set.scope_to_read()?;
    let mut driver = context
        .reader(&args.source, &StorageFlags::default())
        .await?;
    driver.tolerance = args.tolerance.into();
    driver.limit_requests(args.timeout);
    let condition = WaitCondition {
        goal: args.goal,
        stable_for: args.stable_for.unwrap_or_default(),
        started: None,
    };
    let targets = driver.targets(&scope).await?;
    let results = driver.wait(&targets.items, condition, args.timeout).await;
    let exit = Exit::of_results(&results, None).min(Exit::of_skipped(&targets.skipped));
    let done = match args.goal {
        Goal::Suspended => "is suspended",
        Goal::Checkpoint => "has completed a checkpoint",
        Goal::Ready | Goal::AsSpecified => "is ready",
    };
    show_results(
        &context.ui,
        results,
        targets.skipped,
        &Wording {
            done,
            suffix: "",
            shows_path: false,
        },
    );
    Ok(exit.into())
}
