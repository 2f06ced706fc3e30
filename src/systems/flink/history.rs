//! The two specs that the operator remembers, as history.

use super::checkpoints::paths;
use super::observe::context::ResourceContext;
use super::resource::job::Job;
use super::resource::spec;
use super::resource::spec_with_meta::SpecWithMeta;
use super::resource::status::{JobState, ReconciliationState};
use super::status::pods;
use crate::model::{Facts, Health, KnownSpec, ObservedRevision, RestorePoint, Source, UpgradeMode};

/// The last stable spec and the last reconciled one, oldest first. They are one revision if they
/// say the same.
pub fn observed_revisions(job: &Job, facts: &Facts) -> Vec<ObservedRevision> {
    let observed = |recorded: &SpecWithMeta, health, cause: &str| ObservedRevision {
        generation: recorded.generation,
        cause: Some(cause.to_owned()),
        ..ObservedRevision::new(
            Source::Operator,
            KnownSpec::Whole(recorded.parsed.raw.clone()),
            health,
        )
    };
    let last_good = |stable| ObservedRevision {
        last_good: true,
        ..observed(stable, Health::Good, "the operator's last stable spec")
    };
    let Some(reconciled) = &job.reconciled else {
        return Vec::from_iter(job.stable.as_ref().map(last_good));
    };
    let earlier = job.stable.as_ref().filter(|stable| {
        spec::canonical(&stable.parsed.raw) != spec::canonical(&reconciled.parsed.raw)
    });
    let failing = pods::job_manager_has_failed(job, facts) || job.state() == JobState::Failed;
    // A savepoint redeploy is marked stable before it has started.
    let spec = &reconciled.parsed.spec;
    let redeployed = spec.redeploy_nonce().is_some()
        && job
            .status_path()
            .is_some_and(|from| from.path.as_deref() == spec.initial_path());
    let unproven = redeployed
        && !matches!(job.state(), JobState::Running | JobState::Finished)
        && !job.is_stopped();
    let mut latest = if earlier.is_none() && job.stable.is_some() && !unproven {
        last_good(reconciled)
    } else if job.reconciliation_is(ReconciliationState::RolledBack)
        || job.reconciliation_is(ReconciliationState::RollingBack)
    {
        observed(
            reconciled,
            Health::RolledBack,
            "rolled back by the operator",
        )
    } else if failing && !job.is_stopped() {
        observed(reconciled, Health::Failed, "deployed, and never stable")
    } else {
        observed(reconciled, Health::Unknown, "deployed, and not stable yet")
    };
    latest.time = job.reconciled_at();
    latest.job_id = job.own_id().map(str::to_owned);
    latest.restore_points.extend(started_from(job));
    earlier.map(last_good).into_iter().chain([latest]).collect()
}

/// Whether the job ended before its spec was ever stable, and left no path of its own. The operator
/// may not have seen the end, but Flink deletes the HA metadata with it.
pub fn ended_unproven(context: &ResourceContext) -> bool {
    let job = context.job;
    !job.is_stable()
        && job.real_status_path().is_none()
        && (job.state() == JobState::Failed || context.has_metadata() == Some(false))
}

/// The savepoint that the spec last deployed was started from, for as long as the status names it.
/// When the job ends, the status moves on to state that the job itself wrote.
pub fn started_from(job: &Job) -> Option<RestorePoint> {
    if job.recorded_spec()?.upgrade_mode() != UpgradeMode::Savepoint {
        return None;
    }
    let point = job.real_status_path()?;
    let ran_and_was_stopped = job.is_stopped() && job.is_stable();
    let is_its_own = if let (Some(taken), Some(deployed)) = (point.time, job.reconciled_at()) {
        taken > deployed || ran_and_was_stopped
    } else {
        let has_run = job.started() >= job.reconciled_at() || ran_and_was_stopped;
        let has_ended = job.is_stopped() || job.state().is_terminal();
        let writer = point.path.as_deref().and_then(paths::writer_of);
        has_run
            && has_ended
            && job
                .id()
                .zip(writer)
                .is_none_or(|(id, writer)| id.starts_with(writer))
    };
    (!is_its_own).then_some(RestorePoint {
        may_be_deleted: true,
        ..point
    })
}
