//! A write under way, and how it ends.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Component, Finding, RestorePoint, Status, Step, Target, Verb, display_as_serialized};

/// All that is needed to follow a write. After a kill it is rebuilt from the open record, except for `taken`.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub target: Target,
    pub verb: Verb,
    /// The resource that was written to.
    pub uid: String,
    /// Its generation once our write was in.
    pub generation: i64,
    /// The spec that we asked for.
    pub spec: Value,
    pub recreates: bool,
    pub saved: Vec<Value>,
    pub notes: Notes,
    /// When this process began to follow, by our clock.
    pub since: Timestamp,
    /// The steps that this process took, oldest first.
    pub taken: Vec<TakenStep>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TakenStep {
    pub description: String,
    pub at: Timestamp,
}

impl Operation {
    /// When this process last took a step whose description begins with `prefix`.
    pub fn took(&self, prefix: &str) -> Option<Timestamp> {
        self.taken
            .iter()
            .rev()
            .find(|step| step.description.starts_with(prefix))
            .map(|step| step.at)
    }
}

/// What a system's plan leaves for its own `follow`. Stored in records, so its type may only gain defaulted fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Notes(Value);

impl Notes {
    pub fn of(notes: &impl Serialize) -> Self {
        Self(serde_json::to_value(notes).unwrap_or_default())
    }

    pub fn read<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.0).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// Take this step. The driver first asks again on fresh reads, and afterwards reads everything anew.
    Step(Step),
    /// Wait until something that the decision read changes.
    Wait(Progress),
    Done(Ending),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// One line, without times that tick: it is printed again whenever it changes.
    pub summary: String,
    pub components: Vec<Component>,
    /// Reported if the wait times out.
    pub findings: Vec<Finding>,
    /// Decide again at this time, even if nothing changed.
    pub until: Option<Timestamp>,
    /// Walking away now would leave the system down, so a timeout or `--wait=false` must not end the wait quietly.
    pub critical: bool,
}

impl Progress {
    pub fn new(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            ..Self::default()
        }
    }
}

impl From<Status> for Progress {
    fn from(status: Status) -> Self {
        Self {
            components: status.components,
            findings: status.findings,
            ..Self::new(status.summary)
        }
    }
}

/// Stored in records: add to it, never rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Succeeded,
    Unchanged,
    Submitted,
    Planned,
    Refused,
    Failed,
    RolledBack,
    Superseded,
    TimedOut,
    NotAttempted,
}

/// What the running job says about the state that it started from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StateProof {
    Restored,
    NotVerified,
    Lost,
}
display_as_serialized!(Outcome, StateProof);

#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    pub findings: Vec<Finding>,
    /// `None` when the write had no state to keep.
    pub proof: Option<StateProof>,
    /// The savepoint that the write produced, or the state that the job restored.
    pub restore_point: Option<RestorePoint>,
    pub job_id: Option<String>,
    /// The outcome says whether the spec works: not so for a savepoint, or for a job that stays suspended.
    pub tried_spec: bool,
}

impl Ending {
    pub fn new(outcome: Outcome, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            outcome,
            findings: findings.into_iter().collect(),
            proof: None,
            restore_point: None,
            job_id: None,
            tried_spec: true,
        }
    }

    /// Somebody else changed the spec. The driver adds who.
    pub fn superseded() -> Self {
        Self::new(Outcome::Superseded, [])
    }
}
