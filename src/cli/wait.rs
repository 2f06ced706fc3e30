use std::time::Duration;

use super::Exit;
use super::context::{Answer, Context, SourceFlags};
use super::targets::SetArgs;
use super::tolerance::ToleranceFlags;
use super::write::show_results;
use crate::model::duration::parse_duration;
use crate::model::{Failure, ResultItem};
use crate::rollout::{Gate, Goal};
use crate::storage::StorageFlags;

/// Wait until the live spec runs, whoever changed it: the gate for CI
///
/// It never passes on a status that describes an earlier spec, and fails as soon as the outcome is certain (exit 4).
/// A timeout is exit 5.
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
    let gate = Gate::new(args.goal, args.stable_for.unwrap_or_default(), args.timeout);
    let targets = driver.targets(&scope).await?;
    let results = driver.wait(&targets.items, gate).await;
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
        &super::write::Wording { done, suffix: "" },
    );
    Ok(exit.into())
}
