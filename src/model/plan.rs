//! What a write would do. The preview, the dry run and the execution all read this.

use jiff::Timestamp;
use serde_json::Value;

use super::{Action, Edit, Finding, Notes, Object, RestorePoint, Step, Verdict};

/// A system's answer to a request: what it would write, what that would do, and what speaks against
/// it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The spec that the resource has afterwards, when that is not the live one.
    pub spec: Option<Value>,
    pub first: FirstStep,
    /// What `Planner::follow` will go on to do, in words.
    pub later: Vec<String>,
    /// What the operator will do about it, without times that tick: plans are compared by it.
    pub effect: String,
    /// Whether the write restarts what runs, where the system can say so in a word.
    pub restarts: Option<bool>,
    /// Whether the state would come through, where the findings alone do not say.
    pub verdict: Option<Verdict>,
    pub state: Option<StateSource>,
    /// What will be gone afterwards.
    pub discards: Vec<String>,
    pub findings: Vec<Finding>,
    /// The revision that a rollback goes back to.
    pub toward: Option<u32>,
    /// What the plan rests on may be wrong until this moment, seconds away. The driver plans again
    /// then.
    pub settles_at: Option<Timestamp>,
    /// Objects to keep in the record before anything is written.
    pub saves: Vec<Value>,
    pub notes: Notes,
}

/// How a plan begins.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum FirstStep {
    /// Nothing is written or recorded, but what the operator is doing is followed to its end.
    #[default]
    Follow,
    /// There is nothing to write, and nothing to follow either.
    Nothing,
    /// Nothing can be planned until the thing described here ends. The driver waits, and plans
    /// again.
    Defer {
        reason: String,
        /// The write that is expected to follow, where the system can tell already.
        then: Option<Step>,
    },
    Write(Step),
    /// A write during which the resource does not exist for a time, so that only a record can bring
    /// it back.
    Recreate {
        step: Step,
        /// The creation that must follow a step that deletes. It is tried before anything is
        /// deleted.
        creation: Option<Action>,
    },
}

/// Where the state comes from that a restart would use.
#[derive(Clone, Debug, PartialEq)]
pub struct StateSource {
    pub description: String,
    pub point: Option<RestorePoint>,
}

impl Plan {
    /// A plan that writes nothing, because of these blockers.
    pub fn refused(findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            findings: findings.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Nothing to do, for the reason given.
    pub fn nothing(reason: Finding) -> Self {
        Self {
            first: FirstStep::Nothing,
            findings: vec![reason],
            ..Self::default()
        }
    }

    /// Replaces the spec, provided that the status fields at `guards` (JSON pointers) still are as
    /// the plan saw them. Has no write when `spec` is the live one.
    pub fn writing(
        live: &Object,
        spec: Value,
        guards: &[impl AsRef<str>],
        description: impl Into<String>,
    ) -> Self {
        if spec == *live.spec() {
            return Self::default();
        }
        let edit = guards
            .iter()
            .fold(Edit::of(live), |edit, pointer| edit.guard(pointer.as_ref()));
        let step = edit.set(&["spec"], spec.clone()).step(description);
        Self {
            first: FirstStep::Write(step),
            spec: Some(spec),
            ..Self::default()
        }
    }

    /// The first write, if the plan knows it.
    pub fn step(&self) -> Option<&Step> {
        match &self.first {
            FirstStep::Write(step) | FirstStep::Recreate { step, .. } => Some(step),
            FirstStep::Defer { then, .. } => then.as_ref(),
            FirstStep::Follow | FirstStep::Nothing => None,
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.findings.iter().any(Finding::blocks)
    }
}
