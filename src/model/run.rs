//! One run of a job, from a start to the next, and what became of the state at that start.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::display::display_as_serialized;

/// What a run started from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StartingState {
    /// A checkpoint or savepoint, and nothing shows that a later one existed.
    Carried,
    /// Older state than the run before had.
    Rewound,
    Empty,
    #[default]
    Unknown,
}

display_as_serialized!(StartingState);

/// Whether a run's start cost any state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Continuity {
    /// The state was carried, or there was none to carry.
    #[default]
    Kept,
    /// It started empty in place of a deployment of which nothing is known.
    Unproven,
    /// Somebody asked for this start, or accepted it afterwards.
    Chosen,
    Lost,
}

/// Stored in records: add defaulted fields, and never rename one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub job_id: Option<String>,
    pub started: Option<Timestamp>,
    pub state: StartingState,
    pub continuity: Continuity,
    /// The highest checkpoint id that it can have started from. `None` if the job was not asked.
    pub first_checkpoint: Option<u64>,
    /// The path that it started from, unless a failover has hidden that.
    pub restored: Option<String>,
    /// The latest checkpoint that it was seen to have, and when it took or restored that.
    pub last_checkpoint: Option<u64>,
    pub last_checkpoint_time: Option<Timestamp>,
    pub redeploy_nonce: Option<i64>,
}

impl Run {
    /// Whether `other` is a copy of this run, from another look or another revision.
    pub fn is_same_as(&self, other: &Run) -> bool {
        (&self.job_id, self.started) == (&other.job_id, other.started)
    }

    /// Whether a later look, which gave `now`, still shows this run.
    pub fn goes_on_as(&self, now: &Run) -> bool {
        // Only a new run has a lower id at a later time, and the operator may not have noticed it.
        let has_gone_back = now.last_checkpoint < self.last_checkpoint
            && now.last_checkpoint_time > self.last_checkpoint_time;
        self.job_id == now.job_id && now.started <= self.started && !has_gone_back
    }

    pub fn is_lost(&self) -> bool {
        self.continuity == Continuity::Lost
    }
}
