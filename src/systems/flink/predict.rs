//! What the operator will do with a spec: its decision table, as of the release that wrote the status.

use super::config::{HaKind, SAVEPOINT_DIRECTORY};
use super::job::{JobManagerState, JobState, PLACEHOLDER, RolloutState, Shape};
use super::jobmanager;
use super::situation::Situation;
use super::spec::{ChangeKind, Written};
use crate::model::{RestorePoint, UpgradeMode};

/// How the job is stopped, and what the next one starts from.
#[derive(Clone, Debug, PartialEq)]
pub enum Way {
    /// No deployment follows.
    Nothing,
    /// It stays suspended, and the change waits for the resume.
    OnResume,
    InPlace,
    /// It has never been deployed.
    First,
    /// From `initialSavepointPath`, whatever ran.
    Redeploy,
    SessionRestart,
    Empty,
    /// It was stopped as stateless, and resumes so.
    ResumeEmpty,
    Savepoint,
    Ha,
    /// Cancelled, for the path of its latest checkpoint.
    Cancel,
    /// Already stopped: from the path in the status, or from nothing.
    Path(Option<RestorePoint>),
    /// The operator does nothing until this is no longer so.
    Waits(String),
    /// The operator gives up, for this reason.
    Stuck(&'static str),
    Unknown(String),
}

pub fn way(situation: &Situation, wanted: &Written) -> Way {
    let job = situation.job;
    let Some(reconciled) = &job.reconciled else {
        return if wanted.spec.is_suspended() {
            Way::OnResume
        } else {
            Way::First
        };
    };
    let mut change = change_kind(situation, &reconciled.written, wanted);
    if job.rollout_is(RolloutState::RolledBack) && change != ChangeKind::Ignore {
        // Going back to exactly what runs needs no restart; any other difference takes a full one.
        if job
            .stable
            .as_ref()
            .is_some_and(|runs| runs.written.equals_in_every_field(wanted))
        {
            return Way::Nothing;
        }
        change = change.max(ChangeKind::Upgrade);
    }
    match (job.is_stopped(), wanted.spec.is_suspended()) {
        _ if change == ChangeKind::Redeploy && job.release() >= 8 => Way::Redeploy,
        (true, true) => Way::OnResume,
        (true, false) => resume(situation),
        (false, false) if change == ChangeKind::Ignore => Way::Nothing,
        (false, false) if change == ChangeKind::Scale && can_scale_in_place(situation) => {
            Way::InPlace
        }
        _ => upgrade(situation),
    }
}

fn can_scale_in_place(situation: &Situation) -> bool {
    situation.job.state() == JobState::Running
        && (situation.wanted.is_standalone()
            || situation
                .deployed_config()
                .option("job.upgrade.inplace-scaling.enabled", true))
}

fn change_kind(situation: &Situation, recorded: &Written, wanted: &Written) -> ChangeKind {
    let job = situation.job;
    let edit = job.live.edit_to(wanted).min(ChangeKind::Upgrade);
    let nonce_dropped = job.release() < 8
        && recorded.spec.restart_nonce.is_some()
        && wanted.spec.restart_nonce.is_none();
    let change = match job.has_picked_up() {
        // The live spec is then a truer copy of what runs than the recorded one.
        true => edit.max(recorded.nonce_change(&wanted.spec)),
        false => recorded.change_to(wanted),
    };
    // Before 1.2 there was no change that needed no restart.
    let any_counts = job.release() < 2 && job.live.raw != wanted.raw;
    if nonce_dropped || any_counts {
        change.max(ChangeKind::Upgrade)
    } else {
        change
    }
}

/// A stopped job starts in the mode that it was stopped in, unless the spec says `stateless`.
pub fn resume(situation: &Situation) -> Way {
    match situation
        .job
        .recorded_spec()
        .map(|recorded| recorded.upgrade_mode())
    {
        _ if !situation.wanted.is_stateful() => Way::Empty,
        None => Way::First,
        Some(UpgradeMode::Stateless) => Way::ResumeEmpty,
        Some(UpgradeMode::LastState) if situation.job.shape != Shape::SessionJob => {
            match situation.has_metadata() {
                Some(false) => Way::Stuck(
                    "the job was stopped for a restore from HA metadata, and there is none",
                ),
                _ => Way::Ha,
            }
        }
        Some(_) => from_path(situation),
    }
}

fn from_path(situation: &Situation) -> Way {
    match situation.job.status_path() {
        Some(point) if point.path.as_deref() == Some(PLACEHOLDER) => Way::Stuck(
            "the job ended after a restore from HA metadata, and its last checkpoint is unknown",
        ),
        point => Way::Path(point),
    }
}

/// For a job that the operator holds to be running.
pub fn upgrade(situation: &Situation) -> Way {
    let (job, config) = (situation.job, &situation.config);
    let mode = situation.wanted.upgrade_mode();
    if job.shape == Shape::SessionCluster {
        return Way::SessionRestart;
    }
    if let Some(trouble) = situation.session_trouble() {
        return Way::Waits(trouble);
    }
    if mode == UpgradeMode::Stateless {
        return Way::Empty;
    }
    if job
        .error
        .as_ref()
        .is_some_and(|error| error.blocks_redeploy())
    {
        return Way::Stuck("the job ended, and its latest checkpoint has no path in storage");
    }
    let metadata = || {
        if job.shape == Shape::SessionJob {
            Some(false)
        } else {
            situation.has_metadata()
        }
    };
    let state = job.state();
    if state.is_terminal() {
        let path_first = (state == JobState::Canceled && job.is_modern())
            || (job.job_manager_is(JobManagerState::Ready) && job.release() >= 15);
        // Flink removes an ended job's metadata, so where we cannot look, the path is what is left.
        if path_first || metadata() != Some(true) {
            return from_path(situation);
        }
    }
    if state == JobState::Cancelling && job.is_modern() {
        return Way::Cancel;
    }
    let new_flink = situation.deployed_config().flink_version() != config.flink_version();
    let cancels = || {
        metadata() == Some(false)
            || config.option("job.upgrade.last-state.job-cancel.enabled", false)
    };
    match (state, mode) {
        (JobState::Running, UpgradeMode::Savepoint) => Way::Savepoint,
        (JobState::Running, _)
            if new_flink && job.is_modern() && config.lacks(&SAVEPOINT_DIRECTORY) =>
        {
            Way::Cancel
        }
        (JobState::Running, _) if new_flink => Way::Savepoint,
        (JobState::Running, _) if job.is_modern() && cancels() => Way::Cancel,
        (JobState::Running, _) if metadata() != Some(false) => Way::Ha,
        (JobState::Running, _)
            if situation.deployed_config().ha() == HaKind::Off
                && job.live.spec.upgrade_mode() != mode =>
        {
            Way::Savepoint
        }
        (JobState::Running, _) => Way::Stuck(
            "there is no HA metadata: the operator would stop the job, and then fail to restore it",
        ),
        _ if new_flink && situation.is_cancellable() => Way::Cancel,
        _ if new_flink => last_resort(situation, metadata()),
        (_, UpgradeMode::Savepoint)
            if !config.option("job.upgrade.last-state-fallback.enabled", true) =>
        {
            last_resort(situation, metadata())
        }
        _ if situation.is_cancellable() && cancels() => Way::Cancel,
        _ if metadata() != Some(false) && config.ha() != HaKind::Off => Way::Ha,
        _ => last_resort(situation, metadata()),
    }
}

/// The job does not run, and HA metadata is not to be used.
fn last_resort(situation: &Situation, metadata: Option<bool>) -> Way {
    let job = situation.job;
    let waits = Way::Waits(format!(
        "the job is {}, and there is no usable HA metadata",
        job.state()
    ));
    if job.shape == Shape::SessionJob {
        return waits;
    }
    let missing = job.job_manager_is(JobManagerState::Missing);
    if !missing
        && job
            .recorded_spec()
            .is_some_and(|recorded| recorded.upgrade_mode() != UpgradeMode::LastState)
    {
        match jobmanager::deployment(job, situation.facts).known() {
            Ok(Some(deployment)) if jobmanager::never_started(deployment) => {
                return from_path(situation);
            }
            Ok(_) => {}
            Err(why) => {
                return Way::Unknown(format!(
                    "the JobManager's Deployment could not be read ({why})"
                ));
            }
        }
    }
    match () {
        () if metadata != Some(false) => waits,
        () if missing => Way::Stuck("the JobManager is missing, and there is no HA metadata"),
        () if job.job_manager_is(JobManagerState::Error) => Way::Stuck(
            "the JobManager cannot start, there is no HA metadata, and the operator cannot rule out that the job ran",
        ),
        () => waits,
    }
}

impl Way {
    /// In words, for a plan.
    pub fn effect(&self, suspending: bool) -> String {
        let (stop, start) = match self {
            Way::Nothing => return "no restart: the operator has nothing to deploy".to_owned(),
            Way::OnResume => {
                return "none yet: the job stays suspended, and the change takes effect when it is resumed".to_owned();
            }
            Way::InPlace => return "scale: the job is rescaled in place".to_owned(),
            Way::First => return "the first deployment".to_owned(),
            Way::SessionRestart => {
                return "upgrade: the session cluster is deleted and created again, with no savepoints of its jobs"
                    .to_owned();
            }
            Way::Waits(why) => return format!("none for now: {why}"),
            Way::Stuck(why) => return format!("the operator would give up: {why}"),
            Way::Unknown(why) => return format!("cannot tell: {why}"),
            Way::Redeploy => (
                "stops the job with no savepoint and deletes its HA metadata",
                "from initialSavepointPath",
            ),
            Way::Empty | Way::ResumeEmpty => ("keeps no state", "empty"),
            Way::Savepoint => ("stops the job with a savepoint", "from that savepoint"),
            Way::Ha => (
                "deletes the cluster and keeps its HA metadata",
                "from the latest checkpoint there",
            ),
            Way::Cancel => ("cancels the job", "from its latest checkpoint"),
            Way::Path(Some(_)) => ("finds the job stopped", "from the path in its status"),
            Way::Path(None) => ("finds the job stopped, with no path in its status", "empty"),
        };
        match (self, suspending) {
            (_, true) => format!("suspend: the operator {stop}; a resume starts it {start}"),
            (Way::Redeploy, _) => {
                format!("savepoint redeploy: the operator {stop}, then starts it {start}")
            }
            _ => format!("upgrade: the operator {stop}, then starts it {start}"),
        }
    }

    pub fn deploys(&self) -> bool {
        !matches!(self, Way::Nothing | Way::OnResume | Way::InPlace)
    }
}
