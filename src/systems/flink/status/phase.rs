//! The phase of a job according to the operator's status. `symptoms` corrects it by what the pods
//! and the JobManager show.

use super::assessment::Assessment;
use super::pods;
use crate::health::events;
use crate::model::{Finding, Object, Phase, Severity, UpgradeMode, codes as general};
use crate::systems::evidence;
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::HaKind;
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::observe::workloads;
use crate::systems::flink::operator::predict::{self, JobUpgrade};
use crate::systems::flink::operator::{recovery, validate};
use crate::systems::flink::resource::diff::DiffType;
use crate::systems::flink::resource::error::{JOB_NOT_FOUND, is_state_rejection};
use crate::systems::flink::resource::job::{Job, PLACEHOLDER, ResourceType};
use crate::systems::flink::resource::spec;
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
        rolling_back(job)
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

fn operator_error(job: &Job) -> Option<Finding> {
    job.current_error().map(|error| {
        Finding::warning(
            codes::OPERATOR_ERROR,
            format!("the operator reports: {}", error.text()),
        )
    })
}

/// The operator is at work, and its current error, if it has one, is the only finding.
fn progressing(job: &Job, summary: &str) -> Assessment {
    Assessment::new(Phase::Progressing, summary, operator_error(job))
}

fn given_up(job: &Job) -> Assessment {
    stuck(job, "the operator has given up")
}

fn stuck(job: &Job, why: &str) -> Assessment {
    Assessment::new(
        Phase::Stuck,
        format!("manual restore required: {why}"),
        std::iter::once(recovery::manual_restore(job, why)).chain(operator_error(job)),
    )
}

/// Whether the operator has posted an event with one of `reasons` since the spec was last written.
/// Both times are in whole seconds, so an event from the same second does not count.
fn complained_since_write(context: &ResourceContext, reasons: &[&str]) -> bool {
    let object = context.job.object;
    let written = object.spec_writers().pop().and_then(|writer| writer.time);
    let events = events::about(object, context.facts);
    written.is_some()
        && events
            .iter()
            .any(|event| reasons.contains(&event.reason.as_str()) && event.time() > written)
}

fn rolling_back(job: &Job) -> Assessment {
    if job.has_fatal_error() {
        return given_up(job);
    }
    Assessment::new(
        Phase::RollingBack,
        "the operator is going back to the last stable spec",
        operator_error(job),
    )
}

fn deleting(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let findings = [
        Some(evidence::being_deleted(job.object)),
        waits_for_session_jobs(context),
        waits_for_savepoint(context),
        operator_error(job),
    ];
    Assessment::new(
        Phase::Deleting,
        "it is being deleted",
        findings.into_iter().flatten(),
    )
}

fn waits_for_session_jobs(context: &ResourceContext) -> Option<Finding> {
    if context.job.resource_type != ResourceType::SessionCluster {
        return None;
    }
    let names: Vec<_> = context
        .session_jobs(false)
        .ok()?
        .into_iter()
        .map(Object::name)
        .collect();
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "the deletion waits for its session jobs: {}; delete those, and leave the finalizer \
         alone",
        names.join(", ")
    );
    Some(Finding::warning(codes::SESSION_JOBS, message))
}

fn waits_for_savepoint(context: &ResourceContext) -> Option<Finding> {
    const OPTION: &str = "job.savepoint-on-deletion";
    let job = context.job;
    let is_unwell = job.resource_type != ResourceType::SessionCluster
        && job.state() != JobState::Running
        && !job.state().is_terminal();
    if !is_unwell || job.is_stopped() || !context.config.option(OPTION, false) {
        return None;
    }
    let message = format!(
        "the deletion waits for a savepoint (kubernetes.operator.{OPTION}), which needs a running \
         job, and this one is {}; note a restore point before you turn that option off",
        job.state()
    );
    Some(Finding::warning(codes::DELETION_WAITS, message).next(job.suggest("restore-points")))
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
        Assessment::new(Phase::Pending, "the operator has not seen it", [finding])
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
            [rejection.next(job.suggest("rollback"))],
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
        "the status does not describe generation {} yet; a stop with a savepoint, or a stopped \
         operator, looks the same",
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
            Some(stuck(job, why))
        }
        // A redeploy gets past most fatal errors.
        JobUpgrade::Redeploy if !job.error_blocks_redeploy() => None,
        _ if fatal && (error_is_new || complained_since_write(context, &FAILURE_EVENTS)) => {
            Some(given_up(job))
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
        given_up(job)
    } else {
        progressing(job, "deploying the new spec")
    }
}

