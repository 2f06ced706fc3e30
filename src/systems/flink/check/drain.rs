//! `check --node` for a job whose JobManager is on another node.

use crate::model::{Finding, Verdict};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::{jobmanager, workloads};
use crate::systems::flink::operator::predict::JobUpgrade;
use crate::systems::flink::operator::recovery::{StateRecovery, through_ha};
use crate::systems::flink::operator::state;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::resource::status::JobState;
use crate::systems::flink::status::pods::JOB_MANAGER;

/// What becomes of the state if `node` has only TaskManagers of the job. The JobManager then restores
/// its own latest checkpoint, and needs no HA. `None` if the drain is a restart like any other.
pub fn task_failover(context: &ResourceContext, node: &str) -> Option<(JobUpgrade, StateRecovery)> {
    let job = context.job;
    let mut pods = workloads::pods(job, context.facts).present()?.iter();
    if pods.any(|pod| pod.runs_on(node) && pod.label("component") == Some(JOB_MANAGER)) {
        return None;
    }
    if job.resource_type == ResourceType::SessionCluster {
        let message = "its JobManager stays, and its jobs fail over, each to its own checkpoint";
        let finding = Finding::info(codes::SESSION_JOBS, message);
        return Some((
            JobUpgrade::Nothing,
            StateRecovery::of(Verdict::Safe, [finding]),
        ));
    }
    if job.state() != JobState::Running {
        return None;
    }
    // The files that count are those of a cancellation: the latest checkpoint's.
    let upgrade = JobUpgrade::Cancel;
    let recovery = state::unless_on_pod_disk(context, &upgrade, from_latest_checkpoint(context));
    Some((upgrade, recovery))
}

fn from_latest_checkpoint(context: &ResourceContext) -> StateRecovery {
    let job = context.job;
    let statistics = jobmanager::checkpoints(job, context.facts);
    match statistics.map(|seen| seen.newest_in_ha().map(|newest| newest.point(job))) {
        Ok(Some(point)) => StateRecovery::safe("the JobManager's latest checkpoint", Some(point)),
        _ if context.config.is_stateless() => StateRecovery::of(Verdict::Stateless, []),
        Ok(None) => {
            let message = "the job has completed no checkpoint to fail over to";
            let wait = job.suggest("wait").args(["--for", "checkpoint"]);
            let finding = Finding::acceptable_blocker(codes::NO_RESTORE_PATH, message).next(wait);
            StateRecovery::empty(Verdict::Unsafe, finding)
        }
        Err(why) => match through_ha(context) {
            by_metadata if by_metadata.verdict == Verdict::Safe => by_metadata,
            _ => StateRecovery::unknown(Finding::acceptable_blocker(
                codes::STATE_UNKNOWN,
                format!("the job would fail over to a checkpoint that cannot be confirmed: {why}"),
            )),
        },
    }
}
