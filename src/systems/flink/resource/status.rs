//! The status that the operator writes, with the fields of all its releases.

use serde::Deserialize;

use crate::model::{RestorePoint, RestoreSource, time};

/// The status of a FlinkDeployment or FlinkSessionJob.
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
    /// This field and the next matter only as signs of the operator's release.
    pub lifecycle_state: Option<serde::de::IgnoredAny>,
    pub conditions: Vec<serde::de::IgnoredAny>,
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
    pub state: Option<ReconciliationState>,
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

/// The savepoints that the operator tracks in the status, where it uses no FlinkStateSnapshots.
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

/// How far the operator has got with the spec that it last recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReconciliationState {
    Deployed,
    Upgrading,
    RollingBack,
    RolledBack,
}

/// `jobManagerDeploymentStatus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobManagerState {
    Deploying,
    DeployedNotReady,
    Ready,
    Missing,
    Error,
}

/// Flink's state of a job.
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
    /// The operator does not know. Up to 1.9 the field is free text, and whatever else it holds
    /// means the same.
    #[serde(other)]
    Reconciling,
}
crate::model::display_as_serialized!(JobState, JobManagerState);

impl JobState {
    /// Whether the job has failed, or is in the middle of a failover.
    pub fn is_failing(self) -> bool {
        matches!(
            self,
            JobState::Failed | JobState::Failing | JobState::Restarting
        )
    }

    /// Whether the job has ended for good.
    pub fn is_terminal(self) -> bool {
        matches!(
            self,
            JobState::Finished | JobState::Failed | JobState::Canceled
        )
    }
}
