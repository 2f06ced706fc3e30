//! What a plan leaves for `follow`. Stored in records: add defaulted fields, and never rename one.

use serde::{Deserialize, Serialize};

use super::job::Job;
use crate::model::Notes;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FlinkNotes {
    /// `status.error` before the write.
    pub error: String,
    /// The job before the write, where the write must lead to a new one.
    pub replaces: Option<Run>,
    /// The job before the write, where no status that is older than the write's generation may be believed.
    pub needs_acknowledging: Option<Run>,
    /// The state that the new job must restore.
    pub expects: Option<Expected>,
    /// The jobs that restart with a session cluster.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub session_jobs: Vec<String>,
    /// Nothing is written, and the restart that is followed was planned by no record. Never stored.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub joins_rollout: bool,
    /// The FlinkStateSnapshot that was asked for.
    pub snapshot: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub job_id: Option<String>,
    pub start_time: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Expected {
    /// `None` when the path comes into being only as the old job stops.
    pub path: Option<String>,
    /// Checkpoint ids only grow along one line of state.
    pub least_checkpoint: Option<u64>,
}

impl Run {
    pub fn of(job: &Job) -> Self {
        Self {
            job_id: job.status.job.job_id.clone(),
            start_time: job.status.job.start_time.clone(),
        }
    }
}

impl FlinkNotes {
    pub fn before(job: &Job) -> Self {
        Self {
            error: job.status.error.clone().unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn sealed(&self) -> Notes {
        Notes::of(self)
    }
}
