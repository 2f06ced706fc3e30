//! The phase of a job according to the operator's status. `symptoms` corrects it by what the pods
//! and the JobManager show.

mod deleting;
mod deployed;
pub mod failure;
mod missing;
mod operator_error;

use self::deleting::deleting;
use self::deployed::deployed;
use self::operator_error::{given_up, operator_error, progressing, stuck};
use super::assessment::Assessment;
use crate::health::events;
use crate::model::{Finding, Phase, codes as general};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::predict::{self, JobUpgrade};
use crate::systems::flink::operator::{recovery, validate};
use crate::systems::flink::resource::diff::DiffType;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::status::{JobManagerState, JobState, ReconciliationState};

/// Works out the phase from the operator's status. When a write of ours is followed, `error_before`
/// is `status.error` as that write found it, so any other error came after the write.
pub fn assess(context: &ResourceContext, error_before: Option<&str>) -> Assessment {
    let job = context.job;
    let error_is_new = error_before
        .is_some_and(|before| job.status.error.as_deref().unwrap_or_default() != before);
    let redeploying = job
        .reconciled
        .as_ref()
        .is_some_and(|recorded| recorded.parsed.nonce_change(&job.live.spec) == DiffType::Redeploy);
    let has_yet_to_stop_or_start = job.is_stopped() != job.live.spec.is_suspended()
        && !job.reconciliation_is(ReconciliationState::Upgrading);
    let assessment = if job.object.is_deleting() {
        deleting(context)
    } else if job.reconciled.is_none() {
        undeployed(context, error_is_new)
    } else if job.reconciliation_is(ReconciliationState::RollingBack) {
        rolling_back(context)
    } else if job.is_stopped() && job.live.spec.is_suspended() && !redeploying {
        suspended(job)
    } else if !job.has_picked_up() || has_yet_to_stop_or_start {
        not_picked_up(context, error_is_new)
    } else if job.reconciliation_is(ReconciliationState::Upgrading) {
        deploying(context, error_is_new)
    } else {
        Assessment {
            is_deployed: true,
            ..deployed(context)
        }
    };
    Assessment {
        error_is_new,
        ..assessment
    }
}

/// Whether the operator has posted an event with one of `reasons` since the spec was last written.
/// Both times are in whole seconds, so an event from the same second does not count.
fn complained_since_write(context: &ResourceContext, reasons: &[&str]) -> bool {
    let written = context.written_at();
    let events = events::about(context.job.object, context.facts);
    written.is_some()
        && events
            .iter()
            .any(|event| reasons.contains(&event.reason.as_str()) && event.time() > written)
}

fn rolling_back(context: &ResourceContext) -> Assessment {
    let job = context.job;
    if job.has_fatal_error() {
        return given_up(context);
    }
    Assessment::new(
        Phase::RollingBack,
        "the operator is going back to the last stable spec",
        operator_error(job),
    )
}

/// The operator's rejection of the live spec. The status keeps an error from an earlier spec too,
/// so something has to tie the error to this one.
fn rejected(context: &ResourceContext, error_is_new: bool) -> Option<Finding> {
    let job = context.job;
    let error = job.error.as_ref()?;
    if error.is_validation() == Some(false) || error.is_fatal() || error.is_unresolved_host() {
        return None;
    }
    let is_about_live_spec = (error.is_validation() == Some(true)
        && (error_is_new || job.object.meta.generation == 1))
        || !validate::rejections(context, &job.live.raw).is_empty()
        || complained_since_write(context, &["ValidationError"]);
    is_about_live_spec.then(|| {
        Finding::hard_blocker(
            codes::INVALID_SPEC,
            format!("the operator rejects the spec: {}", error.text()),
        )
    })
}

fn undeployed(context: &ResourceContext, error_is_new: bool) -> Assessment {
    let job = context.job;
    if let Some(rejection) = rejected(context, error_is_new) {
        return Assessment::new(
            Phase::Stuck,
            "the operator rejects the spec, and nothing has been deployed",
            [rejection],
        );
    }
    let session_trouble = context.session_unavailable();
    let status = job.object.value().get("status");
    if status.is_none_or(|status| status.as_object().is_some_and(serde_json::Map::is_empty)) {
        let finding = Finding::warning(
            general::STATUS_EMPTY,
            "it has no status: is the Flink operator running, and does it watch this \
         namespace?",
        );
        Assessment::new(
            Phase::Pending,
            "the operator has not seen this resource yet",
            [finding],
        )
    } else if job.live.spec.is_suspended() {
        Assessment::new(Phase::Suspended, "suspended, and never deployed", [])
    } else if let Some(trouble) = session_trouble {
        Assessment::new(
            Phase::Pending,
            format!("not deployed: {trouble}"),
            [Finding::warning(codes::OPERATOR_WOULD_WAIT, trouble)],
        )
    } else {
        Assessment::new(Phase::Pending, "not deployed yet", operator_error(job))
    }
}

