//! A FlinkDeployment or FlinkSessionJob, as its own object describes it.

use jiff::Timestamp;
use serde::Deserialize;

use super::error::{JOB_MANAGER_MISSING, JOB_NOT_FOUND, OperatorError};
use super::recorded::Recorded;
use super::spec::{self, ChangeKind, Spec, Written};
use crate::model::{Object, RestorePoint, RestoreSource, Suggestion, Target, time};

/// What the operator puts in place of a path after a restore from HA metadata.
pub const PLACEHOLDER: &str = "KUBERNETES_OPERATOR_LAST_STATE";
/// The status fields that decide what the operator does with a change.
pub const GUARDS: [&str; 5] = [
    "/status/reconciliationStatus/state",
    "/status/reconciliationStatus/lastReconciledSpec",
    "/status/reconciliationStatus/lastStableSpec",
    "/status/jobStatus/state",
    "/status/jobManagerDeploymentStatus",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Application,
    SessionCluster,
    SessionJob,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FlinkStatus {
    pub observed_generation: Option<i64>,
    pub error: Option<String>,
    #[serde(rename = "jobManagerDeploymentStatus")]
    pub job_manager: Option<JobManagerState>,
    #[serde(rename = "jobStatus")]
    pub job: JobStatus,
    #[serde(rename = "reconciliationStatus")]
    pub reconciliation: Reconciliation,
    pub task_manager: TaskManagers,
    pub cluster_info: ClusterInfo,
    lifecycle_state: Option<serde::de::IgnoredAny>,
    conditions: Vec<serde::de::IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct ClusterInfo {
    /// As the JobManager last reported it.
    pub flink_version: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct TaskManagers {
    pub replicas: Option<u32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reconciliation {
    pub state: Option<RolloutState>,
    pub reconciliation_timestamp: i64,
    pub last_reconciled_spec: Option<String>,
    pub last_stable_spec: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobStatus {
    pub state: Option<JobState>,
    pub job_id: Option<String>,
    pub start_time: Option<String>,
    pub update_time: Option<String>,
    pub upgrade_savepoint_path: Option<String>,
    pub savepoint_info: SavepointInfo,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SavepointInfo {
    pub trigger_id: Option<String>,
    pub last_savepoint: Option<Savepoint>,
    pub savepoint_history: Vec<Savepoint>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Savepoint {
    pub location: String,
    pub time_stamp: i64,
    pub trigger_nonce: Option<i64>,
    pub trigger_type: Option<String>,
}

impl Savepoint {
    pub fn point(&self) -> RestorePoint {
        RestorePoint {
            time: time::from_millis(self.time_stamp),
            ..RestorePoint::at(RestoreSource::Status, &self.location)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RolloutState {
    Deployed,
    Upgrading,
    RollingBack,
    RolledBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobManagerState {
    Deploying,
    DeployedNotReady,
    Ready,
    Missing,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobState {
    Initializing,
    Created,
    Running,
    Failing,
    Failed,
    Cancelling,
    Canceled,
    Finished,
    Restarting,
    Suspended,
    /// The operator does not know. Up to 1.9 the field is free text, and whatever else it holds means the same.
    #[serde(other)]
    Reconciling,
}
crate::model::display_as_serialized!(JobState, JobManagerState);

impl JobState {
    pub fn is_terminal(self) -> bool {
        matches!(
            self,
            JobState::Finished | JobState::Failed | JobState::Canceled
        )
    }
}

pub struct Job<'o> {
    pub object: &'o Object,
    pub shape: Shape,
    pub live: Written,
    pub status: FlinkStatus,
    pub reconciled: Option<Recorded>,
    pub stable: Option<Recorded>,
    pub error: Option<OperatorError>,
}

impl<'o> Job<'o> {
    pub fn read(object: &'o Object) -> Result<Self, String> {
        let live =
            Written::of(object.spec().clone()).ok_or("the spec has a field of the wrong type")?;
        let status: FlinkStatus = object.view("/status")?;
        let parse = |text: &Option<String>, name| {
            let text = text.as_deref().filter(|text| !text.is_empty());
            text.map(|text| {
                Recorded::parse(text)
                    .ok_or(format!("status.reconciliationStatus.{name} is not a spec"))
            })
            .transpose()
        };
        let recorded = &status.reconciliation;
        let reconciled = parse(&recorded.last_reconciled_spec, "lastReconciledSpec")?;
        let same = recorded.last_stable_spec == recorded.last_reconciled_spec;
        let stable = if same {
            reconciled.clone()
        } else {
            parse(&recorded.last_stable_spec, "lastStableSpec")?
        };
        let shape = match () {
            () if object.resource == super::SESSION_JOBS => Shape::SessionJob,
            () if live.spec.job.is_some() => Shape::Application,
            () => Shape::SessionCluster,
        };
        let error = status
            .error
            .as_deref()
            .filter(|text| !text.is_empty())
            .map(OperatorError::parse);
        Ok(Self {
            object,
            shape,
            live,
            status,
            reconciled,
            stable,
            error,
        })
    }

    pub fn suggest(&self, verb: &str) -> Suggestion {
        Suggestion::plugin(verb, &Target::of(self.object))
    }

    /// The FlinkDeployment whose JobManager runs it.
    pub fn cluster(&self) -> &str {
        self.live
            .spec
            .deployment_name
            .as_deref()
            .filter(|_| self.shape == Shape::SessionJob)
            .unwrap_or(self.object.name())
    }

    pub fn id(&self) -> Option<&str> {
        self.status
            .job
            .job_id
            .as_deref()
            .filter(|id| !id.is_empty())
    }

    pub fn state(&self) -> JobState {
        self.status.job.state.unwrap_or(JobState::Reconciling)
    }

    pub fn job_manager_is(&self, state: JobManagerState) -> bool {
        self.status.job_manager == Some(state)
    }

    pub fn rollout_is(&self, state: RolloutState) -> bool {
        self.status.reconciliation.state == Some(state)
    }

    /// The live spec is recorded, and not deployed yet.
    pub fn is_deploying(&self) -> bool {
        self.rollout_is(RolloutState::Upgrading) && self.has_picked_up()
    }

    /// The operator's error, unless the status shows that its cause has gone: the text stays until the spec is stable.
    /// One about a pod is never current here, since the pod itself is asked.
    pub fn current_error(&self) -> Option<&OperatorError> {
        let error = self.error.as_ref()?;
        let runs_as_wanted =
            self.state() == JobState::Running && self.is_stable() && self.has_picked_up();
        let has_gone = error.is_about_pod()
            || (error.mentions(JOB_NOT_FOUND) && self.state() != JobState::Reconciling)
            || (error.mentions(JOB_MANAGER_MISSING)
                && !self.job_manager_is(JobManagerState::Missing))
            || (self.shape == Shape::SessionJob && runs_as_wanted && !error.is_fatal());
        if has_gone { None } else { Some(error) }
    }

    pub fn started(&self) -> Option<Timestamp> {
        time::from_millis(self.status.job.start_time.as_ref()?.parse().ok()?)
    }

    pub fn state_changed(&self) -> Option<Timestamp> {
        time::from_millis(self.status.job.update_time.as_ref()?.parse().ok()?)
    }

    pub fn reconciled_at(&self) -> Option<Timestamp> {
        time::from_millis(self.status.reconciliation.reconciliation_timestamp)
    }

    /// Whether the status alone suggests failovers: the job is failing, or has lately changed state long after its start.
    pub fn is_suspect(&self, now: Timestamp) -> bool {
        const USUAL_START: std::time::Duration = std::time::Duration::from_secs(60);
        let has_flapped =
            self.started()
                .zip(self.state_changed())
                .is_some_and(|(started, changed)| {
                    time::since(started, changed) > USUAL_START
                        && time::since(changed, now) < crate::health::STALL
                });
        match self.state() {
            JobState::Failed | JobState::Failing | JobState::Restarting => true,
            JobState::Running | JobState::Created => has_flapped,
            _ => false,
        }
    }

    pub fn recorded_spec(&self) -> Option<&Spec> {
        self.reconciled
            .as_ref()
            .map(|recorded| &recorded.written.spec)
    }

    /// What runs, or last ran: after the operator's own rollback that is the stable spec.
    pub fn deployed(&self) -> Option<&Recorded> {
        self.stable
            .as_ref()
            .filter(|_| self.rollout_is(RolloutState::RolledBack))
            .or(self.reconciled.as_ref())
    }

    /// The operator has stopped it, for good or for an upgrade.
    pub fn is_stopped(&self) -> bool {
        self.recorded_spec().is_some_and(Spec::is_suspended)
    }

    /// The spec last deployed has been seen to run.
    pub fn is_stable(&self) -> bool {
        let recorded = &self.status.reconciliation;
        self.stable
            .as_ref()
            .zip(self.reconciled.as_ref())
            .is_some_and(|(stable, reconciled)| {
                recorded.last_stable_spec == recorded.last_reconciled_spec
                    || (stable.written.change_to(&reconciled.written) == ChangeKind::Ignore
                        && stable.written.spec.is_suspended()
                            == reconciled.written.spec.is_suspended())
            })
    }

    /// The oldest operator release that could have written this status, as the minor number of 1.x.
    pub fn release(&self) -> u32 {
        let status = &self.status;
        let signs = [
            (status.lifecycle_state.is_some(), 4),
            (status.observed_generation.is_some(), 8),
            (status.job.upgrade_savepoint_path.is_some(), 10),
            (!status.conditions.is_empty(), 15),
        ];
        let format = self
            .reconciled
            .as_ref()
            .map(|recorded| recorded.since_release);
        signs
            .into_iter()
            .filter_map(|(seen, since)| seen.then_some(since))
            .chain(format)
            .max()
            .unwrap_or(0)
    }

    /// From 1.10 the operator can cancel a job for its last checkpoint, and keeps paths in another place.
    pub fn is_modern(&self) -> bool {
        self.release() >= 10
    }

    /// The generation that the operator last recorded, where its release says so.
    pub fn observed_generation(&self) -> Option<i64> {
        self.status.observed_generation.max(
            self.reconciled
                .as_ref()
                .and_then(|reconciled| reconciled.generation),
        )
    }

    /// Whether the operator has taken in the live spec, `job.state` aside.
    pub fn has_picked_up(&self) -> bool {
        let Some(reconciled) = &self.reconciled else {
            return false;
        };
        let observed = self.observed_generation();
        let same = || reconciled.written.change_to(&self.live) == ChangeKind::Ignore;
        if observed >= Some(self.object.meta.generation) {
            // The generation also moves when only a snapshot nonce was recorded, so the content must agree too.
            let no_nonce = reconciled.written.nonce_change(&self.live.spec) == ChangeKind::Ignore;
            return same()
                || (no_nonce && spec::core(&reconciled.written.raw) == spec::core(&self.live.raw));
        }
        // Some releases never acknowledge a change that needs no action, so for those the content must do.
        let acknowledges = observed.is_some() && matches!(self.release(), 4..=9 | 15..);
        !acknowledges && same()
    }

    /// The path that the operator would start a stopped job from. It may be the placeholder.
    pub fn status_path(&self) -> Option<RestorePoint> {
        let job = &self.status.job;
        let last = job
            .savepoint_info
            .last_savepoint
            .as_ref()
            .filter(|last| !last.location.is_empty())
            .map(Savepoint::point);
        match job
            .upgrade_savepoint_path
            .as_deref()
            .filter(|path| !path.is_empty())
        {
            Some(path)
                if last
                    .as_ref()
                    .is_none_or(|last| last.path.as_deref() != Some(path)) =>
            {
                Some(RestorePoint::at(RestoreSource::Status, path))
            }
            _ => last,
        }
    }

    /// The savepoint of a stop that came after the state which the status points to. Operators before 1.10 go on asking
    /// the JobManager about a stopped job, and its cached answer can put an earlier path back.
    pub fn passed_over_savepoint(&self) -> Option<&Savepoint> {
        let pointed_to = self.status_path()?;
        let mut history = self.status.job.savepoint_info.savepoint_history.iter();
        let stop = history.rfind(|taken| taken.trigger_type.as_deref() == Some("UPGRADE"))?;
        let is_later = stop.point().time? > pointed_to.time?
            && pointed_to.path.as_ref() != Some(&stop.location);
        is_later.then_some(stop)
    }

    pub fn real_status_path(&self) -> Option<RestorePoint> {
        self.status_path()
            .filter(|point| point.path.as_deref() != Some(PLACEHOLDER))
    }
}
