//! What a plan leaves for `follow`. Stored in records: add defaulted fields, and never rename one.

use serde::{Deserialize, Serialize};

use crate::model::{Notes, StartingState};
use crate::systems::flink::continuity::ExpectedState;
use crate::systems::flink::resource::job::Job;

/// What the plan knew before the write, and what the write must bring about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FlinkNotes {
    /// `status.error` before the write.
    pub error: String,
    /// The run before the write. It is set when the write must lead to a new run.
    pub replaces: Option<JobRun>,
    /// The run before the write. It is set when a status from before the write's generation must
    /// not be believed.
    pub needs_acknowledging: Option<JobRun>,
    /// The run before the write. It is set when the plan said that this run would go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keeps: Option<JobRun>,
    /// The state that the new job must restore.
    pub expects: Option<ExpectedState>,
    /// Set when the plan does not carry the running state over: what the job starts from instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen: Option<StartingState>,
    /// The jobs that restart with a session cluster.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub session_jobs: Vec<String>,
    /// The plan writes nothing, and follows a restart that no record planned. Such a plan is never
    /// stored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub joins_rollout: bool,
    /// The directory of the job's checkpoints. It is set when the state goes through HA metadata,
    /// which names a checkpoint only by its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint_directory: Option<String>,
    /// The FlinkStateSnapshot that was asked for.
    pub snapshot: Option<String>,
}

/// What tells one run of a job from the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobRun {
    pub job_id: Option<String>,
    pub start_time: Option<String>,
}

impl JobRun {
    pub fn of(job: &Job) -> Self {
        Self {
            job_id: job.status.job.job_id.clone(),
            start_time: job.status.job.start_time.clone(),
        }
    }
}

impl FlinkNotes {
    /// The notes that every plan begins with.
    pub fn before(job: &Job) -> Self {
        Self {
            error: job.status.error.clone().unwrap_or_default(),
            ..Self::default()
        }
    }

    /// The notes in the untyped form that a plan and a record hold.
    pub fn sealed(&self) -> Notes {
        Notes::of(self)
    }
}
