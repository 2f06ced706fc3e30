//! The phase of a job whose spec the operator has deployed.

use super::failure::failed;
use super::missing::job_manager_missing;
use super::operator_error::{operator_error, progressing, stuck};
use crate::health::events;
use crate::model::{Finding, Phase, UpgradeMode, codes as general};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::error::JOB_NOT_FOUND;
use crate::systems::flink::resource::job::{PLACEHOLDER, ResourceType};
use crate::systems::flink::resource::spec;
use crate::systems::flink::resource::status::{JobManagerState, JobState, ReconciliationState};
use crate::systems::flink::status::assessment::Assessment;
use crate::systems::flink::status::pods;

/// The operator has deployed the live spec, or has rolled back from it.
pub fn deployed(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let assessment = of_deployment(context);
    if !job.reconciliation_is(ReconciliationState::RolledBack) || assessment.phase == Phase::Stuck {
        return assessment;
    }
    let wanted = spec::version(&job.live.raw);
    let runs = job
        .stable
        .as_ref()
        .and_then(|stable| spec::version(&stable.parsed.raw));
    let message = format!(
        "{} did not become stable, and the operator went back to {}; the spec still \
         asks for what failed, and a rollback brings it into line",
        wanted.as_deref().unwrap_or("its spec"),
        runs.as_deref().unwrap_or("its spec"),
    );
    let finding =
        Finding::hard_blocker(codes::OPERATOR_ROLLED_BACK, message).next(job.suggest("rollback"));
    Assessment::new(
        Phase::RolledBack,
        format!("rolled back by the operator; {}", assessment.summary),
        std::iter::once(finding).chain(assessment.findings),
    )
}

/// How the JobManager and the job are doing, whichever spec they run.
fn of_deployment(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let is_session = job.resource_type == ResourceType::SessionCluster;
    if job.job_manager_is(JobManagerState::Error) {
        return job_manager_error(context);
    }
    if job.has_fatal_error() && (is_session || job.state() == JobState::Running) {
        return Assessment::new(
            Phase::Degraded,
            "it runs, but the operator has given up on it",
            operator_error(job),
        );
    }
    if job.job_manager_is(JobManagerState::Missing) && (is_session || !job.state().is_terminal()) {
        return job_manager_missing(context);
    }
    let runs_stable_spec =
        job.is_stable() || job.reconciliation_is(ReconciliationState::RolledBack);
    if is_session {
        return if runs_stable_spec && job.job_manager_is(JobManagerState::Ready) {
            Assessment::new(Phase::Ready, "the session cluster is ready", [])
        } else {
            progressing(job, "starting the JobManager")
        };
    }
    match job.state() {
        JobState::Finished => Assessment::new(Phase::Finished, "the job has finished", []),
        JobState::Failed => failed(context, "the job has failed"),
        JobState::Canceled => failed(context, "the job was cancelled from outside"),
        JobState::Running if runs_stable_spec => match context.session_unavailable() {
            Some(trouble) => Assessment::new(
                Phase::Degraded,
                trouble.clone(),
                [Finding::warning(general::NOT_READY, trouble)],
            ),
            None => Assessment::new(Phase::Ready, "the job is running", operator_error(job)),
        },
        _ => unsettled(context),
    }
}

fn job_manager_error(context: &ResourceContext) -> Assessment {
    let job = context.job;
    if job.has_fatal_error() {
        return failed(context, "the JobManager cannot start");
    }
    // The operator takes ERROR back as soon as the pod starts, so only the pod can show that this
    // is a failure.
    let has_run = job.is_stable()
        && (job.resource_type == ResourceType::SessionCluster
            || job.started() >= job.reconciled_at());
    let phase = if has_run {
        Phase::Degraded
    } else {
        Phase::Progressing
    };
    Assessment::new(phase, "starting the JobManager", [])
}

/// The job has not ended, and is not running a stable spec either.
fn unsettled(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let has_run = job.is_stable() && job.started() >= job.reconciled_at();
    if has_vanished(context, has_run)
        && job.live.spec.is_stateful()
        && context.has_metadata() == Some(false)
    {
        let mut assessment = stuck(
            context,
            "the job has ended unseen, and Flink has deleted its HA metadata",
        );
        if !job.is_stable() {
            let message = "the cause may be state that the new program has no place for; the \
             JobManager's log would say so";
            assessment
                .findings
                .push(Finding::warning(codes::STATE_REJECTED, message));
        }
        return assessment;
    }
    let summary = match job.status.job_manager {
        Some(JobManagerState::Deploying | JobManagerState::DeployedNotReady) => {
            "starting the JobManager".to_owned()
        }
        _ if job.state() == JobState::Reconciling && !has_run => {
            "waiting for the job to start".to_owned()
        }
        _ => format!("the job is {}", job.state()),
    };
    let phase = if has_run {
        Phase::Degraded
    } else {
        Phase::Progressing
    };
    Assessment::new(phase, summary, operator_error(job))
}

/// Whether an application's job may have ended without the operator seeing it, as opposed to not
/// having been submitted yet.
fn has_vanished(context: &ResourceContext, has_run: bool) -> bool {
    let job = context.job;
    if job.resource_type != ResourceType::Application || job.state() != JobState::Reconciling {
        return false;
    }
    // A job that rejects its state takes the JobManager down, which comes back without the job.
    let has_crashed = || {
        pods::of(job, pods::JOB_MANAGER, context.facts)
            .iter()
            .any(|pod| pod.restarts() > 0)
    };
    // Operators before 1.10 do not report a job that is gone. They deploy in last-state mode only
    // when there is HA metadata, so if there is none now, the job has ended since.
    let was_last_state = job
        .recorded_spec()
        .is_some_and(|recorded| recorded.upgrade_mode() == UpgradeMode::LastState);
    if !job.is_modern()
        && job.job_manager_is(JobManagerState::Ready)
        && (was_last_state || has_crashed())
    {
        return true;
    }
    // The operator also reports "Job Not Found" while main() has yet to submit the job, so it takes
    // a further sign that there has been one.
    let is_not_found = job
        .error
        .as_ref()
        .is_some_and(|error| error.mentions(JOB_NOT_FOUND));
    let from_ha = job.status.job.upgrade_savepoint_path.as_deref() == Some(PLACEHOLDER);
    // Under a stable spec, as that of a restore is from the start, the operator clears that error at
    // once. Only its event is left.
    let was_not_found = || {
        let since = job.reconciled_at().max(job.state_changed());
        let events = events::about(job.object, context.facts);
        job.is_stable()
            && job.job_manager_is(JobManagerState::Ready)
            && events
                .iter()
                .any(|event| event.message == JOB_NOT_FOUND && event.time() > since)
    };
    (is_not_found || was_not_found()) && (has_run || from_ha || has_crashed())
}
