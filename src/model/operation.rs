//! A write under way, and how it ends.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::display::display_as_serialized;
use super::{
    Component, Finding, RestorePoint, Run, StartingState, Status, Step, StepId, Target, Verb,
    codes, json,
};

/// All that is needed to follow a write. After a kill it is rebuilt from the open record, except
/// for `taken`.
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
    /// The write deletes the resource and creates it again.
    pub recreates: bool,
    /// The objects that the plan saved before anything was written.
    pub saved: Vec<Value>,
    pub notes: Notes,
    /// When this process began to follow, by our clock.
    pub since: Timestamp,
    /// The steps that this process took, oldest first.
    pub taken: Vec<TakenStep>,
}

/// A step that has landed, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct TakenStep {
    pub id: Option<StepId>,
    pub description: String,
    pub at: Timestamp,
}

impl TakenStep {
    pub fn new(step: &Step, at: Timestamp) -> Self {
        Self {
            id: step.id,
            description: step.description.clone(),
            at,
        }
    }
}

impl Operation {
    /// When this process last took that step.
    pub fn time_of(&self, id: StepId) -> Option<Timestamp> {
        self.taken
            .iter()
            .rfind(|step| step.id == Some(id))
            .map(|step| step.at)
    }
}

/// What a system's plan leaves for its own `follow`. Stored in records, so its type may only gain
/// defaulted fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Notes(Value);

impl Notes {
    pub fn of(notes: &impl Serialize) -> Self {
        Self(serde_json::to_value(notes).unwrap_or_default())
    }

    /// A null stands for the default. Anything else that cannot be read is an error, since the
    /// notes may hold the state that the job is expected to restore.
    pub fn read<T: DeserializeOwned + Default>(&self) -> Result<T, UnreadableNotes> {
        if self.0.is_null() {
            return Ok(T::default());
        }
        let mut notes = self.0.clone();
        json::strip_nulls(&mut notes);
        // serde's message would quote the value, which may be a secret.
        serde_json::from_value(notes).map_err(|_| UnreadableNotes)
    }
}

/// A record's notes do not have the type that their system stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the notes in its record are damaged, so what the write was to bring about is not known")]
pub struct UnreadableNotes;

/// What a system says to do about a write under way.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// Take this step. The driver first asks again on fresh reads, and afterwards reads everything
    /// anew.
    Step(Step),
    /// Wait until something that the decision read changes.
    Wait(Progress),
    Done(RolloutResult),
}

/// How far a write has got, while it is waited for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// One line, without times that tick: it is printed again whenever it changes.
    pub summary: String,
    pub components: Vec<Component>,
    /// Reported if the wait times out.
    pub findings: Vec<Finding>,
    /// Decide again at this time, even if nothing changed.
    pub until: Option<Timestamp>,
    /// Walking away now would leave the system down, so a timeout or `--wait=false` must not end
    /// the wait quietly.
    pub critical: bool,
    /// The state that the write hands over, as it stands now. The last one seen goes into the record
    /// if the outcome names none, since by then nothing else may tell.
    pub handed_over: Option<Box<RestorePoint>>,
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

/// How a write ended. Stored in records: add to it, never rename.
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

/// The end of a write that was followed, with its evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct RolloutResult {
    pub outcome: Outcome,
    pub findings: Vec<Finding>,
    /// `None` when the write had no state to keep.
    pub proof: Option<StateProof>,
    /// The savepoint that the write produced, or the state that the job restored.
    pub restore_point: Option<RestorePoint>,
    pub job_id: Option<String>,
    /// What the job started from, if it was asked.
    pub state: Option<StartingState>,
    /// The run that the write began.
    pub run: Option<Box<Run>>,
    /// The outcome says whether the spec works: not so for a savepoint, or for a job that stays
    /// suspended.
    pub tried_spec: bool,
    /// It failed in a way that leaves the state which it was handed without a pointer.
    pub drops_pointer: bool,
}

impl RolloutResult {
    /// Gives a failure that has dropped its pointer the state which was `last` seen handed over.
    pub fn or_handed_over(mut self, last: Progress) -> Self {
        if self.drops_pointer && self.restore_point.is_none() {
            self.restore_point = last.handed_over.map(|point| *point);
        }
        self
    }

    pub fn new(outcome: Outcome, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            outcome,
            findings: findings.into_iter().collect(),
            proof: None,
            restore_point: None,
            job_id: None,
            state: None,
            run: None,
            tried_spec: true,
            drops_pointer: false,
        }
    }

    /// Somebody else changed the spec. The driver adds who.
    pub fn superseded() -> Self {
        Self::new(Outcome::Superseded, [])
    }

    /// The time ran out, with `last` as the latest that was seen.
    pub fn timed_out(last: Progress) -> Self {
        let advice = if last.critical {
            "THIS LEAVES IT DOWN, so run the same command again"
        } else {
            "it may still finish"
        };
        let message = format!("timed out, last seen: {}; {advice}", last.summary);
        let finding = Finding::hard_blocker(codes::TIMED_OUT, message);
        Self::new(
            Outcome::TimedOut,
            std::iter::once(finding).chain(last.findings),
        )
    }

    /// Whether it started well and then failed, though its operator calls it stable.
    pub fn has_relapsed(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.code == codes::UNSTABLE)
    }
}