fn suspended(job: &Job) -> Assessment {
    // After a suspend by cancelling, the status stays UPGRADING for good, so only the job's own
    // state shows that the stop is over.
    let is_down = job.state().is_terminal()
        || job.job_manager_is(JobManagerState::Missing)
        || job.state() == JobState::Suspended;
    if is_down || !job.reconciliation_is(ReconciliationState::Upgrading) {
        Assessment::new(Phase::Suspended, "suspended", [])
    } else {
        progressing(job, "stopping the job")
    }
}

/// The operator has not recorded the live spec yet.
fn not_picked_up(context: &ResourceContext, error_is_new: bool) -> Assessment {
    let job = context.job;
    if let Some(rejection) = rejected(context, error_is_new) {
        return Assessment::new(
            Phase::UpgradeFailed,
            "the operator rejects the spec, and carries on with the one before",
            [rejection.next(recovery::undo(job))],
        );
    }
    if let Some(assessment) = held_up(context, error_is_new) {
        return assessment;
    }
    if job.reconciliation_is(ReconciliationState::Upgrading) || job.state() == JobState::Cancelling
    {
        return progressing(job, "stopping the job");
    }
    let message = format!(
        "the operator has yet to report on the latest spec (generation {}); it may be \
         stopping the job with a savepoint, or may be down",
        job.object.meta.generation
    );
    Assessment::new(
        Phase::Pending,
        "waiting for the operator to take up the change",
        [Finding::info(general::NOT_PICKED_UP, message)]
            .into_iter()
            .chain(operator_error(job)),
    )
}

/// The assessment if the operator will not take up the live spec, for now or for good.
fn held_up(context: &ResourceContext, error_is_new: bool) -> Option<Assessment> {
    const FAILURE_EVENTS: [&str; 3] = ["UpgradeFailed", "RestoreFailed", "CheckpointNotFound"];
    let job = context.job;
    let fatal = job.has_fatal_error();
    if !fatal && job.state() == JobState::Running && job.resource_type != ResourceType::SessionJob {
        return None;
    }
    // The operator's error may be about an earlier spec, so we work out what it would do with this
    // one.
    match predict::for_spec(context, &job.live) {
        JobUpgrade::Stuck(why) if fatal || job.job_manager_is(JobManagerState::Missing) => {
            Some(stuck(context, why))
        }
        // Neither needs the state that the operator failed to find. Even a new error is then about
        // the earlier spec, on which the operator may still have been at work during the write.
        JobUpgrade::Redeploy | JobUpgrade::Empty if !job.error_blocks_redeploy() => None,
        _ if fatal && (error_is_new || complained_since_write(context, &FAILURE_EVENTS)) => {
            Some(given_up(context))
        }
        JobUpgrade::Waits(why) => {
            let finding = Finding::warning(
                codes::OPERATOR_WOULD_WAIT,
                format!("the operator holds the change back: {why}"),
            );
            Some(Assessment::new(
                Phase::Pending,
                "the operator holds the change back",
                std::iter::once(finding).chain(operator_error(job)),
            ))
        }
        _ => None,
    }
}

/// The operator has recorded the new spec, and has yet to deploy it. Recording a spec clears the
/// error, so any error is about this one.
fn deploying(context: &ResourceContext, error_is_new: bool) -> Assessment {
    let job = context.job;
    if job.live.spec.is_suspended() {
        return progressing(job, "stopping the job");
    }
    // An empty start needs none of the state that an earlier attempt failed to find.
    let gets_past_error = || {
        !error_is_new && job.is_stopped() && predict::for_stopped_job(context) == JobUpgrade::Empty
    };
    if job.has_fatal_error() && !gets_past_error() {
        given_up(context)
    } else {
        progressing(job, "deploying the new spec")
    }
}

#[cfg(test)]
mod tests;
