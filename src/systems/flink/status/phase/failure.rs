//! A job that has failed, and whether the operator will do anything about that.

use super::operator_error::stuck;
use crate::model::{Finding, Phase, Severity, Suggestion, UpgradeMode};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::workloads;
use crate::systems::flink::operator::predict::{self, JobUpgrade};
use crate::systems::flink::operator::recovery;
use crate::systems::flink::resource::error::is_state_rejection;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::status::{JobState, ReconciliationState};
use crate::systems::flink::status::assessment::Assessment;

/// The assessment of a job that has failed as `summary` says. Its phase depends on whether the
/// operator will do anything about that.
pub fn failed(context: &ResourceContext, summary: &str) -> Assessment {
    let job = context.job;
    let cause = job
        .current_error()
        .map(|error| format!(": {}", error.text()))
        .unwrap_or_default();
    let failure = Finding {
        next: what_helps(context),
        ..Finding::hard_blocker(codes::JOB_FAILED, format!("{summary}{cause}"))
    };
    let rejection = job
        .status
        .error
        .as_deref()
        .is_some_and(is_state_rejection)
        .then(|| state_rejected(job));
    let rollback = coming_rollback(context);
    let restarts_by_itself = || {
        !job.state().is_terminal()
            || (job.state() == JobState::Failed
                && context.config.option("job.restart.failed", false))
    };
    let phase = if rollback.is_some() {
        Phase::Progressing
    } else if !job.is_stable() && !job.reconciliation_is(ReconciliationState::RolledBack) {
        Phase::UpgradeFailed
    } else if job.has_fatal_error() {
        return stuck(context, summary);
    } else if restarts_by_itself() {
        Phase::Degraded
    } else {
        Phase::Stuck
    };
    let failure = if phase.has_failed() {
        failure
    } else {
        failure.softened(Severity::Warning)
    };
    Assessment {
        cannot_start: phase != Phase::Progressing,
        ..Assessment::new(
            phase,
            summary,
            [failure].into_iter().chain(rejection).chain(rollback),
        )
    }
}

/// The command that brings a failed job back. No command does for a first deployment that has never
/// worked, or for a job that Flink itself keeps trying: there, the cause has to be mended.
fn what_helps(context: &ResourceContext) -> Option<Suggestion> {
    let job = context.job;
    if recovery::has_failed_on_its_path(job) {
        Some(job.suggest_storage_search())
    } else if job.stable.is_some()
        && let JobUpgrade::Stuck(why) = predict::for_running_job(context)
    {
        // The operator would give up on an ordinary change.
        recovery::way_out(context, why).next
    } else if recovery::is_bad_release(job) || !recovery::back_to_stable_scale(job).is_empty() {
        Some(recovery::undo(job))
    } else if job.is_stable() && job.state().is_terminal() {
        Some(job.suggest("restart"))
    } else {
        None
    }
}

/// The blocker for a program that cannot take the state that it was given.
pub fn state_rejected(job: &Job) -> Finding {
    let message = "the program rejects the state that it was given: it lacks one of its operators, \
                   or has another type or maximum parallelism for one. Either take the state back \
                   too (rollback --with-state), drop a missing operator's state (rollback \
                   --allow-non-restored-state), or go forward to a release that fits";
    Finding::hard_blocker(codes::STATE_REJECTED, message)
        .next(job.suggest("rollback").args(["--with-state", "--dry-run"]))
}

/// The finding that says when the operator will roll back by itself, if it will.
fn coming_rollback(context: &ResourceContext) -> Option<Finding> {
    if !will_roll_back(context) {
        return None;
    }
    let timeout = context
        .config
        .option_text("deployment.readiness.timeout")
        .unwrap_or("5 min");
    Some(Finding::info(
        codes::OPERATOR_WILL_ROLL_BACK,
        format!("the operator will go back by itself, {timeout} after it deployed this spec"),
    ))
}

fn will_roll_back(context: &ResourceContext) -> bool {
    let job = context.job;
    let (Some(stable), Some(recorded)) = (&job.stable, job.recorded_spec()) else {
        return false;
    };
    let is_possible = job.resource_type != ResourceType::SessionJob
        && job.reconciliation_is(ReconciliationState::Deployed)
        && !job.is_stable()
        && !stable.parsed.spec.is_suspended()
        && stable.parsed.spec.flink_version() == recorded.flink_version();
    let never_started = || {
        workloads::deployment(job, context.facts)
            .present()
            .is_some_and(workloads::never_started)
    };
    is_possible
        && context.config.option("deployment.rollback.enabled", false)
        && (context.has_metadata() != Some(false)
            || (recorded.upgrade_mode() == UpgradeMode::Savepoint && never_started()))
}
