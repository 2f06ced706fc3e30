//! The status of a FlinkDeployment or FlinkSessionJob.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spec::{Record, Spec};

/// Stands where a path would, after a restore from HA metadata.
pub const PLACEHOLDER: &str = "KUBERNETES_OPERATOR_LAST_STATE";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum JobState {
    Created,
    Running,
    Restarting,
    Failed,
    Cancelling,
    Canceled,
    Finished,
    /// The operator does not know.
    Reconciling,
}

impl JobState {
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Failed | Self::Canceled | Self::Finished)
    }
}

impl fmt::Display for JobState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_uppercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobManager {
    Deploying,
    DeployedNotReady,
    Ready,
    Missing,
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Phase {
    Deployed,
    #[default]
    Upgrading,
    RollingBack,
    RolledBack,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    #[serde(rename = "jobStatus")]
    pub job: JobStatus,
    #[serde(rename = "reconciliationStatus")]
    pub reconciliation: Reconciliation,
    /// `None` on a session job.
    #[serde(rename = "jobManagerDeploymentStatus")]
    pub job_manager: Option<JobManager>,
    pub error: Option<String>,
    pub observed_generation: Option<i64>,
    pub lifecycle_state: String,
    pub cluster_info: Value,
    pub task_manager: Value,
    pub conditions: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reconciliation {
    #[serde(rename = "state")]
    pub phase: Phase,
    pub reconciliation_timestamp: i64,
    pub last_reconciled_spec: Option<String>,
    pub last_stable_spec: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobStatus {
    pub state: Option<JobState>,
    pub job_id: Option<String>,
    pub job_name: Option<String>,
    pub start_time: Option<String>,
    pub update_time: Option<String>,
    pub upgrade_savepoint_path: Option<String>,
    pub savepoint_info: SavepointInfo,
    pub checkpoint_info: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SavepointInfo {
    pub last_savepoint: Option<Savepoint>,
    pub savepoint_history: Vec<Savepoint>,
    pub trigger_id: Option<String>,
    pub trigger_timestamp: Option<i64>,
    pub trigger_type: Option<Trigger>,
    pub last_periodic_savepoint_timestamp: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Savepoint {
    pub location: String,
    pub time_stamp: i64,
    pub trigger_type: Trigger,
    pub format_type: String,
    pub trigger_nonce: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Trigger {
    Manual,
    Upgrade,
    Unknown,
}

impl Savepoint {
    pub fn new(location: &str, trigger_type: Trigger, trigger_nonce: Option<i64>) -> Self {
        let format_type = if trigger_type == Trigger::Unknown {
            "UNKNOWN"
        } else {
            "CANONICAL"
        }
        .into();
        Self {
            location: location.into(),
            time_stamp: now_millis(),
            trigger_type,
            format_type,
            trigger_nonce,
        }
    }
}

impl SavepointInfo {
    pub fn add(&mut self, savepoint: Savepoint) {
        if self
            .last_savepoint
            .as_ref()
            .is_none_or(|last| last.location != savepoint.location)
        {
            self.savepoint_history.push(savepoint.clone());
            self.last_savepoint = Some(savepoint);
        }
    }

    pub fn clear_trigger(&mut self) {
        (self.trigger_id, self.trigger_timestamp, self.trigger_type) = (None, None, None);
    }
}

impl Status {
    pub fn phase(&self) -> Phase {
        self.reconciliation.phase
    }

    pub fn record(&self) -> Option<Record> {
        Record::parse(self.reconciliation.last_reconciled_spec.as_deref()?)
    }

    pub fn stable_spec(&self) -> Option<Spec> {
        Some(Record::parse(self.reconciliation.last_stable_spec.as_deref()?)?.spec)
    }

    /// The spec of what runs.
    pub fn deployed_spec(&self) -> Option<Spec> {
        if self.phase() == Phase::RolledBack {
            self.stable_spec()
        } else {
            Some(self.record()?.spec)
        }
    }

    pub fn is_stable(&self) -> bool {
        let Reconciliation {
            last_reconciled_spec,
            last_stable_spec,
            ..
        } = &self.reconciliation;
        last_stable_spec.is_some() && last_stable_spec == last_reconciled_spec
    }

    pub fn mark_stable(&mut self) {
        self.reconciliation.last_stable_spec = self.reconciliation.last_reconciled_spec.clone();
    }

    pub fn job_is(&self, state: JobState) -> bool {
        self.job.state == Some(state)
    }

    pub fn job_has_ended(&self) -> bool {
        self.job.state.is_some_and(JobState::is_terminal)
    }

    pub fn job_manager_is(&self, state: JobManager) -> bool {
        self.job_manager == Some(state)
    }

    pub fn job_manager_is_lost(&self) -> bool {
        matches!(
            self.job_manager,
            Some(JobManager::Missing | JobManager::Error)
        )
    }

    /// Where a stopped job would start from.
    pub fn known_path(&self) -> Option<String> {
        let legacy = self
            .job
            .savepoint_info
            .last_savepoint
            .as_ref()
            .map(|savepoint| savepoint.location.clone());
        self.job.upgrade_savepoint_path.clone().or(legacy)
    }

    /// `names_lost_state`: whether this release shows a resource that needs a manual restore as
    /// failed.
    pub fn lifecycle(&self, names_lost_state: bool) -> &'static str {
        let Some(record) = self.record() else {
            return if self.error.is_some() {
                "FAILED"
            } else {
                "CREATED"
            };
        };
        let error = self.error.as_deref().unwrap_or_default();
        let has_lost_state = ["Manual restore required", "HA metadata is not"]
            .iter()
            .any(|text| error.contains(text));
        match self.phase() {
            Phase::Upgrading => "UPGRADING",
            Phase::RollingBack => "ROLLING_BACK",
            _ if record.spec.is_suspended() => "SUSPENDED",
            _ if self.job_is(JobState::Failed) => "FAILED",
            _ if names_lost_state && has_lost_state && self.job_manager_is_lost() => "FAILED",
            Phase::RolledBack => "ROLLED_BACK",
            Phase::Deployed if self.is_stable() => "STABLE",
            Phase::Deployed => "DEPLOYED",
        }
    }

    pub fn update_running_condition(&mut self, has_job: bool) {
        let (is_running, reason, message) = match (self.job.state, self.job_manager) {
            (Some(state), _) if has_job => (
                state == JobState::Running,
                format!("{state:?}"),
                format!("Job status {state}"),
            ),
            (_, Some(state)) if !has_job => (
                state == JobManager::Ready,
                format!("JobManager{state:?}"),
                format!("JobManager is {state:?}"),
            ),
            _ => return,
        };
        let status = if is_running { "True" } else { "False" };
        let old = &self.conditions[0];
        let since = if old["status"] == status {
            old["lastTransitionTime"].clone()
        } else {
            crate::object::now().into()
        };
        self.conditions = json!([{"type": "Running", "status": status, "reason": reason, "message": message, "lastTransitionTime": since}]);
    }
}

pub fn now_millis() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
