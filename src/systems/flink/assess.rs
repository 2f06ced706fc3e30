//! The phase that a job is in by the operator's word. `symptoms` corrects that by what pods and the JobManager show.

use super::error::{JOB_NOT_FOUND, is_state_rejection};
use super::job::{Job, JobManagerState, JobState, PLACEHOLDER, RolloutState, Shape};
use super::predict::{self, Way};
use super::situation::{Ha, Situation};
use super::spec::ChangeKind;
use super::{codes, jobmanager, outlook, pods, validate};
use crate::health::events;
use crate::model::{Finding, Phase, Severity, UpgradeMode, codes as general};
use crate::systems::evidence;

#[derive(Default)]
pub struct Assessment {
    pub phase: Phase,
    pub summary: String,
    pub findings: Vec<Finding>,
    /// The spec last deployed cannot start. For a spec that the operator calls stable the phase does not show that.
    pub cannot_start: bool,
    /// The operator has deployed the live spec, or gone back from it, so that the pods are no longer an earlier one's.
    pub is_deployed: bool,
    /// The operator's error came after our own write.
    pub error_is_new: bool,
    pub is_out_of_sight: bool,
}

impl Assessment {
    pub fn new(
        phase: Phase,
        summary: impl Into<String>,
        findings: impl IntoIterator<Item = Finding>,
    ) -> Self {
        Self {
            phase,
            summary: summary.into(),
            findings: findings.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn will_roll_back(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.code == codes::OPERATOR_WILL_ROLL_BACK)
    }
}

fn is(
    phase: Phase,
    summary: impl Into<String>,
    findings: impl IntoIterator<Item = Finding>,
) -> Assessment {
    Assessment::new(phase, summary, findings)
}

/// `error_before` is `status.error` as our own write found it: another text must have come after the write.
pub fn assess(situation: &Situation, error_before: Option<&str>) -> Assessment {
    let job = situation.job;
    let error_is_new = error_before
        .is_some_and(|before| job.status.error.as_deref().unwrap_or_default() != before);
    let redeploying = job.reconciled.as_ref().is_some_and(|recorded| {
        recorded.written.nonce_change(&job.live.spec) == ChangeKind::Redeploy
    });
    let stop_or_start = job.is_stopped() != job.live.spec.is_suspended()
        && !job.rollout_is(RolloutState::Upgrading);
    let assessment = match () {
        () if job.object.is_deleting() => deleting(situation),
        () if job.reconciled.is_none() => undeployed(situation, error_is_new),
        () if job.rollout_is(RolloutState::RollingBack) => match fatal_error(job) {
            Some(stuck) => stuck,
            None => is(
                Phase::RollingBack,
                "the operator is going back to the last stable spec",
                operator_error(job),
            ),
        },
        () if job.is_stopped() && job.live.spec.is_suspended() && !redeploying => suspended(job),
        () if !job.has_picked_up() || stop_or_start => not_picked_up(situation, error_is_new),
        () if job.rollout_is(RolloutState::Upgrading) => deploying(situation, error_is_new),
        () => Assessment {
            is_deployed: true,
            ..deployed(situation)
        },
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

fn fatal_error(job: &Job) -> Option<Assessment> {
    job.error.as_ref().filter(|error| error.is_fatal())?;
    Some(stuck(job, "the operator has given up"))
}

fn stuck(job: &Job, why: &str) -> Assessment {
    is(
        Phase::Stuck,
        format!("manual restore required: {why}"),
        std::iter::once(outlook::manual_restore(job, why)).chain(operator_error(job)),
    )
}

/// Whether the operator has repeated its complaint since the spec was last written. Both times are the server's,
/// in whole seconds, so one that is merely as late proves nothing.
fn complained_since_write(situation: &Situation, reasons: &[&str]) -> bool {
    let object = situation.job.object;
    let written = object.spec_writers().pop().and_then(|writer| writer.time);
    let events = events::about(object, situation.facts);
    written.is_some()
        && events
            .iter()
            .any(|event| reasons.contains(&event.reason.as_str()) && event.time() > written)
}

fn deleting(situation: &Situation) -> Assessment {
    let job = situation.job;
    let holders = if job.shape == Shape::SessionCluster {
        situation
            .session_jobs(false)
            .unwrap_or_default()
            .into_iter()
            .map(crate::model::Object::name)
            .collect()
    } else {
        Vec::new()
    };
    let held = (!holders.is_empty()).then(|| {
        let message = format!(
            "the deletion waits for its session jobs: {}; delete those, and leave the finalizer alone",
            holders.join(", ")
        );
        Finding::warning(codes::SESSION_JOBS, message)
    });
    let own = [held, waits_for_savepoint(situation), operator_error(job)];
    is(
        Phase::Deleting,
        "it is being deleted",
        [evidence::being_deleted(job.object)]
            .into_iter()
            .chain(own.into_iter().flatten()),
    )
}

fn waits_for_savepoint(situation: &Situation) -> Option<Finding> {
    const OPTION: &str = "job.savepoint-on-deletion";
    let job = situation.job;
    let is_unwell = job.shape != Shape::SessionCluster
        && job.state() != JobState::Running
        && !job.state().is_terminal();
    if !is_unwell || job.is_stopped() || !situation.config.option(OPTION, false) {
        return None;
    }
    let message = format!(
        "the deletion waits for a savepoint (kubernetes.operator.{OPTION}), which needs a running job, and this one is \
         {}; note a restore point before you turn that option off",
        job.state()
    );
    Some(Finding::warning(codes::DELETION_WAITS, message).next(job.suggest("restore-points")))
}

/// The operator turns the live spec down, and that is not merely its word on an earlier one.
fn rejected(situation: &Situation, error_is_new: bool) -> Option<Finding> {
    let job = situation.job;
    let error = job
        .error
        .as_ref()
        .filter(|error| error.is_validation() != Some(false) && !error.is_fatal())?;
    if error.is_unresolved_host() {
        return None;
    }
    let certain =
        error.is_validation() == Some(true) && (error_is_new || job.object.meta.generation == 1);
    (certain
        || !validate::rejections(situation, &job.live.raw).is_empty()
        || complained_since_write(situation, &["ValidationError"]))
    .then(|| {
        Finding::refusal(
            codes::INVALID_SPEC,
            format!("the operator rejects the spec: {}", error.text()),
        )
    })
}

fn undeployed(situation: &Situation, error_is_new: bool) -> Assessment {
    let job = situation.job;
    if let Some(rejection) = rejected(situation, error_is_new) {
        return is(
            Phase::Stuck,
            "the operator rejects the spec, and nothing has been deployed",
            [rejection],
        );
    }
    match situation.session_trouble() {
        _ if job
            .object
            .value()
            .get("status")
            .is_none_or(|status| status.as_object().is_some_and(serde_json::Map::is_empty)) =>
        {
            let finding = Finding::warning(
                general::STATUS_EMPTY,
                "it has no status: is the Flink operator running, and does it watch this namespace?",
            );
            is(Phase::Pending, "the operator has not seen it", [finding])
        }
        _ if job.live.spec.is_suspended() => {
            is(Phase::Suspended, "suspended, and never deployed", [])
        }
        Some(trouble) => is(
            Phase::Pending,
            format!("not deployed: {trouble}"),
            [Finding::warning(codes::OPERATOR_WOULD_WAIT, trouble)],
        ),
        None => is(Phase::Pending, "not deployed yet", operator_error(job)),
    }
}

fn suspended(job: &Job) -> Assessment {
    // A suspend by cancelling stays UPGRADING for good, so the job's own state has to tell.
    let down = job.state().is_terminal()
        || job.job_manager_is(JobManagerState::Missing)
        || job.state() == JobState::Suspended;
    match down || !job.rollout_is(RolloutState::Upgrading) {
        true => is(Phase::Suspended, "suspended", []),
        false => is(Phase::Progressing, "stopping the job", operator_error(job)),
    }
}

fn not_picked_up(situation: &Situation, error_is_new: bool) -> Assessment {
    let job = situation.job;
    if let Some(rejection) = rejected(situation, error_is_new) {
        return is(
            Phase::UpgradeFailed,
            "the operator rejects the spec, and carries on with the one before",
            [rejection.next(job.suggest("rollback"))],
        );
    }
    let fatal = job.error.as_ref().is_some_and(|error| error.is_fatal());
    let unwell = fatal || job.state() != JobState::Running || job.shape == Shape::SessionJob;
    // What the operator reports may be about an earlier spec; what it would do with this one can be worked out.
    match if unwell {
        predict::way(situation, &job.live)
    } else {
        Way::Nothing
    } {
        Way::Stuck(why) if fatal || job.job_manager_is(JobManagerState::Missing) => {
            return stuck(job, why);
        }
        Way::Redeploy
            if !job
                .error
                .as_ref()
                .is_some_and(|error| error.blocks_redeploy()) => {}
        _ if fatal
            && (error_is_new
                || complained_since_write(
                    situation,
                    &["UpgradeFailed", "RestoreFailed", "CheckpointNotFound"],
                )) =>
        {
            return stuck(job, "the operator has given up");
        }
        Way::Waits(why) => {
            let finding = Finding::warning(
                codes::OPERATOR_WOULD_WAIT,
                format!("the operator holds the change back: {why}"),
            );
            return is(
                Phase::Pending,
                "the operator holds the change back",
                std::iter::once(finding).chain(operator_error(job)),
            );
        }
        _ => {}
    }
    if job.rollout_is(RolloutState::Upgrading) || job.state() == JobState::Cancelling {
        return is(Phase::Progressing, "stopping the job", operator_error(job));
    }
    let message = format!(
        "the status does not describe generation {} yet; a stop with a savepoint, or a stopped operator, looks the same",
        job.object.meta.generation
    );
    is(
        Phase::Pending,
        "waiting for the operator to take up the change",
        [Finding::info(general::NOT_PICKED_UP, message)]
            .into_iter()
            .chain(operator_error(job)),
    )
}

/// The new spec is recorded, and not deployed yet. Recording clears the error, so one that is there is about it.
fn deploying(situation: &Situation, error_is_new: bool) -> Assessment {
    let job = situation.job;
    if job.live.spec.is_suspended() {
        return is(Phase::Progressing, "stopping the job", operator_error(job));
    }
    let still_stuck =
        || error_is_new || !job.is_stopped() || predict::resume(situation) != Way::Empty;
    match fatal_error(job) {
        Some(stuck) if still_stuck() => stuck,
        _ => is(
            Phase::Progressing,
            "deploying the new spec",
            operator_error(job),
        ),
    }
}

fn deployed(situation: &Situation) -> Assessment {
    let job = situation.job;
    let rolled_back = job.rollout_is(RolloutState::RolledBack);
    let has_fatal_error = job.error.as_ref().is_some_and(|error| error.is_fatal());
    let assessment = match (job.status.job_manager, job.state()) {
        (Some(JobManagerState::Error), _) if has_fatal_error => {
            failed(situation, "the JobManager cannot start")
        }
        // The operator takes this back as soon as the pod starts, so the pod has to tell whether it is a failure.
        (Some(JobManagerState::Error), _) => {
            let has_run = job.is_stable()
                && (job.shape == Shape::SessionCluster || job.started() >= job.reconciled_at());
            is(
                if has_run {
                    Phase::Degraded
                } else {
                    Phase::Progressing
                },
                "starting the JobManager",
                [],
            )
        }
        (_, state)
            if has_fatal_error
                && (state == JobState::Running || job.shape == Shape::SessionCluster) =>
        {
            is(
                Phase::Degraded,
                "it runs, but the operator has given up on it",
                operator_error(job),
            )
        }
        (Some(JobManagerState::Ready), _)
            if job.shape == Shape::SessionCluster && (job.is_stable() || rolled_back) =>
        {
            is(Phase::Ready, "the session cluster is ready", [])
        }
        (Some(JobManagerState::Missing), state)
            if job.shape == Shape::SessionCluster || !state.is_terminal() =>
        {
            job_manager_missing(situation)
        }
        _ if job.shape == Shape::SessionCluster => is(
            Phase::Progressing,
            "starting the JobManager",
            operator_error(job),
        ),
        (_, JobState::Finished) => is(Phase::Finished, "the job has finished", []),
        (_, JobState::Failed) => failed(situation, "the job has failed"),
        (_, JobState::Canceled) => failed(situation, "the job was cancelled from outside"),
        (_, JobState::Running) if job.is_stable() || rolled_back => {
            match situation.session_trouble() {
                Some(trouble) => is(
                    Phase::Degraded,
                    trouble.clone(),
                    [Finding::warning(general::NOT_READY, trouble)],
                ),
                None => is(Phase::Ready, "the job is running", operator_error(job)),
            }
        }
        _ => unsettled(situation),
    };
    if !rolled_back || assessment.phase == Phase::Stuck {
        return assessment;
    }
    let [wanted, runs] = [
        Some(&job.live),
        job.stable.as_ref().map(|stable| &stable.written),
    ]
    .map(|written| {
        written
            .and_then(|written| super::spec::version(&written.raw))
            .unwrap_or_else(|| "its spec".to_owned())
    });
    let message = format!(
        "{wanted} did not become stable, and the operator went back to {runs}; the spec still asks for what failed, and a rollback brings it into line"
    );
    let finding =
        Finding::refusal(codes::OPERATOR_ROLLED_BACK, message).next(job.suggest("rollback"));
    is(
        Phase::RolledBack,
        format!("rolled back by the operator; {}", assessment.summary),
        std::iter::once(finding).chain(assessment.findings),
    )
}

/// Neither running nor ended.
fn unsettled(situation: &Situation) -> Assessment {
    let job = situation.job;
    let has_run = job.is_stable() && job.started() >= job.reconciled_at();
    let from_ha = job.status.job.upgrade_savepoint_path.as_deref() == Some(PLACEHOLDER);
    // A job that rejects its state takes the JobManager down, which comes back without it.
    let has_crashed = || {
        pods::of(job, pods::JOB_MANAGER, situation.facts)
            .iter()
            .any(|pod| pod.restarts() > 0)
    };
    // While main() is still at work there is no job either, but then none of this deployment's has been seen.
    // The error outlasts that time, until the job runs; the job's state does not.
    let not_found = || {
        job.error
            .as_ref()
            .is_some_and(|error| error.mentions(JOB_NOT_FOUND))
            && (has_run || from_ha || has_crashed())
    };
    // Older operators say nothing of it. They deploy in last-state mode only with HA metadata, so it has gone since.
    let unreported = || {
        !job.is_modern()
            && job.job_manager_is(JobManagerState::Ready)
            && (job
                .recorded_spec()
                .is_some_and(|recorded| recorded.upgrade_mode() == UpgradeMode::LastState)
                || has_crashed())
    };
    let vanished = job.shape == Shape::Application
        && job.state() == JobState::Reconciling
        && (unreported() || not_found());
    if vanished && job.live.spec.is_stateful() && situation.has_metadata() == Some(false) {
        let mut assessment = stuck(
            job,
            "the job has ended unseen, and Flink has deleted its HA metadata",
        );
        let message = "a program that has no place for some of the state ends like this; the JobManager's log says whether it did";
        assessment
            .findings
            .extend((!job.is_stable()).then(|| Finding::warning(codes::STATE_REJECTED, message)));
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
    is(
        if has_run {
            Phase::Degraded
        } else {
            Phase::Progressing
        },
        summary,
        operator_error(job),
    )
}

pub fn failed(situation: &Situation, summary: &str) -> Assessment {
    let job = situation.job;
    let cause = job
        .current_error()
        .map(|error| format!(": {}", error.text()))
        .unwrap_or_default();
    let next = if job.is_stable() || job.stable.is_none() {
        "check"
    } else {
        "rollback"
    };
    let failure =
        Finding::refusal(codes::JOB_FAILED, format!("{summary}{cause}")).next(job.suggest(next));
    let rejection = job
        .status
        .error
        .as_deref()
        .is_some_and(is_state_rejection)
        .then(|| state_rejected(job));
    let (phase, note) = match () {
        () if will_roll_back(situation) => {
            let timeout = situation
                .config
                .option_text("deployment.readiness.timeout")
                .unwrap_or("5 min");
            (
                Phase::Progressing,
                Some(Finding::info(
                    codes::OPERATOR_WILL_ROLL_BACK,
                    format!(
                        "the operator will go back by itself, {timeout} after it deployed this spec"
                    ),
                )),
            )
        }
        () if !job.is_stable() && !job.rollout_is(RolloutState::RolledBack) => {
            (Phase::UpgradeFailed, None)
        }
        () if job.error.as_ref().is_some_and(|error| error.is_fatal()) => {
            return stuck(job, summary);
        }
        () if !job.state().is_terminal()
            || (job.state() == JobState::Failed
                && situation.config.option("job.restart.failed", false)) =>
        {
            (Phase::Degraded, None)
        }
        () => (Phase::Stuck, None),
    };
    let failure = if phase.has_failed() {
        failure
    } else {
        failure.softened(Severity::Warning)
    };
    Assessment {
        cannot_start: phase != Phase::Progressing,
        ..is(
            phase,
            summary,
            [failure].into_iter().chain(rejection).chain(note),
        )
    }
}

pub fn state_rejected(job: &Job) -> Finding {
    let message = "the program rejects the state that it was given, which has an operator that it lacks. Either take the state back too (rollback --with-state), drop that operator's state (rollback --allow-non-restored-state), or go forward to a release that has it";
    Finding::refusal(codes::STATE_REJECTED, message)
        .next(job.suggest("rollback").args(["--with-state", "--dry-run"]))
}

fn will_roll_back(situation: &Situation) -> bool {
    let job = situation.job;
    let Some((stable, recorded)) = job
        .stable
        .as_ref()
        .map(|stable| &stable.written.spec)
        .zip(job.recorded_spec())
    else {
        return false;
    };
    let can = job.shape != Shape::SessionJob
        && job.rollout_is(RolloutState::Deployed)
        && !job.is_stable()
        && !stable.is_suspended()
        && stable.flink_version() == recorded.flink_version();
    let never_started = || {
        jobmanager::deployment(job, situation.facts)
            .present()
            .is_some_and(jobmanager::never_started)
    };
    can && situation
        .config
        .option("deployment.rollback.enabled", false)
        && (situation.has_metadata() != Some(false)
            || (recorded.upgrade_mode() == UpgradeMode::Savepoint && never_started()))
}

fn job_manager_missing(situation: &Situation) -> Assessment {
    let job = situation.job;
    let missing = |detail: &str| {
        Finding::warning(
            codes::JOBMANAGER_MISSING,
            format!("the JobManager's Deployment is missing; {detail}"),
        )
    };
    let deployment = jobmanager::deployment(job, situation.facts)
        .present()
        .filter(|found| !found.is_deleting());
    let is_orphan = deployment.is_some_and(|found| found.meta.owner_references.is_empty());
    if is_orphan && (job.shape == Shape::SessionCluster || job.release() >= 4) {
        let message = format!(
            "the status says MISSING, but deployment/{} exists with no owner reference: the operator cannot see it and keeps making it anew. No state is lost",
            job.cluster()
        );
        return is(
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
        return is(
            phase,
            "waiting for the operator to see the JobManager's Deployment",
            [],
        );
    }
    let finding = match situation.ha() {
        _ if !job.live.spec.is_stateful()
            && situation.deployed_config().ha() == super::config::HaKind::Off =>
        {
            missing("the operator will start it again, empty")
        }
        _ if job.shape == Shape::SessionCluster => missing("the operator will start it again"),
        Ha::Unseen(why) => missing(&format!(
            "whether it can be recovered is not known: {}",
            why.message
        )),
        Ha::Seen(metadata)
            if metadata.operator_sees
                && situation
                    .config
                    .option("jm-deployment-recovery.enabled", true) =>
        {
            missing("HA metadata is there, so the operator can recover it")
                .next(job.suggest("check"))
        }
        Ha::Seen(metadata) if metadata.operator_sees => {
            let finding = missing(
                "HA metadata is there, but automatic recovery is off, so it takes a restart",
            )
            .next(job.suggest("restart"));
            return is(Phase::Stuck, "the JobManager is missing", [finding]);
        }
        _ => {
            return stuck(
                job,
                "the JobManager is missing, and there is no HA metadata",
            );
        }
    };
    is(
        Phase::Degraded,
        "the JobManager is missing",
        std::iter::once(finding).chain(operator_error(job)),
    )
}
