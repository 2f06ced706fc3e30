//! What a write would do. The preview, the dry run and the execution all read this.

use jiff::Timestamp;
use serde_json::Value;

use super::{Action, Edit, Finding, Notes, Object, RestorePoint, Step};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The spec that the resource has afterwards, when that is not the live one.
    pub spec: Option<Value>,
    /// The write that starts it. With none, nothing is recorded, and the outcome is still followed.
    pub first: Option<Step>,
    /// What `System::follow` will go on to do, in words.
    pub later: Vec<String>,
    /// What the operator will do about it, without times that tick: plans are compared by it.
    pub effect: String,
    pub state: Option<StateSource>,
    /// What will be gone afterwards.
    pub discards: Vec<String>,
    pub findings: Vec<Finding>,
    /// The revision that a rollback goes back to.
    pub toward: Option<u32>,
    /// Nothing can be planned until this ends. The driver waits for a change, and plans again.
    pub deferred: Option<String>,
    /// What the plan rests on may be wrong until this moment, seconds away. The driver plans again then.
    pub settles_at: Option<Timestamp>,
    /// There is nothing to write, and nothing to follow either.
    pub settled: bool,
    /// The resource is deleted or absent on the way, so only a record can bring it back.
    pub recreates: bool,
    /// The creation that must follow a first step that deletes. It is tried before anything is deleted.
    pub recreation: Option<Action>,
    /// Objects to keep in the record before anything is written.
    pub saves: Vec<Value>,
    pub notes: Notes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StateSource {
    pub description: String,
    pub point: Option<RestorePoint>,
}

impl Plan {
    pub fn refused(findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            findings: findings.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Nothing to do, for the reason given.
    pub fn nothing(reason: Finding) -> Self {
        Self {
            settled: true,
            findings: vec![reason],
            ..Self::default()
        }
    }

    /// Replaces the spec, provided that the status fields at `guards` (JSON pointers) still are as the plan saw them.
    /// Has no write when `spec` is the live one.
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
        Self {
            first: Some(edit.set(&["spec"], spec.clone()).step(description)),
            spec: Some(spec),
            ..Self::default()
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.findings.iter().any(Finding::blocks)
    }
}
