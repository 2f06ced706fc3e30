//! What the operator will do with a spec: its decision table, as of the release that wrote the
//! status.

use crate::model::{RestorePoint, UpgradeMode};
use crate::systems::flink::observe::config::{Config, HaKind, SAVEPOINT_DIRECTORY};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::workloads;
use crate::systems::flink::resource::diff::DiffType;
use crate::systems::flink::resource::job::{PLACEHOLDER, ResourceType};
use crate::systems::flink::resource::settings;
use crate::systems::flink::resource::spec::{ParsedSpec, Process, Spec};
use crate::systems::flink::resource::status::{JobManagerState, JobState, ReconciliationState};
use crate::systems::flink::resource::version::FlinkVersion;

/// How the job is stopped, and what the next one starts from.
#[derive(Clone, Debug, PartialEq)]
pub enum JobUpgrade {
    /// No deployment follows.
    Nothing,
    /// The job stays suspended, and the change waits for the resume.
    OnResume,
    /// The job is rescaled without a deployment.
    InPlace,
    /// The resource is deployed for the first time.
    First,
    /// The job starts from `initialSavepointPath`, whatever ran before.
    Redeploy,
    /// A session cluster is deleted and created again.
    SessionRestart,
    /// The job starts without state.
    Empty,
    /// The job was stopped as stateless, so it resumes without state.
    ResumeEmpty,
    /// The job is stopped with a savepoint, and starts from that.
    Savepoint,
    /// The cluster is deleted, and the new one finds the latest checkpoint in the HA metadata.
    HaState,
    /// The job is cancelled, and starts from the path of its latest checkpoint.
    Cancel,
    /// The job has already stopped, and starts from the path in the status, or else empty.
    Path(Option<RestorePoint>),
    /// The operator holds the change back for as long as this reason stands.
    Waits(String),
    /// The operator gives up, for this reason.
    Stuck(&'static str),
    /// We cannot tell, for this reason.
    Unknown(String),
}

/// What the operator would do if `wanted` were the live spec.
pub fn for_spec(context: &ResourceContext, wanted: &ParsedSpec) -> JobUpgrade {
    let job = context.job;
    let Some(reconciled) = &job.reconciled else {
        return if wanted.spec.is_suspended() {
            JobUpgrade::OnResume
        } else {
            JobUpgrade::First
        };
    };
    let mut change = diff_type(context, &reconciled.parsed, wanted);
    if job.reconciliation_is(ReconciliationState::RolledBack) && change != DiffType::Ignore {
        // Going back to exactly what runs needs no restart; any other difference takes a full one.
        if job
            .stable
            .as_ref()
            .is_some_and(|runs| runs.parsed.equals_in_every_field(wanted))
        {
            return JobUpgrade::Nothing;
        }
        change = change.max(DiffType::Upgrade);
    }
    if change == DiffType::Redeploy && job.release() >= 8 {
        return JobUpgrade::Redeploy;
    }
    match (job.is_stopped(), wanted.spec.is_suspended()) {
        (true, true) => JobUpgrade::OnResume,
        (true, false) => for_stopped_job(context),
        (false, false) if change == DiffType::Ignore => JobUpgrade::Nothing,
        (false, false)
            if change == DiffType::Scale
                && can_scale_in_place(context, &reconciled.parsed.spec) =>
        {
            JobUpgrade::InPlace
        }
        _ => for_running_job(context),
    }
}

fn can_scale_in_place(context: &ResourceContext, recorded: &Spec) -> bool {
    let (job, wanted, deployed) = (context.job, context.wanted, context.deployed_config());
    if job.state() != JobState::Running {
        return false;
    }
    if wanted.is_standalone() {
        return deployed.is(&["scheduler-mode"], "reactive");
    }
    // An override that goes away leaves the operator without a parallelism to ask for.
    let before = if clears_autoscaler(context, recorded, "enabled") {
        recorded
    } else {
        &job.live.spec
    };
    let after = settings::parallelism_overrides(&wanted.settings);
    settings::parallelism_overrides(&before.settings)
        .keys()
        .all(|vertex| after.contains_key(vertex))
        && deployed.flink_version() >= Some(FlinkVersion(1, 18))
        && deployed.is(&["jobmanager.scheduler"], "adaptive")
        && deployed.option("job.upgrade.inplace-scaling.enabled", true)
}

/// Whether the change makes the autoscaler forget what it has done under this `switch`.
fn clears_autoscaler(context: &ResourceContext, recorded: &Spec, switch: &str) -> bool {
    let reset_nonce = |spec: &Spec| spec.job.as_ref()?.autoscaler_reset_nonce;
    let is_reset =
        reset_nonce(context.wanted).is_some_and(|nonce| Some(nonce) != reset_nonce(recorded));
    let live = Config::new(context.job, &context.job.live.spec, context.facts);
    let is_on = |value: &str| value.eq_ignore_ascii_case("true");
    let turns_off = |switch| match (live.autoscaler(switch), context.config.autoscaler(switch)) {
        (_, Some(wanted)) => !is_on(wanted),
        (before, None) => before.is_some_and(is_on),
    };
    is_reset || turns_off("enabled") || turns_off(switch)
}

/// The autoscaler's work is in the `recorded` spec alone. Once it is cleared, the operator finds a
/// difference that nobody wrote.
fn by_autoscaler(context: &ResourceContext, recorded: &Spec) -> DiffType {
    let wanted = context.wanted;
    let tuning = |spec: &Spec| {
        let mut tuned = spec.settings.clone();
        tuned.retain(|key, _| settings::is_tuned(key));
        (tuned, spec.memory(Process::TaskManager).map(str::to_owned))
    };
    let has_scaled = settings::parallelism_overrides(&recorded.settings)
        != settings::parallelism_overrides(&wanted.settings);
    if tuning(recorded) != tuning(wanted)
        && clears_autoscaler(context, recorded, "memory.tuning.enabled")
    {
        DiffType::Upgrade
    } else if !has_scaled || !clears_autoscaler(context, recorded, "enabled") {
        DiffType::Ignore
    } else if wanted.is_standalone() {
        DiffType::Upgrade
    } else {
        DiffType::Scale
    }
}

/// How this release of the operator classes the step from its `recorded` spec to the `wanted` one.
fn diff_type(context: &ResourceContext, recorded: &ParsedSpec, wanted: &ParsedSpec) -> DiffType {
    let job = context.job;
    let edit = job.live.edit_to(wanted).min(DiffType::Upgrade);
    // Before 1.8, removing `restartNonce` restarts the job too.
    let nonce_dropped = job.release() < 8
        && recorded.spec.restart_nonce.is_some()
        && wanted.spec.restart_nonce.is_none();
    let change = if job.has_picked_up() {
        // The live spec is then a truer copy of what runs than the recorded one.
        edit.max(recorded.nonce_change(&wanted.spec))
    } else {
        recorded.change_to(wanted)
    };
    let change = change.max(by_autoscaler(context, &recorded.spec));
    // Before 1.2, every change restarts the job.
    let any_counts = job.release() < 2 && job.live.raw != wanted.raw;
    if nonce_dropped || any_counts {
        change.max(DiffType::Upgrade)
    } else {
        change
    }
}

/// How a stopped job is started: in the mode that it was stopped in, unless the wanted spec says
/// `stateless`.
pub fn for_stopped_job(context: &ResourceContext) -> JobUpgrade {
    if !context.wanted.is_stateful() {
        return JobUpgrade::Empty;
    }
    match context.job.recorded_spec().map(Spec::upgrade_mode) {
        None => JobUpgrade::First,
        Some(UpgradeMode::Stateless) => JobUpgrade::ResumeEmpty,
        Some(UpgradeMode::LastState) if context.job.resource_type != ResourceType::SessionJob => {
            match context.has_metadata() {
                Some(false) => JobUpgrade::Stuck(
                    "the job was stopped for a restore from HA metadata, and there is none",
                ),
                _ => JobUpgrade::HaState,
            }
        }
        Some(_) => from_path(context),
    }
}

fn from_path(context: &ResourceContext) -> JobUpgrade {
    match context.job.status_path() {
        Some(point) if point.path.as_deref() == Some(PLACEHOLDER) => JobUpgrade::Stuck(
            "the job ended after a restore from HA metadata, and its last checkpoint is unknown",
        ),
        point => JobUpgrade::Path(point),
    }
}

/// How a job is upgraded that the operator has not stopped, whatever state Flink has it in.
pub fn for_running_job(context: &ResourceContext) -> JobUpgrade {
    let job = context.job;
    if job.resource_type == ResourceType::SessionCluster {
        return JobUpgrade::SessionRestart;
    }
    if let Some(why) = context.session_unavailable() {
        return JobUpgrade::Waits(why);
    }
    if !context.wanted.is_stateful() {
        return JobUpgrade::Empty;
    }
    if job.error_blocks_redeploy() {
        return JobUpgrade::Stuck(
            "the job ended, and its latest checkpoint has no path in storage",
        );
    }
    let state = job.state();
    if state.is_terminal() {
        let prefers_path = (state == JobState::Canceled && job.is_modern())
            || (job.job_manager_is(JobManagerState::Ready) && job.release() >= 15);
        // Flink removes an ended job's metadata, so metadata that we cannot see is taken to be
        // gone.
        if prefers_path || has_usable_metadata(context) != Some(true) {
            return from_path(context);
        }
    }
    if state == JobState::Cancelling && job.is_modern() {
        return JobUpgrade::Cancel;
    }
    let changes_flink = context.deployed_config().flink_version() != context.config.flink_version();
    if state == JobState::Running {
        while_running(context, changes_flink)
    } else {
        while_not_running(context, changes_flink)
    }
}

/// For a stateful job that is `RUNNING`, and so can take a savepoint.
fn while_running(context: &ResourceContext, changes_flink: bool) -> JobUpgrade {
    let job = context.job;
    let mode = context.wanted.upgrade_mode();
    if mode == UpgradeMode::Savepoint {
        JobUpgrade::Savepoint
    } else if changes_flink {
        // The operator does not carry HA metadata from one Flink version to another.
        if job.is_modern() && context.config.lacks(&SAVEPOINT_DIRECTORY) {
            JobUpgrade::Cancel
        } else {
            JobUpgrade::Savepoint
        }
    } else if job.is_modern() && prefers_cancelling(context) {
        JobUpgrade::Cancel
    } else if has_usable_metadata(context) != Some(false) {
        JobUpgrade::HaState
    } else if context.deployed_config().ha() == HaKind::Off && job.live.spec.upgrade_mode() != mode
    {
        // A job without HA is switched to last-state through a savepoint.
        JobUpgrade::Savepoint
    } else {
        JobUpgrade::Stuck(
            "there is no HA metadata: the operator would stop the job, and then fail to restore it",
        )
    }
}

/// For a stateful job that cannot take a savepoint, so that only its latest checkpoint is left.
fn while_not_running(context: &ResourceContext, changes_flink: bool) -> JobUpgrade {
    let config = &context.config;
    if changes_flink {
        return if context.is_cancellable() {
            JobUpgrade::Cancel
        } else {
            last_resort(context)
        };
    }
    let insists_on_savepoint = context.wanted.upgrade_mode() == UpgradeMode::Savepoint
        && !config.option("job.upgrade.last-state-fallback.enabled", true);
    if insists_on_savepoint {
        last_resort(context)
    } else if context.is_cancellable() && prefers_cancelling(context) {
        JobUpgrade::Cancel
    } else if has_usable_metadata(context) != Some(false) && config.ha() != HaKind::Off {
        JobUpgrade::HaState
    } else {
        last_resort(context)
    }
}

/// Whether the operator finds HA metadata to upgrade with, which it never does for a session job.
/// `None` when we cannot tell.
fn has_usable_metadata(context: &ResourceContext) -> Option<bool> {
    if context.job.resource_type == ResourceType::SessionJob {
        Some(false)
    } else {
        context.has_metadata()
    }
}

/// Whether the operator would rather cancel the job for its latest checkpoint than use HA metadata.
fn prefers_cancelling(context: &ResourceContext) -> bool {
    has_usable_metadata(context) == Some(false)
        || context
            .config
            .option("job.upgrade.last-state.job-cancel.enabled", false)
}

/// For a job that does not run, and that the operator will neither cancel nor restore from HA
/// metadata.
fn last_resort(context: &ResourceContext) -> JobUpgrade {
    let job = context.job;
    let lacks_metadata = has_usable_metadata(context) == Some(false);
    let waits = JobUpgrade::Waits(format!(
        "the job is {}, and there is no usable HA metadata",
        job.state()
    ));
    if job.resource_type == ResourceType::SessionJob {
        return waits;
    }
    let missing = job.job_manager_is(JobManagerState::Missing);
    if !missing
        && job
            .recorded_spec()
            .is_some_and(|recorded| recorded.upgrade_mode() != UpgradeMode::LastState)
    {
        match workloads::deployment(job, context.facts).known() {
            Ok(Some(deployment)) if workloads::never_started(deployment) => {
                return from_path(context);
            }
            Ok(_) => {}
            Err(why) => {
                return JobUpgrade::Unknown(format!(
                    "the JobManager's Deployment could not be read ({why})"
                ));
            }
        }
    }
    if lacks_metadata && missing {
        JobUpgrade::Stuck("the JobManager is missing, and there is no HA metadata")
    } else if lacks_metadata && job.job_manager_is(JobManagerState::Error) {
        JobUpgrade::Stuck(
            "the JobManager cannot start, there is no HA metadata, and the operator cannot rule \
         out that the job ran",
        )
    } else {
        waits
    }
}

impl JobUpgrade {
    /// Whether the job is stopped or started. `None` when the operator would not get that far, or
    /// we cannot tell.
    pub fn restarts(&self) -> Option<bool> {
        match self {
            JobUpgrade::Waits(_) | JobUpgrade::Stuck(_) | JobUpgrade::Unknown(_) => None,
            _ => Some(self.deploys()),
        }
    }

    /// Whether the change calls for a new deployment.
    pub fn deploys(&self) -> bool {
        !matches!(
            self,
            JobUpgrade::Nothing | JobUpgrade::OnResume | JobUpgrade::InPlace
        )
    }
}

#[cfg(test)]
mod tests;
