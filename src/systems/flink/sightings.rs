//! The two specs that the operator remembers, as history.

use super::job::{Job, JobState, RolloutState, Shape};
use super::recorded::Recorded;
use super::spec;
use super::{paths, pods};
use crate::model::{Facts, Health, KnownSpec, RestorePoint, Sighting, Source, UpgradeMode};

pub fn sightings(job: &Job, facts: &Facts) -> Vec<Sighting> {
    let sighting = |recorded: &Recorded, health, cause: &str| Sighting {
        generation: recorded.generation,
        cause: Some(cause.to_owned()),
        ..Sighting::new(
            Source::Operator,
            KnownSpec::Whole(recorded.written.raw.clone()),
            health,
        )
    };
    let last_good = |stable| Sighting {
        last_good: true,
        ..sighting(stable, Health::Good, "the operator's last stable spec")
    };
    let Some(reconciled) = &job.reconciled else {
        return Vec::from_iter(job.stable.as_ref().map(last_good));
    };
    let earlier = job.stable.as_ref().filter(|stable| {
        spec::canonical(&stable.written.raw) != spec::canonical(&reconciled.written.raw)
    });
    let failing = pods::job_manager_has_failed(job, facts) || job.state() == JobState::Failed;
    // A savepoint redeploy is marked stable before it has started.
    let spec = &reconciled.written.spec;
    let redeployed = spec.redeploy_nonce().is_some()
        && job
            .status_path()
            .is_some_and(|from| from.path.as_deref() == spec.initial_path());
    let unproven = redeployed
        && !matches!(job.state(), JobState::Running | JobState::Finished)
        && !job.is_stopped();
    let mut latest = match () {
        () if earlier.is_none() && job.stable.is_some() && !unproven => last_good(reconciled),
        () if job.rollout_is(RolloutState::RolledBack)
            || job.rollout_is(RolloutState::RollingBack) =>
        {
            sighting(
                reconciled,
                Health::RolledBack,
                "rolled back by the operator",
            )
        }
        () if failing && !job.is_stopped() => {
            sighting(reconciled, Health::Failed, "deployed, and never stable")
        }
        () => sighting(reconciled, Health::Unknown, "deployed, and not stable yet"),
    };
    latest.time = job.reconciled_at();
    latest.job_id = job
        .id()
        .map(str::to_owned)
        .filter(|_| job.shape != Shape::SessionCluster);
    latest.restore_points.extend(started_from(job));
    earlier.map(last_good).into_iter().chain([latest]).collect()
}

/// The savepoint that the spec last deployed was started from. The status moves on to a later one when the job ends.
pub fn started_from(job: &Job) -> Option<RestorePoint> {
    let point = job.real_status_path().filter(|_| {
        job.recorded_spec()
            .is_some_and(|recorded| recorded.upgrade_mode() == UpgradeMode::Savepoint)
    })?;
    let ran = job.started() >= job.reconciled_at() || (job.is_stopped() && job.is_stable());
    let own = match point.time.zip(job.reconciled_at()) {
        Some((taken, deployed)) => taken > deployed || (job.is_stopped() && job.is_stable()),
        None => {
            ran && job
                .id()
                .zip(paths::writer_of(point.path.as_deref()?))
                .is_none_or(|(id, writer)| id.starts_with(writer))
                && (job.is_stopped() || job.state().is_terminal())
        }
    };
    (!own).then_some(RestorePoint {
        may_be_deleted: true,
        ..point
    })
}