/// The operator has deployed the live spec, or has rolled back from it.
fn deployed(context: &ResourceContext) -> Assessment {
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
            job,
            "the job has ended unseen, and Flink has deleted its HA metadata",
        );
        if !job.is_stable() {
            let message = "a program that has no place for some of the state ends like this; the \
                           JobManager's log says whether it did";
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
    is_not_found && (has_run || from_ha || has_crashed())
}

/// The assessment of a job that has failed as `summary` says. Its phase depends on whether the
/// operator will do anything about that.
pub fn failed(context: &ResourceContext, summary: &str) -> Assessment {
    let job = context.job;
    let cause = job
        .current_error()
        .map(|error| format!(": {}", error.text()))
        .unwrap_or_default();
    let next = if job.is_stable() || job.stable.is_none() {
        "check"
    } else {
        "rollback"
    };
    let failure = Finding::hard_blocker(codes::JOB_FAILED, format!("{summary}{cause}"))
        .next(job.suggest(next));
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
        return stuck(job, summary);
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

/// The blocker for a program that cannot take the state that it was given.
pub fn state_rejected(job: &Job) -> Finding {
    let message = "the program rejects the state that it was given, which has an operator that it \
                   lacks. Either take the state back too (rollback --with-state), drop that \
                   operator's state (rollback --allow-non-restored-state), or go forward to a \
                   release that has it";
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

fn job_manager_missing(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let deployment = workloads::deployment(job, context.facts)
        .present()
        .filter(|found| !found.is_deleting());
    let is_orphan = deployment.is_some_and(|found| found.meta.owner_references.is_empty());
    if is_orphan && (job.resource_type == ResourceType::SessionCluster || job.release() >= 4) {
        let message = format!(
            "the status says MISSING, but deployment/{} exists with no owner reference: the \
             operator cannot see it and keeps making it anew. No state is lost",
            job.cluster()
        );
        return Assessment::new(
            Phase::Degraded,
            "the operator and the cluster disagree about the JobManager",
            [Finding::warning(codes::JOBMANAGER_LOOP, message).next(job.suggest("restart"))],
        );
    }
    if deployment.is_some() {
        // A new Deployment can be absent from the operator's cache for a moment.
        let phase = if job.is_stable() {
            Phase::Degraded
        } else {
            Phase::Progressing
        };
        return Assessment::new(
            phase,
            "waiting for the operator to see the JobManager's Deployment",
            [],
        );
    }
    deployment_missing(context)
}

/// The JobManager's Deployment is really gone, so the phase depends on whether the operator can
/// recover the job.
fn deployment_missing(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let missing = |detail: &str| {
        Finding::warning(
            codes::JOBMANAGER_MISSING,
            format!("the JobManager's Deployment is missing; {detail}"),
        )
    };
    let finding = match context.ha() {
        _ if !job.live.spec.is_stateful() && context.deployed_config().ha() == HaKind::Off => {
            missing("the operator will start it again, empty")
        }
        _ if job.resource_type == ResourceType::SessionCluster => {
            missing("the operator will start it again")
        }
        HaState::Unseen(why) => missing(&format!(
            "whether it can be recovered is not known: {}",
            why.message
        )),
        HaState::Seen(metadata)
            if metadata.operator_sees
                && context
                    .config
                    .option("jm-deployment-recovery.enabled", true) =>
        {
            missing("HA metadata is there, so the operator can recover it")
                .next(job.suggest("check"))
        }
        HaState::Seen(metadata) if metadata.operator_sees => {
            let finding = missing(
                "HA metadata is there, but automatic recovery is off, so it takes a restart",
            )
            .next(job.suggest("restart"));
            return Assessment::new(Phase::Stuck, "the JobManager is missing", [finding]);
        }
        _ => {
            return stuck(
                job,
                "the JobManager is missing, and there is no HA metadata",
            );
        }
    };
    Assessment::new(
        Phase::Degraded,
        "the JobManager is missing",
        std::iter::once(finding).chain(operator_error(job)),
    )
}

#[cfg(test)]
mod tests;
